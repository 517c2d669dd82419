"""Log Z as a function of the log-tables, for numpy. The adapters for frameworks are built on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import Floats, Shape, States, batch_of, check_direction, floats, with_rank
from mrfkit._batches import BatchedFunction
from mrfkit._model import Model
from mrfkit._session import Session, default_session
from mrfkit._snapshot import Evidence, LogTables, ModelSnapshot


@dataclass(frozen=True, init=False)
class LogPartition(BatchedFunction):
    """Log Z, its derivatives and draws, for log-tables that keep changing.

    The model gives only the structure; give a Session to choose the backend too. An approximate backend is refused
    unless `allow_approximate` is set. Tables and evidence may have leading batch axes, which broadcast together.
    Impossible evidence gives -inf, with a gradient of zeros.
    """

    session: Session
    allow_approximate: bool

    def __init__(self, model: Model | Session, *, allow_approximate: bool = False) -> None:
        object.__setattr__(self, "session", model if isinstance(model, Session) else default_session(model))
        object.__setattr__(self, "allow_approximate", bool(allow_approximate))

    def __call__(self, log_tables: LogTables, evidence: Evidence = None) -> Floats:
        tables, states = self._checked(log_tables, evidence)
        return self._evaluate(tables, states, (*batch_of(tables, states), 0))[0]

    def value_and_gradient(
        self, log_tables: LogTables, evidence: Evidence = None, *, weights: ArrayLike | None = None
    ) -> tuple[Floats, Floats | list[Floats]]:
        """The gradient has the form that the tables came in: a list of arrays, or one.

        Each item of the batch has its own. With `weights`, which broadcast to the batch, there is only the gradient of
        the sum of weights * log Z, and it has the shape of the tables.
        """
        tables, states = self._checked(log_tables, evidence)
        batch = batch_of(tables, states)
        if weights is None:
            log_z, counts = self._evaluate(tables, states, (*batch, tables.shape[-1]))
        else:
            spread = np.array(np.broadcast_to(floats(weights, "weights"), batch)[..., None], order="C")
            if not np.isfinite(spread).all():
                raise ValueError("weights must be finite")
            log_z, counts = self._evaluate(tables, states, tables.shape, spread)
        return log_z, self._snapshot.by_table(counts) if isinstance(log_tables, list | tuple) else counts

    def hessian_product(
        self, log_tables: LogTables, vector: LogTables, evidence: Evidence = None
    ) -> Floats | list[Floats]:
        """The Hessian of log Z, which is the covariance of the counts, times a vector that is shaped like the tables.

        The product has the form that the vector came in, and each item of the batch has its own.
        """
        tables, states = self._checked(log_tables, evidence)
        direction = self._snapshot.join_tables(vector, "vector", check_direction)
        batch = batch_of(tables, states, direction)
        products = self._hessian_product(tables, states, np.ones(1), direction, (*batch, tables.shape[-1]))
        return self._snapshot.by_table(products) if isinstance(vector, list | tuple) else products

    def draw(
        self, log_tables: LogTables, evidence: Evidence = None, *, seed: int | np.random.Generator | None = None
    ) -> States:
        """For each item of the batch, a row of states that keeps the evidence and draws all the rest."""
        tables, states = self._checked(log_tables, evidence)
        return self._draw(tables, states, np.random.default_rng(seed), batch_of(tables, states))

    @property
    def _snapshot(self) -> ModelSnapshot:
        return self.session._snapshot

    @property
    def _native(self) -> _core.Session:
        return self.session._native

    @property
    def _compiled_calls(self) -> dict[Any, Any]:
        return self.session._compiled_calls

    def _checked(self, log_tables: LogTables, evidence: Evidence) -> tuple[Floats, States]:
        return self._snapshot.join_tables(log_tables), self._encode(evidence)

    def _encode(self, evidence: Evidence) -> States:
        """Also refuses an approximate backend early, going by the first row."""
        states = self._snapshot.encode(evidence)
        if not self.allow_approximate and states.size > 0:
            self.session._require_exact(states[(0,) * (states.ndim - 1)])
        return states

    def _draw(self, tables: Floats, states: States, random: np.random.Generator, batch: Shape) -> States:
        samples = np.empty((*batch, states.shape[-1]), np.int32)
        if samples.size == 0:
            return samples
        if all(length == 1 for length in tables.shape[:-1] + states.shape[:-1]):  # Then one run draws them all.
            tables, states, runs = tables.ravel(), states.ravel(), samples.reshape(-1, states.shape[-1])
        else:
            runs = samples[..., None, :]
        seeds = random.integers(2**32, size=(*runs.shape[:-2], 2), dtype=np.uint32)
        operands = with_rank(tables, seeds.ndim), with_rank(states, seeds.ndim), seeds
        self._native.draw(self.allow_approximate, *operands, runs)
        return samples
