"""What every benchmark uses: a way to run and time `mrf`, small generated models, and the rows of a report.

A topic is a module in this folder with `def run(bench: Bench) -> Iterator[Figure | Row]`, a `TITLE`, and perhaps
`PEERS`, the names of the packages whose versions matter. Its docstring is published above its tables. It checks each
answer that it times, and runs the peer beside us.
"""

import itertools
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any, TypeVar

import numpy as np

Factor = tuple[tuple[int, ...], np.ndarray]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Figure:
    """A target is a floor, or with `at_most` a ceiling. An aim lies beyond it, and to fall short of one is no failure.

    With a `peer`, the value is our speed over that peer's, and the chart has a bar for it.
    """

    what: str
    value: float
    unit: str
    target: float | None = None
    at_most: bool = False
    detail: str = ""
    aim: float | None = None
    peer: str = ""

    def reaches(self, goal: float) -> bool:
        return self.value <= goal if self.at_most else self.value >= goal

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.reaches(self.target)


@dataclass(frozen=True)
class Row:
    """Rows with one caption form a table, and the keys of their cells are its headings."""

    caption: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Run:
    """A whole `mrf` process, with its start-up, reading and printing."""

    output: str
    cpu_seconds: float
    wall_seconds: float
    mebibytes: float

    @property
    def answer(self) -> dict[str, Any]:
        return json.loads(self.output)


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path

    def measure(self, *command: object) -> Run:
        """Runs any program. GNU time is its parent, since a child of Python would inherit Python's peak memory."""
        words = [str(word) for word in command]
        with NamedTemporaryFile("r") as peak, TemporaryFile("w+") as output, TemporaryFile("w+") as messages:
            start = time.perf_counter()
            process = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *words], stdout=output, stderr=messages)
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                messages.seek(0)
                raise RuntimeError(f"{' '.join(words)} ended with status {process.returncode}: {messages.read()}")
            output.seek(0)
            return Run(output.read(), usage.ru_utime + usage.ru_stime, wall_seconds, int(peak.read()) / 1024)

    def mrf(self, *arguments: object, threads: int = 1, repeats: int = 1, as_json: bool = True) -> Run:
        command = [self.build / "bin/mrf", *arguments, "--threads", threads, *(["--format", "json"] if as_json else [])]
        return median_run([self.measure(*command) for _ in range(repeats)])

    def one_and_two_threads(self, *arguments: object, repeats: int) -> tuple[Run, Run]:
        """They take turns, so that a slow spell of the machine falls on both. Nothing else may run meanwhile."""
        pairs = [(self.mrf(*arguments, threads=1), self.mrf(*arguments, threads=2)) for _ in range(repeats)]
        one, two = map(median_run, zip(*pairs, strict=True))
        first, second = one.answer, two.answer
        assert all(first.get(key) == second.get(key) for key in ("log_z", "marginals", "objective"))
        return one, two

    def google_benchmark(self, name: str) -> dict[str, dict[str, Any]]:
        """The rows that a program of this folder reports, by their names less the settings."""
        report = self.measure(self.build / "tests/bin" / name, "--benchmark_format=json").answer
        return {"/".join(row["name"].split("/")[:2]): row for row in report["benchmarks"]}

    def write_uai(self, name: str, cardinalities: Sequence[int], factors: Sequence[Factor]) -> Path:
        path = self.scratch / f"{name}.uai"
        with path.open("w") as file:
            print("MARKOV", len(cardinalities), *cardinalities, len(factors), file=file)
            file.writelines(f"{len(scope)} {' '.join(map(str, scope))}\n" for scope, _ in factors)
            file.writelines(f"{table.size} {' '.join(map(repr, table.ravel().tolist()))}\n" for _, table in factors)
        return path


def median_run(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.wall_seconds)[len(runs) // 2]


def two_at_a_time(job: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """For jobs that each wait for a process on one thread."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(job, items))


def seconds_for_each(call: Callable[[], object], least_seconds: float = 0.5) -> float:
    """In CPU time, over all threads."""
    start = time.process_time()
    for count in itertools.count(1):
        call()
        if (spent := time.process_time() - start) > least_seconds:
            return spent / count
    raise AssertionError


def compiled_gradient(function: Callable[..., Any], arguments: Any) -> tuple[Any, float, float]:
    """The value and gradient, and the seconds that compiling and one call take."""
    import jax

    start = time.process_time()
    compiled = jax.jit(jax.value_and_grad(function)).lower(arguments).compile()
    compile_seconds = time.process_time() - start
    return compiled(arguments), compile_seconds, seconds_for_each(lambda: jax.block_until_ready(compiled(arguments)))


def speed_up(what: str, one: Run, two: Run, target: float) -> Figure:
    detail = (
        f"{short(two.wall_seconds)} s against {short(one.wall_seconds)} s; "
        f"{two.cpu_seconds / two.wall_seconds:.2f} cores busy, "
        f"for {two.cpu_seconds / one.cpu_seconds:.2f} times the CPU time"
    )
    return Figure(
        f"Two threads against one: {what}", one.wall_seconds / two.wall_seconds, "times", target, detail=detail
    )


def short(number: float) -> str:
    """To three digits, or to the unit, and never with an exponent."""
    if abs(number) >= 100:
        return f"{number:,.0f}"
    return np.format_float_positional(round(number, 6), precision=3, fractional=False, trim="-")


def grid_factors(rows: int, columns: int, states: int, spread: float, seed: int = 1) -> list[Factor]:
    """A random table for each cell, and for each pair of cells side by side. `spread` is that of their logs."""
    cells = range(rows * columns)
    scopes: list[tuple[int, ...]] = [(cell,) for cell in cells]
    scopes += [(cell, cell + 1) for cell in cells if (cell + 1) % columns]
    scopes += [(cell, cell + columns) for cell in cells[:-columns]]
    random = np.random.default_rng(seed)
    fields = random.lognormal(0, spread, (len(cells), states))
    couplings = random.lognormal(0, spread, (len(scopes) - len(cells), states, states))
    return list(zip(scopes, [*fields, *couplings], strict=True))


def marginals_of(run: Run) -> list[np.ndarray]:
    """In the model's order of variables and states."""
    return [np.array(list(states.values())) for states in run.answer["marginals"].values()]


def largest_gap(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> float:
    return max(float(np.abs(a - b).max()) for a, b in zip(ours, theirs, strict=True))
