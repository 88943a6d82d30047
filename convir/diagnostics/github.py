"""The report as GitHub Actions' workflow commands, which annotate a pull request."""

from __future__ import annotations

from convir.diagnostics.escaping import printable
from convir.diagnostics.messages import Message, messages_of
from convir.diagnostics.records import Records
from convir.diagnostics.text import summary_line

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render_github(report: Records) -> str:
    return "\n".join([*map(_annotation, messages_of(report)), summary_line(report)])


def _annotation(message: Message) -> str:
    position = message.position
    place = f"file={_property(message.file)}"
    if position.line is not None:
        place += f",line={position.line},col={position.column}"
    text = "%0A".join(map(_data, (message.headline, *message.lines)))
    title = f"title=convir {message.code}"
    notices = (
        f"\n::notice file={_property(message.file)},line={blame.line},col={blame.column},{title}::"
        + _data(f"{blame.message}; so on line {position.line}, {message.headline}")
        for blame in message.blame[:1]  # GitHub shows only ten notices of a step.
        if blame.line is not None
    )
    return f"::{_COMMANDS[message.level]} {place},{title}::{text}{''.join(notices)}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
