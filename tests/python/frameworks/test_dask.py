"""On worker processes, training and prediction give what they give on one machine."""

# ruff: noqa: E402

import functools
import os
import pickle
import shutil
import signal
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pages
import pytest
import stored

import mrfkit

distributed = pytest.importorskip("distributed")

import dask.bag
import dask.dataframe
import pandas as pd

import mrfkit.dask
from mrfkit._dask import crf as crf_tasks
from mrfkit._dask.shards import Setup, Shard
from mrfkit._dask.trees import SumTree

EXACT = {"l2": 2, "tolerance": 1e-7}


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        dask.config.set({"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}),
        distributed.Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as connected,
    ):
        yield connected


@pytest.fixture
def table():
    """Sorted, so that most partitions lack some states."""
    rng = np.random.default_rng(0)
    cause = np.sort(rng.integers(3, size=600))
    noisy = {name: np.where(rng.random(600) < 0.7, cause, rng.integers(3, size=600)) for name in "bcd"}
    return pd.DataFrame({"a": cause, **noisy}).map(["low", "mid", "high"].__getitem__)


def spread(frame):
    """The third partition is empty."""
    parts = [frame[:100], frame[100:350], frame[:0], frame[350:]]
    return dask.dataframe.from_delayed(list(map(dask.delayed, parts)), meta=frame[:0], verify_meta=False)


def with_gaps(frame):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < 0.15)


def sentences(count, seed=0):
    """Only the last has the label "X"."""
    rng = np.random.default_rng(seed)
    texts = [rng.integers(40, size=rng.integers(1, 8)).tolist() for _ in range(count - 1)]
    pairs = [([{"word": str(w), "size": w / 40} for w in text], ["ABC"[w % 3] for w in text]) for text in texts]
    return [*pairs, ([{"word": "rare"}], ["X"])]


