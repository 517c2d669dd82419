"""All marginals of 30 binary variables with every pair joined, by `enumeration`. The peer is a joint table of 20 such
variables that numpy builds by broadcasting, and the two are compared in assignments a second."""

import itertools
import statistics
import time
import timeit
from collections.abc import Iterator

import numpy as np
from harness import Bench, Factor, Figure, largest_gap, marginals_of, speed_up

TITLE = "Enumeration"
PEERS = ["numpy"]


def all_pairs(count: int) -> list[Factor]:
    random = np.random.default_rng(count)
    return [(pair, random.lognormal(0, 0.3, (2, 2))) for pair in itertools.combinations(range(count), 2)]


def numpy_marginals(count: int, factors: list[Factor]) -> list[np.ndarray]:
    joint = np.ones([2] * count)
    for scope, table in factors:
        joint *= table.reshape([2 if variable in scope else 1 for variable in range(count)])
    joint /= joint.sum()
    return [joint.reshape(2**variable, 2, -1).sum(axis=(0, 2)) for variable in range(count)]


def run(bench: Bench) -> Iterator[Figure]:
    small, large = 20, 30
    factors = all_pairs(small)
    seconds = timeit.repeat(lambda: numpy_marginals(small, factors), timer=time.process_time, number=1, repeat=3)
    theirs = 2**small / statistics.median(seconds)

    def infer(count: int) -> list[object]:
        return ["infer", bench.write_uai(f"pairs{count}", [2] * count, all_pairs(count)), "--backend", "enumeration"]

    assert largest_gap(marginals_of(bench.mrf(*infer(small))), numpy_marginals(small, factors)) < 1e-10
    one, two = bench.one_and_two_threads(*infer(large), repeats=3)
    ours = 2**large / one.cpu_seconds
    detail = f"{ours / 1e6:.0f} million assignments a second against {theirs / 1e6:.2f} million"
    yield Figure("All marginals", ours / theirs, "times", 100, detail=detail, peer="numpy")
    yield speed_up(f"{large} variables", one, two, 1.6)
    yield Figure("Peak memory", one.mebibytes, "MiB")
