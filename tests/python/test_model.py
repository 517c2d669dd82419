import copy
import pickle
import re
from xml.etree import ElementTree

import brute_force
import numpy as np
import pandas
import pytest

import mrfkit


def test_describes_itself(loop):
    assert loop.variables == ("a", "b", "c", "d")
    assert loop.states["b"] == ("b0", "b1", "b2")
    assert loop.factors[2] == mrfkit.Factor(scope=("c", "d"), table=1)
    assert [table.shape for table in loop.log_tables] == [(3,), (2, 3), (2, 3), (3, 2)]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float32, ">f8", np.longdouble, object])
@pytest.mark.parametrize("arrange", [np.array, np.asfortranarray, lambda table: np.repeat(table, 2, 1)[:, ::2]])
def test_takes_any_dtype_and_layout(loop, dtype, arrange):
    table = np.array([[1, 0, 1], [1, 1, 0]])
    number = loop.add_factor(["a", "b"], arrange(table.astype(dtype)))
    assert np.exp(loop.log_tables[number]).tolist() == table.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.add_factor(["a", "b"], np.ones((3, 2))), r"a, b has the shape \(3, 2\).*\(2, 3\)"),
        (lambda model: model.add_factor(["a"], [1, np.nan]), "(?i)nan"),
        (lambda model: model.add_factor(["a"], log_values=[1, np.nan]), r"over a has NaN at \[1\]"),
        (lambda model: model.add_factor(["a"], [1, -1]), "-1"),
        (lambda model: model.add_factor(["a"], [1, 1j]), "complex"),
        (lambda model: model.add_factor(["a"], ["1", "2"]), "real numbers"),
        (lambda model: model.add_factor(["a", "b"], [[1, 2], [3]]), "real numbers"),
        (lambda model: model.add_factor(["e"], [1, 1]), '"e"'),
        (lambda model: model.add_factor(["a"], [1, 1], log_values=[0, 0]), "not both"),
        (lambda model: model.add_variable("a", 2), '"a"'),
        (lambda model: model.add_variable("e", -2), "-2"),
        (lambda model: model.add_variable("e\0f", 2), "NUL"),
        (lambda model: model.add_tied_factor(["a", "c"], 1), "shape"),
        (lambda model: model.add_feature(9, "w", [1]), "no table 9"),
        (lambda model: setattr(model, "log_tables", model.log_tables[1:]), "3 tables.*has 4"),
    ],
)
def test_names_bad_input_and_stays_as_it_was(loop, change, message):
    before = pickle.dumps(loop)
    with pytest.raises(ValueError, match=message):
        change(loop)
    assert pickle.dumps(loop) == before


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_duplicates_are_equal_and_independent(loop, duplicate):
    other = duplicate(loop)
    assert (other.states, other.factors) == (loop.states, loop.factors)
    assert np.array_equal(brute_force.flat(other.log_tables), brute_force.flat(loop.log_tables))
    other.add_variable("e", 2)
    assert (len(loop.variables), len(other.variables)) == (4, 5)


def test_an_empty_model_pickles():
    assert pickle.loads(pickle.dumps(mrfkit.Model())).variables == ()


def test_weights_move_their_tables():
    model = brute_force.equal_pair()
    table = model.add_factor(["x"])
    model.add_weight("field", 0.5)
    model.add_feature(table, "field", [-1, 1])
    assert model.log_tables[table].tolist() == [-0.5, 0.5]
    model.weights = {"field": 2}
    assert pickle.loads(pickle.dumps(model)).weights == {"field": 2}
    model.to_tables()
    assert (model.weights, model.log_tables[table].tolist()) == ({}, [-2, 2])


def test_files(loop, tmp_path):
    loop.save(tmp_path / "m.json.gz")
    assert mrfkit.load(tmp_path / "m.json.gz").factors == loop.factors
    with pytest.warns(mrfkit.MrfWarning, match="cannot hold") as caught:
        loop.save(str(tmp_path / "m.uai"))
    assert caught[0].filename == __file__
    assert mrfkit.load(tmp_path / "m.uai").infer().log_z == pytest.approx(brute_force.log_z(loop))

    loop.save_evidence(tmp_path / "m.evid", {"b": "b2"})
    assert loop.load_evidence(tmp_path / "m.evid") == {"b": "b2"}


