"""The sites that are summed out. Each element of one is a variable, whose values are a range of integers."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from mrfkit._arrays import Shape
from mrfkit._errors import UnsupportedError
from mrfkit._summing.framework import Indices
from mrfkit._summing.graph import Node, Variables, take

_MOST_NAMES = 8


class Latents:
    def __init__(self, shapes: Mapping[str, Shape]) -> None:
        self.sites = list(shapes)
        self._starts = np.cumsum([0, *map(math.prod, shapes.values())])
        self.count = int(self._starts[-1])
        self.variables = {
            site: np.arange(first, end).reshape(shapes[site])
            for site, first, end in zip(shapes, self._starts, self._starts[1:], strict=False)
        }
        self.lowest = np.zeros(self.count, np.intp)
        self.cardinalities = np.ones(self.count, np.intp)
        self._nodes: dict[Any, Variables] = {}

    def node(self, site: str, dtype: Any) -> Node:
        if dtype not in self._nodes:
            self._nodes[dtype] = Variables(self.count, dtype)
        return take([self._nodes[dtype]], self.variables[site])

    def bound(self, site: str, lowest: Indices, highest: Indices) -> None:
        variables = self.variables[site]
        if (highest < lowest).any():
            raise ValueError(f'the support of "{site}" is empty')
        self.lowest[variables] = lowest
        self.cardinalities[variables] = highest - lowest + 1

    def names(self, variables: Indices) -> list[str]:
        """Such as z[0,2]."""
        names = []
        for variable, site in zip(variables.tolist(), self._site_numbers(variables).tolist(), strict=True):
            place = np.unravel_index(variable - self._starts[site], self.variables[self.sites[site]].shape)
            names.append(self.sites[site] + (f"[{','.join(map(str, place))}]" if place else ""))
        return names

    def sites_of(self, variables: Any) -> str:
        return listed(self.sites[site] for site in np.unique(self._site_numbers(variables)))

    def by_site(self, states: Indices) -> dict[str, Indices]:
        """From state numbers, with the variables along the last axis, to values."""
        return {site: (states + self.lowest)[..., variables] for site, variables in self.variables.items()}

    def _site_numbers(self, variables: Any) -> Indices:
        return np.searchsorted(self._starts, np.ravel(variables), "right") - 1


def listed(names: Iterable[str]) -> str:
    """For a message. A long list keeps its ends."""
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    if len(quoted) > _MOST_NAMES:
        quoted[_MOST_NAMES // 2 : -_MOST_NAMES // 2] = ["..."]
    return ", ".join(quoted)


def chosen_sites(is_finite: Mapping[str, bool], wanted: Collection[str] | None) -> list[str]:
    """Those to sum out, in the model's order, of its unobserved discrete sites."""
    unknown = [name for name in wanted or () if name not in is_finite]
    if unknown:
        known = listed(is_finite) or "none"
        raise ValueError(f"`sites` has {listed(unknown)}, and the model's unobserved discrete sites are {known}")
    names = [name for name in is_finite if wanted is None or name in wanted]
    if unbounded := [name for name in names if not is_finite[name]]:
        raise UnsupportedError(
            f"the support of {listed(unbounded)} has no known bounds, so it cannot be summed out; give it a finite "
            "one, or list the other sites in `sites`"
        )
    return names


def site_names(sites: str | Iterable[Any] | None) -> list[str] | None:
    """Takes one name, or some names, or variables that have them."""
    if sites is None:
        return None
    return [sites] if isinstance(sites, str) else [getattr(site, "name", site) for site in sites]


def moving_support(names: Iterable[str]) -> UnsupportedError:
    return UnsupportedError(
        f"the support of {listed(names)} depends on a site that is summed out, so a sampler cannot move it; sample "
        "it on a fixed support, and scale it afterwards"
    )
