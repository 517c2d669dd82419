"""Models in bulk, from arrays: pictures, spin problems and the like."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mrfkit import _core
from mrfkit._arrays import floats, whole
from mrfkit._model import Model, model_of


def pairwise(log_unary: ArrayLike, edges: ArrayLike, log_pair: ArrayLike, weights: ArrayLike | None = None) -> Model:
    """A model of n variables with K states each, and a factor on each variable and on each of m edges.

    The shapes are (n, K), (m, 2), (K, K) or (m, K, K), and (m,). An edge's log-table is its weight times `log_pair`,
    with a row for each state of its first variable. Variables and states are named by number. To minimise an energy,
    give its costs negated. The variables' tables are numbered from 0, and those of the edges from n.
    """
    unary, pairs, pair = floats(log_unary, "log_unary"), _pairs(edges), floats(log_pair, "log_pair")
    if unary.ndim != 2 or unary.shape[1] == 0:
        hint = "; for a picture, reshape it to (-1, labels)" if unary.ndim > 2 else ""
        raise ValueError(f"log_unary has the shape {unary.shape}, and needs (variables, states){hint}")
    table = (unary.shape[1],) * 2
    if pair.shape not in (table, (len(pairs), *table)):
        hint = "; log_unary may be transposed" if pair.shape[-1:] == unary.shape[:1] else ""
        raise ValueError(f"log_pair has the shape {pair.shape}, and needs {table} or {(len(pairs), *table)}{hint}")
    multiples = np.zeros(0) if weights is None else floats(weights, "weights")
    if weights is not None and multiples.shape != (len(pairs),):
        raise ValueError(f"weights has the shape {multiples.shape}, and there are {len(pairs)} edges")
    return model_of(_core.pairwise(unary.shape[1], unary, pairs, pair, multiples))


def grid_edges(shape: int | Iterable[int], diagonal: bool = False) -> NDArray[np.int32]:
    """The pairs of neighbouring cells in an array of this shape, numbered as `ravel` does: an array of (m, 2).

    Those along the first axis come first, then those along the second, and so on. With `diagonal`, the cells that only
    touch at an edge or a corner follow.
    """
    if not isinstance(diagonal, bool | np.bool_):
        raise TypeError(f"diagonal is True or False, and not {diagonal!r}")
    if np.ndim(shape) > 1:  # type: ignore[arg-type]
        raise TypeError("grid_edges takes the shape of an array, and not the array")
    lengths = [int(shape)] if isinstance(shape, int | numbers.Integral) else shape
    return _core.grid_edges([whole(length, "a length", 0, 32) for length in lengths], bool(diagonal)).view(np.int32)


def ising(fields: ArrayLike, couplings: Any) -> Model:
    """Spins s with the states -1 and 1, whose log measure is `fields @ s + s @ couplings @ s`.

    `couplings` is a dense or a scipy sparse matrix. Every entry counts, so a symmetric one counts each pair twice.
    """
    own = floats(fields, "fields")
    is_sparse = hasattr(couplings, "tocoo")
    matrix: Any = couplings.tocoo() if is_sparse else floats(couplings, "couplings")
    if own.ndim != 1 or matrix.shape != 2 * own.shape:
        raise ValueError(
            f"fields and couplings have the shapes {own.shape} and {matrix.shape}, and need (n,) and (n, n)"
        )
    places = (matrix.row, matrix.col) if is_sparse else np.nonzero(matrix)
    values = floats(matrix.data if is_sparse else matrix[places], "couplings")
    return model_of(_core.ising(own, _pairs(np.column_stack(places)), values))


def _pairs(edges: ArrayLike) -> NDArray[np.uint32]:
    pairs = np.asarray(edges)
    if pairs.shape in ((0,), (0, 2)):
        return np.zeros((0, 2), np.uint32)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"edges has the shape {pairs.shape}, and needs (edges, 2)")
    if pairs.dtype.kind not in "iuf" or (pairs.dtype.kind == "f" and (pairs != np.floor(pairs)).any()):
        raise ValueError("edges has something other than the whole numbers of variables")
    for extreme in (pairs.min(), pairs.max()):
        if not 0 <= extreme < 2**31:
            raise ValueError(f"edges has the variable {extreme}; variables are numbered from 0")
    return np.ascontiguousarray(pairs, np.int32).view(np.uint32)
