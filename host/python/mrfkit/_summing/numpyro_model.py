"""A NumPyro model with its discrete sites summed out.

Each call runs the model three times: on shapes, to find its sites; traced, to find the network; and under the caller's
handlers. In that last run the sites that depend on a latent add nothing to the density, and one factor stands for them.
"""

import functools
import itertools
from collections.abc import Callable, Collection, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.extend.core import jaxpr_as_fun
from numpyro import handlers
from numpyro.primitives import _PYRO_STACK, Messenger

from mrfkit._errors import UnsupportedError
from mrfkit._model import Model
from mrfkit._numpyro_distribution import MarkovNetwork
from mrfkit._summing.density import network_of
from mrfkit._summing.framework import Array
from mrfkit._summing.graph import Node
from mrfkit._summing.jax_framework import JAX
from mrfkit._summing.jax_loops import pruned
from mrfkit._summing.jax_reader import given, read
from mrfkit._summing.latents import Latents, listed, moving_support
from mrfkit._summing.network import Backend, Network
from mrfkit._summing.numpyro_sites import Site, Sites, bounds_of, find_sites, of_elements


class Marginalized:
    """Call it as you would the model."""

    def __init__(self, model: Callable[..., Any], sites: list[str] | None, backend: Backend) -> None:
        functools.update_wrapper(self, model, updated=())
        self._model, self._sites, self._backend = model, sites, backend

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(self._model, *args, **kwargs)
        if numpyro.get_mask() is False:  # No density is wanted, as under Predictive.
            return call()
        sites = find_sites(call, self._sites, _fixed_from_outside())
        if not sites.latents:
            return call()
        analysis = _Analysis(call, sites)
        log_z = analysis.staged(lambda network: network.summed(self._backend).log_z * sites.subsampling)
        _refuse_outer_reparam(analysis.dependent)
        with _Hiding(sites, analysis.dependent) as hiding, numpyro.validation_enabled(False):
            key = numpyro.prng_key()  # With one, the latents are drawn, and so is what depends on them.
            with handlers.substitute(data=analysis.lowest if key is None else {}):
                returned = call()
        numpyro.factor(f"{next(iter(sites.latents))}_summed", log_z(hiding.inputs, key))
        return None if analysis.returns_latents else returned

    def describe(self, *args: Any, **kwargs: Any) -> Model:
        """The network that the model has for these arguments. It is the structure alone: every table is all ones."""
        call, found = functools.partial(self._model, *args, **kwargs), []
        _Analysis(call, find_sites(call, self._sites, ())).staged(lambda network: found.append(network.structure()))
        return found[0]

    def _recover(self, key: Array, samples: Mapping[str, Any], *args: Any, **kwargs: Any) -> dict[str, Array]:
        call, found = functools.partial(self._model, *args, **kwargs), []
        sites = find_sites(call, self._sites, ())
        if sites.subsampling != 1 and not sites.inputs.keys() <= samples.keys():
            raise ValueError("the model subsamples; give recover the arguments with which its plates take all the data")
        analysis = _Analysis(call, sites)

        def tables_of(network: Network) -> list[Array]:
            found.append(network.summed(self._backend))
            return found[0].tables

        tables = jax.jit(analysis.staged(tables_of))
        batch, inputs = _in_rows(samples, sites.inputs)
        rows = (jax.tree.map(lambda x, row=row: x[row], inputs) for row in range(int(np.prod(batch))))
        drawn = found[0].draw(map(tables, rows), np.random.default_rng(np.asarray(jax.random.bits(key, (4,)))))
        latents = {name: jnp.asarray(drawn[name], own.dtype) for name, own in sites.latents.items()}

        def deterministic(values: dict[str, Any]) -> dict[str, Any]:
            trace = _trace(call, values, key)[0]
            return {name: trace[name]["value"] for name in analysis.deterministic}

        if analysis.deterministic:
            latents |= jax.lax.map(deterministic, inputs | latents)
        return dict(jax.tree.map(lambda x: x.reshape(batch + x.shape[1:]), latents))


