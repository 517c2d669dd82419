"""A hook for MkDocs. The pages link to some files outside this folder, so the site gets a copy of those."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"\]\(\.\./([^)]+)\)")


def on_files(files: Any, config: Any) -> None:
    for path in {path for page in files.documentation_pages() for path in LINK.findall(page.content_string)}:
        if (ROOT / path).is_file():
            files.append(File.generated(config, f"sources/{path}", abs_src_path=str(ROOT / path)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    return LINK.sub(r"](sources/\1)", markdown)
