"""What StableHLO's elementwise ops refuse, and the two that quantise."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import ge

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.converting import as_dtype
from convir.dialect.elements import BF16, F16, F32, F64, element_of
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.arrays import dtype_named
from convir.frontends.common.values.context import Context, Results
from convir.frontends.common.values.elementwise import refuse_truth_values
from convir.frontends.common.values.plain import plain, plain_unquantized
from convir.frontends.common.values.quantized import quantized, real_operand, refuse_quantized
from convir.frontends.common.values.tensors import converted
from convir.frontends.stablehlo.values.formulas import in_total_order

_FORMATS = {F64: (11, 52), F32: (8, 23), F16: (5, 10), BF16: (8, 7)}
_ON_COUNTERS: Mapping[str, Callable[..., Array]] = {
    **{"add": np.add, "multiply": np.multiply, "shift_right_logical": np.right_shift},
    "convert": np.asarray,
}


def _counters(context: Context, op: Node) -> list[Array]:
    """The operands, if they are constants of ui64. JAX numbers its random bits in these."""
    arrays = (context.array(own) for own in op.operands if op.operand_type().element == "ui64")
    found = [array for array in arrays if array is not None]
    return found if len(found) == len(op.operands) else []


def unquantized(context: Context, op: Node) -> Results:
    name, element = op.name.partition(".")[2], op.result_type().element or ""
    if name in _ON_COUNTERS and element in ("ui32", "ui64") and (own := _counters(context, op)):
        return np.asarray(_ON_COUNTERS[name](*own)).astype(dtype_named(element))
    return plain_unquantized(context, op)


def broadcast(context: Context, op: Node) -> Results:
    if not op.rank() and (counters := _counters(context, op)):
        return np.broadcast_to(counters[0], known(op.terms[0].shape))
    return plain(context, op)


def add(context: Context, op: Node) -> Results:
    refuse_truth_values(op)
    return unquantized(context, op)


def power(context: Context, op: Node) -> Results:
    refuse_quantized(op)
    if not context.element(op.operand_type()).is_float:
        raise UnsupportedError("convir cannot raise integers to a power")
    return plain(context, op)


def compare(context: Context, op: Node) -> Results:
    order = op.word("compare_type", ("NOTYPE", "FLOAT", "SIGNED", "UNSIGNED", "TOTALORDER"), "")
    if order == "TOTALORDER" and is_float(op.operand_type().element):
        predicate = op.word("comparison_direction").lower()
        return SSAValue.get(in_total_order(predicate, *map(context.value, op.operands)))
    return unquantized(context, op)


def constant_like(context: Context, op: Node) -> Array:
    refuse_quantized(op)
    number = as_dtype(np.array(op.number("value")), dtype_named(op.result_type().element or ""))
    return np.broadcast_to(number, known(op.terms[0].shape))


def reduce_precision(context: Context, op: Node) -> SSAValue:
    """JAX writes one that loses nothing for each value that a checkpoint saves."""
    refuse_quantized(op)
    value, bits = context.input(op), (op.integer("exponent_bits"), op.integer("mantissa_bits"))
    element = element_of(value)
    if element in _FORMATS and all(map(ge, bits, _FORMATS[element])):
        return value
    if (element, bits) != (F32, _FORMATS[BF16]):
        raise UnsupportedError("convir runs it only where it keeps all bits, or those of bf16")
    return converted(converted(value, BF16), F32)


def requantize(context: Context, op: Node) -> SSAValue:
    return quantized(context, real_operand(context, op, 0), op.result_type())
