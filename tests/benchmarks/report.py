"""Keeps each topic's last results as JSON, and writes them all as one Markdown page with a chart."""

import dataclasses
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import chart
from harness import Figure, Row, short

PREFACE = """\
# Results

`./dev bench DATA` wrote this page, and [Performance](performance.md) has the methods and the sources of the data.
Unless a section says otherwise, our time is the CPU time of the whole `mrf` process on one thread, and a peer's is that
of its computation alone. Threads are compared in wall time. A target is what the project requires of itself, and an
aim is what it hopes for beyond that.
"""


@dataclass
class Section:
    topic: str
    title: str
    date: str
    machine: str
    summary: str = ""
    peers: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    failure: str = ""

    def save(self, folder: Path) -> None:
        text = json.dumps(dataclasses.asdict(self), indent=1, default=float)
        (folder / f"{self.topic}.json").write_text(text + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Section":
        saved = json.loads(path.read_text(encoding="utf-8"))
        saved["figures"] = [Figure(**figure) for figure in saved["figures"]]
        saved["rows"] = [Row(**row) for row in saved["rows"]]
        return Section(**saved)


def table(rows: Sequence[dict[str, str]]) -> str:
    """Empty columns are left out. Those after the first are set to the right if they hold only figures."""
    headings = [key for key in dict.fromkeys(key for row in rows for key in row) if any(row.get(key) for row in rows)]

    def rule(heading: str) -> str:
        numeric = all(re.match(r"[*≤≥+−\- ]*\d|$", row.get(heading, "")) for row in rows)
        return "---:" if numeric and heading not in (headings[0], "Detail") else "---"

    lines = [headings, [rule(key) for key in headings], *([row.get(key, "") for key in headings] for row in rows)]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def figure_cells(figure: Figure) -> dict[str, str]:
    def goal(value: float | None, otherwise: str) -> str:
        if value is None:
            return ""
        return f"{'≤' if figure.at_most else '≥'} {short(value)}{'' if figure.reaches(value) else otherwise}"

    measured = f"{short(figure.value)} {figure.unit}".strip().replace(" %", "%")
    return {
        "Figure": figure.what + (f", against {figure.peer}" if figure.peer else ""),
        "Measured": f"**{measured}**" if figure.peer else measured,
        "Target": goal(figure.target, ", **missed**"),
        "Aim": goal(figure.aim, ", not reached"),
        "Detail": figure.detail,
    }


def section_text(section: Section) -> str:
    parts = [f"## {section.title}\n"]
    if section.summary:
        parts.append(section.summary.strip() + "\n")
    if section.failure:
        parts.append(f"**This topic failed, so figures are missing:** `{' '.join(section.failure.split())}`\n")
    if section.figures:
        parts.append(table([figure_cells(figure) for figure in section.figures]))
    for caption in dict.fromkeys(row.caption for row in section.rows):
        parts += [caption + "\n", table([row.cells for row in section.rows if row.caption == caption])]
    return "\n".join(parts)


def overview(sections: Sequence[Section]) -> str:
    def verdict(section: Section) -> str:
        met = [not figure.missed for figure in section.figures if figure.target is not None]
        text = f"{sum(met)} of {len(met)}" if met else ""
        return "**failed**" if section.failure else text if all(met) else f"**{text}**"

    machines = {section.machine for section in sections}
    rows = [
        {
            "Section": f"[{section.title}](#{re.sub('[^a-z0-9 _-]', '', section.title.lower()).replace(' ', '-')})",
            "Topic": f"`{section.topic}`",
            "Peers": ", ".join(f"{name} {version}" for name, version in section.peers.items()),
            "Date": section.date,
            "Machine": section.machine if len(machines) > 1 else "",
            "Targets met": verdict(section),
        }
        for section in sections
    ]
    return (f"The machine has {machines.pop()}.\n\n" if len(machines) == 1 else "") + table(rows)


def write(folder: Path, topics: Sequence[str]) -> None:
    """From the results that the folder has for these topics, in their order."""
    sections = [Section.load(path) for topic in topics if (path := folder / f"{topic}.json").exists()]
    groups = {section.title: ratios for section in sections if (ratios := [f for f in section.figures if f.peer])}
    parts = [PREFACE, overview(sections), *map(section_text, sections)]
    (folder / "speed.svg").unlink(missing_ok=True)
    if groups:
        (folder / "speed.svg").write_text(chart.svg(groups), encoding="utf-8")
        parts.insert(1, "![Our speed over each peer's; the tables below have the same figures](speed.svg)\n")
    (folder / "results.md").write_text("\n".join(parts), encoding="utf-8")
