import itertools

import brute_force
import densities
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from densities import ASSIGNMENTS, COUNT, DATA, POINT, widest

import mrfkit
from mrfkit.pymc import MarkovNetwork, describe, marginalize, recover


@pytest.fixture(autouse=True)
def uncompiled():
    """A compiler takes seconds for each new graph. Without one, PyTensor 3 overwrites its constants in place."""
    mode = pytensor.compile.Mode("vm", "fast_run").excluding("inplace", "cxx_only")
    with pytensor.config.change_flags(cxx="", mode=mode), np.errstate(all="ignore"):
        yield


def parameters():
    return pm.Normal("w", shape=COUNT)


def check(model, width, latents=None, point=None):
    """`latents` is a list of every assignment of the sites, which are just "z" by default."""
    summed, joint, point = marginalize(model), model.compile_logp(), {"w": POINT} | (point or {})
    right = np.logaddexp.reduce([joint(point | z) for z in latents or [{"z": z} for z in ASSIGNMENTS]])
    value = summed.compile_logp()
    assert float(value(point)) == pytest.approx(right, abs=1e-5)
    slope = brute_force.finite_differences(lambda w: value(point | {"w": w}), POINT)
    assert summed.compile_dlogp([summed["w"]])(point) == pytest.approx(slope, abs=1e-6, rel=1e-6)
    assert widest(describe(summed)) <= width
    return summed


def with_potential(density):
    with pm.Model() as model:
        w = parameters()
        pm.Potential("term", density(pt, pm.Categorical("z", [0.2, 0.3, 0.5], shape=COUNT), w))
    return model


def loop_of(step, *fixed, **options):
    return pytensor.scan(step, non_sequences=list(fixed), return_updates=False, **options)


PYTENSOR_DENSITIES = {
    "a map": (2, lambda _, z, w: loop_of(lambda a, b, w: w[a] * b, w, sequences=[z[1:], z[:-1]]).sum()),
    "a total in a loop": (
        2,
        lambda _, z, w: loop_of(
            lambda a, b, t, w: t + w[a] * b, w, sequences=[z[1:], z[:-1]], outputs_info=pt.zeros(())
        )[-1],
    ),
    "einsum": (2, lambda _, z, w: pt.einsum("i,ij,j->", z * w, pt.as_tensor(densities.RING), z * 1.0)),
    "a softmax": (2, lambda _, z, w: pt.log(pm.math.softmax(pt.outer(z[1:], w[:3]), -1))[np.arange(4), z[:-1]].sum()),
    "Gaussians with a covariance each": (
        1,
        lambda _, z, w: pm.logp(
            pm.MvNormal.dist((w[:, None] * DATA[:2])[z], (np.eye(2) * (1 + w[:, None, None] ** 2) + 0.3)[z]),
            np.c_[DATA, POINT],
        ).sum(),
    ),
}


@pytest.mark.parametrize("name", densities.DENSITIES | PYTENSOR_DENSITIES)
def test_densities(name):
    width, density = (densities.DENSITIES | PYTENSOR_DENSITIES)[name]
    check(with_potential(density), width)


def all_of(**choices):
    return [dict(zip(choices, map(np.array, row), strict=True)) for row in itertools.product(*choices.values())]


def pairs(*states):
    return list(itertools.product(*map(range, states)))


def test_a_bad_parameter_in_one_row_joins_no_rows():
    with pm.Model() as model:
        w = parameters()
        z = pm.Categorical("z", pm.math.softmax(w[:3]), shape=COUNT)
        pm.Normal("y", w[z], z * w[0] ** 2, observed=DATA)
        pm.Categorical("label", pm.math.softmax(pt.outer(w, w), -1)[z], observed=[0, 4, 2, 2, 1])
        pm.Binomial("hits", 3, (z - 1) ** 2 * pm.math.sigmoid(w[1]), observed=[0, 2, 0, 1, 0])
    check(model, 1)


def test_supports_that_depend_on_data_and_on_latents():
    with pm.Model() as model:
        w = parameters()
        total = pm.Truncated("total", pm.Poisson.dist(3), lower=2, upper=4)
        kept = pm.Binomial("kept", total, pm.math.sigmoid(w[0]))
        pair = pm.DiscreteUniform("pair", 0, pm.Data("most", [1, 2]))
        pm.Poisson("y", (kept + pair.sum()) * w[2] ** 2, observed=2)
    check(model, 3, all_of(total=range(2, 5), kept=range(5), pair=pairs(2, 3)))


def test_a_markov_network_as_a_latent(loop):
    with pm.Model() as model:
        w = parameters()
        z = MarkovNetwork("z", loop, [w[:3], *loop.log_tables[1:]], {"d": "d1"})
        pm.Normal("y", w[z], observed=DATA[:4])
    check(model, 2, all_of(z=pairs(*map(len, loop.states.values()))))


