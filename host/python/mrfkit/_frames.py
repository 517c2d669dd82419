"""A DataFrame's columns as variables and states. The library reads their distinct values, as it does a file's."""

from typing import Any

import numpy as np

from mrfkit import _core
from mrfkit._arrays import UNOBSERVED, States
from mrfkit._errors import warn_of


def encode_frame(model: _core.Model, frame: Any, remedy_for_no_column: str = "") -> States:
    """Without a remedy to offer, a variable that has no column is no error, and is unobserved."""
    table = _core.FrameStates(frame.columns, model, remedy_for_no_column)
    columns = [column for _, column in frame.items()]
    rows = np.full((len(frame), len(model.cardinalities())), UNOBSERVED, np.int32)
    for place, (position, variable) in enumerate(table.columns()):
        codes, values = columns[position].factorize()
        rows[:, variable] = np.append(table.states(place, values), np.int32(UNOBSERVED))[codes]  # A gap's code is -1.
    warn_of(table.warnings())
    return rows


def variables_of_frame(frame: Any) -> _core.Model:
    """A column's states are its categories, or else the values that are seen, sorted."""
    columns = [
        (column.cat.categories, True) if hasattr(column, "cat") else (column, False) for _, column in frame.items()
    ]
    return variables_of_columns(frame, columns, len(frame))


def variables_of_columns(head: Any, columns: list[tuple[Any, bool]], row_count: int) -> _core.Model:
    """From the first rows of a frame, and each column's values, with whether those are categories."""
    table = _core.FrameStates(head.columns)
    for place, (values, are_categories) in enumerate(columns):
        table.states(place, values if are_categories else values.factorize(sort=True)[1], are_categories)
    model = table.make_variables(row_count, head.iloc[:64, :64].to_numpy(object))
    warn_of(table.warnings())
    return model
