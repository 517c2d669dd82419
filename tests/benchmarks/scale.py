"""Each command on generated input of a usual size, and of ten times that: whole processes, on one thread.

Where a search or a sampler would choose its own effort, the job fixes it. `chain` works on a dense matrix, so its
larger job has ten times the arithmetic. `draw` writes DOT, since the layout of a picture is Graphviz's work.
`plugin check` and `plugin new` are left out, since they read nothing that grows.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Bench, Figure, Run, grid_factors

TITLE = "Ten times the size"

GROWTH = 10
MOST_TIME = 13
MOST_MEMORY = 11
WORDS_IN_A_SENTENCE = 20


@dataclass(frozen=True)
class Inputs:
    """Files of a given size."""

    bench: Bench

    def write(self, name: str, lines: list[str]) -> Path:
        path = self.bench.scratch / name
        path.write_text("\n".join(lines) + "\n")
        return path

    def made_by(self, name: str, *arguments: object) -> Path:
        path = self.bench.scratch / name
        if not path.exists():
            self.bench.mrf(*arguments, "-o", path, as_json=False)
        return path

    def strip(self, variables: int, width: int = 5) -> Path:
        """A grid whose width, and so whose cost for each variable, is fixed."""
        path = self.bench.scratch / f"strip{variables}.uai"
        if path.exists():
            return path
        return self.bench.write_uai(path.stem, [2] * variables, grid_factors(variables // width, width, 2, 0.5))

    def strip_as(self, extension: str, variables: int) -> Path:
        path = self.bench.scratch / f"strip{variables}.{extension}"
        self.bench.mrf("convert", self.strip(variables), path)
        return path

    def rows(self, count: int, columns: int = 40) -> Path:
        """Nearly all of them differ."""
        return self.made_by(f"rows{count}x{columns}.csv", "sample", self.strip(columns), "-n", count)

    def matrix(self, arithmetic: int) -> Path:
        states = round(arithmetic ** (1 / 3))
        rows = np.random.default_rng(1).dirichlet(np.ones(states), states) / 2 + np.eye(states) / 2
        return self.write(f"matrix{states}.csv", [",".join(map(repr, row)) for row in rows.tolist()])

    def sentences(self, words: int) -> Path:
        """The vocabulary grows with the text, by Zipf's law."""
        numbers = np.random.default_rng(1).zipf(1.3, words).tolist()
        ends = ["\n" if place % WORDS_IN_A_SENTENCE == 0 else "" for place in range(1, words + 1)]
        return self.write(f"words{words}.txt", [f"w{n} L{n % 8}{end}" for n, end in zip(numbers, ends, strict=True)])

    def one_sentence(self, words: int) -> Path:
        return self.write(f"sentence{words}.txt", [f"w{place % 50} L{place % 8}" for place in range(words)])

    def training(self, words: int) -> list[object]:
        template = self.write("words.template", ["U0:%x[0,0]", "U1:%x[-1,0]", "U2:%x[0,0]/%x[1,0]", "B"])
        return ["crf", "train", self.sentences(words), "--template", template, "--max-iterations", 10]

    def graphs(self, count: int) -> Path:
        def ring(labels: list[int]) -> str:
            nodes = [{"features": {f"f{(label + i) % 5}": 1}, "label": str(label)} for i, label in enumerate(labels)]
            edges = [{"nodes": [i, (i + 1) % len(labels)], "features": {"g": 1}} for i in range(len(labels))]
            return json.dumps({"nodes": nodes, "edges": edges})

        labels = np.random.default_rng(1).integers(3, size=(count, 6)).tolist()
        return self.write(f"graphs{count}.jsonl", [ring(each) for each in labels])

    def plugins(self, count: int) -> list[object]:
        """Flags that load copies of one plugin, each under a name of the same length."""
        library = (self.bench.build / "lib/mrfkit/plugins/enumeration.so").read_bytes()
        flags: list[object] = []
        for number in range(count):
            copy = self.bench.scratch / f"copy{number:07}.so"
            copy.write_bytes(library.replace(b"enumeration\0", copy.stem.encode() + b"\0"))
            flags += ["--plugin", copy]
        return flags


@dataclass(frozen=True)
class Job:
    name: str
    size: int
    unit: str
    arguments: Callable[[int], list[object]]


