"""Markov networks in JAX, through XLA's foreign function interface. They work under jit, grad and vmap, on the CPU."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from mrfkit import _core
from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, check_last_axes, with_rank
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._snapshot import ModelSnapshot, checked_table

__all__ = ["draw", "log_partition"]

jax.ffi.register_ffi_target("mrfkit_evaluate", _core.xla_evaluate, platform="cpu")
jax.ffi.register_ffi_target("mrfkit_draw", _core.xla_draw, platform="cpu")


def log_partition(
    model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> jax.Array:
    """Log Z given the evidence, differentiable once in `log_tables`.

    The arguments are those of `mrfkit.LogPartition`, and arrays among them may be traced. A traced log-value that
    is invalid gives NaN, from which a sampler recovers.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    return _log_z(function, _join_tables(function._snapshot, log_tables), _encode(function, evidence))


def draw(
    key: jax.Array, model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> jax.Array:
    """For each item of the batch, a row of states that keeps the evidence and draws all the rest.

    A row is all -1 where the evidence is impossible.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    tables = _join_tables(function._snapshot, log_tables)
    return _draws(function, key, tables, _encode(function, evidence), 1)[..., 0, :]


def _join_tables(snapshot: ModelSnapshot, log_tables: Any) -> jax.Array:
    parts = []
    for values, shape, what in snapshot.table_parts(log_tables):
        table = jnp.asarray(values if _is_traced(values) else checked_table(values, shape, what))
        check_last_axes(table.shape, shape, what)
        if jnp.iscomplexobj(table):
            raise ValueError(f"{what} is not an array of real numbers: its dtype is {table.dtype}")
        parts.append(table.reshape(*table.shape[: table.ndim - len(shape)], math.prod(shape)))
    if not parts:
        return jnp.zeros(0)
    batch = jnp.broadcast_shapes(*(part.shape[:-1] for part in parts))
    spread = [jnp.broadcast_to(part, (*batch, part.shape[-1])) for part in parts]
    return jnp.concatenate(spread, axis=-1, dtype=float)


def _encode(function: LogPartition, evidence: Any) -> jax.Array:
    if not _is_traced(evidence):
        return jnp.asarray(function._encode(evidence))
    if hasattr(evidence, "items"):
        raise TypeError("evidence that is traced must be an array of state numbers, not a mapping")
    numbers = jnp.asarray(evidence)
    check_last_axes(numbers.shape, (len(function._snapshot.variables),), "the array of states")
    states = numbers.astype(jnp.int32)
    return jnp.where(jnp.isnan(numbers), UNOBSERVED, jnp.where(states == numbers, states, NOT_A_STATE))


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _log_z(function: LogPartition, tables: jax.Array, states: jax.Array) -> jax.Array:
    return _evaluate(function, tables, states, 0)[0]


@_log_z.defjvp
def _log_z_jvp(function: LogPartition, primals: Any, tangents: Any) -> tuple[jax.Array, jax.Array]:
    tables, states = primals
    value, counts = _evaluate(function, tables, states, tables.shape[-1])
    return value, jnp.einsum("...i,...i->...", counts, tangents[0])


def _draws(function: LogPartition, key: jax.Array, tables: jax.Array, states: jax.Array, count: int) -> jax.Array:
    """Its shape is the batch's, then `count`, then the variables."""
    batch = jnp.broadcast_shapes(tables.shape[:-1], states.shape[:-1])
    seeds = jax.random.bits(key, (*batch, 2), jnp.uint32)
    samples = jax.ShapeDtypeStruct((*batch, count, states.shape[-1]), jnp.int32)
    return _call("mrfkit_draw", function, samples, [jax.lax.stop_gradient(tables), states, seeds])


def _evaluate(function: LogPartition, tables: jax.Array, states: jax.Array, gradient_length: int) -> Any:
    batch = jnp.broadcast_shapes(tables.shape[:-1], states.shape[:-1])
    outputs = [jax.ShapeDtypeStruct(shape, tables.dtype) for shape in (batch, (*batch, gradient_length))]
    return _call("mrfkit_evaluate", function, outputs, [tables, states])


def _call(target: str, function: LogPartition, outputs: Any, operands: list[jax.Array]) -> Any:
    rank = max(operand.ndim for operand in operands)
    return jax.ffi.ffi_call(target, outputs, vmap_method="expand_dims")(
        *(with_rank(operand, rank) for operand in operands),
        session=np.int64(function.session._native.keep_for_xla()),
        allow_approximate=function.allow_approximate,
    )


def _is_traced(values: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))
