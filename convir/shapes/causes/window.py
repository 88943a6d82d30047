"""Causes in how the window moves: stride, dilation, the order of the axes and rounding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations
from math import log2

from convir.shapes.causes.variant import Suspect, Variant, extent, padded, same_padded
from convir.shapes.conv import Conv, Rounding
from convir.shapes.layout import Layout, Size

_STRIDES = range(2, 9)
_STEPS = (1, 2, 3, 4)
_DILATIONS = range(2, 37)

_AXIS_QUANTITIES = {
    "stride": ("stride",),
    "dilation": ("dilation",),
    "input_dilation": ("input_dilation",),
    "output_padding": ("output_padding",),
    "padding": ("low", "high"),
}

_ROUNDINGS: dict[Rounding, tuple[tuple[Rounding, float, str], ...]] = {
    "floor": (
        ("ceil-inside", 2, "the division by {stride} rounds up"),
        ("ceil", 3, "the division by {stride} rounds up, and every last window counts"),
    ),
    "exact": (
        ("floor", 0, "the division by {stride} may round down, as in other dialects"),
        ("ceil", 1.5, "the division by {stride} may round up"),
    ),
    "ceil": (
        ("floor", 1, "the division by {stride} rounds down"),
        ("ceil-inside", 1, "a last window that starts in the trailing padding does not count"),
    ),
    "ceil-inside": (
        ("floor", 1, "the division by {stride} rounds down"),
        ("ceil", 1, "a last window that starts in the trailing padding counts"),
    ),
}


def stride(op: Suspect) -> Iterator[Variant]:
    if any(axis.stride > 1 for axis in op.axes):
        yield Variant(
            "stride", 1.5, "{stride} is left out", op.vary(lambda a: a._replace(stride=1))
        )
        for axis in op.axes if len(op.axes) > 1 else ():
            story = f"the {op.name(axis.axis)}'s part of {{stride}} is left out"
            yield Variant("stride", 4.5, story, op.with_axes([axis._replace(stride=1)]))
        step = max(axis.stride for axis in op.axes)
        for axis in (axis for axis in op.axes if axis.stride == 1):
            story = f"the {op.name(axis.axis)}'s stride of {step} was lost"
            yield Variant("stride", 3.25, story, op.with_axes([axis._replace(stride=step)]))
    else:
        story = "the stride is the window's size, as is the default for pools in some frameworks"
        tiled = op.vary(lambda a: a._replace(stride=a.kernel))
        if op.conv.is_pool:
            yield Variant("stride", 2, story, tiled)
        elif all(axis.kernel > 1 for axis in op.axes):
            yield Variant("stride", 4, "a stride of the kernel's size was lost", tiled)
        for step, conv in op.solve(lambda a, n: a._replace(stride=n), _STRIDES):
            yield Variant("stride", 0.5 + 2 * log2(step), f"a stride of {step} was lost", conv)
        if solved := op.solve_each(lambda a, n: a._replace(stride=n), _STEPS):
            story = f"a stride of {' by '.join(map(str, solved[0]))} was lost"
            yield Variant("stride", 2 + 1.5 * len(op.axes), story, solved[1])
    swapped = op.vary(lambda a: a._replace(stride=a.dilation, dilation=a.stride))
    yield Variant("stride", 3.5, "{stride} and {dilation} change places", swapped)


def dilation(op: Suspect) -> Iterator[Variant]:
    if all(axis.dilation == 1 for axis in op.axes):
        yield from _lost_dilation(op)
        return
    plain = op.vary(lambda a: a._replace(dilation=1))
    yield Variant("dilation", 1, "{dilation} is left out", plain)
    if op.conv.direction != "forward":
        return
    story = "SAME padding is computed without {dilation}"
    undilated = [same_padded(axis, axis.kernel) for axis in op.axes]
    if op.is_same:
        yield Variant("dilation", 1.5, story, op.with_axes(undilated, "EXPLICIT"))
        return
    halves = [padded(axis, axis.kernel // 2, axis.kernel // 2) for axis in op.axes]
    story = "{padding} should keep the size, but was computed without {dilation}"
    if op.is_padded and op.axes == halves:
        wider = op.vary(lambda a: padded(a, a.low * a.dilation, a.high * a.dilation))
        yield Variant("dilation", 1, story, wider)
    elif op.is_padded and op.axes == undilated:
        yield Variant("dilation", 1, story, op.vary(lambda a: same_padded(a, extent(a))))
    longer = op.vary(lambda a: padded(a, a.low, a.high - a.dilation + 1), "EXPLICIT")
    story = "the window is taken as kernel * dilation, not (kernel - 1) * dilation + 1"
    yield Variant("dilation", 3.5, story, longer._replace(negative_padding=True), writable=False)


def _lost_dilation(op: Suspect) -> Iterator[Variant]:
    for gap, conv in op.solve(lambda a, n: a._replace(dilation=n), _DILATIONS):
        # Padding that suits the dilated window shows that the producer knew of it.
        suits = op.is_padded and all(a.low + a.high == (a.kernel - 1) * gap for a in op.axes)
        cost = 1 if suits else 2 + 1.5 * log2(gap)
        if op.conv.direction != "forward":
            cost += 3  # Transposed ops are hardly ever dilated.
        yield Variant("dilation", cost, f"a dilation of {gap} was lost", conv)
    if solved := op.solve_each(lambda a, n: a._replace(dilation=n), _STEPS):
        story = f"a dilation of {' by '.join(map(str, solved[0]))} was lost"
        yield Variant("dilation", 2 + 3 * len(op.axes), story, solved[1])


def axis_order(op: Suspect) -> Iterator[Variant]:
    conv, rank = op.conv, len(op.conv.windows)
    if rank < 2:
        return
    for cost, how, sources in _rearrangements(op):
        for quantity, parts in _AXIS_QUANTITIES.items():
            if quantity == "padding" and len(set(sources)) == rank:
                continue  # That is a padding order.
            windows = tuple(
                window._replace(**{part: getattr(conv.windows[source], part) for part in parts})
                for window, source in zip(conv.windows, sources)
            )
            story = how.replace("@", f"{{{quantity}}}")
            own = cost + (quantity == "padding")
            yield Variant("axis-order", own, story, conv._replace(windows=windows))
        if variant := _with_kernel_from(conv, sources):
            yield Variant("axis-order", cost + 0.5, how.replace("@", "{kernel}"), variant)
    if len({axis.stride for axis in op.axes}) == 1 and op.axes[0].stride > 1:
        yield from _repeated_stride(op, op.axes[-1].axis)
    backwards = range(rank)[::-1]
    turned = conv._replace(windows=conv.windows[::-1])
    story = "every attribute lists the axes in reverse"
    yield Variant("axis-order", 3, story, turned)
    if everything := _with_kernel_from(turned, backwards):
        yield Variant("axis-order", 3.5, f"{story}, and so does the kernel", everything)
    if not conv.flat_result:
        crossed = conv._replace(result_layout=_with_axes_from(conv.result_layout, backwards))
        yield Variant("axis-order", 3, "the result's spatial axes stand in reverse", crossed)
    if conv.kernel and not conv.is_pool and conv.kernel[::-1] == conv.kernel_sizes:
        named = conv._replace(kernel=conv.kernel[::-1])
        yield Variant("axis-order", 1, "{kernel} lists the axes in reverse", named)


def _repeated_stride(op: Suspect, axis: int) -> Iterator[Variant]:
    for step, conv in op.solve(lambda a, n: a._replace(stride=n) if a.axis == axis else a, _STEPS):
        story = f"the {op.name(axis)}'s stride is {step}, and {{stride}} repeats another axis's"
        yield Variant("axis-order", 4 if step == 1 else 5.5, story, conv)


def _rearrangements(op: Suspect) -> Iterator[tuple[float, str, Sequence[int]]]:
    """A cost, a story about `@`, and for each axis the one whose value it gets."""
    axes = tuple(range(len(op.conv.windows)))
    for order in permutations(axes) if len(axes) <= 3 else (axes[::-1],):
        if order != axes:
            names = ", ".join(op.name(order.index(axis)) for axis in axes)
            yield 1.5 if order == axes[::-1] else 3.5, f"@ is read as ({names})", order
    for axis, cost in ((0, 2), (len(axes) - 1, 3)):
        yield cost, f"the {op.name(axis)}'s part of @ serves every axis", (axis,) * len(axes)


def _with_kernel_from(conv: Conv, sources: Sequence[int]) -> Conv | None:
    sizes = conv.kernel_sizes
    moved = tuple(sizes[source] for source in sources)
    if moved == sizes:
        return None
    layout = conv.filter_layout
    if layout is None or conv.filter is None:
        return conv._replace(kernel=moved)
    conv = conv._replace(kernel=conv.kernel and moved)
    if len(set(sources)) == len(sources):
        return conv._replace(filter_layout=_with_axes_from(layout, sources))
    shape: list[Size] = list(conv.filter or ())
    for at, size in zip(layout.spatial, moved):
        shape[at] = size
    return conv._replace(filter=tuple(shape))


def _with_axes_from(layout: Layout, sources: Sequence[int]) -> Layout:
    labels = list(layout.axes)
    for axis, source in enumerate(sources):
        labels[layout.spatial[source]] = str(axis)
    return Layout(labels, layout.blocks)


def rounding(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    if conv.direction != "forward" or all(axis.stride == 1 for axis in op.axes):
        return
    if op.is_same:
        floored = op.vary(lambda a: padded(a, 0, extent(a) - a.stride), "EXPLICIT")
        floored = floored._replace(rounding="floor", negative_padding=True)
        story = "{mode} gives size / stride rounded down"
        yield Variant("rounding", 2, story, floored, writable=False)
        return
    for other, cost, story in _ROUNDINGS[conv.rounding]:
        # Only pools have a `ceil_mode` to lose.
        own = cost - 0.5 * (conv.is_pool and conv.rounding == "floor")
        yield Variant("rounding", own, story, conv._replace(rounding=other))
