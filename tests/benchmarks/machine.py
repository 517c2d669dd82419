"""What one core of this machine can do at best, with 256-bit vectors. No kernel can pass these rates."""

from collections.abc import Iterator

from harness import Bench, Figure

TITLE = "The machine's limits"


def run(bench: Bench) -> Iterator[Figure]:
    rates = {name: row["items_per_second"] for name, row in bench.google_benchmark("machine_benchmark").items()}
    yield Figure("Fused multiply-adds of one double", rates["multiply_add"] / 1e9, "billion a second")
    yield Figure("Integer operations on a whole vector", rates["integers"] / 1e9, "billion a second")
    for name, source in [
        ("l2", "the L2 cache"),
        ("l3", "the L3 cache"),
        ("memory", "main memory"),
        ("together", "main memory, with two threads"),
    ]:
        yield Figure(f"Reading in order from {source}", rates[f"stream/{name}"] / 1e9, "GB/s")
    for name, source in [
        ("l3", "an eighth of the L3 cache"),
        ("memory", "main memory"),
        ("huge_pages", "main memory, in huge pages"),
    ]:
        yield Figure(f"A random read that waits for the last, in {source}", 1e9 / rates[f"chase/{name}"], "ns")
