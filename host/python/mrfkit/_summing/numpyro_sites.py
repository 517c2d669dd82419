"""What the analysis must know of a NumPyro model's sites before it traces the density."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from numpyro import handlers
from numpyro.distributions import constraints

from mrfkit._errors import UnsupportedError
from mrfkit._summing.latents import chosen_sites, listed

Site = dict[str, Any]

_NEEDS_A_VALUE = (
    jax.errors.ConcretizationTypeError,
    jax.errors.NonConcreteBooleanIndexError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)


@dataclass(frozen=True)
class Sites:
    latents: dict[str, jax.ShapeDtypeStruct]
    inputs: dict[str, Any]
    """The types of the values that come from outside: the other unobserved sites, parameters and subsamples."""
    subsampling: float
    """The factor by which plates scale the latents."""


def find_sites(call: Callable[[], Any], wanted: Collection[str] | None, fixed: Collection[str]) -> Sites:
    """Runs the model on shapes alone. `fixed` are the sites to which an outer handler gives values."""
    is_finite: dict[str, bool] = {}
    scales: dict[str, float] = {}

    def start(site: Site) -> Any:
        if site["type"] != "sample" or site["is_observed"]:
            return None
        if not site["fn"].support.is_discrete:  # Not all of these can be sampled.
            return jnp.zeros(site["fn"].shape(site["kwargs"]["sample_shape"]))
        if site["name"] not in fixed:
            is_finite[site["name"]] = bounds_of(site["fn"].support) is not None
        return None

    def values() -> dict[str, Any]:
        with handlers.block():
            trace = handlers.trace(handlers.substitute(handlers.seed(call, 0), substitute_fn=start)).get_trace()
        scales.update((name, _subsampling(trace[name], trace)) for name in is_finite)
        return {name: site["value"] for name, site in trace.items() if _is_input(site, fixed)}

    try:
        types = jax.eval_shape(values)
    except _NEEDS_A_VALUE as error:
        if not is_finite:
            raise
        raise UnsupportedError(
            f"after sampling {listed(is_finite)}, the model needs a traced value in Python: in an `if`, an `int`, or "
            "an index of a list or of a numpy array. For a latent, use jnp.where and index a jnp.array; for data, use "
            "numpy"
        ) from error
    names = chosen_sites(is_finite, None if wanted is None else [name for name in wanted if name not in fixed])
    if len({scales[name] for name in names}) > 1:
        raise UnsupportedError(f"{listed(names)} are not all subsampled alike; name those of one plate in `sites`")
    return Sites({name: types.pop(name) for name in names}, types, scales[names[0]] if names else 1)


def _is_input(site: Site, fixed: Collection[str]) -> bool:
    if site["type"] == "plate":
        return len(site["value"]) != int(site["args"][0])
    if site["type"] == "sample":
        return not site["is_observed"] or site["name"] in fixed
    return site["type"] in ("param", "mutable")


def _subsampling(site: Site, trace: dict[str, Site]) -> float:
    frames = [frame for frame in site["cond_indep_stack"] if frame.name in trace]
    return float(math.prod(trace[frame.name]["args"][0] / frame.size for frame in frames))


def of_elements(support: Any) -> Any:
    """The support without the axes that `to_event` gave it."""
    return of_elements(support.base_constraint) if isinstance(support, constraints.independent) else support


def bounds_of(support: Any) -> tuple[Any, Any] | None:
    """The least and the greatest value of each element, if the support is finite."""
    support = of_elements(support)
    if isinstance(support, type(constraints.boolean)):
        return 0, 1
    if isinstance(support, constraints.integer_interval):
        return support.lower_bound, support.upper_bound
    if isinstance(support, constraints.multinomial):
        return 0, jnp.expand_dims(support.upper_bound, -1)
    return None
