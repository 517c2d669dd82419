"""A Markov network as a PyMC distribution."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions import Discrete
from pymc.logprob.abstract import _logprob
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import explicit_graph_inputs
from pytensor.tensor.random.op import RandomVariable

from mrfkit._arrays import UNOBSERVED, Floats, States, floats
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._pytensor import LogPartitionOp, encode, join_tables
from mrfkit._session import Session


class _MarkovNetworkRV(RandomVariable):
    __props__ = (*RandomVariable.__props__, "function", "sums_missing")
    name = "markov_network"
    signature = "(entries),(variables)->(variables)"
    dtype = "int64"
    _print_name = ("MarkovNetwork", "\\operatorname{MarkovNetwork}")

    def __init__(self, function: LogPartition, sums_missing: bool, **props: Any) -> None:
        self.function = function
        self.sums_missing = sums_missing
        super().__init__(**props)

    def rng_fn(self, random: np.random.Generator, tables: Floats, states: States, size: Any) -> States:
        batch = np.broadcast_shapes(tables.shape[:-1], states.shape[:-1]) if size is None else size
        return self.function._draw(floats(tables, "log_tables"), np.ascontiguousarray(states), random, batch)


class MarkovNetwork(Discrete):
    """Rows with a state number for each variable. Observed entries that are -1, NaN or masked are summed out.

    After the name, the arguments are those of `log_partition`. With `evidence`, the distribution is conditional on it,
    so that predictive sampling draws whatever was summed out.
    """

    rv_type = _MarkovNetworkRV

    def __new__(cls, name: str, model: Model | Session, *args: Any, observed: Any = None, **kwargs: Any) -> Any:
        if observed is not None:  # PyMC would impute what is NaN or masked, and round what is no whole number.
            function = LogPartition(model, allow_approximate=True)
            observed = encode(function, observed) if isinstance(observed, Variable) else function._encode(observed)
        # A sampler that moves a free variable must not be let into -1.
        return super().__new__(cls, name, model, *args, observed=observed, _sums_missing=observed is not None, **kwargs)

    @classmethod
    def dist(
        cls,
        model: Model | Session,
        log_tables: Any,
        evidence: Any = None,
        *,
        allow_approximate: bool = False,
        _sums_missing: bool = True,
        **kwargs: Any,
    ) -> pt.TensorVariable:
        function = LogPartition(model, allow_approximate=allow_approximate)
        parameters = [join_tables(function._snapshot, log_tables), encode(function, evidence)]
        return super().dist(parameters, function=function, sums_missing=_sums_missing, **kwargs)

    @classmethod
    def rv_op(cls, *parameters: Any, function: LogPartition, sums_missing: bool, **kwargs: Any) -> pt.TensorVariable:
        return _MarkovNetworkRV(function, sums_missing)(*parameters, **kwargs)

    def support_point(rv: Any, size: Any, tables: Any, evidence: Any) -> pt.TensorVariable:
        return pt.zeros_like(rv) + pt.maximum(evidence, 0)


@_logprob.register(_MarkovNetworkRV)
def _log_probability(
    op: _MarkovNetworkRV, values: Any, rng: Any, size: Any, tables: Any, evidence: Any, **_: Any
) -> Any:
    # log P(value | evidence) = log Z(value and evidence) - log Z(evidence)
    [value], log_z = values, LogPartitionOp(op.function)
    has_gaps = op.sums_missing or not list(explicit_graph_inputs([value]))  # As after pm.observe.
    states, normaliser = encode(op.function, value), log_z(tables, evidence)[0]
    outside = (states < (UNOBSERVED if has_gaps else 0)) | (states >= op.function._snapshot.cardinalities)
    together = pt.where(outside | pt.eq(states, UNOBSERVED), evidence, states)
    is_refused = outside | (pt.neq(evidence, UNOBSERVED) & pt.neq(evidence, together))
    if has_gaps:
        log_measure = log_z(tables, together)[0]
        return pt.where(is_refused.any(axis=-1) | pt.eq(log_measure, -np.inf), -np.inf, log_measure - normaliser)
    # A term for each factor, so that `marginalize` can see the network.
    firsts, scopes, strides = op.function._snapshot.entry_layout
    entries = firsts + (pt.maximum(together, 0)[..., scopes] * strides).sum(axis=-1)
    rank = max(entries.ndim, tables.ndim)
    terms = pt.take_along_axis(pt.atleast_Nd(tables, n=rank), pt.atleast_Nd(entries, n=rank), axis=-1)
    if (weights := op.function._snapshot.factor_weights) is not None:
        terms = terms * pt.where(pt.eq(terms, -np.inf), 1, weights)
    barriers = pt.where(is_refused, -np.inf, 0.0)
    return terms.sum(axis=-1) + barriers.sum(axis=-1) - pt.where(pt.eq(normaliser, -np.inf), 0, normaliser)