def network_jobs(made: Inputs) -> list[Job]:
    def on_strip(command: str, *flags: str, size: int = 10_000) -> Job:
        shown = " ".join([command, *flags[:2]])
        return Job(f"`{shown}`", size, "variables", lambda n: [command, made.strip(n), *flags])

    def conversion(old: str, new: str) -> Job:
        out = made.bench.scratch / f"converted.{new}"
        return Job(
            f"`convert`, .{old} to .{new}", 5_000, "variables", lambda n: ["convert", made.strip_as(old, n), out]
        )

    sweeps = ("--set=sweeps=50", "--set=burn_in=10", "--set=plain=true")
    return [
        on_strip("infer", "--format", "json"),
        on_strip("infer", "--task", "map", "--all"),
        on_strip("infer", "--backend", "gibbs", *sweeps, size=5_000),
        on_strip("sample", "-n", "10"),
        Job("`sample`", 50_000, "rows", lambda n: ["sample", made.strip(40), "-n", n, "-o", "/dev/null"]),
        on_strip("describe", "--format", "json", size=5_000),
        on_strip("draw"),
        on_strip("compare", "--backend", "junction_tree", "--backend", "gibbs", *sweeps, size=2_000),
        conversion("json", "mrf"),
        conversion("mrf", "json"),
        Job("`chain`", 330**3, "cubed states", lambda n: ["chain", made.matrix(n)]),
    ]


def training_jobs(made: Inputs) -> list[Job]:
    out, trained = made.bench.scratch / "network.mrf", made.bench.scratch / "trained.crf"
    few = ["--max-iterations", 10]

    def crf(words: int) -> Path:
        return made.made_by(f"words{words}.crf", *made.training(words))

    def export(words: int) -> list[object]:
        return ["crf", "export", crf(30_000), made.one_sentence(words), "-o", out]

    return [
        Job("`fit`", 20_000, "rows", lambda n: ["fit", made.rows(n), *few, "-o", out]),
        Job(
            "`fit --structure chain`",
            1_000,
            "columns",
            lambda n: ["fit", made.rows(500, n), "--structure=chain", *few, "-o", out],
        ),
        Job("`score --each`", 20_000, "rows", lambda n: ["score", made.strip(40), made.rows(n), "--each"]),
        Job("`crf train`", 30_000, "words", lambda n: [*made.training(n), "-o", trained]),
        Job("`crf train`", 1_000, "graphs", lambda n: ["crf", "train", made.graphs(n), *few, "-o", trained]),
        Job("`crf tag`", 100_000, "words", lambda n: ["crf", "tag", crf(30_000), made.sentences(n)]),
        Job("`crf eval`", 100_000, "words", lambda n: ["crf", "eval", crf(30_000), made.sentences(n)]),
        Job("`crf export`", 10_000, "words in a sentence", export),
        Job("`describe` of a CRF", 30_000, "words of training", lambda n: ["describe", crf(n)]),
    ]


def plugin_jobs(made: Inputs) -> list[Job]:
    return [
        Job("`plugin list`", 10, "plugins", lambda n: ["plugin", "list", *made.plugins(n)]),
        Job("`plugin describe`", 10, "plugins", lambda n: ["plugin", "describe", "copy0000000", *made.plugins(n)]),
    ]


def measured(bench: Bench, arguments: list[object]) -> Run:
    words = [bench.build / "bin/mrf", *arguments, *([] if arguments[0] == "plugin" else ["--threads", 1])]
    return bench.measure(*words)


def run(bench: Bench) -> Iterator[Figure]:
    made = Inputs(bench)
    for job in [*network_jobs(made), *training_jobs(made), *plugin_jobs(made)]:
        sizes = job.arguments(job.size), job.arguments(GROWTH * job.size)
        # They take turns, so that a slow spell of the machine falls on both.
        turns = [[measured(bench, arguments) for arguments in sizes] for _ in range(3)]
        usual, large = sorted(turns, key=lambda turn: turn[1].cpu_seconds / turn[0].cpu_seconds)[1]
        what = f"{job.name}, from {job.size:,} {job.unit}"
        seconds = f"{usual.cpu_seconds:.3f} s to {large.cpu_seconds:.2f} s"
        mebibytes = f"{usual.mebibytes:.0f} MiB to {large.mebibytes:.0f} MiB"
        yield Figure(f"{what}: time", large.cpu_seconds / usual.cpu_seconds, "times", MOST_TIME, True, seconds)
        yield Figure(f"{what}: memory", large.mebibytes / usual.mebibytes, "times", MOST_MEMORY, True, mebibytes)
