"""Conditional tables: building, fitting and storing them."""

import contextlib
import json

import brute_force
import numpy as np
import pytest

import mrfkit


def sprinkler(names=("cloudy", "sprinkler", "rain", "wet")):
    random, model = np.random.default_rng(1), mrfkit.Model()
    for name, count in zip(names, [2, 3, 2, 2], strict=True):
        model.add_variable(name, [f"{name}{state}" for state in range(count)])
    for child, parents in [(3, [2, 1]), (0, []), (1, [0]), (2, [0])]:
        shape = [len(model.states[names[variable]]) for variable in [*parents, child]]
        values = random.dirichlet(np.full(shape[-1], 3), shape[:-1])
        model.add_conditional(names[child], [names[parent] for parent in parents], values)
    return model


def with_gaps(rows, share=0.3):
    return np.where(np.random.default_rng(1).random(rows.shape) < share, -1, rows)


def families(model):
    return {(factor.child, factor.scope) for factor in model.factors}


def slow_em(model, rows, pseudo_count):
    model, (distinct, repeats) = model.copy(), np.unique(rows, axis=0, return_counts=True)
    for _ in range(300):
        joint = sum(
            count * brute_force.joint(model, evidence=row) for row, count in zip(distinct, repeats, strict=True)
        )
        axes = [[model.variables.index(name) for name in factor.scope] for factor in model.factors]
        counts = [np.einsum(joint, range(joint.ndim), kept) + pseudo_count for kept in axes]
        model.log_tables = [np.log(table / table.sum(-1, keepdims=True)) for table in counts]
        if (rows >= 0).all():
            break
    return model


@pytest.mark.parametrize("pseudo_count", [0, 2])
@pytest.mark.parametrize(("gaps", "method"), [(0, "counting"), (0.2, "em")])
def test_a_fit_agrees_with_plain_em(gaps, method, pseudo_count):
    model = sprinkler()
    rows = with_gaps(model.sample(500, seed=1), gaps)
    fitted, report = mrfkit.fit(rows, model, pseudo_count=pseudo_count, tolerance=1e-13)
    assert (report.method, report.directed, report.converged, families(fitted)) == (method, True, True, families(model))
    right = slow_em(model, rows, pseudo_count)
    assert np.exp(brute_force.flat(fitted.log_tables)) == pytest.approx(
        np.exp(brute_force.flat(right.log_tables)), abs=1e-5
    )
    assert report.mean_log_likelihood == pytest.approx(mrfkit.score(fitted, rows).mean_log_likelihood)


def test_shared_frozen_and_zero_entries_keep_their_roles():
    model = mrfkit.Model()
    for step in range(3):
        model.add_variable(step, 3)
    model.freeze(model.add_conditional(0, values=[0.5, 0.5, 0]))
    model.add_conditional(2, [1], table=model.add_conditional(1, [0], [[0.5, 0.5, 0], [0.2, 0.4, 0.4], [0, 0.1, 0.9]]))
    with pytest.warns(mrfkit.MrfWarning, match="1 of the combinations"):
        fitted = mrfkit.fit([[0, 0, 1], [0, 1, 2]], model).model
    right = [0.5, 0.5, 0, 1 / 3, 2 / 3, 0, 0, 0, 1, 0, 0.5, 0.5]
    assert np.exp(brute_force.flat(fitted.log_tables)) == pytest.approx(right, abs=1e-9)
    assert np.isfinite(fitted.log_tables[1][1]).all()


def test_em_finds_a_hidden_class():
    model = mrfkit.Model()
    model.add_variable("class", 2)
    model.add_conditional("class", values=[0.3, 0.7])
    for item in range(5):
        model.add_variable(item, 2)
        model.add_conditional(item, ["class"], [[0.9, 0.1], [0.2, 0.8]])
    rows = model.sample(4000, seed=1)
    rows[:, 0] = -1
    assert sorted(np.exp(mrfkit.fit(rows, model).model.log_tables[0])) == pytest.approx([0.3, 0.7], abs=0.03)


@pytest.mark.filterwarnings("ignore:Training has not converged")
@pytest.mark.parametrize("undirected", [False, True])
def test_a_run_resumes_as_it_began(tmp_path, undirected):
    model, file = sprinkler(), tmp_path / "run"
    rows = with_gaps(model.sample(500, seed=1))
    mrfkit.fit(rows, model, undirected=undirected, checkpoint=file, max_iterations=2)
    with pytest.warns(mrfkit.MrfWarning) if undirected else contextlib.nullcontext():
        resumed = mrfkit.fit(rows, model, checkpoint=file, resume=True)
    whole = mrfkit.fit(rows, model, undirected=undirected).report
    assert (resumed.report.iterations, resumed.report.objective) == pytest.approx((whole.iterations, whole.objective))


