"""Log densities over five variables z of three states and five parameters w, written for either framework's `xp`.

Each comes with the width of the widest term that it must be split into.
"""

import itertools

import numpy as np

COUNT, STATES = 5, 3
ASSIGNMENTS = np.array(list(itertools.product(range(STATES), repeat=COUNT)))
POINT = np.random.default_rng(0).normal(size=COUNT)
DATA = np.random.default_rng(1).normal(size=COUNT)
RING = np.roll(np.eye(COUNT), 1, axis=1)
GROUPS = np.array([0, 0, 1, 2, 2])
IS_SEEN = np.array([True, False, True, True, False])


def same(xp, a, b):
    return (xp.equal if hasattr(xp, "equal") else xp.eq)(a, b)


def placed(xp, array, index):
    """Something with `set` and `add`."""
    if hasattr(array, "at"):
        return array.at[index]
    return type("Place", (), {"set": array[index].set, "add": array[index].inc})


def random_density(seed):
    """Each step combines two earlier arrays, in which every element has a few of the variables."""

    def density(xp, z, w):
        random = np.random.default_rng(seed)
        arrays = [z / 2, w, w[z], z * DATA * IS_SEEN]
        for _ in range(7):
            a, b = (arrays[index] for index in random.integers(len(arrays), size=2))
            order, mask = random.integers(COUNT, size=COUNT), random.random(COUNT) < 0.5
            steps = [
                lambda: a + b[order],  # noqa: B023
                lambda: a * b[::-1],  # noqa: B023
                lambda: xp.tanh(a) - b / (1 + w**2),  # noqa: B023
                lambda: xp.where(mask, a, b),  # noqa: B023
                lambda: xp.where(z[order] > 0, a, -b),  # noqa: B023
                lambda: (RING * mask) @ a + b,  # noqa: B023
                lambda: xp.stack([a, b, a * b])[z, order],  # noqa: B023
                lambda: xp.stack([a, b]).max(axis=0),  # noqa: B023
                lambda: placed(xp, a, order).add(b),  # noqa: B023
                lambda: xp.concatenate([a[2:], b[:2]]),  # noqa: B023
            ]
            arrays.append(steps[random.integers(len(steps))]())
        return (arrays[-1] + arrays[-2] * w).sum() / 2

    return density


DENSITIES = {
    "neighbours": (2, lambda xp, z, w: w[0] * same(xp, z[1:], z[:-1]).sum()),
    "a mean, less a sum": (2, lambda xp, z, w: (w[z] * DATA).mean() - (z * xp.roll(z, 1)).sum() / (1 + w[1] ** 2)),
    "a quadratic form": (2, lambda xp, z, w: (z - 1) @ (w[0] * RING) @ (z - 1)),
    "a dense quadratic form": (2, lambda xp, z, w: z @ (w[:, None] * DATA) @ z / 9),
    "a sum that one variable switches": (2, lambda xp, z, w: xp.where(z[0] > 0, (w[z] * DATA).sum(), (z * w).sum())),
    "a mask": (1, lambda xp, z, w: xp.where(IS_SEEN, xp.sin(w[z] + DATA), 0).sum()),
    "sums by group": (2, lambda xp, z, w: xp.sin(placed(xp, xp.zeros(3), GROUPS).add(w * z)).sum()),
    "a changed element": (2, lambda xp, z, w: xp.sin(placed(xp, w, 3).set(z[0] * w[1]) * z).sum()),
    "two indices": (2, lambda xp, z, w: (w[:, None] * DATA)[z[1:], z[:-1] - 3].sum()),
    "rows that depend, and an index": (2, lambda xp, z, w: xp.sin(xp.outer(z[1:], w))[np.arange(4), z[:-1]].sum()),
    "a latent as an index of latents": (4, lambda xp, z, w: w[xp.stack([z[1], z[2], z[3]])[z[0]]]),
    "an index from a parameter": (2, lambda xp, z, w: w[xp.stack([z[0], z[1]])[(w[0] > 0).astype("int32")]] * z[0]),
    "a maximum along rows": (2, lambda xp, z, w: (w[:4] * z[:4]).reshape((2, 2)).max(axis=1).sum()),
    "a running sum": (2, lambda xp, z, w: xp.sin(xp.cumsum((w[:4] * z[:4]).reshape((2, 2)), axis=0)).sum()),
    "forbidden pairs": (2, lambda xp, z, w: xp.where(same(xp, z[1:], z[:-1]), -np.inf, w[z[1:]]).sum()),
    "the log of zero": (1, lambda xp, z, w: xp.log(z * w**2).sum()),
    "a root of zero": (1, lambda xp, z, w: xp.sqrt(z * w**2).sum()),
    "values far past the library's": (2, lambda xp, z, w: xp.where(z[1:] > z[:-1], -1e30, w[z[1:]]).sum()),
    "a solve": (4, lambda xp, z, w: xp.linalg.solve(3 * np.eye(2) + z[:4].reshape((2, 2)) / 2, w[:2]).sum()),
    **{f"random {seed}": (COUNT, random_density(seed)) for seed in range(6)},
}


def widest(network):
    return max((len(factor.scope) for factor in network.factors), default=0)
