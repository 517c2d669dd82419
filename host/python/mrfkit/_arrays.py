"""From the values that users bring to those that the library takes."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mrfkit import _core

Floats = NDArray[np.float64]
States = NDArray[np.int32]
Shape = tuple[int, ...]

UNOBSERVED = -1
NOT_A_STATE = -2
"""What compiled code makes of a number such as 0.5, so that the library refuses it."""


def whole(value: int, what: str, least: int = 0, bits: int = 64) -> int:
    number = operator.index(value)
    if number < least or number >> bits:
        raise ValueError(f"{what} is {number}; it must be at least {least}, and below 2**{bits}")
    return number


def positive_or_unset(value: float | None, what: str) -> float:
    """The library takes 0 for what is not set, so a 0 from the user must not reach it."""
    if value is not None and not value > 0:
        raise ValueError(f"{what} is {value}; it must be above 0, or None")
    return 0 if value is None else float(value)


def floats(values: ArrayLike, what: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cSUMm":
            raise ValueError(f"its dtype is {array.dtype}")
        return np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} is not an array of real numbers: {error}") from None


def sample_weights(given: ArrayLike | None, count: int, things: str) -> Floats:
    weights = np.ones(count) if given is None else floats(given, "sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and there are {count} {things}")
    return weights


def check_log_values(log_values: Floats, what: str) -> None:
    allowed = (np.abs(log_values) <= _core.MAX_LOG_VALUE) | (log_values == -math.inf)
    _require(allowed, log_values, what, "a log-value is -inf, or within ±1e9")


def check_adapter_log_values(log_values: Floats, what: str) -> None:
    """An adapter also takes -1e30 and the like."""
    _require(log_values <= _core.MAX_LOG_VALUE, log_values, what, "a log-value is at most 1e9")


def _require(allowed: NDArray[np.bool_], values: Floats, what: str, rule: str) -> None:
    if not allowed.all():
        place = [int(index) for index in np.argwhere(~allowed)[0]]
        value = values[tuple(place)]
        raise ValueError(f"{what} has {'NaN' if np.isnan(value) else value} at {place}; {rule}")


def check_direction(values: Floats, what: str) -> None:
    if not (np.abs(values) <= _core.MAX_DIRECTION).all():
        raise ValueError(f"{what} has a value that is NaN, or not within ±{_core.MAX_DIRECTION:g}")


def check_last_axes(shape: tuple[int | None, ...], wanted: Shape, what: str) -> None:
    """Any axes before those are a batch. None is a length that is not known yet."""
    last = shape[len(shape) - len(wanted) :]
    if len(shape) < len(wanted) or any(have not in (None, want) for have, want in zip(last, wanted, strict=True)):
        raise ValueError(f"{what} has the shape {shape}, and the model needs {wanted}")


def with_rank(array: Any, rank: int) -> Any:
    """Adds leading axes of length 1, to an array of numpy or of JAX."""
    return array.reshape((1,) * (rank - array.ndim) + array.shape)


def batch_of(*operands: Any) -> Shape:
    """What all their axes but the last broadcast to."""
    return np.broadcast_shapes(*(operand.shape[:-1] for operand in operands))
