"""`mrf fit` on all pairs of binary columns with `--l2 1`: 16 of them in NLTCS, and 69 in Plants. The peer is the same
objective in numpy with equal rows merged, and scipy's L-BFGS-B, which stops on reaching our objective."""

import gzip
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness import Bench, Figure, Run, speed_up
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit

TITLE = "Fitting"
PEERS = ["numpy", "scipy"]

# Both peers write the log measure of a row x, with a leading 1, as x' Q x. They return the loss and its slopes by Q.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def distinct_rows(path: Path) -> tuple[np.ndarray, np.ndarray]:
    rows, counts = np.unique(np.loadtxt(path, delimiter=",", skiprows=1), axis=0, return_counts=True)
    return np.column_stack([np.ones(len(rows)), rows]), counts.astype(float)


def likelihood(rows: np.ndarray, counts: np.ndarray) -> Loss:
    states = np.array([(1.0, *bits) for bits in itertools.product((0.0, 1.0), repeat=rows.shape[1] - 1)])
    observed = rows.T @ (rows * counts[:, None])

    def loss(form: np.ndarray) -> tuple[float, np.ndarray]:
        logs = np.einsum("ij,ij->i", states @ form, states)
        measures = np.exp(logs - logs.max())
        expected = states.T @ (states * (measures * (counts.sum() / measures.sum()))[:, None])
        return counts.sum() * (logs.max() + np.log(measures.sum())) - np.vdot(observed, form), expected - observed

    return loss


def pseudo_likelihood(rows: np.ndarray, counts: np.ndarray) -> Loss:
    varies = np.ptp(rows, axis=0) > 0
    signs = 2 * rows[:, varies] - 1
    weighted_signs = signs * counts[:, None]

    def loss(form: np.ndarray) -> tuple[float, np.ndarray]:
        couplings = form + form.T
        couplings[0] += np.diag(form)
        np.fill_diagonal(couplings, 0)
        seen = expit(signs * (rows @ couplings[:, varies]))
        slopes = np.zeros_like(form)
        slopes[:, varies] = rows.T @ (weighted_signs * (seen - 1))
        by_form = slopes + slopes.T
        np.fill_diagonal(by_form, slopes[0])
        return -(counts @ np.log(seen)).sum(), by_form

    return loss


def numpy_fit(
    path: Path, make_loss: Callable[[np.ndarray, np.ndarray], Loss], l2: float, goal: float
) -> tuple[float, int]:
    """CPU seconds and iterations to reach the goal, with a weight for each table entry. Reading is not counted."""
    rows, counts = distinct_rows(path)
    loss = make_loss(rows, counts)
    # Each state's indicator, as a linear function of the row.
    states = [(column, value) for column in range(1, rows.shape[1]) for value in np.unique(rows[:, column])]
    indicators = np.zeros((len(states), rows.shape[1]))
    for state, (column, value) in enumerate(states):
        indicators[state, [0, column]] = 1 - value, 2 * value - 1
    owners = np.array([column for column, _ in states])
    free = (owners[:, None] < owners) | np.eye(len(states), dtype=bool)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        tables = np.zeros(free.shape)
        tables[free] = weights
        value, slopes = loss(indicators.T @ tables @ indicators)
        return value + l2 * weights @ weights, (indicators @ slopes @ indicators.T)[free] + 2 * l2 * weights

    def stop_at_goal(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun <= goal:
            raise StopIteration

    start = time.process_time()
    limits = {"ftol": 0, "gtol": 0, "maxiter": 10_000}
    found = minimize(
        objective, np.zeros(free.sum()), jac=True, method="L-BFGS-B", callback=stop_at_goal, options=limits
    )
    seconds = time.process_time() - start
    assert abs(found.fun / goal - 1) < 1e-6, (found.fun, goal)
    return seconds, found.nit


def against_numpy(what: str, ours: Run, theirs: tuple[float, int], target: float) -> Figure:
    detail = (
        f"{ours.cpu_seconds:.3f} s and {ours.answer['iterations']} iterations, "
        f"against {theirs[0]:.2f} s and {theirs[1]}"
    )
    return Figure(what, theirs[0] / ours.cpu_seconds, "times", target, detail=detail, peer="numpy and scipy")


def scaling(bench: Bench, table: Path) -> Iterator[Figure]:
    """The same model on a thousand of the table's rows, and on a million drawn from them."""
    header, *lines = gzip.decompress(table.read_bytes()).decode().splitlines(keepends=True)
    random = np.random.default_rng(1)
    paths = [bench.scratch / "thousand.csv", bench.scratch / "million.csv"]
    for path, count in zip(paths, (1_000, 1_000_000), strict=True):
        path.write_text(header + "".join(lines[index] for index in random.integers(len(lines), size=count)))

    def iteration_and_peak(path: Path) -> tuple[float, float]:
        job = ["fit", path, "--structure", "pairs", "--backend", "enumeration", "-o", bench.scratch / "fitted.mrf"]
        curve = bench.scratch / "curve.csv"
        peak = bench.mrf(*job, "--plot", curve).mebibytes
        return np.median(np.diff(np.genfromtxt(curve, delimiter=",", names=True)["seconds"])), peak

    seconds, peaks = np.median([[iteration_and_peak(path) for path in paths] for _ in range(7)], axis=0).T
    detail = f"{1e3 * seconds[1]:.2f} ms against {1e3 * seconds[0]:.2f} ms"
    yield Figure(
        "An exact iteration on a million rows against a thousand", seconds[1] / seconds[0], "times", 1.25, True, detail
    )
    yield Figure(
        "Peak memory for a million rows", peaks[1], "MiB", peaks[0] + 2, True, f"{peaks[0]:.1f} MiB for a thousand"
    )


def run(bench: Bench) -> Iterator[Figure]:
    nltcs, plants = (bench.data / f"tables/{name}.train.csv.gz" for name in ("nltcs", "plants"))
    pairs = ["--structure", "pairs", "--l2", 1, "-o", bench.scratch / "fitted.mrf"]

    # We and the peer take turns, so that a slow spell of the machine falls on both. The median turn is reported.
    for what, table, method, objective, target in [
        ("NLTCS, exact", nltcs, "lbfgs", likelihood, 10),
        ("Plants, pseudo-likelihood", plants, "pseudo", pseudo_likelihood, 5),
    ]:
        turns = []
        for _ in range(5):
            ours = bench.mrf("fit", table, *pairs, "--method", method)
            turns.append(against_numpy(what, ours, numpy_fit(table, objective, 1, ours.answer["objective"]), target))
        yield sorted(turns, key=lambda figure: figure.value)[2]
    yield speed_up("Plants", *bench.one_and_two_threads("fit", plants, *pairs, "--method", "pseudo", repeats=5), 1.6)
    yield from scaling(bench, nltcs)
