"""A network for networkx, and as SVG for notebooks. That needs no Graphviz; `mrf draw` does more with it."""

import html
from typing import Any, NamedTuple

import numpy as np

from mrfkit._arrays import Floats
from mrfkit._errors import UnsupportedError
from mrfkit._snapshot import ModelSnapshot

_MOST_VARIABLES = 400
_LONGEST_LABEL = 18


class _Edge(NamedTuple):
    start: int
    end: int
    coupling: float
    sign: int
    is_arrow: bool
    is_moral: bool
    width: float
    colour: str


def networkx_graph(snapshot: ModelSnapshot, *, directed: bool) -> Any:
    import networkx

    if directed and not snapshot.native.is_bayesian():
        raise UnsupportedError("only a Bayesian network is directed: each variable needs a conditional table")
    graph, names = networkx.DiGraph() if directed else networkx.Graph(), snapshot.variables
    graph.add_nodes_from(names)
    for edge in map(_Edge._make, snapshot.native.drawn_edges()):
        if edge.is_arrow or not directed:
            graph.add_edge(
                names[edge.start],
                names[edge.end],
                coupling=edge.coupling,
                weight=abs(edge.coupling),
                sign=edge.sign,
                width=edge.width,
                color=edge.colour,
            )
    return graph


def network_svg(snapshot: ModelSnapshot) -> str | None:
    """A line joins the variables that share a factor. A network too large to take in has no picture."""
    if not 0 < len(snapshot.cardinalities) <= _MOST_VARIABLES:
        return None
    edges = [edge for edge in map(_Edge._make, snapshot.native.drawn_edges()) if not edge.is_moral]
    labels = [_label(name) for name in snapshot.variables]
    radii = [10 + 3.5 * len(label) for label in labels]
    points = _positions(_distances(len(labels), [edge[:2] for edge in edges])) * (30 + 2 * max(radii))
    margin = np.array([max(radii), 14]) + 2
    points += margin - points.min(axis=0)
    width, height = points.max(axis=0) + margin

    lines = "".join(_line(edge, points[edge.start], points[edge.end], radii[edge.end]) for edge in edges)
    nodes = "".join(
        f'<ellipse cx="{x:.0f}" cy="{y:.0f}" rx="{radius:.0f}" ry="14" fill="#eef3fb" stroke="#45618c"/>'
        f'<text x="{x:.0f}" y="{y + 4:.0f}">{html.escape(label)}</text>'
        for (x, y), radius, label in zip(points, radii, labels, strict=True)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" width="{min(width, 900):.0f}" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle">{lines}{nodes}</svg>'
    )


def _line(edge: _Edge, start: Floats, end: Floats, radius: float) -> str:
    """An arrow's tip is on the rim of its node."""
    dashes, head = ' stroke-dasharray="6 3"' if edge.sign < 0 else "", ""
    if edge.is_arrow:
        along = (end - start) / np.linalg.norm(end - start).clip(1e-9)
        tip = end - along / np.hypot(along[0] / radius, along[1] / 14).clip(1e-9)
        end, side = tip - (7 + edge.width) * along, (3 + edge.width / 2) * along[::-1] * (1, -1)
        corners = "{:.1f} {:.1f}L{:.1f} {:.1f}L{:.1f} {:.1f}".format(*tip, *(end + side), *(end - side))
        head = f'<path d="M{corners}Z" fill="{edge.colour}"/>'
    line = "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*start, *end)
    return f'<path d="{line}" stroke="{edge.colour}" stroke-width="{edge.width:.2f}"{dashes}/>{head}'


def _label(name: str) -> str:
    text = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
    return "".join(character if character.isprintable() else " " for character in text)


def _distances(count: int, edges: list[tuple[int, int]]) -> Floats:
    """Shortest paths, by Floyd and Warshall. Unconnected parts are set a step further apart than any other pair."""
    distances = np.full((count, count), np.inf)
    np.fill_diagonal(distances, 0)
    for a, b in edges:
        distances[a, b] = distances[b, a] = 1
    for via in range(count):
        np.minimum(distances, distances[:, [via]] + distances[via], out=distances)
    apart = max(distances[np.isfinite(distances)].max() + 1, np.sqrt(count) / 1.5)
    return distances.clip(max=apart)


def _positions(distances: Floats) -> Floats:
    """Minimises the stress, sum of (|x_i - x_j| / d_ij - 1)^2, by majorisation from classical scaling."""
    count = len(distances)
    centring = np.eye(count) - 1 / count
    spreads, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    points: Floats = np.random.default_rng(0).normal(0, 0.01, (count, 2))
    points[:, : min(count, 2)] += (axes * np.sqrt(spreads.clip(0)))[:, :-3:-1]

    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(100):
        pulls = weights * distances / np.linalg.norm(points[:, None] - points, axis=-1).clip(1e-9)
        points = solver @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    return points
