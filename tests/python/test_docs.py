import os
import re
import shutil
import subprocess
from pathlib import Path

import pages
import pytest

import mrfkit


@pytest.mark.parametrize(
    "page",
    ["docs/python.md", "docs/batches.md", "docs/labelling.md", "docs/findings.md", "docs/bayesian.md", "README.md"],
)
def test_examples_run_and_print_what_they_say(page, docs, tmp_path, monkeypatch, capsys):
    """Blocks that need other packages run with the frameworks' tests."""
    shutil.copytree(docs / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(mrfkit.__file__).parent / 'bin'}:{os.environ['PATH']}")
    for command in re.findall(r"(?m)^\$ (mrf sample .* -o .*)", (docs.parent / page).read_text()):
        subprocess.run(command, shell=True, check=True)
    blocks = pages.blocks_of(docs.parent / page)
    pages.run([block for block in blocks if not re.search("numpyro|matplotlib|dimod", block)], {}, capsys)
