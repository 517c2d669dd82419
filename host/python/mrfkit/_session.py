"""Many queries on one model."""

from typing import Any

from mrfkit._arrays import States
from mrfkit._host import Host, Settings, backend_options, default_host
from mrfkit._model import Model
from mrfkit._queries import Queries

_BUDGET = ("memory_limit", "time_limit", "run_count", "isolate")


class Session(Queries):
    """Answers many queries on one model, and compiles it only once. Any number of threads may use it at once.

    `settings` and `options` are those of `use`. Later changes to the model do not reach the session.
    """

    _model: Model

    def __init__(
        self,
        model: Model,
        backend: str = "auto",
        *,
        host: Host | None = None,
        settings: Settings = None,
        **options: Any,
    ) -> None:
        model = model.copy()
        self._host = host or default_host()
        self._options = {"backend": backend, "settings": dict(settings or {}), **options}
        self._seen_exact = False
        self._compiled_calls: dict[Any, Any] = {}  # JAX's, kept here so that they go when the session does.
        super().__init__(model, self._host._native.open(model._snapshot.native, backend_options(**self._options)))

    @property
    def model(self) -> Model:
        """A copy of the session's model."""
        return self._model.copy()

    def use(self, backend: str = "auto", *, settings: Settings = None, **options: Any) -> None:
        """Changes the backend. Queries that are running finish on the old one. If it fails, nothing changes.

        `options` are `memory_limit` in bytes, `time_limit` in seconds for each query, `run_count` for the number of
        queries to plan for, and `isolate` to run in worker processes. Each stays as it was unless it is given, and None
        restores its default.

        `settings` are the new backend's own, such as {"chains": 8}. A keyword that mrfkit does not have is short for a
        setting, but a later release may take that keyword for itself.
        """
        kept = {name: value for name, value in self._options.items() if name in _BUDGET}
        options = {"backend": backend, "settings": dict(settings or {}), **kept, **options}
        self._native.use(backend_options(**options))
        self._options = options
        self._seen_exact = False

    def _require_exact(self, evidence: States) -> None:
        """Planning costs as much as compiling, so it is done once; LogPartition checks each answer too."""
        if not self._seen_exact:
            self._native.check_backend(evidence)
            self._seen_exact = True

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "host": self._host, **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Session.__init__(self, **state)


def default_session(model: Model) -> Session:
    """The same one until the model changes, so that a framework finds what it has compiled for it."""
    if not isinstance(model._default_session, Session):
        model._default_session = Session(model)
    return model._default_session
