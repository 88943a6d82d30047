"""Transcendental functions of f32, in instructions that work on scalars and vectors alike.

Each polynomial is fitted here. The functions of f64 are the C library's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from convir.native.llvm.writer import I32, Type, Value, Writer, literal

_LN2 = math.log(2)
_ROUNDER, _DOUBLE_ROUNDER = 1.5 * 2**23, 1.5 * 2**52
"""Adding one leaves the nearest integer in the low bits, and is defined for NaN."""
_ERF_SATURATES, _ERFC_VANISHES, _TANH_SATURATES = 4.0, 10.25, 10.0
"""From here on they round to 1 or 0."""
_LARGEST_ANGLE = 2.0**23
"""Its multiple of pi is still exact in two parts."""


def call(out: Writer, name: str, operands: Sequence[Value]) -> Value:
    """`name` is one of `FUNCTIONS`."""
    if operands[0].type.element == "float" or name == "math.log1p":
        return FUNCTIONS[name](out, *operands)
    return _call_by_lane(out, "pow" if name == "math.powf" else name.split(".")[1], operands)


@dataclass(frozen=True)
class _Fit:
    """A polynomial with the least weighted squares of relative error at Chebyshev's points."""

    function: Callable[[float], float]
    low: float
    high: float
    terms: int
    weight: Callable[[float], float] = lambda _: 1


@cache
def _coefficients(fit: _Fit) -> list[float]:
    """The lowest power comes first."""
    count = 8 * fit.terms
    cosines = np.cos(np.pi * (np.arange(count) + 0.5) / count)
    points = fit.low + (fit.high - fit.low) * (1 + cosines) / 2
    values, weights = (
        np.array([*map(each, points.tolist())]) for each in (fit.function, fit.weight)
    )
    rows = np.vander(points, fit.terms, increasing=True) * (weights / values)[:, None]
    scales = np.abs(rows).max(0)
    basis, triangle = np.linalg.qr(np.asarray(rows / scales, np.float64))
    return (np.linalg.solve(triangle, basis.T @ weights) / scales).tolist()


_EXPM1 = _Fit(lambda r: (math.expm1(r) - r) / r**2, -0.35, 0.35, 5, abs)
_LOG = _Fit(lambda f: (math.log1p(f) - f) / f**2, -0.293, 0.415, 9, abs)
_ERF = _Fit(
    lambda x: math.log(math.erfc(x)) / x,
    0,
    _ERF_SATURATES,
    10,
    lambda x: -math.log(math.erfc(x)) * math.erfc(x) / math.erf(x),
)
_ERFC = _Fit(
    lambda u: math.erfc(x := 2 / (u + 0.5) - 2) * math.exp(x * x) / (u + 0.5),
    1 / (1 + _ERFC_VANISHES / 2) - 0.5,
    0.5,
    11,
)
_DOUBLE_LOG2 = _Fit(lambda f: math.log1p(f) / f / _LN2, -0.293, 0.415, 15)
_DOUBLE_EXP2 = _Fit(lambda r: 2**r, -0.5, 0.5, 9)
_DOUBLE_SINE = _Fit(lambda square: math.sin(square**0.5) / square**0.5, 0, 2.5, 6)


def _exp(out: Writer, x: Value, *, less_one: bool = False) -> Value:
    """exp(x) = 2^n exp(x - n ln 2)."""
    x = _at_most(out, out.select(out.compare("olt", x, -104.0), -104.0, x), 89.0)
    rounder = _ROUNDER + 2 * 127
    rounded = _fma(out, x, 1 / _LN2, rounder)
    n, head = out.binary("fsub", rounded, rounder), 0.693359375
    rest = _fma(out, n, head - _LN2, _fma(out, n, -head, x))
    slope = _fma(out, _polynomial(out, rest, _EXPM1), rest, 1)
    power = _fma(out, slope, rest, 1)
    if x.type.held_lanes == 16 and out.cpu.has(["avx512f"]):
        every_lane, usual_rounding = literal(Type("i16"), -1), literal(I32, 4)
        scale = "llvm.x86.avx512.mask.scalef.ps.512"
        power = out.call(x.type, scale, power, n, power, every_lane, usual_rounding)
    else:  # 2^n comes in two factors, as it may be no normal number itself.
        half = out.binary("lshr", _bits(out, rounded), 1)
        for part in (half, out.binary("sub", _bits(out, rounded), half)):
            power = out.binary("fmul", power, _power_of_two(out, part))
    if not less_one:
        return power
    near_zero = out.compare("oeq", n, 0)
    return out.select(near_zero, out.binary("fmul", slope, x), out.binary("fsub", power, 1))


def _one_less_exp(out: Writer, x: Value) -> Value:
    """For x from -80 to 0. Where ln 2 would need more digits, the power hardly counts."""
    rounder = _ROUNDER + 127
    rounded = _fma(out, x, 1 / _LN2, rounder)
    rest = _fma(out, out.binary("fsub", rounded, rounder), -_LN2, x)
    growth = _fma(out, out.binary("fmul", rest, rest), _polynomial(out, rest, _EXPM1), rest)
    scale = _power_of_two(out, _bits(out, rounded))
    whole = out.binary("fsub", literal(x.type, 1), scale)
    return _fma(out, out.value(x.type, f"fneg {scale}"), growth, whole)


