"""Launches for elementwise ops, and for ops that only move values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple, cast

from xdsl.ir import SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.elements import Element, static_shape
from convir.dialect.ops.selection import SliceOp
from convir.dialect.ops.shaping import ResizeOp, TransposeOp
from convir.native.kernels.output import Output, epilogue_operands
from convir.native.kernels.shuffling import Axis, Shuffling
from convir.native.kernels.sizeless import Chain, Map
from convir.native.kernels.views import View, broadcast_strides
from convir.native.planning.plan import COMPILING_CYCLES, Buffer, Launch
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div
from convir.shapes.layout import Layout
from convir.shapes.ops.resize import NEAREST

Moving = TransposeOp | SliceOp | ResizeOp

_VALUES_IN_A_TASK = 4096
_USUAL_AXES = 4
"""A box with fewer gets axes of size 1, and so needs no kernel of its own."""


class Box(NamedTuple):
    buffer: Buffer
    strides: Sequence[int]
    start: int = 0

    @staticmethod
    def broadcast(buffer: Buffer, own: Sequence[int], rank: int) -> Box:
        return Box(buffer, broadcast_strides(own, rank))

    @staticmethod
    def dense(buffer: Buffer, shape: Sequence[int]) -> Box:
        return Box(buffer, dense_strides(shape))

    @property
    def is_in_rows(self) -> bool:
        """Its last axis is contiguous."""
        return all(stride == 1 for stride in self.strides[-1:])

    def of_shape(self, own: Sequence[int], rank: int) -> Box:
        return self._replace(strides=broadcast_strides(own, rank, self.strides))

    def sliced(self, op: SliceOp) -> Box:
        kept = op.kept
        strides = [
            stride * (own.step if len(own) > 1 else 1) for own, stride in zip(kept, self.strides)
        ]
        start = sum(own.start * stride for own, stride in zip(kept, self.strides))
        return Box(self.buffer, strides, self.start + start)

    def view(self, value: SSAValue, layout: Layout, shape: Sequence[int] | None = None) -> View:
        view = View.of(value, layout, shape, self.strides)
        return view._replace(size=prod(self.buffer.shape), origin=self.start)


class Move(NamedTuple):
    shape: Sequence[int]
    source: Box
    result: Box


def placed_output(output: Output, layout: Layout, parts: Mapping[SSAValue, Box]) -> Output:
    """Its result and its operands may be parts of their buffers."""
    values, shape = (
        (output.op.result, *epilogue_operands(output.op)),
        static_shape(output.op.result),
    )
    result, *operands = (
        parts[value].view(value, layout, shape) if value in parts else view
        for value, view in zip(values, output.views)
    )
    return replace(output, result=result, operands=tuple(operands))


def most_lanes(elements: Iterable[Element], target: Target) -> int:
    return target.vector_bytes * 8 // max(32, *(element.bits for element in elements))


def moved(op: Moving, source: Box, result: Box) -> Move | None:
    """If the op is one strided copy."""
    shape = static_shape(op.result)
    if isinstance(op, TransposeOp):
        strides = [source.strides[axis] for axis in op.order]
        return Move(shape, source._replace(strides=strides), result)
    if isinstance(op, SliceOp):
        return Move(shape, source.sliced(op), result)
    if (counts := _repeats(op)) is None:
        return None
    sizes = [each for pair in zip(static_shape(op.input), counts) for each in pair]
    read = [each for stride in source.strides for each in (stride, 0)]
    written = [each for by, count in zip(result.strides, counts) for each in (by * count, by)]
    return Move(sizes, source._replace(strides=read), result._replace(strides=written))


def _repeats(op: ResizeOp) -> list[int] | None:
    """For each axis, if the resize only repeats each value so often."""
    if op.mode.data != "nearest":
        return None
    shape, lead, counts = static_shape(op.input), NEAREST[op.rule.nearest], list[int]()
    for size, (output, rule) in zip(shape, op.rule.samplings(shape)):
        if rule is None or not output or output % size:
            return None
        counts.append(count := output // size)
        # Places rise evenly but at the edges, so the ends of the outermost runs tell of all.
        cells = (*range(size)[:2], *range(size)[-2:])
        for at in (cell * count + end for cell in cells for end in (0, count - 1)):
            place = min(max(at * rule.step + rule.offset, 0), (size - 1) * rule.unit)
            if (place + lead(rule.unit)) // rule.unit != at // count:
                return None
    return counts


def copy_launch(move: Move, target: Target, *, once: bool) -> Launch:
    """On the `map` kernel, unless that would go value by value and a kernel of its own pays."""
    shape, source, result = move
    launch = map_launch(shape, [source, result], target)
    if is_quick(launch, once=once):
        return launch
    element, sizes = result.buffer.element, (prod(source.buffer.shape), prod(result.buffer.shape))
    axes = [Axis(size, *by) for size, by in joined_axes(shape, [source.strides, result.strides])]
    kernel = Shuffling.of(element, sizes, axes, most_lanes([element], target))
    return Launch(kernel, (source.buffer,), result.buffer, (source.start, result.start))


def is_quick(launch: Launch, *, once: bool) -> bool:
    """Of a `map`, which costs no speed on whole vectors."""
    return bool(cast(Map, launch.kernel).lanes) or (
        once and launch.kernel.cycles < COMPILING_CYCLES
    )


def map_launch(
    shape: Sequence[int], boxes: Sequence[Box], target: Target, chain: Chain | None = None
) -> Launch:
    """The last box is the result."""
    axes = joined_axes(shape, [box.strides for box in boxes])
    axes[:0] = [(1, (0,) * len(boxes))] * (_USUAL_AXES - len(axes))
    (*outer, rows, columns), steps = (size for size, _ in axes), axes[-1][1]
    elements = tuple(box.buffer.element for box in boxes)
    lanes = most_lanes(elements, target)
    if columns < lanes or steps[-1] != 1 or not {*steps} <= {0, 1}:
        lanes, steps = None, ()
    block = ceil_div(_VALUES_IN_A_TASK, columns)
    counts = [*outer, ceil_div(rows, block), max(columns // _VALUES_IN_A_TASK, 1)]
    parameters = [*counts, rows, block, columns, _VALUES_IN_A_TASK]
    for at, box in enumerate(boxes):
        parameters += [box.start, *(strides[at] for _, strides in axes)]
    length = len(boxes) + (len(chain.steps) if chain else 0)
    work = prod(counts), prod(shape) * length / (4 if lanes else 1)  # Vectors wait for memory.
    kernel = Map(work, elements, chain, len(outer), lanes, steps)
    *inputs, output = (box.buffer for box in boxes)
    return Launch(kernel, tuple(inputs), output, tuple(parameters))


def joined_axes(
    shape: Sequence[int], boxes: Sequence[Sequence[int]]
) -> list[tuple[int, tuple[int, ...]]]:
    """As few as walk the same places: for each, its size and its stride in each box."""
    axes: list[tuple[int, tuple[int, ...]]] = []
    for size, strides in zip(shape, zip(*boxes)):
        if size > 1:
            adjoins = axes and axes[-1][1] == tuple(stride * size for stride in strides)
            axes.append((size * (axes.pop()[0] if adjoins else 1), strides))
    return axes
