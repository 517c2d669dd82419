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
    table = _core.FrameStates(frame.columns)
    for place, (_, column) in enumerate(frame.items()):
        if hasattr(column, "cat"):
            table.states(place, column.cat.categories, are_categories=True)
        else:
            table.states(place, column.factorize(sort=True)[1])
    model = table.make_variables(len(frame), frame.iloc[:64, :64].to_numpy(object))
    warn_of(table.warnings())
    return model
