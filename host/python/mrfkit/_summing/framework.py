"""What the analysis needs of JAX or PyTensor. An array is numpy's if its values are known, and else the framework's."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrfkit._arrays import Shape
from mrfkit._log_partition import LogPartition

Array = Any
Indices = NDArray[np.intp]
Function = Callable[..., Array]


def is_known(*arrays: Array) -> bool:
    return all(isinstance(array, np.ndarray | np.generic) for array in arrays)


class Framework(ABC):
    module: Any
    """Its counterpart of numpy."""

    @property
    @abstractmethod
    def float_type(self) -> Any:
        """That of log densities."""

    @abstractmethod
    def own_shape(self, array: Array) -> Shape: ...

    @abstractmethod
    def fold(self, function: Function, *known: Array) -> Array:
        """Applies one of the framework's functions now."""

    @abstractmethod
    def vectorized(self, function: Function, cores: Sequence[Shape], result: Shape) -> Function:
        """The function, over leading axes that broadcast."""

    @abstractmethod
    def guarded(self, array: Array) -> Array:
        """The same values, but a derivative that is not finite becomes 0 as it passes.

        A state that is impossible has a weight of 0 and often an infinite derivative. Their product must not spread.
        """

    @abstractmethod
    def without_gradient(self, array: Array) -> Array: ...

    @abstractmethod
    def add_columns(self, array: Array, targets: Indices, count: int) -> Array:
        """A matrix with `count` columns, to which those of the array are added."""

    @abstractmethod
    def log_z(self, function: LogPartition, tables: Array) -> Array: ...

    def xp(self, *arrays: Array) -> Any:
        return np if is_known(*arrays) else self.module

    def shape(self, array: Array) -> Shape:
        return np.shape(array) if is_known(array) else self.own_shape(array)

    def apply(self, function: Function, *arrays: Array) -> Array:
        return self.fold(function, *arrays) if is_known(*arrays) else function(*arrays)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return array if self.shape(array) == shape else self.xp(array).broadcast_to(array, shape)

    def flat(self, array: Array) -> Array:
        return self.reshape(array, (math.prod(self.shape(array)),))

    def reshape(self, array: Array, shape: Shape) -> Array:
        return array if self.shape(array) == shape else array.reshape(shape)

    def peaks(self, array: Array) -> Array:
        """The greatest entry of each column, or 0 if that is infinite. It is a constant to the gradient."""
        xp = self.xp(array)
        peaks = xp.max(array if is_known(array) else self.without_gradient(array), axis=0, keepdims=True)
        return xp.where(xp.isinf(peaks), xp.zeros_like(peaks), peaks)

    def take(self, array: Array, indices: Indices) -> Array:
        """Elements by their numbers in C order. A range is a slice, whose gradient costs far less than a scatter."""
        if is_known(array):
            return np.asarray(array).flat[indices]
        first, whole = int(indices.min()), math.prod(self.shape(array))
        steps = [indices.take(min(1, length - 1), axis).flat[0] for axis, length in enumerate(indices.shape)]
        for axes in (np.arange(indices.ndim), np.argsort(steps)[::-1]):
            ordered = indices.transpose(axes)
            if np.array_equal(ordered.ravel(), np.arange(first, first + indices.size)):
                run = array if indices.size == whole else self.flat(array)[first : first + indices.size]
                run = self.reshape(run, ordered.shape)
                return run if (np.diff(axes) > 0).all() else run.transpose(np.argsort(axes).tolist())
        return self.flat(array)[indices.ravel()].reshape(indices.shape)

    def sum_into(self, array: Array, targets: Indices, count: int) -> Array:
        """As `add_columns`, where the array may have one column that stands for all. So may the result."""
        rows, columns = self.shape(array)
        if np.array_equal(np.sort(targets) if columns == 1 else targets, np.arange(count)):
            return array
        array = self.broadcast(array, (rows, len(targets)))
        if count == 1:
            return array.sum(axis=1, keepdims=True)
        if not is_known(array):
            return self.add_columns(array, targets, count)
        sums = np.zeros((rows, count), array.dtype)
        np.add.at(sums.T, targets, array.T)
        return sums
