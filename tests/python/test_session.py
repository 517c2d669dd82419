import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import brute_force
import numpy as np
import pytest

import mrfkit

EVIDENCE = {"d": "d1"}
SEEN = [-1, -1, -1, 1]


def test_marginals_joint_and_counts(loop):
    right = brute_force.joint(loop, evidence=SEEN)
    result = loop.infer(EVIDENCE, joint=["c", "a"], counts=True)
    assert result.quality == "exact"
    assert result.log_z == pytest.approx(brute_force.log_z(loop, evidence=SEEN))
    assert result.marginal("b") == pytest.approx(right.sum((0, 2, 3)))
    assert result.marginals["d"] == pytest.approx({"d0": 0, "d1": 1, "d2": 0})
    assert result.joint["probabilities"] == pytest.approx(right.sum((1, 3)).T.ravel())
    assert result.counts[1] == pytest.approx(right.sum((2, 3)) + right.sum((0, 1)))


def test_best_assignments(loop):
    measures = brute_force.log_measures(loop)
    result = loop.infer(task="map", best_count=3)
    assert tuple(loop.encode(result.assignment)) == np.unravel_index(measures.argmax(), measures.shape)
    found = [result.log_measure, *(other["log_measure"] for other in result.runners_up)]
    assert found == pytest.approx(np.sort(measures.ravel())[:-4:-1])
    best = brute_force.joint(loop).sum((0, 2, 3)).argmax()
    assert loop.infer(task="mmap", query="b").assignment == {"b": f"b{best}"}


def test_a_result_makes_only_what_is_read():
    model = mrfkit.Model()
    model.add_variable("wide", 100_000)
    session = mrfkit.Session(model, "enumeration")
    tracemalloc.start()
    try:
        result = session.infer()
        assert (result.quality, result.assignment, result.runners_up) == ("exact", None, [])
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()
    del session, model
    assert result.marginals is result.marginals and len(result.marginals["wide"]) == 100_000


def test_a_model_keeps_its_session_while_nothing_changes(loop, guess_plugin, monkeypatch):
    monkeypatch.setattr("mrfkit._single_queries.QUICK_SECONDS", np.inf)
    host = mrfkit.Host()

    def kept_after(**options):
        loop.infer(EVIDENCE, host=host, **options)
        return list(host._kept_sessions.values())

    assert kept_after(backend="gibbs") == []
    [first] = kept_after()
    assert kept_after(task="map") == [first]

    before = loop.infer(host=host)
    loop.add_factor([], 2)
    assert not host._kept_sessions
    assert loop.infer(host=host).log_z == pytest.approx(before.log_z + np.log(2))

    host.load_plugin(guess_plugin)
    assert not host._kept_sessions
    assert kept_after()
    host.reload_plugin("guess")
    assert not host._kept_sessions

    monkeypatch.setattr("mrfkit._single_queries.QUICK_SECONDS", -1)
    assert kept_after() == []


def test_samples_follow_the_distribution_and_the_seed(loop):
    rows = loop.sample(20000, EVIDENCE, seed=1)
    assert brute_force.frequencies(loop, rows) == pytest.approx(brute_force.joint(loop, evidence=SEEN), abs=0.015)
    assert np.array_equal(rows, loop.sample(20000, EVIDENCE, seed=1))
    assert not np.array_equal(loop.sample(100), loop.sample(100))
    assert loop.sample(0).shape == (0, 4)


def test_batches_go_on(loop):
    session = mrfkit.Session(loop, "gibbs", chains=4)
    batches = session.batches(50, seed=1)
    assert np.array_equal(np.vstack([next(batches), next(batches)]), session.sample(100, seed=1))
    with pytest.raises(ValueError, match='"e"'):
        session.batches(50, {"e": "0"})


def test_swaps_backends_and_pickles(loop):
    session = mrfkit.Session(loop, "enumeration")
    loop.add_variable("later", 2)
    assert session.estimate().kind == "exact"
    session.use("gibbs", chains=8)
    result = pickle.loads(pickle.dumps(session)).infer()
    assert (result.backend, result.diagnostics["chains"]) == ("gibbs", 8)
    assert result.standard_errors.keys() == set("abcd")


