"""A CRF layer for PyTorch, and log Z of any network. Both are custom operators that run on the CPU."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mrfkit import _torch_operators as operators
from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, Shape, check_last_axes, with_rank
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._snapshot import checked_table, table_parts
from mrfkit._torch_layer import CRF

__all__ = ["CRF", "log_partition"]


def log_partition(
    model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> Tensor:
    """Log Z given the evidence, differentiable twice in `log_tables`.

    The arguments are those of `mrfkit.LogPartition`, and arrays among them may be tensors. An invalid log-value in a
    tensor gives NaN. The result has the device of the first table that is a tensor, and at least single precision.
    """
    if torch.compiler.is_compiling() and isinstance(evidence, np.ndarray):  # It is an input, and no constant.
        evidence = torch.as_tensor(evidence)
    is_tensor = isinstance(evidence, Tensor)
    network, (shapes, entry_total), known = _network(
        model, None if is_tensor else evidence, allow_approximate, not is_tensor
    )
    parts, tensors = [], []
    for values, shape, what in table_parts(shapes, entry_total, log_tables):
        if isinstance(values, Tensor):
            check_last_axes(tuple(values.shape), shape, what)
            if values.is_complex():
                raise ValueError(f"{what} is not an array of real numbers: its dtype is {values.dtype}")
            tensors.append(values)
        table = (
            values.cpu().double()
            if isinstance(values, Tensor)
            else torch.tensor(checked_table(values, shape, what), device="cpu")
        )
        parts.append(table.reshape(*table.shape[: table.ndim - len(shape)], math.prod(shape)))
    batch = torch.broadcast_shapes(*(part.shape[:-1] for part in parts))
    tables = torch.cat(
        [part.expand(*batch, -1) for part in parts] or [torch.zeros(0, dtype=torch.float64, device="cpu")], -1
    )
    states = _encode(evidence, known.shape[-1]) if is_tensor else known
    rank = max(tables.ndim, states.ndim)
    log_z = operators.log_partition(with_rank(tables, rank), with_rank(states, rank), network, allow_approximate)
    is_double = not tensors or any(tensor.dtype == torch.float64 for tensor in tensors)
    return (log_z if is_double else log_z.float()).to(tensors[0].device if tensors else "cpu")


@torch.compiler.assume_constant_result
def _network(
    model: Model | Session, evidence: Any, allow_approximate: bool, checks_backend: bool
) -> tuple[int, tuple[tuple[Shape, ...], int], Tensor]:
    """Its number, the shapes of its tables, and the evidence as states."""
    function = LogPartition(model, allow_approximate=allow_approximate or not checks_backend)
    states = torch.from_numpy(function._encode(evidence).copy())
    return operators.number_of(function.session), function._snapshot.table_sizes, states


def _encode(evidence: Tensor, variable_count: int) -> Tensor:
    check_last_axes(tuple(evidence.shape), (variable_count,), "the array of states")
    numbers = evidence.detach().cpu()
    states = numbers.int()
    return torch.where(numbers.isnan(), UNOBSERVED, torch.where(states == numbers, states, NOT_A_STATE))
