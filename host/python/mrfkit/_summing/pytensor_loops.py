"""Writes a Scan out as plain operations, in which the reader can follow each element."""

from typing import Any

import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.replace import clone_replace, vectorize_graph

from mrfkit._summing.framework import is_known
from mrfkit._summing.graph import Node
from mrfkit._summing.pytensor_moves import ShapeDependsOnLatentError


def inner_graph(op: Any) -> tuple[list[Variable], list[Variable]]:
    """Its inputs and outputs. PyTensor 3 keeps them frozen."""
    graph = op.fgraph.unfreeze() if hasattr(op.fgraph, "unfreeze") else op.fgraph
    return list(graph.inputs), list(graph.outputs)


def unrolled(node: Apply, operands: list[Node], examples: list[Any]) -> list[Variable] | None:
    """Steps that do not feed one another run at once. None for the kinds of Scan that only gradients and draws make."""
    op, inputs, (inner, outputs) = node.op, node.inputs, inner_graph(node.op)
    if op.info.as_while or not is_known(operands[0].value):
        raise ShapeDependsOnLatentError
    length = int(examples[0])
    fixed = dict(zip(op.inner_non_seqs(inner), op.outer_non_seqs(inputs), strict=True))
    rows = dict(zip(op.inner_seqs(inner), op.outer_seqs(inputs), strict=True))
    buffers, taps = (
        [*op.outer_mitsot(inputs), *op.outer_sitsot(inputs)],
        [*op.info.mit_sot_in_slices, *op.info.sit_sot_in_slices],
    )
    if len(buffers) + op.info.n_nit_sot != len(outputs) or op.info.n_mit_mot > 0 or length == 0:
        return None
    if not buffers:
        mapped = vectorize_graph(outputs, fixed | {own: whole[:length] for own, whole in rows.items()})
        return [
            x if x.ndim > own.ndim else pt.broadcast_to(x, (length, *x.shape))
            for x, own in zip(mapped, outputs, strict=True)
        ]
    earlier = [*op.inner_mitsot(inner), *op.inner_sitsot(inner)]
    histories = [[buffer[row] for row in range(-min(own))] for buffer, own in zip(buffers, taps, strict=True)]
    histories += [[] for _ in range(op.info.n_nit_sot)]
    for step in range(length):
        recalled = [history[tap] for history, own in zip(histories, taps, strict=False) for tap in own]
        given = fixed | {own: whole[step] for own, whole in rows.items()} | dict(zip(earlier, recalled, strict=True))
        for history, result in zip(histories, clone_replace(outputs, given, rebuild_strict=False), strict=True):
            history.append(result)
    return [pt.stack(history) for history in histories]