def test_directions_are_never_lost_silently(tmp_path):
    model = sprinkler()
    rows = model.sample(200, seed=1)
    assert {factor.child for factor in mrfkit.fit(rows, model, undirected=True).model.factors} == {None}
    with pytest.warns(mrfkit.MrfWarning, match="pseudo makes an undirected fit"):
        assert not mrfkit.fit(rows, model, method="pseudo").model.is_bayesian
    with pytest.warns(mrfkit.MrfWarning, match="take no l1 or l2"):
        assert mrfkit.fit(rows, model, l2=5).model.is_bayesian
    with pytest.warns(mrfkit.MrfWarning) as caught:
        model.save(tmp_path / "m.fg")
    assert any("directions" in str(warning.message) for warning in caught)
    model.add_factor(["wet"], [1, 2])
    with pytest.warns(mrfkit.MrfWarning, match="no other factor"):
        mrfkit.fit(rows, model)
    with pytest.raises(mrfkit.UnsupportedError, match="only Bayesian networks"):
        model.save(tmp_path / "m.bif")
    assert not (tmp_path / "m.bif").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("b", ["c"]), "has a conditional table already"),
        (("a", ["c"]), "directed cycle"),
        (("a", ["a"]), "listed twice"),
        (("d", ["a"], [[0.9, 0.4], [0.1, 0.6]]), "sum to 1.3"),
    ],
)
def test_bad_conditionals_change_nothing(arguments, message):
    model = mrfkit.Model()
    for name in "abcd":
        model.add_variable(name, 2)
    model.add_conditional("c", ["b"])
    model.add_conditional("b", ["a"])
    with pytest.raises(ValueError, match=message):
        model.add_conditional(*arguments)
    assert len(model.factors) == 2


@pytest.mark.parametrize("suffix", ["json", "mrf", "bif", "xml", "bifxml.gz"])
@pytest.mark.parametrize("names", [("a", "b", "c", "d"), (" a b", "<&>é", "//x;(", "table")])
def test_files_keep_the_directions(tmp_path, suffix, names):
    model = sprinkler(names)
    model.save(tmp_path / f"m.{suffix}")
    read = mrfkit.load(tmp_path / f"m.{suffix}")
    assert (read.states, families(read)) == (model.states, families(model))
    assert brute_force.log_measures(read) == pytest.approx(brute_force.log_measures(model), rel=1e-14)


@pytest.mark.parametrize("suffix", ["bif", "xml"])
def test_a_child_may_be_anywhere_in_its_scope(tmp_path, suffix):
    variables = [{"name": name, "states": ["0", "1"]} for name in "ab"]
    factors = [
        {"scope": ["a"], "child": "a", "values": [0.3, 0.7]},
        {"scope": ["b", "a"], "child": "b", "values": [0.9, 0.4, 0.1, 0.6]},
    ]
    (tmp_path / "m.json").write_text(json.dumps({"variables": variables, "factors": factors}))
    model = mrfkit.load(tmp_path / "m.json")
    fitted = mrfkit.fit([[0, 0], [0, 1], [1, 0], [1, 1]], model, sample_weight=[27, 3, 28, 42]).model
    fitted.save(tmp_path / f"m.{suffix}")
    assert brute_force.log_measures(mrfkit.load(tmp_path / f"m.{suffix}")) == pytest.approx(
        brute_force.log_measures(model)
    )


XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<bif version="0.3"><network><name>n</name>
<variable type="nature"><name> é </name><outcome>no</outcome><outcome>yes</outcome><property>x</property></variable>
<variable><name>b</name><value>0</value><value>1</value></variable>
<definition><for>é</for><table>0.3 <!-- a note --> 7e-1</table></definition>
<probability><for>b</for><given>é</given><table>0.9 0.1
0.2 0.8</table></probability>
</network></bif>
"""


def test_xmlbif_as_other_programs_write_it(tmp_path):
    (tmp_path / "m.XML").write_bytes(XML.replace("\n", "\r\n").encode("latin-1"))
    assert mrfkit.load(tmp_path / "m.XML").infer({"é": "yes"}).marginal("b")[1] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2 0.8", "0.2", "line 7: the table has 3 values"),
        ("7e-1", "many", 'line 6: expected a probability, but found "many"'),
        ("7e-1", "-1", "line 6: entry 2 is -1"),
        ("<given>é", "<given>c", 'line 7: unknown variable "c"'),
        ("<for>b", "<for>é", "line 7: .* already"),
        ("<for>é</for><table>", "<for>é</for><given>b</given><table>0.5 0.5 ", "directed cycle"),
        ("definition", "other", "line 4: .* has no <DEFINITION>"),
        ("nature", "decision", "line 4: .* influence diagrams"),
        ("</network></bif>", "", "cut off"),
        ("<name>b</name>", "<name>b</nome>", "line 5: .* mismatched tag"),
        ("bif", "svg", "not XMLBIF"),
    ],
)
def test_bad_xmlbif_is_refused_with_its_line(tmp_path, old, new, message):
    (tmp_path / "m.xml").write_bytes(XML.replace(old, new).encode("latin-1"))
    with pytest.raises((ValueError, mrfkit.UnsupportedError), match=message):
        mrfkit.load(tmp_path / "m.xml")
