"""Reads a PyTensor graph into the graph of scopes. It runs each node on example values, to learn its shape."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.utils import CheckParameterValue
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import io_toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, Elemwise

from mrfkit._pytensor import LogPartitionOp
from mrfkit._summing.framework import Array, Function, is_known
from mrfkit._summing.graph import (
    Block,
    Given,
    Node,
    Operation,
    along,
    elementwise,
    is_computed,
    known,
    summed,
    take,
    with_value,
)
from mrfkit._summing.pytensor_framework import performed
from mrfkit._summing.pytensor_loops import inner_graph, unrolled
from mrfkit._summing.pytensor_moves import ShapeDependsOnLatentError, moved

_KINDS = {
    ps.Add: "add",
    ps.Sub: "linear",
    ps.Neg: "linear",
    ps.Cast: "linear",
    ps.Mul: "multiply",
    ps.TrueDiv: "divide",
}
_SELECT = Operation(lambda case, first, second: pt.switch(case, second, first), "select")
_MULTIPLY = Operation(pt.mul, "multiply")
_ALONG = ("Argmax", "CumOp", "LogSoftmax", "Softmax")
_SHAPING = ("Alloc", "ARange", "Eye", "Nonzero", "Repeat", "Reshape", "Split", "Tri", "Unique")


class Reader:
    def __init__(self, inputs: Mapping[Variable, tuple[Node | None, Any]], checks_parameters: bool) -> None:
        """Each input has an example. It has a node too, unless it is a continuous parameter."""
        self._checks_parameters = checks_parameters
        self._examples = {variable: example for variable, (_, example) in inputs.items()}
        self._nodes = {variable: node or self._given(variable) for variable, (node, _) in inputs.items()}

    def read(self, variable: Variable) -> Node:
        for node in io_toposort(self._nodes.keys(), [variable]):
            if node.outputs[0] not in self._nodes:
                self._nodes.update(zip(node.outputs, self._results(node), strict=True))
        return self._node(variable)

    def _node(self, variable: Variable) -> Node:
        if variable not in self._nodes and isinstance(variable, Constant):
            self._examples[variable], self._nodes[variable] = variable.data, known(variable.data)
        return self._nodes[variable]

    def _given(self, variable: Variable) -> Node:
        example = np.asarray(self._examples[variable])
        is_array = isinstance(variable.type, pt.TensorType | ps.ScalarType)
        value = pt.specify_shape(pt.as_tensor(variable), example.shape) if is_array else variable
        return Given(value, example.shape, example.dtype)

    def _results(self, node: Apply) -> list[Node]:
        op, operands = node.op, [self._node(x) for x in node.inputs]
        examples = [self._examples[x] for x in node.inputs]
        if (inlined := self._inlined(node, operands, examples)) is not None:
            nodes = [self.read(x) for x in inlined]
            self._examples.update(zip(node.outputs, (self._examples[x] for x in inlined), strict=True))
            return nodes
        results = examples[:1] if isinstance(op, CheckAndRaise) else performed(node, examples)
        self._examples.update(zip(node.outputs, results, strict=True))
        if isinstance(op, CheckParameterValue) and self._checks_parameters:
            analysed: list[Node] | None = [self._checked(operands[0], node.inputs[1:])]
        elif isinstance(op, CheckAndRaise):
            return operands[:1]
        elif type(op).__name__ in ("Shape", "Shape_i") or is_known(*(x.value for x in operands)):
            return [known(result) for result in results]
        else:
            analysed = moved(node, operands, examples)
        if not is_computed(operands):
            return analysed or _computed(node, operands, [np.asarray(result) for result in results])
        if analysed is None and isinstance(op, Elemwise) and any(x.zeros.any() for x in operands):
            analysed = _computed(node, operands, results)
        givens = [self._given(x) for x in node.outputs]
        return (
            givens if analysed is None else [with_value(x, own.value) for x, own in zip(analysed, givens, strict=True)]
        )

    def _inlined(self, node: Apply, operands: list[Node], examples: list[Any]) -> list[Variable] | None:
        if is_computed(operands):
            return None
        if isinstance(node.op, OpFromGraph):
            inputs, outputs = inner_graph(node.op)
            return list(clone_replace(outputs, dict(zip(inputs, node.inputs, strict=True)), rebuild_strict=False))
        return unrolled(node, operands, examples) if type(node.op).__name__ == "Scan" else None

    def _checked(self, value: Node, conditions: Sequence[Variable]) -> Node:
        """PyMC makes all elements -inf if one has a bad parameter. Here only that one is, and their sum is the same."""
        for condition in (part for whole in conditions for part in self._conjuncts(whole)):
            rank = len(condition.shape)
            cuts = [
                kept for kept in range(rank, 0, -1) if condition.is_dependent and _fits(condition.shape[:kept], value)
            ]
            choices = [
                elementwise(_SELECT, [_all_after(condition, kept), known(-np.inf, value.dtype), value], value.dtype)
                for kept in cuts or [0]
            ]
            value = min(choices, key=lambda choice: int(choice.widths.sum()))
        return value

    def _conjuncts(self, condition: Variable) -> Iterator[Node]:
        op = condition.owner.op if condition.owner else None
        joins = isinstance(getattr(op, "scalar_op", None), ps.AND) and condition.dtype == "bool"
        if self._node(condition).is_dependent and (joins or type(op).__name__ in ("MakeVector", "ScalarFromTensor")):
            for part in condition.owner.inputs:
                yield from self._conjuncts(part)
        else:
            yield self._node(condition)


def _fits(shape: tuple[int, ...], node: Node) -> bool:
    ends = zip(reversed(shape), reversed(node.shape), strict=False)
    return len(shape) <= len(node.shape) and all(length in (1, whole) for length, whole in ends)


def _all_after(condition: Node, kept: int) -> Node:
    if is_known(condition.value):
        return known(condition.value.all())
    axes = range(kept, len(condition.shape))
    return along(pt.all, [condition], axes, condition.shape[:kept], np.dtype(bool)) if axes else condition


def _cast(node: Node, dtype: Any) -> Node:
    if is_known(node.value):
        return known(node.value, dtype)
    return node if node.dtype == dtype else elementwise(Operation(lambda x: pt.cast(x, dtype), "linear"), [node], dtype)


def _computed(node: Apply, operands: list[Node], results: list[Array]) -> list[Node]:
    op, name = node.op, type(node.op).__name__
    shape, dtype = results[0].shape, results[0].dtype
    if isinstance(op, Elemwise):
        return [_elementwise(op, slot, operands, result.dtype) for slot, result in enumerate(results)]
    if name in ("Dot", "BatchedDot") or (isinstance(op, Blockwise) and type(op.core_op).__name__ == "Dot"):
        return [_product(*(_cast(x, dtype) for x in operands))]
    if isinstance(op, CAReduce) or name in _ALONG:
        axes = range(len(operands[0].shape)) if op.axis is None else np.ravel(op.axis).tolist()
        if isinstance(getattr(op, "scalar_op", None), ps.Add):
            return [summed(_cast(operands[0], dtype), axes)]
        return [along(op, operands, axes, shape, dtype)]
    if isinstance(op, Blockwise):
        batch = shape[: op.batch_ndim(node)]
        return [
            Block(_result(op.core_op, i), operands, batch, x.shape[len(batch) :], x.dtype)
            for i, x in enumerate(results)
        ]
    if isinstance(op, LogPartitionOp):
        return [
            Block(_result(op, 0), operands, shape, (), dtype),
            Block(_result(op, 1), operands, (), results[1].shape, dtype),
        ]
    if name in _SHAPING:
        raise ShapeDependsOnLatentError
    return _opaque(node, operands, results)


def _result(op: Callable[..., Any], slot: int) -> Function:
    return lambda *operands: op(*operands, return_list=True)[slot]


def _elementwise(op: Elemwise, slot: int, operands: list[Node], dtype: Any) -> Node:
    if isinstance(op.scalar_op, ps.Switch):
        condition, second, first = operands
        if condition.dtype != bool:
            condition = (
                known(condition.value != 0)
                if is_known(condition.value)
                else elementwise(Operation(lambda x: pt.neq(x, 0)), [condition], np.dtype(bool))
            )
        return elementwise(_SELECT, [condition, _cast(first, dtype), _cast(second, dtype)], dtype)
    # Narrow integers wrap around, and a float loses its fraction in one.
    is_exact = dtype.kind == "f" or (
        dtype.kind == "i" and dtype.itemsize >= 4 and all(x.dtype.kind != "f" for x in operands)
    )
    kind: Any = _KINDS.get(type(op.scalar_op), "other") if is_exact else "other"
    return elementwise(Operation(_result(op, slot), kind), operands, dtype)


def _product(left: Node, right: Node) -> Node:
    """As numpy's matmul."""
    rows = left.elements[..., None, :] if len(right.shape) > 1 and len(left.shape) > 1 else left.elements
    columns = right.elements.swapaxes(-1, -2) if len(right.shape) > 1 else right.elements
    if len(right.shape) > 1 and len(left.shape) > 1:
        columns = columns[..., None, :, :]
    return summed(elementwise(_MULTIPLY, [take([left], rows), take([right], columns)], left.dtype), [-1])


def _opaque(node: Apply, operands: list[Node], results: list[Array]) -> list[Node]:
    """For an Op of which nothing is known: each result depends on all that goes in."""
    slots = [slot for slot, operand in enumerate(operands) if not is_known(operand.value)]

    def constant(slot: int) -> Variable:
        value = operands[slot].value
        return node.inputs[slot].type.make_constant(value[()] if value.dtype == object else value)

    def result(number: int, *arrays: Array) -> Array:
        given = dict(zip(slots, arrays, strict=True))
        inputs = [given[slot] if slot in given else constant(slot) for slot in range(len(operands))]
        return pt.as_tensor(node.op.make_node(*inputs).outputs[number])

    unknown = [operands[slot] for slot in slots]
    return [Block(functools.partial(result, i), unknown, (), x.shape, x.dtype) for i, x in enumerate(results)]
