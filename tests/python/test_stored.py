import io
import pickle

import brute_force
import numpy as np
import pytest
import stored

import mrfkit


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("mrfkit") or not (module.startswith("mrfkit._") or name.startswith("_"))
        return super().find_class(module, name)


@pytest.fixture(scope="module", params=["today", *stored.RELEASES])
def things(request):
    if request.param == "today":
        pickles = {name: pickle.dumps(thing) for name, thing in stored.things().items()}
    else:
        pickles = {path.stem: path.read_bytes() for path in (stored.FIXTURES / request.param).glob("*.pickle")}
    return {name: PublicUnpickler(io.BytesIO(data)).load() for name, data in pickles.items()}


pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def test_the_releases_are_stored():
    assert {"1.0.0", "1.1.0"} <= {*stored.RELEASES}


def test_a_model(things, loop):
    model = things["model"]
    assert (model.states, model.factors[:-1], model.weights) == (loop.states, loop.factors, {"field": 0.5})
    assert model.log_tables[-1].tolist() == [-0.5, 0.5]
    assert [table.shape for table in model.log_tables[:-1]] == [table.shape for table in loop.log_tables]


def test_what_is_made_from_a_model(things):
    model, right = things["model"], brute_force.joint(things["model"], evidence=[-1, -1, -1, 1])
    assert things["session"].infer().diagnostics["chains"] == 6
    assert things["result"].marginal("b") == pytest.approx(right.sum((0, 2, 3)))
    assert things["result"].joint["probabilities"] == pytest.approx(np.ravel(right.sum((2, 3))))
    assert things["log_partition"](model.log_tables) == pytest.approx(brute_force.log_z(model))


def test_a_result_keeps_every_value(things):
    for name, fresh in stored.things().items():
        if isinstance(fresh, mrfkit.Result):
            again = pickle.loads(pickle.dumps(things[name]))
            for key in "backend", "quality", "warnings", "assignment", "standard_errors", "log_z_error":
                assert getattr(again, key) == getattr(fresh, key)
            assert isinstance(again.diagnostics, dict)
            assert again.log_measure == pytest.approx(fresh.log_measure)
            assert [r["assignment"] for r in again.runners_up] == [r["assignment"] for r in fresh.runners_up]
            assert (again.marginals or {}).keys() == (fresh.marginals or {}).keys()
            for ours, theirs in zip(again.counts or [], fresh.counts or [], strict=True):
                assert ours == pytest.approx(theirs)


def test_a_crf_and_its_estimator(things):
    assert things["crf"].tag(stored.SENTENCES)[1].labels == ["1", "2", "3"]
    estimator = things["estimator"]
    assert estimator.predict(stored.SENTENCES) == stored.LABELS
    assert estimator.get_params()["c2"] == 0.01
    assert isinstance(estimator.report_, mrfkit.Report) and "converged" in repr(estimator.report_)


def test_what_came_with_release_1_1(things):
    if "pairwise" not in things:
        pytest.skip("release 1.0.0 had neither")
    assert things["pairwise"].infer().log_z == pytest.approx(np.logaddexp.reduce([0.5, -2, 1, 0]))
    assert things["batch_result"].marginal("b")[0] == pytest.approx(things["result"].marginal("b"))
