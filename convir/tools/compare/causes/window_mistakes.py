"""Mistakes in which cells a window reads, and in what the padding holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, product
from math import prod

import numpy as np

from convir.dialect.constants import Array
from convir.shapes.findings import Cause
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import axis_names
from convir.tools.compare.causes.fitting import factor, shortest, target_of
from convir.tools.compare.causes.guess import Guess, Mistake, mistake
from convir.tools.compare.causes.layer import Layer
from convir.tools.compare.causes.scene import Head
from convir.tools.compare.causes.variants import BOTTOM_FOR_LEFT, PAD_WORDS, show_sides

SUM = 0, -1
"""The key before all steps."""
_MOST_SHIFTS = 40
_COUNTS = {
    "real": "leaves the padding out of its divisor",
    "padded": "counts the padding in its divisor",
    "window": "divides each window by all its {} cells, also those outside the input",
}


def listed(head: Head) -> Iterator[Mistake]:
    """Those that need no values to be fitted to."""
    if is_padded(head.layer):
        yield from chain(_divisors(head), _padding_values(head))
    yield from _other_windows(head)


def _padding_values(head: Head) -> Iterator[Mistake]:
    layer = head.layer
    if head.stored_zero:
        fill, zero = float(head.stored_zero[0]), head.stored_zero[1]
        words = f"with 0, not with the zero point {zero}"
        yield mistake("padding-value", f"pads {words}", 0, fill=fill)
        if any(axis.input_dilation > 1 for axis in layer.axes):
            yield mistake("padding-value", f"fills the gaps of its input {words}", gaps=fill)
            yield mistake("padding-value", f"pads and fills the gaps {words}", fill=fill, gaps=fill)
    neutral = {"max": ", not with the least value", "min": ", not with the largest value"}
    words = f"the zero point {layer.zero}" if layer.zero else f"0{neutral.get(layer.kind, '')}"
    if not layer.divisor or _has_pad_op(layer):
        yield mistake("padding-value", f"pads with {words}", fill=0.0)
    for mode, words in PAD_WORDS.items():
        yield mistake("padding-value", f"pads {words}", fill=mode)
    if head.uncropped and all(axis.input_dilation == 1 for axis in layer.axes):
        wide, starts = head.uncropped
        axes = tuple(
            moved(axis, axis.low + real[0] - start)._replace(input=size)
            for axis, real, start, size in zip(layer.axes, layer.real, starts, wide.shape[1:])
        )
        axes = tuple(axis._replace(high=max(axis.overhang, 0)) for axis in axes)
        real = tuple((0, axis.input) for axis in axes)
        words = "pads with the cells that the crop before it removed"
        yield mistake("padding-value", words, input=wide, axes=axes, real=real)


def _divisors(head: Head) -> Iterator[Mistake]:
    layer = head.layer
    cells = prod(axis.kernel for axis in layer.axes)
    for which, words in _COUNTS.items() if layer.divisor else ():
        yield mistake("average-divisor", words.format(cells), 0, divisor=which)


def is_padded(layer: Layer) -> bool:
    """Whether any window reads a cell that is not a real one."""
    reaches = (max(axis.low, axis.overhang, axis.input_dilation - 1) for axis in layer.axes)
    return max(reaches) > 0 or _has_pad_op(layer)


def _has_pad_op(layer: Layer) -> bool:
    return layer.real != tuple((0, axis.input) for axis in layer.axes)


def padding_constant(guess: Guess) -> Iterator[Mistake]:
    layer, bounds, evidence = guess.layer, guess.after(SUM), guess.evidence
    if not is_padded(layer):
        return
    if layer.kind in ("max", "min"):
        is_telling = guess.wrong & (target_of(bounds).weights > 0)
        if not is_telling.any():
            return
        low, high = np.quantile(bounds[:, is_telling], 0.5, 1, method="lower")
        values = [shortest((low + high) / 2, low, high)]
    else:
        base, ones = (evidence.sums_of(layer._replace(fill=fill)) for fill in (0.0, 1.0))
        if (base == ones).all():
            return
        values = [factor(base, ones - base, bounds, True, own).value for own in (False, True)]
    # An average that pads with 0 only has another divisor.
    values = [float(value) for value in values if value or not layer.divisor]
    yield from (filled(layer, value) for value in dict.fromkeys(values))


def filled(layer: Layer, value: float) -> Mistake:
    zero = f", not with the zero point {layer.zero}" * bool(layer.zero)
    return mistake("padding-value", f"pads with {value + layer.zero:.6g}{zero}", 1, fill=value)


def moved(axis: AxisGeometry, low: int) -> AxisGeometry:
    return axis._replace(low=low, high=axis.high + axis.low - low)


def _sides(layer: Layer) -> list[tuple[int, int]]:
    """As the user knows them: with a pad op's amounts, or as a transposed op crops."""
    if layer.transposed:
        return [(axis.extent - 1 - axis.low, axis.extent - 1 - axis.high) for axis in layer.axes]
    return [
        (axis.low + start, max(axis.high, axis.overhang) + axis.input - end)
        for axis, (start, end) in zip(layer.axes, layer.real)
    ]