def _erf(out: Writer, x: Value) -> Value:
    """Above 0 it is 1 - exp(x p(x))."""
    size = _at_most(out, out.intrinsic("fabs", x), _ERF_SATURATES)
    exponent = out.binary("fmul", size, _polynomial(out, size, _ERF))
    return out.intrinsic("copysign", _one_less_exp(out, exponent), x)


def _tanh(out: Writer, x: Value) -> Value:
    """Above 0 it is m / (2 - m) for m = 1 - exp(-2x)."""
    size = _at_most(out, out.intrinsic("fabs", x), _TANH_SATURATES)
    m = _one_less_exp(out, out.binary("fmul", size, -2))
    ratio = out.binary("fdiv", m, out.binary("fsub", literal(x.type, 2), m))
    return out.intrinsic("copysign", ratio, x)


def _erfc(out: Writer, x: Value) -> Value:
    """Above 0 it is exp(-x^2) t p(t - 1/2) for t = 1 / (1 + x/2)."""
    size = _at_most(out, out.intrinsic("fabs", x), _ERFC_VANISHES)
    t = out.binary("fdiv", literal(x.type, 1), _fma(out, size, 0.5, 1))
    tail = out.binary("fmul", t, _polynomial(out, out.binary("fsub", t, 0.5), _ERFC))
    # The power would magnify the rounding of a square, and that of the first 12 bits is exact.
    head = _float(out, out.binary("and", _bits(out, size), -4096))
    rest = out.binary("fmul", out.binary("fsub", head, size), out.binary("fadd", head, size))
    for exponent in (rest, out.binary("fmul", head, out.binary("fmul", head, -1))):
        tail = out.binary("fmul", tail, _exp(out, exponent))
    return out.select(out.compare("olt", x, 0), out.binary("fsub", literal(x.type, 2), tail), tail)


def _split(out: Writer, x: Value) -> tuple[Value, Value]:
    """n and f, such that a positive x is 2^n (1 + f), and 1 + f is within a factor sqrt(2) of 1."""
    tiny, least = out.compare("olt", x, 2.0**-126), int(np.float32(0.5**0.5).view(np.int32))
    # Only the tiny ones are multiplied, as the processor is slow on them.
    normal = out.binary("fmul", x, out.select(tiny, 2.0**24, literal(x.type, 1)))
    above = out.binary("sub", _bits(out, normal), least)
    n = out.cast("sitofp", out.binary("ashr", above, 23), "float")
    near_one = _float(out, out.binary("add", out.binary("and", above, (1 << 23) - 1), least))
    return out.select(tiny, out.binary("fsub", n, 24), n), out.binary("fsub", near_one, 1)


def _with_ends_of_log(out: Writer, x: Value, logarithm: Value) -> Value:
    """Puts in the logarithms of what is not positive and finite."""
    logarithm = out.select(out.compare("oeq", x, math.inf), math.inf, logarithm)
    logarithm = out.select(out.compare("ult", x, 0), math.nan, logarithm)
    return out.select(out.compare("oeq", x, 0), -math.inf, logarithm)


def _log(out: Writer, x: Value) -> Value:
    (n, f), head = _split(out, x), 0.693359375
    small = out.binary("fmul", out.binary("fmul", f, f), _polynomial(out, f, _LOG))
    rest = out.binary("fadd", _fma(out, n, _LN2 - head, small), f)
    return _with_ends_of_log(out, x, _fma(out, n, head, rest))


def _log1p(out: Writer, x: Value) -> Value:
    """Adds what rounding took from 1 + x. The C library's own takes three times as long."""
    rounded = out.binary("fadd", x, 1)
    logarithm = call(out, "math.log", [rounded])
    lost = out.binary("fdiv", out.binary("fsub", x, out.binary("fsub", rounded, 1)), rounded)
    total = out.select(
        out.compare("uno", lost, lost), logarithm, out.binary("fadd", logarithm, lost)
    )
    return out.select(out.compare("oeq", rounded, 1), x, total)


