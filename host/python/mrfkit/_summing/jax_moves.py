"""JAX's primitives that only move elements, or add them in place. Each takes its operands and its parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mrfkit._arrays import Shape
from mrfkit._summing.framework import Indices, is_known
from mrfkit._summing.graph import Node, Subscript, added_at, lookup, numbered, strides_of, take

Rule = Callable[..., Node | list[Node] | None]
"""It gives None for a case that it does not know."""


def _moving(move: Callable[..., Any]) -> Rule:
    def rule(*operands: Node, **parameters: Any) -> Node | list[Node]:
        moved = move(*numbered(operands), **parameters)
        return [take(operands, part) for part in moved] if isinstance(moved, list) else take(operands, moved)

    return rule


def _broadcast(x: Indices, shape: Shape, broadcast_dimensions: Shape, **_: Any) -> Indices:
    added = [axis for axis in range(len(shape)) if axis not in broadcast_dimensions]
    return np.broadcast_to(np.expand_dims(x.transpose(np.argsort(broadcast_dimensions)), added), shape)


def _slice(x: Indices, start_indices: Shape, limit_indices: Shape, strides: Shape | None) -> Indices:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _pad(x: Indices, filler: Indices, padding_config: Any) -> Indices:
    for axis, (low, high, between) in enumerate(padding_config):
        length = x.shape[axis]
        places, rest = np.divmod(np.arange(-low, max(length * (between + 1) - between, 0) + high), between + 1)
        filled = np.insert(x, length, filler, axis)
        x = filled.take(np.where((rest == 0) & (places >= 0) & (places < length), places, length), axis)
    return x


def _window(source: Node, sizes: Shape, starts: Any) -> Node:
    counts = np.subtract(source.shape, sizes) + 1
    return lookup(source, source.elements[tuple(map(slice, sizes))], map(Subscript, starts, strides_of(source), counts))


def _update_window(source: Node, update: Node, *starts: Node) -> Node | None:
    if not is_known(*(start.value for start in starts)):
        return None
    firsts = np.clip([start.value for start in starts], 0, np.subtract(source.shape, update.shape))
    own, new = numbered([source, update])
    own = own.copy()
    own[tuple(map(slice, firsts, firsts + update.shape))] = new
    return take([source, update], own)


def windows(source: Node, indices: Node, numbers: Any, lengths: Shape) -> tuple[Indices, list[Subscript]]:
    """The arguments of `lookup`, for the dimension numbers of a gather or a scatter and the lengths of its window."""
    window_axes, collapsed, indexed, source_batch, index_batch = numbers
    strides, rank = strides_of(source), len(indices.shape) - 1 + len(window_axes)
    open_axes = [axis for axis in range(len(source.shape)) if axis not in (*collapsed, *source_batch)]
    row_axes = [axis for axis in range(rank) if axis not in window_axes]
    sizes, shape = dict(zip(open_axes, lengths, strict=True)), np.zeros(rank, np.intp)
    shape[row_axes], shape[list(window_axes)] = indices.shape[:-1], lengths
    grid, base = np.indices(shape.tolist(), sparse=True), np.zeros(shape, np.intp)
    for axis, own in zip([*window_axes, *(row_axes[a] for a in index_batch)], [*open_axes, *source_batch], strict=True):
        base += grid[axis] * strides[own]
    columns = [take([indices], np.expand_dims(indices.elements[..., i], window_axes)) for i in range(len(indexed))]
    counts = [source.shape[axis] - sizes.get(axis, 1) + 1 for axis in indexed]
    return base, list(map(Subscript, columns, [strides[axis] for axis in indexed], counts))


def _scatter_targets(source: Node, indices: Node, updates: Node, numbers: Any, mode: Any) -> Indices:
    base, subscripts = windows(source, indices, numbers, tuple(updates.shape[axis] for axis in numbers[0]))
    is_kept = np.ones(base.shape, bool)
    for subscript in subscripts:
        index = subscript.node.value.astype(np.intp)
        base = base + index.clip(0, subscript.count - 1) * subscript.stride
        is_kept &= (mode.name == "CLIP") | ((index >= 0) & (index < subscript.count))
    return np.where(is_kept, base, -1)


def _scatter(
    source: Node, indices: Node, updates: Node, *, dimension_numbers: Any, mode: Any, **rest: Any
) -> Node | None:
    if not is_known(indices.value) or rest["update_jaxpr"] is not None and rest["update_jaxpr"].eqns:
        return None
    targets = _scatter_targets(source, indices, updates, dimension_numbers, mode)
    own, new = numbered([source, updates])
    own = own.copy()
    own.flat[targets[targets >= 0]] = new[targets >= 0]
    return take([source, updates], own)


def scatter_add(
    source: Node, indices: Node, updates: Node, *, dimension_numbers: Any, mode: Any, **_: Any
) -> Node | None:
    if not is_known(indices.value) or source.dtype == bool:
        return None
    return added_at(source, updates, _scatter_targets(source, indices, updates, dimension_numbers, mode))


MOVES: dict[str, Rule] = {
    "broadcast_in_dim": _moving(_broadcast),
    "concatenate": _moving(lambda *xs, dimension: np.concatenate(xs, dimension)),
    "copy": lambda x: x,
    "device_put": lambda *xs, **_: list(xs),
    "dynamic_slice": lambda source, *starts, slice_sizes: _window(source, slice_sizes, starts),
    "dynamic_update_slice": _update_window,
    "pad": _moving(_pad),
    "reshape": _moving(
        lambda x, new_sizes, dimensions, **_: x.transpose(dimensions or range(x.ndim)).reshape(new_sizes)
    ),
    "rev": _moving(lambda x, dimensions: np.flip(x, dimensions)),
    "scatter": _scatter,
    "slice": _moving(_slice),
    "split": _moving(lambda x, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis)),
    "squeeze": _moving(lambda x, dimensions: x.squeeze(dimensions)),
    "stack": _moving(lambda *xs, axis: np.stack(xs, axis)),
    "stage": lambda x: x,
    "tile": _moving(lambda x, reps: np.tile(x, reps)),
    "transpose": _moving(lambda x, permutation: x.transpose(permutation)),
    "unstack": _moving(lambda x, axis: list(np.moveaxis(x, axis, 0))),
}
