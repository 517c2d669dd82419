"""The queries that an open session answers, for Session and for Model's own `infer` and `sample`."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from mrfkit import _core
from mrfkit._arrays import Floats, States, whole
from mrfkit._batch_result import BatchResult
from mrfkit._core import names_of
from mrfkit._result import Result
from mrfkit._snapshot import Evidence, HasSnapshot, Likelihoods, LogTables

Task = Literal["mar", "pr", "map", "mmap"]
Progress = Callable[[str, float], object]
"""Gets the name of a stage and how far it has come, from 0 to 1. If it raises, so does the job."""

_OUTPUTS = {"mar": _core.MARGINALS, "pr": _core.LOG_Z, "map": _core.BEST, "mmap": _core.BEST}


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What one query would cost on one thread, as `mrf describe` gives it."""

    kind: Literal["exact", "approximate", "stochastic"]
    seconds: float
    bytes: float


class Queries:
    """`native` is a session on `model`, which is a copy that nothing changes."""

    def __init__(self, model: HasSnapshot, native: _core.Session) -> None:
        self._model = model
        self._snapshot = model._snapshot
        self._native = native

    def infer(
        self,
        evidence: Evidence = None,
        *,
        task: Task = "mar",
        query: Iterable[object] = (),
        joint: Iterable[object] = (),
        best_count: int = 1,
        counts: bool = False,
        likelihoods: Likelihoods = None,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Result:
        """Answers as `mrf infer` does.

        The task is "mar" for all marginals, "pr" for log Z, "map" for the `best_count` best assignments, or "mmap" for
        the best states of the `query` variables with the rest summed out. `joint` adds some variables' joint
        distribution, and `counts` the gradient of log Z. `likelihoods`, such as {"Wet": [0.2, 0.8]}, are soft evidence.
        `log_tables` replace the model's for this query alone, and a sampler or a search begins at `start`.
        """
        maximised = names_of(query)
        request = _core.Request(
            self._snapshot.native,
            _outputs(task, maximised) | (_core.COUNTS if counts else 0),
            self._assignment(evidence),
            self._tables(log_tables),
            names_of(joint),
            whole(best_count, "best_count", 1, 32),
            maximised,
            0,
            whole(seed, "seed"),
            self._assignment(start),
            () if likelihoods is None else self._snapshot.likelihoods(likelihoods),
        )
        return Result(self._model, self._native.run(request, progress))

    def infer_many(
        self,
        rows: Any,
        *,
        task: Task = "mar",
        query: Iterable[object] = (),
        likelihoods: Likelihoods = None,
        allow_impossible: bool = False,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> BatchResult:
        """Answers one query for each row, on all threads, and far sooner than a loop would.

        `rows` are a DataFrame, a list of mappings, or an array of state numbers with -1 or NaN for the gaps. The tasks
        are those of `infer`; with "mar", `query` keeps only some variables' marginals. A likelihood has a value for
        each state, or a row of them for each row. An impossible row raises ImpossibleEvidenceError, unless allowed.
        """
        names = names_of(query)
        if names and task in ("pr", "map"):
            raise ValueError(f'task="{task}" takes no query; only "mar" and "mmap" do')
        outputs = _outputs(task, [] if task == "mar" else names)
        states = self._snapshot.encode_rows(rows)
        soft = self._snapshot.likelihoods(likelihoods, len(states))
        parts = self._native.infer_many(
            outputs, states, names, soft, whole(seed, "seed"), bool(allow_impossible), progress
        )
        return BatchResult(self._model, names, parts)

    def log_z(self, evidence: Evidence = None) -> float:
        """The log of the measure, summed over all assignments that agree with the evidence."""
        request = _core.Request(self._snapshot.native, _core.LOG_Z, self._assignment(evidence))
        return float(self._native.run(request, None).value("log_z"))

    def sample(
        self,
        count: int,
        evidence: Evidence = None,
        *,
        likelihoods: Likelihoods = None,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> States:
        """Draws `count` rows of state numbers, with a column for each variable. `Model.decode` names them.

        Without a `seed` it takes a random one. The other keywords are those of `infer`.
        """
        return next(
            self.batches(
                count,
                evidence,
                likelihoods=likelihoods,
                log_tables=log_tables,
                start=start,
                seed=seed,
                progress=progress,
            )
        )

    def batches(
        self,
        size: int,
        evidence: Evidence = None,
        *,
        likelihoods: Likelihoods = None,
        log_tables: LogTables | None = None,
        start: Evidence = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> Iterator[States]:
        """An endless stream of samples, `size` rows at a time. A sampler's chains go on from batch to batch."""
        request = _core.Request(
            self._snapshot.native,
            _core.SAMPLES,
            self._assignment(evidence),
            self._tables(log_tables),
            sample_count=whole(size, "the number of samples"),
            seed=secrets.randbits(64) if seed is None else whole(seed, "seed"),
            start=self._assignment(start),
            likelihoods=self._snapshot.likelihoods(likelihoods),
        )
        stream, shape = _core.Stream(), (size, len(self._snapshot.cardinalities))
        return (self._native.next_samples(request, stream, progress).reshape(shape) for _ in itertools.count())

    def estimate(self, evidence: Evidence = None, *, task: Task = "mar", query: Iterable[object] = ()) -> Estimate:
        """What `infer` would cost, without doing it."""
        maximised = names_of(query)
        request = _core.Request(
            self._snapshot.native, _outputs(task, maximised), self._assignment(evidence), maximised=maximised
        )
        return Estimate(**self._native.estimate(request))

    def _assignment(self, evidence: Evidence) -> States | dict[object, object] | None:
        """A request reads a plain dict itself, which is much quicker."""
        if evidence is None or type(evidence) is dict:
            return evidence
        states = self._snapshot.encode(evidence)
        if states.ndim != 1:
            raise ValueError(f"a query takes one row of states, and these have the shape {states.shape}")
        return states

    def _tables(self, log_tables: LogTables | None) -> Floats | None:
        return None if log_tables is None else self._snapshot.one_set_of(log_tables)


def _outputs(task: str, query: list[str]) -> int:
    if task not in _OUTPUTS:
        raise ValueError(f'unknown task "{task}"; choose from {", ".join(_OUTPUTS)}')
    if (task == "mmap") != bool(query):
        raise ValueError('task="mmap" needs the variables to maximise in `query`, and no other task takes them')
    return _OUTPUTS[task]
