"""The inputs of a conditional random field, from memory or from a file."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import sample_weights, whole
from mrfkit._core import names_of
from mrfkit._host import FilePath

Features = Mapping[str, Any] | Iterable[str]
"""A list of names, or a dict. There a number is the attribute's value, and a text makes the attribute "key:text"."""

Labels = Iterable[object]
"""A label for each node, or None, NaN or pandas.NA where it is unknown."""

SEQUENCE, TABLE, GRAPH = 1, 2, 3

T = TypeVar("T")


class Graph(NamedTuple):
    """An input with its own edges: each is the numbers of two nodes, and its features."""

    nodes: Sequence[Features]
    edges: Sequence[tuple[int, int, Features]]


Input = Sequence[Features] | Graph | Features
"""A sequence has features for each node. A table's row has one set, for all its targets."""


@dataclass(frozen=True)
class CrfFile:
    """A file of inputs with their labels, in any format that `mrf crf train` reads, and with its flags.

    `format` is "columns", "crfsuite", "table" or "graphs". A template, targets or the extension .jsonl imply it.
    """

    path: FilePath
    _: KW_ONLY
    format: str | None = None
    template: FilePath | None = None
    targets: Sequence[str] = ()
    unknown_label: str | None = None
    label_column: int | None = None
    missing: Sequence[str] = ()
    separator: str | None = None
    skip_lines: Sequence[int] = ()

    def _open(self, reading: str = "") -> _core.CrfFile:
        os.stat(self.path)
        return _core.CrfFile(
            self.path,
            self.format or "",
            self.template or "",
            names_of(self.targets),
            self.unknown_label or "",
            reading,
            self.separator or "",
            [whole(line, "a line to skip", 1) for line in self.skip_lines],
            names_of(self.missing),
            None if self.label_column is None else whole(self.label_column, "label_column", 0, 31),
        )


def shape_of(inputs: Sequence[Any], targets: Sequence[str]) -> int:
    return TABLE if targets else GRAPH if inputs and isinstance(inputs[0], Graph) else SEQUENCE


def apply_to_inputs(
    action: Callable[[_core.CrfInput], T],
    shape: int,
    targets: Sequence[str],
    inputs: Sequence[Any],
    labels: Iterable[Labels] | None,
    sample_weight: ArrayLike | None = None,
) -> Iterator[T | None]:
    """An input with no nodes, or a weight of zero, gives None. An error says which input it is about."""
    labellings: list[Labels | None] = [None] * len(inputs) if labels is None else list(labels)
    weights = (
        [1.0] * len(inputs) if sample_weight is None else sample_weights(sample_weight, len(inputs), "inputs").tolist()
    )
    if len(labellings) != len(inputs):
        raise ValueError(f"there are {len(inputs)} inputs and {len(labellings)} lists of labels")
    for number, (item, given, weight) in enumerate(zip(inputs, labellings, weights, strict=True)):
        try:
            native = _native_input(shape, targets, item, given, weight)
            yield None if native is None else action(native)
        except (TypeError, ValueError) as error:
            error.args = (f"input {number}: {error}", *error.args[1:])
            raise


def _native_input(
    shape: int, targets: Sequence[str], item: Any, labels: Labels | None, weight: float
) -> _core.CrfInput | None:
    if isinstance(item, Graph) != (shape == GRAPH):
        raise TypeError("either all inputs are Graphs, in training and in tagging, or none is")
    count = len(targets or (item.nodes if shape == GRAPH else item))
    known = [None] * count if labels is None else list(labels)
    if len(known) != count:
        raise ValueError(f"it has {count} nodes and {len(known)} labels")
    return _core.OwnedInput(shape, item, known, weight) if count and weight else None
