"""What a conditional random field gives back."""

from dataclasses import dataclass, field
from typing import TypedDict

from mrfkit._result import Quality


class RankedLabelling(TypedDict):
    """One of the labellings after the best."""

    labels: list[str]
    probability: float | None
    log_probability: float | None


@dataclass(frozen=True, kw_only=True)
class Tagging:
    """The best labelling of one input, by the JSON keys of `mrf crf tag`. What was not asked for is None."""

    labels: list[str]
    probability: float | None = None
    log_probability: float | None = None
    runners_up: list[RankedLabelling] = field(default_factory=list)
    marginals: list[dict[str, float]] | None = None
    backend: str | None
    quality: Quality


@dataclass(frozen=True, kw_only=True)
class WeightKey:
    """What a weight belongs to: one label on a node, or two on an edge. In a table, each label has its target.

    A bias, or a sequence's transition, has the attribute "".
    """

    attribute: str = ""
    labels: tuple[str, ...]
    targets: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How one label, or one type of chunk, fared. A rate is 0 where it would be 0 / 0."""

    expected: int
    predicted: int
    correct: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Its attributes are the JSON keys of `mrf crf eval`.

    `precision`, `recall`, `f1` and `chunks` are those of chunks, and are None unless labels start with B- or I-.
    `log_likelihood` leaves out the examples with unseen labels. A table's `labels` have keys such as "target=label".
    """

    backend: str
    quality: Quality
    examples: int
    nodes: int
    accuracy: float
    exact_match: float
    log_likelihood: float | None
    examples_with_unseen_labels: int
    labels: dict[str, Tally]
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    chunks: dict[str, Tally] | None = None
    warnings: list[str]
