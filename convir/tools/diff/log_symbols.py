"""The functions, globals and weights that a dump defines, and one program made of several dumps'.

A symbol keeps only its place and a digest, since a log may be far larger than memory.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from hashlib import sha1
from itertools import accumulate
from typing import NamedTuple

from convir._errors import Place, ReadError
from convir.frontends.registry import find_syntax
from convir.readers.mlir.definitions import ALIAS_USE
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.outline import TOP
from convir.readers.pass_log import Dump
from convir.readers.protocol import Span, is_function
from convir.readers.text import Text

RESOURCE = "dense_resource "
"""Before the name of weights, which may also be a function's."""
_REFERENCE = re.compile(rb'@(?:"([^"\n]*+)"|([\w$.-]++))')
_WEIGHTS = re.compile(rb'dense_resource<"?([^">\n]*+)')
_STORE = re.compile(rb'global[._]store\b[^@\n]*+@"?([\w$.-]++)')
_HOLDERS = ("module", ".executable", ".variant")
_LONGEST_ALIAS = 4096


class Facts(NamedTuple):
    """What follows from an op's text alone."""

    name: str
    """An initializer is named after the globals that it stores."""
    kind: str
    digest: bytes
    """The same wherever the op is printed, with aliases or without."""
    uses: frozenset[str] = frozenset()
    stores: frozenset[str] = frozenset()
    op_names: frozenset[str] = frozenset()
    is_public: bool = False


class Symbol(NamedTuple):
    facts: Facts
    dump: Dump
    span: Span
    """In its dump's text. Of a module, only up to its opening brace."""
    inner: tuple[Symbol, ...] | None = None
    """What a module or an executable holds."""
    closing: Span = (0, 0)

    @property
    def name(self) -> str:
        return self.facts.name

    @property
    def is_function(self) -> bool:
        return is_function(self.facts.kind)

    @property
    def is_named(self) -> bool:
        return self.name != self.facts.kind

    def walk(self) -> Iterator[Symbol]:
        yield self
        for inner in self.inner or ():
            yield from inner.walk()

    def with_inner(self, old: Symbol, new: Symbol) -> Symbol:
        if self is old or not self.inner:
            return new if self is old else self
        return self._replace(inner=tuple(own.with_inner(old, new) for own in self.inner))


class SymbolReader:
    """Most dumps repeat most of an earlier one, so each text is taken apart once."""

    def __init__(self) -> None:
        self._known: dict[tuple[bytes, bytes], Facts] = {}

    def symbols(self, dump: Dump, module: TextModule) -> dict[int, Symbol]:
        """The outermost ones, by their ops' indices."""
        outline, data = module.outline, module.text.data
        lines = (data[at : max(data.find(b"\n", at), at + 1)] for at in outline.aliases)
        aliases = _digest(b"".join(lines))
        meaning = _alias_meanings(module)

        def symbol(index: int) -> Symbol:
            regions, span = (
                outline.regions_of(index),
                (outline.starts[index], outline.limits[index]),
            )
            holds = len(regions) == 1 and outline.names[index].endswith(_HOLDERS)
            closing = (outline.region_closes[regions[0]] - 1, span[1]) if holds else (0, 0)
            span = (span[0], outline.region_opens[regions[0]] + 1) if holds else span
            text = data[slice(*span)] + data[slice(*closing)]
            if (key := (_digest(text), aliases)) not in self._known:
                plain = ALIAS_USE.sub(lambda use: meaning(use[0], span[0]), text)
                self._known[key] = _facts(module, index, plain, holds)
            inner = tuple(map(symbol, outline.indices_in(regions[0]))) if holds else None
            return Symbol(self._known[key], dump, span, inner, closing)

        return {index: symbol(index) for index in outline.indices_in(TOP)}


def _alias_meanings(module: TextModule) -> Callable[[bytes, int], bytes]:
    known: dict[bytes, bytes] = {}

    def meaning(name: bytes, used_at: int) -> bytes:
        if name not in known:
            known[name] = name  # It may be defined by itself.
            if alias := module.definitions.alias(name, used_at):
                value = module.text.data[slice(*alias.value)]
                value = value[4:-1] if value.startswith(b"loc(") else value  # As it is used.
                value = ALIAS_USE.sub(lambda use: meaning(use[0], alias.value[0]), value)
                known[name] = value if len(value) < _LONGEST_ALIAS else _digest(value)
        return known[name]

    return meaning


