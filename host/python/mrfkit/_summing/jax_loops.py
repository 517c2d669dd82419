"""Reads a scan as whole arrays where it can, and step by step where it must.

The values that each carry has before each step are found first, in the order in which the carries need one another.
The body then runs on all steps at once.
"""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
from jax.interpreters.partial_eval import dce_jaxpr_consts

from mrfkit._summing.framework import Array
from mrfkit._summing.graph import Node, numbered, take, variables_of

_FEW_VARIABLES = 10
"""A long loop over no more than these stays a loop, and all that it computes depends on all of them."""


@dataclass(frozen=True)
class Reader:
    """The functions of `jax_reader`."""

    read: Callable[..., list[Node]]
    traced: Callable[..., list[Node]]
    whole: Callable[..., list[Node]]


def pruned(closed: ClosedJaxpr, results: Collection[int] | None = None) -> tuple[ClosedJaxpr, list[bool]]:
    """What it takes to compute these results, and which operands that uses."""
    kept = [results is None or result in results for result in range(len(closed.jaxpr.outvars))]
    jaxpr, constants, used = dce_jaxpr_consts(closed.jaxpr, kept)
    return ClosedJaxpr(jaxpr, [*itertools.compress(closed.consts, constants)]), used


def scan(
    reader: Reader, *operands: Node, jaxpr: ClosedJaxpr, length: int, reverse: bool, **rest: Any
) -> list[Node] | None:
    if length == 0:
        return None
    fixed, carried = (
        map(len, rest["ft_in"].unpack()[:2]) if "ft_in" in rest else (rest["num_consts"], rest["num_carry"])
    )
    in_order = slice(None, None, -1 if reverse else 1)
    inputs = [x if slot < fixed + carried else take([x], x.elements[in_order]) for slot, x in enumerate(operands)]
    loop = _Loop(reader, jaxpr, length, fixed, inputs)

    needs = np.array([pruned(jaxpr, [carry])[1][fixed : fixed + carried] for carry in range(carried)], bool)
    for via in range(carried):
        needs |= needs[:, [via]] & needs[via]
    finals: dict[int, Node] = {}
    for carry in sorted(range(carried), key=lambda carry: needs[carry].sum() - needs[carry, carry]):
        if carry not in finals:
            cycle = np.flatnonzero(needs[carry] & needs[:, carry]).tolist()
            for own, after in zip(
                cycle or [carry], loop.recurring(cycle) if cycle else loop.at_once([carry]), strict=True
            ):
                first, later = numbered([operands[fixed + own], after])
                inputs[fixed + own] = take([operands[fixed + own], after], np.concatenate([first[None], later[:-1]]))
                finals[own] = take([after], after.elements[-1])
    outputs = loop.at_once(range(carried, len(jaxpr.jaxpr.outvars)))
    return [finals[carry] for carry in range(carried)] + [take([y], y.elements[in_order]) for y in outputs]


@dataclass(frozen=True)
class _Loop:
    reader: Reader
    body: ClosedJaxpr
    length: int
    fixed: int
    inputs: list[Node]
    """After the fixed ones, each has a row for each step. A carry that is not solved yet has only its first value."""

    def at_once(self, results: Sequence[int]) -> list[Node]:
        body, slots = self._part(results)
        axes = tuple(None if slot < self.fixed else 0 for slot in slots)
        mapped = jax.vmap(jaxpr_as_fun(body), axes, axis_size=self.length)
        return self.reader.traced(mapped, *(self.inputs[slot] for slot in slots))

    def recurring(self, carries: list[int]) -> list[Node]:
        """The values after each step, of carries that all need one another."""
        body, slots = self._part(carries)
        operands, own = [self.inputs[slot] for slot in slots], [self.fixed + carry for carry in carries]
        rows = [slot for slot in slots if slot >= self.fixed and slot not in own]

        def run(*arrays: Array) -> list[Array]:
            given = dict(zip(slots, arrays, strict=True))

            def step(carry: list[Array], row: list[Array]) -> tuple[list[Array], list[Array]]:
                values = given | dict(zip(own + rows, carry + row, strict=True))
                return (list(jaxpr_as_fun(body)(*values.values())),) * 2

            firsts, sequences = ([given[slot] for slot in some] for some in (own, rows))
            return list(jax.lax.scan(step, firsts, sequences, self.length)[1])

        if len(variables_of(operands)) <= min(_FEW_VARIABLES, self.length // 4):
            return self.reader.whole(run, *operands)
        nodes, steps = dict(zip(slots, operands, strict=True)), []
        for step in range(self.length):
            nodes.update((slot, take([self.inputs[slot]], self.inputs[slot].elements[step])) for slot in rows)
            steps.append(self.reader.read(body, [*nodes.values()]))
            nodes.update(zip(own, steps[-1], strict=True))
        return [take(values, np.stack(numbered(values))) for values in zip(*steps, strict=True)]

    def _part(self, results: Sequence[int]) -> tuple[ClosedJaxpr, list[int]]:
        body, used = pruned(self.body, results)
        return body, np.flatnonzero(used).tolist()
