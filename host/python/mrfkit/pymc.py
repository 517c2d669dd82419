"""Sums the discrete variables out of a PyMC model, and offers Markov networks as an Op and as a distribution."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._pymc_distribution import MarkovNetwork
from mrfkit._pytensor import LogPartitionOp, encode, join_tables
from mrfkit._session import Session
from mrfkit._summing.latents import site_names
from mrfkit._summing.network import Backend
from mrfkit._summing.pymc_model import Marginalized

__all__ = ["MarkovNetwork", "describe", "log_partition", "marginalize", "recover"]


def marginalize(
    model: pm.Model,
    sites: str | Iterable[Any] | None = None,
    *,
    backend: str = "auto",
    allow_approximate: bool = False,
    **options: Any,
) -> pm.Model:
    """A new model, in which all free discrete variables are summed out, or those in `sites`.

    It holds the data as they are now. `backend` and `options` are those of `mrfkit.Session`. A network that is too wide
    raises TooLargeError, unless `allow_approximate` is set.
    """
    marginalized = Marginalized(model, site_names(sites), Backend(backend, allow_approximate, options))
    marginalized.model._marginalized = marginalized
    return marginalized.model


def recover(summed: pm.Model, trace: Any, *, random_seed: int | np.random.Generator | None = None) -> Any:
    """A copy of the trace, whose posterior has one joint draw of the summed variables for each of its draws.

    The deterministics that depend on them are there too, so the original model can take it for predictions.
    """
    return _marginalized(summed).recover(trace, np.random.default_rng(random_seed))


def describe(summed: pm.Model) -> Model:
    """The network that was summed out. It is the structure alone: every table is all ones."""
    return _marginalized(summed).network.structure()


def log_partition(
    model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> pt.TensorVariable:
    """Log Z given the evidence, differentiable twice in `log_tables`.

    The arguments are those of `mrfkit.LogPartition`, and arrays among them may be symbolic. A symbolic log-value
    that turns out to be invalid gives NaN, from which a sampler recovers.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    return LogPartitionOp(function)(join_tables(function._snapshot, log_tables), encode(function, evidence))[0]


def _marginalized(summed: pm.Model) -> Marginalized:
    marginalized = getattr(summed, "_marginalized", None)
    if not isinstance(marginalized, Marginalized):
        raise TypeError("give the model that marginalize returned")
    return marginalized
