import itertools
import pickle

import brute_force
import densities
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from densities import ASSIGNMENTS, COUNT, DATA, POINT, STATES, widest
from numpyro import handlers
from numpyro.contrib.control_flow import scan
from numpyro.infer import SVI, Predictive, Trace_ELBO
from numpyro.infer.autoguide import AutoDelta
from numpyro.infer.reparam import TransformReparam
from numpyro.infer.util import log_density

import mrfkit
from mrfkit.numpyro import MarkovNetwork, marginalize, recover

jax.config.update("jax_enable_x64", True)
KEY = jax.random.key(0)


def parameters():
    return jnp.asarray(numpyro.sample("w", dist.Normal(0, 1).expand([COUNT]).to_event(1)))


def with_factor(density):
    def model():
        w = parameters()
        z = numpyro.sample("z", dist.Categorical(jnp.array([0.2, 0.3, 0.5])).expand([COUNT]).to_event(1))
        numpyro.factor("term", density(jnp, z, w))

    return model


def check(model, width, latents=None, **options):
    """`latents` has every assignment of the sites, which are just "z" by default."""
    summed = marginalize(model, **options)

    @jax.jit
    def right(w):
        joints = jax.vmap(lambda z: log_density(model, (), {}, z | {"w": w})[0])(latents or {"z": ASSIGNMENTS})
        return jax.nn.logsumexp(joints)

    value, gradient = jax.jit(jax.value_and_grad(lambda w: log_density(summed, (), {}, {"w": w})[0]))(POINT)
    assert float(value) == pytest.approx(float(right(POINT)), abs=1e-5)
    assert np.asarray(gradient) == pytest.approx(brute_force.finite_differences(right, POINT), abs=1e-6, rel=1e-6)
    assert widest(summed.describe()) <= width


def loop_of(step, first, z, **options):
    return jax.lax.scan(step, first, z, **options)[1].sum()


JAX_DENSITIES = {
    "a carry that is the last state": (2, lambda _, z, w: loop_of(lambda a, b: (b, w[a] * b), 1, z, reverse=True)),
    "two steps of memory": (
        3,
        lambda _, z, w: loop_of(lambda a, b: ((a[1], b), jnp.sin(w[a[0]] + a[1] * b)), (0, 1), z),
    ),
    "a masked carry": (
        2,
        lambda _, z, w: loop_of(lambda a, x: (jnp.where(x[1], x[0], a), w[a] * x[0]), 0, (z, densities.IS_SEEN)),
    ),
    "a total in a loop": (2, lambda _, z, w: jax.lax.fori_loop(1, COUNT, lambda i, a: a + w[z[i]] * z[i - 1], 0.0)),
    "a long recurrence": (
        2,
        lambda _, z, w: loop_of(lambda a, x: (jnp.sin(a * w[z[0]] + z[1] * x),) * 2, 0.5, np.arange(12.0)),
    ),
    "a while loop": (1, lambda _, z, w: w[0] * jax.lax.while_loop(lambda n: n < 5, lambda n: n + 2, 3 * z[0])),
    "branches": (2, lambda _, z, w: jax.lax.switch(z[0], [lambda: w @ z, lambda: w[z[1]], lambda: w[2]])),
    "a convolution": (2, lambda _, z, w: z @ jnp.convolve(z * 1.0, w[0] * np.array([1.0, 0, 2]), "same")),
    "padding": (2, lambda _, z, w: jnp.sin(jnp.diff(jax.lax.pad(z * w, 0.5, [(2, -1, 0)]))).sum()),
    "an index out of range": (1, lambda _, z, w: w[:2].at[z].get(mode="fill", fill_value=0.3).sum() + w[3 * z].sum()),
    "a window": (1, lambda _, z, w: jax.lax.dynamic_slice(w, (2 * z[0],), (2,)) @ DATA[:2]),
    "a derivative of its own": (1, lambda _, z, w: jax.nn.softplus((w - POINT) * z).sum()),
    "a softmax": (2, lambda _, z, w: jax.nn.log_softmax(jnp.outer(z[1:], w[:3]))[np.arange(4), z[:-1]].sum()),
    "one-hot counts": (1, lambda _, z, w: jax.checkpoint(lambda z: jax.nn.one_hot(z, STATES).sum(0) @ w[:3])(z)),
    "Gaussians with a covariance each": (
        1,
        lambda _, z, w: dist.MultivariateNormal(
            jnp.outer(w, DATA[:2])[z], (jnp.eye(2) * (1 + w[:, None, None] ** 2) + 0.3)[z]
        )
        .log_prob(np.c_[DATA, POINT])
        .sum(),
    ),
    "Gaussians with one covariance": (
        1,
        lambda _, z, w: dist.MultivariateNormal(jnp.outer(w, DATA[:2])[z], jnp.eye(2) + w[0] ** 2)
        .log_prob(np.c_[DATA, POINT])
        .sum(),
    ),
    "a sort": (COUNT, lambda _, z, w: jnp.sort(z * w + DATA) @ DATA),
    "an unknown operation": (COUNT, lambda _, z, w: jnp.abs(jnp.fft.fft(z * w + DATA))[1]),
}


