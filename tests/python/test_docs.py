import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pages
import pytest

import mrfkit

PAGES = ["python", "batches", "tagging", "segmenting", "labelling", "analysis", "findings", "bayesian"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_examples_run_and_print_what_they_say(page, docs, tmp_path, monkeypatch, capsys):
    """Blocks that need other packages run with the frameworks' tests."""
    shutil.copytree(docs / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(mrfkit.__file__).parent / 'bin'}:{os.environ['PATH']}")
    for command in re.findall(r"(?m)^\$ (mrf sample .* -o .*)", (docs.parent / page).read_text()):
        subprocess.run(command, shell=True, check=True)
    blocks = pages.blocks_of(docs.parent / page)
    pages.run([block for block in blocks if not re.search("numpyro|matplotlib|dimod", block)], {}, capsys)


def test_the_orders_are_those_that_their_script_makes(docs, tmp_path):
    subprocess.run([sys.executable, shutil.copy(docs / "examples/make_orders.py", tmp_path)], check=True)
    for name in "orders.train.txt", "orders.test.txt":
        assert (tmp_path / name).read_text() == (docs / "examples" / name).read_text()
