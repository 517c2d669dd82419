"""Markov networks in JAX, through XLA's foreign function interface. They work under jit, grad and vmap, on the CPU."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, check_last_axes, whole
from mrfkit._batches import CHAINS
from mrfkit._core import SKIPPED
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._snapshot import ModelSnapshot, checked_table, table_parts
from mrfkit._xla import best_paths, draws, log_z

__all__ = ["chain_decode", "chain_log_partition", "draw", "log_partition"]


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


def chain_log_partition(emissions: Any, transitions: Any, lengths: Any = None, *, tags: Any = None) -> jax.Array:
    """Log Z of each sequence of a linear-chain CRF, differentiable twice. Its gradient in `emissions` is the marginals.

    `emissions` is (..., steps, tags), `transitions[i, j]` is the score from tag i to tag j, and the steps past a
    sequence's length are skipped. With `tags`, only the paths that agree count, and a negative tag is unknown. So the
    log-likelihood is the result with `tags` less the result without.
    """
    return log_z(CHAINS, *_chain_operands(emissions, transitions, lengths, tags))[0]


def chain_decode(emissions: Any, transitions: Any, lengths: Any = None, *, best_count: int | None = None) -> jax.Array:
    """The best tag at each step, and -1 past a sequence's length or where it has no path.

    With `best_count`, an axis before the steps has that many paths, the best first.
    """
    count = 1 if best_count is None else whole(best_count, "best_count", 1, 31)
    paths = best_paths(*_chain_operands(emissions, transitions, lengths, None), count)
    return paths[..., 0, :] if best_count is None else paths


def _chain_operands(emissions: Any, transitions: Any, lengths: Any, tags: Any) -> tuple[jax.Array, jax.Array]:
    emissions, transitions = jnp.asarray(emissions), jnp.asarray(transitions)
    if emissions.ndim < 2 or emissions.shape[-1] == 0:
        raise ValueError(f"emissions have the shape {emissions.shape}, and need axes for the steps and the tags")
    *batch, steps, count = emissions.shape
    check_last_axes(transitions.shape, (count, count), "transitions")
    if lengths is not None and not _is_traced(lengths) and not np.isin(lengths, range(steps + 1)).all():
        raise ValueError(f"lengths must be whole numbers from 0 to {steps}")
    parts = [
        emissions.reshape(*batch, steps * count),
        jnp.zeros(2 * count),
        transitions.reshape(*transitions.shape[:-2], count**2),
    ]
    states = jnp.full(steps, UNOBSERVED) if tags is None else jnp.maximum(jnp.asarray(tags, jnp.int32), UNOBSERVED)
    check_last_axes(states.shape, (steps,), "tags")
    if lengths is not None:
        states = jnp.where(jnp.arange(steps) < jnp.asarray(lengths)[..., None], states, SKIPPED)
    return _end_to_end(parts), states.astype(jnp.int32)


def _join_tables(snapshot: ModelSnapshot, log_tables: Any) -> jax.Array:
    parts = []
    for values, shape, what in table_parts(*snapshot.table_sizes, log_tables):
        table = jnp.asarray(values if _is_traced(values) else checked_table(values, shape, what))
        check_last_axes(table.shape, shape, what)
        if jnp.iscomplexobj(table):
            raise ValueError(f"{what} is not an array of real numbers: its dtype is {table.dtype}")
        parts.append(table.reshape(*table.shape[: table.ndim - len(shape)], math.prod(shape)))
    return _end_to_end(parts) if parts else jnp.zeros(0)


def _end_to_end(parts: list[jax.Array]) -> jax.Array:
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