@pytest.mark.parametrize("name", densities.DENSITIES | JAX_DENSITIES)
def test_densities(name):
    width, density = (densities.DENSITIES | JAX_DENSITIES)[name]
    check(with_factor(density), width)


def chains(lengths):
    """Sequences in a plate inside a scan, padded to one length."""
    seen = np.random.default_rng(2).normal(size=(max(lengths), len(lengths)))

    def model():
        w = parameters()

        def step(before, row):
            with numpyro.plate("sequence", len(lengths)), handlers.mask(mask=row[0] < np.array(lengths)):
                z = numpyro.sample("z", dist.Bernoulli(logits=w[before]))
                numpyro.sample("y", dist.Normal(w[2 + z], 1), obs=row[1])
            return z, None

        scan(step, jnp.zeros(len(lengths), int), (np.arange(max(lengths)), seen))

    return model


def all_of(*shape, states=2):
    return np.array(list(itertools.product(range(states), repeat=int(np.prod(shape))))).reshape(-1, *shape)


def test_padded_sequences():
    check(chains([3, 2, 3, 1]), 2, {"z": all_of(3, 4)})


def test_pieces_of_one_shape_are_one_batch():
    summed = marginalize(chains([4] * 30 + [3] * 20 + [2]))
    program = jax.jit(lambda w: log_density(summed, (), {}, {"w": w})[0]).lower(POINT).as_text()
    assert program.count("custom_call @mrfkit_evaluate") == 3


def test_a_table_that_all_steps_share_is_tied():
    network = marginalize(with_factor(densities.DENSITIES["neighbours"][1])).describe()
    assert network.variables == tuple(f"z[{i}]" for i in range(COUNT)) and len(network.log_tables) == 2
    assert "<svg" in network._repr_svg_()


def test_supports_that_depend_on_data_and_on_latents():
    def model():
        w = parameters()
        total = numpyro.sample("total", dist.DiscreteUniform(2, 4))
        kept = numpyro.sample("kept", dist.Binomial(total, logits=w[0]))
        parts = numpyro.sample("parts", dist.Multinomial(2, logits=w[:2]))
        pair = numpyro.sample("pair", dist.Binomial(np.array([1, 2]), logits=w[1]).to_event(1))
        numpyro.sample("y", dist.Poisson((kept + parts[0] * pair.sum()) * w[2] ** 2), obs=2)

    rows = np.array(list(itertools.product(range(2, 5), range(5), range(3), range(2), range(3))))
    parts = np.c_[rows[:, 2], 2 - rows[:, 2]]
    check(model, 4, {"total": rows[:, 0], "kept": rows[:, 1], "parts": parts, "pair": rows[:, 3:]})


def test_a_markov_network_as_a_latent(loop):
    def model():
        w = parameters()
        z = numpyro.sample("z", MarkovNetwork(loop, [w[:3], *loop.log_tables[1:]], {"d": "d1"}))
        numpyro.sample("y", dist.Normal(w[z], 1).to_event(1), obs=DATA[:4])

    shape = [len(states) for states in loop.states.values()]
    check(model, 2, {"z": np.indices(shape).reshape(4, -1).T})


def test_a_mixture_of_observed_networks(loop):
    def model():
        w = parameters()
        with numpyro.plate("row", COUNT):
            z = numpyro.sample("z", dist.Categorical(logits=w[:3]))
            fields = jnp.outer(w[2:], DATA[:3])[z]
            numpyro.sample(
                "x", MarkovNetwork(loop, [fields, *loop.log_tables[1:]]), obs=np.eye(COUNT, 4, dtype=int) - 1
            )

    check(model, 1)


