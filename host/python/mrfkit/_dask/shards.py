"""A partition's part of the loss, as it lives on a worker."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrfkit import _core
from mrfkit._arrays import Floats
from mrfkit._dask.workers import Plugins, within, worker_host
from mrfkit._training import training_arguments

Numbers = NDArray[np.uint32]


@dataclass(frozen=True)
class Setup:
    """`options` are the keywords of `training_arguments` that mean something on a worker."""

    plugins: Plugins
    options: dict[str, Any]
    method: str
    held_out: bool = False

    def training(self) -> _core.TrainingOptions:
        return training_arguments(**self.options)[0]


class Sums(NamedTuple):
    """All `arrays` but "products" are by weight. Those for the loop are named as in mrf_sums."""

    loss: float
    quality: int
    arrays: dict[str, Floats]


class Facts(NamedTuple):
    row_weight: float
    is_exact: bool
    fingerprint: int


class Shard:
    """If Dask moves it, only its encoded data travels, and the rest is made again.

    The data are the states and the weights of "rows", the weight of all rows for "z", or "crf_data".
    """

    def __init__(self, setup: Setup, place: str, size: int, kind: str, model: Any, data: Any) -> None:
        self._arguments, self._lock = (setup, place, size, kind, model, data), threading.Lock()
        self._setup, self._place, self._size = setup, place, size
        make: Callable[..., _core.Shard] = getattr(_core.Shard, f"of_{kind}")
        source = _core.Rows(*data) if kind == "rows" else data
        with within(place):
            self._native = make(
                worker_host(setup.plugins)._native,
                setup.training(),
                setup.method,
                setup.held_out,
                model._native,
                source,
            )
        self.weights = self._native.weights()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, self._arguments

    def __sizeof__(self) -> int:
        """Dask moves the smallest of a task's inputs, so this keeps the shard where it is."""
        return self._size

    def facts(self, with_fingerprint: bool) -> Facts:
        native = self._native
        return Facts(native.row_weight(), native.is_exact(), native.fingerprint() if with_fingerprint else 0)

    def backends(self) -> str:
        with self._lock:
            return self._native.backends()

    def loss(self, weights: Floats) -> Sums:
        return self._sum(weights, {} if self._setup.held_out else {"gradient": np.zeros(len(self.weights))})

    def scales(self) -> Sums:
        return self._sum(None, {name: np.zeros(len(self.weights)) for name in ("squares", "largest")})

    def products(self, weights: Floats, block: Numbers) -> Sums:
        return self._sum(weights, {"products": np.zeros(len(block) * (len(block) + 1) // 2)}, block)

    def users(self) -> Sums:
        return Sums(0, 0, {"users": np.ones(len(self.weights))})

    def descend(self, weights_and_shares: Floats, rate: float, seed: int) -> Sums:
        """How far one pass of descent moves the weights. The second column has this shard's shares of the penalty."""
        weights, shares = (column.copy() for column in weights_and_shares.T)
        with self._lock, within(self._place):
            self._native.descend(weights, shares, rate, self._setup.options["l1"], self._setup.options["l2"], seed)
        return Sums(0, 0, {"moves": weights - weights_and_shares[:, 0]})

    def _sum(self, weights: Floats | None, arrays: dict[str, Floats], block: Numbers | None = None) -> Sums:
        with self._lock, within(self._place):
            return Sums(*self._native.sum(weights, block=block, **arrays), arrays)
