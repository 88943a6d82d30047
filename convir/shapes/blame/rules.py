"""The traces of the other ops' results, and which sizes a failed rule could not match."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import ceil, floor, trunc
from typing import Any, NamedTuple

from convir.shapes.blame.traces import (
    Amount,
    Slip,
    Trace,
    Traces,
    adjusted,
    joined,
    product,
    regrouped,
    rounds,
    show,
    times,
    total,
)
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Destination, Loops, Matmul
from convir.shapes.ops.axes import Axis, ShapeRule
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Concat, Pad, Slice, taken
from convir.shapes.ops.shaping import REST, Broadcast, Reshape, SizeOf


class Clash(NamedTuple):
    first: Trace
    second: Trace
    axis: int | None = None
    """The result's, if they should have met in one."""


def through(rule: ShapeRule, inputs: Sequence[Traces], owner: Hashable) -> Traces:
    axes = rule.axes(*map(_shape, inputs))
    if isinstance(rule, Reshape):
        carried = {size.axis % len(inputs[0]) for size in rule.sizes if isinstance(size, SizeOf)}
        rest = [trace for at, trace in enumerate(inputs[0]) if at not in carried]
        new = tuple(one.size for one, own in zip(axes, rule.sizes) if not isinstance(own, SizeOf))
        found = iter(regrouped(rest, new))
        return [inputs[0][s.axis] if isinstance(s, SizeOf) else next(found) for s in rule.sizes]
    return [_axis(rule, at, axis, inputs, owner) for at, axis in enumerate(axes)]


