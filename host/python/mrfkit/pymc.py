"""Markov networks in PyMC: log Z as a PyTensor Op, and a distribution."""

import math
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions import Discrete
from pymc.logprob.abstract import _logprob
from pytensor.gradient import DisconnectedType, grad_not_implemented, grad_undefined
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.op import Op
from pytensor.graph.replace import _vectorize_node
from pytensor.tensor.random.op import RandomVariable

from mrfkit._arrays import NOT_A_STATE, UNOBSERVED, Floats, States, check_last_axes, floats
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._snapshot import ModelSnapshot, checked_table

__all__ = ["MarkovNetwork", "log_partition"]


def log_partition(
    model: Model | Session, log_tables: Any, evidence: Any = None, *, allow_approximate: bool = False
) -> pt.TensorVariable:
    """Log Z given the evidence, differentiable once in `log_tables`.

    The arguments are those of `mrfkit.LogPartition`, and arrays among them may be symbolic. A symbolic log-value
    that turns out to be invalid gives NaN, from which a sampler recovers.
    """
    function = LogPartition(model, allow_approximate=allow_approximate)
    return _LogPartitionOp(function)(_join_tables(function._snapshot, log_tables), _encode(function, evidence))[0]


class _NetworkOp(Op):
    """Its operands have one rank, and broadcast along all axes but the last. The first is the joined log-tables."""

    __props__ = ("function",)

    def __init__(self, function: LogPartition) -> None:
        self.function = function

    def __str__(self) -> str:
        return type(self).__name__.strip("_").removesuffix("Op")


