"""Models from and to pgmpy."""

import itertools
from typing import Any

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork

from mrfkit._core import name_of
from mrfkit._errors import UnsupportedError, warn_of
from mrfkit._model import Model

__all__ = ["from_pgmpy", "to_pgmpy"]


def from_pgmpy(network: Any) -> Model:
    """Converts a discrete Bayesian network, Markov network, factor graph or junction tree.

    States match by name, in whatever order each factor lists them. It warns of a conditional table that does not sum
    to 1.
    """
    factors = network.get_cpds() if hasattr(network, "get_cpds") else network.get_factors()
    states: dict[Any, list[Any]] = {}
    for factor in factors:
        if not isinstance(factor, DiscreteFactor):
            raise UnsupportedError(f"a {type(factor).__name__} is not a discrete factor")
        for variable in factor.variables:
            if set(states.setdefault(variable, factor.state_names[variable])) != set(factor.state_names[variable]):
                raise ValueError(f'the factors disagree on the states of "{variable}"')
    if hasattr(network, "get_cpds") or isinstance(network, DiscreteMarkovNetwork):
        covered = {cpd.variable for cpd in factors} if hasattr(network, "get_cpds") else states.keys()
        if bare := [node for node in network.nodes if node not in covered]:
            raise ValueError(f'"{bare[0]}" has no factor')

    model = Model()
    for variable in dict.fromkeys([*(node for node in network.nodes if node in states), *states]):
        model.add_variable(variable, states[variable])
    for factor in factors:
        orders = [[factor.name_to_no[variable][state] for state in states[variable]] for variable in factor.variables]
        model.add_factor(factor.variables, np.asarray(factor.values)[np.ix_(*orders)])
    if hasattr(network, "get_cpds"):
        model._edit().set_children([model._native.variable(name_of(cpd.variable)) for cpd in factors])
        if doubt := model._native.doubt_about_conditionals():
            warn_of([doubt])
    return model


def to_pgmpy(model: Model, *, directed: bool = False) -> Any:
    """A Markov network with the same measure; or with `directed`, the Bayesian network that the model is.

    pgmpy keeps factors in sets, where two that are equal count once, so those over the same variables are multiplied
    into one. A variable in no factor gets a table of ones.
    """
    return _bayesian_network(model) if directed else _markov_network(model)


def _bayesian_network(model: Model) -> Any:
    if not model.is_bayesian:
        raise UnsupportedError("only a Bayesian network is directed: each variable needs a conditional table")
    states, log_tables, network = model.states, model.log_tables, DiscreteBayesianNetwork()
    network.add_nodes_from(model.variables)
    for factor in model.factors:
        child, parents = str(factor.child), [name for name in factor.scope if name != factor.child]
        values = np.moveaxis(np.exp(log_tables[factor.table]), factor.scope.index(child), 0)
        network.add_edges_from((parent, child) for parent in parents)
        names = {name: list(states[name]) for name in factor.scope}
        network.add_cpds(
            TabularCPD(child, len(values), values.reshape(len(values), -1), parents, values.shape[1:], names)
        )
    return network


def _markov_network(model: Model) -> Any:
    states, log_tables = model.states, model.log_tables
    merged: dict[frozenset[str], tuple[tuple[str, ...], Any]] = {}
    for factor in model.factors:
        table = log_tables[factor.table]
        table = table * np.where(table == -np.inf, 1, factor.weight)
        names, log_values = (factor.scope, table) if factor.scope else (model.variables[:1], table[None])
        order, total = merged.get(frozenset(names), (names, np.zeros([len(states[name]) for name in names])))
        merged[frozenset(names)] = order, total + log_values.transpose([names.index(name) for name in order])
    for name in states.keys() - set().union(*merged):
        merged[frozenset([name])] = (name,), np.zeros(len(states[name]))

    network = DiscreteMarkovNetwork()
    network.add_nodes_from(model.variables)
    for scope, log_values in merged.values():
        if np.abs(log_values[np.isfinite(log_values)]).max(initial=0) > np.log(np.finfo(float).max):
            raise UnsupportedError(f"the table over {', '.join(scope)} has values outside the range of a float")
        network.add_edges_from(itertools.combinations(scope, 2))
        state_names = {name: list(states[name]) for name in scope}
        network.add_factors(DiscreteFactor(list(scope), log_values.shape, np.exp(log_values), state_names))
    return network
