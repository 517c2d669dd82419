"""From numpy arrays in to an array out, in CPU time on one thread. The pictures are generated: smooth shapes under
noise, with truncated linear costs. Memory is how far the peak rises, in a process of its own. For max-cut we get a
third of the time that dwave-samplers takes for 30 reads, and each figure is over five seeds."""

import multiprocessing
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, Figure, Row, short

TITLE = "Pictures and spins"
PEERS = ["PyMaxflow", "dwave-samplers"]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    outcome = work()
    return time.process_time() - start, outcome


def mebibytes(key: str) -> float:
    return int(re.findall(key + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


class Picture:
    def __init__(self, shape: tuple[int, ...], labels: int, smoothness: float, by_contrast: bool = False) -> None:
        from scipy.ndimage import gaussian_filter

        random, steps = np.random.default_rng(2), np.arange(labels)
        field = gaussian_filter(random.normal(size=shape), shape[0] / 30)
        seen = np.digitize(field, np.quantile(field, steps[1:] / labels)) + random.normal(0, 0.8 + labels / 20, shape)
        self.shape = shape
        self.costs = np.minimum(abs(seen[..., None] - steps), 2 + labels / 5)
        self.pair = smoothness * np.minimum(abs(steps[:, None] - steps), 3)
        self.contrasts = [0.3 + np.exp(-(np.diff(seen, axis=axis) ** 2)) for axis in range(len(shape)) if by_contrast]

    def energy(self, labels: np.ndarray) -> float:
        total = np.take_along_axis(self.costs, labels[..., None], -1).sum()
        for axis in range(labels.ndim):
            costs = self.pair[np.delete(labels, -1, axis), np.delete(labels, 0, axis)]
            total += (costs * self.contrasts[axis] if self.contrasts else costs).sum()
        return float(total)

    def model(self) -> Any:
        import mrfkit

        weights = np.concatenate(self.contrasts, axis=None) if self.contrasts else None
        return mrfkit.pairwise(
            -self.costs.reshape(-1, len(self.pair)), mrfkit.grid_edges(self.shape), -self.pair, weights
        )

    def ours(self) -> np.ndarray:
        import mrfkit

        return self.model().infer(task="map", host=mrfkit.Host(threads=1)).assignment_array.reshape(self.shape)

    def marginals(self, backend: str) -> np.ndarray:
        import mrfkit

        options = {"sweeps": 2, "burn_in": 0} if backend == "gibbs" else {}
        return self.model().infer(backend=backend, host=mrfkit.Host(threads=1), **options).marginal_array

    def theirs(self) -> np.ndarray:
        import maxflow

        if len(self.pair) > 2:
            return maxflow.fastmin.aexpansion_grid(self.costs, self.pair)
        graph = maxflow.Graph[float]()
        nodes = graph.add_grid_nodes(self.shape)
        for axis in range(nodes.ndim):
            onwards = np.zeros((3,) * nodes.ndim)
            onwards[tuple(1 + (other == axis) for other in range(nodes.ndim))] = 1
            weights = np.insert(self.contrasts[axis], self.shape[axis] - 1, 0, axis) if self.contrasts else 1
            graph.add_grid_edges(nodes, self.pair[0, 1] * weights, onwards, symmetric=True)
        graph.add_grid_tedges(nodes, self.costs[..., 1], self.costs[..., 0])
        graph.maxflow()
        return graph.get_grid_segments(nodes).astype(int)


def measure(picture: Picture, method: str, *arguments: str) -> tuple[float, float, np.ndarray]:
    """The least seconds of two runs, the mebibytes of the first, and the answer."""
    import maxflow  # noqa: F401

    import mrfkit  # noqa: F401

    warnings.simplefilter("ignore")
    Path("/proc/self/clear_refs").write_text("5")
    before = mebibytes("VmRSS")
    seconds, answer = timed(lambda: getattr(picture, method)(*arguments))
    memory = mebibytes("VmHWM") - before
    return min(seconds, timed(lambda: getattr(picture, method)(*arguments))[0]), memory, answer


def apart(*arguments: Any) -> tuple[float, float, np.ndarray]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def cuts() -> Iterator[Figure]:
    for what, picture, target in [
        ("Segmenting 1024×1024", Picture((1024, 1024), 2, 0.6), 1),
        ("The same, weighted by contrast", Picture((1024, 1024), 2, 0.9, by_contrast=True), 1),
        ("Segmenting 100×100×100", Picture((100, 100, 100), 2, 0.4), None),
        ("256×256 with 16 labels", Picture((256, 256), 16, 0.7), 1.5),
        ("256×256 with 64 labels", Picture((256, 256), 64, 0.7), 1.5),
    ]:
        (slow, large, right), (fast, small, found) = apart(picture, "theirs"), apart(picture, "ours")
        excess = picture.energy(found) / picture.energy(right) - 1
        assert excess <= (1e-9 if len(picture.pair) == 2 else 1e-3)
        detail = f"{short(fast)} s against {short(slow)} s; energy {round(excess, 7) + 0:+.3%}"
        yield Figure(what, slow / fast, "times", target, detail=detail, peer="PyMaxflow")
        if len(picture.pair) == 2:
            detail = f"{short(small)} MiB against {short(large)} MiB"
            yield Figure("Its memory over PyMaxflow's", small / large, "times", target and 1.5, True, detail)


def marginals() -> Iterator[Row]:
    caption = "Marginals of 128×128 pixels, weighted by contrast. Gibbs makes two sweeps, for its memory:"
    for labels in 16, 64, 256:
        picture = Picture((128, 128), labels, 0.7, by_contrast=True)
        (seconds, memory, _), (_, gibbs, _) = (apart(picture, "marginals", b) for b in ("belief_propagation", "gibbs"))
        cells = {"Messages, until they settle": f"{short(seconds)} s", "Their memory": f"{short(memory)} MiB"}
        yield Row(caption, {"Labels": str(labels), **cells, "Gibbs's memory": f"{short(gibbs)} MiB"})


def max_cuts() -> Iterator[Figure]:
    from dwave.samplers import SimulatedAnnealingSampler

    import mrfkit

    random, host = np.random.default_rng(2), mrfkit.Host(threads=1)
    cells = np.arange(2000).reshape(25, 80)
    torus = np.zeros((2000, 2000))
    for axis in 0, 1:
        torus[cells, np.roll(cells, 1, axis)] = random.choice([-1, 1], cells.shape)
    dense, sparse = (1.0 * np.triu(random.random((n, n)) < share, 1) for n, share in [(800, 0.06), (2000, 0.01)])
    for what, weights in [
        ("a random graph of 800", dense),
        ("a torus of 2,000", torus),
        ("a sparse graph of 2,000", sparse),
    ]:
        couplings = {(int(i), int(j)): weights[i, j] for i, j in np.argwhere(weights)}
        model, sampler, sums = mrfkit.ising(np.zeros(len(weights)), -weights), SimulatedAnnealingSampler(), np.zeros(4)
        for seed in range(5):
            start = time.process_time()
            theirs = -sampler.sample_ising({}, couplings, num_reads=30, seed=seed).first.energy
            middle = time.process_time()
            ours = model.infer(task="map", seed=seed, time_limit=(middle - start) / 3, host=host).log_measure
            sums += (
                (weights.sum() + ours) / 2,
                (weights.sum() + theirs) / 2,
                time.process_time() - middle,
                middle - start,
            )
        ours, theirs, fast, slow = sums / 5
        detail = f"{ours:,.1f} in {short(fast)} s, against {theirs:,.1f} in {short(slow)} s"
        yield Figure(f"Our cut less dwave-samplers', on {what} nodes", ours - theirs, "edges", 0, detail=detail)


def run(bench: Bench) -> Iterator[Figure | Row]:
    sys.path.insert(0, str(bench.build / "python"))
    warnings.simplefilter("ignore")
    yield from cuts()
    yield from max_cuts()
    yield from marginals()
