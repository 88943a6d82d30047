"""Puts a device's arrays into the program's shapes and order of axes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.ops.shaping import ReshapeOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.layout import Layout
from convir.tools.compare.difference import correlation
from convir.tools.compare.layouts import Permutation, reordered
from convir.tools.compare.names import DeviceArray, DeviceFile
from convir.tools.compare.precision import finite
from convir.tools.run.stepwise import Graph, Runner, downstream

# Arrays that correlate so well hold the same value, and a reading that is so much better counts.
ALIKE, CLEARLY_BETTER = 0.9, 0.05
_PROBES = 8192


class Arranger:
    def __init__(self, graph: Graph, run: Runner) -> None:
        self._graph, self._run = graph, run
        self.windows = [op for op in graph.ops if isinstance(op, WindowOp)]

    def arranged(self, device: DeviceFile, layout: Layout | None) -> DeviceFile:
        return device._replace(arrays=[self.array(own, layout) for own in device.arrays])

    def array(self, actual: DeviceArray, layout: Layout | None) -> DeviceArray:
        """Where the program leaves the order open, the shape decides, or else the values."""
        shape, saved = static_shape(actual.value), actual.array
        if layout is None or layout.rank != len(shape):
            fits = saved.shape in _forms(shape)
            return actual._replace(array=saved.reshape(shape)) if fits else actual
        orders = self.orders(actual.value, layout)
        readings = (in_program_order(saved, shape, order, layout) for order in orders)
        if options := [actual._replace(array=own) for own in readings if own is not None]:
            is_open = len(options) > 1
            scores = [self.likeness(own) if is_open else 0 for own in options]
            is_better = max(scores) > scores[0] + CLEARLY_BETTER
            return options[int(np.argmax(scores)) * is_better]
        if saved.shape == shape:
            return actual._replace(doubt=f"its shape is the program's, and not that of {layout}")
        due = tuple(shape[axis] for axis in orders[0])
        array = saved.transpose(np.argsort(orders[0])) if saved.ndim == len(shape) else saved
        return actual._replace(array=array, misfit=(saved.shape, due))

    def likeness(self, actual: DeviceArray) -> float:
        """Its correlation with the value as it follows from the inputs alone."""
        arrays = self._golden[actual.value], actual.array
        if actual.array.size > _PROBES:
            probes = np.random.default_rng(0).integers(actual.array.size, size=_PROBES)
            arrays = (own.flat[probes] for own in arrays)
        return correlation(*(finite(own.astype(np.float64)) for own in arrays)) or 0.0

    def orders(self, value: SSAValue, layout: Layout) -> list[Permutation]:
        """How a device with this layout may have the value's axes, the likeliest first."""
        usual = order_in(self._usual_layout(layout.rank), layout)
        same = tuple(range(layout.rank))
        if value in self._weights:
            orders = same, usual
        elif value in self._layouts:
            orders = order_in(self.layout_of(value), layout), usual
        else:
            orders = usual, same
        return list(dict.fromkeys(orders))

    def layout_of(self, value: SSAValue) -> Layout:
        """The program's own."""
        own, usual = self._layouts.get(value), self._usual_layout(len(static_shape(value)))
        return own if own and set(own.axes) == set(usual.axes) else usual

    def _usual_layout(self, rank: int) -> Layout:
        first = Layout.channels_first(rank - 2)
        layouts = (op.conv.result_layout for op in self.windows)
        counts = Counter(own for own in layouts if set(own.axes) == set(first.axes))
        return max(counts, key=counts.__getitem__, default=first)

    @cached_property
    def _golden(self) -> dict[SSAValue, Array]:
        return self._graph.evaluate(self._run)

    @cached_property
    def _weights(self) -> set[SSAValue]:
        graph = self._graph
        filters = {op.operands[1] for op in self.windows if isinstance(op, ConvolutionOp)}
        return filters | ({*graph.given, *graph.order} - downstream(graph.inputs, graph.ops))

    @cached_property
    def _layouts(self) -> dict[SSAValue, Layout]:
        """From the convolutions and pools, first on to later values and then back to earlier."""
        layouts = {op.operands[0]: op.conv.input_layout for op in self.windows}
        layouts |= {op.result: op.conv.result_layout for op in self.windows}
        links = list(self._links())
        for operand, result, order in links:
            if operand in layouts:
                layouts.setdefault(result, reordered(layouts[operand], order))
        for operand, result, order in reversed(links):
            if result in layouts:
                back = tuple(np.argsort(order).tolist())
                layouts.setdefault(operand, reordered(layouts[result], back))
        return layouts

    def _links(self) -> Iterator[tuple[SSAValue, SSAValue, Permutation]]:
        """An operand, and a result that has its axes in this order."""
        for op in self._graph.ops:
            if not isinstance(op, WindowOp | ReshapeOp | MatmulOp):
                rank = len(static_shape(op.result))
                order = op.order if isinstance(op, TransposeOp) else tuple(range(rank))
                operands = (own for own in op.operands if len(static_shape(own)) == rank)
                yield from ((own, op.result, order) for own in operands)


def order_in(own: Layout, device: Layout) -> Permutation:
    return tuple(own.positions[label] for label in device.axes)


def in_program_order(
    saved: Array, shape: tuple[int, ...], order: Permutation, layout: Layout
) -> Array | None:
    """None if the array's shape does not fit that order."""
    due = tuple(shape[axis] for axis in order)
    fits = saved.shape in _forms(due)
    if layout.axes[-1] == "C" and saved.size == prod(due):
        # Tenstorrent has all pixels on one axis, on the device or in the program.
        fits |= saved.shape in _flattened(due) or (
            saved.ndim > 2 and due in _flattened(saved.shape)
        )
    return saved.reshape(due).transpose(np.argsort(order)) if fits else None


def _forms(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """A device may dump an array flat, or without axes of size 1."""
    squeezed = tuple(size for size in shape if size != 1)
    return [shape, squeezed, (prod(shape),), shape[1:] if shape[:1] == (1,) else shape]


def _flattened(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    images, pixels, channels = shape[0], prod(shape[1:-1]), shape[-1]
    rows, each = (images * pixels, channels), (pixels, channels)
    return [(1, 1, *rows), (1, *rows), rows, (images, 1, *each), (images, *each)]
