"""All marginals of the UAI 2014 competition's models under their evidence, by `junction_tree`, beside pyAgrum's
Shafer-Shenoy. Our time includes reading the model and searching for a plan."""

import csv
import gzip
import math
import multiprocessing
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyagrum
from harness import Bench, Factor, Figure, Row, Run, largest_gap, marginals_of, short, speed_up

TITLE = "Exact inference"
PEERS = ["pyAgrum"]
PLUGIN = ("--backend", "junction_tree", "--memory-limit", "8G")


class Instance:
    """A model of the competition, with its evidence and published marginals."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.model, self.evidence, self.published = (folder / f"{name}.{end}" for end in ("uai.gz", "evid", "MAR.gz"))

    def unpacked(self, bench: Bench) -> list[object]:
        """The arguments of `mrf`. Unpacking the file is not timed."""
        path = bench.scratch / self.model.stem
        path.write_bytes(gzip.decompress(self.model.read_bytes()))
        return ["infer", path, "--evidence", self.evidence, *PLUGIN]

    def marginals(self) -> list[np.ndarray]:
        words = words_after_title(self.published)
        return [np.array(counted(words), dtype=float) for _ in range(int(next(words)))]

    def solve(self, bench: Bench, repeats: int) -> Run:
        timed = bench.mrf(*self.unpacked(bench), repeats=repeats)
        assert largest_gap(marginals_of(timed), self.marginals()) < 2e-6, self.name
        return timed

    def free_factors(self) -> list[Factor]:
        """One for each scope, with the evidence sliced away and a greatest entry of 1, as pyAgrum needs them."""
        words = words_after_title(self.model)
        cardinalities = [int(word) for word in counted(words)]
        scopes = [[int(word) for word in counted(words)] for _ in range(int(next(words)))]
        numbers = [int(word) for word in self.evidence.read_text().split()]
        pairs = numbers[2 - len(numbers) % 2 :]
        fixed = {variable: 0 for variable, count in enumerate(cardinalities) if count == 1}
        fixed.update(zip(pairs[::2], pairs[1::2], strict=True))

        merged: dict[tuple[int, ...], np.ndarray] = {}
        for scope in scopes:
            table = np.array(counted(words), dtype=float).reshape([cardinalities[variable] for variable in scope])
            if free := sorted(set(scope) - set(fixed)):
                table = table.transpose(np.argsort(scope))[tuple(fixed.get(v, slice(None)) for v in sorted(scope))]
                table = table * merged.get(tuple(free), 1)
                merged[tuple(free)] = table / table.max()
        return list(merged.items())


def words_after_title(path: Path) -> Iterator[str]:
    return iter(gzip.decompress(path.read_bytes()).decode().split()[1:])


def counted(words: Iterator[str]) -> list[str]:
    return [next(words) for _ in range(int(next(words)))]


def instances(bench: Bench, group: str) -> list[Instance]:
    with (bench.data / "uai/index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    return [Instance(bench.data / "uai", row["name"]) for row in rows if row["set"] == group]


def pyagrum_seconds(instance: Instance) -> float:
    """Its inference alone, on one thread."""
    factors = instance.free_factors()
    cardinalities = {v: count for scope, table in factors for v, count in zip(scope, table.shape, strict=True)}
    field = pyagrum.MarkovRandomField()
    for variable, count in sorted(cardinalities.items()):
        field.add(str(variable), count)
    for scope, table in factors:
        theirs = field.addFactor([str(variable) for variable in scope])
        fastest_first = [scope.index(int(name)) for name in theirs.names]
        theirs.fillWith(table.transpose(fastest_first).ravel(order="F").tolist())

    pyagrum.setNumberOfThreads(1)
    start = time.process_time()
    engine = pyagrum.ShaferShenoyMRFInference(field)
    engine.setNumberOfThreads(1)
    engine.makeInference()
    marginals = [engine.posterior(str(variable)).toarray() for variable in cardinalities]
    seconds = time.process_time() - start
    published = instance.marginals()
    assert largest_gap(marginals, [published[variable] for variable in cardinalities]) < 2e-6, instance.name
    return seconds


def against_pyagrum(bench: Bench) -> Iterator[Figure | Row]:
    models = instances(bench, "timed")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        their_seconds = list(pool.map(pyagrum_seconds, models))
    ratios, peaks = {}, []
    for instance, theirs in zip(models, their_seconds, strict=True):
        ours = instance.solve(bench, repeats=5)
        ratios[instance.name] = theirs / ours.cpu_seconds
        peaks.append(ours.mebibytes)
        cells = {
            "Model": instance.name,
            "`junction_tree`": f"{ours.cpu_seconds:.3f} s",
            "pyAgrum": f"{theirs:.2f} s",
            "Ratio": f"{ratios[instance.name]:,.0f}",
            "Our peak memory": f"{ours.mebibytes:.0f} MiB",
        }
        yield Row("Each model of that comparison:", cells)
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=lambda name: ratios[name])
    yield Figure(f"All marginals, geometric mean of {len(models)} models", mean, "times", 30, aim=100, peer="pyAgrum")
    yield Figure("The least favourable of those models", ratios[worst], "times", detail=worst, peer="pyAgrum")
    yield Figure("Peak memory on any of them", max(peaks), "MiB", 1024, at_most=True)


def wide_models(bench: Bench) -> Iterator[Figure | Row]:
    runs = {instance.name: instance.solve(bench, repeats=3) for instance in instances(bench, "wide")}
    for name in ("link", "munin1"):
        runs[name] = bench.mrf("infer", bench.data / f"bif/{name}.bif.gz", *PLUGIN, repeats=3)
    for name, timed in runs.items():
        cells = {"Model": name, "Time": f"{timed.cpu_seconds:.3f} s", "Peak memory": f"{timed.mebibytes:.0f} MiB"}
        yield Row("Wider models, and two Bayesian networks:", cells)
    peak = max(timed.mebibytes for timed in runs.values())
    yield Figure("Peak memory on any of the wider models", peak, "MiB", 8192, at_most=True)


def threads(bench: Bench) -> Iterator[Figure]:
    for name in ("CSP_11", "ObjectDetection_23", "Grids_15", "linkage_13"):
        arguments = Instance(bench.data / "uai", name).unpacked(bench)
        yield speed_up(name, *bench.one_and_two_threads(*arguments, repeats=9), 1.6)


def growth(bench: Bench) -> Iterator[Figure]:
    def seconds(count: int, hub: bool) -> float:
        table = np.array([[2.0, 1.0], [1.0, 2.0]])
        path = bench.write_uai("tree", [2] * count, [((0 if hub else v - 1, v), table) for v in range(1, count)])
        timed = bench.mrf("infer", path, "--task", "pr", *PLUGIN, repeats=3)
        assert math.isclose(timed.answer["log_z"], math.log(2) + (count - 1) * math.log(3), rel_tol=1e-12)
        return timed.cpu_seconds

    for shape, count in (("chain", 200_000), ("star", 100_000)):
        small, large = (seconds(size, hub=shape == "star") for size in (count, 10 * count))
        detail = f"{short(large)} s for {10 * count:,} variables against {short(small)} s"
        yield Figure(
            f"`log Z` of a {shape} ten times as large", large / small, "times", 15, at_most=True, detail=detail
        )


def run(bench: Bench) -> Iterator[Figure | Row]:
    for part in (against_pyagrum, wide_models, threads, growth):
        yield from part(bench)
