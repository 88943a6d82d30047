"""The ways in which a device may have got one op wrong while keeping its shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from convir.dialect import builders as build
from convir.dialect.constants import Array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.selection import PadOp
from convir.dialect.ops.shaping import BroadcastOp
from convir.dialect.ops.window import WindowOp
from convir.dialect.rewriting import rebuilt
from convir.readers.protocol import Op
from convir.shapes import arithmetic
from convir.shapes.conv import Window
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import axis_names
from convir.tools.compare.estimate import Compute, Estimate, Estimator
from convir.tools.compare.layouts import filter_orders, misread, miswritten, reordered

BOTTOM_FOR_LEFT = "the device takes the bottom padding for the left one, and the reverse"
PAD_WORDS = {
    "edge": "by repeating the edge",
    "reflect": "by reflecting the input about its edge",
    "symmetric": "by mirroring the input, with its edge",
    "wrap": "by wrapping around to the other side",
}


class OpVariant(NamedTuple):
    id: str
    message: str
    compute: Compute
    """Stands in for the op."""
    systematic: str | None = None
    """The words for this mistake in every op, if not `message`. Empty if that is not tried."""


def on_operand(op: TensorOp, at: int, move: Callable[[Array], Array]) -> Compute:
    """The op itself, on one changed operand."""

    def compute(estimate: Estimator, operands: Sequence[Estimate]) -> Estimate:
        return estimate(op, [*operands[:at], operands[at].rearranged(move), *operands[at + 1 :]])

    return compute


def as_op(make: Callable[[], TensorOp]) -> Compute:
    """Another op on the same operands. It is built only if it is tried."""
    return lambda estimate, operands: estimate(make(), operands)


def padding_variants(op: TensorOp) -> Iterator[OpVariant]:
    if isinstance(op, PadOp):
        yield from _moved_pads(op)
    if not isinstance(op, WindowOp):
        return
    axes, windows = op.geometry.axes, op.conv.windows
    # A transposed op's `high` has the output padding taken off.
    sides = [
        (axis.low, axis.high + (window.output_padding or 0)) for axis, window in zip(axes, windows)
    ]
    tried = {tuple(low for low, _ in sides)}
    for lows, systematic in _other_lows(sides):
        tried.add(lows)
        moved = [axis._replace(low=low) for axis, low in zip(axes, lows)]
        verb = "crops" if op.geometry.transposed else "pads"
        message = f"the device {verb} {show_sides(sides, lows)}"
        yield OpVariant("padding-side", message, as_op(partial(_on_axes, op, moved)), systematic)
    if len(axes) == 2 and sides[0] not in tried:
        moved = [axes[0], axes[1]._replace(low=sides[0][1])]
        yield OpVariant("padding-order", BOTTOM_FOR_LEFT, as_op(partial(_on_axes, op, moved)))


def _moved_pads(op: PadOp) -> Iterator[OpVariant]:
    sides = [(low, high) for low, high, _ in op.margins]
    gaps = op.rule.gaps
    for lows, systematic in _other_lows(sides):
        highs = [low + high - new for (low, high), new in zip(sides, lows)]
        make = partial(build.pad, op.input, lows, highs, op.rule.mode, op.rule.value, gaps)
        message = (
            f"the device pads {list(lows)} before and {highs} after the axes, where the op has "
            + " and ".join(str(list(own)) for own in zip(*sides))
        )
        yield OpVariant("padding-side", message, as_op(make), systematic)


def pad_value_variants(op: TensorOp, seen: float) -> Iterator[OpVariant]:
    """`seen` is the commonest of the device's wrong values."""
    if not isinstance(op, PadOp) or not any(max(margin) > 0 for margin in op.margins):
        return
    rule, element = op.rule, element_of(op.result)
    options = {(mode, 0): words for mode, words in PAD_WORDS.items() if not any(rule.gaps)}
    values = (value for value in (0, seen) if element.holds(value))
    constants = {("constant", value): f"with {value:.6g}" for value in values}
    own = PAD_WORDS.get(rule.mode, f"with {rule.value:.6g}")
    for (mode, value), words in (constants | options).items():
        if (mode, value) != (rule.mode, rule.value):
            lows, highs, gaps = zip(*op.margins)
            make = partial(build.pad, op.input, lows, highs, mode, value, gaps)
            yield OpVariant("padding-value", f"the device pads {words}, not {own}", as_op(make))


def _other_lows(sides: Sequence[tuple[int, int]]) -> Iterator[tuple[tuple[int, ...], str]]:
    """Other low amounts under the same totals, the likeliest first, each with its `systematic`."""
    choices = [(high, 0, low + high, low) for low, high in sides]
    descriptions = (
        "the device swaps the low and the high padding",
        "the device puts all the padding at the high end",
        "the device puts all the padding at the low end",
        "",
    )
    found: dict[tuple[int, ...], str] = {}
    for lows, systematic in zip(zip(*choices), descriptions):
        found.setdefault(lows, systematic)
    if sum(map(any, sides)) <= 3:
        for lows in product(*map(dict.fromkeys, choices)):
            found.setdefault(lows, "")
    own = tuple(low for low, _ in sides)
    return ((lows, systematic) for lows, systematic in found.items() if lows != own)


