"""The report for people, in the form of MLIR's own diagnostics."""

from __future__ import annotations

from convir.diagnostics.escaping import printable
from convir.diagnostics.messages import Message, messages_of
from convir.diagnostics.records import PARTLY_READ, UNREADABLE, Records
from convir.shapes.findings import counted

_BOLD = "1"
_CARET = "1;32"
_LEVELS = {"error": "1;31", "warning": "1;35", "note": "1;36"}
_STATUS_WORDS = {
    "error": "wrong",
    "warning": "with a warning",
    "unchecked": "unchecked",
    "partial": "partial",
    "ok": "ok",
}


def render_text(report: Records, colour: bool = False) -> str:
    """Without a line break at the end."""
    return "\n".join([*render_messages(report, colour), summary_line(report)])


def render_messages(report: Records, colour: bool = False) -> list[str]:
    return [render_message(message, colour) for message in messages_of(report)]


def render_message(message: Message, colour: bool = False) -> str:
    def painted(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    position = message.position
    place = message.file
    if position.line is not None:
        place += f":{position.line}:{position.column}"
    lines = [
        f"{painted(printable(place) + ':', _BOLD)} "
        f"{painted(message.level + ':', _LEVELS[message.level])} "
        f"{painted(printable(message.headline), _BOLD)} [{message.code}]"
    ]
    if position.excerpt:
        indent = " " * len(printable(position.excerpt[: position.caret]))
        lines += [f"  {printable(position.excerpt)}", f"  {indent}{painted('^', _CARET)}"]
    return "\n".join([*lines, *(f"  {printable(line)}" for line in message.lines)])


def summary_line(report: Records) -> str:
    pools = sum(op.kind == "pool" for op in report.ops)
    line = counted(len(report.ops) - pools, "convolution")
    if pools:
        line += f" and {counted(pools, 'pool')}"
    if report.dumps:
        line += f" in {counted(report.dumps, 'dump')}"
    summary = report.summary
    if report.ops:
        counts = (f"{summary[key]} {word}" for key, word in _STATUS_WORDS.items() if summary[key])
        line += f": {', '.join(counts)}"
    elif report.strict:
        line += ", and a strict check needs at least one"
    unreadable = {found.file for found in report.diagnostics if found.code == UNREADABLE}
    if others := sum(found.code not in (UNREADABLE, PARTLY_READ) for found in report.diagnostics):
        line += f"; {counted(others, 'fault')} in other ops"
    if partial := sum(found.code == PARTLY_READ for found in report.diagnostics):
        line += f"; {counted(partial, 'snippet')} not read whole"
    if unreadable:
        line += f"; {counted(len(unreadable), 'unreadable file')}"
    if report.first_bad_pass:
        line += f"; first seen after the pass {printable(report.first_bad_pass)}"
    return line
