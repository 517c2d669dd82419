import re
import shutil

import pages
import pytest


@pytest.mark.parametrize("page", ["docs/python.md", "docs/batches.md", "docs/labelling.md", "README.md"])
def test_examples_run_and_print_what_they_say(page, docs, tmp_path, monkeypatch, capsys):
    """Blocks that need other packages run with the frameworks' tests."""
    shutil.copytree(docs / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    blocks = pages.blocks_of(docs.parent / page)
    pages.run([block for block in blocks if not re.search("numpyro|matplotlib|dimod", block)], {}, capsys)