class _Analysis:
    """Its attributes are set by `staged`."""

    dependent: set[str]
    """The latents, and the sites that depend on them."""
    deterministic: list[str]
    """The deterministic ones among those."""
    lowest: dict[str, Array]
    returns_latents: bool

    def __init__(self, call: Callable[[], Any], sites: Sites) -> None:
        self._call, self._sites = call, sites

    def staged(self, use: Callable[[Network], Any]) -> Callable[..., Any]:
        """Analyses the model now. Gives what `use` makes of its network, as a function of the inputs and a key."""
        types = self._sites.inputs, jax.eval_shape(jax.random.key, 0)
        closed, results = jax.make_jaxpr(lambda *x: use(self._network(*x)), return_shape=True)(*types)
        closed, used = pruned(closed)

        def function(inputs: dict[str, Any], key: Array = None) -> Any:
            values = jax.tree.map(lambda own, x: _as_type(x, own), self._sites.inputs, inputs)
            operands = [*jax.tree.leaves(values), jax.random.key(0) if key is None else _typed(key)]
            return jax.tree.structure(results).unflatten(
                jax.jit(jaxpr_as_fun(closed))(*itertools.compress(operands, used))
            )

        return function

    def _network(self, inputs: dict[str, Any], key: Array) -> Network:
        types = self._sites.latents
        latents = Latents({name: own.shape for name, own in types.items()})
        closed, results = jax.make_jaxpr(self._parts, return_shape=True)(types, inputs, key)
        closed, used = pruned(closed)
        variables = {name: latents.node(name, own.dtype) for name, own in types.items()}
        operands = jax.tree.leaves(variables) + [given(x, x.dtype) for x in jax.tree.leaves((inputs, key))]
        parts = jax.tree.structure(results).unflatten(read(closed, [*itertools.compress(operands, used)]))

        if moving := [name for name, support in parts["support"].items() if _is_dependent(support)]:
            raise moving_support(moving)
        log_probs = {name: part for name, part in parts["log_prob"].items() if name in types or part.is_dependent}
        barriers = {
            name: part for name, part in parts["barrier"].items() if _needs_barrier(part, parts["bounds"][name])
        }
        self.deterministic = [name for name, value in parts["deterministic"].items() if _is_dependent(value)]
        self.dependent = {*log_probs, *self.deterministic}
        self.returns_latents = _is_dependent(parts["returned"])
        network = network_of(JAX, latents, parts["bounds"], [*log_probs.items(), *barriers.items()])
        lowest = latents.by_site(np.zeros(latents.count, np.intp))
        with jax.ensure_compile_time_eval():
            self.lowest = {name: jnp.asarray(lowest[name], own.dtype) for name, own in types.items()}
        return network

    def _parts(self, latents: dict[str, Array], inputs: dict[str, Any], key: Array) -> dict[str, Any]:
        trace, returned = _trace(self._call, latents | inputs, key)
        parts: dict[str, Any] = {kind: {} for kind in ("log_prob", "bounds", "barrier", "support", "deterministic")}
        for name, site in trace.items():
            if site["type"] == "deterministic":
                parts["deterministic"][name] = _traced_leaves(site["value"])
            if site["type"] != "sample":
                continue
            distribution, value = site["fn"], site["value"]
            if name in latents:
                distribution = jax.tree.map(_without_gaps, distribution, is_leaf=lambda x: isinstance(x, MarkovNetwork))
                parts["bounds"][name] = [
                    jnp.broadcast_to(x, value.shape) for x in bounds_of(distribution.support) or ()
                ]
                parts["barrier"][name] = jnp.where(of_elements(distribution.support)(value), 0.0, -jnp.inf)
            elif not site["is_observed"] and not distribution.support.is_discrete:
                parts["support"][name] = _traced_leaves(distribution.support)
            scale = (1.0 if site["scale"] is None else site["scale"]) / self._sites.subsampling
            log_prob = distribution.log_prob(value)
            parts["log_prob"][name] = log_prob if isinstance(scale, float) and scale == 1 else scale * log_prob
        return parts | {"returned": _traced_leaves(returned)}