def hierarchy(y=None):
    w = parameters()
    with numpyro.plate("row", 2):
        z = numpyro.sample("z", dist.Bernoulli(logits=w[0]))
        x = numpyro.sample("x", dist.LogNormal(3.0 * z, 0.5))
        numpyro.deterministic("twice", 2 * z)
        numpyro.sample("y", dist.Normal(x, 1), obs=y)
    numpyro.deterministic("size", w @ w)


def test_a_continuous_site_that_depends_on_a_latent():
    point = {"w": POINT, "x": np.array([1.0, 9.0])}
    value, trace = log_density(marginalize(hierarchy), (DATA[:2],), {}, point)
    joints = [log_density(hierarchy, (DATA[:2],), {}, point | {"z": z})[0] for z in all_of(2)]
    assert float(value) == pytest.approx(np.logaddexp.reduce(joints))
    assert {"w", "x", "y", "size"} <= trace.keys() and not {"z", "twice"} & trace.keys()


def test_predictions_draw_the_latents():
    drawn = Predictive(marginalize(hierarchy), {"w": np.zeros((2000, COUNT))})(KEY)
    assert np.mean(np.log(drawn["x"]) > 1.5) == pytest.approx(0.5, abs=0.03)
    assert drawn.keys() == {"z", "x", "twice", "y", "size"}


def test_a_site_that_a_handler_fixes_is_not_summed():
    point, z = {"w": POINT, "x": np.array([1.0, 9.0]), "y": DATA[:2]}, np.array([1, 0])
    fixed = handlers.condition(marginalize(hierarchy), {"z": z})
    assert float(log_density(fixed, (), {}, point)[0]) == pytest.approx(
        log_density(hierarchy, (), {}, point | {"z": z})[0]
    )


def test_recovering_by_chain():
    samples = {"w": np.zeros((2, 300, COUNT)), "x": np.broadcast_to([1.0, 20.0], (2, 300, 2))}
    drawn = recover(marginalize(hierarchy), KEY, samples, y=DATA[:2])
    assert drawn.keys() == {"z", "twice"} and drawn["z"].shape == (2, 300, 2)
    assert (drawn["z"] == np.array([0, 1])).all() and (drawn["twice"] == 2 * drawn["z"]).all()
    with pytest.raises(ValueError, match='lack "x"'):
        recover(marginalize(hierarchy), KEY, {"w": samples["w"]}, DATA[:2])


def test_recovered_draws_have_the_joint_distribution():
    model = chains([2, 2, 1])
    joints = jax.vmap(lambda z: log_density(model, (), {}, {"w": POINT, "z": z})[0])(all_of(2, 3))
    z = recover(marginalize(model), KEY, {"w": np.tile(POINT, (8000, 1))})["z"]
    frequencies = np.bincount(z.reshape(-1, 6) @ 2 ** np.arange(6)[::-1], minlength=64) / 8000
    assert frequencies == pytest.approx(np.asarray(jax.nn.softmax(joints)), abs=0.015)


def test_only_some_sites():
    def model():
        w = parameters()
        count = numpyro.sample("count", dist.Poisson(2.0))
        z = numpyro.sample("z", dist.Categorical(logits=w[:3]).expand([COUNT]).to_event(1))
        numpyro.factor("term", (w[z] * w[count]).sum())

    with pytest.raises(mrfkit.UnsupportedError, match='support of "count"'):
        marginalize(model).describe()
    with pytest.raises(ValueError, match='`sites` has "w"'):
        marginalize(model, ["w"]).describe()
    joints = jax.vmap(lambda z: log_density(model, (), {}, {"w": POINT, "count": 3, "z": z})[0])(ASSIGNMENTS)
    value = jax.jit(lambda count: log_density(marginalize(model, "z"), (), {}, {"w": POINT, "count": count})[0])(3)
    assert float(value) == pytest.approx(float(jax.nn.logsumexp(joints)))


def mixture(y, batch=None):
    gap = numpyro.param("gap", 1.0)
    with numpyro.plate("row", len(y), subsample_size=batch) as rows:
        z = numpyro.sample("z", dist.Bernoulli(0.5))
        numpyro.sample("y", dist.Normal(gap * z, 1), obs=jnp.asarray(y)[rows])


