"""A recipe with its shapes and data, as a dialect's writer takes it."""

from __future__ import annotations

from collections.abc import Sequence
from math import isqrt, prod, sqrt
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import ELEMENTS
from convir.frontends.common.writing.recipe import Recipe
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout, Shape

# Every integer up to here is exact.
_EXACT = {"bf16": 1 << 8, "f16": 1 << 11}
_LARGEST_FACTOR = 4
# Two products with any byte then fit the 16 bits in which x86 kernels add them.
_LARGEST_BYTE_WEIGHT = 7
_MAXIMUM_SPAN = 120
# A requantised result's deviation, in steps.
_REQUANTIZED_SPREAD = 40
_MULTIPLIER_BITS = 30


class Data(NamedTuple):
    values: Array
    element: str
    shape: Shape
    """As the program declares it."""


class Draft:
    """The data are small integers, and never stand for 0, so that every lost product shows."""

    def __init__(self, recipe: Recipe, conv: Conv) -> None:
        self.recipe = recipe
        self.conv = conv
        """With all sizes, and with the recipe's flaw. It is written as it is."""
        self._random = np.random.RandomState(recipe.seed)  # NumPy keeps its stream for ever.
        self._terms = prod(axis.kernel for axis in recipe.axes) * recipe.inputs
        exact = _EXACT.get(recipe.element, 1 << 24)
        self._factor = min(max(isqrt(exact // self._terms), 1), _LARGEST_FACTOR)
        self._is_byte = recipe.element.endswith("8")

    @property
    def result(self) -> Shape:
        """As the program declares it."""
        return self._declared(self.conv.result, self.conv.result_layout)

    @property
    def padded(self) -> Shape:
        """The op's own input, as the program declares it."""
        return self._declared(self.conv.input, self.conv.input_layout)

    @property
    def margins(self) -> list[tuple[int, int]]:
        """Of the pad op, for each axis of the input."""
        axes, labels = self.recipe.axes, self.conv.input_layout.axes
        return [axes[int(label)].pad_op if label.isdigit() else (0, 0) for label in labels]

    @property
    def divisor(self) -> int:
        """Brings the sums into 8 bits. It is odd, so no quotient lies at a tie."""
        product = 74 * _LARGEST_BYTE_WEIGHT if self._is_byte else self._factor**2
        return max(int(sqrt(self._terms) * product / 1.5 / _REQUANTIZED_SPREAD), 2) | 1

    @property
    def fixed_point(self) -> tuple[int, int]:
        """The multiplier and the shift that divide by `divisor`."""
        shift = _MULTIPLIER_BITS + self.divisor.bit_length()
        return (1 << shift) // self.divisor, shift

    def input(self) -> Data:
        recipe, element = self.recipe, ELEMENTS[self.recipe.element]
        shape = [size - sum(own) for size, own in zip(_known(self.conv.input), self.margins)]
        if recipe.op == "max-pool":
            # About half of the maxima are negative, which shows padding with 0 and a ReLU.
            top = 4 + _MAXIMUM_SPAN * 2 // 3 // prod(axis.kernel for axis in recipe.axes)
            top += recipe.input_zero_point or 128 * element.is_unsigned
            least = (
                max(top - _MAXIMUM_SPAN, element.least) if self._is_byte else top - _MAXIMUM_SPAN
            )
            values = self._random.randint(least, top, shape)
        elif self._is_byte:
            values = self._random.randint(element.least, element.most, shape)
            values += values >= recipe.input_zero_point
        else:
            values = self._nonzero(shape, 9 if recipe.is_pool else self._factor)
            values += recipe.input_zero_point
        declared = self._declared(shape, self.conv.input_layout)
        return _data(values, recipe.element, declared)

    def filter(self, element: str | None = None) -> Data:
        element, point = element or self.recipe.element, self.recipe.filter_zero_point
        largest = _LARGEST_BYTE_WEIGHT if self._is_byte else self._factor
        values = self._nonzero(_known(self.conv.filter), largest) + point
        return _data(np.abs(values) if element.startswith("u") else values, element)

    def bias(self, element: str) -> Data:
        values = self._nonzero(_known(self.conv.bias), 9)
        return _data(values * (self.divisor if self._is_byte else 1), element)

    def scale(self, element: str) -> Data:
        """A factor for each channel, of the result's rank. Powers of two keep products exact."""
        labels, sizes = self.conv.result_layout.axes, _known(self.conv.result)
        shape = [size if label in "Cc" else 1 for label, size in zip(labels, sizes)]
        return _data(self._random.choice((-2, -1, 2, 4), shape), element)

    def residual(self, element: str) -> Data:
        values = self._nonzero(_known(self.conv.result), 9)
        return _data(np.abs(values) if element.startswith("u") else values, element, self.result)

    def _nonzero(self, shape: Sequence[int], largest: int) -> Array:
        values = self._random.randint(-largest, largest, shape)
        return values + (values >= 0)

    def _declared(self, shape: Sequence[int | None] | None, layout: Layout) -> Shape:
        def is_unknown(label: str) -> bool:
            kind = "spatial" if label.isdigit() else "batch" if label == "N" else None
            return kind is not None and self.recipe.dynamic in (kind, "all")

        pairs = zip(layout.axes, shape or ())
        return tuple(None if is_unknown(label) else size for label, size in pairs)


def _known(shape: Shape | None) -> list[int]:
    return [size or 0 for size in shape or ()]


def _data(values: Array, element: str, shape: Shape | None = None) -> Data:
    typed = values.astype(dtype_of(ELEMENTS[element]))
    return Data(typed, element, values.shape if shape is None else shape)
