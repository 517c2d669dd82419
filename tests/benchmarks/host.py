"""What the host adds to a backend's work. Queries are on the four students, through the C API. Isolation and whole
programs are in wall time. A reload grows the memory because no build of a plugin is ever unloaded."""

import math
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure

TITLE = "The host"
STUDENTS = Path(__file__).resolve().parents[2] / "docs/examples/students.json"
STUDENTS_Z = 24_202_420


def wall_seconds(*command: object) -> float:
    """With no other program around it, whose own start would count."""
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def run(bench: Bench) -> Iterator[Figure]:
    rows = {name.split("/")[1]: row for name, row in bench.google_benchmark("host_benchmark").items()}
    # Work on one thread is in CPU time, which other programs disturb less; what waits for a process is in wall time.
    nanoseconds = {name: row["real_time" if "real_time" in row["name"] else "cpu_time"] for name, row in rows.items()}
    for name in ("auto", "isolated"):
        assert math.isclose(rows[name]["z"], STUDENTS_Z / 2)

    yield Figure("Added to a call by the host", nanoseconds["idle"], "ns", 200, at_most=True)
    yield Figure("A repeated query on the four students", nanoseconds["auto"] / 1e3, "µs", 3, at_most=True)
    isolation = nanoseconds["isolated"] - nanoseconds["auto"]
    yield Figure("Added to a call by isolation", isolation / 1e3, "µs", 100, at_most=True)
    for name in ("swap", "reload"):
        what = f"Memory growth in {rows[name]['iterations']:,} {name}s under load"
        yield Figure(what, rows[name]["growth"] / 1024, "KiB", detail=f"{nanoseconds[name] / 1e6:.3g} ms each")

    mrf = bench.build / "bin/mrf"
    pairs = [(wall_seconds(mrf, "infer", STUDENTS), wall_seconds(mrf, "--version")) for _ in range(101)]
    infer, version = map(statistics.median, zip(*pairs, strict=True))
    detail = f"{infer * 1e3:.1f} ms against {version * 1e3:.1f} ms"
    yield Figure("`mrf infer` against `mrf --version`", infer / version, "times", 2, at_most=True, detail=detail)
