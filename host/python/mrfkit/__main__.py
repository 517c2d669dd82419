"""The `mrf` command, with the plugins that installed packages offer."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from mrfkit._host import offered_plugins


def main() -> NoReturn:
    paths = [os.environ.get("MRF_PLUGIN_PATH", ""), *map(str, offered_plugins())]
    environment = {**os.environ, "MRF_PLUGIN_PATH": os.pathsep.join(filter(None, paths))}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execve(Path(__file__).parent / "bin/mrf", ["mrf", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
