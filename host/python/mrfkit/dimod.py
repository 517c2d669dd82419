"""A sampler for the binary quadratic models of dimod."""

import math
import warnings
from typing import Any

import dimod
import numpy as np

from mrfkit import _core
from mrfkit._arrays import floats, positive_or_unset, whole
from mrfkit._errors import MrfWarning, TooLargeError
from mrfkit._model import Model, model_of
from mrfkit._result import Result
from mrfkit._session import Session

__all__ = ["Sampler"]

_EXACT_SECONDS = 1
_SWEEPS = 1000


class Sampler(dimod.Sampler):
    """Finds states of least energy, through `sample`, `sample_ising` and `sample_qubo`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords of `sample`."""
        return {name: [] for name in ("num_reads", "num_sweeps", "time_limit", "seed")}

    @property
    def properties(self) -> dict[str, Any]:
        """It has none."""
        return {}

    def sample(
        self,
        bqm: Any,
        *,
        num_reads: int = 1,
        num_sweeps: int | None = None,
        time_limit: float | None = None,
        seed: int | None = None,
        **unknown: Any,
    ) -> Any:
        """A `dimod.SampleSet` with a row for each read, whose `info` has the `backend` and the `quality`.

        A problem that takes about a second at most is solved exactly, and every read is then the same. Otherwise a read
        is the best of several replicas after annealing for `num_sweeps`, or 1,000. With a `time_limit` in seconds and
        no `num_sweeps`, the reads share that time.
        """
        self.remove_unknown_kwargs(**unknown)
        reads = whole(num_reads, "num_reads", 1)
        variables = list(bqm.variables)
        seconds = positive_or_unset(time_limit, "time_limit") / reads or None
        session = _session_for(_model_of(bqm, variables), seconds, num_sweeps)
        results: list[Result] = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MrfWarning)
            for own_seed in np.random.default_rng(seed).integers(2**63, size=reads).tolist():
                is_solved = results and results[0].quality == "exact"
                results.append(results[0] if is_solved else session.infer(task="map", seed=own_seed))
        states = np.array([result.assignment_array for result in results], np.int8)
        worst = max(results, key=lambda result: ("exact", "converged", "unconverged").index(result.quality))
        return dimod.SampleSet.from_samples_bqm(
            (2 * states - 1 if bqm.vartype is dimod.SPIN else states, variables),
            bqm,
            info={"backend": worst.backend, "quality": worst.quality},
        )


def _model_of(bqm: Any, variables: list[Any]) -> Model:
    """Penalties may be past the range of a log-value, and a power of two brings them in with no rounding."""
    linear, (firsts, seconds, quadratic), _ = bqm.spin.to_numpy_vectors(variables)
    fields, couplings = (floats(biases, "the biases") for biases in (linear, quadratic))
    greatest = max(np.abs(fields).max(initial=0), np.abs(couplings).max(initial=0))
    scale = -math.ldexp(1, -math.frexp(greatest)[1])
    pairs = np.column_stack([firsts, seconds]).astype(np.uint32)
    return model_of(_core.ising(scale * fields, pairs, scale * couplings))


def _session_for(model: Model, seconds: float | None, sweeps: int | None) -> Session:
    if (seconds and sweeps is None) or _is_quickly_solved(model, seconds or _EXACT_SECONDS):
        return Session(model, time_limit=seconds, run_count=1)
    return Session(
        model, "gibbs", time_limit=seconds, run_count=1, settings={"sweeps": _SWEEPS if sweeps is None else sweeps}
    )


def _is_quickly_solved(model: Model, seconds: float) -> bool:
    try:
        return Session(model, time_limit=seconds, run_count=1).estimate(task="map").kind == "exact"
    except TooLargeError:
        return False
