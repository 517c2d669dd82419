"""The answer to a query."""

from typing import Any, Generic, Literal, TypedDict, TypeVar

import numpy as np

from mrfkit import _core
from mrfkit._arrays import UNOBSERVED, Floats, States
from mrfkit._cached import cached_property
from mrfkit._snapshot import HasSnapshot, ModelSnapshot

T = TypeVar("T")

Quality = Literal["exact", "converged", "unconverged"]


class Joint(TypedDict):
    """The probabilities of some variables' states together. The last variable runs fastest."""

    variables: list[str]
    probabilities: list[float]


class RankedAssignment(TypedDict):
    """One of the assignments after the best."""

    assignment: dict[str, str]
    log_measure: float


class _StoredAnswer:
    """What a pickle holds of a `_core.Answer`, with the same methods."""

    def __init__(self, snapshot: ModelSnapshot, by_state: dict[str, Floats], values: dict[str, Any]) -> None:
        self._snapshot, self._by_state, self._values = snapshot, by_state, values

    def value(self, key: str) -> Any:
        if key in self._by_state:
            return _core.name_by_state(self._snapshot.native, self._by_state[key])
        return self._values.get(key)

    def by_state(self, key: str) -> Floats | None:
        return self._by_state.get(key)

    def best(self) -> States | None:
        return self._snapshot.encode(self._values["assignment"]) if "assignment" in self._values else None

    def stored(self) -> tuple[dict[str, Floats], dict[str, Any]]:
        return self._by_state, self._values


class _Key(Generic[T]):
    """An attribute that gets the answer's value of the same name, when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result | None", owner: type | None = None) -> T:
        if result is None:
            return self  # type: ignore[return-value]
        value: T = result._answer.value(self._name)
        setattr(result, self._name, value)
        return value


class Result:
    """Its attributes are the JSON keys of `mrf infer`. What was not asked for, or the backend lacks, is None."""

    backend = _Key[str]()
    quality = _Key[Quality]()
    warnings = _Key[list[str]]()
    diagnostics = _Key[dict[str, float]]()
    log_z = _Key[float | None]()
    log_z_error = _Key[float | None]()
    log_z_lower_bound = _Key[float | None]()
    log_z_upper_bound = _Key[float | None]()
    marginals = _Key[dict[str, dict[str, float]] | None]()
    """The probability of each state of each variable, observed ones included."""
    standard_errors = _Key[dict[str, dict[str, float]] | None]()
    """Those of the marginals, from a sampler."""
    joint = _Key[Joint | None]()
    assignment = _Key[dict[str, str] | None]()
    log_measure = _Key[float | None]()
    log_measure_upper_bound = _Key[float | None]()

    def __init__(self, model: HasSnapshot, answer: _core.Answer | _StoredAnswer) -> None:
        self._model = model
        self._answer = answer

    @cached_property
    def runners_up(self) -> list[RankedAssignment]:
        """The assignments after the best, if `best_count` asked for any."""
        return self._answer.value("runners_up") or []

    @cached_property
    def counts(self) -> list[Floats] | None:
        """For each table, the expected number of factors at each entry, which is the gradient of log Z."""
        counts = self._answer.value("counts")
        return None if counts is None else self._model._snapshot.by_table(counts)

    @cached_property
    def assignment_array(self) -> States | None:
        """The assignment as a state number for each variable, with -1 for those that marginal MAP sums out."""
        return self._answer.best()

    @cached_property
    def marginal_array(self) -> Floats | None:
        """The marginals with a row for each variable. One with fewer states than the others is padded with zeros."""
        if self._flat_marginals is None:
            return None
        states = self._model._snapshot.cardinalities
        shape = len(states), states.max(initial=0)
        if (states == shape[1]).all():
            return self._flat_marginals.reshape(shape)
        padded = np.zeros(shape)
        padded[np.arange(shape[1]) < states[:, None]] = self._flat_marginals
        return padded

    def marginal(self, variable: object) -> Floats:
        """One variable's probabilities, in the order of its states."""
        if self._flat_marginals is None:
            raise ValueError('the result has no marginals; ask with task="mar"')
        snapshot = self._model._snapshot
        number = snapshot.native.variable(_core.name_of(variable))
        start, end = snapshot.state_starts[number : number + 2]
        return self._flat_marginals[start:end]

    @cached_property
    def _flat_marginals(self) -> Floats | None:
        return self._answer.by_state("marginals")

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "answer": self._answer.stored()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        snapshot = state["model"]._snapshot
        stored = state.get("answer") or _stored_by_1_0(snapshot, state["parts"], state["joint"])
        Result.__init__(self, state["model"], _StoredAnswer(snapshot, *stored))

    def __repr__(self) -> str:
        figures = {"log_z": self.log_z, "log_measure": self.log_measure}
        shown = "".join(f", {name}={value:.6g}" for name, value in figures.items() if value is not None)
        return f"<Result from {self.backend}: {self.quality}{shown}>"


def _stored_by_1_0(
    snapshot: ModelSnapshot, parts: dict[str, Any], joint: list[str]
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """A pickle of release 1.0.0 has the diagnostics as pairs, and the joint and the assignments as flat arrays."""
    values = {**parts, "diagnostics": dict(parts["diagnostics"])}
    if joint:
        values["joint"] = Joint(variables=joint, probabilities=parts["joint"].tolist())
    if "best" in values:
        log_measures = values.pop("log_measures").tolist()
        shape = len(log_measures), len(snapshot.variables)
        ranked = []
        for row, log_measure in zip(values.pop("best").reshape(shape), log_measures, strict=True):
            pairs = zip(snapshot.states.items(), row, strict=True)
            assignment = {name: states[state] for (name, states), state in pairs if state != UNOBSERVED}
            ranked.append(RankedAssignment(assignment=assignment, log_measure=log_measure))
        values.update(ranked[0], runners_up=ranked[1:])
    return {key: values.pop(key) for key in ("marginals", "standard_errors") if key in values}, values
