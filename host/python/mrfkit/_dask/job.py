"""What fitting a table and training a CRF share on the client."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

import distributed
from distributed import Future

from mrfkit import _core
from mrfkit._arrays import Floats, positive_or_unset
from mrfkit._dask.shards import Facts, Numbers, Setup, Shard, Sums
from mrfkit._dask.trees import SumTree
from mrfkit._dask.workers import plugins_of
from mrfkit._errors import UnsupportedError
from mrfkit._host import Host, default_host
from mrfkit._queries import Progress
from mrfkit._training import Report, report_of, training_arguments

_FOR_THE_LOOP = {
    "checkpoint",
    "checkpoint_seconds",
    "resume",
    "progress",
    "on_iteration",
    "time_limit",
    "patience",
    "max_iterations",
}


class Job:
    """`options` are the keywords of `training_arguments`. The time limit starts now."""

    def __init__(self, host: Host | None, options: dict[str, Any]) -> None:
        if options.get("trainer", "auto") != "auto":
            raise UnsupportedError(
                f'the trainer "{options["trainer"]}" needs all the data; on a cluster, leave it auto'
            )
        training_arguments(**options)
        self.client, self.host, self.options = distributed.get_client(), host or default_host(), options
        self.warnings: list[str] = []
        self._start = time.monotonic()
        self.shards: list[Future] = []
        self.interrupt: KeyboardInterrupt | None = None  # One that came before the loop, which then stops at once.

    @property
    def is_resumed(self) -> bool:
        return bool(self.options.get("resume")) and os.path.exists(self.options.get("checkpoint") or "")

    def seconds_left(self) -> float:
        limit = positive_or_unset(self.options.get("time_limit"), "time_limit") or math.inf
        return 0 if self.interrupt else limit - (time.monotonic() - self._start)

    def setup(self, method: str, held_out: bool = False) -> Setup:
        options = {name: value for name, value in self.options.items() if name not in _FOR_THE_LOOP}
        return Setup(plugins_of(self.host), options, method, held_out)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        return self.client.submit(function, *arguments, pure=False)

    def objective(
        self, method: str, weight_count: int, shards: Sequence[Future], held_out: Sequence[Future]
    ) -> _core.Objective:
        self.shards = list(shards)
        keeps_checkpoints = bool(self.options.get("checkpoint"))
        facts: list[Facts] = self.client.gather(
            [self.submit(Shard.facts, shard, keeps_checkpoints) for shard in [*shards, *held_out]]
        )
        row_weight, held_out_weight = (
            sum(each.row_weight for each in part) for part in (facts[: len(shards)], facts[len(shards) :])
        )
        if held_out and held_out_weight == 0:
            raise ValueError("the held-out data have no rows to score")
        if not all(each.is_exact for each in facts):
            self.warnings.append("The backend is not exact, so the fit is approximate.")
        self.tree = tree = SumTree(self.client, shards, weight_count)
        held_out_tree = SumTree(self.client, held_out, weight_count) if held_out else tree

        def answer(weights: Floats | None, is_held_out: bool, block: Numbers | None) -> Sums:
            if weights is None:
                return tree.sum(Shard.scales)
            if block is not None:
                return tree.sum(Shard.products, weights, block)
            return (held_out_tree if is_held_out else tree).sum(Shard.loss, weights)

        fingerprint = hashlib.sha256(str([each.fingerprint for each in facts]).encode()).digest()[:8]
        return _core.Objective(answer, weight_count, method, row_weight, held_out_weight, int.from_bytes(fingerprint))

    def loop_arguments(self) -> tuple[_core.TrainingOptions, Progress | None, Callable[..., object] | None]:
        seconds = self.seconds_left()
        left = {"time_limit": max(seconds, 1e-3)} if seconds < math.inf else {}
        return training_arguments(**{**self.options, **left})

    def report(self, values: dict[str, Any]) -> Report:
        used = self.client.gather([self.submit(Shard.backends, shard) for shard in self.shards])
        values["backend"] = (
            ", ".join(dict.fromkeys(name for names in used for name in names.split(", ") if name)) or None
        )
        values["warnings"] = list(dict.fromkeys(self.warnings + values["warnings"]))
        return report_of(values)
