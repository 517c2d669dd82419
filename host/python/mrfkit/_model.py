"""A Markov network with names."""

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import UNOBSERVED, Floats, Shape, States, check_log_values, floats, whole
from mrfkit._batch_result import BatchResult
from mrfkit._core import name_of, names_of
from mrfkit._errors import TooLargeError, warn_of
from mrfkit._host import FilePath
from mrfkit._picture import network_svg, networkx_graph
from mrfkit._queries import Queries
from mrfkit._result import Result
from mrfkit._single_queries import SingleQueries
from mrfkit._snapshot import Evidence, Factor, LogTables, ModelSnapshot, named_factors

if TYPE_CHECKING:
    import pandas


class Model:
    """Variables with named states, and factors with a table of values over some of them.

    Whatever stands for a name is taken by its text, so the variable 3 is the variable "3".
    """

    def __init__(self) -> None:
        self._adopt(_core.Model())

    def add_variable(self, name: object, states: int | Iterable[object]) -> None:
        """`states` are their names, or a count, which names them "0", "1" and so on."""
        if isinstance(states, int | numbers.Integral):
            self._edit().add_variable(name_of(name), whole(int(states), "the number of states", 0, 32))
        else:
            self._edit().add_variable(name_of(name), names_of(states))

    def add_factor(
        self, scope: Iterable[object], values: ArrayLike | None = None, *, log_values: ArrayLike | None = None
    ) -> int:
        """Adds a factor with a table of its own, and returns the table's number.

        Give `values`, their logarithms, or neither for a table of ones. The array has an axis for each variable of the
        scope, or is flat with the last variable running fastest.
        """
        names = names_of(scope)
        return self._edit().add_factor(names, self._table_over(names, values, log_values), values is None)

    def add_conditional(
        self,
        child: object,
        parents: Iterable[object] = (),
        values: ArrayLike | None = None,
        *,
        log_values: ArrayLike | None = None,
        table: int | None = None,
    ) -> int:
        """Adds P(child | parents) as a factor over the parents and then the child, and returns its table's number.

        The array has an axis for each parent, and sums to 1 along the last, the child's. With no values the child is
        uniform. With `table`, it shares that one. Fitting keeps the tables conditional if each variable has one.
        """
        name, given = name_of(child), names_of(parents)
        if table is not None:
            if values is not None or log_values is not None:
                raise ValueError("give a table's number or values, not both")
            self._edit().add_tied_conditional(name, given, whole(table, "the table's number", 0, 32))
            return table
        entries = self._table_over([*given, name], values, log_values)
        if values is None and log_values is None:
            entries -= math.log(self._native.scope_shape([name])[0])
        return self._edit().add_conditional(name, given, entries, values is None)

    def add_tied_factor(self, scope: Iterable[object], table: int) -> None:
        """Adds a factor that shares a table of the same shape."""
        self._edit().add_tied_factor(names_of(scope), whole(table, "the table's number", 0, 32))

    def add_weight(self, name: object, value: float = 0) -> None:
        """Adds a named parameter for features to use."""
        self._edit().add_weight(name_of(name), value)

    def add_feature(self, table: int, weight: object, coefficients: ArrayLike) -> None:
        """Adds the weight times `coefficients` to a log-table. Fitting then changes the table only through weights."""
        values = floats(coefficients, "coefficients")
        _check_shape(values, tuple(self._native.table_shape(whole(table, "the table's number", 0, 32))), "the feature")
        self._edit().add_feature(table, name_of(weight), values.ravel().tolist(), [])

    def freeze(self, table: int | Iterable[int], *, frozen: bool = True) -> None:
        """Keeps a table, or several, as they are during fitting."""
        tables: Any = [table] if hasattr(table, "__index__") and np.ndim(table) == 0 else table  # type: ignore[arg-type]
        for number in tables:
            self._edit().freeze(whole(number, "the table's number", 0, 32), frozen)

    def to_log_linear(self) -> None:
        """Gives a weight of its own to each entry that fitting would change by itself."""
        self._edit().to_log_linear()

    def to_tables(self) -> None:
        """Drops all weights and features, and keeps the values that they gave the tables."""
        self._edit().to_tables()

    @property
    def weights(self) -> Mapping[str, float]:
        """The weights by name. Assign a mapping to change some of them, and the tables follow."""
        return MappingProxyType(self._native.weights())

    @weights.setter
    def weights(self, changes: Mapping[str, float]) -> None:
        if not hasattr(changes, "items"):
            raise TypeError("weights takes a mapping from the names of weights to their values")
        values = floats(list(self._native.weights().values()), "weights")
        for name, value in changes.items():
            values[self._native.weight_number(name_of(name))] = value
        self._edit().set_weights(values)

    @property
    def variables(self) -> tuple[str, ...]:
        """Their names, in the order of the columns of every array of states."""
        known = len(self._variables)
        return self._variables.extended(known, self._native.variable_names(known))

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """The names of each variable's states, in the order of their numbers."""
        return dict(self._snapshot.states)

    @property
    def factors(self) -> tuple[Factor, ...]:
        """In the order in which they were added."""
        known = len(self._factors)
        return self._factors.extended(known, named_factors(self._native, self.variables, known))

    @property
    def is_bayesian(self) -> bool:
        """Whether each variable has a conditional table, and there is no other factor."""
        return self._native.is_bayesian()

    @property
    def log_tables(self) -> list[Floats]:
        """A read-only array for each table, shaped by its scope. The list is a copy: change it, and assign it back."""
        values = self._native.log_tables()
        values.flags.writeable = False
        return self._snapshot.by_table(values)

    @log_tables.setter
    def log_tables(self, log_tables: LogTables) -> None:
        values = self._snapshot.one_set_of(log_tables)
        self._edit().set_log_tables(values)

    def infer(self, evidence: Evidence = None, **options: Any) -> Result:
        """Answers one query. It takes the keywords of `Session` and of `Session.infer`; for many, open a Session."""
        query = _taken_by(Queries.infer, options)
        with self._single_queries.session(**options) as session:
            return session.infer(evidence, **query)

    def infer_many(self, rows: Any, **options: Any) -> BatchResult:
        """Answers one query for each row. It takes the keywords of `Session` and of `Session.infer_many`."""
        query = _taken_by(Queries.infer_many, options)
        with self._single_queries.session(**options) as session:
            return session.infer_many(rows, **query)

    def sample(self, count: int, evidence: Evidence = None, **options: Any) -> States:
        """Draws rows of state numbers. It takes the keywords of `Session` and of `Session.sample`.

        Without a `seed` it takes a random one.
        """
        query = _taken_by(Queries.sample, options)
        with self._single_queries.session(**options) as session:
            return session.sample(count, evidence, **query)

    def encode(self, data: "Evidence | pandas.DataFrame") -> States:
        """State numbers, with -1 for what is missing, from a mapping or a DataFrame.

        Columns match by name. One that is no variable is left out, with a warning.
        """
        return self._snapshot.encode(data)

    def decode(self, rows: ArrayLike) -> "pandas.DataFrame":
        """A DataFrame with a categorical column of state names for each variable. It needs pandas."""
        import pandas

        table = self._snapshot.encode(rows).reshape(-1, len(self.variables))
        columns = zip(self._snapshot.states.items(), table.T, strict=True)
        return pandas.DataFrame(
            {name: pandas.Categorical.from_codes(codes, states) for (name, states), codes in columns}
        )

    def to_networkx(self, *, directed: bool = False) -> Any:
        """A graph with an edge for each pair that shares a factor; or a DiGraph, from each parent to its child.

        An edge has its `coupling`, that one's absolute value as `weight`, its `sign` (0 unless both variables are
        binary), and the `width` and `color` that pictures give it.
        """
        return networkx_graph(self._snapshot, directed=directed)

    def save(self, path: FilePath) -> None:
        """Writes .json, .mrf, .uai or .fg, or a Bayesian network as .bif or .xml, and .gz may follow.

        It warns of whatever the format cannot hold.
        """
        os.stat(os.path.dirname(path) or ".")
        warn_of(self._snapshot.native.write(path))

    def load_evidence(self, path: FilePath) -> dict[str, str]:
        """Reads a .json object of names, or a UAI evidence file."""
        os.stat(path)
        pairs = zip(self._snapshot.states.items(), self._native.read_evidence(path), strict=True)
        return {name: states[state] for (name, states), state in pairs if state != UNOBSERVED}

    def load_query(self, path: FilePath) -> list[str]:
        """Reads the variables to maximise from a UAI query file."""
        os.stat(path)
        return [self.variables[variable] for variable in self._native.read_query(path)]

    def save_evidence(self, path: FilePath, evidence: Evidence) -> None:
        """Writes what `load_evidence` reads."""
        self._native.write_evidence(path, self.encode(evidence))

    def copy(self) -> "Model":
        """It is cheap: the two share their data until one changes."""
        other = model_of(self._native.copy())
        other._cached_snapshot = self._snapshot
        return other

    __copy__ = copy

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._adopt(_core.Model.from_bytes(state))

    def __repr__(self) -> str:
        variables, factors = self._native.counts()
        return f"<Model with {variables} variables and {factors} factors>"

    def _repr_svg_(self) -> str | None:
        return network_svg(self._snapshot)

    def _table_over(self, names: list[str], values: ArrayLike | None, log_values: ArrayLike | None) -> Floats:
        if values is not None and log_values is not None:
            raise ValueError("give values or log_values, not both")
        shape = tuple(self._native.scope_shape(names))
        what = f"the table over {', '.join(names) or 'no variables'}"
        if math.prod(shape) > _core.MAX_TABLE_SIZE:
            raise TooLargeError(f"{what} has {math.prod(shape)} entries, and the limit is {_core.MAX_TABLE_SIZE}")
        given = log_values if values is None else values
        table = np.zeros(math.prod(shape)) if given is None else floats(given, what)
        _check_shape(table, shape, what)
        if values is None:
            check_log_values(table, what)
        return table

    def _adopt(self, native: _core.Model) -> None:
        self._native = native
        # A model only ever gains these, so reading them while it is built need not start again each time.
        self._variables, self._factors = _core.GrowingTuple(), _core.GrowingTuple()
        self._edit()

    def _edit(self) -> _core.Model:
        self._cached_snapshot: ModelSnapshot | None = None
        self._cached_single_queries: SingleQueries | None = None
        self._default_session: Queries | None = None
        return self._native

    @property
    def _snapshot(self) -> ModelSnapshot:
        if self._cached_snapshot is None:
            self._cached_snapshot = ModelSnapshot(self._native.copy())
        return self._cached_snapshot

    @property
    def _single_queries(self) -> SingleQueries:
        if self._cached_single_queries is None:
            self._cached_single_queries = SingleQueries(self.copy())
        return self._cached_single_queries


