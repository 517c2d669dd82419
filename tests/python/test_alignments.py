"""Alignments, reweighting, and ranking rows without Z."""

import brute_force
import numpy as np
import pytest

import mrfkit


def read(folder, name, text, model=None):
    (folder / name).write_bytes(text.encode())
    return mrfkit.read_alignment(folder / name, model)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.fasta", ">one\nMK-L\n>two\nMEEL\n"),
        ("a.FA", "\ufeff; a note\r\n> one of two\r\nmk\r\n. l*\r\n\r\n>two\tx\r\nMEEL"),
        ("a.a2m", ">one\n..MKa-L\n>two\nggME.EL\n"),
        ("a.a3m", "#A3M#\n>ss_pred\nCCHH\n>one\nMKa-L\n>two\nggMEEL\n"),
    ],
)
def test_an_alignment_as_people_save_it(tmp_path, name, text):
    frame = read(tmp_path, name, text)
    assert frame.astype(str).agg("".join, axis=1).to_dict() == {"one": "MK-L", "two": "MEEL"}
    assert mrfkit.fit(frame, "chain").model.states == dict.fromkeys("1234", tuple("-ACDEFGHIKLMNPQRSTVWY"))


def test_the_alphabet_comes_from_the_model_or_else_the_letters(tmp_path):
    with pytest.warns(mrfkit.MrfWarning, match="taken for gaps.* 1 of them"):
        bases = read(tmp_path, "a.fa", ">a\nACGUAC\n>b\nACGUAN\n")
    assert ("".join(bases["6"].cat.categories), bases["6"].tolist()) == ("-ACGU", ["C", "-"])
    assert list(read(tmp_path, "a.fa", ">a\n01\n>b\n1?\n")["2"].cat.codes) == [1, -1]
    protein = mrfkit.fit(read(tmp_path, "a.fa", ">a\n" + "L" * 12), "independent").model
    assert read(tmp_path, "a.fa", ">a\nGATTACAGATTN", protein)["12"].tolist() == ["N"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sequences"),
        ("MKL\n", 'line 1: expected ">"'),
        (">a\nMKL\n>b\nMK\n", 'line 3: "b" has 2 positions, and "a" has 3'),
        (">a\nM,K\n", "line 2: expected the letters"),
        (">a\n", "line 1: .* no positions"),
    ],
)
def test_a_bad_alignment_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, "a.fasta", text)


@pytest.mark.parametrize(("states", "width", "identity"), [(2, 10, 0.8), (3, 70, 0.7), (300, 5, 0.6), (2, 4, 1)])
def test_reweighting_divides_by_the_similar_rows(states, width, identity):
    random = np.random.default_rng(1)
    rows = np.where(random.random((150, width)) < 0.25, random.integers(-1, states, (150, width)), 0)
    weights = random.uniform(0.5, 2, 150)
    right = weights / ((rows[:, None] == rows).sum(-1) >= round(identity * width)).sum(1)
    fitted, report = mrfkit.fit(rows, "independent", sample_weight=weights, reweight=identity)
    assert report.row_weight == pytest.approx(right.sum())
    mean = mrfkit.score(fitted, rows, sample_weight=right).mean_log_likelihood
    assert report.mean_log_likelihood == pytest.approx(mean)
    assert mrfkit.score(fitted, rows, sample_weight=weights, reweight=identity).mean_log_likelihood == pytest.approx(
        mean
    )


def test_measures_rank_rows_without_z():
    model, rows = brute_force.clique(80), np.zeros((4, 80), int)
    rows[1, :5], rows[2, 0] = 1, -1
    scores = mrfkit.score(model, rows, measure=True)
    assert scores.log_measures == pytest.approx([31.6, 31.6 - 3.75, np.logaddexp(31.6, 31.6 - 0.79), 31.6])
    assert (scores.ranks, scores.log_z, scores.quality) == ([2, 4, 1, 2], None, "exact")
