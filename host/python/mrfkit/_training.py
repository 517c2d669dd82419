"""What fitting a model and training a CRF share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from mrfkit import _core
from mrfkit._arrays import Floats, positive_or_unset, whole
from mrfkit._errors import warn_of
from mrfkit._host import FilePath, backend_options
from mrfkit._queries import Progress
from mrfkit._result import Quality

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Iteration:
    """Where a run stands. A figure that the trainer does not have is None.

    `gradient` is the objective's largest slope along one weight, for each row. `held_out` is the trainer's measure of
    fit, summed over the held-out rows.
    """

    number: int
    objective: float | None
    gradient: float | None
    held_out: float | None


@dataclass(frozen=True, kw_only=True)
class PathStep:
    """One penalty of a selection: the edges that it leaves, those that the criterion keeps, and the criterion."""

    penalty: float
    candidates: int
    edges: int
    criterion: float
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a run went, by the JSON keys of `mrf fit`. `weights` is their count. What the trainer lacked is None."""

    trainer: str
    method: str
    backend: str | None = None
    weights: int
    l1: float
    l2: float
    iterations: int
    ending: Literal["converged", "early", "at_limit", "interrupted", "stalled"]
    objective: float | None
    mean_log_likelihood: float | None = None
    quality: Quality | None = None
    moment_gap: float | None = None
    held_out_mean_log_likelihood: float | None = None
    held_out_mean_pseudo_log_likelihood: float | None = None
    dropped_factors: int = 0
    warnings: list[str]
    rows: int | None = None
    row_weight: float | None = None
    directed: bool = False
    standard_errors: dict[str, float] | None = None
    path: list[PathStep] | None = None
    resamples: int | None = None
    edge_frequencies: Floats | None = field(default=None, compare=False)

    @property
    def converged(self) -> bool:
        return self.ending == "converged"


def training_arguments(
    *,
    l1: float,
    l2: float,
    pseudo_count: float = 0,
    trainer: str = "auto",
    tolerance: float | None = None,
    max_iterations: int | None = None,
    patience: int | None = None,
    seed: int = 0,
    checkpoint: FilePath | None = None,
    checkpoint_seconds: float | None = None,
    resume: bool = False,
    progress: Progress | None = None,
    on_iteration: Callable[[Iteration], object] | None = None,
    **backend: Any,
) -> tuple[_core.TrainingOptions, Progress | None, Callable[..., object] | None]:
    """The last three arguments of every native trainer."""
    options = _core.TrainingOptions(
        trainer,
        backend_options(**backend),
        float(l1),
        float(l2),
        positive_or_unset(tolerance, "tolerance"),
        0 if max_iterations is None else whole(max_iterations, "max_iterations", 1),
        0 if patience is None else whole(patience, "patience", 1),
        whole(seed, "seed"),
        checkpoint or "",
        positive_or_unset(checkpoint_seconds, "checkpoint_seconds"),
        bool(resume),
        pseudo_count,
    )
    return options, progress, on_iteration and (lambda parts: on_iteration(Iteration(**parts)))


def report_of(values: dict[str, Any]) -> Report:
    warn_of(values["warnings"])
    del values["converged"]  # It follows from the ending.
    if "path" in values:
        values["path"] = [PathStep(**step) for step in values["path"]]
    if "edge_frequencies" in values:
        values["edge_frequencies"] = np.array(values["edge_frequencies"])
    return Report(**values)


def unless_interrupted(result: T, interrupt: KeyboardInterrupt | None) -> T:
    """After Ctrl-C, the exception's `result` has the best model so far."""
    if interrupt is not None:
        vars(interrupt)["result"] = result
        raise interrupt
    return result
