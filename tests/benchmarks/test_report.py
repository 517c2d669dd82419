"""The report, on made-up topics."""

import sys
from xml.etree import ElementTree

import bench
import chart
import pytest
from harness import Figure, short

TOPICS = {
    "quick": '''
"""How it was done."""
TITLE, PEERS = "Quick work", ["numpy"]
def run(bench):
    yield Figure("A <job>", float((bench.data / "ratio").read_text()), "times", 30, aim=100, peer="Peer")
    yield Row("By model:", {"Model": "a|b", "Time": "1.5 s"})
    yield Row("By model:", {"Model": "c"})
''',
    "broken": """
TITLE = "Broken work"
def run(bench):
    yield Figure("Memory", 12, "MiB", 10, at_most=True)
    raise ValueError("no such data")
""",
    "crashing": "import os\ndef run(bench): pass\nos._exit(3)",
}


@pytest.fixture
def run_topics(tmp_path, monkeypatch):
    for name, source in TOPICS.items():
        (tmp_path / f"{name}.py").write_text(source + "\nfrom harness import Figure, Row\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(bench, "HERE", tmp_path)

    def run(ratio, *topics):
        (tmp_path / "ratio").write_text(str(ratio))
        monkeypatch.setattr(sys, "argv", ["bench.py", str(tmp_path), "--output", str(tmp_path / "out"), *topics])
        return bench.main(), (tmp_path / "out/results.md").read_text()

    return run


def test_failures_stop_no_other_topic_and_a_later_run_keeps_the_rest(run_topics, tmp_path):
    status, page = run_topics(20)
    assert status == 1 and page.count("**failed**") == 2
    assert "ValueError: no such data" in page and "its process died" in page
    assert "| Memory | 12 MiB | ≤ 10, **missed** |" in page
    assert "| A <job>, against Peer | **20 times** | ≥ 30, **missed** | ≥ 100, not reached |" in page
    assert "By model:\n\n| Model | Time |\n| --- | ---: |\n| a\\|b | 1.5 s |\n| c |  |\n" in page
    assert f"numpy {bench.version('numpy')}" in page and "## Quick work\n\nHow it was done." in page

    status, page = run_topics(50, "quick")
    assert status == 0 and "**50 times** | ≥ 30 | ≥ 100, not reached |" in page and "no such data" in page
    assert {"A <job>", "50×"} <= set(ElementTree.parse(tmp_path / "out/speed.svg").getroot().itertext())


def test_a_loss_is_as_long_as_the_same_win_and_runs_the_other_way():
    drawing = ElementTree.fromstring(chart.svg({"": [Figure("", ratio, "", peer="P") for ratio in (20, 0.05, 400)]}))
    (start, win), (left, loss), (_, double) = (
        (float(bar.get("x")), float(bar.get("width"))) for bar in drawing.findall("{*}rect")[1:]
    )
    assert (loss, left + loss, double) == pytest.approx((win, start, 2 * win), abs=0.2)
    assert "20× slower" in drawing.itertext()


def test_numbers_are_short_and_plain():
    numbers = [12345.6, 99.99, 1.2345, 0.000123, 1e-17, 30]
    assert [short(number) for number in numbers] == ["12,346", "100", "1.23", "0.000123", "0", "30"]
