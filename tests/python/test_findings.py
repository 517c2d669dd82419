"""Standard errors, chosen graphs and couplings."""

import itertools
import xml.dom.minidom

import brute_force
import numpy as np
import pandas as pd
import pytest

import mrfkit


def named(model, scope, **features):
    table = model.add_factor(scope)
    for name, (value, coefficients) in features.items():
        if name not in model.weights:
            model.add_weight(name, value)
        model.add_feature(table, name, coefficients)


def spin_ring(count=5):
    """One weight on all edges, one in other units, and a plain table that is fitted too."""
    model = mrfkit.Model()
    for spin in range(count):
        model.add_variable(spin, 2)
    for spin in range(count):
        named(model, [spin, (spin + 1) % count], bond=(0.4, [1, -1, -1, 1]))
    named(model, [0], field=(-0.03, [0, 20]))
    model.add_factor([1, 3], [1, 2, 1, 0.5])
    return model


def latent_class(items):
    model = mrfkit.Model()
    for name in ["h", "z", *range(items)]:
        model.add_variable(name, 2)
    named(model, ["h"], h=(-1.5 * items, [0, 1]))
    named(model, ["z"], z=(0.3, [0, 1]))
    for item in range(items):
        named(model, ["h", item], **{f"u{item}": (-1.5, [0, 1, 0, 1]), f"c{item}": (3, [0, 0, 0, 1])})
    return model


def draw(model, count, seed, gaps=0):
    rows = model.sample(count, seed=seed)
    rows[np.random.default_rng(seed).random(rows.shape) < gaps] = -1
    if "h" in model.variables:
        rows[:, 0] = -1
    return rows


def table_of(counts):
    return pd.DataFrame([pair for pair, count in np.ndenumerate(counts) for _ in range(count)], columns=["a", "b"])


def ring_rows(count, rows, states=2, seed=1):
    model = mrfkit.Model()
    for variable in range(count):
        model.add_variable(f"x{variable}", states)
    for variable in range(count):
        pair = [f"x{variable}", f"x{(variable + 1) % count}"]
        model.add_factor(pair, log_values=(-1) ** variable * 0.7 * np.eye(states))
    return model.decode(model.sample(rows, seed=seed)), mrfkit.couplings(model)


@pytest.mark.parametrize(("model", "gaps"), [(spin_ring(), 0), (spin_ring(), 0.3), (latent_class(4), 0.1)])
def test_errors_invert_the_hessian_of_the_likelihood(model, gaps):
    rows = draw(model, 2000, 1, gaps)
    fitted, report = mrfkit.fit(rows, model, l2=0, tolerance=1e-12, standard_errors=True)
    fitted.to_log_linear()
    names, point = list(fitted.weights), np.array(list(fitted.weights.values()))

    def loss(values):
        fitted.weights = dict(zip(names, values, strict=True))
        return -len(rows) * mrfkit.score(fitted, rows).mean_log_likelihood

    hessian = brute_force.finite_differences(lambda at: brute_force.finite_differences(loss, at, 2e-4), point, 2e-4)
    right = np.sqrt(np.linalg.pinv(hessian, 1e-7).diagonal())[: len(model.weights)]
    assert list(report.standard_errors.values()) == pytest.approx(right, rel=2e-3)


@pytest.mark.parametrize(("method", "gaps"), [("lbfgs", 0), ("lbfgs", 0.25), ("pseudo", 0), ("pseudo", 0.1)])
@pytest.mark.filterwarnings("ignore:.*missing cell")
def test_intervals_cover_95_times_in_100(method, gaps):
    model, covered = spin_ring(), []
    for seed in range(400):
        fitted, report = mrfkit.fit(draw(model, 400, seed, gaps), model, method=method, standard_errors=True)
        errors = report.standard_errors
        covered.append([abs(fitted.weights[name] - true) < 1.96 * errors[name] for name, true in model.weights.items()])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("method", ["lbfgs", "pseudo", "ipf"])
def test_plain_pairs_get_log_odds_ratios_with_woolfs_errors(method):
    counts = np.array([[30, 12, 20], [9, 40, 25]])
    fitted, report = mrfkit.fit(table_of(counts), "pairs", method=method, l2=0, standard_errors=True)
    assert list(fitted.weights) == ["a=1", "b=1", "b=2", "a=1:b=1", "a=1:b=2"]
    assert fitted.weights["a=1:b=2"] == pytest.approx(np.log(30 * 25 / (20 * 9)), rel=1e-3)
    assert report.standard_errors["a=1:b=2"] == pytest.approx(np.sqrt((1 / counts[:, ::2]).sum()), rel=1e-3)
    assert brute_force.joint(fitted) == pytest.approx(counts / counts.sum(), abs=1e-4)


@pytest.mark.parametrize("method", ["lbfgs", "pseudo"])
@pytest.mark.parametrize("l2", [0, 0.01, 1])
def test_an_empty_cell_leaves_its_odds_unidentified(method, l2):
    with pytest.warns(mrfkit.MrfWarning, match='identify "b=1", "a=1:b=1",'):
        report = mrfkit.fit(table_of([[30, 0], [14, 45]]), "pairs", method=method, l2=l2, standard_errors=True).report
    assert list(report.standard_errors.values()) == pytest.approx([np.sqrt(1 / 30 + 1 / 14), np.inf, np.inf], rel=0.01)


