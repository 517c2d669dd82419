"""Reads a jaxpr into the graph. What depends on no variable is computed on the way, as it was written."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from mrfkit._summing.framework import Array, Function, is_known
from mrfkit._summing.graph import (
    Block,
    Given,
    Node,
    along,
    elementwise,
    is_computed,
    known,
    lookup,
    numbered,
    spread,
    summed,
    take,
    with_value,
)
from mrfkit._summing.jax_framework import JAX, as_known, is_key
from mrfkit._summing.jax_loops import Reader, pruned, scan
from mrfkit._summing.jax_moves import MOVES, Rule, scatter_add, windows
from mrfkit._summing.jax_pointwise import bound, operation_of

_CALLS = {"jit": "jaxpr", "remat2": "jaxpr", "closed_call": "call_jaxpr"}
_ALONG = """
    argmax argmin cumlogsumexp cummax cummin cumprod cumsum reduce_and reduce_max reduce_min reduce_or reduce_prod
    reduce_xor sort top_k
""".split()  # noqa: SIM905


def given(value: Array, dtype: Any) -> Node:
    value = as_known(value)
    return known(value, dtype) if is_known(value) else Given(value, value.shape, dtype)


def read(closed: ClosedJaxpr, operands: Sequence[Node]) -> list[Node]:
    jaxpr = closed.jaxpr
    nodes = {name: given(value, name.aval.dtype) for name, value in zip(jaxpr.constvars, closed.consts, strict=True)}
    nodes.update(zip(jaxpr.invars, operands, strict=True))

    def node_of(atom: Any) -> Node:
        return given(atom.val, atom.aval.dtype) if isinstance(atom, Literal) else nodes[atom]

    for equation in jaxpr.eqns:
        if equation.outvars:
            nodes.update(zip(equation.outvars, _results(equation, [*map(node_of, equation.invars)]), strict=True))
    return [*map(node_of, jaxpr.outvars)]


def traced(function: Function, *operands: Node) -> list[Node]:
    """Reads a function that is written in JAX."""
    closed, used = pruned(jax.make_jaxpr(function)(*(jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands)))
    return read(closed, [*itertools.compress(operands, used)])


def whole(function: Function, *operands: Node) -> list[Node]:
    """For a function of which nothing is known: each result depends on all that goes in."""
    if is_computed(operands):
        return [given(result, result.dtype) for result in JAX.apply(function, *(x.value for x in operands))]
    return _blocks(function, operands, ())


def _blocks(function: Function, operands: Sequence[Node], batch: tuple[int, ...]) -> list[Node]:
    types = jax.eval_shape(function, *(jax.ShapeDtypeStruct(x.shape[len(batch) :], x.dtype) for x in operands))
    return [Block(_only(function, i), operands, batch, own.shape, own.dtype) for i, own in enumerate(types)]


def _only(function: Function, result: int) -> Function:
    return lambda *operands: function(*operands)[result]


def _results(equation: JaxprEqn, operands: list[Node]) -> list[Node]:
    name, types = equation.primitive.name, [atom.aval for atom in equation.outvars]
    if name in _CALLS:
        inner = equation.params[_CALLS[name]]
        return read(inner if hasattr(inner, "consts") else ClosedJaxpr(inner, ()), operands)
    if any(is_key(own.dtype) for own in (*types, *operands)):
        return whole(bound(equation), *operands)
    if all(own.size == 0 for own in types):
        return [known(np.zeros(own.shape), own.dtype) for own in types]
    if not is_computed(operands):
        return _analysed(equation, operands) or whole(bound(equation), *operands)
    are_known = is_known(*(operand.value for operand in operands))
    keeps_zeros = name in ("add", "sub", "neg", "mul", "div", "convert_element_type", "select_n") and not are_known
    is_traceable = name in MOVES or name == "gather" or (keeps_zeros and any(x.zeros.any() for x in operands))
    nodes = _analysed(equation, operands) if is_traceable else None
    if nodes is not None and is_computed(nodes):
        return nodes
    computed = whole(bound(equation), *operands)
    return computed if nodes is None else [with_value(x, own.value) for x, own in zip(nodes, computed, strict=True)]


def _analysed(equation: JaxprEqn, operands: list[Node]) -> list[Node] | None:
    name, parameters, types = equation.primitive.name, equation.params, [atom.aval for atom in equation.outvars]
    if name in _RULES:
        nodes = _RULES[name](*operands, **parameters)
        return [nodes] if isinstance(nodes, Node) else nodes
    if name == "convert_element_type" and operands[0].dtype == types[0].dtype:
        return [take(operands, operands[0].elements)]
    if (operation := operation_of(equation)) is not None:
        return [spread(elementwise(operation, operands, types[0].dtype), types[0].shape)]
    if name in _ALONG:
        axes = parameters.get("axes", [parameters.get("axis", parameters.get("dimension", -1))])
        return [along(_only(bound(equation), i), operands, axes, own.shape, own.dtype) for i, own in enumerate(types)]
    if name in ("cholesky", "eigh", "lu"):
        return _blocks(bound(equation), operands, operands[0].shape[:-2])
    if name == "mrfkit_value" and parameters["shape"][-1] == 0:
        value = functools.partial(equation.primitive.bind, function=parameters["function"], shape=(0,))
        return [_blocks(value, operands, types[0].shape[:-1])[0], known(np.zeros(types[1].shape), types[1].dtype)]
    return None


def _gather(source: Node, indices: Node, *, dimension_numbers: Any, slice_sizes: Any, **parameters: Any) -> Node:
    hidden = (*dimension_numbers.collapsed_slice_dims, *dimension_numbers.operand_batching_dims)
    lengths = tuple(length for axis, length in enumerate(slice_sizes) if axis not in hidden)
    base, subscripts = windows(source, indices, dimension_numbers, lengths)
    found = lookup(source, base, subscripts)
    doubtful = [x for x in subscripts if not (is_known(v := x.node.value) and ((v >= 0) & (v < x.count)).all())]
    if parameters["mode"].name != "FILL_OR_DROP" or not doubtful:
        return found

    def filled(values: Array, *columns: Array) -> Array:
        inside = [(column >= 0) & (column < x.count) for column, x in zip(columns, doubtful, strict=True)]
        return jnp.where(functools.reduce(operator.and_, inside), values, values.dtype.type(parameters["fill_value"]))

    return traced(filled, found, *(x.node for x in doubtful))[0]


def _dot(left: Node, right: Node, *, dimension_numbers: Any, preferred_element_type: Any, **_: Any) -> Node | None:
    """As a sum of products, which loses those with a factor that is known to be 0."""
    dtype = preferred_element_type or left.dtype
    if dtype == np.bool_:
        return None
    arranged = []
    for node, inner, batch in zip((left, right), *dimension_numbers, strict=True):
        free = [axis for axis in range(len(node.shape)) if axis not in (*inner, *batch)]
        arranged.append((node, node.elements.transpose([*batch, *free, *inner]), len(free)))
    (_, rows, row_rank), (_, columns, column_rank) = arranged
    first, inner_rank = len(dimension_numbers[1][0]), len(dimension_numbers[0][0])
    rows = np.expand_dims(rows, tuple(range(first + row_rank, first + row_rank + column_rank)))
    columns = np.expand_dims(columns, tuple(range(first, first + row_rank)))
    [products] = traced(lambda a, b: a.astype(dtype) * b.astype(dtype), take([left], rows), take([right], columns))
    return summed(products, range(-inner_rank, 0))


def _convolution(image: Node, kernel: Node, *, dimension_numbers: Any, **parameters: Any) -> Node | None:
    if parameters["feature_group_count"] * parameters["batch_group_count"] > 1:
        return None
    zero = known(0, image.dtype)
    weights = kernel.elements.transpose(dimension_numbers.rhs_spec)
    layout = {key: parameters[key] for key in ("window_strides", "padding", "lhs_dilation", "rhs_dilation")}
    with jax.enable_x64(True), jax.ensure_compile_time_eval():  # The padding is 0, which is the number of `zero`.
        numbers = numbered([zero, image])[1].transpose(dimension_numbers.lhs_spec).astype(float)
        patches = np.asarray(jax.lax.conv_general_dilated_patches(numbers, weights.shape[2:], **layout))
    operands = take([zero, image], patches), take([kernel], weights.reshape(len(weights), -1))
    [sums] = traced(lambda x, w: jnp.einsum("np...,op->no...", x, w), *operands)
    return take([sums], sums.elements.transpose(np.argsort(dimension_numbers.out_spec)))


def _triangular_solve(matrix: Node, sides: Node, **parameters: Any) -> Node:
    """Each right-hand side is solved by itself."""
    order = (*range(len(sides.shape) - 2), *((-1, -2) if parameters["left_side"] else (-2, -1)))
    shape = (-1, 1) if parameters["left_side"] else (1, -1)

    def solve(a: Array, b: Array) -> list[Array]:
        return [jax.lax.linalg.triangular_solve_p.bind(a, b.reshape(shape), **parameters).ravel()]

    vectors = take([sides], sides.elements.transpose(order))
    [solved] = _blocks(solve, [take([matrix], matrix.elements[..., None, :, :]), vectors], vectors.shape[:-1])
    return take([solved], solved.elements.transpose(order))


def _cond(index: Node, *operands: Node, branches: Any, **parameters: Any) -> list[Node] | None:
    if is_known(index.value):
        return read(branches[int(index.value)], operands)
    cases = zip(*(read(branch, operands) for branch in branches), strict=True)
    return [traced(jax.lax.select_n, index, *results)[0] for results in cases]


_RULES: dict[str, Rule] = MOVES | {
    "cond": _cond,
    "conv_general_dilated": _convolution,
    "dot_general": _dot,
    "gather": _gather,
    "reduce_sum": lambda x, axes, **_: summed(x, axes),
    "scan": functools.partial(scan, Reader(read, traced, whole)),
    "scatter-add": scatter_add,
    "triangular_solve": _triangular_solve,
}
