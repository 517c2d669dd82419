"""Runs benchmarks beside their peers, and writes results.md and speed.svg. Topics that are not run keep their last
results. The status is 1 if a topic fails or a target is missed."""

import argparse
import dataclasses
import datetime
import importlib
import importlib.metadata
import multiprocessing
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import report
from harness import Bench, Figure
from report import Section

HERE = Path(__file__).resolve().parent
FIRST = [
    "exact",
    "enumeration",
    "wide",
    "batches",
    "gibbs",
    "labelling",
    "marginal_map",
    "fit",
    "findings",
    "crf",
    "recipes",
    "cluster",
    "layer",
    "summing",
    "frameworks",
    "host",
    "formats",
]


def topics() -> list[str]:
    found = {path.stem for path in HERE.glob("*.py") if "\ndef run(bench" in path.read_text()} - {"test_report"}
    return [topic for topic in FIRST if topic in found] + sorted(found - set(FIRST))


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, {gibibytes:.0f} GiB, "
        + platform.freedesktop_os_release()["PRETTY_NAME"]
    )


def version(peer: str) -> str:
    """Of a Python package or, failing that, of a Debian one."""
    try:
        return importlib.metadata.version(peer)
    except importlib.metadata.PackageNotFoundError:
        return subprocess.check_output(["dpkg-query", "-W", "-f", "${source:Upstream-Version}", peer], text=True)


def blank_section(topic: str) -> Section:
    return Section(topic, topic, datetime.datetime.now(datetime.UTC).date().isoformat(), machine())


def measure(topic: str, build: Path, data: Path) -> Section:
    """After a failure, it keeps the figures so far."""
    section = blank_section(topic)
    try:
        module = importlib.import_module(topic)
        section.title, section.summary = module.TITLE, module.__doc__ or ""
        section.peers = {peer: version(peer) for peer in getattr(module, "PEERS", [])}
        with tempfile.TemporaryDirectory() as scratch:
            for item in module.run(Bench(build, data, Path(scratch))):
                if isinstance(item, Figure):
                    section.figures.append(item)
                else:
                    section.rows.append(item)
    except Exception as error:
        traceback.print_exc()
        section.failure = f"{type(error).__name__}: {error}"
    return section


def measure_apart(topic: str, build: Path, data: Path) -> Section:
    """In a process of its own, which takes a peer's crash, memory and threads with it."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(measure, topic, build, data).result()
    except BrokenProcessPool:
        return dataclasses.replace(blank_section(topic), failure="its process died")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that docs/performance.md describes")
    parser.add_argument("topic", nargs="*", help=f"some of {', '.join(topics())}; all by default")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--output", type=Path, help="the folder of the report; BUILD/benchmarks by default")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.topic) - set(topics()):
        parser.error(f"unknown topic {unknown.pop()}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    output = arguments.output or arguments.build / "benchmarks"
    output.mkdir(parents=True, exist_ok=True)

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # Peers get one thread.
    troubled = False
    for topic in arguments.topic or topics():
        print(f"Running {topic}", file=sys.stderr)
        start = time.perf_counter()
        section = measure_apart(topic, arguments.build.resolve(), arguments.data)
        print(report.section_text(section), flush=True)
        section.save(output)
        report.write(output, topics())
        print(f"{topic} took {time.perf_counter() - start:.0f} s; see {output / 'results.md'}", file=sys.stderr)
        troubled |= bool(section.failure) or any(figure.missed for figure in section.figures)
    return int(troubled)


if __name__ == "__main__":
    sys.exit(main())
