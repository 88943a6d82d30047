"""A comparison as text for people, and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import islice
from math import isfinite, prod

from convir.diagnostics.escaping import printable
from convir.diagnostics.json import inert
from convir.diagnostics.messages import Message
from convir.diagnostics.text import render_message
from convir.readers.protocol import Op, Position, place_of
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.compare.comparison import ComparedArray, Comparison, Divergence
from convir.tools.compare.names import listed

_MOST_LISTED = 5


def render_text(comparison: Comparison, colour: bool = False) -> str:
    wrong = [value for value in comparison.values if value.agreement.is_wrong]
    doubts: dict[str, list[str]] = {}
    for value in comparison.values:
        if value.agreement.doubt:
            doubts.setdefault(value.agreement.doubt, []).append(value.name)
    lines = [f"also {headline(value, comparison.subject)}" for value in wrong[1 : 1 + _MOST_LISTED]]
    for doubt, names in islice(doubts.items(), _MOST_LISTED):
        lines.append(f"{listed(names)} cannot be judged: {doubt}")
    lines += [f"note: {note}" for note in comparison.notes]
    lines = [*map(printable, lines), _summary(comparison, len(wrong))]
    if comparison.divergence:
        lines.insert(0, render_message(_message(comparison, comparison.divergence), colour))
    return "\n".join(lines)


def _summary(comparison: Comparison, wrong: int) -> str:
    total = f"{counted(len(comparison.values), 'array')} compared"
    agreements = [value.agreement for value in comparison.values]
    if comparison.match:
        largest = max(own.difference.largest_error for own in agreements if own.difference)
        nearness = f"within tolerance, at most {largest:.3g} apart" if largest else "equal"
        return f"{total}: all match, {nearness}"
    parts = [f"{wrong} wrong"] if wrong else []
    if unjudged := sum(agreement.doubt is not None for agreement in agreements):
        parts.append(f"{unjudged} cannot be judged")
    if comparison.lost_outputs:
        parts.append(f"{counted(len(comparison.lost_outputs), 'output')} missing")
    if not wrong and (right := len(agreements) - unjudged):
        parts.insert(0, f"{right} right")
    return f"{total}: {', '.join(parts)}"


def headline(value: ComparedArray, subject: str) -> str:
    name, difference = f"'{value.name}'", value.agreement.difference
    if difference is None:
        actual, right = show_shape(value.actual_shape), show_shape(value.shape)
        return f"{name} is {actual} on {subject}, but should be {right}"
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
    if position.node or position.origin:
        lines.append(f"node '{position.node}'" if position.node else f"from {position.origin}")
    if (other := divergence.counterpart) and other.source:
        at = place_of(other.file, other.source.position)
        lines.append(f"in {subject} that is '{other.source.name}', at {at}")
    lines += [f"likely cause [{cause.id}]: {cause.message}" for cause in divergence.causes]
    if not divergence.causes and divergence.variants_tried:
        lines.append(f"none of {counted(divergence.variants_tried, 'variant')} gives these values")
    place = f"'{source.name}'" if source else "a value that no op computes"
    if divergence.suspects > 1:
        side = "before" if source is value.source else "beside"
        place += f", or up to {counted(divergence.suspects - 1, 'op')} {side} it"
    text = f"{subject} first diverges at {place}"
    return Message(comparison.file, position, "error", "values-differ", text, tuple(lines))


def _show(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.7g}"


def render_json(comparison: Comparison, **more: object) -> str:
    """`more` are further keys of the document."""
    divergence = comparison.divergence
    causes = divergence.causes if divergence else ()
    document = {
        "version": 1,
        "match": comparison.match,
        "causes": _causes(causes),
        "first_divergence": divergence and _divergence(comparison.file, divergence),
        "divergences": [
            _divergence(comparison.file, own) | {"causes": _causes(own.causes)}
            for own in comparison.divergences
        ],
        "values": [_value(value) for value in comparison.values],
        "notes": comparison.notes,
    }
    return inert(json.dumps(document | more, indent=1, allow_nan=False))


def _causes(causes: Iterable[Cause]) -> list[dict[str, str]]:
    return [{"id": cause.id, "message": cause.message} for cause in causes]


def _divergence(file: str, divergence: Divergence) -> dict[str, object]:
    value, source, suspects = divergence[:3]
    found = {"value": value.name, "file": file, **_source(source), "suspects": suspects}
    if other := divergence.counterpart:
        found["after"] = {"file": other.file, **_source(other.source)}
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
