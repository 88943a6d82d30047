"""The aliases and resources of a text, which may be defined before or after their use."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from convir._errors import ReadError
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.outline import Outline
from convir.readers.protocol import Attribute, Span, Type
from convir.readers.text import Text

ALIAS_USE = re.compile(rb"[#!][A-Za-z_$][\w$-]*+(?![.<])")
_LONGEST_MEANING = 4096


class Definition(NamedTuple):
    name: str
    """An alias has its `#` or `!`."""
    span: Span
    """From the name to the end of the value."""
    value: Span


class Definitions:
    """A name that is defined twice means its definition between the same `// -----` lines."""

    def __init__(self, text: Text, outline: Outline, span: Span, dialects: Dialects) -> None:
        self.text = text
        self.dialects = dialects
        self.types: dict[bytes, Type] = {}
        """Decoded types by their spelling, since a model repeats a few."""
        self.attributes: dict[bytes, Attribute] = {}
        """The same for short attributes."""
        self._outline = outline
        self._span = span
        self._meanings: dict[int, Hashable] = {}
        self._identity = object()
        """An offset alone names no place, since each dump of a folder has its own file."""

    def alias_value(self, name: bytes, used_at: int) -> Cursor | None:
        """A cursor on the value. It may run on over what follows the definition."""
        if name not in self._aliases:
            return None
        cursor = Cursor(self.text, self._alias_start(name, used_at) + len(name), self._span[1])
        cursor.expect(b"=")
        return cursor

    def alias(self, name: bytes, used_at: int) -> Definition | None:
        cursor = self.alias_value(name, used_at)
        if cursor is None:
            return None
        start, value = self._alias_start(name, used_at), cursor.at
        if name.startswith(b"!"):
            cursor.type()
        else:
            skip_attribute(cursor)
        return Definition(name.decode(), (start, cursor.last), (value, cursor.last))

    def meaning(self, name: bytes, used_at: int) -> Hashable:
        """Equal only where the alias stands for the same, also in two dumps."""
        if name not in self._aliases:
            return None
        start = self._alias_start(name, used_at)
        if start not in self._meanings:
            self._meanings[start] = (self._identity, start)
            with suppress(ReadError):
                found = self.alias(name, used_at)
                if found and found.value[1] - found.value[0] < _LONGEST_MEANING:
                    value = self.text.data[found.value[0] : found.value[1]]
                    if not ALIAS_USE.search(value):
                        self._meanings[start] = value
        return self._meanings[start]

    def resources_at(self, used_at: int) -> Hashable:
        """Equal only where each resource's name stands for the same. It reads no resource."""
        if not (sections := self._outline.resource_sections):
            return None
        return self._identity, self.part_at(used_at), bisect_left(sections, (used_at, 0))

    def resource(self, name: str, used_at: int) -> Definition | None:
        found = self._resources.get(name)
        if found is None:
            return None
        starts = [definition.span[0] for definition in found]
        return found[starts.index(self._nearest(starts, used_at, prefer_later=True))]

    def every_resource(self) -> list[Definition]:
        return [found[0] for found in self._resources.values()]

    def needed_by(self, span: Span) -> tuple[list[Definition], list[Definition]]:
        """The aliases that a text uses, each after those that it needs itself, and resources."""
        aliases: dict[Span, Definition] = {}
        resources: dict[Span, Definition] = {}
        entered: set[Span] = set()
        pending: list[tuple[Cursor, Definition | None]] = [(Cursor(self.text, *span), None)]
        while pending:
            cursor, defined = pending[-1]
            at, token = cursor.at, cursor.peek_token()
            if not token:
                pending.pop()
                if defined:
                    aliases[defined.span] = defined
                continue
            if token == b'"':
                cursor.item()
                continue
            # In `4x!alias` the name is a token of its own.
            cursor.token()
            if token == b"dense" and cursor.peek() == b"<":
                cursor.group()
            elif token == b"dense_resource" and cursor.accept(b"<"):
                if resource := self.resource(resource_name(cursor), at):
                    resources[resource.span] = resource
            elif token[:1] in b"#!" and cursor.peek() != b"<":
                alias = self.alias(token, at)
                if alias and alias.span not in entered:
                    entered.add(alias.span)
                    pending.append((Cursor(self.text, *alias.value), alias))
        return list(aliases.values()), list(resources.values())

    def _alias_start(self, name: bytes, used_at: int) -> int:
        starts = self._aliases[name]
        if isinstance(starts, int):
            return starts
        # MLIR prints the locations of ops after their module, and other aliases before it.
        is_location = name.startswith(b"#loc") and not self._is_in_alias(used_at)
        return self._nearest(starts, used_at, prefer_later=is_location)

    def _is_in_alias(self, offset: int) -> bool:
        outline = self._outline
        op = bisect_right(outline.starts, offset) - 1
        alias = bisect_right(outline.aliases, offset) - 1
        return alias >= 0 and (op < 0 or outline.aliases[alias] > outline.starts[op])

    def part_at(self, offset: int) -> int:
        """How many `// -----` lines come before the offset."""
        return bisect_right(self._splits, offset)

    def _nearest(self, starts: Sequence[int], used_at: int, prefer_later: bool = False) -> int:
        if len(starts) == 1:
            return starts[0]
        part = self.part_at(used_at)
        following = bisect_left(starts, used_at)
        around = list(starts[max(following - 1, 0) : following + 1])
        if prefer_later:
            around.reverse()
        return next((start for start in around if self.part_at(start) == part), around[0])

    @cached_property
    def _splits(self) -> list[int]:
        return [start for start, _ in self.text.split_markers(self._span)]

    @cached_property
    def _aliases(self) -> dict[bytes, int | list[int]]:
        name_at = re.compile(rb"[#!][\w$.-]++").match
        aliases: dict[bytes, int | list[int]] = {}
        for start in self._outline.aliases:
            if name := name_at(self.text.data, start):
                add_definition(aliases, name[0], start)
        return aliases

    @cached_property
    def _resources(self) -> dict[str, list[Definition]]:
        resources: dict[str, list[Definition]] = {}
        for section in self._outline.resource_sections:
            cursor = Cursor(self.text, *section)
            while not cursor.done:
                start = cursor.at
                name = resource_name(cursor)
                if cursor.accept(b":") and cursor.peek() == b'"':
                    value = cursor.item()
                    found = Definition(name, (start, value[1]), value)
                    resources.setdefault(name, []).append(found)
        return resources


def add_definition(places: dict[bytes, int | list[int]], name: bytes, place: int) -> None:
    """Most names are defined once, and a list for each would double the table's memory."""
    known = places.get(name)
    if known is None:
        places[name] = place
    elif isinstance(known, int):
        places[name] = [known, place]
    else:
        known.append(place)


def resource_name(cursor: Cursor) -> str:
    return cursor.string() if cursor.peek() == b'"' else cursor.token().decode("utf-8", "replace")


def skip_attribute(cursor: Cursor) -> Span:
    """Passes one attribute with its type, without decoding it."""
    start = cursor.at
    if cursor.peek() == b"(":
        return cursor.type()
    cursor.item()
    while cursor.peek() == b"<" or (cursor.at == cursor.last and cursor.peek() in (b"(", b"[")):
        cursor.group()
    while cursor.accept(b"::"):
        cursor.item()
    if cursor.accept(b":"):
        cursor.type()
    return start, cursor.last
