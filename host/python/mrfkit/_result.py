"""The answer to a query."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from mrfkit._arrays import UNOBSERVED, Floats

if TYPE_CHECKING:
    from mrfkit._model import Model

Quality = Literal["exact", "converged", "unconverged"]


class Joint(TypedDict):
    """The probabilities of some variables' states together. The last variable runs fastest."""

    variables: list[str]
    probabilities: list[float]


class RankedAssignment(TypedDict):
    """One of the assignments after the best."""

    assignment: dict[str, str]
    log_measure: float


class Result:
    """Its attributes are the JSON keys of `mrf infer`. What was not asked for, or the backend lacks, is None."""

    def __init__(self, model: "Model", parts: dict[str, Any], joint: Sequence[str]) -> None:
        self._model = model
        self._layout = model._layout
        self._parts = parts
        self.backend: str = parts["backend"]
        self.quality: Quality = parts["quality"]
        self.warnings: list[str] = parts["warnings"]
        self.diagnostics: dict[str, float] = dict(parts["diagnostics"])
        self.log_z: float | None = parts.get("log_z")
        self.log_z_error: float | None = parts.get("log_z_error")
        self.log_z_lower_bound: float | None = parts.get("log_z_lower_bound")
        self.log_z_upper_bound: float | None = parts.get("log_z_upper_bound")
        self.joint = Joint(variables=list(joint), probabilities=parts["joint"].tolist()) if joint else None

        ranked = self._ranked() if "best" in parts else []
        self.assignment = ranked[0]["assignment"] if ranked else None
        self.log_measure = ranked[0]["log_measure"] if ranked else None
        self.log_measure_upper_bound: float | None = parts.get("log_measure_upper_bound")
        self.runners_up = ranked[1:]

    @cached_property
    def marginals(self) -> dict[str, dict[str, float]] | None:
        """The probability of each state of each variable, observed ones included."""
        return self._layout.by_state(self._parts["marginals"]) if "marginals" in self._parts else None

    @cached_property
    def standard_errors(self) -> dict[str, dict[str, float]] | None:
        """Those of the marginals, from a sampler."""
        return self._layout.by_state(self._parts["standard_errors"]) if "standard_errors" in self._parts else None

    @cached_property
    def counts(self) -> list[Floats] | None:
        """For each table, the expected number of factors at each entry, which is the gradient of log Z."""
        return self._layout.by_table(self._parts["counts"]) if "counts" in self._parts else None

    def marginal(self, variable: object) -> Floats:
        """One variable's probabilities, in the order of its states."""
        if "marginals" not in self._parts:
            raise ValueError('the result has no marginals; ask with task="mar"')
        [number] = self._layout.numbers([variable])
        start, end = self._layout.state_starts[number : number + 2]
        marginals: Floats = self._parts["marginals"]
        return marginals[start:end]

    def _ranked(self) -> list[RankedAssignment]:
        log_measures = self._parts["log_measures"].tolist()
        rows = self._parts["best"].reshape(len(log_measures), len(self._layout.variables)).tolist()
        return [
            RankedAssignment(assignment=self._named(row), log_measure=log_measure)
            for row, log_measure in zip(rows, log_measures, strict=True)
        ]

    def _named(self, row: list[int]) -> dict[str, str]:
        pairs = zip(self._layout.states.items(), row, strict=True)
        return {name: states[state] for (name, states), state in pairs if state != UNOBSERVED}

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "parts": self._parts, "joint": self.joint["variables"] if self.joint else []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Result.__init__(self, **state)

    def __repr__(self) -> str:
        figures = {"log_z": self.log_z, "log_measure": self.log_measure}
        shown = "".join(f", {name}={value:.6g}" for name, value in figures.items() if value is not None)
        return f"<Result from {self.backend}: {self.quality}{shown}>"
