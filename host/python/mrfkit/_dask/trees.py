"""Weights go down a fixed tree of tasks, and sums come up it. So the result depends on the partitions alone."""

import functools
import operator
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask
import distributed.stealing
import numpy as np
from dask.task_spec import Task, TaskRef
from distributed import Client, Future

from mrfkit._arrays import Floats
from mrfkit._dask.shards import Numbers, Shard, Sums

_BRANCHING = 8
_PREFIX = "mrfkit_"


def reduce_in_order(client: Client, join: Callable[[Any, Any], Any], parts: Sequence[Future]) -> Future:
    """Like `functools.reduce`, on the workers."""
    while len(parts) > 1:
        parts = [client.submit(functools.reduce, join, list(group), pure=False) for group in _groups(parts)]
    return parts[0]


class _Branch:
    """The weights that some children use, and where each child's are among them."""

    def __init__(self, *children: Numbers) -> None:
        self.weights = np.unique(np.concatenate(children))
        self._places = [np.searchsorted(self.weights, child).astype(np.uint32) for child in children]

    def __sizeof__(self) -> int:
        return self.weights.nbytes + sum(places.nbytes for places in self._places)

    def take(self, weights: Floats, child: int) -> Floats:
        return weights[self._places[child]]

    def add(self, *parts: Sums) -> Sums:
        arrays = {}
        for name in parts[0].arrays:
            if name == "products":
                arrays[name] = np.sum([part.arrays[name] for part in parts], axis=0)
                continue
            total = arrays[name] = np.zeros(len(self.weights))
            for places, part in zip(self._places, parts, strict=True):
                total[places] = (np.maximum if name == "largest" else np.add)(total[places], part.arrays[name])
        return Sums(sum(part.loss for part in parts), max(part.quality for part in parts), arrays)


class _Node(NamedTuple):
    holder: Future  # Of a Shard, or with children of a _Branch.
    children: Sequence["_Node"] = ()


class SumTree:
    def __init__(self, client: Client, shards: Sequence[Future], weight_count: int) -> None:
        self._submit, self._weight_count = functools.partial(client.submit, pure=False), weight_count
        self._client = client
        client.run_on_scheduler(_forbid_stealing)
        nodes = [_Node(shard) for shard in shards]
        self._holders = list(shards)
        while len(nodes) > 1:
            nodes = [self._branch(group) if len(group) > 1 else group[0] for group in _groups(nodes)]
            self._holders += [node.holder for node in nodes]
        self._root = nodes[0]
        self._weights = self._weights_of(self._root).result()

    def sum(self, question: Callable[..., Sums], weights: Floats | None = None, *arguments: Any) -> Sums:
        """Asks each Shard, with just the weights that it uses."""
        # The scheduler keeps what is in a graph, and so can send it again. What is scattered dies with its worker.
        graph: dict[str, Task] = {}
        # Left to itself, Dask would move a shard whenever its worker has a queue. So each task asks for that worker.
        holders, places = self._client.who_has(self._holders), {}

        def add(function: Callable[..., Any], *inputs: Any) -> TaskRef:
            key = f"{_PREFIX}{function.__name__}-{uuid.uuid4().int}"
            graph[key] = Task(key, function, *inputs)
            places[key] = sorted(holders.get(inputs[0].key, ()))[:1] if isinstance(inputs[0], Future) else []
            return TaskRef(key)

        def ask(node: _Node, own: TaskRef | None) -> TaskRef:
            if not node.children:
                return add(question, node.holder, *([] if own is None else [own]), *arguments)
            answers = [
                ask(child, None if own is None else add(_Branch.take, node.holder, own, number))
                for number, child in enumerate(node.children)
            ]
            return add(_Branch.add, node.holder, *answers)

        root = ask(self._root, None if weights is None else add(np.asarray, weights[self._weights]))
        with (
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}),
            dask.annotate(workers=places.get, allow_other_workers=True),
        ):
            loss, quality, arrays = self._client.get(graph, root.key)
        for name in arrays.keys() - {"products"}:
            part, arrays[name] = arrays[name], np.zeros(self._weight_count)
            arrays[name][self._weights] = part
        return Sums(loss, quality, arrays)

    def _branch(self, children: Sequence[_Node]) -> _Node:
        return _Node(self._submit(_Branch, *map(self._weights_of, children)), children)

    def _weights_of(self, node: _Node) -> Future:
        return self._submit(operator.attrgetter("weights"), node.holder)


def _forbid_stealing() -> None:
    """A worker that stole one of these tasks would first have to build the shard, which takes far longer."""
    tasks = Shard.loss, Shard.scales, Shard.products, Shard.users, Shard.descend, _Branch.take, _Branch.add
    distributed.stealing.fast_tasks.update(_PREFIX + task.__name__ for task in tasks)


def split(items: Sequence[Any], count: int) -> list[Sequence[Any]]:
    """Into groups of about one size."""
    return [items[len(items) * group // count : len(items) * (group + 1) // count] for group in range(count)]


def _groups(items: Sequence[Any]) -> list[Sequence[Any]]:
    return split(items, -(-len(items) // _BRANCHING))
