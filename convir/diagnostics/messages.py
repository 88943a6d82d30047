"""A report as a list of located messages, which the text, SARIF and GitHub renderers share."""

from typing import Literal, NamedTuple

from convir.diagnostics.records import UNCHECKED, Blame, Diagnostic, OpReport, Records
from convir.readers.protocol import Position


class Message(NamedTuple):
    file: str
    position: Position
    level: Literal["error", "warning", "note"]
    code: str
    headline: str
    lines: tuple[str, ...]
    blame: tuple[Blame, ...] = ()
    """Its messages are among the lines too."""


def messages_of(report: Records) -> list[Message]:
    """By file, and within a file by position."""
    messages = [message for op in report.ops for message in _of_op(op, report)]
    if report.diagnostics:
        messages += map(message_of, report.diagnostics)
        files = {file: rank for rank, file in enumerate(dict.fromkeys(m.file for m in messages))}
        messages.sort(key=lambda m: (files[m.file], m.position.line or 0, m.position.column or 0))
    return messages


def message_of(diagnostic: Diagnostic, notes: tuple[str, ...] = ()) -> Message:
    causes = (
        f"{'or' if rank else 'likely cause'} [{cause.id}]: {cause.message}"
        for rank, cause in enumerate(diagnostic.causes)
    )
    blame = (blame.message for blame in diagnostic.blame)
    return Message(
        diagnostic.file,
        diagnostic.position,
        diagnostic.severity,
        diagnostic.code,
        diagnostic.message,
        (
            *diagnostic.details,
            *causes,
            *_notes(notes or diagnostic.notes),
            *_source(diagnostic.position),
            *blame,
        ),
        diagnostic.blame,
    )


def _of_op(op: OpReport, report: Records) -> list[Message]:
    last = len(op.diagnostics) - 1
    messages = [
        message_of(diagnostic, op.notes if index == last else ())
        for index, diagnostic in enumerate(op.diagnostics)
    ]
    if op.status == UNCHECKED and UNCHECKED not in report.allow:
        headline = f"'{op.op}' is not checked: {op.reason}"
        lines = (*_notes(op.notes), *_source(op.position))
        level = "error" if report.strict else "note"
        messages.append(Message(op.file, op.position, level, UNCHECKED, headline, lines))
    return messages


def _notes(notes: tuple[str, ...]) -> list[str]:
    return [f"note: {note}" for note in notes]


def _source(position: Position) -> list[str]:
    node = [f"node: {position.node}"] if position.node else []
    return node + ([f"from: {position.origin}"] if position.origin else [])
