"""A computation as arrays in which each element knows its scope: the discrete variables that it depends on.

Elements are numbered in C order. A scope may be too large, but is never too small.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mrfkit._arrays import Shape
from mrfkit._cached import cached_property
from mrfkit._summing.framework import Array, Function, Indices, is_known

Scope = tuple[int, ...]
Scopes = NDArray[np.object_]

WIDEST = 64
"""No table can be this wide, so a wider scope keeps only its two ends, for the error message."""


def _union_of(scopes: Iterable[Scope]) -> Scope:
    variables = sorted(set().union(*scopes))
    return tuple(variables if len(variables) <= WIDEST else variables[: WIDEST // 2] + variables[-WIDEST // 2 :])


_union = np.frompyfunc(lambda a, b: a if a is b or not b else _union_of((a, b)) if a else b, 2, 1)
_width = np.frompyfunc(len, 1, 1)
_NO_SCOPE = np.empty((), object)
_NO_SCOPE[()] = ()


def _unions(scopes: Scopes, starts: Indices) -> Scopes:
    """One for each run from a start to the next."""
    runs = zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
    return np.fromiter((_union_of(scopes[first:end]) for first, end in runs), object, len(starts) - 1)


@dataclass(frozen=True)
class Operation:
    """A function of arrays of one shape, element by element."""

    compute: Function
    kind: Literal["add", "linear", "multiply", "divide", "select", "other"] = "other"
    """The operands of "select" are the number of a case, and then the cases."""

    def linear_operands(self, count: int) -> list[range]:
        """It is linear in each of these sets of operands, while the rest stay fixed."""
        if self.kind == "multiply":
            return [range(slot, slot + 1) for slot in range(count)]
        sets = {"add": range(count), "linear": range(count), "divide": range(1), "select": range(1, count)}
        return [sets[self.kind]] if self.kind in sets else []


class Node:
    """Its `scopes`, `widths`, `finest` and `zeros` are flat."""

    value: Array = None
    """The whole array, if it depends on no variable and the framework has computed it."""

    def __init__(self, shape: Shape, dtype: Any) -> None:
        self.shape, self.dtype, self.size = tuple(shape), dtype, math.prod(shape)
        self.is_dependent = False
        self.scopes: Scopes = np.broadcast_to(_NO_SCOPE, self.size)
        self.widths: NDArray[np.uint8] = np.broadcast_to(np.uint8(0), self.size)
        self.finest = self.widths
        """The width of the widest term, once the element is split into the narrowest terms that it is a sum of."""
        self.zeros: NDArray[np.bool_] = np.broadcast_to(False, self.size)
        """Where it is known to be 0."""

    @cached_property
    def elements(self) -> Indices:
        return np.arange(self.size).reshape(self.shape)

    def _depend(self, scopes: Scopes, widths: Any = None, finest: Any = None) -> None:
        self.scopes = scopes
        self.widths = np.asarray(_width(scopes), np.uint8) if widths is None else widths
        self.finest = self.widths if finest is None else np.minimum(finest, self.widths).astype(np.uint8)
        self.is_dependent = bool(self.widths.any())


class Given(Node):
    """Data, or a function of the continuous parameters alone."""

    def __init__(self, value: Array, shape: Shape, dtype: Any, zeros: NDArray[np.bool_] | None = None) -> None:
        super().__init__(shape, dtype)
        self.value = value
        if is_known(value):
            self.zeros = np.ravel(value == 0)
        elif zeros is not None:
            self.zeros = zeros


def known(value: Any, dtype: Any = None) -> Given:
    array = np.asarray(value, dtype)
    return Given(array, array.shape, array.dtype)


class Variables(Node):
    """The values of all variables, in a row."""

    def __init__(self, count: int, dtype: Any) -> None:
        super().__init__((count,), dtype)
        self._depend(np.fromiter(zip(range(count)), object, count))


class Take(Node):
    """Each element is a copy: that with the number `index` in the source with the number `which`."""

    def __init__(self, sources: Sequence[Node], which: Indices, index: Indices, shape: Shape) -> None:
        super().__init__(shape, sources[0].dtype)
        self.sources, self.which, self.index = sources, which, index
        joined = index if len(sources) == 1 else _starts(sources)[which] + index

        def taken(name: str) -> Any:
            arrays = [getattr(source, name) for source in sources]
            return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[joined]

        self.zeros = taken("zeros")
        if any(source.is_dependent for source in sources):
            self._depend(taken("scopes"), taken("widths"), taken("finest"))


def _starts(nodes: Sequence[Node]) -> Indices:
    return np.cumsum([0, *(node.size for node in nodes)])


def numbered(nodes: Sequence[Node]) -> list[Indices]:
    """The numbers of their elements, counting on from one node to the next."""
    return [
        node.elements + start if start else node.elements for node, start in zip(nodes, _starts(nodes), strict=False)
    ]


def take(nodes: Sequence[Node], numbers: Any) -> Node:
    """To move the elements of some nodes, move their `numbered` arrays in the same way, and give the result here."""
    numbers = np.asarray(numbers, np.intp)
    flat = numbers.ravel()
    if flat.size == 0:
        return known(np.zeros(numbers.shape), nodes[0].dtype)
    starts = _starts(nodes)
    which = np.searchsorted(starts, flat, "right") - 1
    index = flat - starts[which]
    sources: dict[Node, int] = {}
    for number, places in by_label(which):
        node, own = nodes[number], index[places]
        if isinstance(node, Take):
            index[places] = node.index[own]
            for inner, some in by_label(node.which[own]):
                which[places[some]] = sources.setdefault(node.sources[inner], len(sources))
        else:
            which[places] = sources.setdefault(node, len(sources))
    if not all(is_known(source.value) for source in sources):
        return Take(list(sources), which, index, numbers.shape)
    values = np.empty(flat.size, nodes[0].dtype)
    for source, (_, places) in zip(sources, by_label(which), strict=True):
        values[places] = source.value.flat[index[places]]
    return known(values.reshape(numbers.shape))


def by_label(labels: NDArray[np.integer[Any]]) -> list[tuple[int, Indices]]:
    """Each label that occurs, in order, with its places."""
    if len(labels) == 0:
        return []
    if labels.min() == labels.max():
        return [(int(labels[0]), np.arange(len(labels)))]
    order = np.argsort(labels, kind="stable")
    return [(int(labels[run[0]]), run) for run in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)]


def spread(node: Node, shape: Shape) -> Node:
    return node if node.shape == tuple(shape) else take([node], np.broadcast_to(node.elements, shape))


class Elementwise(Node):
    def __init__(self, operation: Operation, operands: Sequence[Node], dtype: Any) -> None:
        super().__init__(operands[0].shape, dtype)
        self.operation, self.operands = operation, operands
        self.linear = operation.linear_operands(len(operands))
        for slots in self.linear:
            self.zeros = self.zeros | np.logical_and.reduce([operands[slot].zeros for slot in slots])
        dependent = [operand for operand in operands if operand.is_dependent]
        if not dependent:
            return
        scopes = dependent[0].scopes
        for operand in dependent[1:]:
            scopes = scopes if operand.scopes is scopes else _union(scopes, operand.scopes)
        if self.zeros.any():
            scopes = np.where(self.zeros, _NO_SCOPE, scopes)
        widths = dependent[0].widths if scopes is dependent[0].scopes else None
        self._depend(scopes, widths, self.finest_by_split(slice(None)).min(axis=0) if self.linear else None)

    def finest_by_split(self, elements: Any) -> Indices:
        """A row for each set of `linear`: the width of the terms that splitting those operands would give."""
        widths = np.array([operand.widths[elements] for operand in self.operands], np.intp)
        finest = np.array([operand.finest[elements] for operand in self.operands], np.intp)
        return np.array([finest[slots].max(axis=0) + np.delete(widths, slots, 0).sum(axis=0) for slots in self.linear])


def elementwise(operation: Operation, operands: Sequence[Node], dtype: Any) -> Node:
    """The operands broadcast."""
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    if operation.kind == "select" and is_known(operands[0].value):
        cases = [np.broadcast_to(numbers, shape) for numbers in numbered(operands[1:])]
        return take(operands[1:], np.choose(operands[0].value.astype(np.intp), cases, mode="clip"))
    return Elementwise(operation, [spread(operand, shape) for operand in operands], dtype)


class Sum(Node):
    """The element of `source` with the number columns[i] is added to that with the number targets[i]."""

    def __init__(self, source: Node, columns: Indices, targets: Indices, shape: Shape) -> None:
        super().__init__(shape, source.dtype)
        counted = np.flatnonzero(~source.zeros[columns])
        counted = counted[np.argsort(targets[counted], kind="stable")]
        self.source, self.columns = source, columns[counted]
        self.counts = np.bincount(targets[counted], minlength=self.size)
        self.starts = np.concatenate([[0], np.cumsum(self.counts)])
        self.zeros = self.counts == 0
        if source.is_dependent:
            finest = np.zeros(self.size, np.uint8)
            np.maximum.at(finest, targets[counted], source.finest[self.columns])
            self._depend(_unions(source.scopes[self.columns], self.starts), finest=finest)


def summed(node: Node, axes: Iterable[int]) -> Node:
    axes = {axis % len(node.shape) for axis in axes}
    kept = [1 if axis in axes else length for axis, length in enumerate(node.shape)]
    targets = np.broadcast_to(np.arange(math.prod(kept)).reshape(kept), node.shape)
    shape = tuple(length for axis, length in enumerate(node.shape) if axis not in axes)
    return Sum(node, node.elements.ravel(), targets.ravel(), shape)


def added_at(node: Node, updates: Node, targets: Indices) -> Node:
    """`targets` has the shape of the updates. One that is negative drops its update."""
    own, added = numbered([node, updates])
    both = take([node, updates], np.concatenate([own.ravel(), added[targets >= 0]]))
    return Sum(both, both.elements, np.concatenate([own.ravel(), targets[targets >= 0]]), node.shape)


class Block(Node):
    """Any function, applied at each place in the leading axes. All that goes in may reach all that comes out."""

    def __init__(self, function: Function, operands: Sequence[Node], batch: Shape, core: Shape, dtype: Any) -> None:
        super().__init__((*batch, *core), dtype)
        self.function, self.operands, self.core = function, operands, tuple(core)
        self.operand_cores = [operand.shape[len(batch) :] for operand in operands]
        """An operand's leading axes are those of the batch, or have the length 1."""
        self.operand_rows = [
            np.broadcast_to(np.arange(math.prod(lead)).reshape(lead), batch).ravel()
            for lead in (operand.shape[: len(batch)] for operand in operands)
        ]
        scopes = np.broadcast_to(_NO_SCOPE, math.prod(batch))
        for operand, rows, own in zip(operands, self.operand_rows, self.operand_cores, strict=True):
            if operand.is_dependent:
                starts = np.arange(0, operand.size + 1, math.prod(own))
                scopes = _union(scopes, _unions(operand.scopes, starts)[rows])
        self._depend(np.repeat(scopes, math.prod(core)))


