"""JAX, as the analysis uses it."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from mrfkit._arrays import UNOBSERVED, Shape
from mrfkit._log_partition import LogPartition
from mrfkit._summing.framework import Array, Framework, Function, Indices
from mrfkit._xla import guarded, log_z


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
        return guarded(array) if jnp.issubdtype(array.dtype, jnp.floating) else array

    def without_gradient(self, array: Array) -> Array:
        return jax.lax.stop_gradient(array)

    def add_columns(self, array: Array, targets: Indices, count: int) -> Array:
        return jnp.zeros((len(array), count), array.dtype).at[:, targets].add(array)

    def log_z(self, function: LogPartition, tables: Array) -> Array:
        unobserved = jnp.full(len(function._snapshot.variables), UNOBSERVED, jnp.int32)
        return log_z(function, jnp.asarray(tables), unobserved)[0]


JAX = JaxFramework()