def _pow(out: Writer, x: Value, y: Value) -> Value:
    """2^(y log2 |x|) in f64, so that a power that f32 can hold is exact. The signs are C's."""
    size = out.intrinsic("fabs", x)
    n, f = _split(out, size)
    n, f, wide = (
        out.cast("fpext", each, "double") for each in (_with_ends_of_log(out, size, n), f, y)
    )
    exponent = out.binary("fmul", wide, _fma(out, f, _polynomial(out, f, _DOUBLE_LOG2), n))
    exponent = _at_most(out, out.select(out.compare("olt", exponent, -160), -160, exponent), 160)
    rounder = _DOUBLE_ROUNDER + 1023
    rounded = out.binary("fadd", exponent, rounder)
    rest = out.binary("fsub", exponent, out.binary("fsub", rounded, rounder))
    scale = _power_of_two(out, _bits(out, rounded))
    power = out.binary("fmul", _polynomial(out, rest, _DOUBLE_EXP2), scale)
    power = out.cast("fptrunc", power, "float")
    power = out.select(
        out.binary("or", out.compare("oeq", size, 1), out.compare("oeq", y, 0)), 1, power
    )
    # From 2^24 on every f32 is even, and a NaN is as good as a fraction.
    count = out.select(out.compare("ogt", count := out.intrinsic("fabs", y), 2.0**24), 0, count)
    whole = out.cast("fptosi", out.select(out.compare("uno", y, y), 0, count), "i32")
    fraction = out.compare("une", out.cast("sitofp", whole, "float"), count)
    odd = out.select(fraction, 0, out.binary("shl", whole, 31))
    signed = _float(out, out.binary("or", _bits(out, power), out.binary("and", odd, _bits(out, x))))
    negative = out.binary("and", out.compare("olt", x, 0), out.compare("ogt", x, -math.inf))
    return out.select(out.binary("and", negative, fraction), math.nan, signed)


def _wave(name: str, phase: float, out: Writer, x: Value) -> Value:
    """sin(x + phase pi), reduced in f64 by n pi. Huge angles are left to the C library."""
    wide = out.cast("fpext", x, "double")
    rounded = out.binary("fadd", _fma(out, wide, 1 / math.pi, phase), _DOUBLE_ROUNDER)
    n = out.binary("fsub", out.binary("fsub", rounded, _DOUBLE_ROUNDER), phase)
    head = math.floor(math.pi * 2**26) / 2**26
    # The sine of f64's pi is what it lacks.
    rest = _fma(out, n, head - math.pi - math.sin(math.pi), _fma(out, n, -head, wide))
    sine = out.binary("fmul", rest, _polynomial(out, out.binary("fmul", rest, rest), _DOUBLE_SINE))
    signed = out.binary("xor", _bits(out, sine), out.binary("shl", _bits(out, rounded), 63))
    near = out.cast("fptrunc", _float(out, signed), "float")
    huge = out.compare("ogt", out.intrinsic("fabs", x), _LARGEST_ANGLE)
    huge = out.value(huge.type, f"freeze {huge}")  # Spare lanes are undefined.
    is_needed = out.compare("ne", out.bitcast(huge, Type(f"i{x.type.held_lanes}")), 0)
    before, library, after = out.block, out.fresh("library"), out.fresh("after")
    out.do(f"br {is_needed}, label %{library}, label %{after}")
    out.begin(library)
    far = out.select(huge, _call_by_lane(out, name, [x]), near)
    out.do(f"br label %{after}")
    out.begin(after)
    return out.value(x.type, f"phi {x.type} [{near.name}, %{before}], [{far.name}, %{library}]")


FUNCTIONS: Mapping[str, Callable[..., Value]] = {
    "math.exp": _exp,
    "math.expm1": partial(_exp, less_one=True),
    "math.erf": _erf,
    "math.erfc": _erfc,
    "math.tanh": _tanh,
    "math.log": _log,
    "math.log1p": _log1p,
    "math.powf": _pow,
    "math.sin": partial(_wave, "sin", 0),
    "math.cos": partial(_wave, "cos", 0.5),
}


def _polynomial(out: Writer, x: Value, fit: _Fit) -> Value:
    *lower, highest = _coefficients(fit)
    total = _number(x.type, highest)
    for coefficient in reversed(lower):
        total = _fma(out, total, x, coefficient)
    return total


def _fma(out: Writer, first: Value, *others: Value | float) -> Value:
    rest = (each if isinstance(each, Value) else _number(first.type, each) for each in others)
    return out.intrinsic("fmuladd", first, *rest)


def _number(type_: Type, number: float) -> Value:
    return literal(type_, float(np.float32(number)) if type_.bits == 32 else number)


def _at_most(out: Writer, x: Value, bound: float) -> Value:
    """NaN stays NaN."""
    return out.select(out.compare("ogt", x, bound), bound, x)


def _bits(out: Writer, x: Value) -> Value:
    return out.cast("bitcast", x, f"i{x.type.bits}")


def _float(out: Writer, bits: Value) -> Value:
    return out.cast("bitcast", bits, "float" if bits.type.bits == 32 else "double")


def _power_of_two(out: Writer, biased: Value) -> Value:
    """From the low bits of an integer."""
    return _float(out, out.binary("shl", biased, 23 if biased.type.bits == 32 else 52))


def _call_by_lane(out: Writer, function: str, operands: Sequence[Value]) -> Value:
    type_ = operands[0].type
    scalar = Type(type_.element)
    function += "f" if type_.element == "float" else ""
    if type_.lanes is None:
        return out.call(scalar, function, *operands)
    result = Value(type_, "poison")
    for lane in (literal(I32, lane) for lane in range(type_.lanes)):
        arguments = [out.value(scalar, f"extractelement {each}, {lane}") for each in operands]
        number = out.call(scalar, function, *arguments)
        result = out.value(type_, f"insertelement {result}, {number}, {lane}")
    return result
