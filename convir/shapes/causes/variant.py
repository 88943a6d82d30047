"""What every cause takes and gives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from convir.shapes import arithmetic, spatial
from convir.shapes.conv import Conv, PaddingMode, Window
from convir.shapes.layout import Shape, axis_names
from convir.shapes.spatial import AxisInput

Side: TypeAlias = tuple[Literal["low", "high"], int]
"""One end of one spatial axis."""

AxisChange: TypeAlias = Callable[[AxisInput], AxisInput]


class Variant(NamedTuple):
    """An op that a producer might have meant."""

    id: str
    cost: float
    """How unlikely it is before any size is seen, in bits: 1 for a well-known slip with nothing
    left to choose, and more for each number that was picked to make it fit."""
    story: str
    """Reads on from "the declared shape follows if". A quantity in braces, as `{stride}`, stands
    for the attribute that holds it."""
    conv: Conv
    writable: bool = True
    """False if `conv` only imitates a wrong formula, so that nobody should write it down."""
    is_sentence: bool = False
    """The story stands alone."""


class Suspect:
    """An op under suspicion, with the means to vary it."""

    __slots__ = ("axes", "conv", "declared", "has_batch_groups", "padding_order")

    def __init__(
        self,
        conv: Conv,
        padding_order: tuple[Side, ...] | None = None,
        has_batch_groups: bool = False,
    ) -> None:
        self.conv = conv
        self.has_batch_groups = has_batch_groups
        """The dialect has a way to write them."""
        self.padding_order = padding_order
        """How the dialect lists its padding. None if it names each side, or pads symmetrically."""
        sizes = conv.input_layout.spatial_sizes(conv.input)
        self.axes = [
            known
            for axis, parts in enumerate(zip(sizes, conv.kernel_sizes, conv.windows))
            if (known := spatial.known_axis(conv, axis, *parts))
        ]
        """The axes on which everything is known. Only these are varied."""
        result = None if conv.flat_result else conv.result
        self.declared: Shape = conv.result_layout.spatial_sizes(result)

    @property
    def is_explicit(self) -> bool:
        return self.conv.padding == "EXPLICIT"

    @property
    def is_same(self) -> bool:
        return self.conv.padding in ("SAME", "SAME_LOWER")

    @property
    def is_padded(self) -> bool:
        return any(axis.low or axis.high for axis in self.axes)

    def spelt_out(self) -> Conv:
        """The same op with explicit padding, where the sizes tell what its mode amounts to."""
        conv = self.conv
        if self.is_explicit or conv.direction != "forward" or len(self.axes) < len(conv.windows):
            return conv
        if self.is_same:
            return self.vary(lambda a: same_padded(a, extent(a), conv.padding), "EXPLICIT")
        return self.vary(lambda a: padded(a, 0, 0), "EXPLICIT")

    def name(self, axis: int) -> str:
        return axis_names(axis, len(self.conv.windows))[0]

    def vary(self, change: AxisChange, padding: PaddingMode | None = None) -> Conv:
        """The op with one change made on every axis, since a producer's slip spares none."""
        return self.with_axes(map(change, self.axes), padding)

    def with_axes(self, axes: Iterable[AxisInput], padding: PaddingMode | None = None) -> Conv:
        windows = list(self.conv.windows)
        for axis in axes:
            windows[axis.axis] = Window(
                axis.stride,
                axis.dilation,
                axis.low,
                axis.high,
                axis.input_dilation,
                axis.output_padding,
                windows[axis.axis].reversed,
            )
        return self.conv._replace(windows=tuple(windows), padding=padding or self.conv.padding)

    def solve(
        self,
        change: Callable[[AxisInput, int], AxisInput],
        numbers: Iterable[int],
        padding: PaddingMode | None = None,
    ) -> Iterator[tuple[int, Conv]]:
        """Each number that gives the declared sizes when the change puts it on every axis."""
        if not self.axes or self.conv.result is None or not self._has_sizes_to_fit():
            return
        conv = self.conv._replace(padding=padding or self.conv.padding)
        for number in numbers:
            if all(self._fits(conv, change(axis, number)) for axis in self.axes):
                yield number, self.with_axes([change(axis, number) for axis in self.axes], padding)

    def solve_each(
        self, change: Callable[[AxisInput, int], AxisInput], numbers: Sequence[int]
    ) -> tuple[list[int], Conv] | None:
        """The same with a number of its own for each axis: the first that fits."""
        if not self.axes or any(self.declared[axis.axis] is None for axis in self.axes):
            return None
        found: list[int] = []
        for axis in self.axes:
            number = next((n for n in numbers if self._fits(self.conv, change(axis, n))), None)
            if number is None:
                return None
            found.append(number)
        return found, self.with_axes(map(change, self.axes, found))

    def _has_sizes_to_fit(self) -> bool:
        if self.conv.flat_result:
            return self.conv.result is not None and None not in self.conv.result
        return any(self.declared[axis.axis] is not None for axis in self.axes)

    def _fits(self, conv: Conv, axis: AxisInput) -> bool:
        """A quick test that spares most candidates the full rules."""
        declared = self.declared[axis.axis]
        if declared is None:
            return True
        if conv.direction == "gradient":
            return declared in spatial.gradient_sizes(conv, axis)
        if conv.direction == "transposed":
            return spatial.transposed_size(conv, axis) == declared
        return spatial.forward_size(conv, axis) == declared


def extent(axis: AxisInput) -> int:
    return arithmetic.dilated(axis.kernel, axis.dilation)


def padded(axis: AxisInput, low: int, high: int) -> AxisInput:
    return axis._replace(low=low, high=high)


def same_padded(axis: AxisInput, window: int, mode: PaddingMode = "SAME") -> AxisInput:
    """The axis with the padding that SAME gives a forward op whose window is this long."""
    size = arithmetic.dilated(axis.size, axis.input_dilation)
    return padded(axis, *arithmetic.same_padding(size, window, axis.stride, mode))
