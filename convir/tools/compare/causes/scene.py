"""One layer of a subgraph, with the pad or crop before it and the elementwise ops after it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import DivOp, MulOp
from convir.dialect.ops.scaling import DequantizeOp, RescaleOp
from convir.dialect.ops.selection import PadOp, SliceOp
from convir.dialect.ops.shaping import ReshapeOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.layout import Layout
from convir.tools.compare.causes.layer import (
    Layer,
    arranged,
    can_model,
    filter_of,
    input_of,
    layer_of,
)
from convir.tools.compare.causes.pointwise import FUNCTIONS, MOVES, kind_of
from convir.tools.compare.causes.tail import Stage, Step, Tail, affine, whole_bounds
from convir.tools.compare.subgraph import Subgraph, layout_of

_MOST_SCENES = 3
_LONGEST_HEAD = 8


class Head(NamedTuple):
    """A layer, with what the ops before it say of its padding."""

    layer: Layer
    stored_zero: tuple[float, int] | None = None
    """What a stored 0 means in a quantised input, and the zero point."""
    uncropped: tuple[Array, Sequence[int]] | None = None
    """The input before a crop, and the first cell that the crop keeps on each axis."""
    scales: tuple[float, Array | float] | None = None
    """If the operands are dequantised: the input's scale, and the filter's for each channel."""
    filter_scales: Array | None = None
    """That of each weight, if they differ."""


class Scene(NamedTuple):
    op: WindowOp | None
    head: Head | None
    """None if the stages start from a value that is taken to be right."""
    stages: Sequence[Stage]
    """A convolution's sum and its bias are two stages of one value."""
    bias: Array | None
    shape: tuple[int, ...]
    places: Array
    """Of each row and channel in the device's array."""


def scenes(subgraph: Subgraph) -> Iterator[Scene]:
    """For the last layers, which only elementwise ops follow; else for those ops alone."""
    starts = [op for op in subgraph.ops[::-1] if isinstance(op, WindowOp)][:_MOST_SCENES]
    found = [scene for op in starts if (scene := _scene(subgraph, op.result))]
    yield from found
    start = subgraph.target
    while not found and (op := start.owner) in subgraph.ops and _is_pointwise(op):
        start = max(op.operands, key=lambda value: subgraph.values[value].size)
    if not found and (scene := _scene(subgraph, start)):
        yield scene


def _is_pointwise(op: object) -> TypeGuard[TensorOp]:
    return isinstance(op, TensorOp) and (kind_of(op) in FUNCTIONS or kind_of(op) in MOVES)


def _scene(subgraph: Subgraph, start: SSAValue) -> Scene | None:
    ops = [op for op in subgraph.affected([start]) if op.result is not start]
    if not all(map(_is_pointwise, ops)) or not subgraph.values[start].size:
        return None
    op = start.owner if isinstance(start.owner, WindowOp) and start.owner in subgraph.ops else None
    layout, view = layout_of(start) or (None, None)
    rank = len(static_shape(start))
    if layout is None or view != static_shape(start):
        layout = Layout.channels_last(rank - 2) if rank > 1 else Layout(["0"][:rank])
    tail = Tail(start, layout, ops, subgraph.values)
    is_held = tail.places >= 0
    if not is_held.all(1).any() or is_held.sum() > subgraph.values[subgraph.target].size:
        return None
    head = op and head_of(op, subgraph)
    stages, bias = tail.stages, None
    if head and isinstance(op, ConvolutionOp) and op.bias is not None:
        bias = subgraph.values[op.bias].astype(np.float64).ravel()
        stages.insert(1, stages[0]._replace(step=affine(1.0, bias), is_uniform=False))
    if head and head.layer.kind == "avg" and stages[0].is_whole:
        step = Step(
            lambda y, _: np.trunc(y + np.copysign(0.5 + 1e-9, y)), lambda b, _: whole_bounds(b)
        )
        stages[0] = stages[0]._replace(step=step)
    return Scene(op, head, stages, bias, tail.shape, tail.places)


def head_of(op: WindowOp, subgraph: Subgraph) -> Head | None:
    """None for an op that a `Layer` cannot hold."""
    operands = [subgraph.values[value] for value in op.operands]
    if not can_model(op, operands):
        return None
    layer = layer_of(op, operands)
    head = Head(layer, (-layer.zero, layer.zero) if layer.zero else None)
    value, between = op.operands[0], list[TensorOp]()
    while isinstance(own := value.owner, TensorOp) and len(between) < _LONGEST_HEAD:
        if isinstance(own, PadOp | SliceOp):
            head = _with_margins(head, op, own, between, subgraph)
        elif not _is_pointwise(own) or (numbers := _scalars(own, subgraph)) is None:
            break
        elif isinstance(own, DequantizeOp):
            head = _dequantised(head, op, numbers[0], int(numbers[1]), subgraph)
        value = own.operands[0]
        between.insert(0, own)
    return (
        head._replace(layer=_as_average(head.layer, op, subgraph)) if layer.kind == "sum" else head
    )