def along(function: Function, operands: Sequence[Node], axes: Sequence[int], shape: Shape, dtype: Any) -> Node:
    """A function that works along some axes, and keeps them or drops them. It gets arrays that are 1 along the rest."""
    whole = operands[0].shape
    axes = sorted(axis % len(whole) for axis in axes)
    order = [axis for axis in range(len(whole)) if axis not in axes] + axes
    batch = tuple(whole[axis] for axis in order[: len(whole) - len(axes)])
    narrow = tuple(length if axis in axes else 1 for axis, length in enumerate(whole))
    core = tuple(shape[axis] for axis in axes) if len(shape) == len(whole) else ()
    rows = [take([operand], operand.elements.transpose(order)) for operand in operands]
    block = Block(lambda *xs: function(*(x.reshape(narrow) for x in xs)).reshape(core), rows, batch, core, dtype)
    return take([block], block.elements.transpose(np.argsort(order))) if core else block


@dataclass(frozen=True)
class Subscript:
    """An index. It is clipped to lie below `count`, and each step moves `stride` elements."""

    node: Node
    stride: int
    count: int


class Lookup(Node):
    """Elements of `source`: those with the numbers `base` if all the subscripts, which are not known, are 0."""

    def __init__(self, source: Node, base: Indices, subscripts: Sequence[Subscript]) -> None:
        super().__init__(base.shape, source.dtype)
        self.source, self.base, self.subscripts = source, base.ravel(), subscripts
        scopes = self.scopes
        if source.is_dependent:
            bases, places = np.unique(self.base, return_inverse=True)
            reached = source.scopes[bases[:, None] + self.reach]
            scopes = _unions(reached.ravel(), np.arange(0, reached.size + 1, len(self.reach)))[places]
        for subscript in subscripts:
            scopes = _union(scopes, subscript.node.scopes)
        self._depend(scopes)

    @property
    def reach(self) -> Indices:
        """All the offsets from `base` that the subscripts can give."""
        return np.ravel(sum(np.ix_(*(np.arange(s.count) * s.stride for s in self.subscripts))))


def lookup(source: Node, base: Indices, subscripts: Iterable[Subscript]) -> Node:
    """The subscripts broadcast to `base`, and may be known."""
    unknown = []
    for subscript in subscripts:
        if is_known(subscript.node.value):
            base = base + subscript.node.value.astype(np.intp).clip(0, subscript.count - 1) * subscript.stride
        else:
            unknown.append(Subscript(spread(subscript.node, base.shape), subscript.stride, subscript.count))
    return Lookup(source, np.asarray(base), unknown) if unknown else take([source], base)


def strides_of(node: Node) -> list[int]:
    return [math.prod(node.shape[axis + 1 :]) for axis in range(len(node.shape))]


def variables_of(nodes: Iterable[Node]) -> Scope:
    return _union_of(scope for node in nodes if node.is_dependent for scope in node.scopes)


def is_computed(nodes: Iterable[Node]) -> bool:
    return all(node.value is not None for node in nodes)


def with_value(node: Node, value: Array) -> Node:
    """For an array that the framework has computed. The analysis keeps what it copies, and where it is 0."""
    if is_known(node.value):
        return node
    if not isinstance(node, Take):
        return Given(value, node.shape, node.dtype, node.zeros)
    node.value = value
    return node
