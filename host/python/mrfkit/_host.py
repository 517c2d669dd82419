"""Plugins, and the threads that they run on."""

import functools
import importlib.metadata
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from mrfkit import _core
from mrfkit._arrays import positive_or_unset, whole

FilePath = str | os.PathLike[str]

Settings = Mapping[str, object] | None
"""Plugins' options, by "PLUGIN.OPTION", or by just "OPTION" where only one plugin in use has it."""


@dataclass(frozen=True, kw_only=True)
class Option:
    """A setting that a plugin takes: a flag, integer, real, choice or text. With no default, the plugin chooses."""

    name: str
    type: str
    help: str
    default: str | None = None
    choices: list[str] | None = None
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """A loaded shared library, as `mrf plugin list` describes it. Its roles are among "backend" and "trainer"."""

    name: str
    version: str
    summary: str
    path: Path
    roles: list[str]
    options: list[Option]


class Host:
    """Holds the bundled plugins, those on MRF_PLUGIN_PATH, and those that installed packages offer.

    Most programs need only `default_host()`; make another to limit the threads. Messages go to the "mrfkit" logger.
    """

    def __init__(self, *, threads: int | None = None) -> None:
        self._threads = threads
        self._loaded: dict[Path, str] = {}
        self._drop_kept_sessions()
        self._native = _core.Host(0 if threads is None else whole(threads, "threads", 1, 32))
        for path in offered_plugins():
            try:
                self._native.load_plugin(path)
            except (ValueError, RuntimeError) as error:
                logging.getLogger("mrfkit").warning("skipped a plugin: %s", error)

    def load_plugin(self, path: FilePath) -> Plugin:
        """Loads one more, which sessions can then use by its name."""
        file = Path(path).resolve(strict=True)
        plugin = _plugin(self._native.load_plugin(file))
        self._drop_kept_sessions()
        self._loaded[file] = plugin.name
        return plugin

    def reload_plugin(self, name: str) -> None:
        """Reads a plugin's file again, and moves its sessions to the new build. If that fails, nothing changes."""
        self._drop_kept_sessions()
        self._native.reload_plugin(name)

    def plugins(self) -> dict[str, Plugin]:
        """All that are loaded, by name."""
        return {plugin.name: plugin for plugin in map(_plugin, self._native.plugins())}

    def _drop_kept_sessions(self) -> None:
        """Those that models keep between single queries would not see a new plugin, and could hold up a reload."""
        self._kept_sessions: WeakKeyDictionary[object, _core.Session] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        make = default_host if self is default_host() else functools.partial(Host, threads=self._threads)
        return make, (), {"plugins": [str(path) for path in self._loaded]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for path in state["plugins"]:
            self.load_plugin(path)


@functools.cache
def default_host() -> Host:
    """The host of every call that names none."""
    return Host()


def load_plugin(path: FilePath) -> Plugin:
    """Loads a plugin into the default host."""
    return default_host().load_plugin(path)


def plugins() -> dict[str, Plugin]:
    """The default host's plugins, by name."""
    return default_host().plugins()


def offered_plugins() -> list[Path]:
    """The files that installed packages name through entry points in the group "mrfkit.plugins"."""
    paths = []
    for entry_point in importlib.metadata.entry_points(group="mrfkit.plugins"):
        try:
            paths.append(Path(entry_point.load()))
        except Exception as error:  # One broken package must not take the others with it.
            logging.getLogger("mrfkit").warning("skipped the plugin entry point %s: %r", entry_point.name, error)
    return paths


def backend_options(
    backend: str = "auto",
    *,
    memory_limit: float | None = None,
    time_limit: float | None = None,
    run_count: float | None = None,
    isolate: bool = False,
    settings: Settings = None,
    **shorthand: object,
) -> _core.BackendOptions:
    """The keywords that every kind of job shares. The library checks the settings against what plugins declare."""
    return _core.BackendOptions(
        backend,
        [(key, str(value)) for key, value in {**shorthand, **(settings or {})}.items() if value is not None],
        0 if memory_limit is None else whole(int(memory_limit), "memory_limit", 1),
        positive_or_unset(time_limit, "time_limit"),
        positive_or_unset(run_count, "run_count"),
        bool(isolate),
    )


def _plugin(values: dict[str, Any]) -> Plugin:
    values["options"] = [Option(**option) for option in values["options"]]
    return Plugin(**values)
