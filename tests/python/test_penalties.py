"""Entries that are forbidden by a large number, which every adapter takes through LogPartition."""

import itertools
from fractions import Fraction

import brute_force
import numpy as np
import pytest

import mrfkit

ROWS = np.array([[-1, -1, -1, -1], [0, -1, -1, 2], [1, 2, 1, 2], [1, -1, 0, -1], [-1, 0, -1, -1]])
PENALTIES = [[-1e4], [-1e30], [np.finfo(np.float32).min], [-1e4, -1e30, -np.inf], [-1e30, -2e30], [-1e300]]


def exactly(model, point, row):
    """Log Z and the counts. Log measures are summed as fractions, so a penalty absorbs nothing."""
    starts = np.cumsum([0, *(table.size for table in model.log_tables)])
    found = []
    for states in itertools.product(*(range(len(names)) for names in model.states.values())):
        by_name = dict(zip(model.variables, states, strict=True))
        entries = [
            starts[f.table] + np.ravel_multi_index([by_name[name] for name in f.scope], model.log_tables[f.table].shape)
            for f in model.factors
        ]
        if ((row < 0) | (row == states)).all() and np.isfinite(point[entries]).all():
            found.append((sum(map(Fraction, point[entries])), np.bincount(entries, minlength=len(point))))
    if not found:
        return -np.inf, np.zeros(len(point))
    best = max(measure for measure, _ in found)
    weights = np.exp([float(measure - best) for measure, _ in found])
    return float(best) + np.log(weights.sum()), weights @ [counts for _, counts in found] / weights.sum()


@pytest.mark.parametrize("penalties", PENALTIES, ids=str)
@pytest.mark.parametrize("share", [0.15, 0.5, 0.8])
def test_any_penalties_give_the_exact_answer(loop, penalties, share):
    function, random, weights = mrfkit.LogPartition(loop), np.random.default_rng(1), np.arange(5.0) - 1
    points = np.where(random.random((5, 21)) < share, random.choice(penalties, (5, 21)), random.normal(size=(5, 21)))
    for tables in points, *points[:3]:
        pairs = zip(np.broadcast_to(tables, (5, 21)), ROWS, strict=True)
        log_z, counts = map(np.array, zip(*(exactly(loop, *pair) for pair in pairs), strict=True))
        got = function.value_and_gradient(tables, ROWS)
        assert got[0] == pytest.approx(log_z, rel=1e-7) and got[1] == pytest.approx(counts, abs=1e-6)
        assert function(tables, ROWS) == pytest.approx(log_z, rel=1e-7)
    assert function.value_and_gradient(tables, ROWS, weights=weights)[1] == pytest.approx(weights @ counts, abs=1e-5)


def test_a_far_greater_penalty_is_avoided_first():
    tables = np.array([-3e38, -2e30, -1e30, -1e30])
    value, gradient = mrfkit.LogPartition(brute_force.equal_pair()).value_and_gradient(tables, [[0, -1], [-1, -1]])
    assert value == pytest.approx([-2e30, -1e30]) and gradient.tolist() == [[0, 1, 0, 0], [0, 0, 0.5, 0.5]]


def test_draws_and_hessian_products_where_only_penalised_assignments_remain():
    function, tables = mrfkit.LogPartition(brute_force.equal_pair()), np.array([-1e30, -1e30, 0, 0])
    assert np.mean(function.draw(np.tile(tables, (400, 1)), [0, -1], seed=1)[:, 1]) == pytest.approx(0.5, abs=0.1)
    assert (function.draw(np.tile(tables, (20, 1)), seed=1)[:, 0] == 1).all()
    assert function.hessian_product(tables, np.eye(4)[0], [0, -1]) == pytest.approx([0.25, -0.25, 0, 0])
