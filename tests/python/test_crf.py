import pickle
import warnings

import brute_force
import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict

import mrfkit
from mrfkit.sklearn import CRF

TAGS = {"the": "DT", "a": "DT", "cat": "NN", "dog": "NN", "sees": "VB", "größe": "名"}
TEXTS = ["the cat sees a dog", "a dog sees", "the dog sees the größe", "a cat", "größe sees the cat", "the größe"]
X = [[{"word": word, "length": len(word) / 5} for word in text.split()] for text in TEXTS]
Y = [[TAGS[word] for word in text.split()] for text in TEXTS]


@pytest.fixture(scope="module")
def crf():
    return mrfkit.train_crf(X, Y, l2=0.1).model


def test_tagging_agrees_with_brute_force(crf):
    joint = brute_force.joint(crf.network(X[1]))
    [tagging] = crf.tag([X[1]], best_count=3, probabilities=True, marginals=True)
    assert tagging.labels == Y[1]
    found = [tagging.probability, *(other["probability"] for other in tagging.runners_up)]
    assert found == pytest.approx(np.sort(joint.ravel())[:-4:-1])
    assert tagging.marginals[1] == pytest.approx(dict(zip(crf.labels(), joint.sum((0, 2)), strict=True)))
    assert crf.tag([X[1]], fixed=[["VB", None, None]])[0].labels[0] == "VB"


def test_features_are_named_as_crfsuite_names_them():
    features = {"text": "a", "flag": np.True_, "number": np.float32(2), "nested": {"x": 1, "y": ["p", b"q"]}}
    model = mrfkit.train_crf([[features, ["listed"]]], [["A", "B"]]).model
    names = {"", "text:a", "flag", "number", "nested:x", "nested:y:p", "nested:y:q", "listed"}
    assert {weight.attribute for weight in model.weights} == names


def test_files_and_pickles(crf, tmp_path):
    crf.save(tmp_path / "m.crf")
    assert mrfkit.load_crf(tmp_path / "m.crf").weights == pickle.loads(pickle.dumps(crf)).weights == crf.weights
    (tmp_path / "m.crf").write_bytes((tmp_path / "m.crf").read_bytes()[:-9])
    with pytest.raises(ValueError, match="m.crf"):
        mrfkit.load_crf(tmp_path / "m.crf")


def test_reads_files_with_a_template(tmp_path):
    lines = ["".join(f"{word} {TAGS[word]}\n" for word in text.split()) for text in TEXTS]
    (data := tmp_path / "words.txt").write_text("\n".join(lines), "utf-8")
    (template := tmp_path / "words.template").write_text("U0:%x[0,0]\nB\n")
    model, report = mrfkit.train_crf(mrfkit.CrfFile(data, template=template), held_out=data, l2=0.1)
    assert [tagging.labels for tagging in model.tag(data)] == Y
    seen = []
    assert model.evaluate(data, progress=lambda stage, fraction: seen.append(fraction)).accuracy == 1
    assert seen == pytest.approx(np.arange(1, 7) / 6)
    assert report.held_out_mean_log_likelihood == pytest.approx(report.mean_log_likelihood)


def test_evaluation(crf):
    scores = crf.evaluate([X[3], X[3], []], [["DT", "NN"], ["DT", "VB"], []])
    assert (scores.accuracy, scores.exact_match, scores.f1) == (0.75, 0.5, None)
    assert scores.labels["NN"] == mrfkit.Tally(expected=1, predicted=2, correct=1, precision=0.5, recall=1, f1=2 / 3)
    with pytest.raises(ValueError, match="no labelled"):
        crf.evaluate([], [])


def test_weights_add_up_to_the_log_measure(crf):
    terms = [(("DT",), "word:a", 1), (("DT",), "length", 0.2), (("NN",), "word:cat", 1), (("NN",), "length", 0.6)]
    total = crf.weights[mrfkit.WeightKey(labels=("DT", "NN"))]
    total += sum(value * crf.weights[mrfkit.WeightKey(attribute=name, labels=labels)] for labels, name, value in terms)
    assert total == pytest.approx(crf.network(X[3]).infer({0: "DT", 1: "NN"}, task="pr").log_z)


def test_a_sample_weight_counts_as_so_many_inputs():
    weighted = mrfkit.train_crf(X[:3], Y[:3], sample_weight=[2, 0, 1]).report
    repeated = mrfkit.train_crf([X[0], X[0], X[2]], [Y[0], Y[0], Y[2]]).report
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-4)


