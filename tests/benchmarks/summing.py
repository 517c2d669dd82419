"""NumPyro models with their discrete sites summed out by `marginalize`, in double precision and in CPU time within one
process. The density and its gradient are compiled. Analysis is the time that the first trace takes, without XLA's
compilation of the result. The samplers run 200 steps of warm-up and 1,000 more, and only those are timed; the figure is
the least effective sample size of a continuous parameter, for each second."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Bench, Figure, compiled_gradient, short

TITLE = "Summing out"
PEERS = ["numpyro", "jax"]


def models() -> list[Callable[..., None]]:
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist
    from numpyro.contrib.control_flow import scan

    def levels(count: int) -> Any:
        return numpyro.sample("levels", dist.Normal(2.0 * jnp.arange(count), 0.5).to_event(1))

    def chain(y: Any) -> None:
        moves, means = numpyro.sample("moves", dist.Dirichlet(jnp.ones((4, 4))).to_event(1)), levels(4)

        def step(state: Any, reading: Any) -> tuple[Any, None]:
            state = numpyro.sample("state", dist.Categorical(moves[state]))
            numpyro.sample("reading", dist.Normal(means[state]), obs=reading)
            return state, None

        scan(step, 0, y)

    def mixture(y: Any) -> None:
        shares, means = numpyro.sample("shares", dist.Dirichlet(jnp.ones(3))), levels(3)
        with numpyro.plate("rows", len(y)):
            numpyro.sample("y", dist.Normal(means[numpyro.sample("kind", dist.Categorical(shares))]), obs=y)

    def potts(y: Any) -> None:
        means, noise = levels(3), numpyro.sample("noise", dist.LogNormal(0, 0.5))
        with numpyro.plate_stack("pixels", y.shape):
            label = numpyro.sample("label", dist.Categorical(logits=jnp.zeros(3)))
            numpyro.sample("y", dist.Normal(means[label], noise), obs=y)
        numpyro.factor("smooth", 0.8 * sum((jnp.diff(label, axis=axis) == 0).sum() for axis in (0, 1)))

    return [chain, mixture, potts]


def point_of(model: Callable[..., None]) -> dict[str, Any]:
    from numpyro import handlers

    trace = handlers.trace(handlers.seed(model, 1)).get_trace(np.zeros(2))
    return {name: trace[name]["value"] for name in ("levels", "moves", "shares") if name in trace}


def analysis_seconds(model: Callable[..., None], length: int) -> float:
    import jax
    from numpyro.infer.util import log_density

    from mrfkit.numpyro import marginalize

    y, point, start = np.random.default_rng(1).normal(3, 2, length), point_of(model), time.process_time()
    jax.make_jaxpr(lambda point: log_density(marginalize(model), (y,), {}, point)[0])(point)
    return time.process_time() - start


def against_enumeration(what: str, model: Callable[..., None], length: int, target: float) -> Iterator[Figure]:
    from numpyro.contrib import funsor
    from numpyro.infer.util import log_density

    from mrfkit.numpyro import marginalize

    yield Figure(f"{what}: analysis", analysis_seconds(model, length), "s", 5, at_most=True)
    y, point = np.random.default_rng(1).normal(3, 2, length), point_of(model)
    summed, enumerated = marginalize(model), funsor.enum(funsor.config_enumerate(model), -2)
    (value, _), _, ours = compiled_gradient(lambda point: log_density(summed, (y,), {}, point)[0], point)
    (right, _), _, theirs = compiled_gradient(lambda point: funsor.log_density(enumerated, (y,), {}, point)[0], point)
    assert abs(value / right - 1) < 1e-9
    detail = f"{ours * 1e6:,.0f} µs against {theirs * 1e6:,.0f} µs"
    yield Figure(what, theirs / ours, "times", target, detail=detail, peer="NumPyro's enumeration")


def effective_rate(kernel: Any, y: Any) -> tuple[float, Any]:
    """With the posterior mean of the noise."""
    import jax
    from numpyro.diagnostics import effective_sample_size
    from numpyro.infer import MCMC

    mcmc = MCMC(kernel, num_warmup=200, num_samples=1000, progress_bar=False)
    mcmc.warmup(jax.random.key(1), y)
    jax.block_until_ready(mcmc.post_warmup_state)
    compiling = []
    jax.monitoring.register_event_duration_secs_listener(lambda _, seconds, **__: compiling.append(seconds))
    start = time.process_time()
    mcmc.run(jax.random.key(2), y)
    samples = jax.device_get(mcmc.get_samples())
    seconds = time.process_time() - start - sum(compiling)
    least = min(effective_sample_size(samples[name][None]).min() for name in ("levels", "noise"))
    return least / seconds, samples["noise"].mean()


def against_gibbs(potts: Callable[..., None], shape: tuple[int, int], noise: float) -> Figure:
    from numpyro.infer import NUTS, DiscreteHMCGibbs

    from mrfkit.numpyro import marginalize

    stripes = np.indices(shape)[1] * 3 // shape[1]
    y = np.random.default_rng(1).normal(2 * stripes, noise)
    ours, mean = effective_rate(NUTS(marginalize(potts)), y)
    theirs, their_mean = effective_rate(DiscreteHMCGibbs(NUTS(potts), modified=True), y)
    assert abs(mean - their_mean) < 0.1
    what = f"Effective samples a second, 3 labels on {shape[0]} by {shape[1]} pixels with noise {noise}"
    return Figure(
        what, ours / theirs, "times", detail=f"{short(ours)} against {short(theirs)}", peer="DiscreteHMCGibbs"
    )


def run(bench: Bench) -> Iterator[Figure]:
    import jax

    sys.path.insert(0, str(bench.build / "python"))
    jax.config.update("jax_enable_x64", True)
    chain, mixture, potts = models()
    yield from against_enumeration("Hidden Markov model, 2,000 steps of 4 states", chain, 2000, 5)
    yield from against_enumeration("Mixture, 5,000 rows", mixture, 5000, 0.8)
    small, large = (analysis_seconds(chain, length) for length in (20_000, 200_000))
    detail = f"{short(large)} s for 200,000 steps against {short(small)} s"
    yield Figure("Analysis of a chain ten times as long", large / small, "times", 15, at_most=True, detail=detail)
    for shape, noise in ((4, 60), 1), ((6, 30), 1), ((6, 30), 2):
        yield against_gibbs(potts, shape, noise)
