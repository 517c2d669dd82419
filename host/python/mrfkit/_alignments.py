"""Aligned sequences as a table of data."""

import os
from typing import TYPE_CHECKING

from mrfkit import _core
from mrfkit._errors import warn_of
from mrfkit._host import FilePath
from mrfkit._model import Model, model_of

if TYPE_CHECKING:
    import pandas


def read_alignment(path: FilePath, model: Model | None = None) -> "pandas.DataFrame":
    """Reads FASTA or A2M as a DataFrame, with a row for each sequence and a column for each position, from "1".

    All columns have one alphabet, in which "-" is a state. To score sequences, give the `model`, whose alphabet is
    used.
    """
    os.stat(path)
    native, distinct, places, names, warnings = _core.read_alignment(
        path, None if model is None else model._snapshot.native
    )
    warn_of(warnings)
    positions = model_of(native)
    return positions.decode(distinct.reshape(-1, len(positions.variables))[places]).set_axis(names)
