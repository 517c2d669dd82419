"""The library's calls for log Z and its derivatives, on arrays that broadcast. Every adapter makes these."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mrfkit import _core
from mrfkit._arrays import Floats, Shape, States, batch_of, with_rank


class BatchedFunction:
    """A function of log-tables and rows of states."""

    allow_approximate: bool

    @property
    def _native(self) -> _core.Session | _core.Chains:
        raise NotImplementedError

    @property
    def _compiled_calls(self) -> dict[Any, Any]:
        """JAX's."""
        raise NotImplementedError

    def _evaluate(
        self, tables: Floats, states: States, counts_shape: Shape, weights: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The counts are summed over the axes of the batch that their shape lacks, or has as 1."""
        log_z, counts = np.empty((*batch_of(tables, states), 1)), np.empty(counts_shape)
        tables, states, sums = (with_rank(array, log_z.ndim) for array in (tables, states, counts))
        self._native.evaluate(self.allow_approximate, tables, states, weights, log_z, sums)
        return log_z[..., 0], counts

    def _reweigh(self, tables: Floats, states: States, weights: Floats, sums: Floats, shape: Shape) -> Floats:
        """The counts, summed down to the shape with these weights, given those for weights of 1."""
        return self._summed(self._native.reweigh, tables, states, weights, sums, shape)

    def _hessian_product(self, tables: Floats, states: States, weights: Floats, vector: Floats, shape: Shape) -> Floats:
        """The products, summed down to the shape with these weights."""
        return self._summed(self._native.hessian_product, tables, states, weights, vector, shape)

    def _summed(
        self, call: Callable[..., None], tables: Floats, states: States, weights: Floats, last: Floats, shape: Shape
    ) -> Floats:
        sums = np.empty(shape)
        spread = np.broadcast_to(weights, (*batch_of(tables, states, weights, last, sums), 1))
        operands = [np.array(with_rank(x, spread.ndim), order="C") for x in (tables, states, spread, last)]
        call(self.allow_approximate, *operands, with_rank(sums, spread.ndim))
        return sums


class _Chains(BatchedFunction):
    """Padded sequences, as binding/chains.h lays them out."""

    def __init__(self, are_normalised: bool) -> None:
        self.allow_approximate, self._chains = False, _core.Chains(are_normalised)
        self._calls: dict[Any, Any] = {}

    @property
    def _native(self) -> _core.Chains:
        return self._chains

    @property
    def _compiled_calls(self) -> dict[Any, Any]:
        return self._calls

    def decode(self, tables: Floats, states: States, count: int) -> States:
        """The best `count` paths of each item. Skipped steps, and paths that are not found, have -1."""
        paths = np.empty((*batch_of(tables, states), count, states.shape[-1]), np.int32)
        self._native.decode(tables, states, paths)
        return paths


CHAINS = _Chains(are_normalised=False)
CHAIN_LIKELIHOODS = _Chains(are_normalised=True)
