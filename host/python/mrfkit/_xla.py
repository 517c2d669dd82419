"""The calls from XLA into the library, and the rules by which JAX differentiates and maps them.

There are four primitives. With c a row's counts and H their covariance:
  value    log Z of each row, and the sum of c
  slope    c . direction, for each row
  counts   the sum of weight * c
  product  the sum of weight * H direction
Their operands have one rank, and broadcast along all axes but the last. A sum runs over the axes where `shape` has 1,
so the gradient of tables that rows share is added up in the library. `sums` spares a run where all weights are equal.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from mrfkit import _core
from mrfkit._arrays import Shape, batch_of, with_rank
from mrfkit._batches import CHAINS, BatchedFunction

Array: TypeAlias = jax.Array


@cache
def _register() -> None:
    """XLA takes a type only once its backend has started, and after that users can no longer set the devices."""
    jax.devices("cpu")
    jax.ffi.register_ffi_type("mrfkit_call", {key: _core.xla_targets[key] for key in ("type_id", "type_info")})
    for name in ("evaluate", "reweigh", "hessian_product", "draw", "decode"):
        stages = {"instantiate": _core.xla_targets["instantiate"], "execute": _core.xla_targets[name]}
        jax.ffi.register_ffi_target(f"mrfkit_{name}", stages, platform="cpu")


def log_z(function: BatchedFunction, tables: Array, states: Array) -> tuple[Array, Array]:
    """Log Z, and what rounding to the tables' type took from it."""
    rank = max(tables.ndim, states.ndim)
    tables, states = with_rank(tables, rank), with_rank(states, rank)
    parts = value_p.bind(tables, states, function=function, shape=(*tables.shape[:-1], 0))[0]
    return parts[..., 0], parts[..., 1]


def draws(function: BatchedFunction, key: Array, tables: Array, states: Array, count: int) -> Array:
    """Its shape is the batch's, then `count`, then the variables."""
    batch = batch_of(tables, states)
    seeds = jax.random.bits(key, (*batch, 2), jnp.uint32)
    samples = jax.ShapeDtypeStruct((*batch, count, states.shape[-1]), jnp.int32)
    operands = [with_rank(x, seeds.ndim) for x in (jax.lax.stop_gradient(tables), states, seeds)]
    return _draw_p.bind(*operands, function=function, shape=samples.shape)[0]


def best_paths(tables: Array, states: Array, count: int) -> Array:
    """Of padded chains. Its shape is the batch's, then `count`, then the steps."""
    shape = (*batch_of(tables, states), count, states.shape[-1])
    operands = [with_rank(x, len(shape) - 1) for x in (jax.lax.stop_gradient(tables), states)]
    return _decode_p.bind(*operands, function=CHAINS, shape=shape)[0]


def _call(target: str, function: BatchedFunction, shapes: list[Shape], *operands: Array, dtype: Any = None) -> Any:
    number = function._native.number_for_xla()
    types = tuple(jax.ShapeDtypeStruct(shape, dtype or operands[0].dtype) for shape in shapes)
    key = target, types, number, function.allow_approximate
    return function._compiled_calls.setdefault(key, jax.jit(partial(_ffi_call, *key)))(*operands)


def _ffi_call(target: str, types: Any, session: int, allow_approximate: bool, *operands: Array) -> Any:
    _register()
    call = jax.ffi.ffi_call(f"mrfkit_{target}", list(types))
    return call(*operands, session=np.int64(session), allow_approximate=allow_approximate)


