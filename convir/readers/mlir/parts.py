"""Takes an op's text apart, in generic syntax or in the clauses that custom syntaxes are made of.

What the clauses mean for a given op is the business of `forms`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from convir.readers.mlir.attributes import dictionary_entries, read_attribute
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions, skip_attribute
from convir.readers.mlir.dialects import own_name
from convir.readers.mlir.lexing import VALUE_USE, WINDOW
from convir.readers.mlir.types import is_type_name
from convir.readers.protocol import Attribute, Span, Type

_VALUES = re.compile(VALUE_USE).finditer
_HIDING = re.compile(rb'["{/]').search


class Entry(NamedTuple):
    """One attribute of an op, not yet decoded."""

    value: Span | None
    """None if the syntax only implies the attribute."""
    whole: Span | None = None
    """The name and the value."""
    decode: Callable[[Span, Definitions], Attribute] = read_attribute
    implied: Attribute = True


def implied(value: Attribute) -> Entry:
    return Entry(None, implied=value)


class LazyAttributes(Mapping[str, Attribute]):
    """Decodes each entry when it is first looked up."""

    def __init__(self, entries: Mapping[str, Any], decode: Callable[[Any], Attribute]) -> None:
        self._entries, self._decode = entries, decode
        self._decoded: dict[str, Attribute] = {}

    def __getitem__(self, name: str) -> Attribute:
        if name not in self._decoded:
            self._decoded[name] = self._decode(self._entries[name])
        return self._decoded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


Argument: TypeAlias = tuple[Span, Span | None]
"""Its name and its type."""


class Clause(NamedTuple):
    """A group in brackets, with the word before it: `ins(...)`, `low[...]`, or just `[...]`."""

    keyword: str
    group: Span


class Parts:
    """The pieces of one op, as positions in its text."""

    def __init__(self, cursor: Cursor, definitions: Definitions, result_count: int) -> None:
        self.cursor = cursor
        self.definitions = definitions
        self.regions = dict(cursor.ends)
        """From the opening brace of each to its end."""
        self.start = cursor.last
        self.result_count = result_count

        self.operands: list[Span] = []
        self.operand_types: list[Span | Type | None] = []
        """A Type where the syntax implies it. The list may be short."""
        self.result_types: list[Span | Type | None] = []
        self.attributes: dict[str, Entry] = {}
        self.arguments: list[Argument] = []
        self.returns: list[Span] = []
        """The result types in a function's signature."""
        self.dictionary: Span | None = None
        """The first attribute dictionary, with its braces."""
        self.nested_dictionary: Span | None = None
        """Braces after a keyword, whose entries are attributes of the op itself."""
        self.location: Span | None = None
        """With its `loc`."""

        self.clauses: list[Clause] = []
        self.literals: list[Span] = []
        """Attributes and words that stand alone, before the colon."""
        self.types: list[Span] = []
        """After the colon, up to any arrow, `to` or `into`."""
        self.target_types: list[Span] | None = None
        """After that."""
        self.is_guessed = False
        """No form is known for its syntax, and its types are not those of a function."""

    def decoded(self, entry: Entry) -> Attribute:
        return entry.decode(entry.value, self.definitions) if entry.value else entry.implied

    def clause(self, keyword: str) -> Span | None:
        return next((found.group for found in self.clauses if found.keyword == keyword), None)

    def rename(self, names: dict[str, str]) -> None:
        self.attributes = {names.get(name, name): entry for name, entry in self.attributes.items()}

    def add_dictionary(self, group: Span) -> None:
        self.dictionary = self.dictionary or group
        for name, whole, value in dictionary_entries(self.cursor.inside(group)):
            self.attributes[own_name(name, self.definitions.dialects)] = Entry(value, whole)

    def add_aliased_dictionary(self, alias: Span) -> None:
        """Other ops may share it, so its entries have no place in this op's text."""
        entries = read_attribute(alias, self.definitions)
        if isinstance(entries, dict):
            for name, value in entries.items():
                self.attributes[own_name(name, self.definitions.dialects)] = implied(value)

    def require_types(self) -> None:
        """For a syntax that spells out the type of every operand and result."""
        for noun, count, types in (
            ("operand", len(self.operands), self.operand_types),
            ("result", self.result_count, self.result_types),
        ):
            # Results need not be named.
            if count != len(types) and (count or noun == "operand"):
                reason = f"expected {count} {noun} type{'s' * (count != 1)}, but found {len(types)}"
                raise self.cursor.text.malformed(self.start, reason)


def read_generic(parts: Parts) -> None:
    """`(operands) [successors] <{properties}> (regions) {attributes} : types`."""
    cursor = parts.cursor
    operands = cursor.inside(cursor.group())
    for _ in operands.separated():
        if operands.peek() != b"%":
            raise operands.expected("an operand")
        parts.operands.append(operands.item())
    if cursor.peek() == b"[":
        cursor.group()
    if cursor.peek() == b"<":
        _read_properties(parts)
    if cursor.peek() == b"(":
        cursor.group()
    if cursor.peek() == b"{":
        properties = dict(parts.attributes)
        parts.add_dictionary(cursor.group())
        parts.attributes |= properties  # An attribute of the same name means nothing to the op.
    cursor.expect(b":")
    if cursor.peek() != b"(":
        raise cursor.expected("the operands' types in brackets")
    parts.operand_types += type_list(cursor)
    cursor.expect(b"->")
    parts.result_types += type_list(cursor)
    parts.require_types()
    if cursor.peek_token() == b"loc":
        _read_word(parts)