def test_weights_that_stand_in_for_each_other_are_unidentified():
    model = spin_ring()
    named(model, [1], beside_a_table=(0, [0, 1]))
    model.add_weight("unused")
    with pytest.warns(mrfkit.MrfWarning, match='identify "beside_a_table", "unused",'):
        errors = mrfkit.fit(draw(model, 1000, 1), model, standard_errors=True).report.standard_errors
    assert np.isinf(list(errors.values())).tolist() == [False, False, True, True]


@pytest.mark.parametrize("seed", range(4))
def test_two_items_do_not_identify_a_latent_class(seed):
    model = latent_class(2)
    with pytest.warns(mrfkit.MrfWarning, match="identify"):
        errors = mrfkit.fit(draw(model, 2000, seed), model, standard_errors=True).report.standard_errors
    assert [name for name, error in errors.items() if np.isfinite(error)] == ["z"]


def test_a_strong_penalty_is_warned_of():
    counts = np.array([[300, 30], [40, 450]])
    with pytest.warns(mrfkit.MrfWarning, match="off centre"):
        report = mrfkit.fit(table_of(counts), "pairs", l2=30, standard_errors=True).report
    assert report.standard_errors["a=1:b=1"] == pytest.approx(np.sqrt((1 / counts).sum()), rel=0.02)


def test_a_fit_is_kept_where_it_can_have_no_errors(loop):
    with pytest.warns(mrfkit.MrfWarning, match="no standard errors.*named weights"):
        assert mrfkit.fit(loop.sample(100, seed=1), loop, standard_errors=True).report.standard_errors is None
    with pytest.warns(mrfkit.MrfWarning, match="no standard errors.*exact"):
        mrfkit.fit(draw(spin_ring(), 100, 1), spin_ring(), backend="gibbs", max_iterations=5, standard_errors=True)


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize(("criterion", "most_false"), [("ebic", 0), ("cv", 4)])
def test_selection_finds_a_ring(criterion, most_false, states):
    frame, truth = ring_rows(12, 3000, states)
    model, report = mrfkit.select(frame.mask(np.random.default_rng(1).random(frame.shape) < 0.02), criterion)
    found = mrfkit.couplings(model)
    assert found[truth != 0] == pytest.approx(truth[truth != 0], abs=0.3)
    assert np.count_nonzero(found[truth == 0]) <= 2 * most_false
    (chosen,) = (step for step in report.path if step.chosen)
    assert chosen.edges == np.count_nonzero(found) / 2
    assert chosen.criterion == pytest.approx(min(step.criterion for step in report.path), abs=1)
    assert (np.diff([step.penalty for step in report.path]) < 0).all()


def test_selection_depends_on_neither_the_order_of_states_nor_the_threads():
    frame, _ = ring_rows(8, 400, 3)
    renamed = frame.apply(lambda column: column.cat.reorder_categories(["2", "0", "1"]))
    first, second = (
        mrfkit.select(data, "cv", bootstrap=6, host=mrfkit.Host(threads=threads))
        for data, threads in [(frame, 1), (renamed, 3)]
    )
    assert mrfkit.couplings(first.model) == pytest.approx(mrfkit.couplings(second.model), abs=1e-3)
    assert (first.report.edge_frequencies == second.report.edge_frequencies).all()


def test_weights_count_as_rows():
    frame, _ = ring_rows(5, 600)
    counts = frame.value_counts().reset_index()
    merged = mrfkit.select(counts[frame.columns], sample_weight=counts["count"]).report.path
    assert [s.criterion for s in merged] == pytest.approx([s.criterion for s in mrfkit.select(frame).report.path])


def test_the_bootstrap_tells_real_edges_and_can_be_stopped():
    frame, truth = ring_rows(8, 1000)
    frequencies = mrfkit.select(frame, bootstrap=40).report.edge_frequencies
    assert (frequencies == frequencies.T).all()
    assert frequencies[truth != 0].min() > 0.95
    assert frequencies[truth == 0].mean() < 0.1

    def interrupt(stage, _):
        if stage == "bootstrap":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop, pytest.warns(mrfkit.MrfWarning, match="bootstrap was stopped"):
        mrfkit.select(frame, bootstrap=10**7, progress=interrupt)
    assert 0 < stop.value.result.report.resamples < 10**7


@pytest.mark.parametrize(
    "frame", [{"a": [0, 1, 1, 0]}, {"a": [1] * 9, "b": [2] * 9}, {"a": [0, 1] * 30, "b": [0, 1] * 30, "c": [1] * 60}]
)
@pytest.mark.parametrize("criterion", ["ebic", "cv"])
def test_selection_takes_degenerate_tables(frame, criterion):
    found = mrfkit.couplings(mrfkit.select(pd.DataFrame(frame), criterion, bootstrap=3).model)
    assert np.count_nonzero(found) == (2 if "c" in frame else 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "aic"}, "ebic or cv"),
        ({"gamma": np.nan}, "gamma"),
        ({"l1": 1}, "takes no l1"),
        ({"folds": 500}, "folds"),
        ({"sample_weight": np.full(50, 0.02)}, "how many times"),
    ],
)
def test_bad_selections_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mrfkit.select(ring_rows(3, 50)[0], **options)