def _primitive(name: str, implementation: Callable[..., list[Array]], keeps_shared: bool = False) -> Primitive:
    def result_types(*operands: Any, **parameters: Any) -> Any:
        types = jax.eval_shape(partial(implementation, **parameters), *operands)
        return [jax.core.ShapedArray(result.shape, result.dtype) for result in types]

    def mapped(operands: Any, axes: Any, function: BatchedFunction, shape: Shape) -> Any:
        leading = [
            x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(operands, axes, strict=True)
        ]
        size = len(leading[0]) if keeps_shared and shape[-1] == 0 else batch_of(*leading)[0]
        results = primitive.bind(*leading, function=function, shape=(size, *shape))
        return [jnp.broadcast_to(x, (batch_of(*leading)[0], *x.shape[1:])) for x in results], [0] * len(results)

    def lowered(context: Any, *operands: Any, function: BatchedFunction, shape: Shape) -> Any:
        if not context.module_context.lowering_parameters.for_export:  # An export can hold no Python object.
            context.module_context.add_keepalive(function)  # Until it is compiled, and holds the session itself.
        return mlir.lower_fun(implementation)(context, *operands, function=function, shape=shape)

    primitive = Primitive(f"mrfkit_{name}")
    primitive.multiple_results = True
    primitive.def_impl(implementation)
    primitive.def_abstract_eval(result_types)
    mlir.register_lowering(primitive, lowered, cacheable=False)
    batching.primitive_batchers[primitive] = mapped
    return primitive


def _value(tables: Array, states: Array, *, function: BatchedFunction, shape: Shape) -> Any:
    batch = np.broadcast_shapes(batch_of(tables, states), shape[:-1])
    return _call("evaluate", function, [(*batch, 2), shape], tables, states)


def _slope(
    tables: Array, states: Array, sums: Array, direction: Array, *, function: BatchedFunction, shape: Shape
) -> Any:
    """Only forward mode computes it; reverse mode takes its transpose."""
    counts = _value(tables, states, function=function, shape=(*batch_of(tables, states), tables.shape[-1]))[1]
    return [jnp.broadcast_to(_dot(counts, tables, direction), shape)]


