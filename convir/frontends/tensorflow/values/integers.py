"""Fixed-point functions, written once for arrays of i64 and for the ops that compute them.

A number "with n whole bits" is held as a multiple of 2**(n - 31).
"""

from __future__ import annotations

from collections.abc import Callable
from math import exp, log, sqrt
from typing import Any, TypeAlias

from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I64
from convir.frontends.common.values.tensors import converted

Integers: TypeAlias = Any
"""An `int`, an array of i64, or a `Built`."""

LARGEST = (1 << 31) - 1


def _operator(builder: Callable[..., Operand], is_reflected: bool = False):
    def apply(left: Built, right: Built | int) -> Built:
        other = right.value if isinstance(right, Built) else build.scalar(right, left.value)
        return Built(builder(other, left.value) if is_reflected else builder(left.value, other))

    return apply


class Built:
    """A tensor of i64, whose operators build ops."""

    def __init__(self, value: Operand) -> None:
        self.value = converted(SSAValue.get(value), I64)

    __add__ = __radd__ = _operator(build.add)
    __mul__ = __rmul__ = _operator(build.mul)
    __sub__, __rsub__ = _operator(build.sub), _operator(build.sub, True)
    __lshift__, __rlshift__ = _operator(build.shift_left), _operator(build.shift_left, True)
    __rshift__ = _operator(build.shift_right)

    def clip(self, least: int, most: int) -> Built:
        return Built(build.clamp(self.value, least, most))


def times(left: Integers, right: Integers, bits: int = 31) -> Integers:
    """The product has the whole bits of both. Halves round up."""
    return left * right + (1 << bits - 1) >> bits


def halved(value: Integers, count: Integers) -> Integers:
    """Halves round away from zero."""
    if isinstance(count, int) and count <= 0:
        return value << -count
    return value + (1 << count - 1) + (value >> 63) >> count


def highest_bit(value: Integers) -> Integers:
    """The place of a positive 32-bit number's leading one."""
    place = 0
    for step in (16, 8, 4, 2, 1):
        place = place + (value >> place + step).clip(0, 1) * step
    return place


def exp_of_negative(power: Integers) -> Integers:
    """From an array with 5 whole bits to one with none."""
    quarter = 1 << 24
    fraction = power % quarter - quarter
    # Four terms of the series around -1/8.
    offset = (fraction << 5) + (1 << 28)
    square = times(offset, offset)
    higher = halved(times(square, square), 2) + times(square, offset)
    series = offset + halved(times(higher, _fixed(1 / 3)) + square, 1)
    result: Integers = _fixed(exp(-1 / 8)) + times(_fixed(exp(-1 / 8)), series)
    for bit in range(7):
        is_set = (fraction - power) // quarter >> bit & 1
        result += is_set * (times(result, _fixed(exp(-(2**bit) / 4))) - result)
    return result + (power == 0) * (LARGEST - result)


def reciprocal(value: Integers) -> tuple[Integers, Integers]:
    """Of a positive integer over its leading one, with no whole bits; and that one's place."""
    place = highest_bit(value)
    return _half_over((value << 31 - place) >> 1), place


def _half_over(half: Integers) -> Integers:
    """For a number from 1/2 to 1."""
    estimate = _fixed(48 / 17, 2) + times(half, _fixed(-32 / 17, 2))
    for _ in range(3):  # Newton's steps.
        estimate = estimate + (times(estimate, _fixed(1, 2) - times(half, estimate)) << 2)
    return (estimate << 1).clip(0, LARGEST)


def logarithm(value: Integers) -> Integers:
    """Of a number from 1 on, with 12 whole bits, to one with 5. The value is brought near 1 by a
    power of the square root of 2, where a ratio of two cubics serves."""
    half_root, root = _fixed(sqrt(0.5)), 2**0.25
    own, lowered = highest_bit(value), highest_bit(times(value, half_root))
    odd = (times(value << 30 - own, half_root) << 1).clip(0, LARGEST)
    even = (value << 30 - lowered).clip(0, LARGEST)
    near = even + (odd - even).clip(-LARGEST, 0)
    quarters = 4 * own - 75 + (4 * (lowered - own) + 2).clip(0, 2)
    mean, offset = near + _fixed(1 / root) + 1 >> 1, 2 * (near - _fixed(1 / root))
    square = times(offset, offset)
    above = times(offset, near) + times(times(offset, square), _fixed(11 / 240 * root))
    below = _fixed(2 / root - root) + offset + times(_fixed(root / 20), square)
    below = times(mean, below) + times(_fixed(root / 4), offset)
    fraction = times(halved(above, 6), _half_over(below + (1 << 31) >> 1))
    return times(quarters << 23, _fixed(log(2))) + fraction << 1


def reciprocal_root(value: Integers) -> tuple[Integers, Integers]:
    """Of an integer from 1 to 2**29: a multiplier, and how often to halve a product with it."""
    pairs = (30 - highest_bit(value) >> 1) - 1
    half, estimate = halved((value << 2 * pairs) >> 1, 1), _fixed(1, 3)
    for _ in range(5):  # Newton's steps.
        cube = times(times(estimate, estimate), estimate) << 6
        estimate = times(_fixed(1.5, 3), estimate) - times(half, cube) << 3
    root = times(estimate, _fixed(sqrt(0.5))) << (pairs - 11).clip(0, 31)
    is_more = (value - 1).clip(0, 1)
    return LARGEST + is_more * (root - LARGEST), (11 - pairs).clip(0, 31)


def _fixed(number: float, whole_bits: int = 0) -> int:
    return round(number * (1 << 31 - whole_bits))
