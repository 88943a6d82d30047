"""The nest of a pool."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from convir.codegen.loops import Condition
from convir.codegen.nest import Dynamic, Index, Nest, count_of
from convir.codegen.nests.window import WindowAxis, output_size, reduce_window, window_axes
from convir.codegen.reducers import REDUCERS, Take
from convir.dialect.elements import element_of
from convir.dialect.ops.pooling import PoolOp
from convir.shapes.conv import Conv


def size(op: PoolOp, nest: Nest, axis: int) -> Index:
    conv, size = op.conv, nest.size(op.input, axis)
    if axis not in conv.input_layout.spatial:
        return size
    axis = conv.input_layout.spatial.index(axis)
    kernel, window = conv.kernel_sizes[axis] or 1, conv.windows[axis]
    if conv.rounding == "floor" or conv.padding in ("SAME", "SAME_LOWER"):
        return output_size(nest, conv, axis, size, kernel)
    # Rounding up is rounding down on an axis that is longer by all but one cell of a stride.
    stride = window.stride or 1
    longer = (window._replace(high=(window.high or 0) + stride - 1),) * len(conv.windows)
    floored = conv._replace(rounding="floor", padding="EXPLICIT", windows=longer)
    count = output_size(nest, floored, axis, size, kernel)
    if conv.rounding == "ceil":
        return count
    end = (size - 1) * (window.input_dilation or 1) + 1 + (window.low or 0)
    last = nest.larger(count - 1, 0)
    return nest.choose_index(nest.within(last * stride, end), count, last)


def value_at(op: PoolOp, nest: Nest, indices: Sequence[Index]) -> SSAValue:
    conv, element, reducer = op.conv, element_of(op.input), REDUCERS[op.REDUCTION]
    positions = conv.input_layout.spatial
    neutral = nest.constant(reducer.neutral(element), element)
    axes = window_axes(nest, conv, op.input, [k or 1 for k in conv.kernel_sizes], op.result)
    axes = [_cropped(nest, conv, axis, window) for axis, window in enumerate(axes)]
    outputs = [indices[at] for at in positions]

    def walk(initial: SSAValue, take: Take) -> SSAValue:
        def visit(cell: list[Index], _: list[Index], real: Condition, so_far: SSAValue) -> SSAValue:
            moved = dict(zip(positions, cell))
            at = [moved.get(axis, index) for axis, index in enumerate(indices)]
            return take(so_far, nest.load_if(real, op.input, at, neutral))

        return reduce_window(nest, axes, outputs, initial, visit)

    count: Index = 1
    if reducer.divides:
        for axis, (window, output) in enumerate(zip(axes, outputs)):
            count *= _cells(op, nest, conv, axis, window, output)
    wide = reducer.accumulator(element, count_of(axis.kernel for axis in axes), pooled=True)
    return reducer.reduce(nest, walk, element, wide, count)


def _cropped(nest: Nest, conv: Conv, axis: int, window: WindowAxis) -> WindowAxis:
    """Without the cells that negative padding takes, which an incomplete last window would read."""
    high = conv.windows[axis].high or 0
    if high >= 0 or conv.rounding == "floor":
        return window
    return window._replace(input=nest.larger(window.input + high // window.input_dilation, 0))


def _cells(
    op: PoolOp, nest: Nest, conv: Conv, axis: int, window: WindowAxis, output: Index
) -> Index:
    """How many cells of one axis count toward an average."""
    if op.counts_padding:
        if conv.rounding == "floor" or conv.padding in ("SAME", "SAME_LOWER"):
            return window.kernel
        # What a last window reaches beyond the padding never counts.
        size = nest.size(op.input, conv.input_layout.spatial[axis])
        last = (size - 1) * window.input_dilation + (conv.windows[axis].high or 0)
        room = last + window.low - output * window.stride
        return nest.smaller(window.kernel, room // window.dilation + 1)

    def count(tap: Index, so_far: SSAValue) -> SSAValue:
        _, real = window.cell(nest, output, tap)
        return nest.value(Dynamic(nest, so_far) + nest.choose_index(real, 1, 0))

    return Dynamic(nest, nest.reduce(window.kernel, nest.value(0), count))