def _facts(module: TextModule, index: int, text: bytes, holds: bool) -> Facts:
    outline, op = module.outline, module.op(index)
    name = visibility = ""
    with suppress(ReadError):
        name = str(op.attributes.get("sym_name", ""))
        visibility = op.attributes.get("sym_visibility", "public")
    named = [_decoded(quoted or bare) for quoted, bare in _REFERENCE.findall(text)]
    is_function_ = is_function(op.name)
    name = name or (named[0] if named and (is_function_ or "global" in op.name) else "")
    stores = (
        frozenset(map(_decoded, _STORE.findall(text))) if not (name or holds) else frozenset[str]()
    )
    uses = {*named, *(RESOURCE + _decoded(own) for own in _WEIGHTS.findall(text))} - {name}
    end = index + 1 if holds else bisect_right(outline.starts, outline.limits[index] - 1)
    return Facts(
        name or " ".join([op.name, *sorted(stores)]),
        op.name,
        _digest(b"".join(text.split())),
        frozenset(uses),
        stores,
        frozenset(outline.names[index:end]),
        is_function_ and visibility == "public" and end > index + 1,
    )


def resources(dump: Dump, module: TextModule) -> Iterator[Symbol]:
    """A dump of one function names its weights, and only that of a whole module has them."""
    for own in module.definitions.every_resource():
        digest = _digest(module.text.data[slice(*own.value)])
        yield Symbol(Facts(RESOURCE + own.name, RESOURCE, digest), dump, own.span)


def _digest(text: bytes) -> bytes:
    return sha1(text, usedforsecurity=False).digest()


def _decoded(name: bytes) -> str:
    return name.decode("utf-8", "replace")


class Patchwork(Text):
    """Pieces of other texts, each on lines of its own. Positions are those that they came from."""

    __slots__ = ("_first_lines", "_pieces", "_starts")

    def __init__(self, name: str, pieces: Sequence[_Piece]) -> None:
        super().__init__(name, b"".join(piece.data for piece in pieces))
        self._pieces = pieces
        self._starts = [0, *accumulate(len(piece.data) for piece in pieces[:-1])]
        self._first_lines = [Text.line_and_column(self, start)[0] for start in self._starts]

    def line_and_column(self, offset: int) -> tuple[int, int]:
        at = bisect_right(self._starts, offset) - 1
        line, column = super().line_and_column(offset)
        return self._pieces[at].line + line - self._first_lines[at], column

    def file_at(self, offset: int) -> str:
        """Each dump of a folder has its own."""
        return self._pieces[bisect_right(self._starts, offset) - 1].file


class _Piece(NamedTuple):
    file: str
    line: int
    data: bytes


def assembled(symbols: Sequence[Symbol], file: str) -> TextModule:
    """One module of these symbols, with the aliases that they use."""
    aliases: list[_Piece] = []
    names: dict[tuple[Dump, int], bytes] = {}

    @cache
    def read(dump: Dump) -> TextModule:
        if (module := dump.read(find_syntax)) is None:
            raise ReadError("it has changed since it was first read", place=Place(dump.file))
        return module

    def renamed(dump: Dump, used_at: int, use: re.Match[bytes]) -> bytes:
        """Each dump numbers its own."""
        alias = read(dump).definitions.alias(use[0], used_at)
        if alias is None:
            return use[0]
        if (key := (dump, alias.span[0])) not in names:
            is_taken = use[0] in names.values()
            names[key] = use[0] + b"_of_%d" % len(names) * is_taken
            aliases.append(piece(dump, alias.span))
        return names[key]

    def piece(dump: Dump, span: Span) -> _Piece:
        text = read(dump).text
        line, column = text.line_and_column(span[0])
        data = ALIAS_USE.sub(partial(renamed, dump, span[0]), text.data[slice(*span)])
        return _Piece(dump.file, line, b" " * (column - 1) + data + b"\n")

    def pieces(symbol: Symbol) -> Iterator[_Piece]:
        yield piece(symbol.dump, symbol.span)
        if symbol.inner is not None:
            yield from (own for inner in symbol.inner for own in pieces(inner))
            yield piece(symbol.dump, symbol.closing)

    def glue(data: bytes) -> _Piece:
        return _Piece(file, symbols[0].dump.line, data + b"\n")

    ops = [own for symbol in symbols if symbol.facts.kind != RESOURCE for own in pieces(symbol)]
    weights = [
        own
        for symbol in symbols
        if symbol.facts.kind == RESOURCE
        for own in (glue(b","), piece(symbol.dump, symbol.span))
    ]
    if weights:
        weights = [glue(b"{-# dialect_resources: { builtin: {"), *weights[1:], glue(b"} } #-}")]
    whole = [*aliases, glue(b"module {"), *ops, glue(b"}"), *weights]
    return TextModule(Patchwork(file, whole), find_syntax)
