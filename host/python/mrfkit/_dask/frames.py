"""The partitions of a DataFrame, and the variables that they have between them."""

import bisect
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mrfkit._arrays import Floats, States, sample_weights
from mrfkit._dask.workers import within
from mrfkit._frames import encode_frame, variables_of_columns
from mrfkit._model import Model, model_of

_MOST_VALUES = 1100  # A column with more is refused, so there is no need to gather them.


class Values(NamedTuple):
    """The first rows, and the distinct values of each column, with whether those are its categories."""

    head: Any
    columns: list[tuple[Any, bool]]
    row_count: int

    def merge(self, other: "Values") -> "Values":
        if not (self.row_count and other.row_count):
            return self if self.row_count else other
        columns = [
            (ours, True)
            if are_ours and are_theirs and ours.equals(theirs)
            else (ours.astype(object).append(theirs.astype(object)).unique()[:_MOST_VALUES], False)
            for (ours, are_ours), (theirs, are_theirs) in zip(self.columns, other.columns, strict=True)
        ]
        return Values(pd.concat([self.head, other.head])[:64], columns, self.row_count + other.row_count)

    def variables(self) -> tuple[Model, list[str]]:
        if self.row_count == 0:
            raise ValueError("there are no rows")
        with within("the frame") as warnings:
            return model_of(variables_of_columns(*self)), warnings


@dataclass(frozen=True)
class Partition:
    """Each column is held as codes, so its values are read only once."""

    place: str
    frame: Any
    are_categories: list[bool]
    weights: Floats

    @staticmethod
    def of(place: str, frame: Any, weights: Any) -> "Partition":
        columns = [column for _, column in frame.items()]
        coded = [
            column.array if hasattr(column, "cat") else pd.Categorical.from_codes(*column.factorize())
            for column in columns
        ]
        compact = pd.DataFrame(dict(enumerate(coded)), index=frame.index).set_axis(frame.columns, axis=1)
        with within(place):
            return Partition(
                place,
                compact,
                [hasattr(column, "cat") for column in columns],
                sample_weights(weights, len(frame), "rows"),
            )

    def __sizeof__(self) -> int:
        return int(self.frame.memory_usage().sum()) + self.weights.nbytes

    def values(self) -> Values:
        pairs = zip(self.frame.items(), self.are_categories, strict=True)
        columns = [
            (column.cat.categories[: None if declared else _MOST_VALUES], declared) for (_, column), declared in pairs
        ]
        return Values(self.frame.iloc[:64].astype(object), columns, len(self.frame))


@dataclass(frozen=True)
class Rows:
    place: str
    states: States
    weights: Floats
    warnings: list[str]

    @staticmethod
    def of(partition: Partition, model: Model) -> "Rows":
        with within(partition.place) as warnings:
            states = encode(model, partition.frame, "if it is hidden, add a column of None")
        return Rows(partition.place, states, partition.weights, warnings)

    def __sizeof__(self) -> int:
        return self.states.nbytes + self.weights.nbytes

    def totals(self) -> "RowTotals":
        return RowTotals(
            len(self.states), float(self.weights.sum()), np.count_nonzero(self.states >= 0, axis=0), self.warnings
        )


class RowTotals(NamedTuple):
    row_count: int
    row_weight: float
    observed: Any  # For each variable, the rows that have it.
    warnings: list[str]

    def merge(self, other: "RowTotals") -> "RowTotals":
        warnings = list(dict.fromkeys(self.warnings + other.warnings))
        return RowTotals(
            self.row_count + other.row_count,
            self.row_weight + other.row_weight,
            self.observed + other.observed,
            warnings,
        )


def encode(model: Model, frame: Any, remedy_for_no_column: str = "") -> States:
    """An error gives the first row that has one."""

    def fault_in_first(count: int) -> ValueError | None:
        try:
            encode_frame(model._snapshot.native, frame.iloc[:count], remedy_for_no_column)
        except ValueError as error:
            return error
        return None

    try:
        return encode_frame(model._snapshot.native, frame, remedy_for_no_column)
    except ValueError:
        count = bisect.bisect(range(len(frame)), False, key=lambda count: fault_in_first(count) is not None)
        if count == 0:
            raise
        raise ValueError(f"row {count} (index {frame.index[count - 1]}), {fault_in_first(count)}") from None