class _LogPartitionOp(_NetworkOp):
    """From log-tables and rows of states to log Z, and to the gradient of its sum, so that one run gives both."""

    def make_node(self, tables: Any, states: Any) -> Apply:
        rank = max(tables.ndim, states.ndim)
        tables, states = (
            pt.atleast_Nd(pt.cast(tables, "float64"), n=rank),
            pt.atleast_Nd(pt.cast(states, "int32"), n=rank),
        )
        batch = (tables.sum(axis=-1) + states.sum(axis=-1)).type.shape
        return Apply(self, [tables, states], [pt.tensor(dtype="float64", shape=batch), tables.type()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        tables, states = map(np.ascontiguousarray, inputs)
        outputs[0][0], outputs[1][0] = self.function._evaluate(tables, states, tables.shape)

    def infer_shape(self, fgraph: Any, node: Apply, shapes: list[Any]) -> list[tuple[Any, ...]]:
        return [pt.broadcast_shape(*(shape[:-1] for shape in shapes), arrays_are_shapes=True), shapes[0]]

    def L_op(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        tables, states = inputs
        if not isinstance(gradients[1].type, DisconnectedType):
            return [_differentiable_once(self, 0, tables), grad_undefined(self, 1, states)]
        if tables.ndim == 1:
            return [gradients[0] * outputs[1], DisconnectedType()()]
        return [_ReweighOp(self.function)(tables, states, gradients[0][..., None], outputs[1]), DisconnectedType()()]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True, True], [False, False]]


class _ReweighOp(_NetworkOp):
    """The rows' counts summed with weights, given their sum with weights of 1."""

    def make_node(self, tables: Any, states: Any, weights: Any, sums: Any) -> Apply:
        return Apply(self, [tables, states, pt.cast(weights, "float64"), sums], [tables.type()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self.function._reweigh(*map(np.ascontiguousarray, inputs))

    def infer_shape(self, fgraph: Any, node: Apply, shapes: list[Any]) -> list[tuple[Any, ...]]:
        return [shapes[0]]

    def L_op(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        return [_differentiable_once(self, position, operand) for position, operand in enumerate(inputs)]


def _differentiable_once(op: Op, position: int, operand: Any) -> Any:
    return grad_not_implemented(op, position, operand, "log Z is differentiable once")


@_vectorize_node.register(_NetworkOp)
def _vectorize(op: _NetworkOp, node: Apply, *batched: Any) -> Apply:
    # The tables are repeated along the new axes, or their gradient would be summed over those too.
    rank = max(operand.ndim for operand in batched)
    tables, *others = aligned = [pt.atleast_Nd(operand, n=rank) for operand in batched]
    added = rank - node.inputs[0].ndim
    leading = [next((x.shape[axis] for x in aligned if not x.type.broadcastable[axis]), 1) for axis in range(added)]
    return op.make_node(pt.broadcast_to(tables, (*leading, *tuple(tables.shape)[added:])), *others)


class _MarkovNetworkRV(RandomVariable):
    __props__ = (*RandomVariable.__props__, "function", "sums_missing")
    name = "markov_network"
    signature = "(entries),(variables)->(variables)"
    dtype = "int64"
    _print_name = ("MarkovNetwork", "\\operatorname{MarkovNetwork}")

    def __init__(self, function: LogPartition, sums_missing: bool, **props: Any) -> None:
        self.function = function
        self.sums_missing = sums_missing
        super().__init__(**props)

    def rng_fn(self, random: np.random.Generator, tables: Floats, states: States, size: Any) -> States:
        batch = np.broadcast_shapes(tables.shape[:-1], states.shape[:-1]) if size is None else size
        return self.function._draw(floats(tables, "log_tables"), np.ascontiguousarray(states), random, batch)


class MarkovNetwork(Discrete):
    """Rows with a state number for each variable. Observed entries that are -1, NaN or masked are summed out.

    After the name, the arguments are those of `log_partition`. With `evidence`, the distribution is conditional on it,
    so that predictive sampling draws whatever was summed out.
    """

    rv_type = _MarkovNetworkRV

    def __new__(cls, name: str, model: Model | Session, *args: Any, observed: Any = None, **kwargs: Any) -> Any:
        if observed is not None and not isinstance(observed, Variable):
            observed = LogPartition(model)._snapshot.encode(observed)  # PyMC would impute what is NaN or masked.
        # A sampler that moves a free variable must not be let into -1.
        return super().__new__(cls, name, model, *args, observed=observed, _sums_missing=observed is not None, **kwargs)

    @classmethod
    def dist(
        cls,
        model: Model | Session,
        log_tables: Any,
        evidence: Any = None,
        *,
        allow_approximate: bool = False,
        _sums_missing: bool = True,
        **kwargs: Any,
    ) -> pt.TensorVariable:
        function = LogPartition(model, allow_approximate=allow_approximate)
        parameters = [_join_tables(function._snapshot, log_tables), _encode(function, evidence)]
        return super().dist(parameters, function=function, sums_missing=_sums_missing, **kwargs)

    @classmethod
    def rv_op(cls, *parameters: Any, function: LogPartition, sums_missing: bool, **kwargs: Any) -> pt.TensorVariable:
        return _MarkovNetworkRV(function, sums_missing)(*parameters, **kwargs)

    def support_point(rv: Any, size: Any, tables: Any, evidence: Any) -> pt.TensorVariable:
        return pt.zeros_like(rv) + pt.maximum(evidence, 0)


@_logprob.register(_MarkovNetworkRV)
def _log_probability(
    op: _MarkovNetworkRV, values: Any, rng: Any, size: Any, tables: Any, evidence: Any, **_: Any
) -> Any:
    # log P(value | evidence) = log Z(value and evidence) - log Z(evidence)
    [value] = values
    log_z = _LogPartitionOp(op.function)
    outside = (value < (UNOBSERVED if op.sums_missing else 0)) | (value >= op.function._snapshot.cardinalities)
    together = pt.where(outside | pt.eq(value, UNOBSERVED), evidence, value)
    contradicts = pt.neq(evidence, UNOBSERVED) & pt.neq(evidence, together)
    log_measure = log_z(tables, together)[0]
    impossible = (outside | contradicts).any(axis=-1) | pt.eq(log_measure, -np.inf)
    return pt.where(impossible, -np.inf, log_measure - log_z(tables, evidence)[0])


def _join_tables(snapshot: ModelSnapshot, log_tables: Any) -> pt.TensorVariable:
    parts = []
    for values, shape, what in snapshot.table_parts(log_tables):
        table = pt.as_tensor(values if _is_symbolic(values) else checked_table(values, shape, what))
        check_last_axes(table.type.shape, shape, what)
        if table.dtype.startswith("complex"):
            raise ValueError(f"{what} is not an array of real numbers: its dtype is {table.dtype}")
        batch_rank = table.ndim - len(shape)
        table = pt.specify_shape(table, (None,) * batch_rank + shape) if shape else table
        parts.append(table.reshape((*(table.shape[axis] for axis in range(batch_rank)), math.prod(shape))))
    if any(part.ndim > 1 for part in parts):
        return pt.concat_with_broadcast([pt.atleast_Nd(p, n=max(q.ndim for q in parts)) for p in parts], axis=-1)
    return pt.concatenate(parts) if parts else pt.zeros(0)


def _encode(function: LogPartition, evidence: Any) -> pt.TensorVariable:
    if not _is_symbolic(evidence):
        return pt.as_tensor(function._encode(evidence))
    numbers = pt.as_tensor(evidence)
    check_last_axes(numbers.type.shape, (len(function._snapshot.variables),), "the array of states")
    states = numbers.astype("int32")
    return pt.where(pt.isnan(numbers), UNOBSERVED, pt.where(pt.eq(states, numbers), states, NOT_A_STATE)).astype(
        "int32"
    )


def _is_symbolic(values: Any) -> bool:
    return isinstance(values, Variable) or (isinstance(values, list | tuple) and any(map(_is_symbolic, values)))
