import ast
import graphlib
from pathlib import Path

import mrfkit


def imported_by(path):
    """Those inside functions and under TYPE_CHECKING count too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            for alias in node.names:
                is_module = node.module == "mrfkit" and alias.name not in mrfkit.__all__
                yield f"mrfkit.{alias.name}" if is_module else node.module


def test_no_modules_import_one_another():
    folder = Path(mrfkit.__file__).resolve().parent
    names = {
        path: ".".join(path.relative_to(folder.parent).with_suffix("").parts)
        for path in folder.rglob("*.py*")
        if path.suffix != ".pyc"
    }
    imports = {name.removesuffix(".__init__"): set(imported_by(path)) for path, name in names.items()}
    assert "mrfkit._model" in imports["mrfkit._session"]
    assert "mrfkit._summing.graph" in imports["mrfkit._summing.terms"]
    graphlib.TopologicalSorter(imports).prepare()
