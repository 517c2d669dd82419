"""The calls from XLA into the library, and the rules by which JAX differentiates and maps them."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from mrfkit import _core
from mrfkit._arrays import Shape, with_rank
from mrfkit._log_partition import LogPartition

jax.ffi.register_ffi_target("mrfkit_evaluate", _core.xla_evaluate, platform="cpu")
jax.ffi.register_ffi_target("mrfkit_reweigh", _core.xla_reweigh, platform="cpu")
jax.ffi.register_ffi_target("mrfkit_draw", _core.xla_draw, platform="cpu")


def log_z(function: LogPartition, tables: jax.Array, states: jax.Array) -> jax.Array:
    rank = max(tables.ndim, states.ndim)
    return _log_z_p.bind(with_rank(tables, rank), with_rank(states, rank), function=function)


def _primitive(name: str, implementation: Callable[..., jax.Array]) -> Primitive:
    """Its operands have one rank and broadcast along all axes but the last. It gives a number for each item.

    Under vmap, an operand that is not mapped stays shared, so that its gradient is summed inside the library.
    """

    def result_type(*operands: Any, function: LogPartition) -> Any:
        return jax.core.ShapedArray(_batch_of(*operands), operands[0].dtype)

    def mapped(operands: Any, axes: Any, function: LogPartition) -> tuple[jax.Array, int]:
        leading = [
            x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(operands, axes, strict=True)
        ]
        return primitive.bind(*leading, function=function), 0

    primitive = Primitive(name)
    primitive.def_impl(implementation)
    primitive.def_abstract_eval(result_type)
    mlir.register_lowering(primitive, mlir.lower_fun(implementation, multiple_results=False))
    batching.primitive_batchers[primitive] = mapped
    return primitive


def _value(tables: jax.Array, states: jax.Array, *, function: LogPartition) -> jax.Array:
    return _evaluate(function, tables, states, (*tables.shape[:-1], 0))[0]


def _value_and_tangent(primals: Any, tangents: Any, *, function: LogPartition) -> tuple[jax.Array, jax.Array]:
    tables, states = primals
    direction = ad.instantiate_zeros(tangents[0])
    value, sums = _evaluate(function, tables, states, tables.shape)
    if value.shape == tables.shape[:-1]:  # No rows share tables, so each has its own counts.
        return value, jnp.einsum("...i,...i->...", sums, direction)
    return value, _tangent_p.bind(tables, states, sums, direction, function=function)


def _tangent(
    tables: jax.Array, states: jax.Array, sums: jax.Array, direction: jax.Array, *, function: LogPartition
) -> jax.Array:
    """Each row's derivative along the direction. Only forward mode computes it; reverse mode takes its transpose."""
    counts = _evaluate(function, tables, states, (*_batch_of(tables, states), tables.shape[-1]))[1]
    return jnp.broadcast_to(jnp.einsum("...i,...i->...", counts, direction), _batch_of(tables, states, sums, direction))


def _transposed_tangent(
    weights: Any, tables: jax.Array, states: jax.Array, sums: jax.Array, direction: Any, *, function: LogPartition
) -> list[jax.Array | None]:
    """The rows' counts, summed with their weights. `sums` are those for weights of 1."""
    shape = direction.aval.shape
    summed = jax.ShapeDtypeStruct(jnp.broadcast_shapes(sums.shape, shape), sums.dtype)
    counts = _call("mrfkit_reweigh", function, summed, [tables, states, ad.instantiate_zeros(weights)[..., None], sums])
    return [None, None, None, counts.sum([axis for axis, length in enumerate(shape) if length == 1], keepdims=True)]


_log_z_p = _primitive("mrfkit_log_z", _value)
_tangent_p = _primitive("mrfkit_log_z_tangent", _tangent)
ad.primitive_jvps[_log_z_p] = _value_and_tangent
ad.primitive_transposes[_tangent_p] = _transposed_tangent


def _batch_of(*operands: Any) -> Shape:
    return tuple(jnp.broadcast_shapes(*(operand.shape[:-1] for operand in operands)))


def draws(function: LogPartition, key: jax.Array, tables: jax.Array, states: jax.Array, count: int) -> jax.Array:
    """Its shape is the batch's, then `count`, then the variables."""
    batch = _batch_of(tables, states)
    seeds = jax.random.bits(key, (*batch, 2), jnp.uint32)
    samples = jax.ShapeDtypeStruct((*batch, count, states.shape[-1]), jnp.int32)
    return _call("mrfkit_draw", function, samples, [jax.lax.stop_gradient(tables), states, seeds])


def _evaluate(function: LogPartition, tables: jax.Array, states: jax.Array, counts_shape: Shape) -> Any:
    """Log Z, and the counts, which are summed over the axes where their shape has 1."""
    outputs = [jax.ShapeDtypeStruct(shape, tables.dtype) for shape in ((*_batch_of(tables, states), 1), counts_shape)]
    values, counts = _call("mrfkit_evaluate", function, outputs, [tables, states])
    return values[..., 0], counts


def _call(target: str, function: LogPartition, outputs: Any, operands: list[jax.Array]) -> Any:
    rank = max(operand.ndim for operand in operands)
    return jax.ffi.ffi_call(target, outputs, vmap_method="expand_dims")(
        *(with_rank(operand, rank) for operand in operands),
        session=np.int64(function.session._native.keep_for_xla()),
        allow_approximate=function.allow_approximate,
    )
