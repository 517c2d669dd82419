"""CoNLL-2000 ten times over, each copy with words of its own, in 20 partitions. Times are by the clock, from the tokens
in to the trained model out, with the feature dicts made on the way. Workers are processes with one thread each. They
share the machine's two cores with the client, whose process has the scheduler too. Memory is how far the client's peak
rises."""

import gzip
import itertools
import multiprocessing
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from harness import Bench, Figure, Row, short
from labelling import mebibytes

TITLE = "On a Dask cluster"
PEERS = ["dask"]


class Outcome(NamedTuple):
    seconds: float
    before_iterations: float
    warming_up: float
    each_iteration: float
    clients_share: float
    bytes_sent: float
    mebibytes: float
    report: Any


def half_of_copy(path: Path, mark: str, half: int) -> list[tuple[list[dict[str, Any]], list[str]]]:
    examples = []
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n")[half::2]:
        words, tags, labels = zip(*map(str.split, block.splitlines()), strict=True)
        padded = ["", *(mark + word.lower() for word in words), ""]
        features = [
            {
                "bias": 1,
                "word": padded[at + 1],
                "last": padded[at],
                "next": padded[at + 2],
                "end": word[-3:],
                "tag": tag,
            }
            | {
                "tags": " ".join(tags[max(at - 1, 0) : at + 1]),
                "tags on": " ".join(tags[at : at + 2]),
                "title": word.istitle(),
            }
            for at, (word, tag) in enumerate(zip(words, tags, strict=True))
        ]
        examples.append((features, list(labels)))
    return examples


def measured(train: Any) -> Outcome:
    import psutil

    def note(_: object) -> None:
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        marks.append((time.perf_counter() - start, time.process_time(), sent))

    def note_stage(stage: str, _: float) -> None:
        if stage.startswith("warming up"):
            passes.setdefault(stage, time.perf_counter())

    Path("/proc/self/clear_refs").write_text("5")
    marks: list[tuple[float, float, int]] = []
    passes: dict[str, float] = {}
    before, start = mebibytes("VmRSS"), time.perf_counter()
    report = train(on_iteration=note, progress=note_stage).report
    each = [(last - first) / (len(marks) - 1) for first, last in zip(marks[0], marks[-1], strict=True)]
    warming_up = (max(passes.values()) - min(passes.values())) / (len(passes) - 1) * len(passes)
    return Outcome(time.perf_counter() - start, marks[0][0], warming_up, *each, mebibytes("VmHWM") - before, report)


def train(path: Path, marks: str, workers: int) -> Outcome:
    import dask.bag
    import distributed

    import mrfkit.dask

    parts = list(itertools.product([path], marks, (0, 1)))
    if workers == 0:
        pairs = itertools.chain.from_iterable(itertools.starmap(half_of_copy, parts))
        return measured(lambda **more: mrfkit.train_crf(*zip(*pairs, strict=True), host=mrfkit.Host(threads=1), **more))
    with distributed.Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        bag = dask.bag.from_delayed(list(itertools.starmap(dask.delayed(half_of_copy), parts)))
        return measured(lambda **more: mrfkit.dask.train_crf(bag, **more))


def apart(*arguments: Any) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(train, *arguments).result()


def run(bench: Bench) -> Iterator[Figure | Row]:
    sys.path.insert(0, str(bench.build / "python"))
    path = bench.data / "chunking/train.txt.gz"
    local, one, two = (apart(path, "abcdefghij", workers) for workers in (0, 1, 2))
    assert one.report.objective == two.report.objective
    yield Figure("Two workers against one", one.seconds / two.seconds, "times", 1.6)
    yield Figure("One worker's time over that of local training", one.seconds / local.seconds, "times", 1.5, True)
    few, many = (apart(path, "a" * copies, 2) for copies in (1, 4))
    detail = f"{short(many.mebibytes)} MiB against {short(few.mebibytes)} MiB"
    yield Figure(
        "The client's memory with the same weights and four times the data",
        many.mebibytes / few.mebibytes,
        "times",
        1.5,
        True,
        detail,
    )
    for where, outcome in ("Local", local), ("One worker", one), ("Two workers", two):
        yield Row(
            f"With {local.report.weights:,} weights:",
            {
                "Training": where,
                "In all": f"{short(outcome.seconds)} s",
                "To the end of the first iteration": f"{short(outcome.before_iterations)} s",
                "Of it, the warm-up": f"{short(outcome.warming_up)} s",
                "Iterations": str(outcome.report.iterations),
                "Objective": f"{outcome.report.objective:,.0f}",
                "Each later one": f"{short(outcome.each_iteration)} s",
                "Of it, the client's CPU time": f"{short(outcome.clients_share)} s",
                "Sent in it": f"{short(outcome.bytes_sent / 1e6)} MB",
                "Client's memory": f"{short(outcome.mebibytes)} MiB",
            },
        )
