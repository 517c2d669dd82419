"""Models in bulk, against the same models built one factor at a time."""

import itertools
import json
import pickle

import brute_force
import numpy as np
import pytest

import mrfkit

pytestmark = pytest.mark.filterwarnings("ignore::mrfkit.MrfWarning")

RANDOM = np.random.default_rng(1)
EDGES = mrfkit.grid_edges((2, 3))
UNARY, PAIR, WEIGHTS = RANDOM.normal(size=(6, 3)), RANDOM.normal(size=(3, 3)), np.array([0.5, -1, 0, 1, 2, 1, -0.3])


def bulk(pair=PAIR):
    return mrfkit.pairwise(UNARY, EDGES, pair, WEIGHTS)


def by_hand(pair=PAIR):
    model = mrfkit.Model()
    for variable, own in enumerate(UNARY):
        model.add_variable(variable, 3)
        model.add_factor([variable], log_values=own)
    for edge, weight in zip(EDGES, WEIGHTS, strict=True):
        model.add_factor(edge, log_values=weight * pair)
    return model


@pytest.mark.parametrize("shape", [(5,), (3, 4), (2, 1, 3), (3, 2, 4), (2, 2, 2, 2), (1, 1), (0, 3), ()])
@pytest.mark.parametrize("diagonal", [False, True])
def test_grid_edges_join_the_cells_that_touch(shape, diagonal):
    cells = [np.array(cell) for cell in np.ndindex(shape)]
    distance = np.max if diagonal else np.sum
    pairs = itertools.combinations(range(len(cells)), 2)
    right = [[a, b] for a, b in pairs if distance(np.abs(cells[a] - cells[b])) == 1]
    assert sorted(mrfkit.grid_edges(shape, diagonal).tolist()) == right


def test_grid_edges_go_axis_by_axis():
    picture = np.arange(12.0).reshape(3, 4) ** 2
    firsts, seconds = picture.ravel()[mrfkit.grid_edges(picture.shape).T]
    assert (seconds - firsts).tolist() == [*np.diff(picture, axis=0).ravel(), *np.diff(picture, axis=1).ravel()]
    with pytest.raises(mrfkit.TooLargeError, match="edges are past the limit"):
        mrfkit.grid_edges([2] * 20, diagonal=True)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"backend": "enumeration"}, 1e-9),
        ({"backend": "junction_tree"}, 1e-9),
        ({"backend": "junction_tree", "isolate": True}, 1e-9),
        ({"backend": "belief_propagation"}, 1e-9),
        ({"backend": "belief_propagation", "pairwise": True, "isolate": True}, 0.05),
        ({"backend": "gibbs"}, 0.02),
        ({"backend": "gibbs", "plain": True}, 0.02),
    ],
)
def test_every_backend_takes_weights(options, error):
    soft = {"likelihoods": {4: [0.1, 2, 0]}}
    got, right = bulk().infer({1: 2}, **soft, **options), by_hand().infer({1: 2}, **soft)
    assert got.marginal_array == pytest.approx(right.marginal_array, abs=error)
    if "pairwise" not in options:
        assert bulk().infer({1: 2}, task="map", **options).assignment == by_hand().infer({1: 2}, task="map").assignment


def test_counts_and_hessian_products_are_derivatives_by_the_shared_table():
    function = mrfkit.LogPartition(bulk())
    point, direction = brute_force.flat(bulk().log_tables), RANDOM.normal(size=27)
    for evidence in (np.full(6, -1), np.array([0, 1, 2, 0, 1, 2])):
        slopes = brute_force.finite_differences(lambda tables, seen=evidence: function(tables, seen), point)
        assert function.value_and_gradient(point, evidence)[1] == pytest.approx(slopes, abs=1e-7)
    ahead, behind = (function.value_and_gradient(point + step * direction)[1] for step in (1e-5, -1e-5))
    assert function.hessian_product(point, direction) == pytest.approx((ahead - behind) / 2e-5, abs=1e-6)


