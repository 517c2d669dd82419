"""Where a model's variables and tables lie in the arrays that go in and out."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import UNOBSERVED, Floats, Shape, States, check_last_axes, check_log_values, floats, name_of
from mrfkit._errors import warn_of

if TYPE_CHECKING:
    import pandas

Evidence = Mapping[Any, Any] | ArrayLike | None
"""A mapping from variables to states, by name; or an array with each variable's state number, and -1 where unseen."""

LogTables = Sequence[ArrayLike] | ArrayLike
"""A list with one array for each table, shaped by its scope; or one array with all their entries end to end."""

MISSING_CELLS = frozenset(["", "?", "NA"])
"""The texts that mark a gap in a DataFrame, as they do in a file, unless the variable has such a state."""


@dataclass(frozen=True, kw_only=True)
class Factor:
    """The names of a factor's variables, and the number of its table."""

    scope: tuple[str, ...]
    table: int


class Layout:
    """The structure and names of a model at one moment."""

    def __init__(self, native: _core.Model) -> None:
        self.native = native

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.native.variable_names())

    @cached_property
    def states(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(self.native.state_names(number)) for number, name in enumerate(self.variables)}

    @cached_property
    def cardinalities(self) -> States:
        return np.array([len(states) for states in self.states.values()], np.int32)

    @cached_property
    def state_starts(self) -> list[int]:
        return [0, *itertools.accumulate(self.cardinalities.tolist())]

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(
            Factor(scope=tuple(self.variables[v] for v in scope), table=table) for scope, table in self.native.factors()
        )

    @cached_property
    def table_shapes(self) -> tuple[Shape, ...]:
        shapes = {factor.table: tuple(len(self.states[name]) for name in factor.scope) for factor in self.factors}
        return tuple(shapes[table] for table in range(len(shapes)))

    @cached_property
    def table_starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(math.prod, self.table_shapes))]

    def numbers(self, variables: Iterable[object]) -> list[int]:
        return [self.native.variable(name) for name in names_of(variables)]

    def by_state(self, values: Floats) -> dict[str, dict[str, float]]:
        stream = iter(values.tolist())
        return {name: dict(zip(states, stream, strict=False)) for name, states in self.states.items()}

    def by_table(self, values: Floats) -> list[Floats]:
        spans = zip(itertools.pairwise(self.table_starts), self.table_shapes, strict=True)
        return [values[..., start:end].reshape(values.shape[:-1] + shape) for (start, end), shape in spans]

    def table_parts(self, log_tables: Any) -> list[tuple[Any, Shape, str]]:
        """Each array of some LogTables, with the shape that it must end in and what a message calls it."""
        if not isinstance(log_tables, list | tuple):
            return [(log_tables, (self.table_starts[-1],), "log_tables")]
        if len(log_tables) != len(self.table_shapes):
            raise ValueError(f"log_tables has {len(log_tables)} tables, and the model has {len(self.table_shapes)}")
        return [(table, self.table_shapes[i], f"log_tables[{i}]") for i, table in enumerate(log_tables)]

    def join_tables(self, log_tables: LogTables) -> Floats:
        """Checks the tables, and lays them end to end along the last axis."""
        parts = []
        for values, shape, what in self.table_parts(log_tables):
            table = checked_table(values, shape, what)
            parts.append(table.reshape(*table.shape[: table.ndim - len(shape)], math.prod(shape)))
        batch = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        spread = [np.broadcast_to(part, (*batch, part.shape[-1])) for part in parts]
        return np.ascontiguousarray(np.concatenate(spread, axis=-1)) if parts else np.zeros(0)

    def encode(self, data: "Evidence | pandas.DataFrame") -> States:
        if data is None:
            return np.full(len(self.variables), UNOBSERVED, np.int32)
        if hasattr(data, "columns"):
            return self._encode_frame(data)
        if hasattr(data, "items"):
            return self.native.observe(
                [(name_of(key), name_of(seen)) for key, seen in data.items() if seen is not None]
            )
        return self._checked_numbers(data)

    def _encode_frame(self, frame: Any) -> States:
        rows = np.full((len(frame), len(self.variables)), UNOBSERVED, np.int32)
        columns = columns_of(frame)
        for variable, (name, states) in enumerate(self.states.items()):
            if name in columns:
                codes, seen = columns.pop(name).factorize()
                gaps = MISSING_CELLS.difference(states)
                numbers = [UNOBSERVED if cell in gaps else self.native.state(variable, cell) for cell in names_of(seen)]
                rows[:, variable] = np.array([*numbers, UNOBSERVED])[codes]
        if columns:
            first, *others = columns
            more = f" (nor for {len(others)} more)" if others else ""
            warn_of([f'The model has no variable for the column "{first}"{more}, which is left out.'])
        return rows

    def _checked_numbers(self, data: Any) -> States:
        numbers = state_numbers(data)
        check_last_axes(numbers.shape, (len(self.variables),), "the array of states")
        allowed = (numbers >= UNOBSERVED) & (numbers < self.cardinalities) & (numbers == np.floor(numbers))
        if not allowed.all():
            place = np.argwhere(~allowed)[0]
            raise ValueError(
                f'"{self.variables[place[-1]]}" is given the state {numbers[tuple(place)]:g}; '
                f"it has {self.cardinalities[place[-1]]} states, numbered from 0"
            )
        return np.asarray(numbers, np.int32, order="C")


def state_numbers(data: Any) -> Floats:
    """What is NaN or masked becomes -1."""
    numbers = floats(data, "the array of states")
    return np.where(np.isnan(numbers) | np.ma.getmask(data), UNOBSERVED, numbers)


def checked_table(values: ArrayLike, shape: Shape, what: str) -> Floats:
    table = floats(values, what)
    check_last_axes(table.shape, shape, what)
    check_log_values(table, what)
    return table


def names_of(values: Iterable[object]) -> list[str]:
    """A lone string is one name."""
    return [name_of(value) for value in ([values] if isinstance(values, str) else values)]


def columns_of(frame: Any) -> dict[str, Any]:
    names = names_of(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError(f'two columns are named "{next(name for name in names if names.count(name) > 1)}"')
    return {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}
