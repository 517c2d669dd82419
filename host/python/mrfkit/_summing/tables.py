"""Evaluates terms for every assignment of their scopes.

The work starts from the elements that are wanted, and follows their numbers back through the graph. An array of them
has an axis for the assignments, one for the terms, and one more for each sum or block on the way. Along an axis where
it does not vary it has the length 1. So `mu[z]` costs one number for each state however many rows there are, and a
table that all terms share is computed once.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mrfkit._arrays import Shape, States
from mrfkit._errors import TooLargeError, UnsupportedError
from mrfkit._summing.framework import Array, Framework, Indices, is_known
from mrfkit._summing.graph import WIDEST, Block, Elementwise, Lookup, Node, Sum, Take, Variables, by_label
from mrfkit._summing.latents import Latents

MOST_VALUES = 2**28
"""In any one array."""


@dataclass(frozen=True)
class Tables:
    """Terms whose scopes have the same cardinalities."""

    term: str
    scopes: Indices
    """A row of variables for each term."""
    values: Array
    """A row for each assignment, with the last variable running fastest. A column for each term, or one for all."""


@dataclass(frozen=True, eq=False)
class _Cases:
    """The i-th variable of each scope takes the state in the i-th column of each assignment."""

    assignments: States
    scopes: Indices
    seen: dict[Any, Array] = field(default_factory=dict)

    def part(self, axis: int, places: Indices) -> "_Cases":
        if axis > 1:
            return self
        return (
            _Cases(self.assignments[places], self.scopes)
            if axis == 0
            else _Cases(self.assignments, self.scopes[places])
        )


_Steps = Generator[tuple[Node, Indices, _Cases], Array, Array]
"""It yields what it needs, and is sent the values. A chain of thousands of nodes is then no deep recursion."""


class _TooManyValuesError(Exception):
    pass


def compact(array: Array) -> Array:
    """Shrinks each axis along which a known array is constant."""
    if not is_known(array):
        return array
    for axis, length in enumerate(array.shape):
        if length > 1:
            first = array.take([0], axis)
            if (array.take([-1], axis) == first).all() and (array == first).all():
                array = first
    return array


class Tabulator:
    def __init__(self, framework: Framework, latents: Latents) -> None:
        self.framework, self.latents = framework, latents
        self._cases: dict[Any, _Cases] = {}

    def tables(self, term: str, node: Node) -> Iterator[tuple[Indices, Tables]]:
        """For all elements of the node, each with the numbers of those that it has."""
        for width, elements in by_label(node.widths):
            scopes = np.array(node.scopes[elements].tolist(), np.intp).reshape(len(elements), width)
            shapes, kinds = np.unique(self.latents.cardinalities[scopes], axis=0, return_inverse=True)
            for kind, places in by_label(kinds.ravel()):
                shape = tuple(shapes[kind].tolist())
                try:
                    values = self._evaluate(node, elements[places], shape, scopes[places])
                except _TooManyValuesError:
                    raise TooLargeError(self._too_wide(term, scopes[places])) from None
                yield elements[places], Tables(term, scopes[places], values)

    def bound(self, site: str, lowest: Node, highest: Node) -> None:
        """Where a site's support depends on earlier sites, its variables get all the values that it can have."""
        ends = []
        for node, extreme in ((lowest, np.min), (highest, np.max)):
            end = np.zeros(node.size)
            for elements, tables in self.tables(site, node):
                if not is_known(tables.values):
                    raise UnsupportedError(f'the support of "{site}" depends on a parameter, or on data that is traced')
                end[elements] = extreme(tables.values, axis=0)
            if not (np.abs(end) < MOST_VALUES).all():
                raise UnsupportedError(f'"{site}" has too large a support to be summed out')
            ends.append(end.reshape(node.shape).astype(np.intp))
        self.latents.bound(site, *ends)

    def _too_wide(self, term: str, scopes: Indices) -> str:
        width = scopes.shape[1]
        count = f"at least {WIDEST}" if width == WIDEST else str(width)
        return (
            f'a term of "{term}" joins {count} variables of {self.latents.sites_of(scopes)}, and its table is too '
            "large; leave some of them out of `sites`, or write the term as a sum of narrower ones. Data that index a "
            "latent must be constants, and not traced as they are by jit_model_args"
        )

    def _evaluate(self, node: Node, elements: Indices, shape: Shape, scopes: Indices) -> Array:
        count = math.prod(shape)
        if len(shape) == WIDEST or count * max(len(scopes), len(shape)) > MOST_VALUES:
            raise _TooManyValuesError
        key = shape, scopes.shape, scopes.tobytes()
        if key not in self._cases:
            self._cases[key] = _Cases(np.indices(shape, np.int32).reshape(len(shape), count).T, scopes)
        stack, values = [self._values(node, elements[None], self._cases[key])], None
        while stack:
            try:
                stack.append(self._values(*stack[-1].send(values)))
                values = None
            except StopIteration as done:
                stack.pop()
                values = done.value
        return self.framework.broadcast(values, (count, self.framework.shape(values)[1]))

    def _values(self, node: Node, elements: Indices, cases: _Cases) -> _Steps:
        elements = compact(elements)
        idle = tuple(axis for axis in range(2, elements.ndim) if elements.shape[axis] == 1)
        elements = elements.squeeze(idle)
        key = node, elements.shape, elements.tobytes()
        if key not in cases.seen:
            cases.seen[key] = compact((yield from self._computed(node, elements, cases)))
        values = cases.seen[key]
        return self.framework.xp(values).expand_dims(values, idle) if idle else values

    def _computed(self, node: Node, elements: Indices, cases: _Cases) -> _Steps:
        match node:
            case Variables():
                return self._states(node, elements, cases)
            case Take():
                return (yield from self._copies(node, elements, cases))
            case Elementwise():
                return (yield from self._results(node, elements, cases))
            case Sum():
                return (yield from self._sums(node, elements, cases))
            case Block():
                return (yield from self._blocks(node, elements, cases))
            case Lookup():
                return (yield from self._lookups(node, elements, cases))
        return self.framework.take(node.value, elements)

    def _fitting(self, *arrays: Array) -> Shape:
        shape = np.broadcast_shapes(*map(self.framework.shape, arrays))
        if math.prod(shape) > MOST_VALUES:
            raise _TooManyValuesError
        return shape

    def _states(self, node: Variables, variables: Indices, cases: _Cases) -> Array:
        """A variable that is not in the scope cannot matter, and takes its first state."""
        inner = (1,) * (variables.ndim - 2)
        columns = np.full(variables.shape, -1)
        for column, scope in enumerate(cases.scopes.T):
            columns = np.where(variables == scope.reshape(1, -1, *inner), column, columns)
        rows, columns = np.arange(len(cases.assignments)).reshape(-1, 1, *inner), compact(columns)
        self._fitting(rows, columns)
        states = np.pad(cases.assignments, ((0, 0), (0, 1)))[rows, columns]
        return (states + compact(self.latents.lowest[variables])).astype(node.dtype)

    def _copies(self, node: Take, elements: Indices, cases: _Cases) -> _Steps:
        framework, which, index = self.framework, compact(node.which[elements]), node.index[elements]
        if which.size == 1:
            return (yield node.sources[which.item()], index, cases)
        parts, uses = [], by_label(which.ravel())
        if which.size in which.shape:  # The sources lie side by side along one axis.
            axis = which.shape.index(which.size)
            for source, places in uses:
                parts.append((yield node.sources[source], index.take(places, axis), cases.part(axis, places)))
            rest = np.broadcast_shapes(*(_with_length(framework.shape(part), axis, 1) for part in parts))
            parts = [
                framework.broadcast(x, _with_length(rest, axis, len(use[1])))
                for x, use in zip(parts, uses, strict=True)
            ]
            joined = framework.xp(*parts).concatenate(parts, axis)
            shape = _with_length(rest, axis, which.size)
            order = np.argsort(np.concatenate([places for _, places in uses]))
            return framework.take(joined, np.arange(math.prod(shape)).reshape(shape).take(order, axis))
        values = None
        for source, _ in uses:
            is_own = np.broadcast_to(which == source, index.shape)
            part = yield node.sources[source], np.where(is_own, index, index[is_own][0]), cases
            values = part if values is None else framework.xp(part, values).where(which == source, part, values)
        return values

    def _results(self, node: Elementwise, elements: Indices, cases: _Cases) -> _Steps:
        framework, operation = self.framework, node.operation
        operands = [(yield node.operands[0], elements, cases)]
        if operation.kind == "select" and is_known(operands[0]) and operands[0].size == 1:
            return (yield node.operands[1 + int(operands[0].item())], elements, cases)
        for operand in node.operands[1:]:
            operands.append((yield operand, elements, cases))
        shape = self._fitting(*operands)
        if is_known(*operands) or _has_finite_slope(operation.kind, operands):
            return framework.apply(operation.compute, *operands)
        guarded = [x if is_known(x) else framework.guarded(framework.broadcast(x, shape)) for x in operands]
        return framework.guarded(operation.compute(*guarded))

    def _sums(self, node: Sum, elements: Indices, cases: _Cases) -> _Steps:
        counts = compact(node.counts[elements])[..., None]
        steps, zero = np.arange(counts.max()), np.zeros((), node.dtype)
        if len(steps) == 0:
            return zero.reshape((1,) * elements.ndim)
        self._fitting(elements[..., None], steps)
        places = node.starts[elements][..., None] + np.minimum(steps, counts - 1)
        values = yield node.source, node.columns[places.clip(0)], cases
        self._fitting(values, counts, steps)
        xp = self.framework.xp(values)
        if counts.size > 1:
            values = xp.where(steps < counts, values, zero)
        values = self.framework.broadcast(values, (*self.framework.shape(values)[:-1], len(steps)))
        return values.sum(axis=-1).astype(node.dtype)

    def _blocks(self, node: Block, elements: Indices, cases: _Cases) -> _Steps:
        framework, size = self.framework, math.prod(node.core)
        rows, columns = map(compact, np.divmod(elements, size))
        operands, leads = [], []
        for operand, own_rows, core in zip(node.operands, node.operand_rows, node.operand_cores, strict=True):
            length, firsts = math.prod(core), compact(own_rows[rows])[..., None]
            if operand.value is not None and operand.size == length:
                values = operand.value.reshape((1,) * elements.ndim + (length,))
            else:
                self._fitting(firsts, np.arange(length))
                values = yield operand, firsts * length + np.arange(length), cases
            leads.append(framework.shape(values)[:-1])
            operands.append(framework.broadcast(values, (*leads[-1], length)).reshape((*leads[-1], *core)))
        lead = np.broadcast_shapes(*leads)
        if math.prod(lead) * size > MOST_VALUES:
            raise _TooManyValuesError
        results = framework.apply(framework.vectorized(node.function, node.operand_cores, node.core), *operands)
        firsts = np.arange(math.prod(lead)).reshape(lead) * size
        self._fitting(firsts, columns)
        return framework.take(results.reshape((*lead, size)), firsts + columns)

    def _lookups(self, node: Lookup, elements: Indices, cases: _Cases) -> _Steps:
        framework, base, offsets = self.framework, compact(node.base[elements]), np.zeros((), np.intp)
        for subscript in node.subscripts:
            index = yield subscript.node, elements, cases
            xp = framework.xp(index)
            index = xp.clip(index.astype(np.intp if xp is np else "int32"), 0, subscript.count - 1)
            offsets = index * subscript.stride + offsets
        shape = self._fitting(base, offsets)
        if is_known(offsets):
            return (yield node.source, base + offsets, cases)
        if node.source.value is not None:
            places = framework.flat(framework.broadcast(offsets + base, shape))
            return framework.module.take(framework.flat(node.source.value), places).reshape(shape)
        self._fitting(base[..., None], offsets[..., None], node.reach)
        choices = yield node.source, base[..., None] + node.reach, cases
        chosen = framework.module.where(offsets[..., None] - node.reach, np.zeros((), node.dtype), choices)
        return chosen.sum(axis=-1).astype(node.dtype)


def _with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def _has_finite_slope(kind: str, operands: list[Array]) -> bool:
    factors = [x for x in (operands[1:] if kind == "divide" else operands) if is_known(x)]
    if kind in ("multiply", "divide") and len(factors) == len(operands) - 1:
        return all(np.isfinite(x).all() and (kind == "multiply" or x.all()) for x in factors)
    return kind in ("add", "linear", "select")