def test_rows_are_answered_and_scored_with_the_weights():
    rows = RANDOM.integers(-1, 3, (40, 6))
    for task, key in [("pr", "log_z"), ("map", "log_measures")]:
        got, right = (getattr(model.infer_many(rows, task=task), key) for model in (bulk(), by_hand()))
        assert got == pytest.approx(right)
    for pseudo, key in [(False, "log_probabilities"), (True, "pseudo_log_likelihoods")]:
        got, right = (getattr(mrfkit.score(model, rows, pseudo=pseudo), key) for model in (bulk(), by_hand()))
        assert got == pytest.approx(right)


@pytest.mark.parametrize("method", ["auto", "pseudo"])
def test_fitting_learns_the_shared_table_and_keeps_the_weights(method):
    rows = bulk().sample(20_000, seed=1)
    fitted = mrfkit.fit(rows, mrfkit.pairwise(0 * UNARY, EDGES, 0 * PAIR, WEIGHTS), method=method).model
    assert [factor.weight for factor in fitted.factors[6:]] == WEIGHTS.tolist()
    assert fitted.infer(joint=[0, 3]).joint["probabilities"] == pytest.approx(
        bulk().infer(joint=[0, 3]).joint["probabilities"], abs=0.015
    )


def test_a_plugin_without_weights_gets_plain_tables_if_they_fit(guess_host):
    model = mrfkit.pairwise(np.zeros((900, 16)), mrfkit.grid_edges((30, 30)), np.eye(16), np.full(1740, 2))
    assert model.infer(backend="guess", host=guess_host).marginal_array.shape == (900, 16)
    with pytest.raises(mrfkit.TooLargeError, match="guess needs .* a plain table on each weighted factor"):
        model.infer(backend="guess", host=guess_host, memory_limit=2**20)


@pytest.mark.parametrize("suffix", ["mrf", "json", "uai", "fg"])
@pytest.mark.parametrize("extended", [False, True])
def test_files_keep_the_measure(tmp_path, suffix, extended):
    model, right = bulk(), by_hand()
    for each in (model, right) if extended else ():
        each.add_variable("extra", 2)
        each.add_factor(["extra", 0], np.arange(1, 7).reshape(2, 3))
    model.save(tmp_path / f"model.{suffix}")
    loaded = mrfkit.load(tmp_path / f"model.{suffix}")
    assert loaded.infer().log_z == pytest.approx(right.infer().log_z)
    assert suffix in ("uai", "fg") or loaded.factors == model.factors


