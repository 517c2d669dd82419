"""The Python blocks of a page of the manual are one program, in which the comment after a `print` is its output."""

import re


def blocks_of(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())


def run(blocks, names, capsys):
    program = "".join(blocks)
    exec(compile(program, "the page", "exec"), names)
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in re.findall(r"(?m)^print\(.*\)  # (.*)$", program) if line not in printed] == []
