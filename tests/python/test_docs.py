import shutil

import pages
import pytest


@pytest.mark.parametrize("page", ["docs/python.md", "docs/batches.md", "README.md"])
def test_examples_run_and_print_what_they_say(page, docs, tmp_path, monkeypatch, capsys):
    """The README's opening needs NumPyro, and runs with the tutorial."""
    shutil.copytree(docs / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    pages.run([block for block in pages.blocks_of(docs.parent / page) if "numpyro" not in block], {}, capsys)