def load(path: FilePath) -> Model:
    """Reads a model from .json, .mrf, .uai, .fg, .bif or XMLBIF (.xml, .bifxml), and .gz may follow."""
    os.stat(path)  # For the usual OSError.
    native, warnings = _core.Model.read(path)
    warn_of(warnings)
    return model_of(native)


def couplings(model: Model, apc: bool = False) -> Floats:
    """How strongly each pair of variables interacts: a symmetric matrix, in the order of `model.variables`.

    For two binary variables it is the log odds ratio, given the rest. Otherwise it is the Frobenius norm of the doubly
    centred log-table. With `apc` it is their absolute values, less the average-product correction.
    """
    count = model._native.counts()[0]
    return model._native.couplings(bool(apc)).reshape(count, count)


def model_of(native: _core.Model) -> Model:
    model = Model.__new__(Model)
    model._adopt(native)
    return model


def _check_shape(table: Floats, shape: Shape, what: str) -> None:
    if table.shape not in (shape, (math.prod(shape),)):
        raise ValueError(f"{what} has the shape {table.shape}, and its scope needs {shape}")


def _taken_by(method: Callable[..., object], options: dict[str, Any]) -> dict[str, Any]:
    """Removes from `options` the keywords that the method has."""
    return {name: options.pop(name) for name in method.__kwdefaults__ or () if name in options}