def test_progress_is_over_all_inputs(crf):
    seen = []
    crf.tag(X * 50, progress=lambda stage, fraction: seen.append(fraction))
    assert seen == pytest.approx(np.arange(1, 101) / 100)
    with pytest.raises(ZeroDivisionError):
        crf.evaluate(X, Y, seed=1, progress=lambda stage, fraction: 1 / 0)


def test_graphs_pass_labels_along_their_edges():
    graphs = [mrfkit.Graph([[name], [], []], [(0, 1, ["same"]), (0, 2, ["other"])]) for name in "ab"]
    labels = [["A", "A", "B"], ["B", "B", "A"]]
    assert [tagging.labels for tagging in mrfkit.train_crf(graphs, labels).model.tag(graphs)] == labels


def test_tables_have_labels_for_each_target():
    rows, labels = [{"x": -1.0}, {"x": 1.0}], [["low", "0"], ["high", "1"]]
    model = mrfkit.train_crf(rows, labels, targets=["size", "flag"]).model
    assert (model.targets, model.labels("flag")) == (("size", "flag"), ("0", "1"))
    tagging = model.tag(rows, marginals=True)[1]
    assert tagging.labels == labels[1]
    assert [list(node) for node in tagging.marginals] == [["low", "high"], ["0", "1"]]


@pytest.mark.parametrize(
    ("inputs", "labels", "kind", "message"),
    [
        (X, Y[1:], ValueError, "6 inputs and 5"),
        (X[:2], [Y[0], Y[0]], ValueError, "input 1: it has 3 nodes and 5 labels"),
        ([X[3], [{"size": np.nan}]], [Y[3], ["A"]], ValueError, 'input 1: the feature "size" is nan'),
        ([[{"size": None}]], [["A"]], TypeError, '"size" is None'),
        ([["word"]], [["A"]], TypeError, "a dict or a list"),
        ([mrfkit.Graph([[]], [(0, 5, [])])], [["A"]], ValueError, "input 0"),
        ([mrfkit.Graph([[], []], [(0, 1)])], [["A", "B"]], TypeError, "an edge"),
    ],
)
def test_names_bad_input(inputs, labels, kind, message):
    with pytest.raises(kind, match=message):
        mrfkit.train_crf(inputs, labels)


def test_estimator(tmp_path):
    with pytest.raises(NotFittedError):
        CRF().predict(X)
    estimator = CRF(c2=0.1, n_jobs=1).fit([*X, []], [*Y, []])
    joblib.dump(estimator, tmp_path / "crf.joblib")
    restored = joblib.load(tmp_path / "crf.joblib")
    assert restored.predict([*X, []]) == [*Y, []]
    assert restored.score(X, Y) == 1
    assert sum(restored.predict_marginals_single(X[0])[0].values()) == pytest.approx(1)
    assert restored.transition_features_["DT", "NN"] > 0 < restored.state_features_["word:cat", "NN"]
    assert clone(estimator).get_params() == estimator.get_params() and not hasattr(clone(estimator), "model_")


def test_estimator_gives_back_the_labels_that_it_was_given():
    numbers = [[len(label) + (label == "NN") for label in labels] for labels in Y]
    assert CRF(c2=0.01).fit(X, numbers).predict(X) == numbers


def test_estimator_starts_warm():
    estimator = CRF(warm_start=True).fit(X, Y)
    cold = estimator.report_.iterations
    assert estimator.fit(X, Y).report_.iterations < cold


def test_grid_search():
    search = GridSearchCV(CRF(), {"c1": [1000, 0.01]}, cv=2, n_jobs=2, error_score="raise").fit(X * 2, Y * 2)
    assert (search.best_params_, search.best_score_) == ({"c1": 0.01}, 1)


def test_the_keywords_of_sklearn_crfsuite(tmp_path, capsys):
    sentences = [[{"often": 0.4, "never": False}, {"x": 1}], [{"often": 0.4}, {"x": 1}, {"once": 3.0}]]
    labels = [["a", "b"], ["a", "b", "b"]]
    unset = dict.fromkeys(CRF().get_params().keys() - {"warm_start"})
    assert CRF(**unset).fit(sentences, labels).state_features_ == CRF().fit(sentences, labels).state_features_
    assert len(CRF().fit(sentences, labels).transition_features_) == 4
    seen = CRF("lbfgs", all_possible_transitions=False, verbose=True, model_filename=tmp_path / "m").fit(
        sentences, labels
    )
    assert seen.transition_features_.keys() == {("a", "b"), ("b", "b")}
    assert len(capsys.readouterr().out.splitlines()) == seen.training_log_.last_iteration["num"]
    assert (
        seen.size_ == (tmp_path / "m").stat().st_size
        and CRF(model_filename=tmp_path / "m").predict(sentences) == labels
    )
    frequent = CRF(min_freq=1.5, all_possible_transitions=False).fit(sentences, labels)
    assert sorted(frequent.attributes_) == ["once", "x"] and frequent.transition_features_.keys() == {("a", "b")}
    with pytest.warns(mrfkit.MrfWarning, match="L-BFGS"):
        CRF(algorithm="arow", variance=2).fit(sentences, labels)
    with pytest.raises(ValueError, match="magic"):
        CRF(algorithm="magic").fit(sentences, labels)


