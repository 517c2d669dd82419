"""`mrfkit.sklearn.CRF` beside sklearn-crfsuite with `c1=0.1, c2=0.1`, from feature dicts, in CPU time on one thread.
The peer runs 100 iterations, and we run until we reach its objective. The text is 3,000 sentences of CoNLL-2000, and
the features are those of a usual tutorial. The last task, which tells capitals from the lower-case words, is another
kind of job that no default was chosen on. Memory is what `fit` adds to the process's peak."""

import gzip
import multiprocessing
import pickle
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from harness import Bench, Figure, short

TITLE = "The usual recipe"
PEERS = ["sklearn-crfsuite"]

# Each has a target, and gives a label from a word, its part of speech and its chunk.
TASKS: dict[str, tuple[float | None, Callable[..., str]]] = {
    "chunks": (12, lambda word, part, chunk: chunk),
    "noun phrases": (10, lambda word, part, chunk: chunk if chunk.endswith("-NP") else "O"),
    "parts of speech": (12, lambda word, part, chunk: part),
    "capitals": (None, lambda word, part, chunk: "upper" if word.isupper() else "title" if word.istitle() else "lower"),
}


def features(words: list[str]) -> list[dict[str, Any]]:
    padded = ["<s>", *words, "</s>"]
    return [
        {"bias": 1.0, "word": word.lower(), "last3": word[-3:], "last2": word[-2:], "number": word.isdigit()}
        | {"before": before.lower(), "after": after.lower(), "titles": [f"{before.istitle()} {after.istitle()}"]}
        for before, word, after in zip(padded, words, padded[2:], strict=False)
    ]


def seconds_to_tag(models: list[Any], inputs: list[Any]) -> list[float]:
    """For one input. The models take turns, so that a slow spell of the machine falls on each."""

    def seconds(crf: Any) -> float:
        start = time.process_time()
        assert all(len(crf.predict_single(sentence)) == len(sentence) for sentence in inputs)
        return (time.process_time() - start) / len(inputs)

    turns = [list(map(seconds, models)) for _ in range(9)]
    return list(map(statistics.median, zip(*turns, strict=True)))


def trial(path: Path, build: Path, task: str, peer_file: Path, goal: float | None) -> tuple[float, ...]:
    """The peer's, unless there is a goal. The objective, the seconds and MiB of `fit`, and then both seconds to tag."""
    sys.path.insert(0, str(build / "python"))
    warnings.simplefilter("ignore")
    import sklearn_crfsuite

    import mrfkit.sklearn

    blocks = gzip.decompress(path.read_bytes()).decode().split("\n\n")[:3500]
    rows = [[line.split() for line in block.splitlines()] for block in blocks]
    inputs = [features([row[0].lower() if task == "capitals" else row[0] for row in sentence]) for sentence in rows]
    train = inputs[:3000], [[TASKS[task][1](*row) for row in sentence] for sentence in rows[:3000]]
    recipe = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
    crf = sklearn_crfsuite.CRF(**recipe) if goal is None else mrfkit.sklearn.CRF(**recipe, tolerance=1e-7, n_jobs=1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if goal is not None:
        crf.max_iterations = next(
            step["num"] for step in crf.fit(*train).training_log_.iterations if step["loss"] <= goal
        )
        crf = mrfkit.sklearn.CRF(**crf.get_params())
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    start = time.process_time()
    crf.fit(*train)
    seconds = time.process_time() - start
    grown = grown if goal is not None else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    if goal is None:
        peer_file.write_bytes(pickle.dumps(crf))
    tagging = [] if goal is None else seconds_to_tag([crf, pickle.loads(peer_file.read_bytes())], inputs[3000:])
    return crf.training_log_.last_iteration["loss"], seconds, grown / 1024, *tagging


def run(bench: Bench) -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for task, (target, _) in TASKS.items():
            job = trial, bench.data / "chunking/train.txt.gz", bench.build, task, bench.scratch / "peer.pickle"
            goal, their_seconds, their_memory = pool.submit(*job, None).result()
            objective, seconds, memory, call, their_call = pool.submit(*job, goal).result()
            assert 0.9 * goal < objective <= goal
            detail = f"{short(seconds)} s against {short(their_seconds)} s"
            yield Figure(
                f"Training on {task}", their_seconds / seconds, "times", target, detail=detail, peer="CRFsuite"
            )
            yield Figure(f"Its memory, on {task}", memory, "MiB", round(their_memory), at_most=True)
            detail = f"{call * 1e6:.0f} µs against {their_call * 1e6:.0f} µs"
            yield Figure(f"`predict_single` on {task}", their_call / call, "times", 1.5, detail=detail)
