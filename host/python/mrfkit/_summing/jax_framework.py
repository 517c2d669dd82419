"""JAX, as the analysis uses it."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from mrfkit._arrays import UNOBSERVED, Shape
from mrfkit._log_partition import LogPartition
from mrfkit._summing.framework import Array, Framework, Function, Indices
from mrfkit._xla import log_z


def _without_nan(values: Array) -> Array:
    return jnp.where(jnp.isnan(values), 0, values)


# It counts as linear, and as its own transpose, so that it serves forward and reverse mode alike.
_without_nan_p = Primitive("mrfkit_without_nan")
_without_nan_p.def_impl(_without_nan)
_without_nan_p.def_abstract_eval(lambda values: values)
mlir.register_lowering(_without_nan_p, mlir.lower_fun(_without_nan, multiple_results=False))
batching.defvectorized(_without_nan_p)
ad.deflinear(_without_nan_p, lambda cotangent: [_without_nan_p.bind(cotangent)])

_guarded = jax.custom_jvp(lambda values: values)
_guarded.defjvp(lambda values, tangents: (_guarded(*values), _without_nan_p.bind(*tangents)))


def is_key(dtype: Any) -> bool:
    return bool(jnp.issubdtype(dtype, jax.dtypes.extended))


def as_known(value: Array) -> Array:
    """In numpy, if it can be."""
    stays = isinstance(value, jax.core.Tracer) or (isinstance(value, jax.Array) and is_key(value.dtype))
    return value if stays else np.asarray(value)


class JaxFramework(Framework):
    module = jnp

    @property
    def float_type(self) -> Any:
        return jnp.result_type(float)

    def own_shape(self, array: Array) -> Shape:
        return tuple(array.shape)

    def fold(self, function: Function, *known: Array) -> Array:
        with jax.ensure_compile_time_eval():
            return jax.tree.map(as_known, function(*known))

    def vectorized(self, function: Function, cores: Sequence[Shape], result: Shape) -> Function:
        *given, made = ("(" + ",".join(f"n{length}" for length in core) + ")" for core in (*cores, result))
        vectorized: Function = jnp.vectorize(function, signature=f"{','.join(given)}->{made}")
        return vectorized

    def guarded(self, array: Array) -> Array:
        return _guarded(array) if jnp.issubdtype(array.dtype, jnp.floating) else array

    def without_gradient(self, array: Array) -> Array:
        return jax.lax.stop_gradient(array)

    def add_columns(self, array: Array, targets: Indices, count: int) -> Array:
        return jnp.zeros((len(array), count), array.dtype).at[:, targets].add(array)

    def log_sum_exp(self, array: Array) -> Array:
        return jax.nn.logsumexp(array, axis=0)

    def log_z(self, function: LogPartition, tables: Array) -> Array:
        return log_z(function, jnp.asarray(tables), jnp.full(len(function._snapshot.variables), UNOBSERVED, jnp.int32))[
            0
        ]


JAX = JaxFramework()
