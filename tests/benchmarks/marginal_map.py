"""The competition's models, with every other variable in the query, and then a random tenth. The search has 2 seconds
on one thread. The optimum is from `junction_tree`, where it expects at most 20 seconds. The shortcut is the exact best
full assignment, cut short."""

import sys
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from exact import Instance, instances
from harness import Bench, Figure, two_at_a_time

TITLE = "Marginal MAP"


class Outcome(NamedTuple):
    found: Any
    optimum: float | None
    shortcut: float | None


def try_query(job: tuple[Instance, bool]) -> Outcome:
    import mrfkit

    instance, is_half = job
    host, model = mrfkit.Host(threads=1), mrfkit.load(instance.model)
    evidence = model.load_evidence(instance.evidence)
    free = [variable for variable in model.variables if variable not in evidence]
    query = free[::2] if is_half else np.random.default_rng(1).choice(free, len(free) // 10, replace=False).tolist()

    def exactly(seen: dict[str, str], **asked: Any) -> Any:
        session = mrfkit.Session(model, "junction_tree", host=host, run_count=1, memory_limit=2**32)
        try:
            return session.infer(seen, **asked) if session.estimate(seen, **asked).seconds <= 20 else None
        except mrfkit.TooLargeError:
            return None

    def log_measure(states: dict[str, str]) -> float | None:
        return getattr(exactly(evidence | {variable: states[variable] for variable in query}, task="pr"), "log_z", None)

    found = model.infer(evidence, task="mmap", query=query, backend="belief_propagation", time_limit=2, host=host)
    if any("estimate" in warning for warning in found.warnings):
        found.log_measure = log_measure(found.assignment) or -np.inf
    best = exactly(evidence, task="map")
    optimum = getattr(exactly(evidence, task="mmap", query=query), "log_measure", None)
    return Outcome(found, optimum, best and log_measure(best.assignment))


def run(bench: Bench) -> Iterator[Figure]:
    sys.path.insert(0, str(bench.build / "python"))
    warnings.simplefilter("ignore")
    models = instances(bench, "timed") + instances(bench, "wide")
    outcomes = two_at_a_time(try_query, [(one, half) for one in models for half in (True, False)])
    solved = [one for one in outcomes if one.optimum is not None]
    assert all((one.found.log_measure_upper_bound or np.inf) >= one.optimum - 1e-6 for one in solved)
    gains = [one.found.log_measure - one.shortcut for one in outcomes if one.shortcut is not None]
    for what, hits, target in [
        ("Reaches the exact optimum", [one.found.log_measure > one.optimum - 1e-6 for one in solved], None),
        ("Proves its answer the best", [one.found.quality == "exact" for one in outcomes], None),
        ("Is no worse than the shortcut", [gain > -1e-6 for gain in gains], 100),
        ("Is better than the shortcut", [gain > 1e-6 for gain in gains], None),
    ]:
        yield Figure(what, 100 * float(np.mean(hits)), "%", target, detail=f"{sum(hits)} of {len(hits)} queries")
