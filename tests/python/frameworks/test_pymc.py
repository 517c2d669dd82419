import brute_force
import numpy as np
import posterior
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.graph.replace import vectorize_graph

import mrfkit
from mrfkit.pymc import MarkovNetwork, log_partition

ROWS = np.array([[-1, -1, -1, -1], [0, -1, -1, 2], [1, 2, 1, 2]])


@pytest.fixture
def uncompiled():
    """A C compiler takes seconds for each new graph. The example runs with it."""
    with pytensor.config.change_flags(cxx=""):
        yield


@pytest.mark.parametrize("shape", [(21,), (1, 21)])
def test_gradient_matches_finite_differences(loop, uncompiled, shape):
    tables = pt.vector()
    value = log_partition(loop, tables.reshape(shape), ROWS) @ np.array([1.0, -2.0, 3.0])
    function = pytensor.function([tables], [value, pytensor.grad(value, tables)])
    point = brute_force.flat(loop.log_tables)
    assert function(point)[1] == pytest.approx(
        brute_force.finite_differences(lambda x: function(x)[0], point), abs=1e-8
    )
    assert sum(str(node.op) == "LogPartition" for node in function.maker.fgraph.apply_nodes) == 1


@pytest.mark.parametrize("mode", [None, "JAX", "NUMBA"])
def test_second_derivatives_in_every_form(loop, uncompiled, mode):
    tables, point, vector = pt.vector(), brute_force.flat(loop.log_tables), np.arange(21.0) % 4
    gradient = pytensor.grad(pt.sin(log_partition(loop, tables, ROWS)).sum(), tables)
    function = pytensor.function([tables], [gradient @ vector, pytensor.grad(gradient @ vector, tables)], mode=mode)
    right = brute_force.finite_differences(lambda x: function(x)[0], point)
    assert np.asarray(function(point)[1]) == pytest.approx(right, abs=1e-7)


def test_batches(loop, uncompiled):
    field, fields = pt.vector(), np.random.default_rng(1).normal(size=(2, 3))
    right = np.array([[brute_force.log_z(loop, [f, *loop.log_tables[1:]], row) for row in ROWS] for f in fields])
    value = log_partition(loop, [field, *loop.log_tables[1:]], pytensor.shared(ROWS))
    assert vectorize_graph(value, {field: pt.as_tensor(fields)}).eval() == pytest.approx(right)
    assert log_partition(loop, [fields[:, None], *loop.log_tables[1:]], ROWS).eval() == pytest.approx(right)


def test_a_vectorised_gradient_keeps_its_items_apart(loop, uncompiled):
    tables, rows, point = pt.vector(), pt.imatrix(), brute_force.flat(loop.log_tables)
    gradient = pytensor.grad(log_partition(loop, tables, rows) @ np.array([1.0, -2.0, 3.0]), tables)
    both = np.array([ROWS, ROWS[::-1]], np.int32)
    right = [gradient.eval({tables: point, rows: each}) for each in both]
    assert vectorize_graph(gradient, {rows: pt.as_tensor(both)}).eval({tables: point}) == pytest.approx(np.array(right))


def test_bad_input(loop, uncompiled, guess_host):
    with pytest.raises(ValueError, match=r"log_tables\[1\] has the shape \(3, 2\)"):
        log_partition(loop, [pt.as_tensor(table.T) for table in loop.log_tables])
    with pytest.raises(ValueError, match="NaN"):
        log_partition(loop, np.full(21, np.nan))
    with pytest.raises(ValueError, match='"b" is given the state 7'), pm.Model():
        MarkovNetwork("x", loop, loop.log_tables, observed=[[0, 7, 0, 0]])
    with pytest.raises(mrfkit.UnsupportedError):
        MarkovNetwork.dist(mrfkit.Session(loop, "guess", host=guess_host), loop.log_tables)
    tables = pt.vector()
    assert np.isnan(log_partition(loop, tables).eval({tables: np.full(21, np.nan)}))
    row = pt.vector()
    for states in ROWS[2] + 7.0, ROWS[2] / 2:
        with pytest.raises(ValueError, match='"a" the state'):
            log_partition(loop, loop.log_tables, row).eval({row: states})


def test_log_probability(loop, uncompiled):
    right = [brute_force.log_z(loop, None, row) - brute_force.log_z(loop) for row in ROWS]
    with pm.Model() as model:
        MarkovNetwork("x", loop, loop.log_tables, observed=np.where(ROWS < 0, np.nan, ROWS))
    assert model.compile_logp(sum=False)({})[0] == pytest.approx(right)

    pair = brute_force.equal_pair()
    values = pm.logp(MarkovNetwork.dist(pair, pair.log_tables, {"x": 0}), [[0, 1], [1, 1], [0, 2], [-1, 0]]).eval()
    assert values.tolist() == [-np.inf, -np.inf, -np.inf, 0]


def test_a_free_variable_has_no_missing_entries(loop, uncompiled):
    with pm.Model() as model:
        MarkovNetwork("x", loop, loop.log_tables, {"d": "d2"})
    log_probability = model.compile_logp()
    assert np.isfinite(log_probability(model.initial_point()))
    assert log_probability({"x": ROWS[1]}) == -np.inf


def test_gaps_that_are_observed_later(loop, uncompiled):
    with pm.Model() as model:
        MarkovNetwork("x", loop, loop.log_tables, shape=ROWS.shape)
    right = sum(brute_force.log_z(loop, None, row) - brute_force.log_z(loop) for row in ROWS)
    assert pm.observe(model, {"x": ROWS}).compile_logp()({}) == pytest.approx(right)


def test_half_a_state_is_no_state(loop, uncompiled):
    row = np.array([0.5, 0, 0, 0])
    with pytest.raises(ValueError, match="0.5"), pm.Model():
        MarkovNetwork("x", loop, loop.log_tables, observed=row)
    with pm.Model() as model:
        MarkovNetwork("x", loop, loop.log_tables, observed=pm.Data("row", row))
    assert model.compile_logp()({}) == -np.inf
    assert pm.logp(MarkovNetwork.dist(loop, loop.log_tables), pt.as_tensor(row)).eval() == -np.inf


def test_prior_predictive(loop, uncompiled):
    with pm.Model():
        field = pm.Normal("field", loop.log_tables[0], 1e-6)
        MarkovNetwork("x", loop, [field, *loop.log_tables[1:]], observed=np.zeros((100, 4), int))
        rows = pm.sample_prior_predictive(200, random_seed=1).prior_predictive["x"].values
    assert rows.shape == (1, 200, 100, 4)
    assert brute_force.frequencies(loop, rows) == pytest.approx(brute_force.joint(loop), abs=0.015)


def test_nuts_agrees_with_numerical_integration():
    example = posterior.run_example(posterior.EXAMPLES / "with_pymc.py")
    posterior.check(example["couplings"], example["filled"])
