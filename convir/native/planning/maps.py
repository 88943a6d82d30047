"""Launches of the `map` kernel: elementwise ops, and ops that only move values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.elements import Element, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.selection import ConcatOp, SliceOp
from convir.dialect.ops.shaping import TransposeOp
from convir.native.kernels.sizeless import Chain, Map
from convir.native.planning.plan import Buffer, Launch
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div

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


def broadcast_strides(shape: Sequence[int], rank: int) -> list[int]:
    strides = [stride * (size > 1) for size, stride in zip(shape, dense_strides(shape))]
    return [0] * (rank - len(shape)) + strides


def most_lanes(elements: Iterable[Element], target: Target) -> int:
    return target.vector_bytes * 8 // max(32, *(element.bits for element in elements))


def map_launches(
    op: TensorOp, buffers: Mapping[SSAValue, Buffer], target: Target
) -> list[Launch] | None:
    shape = static_shape(op.result)
    result = Box(buffers[op.result], dense_strides(shape))
    boxes = [Box.broadcast(buffers[each], static_shape(each), len(shape)) for each in op.operands]
    if isinstance(op, ElementwiseOp):
        chain = Chain.of(op.operands, [op], op.result)
        return [map_launch(shape, [*boxes, result], target, chain)]
    if isinstance(op, TransposeOp):
        source = boxes[0]._replace(strides=[boxes[0].strides[axis] for axis in op.order])
        return [map_launch(shape, [source, result], target)]
    if isinstance(op, SliceOp):
        sizes, whole = static_shape(op.input), boxes[0]
        kept = [range(size)[cut.start : cut.stop : cut.step] for size, cut in zip(sizes, op.cuts)]
        strides = [own.step * stride * (len(own) > 1) for own, stride in zip(kept, whole.strides)]
        start = sum(own.start * stride for own, stride in zip(kept, whole.strides))
        return [map_launch(shape, [Box(whole.buffer, strides, start), result], target)]
    if not isinstance(op, ConcatOp):
        return None
    launches: list[Launch] = []
    for value, box in zip(op.operands, boxes):
        launches.append(map_launch(own := static_shape(value), [box, result], target))
        result = result._replace(start=result.start + own[op.along] * result.strides[op.along])
    return launches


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
