"""The sources keep to the table of layers in docs/architecture.md."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROWS = re.findall(r"(?m)^\| `([\w/*]+)` \| .* \|(.*)\|$", (ROOT / "docs/architecture.md").read_text())
ALLOWED = {folder: re.findall(r"`(.*?)`", cell) for folder, cell in ROWS}
IO = r"fstream|iostream|cstdio|filesystem|stdio\.h"


def folder_of(path):
    parts = path.split("/")
    return f"{parts[0]}/{parts[1] if len(parts) > 2 else '*'}"


def is_allowed(source, header):
    own = folder_of(source)
    allowed = ALLOWED[own if own in ALLOWED else source.split("/")[0]]
    if re.match(r"libmrf/|google/protobuf/", header):
        return "schemas" in allowed
    if re.match(r"(core|host|plugins|tests)/", header):
        return folder_of(header) in [own, *allowed] or header.split("/")[0] in allowed
    if own.startswith(("core/", "plugins/", "plugin_api/")) and header.startswith("mrf/"):
        return header.startswith("mrf/plugin")
    if own.startswith("plugins/"):
        return not re.fullmatch(rf"{IO}|thread|future|pthread\.h|(oneapi/)?tbb/.*", header)
    return not (own.startswith("core/") and re.fullmatch(IO, header))


def includes():
    for top in "plugin_api/include", "core", "plugins", "host":
        for path in (ROOT / top).rglob("*"):
            if path.suffix in (".c", ".cc", ".h", ".hpp"):
                for header in re.findall(r'(?m)^#include ["<](.*?)[">]', path.read_text()):
                    yield str(path.relative_to(ROOT)), header


class Layers(unittest.TestCase):
    def test_the_table_has_no_circle(self):
        graphlib.TopologicalSorter(ALLOWED).prepare()

    def test_every_include_is_allowed(self):
        found = list(includes())
        self.assertGreater(len(found), 1000)
        self.assertEqual([pair for pair in found if not is_allowed(*pair)], [])

    def test_a_breach_is_noticed(self):
        for pair in [
            ("plugins/gibbs/a.cc", "plugins/chain/link.h"),
            ("plugins/gibbs/a.cc", "thread"),
            ("core/graph/a.cc", "core/training/train.h"),
            ("core/graph/a.cc", "mrf/model.h"),
            ("core/a.cc", "fstream"),
            ("host/runtime/a.cc", "host/learning/fit.h"),
            ("host/cli/a.cc", "host/runtime/host.h"),
            ("host/formats/a.cc", "libmrf/model.pb.h"),
        ]:
            self.assertFalse(is_allowed(*pair), pair)


if __name__ == "__main__":
    unittest.main()
