"""An engine for discrete Markov networks.

The modules arviz, dask, dimod, jax, numpyro, pgmpy, pymc, sklearn, stan and torch adapt it to those packages, and are
imported on use.
"""

import importlib
from types import ModuleType

from mrfkit import _core
from mrfkit._alignments import read_alignment
from mrfkit._batch_result import BatchResult
from mrfkit._crf import Crf, TrainedCrf, load_crf, train_crf
from mrfkit._crf_inputs import CrfFile, Graph
from mrfkit._crf_results import Evaluation, RankedLabelling, Tagging, Tally, WeightKey
from mrfkit._errors import ImpossibleEvidenceError, MrfWarning, TooLargeError, UnsupportedError
from mrfkit._fitting import Fitted, Scores, fit, score, select
from mrfkit._host import Host, Option, Plugin, default_host, load_plugin, plugins
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model, couplings, load
from mrfkit._pairwise import grid_edges, ising, pairwise
from mrfkit._queries import Estimate
from mrfkit._result import Joint, RankedAssignment, Result
from mrfkit._session import Session
from mrfkit._snapshot import Factor
from mrfkit._training import Iteration, PathStep, Report

__all__ = [
    "BatchResult",
    "Crf",
    "CrfFile",
    "Estimate",
    "Evaluation",
    "Factor",
    "Fitted",
    "Graph",
    "Host",
    "ImpossibleEvidenceError",
    "Iteration",
    "Joint",
    "LogPartition",
    "Model",
    "MrfWarning",
    "Option",
    "PathStep",
    "Plugin",
    "RankedAssignment",
    "RankedLabelling",
    "Report",
    "Result",
    "Scores",
    "Session",
    "Tagging",
    "Tally",
    "TooLargeError",
    "TrainedCrf",
    "UnsupportedError",
    "WeightKey",
    "couplings",
    "default_host",
    "fit",
    "grid_edges",
    "ising",
    "load",
    "load_crf",
    "load_plugin",
    "pairwise",
    "plugins",
    "read_alignment",
    "score",
    "select",
    "train_crf",
]
__version__: str = _core.version

# Pickles and tracebacks then say mrfkit.Model, which will last, and not the private module that has it today.
for _name in __all__:
    globals()[_name].__module__ = __name__


def __getattr__(name: str) -> ModuleType:
    if name not in ("arviz", "dask", "dimod", "jax", "numpyro", "pgmpy", "pymc", "sklearn", "stan", "torch"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