def test_cross_validated_predictions():
    predicted = cross_val_predict(CRF(), list(X) * 3, list(Y) * 3, cv=3)
    assert [len(labels) for labels in predicted] == [len(labels) for labels in Y] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_large_number_among_the_features_does_not_end_training_early(seed):
    random, inputs, labels = np.random.default_rng(seed), [], []
    for _ in range(60):
        kinds = random.permutation(["house", "flat", "code", "street", "town"])
        sizes = {"house": 9999, "flat": 30, "code": 99999}
        numbers = [int(random.integers(1, sizes[kind])) if kind in sizes else 0 for kind in kinds]
        inputs.append([{"w": str(n or random.integers(40)), "digits": n > 0, "value": n} for n in numbers])
        labels.append(kinds)
    usual, best = (mrfkit.train_crf(inputs, labels, l2=0.1, **more).report for more in ({}, {"tolerance": 1e-10}))
    assert usual.converged and usual.objective == pytest.approx(best.objective, rel=2e-4)


@pytest.fixture(scope="module")
def places():
    return mrfkit.train_crf([[{"w": "york"}, {"w": "12"}]], [["TOWN", "NUMBER"]], l2=0.1).model


def test_an_input_that_is_spelled_for_another_reader_gets_a_warning(places):
    with pytest.warns(mrfkit.MrfWarning, match='"w=york".*does know "w:york"'):
        places.tag([[["w=york"]]])
    with pytest.warns(mrfkit.MrfWarning, match="knows no attribute of the first 20 items"):
        places.tag([[["york"], ["12"]]] * 10)
    with warnings.catch_warnings(action="error"):
        places.tag([[{"w": "york"}]] + [[{"w": "leeds"}]] * 30)


def test_a_model_from_memory_reads_the_files_that_the_command_does(places, tmp_path):
    (path := tmp_path / "places.txt").write_text("TOWN\tw\\:york\nNUMBER\tw\\:12\n")
    assert places.evaluate(path).accuracy == 1


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["A", "?"], {}, "give None"),
        ([0, -1], {}, "give None"),
        (["A", "B"], {"patience": 2}, "without held-out"),
        (["A", "B"], {"method": "pseudo"}, "mle.method has no effect"),
    ],
)
def test_what_would_be_silently_ignored_gets_a_warning(labels, options, message):
    with pytest.warns(mrfkit.MrfWarning, match=message):
        mrfkit.train_crf([[["a"], ["b"]]], [labels], **options)


@pytest.mark.parametrize("labels", [["?", "."], [-1, 1]])
def test_labels_that_only_look_like_gaps_get_no_warning(labels):
    assert mrfkit.train_crf([[["a"], ["b"]]], [labels]).report.warnings == []


def test_options_that_do_not_apply_are_refused():
    with pytest.raises(ValueError, match="no pseudo-count"):
        mrfkit.train_crf([[["a"]]], [["A"]], pseudo_count=1)
    with pytest.raises(ValueError, match="for sequences"):
        mrfkit.train_crf([["a"]], [["A"]], targets=["t"], seen_transitions_only=True)


def test_an_estimator_finds_its_classes_in_its_file(places, tmp_path):
    places.save(path := tmp_path / "places.crf")
    assert mrfkit.sklearn.CRF(model_filename=path).classes_ == ["TOWN", "NUMBER"]
    assert not hasattr(mrfkit.sklearn.CRF(model_filename=tmp_path / "absent.crf"), "classes_")


def test_a_separator_may_be_named(tmp_path):
    (path := tmp_path / "rows.txt").write_text("sky;drink\nsun;tea\nrain;soup\n")
    crf = mrfkit.train_crf(mrfkit.CrfFile(path, targets=["drink"], separator="semicolon")).model
    assert crf.labels("drink") == ("tea", "soup")
