"""The exceptions and warnings of the package. Bad input is a plain ValueError, and a time limit a TimeoutError."""

import itertools
import sys
import traceback
import warnings
from collections.abc import Iterable
from contextvars import ContextVar


class ImpossibleEvidenceError(ValueError):
    """Every assignment that agrees with the evidence has measure zero."""


class UnsupportedError(NotImplementedError):
    """The job is a valid one, but not for this backend or format."""


class TooLargeError(RuntimeError):
    """The job does not fit the memory or the time allowed."""


class MrfWarning(UserWarning):
    """An answer is approximate or has not converged, or a file could not hold all of a model."""


_BY_STATUS: dict[int, type[Exception]] = {
    1: ValueError,
    2: UnsupportedError,
    3: TooLargeError,
    4: ImpossibleEvidenceError,
    5: TimeoutError,
}


held_warnings: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)
"""While this has a list, warnings go there. Unlike `warnings.catch_warnings`, it is for one thread alone."""


def exception_for(status: int) -> type[Exception]:
    """The exception that stands for a status of the C API."""
    return _BY_STATUS.get(status, RuntimeError)


def warn_of(sentences: Iterable[str]) -> None:
    """Each warning points at the line that called into the package."""
    if (held := held_warnings.get()) is not None:
        return held.extend(sentences)
    for sentence in sentences:
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        inside = itertools.takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("mrfkit."), frames)
        warnings.warn(sentence, MrfWarning, stacklevel=1 + sum(1 for _ in inside))
