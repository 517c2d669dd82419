"""Log Z and its derivatives as PyTensor Ops. `_pytensor_jax` and `_pytensor_numba` have their other forms."""

import importlib
import math
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import optdb
from pytensor.compile.ops import TypeCastingOp
from pytensor.gradient import DisconnectedType, grad_not_implemented
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.op import Op
from pytensor.graph.replace import _vectorize_node
from pytensor.graph.rewriting.basic import GraphRewriter

from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, check_last_axes
from mrfkit._log_partition import LogPartition
from mrfkit._snapshot import ModelSnapshot, checked_table, table_parts


class _Differentiable(Op):
    def L_op(self, *arguments: Any) -> Any:
        """What PyTensor 2 calls `pullback`."""
        return self.pullback(*arguments)


class NetworkOp(_Differentiable):
    """Its operands have one rank, and broadcast along all axes but the last. The first is the joined log-tables."""

    __props__ = ("function",)

    def __init__(self, function: LogPartition) -> None:
        self.function = function

    def __str__(self) -> str:
        return type(self).__name__.removesuffix("Op")


class LogPartitionOp(NetworkOp):
    """From log-tables and rows of states to log Z, and to the gradient of its sum, so that one run gives both."""

    def make_node(self, tables: Any, states: Any) -> Apply:
        rank = max(tables.ndim, states.ndim)
        tables = pt.atleast_Nd(pt.cast(tables, "float64"), n=rank)
        states = pt.atleast_Nd(pt.cast(states, "int32"), n=rank)
        batch = (tables.sum(axis=-1) + states.sum(axis=-1)).type.shape
        return Apply(self, [tables, states], [pt.tensor(dtype="float64", shape=batch), tables.type()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        tables, states = map(np.ascontiguousarray, inputs)
        outputs[0][0], outputs[1][0] = self.function._evaluate(tables, states, tables.shape)

    def infer_shape(self, *arguments: Any) -> list[tuple[Any, ...]]:
        shapes = arguments[-1]
        return [pt.broadcast_shape(*(shape[:-1] for shape in shapes), arrays_are_shapes=True), shapes[0]]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        (tables, states), (weights, direction), parts = inputs, gradients, []
        if not isinstance(weights.type, DisconnectedType):
            reweighed = ReweighOp(self.function)(tables, states, weights[..., None], outputs[1])
            parts.append(weights * outputs[1] if tables.ndim == 1 else reweighed)
        if not isinstance(direction.type, DisconnectedType):
            parts.append(HessianProductOp(self.function)(tables, states, pt.ones((1,) * tables.ndim), direction))
        return [sum(parts[1:], parts[0]), DisconnectedType()()]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True, True], [False, False]]


class _WeightedSumOp(NetworkOp):
    """A sum over the rows, down to the shape of the tables."""

    def make_node(self, tables: Any, states: Any, weights: Any, last: Any) -> Apply:
        return Apply(self, [tables, states, pt.cast(weights, "float64"), pt.cast(last, "float64")], [tables.type()])

    def infer_shape(self, *arguments: Any) -> list[tuple[Any, ...]]:
        return [arguments[-1][0]]


class ReweighOp(_WeightedSumOp):
    """Of the counts. The last operand is their sum with weights of 1."""

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        tables, states, weights, sums = inputs
        outputs[0][0] = self.function._reweigh(tables, states, weights, sums, tables.shape)

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        (tables, states, weights, _), [direction] = inputs, gradients
        counts = LogPartitionOp(self.function)(tables + pt.zeros_like(weights), states)[1]
        slopes = (counts * pt.where(pt.isinf(tables), 0, direction)).sum(axis=-1, keepdims=True)
        shared = [axis for axis, is_shared in enumerate(weights.type.broadcastable) if is_shared]
        product = HessianProductOp(self.function)(tables, states, weights, direction)
        return [product, DisconnectedType()(), slopes.sum(shared, keepdims=True), DisconnectedType()()]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True], [False], [True], [False]]


class HessianProductOp(_WeightedSumOp):
    """Of the Hessian's products with the last operand."""

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        tables, states, weights, direction = inputs
        outputs[0][0] = self.function._hessian_product(tables, states, weights, direction, tables.shape)

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        return [grad_not_implemented(self, slot, x, "log Z is differentiable twice") for slot, x in enumerate(inputs)]


@_vectorize_node.register(NetworkOp)
def _vectorize(op: NetworkOp, node: Apply, *batched: Any) -> Apply:
    # The tables are repeated along the new axes, or their gradient would be summed over those too.
    rank = max(operand.ndim for operand in batched)
    tables, *others = aligned = [pt.atleast_Nd(operand, n=rank) for operand in batched]
    added = rank - node.inputs[0].ndim
    leading = [next((x.shape[axis] for x in aligned if not x.type.broadcastable[axis]), 1) for axis in range(added)]
    return op.make_node(pt.broadcast_to(tables, (*leading, *tuple(tables.shape)[added:])), *others)


class GuardOp(_Differentiable, TypeCastingOp):
    """The identity, whose gradient is 0 where it would not be finite."""

    def make_node(self, values: Any) -> Apply:
        return Apply(self, [values], [values.type()])

    def infer_shape(self, *arguments: Any) -> Any:
        return arguments[-1]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        return [self(pt.where(abs(gradients[0]) < math.inf, gradients[0], 0))]


_vectorize_node.register(GuardOp, lambda op, node, values: op.make_node(values))


class _Importing(GraphRewriter):
    """Registers the Ops' forms for a linker when it is first used. Importing that of JAX changes JAX's settings."""

    def __init__(self, linker: str) -> None:
        self.linker = linker

    def apply(self, graph: Any) -> None:
        importlib.import_module(f"mrfkit._pytensor_{self.linker}")


for _linker in ("jax", "numba"):
    optdb.register(f"mrfkit_{_linker}_forms", _Importing(_linker), _linker, position=0)


def join_tables(snapshot: ModelSnapshot, log_tables: Any) -> pt.TensorVariable:
    parts = []
    for values, shape, what in table_parts(*snapshot.table_sizes, log_tables):
        table = pt.as_tensor(values if _is_symbolic(values) else checked_table(values, shape, what))
        check_last_axes(table.type.shape, shape, what)
        if table.dtype.startswith("complex"):
            raise ValueError(f"{what} is not an array of real numbers: its dtype is {table.dtype}")
        batch_rank = table.ndim - len(shape)
        table = pt.specify_shape(table, (None,) * batch_rank + shape) if shape else table
        parts.append(table.reshape((*(table.shape[axis] for axis in range(batch_rank)), math.prod(shape))))
    if any(part.ndim > 1 for part in parts):
        return pt.concat_with_broadcast([pt.atleast_Nd(p, n=max(q.ndim for q in parts)) for p in parts], axis=-1)
    return pt.concatenate(parts) if parts else pt.zeros(0)


def encode(function: LogPartition, evidence: Any) -> pt.TensorVariable:
    if not _is_symbolic(evidence):
        return pt.as_tensor(function._encode(evidence))
    numbers = pt.as_tensor(evidence)
    check_last_axes(numbers.type.shape, (len(function._snapshot.variables),), "the array of states")
    states = numbers.astype("int32")
    return pt.where(pt.isnan(numbers), UNOBSERVED, pt.where(pt.eq(states, numbers), states, NOT_A_STATE)).astype(
        "int32"
    )


def _is_symbolic(values: Any) -> bool:
    return isinstance(values, Variable) or (isinstance(values, list | tuple) and any(map(_is_symbolic, values)))
