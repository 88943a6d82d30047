"""StableHLO's sums over many cells: convolutions, windows, reductions and matrix products."""

from __future__ import annotations

from functools import partial
from itertools import product
from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import element_of
from convir.dialect.ops.reduction import neutral
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.control import run_body
from convir.frontends.common.values.elementwise import is_filled_with, padded, refuse_truth_values
from convir.frontends.common.values.lookups import COMBINE
from convir.frontends.common.values.products import contracted
from convir.frontends.common.values.quantized import convolve_by_types, refuse_quantized
from convir.frontends.common.values.tensors import reshaped, rounded_once, transposed, truncated
from convir.frontends.common.values.windows import checked_conv, checked_reading, pool
from convir.frontends.stablehlo.body import combiner_of, reduction_of
from convir.readers.live.attributes import shape_of
from convir.shapes.conv import Conv, Window
from convir.shapes.geometry import AxisGeometry, resolve
from convir.shapes.ops.arithmetic import Loops
from convir.shapes.ops.axes import positions

_MOST_TAPS = 1024


def convolution(context: Context, op: Node) -> SSAValue:
    return convolve_by_types(context, op, checked_reading(op))


def reduce_window(context: Context, op: Node) -> tuple[SSAValue, ...]:
    """The initial value starts each window, and also fills the padding and the input's gaps."""
    conv = checked_conv(op)
    inputs, initials = _inputs_and_initials(context, op)
    kind = reduction_of(op)
    if kind is None:
        return tuple(_tap_by_tap(context, op, conv, inputs, initials))
    if kind == "sum" and not is_filled_with(initials[0], 0):
        return (rounded_once(partial(_sum_from, context, conv), inputs[0], initials[0]),)
    return (_started(kind, initials[0], pool(context, kind, conv, inputs[0])),)


def _sum_from(context: Context, conv: Conv, input_: SSAValue, initial: SSAValue) -> Operation:
    axes = _every_axis(conv, context.shape(input_))
    source = _with_padding(context, axes, input_, initial)
    windows = tuple(Window(window.stride, window.dilation) for window in conv.windows)
    bare = conv._replace(input=shape_of(source), windows=windows, padding="EXPLICIT")
    return build.add(initial, pool(context, "sum", bare, source))


def _every_axis(conv: Conv, sizes: tuple[int, ...]) -> list[AxisGeometry]:
    axes = [AxisGeometry(size, 1, size, 1, 1, 0, 0) for size in sizes]
    for at, axis in zip(conv.input_layout.spatial, resolve(conv._replace(input=sizes)).axes):
        axes[at] = axis
    return axes


def _with_padding(
    context: Context, axes: list[AxisGeometry], value: SSAValue, filler: SSAValue
) -> SSAValue:
    low, high = [axis.low for axis in axes], [axis.high for axis in axes]
    return padded(context, value, filler, low, high, [axis.input_dilation - 1 for axis in axes])


def reduce(context: Context, op: Node) -> list[SSAValue]:
    inputs, initials = _inputs_and_initials(context, op)
    if not (kind := combiner_of(op)):
        return _by_pairs(context, op, inputs, initials)
    reduced = build.reduce(kind, inputs[0], op.integers("dimensions")).result
    return [_started(kind, initials[0], reduced)]


def _by_pairs(
    context: Context, op: Node, inputs: list[SSAValue], initials: list[SSAValue]
) -> list[SSAValue]:
    """Runs any body, such as an argmax's, on neighbours, until one cell is left of each row."""
    sizes, shape = context.shape(inputs[0]), known(op.terms[0].shape)
    axes = sorted(positions(op.integers("dimensions"), len(sizes)))
    count, width = prod(sizes[axis] for axis in axes), prod(shape)
    order = [*axes, *(axis for axis in range(len(sizes)) if axis not in axes)]
    rows = [reshaped(transposed(own, order), (count, width)) for own in inputs]

    def taken(cut: slice) -> list[SSAValue]:
        return [build.slice(own, [cut, slice(None)]).result for own in rows]

    while count > 1:
        half, odd = divmod(count, 2)
        pairs = run_body(context, op, [*taken(slice(0, 2 * half, 2)), *taken(slice(1, None, 2))])
        if odd:
            lasts = taken(slice(count - 1, None))
            pairs = [build.concat(both, 0).result for both in zip(pairs, lasts)]
        rows, count = pairs, half + odd
    totals: list[SSAValue] = [build.broadcast(own, shape).result for own in initials]
    return (
        run_body(context, op, totals + [reshaped(own, shape) for own in rows]) if count else totals
    )


def _inputs_and_initials(context: Context, op: Node) -> tuple[list[SSAValue], list[SSAValue]]:
    """In the results' element types, which may be wider."""
    types = [*op.result_types] * 2
    if any(own.quantization != type_.quantization for own, type_ in zip(op.operand_types, types)):
        raise UnsupportedError("its operands and results are not quantised alike")
    if any(type_.shape for type_ in op.operand_types[len(op.results) :]):
        raise UnsupportedError("its initial value is no scalar")
    if reduction_of(op) not in ("max", "min"):
        refuse_quantized(op)
    values = [
        truncated(context.value(operand), context.element(type_))
        for operand, type_ in zip(op.operands, types, strict=True)
    ]
    return values[: len(op.results)], values[len(op.results) :]


def _started(kind: str, initial: SSAValue, reduced: SSAValue) -> SSAValue:
    if is_filled_with(initial, neutral(kind, element_of(initial))):
        return reduced
    return COMBINE[kind](initial, reduced).result


def _tap_by_tap(
    context: Context, op: Node, conv: Conv, inputs: list[SSAValue], initials: list[SSAValue]
) -> list[SSAValue]:
    """Runs any body once for each cell of the window, on all windows at once."""
    axes = _every_axis(conv, context.shape(inputs[0]))
    shape = tuple(axis.output for axis in axes)
    if 0 in shape:
        return [context.constant(np.zeros(shape), element_of(value)) for value in initials]
    if prod(axis.kernel for axis in axes) > _MOST_TAPS:
        raise UnsupportedError(f"with such a body, a window may have at most {_MOST_TAPS} cells")
    sources = [_with_padding(context, axes, *pair) for pair in zip(inputs, initials)]
    totals: list[SSAValue] = [build.broadcast(own, shape).result for own in initials]
    for tap in product(*(range(0, axis.extent, axis.dilation) for axis in axes)):
        cuts = [
            slice(first, first + axis.output * axis.stride, axis.stride)
            for first, axis in zip(tap, axes)
        ]
        cells = [build.slice(source, cuts).result for source in sources]
        totals = run_body(context, op, [*totals, *cells])
    return totals


def dot(context: Context, op: Node) -> SSAValue:
    refuse_quantized(op)
    refuse_truth_values(op)
    element = context.element(op.result_type())
    left, right = (truncated(context.value(operand), element) for operand in op.operands)
    sizes, other = context.shape(left), context.shape(right)
    left = reshaped(left, (prod(sizes[:-1]), sizes[-1]))
    total = build.matmul(left, reshaped(right, (other[0], prod(other[1:])))).result
    return reshaped(truncated(total, element), known(op.terms[0].shape))


def dot_general(context: Context, op: Node) -> SSAValue:
    refuse_quantized(op)
    refuse_truth_values(op)
    element, rule = context.element(op.result_type()), op.terms[0].rule
    assert isinstance(rule, Loops)
    factors = (truncated(context.value(operand), element) for operand in op.operands)
    return truncated(contracted(rule, *factors), element)
