"""Log Z as a function of the log-tables, for numpy. The adapters for frameworks are built on it."""

from dataclasses import dataclass

import numpy as np

from mrfkit._arrays import Floats, Shape, States, with_rank
from mrfkit._model import Model
from mrfkit._session import Session, default_session
from mrfkit._snapshot import Evidence, LogTables, ModelSnapshot


@dataclass(frozen=True, init=False)
class LogPartition:
    """Log Z, its gradient and draws, for log-tables that keep changing.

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
        return self._evaluate(*self._checked(log_tables, evidence), with_counts=False)[0]

    def value_and_gradient(
        self, log_tables: LogTables, evidence: Evidence = None
    ) -> tuple[Floats, Floats | list[Floats]]:
        """The gradient has the form that the tables came in: a list of arrays, or one."""
        log_z, counts = self._evaluate(*self._checked(log_tables, evidence), with_counts=True)
        return log_z, self._snapshot.by_table(counts) if isinstance(log_tables, list | tuple) else counts

    def draw(
        self, log_tables: LogTables, evidence: Evidence = None, *, seed: int | np.random.Generator | None = None
    ) -> States:
        """For each item of the batch, a row of states that keeps the evidence and draws all the rest."""
        tables, states = self._checked(log_tables, evidence)
        batch = np.broadcast_shapes(tables.shape[:-1], states.shape[:-1])
        return self._draw(tables, states, np.random.default_rng(seed), batch)

    @property
    def _snapshot(self) -> ModelSnapshot:
        return self.session._snapshot

    def _checked(self, log_tables: LogTables, evidence: Evidence) -> tuple[Floats, States]:
        return self._snapshot.join_tables(log_tables), self._encode(evidence)

    def _encode(self, evidence: Evidence) -> States:
        """Also refuses an approximate backend early, going by the first row."""
        states = self._snapshot.encode(evidence)
        if not self.allow_approximate and states.size > 0:
            self.session._require_exact(states[(0,) * (states.ndim - 1)])
        return states

    def _evaluate(self, tables: Floats, states: States, with_counts: bool) -> tuple[Floats, Floats]:
        batch = np.broadcast_shapes(tables.shape[:-1], states.shape[:-1])
        log_z, counts = np.empty(batch), np.empty((*batch, tables.shape[-1] if with_counts else 0))
        operands = with_rank(tables, counts.ndim), with_rank(states, counts.ndim)
        self.session._native.evaluate(self.allow_approximate, *operands, log_z, counts)
        return log_z, counts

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
        self.session._native.draw(self.allow_approximate, *operands, runs)
        return samples
