"""A linear-chain CRF as a PyTorch layer."""

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor

from mrfkit import _torch_operators as operators
from mrfkit._arrays import UNOBSERVED, whole
from mrfkit._core import SKIPPED
from mrfkit._schemes import scheme_rules
from mrfkit._torch_operators import CHAIN_LIKELIHOODS_NUMBER, CHAINS_NUMBER

_REDUCTIONS = ("none", "sum", "mean", "token_mean")


class CRF(torch.nn.Module):
    """The last layer of a tagger. It has the arguments, the results and the parameters of pytorch-crf's class.

    `emissions` are (steps, batch, num_tags), or with `batch_first` (batch, steps, num_tags). `tags` and `mask` lack the
    last axis. A step whose mask is 0 is skipped, wherever it is. `allowed[i, j]` says whether tag j may follow tag i,
    and `allowed_starts` and `allowed_ends` whether a tag may come first or last.

    The work is on the CPU, in double precision. Tensors from another device are copied there and back.
    """

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        allowed: Any = None,
        allowed_starts: Any = None,
        allowed_ends: Any = None,
    ) -> None:
        super().__init__()
        self.num_tags, self.batch_first = whole(num_tags, "num_tags", 1, 14), batch_first
        self.start_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.end_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.transitions = torch.nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()
        rules = {"allowed_starts": allowed_starts, "allowed_ends": allowed_ends, "allowed": allowed}
        parts = [
            _flags(name, given, own.shape) for (name, given), own in zip(rules.items(), self._scores(), strict=True)
        ]
        # No buffer, so that a state_dict is pytorch-crf's, and loaders that build a model with empty buffers keep it.
        self._is_forbidden = None if all(given is None for given in rules.values()) else ~torch.cat(parts)

    @classmethod
    def for_scheme(cls, labels: Sequence[str], batch_first: bool = False) -> Self:
        """A layer that allows only whole chunks. `labels` are the names of the tags, in BIO, BIOES or BILOU."""
        allowed, starts, ends = scheme_rules(list(labels))
        return cls(len(starts), batch_first, allowed=allowed, allowed_starts=starts, allowed_ends=ends)

    def reset_parameters(self) -> None:
        for scores in self._scores():
            torch.nn.init.uniform_(scores, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum") -> Tensor:
        """The log-likelihood of the tags. One that is negative, such as -100, is unknown and summed out.

        `reduction` is "none", "sum", "mean" over the sequences, or "token_mean" over the steps that are not masked.
        """
        if reduction not in _REDUCTIONS:
            raise ValueError(f"reduction is {reduction!r}; it must be one of {', '.join(_REDUCTIONS)}")
        if tags.is_floating_point():
            raise TypeError(f"tags are whole numbers, and these have the type {tags.dtype}")
        tables, free = self._operands(emissions, mask)
        given = torch.where(
            free == SKIPPED, free, self._by_sequence(tags, emissions, "tags").long().clamp(UNOBSERVED, 2**30).int()
        )
        values = operators.log_partition(tables, given, CHAIN_LIKELIHOODS_NUMBER)
        if reduction != "none":
            count = (free != SKIPPED).sum().clamp(min=1) if reduction == "token_mean" else len(values)
            values = values.sum() if reduction == "sum" else values.sum() / count
        return self._like(values, emissions)

    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """The probability of each tag at each step, shaped like the emissions. A masked step has zeros.

        A sequence with no path has NaN.
        """
        tables, free = self._operands(emissions, mask)
        counts = operators.counts(tables, free, CHAINS_NUMBER)
        chances = counts[:, : free.shape[1] * self.num_tags].unflatten(1, (free.shape[1], self.num_tags))
        chances = torch.where(counts.sum(1)[:, None, None].eq(0) & (free != SKIPPED)[..., None], math.nan, chances)
        return self._like(chances if self.batch_first else chances.transpose(0, 1), emissions)

    @torch.compiler.disable
    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor | None = None, *, best_count: int | None = None) -> list[Any]:
        """For each sequence, a list of the best tags of the steps that are not masked.

        With `best_count`, each sequence has a list of up to that many such lists, the best first.
        """
        tables, free = self._operands(emissions, mask)
        count = 1 if best_count is None else whole(best_count, "best_count", 1, 31)
        results: list[Any] = []
        for paths, length in zip(
            operators.decode(tables, free, count).tolist(), (free != SKIPPED).sum(1).tolist(), strict=True
        ):
            is_whole = length == free.shape[1]
            found = [
                path if is_whole else [tag for tag in path if tag >= 0]
                for path in paths
                if any(tag >= 0 for tag in path)
            ]
            if length > 0 and not found:
                raise ValueError(
                    f"sequence {len(results)} has no path: a score is NaN or above 1e9, or all are forbidden"
                )
            results.append((found or [[]])[0 if best_count is None else slice(None)])
        return results

    def _scores(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.start_transitions, self.end_transitions, self.transitions

    def _operands(self, emissions: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The log-tables of each sequence, and states that fix no tag."""
        if emissions.ndim != 3 or emissions.shape[2] != self.num_tags:
            shape = tuple(emissions.shape)
            raise ValueError(f"emissions have the shape {shape}, and need three axes, the last of {self.num_tags} tags")
        rows = (emissions if self.batch_first else emissions.transpose(0, 1)).cpu()
        shared = torch.cat([scores.flatten().cpu().double() for scores in self._scores()])
        if self._is_forbidden is not None:
            shared = shared.masked_fill(self._is_forbidden, -math.inf)
        free = torch.full(rows.shape[:2], UNOBSERVED, dtype=torch.int32, device="cpu")
        if mask is not None:
            free = free.masked_fill(self._by_sequence(mask, emissions, "mask") == 0, SKIPPED)
        return torch.cat([rows.flatten(1), shared.expand(len(rows), -1)], 1), free

    def _by_sequence(self, steps: Tensor, emissions: Tensor, what: str) -> Tensor:
        if steps.shape != emissions.shape[:2]:
            raise ValueError(
                f"the shape of {what} is {tuple(steps.shape)}, and the emissions need {tuple(emissions.shape[:2])}"
            )
        return (steps if self.batch_first else steps.T).cpu()

    def _like(self, values: Tensor, emissions: Tensor) -> Tensor:
        return values.to(torch.promote_types(emissions.dtype, self.transitions.dtype)).to(emissions.device)


def _flags(what: str, given: Any, shape: Any) -> Tensor:
    flags = torch.ones(shape, dtype=torch.bool, device="cpu") if given is None else torch.as_tensor(given, device="cpu")
    if flags.shape != shape or flags.dtype != torch.bool:
        raise ValueError(
            f"{what} must be booleans of the shape {tuple(shape)}; it is {flags.dtype}, {tuple(flags.shape)}"
        )
    return flags.flatten()