def _summed(target: str, *operands: Array, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, weights, last = operands
    batch = np.broadcast_shapes(batch_of(*operands), shape[:-1])
    return _call(target, function, [shape], tables, states, jnp.broadcast_to(weights, (*batch, 1)), last)


def _assignments(target: str, *operands: Array, function: BatchedFunction, shape: Shape) -> Any:
    return _call(target, function, [shape], *operands, dtype=jnp.int32)


value_p = _primitive("value", _value, keeps_shared=True)
_slope_p = _primitive("slope", _slope)
counts_p = _primitive("counts", partial(_summed, "reweigh"))
product_p = _primitive("product", partial(_summed, "hessian_product"))
_draw_p = _primitive("draw", partial(_assignments, "draw"))
_decode_p = _primitive("decode", partial(_assignments, "decode"))


def _dot(counts: Array, tables: Array, direction: Array) -> Array:
    """Where a table is zero, its log has no finite derivative."""
    return jnp.sum(counts * jnp.where(tables == -jnp.inf, 0, direction), axis=-1, keepdims=True)


def _product(
    function: BatchedFunction, tables: Array, states: Array, weights: Any, direction: Array, shape: Shape
) -> Any:
    weights = with_rank(jnp.asarray(weights, tables.dtype), tables.ndim)
    return product_p.bind(tables, states, weights, direction, function=function, shape=shape)[0]


def _value_jvp(primals: Any, tangents: Any, *, function: BatchedFunction, shape: Shape) -> Any:
    tables, states = primals
    direction = ad.instantiate_zeros(tangents[0])
    parts, sums = value_p.bind(tables, states, function=function, shape=(*shape[:-1], tables.shape[-1]))
    if sums.shape[:-1] == parts.shape[:-1]:  # Each row has its own counts.
        slope = _dot(sums, tables, direction)
    else:
        operands = tables, states, jax.lax.stop_gradient(sums), direction
        [slope] = _slope_p.bind(*operands, function=function, shape=(*parts.shape[:-1], 1))
    curve = _product(function, tables, states, 1, direction, shape) if shape[-1] > 0 else jnp.zeros(shape, sums.dtype)
    return [parts, sums[..., : shape[-1]]], [jnp.concatenate([slope, jnp.zeros_like(slope)], axis=-1), curve]


def _slope_jvp(primals: Any, tangents: Any, *, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, sums, direction = primals
    bind = partial(_slope_p.bind, tables, states, sums, function=function, shape=shape)
    [change] = bind(ad.instantiate_zeros(tangents[3]))
    if type(tangents[0]) is not ad.Zero:
        products = _product(function, tables, states, 1, direction, (*shape[:-1], tables.shape[-1]))
        change += _dot(products, tables, tangents[0])
    return bind(direction), [change]


def _counts_jvp(primals: Any, tangents: Any, *, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, weights, sums = primals
    bind = partial(counts_p.bind, tables, states, function=function, shape=shape)
    [change] = bind(ad.instantiate_zeros(tangents[2]), sums)
    if type(tangents[0]) is not ad.Zero:
        change += _product(function, tables, states, weights, tangents[0], shape)
    return bind(weights, sums), [change]


def _product_jvp(primals: Any, tangents: Any, *, function: BatchedFunction, shape: Shape) -> Any:
    if type(tangents[0]) is not ad.Zero:
        raise NotImplementedError("log Z is differentiable twice")
    tables, states, weights, direction = primals
    product = partial(_product, function, tables, states, shape=shape)
    _, _, new_weights, new_direction = map(ad.instantiate_zeros, tangents)
    return [product(weights, direction)], [product(weights, new_direction) + product(new_weights, direction)]


def _sum_to(values: Array, shape: Shape) -> Array:
    return values.sum([axis for axis, length in enumerate(shape) if length == 1], keepdims=True)


def _slope_transpose(cotangents: Any, *operands: Any, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, sums, direction = operands
    operands = tables, states, ad.instantiate_zeros(cotangents[0]), sums
    [counts] = counts_p.bind(*operands, function=function, shape=np.broadcast_shapes(sums.shape, direction.aval.shape))
    return [None, None, None, _sum_to(counts, direction.aval.shape)]


def _counts_transpose(cotangents: Any, *operands: Any, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, weights, sums = operands
    direction = ad.instantiate_zeros(cotangents[0])
    rows = (*batch_of(tables, states, weights.aval, direction), 1)
    [slopes] = _slope_p.bind(tables, states, sums, direction, function=function, shape=rows)
    return [None, None, _sum_to(slopes, weights.aval.shape), None]


def _product_transpose(cotangents: Any, *operands: Any, function: BatchedFunction, shape: Shape) -> Any:
    tables, states, weights, direction = operands
    cotangent = ad.instantiate_zeros(cotangents[0])
    if ad.is_undefined_primal(direction):
        return [None, None, None, _product(function, tables, states, weights, cotangent, direction.aval.shape)]
    rows = (*batch_of(tables, states, weights.aval, direction, cotangent), tables.shape[-1])
    slopes = _dot(_product(function, tables, states, 1, direction, rows), tables, cotangent)
    return [None, None, _sum_to(slopes, weights.aval.shape), None]


ad.primitive_jvps.update({value_p: _value_jvp, _slope_p: _slope_jvp, counts_p: _counts_jvp, product_p: _product_jvp})
ad.primitive_transposes.update({_slope_p: _slope_transpose, counts_p: _counts_transpose, product_p: _product_transpose})


def _finite_part(values: Array) -> Array:
    return jnp.where(jnp.isfinite(values), values, 0)


# It counts as linear, and as its own transpose, so that it serves forward and reverse mode alike.
_finite_part_p = Primitive("mrfkit_finite_part")
_finite_part_p.def_impl(_finite_part)
_finite_part_p.def_abstract_eval(lambda values: values)
mlir.register_lowering(_finite_part_p, mlir.lower_fun(_finite_part, multiple_results=False))
batching.defvectorized(_finite_part_p)
ad.deflinear(_finite_part_p, lambda cotangent: [_finite_part_p.bind(cotangent)])

guarded = jax.custom_jvp(lambda values: values)
"""The identity, whose derivative is 0 where it would not be finite."""
guarded.defjvp(lambda values, tangents: (guarded(*values), _finite_part_p.bind(*tangents)))