def test_settings_are_the_long_form_of_keywords(loop):
    assert loop.infer(backend="gibbs", settings={"gibbs.chains": 6}).diagnostics["chains"] == 6
    assert loop.infer(backend="gibbs", chains=8, settings={"chains": 6}).diagnostics["chains"] == 6
    with pytest.raises(ValueError, match='"seed"'):
        loop.infer(backend="gibbs", settings={"seed": 1})


def test_changing_the_backend_keeps_the_budget_but_not_the_settings():
    session = mrfkit.Session(brute_force.clique(20), "gibbs", chains=8, memory_limit=1e4)
    session.use("junction_tree")
    for same in session, pickle.loads(pickle.dumps(session)):
        with pytest.raises(mrfkit.TooLargeError, match="memory"):
            same.log_z()
    session.use("junction_tree", memory_limit=None)
    assert session.log_z() > 0


def test_isolation(loop):
    assert mrfkit.Session(loop, isolate=True).log_z() == pytest.approx(brute_force.log_z(loop))


def test_changing_the_backend_keeps_the_isolation(loop, guess_host):
    session = mrfkit.Session(loop, host=guess_host, isolate=True)
    session.use("guess", crash=True)
    with pytest.raises(RuntimeError, match="guess"):
        session.infer()


def test_threads_share_a_session(loop):
    session = mrfkit.Session(loop)
    rows = [[-1, state % 3, -1, -1] for state in range(60)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(session.log_z, rows)) == pytest.approx([brute_force.log_z(loop, None, r) for r in rows])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"evidence": {"e": "a0"}}, '"e"'),
        ({"evidence": {"a": "b0"}}, '"b0"'),
        ({"evidence": [0, 3, 0, 0]}, '"b" is given the state 3'),
        ({"evidence": [0, 0.5, 0, 0]}, "0.5"),
        ({"evidence": [0, 0]}, r"shape \(2,\)"),
        ({"evidence": np.zeros((2, 4))}, "one row"),
        ({"task": "all"}, '"all"'),
        ({"task": "mmap"}, "query"),
        ({"backend": "oracle"}, '"oracle"'),
        ({"backend": "gibbs", "chians": 2}, '"chians"'),
        ({"seed": -1}, "seed"),
        ({"time_limit": 0}, "time_limit is 0"),
        ({"log_tables": np.full(21, np.nan)}, "NaN"),
    ],
)
def test_names_bad_input(loop, keywords, message):
    with pytest.raises(ValueError, match=message):
        loop.infer(**keywords)


def test_kinds_of_failure(loop, guess_host):
    with pytest.raises(mrfkit.ImpossibleEvidenceError):
        brute_force.equal_pair().infer({"x": 0, "y": 1})
    with pytest.raises(mrfkit.TooLargeError, match="memory"):
        brute_force.clique(40).infer(backend="junction_tree", memory_limit=1e6)
    with pytest.raises(mrfkit.UnsupportedError):
        loop.sample(1, backend="guess", host=guess_host)
    with pytest.raises(TimeoutError):
        loop.infer(backend="guess", host=guess_host, wait=True, time_limit=0.01)


def test_an_unconverged_answer_warns(loop, guess_host):
    with pytest.warns(mrfkit.MrfWarning, match="only a guess"):
        assert loop.infer(backend="guess", host=guess_host).quality == "unconverged"


def test_releases_the_gil_and_honours_ctrl_c(loop, guess_host):
    def interrupt_soon(stage, fraction):
        threading.Timer(0.05, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()

    session = mrfkit.Session(loop, "guess", host=guess_host, wait=True, time_limit=60)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            session.infer(progress=interrupt_soon)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not isinstance(caught.value.__context__, TimeoutError)


def test_an_exception_from_progress_ends_the_job(loop, guess_host):
    with pytest.raises(ZeroDivisionError):
        loop.infer(backend="guess", host=guess_host, wait=True, progress=lambda stage, fraction: 1 / fraction)
