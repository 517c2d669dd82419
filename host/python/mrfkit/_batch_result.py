"""The answers to one query on many rows."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrfkit import _core
from mrfkit._arrays import Floats, States
from mrfkit._cached import cached_property
from mrfkit._result import Quality
from mrfkit._snapshot import HasSnapshot


class BatchResult:
    """Each array has an item for each row. What was not asked for, or the backend lacks, is None.

    An impossible row has a `log_z` and a log measure of -inf, marginals of 0, and an assignment of -1.
    """

    def __init__(self, model: HasSnapshot, query: Sequence[str], parts: dict[str, Any]) -> None:
        self._model, self._query, self._parts = model, list(query), parts
        self.backend: str | None = parts["backend"]
        """Those that ran, with commas between them. Rows with nothing missing need none."""
        self.quality: Quality = parts["quality"]
        """The worst among the rows."""
        self.warnings: list[str] = parts["warnings"]
        self.possible: NDArray[np.bool_] = parts["statuses"][:, 0] == 0
        self.log_z: Floats | None = parts["log_z"][:, 0] if "log_z" in parts else None
        self.assignments: States | None = parts.get("assignments")
        """Rows of state numbers, which `Model.decode` names. With task="mmap", a variable that is summed out has -1."""
        self.log_measures: Floats | None = parts["log_measures"][:, 0] if "log_measures" in parts else None

    @cached_property
    def marginals(self) -> dict[str, Floats] | None:
        """For each variable of the query, what `marginal` gives."""
        if "marginals" not in self._parts:
            return None
        states = self._model._snapshot.states
        names = self._query or list(states)
        spans = itertools.pairwise([0, *itertools.accumulate(len(states[name]) for name in names)])
        return {name: self._parts["marginals"][:, start:end] for name, (start, end) in zip(names, spans, strict=True)}

    def marginal(self, variable: object) -> Floats:
        """One variable's probabilities, with a row for each row and a column for each state."""
        if self.marginals is None:
            raise ValueError('the result has no marginals; ask with task="mar"')
        name = _core.name_of(variable)
        self._model._snapshot.native.variable(name)  # It raises for a name that the model lacks.
        if name not in self.marginals:
            raise ValueError(f'the result has no marginal of "{name}", which is not in the query')
        return self.marginals[name]

    def __len__(self) -> int:
        return len(self.possible)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "query": self._query, "parts": self._parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        BatchResult.__init__(self, **state)

    def __repr__(self) -> str:
        return f"<BatchResult of {len(self)} rows: {self.quality}>"
