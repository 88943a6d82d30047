"""The arith and math ops that `codegen` and the kernels write.

They work on scalars and vectors alike. No two of them are contracted.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    BFloat16Type,
    DenseIntOrFPElementsAttr,
    Float16Type,
    Float32Type,
    Float64Type,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    VectorType,
)
from xdsl.ir import Attribute, Operation

from convir._errors import UnsupportedError
from convir.codegen.sums import may_reorder
from convir.native.kernels.ops import VectorCmpfOp, VectorCmpiOp
from convir.native.llvm import halves
from convir.native.llvm.writer import I32, Type, Value, Writer, literal

_ELEMENTS: dict[type[Attribute], str] = {
    IndexType: "i64",
    Float16Type: "i16",
    BFloat16Type: "i16",
    Float32Type: "float",
    Float64Type: "double",
}
_INSTRUCTIONS = {
    "arith.addi": "add",
    "arith.subi": "sub",
    "arith.muli": "mul",
    "arith.divsi": "sdiv",
    "arith.divui": "udiv",
    "arith.remsi": "srem",
    "arith.remui": "urem",
    "arith.andi": "and",
    "arith.ori": "or",
    "arith.xori": "xor",
    "arith.shli": "shl",
    "arith.shrsi": "ashr",
    "arith.shrui": "lshr",
    "arith.addf": "fadd",
    "arith.subf": "fsub",
    "arith.mulf": "fmul",
    "arith.divf": "fdiv",
}
_INTRINSICS = {
    "arith.minsi": "smin",
    "arith.maxsi": "smax",
    "arith.minui": "umin",
    "arith.maxui": "umax",
    "arith.minimumf": "minimum",
    "arith.maximumf": "maximum",
    "math.absf": "fabs",
    "math.ceil": "ceil",
    "math.floor": "floor",
    # The same under the default rounding mode, and unlike `roundeven` in every C library.
    "math.roundeven": "rint",
    "math.sqrt": "sqrt",
    # Two instructions where the CPU has no fused one, and not a call.
    "vector.fma": "fmuladd",
}
_C_FUNCTIONS = {
    "math.powf": "pow",
    **{f"math.{name}": name for name in ("erf", "erfc", "exp", "expm1", "log", "tanh")},
    **{f"math.{name}": name for name in ("sin", "cos")},
}
_CASTS = {
    "arith.extf": "fpext",
    "arith.truncf": "fptrunc",
    "arith.extsi": "sext",
    "arith.extui": "zext",
    "arith.trunci": "trunc",
    "arith.sitofp": "sitofp",
    "arith.uitofp": "uitofp",
    "arith.fptosi": "fptosi",
}
_ERFC_VANISHES = 10.25
"""From here on it rounds to 0 in f32."""


def type_of(type_: Attribute) -> Type:
    element = _element_of(type_)
    lanes = cast(VectorType, type_).get_shape()[0] if element is not type_ else None
    if isinstance(element, IntegerType):
        return Type(f"i{element.bitwidth}", lanes)
    if type(element) not in _ELEMENTS:
        raise UnsupportedError(f"the native engine has no values of type {element}")
    return Type(_ELEMENTS[type(element)], lanes)


def _constant(op: arith.ConstantOp) -> Value:
    type_, attribute = type_of(op.result.type), op.value
    if isinstance(attribute, IntegerAttr | FloatAttr):
        numbers: Sequence[float] = [attribute.value.data]
    else:
        numbers = cast("DenseIntOrFPElementsAttr[AnyFloat]", attribute).get_values()
    element = _element_of(op.result.type)
    if isinstance(element, Float16Type | BFloat16Type):
        numbers = [int.from_bytes(element.pack([number]), "little") for number in numbers]
    texts = [str(literal(Type(type_.element), number)) for number in numbers]
    if len(set(texts)) == 1:
        return literal(type_, numbers[0])
    texts += texts[: type_.held_lanes - len(texts)]
    return Value(type_, f"<{', '.join(texts)}>")


def compute(out: Writer, op: Operation, operands: list[Value]) -> Value:
    if type(op) is arith.ConstantOp:
        return _constant(op)
    result_type = op.results[0].type
    wanted = type_of(result_type)
    if op.name == "arith.select":
        return out.select(*operands)
    if op.name == "vector.bitcast":
        return out.bitcast(operands[0], wanted)
    if kind := _half_kind(op.operands[0].type):
        operands = [halves.widen(out, operand, kind) for operand in operands]
    if kind := _half_kind(result_type):
        # From a cast, keep every digit until the one rounding.
        exact = "double" if operands[0].type.bits > 16 and op.name in _CASTS else "float"
        wide = operands[0].type if operands[0].type.is_float else wanted.of(exact)
        return halves.narrow(out, _compute_wide(out, op, operands, wide), kind)
    return _compute_wide(out, op, operands, wanted)


def _compute_wide(out: Writer, op: Operation, operands: list[Value], wanted: Type) -> Value:
    name, first = op.name, operands[0]
    if name in _INSTRUCTIONS:
        opcode = _INSTRUCTIONS[name]
        if opcode in ("add", "sub", "mul") and isinstance(op.results[0].type, IndexType):
            opcode += " nsw"
        if may_reorder(op):
            opcode += " reassoc"
        return out.binary(opcode, first, operands[1])
    if name in _INTRINSICS:
        return out.intrinsic(_INTRINSICS[name], *operands)
    if name in _CASTS:
        return out.cast(_CASTS[name], first, wanted.element)
    if name in ("math.exp", "math.expm1") and first.type.element == "float":
        return _exp(out, first, less_one=name == "math.expm1")
    if name == "math.erfc" and first.type.element == "float":
        return _erfc(out, first)
    if name == "math.log1p":
        return _log1p(out, first)
    if name in _C_FUNCTIONS:
        return _call_by_lane(out, _C_FUNCTIONS[name], operands)
    if isinstance(op, arith.CmpiOp | VectorCmpiOp):
        return out.compare(arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data], *operands)
    if isinstance(op, arith.CmpfOp | VectorCmpfOp):
        return out.compare(arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data], *operands)
    match name:
        case "arith.index_cast":
            return out.cast(
                "sext" if wanted.bits > first.type.bits else "trunc", first, wanted.element
            )
        case "arith.negf":
            return out.value(wanted, f"fneg {first}")
        case "arith.floordivsi":
            return _floor_divide(out, *operands)
        case _:
            raise UnsupportedError(f"the native engine cannot translate '{name}'")


def _floor_divide(out: Writer, dividend: Value, divisor: Value) -> Value:
    quotient, rest = out.binary("sdiv", dividend, divisor), out.binary("srem", dividend, divisor)
    negative = out.compare("slt", out.binary("xor", rest, divisor), 0)
    rounded_up = out.binary("and", negative, out.compare("ne", rest, 0))
    return out.select(rounded_up, out.binary("sub", quotient, 1), quotient)


def _exp(out: Writer, x: Value, *, less_one: bool = False) -> Value:
    """exp(x) = 2^n exp(x - n ln 2), within two units in the last place, and with no call."""
    x = out.select(out.compare("olt", x, -104.0), -104.0, x)
    x = out.select(out.compare("ogt", x, 89.0), 89.0, x)
    # Adding 1.5 * 2^23 leaves the nearest integer in the low bits, and is defined for NaN.
    shift = 1.5 * 2**23
    shifted = out.intrinsic("fmuladd", x, _f32(1 / math.log(2)), shift)
    n = out.binary("fsub", shifted, shift)
    ln2_head = 0.693359375
    rest = out.intrinsic("fmuladd", n, -ln2_head, x)
    rest = out.intrinsic("fmuladd", n, _f32(ln2_head - math.log(2)), rest)
    slope = _polynomial(out, rest, [1 / math.factorial(power) for power in range(1, 8)])
    series = out.intrinsic("fmuladd", slope, rest, 1)
    # 2^n comes in two factors, as it may be no normal number itself.
    exponent = out.binary("sub", out.cast("bitcast", shifted, "i32"), 0x4B40_0000)
    half = out.binary("ashr", exponent, 1)
    for part in (half, out.binary("sub", exponent, half)):
        factor = out.binary("shl", out.binary("add", part, 127), 23)
        series = out.binary("fmul", series, out.cast("bitcast", factor, "float"))
    if not less_one:
        return series
    near_zero = out.compare("oeq", n, 0)
    return out.select(near_zero, out.binary("fmul", slope, x), out.binary("fsub", series, 1))


def _log1p(out: Writer, x: Value) -> Value:
    """Adds what rounding took from 1 + x. The C library's own takes three times as long."""
    rounded = out.binary("fadd", x, 1)
    logarithm = _call_by_lane(out, "log", [rounded])
    lost = out.binary("fdiv", out.binary("fsub", x, out.binary("fsub", rounded, 1)), rounded)
    total = out.select(
        out.compare("uno", lost, lost), logarithm, out.binary("fadd", logarithm, lost)
    )
    return out.select(out.compare("oeq", rounded, 1), x, total)


