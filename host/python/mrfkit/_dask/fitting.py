"""Fitting a model to a Dask DataFrame."""

import operator
from typing import Any

import dask
import dask.dataframe
import numpy as np
from distributed import Future

from mrfkit import _core, _fitting
from mrfkit._arrays import Floats, States
from mrfkit._dask.frames import Partition, Rows, RowTotals, Values
from mrfkit._dask.job import Job
from mrfkit._dask.shards import Setup, Shard
from mrfkit._dask.trees import reduce_in_order
from mrfkit._dask.workers import within, worker_host
from mrfkit._errors import TooLargeError, UnsupportedError
from mrfkit._fitting import Fitted, Structure, add_scopes
from mrfkit._host import Host
from mrfkit._model import Model, model_of
from mrfkit._training import unless_interrupted

_PILOT_ROWS = 20_000


def fit(
    frame: dask.dataframe.DataFrame,
    structure: Structure = "tree",
    *,
    method: str = "auto",
    l1: float = 0,
    l2: float = 0.01,
    sample_weight: Any = None,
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
    """`mrfkit.fit` on a Dask DataFrame, on the current `distributed.Client`.

    `sample_weight` names a column, or is a Series with the same partitions. `held_out` is a DataFrame, of Dask or of
    pandas. The starts that `restarts` asks for are compared on a sample of the rows. There is no `reweight`, and no
    method "ipf".
    """
    if reweight:
        raise UnsupportedError(
            "reweight compares all pairs of rows, so it is not done on a cluster; give sample_weight"
        )
    job = Job(host, {"l1": l1, "l2": l2, "pseudo_count": pseudo_count, **options})
    partitions = _partitions(job, "partition", frame, sample_weight)
    model = structure if isinstance(structure, Model) else _variables(job, partitions)
    rows, totals = _encoded(job, partitions, model)
    partitions.clear()
    if isinstance(structure, str):
        model = _structured(job, model, structure, rows)
    elif not isinstance(structure, Model):
        add_scopes(model, structure)

    has_gaps = bool((totals.observed < totals.row_count).any())
    if method == "auto":
        method = _method_for(job, model, has_gaps, undirected)
    if method == "pseudo" and has_gaps:
        if not totals.observed.all():
            raise UnsupportedError(
                "pseudo-likelihood cannot sum out a hidden variable; use the method lbfgs or stochastic"
            )
        job.warnings.append("Pseudo-likelihood leaves out a variable in the rows where it or a neighbour is missing.")
    shards, watched = _shards(job, job.setup(method), model, rows, totals), []
    if held_out is not None:
        spread = (
            held_out
            if dask.is_dask_collection(held_out)
            else dask.dataframe.from_pandas(held_out, npartitions=1, sort=False)
        )
        setup = job.setup("pseudo" if method == "stochastic" else method, held_out=True)
        counts = sample_weight if isinstance(sample_weight, str) and sample_weight in spread.columns else None
        parts = _partitions(job, "held-out partition", spread, counts)
        watched = _shards(job, setup, model, *_encoded(job, parts, model))
    needs_pilot = (10 * totals.observed < totals.row_count).any() or (has_gaps and (restarts or 0) > 1)
    if needs_pilot and warm_start is None and not job.is_resumed:
        warm_start = _pilot_fit(job, model, rows, totals, restarts, method)
    rows.clear()

    objective = job.objective(method, job.submit(_weight_count, shards[0]).result(), shards, watched)
    choices = _core.FitOptions(
        "",
        "",
        None,
        None if warm_start is None else warm_start._snapshot.native,
        None,
        bool(standard_errors),
        bool(undirected),
        0,
    )
    fitted, report, interrupt = _core.fit_objective(
        job.host._native, model._snapshot.native, objective, totals.row_count, choices, *job.loop_arguments()
    )
    if method == "em" and not has_gaps:
        report["method"] = "counting"
    return unless_interrupted(Fitted(model_of(fitted), job.report(report)), interrupt)


def _partitions(job: Job, kind: str, frame: Any, weights: Any) -> list[Future]:
    if not isinstance(frame, dask.dataframe.DataFrame):
        raise TypeError(f"the data must be a Dask DataFrame, and not a {type(frame).__name__}")
    if isinstance(weights, str):
        frame, weights = frame.drop(columns=weights), frame[weights]
    if weights is not None and getattr(weights, "npartitions", None) != frame.npartitions:
        raise ValueError("sample_weight must be a Dask Series with the partitions of the frame")
    # Optimising the two apart could give them different partitions.
    parts = (frame if weights is None else frame.assign(__weight=weights)).to_delayed()
    read = dask.delayed(_partition, pure=False)
    return list(
        job.client.compute([read(f"{kind} {number}", part, weights is not None) for number, part in enumerate(parts)])
    )


def _partition(place: str, frame: Any, ends_with_weights: bool) -> Partition:
    return (
        Partition.of(place, frame.iloc[:, :-1], frame.iloc[:, -1])
        if ends_with_weights
        else Partition.of(place, frame, None)
    )


def _variables(job: Job, partitions: list[Future]) -> Model:
    values: Values = reduce_in_order(
        job.client, Values.merge, [job.submit(Partition.values, part) for part in partitions]
    ).result()
    model, warnings = values.variables()
    job.warnings += warnings
    return model


def _encoded(job: Job, partitions: list[Future], model: Model) -> tuple[list[Future], RowTotals]:
    shared = job.submit(Model.copy, model)
    rows = [job.submit(Rows.of, part, shared) for part in partitions]
    totals: RowTotals = reduce_in_order(
        job.client, RowTotals.merge, [job.submit(Rows.totals, part) for part in rows]
    ).result()
    job.warnings += totals.warnings
    if totals.row_weight == 0:
        raise ValueError("there are no rows" if totals.row_count == 0 else "every row has the weight 0")
    return rows, totals


def _structured(job: Job, variables: Model, name: str, rows: list[Future]) -> Model:
    counts = None
    if name == "tree":
        parts = [job.submit(_count_pairs, part, variables, job.setup("lbfgs")) for part in rows]
        counts = reduce_in_order(job.client, operator.add, parts).result()
    return model_of(_core.named_structure(variables._native, name, counts))


def _count_pairs(rows: Rows, model: Model, setup: Setup) -> Floats:
    with within(rows.place):
        return _core.count_pairs(
            worker_host(setup.plugins)._native, model._native, _core.Rows(rows.states, rows.weights)
        )


def _method_for(job: Job, model: Model, has_gaps: bool, undirected: bool) -> str:
    """As the local trainer chooses. No row costs more than Z does."""
    if model.is_bayesian and not model.weights and not undirected:
        return "em"
    is_named = job.options.get("backend", "auto") != "auto"
    try:
        if (
            _core.Shard.of_z(
                job.host._native, job.setup("lbfgs").training(), "lbfgs", False, model._native, 1
            ).is_exact()
            or is_named
        ):
            return "lbfgs"
    except (UnsupportedError, TooLargeError):
        pass
    return "stochastic" if has_gaps or is_named else "pseudo"


def _shards(job: Job, setup: Setup, model: Model, rows: list[Future], totals: RowTotals) -> list[Future]:
    shared = job.submit(Model.copy, model)
    shards = [job.submit(_shard, part, shared, setup) for part in rows]
    if setup.method not in ("em", "pseudo"):
        shards.append(job.submit(Shard, setup, "Z", 2**26, "z", shared, totals.row_weight))
    return shards


def _shard(rows: Rows, model: Model, setup: Setup) -> Shard:
    if np.isinf(model._native.log_tables()).any() and rows.weights.any() and setup.method != "pseudo":
        with within(rows.place):  # A row can be impossible through its gaps, which only this would name.
            _fitting.score(
                model, rows.states, measure=True, sample_weight=rows.weights, host=worker_host(setup.plugins)
            )
    return Shard(setup, rows.place, 3 * rows.states.nbytes, "rows", model, (rows.states, rows.weights))


def _weight_count(shard: Shard) -> int:
    return len(shard.weights)


def _pilot_fit(
    job: Job, model: Model, rows: list[Future], totals: RowTotals, restarts: int | None, method: str
) -> Model:
    """A hidden variable needs a start that tells its states apart. One worker finds it, on a sample of the rows."""
    step = -(-totals.row_count // _PILOT_ROWS)
    samples = [job.submit(_every_nth, part, step) for part in rows]
    pilot: Model = job.submit(_fit_samples, samples, model, job.setup(method), restarts).result()
    return pilot


def _every_nth(rows: Rows, step: int) -> tuple[States, Floats]:
    return rows.states[::step].copy(), step * rows.weights[::step]


def _fit_samples(samples: list[tuple[States, Floats]], model: Model, setup: Setup, restarts: int | None) -> Model:
    states, weights = map(np.concatenate, zip(*samples, strict=True))
    with within("a sample of the rows"):
        return _fitting.fit(
            states,
            model,
            method="auto" if setup.method == "em" else setup.method,
            sample_weight=weights,
            restarts=restarts,
            max_iterations=100,
            host=worker_host(setup.plugins),
            **setup.options,
        ).model
