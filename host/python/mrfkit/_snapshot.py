"""A model at one moment, and where its variables and tables lie in the arrays that go in and out."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import numpy.ma  # NumPy would import it on first use, under a lock that a fork can leave held.
from numpy.typing import ArrayLike, NDArray

from mrfkit import _core
from mrfkit._arrays import (
    UNOBSERVED,
    Floats,
    Shape,
    States,
    check_adapter_log_values,
    check_last_axes,
    check_log_values,
    floats,
)
from mrfkit._cached import cached_property
from mrfkit._errors import warn_of
from mrfkit._frames import encode_frame

if TYPE_CHECKING:
    import pandas

Evidence = Mapping[Any, Any] | ArrayLike | None
"""A mapping from variables to states, by name; or an array with each variable's state number, and -1 where unseen."""

Likelihoods = Mapping[Any, Any] | None
"""Soft evidence: for some variables, a value for each state, by which the measure is multiplied."""

LogTables = Sequence[ArrayLike] | ArrayLike
"""A list with one array for each table, shaped by its scope; or one array with all their entries end to end."""

_Check = Callable[[Floats, str], None]


@dataclass(frozen=True, kw_only=True)
class Factor:
    """The names of a factor's variables, the number of its table, and what multiplies that table's log-values.

    `child` is the variable whose probabilities a conditional table holds.
    """

    scope: tuple[str, ...]
    table: int
    weight: float = 1.0
    child: str | None = None


class ModelSnapshot:
    """A copy of a model that never changes, so threads may share it and its names and shapes are worked out once."""

    def __init__(self, native: _core.Model) -> None:
        self.native = native

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.native.variable_names(0))

    @cached_property
    def states(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(self.native.state_names(number)) for number, name in enumerate(self.variables)}

    @cached_property
    def cardinalities(self) -> States:
        return self.native.cardinalities().astype(np.int32)

    @cached_property
    def state_starts(self) -> list[int]:
        return [0, *itertools.accumulate(self.cardinalities.tolist())]

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(named_factors(self.native, self.variables))

    @cached_property
    def factor_weights(self) -> Floats | None:
        return self.native.factor_weights(0)

    @cached_property
    def table_shapes(self) -> tuple[Shape, ...]:
        states = self.cardinalities.tolist()
        shapes = {table: tuple(states[variable] for variable in scope) for scope, table in self.native.factors(0)}
        return tuple(shapes[table] for table in range(len(shapes)))

    @cached_property
    def table_starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(math.prod, self.table_shapes))]

    @property
    def table_sizes(self) -> tuple[tuple[Shape, ...], int]:
        """Their shapes, and the number of all their entries."""
        return self.table_shapes, self.table_starts[-1]

    @cached_property
    def entry_layout(self) -> tuple[States, States, States]:
        """With a row for each factor, its entry for some states is first + sum(states[scope] * strides)."""
        factors = self.native.factors(0)
        scopes = np.zeros((len(factors), max((len(scope) for scope, _ in factors), default=0)), np.int32)
        strides = np.zeros_like(scopes)
        for row, (scope, table) in enumerate(factors):
            scopes[row, : len(scope)] = scope
            strides[row, : len(scope)] = [math.prod(self.table_shapes[table][i + 1 :]) for i in range(len(scope))]
        return np.array([self.table_starts[table] for _, table in factors], np.int32), scopes, strides

    def by_table(self, values: Floats) -> list[Floats]:
        spans = zip(itertools.pairwise(self.table_starts), self.table_shapes, strict=True)
        return [values[..., start:end].reshape(values.shape[:-1] + shape) for (start, end), shape in spans]

    def join_tables(
        self, log_tables: LogTables, name: str = "log_tables", check: _Check = check_adapter_log_values
    ) -> Floats:
        """Checks the tables, and lays them end to end along the last axis."""
        parts = []
        for values, shape, what in table_parts(*self.table_sizes, log_tables, name):
            table = checked_table(values, shape, what, check)
            parts.append(table.reshape(*table.shape[: table.ndim - len(shape)], math.prod(shape)))
        batch = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        spread = [np.broadcast_to(part, (*batch, part.shape[-1])) for part in parts]
        return np.ascontiguousarray(np.concatenate(spread, axis=-1)) if parts else np.zeros(0)

    def one_set_of(self, log_tables: LogTables) -> Floats:
        values = self.join_tables(log_tables, check=check_log_values)
        if values.ndim != 1:
            raise ValueError(f"log_tables have a batch of the shape {values.shape[:-1]}, where one set is needed")
        return values

    def encode(self, data: "Evidence | pandas.DataFrame") -> States:
        if data is None:
            return np.full(len(self.cardinalities), UNOBSERVED, np.int32)
        if hasattr(data, "columns"):
            return encode_frame(self.native, data)
        if hasattr(data, "items"):
            return self.native.observe(data)
        return self._checked_numbers(data)

    def encode_rows(self, rows: Any) -> States:
        """From a DataFrame, an array with a column for each variable, or a list of mappings."""
        if isinstance(rows, list | tuple) and all(hasattr(row, "items") for row in rows):
            return np.array([self.encode(row) for row in rows], np.int32).reshape(len(rows), len(self.cardinalities))
        is_plain = type(rows) is np.ndarray and rows.dtype == np.int32 and rows.shape[1:] == (len(self.cardinalities),)
        states = np.array(rows, order="C") if is_plain else self.encode(rows)  # The library checks their range sooner.
        if states.ndim != 2:
            raise ValueError(f"rows need two axes, and these have the shape {states.shape}; for one row, use infer")
        if len(states) >= 8:  # A few queries may well observe no state but 1.
            warn_of_spins(rows)
        return states

    def likelihoods(self, given: Likelihoods, row_count: int | None = None) -> list[tuple[str, Floats]]:
        """With a `row_count`, each may have a row of values for each row."""
        if given is not None and not hasattr(given, "items"):
            raise TypeError("likelihoods is a mapping from variables to a value for each state")
        checked = []
        for variable, values in given.items() if given is not None else ():
            name = _core.name_of(variable)
            states = self.native.state_names(self.native.variable(name))
            what = f'the likelihood of "{name}"'
            array = floats(_by_state(values, states, what) if hasattr(values, "keys") else values, what)
            shapes: list[Shape] = [(len(states),)] if row_count is None else [(len(states),), (row_count, len(states))]
            if array.shape not in shapes:
                raise ValueError(f"{what} has the shape {array.shape}, and needs {' or '.join(map(str, shapes))}")
            checked.append((name, array))
        return checked

    def _checked_numbers(self, data: Any) -> States:
        numbers = state_numbers(data)
        check_last_axes(numbers.shape, (len(self.cardinalities),), "the array of states")
        allowed = (numbers >= UNOBSERVED) & (numbers < self.cardinalities)
        if numbers.dtype.kind == "f":
            allowed &= numbers == np.floor(numbers)
        if not allowed.all():
            place = np.argwhere(~allowed)[0]
            raise ValueError(
                f'"{self.variables[place[-1]]}" is given the state {numbers[tuple(place)]:g}; '
                f"it has {self.cardinalities[place[-1]]} states, numbered from 0"
            )
        return np.array(numbers, np.int32, order="C")


