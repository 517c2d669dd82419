"""The sessions of `Model.infer` and `Model.sample`, which are planned for a single run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mrfkit._host import Host, backend_options, default_host
from mrfkit._queries import Queries
from mrfkit._snapshot import HasSnapshot

QUICK_SECONDS = 0.005
"""A session is kept only after a query as quick as this. A slower one may hold much memory, and has little to gain."""


class SingleQueries:
    """A Model has one until it changes. A host keeps a session for it, if that has no options, while it lives."""

    def __init__(self, model: HasSnapshot) -> None:
        self._model = model

    @contextmanager
    def session(self, host: Host | None = None, **options: Any) -> Iterator[Queries]:
        host = host or default_host()
        kept = host._kept_sessions
        native = None if options else kept.pop(self, None)
        if native is None:
            native = host._native.open(self._model._snapshot.native, backend_options(**{"run_count": 1, **options}))
        start = time.perf_counter()
        yield Queries(self._model, native)
        if not options and time.perf_counter() - start <= QUICK_SECONDS:
            kept[self] = native
