"""Plain Gibbs updates on grids, with marginals collected. The peer takes only binary models, so each rate is set
against its rate on the binary grid. That grid is 1000 by 10, and the one with 8 states 500 by 5."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Bench, Factor, Figure, Row, Run, grid_factors, largest_gap, marginals_of, speed_up, two_at_a_time

TITLE = "Gibbs sampling"
PEERS = ["dwave-samplers"]
MODELS_WITH_ZEROS = ["ObjectDetection_11", "Promedus_24", "Pedigree_11", "linkage_16"]


def dwave_rate(count: int, factors: list[Factor], sweeps: int) -> float:
    """Its annealer, held at temperature 1 with Gibbs acceptance, on the same model written with spins."""
    from dwave.samplers import SimulatedAnnealingSampler

    fields = np.zeros(count)
    couplings = {}
    for scope, table in factors:
        energy = -np.log(table)
        for axis, variable in enumerate(scope):
            fields[variable] += np.diff(energy, axis=axis).mean() / 2
        if len(scope) == 2:
            couplings[scope] = (np.trace(energy) - np.trace(energy[::-1])) / 4
    start = time.process_time()
    SimulatedAnnealingSampler().sample_ising(
        dict(enumerate(fields)),
        couplings,
        beta_schedule_type="custom",
        beta_schedule=[1.0] * sweeps,
        proposal_acceptance_criteria="Gibbs",
    )
    return count * sweeps / (time.process_time() - start)


def plain(model: Path, chains: int, sweeps: int) -> list[object]:
    settings = [f"chains={chains}", f"sweeps={sweeps}", "burn_in=96", "plain=true"]
    return ["infer", model, "--backend", "gibbs", *(f"--set={setting}" for setting in settings)]


def exact_marginals(bench: Bench, *model: object) -> list[np.ndarray]:
    return marginals_of(bench.mrf("infer", *model, "--backend", "junction_tree"))


def update_rates(bench: Bench) -> Iterator[Figure]:
    """The small grids are long and narrow, so that each answer can be checked against the exact one."""
    binary_factors = grid_factors(1000, 10, 2, 0.5)
    binary = bench.write_uai("binary", [2] * 10_000, binary_factors)
    eight = bench.write_uai("eight", [8] * 2500, grid_factors(500, 5, 8, 0.5))
    theirs = statistics.median(dwave_rate(10_000, binary_factors, 5000) for _ in range(3))
    right = {model: exact_marginals(bench, model) for model in (binary, eight)}
    rates = []
    for name, model, chains, sweeps, target, aim in [
        ("2 states, 1 chain", binary, 1, 40_000, 3, None),
        ("2 states, 32 chains", binary, 32, 20_000, 30, 100),
        ("8 states, 32 chains", eight, 32, 5000, 2, None),
    ]:
        timed = bench.mrf(*plain(model, chains, sweeps), repeats=3)
        assert largest_gap(marginals_of(timed), right[model]) < 0.03
        rates.append(len(right[model]) * chains * sweeps / timed.cpu_seconds)
        detail = f"{rates[-1] / 1e6:,.0f} million updates a second against {theirs / 1e6:.0f} million"
        yield Figure(name, rates[-1] / theirs, "times", target, detail=detail, aim=aim, peer="dwave-samplers")

    for chains, sweeps in [(32, 24_000), (64, 12_000)]:
        yield speed_up(f"{chains} chains", *bench.one_and_two_threads(*plain(binary, chains, sweeps), repeats=5), 1.7)
    yield from large_grid(bench, rates[1])


def large_grid(bench: Bench, small_rate: float, side: int = 1000) -> Iterator[Figure]:
    name, chains, sweeps = f"{side} by {side} grid", 32, 2000
    model = bench.write_uai("large", [2] * side**2, grid_factors(side, side, 2, 0.5))
    one, two = bench.one_and_two_threads(*plain(model, chains, sweeps), repeats=3)
    assert one.answer["quality"] == "converged"
    rate = side**2 * chains * sweeps / one.cpu_seconds
    yield speed_up(f"a {name}, {chains} chains", one, two, 1.7)
    detail = f"{rate / 1e6:,.0f} million updates a second"
    yield Figure(f"The {name}'s rate over the small grid's", rate / small_rate, "times", 1 / 3, detail=detail)
    yield Figure(f"Peak memory on the {name}", one.mebibytes, "MiB", 1024, at_most=True)


def effective_cells(heading: str, timed: Run, right: list[np.ndarray]) -> dict[str, str]:
    answer = timed.answer
    rate = float(f"{answer['diagnostics']['effective_sample_size'] / timed.cpu_seconds:.2g}")
    gap = largest_gap(marginals_of(timed), right)
    mark = " †" if answer["quality"] == "unconverged" else ""
    return {heading: f"{rate:,.0f}{mark}", f"Largest error, {heading.lower()}": f"{gap:.4f}"}


def effective_rates(bench: Bench) -> Iterator[Row]:
    caption = (
        "Effective samples a second, for the worst state of any variable. They mean little where a run called itself\n"
        "unconverged (†). The competition's models have zeros, and get `--time-limit 5`."
    )
    students = Path(__file__).parents[2] / "docs/examples/students.json"
    jobs: dict[str, tuple[list[object], str]] = {"Four students": ([students], "--set=sweeps=500000")}
    for name in MODELS_WITH_ZEROS:
        stem = bench.data / "uai" / name
        jobs[name] = [f"{stem}.uai.gz", "--evidence", f"{stem}.evid"], "--time-limit=5"
    for name, (model, budget) in jobs.items():
        right = exact_marginals(bench, *model)
        commands = [["infer", *model, "--backend", "gibbs", budget, f"--set=plain={on}"] for on in ("false", "true")]
        default, simple = two_at_a_time(lambda command: bench.mrf(*command), commands)
        cells = effective_cells("Default", default, right) | effective_cells("Plain", simple, right)
        yield Row(caption, {"Model": name} | cells)


def run(bench: Bench) -> Iterator[Figure | Row]:
    yield from update_rates(bench)
    yield from effective_rates(bench)