class HasSnapshot(Protocol):
    """A Model, to the modules that Model itself is built on."""

    @property
    def _snapshot(self) -> ModelSnapshot: ...


def named_factors(native: _core.Model, variables: Sequence[str], first: int = 0) -> list[Factor]:
    weights = native.factor_weights(first)
    parts = zip(
        native.factors(first),
        itertools.repeat(1.0) if weights is None else weights.tolist(),
        native.children(first),
        strict=False,
    )
    return [
        Factor(
            scope=tuple(variables[v] for v in scope),
            table=table,
            weight=weight,
            child=variables[child] if child >= 0 else None,
        )
        for (scope, table), weight, child in parts
    ]


def _by_state(values: Any, states: Sequence[str], what: str) -> Floats:
    """A mapping, a Series or a DataFrame goes by the names of the states, not by their order."""
    named = {_core.name_of(key): column for key, column in values.items()}
    if set(named) != set(states):
        raise ValueError(f"{what} has the keys {', '.join(named)}, and its states are {', '.join(states)}")
    return np.stack([floats(named[state], what) for state in states], axis=-1)


def state_numbers(data: Any) -> NDArray[Any]:
    """What is NaN, None, NA or masked becomes -1. A plain array of integers has none, and stays as it is."""
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu" and not np.ma.is_masked(data):
        return np.asarray(data)
    cells = np.asarray(data)
    if cells.dtype == object:
        cells = np.where(np.vectorize(_core.is_gap, otypes=[bool])(cells), np.nan, cells)
    numbers = floats(cells, "the array of states")
    return np.where(np.isnan(numbers) | np.ma.getmask(data), UNOBSERVED, numbers)


def warn_of_spins(rows: Any) -> None:
    """Takes rows of state numbers as they were given, since a gap that is NaN tells of no spins."""
    if hasattr(rows, "columns") or len(rows) == 0:
        return
    if np.isin(state_numbers(rows[:16]), (-1, 1)).all() and np.isin(state_numbers(rows), (-1, 1)).all():
        written = {cell for cell in set(np.ravel(rows).tolist()) if not _core.is_gap(cell)}
        if written == {-1, 1}:
            warn_of(["The rows have only -1 and 1, and -1 marks a gap. If they are spins, give (rows + 1) // 2."])


def table_parts(
    shapes: Sequence[Shape], entry_total: int, log_tables: Any, what: str = "log_tables"
) -> list[tuple[Any, Shape, str]]:
    """Each array of some LogTables, with the shape that it must end in and what a message calls it."""
    if not isinstance(log_tables, list | tuple):
        return [(log_tables, (entry_total,), what)]
    if len(log_tables) != len(shapes):
        raise ValueError(f"{what} has {len(log_tables)} tables, and the model has {len(shapes)}")
    return [(table, shapes[i], f"{what}[{i}]") for i, table in enumerate(log_tables)]


def checked_table(values: ArrayLike, shape: Shape, what: str, check: _Check = check_adapter_log_values) -> Floats:
    table = floats(values, what)
    check_last_axes(table.shape, shape, what)
    check(table, what)
    return table
