"""The ops of arith that are more than one function, or that refuse some elements."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.builtin.sizes import INTEGER_PREDICATES
from convir.frontends.builtin.table import rounds_to_even
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context, Results
from convir.frontends.common.values.elementwise import refuse_truth_values, zero_extended
from convir.frontends.common.values.plain import plain
from convir.frontends.common.values.tensors import truncated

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
    relation = _predicate(op, INTEGER_PREDICATES[:6])[-2:]
    # Where no type is written, an `i1` shows as the ui8 that holds it.
    if op.input().element in ("i1", "ui8") and relation not in ("eq", "ne"):
        raise UnsupportedError("convir cannot order elements of i1")
    return build.compare(relation, *map(context.value, op.operands))


def floor_divide(context: Context, op: Node) -> Operation:
    refuse_truth_values(op)
    dividend, divisor = map(context.value, op.operands)
    quotient, zero = build.div(dividend, divisor), build.scalar(0, dividend)
    inexact = build.compare("ne", build.mul(quotient, divisor), dividend)
    negative = build.compare("lt", build.bit_xor(dividend, divisor), zero)
    below = build.sub(quotient, build.scalar(1, dividend))
    return build.select(build.bit_and(inexact, negative), below, quotient)


def unsigned_cast(context: Context, op: Node) -> SSAValue:
    if op.operand_type().element in ("i64", "index"):
        raise UnsupportedError("convir cannot compute with unsigned integers of 64 bits")
    value = zero_extended(context.input(op), op.operand_type())
    return truncated(value, context.element(op.result_type()))


def skip_assertion(context: Context, op: Node) -> None:
    context.note("the program's 'cf.assert' ops are not evaluated", about_values=False)