@pytest.mark.parametrize("seed", range(5))
def test_couplings_depend_only_on_the_distribution(seed):
    random, model = np.random.default_rng(seed), mrfkit.Model()
    sizes = [2, 2, 3, 4]
    for variable, size in enumerate(sizes):
        model.add_variable(variable, size)
    for length in [1, 2, 2, 2, 3]:
        scope = random.permutation(4)[:length]
        model.add_factor(scope, log_values=random.normal(size=np.take(sizes, scope)))
    whole, right = brute_force.log_measures(model), np.zeros((4, 4))
    for pair in itertools.combinations(range(4), 2):
        table = whole.mean(tuple(set(range(4)) - set(pair)))
        table = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
        right[pair] = right[pair[::-1]] = 4 * table[0, 0] if table.shape == (2, 2) else np.linalg.norm(table)
    assert mrfkit.couplings(model) == pytest.approx(right)
    means = abs(right).sum(0) / 3
    corrected = (abs(right) - np.outer(means, means) / means.mean()) * (1 - np.eye(4))
    assert mrfkit.couplings(model, apc=True) == pytest.approx(corrected)


def test_couplings_follow_factor_weights_and_zeros():
    weighted = mrfkit.pairwise(np.zeros((3, 2)), [[0, 1], [2, 1]], np.eye(2), [0.5, -2])
    assert mrfkit.couplings(weighted)[1] == pytest.approx([1, 0, -4])
    model = brute_force.equal_pair()
    assert mrfkit.couplings(model)[0, 1] == np.inf
    with pytest.raises(ValueError, match='"x" and "y" infinite'):
        mrfkit.couplings(model, apc=True)
    model.add_factor(["x"], [1, 0])
    assert mrfkit.couplings(model)[0, 1] == 0


def test_pictures_show_strength_and_sign():
    picture = mrfkit.pairwise(np.zeros((3, 2)), [[0, 1], [2, 1]], np.eye(2), [0.5, -2])._repr_svg_()
    weak, strong = xml.dom.minidom.parseString(picture).getElementsByTagName("path")
    assert float(weak.getAttribute("stroke-width")) < float(strong.getAttribute("stroke-width"))
    assert weak.getAttribute("stroke") != strong.getAttribute("stroke")
    assert (weak.hasAttribute("stroke-dasharray"), strong.hasAttribute("stroke-dasharray")) == (False, True)


@pytest.fixture
def table_of_counts():
    cells = pd.DataFrame(list(itertools.product("ab", "cde", "fg", "hi")), columns=list("ABCD"))
    return cells.assign(n=np.random.default_rng(1).integers(5, 80, len(cells)))


def test_a_log_linear_model_agrees_with_poisson_regression(table_of_counts):
    margins = [["C", "A", "B"], ["C", "D"]]
    model, report = mrfkit.fit(table_of_counts, margins, sample_weight="n", l2=0, standard_errors=True, tolerance=1e-13)
    assert len(model.weights) == 11 + 2

    def column(name):
        return np.prod([table_of_counts[cell[0]] == cell[2] for cell in name.split(":")], axis=0)

    design, counts = np.column_stack([np.ones(24), *map(column, model.weights)]), table_of_counts.n.to_numpy()
    right = np.linalg.lstsq(design, np.log(counts))[0]
    for _ in range(20):
        information = design.T * (means := np.exp(design @ right)) @ design
        right += np.linalg.solve(information, design.T @ (counts - means))
    assert list(model.weights.values()) == pytest.approx(right[1:], abs=1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    assert list(report.standard_errors.values()) == pytest.approx(errors[1:], rel=1e-4)


def test_weights_that_are_probably_a_mistake_get_a_warning(table_of_counts):
    with pytest.warns(mrfkit.MrfWarning, match="both a column and the weights"):
        mrfkit.fit(table_of_counts, "independent", sample_weight=table_of_counts.n)
    with pytest.warns(mrfkit.MrfWarning, match="matched by position"):
        mrfkit.fit(table_of_counts[::-1].drop(columns="n"), "independent", sample_weight=table_of_counts.n)


def test_the_share_of_gaps_counts_every_row():
    rows = [[0, 0], [0, 1], [1, 0], [1, 1], [0, -1]]
    with pytest.warns(mrfkit.MrfWarning, match="30% of the cells"):
        mrfkit.select(rows, sample_weight=[10, 10, 10, 10, 60])
    assert mrfkit.select(rows, sample_weight=[100, 100, 100, 100, 1]).report.warnings == []


@pytest.mark.parametrize("options", [{"folds": 3}, {"criterion": "cv", "gamma": 1}])
def test_a_setting_of_the_other_criterion_is_refused(options):
    with pytest.raises(ValueError, match="is only for criterion"):
        mrfkit.select([[0, 1], [1, 0]], **options)
