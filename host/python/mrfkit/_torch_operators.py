"""The library's calls as PyTorch's custom operators, with the rules by which it differentiates them.

Their tensors are on the CPU, hold doubles or int32 states, have one rank, and broadcast along all axes but the last. An
operator takes only plain values, so a session goes by a number.
"""

import itertools
import weakref
from typing import Any

import torch
from torch import Tensor

from mrfkit._batches import CHAIN_LIKELIHOODS, CHAINS, BatchedFunction
from mrfkit._log_partition import LogPartition
from mrfkit._session import Session

CHAINS_NUMBER, CHAIN_LIKELIHOODS_NUMBER = -1, -2
_sessions: "weakref.WeakValueDictionary[int, Session]" = weakref.WeakValueDictionary()
_numbers = itertools.count(1)


def number_of(session: Session) -> int:
    number = next((number for number, known in _sessions.items() if known is session), None) or next(_numbers)
    _sessions[number] = session
    return number


def _function(network: int, approximate: bool) -> BatchedFunction:
    if network < 0:
        return CHAINS if network == CHAINS_NUMBER else CHAIN_LIKELIHOODS
    if (session := _sessions.get(network)) is None:
        raise RuntimeError("the network of this compiled function has been changed or freed; compile it again")
    return LogPartition(session, allow_approximate=approximate)


def _array(tensor: Tensor) -> Any:
    return tensor.contiguous().numpy(force=True)


def _batch(*tensors: Tensor) -> Any:
    return torch.broadcast_shapes(*(tensor.shape[:-1] for tensor in tensors))


def _counts_shape(tables: Tensor, wants_counts: bool) -> tuple[int, ...]:
    return (*tables.shape[:-1], tables.shape[-1] if wants_counts else 0)


@torch.library.custom_op("mrfkit::log_partition", mutates_args=(), device_types="cpu")
def _log_partition(
    tables: Tensor, states: Tensor, network: int, approximate: bool, wants_counts: bool
) -> tuple[Tensor, Tensor]:
    """Log Z of each row, and the gradient of their sum."""
    log_z, counts = _function(network, approximate)._evaluate(
        _array(tables), _array(states), _counts_shape(tables, wants_counts)
    )
    return torch.from_numpy(log_z), torch.from_numpy(counts)


@_log_partition.register_fake
def _(tables: Tensor, states: Tensor, network: int, approximate: bool, wants_counts: bool) -> tuple[Tensor, Tensor]:
    return tables.new_empty(_batch(tables, states)), tables.new_empty(_counts_shape(tables, wants_counts))


@torch.library.custom_op("mrfkit::reweigh", mutates_args=(), device_types="cpu")
def _reweigh(tables: Tensor, states: Tensor, weights: Tensor, sums: Tensor, network: int, approximate: bool) -> Tensor:
    """The gradient of the sum of weights * log Z, given that for weights of 1."""
    operands = _array(tables), _array(states), _array(weights), _array(sums)
    return torch.from_numpy(_function(network, approximate)._reweigh(*operands, tuple(tables.shape)))


@torch.library.custom_op("mrfkit::hessian_product", mutates_args=(), device_types="cpu")
def _product(
    tables: Tensor, states: Tensor, weights: Tensor, vector: Tensor, network: int, approximate: bool
) -> Tensor:
    """The Hessian of that sum, times the vector."""
    operands = _array(tables), _array(states), _array(weights), _array(vector)
    return torch.from_numpy(_function(network, approximate)._hessian_product(*operands, tuple(tables.shape)))


for _operator in (_reweigh, _product):
    _operator.register_fake(lambda tables, *_: tables.new_empty(tables.shape))


@torch.library.custom_op("mrfkit::decode", mutates_args=(), device_types="cpu")
def decode(tables: Tensor, states: Tensor, count: int) -> Tensor:
    """The best paths of padded chains."""
    return torch.from_numpy(CHAINS.decode(_array(tables), _array(states), count))


@decode.register_fake
def _(tables: Tensor, states: Tensor, count: int) -> Tensor:
    return states.new_empty((*_batch(tables, states), count, states.shape[-1]))


def log_partition(tables: Tensor, states: Tensor, network: int, approximate: bool = False) -> Tensor:
    return _log_partition(tables, states, network, approximate, tables.requires_grad and torch.is_grad_enabled())[0]


def counts(tables: Tensor, states: Tensor, network: int) -> Tensor:
    return _log_partition(tables, states, network, False, True)[1]


def _keep(context: Any, tensors: Any, network: int, approximate: bool) -> None:
    context.save_for_backward(*tensors)
    context.network, context.function = (network, approximate), _function(network, approximate)  # It must stay alive.


def _keep_for_log_partition(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.set_materialize_grads(False)
    _keep(ctx, (*inputs[:2], output[1]), *inputs[2:4])


def _log_partition_backward(context: Any, weights: Tensor | None, vector: Tensor | None) -> Any:
    (tables, states, sums), parts = context.saved_tensors, []
    if weights is not None and weights.shape == tables.shape[:-1]:  # Each row has its own counts.
        parts.append(weights[..., None] * sums)
    elif weights is not None:
        parts.append(_reweigh(tables, states, weights[..., None], sums.detach(), *context.network))
    if vector is not None:
        parts.append(_product(tables, states, tables.new_ones((1,) * tables.ndim), vector, *context.network))
    return sum(parts[1:], parts[0]) if parts else None, None, None, None, None


def _keep_for_sum(ctx: Any, inputs: Any, output: Any) -> None:
    _keep(ctx, inputs[:4], *inputs[4:])


def _reweigh_backward(context: Any, vector: Tensor) -> Any:
    tables, states, weights, _ = context.saved_tensors
    slopes = None
    if context.needs_input_grad[2]:
        by_row = _log_partition(tables.expand(*weights.shape[:-1], -1), states, *context.network, True)[1]
        slopes = (by_row * torch.where(tables.isinf(), 0, vector)).sum(-1, keepdim=True)
    return _product(tables, states, weights, vector, *context.network), None, slopes, None, None, None


def _product_backward(context: Any, vector: Tensor) -> Any:
    raise NotImplementedError("log Z is differentiable twice")


_log_partition.register_autograd(_log_partition_backward, setup_context=_keep_for_log_partition)
_reweigh.register_autograd(_reweigh_backward, setup_context=_keep_for_sum)
_product.register_autograd(_product_backward)
