"""Training a conditional random field on a bag."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import dask
import dask.bag
from distributed import Future

from mrfkit import _core
from mrfkit._arrays import whole
from mrfkit._core import names_of
from mrfkit._crf import Crf, TrainedCrf, crf_data
from mrfkit._crf_inputs import Graph, shape_of
from mrfkit._dask.job import Job
from mrfkit._dask.shards import Setup, Shard
from mrfkit._dask.trees import reduce_in_order
from mrfkit._dask.warm_up import warm_up
from mrfkit._dask.workers import within, worker_host
from mrfkit._errors import UnsupportedError
from mrfkit._host import Host
from mrfkit._training import unless_interrupted

_BYTES_PER_ATTRIBUTE = 8


def train_crf(
    examples: dask.bag.Bag,
    *,
    l1: float = 0,
    l2: float = 1,
    all_pairs: bool = False,
    seen_transitions_only: bool = False,
    min_count: int = 0,
    min_frequency: float = 0,
    targets: Iterable[str] = (),
    structure: str = "pairs",
    sample_weight: dask.bag.Bag | None = None,
    held_out: dask.bag.Bag | tuple[Iterable[Any], Iterable[Any]] | None = None,
    warm_start: Crf | None = None,
    host: Host | None = None,
    **options: Any,
) -> TrainedCrf:
    """`mrfkit.train_crf` on a bag of (input, labels) pairs, on the current `distributed.Client`.

    `sample_weight` is a bag with the same partitions. `held_out` is a bag of pairs too, or inputs and labels in memory.
    """
    job, names = Job(host, {"l1": l1, "l2": l2, **options}), names_of(targets)
    parts = _encoded(job, "partition", examples, names, sample_weight)
    census = reduce_in_order(job.client, _merge, [job.submit(_census, part) for part in parts])
    choices = (
        bool(all_pairs),
        bool(seen_transitions_only),
        whole(min_count, "min_count"),
        min_frequency,
        structure,
        warm_start,
    )
    chosen = job.submit(_choose_weights, census, job.setup("lbfgs"), *choices)
    untrained: Crf = chosen.result()
    del census

    def shards_of(parts: list[Future], method: str, held_out: bool = False) -> list[Future]:
        return [job.submit(_shard, part, chosen, job.setup(method, held_out)) for part in parts]

    if isinstance(held_out, tuple):
        held_out = dask.bag.from_sequence(list(zip(*held_out, strict=True)), npartitions=1)
    watched = (
        [] if held_out is None else shards_of(_encoded(job, "held-out partition", held_out, names, None), "lbfgs", True)
    )
    first = _core.crf_weights(untrained._native)
    count, start = len(first), None if warm_start is None else first
    try:
        objective = job.objective("lbfgs", count, shards_of(parts, "lbfgs"), watched)
        if start is None and not job.is_resumed and not options.get("patience"):
            start = warm_up(job, count)
    except UnsupportedError:  # The backend can only sample. Any other cause comes again.
        job.warnings += ["The held-out examples are not scored, since the backend only samples."] if watched else []
        objective = job.objective("stochastic", count, shards_of(parts, "stochastic"), [])
    parts.clear()
    model, report, interrupt = _core.train_crf_on_objective(
        job.host._native, untrained._native, objective, start, *job.loop_arguments()
    )
    return unless_interrupted(TrainedCrf(Crf(model), job.report(report)), job.interrupt or interrupt)


@dataclass(frozen=True)
class _Encoded:
    place: str
    data: _core.CrfData | None  # None if it is empty, and so has no shape.
    size: int

    def __sizeof__(self) -> int:
        return self.size


def _encoded(job: Job, kind: str, examples: Any, targets: list[str], weights: Any) -> list[Future]:
    if not isinstance(examples, dask.bag.Bag):
        raise TypeError(
            f"the examples must be a dask.bag.Bag of (input, labels) pairs, and not a {type(examples).__name__}"
        )
    if weights is not None and getattr(weights, "npartitions", None) != examples.npartitions:
        raise ValueError("sample_weight must be a bag with the partitions of the examples")
    pairs = zip(
        examples.to_delayed(), [None] * examples.npartitions if weights is None else weights.to_delayed(), strict=True
    )
    encode = dask.delayed(_encode, pure=False)
    return list(
        job.client.compute([encode(f"{kind} {number}", part, targets, own) for number, (part, own) in enumerate(pairs)])
    )


def _encode(place: str, examples: Iterable[Any], targets: list[str], weights: Iterable[float] | None) -> _Encoded:
    pairs = list(examples)
    with within(place):
        for number, pair in enumerate(pairs):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise TypeError(f"input {number}: it is not a pair of an input and its labels")
        if not pairs:
            return _Encoded(place, None, 0)
        inputs, labels = zip(*pairs, strict=True)
        data = crf_data(shape_of(inputs, targets), targets, inputs, labels, None if weights is None else list(weights))
    nodes = (
        node for item in inputs for node in ([item] if targets else item.nodes if isinstance(item, Graph) else item)
    )
    return _Encoded(place, data, _BYTES_PER_ATTRIBUTE * sum(map(operator.length_hint, nodes)))


def _census(part: _Encoded) -> _core.Census | None:
    return None if part.data is None else _core.Census(part.data)


def _merge(first: _core.Census | None, second: _core.Census | None) -> _core.Census | None:
    return _core.Census(first, second) if first and second else first or second


def _choose_weights(census: _core.Census | None, setup: Setup, *choices: Any) -> Crf:
    if census is None:
        raise ValueError("there are no examples to learn from")
    *rest, warm_start = choices
    return Crf(
        census.choose_weights(
            worker_host(setup.plugins)._native, *rest, warm_start and warm_start._native, setup.training()
        )
    )


def _shard(part: _Encoded, untrained: Crf, setup: Setup) -> Shard:
    data = part.data or _core.CrfData(untrained._native.shape(), list(untrained.targets))
    return Shard(setup, part.place, 3 * part.size, "crf_data", untrained, data)