def test_missing_observations_are_summed_out():
    with pm.Model() as model, pytest.warns(pm.exceptions.ImputationWarning):
        w = parameters()
        x = pm.Bernoulli("x", logit_p=w[0], observed=np.array([1, np.nan, 0, np.nan, 1]))
        pm.Normal("y", w[1] * x, observed=DATA)
    check(model, 1, all_of(x_unobserved=pairs(2, 2)))


def hierarchy():
    with pm.Model(coords={"row": ["first", "second"]}) as model:
        w = pm.Normal("w", shape=COUNT, initval=POINT)
        z = pm.Bernoulli("z", logit_p=w[0], dims="row")
        x = pm.LogNormal("x", 6.0 * z, 0.3, dims="row")
        pm.Deterministic("twice", 2 * z, dims="row")
        pm.Deterministic("size", w @ w)
        pm.Normal("y", x, 0.1, observed=pm.Data("seen", [1.0, 400.0], dims="row"), dims="row")
    return model


def test_a_continuous_variable_that_depends_on_a_latent():
    model = hierarchy()
    before = model.compile_logp()(model.initial_point())
    summed = check(model, 1, all_of(z=pairs(2, 2)), {"x_log__": np.array([0.0, 6.0])})
    assert set(summed.named_vars) == {"w", "x", "y", "size", "z_summed"}
    assert summed.initial_point()["w"] == pytest.approx(POINT)
    assert model.compile_logp()(model.initial_point()) == before


def test_recovering():
    model = hierarchy()
    summed = marginalize(model)
    trace = pm.sample(
        20,
        tune=60,
        chains=2,
        cores=1,
        model=summed,
        random_seed=1,
        initvals={"x": [1.0, 400.0]},
        step=pm.NUTS(max_treedepth=3, early_max_treedepth=3, model=summed),  # A whole path has 1,000 steps here.
        progressbar=False,
        compute_convergence_checks=False,
    )
    posterior = recover(summed, trace, random_seed=1).posterior
    assert "z" not in trace.posterior and posterior["z"].dims == ("chain", "draw", "row")
    assert (posterior["z"].sel(row="first") == 0).all() and (posterior["twice"].sel(row="second") == 2).all()
    with pytest.raises(TypeError, match="marginalize"):
        recover(model, trace)


def test_curvature():
    summed = marginalize(with_potential(densities.DENSITIES["forbidden pairs"][1]))
    slope = summed.compile_dlogp()
    right = [(slope({"w": POINT + step}) - slope({"w": POINT - step})) / 2e-5 for step in 1e-5 * np.eye(COUNT)]
    assert summed.compile_d2logp(negate_output=False)({"w": POINT}) == pytest.approx(np.array(right), abs=1e-6)


@pytest.mark.parametrize("sampler", ["numpyro", "nutpie"])
def test_other_samplers(sampler):
    """An empty site has no detections, so some terms are -inf, with slopes that are not finite."""
    detections = np.array([0, 2, 0, 1, 3, 0])
    with pm.Model() as model:
        noticed = pm.Uniform("noticed")
        z = pm.Bernoulli("z", 0.5, shape=6)
        pm.Potential("smooth", pt.eq(z[1:], z[:-1]).sum())
        pm.Binomial("detections", 3, z * noticed, observed=detections)
    summed = marginalize(model)
    density, points = summed.compile_logp(jacobian=False), np.linspace(0.005, 0.995, 100)
    weights = np.exp([density({"noticed_interval__": np.log(p / (1 - p))}) for p in points])
    trace = pm.sample(1000, tune=300, chains=1, model=summed, nuts_sampler=sampler, random_seed=1, progressbar=False)
    assert float(trace.posterior["noticed"].mean()) == pytest.approx(points @ weights / weights.sum(), abs=0.03)
    assert (recover(summed, trace).posterior["z"].values[..., detections > 0] == 1).all()


def test_what_cannot_be_summed_is_refused_by_name():
    def refusal(error, message, build):
        with pm.Model() as model:
            build(pm.Bernoulli("z", 0.5, shape=40))
        with pytest.raises(error, match=message):
            marginalize(model)

    refusal(mrfkit.TooLargeError, '"y" joins 40 variables of "z"', lambda z: pm.Normal("y", z.sum(), observed=1))
    refusal(mrfkit.UnsupportedError, 'support of "count"', lambda z: pm.Poisson("count", 2))
    refusal(mrfkit.UnsupportedError, 'support of "x"', lambda z: pm.Uniform("x", 0, 1 + z[0]))
    refusal(mrfkit.UnsupportedError, '"part".* on "z"', lambda z: pm.Potential("part", pt.arange(3.0)[: z[0]].sum()))
    refusal(IndexError, "out of bounds", lambda z: pm.Potential("part", pt.arange(2.0)[2 * z]))