def assumed(parent: Trace, size: int, owner: Hashable) -> Trace:
    """For an op without a rule: the nearest whole scale, and a constant on top."""
    if size == parent.amount:
        return parent
    if min(size, parent.amount) <= 1:
        return Trace(size)
    if size < parent.amount:
        scale = Fraction(1, round(parent.amount / size))
    elif size % parent.amount:  # Such as a stride of 2, with a cell short or with padding.
        scale = 1 << ((size + 1) // parent.amount).bit_length() - 1
    else:
        scale = size // parent.amount
    story = f"convir cannot follow its arithmetic, but it turns {parent.amount} into {size}"
    trace = _linear(parent, size, scale, owner, story, 2.25)
    trace.is_assumed = True
    return trace


def asked(parent: Trace, size: int, owner: Hashable) -> Trace:
    """A size that an op names. A multiple of the input's may be a scale that an exporter froze."""
    story = f"it asks for {size} from {parent.amount}, whatever size it is given"
    if parent.amount > 1 and size > parent.amount and size % parent.amount == 0:
        scale = size // parent.amount
        slips = [Slip("amount", 1.9, adjusted(times(scale), by), story) for by in (1, -1)]
        slips.append(Slip("amount", 2.9 if scale == 2 else 2, None, story))
        trace = Trace(size, (parent,), times(scale), owner, lambda: slips)
        trace.scale = scale
        return trace
    return Trace(size, (parent,), None, owner, lambda: (Slip("amount", 1.5, None, story),))


def computed(function: str, parents: Sequence[Trace], amount: Amount, owner: Hashable) -> Trace:
    """One step of shape arithmetic."""
    symbol, exact, rounding = _ARITHMETIC.get(function, ("", None, None))
    amounts = [parent.amount for parent in parents]
    if exact is None or (symbol == "/" and not amounts[1]):
        return Trace(amount)
    own = exact(*amounts)
    if len(parents) == 1 and own == amount and not rounding:
        return parents[0]
    rounding = rounding or (trunc if own != amount == trunc(own) else None)

    def formula(*given: Amount) -> Amount | None:
        if symbol == "/" and not given[1]:
            return None
        is_whole = all(new.denominator == 1 or new == old for new, old in zip(given, amounts))
        return rounding(exact(*given)) if rounding and is_whole else exact(*given)

    def unrounded(*given: Amount) -> Amount | None:
        return None if formula(*given) is None else exact(*given)

    def slips() -> Iterator[Slip]:
        text = f" {symbol} ".join(map(show, amounts))
        if abs(own - amount) > 1e-3:
            story = f"{text if symbol else 'it'} {rounds(own, amount)}"
            yield Slip("remainder", 1, unrounded, story)
        elif symbol and any(parent.is_frozen for parent in parents):
            yield Slip("amount", 2.9, None, f"it computes {text} = {show(amount)}")

    return Trace(amount, parents, formula, owner, slips)


def clashes(rule: ShapeRule, inputs: Sequence[Traces], named: Traces) -> Iterator[Clash]:
    """Of a rule that these inputs break. `named` are the sizes that the op has computed."""
    if isinstance(rule, Reshape):
        yield from _counts(rule, inputs[0], named)
        return
    if isinstance(rule, Matmul) and min(map(len, inputs)) > 1:
        yield from _differing((inputs[0][-1], inputs[1][-2]), None)
    count = None
    if isinstance(rule, Loops):
        others = {loop for loops in rule.inputs for loop in loops if loop is not None}
        count = len(rule.result)
        rule = rule._replace(result=(*rule.result, *sorted(others - {*rule.result})))
    # Unknown sizes break no rule, and it still tells which of them meet.
    for at, axis in enumerate(rule.axes(*((None,) * len(traces) for traces in inputs))):
        met = [
            trace
            for input_, place, relation in axis.sources
            if (trace := inputs[input_][place])
            and relation != "computed"
            and (relation, trace.amount) != ("broadcast", 1)
        ]
        if isinstance(rule, Broadcast) and axis.size is not None:
            met.append(_named(named, at, len(rule.sizes), axis.size))
        yield from _differing(met, at if count is None or at < count else None)


def _differing(traces: Traces, axis: int | None) -> Iterator[Clash]:
    by_size: dict[Amount, list[Trace]] = {}
    for trace in filter(None, traces):
        by_size.setdefault(trace.amount, []).append(trace)
    first, *others = list(map(joined, by_size.values())) or [Trace(0)]
    return (Clash(first, other, axis) for other in others[:2])


def _counts(rule: Reshape, traces: Traces, named: Traces) -> Iterator[Clash]:
    sizes = rule.sizes
    carried = {size.axis % len(traces) for size in sizes if isinstance(size, SizeOf) and traces}
    if sizes[:1] == (REST,):  # That is the batch.
        carried.add(0)
    have = [trace for at, trace in enumerate(traces) if at not in carried]
    if None not in (*have, *sizes) and REST not in sizes[1:]:
        need = (
            _named(named, at, len(sizes), size)
            for at, size in enumerate(sizes)
            if isinstance(size, int) and size != REST
        )
        yield from _differing((product(filter(None, have)), product(need)), None)


def _named(named: Traces, at: int, rank: int, size: int) -> Trace:
    trace = named[at] if len(named) == rank else None
    return trace if trace and trace.amount == size else Trace(size)


def _axis(
    rule: ShapeRule, at: int, axis: Axis, inputs: Sequence[Traces], owner: Hashable
) -> Trace | None:
    size = axis.size
    if size is None:
        return None
    sources = [trace for one in axis.sources if (trace := inputs[one.input][one.axis])]
    if not sources or axis.sources[0].relation != "computed":
        same = [trace for trace in sources if trace.amount == size]
        # A destination's size repeats the arithmetic of what is written to it.
        return joined(same[:1] if isinstance(rule, Destination) else same) if same else Trace(size)
    match rule:
        case Concat():
            return Trace(size, sources, total)
        case Pad():
            return _padded(rule, at, sources[0], size, owner)
        case Slice() if (cut := rule.cuts[at]) is not None:
            return _sliced(cut, sources[0], size, owner)
        case Resize():
            return _resized(rule, at, sources[0], size, owner)
        case _:
            return Trace(size)


def _padded(rule: Pad, at: int, parent: Trace, size: int, owner: Hashable) -> Trace:
    gap, text = rule.gaps[at], str(parent.amount)
    if gap:
        text += f" + {parent.amount - 1} gaps of {gap}"
    for side, amount in (("before", rule.low[at] or 0), ("after", rule.high[at] or 0)):
        text += f" {'-' if amount < 0 else '+'} {abs(amount)} {side}"
    return _linear(parent, size, gap + 1, owner, f"{text} = {size}", 1.25)


def _sliced(cut: range, parent: Trace, size: int, owner: Hashable) -> Trace:
    whole, step = int(parent.amount), abs(cut.step)
    if size == whole:
        return parent
    cells = taken(whole, cut)
    story = f"it takes {size} of {whole}, from {cells.start}" + f" in steps of {step}" * (step > 1)
    if cut.step > 0 and cut.start >= 0 and 0 <= cut.stop <= whole - step:
        slips = Slip("padding", 1.25, _same, story), Slip("amount", 1.75, None, story)
        trace = Trace(size, (parent,), None, owner, lambda: slips)
    else:
        trace = _linear(parent, size, Fraction(1, step), owner, story, 1.25)
    trace.is_prefix = cells.start == 0 and cut.step == 1
    if parent.excess == whole - size:
        trace.settles, trace.slips = True, tuple
        trace.formula = lambda given: given - parent.excess
    return trace


def _resized(rule: Resize, at: int, parent: Trace, size: int, owner: Hashable) -> Trace:
    if rule.sizes is not None:
        return asked(parent, size, owner)
    scale = Fraction(rule.numerators[at], rule.denominators[at])
    story = f"{parent.amount} * scale {show(scale)}"
    if rule.coordinates == "stepped":
        story = (
            f"(({parent.amount} - 1) * {rule.numerators[at]} - offset {rule.offsets[at]} + border "
            f"{rule.borders[at]}) / {rule.denominators[at]} + 1"
        )
    if abs(parent.amount * scale - size) >= 1 or parent.amount * scale == size:
        story += f" = {size}"
    return _linear(parent, size, scale, owner, story, 1.25)


def _linear(
    parent: Trace, size: int, scale: Amount, owner: Hashable, story: str, cost: float
) -> Trace:
    """`cost` is that of the slip that it adds or takes off anything."""
    exact = parent.amount * scale
    excess = trunc(size - exact)
    rounding = ceil if size - excess > exact else floor

    def formula(given: Amount) -> Amount:
        return (rounding(given * scale) if given.denominator == 1 else given * scale) + excess

    def slips() -> Iterator[Slip]:
        if excess:
            yield Slip("padding", cost, adjusted(formula, -excess), story)
        if exact + excess != size:
            told = f"{story}{', which' * (' = ' in story or ',' in story)} "
            told += rounds(exact + excess, size)
            yield Slip("remainder", cost - 0.25, adjusted(times(scale), excess), told)
            other = floor if rounding is ceil else ceil
            yield Slip("rounding", cost + 0.5, adjusted(times(scale), excess, other), told)
        if scale == 1:
            yield Slip("amount", cost + 1, None, story)
        for whole in {1, 2, 4, 8} - {scale} if scale != 1 else ():
            told = f"{story}, where a scale of {whole} would give {parent.amount * whole}"
            usual = scale in (2, 4) or whole > 2
            yield Slip("stride", cost + 0.75 + usual * 0.9, times(whole), told)

    trace = Trace(size, (parent,), formula, owner, slips)
    trace.scale, trace.excess = scale, excess
    return trace


def _shape(traces: Traces) -> Shape:
    return tuple([trace and int(trace.amount) for trace in traces])


def _same(amount: Amount) -> Amount:
    return amount


def _divide(dividend: Amount, divisor: Amount) -> Amount:
    return Fraction(dividend) / divisor


_ARITHMETIC: Mapping[str, tuple[str, Callable[..., Any], Callable[[Amount], int] | None]] = {
    "add": ("+", operator.add, None),
    "sub": ("-", operator.sub, None),
    "mul": ("*", operator.mul, None),
    "div": ("/", _divide, None),
    "floor_div": ("/", _divide, floor),
    "ceil_div": ("/", _divide, ceil),
    "floor": ("", _same, floor),
    "ceil": ("", _same, ceil),
    **dict.fromkeys(("identity", "convert"), ("", _same, None)),
    **{name: ("", own, None) for name, own in (("min", min), ("max", max), ("neg", operator.neg))},
}
"""Each function's symbol, its exact value, and how it rounds that."""
