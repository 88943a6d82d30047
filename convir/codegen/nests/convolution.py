"""The nest of a convolution."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from convir.codegen.loops import Condition
from convir.codegen.nest import Index, Nest, count_of
from convir.codegen.nests.window import (
    label_index,
    label_size,
    output_size,
    place,
    reduce_window,
    window_axes,
)
from convir.codegen.sums import accumulate, product_accumulator
from convir.dialect.elements import element_of
from convir.dialect.ops.convolution import ConvolutionOp
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout


def size(op: ConvolutionOp, nest: Nest, axis: int) -> Index:
    conv = op.conv
    weights, label = _filter_layout(conv), conv.result_layout.axes[axis]
    if label == "N":
        return label_size(nest, op.input, conv.input_layout, "N") // conv.batch_groups
    width = conv.result_layout.blocks.get("c", 1)
    if label == "c":
        return width
    if label == "C":
        return _output_channels(op, nest, conv) // width
    size = nest.size(op.input, conv.input_layout.spatial[int(label)])
    kernel = nest.size(op.filter, weights.spatial[int(label)])
    return output_size(nest, conv, int(label), size, kernel)


def value_at(op: ConvolutionOp, nest: Nest, indices: Sequence[Index]) -> SSAValue:
    conv = op.conv
    channel = label_index(indices, conv.result_layout, "C")
    total = _sum_of_products(op, nest, conv, indices, channel)
    wide = element_of(total)
    if op.bias is not None:
        bias = nest.cast(nest.load(op.bias, [channel]), element_of(op.bias), wide)
        total = nest.add(total, bias, wide)
    return nest.cast(total, wide, element_of(op.result))


def _sum_of_products(
    op: ConvolutionOp, nest: Nest, conv: Conv, indices: Sequence[Index], channel: Index
) -> SSAValue:
    wide, weights, groups = op.accumulator, _filter_layout(conv), conv.groups or 1
    forward = conv.direction == "forward"
    channels = _output_channels(op, nest, conv)
    depth = label_size(nest, op.input, conv.input_layout, "C") // groups
    first_input = 0 if groups == 1 else channel // (channels // groups) * depth
    filter_output = channel if forward or groups == 1 else channel % (channels // groups)
    batch = label_index(indices, conv.result_layout, "N")
    if conv.batch_groups > 1:
        share = label_size(nest, op.result, conv.result_layout, "N")
        batch += channel // (channels // conv.batch_groups) * share

    input_zero, filter_zeros = op.zero_points
    padding = nest.constant(input_zero, element_of(op.input))
    input_offset = nest.constant(input_zero, wide) if input_zero else None
    filter_offset = _filter_offset(op, nest, filter_zeros, channel)

    def widened(value: SSAValue, tensor: SSAValue, offset: SSAValue | None) -> SSAValue:
        value = nest.factor(value, element_of(tensor), wide)
        return value if offset is None else nest.subtract(value, offset, wide)

    def add_tap(cell: list[Index], tap: list[Index], real: Condition, so_far: SSAValue) -> SSAValue:
        def add_product(step: Index, total: SSAValue) -> SSAValue:
            source = first_input + step
            at = place(conv.input_layout, {"N": batch, "C": source}, cell)
            value = nest.load_if(real, op.input, at, padding)
            at = place(weights, {"O": filter_output, "I": step if forward else source}, tap)
            weight = widened(nest.load(op.filter, at), op.filter, filter_offset)
            product = nest.multiply(widened(value, op.input, input_offset), weight, wide)
            return accumulate(nest, total, product, wide, summed)

        total = nest.reduce(depth, so_far, add_product)
        # A transposed op has no tap between its inputs, so not even 0 * inf may count there.
        return total if forward or not wide.is_float else nest.choose(real, total, so_far)

    kernel = [nest.size(op.filter, at) for at in weights.spatial]
    axes = window_axes(nest, conv, op.input, kernel, op.result)
    outputs = [indices[at] for at in conv.result_layout.spatial]
    summed = product_accumulator(wide, depth, count_of(axis.visits for axis in axes))
    return reduce_window(nest, axes, outputs, nest.constant(0, summed), add_tap)


def _output_channels(op: ConvolutionOp, nest: Nest, conv: Conv) -> Index:
    count = label_size(nest, op.filter, _filter_layout(conv), "O")
    return count if conv.direction == "forward" else count * (conv.groups or 1)


def _filter_offset(
    op: ConvolutionOp, nest: Nest, points: Sequence[int], channel: Index
) -> SSAValue | None:
    if len(points) > 1:
        return nest.look_up(points, op.accumulator, channel)
    return nest.constant(points[0], op.accumulator) if points[0] else None


def _filter_layout(conv: Conv) -> Layout:
    assert conv.filter_layout is not None, "only a pool has no filter"
    return conv.filter_layout
