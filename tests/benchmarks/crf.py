"""Chunking on CoNLL-2000 with `--l2 1`. CRFsuite is timed until it reaches our objective. It is given its attributes
already expanded, while our time includes reading the text and expanding the template."""

import gzip
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, Figure, Run, speed_up

TITLE = "Conditional random fields"
PEERS = ["python-crfsuite"]


def against_crfsuite(ours: Run, peer: Run) -> Figure:
    objective, steps = ours.answer["objective"], peer.answer["steps"]
    assert abs(objective / steps[-1][0] - 1) < 1e-3
    needed = 1 + next((number for number, (loss, _) in enumerate(steps) if loss <= objective), len(steps) - 1)
    theirs = sum(seconds for _, seconds in steps[:needed])
    detail = (
        f"{ours.cpu_seconds:.1f} s and {ours.answer['iterations']} iterations, against {theirs:.1f} s and {needed}; "
        f"{ours.answer['weights']:,} weights, to the objective {objective:.1f}"
    )
    return Figure("Training", theirs / ours.cpu_seconds, "times", 6, detail=detail, aim=15, peer="CRFsuite")


def run(bench: Bench) -> Iterator[Figure]:
    data, template = bench.data / "chunking/train.txt.gz", bench.data / "chunking/chunking.template"
    model, tenfold = bench.scratch / "chunking.crf", bench.scratch / "tenfold.txt"
    tenfold.write_bytes(gzip.decompress(data.read_bytes()) * 10)

    def train(path: Path, *flags: object) -> list[object]:
        return ["crf", "train", path, "--template", template, "--l2", 1, "-o", model, *flags]

    def seconds_per_iteration(path: Path, repeats: int) -> float:
        """By the difference of two runs, which must be large beside the noise in their common start."""
        few, more = (bench.mrf(*train(path, "--max-iterations", count), repeats=repeats) for count in (2, 22))
        return (more.cpu_seconds - few.cpu_seconds) / (more.answer["iterations"] - few.answer["iterations"])

    # The peer has one core. What is compared with it runs on the other meanwhile, and so under the same load.
    with ThreadPoolExecutor(1) as pool:
        script = Path(__file__).with_name("crf_peer.py")
        running = pool.submit(bench.measure, sys.executable, script, data, template, bench.scratch / "peer")
        trained = bench.mrf(*train(data), repeats=3)
        tagged = bench.mrf("crf", "tag", model, tenfold, as_json=False, repeats=3)
        f1 = bench.mrf("crf", "eval", model, bench.data / "chunking/test.txt.gz").answer["f1"]
    peer = running.result()
    growth = seconds_per_iteration(tenfold, 1) / seconds_per_iteration(data, 5)

    yield against_crfsuite(trained, peer)
    ours = 10 * peer.answer["tokens"] / tagged.cpu_seconds
    theirs = peer.answer["tokens"] / peer.answer["tagging_seconds"]
    detail = f"{round(ours, -3):,.0f} tokens a second against {round(theirs, -3):,.0f}"
    yield Figure("Tagging", ours / theirs, "times", 4, detail=detail, peer="CRFsuite")
    yield Figure("Chunk F1 on the test set", 100 * f1, "%", 93.5)
    yield Figure("Peak memory in training", trained.mebibytes, "MiB", 220, True, f"CRFsuite: {peer.mebibytes:.0f} MiB")
    yield Figure("Peak memory in tagging", tagged.mebibytes, "MiB")
    yield Figure("An iteration on ten times the data", growth, "times", 10, at_most=True)
    yield speed_up("training", *bench.one_and_two_threads(*train(data), repeats=3), 1.7)
