"""A sequence's paths, one by one."""

import itertools

import numpy as np


def scored(emissions, transitions, starts=0, ends=0):
    """All paths, and the score of each."""
    steps, count = emissions.shape
    paths = np.array(list(itertools.product(range(count), repeat=steps)))
    inner = emissions[np.arange(steps), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    return paths, inner + (np.zeros(count) + starts)[paths[:, 0]] + (np.zeros(count) + ends)[paths[:, -1]]


def log_z(paths, scores, tags):
    return np.logaddexp.reduce(scores[((paths == tags) | (np.asarray(tags) < 0)).all(1)])
