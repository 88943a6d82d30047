"""`--verify-diagnostics`: matches messages against `expected-error` comments, as MLIR does."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from convir.diagnostics.messages import Message
from convir.readers.protocol import Position
from convir.readers.text import Text

_EXPECTATION = re.compile(
    rb"expected-(error|warning|note|remark)(-re)? *"
    rb"(?:@ *([+-][0-9]{1,9}|above|below|unknown))? *\{\{([^\n]*)\}\}"
)
FLAG = "--verify-diagnostics"
"""Stands in place of a code where no rule of the catalogue speaks."""


class _Expectation(NamedTuple):
    level: str
    line: int | None
    text: str
    pattern: re.Pattern[str]
    position: Position
    """Of the comment."""

    def matches(self, message: Message) -> bool:
        if (self.level, self.line) != (message.level, message.position.line):
            return False
        lines = (f"{message.headline} [{message.code}]", *message.lines)
        return any(map(self.pattern.search, lines))


def mismatches(text: Text, messages: Iterable[Message]) -> list[Message]:
    """An error for each message that no comment expects, and each comment that none fulfils.

    A note may be expected, but need not be.
    """
    expectations = _expectations(text)
    fulfilled: set[int] = set()
    errors: list[Message] = []
    for message in messages:
        matching = {at for at, expected in enumerate(expectations) if expected.matches(message)}
        fulfilled |= matching
        if not matching and message.level != "note":
            headline = f"unexpected {message.level}: {message.headline}"
            errors.append(message._replace(level="error", headline=headline))
    for at, expected in enumerate(expectations):
        if at not in fulfilled:
            headline = f'expected {expected.level} "{expected.text}" was not produced'
            errors.append(Message(text.name, expected.position, "error", FLAG, headline, ()))
    return errors


def _expectations(text: Text) -> list[_Expectation]:
    found = [
        (match, Position(*text.line_and_column(match.start())))
        for match in _EXPECTATION.finditer(text.data)
    ]
    designators = {position.line for _, position in found}
    expectations: list[_Expectation] = []
    for match, position in found:
        offset, line = match[3] or b"+0", position.line or 0
        if offset in (b"above", b"below"):
            while line in designators:
                line += 1 if offset == b"below" else -1
        elif offset != b"unknown":
            line += int(offset)
        words = match[4].decode("utf-8", "replace")
        try:
            pattern = re.compile(_with_patterns(words) if match[2] else re.escape(words))
        except (re.error, OverflowError, RecursionError) as error:
            raise text.malformed(match.start(), f"the pattern is not valid: {error}") from None
        target = None if offset == b"unknown" else line
        expectations.append(_Expectation(match[1].decode(), target, words, pattern, position))
    return expectations


def _with_patterns(words: str) -> str:
    """Only what stands in `{{...}}` is a regular expression."""
    parts = re.split(r"\{\{(.*?)\}\}(?!\})", words)
    return "".join(f"(?:{part})" if at % 2 else re.escape(part) for at, part in enumerate(parts))