class _Hiding(Messenger):
    """Keeps the dependent sites out of the caller's density, and notes the values of the inputs."""

    def __init__(self, sites: Sites, dependent: Collection[str]) -> None:
        super().__init__()
        self._sites, self._dependent = sites, dependent
        self._names: dict[int, str] = {}  # An outer handler may rename a site.
        self.inputs: dict[str, Any] = {}

    def __enter__(self) -> "_Hiding":
        super().__enter__()
        return self

    def process_message(self, message: Site) -> None:
        name = message.get("name")
        if name in self._sites.inputs:
            self._names[id(message)] = name
            if name in self._dependent:
                message["fn"] = message["fn"].mask(False)
        elif name in self._dependent:
            if message["value"] is None:
                message["kwargs"]["rng_key"] = numpyro.prng_key()
            message["stop"] = True

    def postprocess_message(self, message: Site) -> None:
        if id(message) in self._names:
            self.inputs[self._names.pop(id(message))] = message["value"]


def _trace(call: Callable[[], Any], values: dict[str, Any], key: Array) -> tuple[dict[str, Site], Any]:
    with handlers.block(), handlers.trace() as trace, handlers.substitute(data=values), handlers.seed(rng_seed=key):
        return trace, call()


def _fixed_from_outside() -> set[str]:
    fixing = (handler for handler in _PYRO_STACK if isinstance(handler, handlers.condition | handlers.substitute))
    return {name for handler in fixing for name, value in (handler.data or {}).items() if value is not None}


def _refuse_outer_reparam(dependent: Collection[str]) -> None:
    configs = [handler.config for handler in _PYRO_STACK if isinstance(handler, handlers.reparam)]
    if names := [name for config in configs if isinstance(config, dict) for name in config if name in dependent]:
        raise UnsupportedError(
            f"{listed(names)} depends on a site that is summed out; apply reparam before marginalize"
        )


def _without_gaps(part: Any) -> Any:
    return part._without_gaps() if isinstance(part, MarkovNetwork) else part


def _traced_leaves(tree: Any) -> list[Array]:
    return [leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, jax.core.Tracer)]


def _is_dependent(nodes: list[Node]) -> bool:
    return any(node.is_dependent for node in nodes)


def _needs_barrier(barrier: Node, bounds: list[Node]) -> bool:
    """Whether some values within a site's widest bounds can lie outside its support."""
    return _is_dependent(bounds) or barrier.shape != bounds[0].shape


def _as_type(value: Any, own: jax.ShapeDtypeStruct) -> Array:
    return jnp.broadcast_to(jnp.asarray(value, own.dtype), own.shape)


def _typed(key: Array) -> Array:
    return jax.random.wrap_key_data(jax.random.key_data(key))


def _in_rows(samples: Mapping[str, Any], types: dict[str, Any]) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The leading axes that the samples have beyond their sites' own, and the samples with one axis for those."""
    if missing := [name for name in types if name not in samples]:
        raise ValueError(f"the samples lack {listed(missing)}; give every other unobserved site and every parameter")
    leads = []
    for name in types:
        for own, values in zip(jax.tree.leaves(types[name]), jax.tree.leaves(samples[name]), strict=True):
            lead = np.shape(values)[: max(np.ndim(values) - own.ndim, 0)]
            if lead + own.shape != np.shape(values):
                raise ValueError(
                    f'the samples of "{name}" have the shape {np.shape(values)}, and the site has {own.shape}'
                )
            leads.append(lead)
    batch = np.broadcast_shapes(*leads)

    def in_rows(own: jax.ShapeDtypeStruct, values: Any) -> Any:
        return np.broadcast_to(np.asarray(values, own.dtype), batch + own.shape).reshape(
            int(np.prod(batch)), *own.shape
        )

    return batch, jax.tree.map(in_rows, types, {name: samples[name] for name in types})
