"""PyTensor's Ops that only move elements, or add them in place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph.basic import Apply
from pytensor.tensor.subtensor import indices_from_subtensor

from mrfkit._summing.framework import is_known
from mrfkit._summing.graph import (
    Node,
    Operation,
    Subscript,
    added_at,
    elementwise,
    lookup,
    numbered,
    spread,
    strides_of,
    take,
)
from mrfkit._summing.pytensor_framework import performed

_IDENTITIES = ("DeepCopyOp", "GuardOp", "ScalarFromTensor", "SpecifyShape", "TensorFromScalar", "ViewOp")
_MOVING_THE_FIRST = ("Alloc", "DimShuffle", "ExtractDiag", "Repeat", "Reshape", "Split")


class ShapeDependsOnLatentError(Exception):
    pass


def moved(node: Apply, operands: list[Node], examples: list[Any]) -> list[Node] | None:
    """None if it is no such Op, or if what it moves is not known."""
    op, name, source = node.op, type(node.op).__name__, operands[0]
    if name in _IDENTITIES:
        return [take([source], source.elements)]
    if isinstance(getattr(op, "scalar_op", None), ps.Second):
        return [spread(take(operands[1:], operands[1].elements), np.broadcast_shapes(source.shape, operands[1].shape))]
    if name in _MOVING_THE_FIRST and is_known(*(x.value for x in operands[1:])):
        copy = op.make_node(node.inputs[0].type.clone(dtype="int64")(), *node.inputs[1:])
        return [take([source], numbers) for numbers in performed(copy, [source.elements, *examples[1:]])]
    if name in ("Join", "MakeVector"):
        has_axis = name == "Join" and not hasattr(op, "axis")  # PyTensor 2 has it as the first operand.
        parts, axis = operands[has_axis:], int(examples[0]) if has_axis else getattr(op, "axis", 0)
        if all(part.dtype == node.outputs[0].dtype for part in parts):
            return [take(parts, np.concatenate(np.atleast_1d(*numbered(parts), [])[:-1], axis))]
    if name in ("Subtensor", "AdvancedSubtensor", "AdvancedSubtensor1"):
        return _indexed(source, _indices(op, operands[1:]))
    if name in ("IncSubtensor", "AdvancedIncSubtensor", "AdvancedIncSubtensor1"):
        return _updated(op, source, operands[1], _indices(op, operands[2:]))
    return None


def _indices(op: Any, operands: Sequence[Node]) -> tuple[Any, ...]:
    """As numpy takes them, but with nodes for those that are not known."""
    values = [x.value[()] if is_known(x.value) else x for x in operands]
    return tuple(indices_from_subtensor(values, getattr(op, "idx_list", None)))


def _has_known_shape(index: Any) -> bool:
    if isinstance(index, slice):
        return not any(isinstance(end, Node) for end in (index.start, index.stop, index.step))
    return not isinstance(index, Node) or index.dtype.kind in "iu"


def _indexed(source: Node, indices: tuple[Any, ...]) -> list[Node]:
    if not all(map(_has_known_shape, indices)):
        raise ShapeDependsOnLatentError
    at_zero = [np.zeros(index.shape, np.intp) if isinstance(index, Node) else index for index in indices]
    subscripts, axis = [], 0
    for slot, index in enumerate(indices):
        if isinstance(index, Node):
            # Numpy shows which element of this index each result takes, if the source holds those numbers.
            shape = (*source.shape[:axis], index.size, *source.shape[axis + 1 :])
            numbers = np.broadcast_to(np.indices(shape, sparse=True)[axis], shape)
            places = numbers[(*at_zero[:slot], index.elements, *at_zero[slot + 1 :])]
            subscripts.append(
                Subscript(
                    take([_wrapped(index, source.shape[axis])], places), strides_of(source)[axis], source.shape[axis]
                )
            )
        axis += 0 if index is None else np.ndim(index) if getattr(index, "dtype", None) == np.bool_ else 1
    return [lookup(source, np.asarray(source.elements[tuple(at_zero)]), subscripts)]


def _wrapped(index: Node, length: int) -> Node:
    """A negative index counts from the end, and one that is out of range is an error."""
    return elementwise(
        Operation(lambda x: pt.arange(length, dtype="int64")[x.ravel()].reshape(x.type.shape)),
        [index],
        np.dtype("int64"),
    )


def _updated(op: Any, source: Node, updates: Node, indices: tuple[Any, ...]) -> list[Node] | None:
    is_known_place = all(_has_known_shape(index) and not isinstance(index, Node) for index in indices)
    if not is_known_place or getattr(op, "ignore_duplicates", False):
        return None
    targets = np.asarray(source.elements[indices])
    if updates.dtype != source.dtype:
        updates = elementwise(Operation(lambda x: pt.cast(x, source.dtype)), [updates], source.dtype)
    if not op.set_instead_of_inc:
        return [added_at(source, spread(updates, targets.shape), targets)]
    own, new = numbered([source, updates])
    own = own.copy()
    own[indices] = new
    return [take([source, updates], own)]
