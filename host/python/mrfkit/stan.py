"""What a Stan program needs to use a Markov network: the header, the flags to build with, and the data.

Nothing here imports Stan's own packages. `python -m mrfkit.stan` prints the lines for CmdStan's make/local.
"""

from pathlib import Path
from typing import Any

from mrfkit._arrays import States
from mrfkit._errors import UnsupportedError
from mrfkit._model import Model

__all__ = ["compile_options", "network", "states"]

_PACKAGE = Path(__file__).absolute().parent
_NETWORK_VERSION = 1


def compile_options() -> dict[str, Any]:
    """The keywords for `cmdstanpy.CmdStanModel`."""
    return {"user_header": str(_header()), "stanc_options": {"allow-undefined": True}, "cpp_options": _flags()}


def network(model: Model, backend: str = "auto", *, allow_approximate: bool = False) -> list[int]:
    """The structure of a model as the array of integers that the Stan functions take."""
    snapshot = model._snapshot
    if snapshot.factor_weights is not None:
        raise UnsupportedError("Stan's network holds no factor weights; give each edge a table, and weigh it in Stan")
    factors = snapshot.native.factors(0)
    description = [_NETWORK_VERSION, len(snapshot.variables), *snapshot.cardinalities.tolist(), len(factors)]
    for scope, table in factors:
        description += [table + 1, len(scope), *(variable + 1 for variable in scope)]
    name = backend.encode()
    return [*description, int(allow_approximate), len(name), *name]


def states(model: Model, data: Any) -> States:
    """Evidence or rows of data as Stan counts them: from 1, with 0 for what is missing."""
    numbers: States = model.encode(data) + 1
    return numbers


def _header() -> Path:
    return _PACKAGE / "include/mrfkit/stan.hpp"


def _flags() -> dict[str, str]:
    # CmdStan sets these two aside for its compiler and leaves them empty. Its toolchain may be older than the C library
    # that libmrf needs, which is there when the program runs.
    libraries = _PACKAGE / "lib"
    return {
        "CPPFLAGS_LANG": f'-I"{_PACKAGE / "include"}"',
        "LDLIBS_LANG": f'-L"{libraries}" -lmrf -Wl,-rpath,"{libraries}" -Wl,--allow-shlib-undefined',
    }


if __name__ == "__main__":
    print(f"STANCFLAGS += --allow-undefined\nUSER_HEADER = {_header()}")
    print("\n".join(f"{name} += {value}" for name, value in _flags().items()))
