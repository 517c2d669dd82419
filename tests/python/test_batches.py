import pickle

import brute_force
import numpy as np
import pandas as pd
import pytest

import mrfkit


@pytest.fixture
def rows():
    random = np.random.default_rng(3)
    return np.where(random.random((40, 4)) < 0.5, -1, random.integers(0, [2, 3, 2, 3], (40, 4)))


def test_each_row_gets_what_infer_gives(loop, rows):
    session = mrfkit.Session(loop)
    sums, best = session.infer_many(rows), loop.infer_many(rows, task="map", backend="enumeration")
    assert (sums.quality, len(sums), sums.assignments, best.marginals) == ("exact", 40, None, None)
    assert sums.log_z == pytest.approx([brute_force.log_z(loop, evidence=row) for row in rows])
    for index, row in enumerate(rows):
        assert sums.marginal("b")[index] == pytest.approx(session.infer(row).marginal("b"))
        right = session.infer(row, task="map")
        assert best.assignments[index].tolist() == loop.encode(right.assignment).tolist()
        assert best.log_measures[index] == pytest.approx(right.log_measure)


def test_rows_in_every_form(loop, rows):
    right = loop.infer_many(rows).log_z.tolist()
    frame = loop.decode(rows)
    mappings = [{name: cell for name, cell in row.items() if pd.notna(cell)} for row in frame.to_dict("records")]
    for given in frame, frame[["d", "c", "b", "a"]].astype(object), np.where(rows < 0, np.nan, rows), mappings:
        assert loop.infer_many(given).log_z.tolist() == right
    assert loop.infer_many(frame[["a"]]).log_z[0] == pytest.approx(
        brute_force.log_z(loop, None, [rows[0, 0], -1, -1, -1])
    )
    assert loop.infer_many(rows[:0]).marginal("b").shape == (0, 3)


def test_a_query(loop, rows):
    some = pickle.loads(pickle.dumps(loop.infer_many(rows, query=["d", "a"])))
    assert list(some.marginals) == ["d", "a"]
    assert some.marginal("a").tolist() == loop.infer_many(rows).marginal("a").tolist()
    with pytest.raises(ValueError, match="not in the query"):
        some.marginal("b")
    best = loop.infer_many(rows, task="mmap", query=["b"])
    assert best.assignments[0].tolist() == loop.encode(loop.infer(rows[0], task="mmap", query="b").assignment).tolist()


def test_an_array_outlives_its_result(loop, rows):
    kept = loop.infer_many(rows).marginal("a")
    loop.infer_many(rows[::-1])
    assert kept.tolist() == loop.infer_many(rows).marginal("a").tolist()


def test_likelihoods(loop, rows):
    values = np.random.default_rng(4).random((40, 3))
    many = loop.infer_many(rows, likelihoods={"b": values, "a": [1, 3]})
    for index in range(5):
        model = loop.copy()
        model.add_factor(["b"], values[index])
        model.add_factor(["a"], [1, 3])
        right = brute_force.log_z(model, evidence=rows[index])
        assert many.log_z[index] == pytest.approx(right)
        assert loop.infer(rows[index], likelihoods={"b": values[index], "a": [1, 3]}).log_z == pytest.approx(right)
    by_name = pd.DataFrame(values, columns=loop.states["b"]).iloc[:, ::-1]
    assert loop.infer_many(rows, likelihoods={"b": by_name, "a": [1, 3]}).log_z.tolist() == many.log_z.tolist()
    assert set(loop.sample(50, likelihoods={"b": [0, 1, 0]})[:, 1]) == {1}


def test_an_impossible_row():
    pair, rows = brute_force.equal_pair(), [[0, -1], [0, 1], [-1, -1]]
    with pytest.raises(mrfkit.ImpossibleEvidenceError, match=r"row 2 \(index 1\)"):
        pair.infer_many(rows)
    got = pair.infer_many(rows, allow_impossible=True)
    assert got.possible.tolist() == [True, False, True]
    assert got.log_z == pytest.approx([0, -np.inf, np.log(2)])
    assert got.marginal("y").tolist() == [[1, 0], [0, 0], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [0, 0, 0, 0]}, "for one row, use infer"),
        ({"task": "map", "query": "a"}, "takes no query"),
        ({"task": "mmap"}, "needs the variables"),
        ({"query": ["e"]}, '"e"'),
        ({"likelihoods": {"b": [1, 1]}}, r"needs \(3,\) or \(40, 3\)"),
        ({"likelihoods": {"a": [1, np.nan]}}, "must be finite"),
        ({"likelihoods": {"a": {"yes": 1, "no": 2}}}, "its states are"),
    ],
)
def test_bad_input(loop, rows, options, message):
    with pytest.raises(ValueError, match=message):
        loop.infer_many(**{"rows": rows, **options})


def test_an_approximate_backend_says_so(loop, rows):
    got = loop.infer_many(rows[:3], backend="gibbs")
    assert (got.quality, got.backend, got.log_z) == ("converged", "gibbs", None)


@pytest.mark.parametrize("sets", [(), (1,), (3, 1), (3, 40)])
def test_the_gradient_of_a_weighted_sum(loop, rows, sets):
    random, function = np.random.default_rng(5), mrfkit.LogPartition(loop)
    tables, weights = random.normal(size=(*sets, 21)), random.normal(size=40)
    values, gradient = function.value_and_gradient(tables, rows, weights=weights)
    each_value, each_gradient = function.value_and_gradient(tables, rows)
    right = weights[:, None] * each_gradient
    assert values == pytest.approx(each_value)
    assert gradient == pytest.approx(right if sets == (3, 40) else right.sum(axis=-2).reshape(tables.shape))
    first = tables.reshape(-1, 21)[0]
    slopes = brute_force.finite_differences(lambda point: function(point, rows[0]), first)
    assert each_gradient.reshape(-1, 21)[0] == pytest.approx(slopes, abs=1e-8)


@pytest.mark.parametrize("task", ["mar", "pr"])
@pytest.mark.filterwarnings("ignore")
def test_a_plugin_gets_no_room_for_what_was_not_asked(loop, guess_host, task):
    """It fills every array that is not null."""
    rows = np.full((300, len(loop.variables)), -1)
    rows[:, 0] = np.arange(300) % 2
    result = loop.infer_many(rows, task=task, host=guess_host, backend="guess")
    if task == "pr":
        assert (result.log_z == 0).all()
    else:
        marginal = result.marginal(loop.variables[-1])
        assert marginal == pytest.approx(1 / marginal.shape[1])
