"""Reduces tensors that have one axis for each loop. The reduced axes stay, with a size of 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, nan, prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I32, I64, Element, element_of
from convir.dialect.ops.elementwise import WrapOp
from convir.frontends.common.node import known
from convir.frontends.common.values.tensors import reshaped, transposed, truncated
from convir.frontends.linalg.values.cells import by_loops, spread
from convir.readers.live.attributes import shape_of


def reduced(kind: str, term: SSAValue, summed: Sequence[int], sizes: Sequence[int]) -> SSAValue:
    """`kind` is one of `convir.reduce`, or `max_number` or `min_number`, which pass over NaN."""
    term = _along(term, summed, sizes)
    if not kind.endswith("_number"):
        return build.reduce(kind, term, summed, keep_axes=True).result if summed else term
    kind, is_number = kind[:3], build.compare("eq", term, term).result
    best = reduced(kind, _or_worst(is_number, term, kind), summed, sizes)
    return build.select(
        reduced("max", is_number, summed, sizes), best, build.scalar(nan, term)
    ).result


def contracted(
    left: SSAValue, right: SSAValue, summed: Sequence[int], sizes: Sequence[int]
) -> SSAValue:
    """The sum of their products. As a matrix product or a convolution, it gets a tuned kernel."""
    element = element_of(left)
    factors = [_along(_narrowed(factor), summed, sizes) for factor in (left, right)]
    if _is_constant(left) and not _is_constant(right):
        factors.reverse()
    ours, theirs = (
        [n for n, size in enumerate(shape_of(factor)) if size != 1 and n not in summed]
        for factor in factors
    )
    groups = [loop for loop in ours if loop in theirs]
    rows, columns = ([loop for loop in own if loop not in groups] for own in (ours, theirs))
    if not (rows or columns):
        return reduced("sum", build.mul(left, right).result, summed, sizes)
    if groups and _is_constant(factors[1]):
        product = build.conv2d(
            _merged(factors[0], [[], [], rows, [*groups, *summed]]),
            _merged(factors[1], [[], [], summed, [*groups, *columns]]),
            layout="NHWC",
            filter_layout="HWIO",
            groups=prod(sizes[loop] for loop in groups),
            element=_sum_element(element),
        )
        order = rows + groups + columns
    else:
        product = build.matmul(
            _merged(factors[0], [groups, rows, summed]),
            _merged(factors[1], [groups, summed, columns]),
            _sum_element(element),
        )
        order = groups + rows + columns
    return by_loops(truncated(product.result, element), order, sizes)


def contest(
    relation: str,
    term: SSAValue,
    start: SSAValue,
    summed: Sequence[int],
    sizes: Sequence[int],
    ends_at_nan: bool = False,
) -> Callable[[SSAValue, SSAValue], SSAValue]:
    """In turn, each term takes the lead if `term RELATION leader` holds, as it never does on NaN.

    Gives a function of another tensor and its start: that tensor's cell where the last leader is.
    """
    kind, term = "max" if relation[0] == "g" else "min", _along(term, summed, sizes)
    shape = [size if loop in summed else 1 for loop, size in enumerate(sizes)]
    turns = build.constant(np.arange(prod(shape)).reshape(shape)).result

    def best(kind: str, mask: Operand, value: SSAValue) -> SSAValue:
        return reduced(kind, _or_worst(mask, value, kind), summed, sizes)

    entered = build.compare("eq", term, term)
    if ends_at_nan and element_of(term).is_float:
        entered = build.compare("lt", turns, best("min", build.compare("ne", term, term), turns))
    top = best(kind, entered, term)
    tied = build.bit_and(entered, build.compare("eq", term, top)).result
    is_leader = build.compare(
        "eq", turns, best("min" if relation[1] == "t" else "max", tied, turns)
    )
    has_changed = build.bit_and(
        build.compare(relation, top, start), reduced("max", tied, summed, sizes)
    )

    def at_leader(value: SSAValue, before: SSAValue) -> SSAValue:
        chosen = top if value is term else best("max", is_leader, value)
        return build.select(has_changed, chosen, before).result

    return at_leader


def _or_worst(mask: Operand, value: SSAValue, kind: str) -> SSAValue:
    element = element_of(value)
    least, most = (-inf, inf) if element.is_float else (element.least, element.most)
    return build.select(mask, value, build.scalar(least if kind == "max" else most, value)).result


def _along(value: SSAValue, summed: Sequence[int], sizes: Sequence[int]) -> SSAValue:
    """With a value for each turn of these loops."""
    shape = known(shape_of(value)) or (1,) * len(sizes)
    return spread(value, [sizes[n] if n in summed else size for n, size in enumerate(shape)])


def _merged(value: SSAValue, groups: Sequence[Sequence[int]]) -> SSAValue:
    """With one axis for each group of its axes. Those in none have a size of 1."""
    shape = known(shape_of(value))
    order = [axis for group in groups for axis in group]
    if order != sorted(order):
        value = transposed(value, [axis for axis in range(len(shape)) if axis not in order] + order)
    return reshaped(value, tuple(prod(shape[axis] for axis in group) for group in groups))


def _narrowed(value: SSAValue) -> SSAValue:
    """An integer before it was widened, for the int8 kernels."""
    op = value.owner
    return (
        op.input
        if isinstance(op, WrapOp) and element_of(op.input).bits < op.element.bits
        else value
    )


def _sum_element(element: Element) -> Element:
    return element if element.is_float or element == I64 else I32


def _is_constant(value: SSAValue) -> bool:
    pending, seen = [value], {value}
    while pending:
        if not isinstance(op := pending.pop().owner, Operation):
            return False
        pending += (operand for operand in op.operands if operand not in seen)
        seen.update(op.operands)
    return True
