"""A start for a conditional random field, by stochastic descent from shard to shard.

Shards that descend side by side from the same weights gain little more than one of them would. So they take turns, in
a few groups, and only those of one group average their moves.
"""

from collections.abc import Iterator

import numpy as np

from mrfkit._arrays import Floats
from mrfkit._dask.job import Job
from mrfkit._dask.shards import Shard
from mrfkit._dask.trees import SumTree, split

_GROUPS = 8
_RATES = np.geomspace(1, 0.1, 12)  # One for each pass.


def warm_up(job: Job, weight_count: int) -> Floats | None:
    """None, if zeros fit as well. After the time limit or Ctrl-C, it is the weights so far."""
    start = zeros = np.zeros(weight_count)
    try:
        for start in _descend(job, weight_count):
            if job.seconds_left() <= 0:
                return start
        return start if job.tree.sum(Shard.loss, start).loss < job.tree.sum(Shard.loss, zeros).loss else None
    except KeyboardInterrupt as interrupt:
        job.interrupt = interrupt
        return start


def _descend(job: Job, weight_count: int) -> Iterator[Floats]:
    """The weights after each turn, and then the mean of the last pass, which has less noise."""
    groups = [SumTree(job.client, part, weight_count) for part in split(job.shards, min(_GROUPS, len(job.shards)))]
    users = [group.sum(Shard.users).arrays["users"].astype(np.float32) for group in groups]
    weights, shares = np.zeros(weight_count), 1 / np.maximum(sum(users), 1)
    mean = np.zeros(weight_count)
    random = np.random.default_rng(job.options.get("seed", 0))
    for number, rate in enumerate(_RATES, 1):
        if progress := job.options.get("progress"):
            progress(f"warming up, pass {number}", 0)
        for turn in random.permutation(len(groups)):
            seed = int(random.integers(2**63))
            moves = groups[turn].sum(Shard.descend, np.column_stack([weights, shares]), rate, seed).arrays["moves"]
            weights = weights + moves / np.maximum(users[turn], 1)
            if number == len(_RATES):
                mean += weights / len(groups)
            yield weights
    yield mean
