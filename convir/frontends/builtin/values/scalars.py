"""The ops of arith that are more than one function, or that refuse some elements."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F64, I64, element_of
from convir.frontends.builtin.sizes import INTEGER_PREDICATES
from convir.frontends.builtin.table import rounds_to_even
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context, Results
from convir.frontends.common.values.control import refuse_sure_stop
from convir.frontends.common.values.elementwise import (
    in_signed_order,
    is_filled_with,
    refuse_truth_values,
    zero_extended,
)
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.plain import plain, value_of
from convir.frontends.common.values.tensors import converted, truncated
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term

# In the order of their numbers in generic syntax.
_ORDERED = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord")
_UNORDERED = ("ueq", "ugt", "uge", "ult", "ule", "une", "uno")

_OPPOSITES = dict[str, str](zip(_UNORDERED, ("one", "ole", "olt", "oge", "ogt", "oeq", "ord")))


def _predicate(op: Node, cases: Sequence[str]) -> str:
    """Generic syntax gives its number. In custom syntax, `true` and `false` read as flags."""
    given = op.attributes.get("predicate")
    if isinstance(given, bool):
        raise UnsupportedError("its predicate does not depend on its operands")
    if not isinstance(given, int):
        return op.word("predicate", cases)
    if not 0 <= given < len(cases):
        raise UnsupportedError(f"convir does not know {given} in 'predicate'")
    return cases[given]


def signed(context: Context, op: Node) -> Results:
    refuse_truth_values(op)
    return plain(context, op)


def rounded(context: Context, op: Node) -> Results:
    if not rounds_to_even(op):
        raise UnsupportedError("convir has no other 'roundingmode' than to_nearest_even")
    return plain(context, op)


def compare_floats(context: Context, op: Node) -> Operation:
    """An unordered comparison holds wherever its ordered opposite does not."""
    predicate = _predicate(op, ("false", *_ORDERED, *_UNORDERED, "true"))
    left, right = map(context.value, op.operands)
    match _OPPOSITES.get(predicate, predicate):
        case "one":
            holds = build.bit_or(build.compare("lt", left, right), build.compare("gt", left, right))
        case "ord":
            holds = build.bit_or(build.compare("lt", left, right), build.compare("ge", left, right))
        case "false" | "true":
            raise UnsupportedError("its predicate does not depend on its operands")
        case ordered:
            holds = build.compare(ordered[1:], left, right)
    return build.compare("eq", holds, build.scalar(0, holds)) if predicate in _OPPOSITES else holds


def compare_integers(context: Context, op: Node) -> Operation:
    predicate, values = _predicate(op, INTEGER_PREDICATES), list(map(context.value, op.operands))
    # An `i1` is held as a ui8. With a sign, true is -1.
    if element_of(values[0]).is_unsigned:
        return build.compare(predicate[-2:], *(values[::-1] if predicate[0] == "s" else values))
    return build.compare(
        predicate[-2:], *(in_signed_order(own, predicate[0] == "u") for own in values)
    )


def divided(context: Context, op: Node) -> Operand:
    refuse_truth_values(op)
    name = op.name.partition(".")[2]
    function = {"f": "floor_div", "c": "ceil_div", "r": "remainder"}[name[0]]
    return FUNCTIONS[function](*map(context.value, op.operands))


def unsigned(context: Context, op: Node) -> Operand:
    refuse_truth_values(op)
    left, right = map(context.value, op.operands)
    name, one, zero = op.name.partition(".")[2], build.scalar(1, left), build.scalar(0, left)

    def is_below(*pair: Operand) -> Operation:
        return build.compare("lt", *(in_signed_order(SSAValue.get(own), True) for own in pair))

    if name.startswith(("max", "min")):
        return build.select(
            is_below(left, right), *((left, right) if "min" in name else (right, left))
        )
    # Half the dividend has no sign, and twice its quotient is at most 1 short.
    quotient = build.shift_left(build.div(build.shift_right_logical(left, one), right), one)
    quotient = build.select(build.compare("lt", right, zero), zero, quotient)
    is_exact = is_below(build.sub(left, build.mul(quotient, right)), right)
    quotient = build.select(is_exact, quotient, build.add(quotient, one))
    rest = build.sub(left, build.mul(quotient, right))
    if name.startswith("ceil"):
        return build.select(build.compare("eq", rest, zero), quotient, build.add(quotient, one))
    return rest if name.startswith("rem") else quotient


def shifted(context: Context, op: Node) -> Operation:
    refuse_truth_values(op)
    shifts = {"li": build.shift_left, "si": build.shift_right, "ui": build.shift_right_logical}
    return shifts[op.name[-2:]](*map(context.value, op.operands))


def leading_zeros(context: Context, op: Node) -> Operation:
    """Each shift that leaves nothing stands for one."""
    refuse_truth_values(op)
    value = context.input(op)
    bits, declared = element_of(value).bits, op.operand_type().element
    if declared not in (f"i{bits}", "index"):
        raise UnsupportedError(f"convir cannot count the bits of {declared}")
    count = zero = build.scalar(0, value)
    for shift in range(bits):
        rest = build.shift_right_logical(value, build.scalar(shift, value))
        more = build.add(count, build.scalar(1, value))
        count = build.select(build.compare("eq", rest, zero), more, count)
    return count


def long_product(context: Context, op: Node) -> list[SSAValue]:
    """Its low half, and its high half."""
    refuse_truth_values(op)
    if (element := element_of(context.input(op))) == I64:
        raise UnsupportedError("convir cannot compute with integers of 128 bits")
    product = build.mul(*(truncated(context.value(own), I64) for own in op.operands)).result
    high = build.shift_right(product, build.scalar(element.bits, product)).result
    return [truncated(half, element) for half in (product, high)]


def unsigned_cast(context: Context, op: Node) -> SSAValue:
    value, element = context.input(op), context.element(op.result_type())
    own = element_of(value)
    if I64 in (own, element) and (own.is_float or element.is_float):
        raise UnsupportedError("convir cannot compute with unsigned integers of 64 bits")
    if op.operand_type().element != "i1":
        refuse_truth_values(op)
    value = truncated(value, I64) if own.is_float else zero_extended(value, op.operand_type())
    return truncated(value, element)


def affine(context: Context, op: Node) -> list[SSAValue]:
    """In a body, on tensors of indices."""

    def value(term: Term) -> SSAValue:
        if not isinstance(rule := term.rule, Elementwise):
            return value_of(context, term)
        left, right = map(value, term.inputs)
        return SSAValue.get(FUNCTIONS[rule.function](left, right))

    return list(map(value, op.terms))


def integer_power(context: Context, op: Node) -> Operation:
    base, exponent = map(context.value, op.operands)
    if is_filled_with(exponent, 2) and not context.shape(exponent):
        return build.mul(base, base)
    return build.power(base, truncated(exponent, element_of(base)))


def multiply_add(context: Context, op: Node) -> SSAValue:
    """In f64 the product of narrower floats is exact."""
    left, right, rest = (converted(context.value(own), F64) for own in op.operands)
    return converted(build.add(build.mul(left, right), rest).result, element_of(context.input(op)))


def clamped(context: Context, op: Node) -> Operation:
    value, least, most = map(context.value, op.operands)
    return build.maximum(build.minimum(value, most), least)


def skip_assertion(context: Context, op: Node) -> None:
    refuse_sure_stop(op, op.attributes.get("msg"))
    context.note("the program's 'cf.assert' ops are not evaluated", about_values=False)
