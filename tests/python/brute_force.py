"""Answers by listing every assignment, and the small models that the tests put to them."""

import itertools

import numpy as np

import mrfkit


def log_measures(model, log_tables=None, evidence=None):
    """An array with an axis for each variable. `evidence` is a row of state numbers."""
    log_tables = model.log_tables if log_tables is None else log_tables
    states = dict(zip(model.variables, np.indices([len(names) for names in model.states.values()]), strict=True))
    total = sum(np.asarray(log_tables[f.table])[tuple(states[name] for name in f.scope)] for f in model.factors)
    for name, seen in zip(model.variables, [] if evidence is None else evidence, strict=False):
        total = np.where((seen < 0) | (states[name] == seen), total, -np.inf)
    return total


def log_z(model, log_tables=None, evidence=None):
    return np.logaddexp.reduce(log_measures(model, log_tables, evidence).ravel())


def joint(model, log_tables=None, evidence=None):
    return np.exp(log_measures(model, log_tables, evidence) - log_z(model, log_tables, evidence))


def frequencies(model, rows):
    counts = np.zeros([len(names) for names in model.states.values()])
    np.add.at(counts, tuple(np.asarray(rows).reshape(-1, counts.ndim).T), 1)
    return counts / counts.sum()


def finite_differences(function, point, step=1e-5):
    return np.array([function(point + move) - function(point - move) for move in step * np.eye(len(point))]) / step / 2


def flat(tables):
    return np.concatenate([np.ravel(table) for table in tables])


def loop():
    """Four variables in a ring, with unequal cardinalities, an unsorted scope and a tied table."""
    random = np.random.default_rng(1)
    model = mrfkit.Model()
    for name, count in zip("abcd", [2, 3, 2, 3], strict=True):
        model.add_variable(name, [f"{name}{state}" for state in range(count)])
    model.add_factor(["b"], log_values=random.normal(size=3))
    model.add_tied_factor(["c", "d"], model.add_factor(["a", "b"], log_values=random.normal(size=(2, 3))))
    model.add_factor(["c", "b"], log_values=random.normal(size=(2, 3)))
    model.add_factor(["d", "a"], log_values=random.normal(size=(3, 2)))
    return model


def equal_pair():
    """Two binary variables that must agree."""
    model = mrfkit.Model()
    model.add_variable("x", 2)
    model.add_variable("y", 2)
    model.add_factor(["x", "y"], np.eye(2))
    return model


def clique(count):
    model = mrfkit.Model()
    for variable in range(count):
        model.add_variable(variable, 2)
    for pair in itertools.combinations(range(count), 2):
        model.add_factor(pair, log_values=0.01 * np.eye(2))
    return model