def show_sides(sides: Sequence[tuple[int, int]], lows: Sequence[int]) -> str:
    used: list[str] = []
    right: list[str] = []
    for axis, ((low, high), new) in enumerate(zip(sides, lows)):
        if new != low:
            _, first, last = axis_names(axis, len(sides))
            used.append(f"{first} {new}, {last} {low + high - new}")
            right.append(f"{first} {low}, {last} {high}")
    return f"({', '.join(used)}) where the op has ({', '.join(right)})"


def dilation_variants(op: TensorOp) -> Iterator[OpVariant]:
    axes = op.geometry.axes if isinstance(op, WindowOp) else ()
    dilated = [at for at, axis in enumerate(axes) if axis.extent != axis.kernel]
    if not isinstance(op, WindowOp) or not dilated:
        return
    paddings = {
        "": [axis.low for axis in axes],
        " and centres the smaller window": [a.low - (a.extent - a.kernel) // 2 for a in axes],
        " and pads SAME for the smaller window": [
            arithmetic.same_padding(a.input, a.kernel, a.stride, "SAME")[0] for a in axes
        ],
    }
    options: list[tuple[str, list[AxisGeometry]]] = []
    for chosen in [dilated, *([at] for at in dilated if len(dilated) > 1)]:
        where = "" if chosen == dilated else f" of the {axis_names(chosen[0], len(axes))[0]}"
        for words, lows in paddings.items():
            changed = [
                axis._replace(dilation=1, low=lows[at]) if at in chosen else axis
                for at, axis in enumerate(axes)
            ]
            options.append((f"the device ignores the dilation{where}{words}", changed))
    swapped = [axis._replace(dilation=other.dilation) for axis, other in zip(axes, axes[::-1])]
    options.append(("the device applies each axis's dilation to another", swapped))
    seen = {tuple(axes)}
    for message, changed in options:
        if tuple(changed) not in seen:
            seen.add(tuple(changed))
            yield OpVariant("dilation", message, as_op(partial(_on_axes, op, changed)))


def _on_axes(op: WindowOp, axes: Sequence[AxisGeometry]) -> TensorOp:
    """The op with these windows, and whatever high padding keeps its result's size."""
    conv, transposed = op.conv, op.geometry.transposed
    windows: list[Window] = []
    for axis in axes:
        window = Window(axis.stride, axis.dilation, axis.low, reversed=axis.reversed)
        if transposed:
            high = arithmetic.covered(axis.input, axis.extent, axis.stride) - axis.output - axis.low
            windows.append(window._replace(high=max(high, 0), output_padding=max(-high, 0)))
            continue
        high = 0 if -axis.stride < axis.overhang < 0 else axis.overhang
        windows.append(window._replace(high=high, input_dilation=axis.input_dilation))
    conv = conv._replace(
        windows=tuple(windows),
        padding="EXPLICIT",
        direction="transposed" if transposed else "forward",
        rounding="floor",
        negative_padding=True,
    )
    if isinstance(op, ConvolutionOp):
        return rebuilt(op, conv, op.input, op.filter, op.bias)
    assert isinstance(op, PoolOp)
    return build.pool(op.kind, op.input, conv, op.counts_padding)


def flipped_variants(op: TensorOp) -> Iterator[OpVariant]:
    if not isinstance(op, ConvolutionOp) or (layout := op.conv.filter_layout) is None:
        return
    wide = [at for at, axis in enumerate(op.geometry.axes) if axis.kernel > 1]
    for chosen in [wide, *([at] for at in wide if len(wide) > 1)] if wide else ():
        message = "the device flips the filter, as a true convolution does against a correlation"
        if chosen != wide:
            name = axis_names(chosen[0], len(layout.spatial))[0]
            message = f"the device flips the filter along its {name}"
        flip = partial(np.flip, axis=tuple(layout.spatial[at] for at in chosen))
        yield OpVariant("filter-flipped", message, on_operand(op, 1, flip))


def filter_layout_variants(op: TensorOp) -> Iterator[OpVariant]:
    if not isinstance(op, ConvolutionOp) or (layout := op.conv.filter_layout) is None:
        return
    for order in filter_orders(layout, static_shape(op.filter)):
        other = reordered(layout, order)
        for move, message in (
            (misread, f"the device reads the {layout} filter's bytes as {other}"),
            (miswritten, f"the device gets the filter as {other}, but reads it as {layout}"),
        ):
            compute = on_operand(op, 1, partial(move, order=order))
            yield OpVariant("filter-layout", message, compute)


def bias_variants(op: TensorOp, sources: Mapping[Operation, Op]) -> Iterator[OpVariant]:
    message = "the device leaves the bias out"
    if isinstance(op, ConvolutionOp) and op.bias is not None:
        yield OpVariant("bias-missing", message, on_operand(op, 2, np.zeros_like))
    if not isinstance(op, AddOp):
        return
    for at, (value, other) in enumerate(zip(op.operands, op.operands[::-1])):
        shape, producer = static_shape(value), other.owner
        repeated = shape and prod(shape) < prod(static_shape(op.result))
        # linalg's `outs` is as large as the result, and the convolution itself adds it.
        own = isinstance(producer, ConvolutionOp) and sources.get(producer) is sources.get(op)
        if repeated or own or isinstance(value.owner, BroadcastOp):
            yield OpVariant("bias-missing", message, on_operand(op, at, np.zeros_like))
