"""The competition's widest models with `--memory-limit 128M --time-limit 20`. An error is the mean Hellinger distance
from the published marginals. `auto` finds them on two threads, in wall time; every other run has one."""

import itertools
import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from exact import Instance, instances
from harness import Bench, Factor, Figure, Row, Run, marginals_of, two_at_a_time

TITLE = "Wide models"
PEERS = ["toulbar2"]
SECONDS, MEBIBYTES = 20, 128
BUDGET = ("--time-limit", SECONDS, "--memory-limit", f"{MEBIBYTES}M")
PROPAGATION = ("--backend", "belief_propagation")
RIVALS = {
    "`belief_propagation`": PROPAGATION,
    "With `cluster_size=1`": (*PROPAGATION, "--set", "cluster_size=1"),
    "`gibbs`": ("--backend", "gibbs"),
}


def infer(bench: Bench, instance: Instance, *flags: object, threads: int = 1) -> Run:
    return bench.mrf("infer", instance.model, "--evidence", instance.evidence, *BUDGET, *flags, threads=threads)


def hellinger(timed: Run, instance: Instance) -> float:
    pairs = zip(marginals_of(timed), instance.marginals(), strict=True)
    return statistics.fmean(float(np.linalg.norm(np.sqrt(ours) - np.sqrt(right))) / 2**0.5 for ours, right in pairs)


def mark(timed: Run) -> str:
    return " †" if timed.answer["quality"] == "unconverged" else ""


def signed(number: float, places: int) -> str:
    if math.isinf(number):
        return ""
    return f"{number:+.{places}f}".replace("-", "−") if round(number, places) else "0"


def marginals(bench: Bench, chosen: dict[Instance, Run]) -> Iterator[Figure | Row]:
    caption = "Each backend's error; † marks a run that called itself unconverged:"
    own = "Its error"
    jobs = list(itertools.product(chosen, RIVALS))
    runs = dict(zip(jobs, two_at_a_time(lambda job: infer(bench, job[0], *RIVALS[job[1]]), jobs), strict=True))
    runs |= {(instance, own): timed for instance, timed in chosen.items()}
    errors = {job: hellinger(timed, job[0]) for job, timed in runs.items()}
    means = {name: statistics.fmean(errors[instance, name] for instance in chosen) for name in (own, *RIVALS)}
    for instance, timed in chosen.items():
        cells = {name: f"{errors[instance, name]:.4f}{mark(runs[instance, name])}" for name in means}
        yield Row(caption, {"Model": instance.name, "`auto` takes": f"`{timed.answer['backend']}`"} | cells)
    yield Row(caption, {"Model": "Mean"} | {name: f"{mean:.4f}" for name, mean in means.items()})

    yield Figure("The greatest error of `auto`", max(errors[instance, own] for instance in chosen), "", 0.03, True)
    yield Figure("The mean error of `auto`", means[own], "", 0.01, True)
    yield Figure("The longest of those runs", max(timed.wall_seconds for timed in chosen.values()), "s", SECONDS, True)
    yield Figure(
        "Peak memory in any of them", max(timed.mebibytes for timed in chosen.values()), "MiB", MEBIBYTES, True
    )


def bounds(bench: Bench, chosen: dict[Instance, Run]) -> Iterator[Figure | Row]:
    caption = "`belief_propagation`'s `log Z` and its bounds, each less the exact `log Z`:"
    known = {instance: run.answer["log_z"] for instance, run in chosen.items() if run.answer["quality"] == "exact"}
    runs = two_at_a_time(lambda instance: infer(bench, instance, "--task", "pr", *PROPAGATION), known)
    held = 0
    for (instance, right), timed in zip(known.items(), runs, strict=True):
        got = timed.answer
        exact = got["quality"] == "exact"
        lower = got.get("log_z" if exact else "log_z_lower_bound", -math.inf) - right
        upper = got.get("log_z" if exact else "log_z_upper_bound", math.inf) - right
        held += lower <= 1e-9 and -1e-9 <= upper < math.inf
        error = f"{got['log_z_error']:.3f}" if "log_z_error" in got else "exact" if exact else "none: Bethe's estimate"
        cells = {
            "Model": instance.name,
            "`log Z`": signed(got["log_z"] - right, 3),
            "Lower bound": signed(lower, 2),
            "Upper bound": signed(upper, 2),
            "Stated standard error": error,
        }
        yield Row(caption, cells)
    yield Figure("Models on which the bounds on `log Z` hold", held, "", len(known), detail="All with an exact answer")


