import re

import pages


def test_the_tutorial_and_the_opening_of_the_readme(docs, capsys):
    names = {}
    pages.run(pages.blocks_of(docs / "frameworks.md"), names, capsys)
    for name in "chain", "grid", "pedigree":
        shown, found = (docs / f"examples/frameworks/{name}.svg").read_text(), names[name]._repr_svg_()
        assert re.findall(">([^<]+)</text>", shown) == list(names[name].variables)
        assert shown.count("L") == found.count("L")
    del names["z"]
    pages.run(pages.blocks_of(docs.parent / "README.md")[:1], names, capsys)
    assert names["z"].shape == (500, *names["y"].shape)
