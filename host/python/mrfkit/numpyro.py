"""Sums the discrete sites out of a NumPyro model, and offers a Markov network as a distribution."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jax

from mrfkit._numpyro_distribution import MarkovNetwork
from mrfkit._summing.latents import site_names
from mrfkit._summing.network import Backend
from mrfkit._summing.numpyro_model import Marginalized

__all__ = ["Marginalized", "MarkovNetwork", "marginalize", "recover"]


def marginalize(
    model: Callable[..., Any],
    sites: str | Iterable[str] | None = None,
    *,
    backend: str = "auto",
    allow_approximate: bool = False,
    **options: Any,
) -> Marginalized:
    """A model with the same arguments, in which all unobserved discrete sites are summed out, or those in `sites`.

    `backend` and `options` are those of `mrfkit.Session`. A network that is too wide raises TooLargeError when the
    model is called, unless `allow_approximate` is set.
    """
    return Marginalized(model, site_names(sites), Backend(backend, allow_approximate, options))


def recover(
    summed: Marginalized, key: jax.Array, samples: Mapping[str, Any], /, *args: Any, **kwargs: Any
) -> dict[str, jax.Array]:
    """One joint draw of the summed sites for each posterior sample, with the deterministic sites that depend on them.

    The other arguments are the model's. The draws have the leading axes of the samples, such as chain and draw.
    """
    if not isinstance(summed, Marginalized):
        raise TypeError("recover takes the model that marginalize returned")
    if not isinstance(samples, Mapping):
        raise TypeError("recover takes the summed model, then a key, and then a dict of samples")
    return summed._recover(key, samples, *args, **kwargs)
