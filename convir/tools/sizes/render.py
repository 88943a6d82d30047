"""The answer of `convir sizes`, in words and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from convir.diagnostics.escaping import printable
from convir.diagnostics.json import inert
from convir.shapes.findings import show_choices
from convir.tools.sizes.answer import Answer, AxisRule, Reason
from convir.tools.sizes.search import Axis
from convir.tools.sizes.sweep import Rule

_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
_MOST_LISTED = 12


def render_json(answer: Answer) -> str:
    blame = _blame([answer.failure] if answer.failure else [])
    entries = sorted(
        ((axis, _entry(answer, own, axis)) for own in answer.axes for axis in own.group),
        key=lambda pair: pair[0],
    )
    none = {"least": 1, "period": 1, "remainders": [], "blame": blame}
    entries += [(axis, {**axis._asdict(), **none}) for axis in answer.unknown if blame]
    others = {
        "works": answer.failure is None,
        "blame": blame,
        "unchecked": [op._asdict() for op in answer.unchecked],
        "up_to": answer.farthest,
        "notes": answer.notes,
    }
    axes = ",".join(f"\n  {json.dumps(entry)}" for _, entry in entries)
    rest = "".join(f',\n "{key}": {json.dumps(value)}' for key, value in others.items())
    return inert(f'{{"version": 1,\n "axes": [{axes}]{rest}}}')


def _entry(answer: Answer, own: AxisRule, axis: Axis) -> dict[str, object]:
    least, period, remainders, most, also = own.rule
    optional = {
        "most": most,
        "also": also,
        "equals": [other._asdict() for other in own.group if other != axis],
        "assumes": [other._asdict() | {"size": size} for other, size in own.assumes.items()],
        "limits": _blame(own.limits),
    }
    return {
        **axis._asdict(),
        **{"least": least, "period": period, "remainders": remainders},
        "blame": _blame(own.reasons),
        "name": answer.inputs[axis.input],
        **{key: value for key, value in optional.items() if value},
    }


def _blame(reasons: Iterable[Reason]) -> list[dict[str, object]]:
    return [{**reason.blame._asdict(), "size": reason.size} for reason in reasons]


def render_text(answer: Answer) -> str:
    return "\n".join(map(printable, _lines(answer)))


def _lines(answer: Answer) -> Iterator[str]:
    if answer.failure is not None:
        which = "".join(f" on {_place(answer, axis)}" for axis in answer.failing)
        yield f"{answer.file}: no size works{which}"
        yield from _reason_lines(answer.failure)
        return
    if not answer.axes:
        yield f"{answer.file}: no input has an unknown size, and no op refuses them as they are"
    alike: dict[object, list[AxisRule]] = {}
    for own in answer.axes:
        ops = [reason.blame[:4] for reason in (*own.reasons, *own.limits)]
        is_plain = len(own.group) == 1 and own.name and not own.assumes
        key = (own.group[0].input, own.rule, *ops) if is_plain else own.group
        alike.setdefault(key, []).append(own)
    for rules in alike.values():
        yield from _rule_lines(answer, rules)
    if answer.unchecked:
        ops = _these(len(answer.unchecked), "op")
        yield f"{answer.file}: this assumes that {ops} can take any size"
        yield from (f"  {blame.message}" for blame in answer.unchecked[:_MOST_LISTED])
        yield from ["  ..."] if len(answer.unchecked) > _MOST_LISTED else []
    yield from (f"{answer.file}: note: {note}" for note in answer.notes)


def _rule_lines(answer: Answer, rules: Sequence[AxisRule]) -> Iterator[str]:
    """For axes of one input that have the same rule for the same reasons."""
    first = rules[0]
    axis, rule = first.group[0], first.rule
    names = _listed([own.name or f"axis {own.group[0].axis}" for own in rules])
    kinds = {reason.kind for reason in first.reasons}
    why = first.reasons and _these(len(first.reasons), kinds.pop() if len(kinds) == 1 else "op")
    demand = _demand(rule, is_plural=len(rules) > 1) + (f", because of {why}" if why else "")
    yield f"{answer.file}: {answer.inputs[axis.input]}: {names} {demand}"
    if len(first.group) > 1:
        others = _listed([_place(answer, other) for other in first.group[1:]])
        yield f"  {others} must be the same"
    if first.assumes:
        sizes = [f"{_place(answer, other)} is {size}" for other, size in first.assumes.items()]
        yield f"  this holds if {_listed(sizes)}; for other sizes there, the rule may differ"
    for reason in (*first.reasons, *first.limits):
        yield from _reason_lines(reason)
    if 1 < len(rule.remainders) < rule.period or rule.remainders != (0,):
        yield f"  the first are {', '.join(map(str, islice(rule.sizes(), 6)))}"
    if rule.also:
        few = [*map(str, rule.also[:_MOST_LISTED]), "more"][: len(rule.also)]
        yield f"  {_listed(few)} also happen{'s' * (len(few) == 1)} to work"


def _demand(rule: Rule, is_plural: bool) -> str:
    least, period, remainders, most, _ = rule
    if least == most:
        return f"must be {least}"
    bounds = f"from {least} to {most}" if most else f"at least {least}"
    if period == 1:
        return f"must be {bounds}" if most or least > 1 else "may have any size"
    if period == 2:
        kind = "be odd" if remainders == (1,) else "be even"
    elif remainders == (0,):
        kind = f"be multiples of {period}" if is_plural else f"be a multiple of {period}"
    else:
        kind = f"leave a remainder of {show_choices(_spans(remainders))} when divided by {period}"
    is_implied = most is None and least == min(n or period for n in remainders)
    return f"must {kind}" + ("" if is_implied else f", and be {bounds}")


def _spans(numbers: Sequence[int]) -> Iterator[str]:
    starts = [n for n in numbers if n - 1 not in numbers]
    for start, end in zip(starts, (n for n in numbers if n + 1 not in numbers)):
        yield from [f"{start} to {end}"] if end - start > 1 else map(str, range(start, end + 1))


def _reason_lines(reason: Reason) -> Iterator[str]:
    yield f"  {'' if reason.size is None else f'at {reason.size}, '}{reason.fault.message}"
    if reason.parted:
        yield f"    {reason.parted.message}"


def _place(answer: Answer, axis: Axis) -> str:
    return f"axis {axis.axis} of {answer.inputs[axis.input]}"


def _these(count: int, noun: str) -> str:
    word = _COUNTS[count - 2] if 1 < count < 10 else count
    return f"this {noun}" if count == 1 else f"these {word} {noun}s"


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
