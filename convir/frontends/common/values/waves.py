"""The sine and the cosine, composed of arithmetic in f64."""

from __future__ import annotations

from functools import reduce
from math import factorial, pi

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F64, element_of
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.tensors import converted

# The first bits of 1 / 2pi, in pieces so short that their products with an f32 are exact.
_BITS = "28BE60D B939105 4A7F09D 5F47D4D 377036D 8A5664F 10E4107"
_PIECES = [int(piece, 16) / 16 ** (7 * at) for at, piece in enumerate(_BITS.split(), 1)]
_SERIES = [(-1) ** n * (2 * pi) ** (2 * n + 1) / factorial(2 * n + 1) for n in range(13)]


def _without_whole_turns(turns: Operand) -> Operand:
    return build.sub(turns, build.round_even(turns))


def sine(value: SSAValue, phase: float = 0) -> SSAValue:
    """`phase` is in turns."""
    if element_of(value) == F64:
        raise UnsupportedError("convir computes it only for floats of up to 32 bits")
    wide = converted(value, F64)
    turns = reduce(build.add, (_without_whole_turns(times(wide, piece)) for piece in _PIECES))
    turns = _without_whole_turns(plus(turns, phase) if phase else turns)
    square, series = build.mul(turns, turns), build.scalar(_SERIES[-1], turns)
    for coefficient in reversed(_SERIES[:-1]):
        series = plus(build.mul(series, square), coefficient)
    return converted(build.mul(series, turns).result, element_of(value))


def cosine(value: SSAValue) -> SSAValue:
    return sine(value, 0.25)