def _erfc(out: Writer, x: Value) -> Value:
    """Above 0 it is exp(-x^2) t p(t) for t = 1 / (1 + x/2), within 8 units in the last place."""
    size = out.intrinsic("fabs", x)
    size = out.select(out.compare("ogt", size, _ERFC_VANISHES), _ERFC_VANISHES, size)
    t = out.binary("fdiv", literal(x.type, 1), out.intrinsic("fmuladd", size, 0.5, 1))
    tail = out.binary("fmul", t, _polynomial(out, out.binary("fsub", t, 0.5), _erfc_polynomial()))
    # The power would magnify the rounding of a square, and that of the first 12 bits is exact.
    head = out.cast("bitcast", out.binary("and", out.cast("bitcast", size, "i32"), -4096), "float")
    rest = out.binary("fmul", out.binary("fsub", head, size), out.binary("fadd", head, size))
    for exponent in (rest, out.binary("fmul", head, out.binary("fmul", head, -1))):
        tail = out.binary("fmul", tail, _exp(out, exponent))
    return out.select(out.compare("olt", x, 0), out.binary("fsub", literal(x.type, 2), tail), tail)


@cache
def _erfc_polynomial() -> list[float]:
    """Through the exact values at Chebyshev's points, in powers of t - 1/2."""
    least, count = 1 / (1 + _ERFC_VANISHES / 2), 11
    points = least + (1 - least) * (1 + np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
    values = [math.erfc(2 / t - 2) * math.exp((2 / t - 2) ** 2) / t for t in points.tolist()]
    return np.linalg.solve(np.vander(points - 0.5, increasing=True), values).tolist()


def _polynomial(out: Writer, x: Value, coefficients: Sequence[float]) -> Value:
    """The lowest power comes first."""
    total = literal(x.type, _f32(coefficients[-1]))
    for coefficient in reversed(coefficients[:-1]):
        total = out.intrinsic("fmuladd", total, x, _f32(coefficient))
    return total


def _f32(number: float) -> float:
    single = Float32Type()
    return single.unpack(single.pack([number]), 1)[0]


def _call_by_lane(out: Writer, function: str, operands: list[Value]) -> Value:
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


def _element_of(type_: Attribute) -> Attribute:
    return type_.element_type if type(type_) is VectorType else type_


def _half_kind(type_: Attribute) -> str | None:
    element = _element_of(type_)
    return element.name if type(element) in (Float16Type, BFloat16Type) else None
