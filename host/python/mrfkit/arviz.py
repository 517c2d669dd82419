"""Gibbs chains for ArviZ's diagnostics and plots."""

from typing import Any

import arviz

from mrfkit._arrays import whole
from mrfkit._host import Settings
from mrfkit._model import Model
from mrfkit._snapshot import Evidence

__all__ = ["sample_chains"]


def sample_chains(
    model: Model,
    draws: int = 1000,
    evidence: Evidence = None,
    *,
    chains: int = 4,
    backend: str = "gibbs",
    settings: Settings = None,
    **options: Any,
) -> Any:
    """Runs a sampler, and returns a posterior with the state numbers of each variable by chain and draw.

    `settings` and `options` are those of `Model.sample`. The backend must have the option `chains`, and let its chains
    take turns. Observed variables are left out, and each of the others has the names of its states in its attribute
    "states".
    """
    count = whole(draws, "draws", 1) * whole(chains, "chains", 1)
    rows = model.sample(count, evidence, backend=backend, settings={**(settings or {}), "chains": chains}, **options)
    columns = rows.reshape(draws, chains, len(model.variables)).T
    seen = model.encode(evidence) >= 0
    posterior = {name: columns[number] for number, name in enumerate(model.variables) if not seen[number]}
    if clashes := posterior.keys() & {"chain", "draw"}:
        raise ValueError(f'ArviZ keeps the name "{clashes.pop()}" for itself; rename that variable')
    data = (
        arviz.from_dict(posterior=posterior) if arviz.__version__ < "1" else arviz.from_dict({"posterior": posterior})
    )
    states = model.states
    for name in posterior:
        data.posterior[name].attrs["states"] = list(states[name])
    return data
