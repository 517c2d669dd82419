"""Answers that say converged, exact or impossible have earned it, and stored files notice damage."""

import contextlib
import faulthandler
import multiprocessing
import signal
import sys
import threading
import zlib

import brute_force
import numpy as np
import pytest

import mrfkit

pytestmark = pytest.mark.filterwarnings("ignore::mrfkit.MrfWarning")


def star(leaves, table=None, classes=2):
    model = mrfkit.Model()
    model.add_variable("class", classes)
    model.add_factor(["class"])
    for leaf in range(leaves):
        model.add_variable(leaf, 2)
        model.add_factor(["class", leaf], table)
    return model


def spin_glass(size, edges, scale=1.0):
    random, model = np.random.default_rng(0), mrfkit.Model()
    for variable in range(size):
        model.add_variable(variable, 2)
    for _ in range(edges):
        model.add_factor(random.choice(size, 2, replace=False), log_values=scale * random.normal(size=(2, 2)))
    return model


@pytest.mark.parametrize("leaves", [100, 1000])
def test_gibbs_draws_a_hub_with_its_leaves(leaves):
    model = star(leaves, [[0.5, 0.5], [0.1, 0.9]])
    result = model.infer(backend="gibbs")
    assert result.quality == "converged"
    assert result.marginal("class") == pytest.approx([0.5, 0.5], abs=1e-6)
    assert result.marginal("0") == pytest.approx([0.3, 0.7], abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_gibbs_without_blocks_notices_a_mode_with_a_narrow_basin(seed):
    result = star(200, [[0.5, 0.5], [0.1, 0.9]]).infer(backend="gibbs", plain=True, sweeps=500, seed=seed)
    assert result.quality == "unconverged"


def condensing(size=12, states=5, coupling=2.0):
    """About half of the measure is on the one assignment that is all zeros."""
    model, pair = mrfkit.Model(), np.zeros((states, states))
    pair[0, 0] = coupling
    for variable in range(size):
        model.add_variable(variable, states)
        model.add_factor([variable], log_values=[np.log(states - 1) - coupling * (size - 1) / 2] + [0] * (states - 1))
        for other in range(variable):
            model.add_factor([variable, other], log_values=pair)
    return model


def gated(parents=8, leaves=40):
    model, table = mrfkit.Model(), np.full([2] * (parents + 1), 0.5)
    table[(1,) * parents] = [0.01, 0.99]
    for parent in range(parents):
        model.add_variable(parent, 2)
        model.add_factor([parent], [1, 5])
    for leaf in range(parents, parents + leaves):
        model.add_variable(leaf, 2)
        model.add_factor([*range(parents), leaf], table)
    return model


@pytest.mark.parametrize("model", [condensing(), gated()], ids=["condensing", "gated"])
def test_gibbs_is_right_or_says_so_where_no_block_helps(model):
    exact = model.infer()
    marginals, sums = (model.infer(backend="gibbs", task=task, sweeps=300) for task in ("mar", "pr"))
    assert marginals.quality == "unconverged" or marginals.marginal("0") == pytest.approx(exact.marginal("0"), abs=0.1)
    assert sums.quality == "unconverged" or sums.log_z == pytest.approx(exact.log_z, abs=0.3)


@pytest.mark.parametrize("backend", ["gibbs", "belief_propagation"])
def test_a_search_is_the_same_at_any_scale(backend):
    options = {"sweeps": 30} if backend == "gibbs" else {"cluster_size": 1}
    plain = spin_glass(24, 60).infer(task="map", backend=backend, **options)
    for scale in (2.0**-40, 2.0**12):
        scaled = spin_glass(24, 60, scale).infer(task="map", backend=backend, **options)
        assert (scaled.assignment, scaled.quality) == (plain.assignment, plain.quality)


@pytest.mark.parametrize("backend", ["belief_propagation", "junction_tree", "enumeration"])
def test_only_a_zero_makes_anything_impossible(backend):
    options = {"cluster_size": 1} if backend == "belief_propagation" else {}
    for seed in range(300):
        random, model = np.random.default_rng(seed), mrfkit.Model()
        for variable in range(4):
            model.add_variable(variable, 2)
        for size in random.integers(2, 4, 7):
            logs = random.choice([0, -np.inf, -690.8, -708.4, -740], 2**size, p=[0.55, 0.15, 0.2, 0.05, 0.05])
            model.add_factor(random.choice(4, size, replace=False), log_values=logs)
        if brute_force.log_z(model) > -np.inf:
            counts = model.infer(backend=backend, counts=True, **options).counts
            assert [table.sum() for table in counts] == pytest.approx([1] * 7), seed


def test_a_proved_answer_is_not_called_approximate():
    result = spin_glass(400, 480).infer(task="map", memory_limit=2**19, time_limit=20)
    assert (result.quality == "exact") != any("approximate" in warning for warning in result.warnings)


@pytest.fixture(scope="module")
def three_classes():
    random = np.random.default_rng(0)
    chances = random.choice([0.15, 0.85], (3, 60))
    answers = random.random((600, 60)) < chances[random.integers(0, 3, 600)]
    truth = np.where(answers[:, None], chances, 1 - chances).prod(axis=2).mean(axis=1)
    return np.column_stack([np.full(600, -1), answers]), np.log(truth).mean()


@pytest.mark.parametrize("method", ["lbfgs", "ipf"])
def test_hidden_classes_are_found_from_every_seed(three_classes, method):
    rows, truth = three_classes
    for seed in range(3):
        report = mrfkit.fit(rows, star(60, classes=3), method=method, seed=seed, tolerance=1e-5).report
        assert report.mean_log_likelihood > truth


def test_no_start_that_is_symmetric_is_kept(three_classes):
    rows, truth = three_classes
    model, lone_labels = star(60, classes=3), np.full((3, 61), -1)
    lone_labels[:, 0] = [0, 1, 2]
    assert mrfkit.fit(rows, model, warm_start=model).report.mean_log_likelihood > truth
    assert mrfkit.fit(np.vstack([rows, lone_labels]), model).report.mean_log_likelihood > truth


def test_more_starts_are_never_worse(three_classes):
    rows, model = three_classes[0][:150, :13], star(12, classes=6)
    one, six = ([mrfkit.fit(rows, model, restarts=n, seed=seed).report.objective for seed in range(4)] for n in (1, 6))
    assert all(many <= single + 1e-3 for single, many in zip(one, six, strict=True))
    assert sum(six) < sum(one) - 0.1


@pytest.mark.parametrize("method", ["lbfgs", "ipf", "pseudo"])
@pytest.mark.parametrize("scale", [1e-60, 1e-10, 1e60])
def test_the_scale_of_row_weights_changes_only_the_objective(three_classes, method, scale):
    rows = three_classes[0][:, 1:6]
    plain, plain_report = mrfkit.fit(rows, "pairs", l2=1, method=method)
    scaled, report = mrfkit.fit(rows, "pairs", l2=scale, method=method, sample_weight=np.full(len(rows), scale))
    assert report.objective / scale == pytest.approx(plain_report.objective, rel=1e-5)
    assert brute_force.joint(scaled) == pytest.approx(brute_force.joint(plain), abs=1e-3)


def test_a_run_with_tiny_weights_resumes_and_warns_of_its_penalty(three_classes, tmp_path):
    rows = three_classes[0][:, 1:6]
    job = {"sample_weight": np.full(len(rows), 1e-10), "l2": 1e-12}
    mrfkit.fit(rows, "pairs", max_iterations=3, checkpoint=tmp_path / "run", **job)
    resumed = mrfkit.fit(rows, "pairs", checkpoint=tmp_path / "run", resume=True, **job).report
    assert resumed == mrfkit.fit(rows, "pairs", **job).report
    assert "outweighs" in mrfkit.fit(rows, "pairs", sample_weight=job["sample_weight"]).report.warnings[0]


def test_a_crf_learns_from_tiny_weights():
    inputs, labels = [[["a"], ["b"]], [["b"], ["b"]]], [["A", "B"], ["B", "A"]]
    plain = mrfkit.train_crf(inputs, labels, l2=0.1, tolerance=1e-9).model
    tiny = mrfkit.train_crf(inputs, labels, l2=1e-21, tolerance=1e-9, sample_weight=[1e-20] * 2).model
    assert dict(tiny.weights) == pytest.approx(dict(plain.weights), abs=1e-3)


def test_l1_drops_a_table_whose_named_weights_are_zero():
    model = star(2)
    for leaf in range(2):
        model.add_weight(f"w{leaf}")
        model.add_feature(leaf + 1, f"w{leaf}", [[1, -1], [-1, 1]])
    fitted, report = mrfkit.fit([[0, 0, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1]] * 9, model, l1=1)
    assert ([factor.scope for factor in fitted.factors], report.dropped_factors) == ([("class",), ("class", "0")], 1)


@pytest.mark.parametrize("kind", ["mrf", "crf"])
def test_no_flipped_bit_gives_another_model(loop, tmp_path, kind):
    path, load = tmp_path / f"m.{kind}", mrfkit.load if kind == "mrf" else mrfkit.load_crf
    (loop if kind == "mrf" else mrfkit.train_crf([[["x"], ["y"]]], [["A", "B"]]).model).save(path)
    whole = path.read_bytes()
    assert whole[:6] == b"\xf5\x7f" + zlib.crc32(whole[6:]).to_bytes(4, "little")
    for bit in range(8 * len(whole)):
        path.write_bytes((int.from_bytes(whole, "little") ^ 1 << bit).to_bytes(len(whole), "little"))
        with contextlib.suppress(ValueError, mrfkit.UnsupportedError):
            assert load(path).__getstate__() == whole


def test_another_program_may_change_a_model_and_keep_its_checksum(tmp_path):
    star(1).save(path := tmp_path / "m.mrf")
    whole = path.read_bytes()
    path.write_bytes(whole[6:].replace(b"class", b"group") + whole[:6])  # Unknown fields are written last.
    assert mrfkit.load(path).variables == ("group", "0")


@contextlib.contextmanager
def ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield lambda *_: signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_ends_a_search_with_its_best():
    model = spin_glass(300, 1500)
    with ctrl_c() as press:
        result = model.infer(task="map", backend="gibbs", time_limit=30, progress=press)
    assert (result.quality, len(result.assignment)) == ("unconverged", 300)


def test_ctrl_c_leaves_the_fit_so_far_on_the_exception(three_classes):
    with ctrl_c() as press, pytest.raises(KeyboardInterrupt) as caught:
        mrfkit.fit(three_classes[0][:, 1:], "tree", on_iteration=press)
    assert caught.value.result.report.ending == "interrupted"


def test_a_time_limit_is_quoted_as_it_was_given(loop, guess_host):
    with pytest.raises(TimeoutError, match=r"time limit of 0\.01234 s"):
        loop.infer(backend="guess", host=guess_host, wait=True, time_limit=0.01234)


@pytest.mark.parametrize("isolate", [False, True])
def test_a_fork_during_queries_on_other_threads(isolate):
    model, host = spin_glass(40, 90), mrfkit.Host(threads=2)
    session, right, done = mrfkit.Session(model, host=host, isolate=isolate), model.infer().log_z, threading.Event()

    def keep_busy(swaps):
        while not done.is_set():
            session.use("auto", isolate=isolate) if swaps else session.infer_many(np.full((64, 40), -1), task="pr")

    def ask():
        faulthandler.dump_traceback_later(100, file=sys.__stderr__)
        assert session.log_z() == pytest.approx(right)
        assert session.infer_many(np.full((64, 40), -1), task="pr").log_z == pytest.approx(right)
        host.reload_plugin("junction_tree")

    threads = [threading.Thread(target=keep_busy, args=[swaps]) for swaps in (False, False, True)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(12):
            child = multiprocessing.get_context("fork").Process(target=ask, daemon=True)
            child.start()
            child.join(120)
            assert child.exitcode == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()


def test_a_model_may_be_read_while_it_is_built():
    model, seen = star(1), []
    for leaf in range(1, 50):
        model.add_variable(leaf, 2)
        model.add_factor([leaf, "class"])
        assert (model.factors[-1].scope, model.variables[-1]) == ((str(leaf), "class"), str(leaf))
        if leaf % 7 == 0:
            seen.append(model.factors)
    assert model._cached_snapshot is None  # Making one takes time for each factor.
    assert seen == [model._snapshot.factors[: leaf + 2] for leaf in range(7, 50, 7)]


def test_a_fit_that_stops_at_a_kink_in_log_z_has_not_converged(docs, guess_host):
    ring = mrfkit.load(docs / "examples/ring.json")
    ring.weights = {"coupling": 0.1}
    with pytest.warns(mrfkit.MrfWarning):
        rows = ring.sample(500, seed=1)
        report = mrfkit.fit(rows, ring, warm_start=ring, backend="guess", host=guess_host, kinked=True).report
    assert report.moment_gap > 1 and report.ending == "stalled"
