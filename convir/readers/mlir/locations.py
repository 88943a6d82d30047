"""Where an op stands in the file, and where its `loc(...)` says that it came from."""

from __future__ import annotations

import re

from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.lexing import line_end, unescape
from convir.readers.protocol import Position, Span

_EXCERPT_BEFORE = 48
_EXCERPT_WIDTH = 96
_LONGEST_ORIGIN = 160
_MOST_ALIASES = 64

_PIECE = (
    rb'"([^"\\\n]*+(?>(?:\\.[^"\\\n]*+)*))"(?::(\d{1,9})(?::(\d{1,9}))?)?|(#[\w$.-]++)|<[^>]*+>'
)
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


def position_of(name_start: int, location: Span | None, definitions: Definitions) -> Position:
    text = definitions.text
    line, column = text.line_and_column(name_start)
    first = name_start - min(column - 1, _EXCERPT_BEFORE)
    before = text.excerpt(first, name_start).lstrip()
    if first > name_start - column + 1 and len(before) == name_start - first:
        results = re.search(r"%[\w$.:, %-]* = $", before)
        before = "…" + (results[0] if results else "")
    before = _without_data(before)
    stop = name_start + _EXCERPT_WIDTH - len(before)
    end = line_end(text.data, name_start, min(stop + 1, len(text.data)))
    rest = _without_data(text.excerpt(name_start, min(end, stop)).rstrip())
    excerpt = before + rest + "…" * (end > stop and not rest.endswith("…"))
    origin = _origin(location, definitions) if location else None
    return Position(line, column, None, origin, excerpt.replace("\t", " "), len(before))


def _without_data(code: str) -> str:
    """Window attributes are short enough to stay."""
    if "dense<" not in code:
        return code
    return re.sub(r"dense<(?![-\d\[\], ]{0,24}>)[^>]*(>?)", r"dense<…\1", code)


def _origin(location: Span, definitions: Definitions) -> str | None:
    """The first name, and the first source line that is the user's own if there is one."""
    pieces = re.compile(_PIECE).finditer
    data = definitions.text.data
    names: list[str] = []
    lines: list[str] = []
    pending = [pieces(data, *location)]
    seen: set[bytes] = set()
    while pending:
        piece = next(pending[-1], None)
        if piece is None:
            pending.pop()
        elif piece[2]:
            column = f":{int(piece[3])}" if piece[3] and int(piece[3]) else ""
            lines.append(f"{unescape(piece[1])}:{int(piece[2])}{column}")
        elif piece[1]:
            names.append(unescape(piece[1]))
        elif piece[4] and piece[4] not in seen and len(seen) < _MOST_ALIASES:
            seen.add(piece[4])
            if alias := definitions.alias(piece[4], piece.start()):
                pending.append(pieces(data, *alias.value))
    # TensorFlow and JAX put the op's type first, with a colon after it.
    name = next((name for name in names if not name.endswith(":")), None)
    own = [line for line in lines if not any(folder in line for folder in _LIBRARY_FOLDERS)]
    line = next(iter(own or lines), None)
    name, line = _shortened(name), _shortened(line)
    return f"{name} at {line}" if name and line else name or line


def _shortened(part: str | None) -> str | None:
    return "…" + part[-_LONGEST_ORIGIN:] if part and len(part) > _LONGEST_ORIGIN else part
