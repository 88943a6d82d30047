"""linalg's named ops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import dtype_of
from convir.dialect.elements import I8, I32, I64, Element, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.elementwise import (
    in_signed_order,
    is_filled_with,
    minus,
    refuse_truth_values,
    zero_extended,
)
from convir.frontends.common.values.plain import binding_of
from convir.frontends.common.values.tensors import truncated
from convir.frontends.common.values.windows import checked_reading, conv_of, convolve, pool
from convir.frontends.linalg.windows import read_alone
from convir.readers.protocol import Value

_CASTS = "yield extf truncf trunci index_cast"
_SIGNED_CASTS, _UNSIGNED_CASTS = "extsi sitofp fptosi", "extui uitofp fptoui index_castui"
PRODUCT_OPS = "mulf muli addf addi"


def require_usual_body(op: Node, arithmetic: str, is_unsigned: bool = False) -> None:
    """Generic syntax spells out a named op's body, and MLIR runs that whatever the name says."""
    usual = f"{arithmetic} {_CASTS} {_UNSIGNED_CASTS if is_unsigned else _SIGNED_CASTS}".split()
    for inner in op.body:
        if inner.name.partition(".")[2] not in usual:
            raise UnsupportedError(f"its body has the unusual op {inner.name[:60]!a}")


def convolution(context: Context, op: Node) -> Binding | None:
    """Both operands take the result's element type first, and the sum is added to `outs`."""
    conv = conv_of(checked_reading(op, read_alone(op)))
    destination = context.input(op, -1)
    element = element_of(destination)
    points = op.operands[2:-1]
    require_usual_body(op, PRODUCT_OPS + " subi subf" * bool(points))
    input_, input_point = less_zero_point(context, context.input(op, 0), points[:1], element)
    filter_, filter_point = less_zero_point(context, context.input(op, 1), points[1:], element)
    total = convolve(
        context,
        conv,
        input_,
        filter_,
        input_zero_point=input_point,
        filter_zero_point=filter_point,
        element=element,
    )
    return written(context, op, added(destination, total))


def less_zero_point(
    context: Context, value: SSAValue, points: Sequence[Value], element: Element
) -> tuple[SSAValue, int]:
    """The operand to convolve, and what remains of its zero point for the convolution to take."""
    own = element_of(value)
    # Integers wrap, so narrow ones may stay as they are, and the fast int8 kernels apply.
    if element.is_float or own.is_float or own.bits > element.bits:
        value, own = truncated(value, element), element
    if not points:
        return value, 0
    array = context.array(points[0])
    point = None if array is None or own.is_float else int(array.item())
    if point is not None and own.least <= point <= own.most:
        return value, point
    fits = point is not None and I32.least <= own.least - point and own.most - point <= I32.most
    wide = element if element.is_float or (element == I64 and not fits) else I32
    return minus(truncated(value, wide), context.value(points[0])), 0


def pooling(context: Context, op: Node) -> Binding | None:
    conv = conv_of(checked_reading(op, read_alone(op)))
    refuse_truth_values(op)
    input_, destination = context.input(op), context.input(op, -1)
    element, unsigned = element_of(destination), op.name.endswith("_unsigned")
    largest = "_max" in op.name
    extremes = "maximumf maxf max{}i" if largest else "minimumf minf min{}i"
    arithmetic = "addf addi" if op.name.endswith("_sum") else extremes.format("su"[unsigned])
    require_usual_body(op, arithmetic, unsigned)
    input_ = truncated(zero_extended(input_, op.operand_types[0]) if unsigned else input_, element)
    kind = "sum" if op.name.endswith("_sum") else "max" if largest else "min"
    pooled = pool(context, kind, conv, in_signed_order(input_, unsigned))
    return written(context, op, joined(kind, destination, pooled, unsigned))


def joined(kind: str, destination: SSAValue, pooled: SSAValue, is_unsigned: bool) -> SSAValue:
    """What the destination becomes. `pooled` is in signed order."""
    if kind == "sum":
        return added(destination, pooled)
    best = build.maximum if kind == "max" else build.minimum
    ordered = best(in_signed_order(destination, is_unsigned), pooled).result
    return in_signed_order(ordered, is_unsigned)


def added(destination: SSAValue, total: SSAValue) -> SSAValue:
    return total if is_filled_with(destination, 0) else build.add(total, destination).result


def written(context: Context, op: Node, content: Binding) -> Binding | None:
    """The op's result. On memrefs it has none, and its last operand gets the content."""
    if op.operand_type(-1).kind != "memref":
        return content
    for source in op.operands[:-1]:
        context.refuse_overlap(op.operands[-1], source, in_place=op.verdict is None)
    context.bind(op.operands[-1], content)
    return None


def copy(context: Context, op: Node) -> Binding | None:
    """Also `fill`. A constant stays one, so that a sum into zeros is seen to be the sum alone."""
    require_usual_body(op, "", "unsigned" in op.word("cast", default=""))
    shape = op.shape(-1)
    if op.shape(0) == shape:
        return written(context, op, _cast(context, op))
    array, element = context.array(op.operands[0]), context.element(op.operand_type(-1))
    if array is not None and array.dtype == dtype_of(element):
        return written(context, op, np.broadcast_to(array, known(shape)))
    return written(context, op, build.broadcast(_cast(context, op), known(shape)).result)


def _cast(context: Context, op: Node) -> SSAValue:
    """The input in the destination's element."""
    value, source, target = context.input(op), op.operand_type(0), op.operand_type(-1)
    if source.element == target.element:
        return value
    element, own = context.element(target), element_of(value)
    if target.element == "i1":  # It keeps the lowest bit.
        wide = truncated(value, I64)
        value = build.bit_and(wide, build.scalar(1, wide)).result
    elif op.name == "linalg.copy" and "unsigned" in op.word("cast", default=""):
        if I64 in (own, element) and (own.is_float or element.is_float):
            raise UnsupportedError("convir cannot compute with unsigned integers of 64 bits")
        is_rounded = own.is_float and not element.is_float
        value = truncated(value, I64) if is_rounded else zero_extended(value, source)
    elif source.element == "i1":  # With a sign, true is -1.
        value = build.negate(truncated(value, I8)).result
    return truncated(value, element)


def softmax(context: Context, op: Node) -> Binding | None:
    op.require_operands((2,))
    return written(context, op, build.softmax(context.input(op), op.axis("dimension")).result)


def packed(context: Context, op: Node) -> Binding | None:
    """Also `unpack`. The content does not depend on the destination's."""
    content = binding_of(context, op.terms[0])
    if op.operand_type(1).kind != "memref":
        return content
    context.bind(op.operands[1], content)
    return None
