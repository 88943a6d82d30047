"""A program of one convolution or pool and its neighbours, in no dialect and without its data."""

from __future__ import annotations

from math import prod
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from convir.shapes.conv import Conv, PaddingMode, Window
from convir.shapes.geometry import with_usual_sizes
from convir.shapes.layout import Layout, Shape
from convir.shapes.rules import judge

Operation: TypeAlias = Literal["conv", "transposed", "max-pool", "avg-pool"]

Flaw: TypeAlias = Literal[
    "result-size", "window-size", "channels", "groups", "bias-size", "zero-stride", "zero-dilation"
]
"""The one way in which a program is invalid."""


class Axis(NamedTuple):
    size: int
    """Of the op's input, with the cells of a pad op before it."""
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    low: int = 0
    high: int = 0
    """Both are 0 unless the padding is EXPLICIT."""
    output_padding: int = 0
    input_dilation: int = 1
    pad_op: tuple[int, int] = (0, 0)


class Recipe(NamedTuple):
    op: Operation
    axes: tuple[Axis, ...]
    batch: int = 1
    """Of the result."""
    groups: int = 1
    inputs: int = 1
    outputs: int = 1
    """The channels of one group. A pool has one group, and equal counts."""
    groups_batch: bool = False
    """The groups divide the batch, and not the input's channels."""
    padding: PaddingMode = "EXPLICIT"
    ceil_mode: bool = False
    count_padding: bool = False
    reversed: bool = False
    layout: str = "channels-first"
    block: int = 1
    """How many channels a blocked layout keeps together."""
    element: str = "f32"
    input_zero_point: int = 0
    filter_zero_point: int = 0
    constant_filter: bool = False
    """The bias too is then a constant."""
    dynamic: Literal["none", "batch", "spatial", "all"] = "none"
    bias: bool = False
    scale: bool = False
    residual: bool = False
    requantize: bool = False
    activation: Literal["none", "relu", "relu6"] = "none"
    flaw: Flaw | None = None
    seed: int = 0
    """Of the data."""

    @property
    def is_pool(self) -> bool:
        return self.op.endswith("pool")

    @property
    def is_float(self) -> bool:
        return "f" in self.element

    @property
    def input_channels(self) -> int:
        return self.inputs * (1 if self.groups_batch else self.groups)

    @property
    def output_channels(self) -> int:
        return self.outputs * self.groups

    @property
    def has_pad_op(self) -> bool:
        return any(any(axis.pad_op) for axis in self.axes)

    @property
    def work(self) -> int:
        """About how many multiply-adds it takes to try every tap at every result."""
        power = 1 if self.op == "transposed" else -1
        steps = (axis.size * axis.input_dilation * axis.stride**power for axis in self.axes)
        terms = prod(axis.kernel for axis in self.axes) * (1 if self.is_pool else self.inputs)
        return round(self.batch * self.output_channels * terms * prod(steps))


def blank(input: Layout, filter: Layout | None = None, result: Layout | None = None) -> Conv:
    """A `Conv` without sizes, to which a dialect adds its rules."""
    return Conv(None, None, None, input, filter, result or input, ())


def shuffled(layout: Layout, recipe: Recipe, role: int) -> Layout:
    """For a dialect that takes any order of axes. Each `role` gets another."""
    return Layout(Random(recipe.seed + role).sample(layout.axes, layout.rank))


def conv_of(recipe: Recipe, rules: Conv) -> Conv:
    """The valid op, with every size known. Its result is None if the recipe gives none."""
    axes, groups = recipe.axes, recipe.groups
    batch_groups = groups if recipe.groups_batch else 1
    data = {"N": recipe.batch * batch_groups, "C": recipe.input_channels}
    data |= {str(at): axis.size for at, axis in enumerate(axes)}
    kernel = tuple(axis.kernel for axis in axes)
    conv = rules._replace(
        input=_shape(rules.input_layout, data, groups),
        windows=tuple(
            Window(
                axis.stride,
                axis.dilation,
                axis.low,
                axis.high,
                axis.input_dilation,
                axis.output_padding,
                recipe.reversed,
            )
            for axis in axes
        ),
        padding=recipe.padding,
        groups=groups // batch_groups,
        batch_groups=batch_groups,
        kernel=kernel,
    )
    if recipe.ceil_mode and conv.rounding == "floor":
        conv = conv._replace(rounding="ceil-inside")
    if recipe.op == "transposed" and conv.direction == "forward":
        conv = conv._replace(direction="transposed")
    if layout := rules.filter_layout:
        sizes = {"O": recipe.output_channels, "I": recipe.inputs}
        if recipe.op == "transposed":
            sizes = {"O": recipe.outputs, "I": recipe.input_channels}
        sizes |= {str(at): size for at, size in enumerate(kernel)}
        conv = conv._replace(filter=_shape(layout, sizes, groups))
        if recipe.bias:
            conv = conv._replace(bias=channel_shape(conv.bias_layout, recipe.output_channels))
    conv = with_usual_sizes(conv)
    judgement = judge(conv)
    return conv if judgement.findings else conv._replace(result=judgement.inferred)


def channel_shape(layout: Layout, channels: int) -> Shape:
    """Of a tensor that has one value for each channel."""
    return _shape(layout, {"C": channels}, 1)


def _shape(layout: Layout, sizes: dict[str, int], groups: int) -> Shape:
    """A split axis without a width of its own has the groups as its major part."""
    for minor in (label for label in layout.axes if label.islower()):
        whole = sizes[minor.upper()]
        width = layout.blocks.get(minor, whole // groups)
        sizes = sizes | {minor: width, minor.upper(): whole // width}
    return tuple(sizes.get(label, 1) for label in layout.axes)
