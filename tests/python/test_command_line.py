"""Each result has the keys of the command's JSON as its attributes, with the same values."""

import dataclasses
import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mrfkit


def printed_by(*arguments):
    program = Path(mrfkit.__file__).parent / "bin/mrf"
    return json.loads(subprocess.check_output([program, *arguments, "--format", "json"]))


def assert_same(value, printed, without=()):
    if isinstance(printed, dict):
        for key in printed.keys() - set(without):
            assert_same(value[key] if isinstance(value, dict) else getattr(value, key), printed[key])
    elif isinstance(printed, list):
        for ours, theirs in zip(value, printed, strict=True):
            assert_same(ours, theirs)
    elif printed is None:
        assert not np.isfinite(value)  # JSON has no infinities.
    elif isinstance(value, Path):
        assert os.path.samefile(value, printed)
    else:
        assert value == pytest.approx(printed)


@pytest.fixture
def files(loop, tmp_path):
    """A model, its file, rows of data and their file."""
    loop.save(tmp_path / "m.json")
    frame = loop.decode(loop.sample(100, seed=1))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return loop, tmp_path / "m.json", frame, tmp_path / "rows.csv"


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        (["--joint", "a,b"], {"joint": ["a", "b"]}),
        (["--task", "map"], {"task": "map"}),
        (["--backend", "gibbs", "--seed", "3"], {"backend": "gibbs", "seed": 3}),
    ],
)
def test_infer(files, flags, keywords):
    printed = printed_by("infer", files[1], "--observe", "d=d1", *flags)
    result = pickle.loads(pickle.dumps(mrfkit.load(files[1]).infer({"d": "d1"}, **keywords)))
    assert {key: getattr(result, key) for key in printed} == printed


def test_fit(files, tmp_path):
    _, _, frame, path = files
    printed = printed_by(
        "fit", path, "-o", tmp_path / "f.json", "--structure", "pairs", "--l1", "5", "--held-out", path
    )
    report = mrfkit.fit(frame, "pairs", l1=5, held_out=frame).report
    assert report.dropped_factors > 0
    assert_same(report, printed, without=["rows", "distinct_rows", "variables", "factors"])


@pytest.mark.parametrize("pseudo", [False, True])
def test_score(files, pseudo):
    model, model_path, frame, path = files
    printed = printed_by("score", model_path, path, "--each", *["--pseudo"] * pseudo)
    assert_same(mrfkit.score(model, frame, pseudo=pseudo), printed)


def test_crf(docs, tmp_path):
    train, test, template = (docs / f"examples/orders.{name}" for name in ("train.txt", "test.txt", "template"))
    printed = printed_by("crf", "train", train, "--template", template, "-o", tmp_path / "m.crf")
    crf, report = mrfkit.train_crf(mrfkit.CrfFile(train, template=template))
    assert_same(report, printed, without=["examples", "nodes", "unlabelled_nodes", "nonzero_weights"])

    printed = printed_by("crf", "eval", tmp_path / "m.crf", test)
    assert printed.keys() == {field.name for field in dataclasses.fields(mrfkit.Evaluation)}
    assert_same(crf.evaluate(test), printed)

    printed = printed_by("crf", "tag", tmp_path / "m.crf", test, "--best", "2", "--probabilities", "--marginals")
    assert_same(crf.tag(test, best_count=2, probabilities=True, marginals=True), printed["examples"])


def test_plugins():
    assert_same(list(mrfkit.plugins().values()), printed_by("plugin", "list")["plugins"])