def bag_of(items, count=2):
    """An empty partition, and `count` more. Dask takes milliseconds for each, in every iteration."""
    parts = [[], *(items[len(items) * part // count : len(items) * (part + 1) // count] for part in range(count))]
    return dask.bag.from_delayed([dask.delayed(part, traverse=False) for part in parts])


def assert_same_fit(found, expected):
    assert found.model.states == expected.model.states
    assert (found.report.rows, found.report.method) == (expected.report.rows, expected.report.method)
    assert found.report.objective == pytest.approx(expected.report.objective, rel=1e-6)
    rows = np.indices([2] * 4).reshape(4, -1).T
    scores = [mrfkit.score(each.model, rows).log_probabilities for each in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=5e-3)


@pytest.mark.parametrize("structure", ["independent", "chain", "tree", "pairs"])
@pytest.mark.parametrize("change", [lambda frame: frame, with_gaps])
def test_structures(table, structure, change):
    frame = change(table)
    assert_same_fit(mrfkit.dask.fit(spread(frame), structure, **EXACT), mrfkit.fit(frame, structure, **EXACT))


@pytest.mark.parametrize("options", [{"method": "pseudo"}, {"l1": 2}])
def test_options(table, options):
    found = mrfkit.dask.fit(spread(table), "pairs", **options, **EXACT)
    assert_same_fit(found, mrfkit.fit(table, "pairs", **options, **EXACT))


def test_sampled_gradients_come_near_and_are_not_called_exact(table):
    with warnings.catch_warnings(action="ignore"):
        model, report = mrfkit.dask.fit(
            spread(table), "chain", method="stochastic", backend="gibbs", max_iterations=150
        )
    assert report.quality != "exact"
    best = mrfkit.fit(table, "chain", **EXACT).model
    assert mrfkit.score(model, table).mean_log_likelihood == pytest.approx(
        mrfkit.score(best, table).mean_log_likelihood, abs=0.1
    )


def test_weights_held_out_rows_and_standard_errors(table):
    frame = (table == "low").assign(n=np.arange(600) % 3)
    rows, weights, options = frame.drop(columns="n"), frame["n"], {"standard_errors": True, **EXACT, "l2": 0.5}
    expected = mrfkit.fit(rows, "chain", sample_weight=weights, held_out=rows[::7], **options).report
    parts = spread(frame)
    found = mrfkit.dask.fit(parts.drop(columns="n"), "chain", sample_weight=parts["n"], held_out=rows[::7], **options)
    assert found.report.standard_errors == pytest.approx(expected.standard_errors, rel=1e-3)
    assert found.report.held_out_mean_log_likelihood == pytest.approx(expected.held_out_mean_log_likelihood, rel=1e-4)


def test_a_hidden_variable(table):
    model = mrfkit.fit(table, "independent").model
    for name in "bcd":
        model.add_factor(["a", name], np.ones((3, 3)))
    frame = table.assign(a=None)
    found, expected = mrfkit.dask.fit(spread(frame), model, **EXACT), mrfkit.fit(frame, model, **EXACT)
    assert found.report.objective == pytest.approx(expected.report.objective, rel=1e-3)


@pytest.mark.parametrize("change", [lambda frame: frame, with_gaps])
def test_a_bayesian_network_stays_one(docs, change):
    network = mrfkit.load(docs / "examples/lawn.bif")
    frame = change(network.decode(network.sample(600)))
    found = mrfkit.dask.fit(spread(frame), network, pseudo_count=1, tolerance=1e-9)
    assert found.model.is_bayesian
    assert_same_fit(found, mrfkit.fit(frame, network, pseudo_count=1, tolerance=1e-9))


def test_errors_name_the_partition_and_the_row(table):
    model = mrfkit.fit(table).model
    table.loc[104, "c"] = "odd"
    with pytest.raises(ValueError, match=r"partition 1, row 5 \(index 104\).*odd"):
        mrfkit.dask.fit(spread(table), model)
    with pytest.raises(ValueError, match=r"partition 1, row 5 \(index 104\).*odd"):
        mrfkit.dask.infer_many(model, spread(table)).compute()
    with pytest.raises(ValueError, match="no rows"):
        mrfkit.dask.fit(spread(table[:0]))
    pairs = sentences(30)
    pairs[4] = (pairs[4][0], ["A"] * 9)
    with pytest.raises(ValueError, match="partition 2, input 1"):
        mrfkit.dask.train_crf(bag_of(pairs, 10))
    with pytest.raises(ValueError, match="no examples"):
        mrfkit.dask.train_crf(bag_of([]))


def test_infer_many(table):
    model, seen = mrfkit.fit(table, "pairs").model, with_gaps(table.drop(columns="a"))
    parts = spread(seen.assign(id=np.arange(600)))
    marginals = mrfkit.dask.infer_many(model, parts, query=["a"], keep=["id"]).compute()
    assert list(marginals) == ["id", *(f"a={state}" for state in model.states["a"])]
    np.testing.assert_allclose(marginals.iloc[:, 1:], model.infer_many(seen).marginal("a"))
    log_z = mrfkit.dask.infer_many(model, spread(seen), task="pr").compute()["log_z"]
    np.testing.assert_allclose(log_z, model.infer_many(seen, task="pr").log_z)
    best = mrfkit.dask.infer_many(model, spread(seen), task="map", query=["a"]).compute()
    assert list(best["a"]) == list(model.decode(model.infer_many(seen, task="map").assignments)["a"])


def as_graph(nodes, labels):
    return mrfkit.Graph(nodes, [(0, other, ["spoke"]) for other in range(1, len(nodes))]), labels


def as_row(nodes, labels):
    return nodes[0], [labels[0], labels[-1]]


@pytest.mark.parametrize(
    ("shape", "options", "partitions"),
    [
        (lambda *pair: pair, {"min_count": 2}, 10),  # So the tree of sums has two levels.
        (lambda *pair: pair, {"l1": 0.1}, 2),
        (as_graph, {}, 2),
        (as_row, {"targets": ["first", "last"]}, 2),
    ],
)
def test_crfs(shape, options, partitions):
    pairs, held_out = ([shape(*pair) for pair in sentences(count, count)] for count in (200, 20))
    options = {**options, **EXACT}
    expected = mrfkit.train_crf(*zip(*pairs, strict=True), held_out=tuple(zip(*held_out, strict=True)), **options)
    model, report = mrfkit.dask.train_crf(bag_of(pairs, partitions), held_out=bag_of(held_out), **options)
    assert report.weights == expected.report.weights
    assert report.objective == pytest.approx(expected.report.objective, rel=1e-6)
    assert report.held_out_mean_log_likelihood == pytest.approx(expected.report.held_out_mean_log_likelihood, rel=1e-3)
    inputs = [item for item, _ in held_out]
    taggings = mrfkit.dask.tag(model, bag_of(inputs)).compute()
    assert [each.labels for each in taggings] == [each.labels for each in expected.model.tag(inputs)]


def test_the_warm_up_does_most_of_the_work():
    pairs, objectives = sentences(600), []
    best = mrfkit.train_crf(*zip(*pairs, strict=True)).report.objective
    with warnings.catch_warnings(action="ignore"):
        for cold in ({}, {"patience": 1}):
            objectives.append(mrfkit.dask.train_crf(bag_of(pairs, 10), max_iterations=1, **cold).report.objective)
    assert 0 <= objectives[0] - best < 0.02 * (objectives[1] - best)


def test_the_curvature_is_estimated_again_only_after_a_poor_start(monkeypatch):
    def estimates(**options):
        questions.clear()
        mrfkit.dask.train_crf(bag_of(pairs), **options)
        return questions.count(Shard.products)

    pairs, questions, ask = sentences(600), [], SumTree.sum
    monkeypatch.setattr(SumTree, "sum", lambda tree, *rest: questions.append(rest[0]) or ask(tree, *rest))
    assert estimates() == 1
    assert estimates(warm_start=mrfkit.train_crf(*zip(*pairs[:3], strict=True)).model) > 1


@pytest.mark.filterwarnings("ignore::mrfkit.MrfWarning")
def test_a_stop_in_the_warm_up_keeps_the_model_so_far(monkeypatch):
    def train_until_the_third_pass(stop):
        return mrfkit.dask.train_crf(bag_of(pairs), progress=lambda stage, _: stage == "warming up, pass 3" and stop())

    pairs = sentences(200)
    with pytest.raises(KeyboardInterrupt) as interrupted:
        train_until_the_third_pass(lambda: signal.default_int_handler(signal.SIGINT, None))
    timed_out = train_until_the_third_pass(lambda: monkeypatch.setattr(crf_tasks.Job, "seconds_left", lambda _: 0))
    for model, report in interrupted.value.result, timed_out:
        assert report.ending == "interrupted"
        assert model.tag([pairs[0][0]])[0].labels == pairs[0][1]


def test_a_trainers_option_is_said_to_have_no_effect():
    with pytest.warns(mrfkit.MrfWarning, match="crf.warm_up_passes has no effect"):
        mrfkit.dask.train_crf(bag_of(sentences(20)), warm_up_passes=2)


def first_shard_of(*partitions):
    setup = Setup((), {"l1": 0, "l2": 1}, "lbfgs")
    parts = [crf_tasks._encode("", pairs, [], None) for pairs in partitions]
    census = functools.reduce(crf_tasks._merge, map(crf_tasks._census, parts))
    untrained = crf_tasks._choose_weights(census, setup, False, True, 0, 0, "pairs", None)
    return crf_tasks._shard(parts[0], untrained, setup), untrained


@pytest.mark.parametrize("share", [1, 0.25])
def test_a_shard_descends_to_the_optimum_under_its_share_of_the_penalty(share):
    shard, _ = first_shard_of(sentences(200))
    weights, shares = np.zeros(len(shard.weights)), np.full(len(shard.weights), share)
    for seed, rate in enumerate(np.geomspace(1, 0.01, 200)):
        weights += shard.descend(np.column_stack([weights, shares]), rate, seed).arrays["moves"]
    best = mrfkit.train_crf(*zip(*sentences(200), strict=True), l2=share, seen_transitions_only=True).report.objective
    assert shard.loss(weights).loss + share * weights @ weights == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize(
    ("weight", "share", "rate", "cause"),
    [(np.nan, 1, 1, "weight"), (0, 2, 1, "share"), (0, 1, 0, "rate"), (0, 1, np.nan, "rate")],
)
def test_a_bad_descent_is_refused(weight, share, rate, cause):
    shard, _ = first_shard_of(sentences(5))
    with pytest.raises(ValueError, match=cause):
        shard.descend(np.full((len(shard.weights), 2), [weight, share], float), rate, 0)


@pytest.mark.parametrize(("l1", "l2", "cause"), [(-1, 0, "l1 is -1"), (0, np.inf, "l2 is inf")])
def test_a_descent_under_a_bad_penalty_is_refused(l1, l2, cause):
    shard, _ = first_shard_of(sentences(5))
    with pytest.raises(ValueError, match=cause):
        shard._native.descend(np.zeros(len(shard.weights)), np.ones(len(shard.weights)), 1, l1, l2, 0)


def test_a_shard_has_only_its_weights_a_true_gradient_and_survives_a_move():
    shard, untrained = first_shard_of(sentences(3), sentences(50))
    shard = pickle.loads(pickle.dumps(shard))
    assert 0 < len(shard.weights) < len(mrfkit._core.crf_weights(untrained._native))
    weights = np.random.default_rng(0).normal(size=len(shard.weights))
    steps = 1e-5 * np.eye(len(weights))
    slopes = [(shard.loss(weights + step).loss - shard.loss(weights - step).loss) / 2e-5 for step in steps]
    assert shard.loss(weights).arrays["gradient"] == pytest.approx(slopes, abs=1e-6)


def test_a_killed_worker_changes_nothing(client):
    def kill_one(iteration):
        if iteration.number == 3:
            os.kill(killed.pop(), signal.SIGKILL)

    killed, bag = [min(client.run(os.getpid).values())], bag_of(sentences(200), 10)
    undisturbed = mrfkit.dask.train_crf(bag).model
    assert mrfkit.dask.train_crf(bag, on_iteration=kill_one).model.weights == undisturbed.weights
    assert not killed
    client.wait_for_workers(2)


def test_a_lost_client_resumes(tmp_path):
    def fail(iteration):
        if iteration.number == 5:
            raise ConnectionError

    bag, numbers = bag_of(sentences(200)), []
    options = {"checkpoint": tmp_path / "run", "checkpoint_seconds": 1e-9, "resume": True}
    with pytest.raises(ConnectionError):
        mrfkit.dask.train_crf(bag, on_iteration=fail, **options)
    with pytest.raises(ValueError, match="run"):
        mrfkit.dask.train_crf(bag_of(sentences(200)[::-1]), **options)
    resumed = mrfkit.dask.train_crf(bag, on_iteration=lambda iteration: numbers.append(iteration.number), **options)
    assert numbers[0] >= 5
    assert resumed.model.weights == mrfkit.dask.train_crf(bag).model.weights


@pytest.mark.parametrize(
    "path", sorted(stored.FIXTURES.glob("*/cluster.checkpoint")), ids=lambda path: path.parent.name
)
def test_a_stored_checkpoint_resumes(path, tmp_path):
    iterations = []
    resumed = stored.train_on_a_cluster(
        checkpoint=shutil.copy(path, tmp_path), resume=True, on_iteration=iterations.append
    )
    assert iterations[0].number == 3
    best = mrfkit.train_crf(stored.SENTENCES, stored.LABELS, l2=0.01)
    assert resumed.report.objective == pytest.approx(best.report.objective, rel=1e-4)


def test_plugins_follow_the_client_or_are_refused_by_name(table, guess_host, guess_plugin, tmp_path):
    model, options = mrfkit.fit(table).model, {"query": ["a"], "backend": "guess"}
    seen = table.drop(columns="a")
    with warnings.catch_warnings(action="ignore"):
        found = mrfkit.dask.infer_many(model, spread(seen), host=guess_host, **options).compute()
        np.testing.assert_allclose(found, model.infer_many(seen, host=guess_host, **options).marginal("a"))
    host = mrfkit.Host()
    host.load_plugin(gone := shutil.copy(guess_plugin, tmp_path))
    os.remove(gone)
    with pytest.raises(mrfkit.UnsupportedError, match='"guess" cannot be loaded on the worker'):
        mrfkit.dask.fit(spread(table), host=host)


def test_the_manual(docs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = Path(mrfkit.__file__).parent / "bin/mrf"
    subprocess.run([command, "sample", docs / "examples/survey.json", "-n", "20000", "-o", "survey-1.csv"], check=True)
    pages.run(pages.blocks_of(docs / "cluster.md"), {}, capsys)


def test_margins_and_a_column_of_counts(table):
    frame = table.assign(n=np.arange(600) % 3)
    options = {"structure": [["a", "b", "c"], ["c", "d"]], "sample_weight": "n", "held_out": frame, **EXACT}
    found, right = mrfkit.dask.fit(spread(frame), **options), mrfkit.fit(frame, **options)
    assert_same_fit(found, right)
    assert found.report.held_out_mean_log_likelihood == pytest.approx(right.report.mean_log_likelihood, abs=1e-4)
