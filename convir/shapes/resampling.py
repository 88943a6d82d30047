"""Where each cell of a resized axis lies in the input, in exact fractions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from math import lcm
from typing import NamedTuple

_HALF = Fraction(1, 2)


class Sampling(NamedTuple):
    """Output cell `o` lies at `(o * step + offset) / unit` in the input."""

    step: int
    offset: int
    unit: int


def _half_pixel(size: int, output: int, scale: Fraction) -> tuple[Fraction, Fraction]:
    return 1 / scale, _HALF / scale - _HALF


def _centred(size: int, output: int, scale: Fraction) -> tuple[Fraction, Fraction]:
    step, offset = _half_pixel(size, output, scale)
    return step, offset + (size - output / scale) / 2


def _pytorch(size: int, output: int, scale: Fraction) -> tuple[Fraction, Fraction]:
    return _half_pixel(size, output, scale) if output > 1 else (Fraction(0), Fraction(0))


COORDINATES: Mapping[str, Callable[[int, int, Fraction], tuple[Fraction, Fraction]]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": _centred,
    "pytorch_half_pixel": _pytorch,
    "align_corners": lambda size, output, _: (Fraction(size - 1, max(output - 1, 1)), Fraction(0)),
    "asymmetric": lambda _, __, scale: (1 / scale, Fraction(0)),
    "tf_half_pixel_for_nn": lambda _, __, scale: (1 / scale, _HALF / scale),
}
"""From the input's size, the output's and the scale to the step and the first cell's place."""

NEAREST: Mapping[str, Callable[[int], int]] = {
    "round_prefer_floor": lambda unit: (unit - 1) // 2,
    "round_prefer_ceil": lambda unit: unit // 2,
    "floor": lambda _: 0,
    "ceil": lambda unit: unit - 1,
}
"""What to add to a place before dividing it by the unit and rounding down."""


def sampling(coordinates: str, size: int, output: int, scale: Fraction) -> Sampling:
    if not output:
        return Sampling(0, 0, 1)
    step, offset = COORDINATES[coordinates](size, output, scale)
    unit = lcm(step.denominator, offset.denominator)
    return Sampling(int(step * unit), int(offset * unit), unit)


def stepped_size(size: int, stepped: Sampling, border: int) -> int:
    """How many cells lie up to `border / unit` past the input's last."""
    return ((size - 1) * stepped.unit - stepped.offset + border) // stepped.step + 1
