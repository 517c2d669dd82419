"""A Markov network as a NumPyro distribution."""

import copy
import math
from typing import Any

import jax
import jax.numpy as jnp
from numpyro.distributions import Distribution, constraints

from mrfkit._arrays import UNOBSERVED, with_rank
from mrfkit._log_partition import LogPartition
from mrfkit._model import Model
from mrfkit._session import Session
from mrfkit._xla import draws, log_z
from mrfkit.jax import _encode, _join_tables

_ANY_ROWS = constraints.dependent(is_discrete=False, event_dim=1)


class MarkovNetwork(Distribution):
    """Rows with a state number for each variable. `log_prob` sums out the entries that are -1 or NaN.

    The arguments are those of `mrfkit.jax.log_partition`. With `evidence`, the distribution is conditional on it, so
    that `sample` draws whatever was summed out.
    """

    # From these NumPyro finds the batch shape after a scan. The library checks the values.
    arg_constraints = {"log_tables": _ANY_ROWS, "evidence": _ANY_ROWS}
    pytree_data_fields = ("log_tables", "evidence")
    pytree_aux_fields = ("_function", "_has_gaps")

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
        self._has_gaps = True
        self.log_tables = _join_tables(self._function._snapshot, log_tables)
        self.evidence = _encode(self._function, evidence)
        batch = jnp.broadcast_shapes(self.log_tables.shape[:-1], self.evidence.shape[:-1])
        super().__init__(batch, self.evidence.shape[-1:], validate_args=validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        lowest = UNOBSERVED if self._has_gaps else 0
        return constraints.independent(
            constraints.integer_interval(lowest, self._function._snapshot.cardinalities - 1), 1
        )

    def sample(self, key: jax.Array, sample_shape: tuple[int, ...] = ()) -> jax.Array:
        samples = draws(self._function, key, self.log_tables, self.evidence, math.prod(sample_shape))
        return jnp.moveaxis(samples, -2, 0).reshape(self.shape(sample_shape))

    def log_prob(self, value: Any) -> jax.Array:
        # log P(value | evidence) = log Z(value and evidence) - log Z(evidence)
        normaliser, its_rounding = log_z(self._function, self.log_tables, self.evidence)
        if not self._has_gaps:
            return self._log_measure(value) - jnp.where(normaliser == -jnp.inf, 0, normaliser)
        states = _encode(self._function, value)
        together = jnp.where(states == UNOBSERVED, self.evidence, states)
        log_measure, rounding = log_z(self._function, self.log_tables, together)
        contradicts = ((self.evidence != UNOBSERVED) & (self.evidence != together)).any(axis=-1)
        difference = (log_measure - normaliser) + (rounding - its_rounding)
        return jnp.where(contradicts | (log_measure == -jnp.inf), -jnp.inf, difference)

    def _without_gaps(self) -> "MarkovNetwork":
        """Its `log_prob` is a sum with a term for each factor, in which `marginalize` can see the network."""
        other = copy.copy(self)
        other._has_gaps = False
        return other

    def _log_measure(self, states: jax.Array) -> jax.Array:
        firsts, scopes, strides = self._function._snapshot.entry_layout
        entries = firsts + (states[..., scopes] * strides).sum(axis=-1)
        rank = max(entries.ndim, self.log_tables.ndim)
        terms = jnp.take_along_axis(with_rank(self.log_tables, rank), with_rank(entries, rank), -1, mode="clip")
        if (weights := self._function._snapshot.factor_weights) is not None:
            terms = terms * jnp.where(terms == -jnp.inf, 1, weights)
        agrees = (self.evidence == UNOBSERVED) | (self.evidence == states)
        return terms.sum(axis=-1) + jnp.where(agrees, 0.0, -jnp.inf).sum(axis=-1)
