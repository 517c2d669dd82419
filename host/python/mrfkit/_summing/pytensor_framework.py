"""PyTensor, as the analysis uses it. Every array has a static shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Apply
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.traversal import io_toposort

from mrfkit._arrays import Shape
from mrfkit._log_partition import LogPartition
from mrfkit._pytensor import GuardOp, LogPartitionOp, encode
from mrfkit._summing.framework import Array, Framework, Function, Indices


def performed(node: Apply, operands: Sequence[Any]) -> list[Any]:
    """Runs one node in Python, with nothing to compile."""
    cells = {variable: [None] for variable in node.outputs} | {
        variable: [value] for variable, value in zip(node.inputs, operands, strict=True)
    }
    is_ready = {variable: [cell[0] is not None] for variable, cell in cells.items()}
    with np.errstate(all="ignore"):
        node.op.make_thunk(node, cells, is_ready, [], impl="py")()
    return [cells[variable][0] for variable in node.outputs]


class PyTensorFramework(Framework):
    module = pt

    @property
    def float_type(self) -> Any:
        return np.dtype(pytensor.config.floatX)

    def own_shape(self, array: Array) -> Shape:
        return tuple(array.type.shape)

    def fold(self, function: Function, *known: Array) -> Array:
        result = function(*(pt.constant(np.asarray(array)) for array in known))
        values: dict[Any, Any] = {}
        for node in io_toposort([], [result]):
            operands = [values[x] if x.owner else x.data for x in node.inputs]
            values.update(zip(node.outputs, performed(node, operands), strict=True))
        return np.asarray(values[result] if result.owner else result.data)

    def vectorized(self, function: Function, cores: Sequence[Shape], result: Shape) -> Function:
        def vectorized(*operands: Array) -> Array:
            tensors = [pt.as_tensor(operand) for operand in operands]
            inner = [pt.tensor(dtype=x.dtype, shape=core) for x, core in zip(tensors, cores, strict=True)]
            return vectorize_graph(function(*inner), dict(zip(inner, tensors, strict=True)))

        return vectorized

    def guarded(self, array: Array) -> Array:
        return GuardOp()(array) if array.dtype.startswith("float") else array

    def without_gradient(self, array: Array) -> Array:
        return pytensor.gradient.zero_grad(array)

    def add_columns(self, array: Array, targets: Indices, count: int) -> Array:
        rows = self.own_shape(array)[0]
        return pt.zeros((count, rows), array.dtype)[targets].inc(array.T).T.reshape((rows, count))

    def log_z(self, function: LogPartition, tables: Array) -> Array:
        return LogPartitionOp(function)(pt.as_tensor(tables), encode(function, None))[0]


PYTENSOR = PyTensorFramework()
