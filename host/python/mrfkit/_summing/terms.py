"""Splits a log density into the narrowest terms that it is a sum of."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mrfkit._summing.framework import Indices
from mrfkit._summing.graph import Elementwise, Node, Sum, Take, by_label, elementwise, known, take


@dataclass(frozen=True)
class _Scaling:
    """A linear operation that a sum went into as the operand `slot`, and that each of its terms must now go through."""

    node: Elementwise
    linear: range
    slot: int
    elements: Indices

    def applied(self, terms: Node) -> Node:
        operands = [
            terms if slot == self.slot else known(0, node.dtype) if slot in self.linear else take([node], self.elements)
            for slot, node in enumerate(self.node.operands)
        ]
        return elementwise(self.node.operation, operands, self.node.dtype)


@dataclass(frozen=True)
class _Summands:
    node: Node
    elements: Indices
    scalings: tuple[_Scaling, ...] = ()

    def moved(self, places: Indices, node: Node, elements: Indices, *added: _Scaling) -> "_Summands":
        """Other summands, each of which comes from the one of these at its place."""
        kept = (_Scaling(old.node, old.linear, old.slot, old.elements[places]) for old in self.scalings)
        return _Summands(node, elements, (*added, *kept))

    def only(self, chosen: Indices) -> "_Summands":
        return self.moved(chosen, self.node, self.elements[chosen])

    def terms(self) -> Node:
        terms = take([self.node], self.elements)
        for scaling in self.scalings:
            terms = scaling.applied(terms)
        return terms


def terms_of(log_density: Node) -> Iterator[Node]:
    """Rows of terms, which add up to the sum of all its elements."""
    pending = [_Summands(log_density, log_density.elements.ravel())]
    while pending:
        summands = pending.pop()
        node, elements = summands.node, summands.elements
        counts = ~node.zeros[elements]
        splits = (node.finest[elements] < node.widths[elements]) | isinstance(node, Take)
        if (counts & ~splits).any():
            yield summands.only(np.flatnonzero(counts & ~splits)).terms()
        if (counts & splits).any():
            pending.extend(reversed(list(_split(summands.only(np.flatnonzero(counts & splits))))))


def _split(summands: _Summands) -> Iterator[_Summands]:
    node, elements = summands.node, summands.elements
    if isinstance(node, Take):
        for which, places in by_label(node.which[elements]):
            yield summands.moved(places, node.sources[which], node.index[elements[places]])
    elif isinstance(node, Sum):
        counts = node.counts[elements]
        places = np.repeat(np.arange(len(elements)), counts)
        shifts = node.starts[elements] - (np.cumsum(counts) - counts)
        yield summands.moved(places, node.source, node.columns[np.arange(len(places)) + shifts[places]])
    elif isinstance(node, Elementwise):
        for choice, places in by_label(node.finest_by_split(elements).argmin(axis=0)):
            for slot in node.linear[choice]:
                operand = node.operands[slot]
                is_plain = node.operation.kind == "add" and operand.dtype == node.dtype
                scalings = [] if is_plain else [_Scaling(node, node.linear[choice], slot, elements[places])]
                yield summands.moved(places, operand, elements[places], *scalings)
