"""A convolution or pool in NumPy, with a field for each way in which a device may get it wrong.

It gives any rows of the result on their own. A row is one place of one image, with all channels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.arithmetic import dilated
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import Layout

# The cell that each mode reads for cell `at` of an axis that holds `size`.
MODES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda at, size: at.clip(0, size - 1),
    "reflect": lambda at, size: size - 1 - abs(at % max(2 * size - 2, 1) - size + 1),
    "symmetric": lambda at, size: np.minimum(at % (2 * size), (-1 - at) % (2 * size)),
    "wrap": lambda at, size: at % size,
}
_NEUTRAL = {"max": -inf, "min": inf}
_CELLS_AT_ONCE = 1 << 21


class Taps(NamedTuple):
    """The terms of a window."""

    numbers: Array
    """Of the filter's taps, in row-major order."""
    offsets: Array
    """From the window's first cell, on each axis."""
    weights: Array


class Layer(NamedTuple):
    kind: str
    """`conv`, or a pool's."""
    input: Array
    """Batch, spatial axes and channels, less the zero point."""
    filter: Array
    """Output channels, the input channels of one group, and spatial axes. A pool's holds ones."""
    axes: tuple[AxisGeometry, ...]
    """As a forward op has them."""
    real: tuple[tuple[int, int], ...]
    """On each axis, the start and the end of the cells that no pad op has added to the input."""
    transposed: bool = False
    zero: int = 0
    filter_zero: Array = np.zeros(1)
    divisor: str = ""
    """Which cells an average counts: see `counts`."""
    recounts: bool = False
    """Whether it counts only the taps that are read."""
    fill: float | str | None = None
    """What takes the place of all cells outside the real ones: a number or a mode."""
    gaps: float = 0.0
    """What a dilated input holds between its cells."""
    moved: Taps | None = None
    kept: Array | None = None
    """A weight for each input channel."""
    undone: Array | None = None
    """What later ops divide each row of a sum by. The device divides by `divisor` instead."""
    summing: Callable[[Array, Array], Array] | None = None
    """Another way to the sums from the patches and the weights."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The result's, with the channels last."""
        return len(self.input), *(axis.output for axis in self.axes), len(self.filter)

    @property
    def groups(self) -> int:
        return self.input.shape[-1] // self.filter.shape[1]

    @property
    def window(self) -> Taps:
        """The terms that the axes ask for."""
        places = np.indices([axis.kernel for axis in self.axes]).reshape(len(self.axes), -1)
        offsets = [
            axis.dilation * (axis.kernel - 1 - own if axis.reversed else own)
            for axis, own in zip(self.axes, places)
        ]
        return Taps(np.arange(places.shape[1]), np.stack(offsets, 1), np.ones(places.shape[1]))

    @property
    def taps(self) -> Taps:
        return self.moved or self.window

    def weights(self) -> Array:
        """By group, output channel, input channel and tap."""
        weights = np.ascontiguousarray(self.filter, np.float64).reshape(*self.filter.shape[:2], -1)
        if self.filter_zero.any():
            weights = weights - self.filter_zero[:, None, None]
        return weights.reshape(self.groups, -1, *weights.shape[1:])

    def patches(self, rows: Array, offsets: Array) -> Array:
        """By group, row, input channel and offset."""
        image, cells = self._cells(rows, offsets)
        at, outside, between = [image], np.False_, np.False_
        for axis, (start, end), cell in zip(self.axes, self.real, cells):
            start, end = (0, axis.input) if self.fill is None else (start, end)
            own, size = (
                cell - start * axis.input_dilation,
                dilated(end - start, axis.input_dilation),
            )
            if isinstance(self.fill, str):
                own = MODES[self.fill](own, size)
            outside = outside | (own < 0) | (own >= size)
            between = between | (own % axis.input_dilation > 0)
            at.append(start + (own // axis.input_dilation) % (end - start))
        found, neutral = self.input[tuple(at)], _NEUTRAL.get(self.kind, 0.0)
        found[between] = neutral or self.gaps
        found[outside] = self.fill if isinstance(self.fill, float) else neutral
        if self.kept is not None:
            found = found * self.kept
        return found.reshape(*found.shape[:2], self.groups, -1).transpose(2, 0, 3, 1)

    def counts(self, rows: Array, which: str) -> Array:
        """How many cells of each window are `real`, in the `input`, in the `padded` input, or in
        the `window` at all."""
        offsets = (self.taps if self.recounts else self.window).offsets
        counted = np.ones((len(rows), len(offsets)), bool)
        for axis, real, cell in zip(self.axes, self.real, self._cells(rows, offsets)[1]):
            size = dilated(axis.input, axis.input_dilation)
            spans = {"real": real, "padded": (-axis.low, size + axis.high), "window": (-inf, inf)}
            start, end = spans.get(which, (0, size))
            counted &= (start <= cell) & (cell < end)
            if which not in ("padded", "window"):
                counted &= cell % axis.input_dilation == 0
        return np.maximum(counted.sum(1, keepdims=True), 1)

    def sums(self, rows: Array) -> Array:
        """The result without its bias."""
        taps, weights = self.taps, self.weights()
        if self.moved:
            weights = weights[..., taps.numbers] * taps.weights
        columns = weights.reshape(*weights.shape[:2], -1).transpose(0, 2, 1)
        step = max(_CELLS_AT_ONCE // (len(taps.numbers) * self.input.shape[-1] + 1), 1)
        parts: list[Array] = []
        for start in range(0, len(rows), step):
            patches = self.patches(rows[start : start + step], taps.offsets)
            if self.summing:
                parts.append(self.summing(patches, weights))
            elif self.kind in _NEUTRAL:
                parts.append(getattr(patches, self.kind)(-1, initial=_NEUTRAL[self.kind]))
            else:
                parts.append(patches.reshape(*patches.shape[:2], -1) @ columns)
        return by_row(np.concatenate(parts, 1)) * self.share(rows)

    def share(self, rows: Array) -> Array | float:
        """What an average multiplies its sum by."""
        if not self.divisor:
            return 1.0
        undone = 1 if self.undone is None else self.undone[rows]
        is_filled = self.fill is not None and self.divisor in ("input", "real")
        return undone / self.counts(rows, "padded" if is_filled else self.divisor)

    def _cells(self, rows: Array, offsets: Array) -> tuple[Array, list[Array]]:
        # NumPy 2.4 unravels a long column wrongly.
        image, *places = (own[:, None] for own in np.unravel_index(rows, self.shape[:-1]))
        triples = zip(self.axes, places, offsets.T)
        return image, [place * axis.stride - axis.low + own for axis, place, own in triples]


def by_row(grouped: Array) -> Array:
    """From group, row and channel to row and channel."""
    return grouped.transpose(1, 0, 2).reshape(grouped.shape[1], -1)


def by_group(values: Array, groups: int) -> Array:
    return values.reshape(len(values), groups, -1).transpose(1, 0, 2)


def arranged(array: Array, layout: Layout, labels: str) -> Array:
    """With these axes, of which `.` is all the spatial ones, however the layout splits them."""
    order: list[int] = []
    shape: list[int] = []
    for label in labels:
        parts = [layout.positions[own] for own in (label, label.lower()) if own in layout.positions]
        order += layout.spatial if label == "." else parts
        sizes = [array.shape[at] for at in (layout.spatial if label == "." else parts)]
        shape += sizes if label == "." else [prod(sizes)]
    return array.transpose(order).reshape(shape)


def can_model(op: WindowOp, operands: Sequence[Array]) -> bool:
    geometry = op.geometry
    sizes = (geometry.batch, *(axis.output for axis in geometry.axes), *(a.size for a in operands))
    return geometry.batch_groups == 1 and bool(geometry.axes) and all(sizes)


def axes_of(op: WindowOp) -> tuple[AxisGeometry, ...]:
    geometry = op.geometry
    return tuple(axis.as_forward() if geometry.transposed else axis for axis in geometry.axes)


def input_of(op: WindowOp, array: Array) -> Array:
    zero = op.zero_points[0] if isinstance(op, ConvolutionOp) else 0
    return arranged(array, op.conv.input_layout, "N.C").astype(np.float64, order="C") - zero


def filter_of(op: ConvolutionOp, array: Array) -> Array:
    layout, geometry = op.conv.filter_layout, op.geometry
    assert layout is not None
    weights = arranged(array, layout, "OI.")
    if not geometry.transposed:
        return weights
    split = weights.reshape(len(weights), geometry.groups, -1, *weights.shape[2:])
    return split.swapaxes(0, 1).reshape(-1, *split.shape[2:])


def layer_of(op: WindowOp, operands: Sequence[Array]) -> Layer:
    axes, input_ = axes_of(op), input_of(op, operands[0])
    ones = np.ones((input_.shape[-1], 1, *(axis.kernel for axis in axes)))
    real = tuple((0, axis.input) for axis in axes)
    layer = Layer("conv", input_, ones, axes, real)
    if isinstance(op, PoolOp):
        divisor = ("padded" if op.counts_padding else "input") if op.kind == "avg" else ""
        return layer._replace(kind=op.kind, divisor=divisor)
    assert isinstance(op, ConvolutionOp)
    zero, filter_zero = op.zero_points
    filter_ = filter_of(op, operands[1]).astype(np.float64, order="C")
    filter_ -= np.reshape(filter_zero, (-1, 1, *(1 for _ in axes)))
    return layer._replace(filter=filter_, zero=zero, transposed=op.geometry.transposed)