def test_saving_warns_that_frozen_tables_are_lost(tmp_path):
    model = brute_force.clique(2)
    model.freeze(0)
    with pytest.warns(mrfkit.MrfWarning, match="cannot hold weights or frozen tables"):
        model.save(tmp_path / "m.uai")


def test_bad_files(loop, tmp_path):
    with pytest.raises(FileNotFoundError):
        mrfkit.load(tmp_path / "absent.uai")
    with pytest.raises(FileNotFoundError):
        loop.save(tmp_path / "absent/m.json")
    (tmp_path / "bad.uai").write_bytes(b"MARKOV\n\xff\xfe")
    with pytest.raises(ValueError, match="bad.uai, line 2"):
        mrfkit.load(tmp_path / "bad.uai")


def test_encodes_and_decodes(loop):
    frame = pandas.DataFrame({"d": ["d2", None, "?"], "a": pandas.Categorical(["a1", "a0", None], ["a1", "a0"])})
    rows = [[1, -1, -1, 2], [0, -1, -1, -1], [-1, -1, -1, -1]]
    assert loop.encode(frame).tolist() == rows
    assert loop.encode(loop.decode(rows)).tolist() == rows
    assert loop.encode(np.ma.array([1, 9, np.nan, 2], mask=[0, 1, 0, 0])).tolist() == rows[0]
    assert loop.encode({"a": "a1", "b": None, "d": "d2"}).tolist() == rows[0]


@pytest.mark.parametrize("dtype", [np.int8, np.int32, ">i4", np.int64, np.uint8, np.uint64])
def test_encodes_integers_as_it_does_floats(loop, dtype):
    rows = np.array([[1, 2, 0, 2], [0, 0, 1, 1]], dtype)
    for arranged in rows, np.asfortranarray(rows):
        states = loop.encode(arranged)
        assert (states.tolist(), states.dtype, states.flags.c_contiguous) == (rows.tolist(), np.int32, True)
        assert not np.shares_memory(states, arranged)
    assert loop.encode(np.ma.masked_equal(rows, 2)).tolist() == [[1, -1, 0, -1], [0, 0, 1, 1]]
    for wrong in 3, np.iinfo(dtype).max, np.iinfo(dtype).min or 3:
        rows[1, 1] = wrong
        with pytest.raises(ValueError, match=re.escape(f'"b" is given the state {wrong:g}; it has 3 states')):
            loop.encode(rows)


def test_any_value_names_by_its_text():
    model = mrfkit.Model()
    model.add_variable(3.0, [1.0, np.float32(2), 2.5, np.inf, True, np.int8(7), None, np.str_("é"), 1e20])
    assert model.states == {"3": ("1", "2", "2.5", "inf", "True", "7", "None", "é", "1" + "0" * 20)}
    assert model.infer({3: 2.0}).marginals["3"]["2"] == 1
    assert model.infer(pandas.Series({3: 2.0})).marginals["3"]["2"] == 1


def test_picture_keeps_names_as_text(loop):
    loop.add_variable("<b>&\x01", 2)
    picture = ElementTree.fromstring(loop._repr_svg_())
    assert [text.text for text in picture.findall("{*}text")] == ["a", "b", "c", "d", "<b>& "]
    assert len(picture.findall("{*}path")) == 4
    centres = np.array([[float(node.get("cx")), float(node.get("cy"))] for node in picture.findall("{*}ellipse")])
    assert np.sort(np.linalg.norm(centres[:, None] - centres, axis=-1))[:, 1].min() > 40


@pytest.mark.parametrize(("count", "drawn"), [(0, False), (1, True), (2, True), (401, False)])
def test_picture_of_any_size(count, drawn):
    model = mrfkit.Model()
    for variable in range(count):
        model.add_variable(variable, 2)
    picture = model._repr_svg_()
    assert "nan" not in picture if drawn else picture is None
