"""Puts a filter into the order in which the kernels read it."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index, dense_strides, offset
from convir.codegen.loops import Values
from convir.dialect.elements import I32, I64, Element, element_of, static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.problem import Panels
from convir.native.kernels.products import Factor, Products
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.views import Access, Channels, View
from convir.shapes.arithmetic import ceil_div
from convir.shapes.geometry import Geometry
from convir.shapes.layout import Layout


class Filter(NamedTuple):
    """A filter as the user laid it out."""

    factor: Factor
    size: int
    groups: int
    depth: int
    width: int
    outputs: Channels
    inputs: Channels
    kernel: tuple[int, ...]
    tap_strides: tuple[int, ...]
    """Negative where the filter is read backwards."""
    transposed: bool

    @staticmethod
    def of(op: ConvolutionOp, layout: Layout, geometry: Geometry, backwards: list[bool]) -> Filter:
        shape = static_shape(op.filter)
        strides = dense_strides(shape)
        return Filter(
            Factor(element_of(op.filter), op.zero_points[1]),
            prod(shape),
            geometry.groups,
            geometry.input_channels // geometry.groups,
            geometry.output_channels // geometry.groups,
            Channels.of(layout, "O", shape, strides),
            Channels.of(layout, "I", shape, strides),
            tuple(shape[at] for at in layout.spatial),
            tuple(
                -strides[at] if back else strides[at] for at, back in zip(layout.spatial, backwards)
            ),
            geometry.transposed,
        )

    @property
    def has_zero_point_table(self) -> bool:
        return len(self.factor.zero_points) > 1


class _Weights:
    """Declares a filter and its table of zero points, and reads weights less their zero point."""

    def __init__(self, code: Code, filter_: Filter, products: Products) -> None:
        self.code, self.filter, self.products = code, filter_, products
        self.buffer = code.buffer("filter", filter_.factor.element, filter_.size)
        self.table = None
        if filter_.has_zero_point_table:
            self.table = code.buffer("zero_points", I64, filter_.groups * filter_.width)

    def read(self, output: Index, input_: Index, tap: Index) -> SSAValue:
        """`output` counts all the result's channels, and `input_` those of a group."""
        code, filter_, integers = self.code, self.filter, self.products.integers
        zero = None
        if self.table is not None:
            zero = code.resize(code.load(self.table, output), I64, integers)
        elif filter_.factor.zero_points[0]:
            zero = code.constant(filter_.factor.zero_points[0], integers)
        if filter_.transposed:
            group, output = code.unflatten(output, (filter_.groups, filter_.width))
            input_ += group * filter_.depth
        strides = filter_.tap_strides
        place = offset(code.unflatten(tap, filter_.kernel), strides)
        place -= sum((size - 1) * min(stride, 0) for size, stride in zip(filter_.kernel, strides))
        place += filter_.inputs.offset(code, input_) + filter_.outputs.offset(code, output)
        weight = code.load(self.buffer, place)
        weight = self.products.convert(code, weight, filter_.factor.element, zero)
        if self.products.low_words:
            return code.apply(arith.AndIOp, weight, code.constant(0xFFFF, I32))
        return weight


@dataclass(frozen=True)
class Packing(WrittenKernel):
    """Writes `[group][panel][tap][input pack][output channel][input in pack]`; a task is a panel.

    Places past the last input channel hold zero. The sums of those past the last output channel
    are dropped.
    """

    filter: Filter
    products: Products
    panels: Panels
    """These may run across groups."""

    NAME = "pack"

    @property
    def element(self) -> Element:
        return self.products.filter

    @property
    def steps(self) -> int:
        """How many packs of input channels a tap has."""
        return ceil_div(self.filter.depth, self.products.pack)

    @property
    def step_size(self) -> int:
        return self.panels.width * self.products.pack

    @property
    def tap_size(self) -> int:
        return self.steps * self.step_size

    @property
    def panel_size(self) -> int:
        return prod(self.filter.kernel) * self.tap_size

    @property
    def size(self) -> int:
        return self.tasks * self.panel_size

    @property
    def tasks(self) -> int:
        return self._groups * self.panels.total

    @property
    def cycles(self) -> float:
        return 3 * self.size

    def write(self, code: Code) -> None:
        filter_, panels, pack = self.filter, self.panels, self.products.pack
        weights = _Weights(code, filter_, self.products)
        packed = code.buffer("packed", self.element, self.size)
        with (
            code.loop(*code.task_range(), "panel") as task,
            code.loop(0, self.steps, "step") as step,
            code.loop(0, prod(filter_.kernel), "tap") as tap,
            code.loop(0, panels.width, "lane") as lane,
        ):
            group, panel = code.unflatten(task, (self._groups, panels.total))
            output = panel * panels.width + lane
            if panels.channels % panels.width:
                output = code.smaller(output, panels.channels - 1)
            place = task * self.panel_size + tap * self.tap_size + step * self.step_size
            for member in range(pack):
                input_ = step * pack + member
                spare = 0 < filter_.depth % pack <= member
                real = code.smaller(input_, filter_.depth - 1) if spare else input_
                weight = weights.read(group * panels.channels + output, real, tap)
                if spare:
                    zero = code.constant(0, self.element)
                    weight = code.select(code.bounds_check(input_, filter_.depth), weight, zero)
                code.store(weight, packed, place + lane * pack + member)

    @property
    def _groups(self) -> int:
        return self.filter.groups * self.filter.width // self.panels.channels


