"""Lazy answers for each row of a frame, and each input of a bag."""

from collections.abc import Iterable
from typing import Any

import dask
import dask.bag
import dask.dataframe
import distributed
import numpy as np
import pandas as pd

from mrfkit._core import names_of
from mrfkit._crf import Crf
from mrfkit._crf_results import Tagging
from mrfkit._dask.frames import encode
from mrfkit._dask.workers import Plugins, plugins_of, within, worker_host
from mrfkit._errors import MrfWarning, warn_of
from mrfkit._host import Host
from mrfkit._model import Model
from mrfkit._queries import Task


def infer_many(
    model: Model,
    frame: dask.dataframe.DataFrame,
    *,
    task: Task = "mar",
    query: Iterable[object] = (),
    keep: Iterable[object] = (),
    allow_impossible: bool = False,
    host: Host | None = None,
    **options: Any,
) -> dask.dataframe.DataFrame:
    """A lazy DataFrame with the frame's index, the columns to `keep`, and then those of `mrf predict`.

    Those are "VARIABLE=STATE" for the task "mar", "log_z" for "pr", and the variables for "map" and "mmap". `options`
    are the keywords of `Model.infer_many`. Warnings come to the client as the partitions are computed.
    """
    options = {**options, "task": task, "query": names_of(query), "allow_impossible": allow_impossible}
    question = list(keep), options, plugins_of(host)
    with within("the frame") as warnings:
        meta = _answers(model, frame._meta, *question)
    warn_of(warnings)
    return frame.map_partitions(
        _answer_partition, dask.delayed(model.copy()), dask.delayed((question, warnings), traverse=False), meta=meta
    )


def tag(
    crf: Crf, inputs: dask.bag.Bag, *, fixed: dask.bag.Bag | None = None, host: Host | None = None, **options: Any
) -> dask.bag.Bag:
    """A lazy bag with a `Tagging` for each input. `fixed` has the same partitions, and `options` are those of
    `Crf.tag`."""
    if fixed is not None and getattr(fixed, "npartitions", None) != inputs.npartitions:
        raise ValueError("fixed must be a bag with the partitions of the inputs")
    pairs = zip(inputs.to_delayed(), [None] * inputs.npartitions if fixed is None else fixed.to_delayed(), strict=True)
    shared, work = dask.delayed(crf), dask.delayed(_tag_partition)
    return dask.bag.from_delayed(
        [work(shared, number, part, labels, options, plugins_of(host)) for number, (part, labels) in enumerate(pairs)]
    )


def _answers(model: Model, frame: Any, keep: list[object], options: dict[str, Any], plugins: Plugins) -> Any:
    unread = [column for column in keep if names_of([column])[0] not in model.variables]
    rows = encode(model, frame.drop(columns=unread))
    is_map = options["task"] == "map"  # Its query only says which columns to give.
    result = model.infer_many(rows, host=worker_host(plugins), **({**options, "query": ()} if is_map else options))
    in_frame = [name for name in names_of(frame.columns) if name in model.variables]
    variables = options["query"] or list(dict.fromkeys([*in_frame, *model.variables]))
    if options["task"] == "pr":
        answers = pd.DataFrame({"log_z": result.log_z})
    elif result.assignments is not None:
        answers = model.decode(result.assignments)[variables]
    else:
        states, marginals = model.states, np.hstack([result.marginal(name) for name in variables])
        marginals[~result.possible] = np.nan
        answers = pd.DataFrame(marginals, columns=[f"{name}={state}" for name in variables for state in states[name]])
    whole = pd.concat([frame[keep].reset_index(drop=True), answers], axis=1).set_axis(frame.index)
    if whole.columns.has_duplicates:
        raise ValueError(
            f'two columns would be named "{whole.columns[whole.columns.duplicated()][0]}"; change keep or query'
        )
    return whole


def _answer_partition(frame: Any, model: Model, asked: Any, partition_info: Any = None) -> Any:
    question, known = asked
    with within(f"partition {partition_info['number']}") as warnings:
        answers = _answers(model, frame, *question)
    _tell_clients(sentence for sentence in warnings if sentence not in known)
    return answers


def _tag_partition(
    crf: Crf, number: int, inputs: Any, fixed: Any, options: dict[str, Any], plugins: Plugins
) -> list[Tagging]:
    with within(f"partition {number}") as warnings:
        taggings = crf.tag(inputs, fixed=fixed, host=worker_host(plugins), **options)
    _tell_clients(warnings)
    return taggings


def _tell_clients(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        distributed.warn(sentence, MrfWarning)
