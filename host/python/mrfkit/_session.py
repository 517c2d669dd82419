"""Queries on one model."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from mrfkit import _core
from mrfkit._arrays import Floats, States, whole
from mrfkit._errors import warn_of
from mrfkit._host import Host, Settings, backend_options, default_host
from mrfkit._layout import Evidence, LogTables, names_of
from mrfkit._result import Result

if TYPE_CHECKING:
    from mrfkit._model import Model

Task = Literal["mar", "pr", "map", "mmap"]
Progress = Callable[[str, float], object]
"""Gets the name of a stage and how far it has come, from 0 to 1. If it raises, so does the job."""

_OUTPUTS = {"mar": _core.MARGINALS, "pr": _core.LOG_Z, "map": _core.BEST, "mmap": _core.BEST}
_BUDGET = ("memory_limit", "time_limit", "run_count", "isolate")


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What one query would cost on one thread, as `mrf describe` gives it."""

    kind: Literal["exact", "approximate", "stochastic"]
    seconds: float
    bytes: float


class Session:
    """Answers many queries on one model, and compiles it only once. Any number of threads may use it at once.

    `settings` and `options` are those of `use`. Later changes to the model do not reach the session.
    """

    def __init__(
        self,
        model: "Model",
        backend: str = "auto",
        *,
        host: Host | None = None,
        settings: Settings = None,
        **options: Any,
    ) -> None:
        self._model = model.copy()
        self._layout = self._model._layout
        self._host = host or default_host()
        self._options = {"backend": backend, "settings": dict(settings or {}), **options}
        self._seen_exact = False
        self._native = self._host._native.open(self._layout.native, backend_options(**self._options))

    @property
    def model(self) -> "Model":
        """A copy of the session's model."""
        return self._model.copy()

    def use(self, backend: str = "auto", *, settings: Settings = None, **options: Any) -> None:
        """Changes the backend. Queries that are running finish on the old one. If it fails, nothing changes.

        `options` are `memory_limit` in bytes, `time_limit` in seconds for each query, `run_count` for the number of
        queries to plan for, and `isolate` to run in worker processes. Each stays as it was unless it is given, and None
        restores its default.

        `settings` are the new backend's own, such as {"chains": 8}. A keyword that mrfkit does not have is short for a
        setting, but a later release may take that keyword for itself.
        """
        kept = {name: value for name, value in self._options.items() if name in _BUDGET}
        options = {"backend": backend, "settings": dict(settings or {}), **kept, **options}
        self._native.use(backend_options(**options))
        self._options = options
        self._seen_exact = False

    def infer(
        self,
        evidence: Evidence = None,
        *,
        task: Task = "mar",
        query: Iterable[object] = (),
        joint: Iterable[object] = (),
        best_count: int = 1,
        counts: bool = False,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Result:
        """Answers as `mrf infer` does.

        The task is "mar" for all marginals, "pr" for log Z, "map" for the `best_count` best assignments, or "mmap" for
        the best states of the `query` variables with the rest summed out. `joint` adds some variables' joint
        distribution, and `counts` the gradient of log Z. `log_tables` replace the model's for this query alone, and a
        sampler or a search begins at `start`.
        """
        joint, query = names_of(joint), names_of(query)
        request = _core.Request(
            _outputs(task, query) | (_core.COUNTS if counts else 0),
            self._assignment(evidence),
            self._tables(log_tables),
            self._layout.numbers(joint),
            whole(best_count, "best_count", 1, 32),
            self._layout.numbers(query),
            0,
            whole(seed, "seed"),
            self._assignment(start),
        )
        return Result(self._model, self._run(request, None, progress), joint)

    def log_z(self, evidence: Evidence = None) -> float:
        """The log of the measure, summed over all assignments that agree with the evidence."""
        return float(self._run(_core.Request(_core.LOG_Z, self._assignment(evidence)), None, None)["log_z"])

    def sample(
        self,
        count: int,
        evidence: Evidence = None,
        *,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> States:
        """Draws `count` rows of state numbers, with a column for each variable. `Model.decode` names them.

        Without a `seed` it takes a random one. The other keywords are those of `infer`.
        """
        return next(self.batches(count, evidence, log_tables=log_tables, start=start, seed=seed, progress=progress))

    def batches(
        self,
        size: int,
        evidence: Evidence = None,
        *,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> Iterator[States]:
        """An endless stream of samples, `size` rows at a time. A sampler's chains go on from batch to batch."""
        request = _core.Request(
            _core.SAMPLES,
            self._assignment(evidence),
            self._tables(log_tables),
            sample_count=whole(size, "the number of samples"),
            seed=secrets.randbits(64) if seed is None else whole(seed, "seed"),
            start=self._assignment(start),
        )
        stream, shape = _core.Stream(), (size, len(self._layout.variables))
        return (self._run(request, stream, progress)["samples"].reshape(shape) for _ in itertools.count())

    def estimate(self, evidence: Evidence = None, *, task: Task = "mar", query: Iterable[object] = ()) -> Estimate:
        """What `infer` would cost, without doing it."""
        maximised = self._layout.numbers(query)
        request = _core.Request(_outputs(task, maximised), self._assignment(evidence), maximised=maximised)
        return Estimate(**self._native.estimate(request))

    def _run(self, request: _core.Request, stream: _core.Stream | None, progress: Progress | None) -> dict[str, Any]:
        parts = self._native.run(request, stream, progress)
        warn_of(parts["warnings"])
        return parts

    def _require_exact(self, evidence: States) -> None:
        """Planning costs as much as compiling, so it is done once; LogPartition checks each answer too."""
        if not self._seen_exact:
            self._native.check_backend(evidence)
            self._seen_exact = True

    def _assignment(self, evidence: Evidence) -> States | None:
        if evidence is None:
            return None
        states = self._layout.encode(evidence)
        if states.ndim != 1:
            raise ValueError(f"a query takes one row of states, and these have the shape {states.shape}")
        return states

    def _tables(self, log_tables: LogTables | None) -> Floats | None:
        return None if log_tables is None else self._model._one_set_of(log_tables)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "host": self._host, **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Session.__init__(self, **state)


def _outputs(task: str, query: list[Any]) -> int:
    if task not in _OUTPUTS:
        raise ValueError(f'unknown task "{task}"; choose from {", ".join(_OUTPUTS)}')
    if (task == "mmap") != bool(query):
        raise ValueError('task="mmap" needs the variables to maximise in `query`, and no other task takes them')
    return _OUTPUTS[task]
