"""The loops over a window, which convolutions and pools share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.codegen.loops import Condition
from convir.codegen.nest import Index, Nest
from convir.shapes import arithmetic
from convir.shapes.conv import Conv, PaddingMode, Window
from convir.shapes.layout import Layout


class WindowAxis(NamedTuple):
    """One spatial axis of a forward window, on sizes that may be known only at run time."""

    input: Index
    kernel: Index
    output: Index
    stride: int
    dilation: int
    low: Index
    input_dilation: int = 1
    reversed: bool = False
    tap_step: int = 1
    """Above 1, only every so many taps meet an input, and the others take no part."""

    @property
    def visits(self) -> Index:
        return arithmetic.ceil_div(_symbol(self.kernel), self.tap_step)

    def tap(self, nest: Nest, output: Index, visit: Index) -> tuple[Index, Condition]:
        """The tap of a visit, always in bounds, and whether the kernel has it."""
        step = self.tap_step
        if step == 1:
            return visit, True
        tap = ((self.low - output * self.stride) % step + step) % step + visit * step
        exists = nest.within(tap, self.kernel)
        return nest.choose_index(exists, tap, 0), exists

    def cell(self, nest: Nest, output: Index, tap: Index) -> tuple[Index, Condition]:
        """The input cell under a tap, always in bounds, and whether it is a real one."""
        position = output * self.stride + tap * self.dilation - self.low
        inside: Condition = True
        if self._may_leave_input():
            inside = nest.within(position, _extent(nest, self.input, self.input_dilation))
            position = nest.choose_index(inside, position, 0)
        inside = nest.both(inside, nest.equal(position % self.input_dilation, 0))
        return position // self.input_dilation, inside

    def _may_leave_input(self) -> bool:
        size, kernel, output, stride, dilation, low, input_dilation, *_ = self
        if not (isinstance(size, int) and isinstance(kernel, int)):
            return True
        if not (isinstance(output, int) and isinstance(low, int)):
            return True
        reach = arithmetic.covered(output, arithmetic.dilated(kernel, dilation), stride) - low
        return low > 0 or reach > arithmetic.dilated(size, input_dilation)


def window_axes(
    nest: Nest, conv: Conv, input_: SSAValue, kernel: Sequence[Index], result: SSAValue
) -> list[WindowAxis]:
    """The axes of a valid op, with a transposed one's turned into forward ones."""
    axes: list[WindowAxis] = []
    for axis, window in enumerate(conv.windows):
        size = nest.size(input_, conv.input_layout.spatial[axis])
        output = nest.size(result, conv.result_layout.spatial[axis])
        stride, dilation, low, _, spread, _ = _numbers(window)
        extent = _extent(nest, kernel[axis], dilation)
        if conv.direction == "forward":
            needed = _covered(output, extent, stride) - _extent(nest, size, spread)
            low = _low_padding(nest, conv.padding, low, needed)
            backwards, step = window.reversed, 1
        else:
            needed = _covered(size, extent, stride) - output
            low = extent - 1 - _low_padding(nest, conv.padding, low, needed)
            stride, spread, backwards = 1, stride, not window.reversed
            step = spread if dilation == 1 else 1
        axes.append(
            WindowAxis(size, kernel[axis], output, stride, dilation, low, spread, backwards, step)
        )
    return axes


def output_size(nest: Nest, conv: Conv, axis: int, size: Index, kernel: Index) -> Index:
    """The result's size on a spatial axis: the formulas of `shapes`, written as ops."""
    stride, dilation, low, high, spread, extra = _numbers(conv.windows[axis])
    count, extent = _symbol(_extent(nest, size, spread)), _symbol(_extent(nest, kernel, dilation))
    if conv.direction == "gradient":
        return arithmetic.usual_gradient_size(count, extent, stride, conv.padding)
    if conv.direction == "transposed":
        return nest.larger(arithmetic.covered(count, extent, stride) + extra - low - high, 0)
    if conv.padding in ("SAME", "SAME_LOWER"):
        return arithmetic.ceil_div(count, stride)
    if conv.rounding != "floor":
        raise UnsupportedError("a window that rounds up can be lowered only on known sizes")
    # One more stride keeps the dividend from turning negative.
    padded = nest.larger(count + low + high + stride, extent)
    return arithmetic.window_count(_symbol(padded), extent, stride) - 1


def reduce_window(
    nest: Nest,
    axes: Sequence[WindowAxis],
    outputs: Sequence[Index],
    initial: SSAValue,
    step: Callable[[list[Index], list[Index], Condition, SSAValue], SSAValue],
) -> SSAValue:
    """Loops over a window. `step` takes the input's cell, the filter's tap, whether the cell is
    a real one, and the value so far."""
    # The interpreter reads the bounds of the inner loops before it enters the outer one.
    visits = [axis.visits for axis in axes]

    def descend(
        cells: list[Index], taps: list[Index], real: Condition, value: SSAValue
    ) -> SSAValue:
        if len(cells) == len(axes):
            return step(cells, taps, real, value)
        axis = axes[len(cells)]

        def visit(number: Index, value: SSAValue) -> SSAValue:
            tap, exists = axis.tap(nest, outputs[len(cells)], number)
            cell, inside = axis.cell(nest, outputs[len(cells)], tap)
            inside = nest.both(inside, exists)
            stored = axis.kernel - 1 - tap if axis.reversed else tap
            return descend([*cells, cell], [*taps, stored], nest.both(real, inside), value)

        return nest.reduce(visits[len(cells)], value, visit)

    return descend([], [], True, initial)


def label_size(nest: Nest, tensor: SSAValue, layout: Layout, label: str) -> Index:
    """How many of `N`, `C`, `O` or `I` a tensor holds."""
    if label not in layout.positions:
        return 1
    return nest.size(tensor, layout.positions[label]) * layout.blocks.get(label.lower(), 1)


def label_index(indices: Sequence[Index], layout: Layout, label: str) -> Index:
    """Which of `N`, `C`, `O` or `I` a tensor's indices name."""
    if label not in layout.positions:
        return 0
    index, minor = indices[layout.positions[label]], label.lower()
    if minor in layout.blocks:
        return index * layout.blocks[minor] + indices[layout.positions[minor]]
    return index


def place(layout: Layout, labelled: Mapping[str, Index], spatial: Sequence[Index]) -> list[Index]:
    """The indices into a tensor of this layout."""
    return [
        spatial[int(label)]
        if label.isdigit()
        else labelled[label.upper()] % layout.blocks[label]
        if label.islower()
        else labelled[label] // layout.blocks.get(label.lower(), 1)
        for label in layout.axes
    ]


def _numbers(window: Window) -> list[int]:
    """Those of a valid op are all known."""
    return [number or 0 for number in window[:6]]


def _symbol(index: Index) -> int:
    """A `Dynamic` has the operators that the formulas of `shapes` use."""
    return cast(int, index)


def _extent(nest: Nest, size: Index, dilation: int) -> Index:
    return size if dilation == 1 else nest.larger(arithmetic.dilated(_symbol(size), dilation), 0)


def _covered(count: Index, extent: Index, stride: int) -> Index:
    return arithmetic.covered(_symbol(count), _symbol(extent), stride)


def _low_padding(nest: Nest, mode: PaddingMode, explicit: int, needed: Index) -> Index:
    if mode in ("EXPLICIT", "VALID"):
        return explicit
    return arithmetic.split_padding(_symbol(nest.larger(needed, 0)), odd_to_high=mode == "SAME")[0]
