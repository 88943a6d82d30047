"""The building blocks of custom syntaxes, from which each dialect makes its own.

A form gives an op the operand order, types and attribute names that its generic syntax has.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from convir.readers.mlir.attributes import read_attribute, symbol_name
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.parts import Argument, Entry, Parts, argument_list, implied, read_clauses
from convir.readers.protocol import Attribute, Span, Type, is_function

Form: TypeAlias = Callable[[Parts], None]

BOOLEAN = Type("scalar", (), "i1", text="i1")


def read_custom(name: str, parts: Parts) -> None:
    if is_function(name):
        _function(parts)
        return
    read_clauses(parts)
    forms = parts.definitions.dialects(name).forms
    dialect, _, mnemonic = name.partition(".")
    if name in forms:
        form: Form = forms[name]
    elif mnemonic in ("return", "yield"):
        form = terminator
    else:
        group = f"{dialect}.{mnemonic.partition('.')[0]}"
        form = forms.get(f"{group}.*") or forms.get(f"{dialect}.*", functional)
    parts.is_guessed = form is functional and not _is_plain(parts)
    form(parts)


def _is_plain(parts: Parts) -> bool:
    """The types are written as a function's, or as a conversion's, and nothing is said of them."""
    if not parts.types or any(start > parts.types[0][0] for start, _ in parts.literals):
        return False
    if not parts.is_guessed:
        return True
    cursor, targets = parts.cursor, parts.target_types or []
    is_pair = len(parts.types) == len(targets) == 1
    return is_pair and cursor.data.find(b"!", targets[0][1], cursor.last) < 0


def functional(parts: Parts) -> None:
    """`: operand types -> result types`. Other types stay unknown, as a guess may be wrong."""
    if parts.target_types is not None:
        if len(parts.types) == len(parts.operands):
            parts.operand_types += parts.types
        if len(parts.target_types) == parts.result_count:
            parts.result_types += parts.target_types


def signature(parts: Parts) -> None:
    """As `functional`, for a syntax that is known to give every type."""
    parts.operand_types += parts.types
    parts.result_types += parts.target_types or ()
    parts.require_types()


def same_type(parts: Parts) -> None:
    """One type may stand for the operands and the result; `select` gives the condition's first."""
    if parts.target_types is not None or not parts.types:
        functional(parts)
        return
    *leading, last = parts.types
    parts.operand_types += [*leading, *[last] * len(parts.operands)][: len(parts.operands)]
    parts.result_types += [last] * parts.result_count


def result_only(parts: Parts) -> None:
    parts.result_types += parts.types[:1] if parts.target_types is None else parts.target_types


def terminator(parts: Parts) -> None:
    if len(parts.types) == len(parts.operands):
        parts.operand_types += parts.types


def conversion(parts: Parts) -> None:
    """`%source ... : source type to result type`."""
    parts.operand_types += parts.types[:1]
    parts.result_types += parts.target_types or ()


def naming(attribute: str, form: Form) -> Form:
    """For an op whose first literal or symbol is an attribute."""

    def read(parts: Parts) -> None:
        if parts.literals:
            parts.attributes[attribute] = Entry(parts.literals[0], parts.literals[0])
        form(parts)

    return read


def renaming(form: Form, **names: str) -> Form:
    def read(parts: Parts) -> None:
        parts.rename(names)
        form(parts)

    return read


def constant(parts: Parts) -> None:
    """`value : type`, where the type is both the attribute's and the result's."""
    if parts.literals:
        start, end = parts.literals[0]
        value = (start, parts.types[0][1] if parts.types else end)
        parts.attributes["value"] = Entry(value, value)
    if parts.types or parts.target_types:
        result_only(parts)
    elif parts.literals and parts.cursor.text.string(*parts.literals[0]) in ("true", "false"):
        parts.result_types.append(BOOLEAN)


def _function(parts: Parts) -> None:
    cursor = parts.cursor
    symbol_header(parts, cursor)
    if cursor.peek() == b"(":
        parts.arguments = _signature_list(parts, cursor, "arg_attrs")
        if cursor.accept(b"->"):
            parts.returns = _result_list(parts, cursor)
    is_guessed = parts.is_guessed
    read_clauses(parts)
    parts.operands.clear()
    parts.is_guessed = is_guessed


def _signature_list(parts: Parts, cursor: Cursor, attribute: str) -> list[Argument]:
    group = cursor.group()
    if cursor.data.find(b"{", *group) >= 0:
        parts.attributes[attribute] = Entry(group, None, _item_dictionaries)
    return argument_list(cursor.inside(group))


def _item_dictionaries(group: Span, definitions: Definitions) -> Attribute:
    inside, found = Cursor(definitions.text, group[0] + 1, group[1] - 1), list[Attribute]()
    for _ in inside.separated():
        found.append({})
        while inside.peek() not in (b",", b""):
            is_dictionary, span = inside.peek() == b"{", inside.item()
            if is_dictionary:
                found[-1] = read_attribute(span, definitions)
    return found


def _result_list(parts: Parts, cursor: Cursor) -> list[Span]:
    """IREE needs no brackets around several, and may name an argument in place of a type."""
    if cursor.peek() == b"(":
        types = [type for _, type in _signature_list(parts, cursor, "res_attrs")]
    else:
        types: list[Span | None] = []
        while not types or cursor.accept(b","):
            types.append(None if cursor.peek() == b"%" else cursor.type())
    parts.is_guessed = None in types
    return [type for type in types if type]


def symbol_header(parts: Parts, cursor: Cursor) -> None:
    """`private constant @name`, where each word may also be a string."""
    while cursor.peek() == b'"' or cursor.peek().isalpha():
        word = cursor.text.string(*cursor.item()).strip('"')
        if word in ("public", "private", "nested"):
            parts.attributes["sym_visibility"] = implied(word)
        else:
            parts.attributes["is_mutable" if word == "mutable" else word] = implied(True)
    if cursor.peek() == b"@":
        parts.attributes["sym_name"] = implied(symbol_name(cursor))
