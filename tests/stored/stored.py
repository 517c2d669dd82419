"""Opens the files that each release stored, or stores a new release's.

    stored.py MRF open
    stored.py MRF store VERSION

A release's folder has a small file of each stored format, the data that they were made from, and in answers.json the
commands that use them, with what they must go on answering. A folder never changes.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "docs/examples"

INPUTS = {
    "words.txt": "the DT\ncat NN\nsleeps VB\n\na DT\ndog NN\nbarks VB\n\ncats NN\nsleep VB\n",
    "words.template": "U0:%x[0,0]\nU1:%x[-1,0]\nB\n",
    "items.txt": "wet\tcloud:2\tcold\nwet\tcloud:1\ndry\tsun\n\ndry\tsun:3\ndry\tcold\nwet\tcloud:0.5\n",
    "locked.json": '{"variables": [{"name": "A", "states": ["no", "yes"]},'
    ' {"name": "é, \\"B\\"", "states": ["<5", "=5"]}],'
    ' "factors": [{"scope": ["A"], "log_values": [900, 901], "frozen": true},'
    ' {"scope": ["é, \\"B\\"", "A"], "values": [1, 0, 2, 3]}]}\n',
    "bulk.json": '{"pairwise": {"states": ["off", "on"], "log_unary": [0, 1, 0, -2, 0, 0], "edges": [0, 1, 2, 1],'
    ' "log_pair": [1, 0, 0, 2], "weights": [0.5, -3]}}\n',
    "shares.csv": "A,B,share\nx,u,1e-9\nx,v,2e-9\ny,u,4e-9\ny,v,3e-9\n",
    "gaps.csv": "Cloudy,Sprinkler,Rain,Wet\n?,on,no,yes\nno,off,no,no\nno,off,no,no\n"
    "?,off,no,no\nyes,off,yes,no\nyes,off,yes,yes\n",
}
CRFS = {
    "columns": ("words.txt", "--template words.template"),
    "crfsuite": ("items.txt", "--input crfsuite"),
    "table": ("picnics.csv", "--targets drink,pudding"),
    "graphs": ("rooms.jsonl", ""),
}
FITS = {"lbfgs": "auto", "ipf": "auto", "pseudo": "auto", "stochastic": "gibbs"}


def uses():
    """For each file: the command that makes it, one that uses it, the keys of its answer, and their tolerance."""
    for model in ("locked", "ring", "bulk"):
        for name in (f"{model}.saved.json", f"{model}.mrf", f"{model}.mrf.gz"):
            yield f"convert {model}.json {name}", f"infer {name}", ["log_z", "marginals"], 1e-9
    yield "sample ring.json -n 60 -o rows.csv", "fit rows.csv --structure ring.mrf -o out.mrf", ["named_weights"], 1e-3
    for name in ("lawn.saved.json", "lawn.mrf"):
        yield f"convert lawn.bif {name}", f"fit gaps.csv --structure {name} -o out.mrf", ["directed", "objective"], 1e-3
    for name, fit in [
        ("em", "fit gaps.csv --structure lawn.mrf"),
        ("scaled", "fit shares.csv --weight-column share --l2 1e-12"),
    ]:
        job = f"{fit} --checkpoint {name}.checkpoint -o out.mrf"
        yield f"{job} --max-iterations 1", f"{job} --resume", ["mean_log_likelihood"], 1e-3
    for kind, (data, flags) in CRFS.items():
        yield f"crf train {data} {flags} -o {kind}.crf", f"crf eval {kind}.crf {data}", ["log_likelihood"], 1e-9
    train = "crf train words.txt --template words.template --checkpoint crf.checkpoint -o out.crf"
    yield f"{train} --max-iterations 2", f"{train} --resume", ["objective"], 1e-3
    for method, backend in FITS.items():
        fit = f"fit rows.csv --structure chain --method {method} --backend {backend} --checkpoint {method}.checkpoint"
        goal = (["moment_gap"], 0.1) if method == "stochastic" else (["objective"], 1e-3)
        yield f"{fit} --max-iterations 2 -o out.mrf", f"{fit} --resume --max-iterations 200 -o out.mrf", *goal


def run(mrf, command, folder):
    done = subprocess.run([mrf, *command.split()], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"mrf {command} failed:\n{done.stderr}")
    return done.stdout


def answer(mrf, command, release):
    with tempfile.TemporaryDirectory() as scratch:
        return json.loads(run(mrf, f"{command} --format json", shutil.copytree(release, Path(scratch, "copy"))))


def agrees(got, right, tolerance):
    if isinstance(right, dict):
        return all(key in got and agrees(got[key], value, tolerance) for key, value in right.items())
    return math.isclose(got, right, rel_tol=tolerance, abs_tol=tolerance)


def store(mrf, release):
    release.mkdir()
    for name, text in INPUTS.items():
        (release / name).write_text(text)
    for name in ("ring.json", "lawn.bif", "picnics.csv", "rooms.jsonl"):
        shutil.copy(EXAMPLES / name, release)
    answers = []
    for make, use, keys, tolerance in uses():
        run(mrf, make, release)
        got = answer(mrf, use, release)
        answers.append({"command": use, "tolerance": tolerance, "answer": {key: got[key] for key in keys}})
    for leftover in release.glob("out.*"):
        leftover.unlink()
    lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in answers)
    (release / "answers.json").write_text(f"[\n{lines}\n]\n")


def faults_in(mrf, release):
    for entry in json.loads((release / "answers.json").read_text()):
        got = answer(mrf, entry["command"], release)
        if not agrees(got, entry["answer"], entry["tolerance"]):
            yield f"{release.name}: mrf {entry['command']} gave {got}, and once gave {entry['answer']}"


def main():
    match sys.argv[1:]:
        case [mrf, "store", version]:
            store(mrf, HERE / version)
        case [mrf, "open"] if releases := [answers.parent for answers in HERE.glob("*/answers.json")]:
            sys.exit("\n".join(fault for release in releases for fault in faults_in(mrf, release)) or 0)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
