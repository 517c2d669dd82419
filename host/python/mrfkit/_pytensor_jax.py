"""The Ops under JAX, which can differentiate them by its own rules."""

from typing import Any

import jax.numpy as jnp
from pytensor.link.jax.dispatch import jax_funcify

from mrfkit import _xla
from mrfkit._pytensor import GuardOp, HessianProductOp, LogPartitionOp, ReweighOp


@jax_funcify.register(LogPartitionOp)
def _log_partition(op: LogPartitionOp, **_: Any) -> Any:
    def call(tables: Any, states: Any) -> Any:
        parts, sums = _xla.value_p.bind(jnp.asarray(tables), states, function=op.function, shape=tables.shape)
        return parts[..., 0], sums

    return call


@jax_funcify.register(ReweighOp)
@jax_funcify.register(HessianProductOp)
def _weighted_sum(op: ReweighOp | HessianProductOp, **_: Any) -> Any:
    primitive = _xla.counts_p if isinstance(op, ReweighOp) else _xla.product_p
    return lambda tables, *others: primitive.bind(tables, *others, function=op.function, shape=tables.shape)[0]


jax_funcify.register(GuardOp, lambda op, **_: _xla.guarded)