def test_a_subsample_scales_the_sum_and_not_its_terms():
    part = log_density(marginalize(mixture), (DATA[:4], 2), {}, {"row": jnp.array([3, 1])})[0]
    assert float(part) == pytest.approx(2 * float(log_density(marginalize(mixture), (DATA[[3, 1]],), {}, {})[0]))


def test_svi_finds_a_parameter():
    y = np.random.default_rng(3).normal(np.arange(400) % 2 * 5.0)
    summed = marginalize(mixture)
    svi = SVI(summed, AutoDelta(summed), numpyro.optim.Adam(0.05), Trace_ELBO())
    assert float(svi.run(KEY, 400, y, 100, progress_bar=False).params["gap"]) == pytest.approx(5, abs=0.3)


def test_traced_data_and_single_precision():
    summed = pickle.loads(pickle.dumps(marginalize(mixture)))
    right = np.logaddexp(-(DATA**2) / 2, -((DATA - 1) ** 2) / 2).sum() - COUNT * np.log(8 * np.pi) / 2
    with jax.enable_x64(False):
        assert float(jax.jit(lambda y: log_density(summed, (y,), {}, {})[0])(DATA)) == pytest.approx(right, rel=1e-5)


def test_curvature():
    model = with_factor(densities.DENSITIES["forbidden pairs"][1])
    slope = jax.jit(jax.grad(lambda w: log_density(marginalize(model), (), {}, {"w": w})[0]))
    right = [(slope(POINT + step) - slope(POINT - step)) / 2e-5 for step in 1e-5 * np.eye(COUNT)]
    assert np.asarray(jax.jit(jax.jacfwd(slope))(POINT)) == pytest.approx(np.array(right), abs=1e-6)


def lattice(side):
    z = numpyro.sample("pixels", dist.Bernoulli(0.4).expand([side, side]).to_event(2))
    numpyro.factor("smooth", 0.1 * ((z[1:] == z[:-1]).sum() + (z[:, 1:] == z[:, :-1]).sum()))


def test_what_is_too_wide_is_refused_by_name():
    def counted():
        a, b = (numpyro.sample(name, dist.Bernoulli(0.5).expand([70]).to_event(1)) for name in "ab")
        numpyro.sample("total", dist.Normal(a.sum() + b.sum(), 1), obs=3.0)

    with pytest.raises(mrfkit.TooLargeError, match='"total" joins at least 64 variables of "a", "b"'):
        log_density(marginalize(counted), (), {}, {})
    with pytest.raises(mrfkit.TooLargeError, match='"smooth" join 2500 variables of "pixels"'):
        log_density(marginalize(lattice), (50,), {}, {})


def test_a_choice_of_backend():
    exact = float(log_density(marginalize(lattice, backend="enumeration"), (3,), {}, {})[0])
    with pytest.raises(mrfkit.UnsupportedError, match="approximate"):
        log_density(marginalize(lattice, backend="belief_propagation", cluster_size=1), (3,), {}, {})
    rough = float(
        log_density(
            marginalize(lattice, backend="belief_propagation", cluster_size=1, allow_approximate=True), (3,), {}, {}
        )[0]
    )
    assert rough != exact and rough == pytest.approx(exact, abs=1e-3)
    with pytest.raises(ValueError, match="magic"):
        marginalize(lattice, backend="magic")


def test_what_cannot_be_summed_is_refused_by_name():
    def branching():
        numpyro.sample("y", dist.Normal(1.0 if numpyro.sample("switch", dist.Bernoulli(0.5)) else 0.0, 1), obs=0.0)

    def moving():
        numpyro.sample("x", dist.Uniform(0, 1.0 + numpyro.sample("switch", dist.Bernoulli(0.5))))

    with pytest.raises(mrfkit.UnsupportedError, match='"switch"'):
        marginalize(branching).describe()
    with pytest.raises(mrfkit.UnsupportedError, match='"x" depends.* before marginalize'):
        handlers.seed(handlers.reparam(marginalize(hierarchy), {"x": TransformReparam()}), 0)(DATA[:2])
    with pytest.raises(mrfkit.UnsupportedError, match='support of "x"'):
        marginalize(moving).describe()
