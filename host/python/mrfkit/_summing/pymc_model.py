"""A PyMC model with its discrete variables summed out.

What depends on them leaves the new model, and one Potential stands for it. Only a free variable stays, with no density.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray
from pymc.initial_point import make_initial_point_fn
from pymc.logprob.abstract import _logprob
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Variable
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.traversal import graph_inputs

from mrfkit._errors import UnsupportedError
from mrfkit._summing.density import network_of
from mrfkit._summing.graph import Node, spread
from mrfkit._summing.latents import Latents, chosen_sites, listed, moving_support
from mrfkit._summing.network import Backend
from mrfkit._summing.pytensor_framework import PYTENSOR
from mrfkit._summing.pytensor_moves import ShapeDependsOnLatentError
from mrfkit._summing.pytensor_reader import Reader

# The least and the greatest value of each element, from the Op and its inputs. Its density is 0 where they are loose.
_BOUNDS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "BernoulliRV": lambda *_: (0, 1),
    "BetaBinomialRV": lambda op, rng, size, n, *_: (0, n),
    "BinomialRV": lambda op, rng, size, n, p: (0, n),
    "CategoricalRV": lambda op, rng, size, p: (0, p.shape[-1] - 1),
    "DirichletMultinomialRV": lambda op, rng, size, n, a: (0, n[..., None]),
    "DiscreteMarkovChainRV": lambda op, moves, *_: (0, moves.shape[-1] - 1),
    "DiscreteUniformRV": lambda op, rng, size, lower, upper: (lower, upper),
    "HyperGeometricRV": lambda op, rng, size, good, bad, n: (0, n),
    "MultinomialRV": lambda op, rng, size, n, p: (0, n[..., None]),
    "TruncatedRV": lambda op, *inputs: (pt.where(pt.isinf(inputs[-2]), 0, inputs[-2]), inputs[-1]),
    "_MarkovNetworkRV": lambda op, *_: (0, op.function._snapshot.cardinalities - 1),
}


class Marginalized:
    def __init__(self, model: pm.Model, sites: list[str] | None, backend: Backend) -> None:
        discrete = {rv.name: rv for rv in model.free_RVs if not rv.dtype.startswith("float")}
        names = chosen_sites({name: type(rv.owner.op).__name__ in _BOUNDS for name, rv in discrete.items()}, sites)
        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            start = make_initial_point_fn(model=model, return_transformed=False)(0)
        self._values = {rv.name: rv.type(rv.name) for rv in model.free_RVs}
        self._start = {name: np.asarray(start[name], value.dtype) for name, value in self._values.items()}
        self._dims = dict(model.named_vars_to_dims)
        self._latents = latents = Latents({name: self._start[name].shape for name in names})
        nodes = {name: latents.node(name, self._start[name].dtype) for name in names}
        self._reader = Reader(
            {x: (nodes.get(name), self._start[name]) for name, x in self._values.items()}, model.check_bounds
        )
        self._as_values = model.rvs_to_values | {rv: self._values[rv.name] for rv in model.free_RVs}

        self._check_supports(model)
        log_probs = {name: self._read(name, x) for name, x in self._log_probs(model).items()}
        log_probs = {name: node for name, node in log_probs.items() if name in names or node.is_dependent}
        values = {x.name: x for x in model.deterministics}
        values = dict(zip(values, self._of_values(values.values()), strict=True))
        self._deterministic = {name: x for name, x in values.items() if self._sources(x)}
        if batched := [
            rv.name for rv in model.observed_RVs if rv.name in log_probs and "Minibatch" in type(rv.owner.op).__name__
        ]:
            raise UnsupportedError(f"{listed(batched)} has a total_size, and minibatches cannot be summed over")
        bounds = {name: self._bounds(discrete[name]) for name in names}
        self.network = network_of(PYTENSOR, latents, bounds, log_probs.items())
        self._summed = self.network.summed(backend)
        self.model = self._rebuilt(model, {*log_probs, *self._deterministic})
        del self._reader

    def recover(self, trace: Any, random: np.random.Generator) -> Any:
        posterior, latents = trace["posterior"], self._latents.sites
        given = [name for name in self._values if name not in latents]
        if missing := [name for name in given if name not in posterior]:
            raise ValueError(f"the posterior lacks {listed(missing)}")
        batch = posterior.sizes["chain"], posterior.sizes["draw"]
        columns = {name: posterior[name].transpose("chain", "draw", ...).values for name in given}

        def at_each_draw(outputs: Iterable[Any]) -> Any:
            inputs = [self._values[name] for name in columns]
            function = pm.pytensorf.compile(
                inputs, self._given(outputs, columns), on_unused_input="ignore", allow_input_downcast=True
            )
            return (function(*(column[draw] for column in columns.values())) for draw in np.ndindex(batch))

        def by_chain(rows: Any) -> Any:
            return np.reshape(rows, batch + np.shape(rows)[1:])

        drawn = self._summed.draw(at_each_draw(self._summed.tables), random)
        columns |= {name: by_chain(drawn[name]).astype(self._values[name].dtype) for name in latents}
        if self._deterministic:
            results = zip(*at_each_draw(self._deterministic.values()), strict=True)
            columns |= dict(zip(self._deterministic, map(by_chain, results), strict=True))
        recovered = trace.copy()
        for name in (*latents, *self._deterministic):
            own = self._dims.get(name) or [None] * (columns[name].ndim - 2)
            dims = [dim or f"{name}_dim_{axis}" for axis, dim in enumerate(own)]
            labels = zip(dims, columns[name].shape[2:], strict=True)
            coords = {dim: list(self.model.coords.get(dim) or range(length)) for dim, length in labels}
            recovered["posterior"][name] = xarray.DataArray(columns[name], coords, ["chain", "draw", *dims])
        return recovered

    def _of_values(self, variables: Iterable[Any]) -> list[Variable]:
        """As functions of the free variables' values, with the data as they are now."""
        return _frozen(replace_rvs_by_values([pt.as_tensor(x) for x in variables], rvs_to_values=self._as_values))

    def _given(self, outputs: Iterable[Any], values: Any) -> list[Variable]:
        """Only the shapes of the values that are left out can matter, so they become constants."""
        absent = {x: x.type.make_constant(self._start[name]) for name, x in self._values.items() if name not in values}
        return list(clone_replace([pt.as_tensor(x) for x in outputs], absent))

    def _log_probs(self, model: pm.Model) -> dict[str, Variable]:
        rvs = model.basic_RVs
        terms = transformed_conditional_logp(rvs, rvs_to_values=self._as_values, rvs_to_transforms=dict.fromkeys(rvs))
        terms = rewrite_pregrad(_frozen(terms) + self._of_values(model.potentials))
        return dict(zip((x.name for x in rvs + model.potentials), terms, strict=True))

    def _read(self, name: str, variable: Variable) -> Node:
        try:
            return self._reader.read(variable)
        except ShapeDependsOnLatentError:
            raise UnsupportedError(
                f'in "{name}", the length of an array depends on {listed(self._sources(variable))}; use '
                "pm.math.where on an array of a fixed length"
            ) from None

    def _sources(self, variable: Variable) -> list[str]:
        inputs = set(graph_inputs([variable]))
        return [name for name in self._latents.sites if self._values[name] in inputs]

    def _bounds(self, rv: Variable) -> list[Node]:
        ends = self._of_values(_BOUNDS[type(rv.owner.op).__name__](rv.owner.op, *rv.owner.inputs))
        return [spread(self._read(rv.name, end), self._start[rv.name].shape) for end in ends]

    def _check_supports(self, model: pm.Model) -> None:
        for rv in model.free_RVs:
            if (transform := model.rvs_to_transforms[rv]) is not None:
                [free] = self._of_values([transform.forward(rv, *rv.owner.inputs)])
                if self._sources(free) and self._read(rv.name, free).is_dependent:
                    raise moving_support([rv.name])

    def _rebuilt(self, model: pm.Model, dependent: set[str]) -> pm.Model:
        kept = [x for x in model.observed_RVs + model.deterministics + model.potentials if x.name not in dependent]
        free = [rv for rv in model.free_RVs if rv.name not in self._latents.sites]
        observed = [rv for rv in model.observed_RVs if rv.name not in dependent]
        originals = [*free, *kept, *(model.rvs_to_values[rv] for rv in observed)]
        copies = dict(zip(originals, _frozen(originals), strict=True))
        with pm.Model(model=None, check_bounds=model.check_bounds) as summed:
            for dim, labels in model.coords.items():
                summed.add_coord(dim, labels, length=int(model.dim_lengths[dim].eval(mode="FAST_COMPILE")))
            for rv in free:
                if rv.name in dependent:
                    copies[rv].owner.op = _weightless(copies[rv].owner.op)
                transform, start = model.rvs_to_transforms[rv], model.rvs_to_initial_values[rv]
                start = self._start[rv.name] if isinstance(start, Variable) else start
                summed.register_rv(
                    copies[rv],
                    rv.name,
                    dims=self._dims.get(rv.name),
                    default_transform=None,
                    transform=transform,
                    initval=start,
                )
            for rv in observed:
                summed.register_rv(
                    copies[rv], rv.name, dims=self._dims.get(rv.name), observed=copies[model.rvs_to_values[rv]]
                )
            for kind, variables in ((pm.Deterministic, model.deterministics), (pm.Potential, model.potentials)):
                for x in variables:
                    if x.name not in dependent:
                        kind(x.name, copies[x], dims=self._dims.get(x.name))
            if self._latents.sites:
                [log_z] = self._given([self._summed.log_z], {rv.name for rv in free})
                log_z = graph_replace(log_z, {self._values[rv.name]: copies[rv] for rv in free}, strict=False)
                pm.Potential(f"{self._latents.sites[0]}_summed", log_z)
        return summed


def _frozen(variables: list[Variable]) -> list[Variable]:
    """Copies, in which shared arrays are constants."""
    shared = [x for x in graph_inputs(variables) if isinstance(x, SharedVariable) and isinstance(x.type, pt.TensorType)]
    return list(clone_replace(variables, {x: x.type.make_constant(x.get_value()) for x in shared}))


class _Weightless:
    """Mixed into the Op of a random variable, it leaves the draws and the starting point, and takes the density."""

    inline_logprob = False


@_logprob.register(_Weightless)
def _no_density(op: Any, values: Any, *inputs: Any, **_: Any) -> Variable:
    return pt.zeros_like(values[0], pytensor.config.floatX).sum(axis=tuple(range(-op.ndim_supp, 0)))


@functools.cache
def _weightless_type(kind: type) -> type:
    return type(kind.__name__, (_Weightless, kind), {})


def _weightless(op: Any) -> Any:
    twin: Any = object.__new__(_weightless_type(op.__class__))
    vars(twin).update(vars(op))
    return twin
