"""The trace of a convolution's or pool's result, and the slips that would have changed it.

Most such ops are meant to scale a size: to keep, halve or double it. A slip costs little if
without it the op would do just that.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import partial
from math import ceil, floor

from convir.shapes import arithmetic, spatial
from convir.shapes.blame.traces import Amount, Slip, Trace, adjusted, rounds, show, times
from convir.shapes.conv import Conv
from convir.shapes.layout import axis_names

_STRIDES = (1, 2, 3, 4, 8)
_ALONE = ", and nothing makes up for this stride"


def channels(parent: Trace, size: int, owner: Hashable) -> Trace:
    story = f"its filter turns {parent.amount} channels into {size}"
    slip = Slip("amount", 2.5 if size != parent.amount else 2.9, None, story)
    trace = Trace(size, (parent,), None, owner, lambda: (slip,))
    trace.name = "channels"
    return trace


def window(conv: Conv, known: spatial.AxisInput, parent: Trace, size: int, op: Hashable) -> Trace:
    if parent.is_prefix and conv.direction == "forward":
        # Where the stride must divide the size, a slice first takes off the cells that go unread.
        whole = known._replace(size=known.size + int(parent.parents[0].amount - parent.amount))
        if spatial.forward_size(_lenient(conv), whole) == size:
            known, parent = whole, parent.parents[0]
    axis = _Axis(_lenient(conv), known, parent, size)
    trace = Trace(size, (parent,), axis.size, op, axis.slips)
    if len(conv.windows) <= 3:
        trace.name = axis_names(known.axis, len(conv.windows))[0] + "s"
    trace.scale, trace.excess = axis.scale, size - axis.scaled(parent.amount)
    trace.settles = bool(axis.padded)
    return trace


def _lenient(conv: Conv) -> Conv:
    return conv._replace(rounding="floor") if conv.rounding == "exact" else conv


class _Axis:
    def __init__(self, conv: Conv, known: spatial.AxisInput, parent: Trace, result: int) -> None:
        self.conv, self.known, self.given, self.result = conv, known, parent.amount, result
        self.is_forward = conv.direction == "forward"
        up, down = (known.input_dilation, known.stride) if self.is_forward else (known.stride, 1)
        self.scale: Amount = up if down == 1 else Fraction(up, down)
        self.padded: Amount = parent.amount - known.size
        """What an op before it has added. A reading may have taken that for the op's own."""
        if not self.padded and parent.excess >= 1 and parent.scale >= 1 and self._lack() > 0:
            self.padded = parent.excess

    def size(self, given: Amount, stride: int | None = None) -> Amount | None:
        if given.denominator != 1:
            return self._unrounded(given)
        known = self.known._replace(
            size=int(given - self.given) + self.known.size, stride=stride or self.known.stride
        )
        if not self.is_forward:
            return self.result + (given - 1) * known.stride - (self.given - 1) * self.known.stride
        size = spatial.forward_size(self.conv, known)
        return size if isinstance(size, int) else None

    def scaled(self, given: Amount) -> Amount:
        return (given - self.padded) * self.scale

    def slips(self) -> Iterator[Slip]:
        is_asked = self.conv.direction == "gradient" or self.conv.requested
        is_bare = self.conv.padding == "EXPLICIT" and not (self.known.low or self.known.high)
        shown = self.conv._replace(padding="VALID") if is_bare else self.conv
        formula = spatial.formula(shown, self.known)
        story = f"{formula} = {self.result}"
        if is_asked:
            story = f"it asks for {self.result} from {self.known.size}"
        if self.scale > 1 or not self.is_forward:
            yield from self._growing(story)
        else:
            yield from self._roundings(formula)
            yield from self._paddings(story)
        yield from self._strides(story)

    def _lack(self) -> Amount:
        """By how much the result falls short of the scale, where the stride divides the size."""
        whole = self.padded + self.known.stride * (1 << 20)
        return self.scaled(whole) - (self.size(whole) or 0)

    def _by_formula(self, given: Amount) -> Amount:
        known = self.known
        if not self.is_forward or self.conv.padding in ("SAME", "SAME_LOWER"):
            return self.scaled(given) - self._lack()
        size = arithmetic.dilated(known.size, known.input_dilation) + known.low + known.high
        slack = size - arithmetic.dilated(known.kernel, known.dilation)
        return Fraction(slack, known.stride) + 1 + (given - self.given) * self.scale

    def _unrounded(self, given: Amount) -> Amount:
        return self._by_formula(given) if self._lack() else self.scaled(given)

    def _roundings(self, formula: str) -> Iterator[Slip]:
        exact, own = self._unrounded(self.given), self._by_formula(self.given)
        story = f"{formula} {rounds(own, self.result)}"
        if own != self.result and self.conv.is_pool:
            other = ceil if own > self.result else floor
            cost = (0.8 if other is ceil else 0.9) if exact != self.result else 2
            yield Slip("rounding", cost, adjusted(self._by_formula, 0, other), story)
        if exact == self.result:
            return
        if exact != own or "ceil" in formula:
            share = f"{self.given - self.padded} / {show(1 / Fraction(self.scale))} = "
            told = rounds(exact, self.result, "" if self._lack() else share)
            story = f"{formula} = {self.result}, which {told}"
        yield Slip("remainder", 2 if self._lack() else 1, self._unrounded, story)
        opposite = ceil if exact > self.result else floor
        cost = 1.8 if opposite is ceil else 2.5
        yield Slip("rounding", cost, adjusted(self._unrounded, 0, opposite), story)

    def _paddings(self, story: str) -> Iterator[Slip]:
        if not (lack := self._lack()):
            return
        is_bare = not (self.padded or self.known.low or self.known.high)
        amount = "no" if is_bare and lack > 0 else "too little" if lack > 0 else "too much"
        size = self.given - self.padded
        aim = (
            f"keep {size}" if self.scale == 1 else f"give {size} / {show(1 / Fraction(self.scale))}"
        )
        story += f", with {amount} padding to {aim}"
        # An even window that steps by 1 has sooner lost its stride.
        cost = 1.6 if self.scale == 1 and self.known.kernel % 2 == 0 and self.conv.is_pool else 1
        yield Slip("padding", cost, adjusted(self.scaled, 0, ceil), story)
        if self.scale != 1:
            yield Slip("padding", 2, self.scaled, story)

    def _growing(self, story: str) -> Iterator[Slip]:
        lack, aim = self._lack(), f"{self.given - self.padded} * {self.scale}"
        if 0 < lack < self.scale and self.conv.direction == "transposed":
            more = self.known.output_padding + lack
            story += f", and lacks the output padding of {more} that gives {aim}"
            yield Slip("padding", 1, self.scaled, story)
        elif lack:
            story += f", which is {show(abs(lack))} {'less' if lack > 0 else 'more'} than {aim}"
            yield Slip("padding", 1, self.scaled, story)
        if self.scale > 1:
            for change in (1, -1) if self.known.output_padding or not self.is_forward else (1,):
                yield Slip("amount", 2.5, adjusted(self.size, change), story)

    def _strides(self, story: str) -> Iterator[Slip]:
        own = self.known.stride
        if self.scale != 1 and not self._lack():
            yield Slip("stride", self._cost_of(1), adjusted(times(1), -self.padded), story + _ALONE)
        for stride in {*_STRIDES, self.known.kernel} - {own}:
            kind = "added stride" if stride > own and self.is_forward else "stride"
            told = f"{story}, where stride {stride} would give {self.size(self.given, stride)}"
            if self.size(self.given, stride) is not None:
                yield Slip(
                    kind, self._cost_of(stride) + 0.01, partial(self.size, stride=stride), told
                )
            if self.conv.is_pool and stride == self.known.kernel > own == 1:
                # Where padding stands for `ceil_mode`, that goes with the stride.
                halved = adjusted(times(Fraction(1, stride)), 0, ceil)
                yield Slip(kind, 2.3, halved, f"{story}, where stride {stride} would tile")

    def _cost_of(self, meant: int) -> float:
        """Networks mostly stride by 2: in a wide window, where they add channels, or to tile."""
        conv, own, kernel = self.conv, self.known.stride, self.known.kernel
        before = conv.input_layout.size(conv.input, "C") or 0
        after = conv.filter_layout and conv.filter_layout.size(conv.filter, "O")
        widens = (after or 0) > before > 0
        if own == 1 and meant == kernel and (self._lack() > 0 or not self.is_forward):
            return 1.5 if conv.is_pool or not self.is_forward else 2.3
        if own == 1:
            usual = 2.5 - 0.1 * widens if kernel > 1 else 2.6 if widens else 3
            return usual + 0.5 * (meant != 2)
        if own not in (2, kernel):
            return 2.6
        if meant > 1 or own == kernel or self.scale > 1:
            return 3.1
        return 2.7 + 0.1 * widens
