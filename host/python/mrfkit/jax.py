"""Markov networks in JAX, through XLA's foreign function interface. They work under jit, grad and vmap, on the CPU."""

import math
from typing import Any

import jax
import jax.numpy as jnp

from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, check_last_axes
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._snapshot import ModelSnapshot, checked_table
from mrfkit._xla import draws, log_z

__all__ = ["draw", "log_partition"]


def log_partition(
    model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> jax.Array:
    """Log Z given the evidence, differentiable twice in `log_tables`.

    The arguments are those of `mrfkit.LogPartition`, and arrays among them may be traced. A traced log-value that
    is invalid gives NaN, from which a sampler recovers.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    return log_z(function, _join_tables(function._snapshot, log_tables), _encode(function, evidence))[0]


def draw(
    key: jax.Array, model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> jax.Array:
    """For each item of the batch, a row of states that keeps the evidence and draws all the rest.

    A row is all -1 where the evidence is impossible.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    return draws(function, key, _join_tables(function._snapshot, log_tables), _encode(function, evidence), 1)[..., 0, :]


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


def _is_traced(values: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))
