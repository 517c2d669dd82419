"""In CPU time on one thread, from a DataFrame in to a fitted model out. The peer is what IsingFit does: for each
column, 50 L1 logistic regressions by scikit-learn's liblinear, the best by the extended BIC, and the edges that both
ends choose. Rows are drawn from a ring with chords, and from a denser network that was fitted to NLTCS. The protein
family is generated, with 80 positions, and its peer is 50 Gibbs sweeps of all sequences at once in numpy."""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from harness import Bench, Figure, short
from labelling import timed

TITLE = "Findings"
PEERS = ["scikit-learn"]


def ring(count: int) -> Any:
    import mrfkit

    random, couplings = np.random.default_rng(3), np.zeros((count, count))
    for step, stride in (1, 1), (5, 4):
        starts = np.arange(0, count, stride)
        couplings[starts, (starts + step) % count] = random.choice([-1, 1], len(starts)) * random.uniform(
            0.15, 0.35, len(starts)
        )
    return mrfkit.ising(random.normal(0, 0.25, count), couplings)


def by_liblinear(rows: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    count, width = rows.shape
    chosen = np.zeros((width, width), bool)
    for column in range(width):
        inputs, least = np.where(np.arange(width) == column, 0, rows), np.inf
        for strength in np.geomspace(1e-3, 1, 50):
            fit = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", intercept_scaling=100).fit(
                inputs, rows[:, column]
            )
            deviance = 2 * np.logaddexp(0, (1 - 2 * rows[:, column]) * fit.decision_function(inputs)).sum()
            criterion = deviance + np.count_nonzero(fit.coef_) * np.log(count * np.sqrt(width - 1))
            if criterion < least:
                least, chosen[column] = criterion, fit.coef_[0] != 0
    return chosen & chosen.T


def select(rows: np.ndarray) -> tuple[float, np.ndarray]:
    import mrfkit

    frame, host = pd.DataFrame(rows), mrfkit.Host(threads=1)
    runs = [timed(lambda: mrfkit.select(frame, host=host).model) for _ in range(3)]
    return min(seconds for seconds, _ in runs), mrfkit.couplings(runs[0][1]) != 0


def selections(bench: Bench) -> Iterator[Figure]:
    import mrfkit

    dense = mrfkit.select(pd.read_csv(bench.data / "tables/nltcs.train.csv.gz")[:1500], gamma=1).model
    for what, model in ("a ring of 40", ring(40)), ("a dense network of 16", dense):
        rows, truth = model.sample(3000, seed=1), mrfkit.couplings(model) != 0
        (slow, theirs), (fast, ours) = timed(lambda rows=rows: by_liblinear(rows)), select(rows)
        wrong = [(found != truth).sum() // 2 for found in (ours, theirs)]
        assert wrong[0] <= wrong[1] + 1
        detail = f"{short(fast)} s against {short(slow)} s; {wrong[0]} wrong edges against {wrong[1]}"
        yield Figure(f"Choosing {what}, from 3,000 rows", slow / fast, "times", 5, detail=detail, peer="liblinear")
    base = select(ring(40).sample(3000, seed=1))[0]
    for what, width, count in ("ten times the rows", 40, 30_000), ("three times the columns", 120, 3000):
        yield Figure(
            f"The ring's time with {what}", select(ring(width).sample(count, seed=1))[0] / base, "times", 12, True
        )


def family(length: int, count: int) -> np.ndarray:
    """Each sequence is a mutated copy of an earlier one."""
    random = np.random.default_rng(3)
    bounds = random.dirichlet(np.full(21, 0.3), length).cumsum(1)
    sequences = (bounds > random.random((count, length, 1))).argmax(2)
    for row in range(1, count):
        kept = random.random(length) > random.choice([0.03, 0.3])
        sequences[row, kept] = sequences[random.integers(row), kept]
    return sequences


def sample_in_numpy(model: Any, count: int) -> np.ndarray:
    length, random = len(model.variables), np.random.default_rng(3)
    fields, couplings = np.zeros((length, 21)), np.zeros((length, length, 21, 21), np.float32)
    for factor, table in zip(model.factors, model.log_tables, strict=True):
        scope = tuple(map(int, factor.scope))
        if len(scope) == 1:
            fields[scope] = table
        else:
            couplings[scope], couplings[scope[::-1]] = table.T, table
    rows = random.integers(0, 21, (count, length))
    for position in np.tile(np.arange(length), 50):
        logits = fields[position] + couplings[position][np.arange(length), rows].sum(1)
        rows[:, position] = (logits + random.gumbel(size=logits.shape)).argmax(1)
    return rows


def run(bench: Bench) -> Iterator[Figure]:
    sys.path.insert(0, str(bench.build / "python"))
    warnings.simplefilter("ignore")
    import mrfkit

    yield from selections(bench)
    frame, host = pd.DataFrame(family(80, 3000)).astype(pd.CategoricalDtype(range(21))), mrfkit.Host(threads=1)
    seconds, (model, _) = timed(lambda: mrfkit.fit(frame, "pairs", reweight=0.8, l2=16, host=host))
    yield Figure("Fitting a Potts model to 3,000 sequences", seconds, "s")
    (slow, theirs), (fast, ours) = (
        timed(lambda: sample_in_numpy(model, 1000)),
        timed(lambda: model.sample(1000, seed=1, host=host)),
    )
    assert np.abs(np.eye(21)[ours].mean(0) - np.eye(21)[theirs].mean(0)).mean() < 0.015
    yield Figure(
        "Drawing 1,000 sequences from a dense model",
        slow / fast,
        "times",
        1,
        detail=f"{short(fast)} s against {short(slow)} s",
        peer="numpy",
    )
