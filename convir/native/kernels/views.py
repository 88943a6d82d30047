"""A tensor of any layout, read and written as vectors of channels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from convir.codegen.affine import Index, dense_strides, offset, residue
from convir.codegen.loops import Values
from convir.dialect.elements import Element, element_of, static_shape
from convir.native.kernels.code import Code, lanes_of
from convir.native.kernels.shuffles import QUAD, cut, fill_up, join, transpose_quads
from convir.shapes.layout import Layout


def broadcast_strides(
    shape: Sequence[int], rank: int, strides: Sequence[int] | None = None
) -> list[int]:
    pairs = zip(shape, dense_strides(shape) if strides is None else strides)
    return [0] * (rank - len(shape)) + [stride * (size > 1) for size, stride in pairs]


class Channels(NamedTuple):
    """Channel `c` lies at `c // block * stride + c % block * inner`."""

    stride: int
    block: int = 1
    inner: int = 0

    @staticmethod
    def of(layout: Layout, label: str, shape: Sequence[int], strides: Sequence[int]) -> Channels:
        major, minor = layout.positions.get(label), layout.positions.get(label.lower())
        if major is None:
            return Channels(0)
        if minor is None:
            return Channels(strides[major])
        if shape[major] == 1 < shape[minor]:
            return Channels(strides[minor])
        return Channels.split(strides[major], shape[minor], strides[minor])

    @staticmethod
    def split(stride: int, block: int, inner: int) -> Channels:
        """Without blocks, where one stride says the same."""
        if block == 1:
            return Channels(stride)
        return Channels(inner) if stride == block * inner else Channels(stride, block, inner)

    def offset(self, code: Code, channel: Index) -> Index:
        block, inside = code.divide(channel, self.block)
        return block * self.stride + inside * self.inner

    def runs(self, first: Index, count: int) -> Iterator[tuple[int, int]]:
        """The stretches of these channels that are sure to be contiguous: start and length."""
        start = 0
        while start < count:
            length = count if self == CONTIGUOUS else 1
            if self.inner == 1:
                place, period = residue(first + start, self.block)
                length = min(period - place, count - start)
            yield start, length
            start += length


CONTIGUOUS = Channels(1)


class View(NamedTuple):
    element: Element
    size: int
    strides: tuple[int, ...]
    """Of the batch, then of each spatial axis. 0 where the tensor is broadcast."""
    channels: Channels
    origin: int = 0
    """Of a tensor that is a part of its buffer. `size` is then the buffer's."""

    @staticmethod
    def of(
        tensor: SSAValue,
        layout: Layout,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
    ) -> View:
        """`shape` is what the tensor is broadcast to. `strides` are its own, unless it is dense."""
        own = static_shape(tensor)
        shape = own if shape is None else shape
        strides = broadcast_strides(own, len(shape), strides)
        batch = strides[layout.positions["N"]] if "N" in layout.positions else 0
        spatial = [strides[at] for at in layout.spatial]
        channels = Channels.of(layout, "C", shape, strides)
        if "C" not in layout.positions or layout.size(tuple(shape), "C") == 1:
            channels = CONTIGUOUS
        return View(element_of(tensor), prod(own), (batch, *spatial), channels)

    @staticmethod
    def channels_last(element: Element, sizes: Sequence[int], channels: int) -> View:
        strides = tuple(dense_strides(sizes, channels))
        return View(element, prod(sizes) * channels, strides, CONTIGUOUS)

    @property
    def bytes(self) -> int:
        return self.size * self.element.bits // 8

    def is_transposed(self, step: int = 1) -> bool:
        """Pixels `step` apart are neighbours in memory, and channels are not."""
        return (
            self.strides[-1] * step == 1 and self.channels.stride > 1 and self.channels.inner != 1
        )


class Access:
    """A view that is an argument of the kernel being written.

    A strip is the same channels of pixels that lie `step` apart along the last axis.
    """

    def __init__(self, code: Code, name: str, view: View) -> None:
        self.code = code
        self.view = view
        self.buffer = code.buffer(name, view.element, view.size, view.origin)

    def load(self, pixel: Index, channel: Index, count: int, lanes: int) -> SSAValue:
        """`count` channels in a vector of `lanes`. `pixel` is an offset."""
        code, channels = self.code, self.view.channels
        if channels == Channels(0):
            return code.splat(code.load(self.buffer, pixel), lanes)
        pieces = [
            code.load(self.buffer, pixel + channels.offset(code, channel + start), length)
            for start, length in channels.runs(channel, count)
        ]
        return fill_up(code, join(code, pieces), lanes)

    def load_strip(
        self,
        position: Sequence[Index],
        pixels: int,
        step: int,
        channel: Index,
        count: int,
        lanes: int,
    ) -> Values:
        first, stride = offset(position, self.view.strides), self.view.strides[-1] * step
        if stride == 0:
            return [self.load(first, channel, count, lanes)] * pixels
        if not self._transposes(pixels, step, count, lanes):
            return [self.load(first + at * stride, channel, count, lanes) for at in range(pixels)]
        code, strip = self.code, list[SSAValue]()
        places = [first + self.view.channels.offset(code, channel + at) for at in range(count)]
        for start in range(0, pixels, QUAD):
            length = min(QUAD, pixels - start)
            quads = [
                fill_up(code, code.load(self.buffer, at + start, length), QUAD) for at in places
            ]
            rows = [
                join(code, [quads[lane % count] for lane in range(row, lanes, QUAD)])
                for row in range(QUAD)
            ]
            strip += transpose_quads(code, rows)[:length]
        return strip

    def store_strip(
        self, strip: Values, position: Sequence[Index], step: int, channel: Index, count: int
    ) -> None:
        """Stores the first `count` lanes of each vector."""
        code, channels = self.code, self.view.channels
        first = offset(position, self.view.strides)
        stride = self.view.strides[-1] * step
        if not self._transposes(len(strip), step, count, lanes_of(strip[0])):
            for at, value in enumerate(strip):
                for start, length in channels.runs(channel, count):
                    place = first + at * stride + channels.offset(code, channel + start)
                    code.store(cut(code, value, start, length), self.buffer, place)
            return
        for start in range(0, len(strip), QUAD):
            pixels = strip[start : start + QUAD]
            rows = transpose_quads(code, pixels)
            for lane in range(count):
                quad = cut(code, rows[lane % QUAD], lane - lane % QUAD, len(pixels))
                code.store(quad, self.buffer, first + start + channels.offset(code, channel + lane))

    def _transposes(self, pixels: int, step: int, count: int, lanes: int) -> bool:
        return self.view.is_transposed(step) and min(pixels, count) > 1 and lanes % QUAD == 0
