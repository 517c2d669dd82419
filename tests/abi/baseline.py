"""Compares the plugin ABI and the C APIs with the stored baseline, or renews it.

    baseline.py compare LIBMRF LIBMRF_FORMATS
    baseline.py renew

abidiff finds types through a library's symbols, and headers have none. So a small probe library is generated, with a
variable for each struct and each function of the headers, and an enumerator for each constant.

What may be added is taken out of the new description before abidiff sees it: functions, structs, constants, and fields
past the old end of a struct that starts with `size`. Any difference that remains is a break. (abidiff's own rule for
appended fields also hides every other change to that struct.)
"""

import gzip
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BASELINE = Path(__file__).with_name("baseline.abi.gz")
HEADERS = {
    "plugin": ROOT / "plugin_api/include",
    "libmrf": ROOT / "host/include",
    "libmrf_formats": ROOT / "host/formats/include",
}
PRIVATE = {"mrf_worker_main"}
PORTABLE = ["--no-show-locs", "--no-corpus-path", "--no-comp-dir-path", "--no-architecture", "--no-elf-needed"]


def code_in(folder: Path) -> str:
    text = "\n".join(header.read_text() for header in sorted(folder.rglob("*.h")))
    return re.sub(r"/\*.*?\*/|^#[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)


def functions_in(folder: Path) -> set[str]:
    return set(re.findall(r"\b(mrf_\w+)\(", code_in(folder)))


def probe_source(headers: dict[str, Path]) -> str:
    lines = [f'#include "{h.relative_to(folder)}"' for folder in headers.values() for h in sorted(folder.rglob("*.h"))]
    code = "\n".join(map(code_in, headers.values()))
    for library, folder in headers.items():
        lines += [f"__typeof__({name})* {library}__{name};" for name in sorted(functions_in(folder))]
    lines += [f"struct {name}* struct__{name};" for name in sorted(set(re.findall(r"\bstruct (mrf_\w+) \{", code)))]
    constants = sorted(set(re.findall(r"\bMRF_\w+", " ".join(re.findall(r"\benum\b[^{;]*\{(.*?)\}", code, re.DOTALL)))))
    lines.append("enum constants {" + ", ".join(f"{name}_ = {name}" for name in constants) + "} constants;")
    return "\n".join(lines) + "\n"


def describe(headers: dict[str, Path]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text(probe_source(headers))
        includes = [f"-I{path}" for path in headers.values()]
        compiler = ["gcc", "-std=c99", "-pedantic-errors", "-g", "-shared", "-fPIC", *includes]
        subprocess.run([*compiler, "probe.c", "-o", "probe.so"], cwd=folder, check=True)
        return subprocess.check_output(
            ["abidw", *PORTABLE, "--type-id-style", "hash", "probe.so"], cwd=folder, text=True
        )


def without_additions(old_text: str, new_text: str) -> str:
    old, new = ElementTree.fromstring(old_text), ElementTree.fromstring(new_text)
    for tag in ("elf-symbol", "enumerator"):
        known = {element.get("name") for element in old.iter(tag)}
        for parent in new.findall(f".//{tag}/.."):
            parent[:] = [child for child in parent if child.tag != tag or child.get("name") in known]
    symbols = {symbol.get("name") for symbol in old.iter("elf-symbol")}
    for unit in new.iter("abi-instr"):
        unit[:] = [child for child in unit if child.tag != "var-decl" or child.get("name") in symbols]

    old_bits = {struct.get("name"): int(struct.get("size-in-bits", 0)) for struct in old.iter("class-decl")}
    for struct in new.iter("class-decl"):
        end = old_bits.get(struct.get("name"), 0)
        if len(struct) and struct[0][0].get("name") == "size" and 0 < end < int(struct.get("size-in-bits", 0)):
            struct[:] = [field for field in struct if int(field.get("layout-offset-in-bits", 0)) < end]
            struct.set("size-in-bits", str(end))
    return ElementTree.tostring(new, encoding="unicode").replace('"', "'")


def breaks(old_text: str, new_text: str) -> str:
    """abidiff's report, which is empty if programs and plugins that were built for the old ABI work with the new."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.abi").write_text(old_text)
        Path(folder, "new.abi").write_text(without_additions(old_text, new_text))
        command = ["abidiff", "--harmless", "--no-default-suppression", "old.abi", "new.abi"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return f"abidiff gave status {done.returncode}\n{done.stdout}{done.stderr}" if done.returncode else ""


def export_faults(library: str, folder: Path) -> str:
    listing = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library], text=True
    )
    odd = (set(listing.split()) - PRIVATE) ^ functions_in(folder)
    return f"{library} and its headers do not both have: {', '.join(sorted(odd))}\n" if odd else ""


def main() -> None:
    match sys.argv[1:]:
        case ["renew"]:
            BASELINE.write_bytes(gzip.compress(describe(HEADERS).encode(), mtime=0))
        case ["compare", libmrf, formats]:
            faults = export_faults(libmrf, HEADERS["libmrf"]) + export_faults(formats, HEADERS["libmrf_formats"])
            if report := breaks(gzip.decompress(BASELINE.read_bytes()).decode(), describe(HEADERS)):
                faults += report + "This breaks the ABI. If that is meant, run ./dev build renew_abi_baseline\n"
            sys.exit(faults or 0)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
