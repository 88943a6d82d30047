"""The arith and math ops that `codegen` and the kernels write.

They work on scalars and vectors alike. No two of them are contracted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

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
from convir.native.llvm import functions, halves
from convir.native.llvm.writer import Type, Value, Writer, literal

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
    if name in functions.FUNCTIONS:
        return functions.call(out, name, operands)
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


def _element_of(type_: Attribute) -> Attribute:
    return type_.element_type if type(type_) is VectorType else type_


def _half_kind(type_: Attribute) -> str | None:
    element = _element_of(type_)
    return element.name if type(element) in (Float16Type, BFloat16Type) else None
