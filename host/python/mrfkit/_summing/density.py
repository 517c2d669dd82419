"""From the parts of a log density, as a reader gives them, to its network."""

from collections.abc import Iterable, Mapping

from mrfkit._summing.framework import Framework
from mrfkit._summing.graph import Node
from mrfkit._summing.latents import Latents
from mrfkit._summing.network import Network
from mrfkit._summing.tables import Tabulator
from mrfkit._summing.terms import terms_of


def network_of(
    framework: Framework, latents: Latents, bounds: Mapping[str, Iterable[Node]], parts: Iterable[tuple[str, Node]]
) -> Network:
    """`bounds` has each latent site's least and greatest values. Each part has the name of its site."""
    tabulator = Tabulator(framework, latents)
    for site in latents.sites:
        tabulator.bound(site, *bounds[site])
    rows = [(name, terms) for name, part in parts for terms in terms_of(part)]
    return Network(framework, latents, [tables for row in rows for _, tables in tabulator.tables(*row)])
