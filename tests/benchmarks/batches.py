"""One query on many rows, from Python, in CPU time on one thread. The query on a Bayesian network is for all marginals,
with other gaps in each row, and pyAgrum's lazy propagation is timed on the first 100 rows. That on latent classes is
for the likelihood and its gradient under JAX. A fit is of 5,000 rows that lack a tenth of their cells, beside pyAgrum's
EM."""

import gzip
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Bench, Figure, compiled_gradient, seconds_for_each, short

TITLE = "Many rows"
PEERS = ["pyAgrum", "jax"]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


class Network:
    def __init__(self, bench: Bench, name: str) -> None:
        import pyagrum

        import mrfkit

        pyagrum.setNumberOfThreads(1)
        plain = bench.scratch / f"{name}.bif"
        plain.write_bytes(gzip.decompress((bench.data / f"bif/{name}.bif.gz").read_bytes()))
        self.name, self.model, self.peer = name, mrfkit.load(plain), pyagrum.loadBN(str(plain))
        self.host = mrfkit.Host(threads=1)

    def rows(self, count: int, missing: float) -> np.ndarray:
        whole = self.model.sample(count, seed=1)
        return np.where(np.random.default_rng(1).random(whole.shape) < missing, -1, whole)


def marginals(network: Network, count: int, missing: float, target: float | None = None) -> Figure:
    import pyagrum

    import mrfkit

    rows, names = network.rows(count, missing), network.model.variables
    engine = pyagrum.LazyPropagation(network.peer)

    def posteriors(row: np.ndarray) -> np.ndarray:
        engine.setEvidence({name: int(state) for name, state in zip(names, row, strict=True) if state >= 0})
        return np.concatenate([engine.posterior(name).toarray() for name in names])

    right, their_seconds = timed(lambda: [posteriors(row) for row in rows[:100]])
    session = mrfkit.Session(network.model, host=network.host)
    result = session.infer_many(rows)
    assert np.allclose(np.hstack([result.marginal(name)[:100] for name in names]), right, atol=1e-5)
    ours, theirs = seconds_for_each(lambda: session.infer_many(rows)) / count, their_seconds / 100
    what = f"{count:,} rows of {network.name}, {missing:.0%} gaps"
    detail = f"{short(ours * 1e6)} µs a row against {short(theirs * 1e3)} ms"
    return Figure(what, theirs / ours, "times", target, detail=detail, peer="pyAgrum")


def fit_with_gaps(network: Network, target: float) -> Figure:
    import pyagrum

    import mrfkit

    model, rows = network.model, network.rows(5000, 0.1)
    learner = pyagrum.BNLearner(model.decode(rows).astype(object).fillna("?"), network.peer, ["?"])
    learner.useEM(1e-4)
    learner.useSmoothingPrior(0.01)
    _, theirs = timed(lambda: learner.learnParameters(network.peer.dag()))
    (_, report), ours = timed(lambda: mrfkit.fit(rows, model, host=network.host))
    assert report.converged and report.mean_log_likelihood > mrfkit.score(model, rows).mean_log_likelihood
    detail = f"{short(ours)} s and {report.iterations} iterations, against {short(theirs)} s"
    return Figure(f"Fitting {network.name} with gaps", theirs / ours, "times", target, detail=detail, peer="pyAgrum")


def latent_classes(classes: int, items: int, count: int, target: float | None = None) -> Figure:
    """The peer is the same likelihood written out in JAX, which only a model of this one shape allows."""
    import jax

    import mrfkit.jax

    jax.config.update("jax_enable_x64", True)
    model = mrfkit.Model()
    model.add_variable("class", classes)
    model.add_factor(["class"])
    for item in range(items):
        model.add_variable(item, 2)
        model.add_factor(["class", item])
    session = mrfkit.Session(model, host=mrfkit.Host(threads=1))
    random = np.random.default_rng(1)
    answers = random.integers(0, 2, (count, items))
    evidence = np.column_stack([np.full(count, -1), answers])
    tables = jax.numpy.array(random.normal(size=classes * (1 + 2 * items)))

    def by_hand(logs: Any) -> Any:
        pairs = logs[classes:].reshape(items, classes, 2)
        return jax.nn.logsumexp(logs[:classes] + answers @ pairs[..., 1] + (1 - answers) @ pairs[..., 0], axis=1).sum()

    got, _, ours = compiled_gradient(lambda logs: mrfkit.jax.log_partition(session, logs, evidence).sum(), tables)
    right, _, theirs = compiled_gradient(by_hand, tables)
    assert np.isclose(got[0], right[0]) and np.allclose(got[1], right[1])
    what = f"{count:,} rows of {classes} classes, {items} items"
    detail = f"{short(ours * 1e3)} ms against {short(theirs * 1e3)} ms"
    return Figure(what, theirs / ours, "times", target, detail=detail, peer="JAX by hand")


def run(bench: Bench) -> Iterator[Figure]:
    sys.path.insert(0, str(bench.build / "python"))
    alarm = Network(bench, "alarm")
    yield marginals(alarm, 100_000, 0.7, target=3000)
    yield marginals(Network(bench, "hepar2"), 20_000, 0.3)
    yield marginals(Network(bench, "insurance"), 20_000, 0.3)
    yield latent_classes(4, 16, 5000, target=0.5)
    yield latent_classes(8, 60, 20_000)
    yield fit_with_gaps(alarm, target=30)
