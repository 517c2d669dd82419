"""Fitting a model to rows of data, and scoring rows under a model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import Floats, sample_weights, whole
from mrfkit._errors import warn_of
from mrfkit._frames import encode_frame, variables_of_frame
from mrfkit._host import Host, backend_options, default_host
from mrfkit._model import Model, model_of
from mrfkit._queries import Progress
from mrfkit._result import Quality
from mrfkit._snapshot import state_numbers, warn_of_spins
from mrfkit._training import Report, report_of, training_arguments, unless_interrupted


class Fitted(NamedTuple):
    """What `fit` returns. It will always be a pair."""

    model: Model
    report: Report


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """Its attributes are the JSON keys of `mrf score --each`. With `pseudo`, those that need Z are None."""

    rows: int
    row_weight: float
    warnings: list[str]
    mean_log_likelihood: float | None = None
    log_probabilities: Floats | None = None
    log_measures: Floats | None = None
    log_z: float | None = None
    log_z_error: float | None = None
    backend: str | None = None
    quality: Quality | None = None
    mean_pseudo_log_likelihood: float | None = None
    pseudo_log_likelihoods: Floats | None = None


def fit(
    data: Any,
    structure: str | Model = "tree",
    *,
    method: str = "auto",
    l1: float = 0,
    l2: float = 0.01,
    sample_weight: ArrayLike | None = None,
    held_out: Any = None,
    warm_start: Model | None = None,
    restarts: int | None = None,
    host: Host | None = None,
    **options: Any,
) -> Fitted:
    """Minimises  -sum of sample_weight * log P(row) + l1 * sum |w| + l2 * sum w^2.  Missing cells are summed out.

    `data` is a DataFrame, or rows of state numbers. The structure is "independent", "chain", "tree" (Chow-Liu) or
    "pairs"; or a Model, which gives the variables, scopes, tying and zeros, and is left as it was. The method is
    "lbfgs", "ipf", "pseudo" or "stochastic". With missing cells it keeps the best of `restarts` starts: by default one,
    or up to 10 with a hidden variable.

    `options` are `trainer`, `tolerance`, `max_iterations`, `patience`, `seed`, `checkpoint`, `checkpoint_seconds`,
    `resume`, `progress`, `on_iteration`, and the keywords of `Session`. The time limit is for the whole job.
    """
    if not structure:
        raise ValueError("the structure is independent, chain, tree, pairs or a Model")
    model, name = (structure, "") if isinstance(structure, Model) else (_variables_of(data), structure)
    if restarts is not None:
        options["settings"] = {**(options.get("settings") or {}), "restarts": whole(restarts, "restarts")}
    fitted, report, interrupt = _core.fit(
        (host or default_host())._native,
        model._snapshot.native,
        _rows(model, data, sample_weight),
        name,
        "" if method == "auto" else method,
        None if held_out is None else _rows(model, held_out, None),
        None if warm_start is None else warm_start._snapshot.native,
        *training_arguments(l1=l1, l2=l2, **options),
    )
    return unless_interrupted(Fitted(model_of(fitted), report_of(report)), interrupt)


def score(
    model: Model,
    data: Any,
    *,
    pseudo: bool = False,
    sample_weight: ArrayLike | None = None,
    allow_impossible: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
    host: Host | None = None,
    **options: Any,
) -> Scores:
    """Each row's log-probability or, with `pseudo`, its pseudo-log-likelihood; and their weighted mean.

    A row that the model's zeros forbid is an ImpossibleEvidenceError, or with `allow_impossible` scores -inf. `options`
    are the keywords of `Session`.
    """
    values = _core.score(
        (host or default_host())._native,
        model._snapshot.native,
        _rows(model, data, sample_weight),
        bool(pseudo),
        bool(allow_impossible),
        backend_options(**options),
        whole(seed, "seed"),
        progress,
    )
    warn_of(values["warnings"])
    return Scores(**values)


def _rows(model: Model, data: Any, sample_weight: ArrayLike | None) -> _core.Rows:
    if hasattr(data, "columns"):
        states = encode_frame(model._snapshot.native, data, "if it is hidden, add a column of None")
    else:
        states = model.encode(data)
    _check_is_table(states)
    warn_of_spins(data)
    return _core.Rows(states, sample_weights(sample_weight, len(states), "rows"))


def _variables_of(data: Any) -> Model:
    if hasattr(data, "columns"):
        return model_of(variables_of_frame(data))
    numbers = state_numbers(data)
    _check_is_table(numbers)
    model = Model()
    for variable, greatest in enumerate(numbers.max(axis=0, initial=0).tolist()):
        model.add_variable(variable, int(min(greatest, 2**31)) + 1)
    return model


def _check_is_table(rows: Any) -> None:
    if rows.ndim != 2:
        raise ValueError(f"the data need rows and columns, and have the shape {rows.shape}")
