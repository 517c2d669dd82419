"""Files and values as people have them give the clean one's result, or a message that names the cause."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mrfkit

MRF = Path(os.environ.get("MRF_BUILD", Path(__file__).parents[2] / "build")) / "bin/mrf"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    Path(name).write_text(text)
    return name


def run(*words):
    return subprocess.run([MRF, *words], capture_output=True, text=True, check=False)


def answer(*words):
    done = run(*words, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


RAIN = """network rain {{ }}
Variables follow, as of "today; see (notes)
Probability tables come last
variable Rain {{ type discrete [ 2 ] {{ (0, 5], age[5,Inf) }}; }}
variable Wet {{ type discrete [ 2 ] {{ no, yes }}; }}
probability ( Rain ) {{ table 0.7, 0.3; }} the rest is a guess
probability ( Wet | Rain ) {{ ((0, 5]) {}; (age[5,Inf)) {}; }}
"""


def test_bif_with_intervals_and_free_text():
    model = mrfkit.load(written("rain.bif", RAIN.format("0.8, 0.2", "0.1, 0.9")))
    assert model.states["Rain"] == ("(0, 5]", "age[5,Inf)")
    assert model.infer().marginal("Wet") == pytest.approx([0.59, 0.41])
    with pytest.raises(ValueError, match=r"line 6.*probabilty"):
        mrfkit.load(written("rain.bif", RAIN.format("1, 0", "0, 1").replace("probability", "probabilty", 1)))


def test_a_conditional_table_that_does_not_sum_to_one_is_named():
    with pytest.warns(mrfkit.MrfWarning, match='"Wet".*transposed'):
        mrfkit.load(written("rain.bif", RAIN.format("0.8, 0.1", "0.2, 0.9")))
    numbers = "2 2 3 2 1 0 2 0 1 2 0.7 0.3 6 0.33 0.33 0.33 {}"
    assert answer("infer", written("m.uai", "BAYES " + numbers.format("0.1 0.2 0.7")))["warnings"] == []
    assert answer("infer", written("m.uai", "MARKOV " + numbers.format("1 2 7")))["warnings"] == []
    assert '"1"' in answer("infer", written("m.uai", "BAYES " + numbers.format("1 2 7")))["warnings"][0]


def test_a_uai_query_file():
    model = written("m.uai", "MARKOV 3 2 2 2 2 2 0 1 2 1 2 4 1 2 3 4 4 9 1 1 2")
    query = written("m.query", "2\n2 0\n")
    assert mrfkit.load(model).load_query(query) == ["2", "0"]
    assert answer("infer", model, "--task", "mmap", "--query", query)["assignment"] == {"0": "1", "2": "0"}
    assert "is a query" in run("infer", model, "--evidence", written("one.query", "1 0")).stderr
    assert "line 1" in run("infer", model, "--task", "mmap", "--query", written("m.query", "1 3")).stderr


ROWS = [("1", "no", "1"), ("2", "no", "GAP"), ("1", "yes", "2"), ("GAP", "no", "2"), ("2", "yes", "1")] * 4
QUALTRICS = '"How, often?","Why\nso?",Who?\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n"


def table(separator=",", gap="?", above="", below=""):
    rows = "".join(separator.join(row).replace("GAP", gap) + "\n" for row in ROWS)
    return above + separator.join("abc") + "\n" + below + rows


def fitted(text, *flags):
    report = answer("fit", written("rows.csv", text), "--structure", "chain", "-o", "m.json", *flags)
    return report["mean_log_likelihood"], report["warnings"]


@pytest.mark.parametrize(
    "text", [table(gap="#NULL!"), table(" "), table("   ", above="Wave two\n\n"), table(below=QUALTRICS)]
)
def test_a_table_that_leaves_no_doubt(text):
    assert fitted(text) == (fitted(table())[0], [])


@pytest.mark.parametrize(
    ("text", "flag", "value"),
    [
        (table(gap="."), "--missing", "."),
        (table(gap=".a"), "--missing", ".a"),
        (table(below="Age,,Rank\n" * 2), "--skip-lines", "2,3"),
        (table(gap="--"), "--missing", "--"),
        (table(above="Survey of 2024, wave two, all regions\n"), "--skip-lines", "1"),
        (table(below="Age,Reply,Rank\nyears,text,number\n"), "--skip-lines", "2,3"),
    ],
)
def test_a_table_in_doubt_warns_and_takes_a_flag(text, flag, value):
    assert any(flag in warning for warning in fitted(text)[1])
    assert fitted(text, f"{flag}={value}") == (fitted(table())[0], [])


def test_two_words_to_a_row_are_one_name_unless_told():
    text = "home town\n" + "New York\nSan Jose\n" * 3
    assert "--separator space" in fitted(text)[1][0]
    assert mrfkit.load("m.json").variables == ("home town",)
    assert fitted(text, "--separator", "space")[1] == []
    assert mrfkit.load("m.json").variables == ("home", "town")


def test_a_phrase_is_one_name_and_a_code_is_missing_in_either_spelling():
    assert "--separator space" in fitted("Level of agreement\n" + "Agree a lot\nAgree a little\n" * 3)[1][0]
    assert "--separator space" in fitted("a b\n" + "(0,5] x\n(5,9] y\n" * 3)[1][0]
    assert fitted(table(gap="-99.0"), "--missing=-99") == fitted(table())


def test_a_value_as_another_program_writes_it():
    model = mrfkit.Model()
    model.add_variable("n", ["1", "2.0"])
    model.add_variable("b", ["FALSE", "TRUE"])
    model.add_factor(["n", "b"], [[1, 2], [3, 4]])
    model.save("m.json")
    right = np.log([0.2, 0.3, 0.6])
    got = answer("score", "m.json", written("rows.csv", "n,b\n1.0,True\n2,false\n,true\n"), "--each")
    assert got["log_probabilities"] == pytest.approx(right)
    frame = pd.DataFrame({"N": [1, 2, None], "B": [True, False, True]})
    assert mrfkit.score(model, frame).log_probabilities == pytest.approx(right)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": ["Yes", "yes", "no"]}, "taken as different"),
        ({"a": ["1", "2", "."]}, "replace it with None"),
        ({"a": range(30)}, "an id or a measurement"),
        ({"a": ["Age", "1", "2", "1"], "b": ["Rank", "3", "3", "4"]}, "looks like a header"),
    ],
)
def test_a_frame_gets_the_checks_of_a_file(columns, cause):
    with pytest.warns(mrfkit.MrfWarning, match=cause):
        mrfkit.fit(pd.DataFrame(columns), "independent")


def test_a_frame_of_measurements_is_refused_unless_they_are_declared_categories():
    frame = pd.DataFrame({"height": np.arange(1500) / 7})
    with pytest.raises(mrfkit.TooLargeError, match="height"):
        mrfkit.fit(frame, "independent")
    assert len(mrfkit.fit(frame.astype("category"), "independent").model.states["height"]) == 1500


@pytest.mark.parametrize("gap", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.ma.masked], ids=repr)
def test_every_kind_of_gap(gap):
    model = mrfkit.Model()
    model.add_variable("a", [False, True])
    model.add_variable("b", 2)
    model.add_factor(["a", "b"], [[1, 2], [3, 4]])
    row = np.empty(2, object)
    row[0], row[1] = 0, gap
    for evidence in ({"a": np.False_, "b": gap}, row):
        assert model.infer(evidence).marginal("b") == pytest.approx([1 / 3, 2 / 3])
    assert mrfkit.train_crf([[["x"], ["y"], ["z"]]], [["A", gap, "B"]]).model.labels() == ("A", "B")


def test_spins_are_pointed_out_and_gaps_are_not(loop):
    spins = np.random.default_rng(0).choice([-1, 1], (20, len(loop.variables)))
    for job in (lambda rows: mrfkit.score(loop, rows), lambda rows: loop.infer_many(rows, allow_impossible=True)):
        with pytest.warns(mrfkit.MrfWarning, match="spins"):
            job(spins)
        job(np.where(spins < 0, np.nan, spins))


def test_a_crf_table_in_another_spelling():
    rows = "sunny,drink\n" + "TRUE,1\nFALSE,2\nFALSE,2\n.,1\n" * 9
    answer("crf", "train", written("train.csv", rows), "--targets", "drink", "--missing", ".", "-o", "m.crf")
    scores = answer("crf", "eval", "m.crf", written("new.csv", "sunny,drink\nTrue,1.0\nFalse,2.0\nFalse,.\n"))
    assert (scores["accuracy"], scores["warnings"]) == (1, [])
    with pytest.warns(mrfkit.MrfWarning, match='line 2, column "sunny".*"yes"'):
        mrfkit.load_crf("m.crf").tag(written("new.csv", "sunny\nyes\n"))
    for value in ("True", True):
        with pytest.warns(mrfkit.MrfWarning, match='It does know "sunny='):
            mrfkit.load_crf("m.crf").tag([{"sunny": value}])


@pytest.mark.parametrize(
    ("gold", "predicted", "f1"),
    [
        ("B-X M-X E-X S-Y", "B-X M-X E-X S-X", 1 / 2),
        ("B M E S B E", "B E S S B E", 4 / 7),
        ("B I O B", "B I B B", 4 / 5),
        ("B_X I_X O B_Y", "B_X O O B_Y", 1 / 2),
        ("B I A", "B I A", None),
    ],
)
def test_chunk_scores(gold, predicted, f1):
    labels = sorted({*gold.split(), *predicted.split()})
    copier, _ = mrfkit.train_crf([[[label]] for label in labels], [[label] for label in labels])
    assert copier.evaluate([[[label] for label in predicted.split()]], [gold.split()]).f1 == pytest.approx(f1)


def conllu(number, word, tag):
    return f"{number}\t{word}\t{word}\t{tag}\t_\t_\t0\tdep\t_\t_\n"


CLEAN = "Cape_Town\tN\n#\tS\n\n#\tS\nwe\tN\n"
CORPORA = [
    "-DOCSTART- -X- O\n\n" + CLEAN + "-DOCSTART-\tO\n",
    "# newdoc\n\n# text = Cape Town #\n" + CLEAN.replace("\n\n", "\n\n#begin part 2\n"),
    "# id = 1\n" + CLEAN.replace("\t", " "),
    CLEAN.replace("_", " "),
]


def weights_of(text, template="U0:suffix[-2,0]=%x[0,0]\nB\n", **options):
    file = mrfkit.CrfFile(written("train.txt", text), template=written("t", template), **options)
    weights = mrfkit.train_crf(file).model.weights
    return {(key.attribute.replace(" ", "_"), key.labels): value for key, value in weights.items()}


@pytest.mark.parametrize("text", CORPORA)
def test_tagged_text(text):
    assert weights_of(text) == weights_of(CLEAN)


def test_conllu():
    first = conllu("1-2", "x", "_") + conllu(1, "Cape Town", "N") + conllu(2, "#", "S") + conllu("2.1", "y", "V")
    text = "# sent_id = 1\n" + first + "\n" + conllu(1, "#", "S") + conllu(2, "we", "N")
    assert weights_of(text, "U0:suffix[-2,0]=%x[0,1]\nB\n") == weights_of(CLEAN)
    assert {key[1][0] for key in weights_of(text.replace("dep", "root", 2), label_column=7)} == {"root", "dep"}
    assert weights_of(text.replace("_\n", "ToDo\n", 1)) == weights_of(text)
    with pytest.raises(ValueError, match="column 3 holds the label"):
        weights_of(text, "U0:%x[0,3]\n")


def test_tagged_text_in_doubt():
    with pytest.warns(mrfkit.MrfWarning, match="line 1.*comment"):
        weights_of("# first\nwe N\nsee V\n")
    with pytest.warns(mrfkit.MrfWarning, match="line 2.*tabs were expected"):
        weights_of("we\tN\nCape Town\n")
    with pytest.raises(ValueError, match="a macro starts with %"):
        weights_of(CLEAN, "U0:x[0,0]\n")


def test_a_token_with_a_space_is_tagged_without_its_label():
    answer("crf", "train", written("train.txt", CORPORA[-1]), "--template", written("t", "U0:%x[0,0]\n"), "-o", "m.crf")
    assert (
        run("crf", "tag", "m.crf", written("new.txt", "Cape Town\n#\nwe\n")).stdout == "Cape Town\tN\n#\tS\nwe\tN\n\n"
    )


def test_crfsuite_text_means_what_it_does_to_crfsuite():
    def trained(text):
        return mrfkit.train_crf(mrfkit.CrfFile(written("items", text), format="crfsuite")).model.weights

    weighed = trained("@weight:2\nA\tx\nB\ty\n\nB\tx\n")
    assert trained("@weight:2\tA\tx\nB\ty\n\n@weight:0\nC\tz\n\nB\tx\n") == weighed
    with pytest.warns(mrfkit.MrfWarning, match="weighs nothing"):
        assert trained("@weight:2\nA\tx\nB\ty\n\n@weight:5\n\nB\tx\n") == weighed
    with pytest.warns(mrfkit.MrfWarning, match="a part of its name"):
        assert {key.attribute for key in trained("A\tw= \n\nB\tw=\n")} == {"w= ", "w="}
