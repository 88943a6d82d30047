"""A comparison as text for people, and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from math import isfinite, prod

from convir.diagnostics.escaping import printable
from convir.diagnostics.json import inert
from convir.diagnostics.messages import Message
from convir.diagnostics.text import render_message
from convir.readers.protocol import Op, Position, place_of
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.compare.causes.search import Alternative
from convir.tools.compare.comparison import ComparedArray, Comparison, Divergence
from convir.tools.compare.habits import Habit
from convir.tools.compare.names import listed

_MOST_LISTED = 5


def render_text(comparison: Comparison, colour: bool = False) -> str:
    wrong = [value for value in comparison.values if value.agreement.is_wrong]
    doubts: dict[str, list[str]] = {}
    for value in comparison.values:
        if value.agreement.doubt:
            doubts.setdefault(value.agreement.doubt, []).append(value.name)
    shown = {own.value.name for own in comparison.divergences}
    others = [value for value in wrong if value.name not in shown][:_MOST_LISTED]
    lines = [f"also {headline(value, comparison.subject)}" for value in others]
    for doubt, names in islice(doubts.items(), _MOST_LISTED):
        lines.append(f"{listed(names)} cannot be judged: {doubt}")
    lines += [f"note: {note}" for note in comparison.notes]
    messages = [_message(comparison, own) for own in comparison.divergences]
    messages += _general_messages(comparison)
    errors = (render_message(message, colour) for message in messages)
    return "\n".join([*errors, *map(printable, lines), _summary(comparison, len(wrong))])


def gist(comparison: Comparison) -> str:
    """In one line."""
    parts = [f"[{cause.id}] {cause.message}" for cause in comparison.causes[:1]]
    if first := comparison.divergence:
        node = first.source and (first.source.position.node or first.source.name)
        parts.insert(0, f"wrong at '{node or first.value.name}'")
    wrong = sum(value.agreement.is_wrong for value in comparison.values)
    return printable("; ".join([*parts, _summary(comparison, wrong)]))


def _accepted(comparison: Comparison) -> list[Habit]:
    """Those under which the arrays were judged."""
    named = comparison.causes if comparison.divergence else ()
    return [own for own in comparison.habits if own.cause(comparison.subject) not in named]


def _general_messages(comparison: Comparison) -> Iterator[Message]:
    """The faults that lie in no op."""

    def message(text: str, *lines: str) -> Message:
        return Message(comparison.file, Position(), "error", "values-differ", text, lines)

    for habit in _accepted(comparison):
        cause = habit.cause(comparison.subject)
        yield message(
            f"{comparison.subject} has another {habit.flag} throughout",
            f"likely cause [{cause.id}]: {cause.message}",
            "its arrays are judged as they would be with that flag",
        )
    if strays := comparison.strays:
        yield message(f"{listed(strays)} belong{'s' * (len(strays) == 1)} to no value")


def _summary(comparison: Comparison, wrong: int) -> str:
    total = f"{counted(len(comparison.values), 'array')} compared"
    agreements = [value.agreement for value in comparison.values]
    if comparison.match:
        largest = max(own.difference.largest_error for own in agreements if own.difference)
        nearness = f"within tolerance, at most {largest:.3g} apart" if largest else "equal"
        correlations = [own.pcc for own in agreements if own.pcc is not None]
        if largest and correlations and comparison.least_pcc is not None:
            nearness = f"with a correlation of {min(correlations):.7g} or more"
        return f"{total}: all match, {nearness}"
    parts = [f"{wrong} wrong"] if wrong else []
    if unjudged := sum(agreement.doubt is not None for agreement in agreements):
        parts.append(f"{unjudged} cannot be judged")
    if comparison.lost_outputs:
        parts.append(f"{counted(len(comparison.lost_outputs), 'output')} missing")
    if not wrong and (right := len(agreements) - unjudged):
        parts.insert(0, f"{right} right")
    if comparison.strays:
        parts.append(f"{len(comparison.strays)} more of no value")
    habits = " and ".join(habit.flag for habit in _accepted(comparison))
    return f"{total}{habits and f', apart from {habits}'}: {', '.join(parts)}"


def headline(value: ComparedArray, subject: str) -> str:
    name, difference = f"'{value.name}'", value.agreement.difference
    if difference is None:
        actual, right = show_shape(value.actual_shape), show_shape(value.shape)
        within = "on" if subject == "the device" else "in"
        return f"{name} is {actual} {within} {subject}, but should be {right}"
    count = f"{difference.differing} of {counted(prod(value.shape), 'value')}"
    return f"{name} differs in {count}" + (f", {value.where}" if value.where else "")


def _message(comparison: Comparison, divergence: Divergence) -> Message:
    value, source, subject = divergence.value, divergence.source, comparison.subject
    position = source.position if source else Position()
    lines = [headline(value, subject)]
    if (difference := value.agreement.difference) and (worst := difference.worst):
        lines.append(
            f"worst at {list(worst.place)}: {subject} has {_show(worst.actual)}, "
            f"but {_show(worst.expected)} is right, with a tolerance of {worst.tolerance:.2g}"
        )
    if (least := comparison.least_pcc) is not None and (pcc := value.agreement.pcc) is not None:
        lines.append(f"the correlation is {pcc:.7g}, and must be {least}")
    if position.node or position.origin:
        lines.append(f"node '{position.node}'" if position.node else f"from {position.origin}")
    if (other := divergence.counterpart) and other.source:
        first, *rest = (
            f"'{op.name}', at {place_of(other.file, op.position)}"
            for op in (other.source, *other.others[:_MOST_LISTED])
        )
        lines += [f"in {subject} that is {first}", *(f"  with {place}" for place in rest)]
    for cause in divergence.causes:
        lead = "or else, " * isinstance(cause, Alternative)
        lines.append(f"{lead}likely cause [{cause.id}]: {cause.message}")
    if not divergence.causes and divergence.variants_tried:
        lines.append(f"none of {counted(divergence.variants_tried, 'variant')} gives these values")
    place = f"'{source.name}'" if source else "a value that no op computes"
    if divergence.suspects > 1:
        side = "before" if source is value.source else "beside"
        place += f", or up to {counted(divergence.suspects - 1, 'op')} {side} it"
    when = "first" if divergence is comparison.divergences[0] else "also"
    text = f"{subject} {when} diverges at {place}"
    return Message(comparison.file, position, "error", "values-differ", text, tuple(lines))


def _show(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.7g}"


def render_json(comparison: Comparison, **more: object) -> str:
    """`more` are further keys of the document."""
    divergence = comparison.divergence
    document = {
        "version": 1,
        "match": comparison.match,
        "causes": _causes(comparison.causes),
        "first_divergence": divergence and _divergence(comparison.file, divergence),
        "divergences": [
            _divergence(comparison.file, own) | {"causes": _causes(own.causes)}
            for own in comparison.divergences
        ],
        "throughout": [
            {
                "flag": f"--{own.flag}",
                "setting": own.setting,
                **own.cause(comparison.subject)._asdict(),
            }
            for own in comparison.habits
        ],
        "values": [_value(value) for value in comparison.values],
        "notes": comparison.notes,
    }
    return inert(json.dumps(document | more, indent=1, allow_nan=False))


def _causes(causes: Iterable[Cause]) -> list[dict[str, str | bool]]:
    mark = {"alternative": True}
    return [{**own._asdict(), **(mark if isinstance(own, Alternative) else {})} for own in causes]


def _divergence(file: str, divergence: Divergence) -> dict[str, object]:
    value, source, suspects = divergence[:3]
    found = {"value": value.name, "file": file, **_source(source), "suspects": suspects}
    if other := divergence.counterpart:
        found["after"] = {"file": other.file, **_source(other.source)}
        found["after_others"] = list(map(_source, other.others))
    return found


def _source(op: Op | None) -> dict[str, object]:
    position = op.position if op else Position()
    name = op.name if op else None
    return {"op": name, "line": position.line, "column": position.column, "node": position.node}


def _value(value: ComparedArray) -> dict[str, object]:
    doubt = value.agreement.doubt
    difference = None if doubt else value.agreement.difference
    worst = difference.worst if difference else None
    return {
        "name": value.name,
        "match": None if doubt else value.agreement.matches,
        "reason": doubt,
        "shape": value.shape,
        "actual_shape": value.actual_shape,
        "differing": difference.differing if difference else None,
        "max_error": _number(difference.largest_error) if difference else None,
        "pcc": value.agreement.pcc,
        "worst": worst
        and {
            "index": worst.place,
            "expected": _number(worst.expected),
            "actual": _number(worst.actual),
            "tolerance": _number(worst.tolerance),
        },
        "where": value.where,
    }


def _number(number: float) -> float | str:
    """JSON has no NaN and no infinity."""
    return number if isfinite(number) else str(number)
