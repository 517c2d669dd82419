import re
import shutil

import pytest


@pytest.mark.parametrize("page", ["docs/python.md", "docs/batches.md", "README.md"])
def test_examples_run_and_print_what_they_say(page, docs, tmp_path, monkeypatch, capsys):
    """The Python blocks of a page are one program, in which the comment after a `print` is its output."""
    if not (docs.parent / page).exists():
        pytest.skip(f"there is no {page}")
    program = "".join(re.findall(r"(?ms)^```python\n(.*?)^```", (docs.parent / page).read_text()))
    shutil.copytree(docs / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    exec(compile(program, page, "exec"), {})
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in re.findall(r"(?m)^print\(.*\)  # (.*)$", program) if line not in printed] == []
