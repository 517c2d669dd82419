"""`mrfkit.torch.CRF` beside pytorch-crf, on 32 sentences of 128 steps, in CPU time on one thread. They take turns, and
each figure is from the least of their times. The transitions are those of a new layer, or have a spread of 1 as after
training."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from harness import Bench, Figure, short

TITLE = "The CRF layer"
PEERS = ["torch", "pytorch-crf"]


def least_seconds(work: Callable[[Any], object], layers: list[Any]) -> list[float]:
    def seconds(layer: Any) -> float:
        start = time.process_time()
        work(layer)
        return time.process_time() - start

    return [min(times) for times in zip(*([seconds(layer) for layer in layers] for _ in range(15)), strict=True)]


def figures_for(count: int) -> Iterator[Figure]:
    import torch
    import torchcrf

    import mrfkit.torch

    theirs, ours = torchcrf.CRF(count, batch_first=True), mrfkit.torch.CRF(count, batch_first=True)
    emissions, tags = torch.randn(32, 128, count, requires_grad=True), torch.randint(1, count, (32, 128))

    def gradient(layer: Any) -> None:
        layer(emissions, tags).backward()

    def race(what: str, work: Callable[[Any], object], target: float | None) -> Figure:
        ours.load_state_dict(theirs.state_dict())
        assert torch.isclose(ours(emissions, tags), theirs(emissions, tags), rtol=1e-4)
        slow, fast = least_seconds(work, [theirs, ours])
        detail = f"{short(fast * 1e3)} ms against {short(slow * 1e3)} ms"
        return Figure(f"{what}, {count} tags", slow / fast, "times", target, detail=detail, peer="pytorch-crf")

    yield race("Forward and backward", gradient, 20)
    yield race("Decoding", lambda layer: layer.decode(emissions), 20)
    torch.nn.init.normal_(theirs.transitions)
    yield race("Decoding after training", lambda layer: layer.decode(emissions), None)
    forbidding = [mrfkit.torch.CRF(count, batch_first=True) for _ in range(3)]
    for layer, score in zip(forbidding, (-torch.inf, -1e4, -1e30), strict=True):
        layer.transitions.data[1:, 0] = score
    plain, *others = least_seconds(gradient, forbidding)
    yield Figure(f"Forbidding by -1e4 or -1e30 over by -inf, {count} tags", max(others) / plain, "times the time")


def run(bench: Bench) -> Iterator[Figure]:
    import torch

    sys.path.insert(0, str(bench.build / "python"))
    torch.set_num_threads(1)
    torch.manual_seed(1)
    for count in 9, 50:
        yield from figures_for(count)