def _scalars(op: TensorOp, subgraph: Subgraph) -> list[float] | None:
    """The operands after the first, if each is one known number."""
    arrays = [subgraph.array_of(value) for value in op.operands[1:]]
    numbers = [float(own.flat[0]) for own in arrays if own is not None and own.size == 1]
    return numbers if len(numbers) == len(arrays) else None


def _as_average(layer: Layer, op: WindowOp, subgraph: Subgraph) -> Layer:
    """Many dialects spell an average as a sum, and a division by its counts."""
    user = next((own for own in subgraph.ops if own.operands[0] is op.result), None)
    if not isinstance(user, DivOp | MulOp | RescaleOp) or static_shape(user.result) != static_shape(
        op.result
    ):
        return layer
    others = (subgraph.values[value].astype(np.float64) for value in user.operands[1:])
    shares = FUNCTIONS[kind_of(user)](user, np.full(static_shape(op.result), 2.0**24), *others)
    shares = arranged(shares, op.conv.result_layout, "N.C").reshape(-1, len(layer.filter)) / 2**24
    for which in ("real", "padded", "window"):
        counts = layer.counts(np.arange(len(shares)), which)
        if np.allclose(shares * counts, 1, rtol=0.01):
            return layer._replace(divisor=which, undone=counts)
    return layer


def _dequantised(head: Head, op: WindowOp, scale: float, zero: int, subgraph: Subgraph) -> Head:
    head = head._replace(stored_zero=(-zero * scale, zero) if zero else None)
    if not isinstance(op, ConvolutionOp):
        return head._replace(scales=(scale, 1.0))
    if (scales := _scales_of(op.filter, subgraph)) is None:
        return head
    each = filter_of(op, scales).reshape(len(head.layer.filter), -1).astype(np.float64)
    head = head._replace(scales=(scale, each[:, 0]))
    return head._replace(filter_scales=scales) if np.ptp(each[:, 0]) else head


def _scales_of(value: SSAValue, subgraph: Subgraph) -> Array | None:
    op = value.owner
    if isinstance(op, DequantizeOp) and (scale := subgraph.array_of(op.scale)) is not None:
        return np.broadcast_to(scale, static_shape(value))
    if isinstance(op, TransposeOp | ReshapeOp):
        scales = _scales_of(op.input, subgraph)
        return None if scales is None else MOVES[kind_of(op)](op, scales)
    return None


def _with_margins(
    head: Head, op: WindowOp, cut: PadOp | SliceOp, between: Sequence[TensorOp], subgraph: Subgraph
) -> Head:
    """With the cells that a pad adds, or those that a crop removes."""
    before = static_shape(cut.input)
    if isinstance(cut, SliceOp):
        margins = [(-r.start, r.stop - size, r.step - 1) for r, size in zip(cut.kept, before)]
    else:
        margins = cut.margins
    pads = any(low > 0 or high > 0 for low, high, _ in margins)
    source = subgraph.array_of(cut.input)
    if any(gap for *_, gap in margins) or (not pads and source is None):
        return head
    if pads and (cut not in subgraph.ops or any(isinstance(own, PadOp) for own in between)):
        return head
    inner = np.zeros(static_shape(cut.result) if pads else before, bool)
    ends = zip(
        np.maximum([own[:2] for own in margins] * np.array(1 if pads else -1), 0), inner.shape
    )
    inner[tuple(slice(low, size - high) for (low, high), size in ends)] = True
    for own in between:
        kind = kind_of(own)
        if kind == "transpose" or (pads and kind == "reshape"):
            inner, source = MOVES[kind](own, inner), None if pads else MOVES[kind](own, source)
        elif kind in MOVES:
            return head
        elif kind in FUNCTIONS and source is not None and not pads:
            source = FUNCTIONS[kind](own, source.astype(np.float64), *_scalars(own, subgraph) or ())
    inner = arranged(inner, op.conv.input_layout, "N.C")
    if not inner.any():
        return head
    *box, channels = [(int(at.min()), int(at.max()) + 1) for at in np.nonzero(inner)]
    if pads:
        return head._replace(layer=head.layer._replace(real=tuple(box[1:])))
    assert source is not None
    wide = input_of(op, source)[slice(*box[0]), ..., slice(*channels)]
    fits = wide.shape[-1] == head.layer.input.shape[-1] and len(wide) == len(head.layer.input)
    return head._replace(uncropped=(wide, [start for start, _ in box[1:]])) if fits else head
