"""What every task needs on a worker: a host, and a way to say where something went wrong."""

import contextlib
import functools
from collections.abc import Iterator

import distributed

from mrfkit._errors import UnsupportedError, held_warnings
from mrfkit._host import Host, default_host

Plugins = tuple[tuple[str, str], ...]
"""The name and the path of each that the client loaded."""


def plugins_of(host: Host | None) -> Plugins:
    return tuple((name, str(path)) for path, name in (host or default_host())._loaded.items())


def worker_host(plugins: Plugins) -> Host:
    """Tasks share it, so together they use as many threads as Dask gave the worker."""
    try:
        worker = distributed.get_worker()
    except ValueError:
        return _host(None, plugins, "this machine")
    return _host(worker.state.nthreads, plugins, f"the worker {worker.address}")


@functools.cache
def _host(threads: int | None, plugins: Plugins, place: str) -> Host:
    host = Host(threads=threads)
    for name, path in plugins:
        try:
            host.load_plugin(path)
        except (OSError, ValueError, RuntimeError) as error:
            raise UnsupportedError(f'the plugin "{name}" cannot be loaded on {place}: {error}') from None
    return host


@contextlib.contextmanager
def within(place: str) -> Iterator[list[str]]:
    """Puts the place before an error's message, and holds the warnings, which nobody would see on a worker."""
    warnings: list[str] = []
    token = held_warnings.set(warnings)
    try:
        yield warnings
    except (TypeError, ValueError) as error:
        separator = ", " if str(error).startswith(("row ", "input ")) else ": "
        error.args = (f"{place}{separator}{error}", *error.args[1:])
        raise
    finally:
        held_warnings.reset(token)