@dataclass(frozen=True)
class VectorPacking(Packing):
    """For floats that are packed in every call. It takes longer to compile."""

    @staticmethod
    def of(packing: Packing) -> VectorPacking | None:
        filter_, products = packing.filter, packing.products
        if not filter_.factor.element.is_float or products.pack > 1 or filter_.inputs.block > 1:
            return None
        if filter_.transposed and filter_.groups > 1:
            return None
        return VectorPacking(filter_, products, packing.panels)

    @property
    def cycles(self) -> float:
        return self.size

    def write(self, code: Code) -> None:
        filter_, panels, element = self.filter, self.panels, self.filter.factor.element
        sizes = [filter_.depth, *filter_.kernel]
        strides = [filter_.inputs.stride, *map(abs, filter_.tap_strides)]
        steps = [self.step_size, *dense_strides(filter_.kernel, self.tap_size)]
        start = 0
        for axis, stride in enumerate(filter_.tap_strides, 1):
            if stride < 0:
                start, steps[axis] = start + (sizes[axis] - 1) * steps[axis], -steps[axis]
        # In the order of the filter's memory, so that strips of its last axis can be transposed.
        axes = sorted(zip(strides, sizes, steps), key=lambda axis: (axis[1] > 1, -axis[0]))
        strides, (*sizes, length), steps = zip(*axes)
        weights = Access(code, "filter", View(element, filter_.size, strides, filter_.outputs))
        packed, emit = code.buffer("packed", self.element, self.size), code.vectors(panels.lanes)

        def move(position: list[Index], strip: int, channel: Index, count: int, to: Index) -> None:
            values = weights.load_strip(position, strip, 1, channel, count, panels.lanes)
            for at, value in enumerate(values):
                place = to + offset(position, steps) + at * steps[-1]
                code.store(emit.cast(value, element, self.element), packed, place)

        with code.loop(*code.task_range(), "panel") as task:
            group, panel = code.unflatten(task, (self._groups, panels.total))
            for vector, counts in panels.vector_loop(code, panel):
                channel = group * panels.channels + panel * panels.width + vector * panels.lanes
                to = start + task * self.panel_size + vector * panels.lanes
                for count in counts:
                    with code.loop(0, prod(sizes), "line") as line:
                        outer = code.unflatten(line, sizes)
                        for first, strip in code.pieces(length, QUAD, "strip"):
                            move([*outer, first], strip, channel, count, to)


@dataclass(frozen=True)
class ZeroPointBias(WrittenKernel):
    """The bias that takes a zero point out of the sums: bias - zero point * sum of the weights."""

    filter: Filter
    zero_point: int
    bias: Element | None

    NAME = "zero_point_bias"

    @property
    def tasks(self) -> int:
        return self.filter.groups * self.filter.width

    @property
    def cycles(self) -> float:
        return 2 * self.filter.size

    def write(self, code: Code) -> None:
        weights = _Weights(code, self.filter, Products(I32, I32))
        bias = self.bias and code.buffer("bias", self.bias, self.tasks)
        result = code.buffer("result", I32, self.tasks)
        with code.loop(*code.task_range(), "channel") as channel:

            def add_tap(tap: Index, sums: Values) -> Values:
                def add_weight(input_: Index, sums: Values) -> Values:
                    return [code.add(sums[0], weights.read(channel, input_, tap), I32)]

                return code.fold(0, self.filter.depth, sums, add_weight, "input")

            (total,) = code.fold(
                0, prod(self.filter.kernel), [code.constant(0, I32)], add_tap, "tap"
            )
            total = code.multiply(total, code.constant(-self.zero_point, I32), I32)
            if bias is not None and self.bias is not None:
                total = code.add(total, code.cast(code.load(bias, channel), self.bias, I32), I32)
            code.store(total, result, channel)
