import pickle

import brute_force
import numpy as np
import pytest

import mrfkit

ROWS = np.array([[-1, -1, -1, -1], [0, -1, -1, 2], [1, 2, 1, 2]])


@pytest.mark.parametrize("row", ROWS)
def test_value_and_gradient(loop, row):
    function = pickle.loads(pickle.dumps(mrfkit.LogPartition(loop)))
    point = brute_force.flat(loop.log_tables)
    value, gradient = function.value_and_gradient(loop.log_tables, row)
    assert value == pytest.approx(brute_force.log_z(loop, evidence=row))
    assert brute_force.flat(gradient) == pytest.approx(
        brute_force.finite_differences(lambda tables: function(tables, row), point), abs=1e-8
    )


def test_batches_broadcast(loop):
    fields = np.random.default_rng(1).normal(size=(2, 1, 3))
    values = mrfkit.LogPartition(loop)([fields, *loop.log_tables[1:]], np.asfortranarray(ROWS))
    right = [[brute_force.log_z(loop, [field[0], *loop.log_tables[1:]], row) for row in ROWS] for field in fields]
    assert values == pytest.approx(np.array(right))
    assert mrfkit.LogPartition(loop)(loop.log_tables, ROWS[:0]).shape == (0,)


def test_impossible_evidence_is_minus_infinity():
    model = brute_force.equal_pair()
    value, [gradient] = mrfkit.LogPartition(model).value_and_gradient(model.log_tables, [0, 1])
    assert value == -np.inf and not gradient.any()
    with pytest.raises(mrfkit.ImpossibleEvidenceError):
        mrfkit.LogPartition(model).draw(model.log_tables, [0, 1])


def test_the_zeros_of_the_model_do_not_bind():
    assert mrfkit.LogPartition(brute_force.equal_pair())(np.zeros(4)) == pytest.approx(np.log(4))


def test_follows_changes_to_the_model(loop):
    before = mrfkit.LogPartition(loop)
    loop.add_variable("e", 5)
    assert mrfkit.LogPartition(loop)(loop.log_tables) == pytest.approx(before(loop.log_tables) + np.log(5))


def test_draws_keep_the_evidence(loop):
    tables = np.broadcast_to(brute_force.flat(loop.log_tables), (5000, 1, 21))
    rows = mrfkit.LogPartition(loop).draw(tables, ROWS, seed=1)
    for number, row in enumerate(ROWS):
        right = brute_force.joint(loop, evidence=row)
        assert brute_force.frequencies(loop, rows[:, number]) == pytest.approx(right, abs=0.025)


def test_refuses_an_approximate_backend_unless_one_insists(loop, guess_host):
    session = mrfkit.Session(loop, host=guess_host)
    mrfkit.LogPartition(session)(loop.log_tables)
    session.use("guess")
    with pytest.raises(mrfkit.UnsupportedError, match="allow_approximate"):
        mrfkit.LogPartition(session)(loop.log_tables)
    assert mrfkit.LogPartition(session, allow_approximate=True)(loop.log_tables) == 0

    wide = brute_force.clique(60)
    with pytest.raises(mrfkit.UnsupportedError, match="approximate"):
        mrfkit.LogPartition(wide)(wide.log_tables)


def slope_of_gradient(function, point, vector, evidence=None):
    ahead, behind = (function.value_and_gradient(point + step * vector, evidence)[1] for step in (1e-5, -1e-5))
    return (ahead - behind) / 2e-5


@pytest.mark.parametrize("backend", ["enumeration", "junction_tree"])
@pytest.mark.parametrize("isolate", [False, True])
def test_hessian_products(loop, backend, isolate):
    function = mrfkit.LogPartition(mrfkit.Session(loop, backend, isolate=isolate))
    point, vector = brute_force.flat(loop.log_tables), np.random.default_rng(2).normal(size=21)
    point[4] = -np.inf
    right = slope_of_gradient(function, point, vector, ROWS)
    assert function.hessian_product(point, vector, ROWS) == pytest.approx(right, abs=1e-8)


def test_a_hessian_product_has_the_form_of_its_vector(loop):
    function = mrfkit.LogPartition(loop)
    hessian = function.hessian_product(loop.log_tables, np.eye(21))
    assert hessian == pytest.approx(hessian.T) and np.linalg.eigvalsh(hessian).min() > -1e-12
    tables = function.hessian_product(loop.log_tables, loop.log_tables)
    assert brute_force.flat(tables) == pytest.approx(hessian @ brute_force.flat(loop.log_tables))
    assert (
        not mrfkit.LogPartition(brute_force.equal_pair())
        .hessian_product([0, -np.inf, -np.inf, 0] * np.ones(4), np.arange(4), [0, 1])
        .any()
    )
    with pytest.raises(ValueError, match="vector"):
        function.hessian_product(loop.log_tables, np.full(21, np.nan))


@pytest.mark.parametrize(("backend", "rows"), [("chain", 1), ("junction_tree", 1), ("junction_tree", 12)])
@pytest.mark.parametrize("stretch", [1, 500])
def test_hessian_products_past_brute_force(backend, rows, stretch):
    model, random = mrfkit.Model(), np.random.default_rng(3)
    for cell in range(rows * 40):
        model.add_variable(cell, 2)
        for other in cell - rows, cell - 1 if cell % rows else -1:
            if other >= 0:
                model.add_factor([other, cell])
    point, vector = random.normal(size=(2, 4 * len(model.factors)))
    point[::7] *= stretch
    function = mrfkit.LogPartition(mrfkit.Session(model, backend))
    assert function.hessian_product(point, vector) == pytest.approx(
        slope_of_gradient(function, point, vector), abs=1e-5
    )


def test_differences_stand_in_for_a_backend_without_hessian_products(loop):
    vector, session = np.random.default_rng(2).normal(size=21), mrfkit.Session(loop, "belief_propagation")
    right = mrfkit.LogPartition(loop).hessian_product(loop.log_tables, vector)
    assert mrfkit.LogPartition(session).hessian_product(loop.log_tables, vector) == pytest.approx(right, abs=1e-4)
