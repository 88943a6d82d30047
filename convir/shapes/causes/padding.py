"""Causes in the order, the amount and the mode of the padding."""

from __future__ import annotations

from collections.abc import Iterator
from math import log2

from convir.shapes.causes.variant import Side, Suspect, Variant, extent, padded
from convir.shapes.conv import Conv
from convir.shapes.layout import axis_names

_AMOUNTS = range(1, 9)


def padding_order(op: Suspect) -> Iterator[Variant]:
    conv, rank = op.conv, len(op.conv.windows)
    if not op.is_explicit or rank < 2:
        return
    orders = _orders(rank)
    for written, written_cost in orders.items():
        values = [getattr(conv.windows[axis], side) for side, axis in written]
        if None in values or len(set(values)) == 1:
            return
        # The slip may also lie a step back, between two conventions that are not the dialect's.
        own = 0 if written == op.padding_order else written_cost + (2 if op.padding_order else 0)
        before = ", ".join(f"{_side(side, rank)} {n}" for side, n in zip(written, values))
        for read, read_cost in orders.items():
            if read != written:
                if [side for side, _ in read] == [side for side, _ in written]:
                    read_cost = min(read_cost, 0.5)  # Only the axes change places.
                after = ", ".join(_side(side, rank) for side in read)
                story = f"({before}) is read as ({after})"
                if written == op.padding_order:
                    story = f"{{padding}}, which is ({before}), is read as ({after})"
                variant = _with_sides(conv, read, values)
                yield Variant("padding-order", 1 + own + read_cost, story, variant)


def padding_amount(op: Suspect) -> Iterator[Variant]:
    if op.is_explicit:
        yield from _misread_amounts(op) if op.is_padded else _lost_padding(op)
        yield from _lost_asymmetry(op)


def _misread_amounts(op: Suspect) -> Iterator[Variant]:
    def amount(cost: float, story: str, conv: Conv) -> Variant:
        return Variant("padding-amount", cost, story, conv)

    yield amount(1.5, "{padding} is left out", op.vary(lambda a: padded(a, 0, 0)))
    yield amount(
        2.5, "only the leading sides of {padding} count", op.vary(lambda a: padded(a, a.low, 0))
    )
    yield amount(
        2.5, "only the trailing sides of {padding} count", op.vary(lambda a: padded(a, 0, a.high))
    )
    yield amount(
        2,
        "the leading sides of {padding} stand for the trailing ones too",
        op.vary(lambda a: padded(a, a.low, a.low)),
    )
    yield amount(
        2.5,
        "the trailing sides of {padding} stand for the leading ones too",
        op.vary(lambda a: padded(a, a.high, a.high)),
    )
    yield amount(2.5, "{padding} counts twice", op.vary(lambda a: padded(a, 2 * a.low, 2 * a.high)))
    if not any(axis.low % 2 or axis.high % 2 for axis in op.axes):
        halved = op.vary(lambda a: padded(a, a.low // 2, a.high // 2))
        yield amount(2.5, "{padding} is twice what was meant", halved)
    for axis in op.axes if len(op.axes) > 1 else ():
        story = f"the {op.name(axis.axis)}'s part of {{padding}} is left out"
        yield amount(5.5, story, op.with_axes([padded(axis, 0, 0)]))


def _lost_padding(op: Suspect) -> Iterator[Variant]:
    half = op.vary(lambda a: padded(a, (extent(a) - 1) // 2, (extent(a) - 1) // 2))
    yield Variant("padding-amount", 2.5, "a padding of half the window was lost", half)
    for amount, conv in op.solve(lambda a, n: padded(a, n, n), _AMOUNTS):
        story = f"a padding of {amount} on every side was lost"
        yield Variant("padding-amount", 4 + log2(amount), story, conv)
    if solved := op.solve_each(lambda a, n: padded(a, n, n), (0, *_AMOUNTS)):
        amounts, conv = solved
        story = f"a padding of {' by '.join(map(str, amounts))} on both sides was lost"
        yield Variant("padding-amount", 2 + 4 * len(amounts), story, conv)


def _lost_asymmetry(op: Suspect) -> Iterator[Variant]:
    """SAME puts its odd cell at the end, and a frontend with one number for each axis loses it."""
    if op.conv.direction != "forward" or any(axis.low != axis.high for axis in op.axes):
        return
    if all(axis.low + axis.high + 1 < extent(axis) for axis in op.axes):
        story = "one more cell of trailing padding was lost, as when the leading sides are mirrored"
        yield Variant("padding-amount", 4, story, op.vary(lambda a: padded(a, a.low, a.high + 1)))
    if all(axis.low > 1 for axis in op.axes):
        story = (
            "the leading sides of {padding} are one less, and were copied from the trailing ones"
        )
        yield Variant("padding-amount", 5, story, op.vary(lambda a: padded(a, a.low - 1, a.high)))


def padding_mode(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    own = "{padding}" if op.is_explicit else "{mode}"
    bare = tuple(window._replace(low=0, high=0) for window in conv.windows)
    yield from padding_conflict(op)
    if not op.is_same:
        cost = 1 if conv.padding == "VALID" else 3 if op.is_padded else 2.25
        # For a transposed op, a lost output padding gives the same size more often.
        cost += 0.5 * (conv.direction == "transposed")
        same = conv._replace(padding="SAME", windows=bare)
        yield Variant("padding-mode", cost, f"{own} is taken for SAME", same)
    if op.is_same or op.is_padded:
        valid = conv._replace(padding="VALID", windows=bare)
        yield Variant("padding-mode", 1 if op.is_same else 2.5, f"{own} is taken for VALID", valid)
    if op.is_same:
        for less in (0, 1):
            half = [padded(a, (extent(a) - less) // 2, (extent(a) - less) // 2) for a in op.axes]
            story = "{mode} is taken for half the window on both sides"
            yield Variant("padding-mode", 3, story, op.with_axes(half, "EXPLICIT"))


def padding_conflict(op: Suspect) -> Iterator[Variant]:
    """For an op that has both a mode and amounts, each of the two alone."""
    conv = op.conv
    if op.is_explicit or not any(window.low or window.high for window in conv.windows):
        return
    explicit = conv._replace(padding="EXPLICIT")
    yield Variant("padding-mode", 0, "{padding} counts, and {mode} does not", explicit)
    bare = conv._replace(windows=tuple(w._replace(low=0, high=0) for w in conv.windows))
    yield Variant("padding-mode", 0, "{mode} counts, and {padding} does not", bare)


def _orders(rank: int) -> dict[tuple[Side, ...], float]:
    """The orders in use, each with a cost for being rare."""
    lows: list[Side] = [("low", axis) for axis in range(rank)]
    highs: list[Side] = [("high", axis) for axis in range(rank)]
    pairs = list(zip(lows, highs))
    return {
        tuple(side for pair in pairs[::-1] for side in pair): 0,  # PyTorch's pad
        (*lows, *highs): 0,  # ONNX
        tuple(side for pair in pairs for side in pair): 0,  # TensorFlow, TOSA, StableHLO
        (*lows[::-1], *highs[::-1]): 2,  # x before y
    }


def _side(side: Side, rank: int) -> str:
    axis, low, high = axis_names(side[1], rank)
    name = low if side[0] == "low" else high
    return name if rank <= 3 else f"{axis} {name}"


def _with_sides(conv: Conv, order: tuple[Side, ...], values: list[int]) -> Conv:
    amounts = dict(zip(order, values))
    return conv._replace(
        windows=tuple(
            window._replace(low=amounts["low", axis], high=amounts["high", axis])
            for axis, window in enumerate(conv.windows)
        )
    )
