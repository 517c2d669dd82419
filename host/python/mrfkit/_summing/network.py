"""Sums the variables out of a model's tables, and draws them.

A variable with no neighbour is summed in the framework. Connected pieces of one shape are the rows of a batch, and all
other pieces make one network together.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mrfkit._arrays import UNOBSERVED, Floats
from mrfkit._errors import TooLargeError, UnsupportedError
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._summing.framework import Array, Framework, Indices
from mrfkit._summing.graph import by_label
from mrfkit._summing.latents import Latents, listed
from mrfkit._summing.tables import Tables

_MOST_BATCHES = 8
"""Each is a call in the compiled code."""
_MOST_SESSIONS = 4 * _MOST_BATCHES
_UNTIED = -1


@dataclass(frozen=True)
class _Factors:
    """One for each term that has a scope. Its table lies in the values of all Tables, end to end."""

    scopes: Indices
    """Padded with -1."""
    origins: Indices
    ties: Indices
    """Those with the same number share a table."""
    firsts: Indices
    strides: Indices
    sizes: Indices


@dataclass(frozen=True)
class _Part:
    """Variables that are summed in one call: a row of them for each piece."""

    variables: Indices
    tables: Array
    function: LogPartition | None
    """With none, each piece is one variable, and `tables` has a column for each."""


class Backend:
    """A choice of backend, and the sessions that it has opened. A model is traced many times, to the same networks."""

    def __init__(self, name: str, allow_approximate: bool, options: dict[str, Any]) -> None:
        self.name, self.allow_approximate, self.options = name, allow_approximate, options
        self.functions: dict[Any, LogPartition] = {}
        Session(Model(), name, **options)  # A wrong name or option is refused now.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"functions": {}}


class Network:
    def __init__(self, framework: Framework, latents: Latents, tables: Iterable[Tables]) -> None:
        self._framework, self.latents = framework, latents
        merged = [self._merged(some) for some in tables]
        self._constants = [some.values.sum() for some in merged if some.scopes.size == 0]
        self._tables = [some for some in merged if some.scopes.size > 0]
        links = [(some.scopes[:, 0], column) for some in self._tables for column in some.scopes.T[1:]]
        ends = np.concatenate([np.zeros((2, 0), np.intp), *map(np.array, links)], axis=1)
        graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(latents.count,) * 2)
        self._pieces = connected_components(graph, directed=False)[1]
        self._is_alone = np.bincount(self._pieces)[self._pieces] == 1

    def structure(self) -> Model:
        factors = _factors_of(self._framework, self._tables)
        return self._model(np.arange(self.latents.count), factors.scopes, factors.ties)

    def summed(self, backend: Backend) -> "SummedNetwork":
        joined = [self._shifted(some) for some in self._tables if not self._is_alone[some.scopes].all()]
        parts = [*self._lone_parts(), *self._joined_parts([some for some, _ in joined], backend)]
        log_z = sum(self._constants) + sum(shift for _, shift in joined) + sum(map(self._log_z, parts))
        return SummedNetwork(self.latents, log_z, parts)

    def _merged(self, tables: Tables) -> Tables:
        """Terms with the same scope become one."""
        scopes, targets = np.unique(tables.scopes, axis=0, return_inverse=True)
        values = self._framework.sum_into(
            tables.values.astype(self._framework.float_type), targets.ravel(), len(scopes)
        )
        return Tables(tables.term, scopes, values)

    def _only(self, tables: Tables, chosen: Indices) -> Tables:
        rows, columns = self._framework.shape(tables.values)
        if columns == 1 or len(chosen) == columns:
            return Tables(tables.term, tables.scopes[chosen], tables.values)
        values = self._framework.take(tables.values, np.arange(rows)[:, None] * columns + chosen)
        return Tables(tables.term, tables.scopes[chosen], values)

    def _shifted(self, tables: Tables) -> tuple[Tables, Array]:
        """The tables of joined variables, each less its greatest entry, and the sum of those. So any scale will do."""
        tables = self._only(tables, np.flatnonzero(~self._is_alone[tables.scopes[:, 0]]))
        peaks = self._framework.peaks(tables.values)
        sharers = len(tables.scopes) // self._framework.shape(peaks)[1]
        return Tables(tables.term, tables.scopes, tables.values - peaks), sharers * peaks.sum()

    def _lone_parts(self) -> Iterator[_Part]:
        framework, alone = self._framework, np.flatnonzero(self._is_alone)
        by_cardinality = defaultdict(list)
        for some in self._tables:
            if len(chosen := np.flatnonzero(self._is_alone[some.scopes[:, 0]])) > 0:
                by_cardinality[framework.shape(some.values)[0]].append(self._only(some, chosen))
        for cardinality, places in by_label(self.latents.cardinalities[alone]):
            variables, totals = alone[places], np.zeros((cardinality, 1), framework.float_type)
            partial = [some for some in by_cardinality[cardinality] if len(some.scopes) < len(variables)]
            for some in by_cardinality[cardinality]:
                totals = totals if len(some.scopes) < len(variables) else some.values + totals
            if partial:
                columns = [framework.broadcast(some.values, (cardinality, len(some.scopes))) for some in partial]
                targets = np.searchsorted(variables, np.concatenate([some.scopes[:, 0] for some in partial]))
                values = framework.xp(*columns).concatenate(columns, axis=1)
                totals = framework.sum_into(values, targets, len(variables)) + totals
            yield _Part(variables[:, None], framework.broadcast(totals, (cardinality, len(variables))), None)

    def _joined_parts(self, tables: Sequence[Tables], backend: Backend) -> Iterator[_Part]:
        if not tables:
            return
        framework, factors = self._framework, _factors_of(self._framework, tables)
        flats = [framework.flat(some.values) for some in tables]
        values = framework.xp(*flats).concatenate(flats)
        pieces = np.where(self._is_alone, -1, self._pieces)
        shapes = sorted(self._by_shape(pieces, factors).values(), key=len, reverse=True)
        rare = [members for rank, members in enumerate(shapes) if rank >= _MOST_BATCHES or len(members) == 1]
        in_rare = np.concatenate([np.zeros(0, np.intp), *(variables for variables, _ in itertools.chain(*rare))])
        pieces[in_rare] = self.latents.count
        for key, members in self._by_shape(pieces, factors).items():
            variables, own = map(np.array, zip(*members, strict=True))
            ties = factors.ties[own[0]]
            if key not in backend.functions:
                model = self._model(variables[0], factors.scopes[own[0]], ties)
                if len(backend.functions) == _MOST_SESSIONS:
                    del backend.functions[next(iter(backend.functions))]
                backend.functions[key] = self._opened(model, backend, [tables[i] for i in set(factors.origins[own[0]])])
            owners = own[:, _owns_table(ties)]
            sizes = factors.sizes[owners[0]]
            steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            owners = np.repeat(owners, sizes, axis=1)
            entries = factors.firsts[owners] + steps * factors.strides[owners]
            yield _Part(variables, framework.take(values, entries), backend.functions[key])

    def _by_shape(self, pieces: Indices, factors: _Factors) -> dict[Any, list[tuple[Indices, Indices]]]:
        """The variables and the factors of each piece. Those of the piece -1 are left out."""
        shapes = defaultdict(list)
        members = [variables for piece, variables in by_label(pieces) if piece >= 0]
        for variables, (_, own) in zip(members, by_label(pieces[factors.scopes[:, 0]]), strict=True):
            scopes = np.where(factors.scopes[own] < 0, -1, np.searchsorted(variables, factors.scopes[own]))
            arrays = self.latents.cardinalities[variables], scopes, factors.ties[own]
            shapes[tuple(array.tobytes() for array in arrays)].append((variables, own))
        return shapes

    def _model(self, variables: Indices, scopes: Indices, ties: Indices) -> Model:
        model, names = Model(), dict(zip(variables.tolist(), self.latents.names(variables), strict=True))
        for variable, name in names.items():
            lowest, count = self.latents.lowest[variable], self.latents.cardinalities[variable]
            model.add_variable(name, count if lowest == 0 else range(lowest, lowest + count))
        tables: dict[int, int] = {}
        for padded, tie, owns_table in zip(scopes.tolist(), ties.tolist(), _owns_table(ties), strict=True):
            scope = [names[variable] for variable in padded if variable >= 0]
            if owns_table:
                tables[tie] = model.add_factor(scope)
            else:
                model.add_tied_factor(scope, tables[tie])
        return model

    def _opened(self, model: Model, backend: Backend, tables: list[Tables]) -> LogPartition:
        try:
            session = Session(model, backend.name, **backend.options)
            function = LogPartition(session, allow_approximate=backend.allow_approximate)
            function._encode(None)
        except (TooLargeError, UnsupportedError) as error:
            if isinstance(error, UnsupportedError) and backend.name != "auto":
                raise
            joining = [some for some in tables if some.scopes.shape[1] > 1]
            sites = self.latents.sites_of(np.concatenate([some.scopes.ravel() for some in joining]))
            terms = listed(sorted(some.term for some in joining))
            advice = "leave some out of `sites`, raise memory_limit or time_limit, or set allow_approximate"
            reason = f": {error}" if isinstance(error, TooLargeError) else f"; {advice}"
            raise TooLargeError(
                f"the terms of {terms} join {len(model.variables)} variables of {sites} in a network that is too wide "
                f"to sum exactly{reason}"
            ) from None
        return function

    def _log_z(self, part: _Part) -> Array:
        if part.function is None:
            xp, peaks = self._framework.module, self._framework.peaks(part.tables)
            return (xp.log(xp.exp(part.tables - peaks).sum(axis=0, keepdims=True)) + peaks).sum()
        return self._framework.log_z(part.function, part.tables).sum()


@dataclass(frozen=True)
class SummedNetwork:
    latents: Latents
    log_z: Array
    _parts: list[_Part]

    @property
    def tables(self) -> list[Array]:
        """What `draw` needs the values of."""
        return [part.tables for part in self._parts]

    def draw(self, tables: Iterable[Sequence[Floats]], random: np.random.Generator) -> dict[str, Indices]:
        """One joint draw of all sites for each set of tables."""
        rows = [self._drawn(number, values, random) for number, values in enumerate(tables)]
        return self.latents.by_site(np.array(rows, np.intp).reshape(len(rows), self.latents.count))

    def _drawn(self, number: int, tables: Sequence[Floats], random: np.random.Generator) -> Indices:
        states = np.empty(self.latents.count, np.intp)
        for part, given in zip(self._parts, tables, strict=True):
            values = np.asarray(given, np.float64, order="C")
            if not (values < math.inf).all() or (part.function is None and (values.max(axis=0) == -math.inf).any()):
                raise ValueError(
                    f"at draw {number}, the density of {self.latents.sites_of(part.variables)} is 0 or NaN; "
                    "look for NaN in the data that depend on it"
                )
            if part.function is None:
                states[part.variables[:, 0]] = (values + random.gumbel(size=values.shape)).argmax(axis=0)
            else:
                unobserved = np.full(part.variables.shape[1], UNOBSERVED, np.int32)
                states[part.variables] = part.function._draw(values, unobserved, random, values.shape[:1])
        return states


def _factors_of(framework: Framework, tables: Sequence[Tables]) -> _Factors:
    width, first = max((some.scopes.shape[1] for some in tables), default=1), 0
    scopes, records = [np.zeros((0, width), np.intp)], [np.zeros((5, 0), np.intp)]
    for origin, some in enumerate(tables):
        (size, columns), count = framework.shape(some.values), len(some.scopes)
        tie = origin if columns < count else _UNTIED
        scopes.append(np.pad(some.scopes, ((0, 0), (0, width - some.scopes.shape[1])), constant_values=-1))
        records.append(np.array(np.broadcast_arrays(origin, tie, first + np.arange(count) % columns, columns, size)))
        first += size * columns
    return _Factors(np.concatenate(scopes), *np.concatenate(records, axis=1))


def _owns_table(ties: Indices) -> Any:
    """Whether each factor is the first to use its table."""
    owns = ties == _UNTIED
    owns[np.unique(ties, return_index=True)[1]] = True
    return owns