@dataclass(frozen=True)
class Search:
    log_measure: float
    seconds: float
    proved: bool

    @property
    def time_cell(self) -> str:
        return f"{self.seconds:.2f} s{'' if self.proved else ' †'}"


def log_measure(factors: list[Factor], states: list[int]) -> float:
    with np.errstate(divide="ignore"):
        return float(sum(np.log(table[tuple(states[variable] for variable in scope)]) for scope, table in factors))


def searches(bench: Bench, instance: Instance) -> dict[str, Search]:
    """All get the same file, with the evidence sliced away."""
    factors = instance.free_factors()
    sizes = {variable: size for scope, table in factors for variable, size in zip(scope, table.shape, strict=True)}
    path = bench.write_uai(instance.name, [sizes.get(v, 1) for v in range(max(sizes) + 1)], factors)
    solution = path.with_suffix(".solution")
    peer = bench.measure("toulbar2", path, f"-timer={SECONDS}", f"-w={solution}")
    theirs = log_measure(factors, [int(word) for word in solution.read_text().splitlines()[-1].split()])
    found = {"toulbar2": Search(theirs, peer.cpu_seconds, "\nOptimum:" in peer.output)}
    for backend in ("auto", "belief_propagation"):
        timed = bench.mrf("infer", path, "--task", "map", "--backend", backend, *BUDGET)
        assert timed.answer.get("log_measure_upper_bound", math.inf) >= theirs - 1e-9, instance.name
        ours = log_measure(factors, [int(state) for state in timed.answer["assignment"].values()])
        found[backend] = Search(ours, timed.cpu_seconds, timed.answer["quality"] != "unconverged")
    return found


def best_assignments(bench: Bench, models: list[Instance]) -> Iterator[Figure | Row]:
    caption = (
        "The best assignment. A gain is its log measure less that of toulbar2's, and † marks a search that ended with\n"
        "no proof:"
    )
    found = dict(zip(models, two_at_a_time(lambda instance: searches(bench, instance), models), strict=True))
    gains: dict[str, list[float]] = {"auto": [], "belief_propagation": []}
    for instance, by in found.items():
        cells = {"Model": instance.name, "toulbar2": by["toulbar2"].time_cell}
        for backend, so_far in gains.items():
            so_far.append(round(by[backend].log_measure - by["toulbar2"].log_measure, 6))
            cells |= {f"`{backend}`": by[backend].time_cell, f"Gain of `{backend}`": signed(so_far[-1], 2)}
        yield Row(caption, cells)
    for backend, values in gains.items():
        detail = f"{values.count(0)} ties, {sum(gain < 0 for gain in values)} losses"
        what = f"Best assignments of `{backend}`, beside toulbar2's"
        yield Figure(what, sum(gain > 0 for gain in values), "wins", detail=detail)

    both = {instance.name: by for instance, by in found.items() if by["toulbar2"].proved and by["auto"].proved}
    if ratios := {name: by["toulbar2"].seconds / by["auto"].seconds for name, by in both.items()}:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=lambda name: ratios[name])
        detail = f"Geometric mean of the {len(ratios)} models on which both prove it; whole processes"
        yield Figure("Proving the best assignment", mean, "times", detail=detail, peer="toulbar2")
        yield Figure("The least favourable of those models", ratios[worst], "times", detail=worst, peer="toulbar2")


def run(bench: Bench) -> Iterator[Figure | Row]:
    models = instances(bench, "wide") + instances(bench, "hard")
    chosen = {instance: infer(bench, instance, threads=2) for instance in models}
    yield from marginals(bench, chosen)
    yield from bounds(bench, chosen)
    yield from best_assignments(bench, models)
