"""The ops that add or leave out cells: pad, slice, concat and gather."""

from collections.abc import Mapping
from typing import NamedTuple

from convir.shapes.arithmetic import dilated
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import joint_axis
from convir.shapes.ops.axes import (
    Axis,
    AxisSource,
    computed,
    kept,
    position,
    positions,
    require_at_least,
    require_length,
)

PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
FAR = 1 << 60
"""Beyond the end of any axis, and still safe to compute with."""


class Pad(NamedTuple):
    """The modes are NumPy's, and a negative amount crops. A second input replaces `value`."""

    low: Shape
    high: Shape
    mode: str = "constant"
    value: float = 0
    interior: tuple[int, ...] | None = None

    @property
    def gaps(self) -> tuple[int, ...]:
        return (0,) * len(self.low) if self.interior is None else self.interior

    def axes(self, *shapes: Shape) -> list[Axis]:
        shape, axes = shapes[0], kept(shapes[0])
        for name, amounts in (("low", self.low), ("high", self.high), ("interior", self.gaps)):
            require_length(name, amounts, len(shape))
        require_at_least("interior", self.gaps, 0)
        for at, (size, low, high, gap) in enumerate(zip(shape, self.low, self.high, self.gaps)):
            if low == high == gap == 0:
                continue
            known = not (size is None or low is None or high is None)
            padded = dilated(size or 0, gap + 1) + (low or 0) + (high or 0)
            if known and padded < 0:
                message = f"crops axis {at} of {show_shape(shape)} to {padded}"
                raise RuleError("attribute-range", message)
            if self.mode != "constant" and size == 0 and padded:
                raise RuleError("operand-shape", f"has no values to repeat on axis {at}")
            axes[at] = computed(padded if known else None, at)
        return axes


def cut(start: int | None = None, stop: int | None = None, step: int = 1) -> range:
    """What `[start:stop:step]` says in Python: bounds count from the end, and clamp."""
    if step == 0:
        raise RuleError("attribute-range", "has a step of 0")
    first, last = (0, FAR) if step > 0 else (-1, -FAR)
    numbers = first if start is None else start, last if stop is None else stop, step
    return range(*(max(-FAR, min(number, FAR)) for number in numbers))


def taken(size: int, bounds: range) -> range:
    """The indices that a `cut` takes from an axis."""
    return range(size)[bounds.start : bounds.stop : bounds.step]


class Slice(NamedTuple):
    cuts: tuple[range | None, ...]
    """A `cut` for each axis. None is one that is not constant."""
    clamps: bool = True
    """Otherwise a cut must lie inside its axis, unless it stops at the end."""

    @staticmethod
    def along(cuts: Mapping[int, range | None], rank: int) -> "Slice":
        """Keeps the other axes whole."""
        named = dict(zip(positions(cuts, rank), cuts.values()))
        return Slice(tuple(named.get(axis, cut()) for axis in range(rank)))

    def axes(self, *shapes: Shape) -> list[Axis]:
        (shape,), axes = shapes, kept(shapes[0])
        require_length("starts", self.cuts, len(shape))
        for at, (size, bounds) in enumerate(zip(shape, self.cuts)):
            if bounds is None:
                axes[at] = computed(None, at)
            elif (bounds.start, bounds.stop, bounds.step) != (0, FAR, 1):
                axes[at] = computed(self._size(shape, at, bounds, size), at)
        return axes

    def _size(self, shape: Shape, at: int, bounds: range, size: int | None) -> int | None:
        if self.clamps:
            return None if size is None else len(taken(size, bounds))
        stop = size if bounds.stop == FAR else bounds.stop
        if stop is None:
            return None
        if bounds.step < 0 or not 0 <= bounds.start <= stop <= (FAR if size is None else size):
            part = f"{stop - bounds.start} at {bounds.start}"
            message = f"cannot take {part} from axis {at} of {show_shape(shape)}"
            raise RuleError("operand-shape", message)
        return len(range(bounds.start, stop, bounds.step))


class Concat(NamedTuple):
    axis: int

    def axes(self, *shapes: Shape) -> list[Axis]:
        if not shapes:
            raise RuleError("operand-count", "has 0 operands, but needs at least 1")
        along = position(self.axis, len(shapes[0]), "axis")
        message = f"cannot join {', '.join(map(show_shape, shapes[:8]))} along axis {along}"
        if len(set(map(len, shapes))) > 1:
            raise RuleError("rank", message, "their ranks differ")
        axes: list[Axis] = []
        for at, sizes in enumerate(zip(*shapes)):
            relation = "computed" if at == along else "equal"
            sources = tuple(AxisSource(input_, at, relation) for input_ in range(len(shapes)))
            if at == along:
                axes.append(Axis(None if None in sizes else sum(filter(None, sizes)), sources))
            else:
                try:
                    axes.append(joint_axis(shapes, sources, message, f"axis {at}"))
                except RuleError as error:
                    *others, last = map(show_shape, list(dict.fromkeys(shapes))[:8])
                    headline = f"joins {', '.join(others)} and {last}"
                    detail = f"{error.finding.details[0]}, so it {message}"
                    raise RuleError("operand-shape", headline, detail) from None
        return axes


class Gather(NamedTuple):
    """NumPy's `take`."""

    axis: int

    def axes(self, *shapes: Shape) -> list[Axis]:
        shape, picks = shapes
        along, axes = position(self.axis, len(shape), "axis"), kept(shape)
        if shape[along] == 0 and all(picks):
            message = f"has no values on axis {along} of {show_shape(shape)}"
            raise RuleError("operand-shape", message)
        return [*axes[:along], *kept(picks, input=1), *axes[along + 1 :]]