def shifted(layer: Layer, shifts: Sequence[int]) -> Cause:
    """For windows that start so many cells earlier. It is a padding's fault if any gives them."""
    sides, sign = _sides(layer), -1 if layer.transposed else 1
    lows = [low + sign * shift for (low, _), shift in zip(sides, shifts)]
    for axis, (low, high), new, (_, end) in zip(layer.axes, sides, lows, layer.real):
        # A strided window may leave the last cells unread.
        needed = high if layer.transposed else axis.overhang + axis.input - end + axis.stride - 1
        if new < min(low, 0) or needed + low - new < min(high, 0):
            offset = [-int(shift) for shift in shifts]
            return Cause("window-taps", f"the device reads every tap at an offset of {offset}")
    verb, (left, right) = "crops" if layer.transposed else "pads", sides[-1]
    is_bottom = lows == [sides[0][0], sides[0][1]] and lows[1] not in (0, right, left + right)
    if is_bottom and not layer.transposed:
        return Cause("padding-order", BOTTOM_FOR_LEFT)
    return Cause("padding-side", f"the device {verb} {show_sides(sides, lows)}")


def _other_windows(head: Head) -> Iterator[Mistake]:
    """Other amounts of padding, dilations and strides, under the same size of result."""
    layer, sign = head.layer, -1 if head.layer.transposed else 1
    axes, rank = layer.axes, len(layer.axes)
    choices = [
        dict.fromkeys(
            [0, 1, -1, sign * (high - low), -sign * low, sign * high]
            if low or high or rank < 4
            else [0]
        )
        for low, high in _sides(layer)
    ]
    shifts = list(product(*choices))
    if len(shifts) > _MOST_SHIFTS:
        alike = (own for own in shifts if len(set(own) - {0}) == 1)
        shifts = sorted(alike, key=lambda own: 1 < np.count_nonzero(own) < rank)[:_MOST_SHIFTS]
    for own in filter(any, shifts):
        changed = tuple(moved(axis, axis.low + shift) for axis, shift in zip(axes, own))
        yield Mistake((shifted(layer, own),), {"axes": changed}, numbers=0.2)
    wider = [axis._replace(dilation=axis.dilation + (axis.kernel > 1)) for axis in axes]
    centred = [
        moved(new, new.low + (new.extent - old.extent) // 2) for old, new in zip(axes, wider)
    ]
    for changed in {tuple(own): None for own in (wider, centred) if tuple(own) != axes}:
        yield Mistake((dilated_by(axes, changed),), {"axes": changed}, numbers=0.2)
    strides = [axis.stride for axis in axes]
    for own in {tuple(own): None for own in ([1] * rank, strides[::-1]) if own != strides}:
        changed = tuple(axis._replace(stride=stride) for axis, stride in zip(axes, own))
        yield mistake("stride", f"steps by {list(own)} where the op has {strides}", axes=changed)


def dilated_by(axes: Sequence[AxisGeometry], changed: Sequence[AxisGeometry]) -> Cause:
    used, right = ([axis.dilation for axis in own] for own in (changed, axes))
    return Cause("dilation", f"the device dilates by {used} where the op has {right}")


def axis_name(layer: Layer, axis: int | Array) -> str:
    return axis_names(int(axis), len(layer.axes))[0]