def read_clauses(parts: Parts) -> None:
    """Reads any custom syntax, and passes over what it does not know."""
    cursor = parts.cursor
    typed = False
    while first := cursor.peek():
        if first == b"%":
            parts.operands.append(cursor.item())
        elif first == b",":
            cursor.token()
        elif first == b"{":
            _read_braces(parts)
        elif first == b"<":
            _read_properties(parts)
        elif first in b"([":
            _read_clause(parts, "", cursor.at)
        elif first == b":" and not typed:
            cursor.token()
            parts.is_guessed = cursor.peek() != b"("
            parts.types, typed = _types_if_any(cursor), True
        elif cursor.accept(b"->") or (typed and cursor.peek_token() in (b"to", b"into")):
            if first != b"-":
                cursor.token()
            parts.target_types, typed = _types_if_any(cursor), True
        elif first.isalpha() or first == b"_":
            _read_word(parts)
        elif first in b'"#@-' or first.isdigit():
            _read_literal(parts, cursor.at)
        else:
            cursor.token()


def _read_braces(parts: Parts) -> None:
    cursor = parts.cursor
    group = cursor.group()
    if group[0] in parts.regions:
        return
    inside = cursor.inside(group)
    if inside.peek() == b"%":
        parts.operands += values_in(cursor, group)
    elif inside.done or inside.peek() in b'"_' or inside.peek().isalpha():
        parts.add_dictionary(group)


def _read_properties(parts: Parts) -> None:
    inside = parts.cursor.inside(parts.cursor.group())
    if inside.peek() == b"{":
        parts.add_dictionary(inside.group())
    elif inside.peek() == b"#":
        parts.add_aliased_dictionary(inside.item())


def _read_word(parts: Parts) -> None:
    cursor = parts.cursor
    start = cursor.at
    word = cursor.token().decode()
    if cursor.accept(b"="):
        if cursor.peek() not in (b"%", b""):
            value = _clause_value(cursor)
            parts.attributes[word] = Entry(value, (start, value[1]))
    elif word == "loc" and cursor.peek() == b"(":
        parts.location = (start, cursor.group()[1])
    elif cursor.peek() in (b"(", b"["):
        _read_clause(parts, word, start)
    else:
        _read_literal(parts, start)


def _clause_value(cursor: Cursor) -> Span:
    """After `name =`. Lists may be joined, as in `[b, f]x[i, o]->[b, f]`."""
    start = cursor.at
    is_list = cursor.peek() == b"["
    cursor.item()
    if cursor.peek() == b"<" and cursor.at == cursor.last:
        cursor.group()
        if cursor.data[start : start + 5] == b"dense" and cursor.accept(b":"):
            cursor.type()
    while is_list and cursor.peek_token() in (b"x", b"->"):
        before = cursor.last
        cursor.token()
        if cursor.peek() != b"[":
            cursor.move(before)
            break
        cursor.group()
    return start, cursor.last


def _read_literal(parts: Parts, start: int) -> None:
    cursor = parts.cursor
    cursor.move(start)
    is_quoted_symbol = cursor.peek_token() == b"@"
    cursor.item()
    if is_quoted_symbol or (cursor.peek() == b"<" and cursor.at == cursor.last):
        cursor.item()
    while cursor.accept(b"::"):
        cursor.item()
    parts.literals.append((start, cursor.last))


def _read_clause(parts: Parts, keyword: str, start: int) -> None:
    cursor = parts.cursor
    group = cursor.group()
    parts.clauses.append(Clause(keyword, group))
    values = values_in(cursor, group)
    parts.operands += values
    if keyword and not values and group[1] - group[0] > 2:
        # `stride([1, 1])` holds an attribute, and in `low[0, 1]` the group is one.
        inside = cursor.inside(group)
        value = (inside.at, inside.end) if cursor.data[group[0]] == ord("(") else group
        parts.attributes.setdefault(keyword, Entry(value, (start, group[1])))


def values_in(cursor: Cursor, group: Span) -> list[Span]:
    """The SSA values that a group names at any depth, outside regions and dictionaries."""
    if group[1] - group[0] < WINDOW and not _HIDING(cursor.data, *group):
        return [value.span() for value in _VALUES(cursor.data, *group)]
    inside = cursor.inside(group)
    values: list[Span] = []
    while not inside.done:
        first = inside.peek()
        if first == b"%":
            values.append(inside.item())
        elif first in b"([":
            inside.token()
        else:
            inside.item()
    return values


def type_list(cursor: Cursor) -> list[Span]:
    """One type, or several in brackets, where each may carry a dictionary."""
    if cursor.peek() != b"(":
        return [cursor.type()]
    inside = cursor.inside(cursor.group())
    types: list[Span] = []
    for _ in inside.separated():
        types.append(inside.type())
        if inside.peek() == b"{":
            inside.group()
    return types


def _types_if_any(cursor: Cursor) -> list[Span]:
    """The types of a custom syntax, where unknown ops may put anything."""
    if cursor.peek() != b"(":
        return _bare_types(cursor)
    inside = cursor.inside(cursor.group())
    types = _bare_types(inside)
    return types if inside.done else []


def _bare_types(cursor: Cursor) -> list[Span]:
    types: list[Span] = []
    while is_type_name(cursor.peek_token()):
        types.append(cursor.type())
        if not cursor.accept(b","):
            break
    return types


def argument_list(inside: Cursor) -> list[Argument]:
    """`%name: type {attributes} loc(...), ...`. A declaration leaves out the names."""
    arguments: list[Argument] = []
    for _ in inside.separated():
        name = (inside.at, inside.at)
        if inside.peek() == b"%":
            name = inside.item()
            inside.accept(b":")
        type = inside.type() if inside.peek() == b"(" or is_type_name(inside.peek_token()) else None
        arguments.append((name, type))
        while inside.peek() not in (b",", b""):
            skip_attribute(inside)
    return arguments
