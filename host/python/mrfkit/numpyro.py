"""A Markov network as a NumPyro distribution."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from numpyro.distributions import Distribution, constraints

from mrfkit._arrays import UNOBSERVED
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._xla import draws, log_z
from mrfkit.jax import _encode, _join_tables

__all__ = ["MarkovNetwork"]


class MarkovNetwork(Distribution):
    """Rows with a state number for each variable. `log_prob` sums out the entries that are -1 or NaN.

    The arguments are those of `mrfkit.jax.log_partition`. With `evidence`, the distribution is conditional on it, so
    that `sample` draws whatever was summed out.
    """

    arg_constraints: dict[str, Any] = {}
    pytree_data_fields = ("log_tables", "evidence")
    pytree_aux_fields = ("_function",)

    def __init__(
        self,
        model: Model | Session,
        log_tables: Any,
        evidence: Any = None,
        *,
        allow_approximate: bool = False,
        validate_args: bool | None = None,
    ) -> None:
        self._function = LogPartition(model, allow_approximate=allow_approximate)
        self.log_tables = _join_tables(self._function._snapshot, log_tables)
        self.evidence = _encode(self._function, evidence)
        batch = jnp.broadcast_shapes(self.log_tables.shape[:-1], self.evidence.shape[:-1])
        super().__init__(batch, self.evidence.shape[-1:], validate_args=validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        return constraints.independent(
            constraints.integer_interval(UNOBSERVED, self._function._snapshot.cardinalities - 1), 1
        )

    def sample(self, key: jax.Array, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        samples = draws(self._function, key, self.log_tables, self.evidence, math.prod(sample_shape))
        return jnp.moveaxis(samples, -2, 0).reshape(self.shape(sample_shape))

    def log_prob(self, value: Any) -> jax.Array:
        # log P(value | evidence) = log Z(value and evidence) - log Z(evidence)
        states = _encode(self._function, value)
        together = jnp.where(states == UNOBSERVED, self.evidence, states)
        log_measure = log_z(self._function, self.log_tables, together)
        contradicts = ((self.evidence != UNOBSERVED) & (self.evidence != together)).any(axis=-1)
        normaliser = log_z(self._function, self.log_tables, self.evidence)
        return jnp.where(contradicts | (log_measure == -jnp.inf), -jnp.inf, log_measure - normaliser)