def test_only_what_needs_it_has_the_second_format(tmp_path):
    for model, version in [(bulk(), 2), (by_hand(), 1)]:
        model.save(tmp_path / "model.json")
        assert json.loads((tmp_path / "model.json").read_text())["format_version"] == version


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": []}, 'no "states"'),
        ({"log_unary": [0] * 5}, '"log_unary" has 5 numbers, and needs 2 for each variable'),
        ({"edges": [0, 7]}, r"edges\[0\] has the variable 7"),
        ({"log_pair": [0]}, '"log_pair" has 1 numbers'),
        ({"weights": [1, 2]}, '"weights" has 2 numbers'),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, change, message):
    arrays = {"states": ["off", "on"], "log_unary": [0] * 4, "edges": [0, 1], "log_pair": [1, 0, 0, 1]}
    (tmp_path / "model.json").write_text('{\n"pairwise": ' + json.dumps(arrays | change) + "}")
    with pytest.raises(ValueError, match=f"model.json, line 2: .*{message}"):
        mrfkit.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"log_unary": np.zeros((2, 3, 3))}, "reshape it"),
        ({"log_unary": UNARY * [1, np.nan, 1]}, r"log_unary\[0\]: entry 2"),
        ({"edges": EDGES.T}, r"needs \(edges, 2\)"),
        ({"edges": EDGES - 1}, "the variable -1"),
        ({"edges": EDGES + 1}, r"edges\[2\] has the variable 6"),
        ({"edges": EDGES * 0.5}, "whole numbers"),
        ({"edges": EDGES * 0}, "to itself"),
        ({"log_pair": np.eye(2)}, r"needs \(3, 3\) or \(7, 3, 3\)"),
        ({"log_pair": np.where(np.eye(3), 0, -np.inf)}, r"weights\[1\].*must be positive"),
        ({"weights": WEIGHTS[:3]}, "there are 7 edges"),
        ({"weights": WEIGHTS * np.nan}, r"weights\[0\]: the weight is nan"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        mrfkit.pairwise(**{"log_unary": UNARY, "edges": EDGES, "log_pair": PAIR, "weights": WEIGHTS} | change)


def test_a_model_may_have_no_edges_or_no_variables():
    assert mrfkit.pairwise(UNARY, [], PAIR).infer(task="map").assignment_array.tolist() == UNARY.argmax(1).tolist()
    assert pickle.loads(pickle.dumps(mrfkit.pairwise(UNARY, [], PAIR))).infer().marginal_array.shape == (6, 3)
    assert pickle.loads(pickle.dumps(mrfkit.ising([], np.zeros((0, 0))))).infer().log_z == 0


def test_arrays_of_a_result_agree_with_its_names(loop):
    for result in (loop.infer(), pickle.loads(pickle.dumps(loop.infer()))):
        assert result.marginal_array[0].tolist() == [*result.marginals["a"].values(), 0]
        assert result.assignment_array is None
    best = loop.infer(task="mmap", query=["d", "a"])
    for result in (best, pickle.loads(pickle.dumps(best))):
        assert result.assignment_array.tolist() == loop.encode(best.assignment).tolist()
        assert result.marginal_array is None


def test_ising_counts_every_entry():
    fields, couplings = RANDOM.normal(size=5), RANDOM.normal(size=(5, 5))
    spins = np.array(list(itertools.product((-1, 1), repeat=5)))
    right = spins @ fields + np.einsum("ri,ij,rj->r", spins, couplings, spins)
    model = pickle.loads(pickle.dumps(mrfkit.ising(fields, couplings)))
    assert brute_force.log_measures(model).ravel() == pytest.approx(right)
    assert model.states["4"] == ("-1", "1")
    with pytest.raises(ValueError, match="a coupling is nan"):
        mrfkit.ising(fields, couplings * np.nan)


@pytest.mark.parametrize(
    ("labels", "sign", "backend", "quality"),
    [(2, 1, "graph_cut", "exact"), (2, -1, "graph_cut", "exact"), (5, 1, "graph_cut", "converged")],
)
def test_auto_cuts_a_picture_of_any_width(labels, sign, backend, quality):
    edges = mrfkit.grid_edges((70, 70))
    model = mrfkit.pairwise(RANDOM.normal(size=(4900, labels)), edges, sign * np.eye(labels), RANDOM.random(len(edges)))
    result = model.infer({35: 1}, task="map")
    assert (result.backend, result.quality, result.assignment_array[35]) == (backend, quality, 1)


def test_auto_anneals_a_spin_glass():
    couplings = np.triu(RANDOM.normal(size=(100, 100)), 1)
    assert mrfkit.ising(np.zeros(100), couplings).infer(task="map").backend == "gibbs"


@pytest.mark.parametrize("backend", ["belief_propagation", "gibbs"])
def test_marginals_of_many_labels_take_no_table_for_each_edge(backend):
    edges, labels = mrfkit.grid_edges((40, 40)), 128
    model = mrfkit.pairwise(RANDOM.normal(size=(1600, labels)), edges, np.eye(labels), RANDOM.random(len(edges)))
    assert mrfkit.Session(model, backend).estimate().bytes < 300 * 1600 * labels < 8 * len(edges) * labels**2


def test_fitting_a_picture_without_freezing_its_pixels_gets_a_warning():
    labels = np.random.default_rng(1).integers(2, size=120)
    model = mrfkit.pairwise(np.zeros((120, 2)), mrfkit.grid_edges(120), np.eye(2))
    with pytest.warns(mrfkit.MrfWarning, match="by heart"):
        mrfkit.fit([labels], model)
    model.freeze(range(120))
    assert mrfkit.fit([labels], model).report.warnings == []


@pytest.mark.parametrize("arguments", [((3, 3), (2, 1)), ((3, 3), 6), (np.ones((3, 3), bool),)])
def test_grid_edges_takes_no_spacing_connectivity_or_mask(arguments):
    with pytest.raises(TypeError, match="True or False|the shape of"):
        mrfkit.grid_edges(*arguments)
