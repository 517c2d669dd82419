"""Fitting a model to rows of data, and scoring rows under a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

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

Structure = str | Model | Iterable[Iterable[object]]


class Fitted(NamedTuple):
    """What `fit` returns. It will always be a pair."""

    model: Model
    report: Report


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """Its attributes are the JSON keys of `mrf score --each`. Those that were not asked for are None."""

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
    mean_log_measure: float | None = None
    ranks: list[int] | None = None


class _Selection(NamedTuple):
    """What `select` gives `fit` as the structure."""

    criterion: str
    gamma: float
    folds: int
    bootstrap: int


def fit(
    data: Any,
    structure: Structure = "tree",
    *,
    method: str = "auto",
    l1: float = 0,
    l2: float = 0.01,
    sample_weight: ArrayLike | str | None = None,
    held_out: Any = None,
    warm_start: Model | None = None,
    restarts: int | None = None,
    standard_errors: bool = False,
    reweight: float | None = None,
    pseudo_count: float = 0,
    undirected: bool = False,
    host: Host | None = None,
    **options: Any,
) -> Fitted:
    """Minimises  -sum of sample_weight * log P(row) + l1 * sum |w| + l2 * sum w^2.  Missing cells are summed out.

    `data` is a DataFrame, or rows of state numbers. The structure is "independent", "chain", "tree" (Chow-Liu) or
    "pairs"; or a list of scopes, such as [["A", "B", "C"], ["C", "D"]]; or a Model, which gives the variables, scopes,
    tying and zeros, and is left as it was. `sample_weight` is an array, or the name of a column of counts.

    The method is "lbfgs", "ipf", "pseudo" or "stochastic". With missing cells it keeps the best of `restarts` starts:
    by default one, or up to 10 with a hidden variable.

    `standard_errors` adds one to the report for each named weight; plain tables first get a weight for each main effect
    and interaction. `reweight` divides a row's weight by the number of rows that are at least that identical to it. A
    Bayesian network gets conditional tables, with `pseudo_count` in place of the penalties, unless it is `undirected`.

    `options` are `trainer`, `tolerance`, `max_iterations`, `patience`, `seed`, `checkpoint`, `checkpoint_seconds`,
    `resume`, `progress`, `on_iteration`, and the keywords of `Session`. The time limit is for the whole job.
    """
    if not structure:
        raise ValueError("the structure is independent, chain, tree, pairs, a list of scopes or a Model")
    has_counts = isinstance(sample_weight, str) and sample_weight in getattr(held_out, "columns", ())
    held_out, held_out_weight = _weighted(held_out, sample_weight if has_counts else None)
    data, sample_weight = _weighted(data, sample_weight)
    selection = structure if isinstance(structure, _Selection) else None
    model = structure if isinstance(structure, Model) else _variables_of(data)
    if not isinstance(structure, str | Model | _Selection):
        add_scopes(model, structure)
    if restarts is not None:
        options["settings"] = {**(options.get("settings") or {}), "restarts": whole(restarts, "restarts")}
    choices = _core.FitOptions(
        structure if isinstance(structure, str) else "",
        "" if method == "auto" else method,
        None if held_out is None else _rows(model, held_out, held_out_weight),
        None if warm_start is None else warm_start._snapshot.native,
        selection,
        bool(standard_errors),
        bool(undirected),
        reweight or 0,
    )
    fitted, report, interrupt = _core.fit(
        (host or default_host())._native,
        model._snapshot.native,
        _rows(model, data, sample_weight),
        choices,
        *training_arguments(l1=l1, l2=l2, pseudo_count=pseudo_count, **options),
    )
    return unless_interrupted(Fitted(model_of(fitted), report_of(report)), interrupt)


def select(
    data: Any,
    criterion: Literal["ebic", "cv"] = "ebic",
    gamma: float = 0.25,
    *,
    folds: int = 5,
    bootstrap: int = 0,
    **options: Any,
) -> Fitted:
    """Chooses the edges of a pairwise network, and fits it. `options` are the keywords of `fit`.

    It lowers a group-lasso penalty on all pairs step by step, and keeps the graph with the best extended BIC, or the
    best cross-validated fit. A higher `gamma` gives fewer edges. The report has the `path`. With `bootstrap` it chooses
    again on so many resamples of the rows, and `edge_frequencies` has the share of them that had each edge.
    """
    if criterion == "cv" and gamma != 0.25:
        raise ValueError('gamma is only for criterion="ebic"')
    if criterion == "ebic" and folds != 5:
        raise ValueError('folds is only for criterion="cv"')
    selection: Any = _Selection(criterion, gamma, whole(folds, "folds", 2, 32), whole(bootstrap, "bootstrap", 0, 32))
    return fit(data, selection, **options)


def score(
    model: Model,
    data: Any,
    *,
    pseudo: bool = False,
    measure: bool = False,
    sample_weight: ArrayLike | str | None = None,
    reweight: float | None = None,
    allow_impossible: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
    host: Host | None = None,
    **options: Any,
) -> Scores:
    """Each row's log-probability or, with `pseudo`, its pseudo-log-likelihood; and their weighted mean.

    With `measure` it gives each row's log measure and its rank, which need no Z.

    A row that the model's zeros forbid is an ImpossibleEvidenceError, or with `allow_impossible` scores -inf. `options`
    are the keywords of `Session`.
    """
    values = _core.score(
        (host or default_host())._native,
        model._snapshot.native,
        _rows(model, *_weighted(data, sample_weight)),
        bool(pseudo),
        bool(measure),
        bool(allow_impossible),
        reweight or 0,
        backend_options(**options),
        whole(seed, "seed"),
        progress,
    )
    warn_of(values["warnings"])
    return Scores(**values)


def add_scopes(model: Model, scopes: Iterable[Iterable[object]]) -> None:
    for scope in scopes:
        if isinstance(scope, str):
            raise TypeError(f"a structure is a list of lists of columns, and has {scope!r}")
        model.add_factor(scope)


def _weighted(data: Any, sample_weight: Any) -> tuple[Any, Any]:
    """Takes a column of weights out of a DataFrame."""
    columns = getattr(data, "columns", None)
    if isinstance(sample_weight, str):
        if columns is None or sample_weight not in columns:
            raise ValueError(f'sample_weight names the column "{sample_weight}", which the data lack')
        return data.drop(columns=sample_weight), data[sample_weight]
    if columns is not None and hasattr(sample_weight, "iloc"):
        name, index = getattr(sample_weight, "name", None), sample_weight.index
        if len(index) == len(data) and not index.equals(data.index) and index.isin(data.index).all():
            warn_of(["sample_weight has the data's index in another order, and is matched by position."])
        if name in columns and data[name].equals(sample_weight):
            warn_of([f'"{name}" is both a column and the weights. To take it out, give sample_weight="{name}".'])
    return data, sample_weight


def _rows(model: Model, data: Any, sample_weight: Any) -> _core.Rows:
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
