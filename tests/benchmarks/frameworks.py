"""Calls from Python, in CPU time within one process. `log Z` and its gradient on a binary grid are compiled by JAX,
beside NumPyro's own enumeration. All marginals of `alarm` get new evidence each time, and pgmpy runs one variable
elimination for each unobserved variable."""

import gzip
import itertools
import logging
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, Figure, compiled_gradient, grid_factors, largest_gap, seconds_for_each

TITLE = "Python and the frameworks"
PEERS = ["numpyro", "jax", "pgmpy"]


def against_numpyro(side: int = 10) -> Iterator[Figure]:
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.contrib.funsor import config_enumerate, enum, log_density, markov

    import mrfkit.jax

    jax.config.update("jax_enable_x64", True)
    cells = side * side
    factors = grid_factors(side, side, 2, 0.5)
    tables = tuple(jnp.log(np.array([table for _, table in part])) for part in (factors[:cells], factors[cells:]))
    model = mrfkit.Model()
    for cell in range(cells):
        model.add_variable(cell, 2)
    for scope, _ in factors:
        model.add_factor(scope)

    def ours(log_tables: Any) -> Any:
        return mrfkit.jax.log_partition(model, jnp.concatenate([part.ravel() for part in log_tables]))

    # Each enumerated variable takes one of NumPyro's 25 array dimensions, so `markov` frees those of rows gone by. A
    # step for each cell, with a history of one row, gives a wrong sum: the first steps see too little of that history.
    def grid(fields: Any, couplings: Any) -> None:
        states = []
        for row in markov(range(side)):
            for cell in range(row * side, (row + 1) * side):
                flat = numpyro.distributions.Categorical(logits=jnp.zeros(2)).mask(False)
                states.append(numpyro.sample(f"x{cell}", flat))
                numpyro.factor(f"field{cell}", fields[cell][states[cell]])
                for edge, (scope, _) in enumerate(factors[cells:]):
                    if scope[1] == cell:
                        numpyro.factor(f"edge{edge}", couplings[edge][states[scope[0]], states[cell]])

    def theirs(log_tables: Any) -> Any:
        return log_density(enum(config_enumerate(grid), first_available_dim=-1), log_tables, {}, {})[0]

    (value, gradient), our_compile, our_call = compiled_gradient(ours, tables)
    (right_value, right_gradient), their_compile, their_call = compiled_gradient(theirs, tables)
    assert abs(value - right_value) < 1e-9 and largest_gap(gradient, right_gradient) < 1e-9
    detail = f"{our_call * 1e6:,.0f} µs against {their_call * 1e6:,.0f} µs"
    what = f"Value and gradient on a {side} by {side} grid"
    yield Figure(what, their_call / our_call, "times", 10, detail=detail, peer="NumPyro")
    detail = f"{our_compile:.2f} s against {their_compile:.1f} s"
    yield Figure("Compiling that", their_compile / our_compile, "times", detail=detail, peer="NumPyro")


def against_pgmpy(bench: Bench) -> Iterator[Figure]:
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    import mrfkit

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    path = bench.data / "bif/alarm.bif.gz"
    model = mrfkit.load(path)
    session = mrfkit.Session(model, host=mrfkit.Host(threads=1))
    peer = VariableElimination(BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model())

    # Each query observes five other variables, in the states of a fresh sample.
    random = np.random.default_rng(1)
    rows = model.decode(model.sample(50, seed=1)).to_dict("records")
    queries = [{name: row[name] for name in random.choice(model.variables, 5, replace=False).tolist()} for row in rows]

    def theirs(evidence: dict[str, str]) -> dict[str, Any]:
        return {
            name: peer.query([name], evidence, show_progress=False) for name in model.variables if name not in evidence
        }

    result = session.infer(queries[0])
    for name, factor in theirs(queries[0]).items():
        assert largest_gap([result.marginal(name)], [factor.values]) < 1e-6
    stream = itertools.cycle(queries)
    our_call = seconds_for_each(lambda: session.infer(next(stream)).marginals)
    their_call = seconds_for_each(lambda: theirs(next(stream)), 2)
    detail = f"{our_call * 1e6:,.0f} µs against {their_call * 1e3:.1f} ms"
    yield Figure("All marginals of alarm", their_call / our_call, "times", 100, detail=detail, peer="pgmpy")


def run(bench: Bench) -> Iterator[Figure]:
    sys.path.insert(0, str(bench.build / "python"))
    yield from against_pgmpy(bench)
    yield from against_numpyro()
