"""MLIR's printing flags, as edits of a text in any dialect that `convir-opt` passes through."""

from __future__ import annotations

import re
from typing import NamedTuple

from convir.readers.mlir.module import TextModule
from convir.readers.mlir.quoting import string_text
from convir.readers.protocol import Span

_ALIAS_USE = rb'"(?>(?:[^"\\\n]++|\\.)*)"|//[^\n]*+|%[\w$.#-]++|([#!][\w$.-]++)(?!<)'
_DEEPEST_ALIAS = 100
_LONGEST_ALIAS = 1 << 24


class Style(NamedTuple):
    generic: bool = False
    local_scope: bool = False
    """No aliases."""
    debuginfo: bool = False
    """A `loc(...)` on every op."""


def is_generic(module: TextModule) -> bool:
    return all(module.text.data[start] == ord('"') for start in module.outline.name_starts)


def restyled(module: TextModule, style: Style) -> bytes:
    edits: list[tuple[Span, bytes]] = []
    if style.debuginfo:
        edits += _missing_locations(module)
    if style.local_scope:
        edits += [(span, b"") for span in _alias_definitions(module)]
    inliner = _Inliner(module) if style.local_scope and module.outline.aliases else None
    pieces: list[bytes] = []
    at = 0
    for (start, end), new in [*sorted(edits), ((module.span[1],) * 2, b"")]:
        pieces += [inliner.inlined(at, start) if inliner else module.text.data[at:start], new]
        at = end
    return b"".join(pieces)


def _missing_locations(module: TextModule) -> list[tuple[Span, bytes]]:
    """An op without one gets its place in the file, as MLIR's parser gives it."""
    file = string_text(module.file).encode()
    edits: list[tuple[Span, bytes]] = []
    for op in module.walk():
        if op.parts.location is None:
            end, place = op.span[1], module.text.line_and_column(op.name_start)
            edits.append(((end, end), b" loc(%s:%d:%d)" % (file, *place)))
    return edits


def _alias_definitions(module: TextModule) -> list[Span]:
    """With the line break after each."""
    data, spans = module.text.data, list[Span]()
    name_at, rest_at = re.compile(rb"[#!][\w$-]++").match, re.compile(rb"[ \t\r]*+\n").match
    for start in module.outline.aliases:
        if (name := name_at(data, start)) and (
            alias := module.definitions.alias(name[0], start + 1)
        ):
            rest = rest_at(data, alias.span[1])
            spans.append((start, rest.end() if rest else alias.span[1]))
    return spans


class _Inliner:
    def __init__(self, module: TextModule) -> None:
        self._module = module
        self._values: dict[Span, bytes] = {}

    def inlined(self, start: int, end: int, depth: int = 0) -> bytes:
        text, pieces, size = self._module.text, list[bytes](), 0
        for use in re.compile(_ALIAS_USE).finditer(text.data, start, end):
            alias = self._module.definitions.alias(use[1], use.start()) if use[1] else None
            if alias is None:
                continue
            if depth > _DEEPEST_ALIAS or (depth and size > _LONGEST_ALIAS):
                raise text.past_limit(use.start(), "the aliases are too deep or long to write out")
            if alias.value not in self._values:
                self._values[alias.value] = self.inlined(*alias.value, depth + 1)
            value = self._values[alias.value]
            is_attribute = text.data[max(use.start() - 80, 0) : use.start()].rstrip().endswith(b"=")
            if value.startswith(b"loc(") and not is_attribute:
                value = value[4:-1]  # It stands in a `loc(...)` already.
            pieces += [text.data[start : use.start()], value]
            start, size = use.end(), size + len(value)
        return b"".join([*pieces, text.data[start:end]])
