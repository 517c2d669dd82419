"""What every command pays beside inference: starting, reading a model, and printing the answer."""

import time
from collections.abc import Iterator

import numpy as np
import pyagrum
from harness import Bench, Figure, grid_factors, marginals_of

TITLE = "Files"
PEERS = ["pyAgrum"]


def start_up(bench: Bench) -> Figure:
    tiny = bench.write_uai("tiny", [2], [((0,), np.array([1.0, 3.0]))])
    timed = bench.mrf("infer", tiny, repeats=21)
    assert np.allclose(marginals_of(timed), [[0.25, 0.75]])
    return Figure("A whole process on a tiny model", timed.cpu_seconds * 1e3, "ms")


def read_grid(bench: Bench) -> Figure:
    side = 500
    path = bench.write_uai("grid", [2] * side**2, grid_factors(side, side, 2, 0.5))
    timed = bench.mrf("describe", path, "--blanket", 0)
    assert timed.answer["blanket"] == ["1", str(side)]
    megabytes = path.stat().st_size / 1e6
    detail = f"{megabytes:.0f} MB, with its network built"
    return Figure(f"Reading a {side} by {side} grid as UAI", megabytes / timed.cpu_seconds, "MB/s", detail=detail)


def read_bif(bench: Bench) -> Figure:
    path = bench.scratch / "diabetes.bif"
    path.write_text(bench.measure("gzip", "-dc", bench.data / "bif/diabetes.bif.gz").output)
    start = time.process_time()
    network = pyagrum.loadBN(str(path))
    theirs = time.process_time() - start
    name = network.variable(0).name()
    timed = bench.mrf("describe", path, "--blanket", name, repeats=3)
    assert {network.variable(child).name() for child in network.children(0)} <= set(timed.answer["blanket"])
    detail = f"{timed.cpu_seconds:.3f} s against {theirs:.2f} s"
    return Figure("Reading diabetes.bif", theirs / timed.cpu_seconds, "times", detail=detail, peer="pyAgrum")


def run(bench: Bench) -> Iterator[Figure]:
    yield start_up(bench)
    yield read_grid(bench)
    yield read_bif(bench)
