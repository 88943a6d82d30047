"""Decodes types: builtin and quantised ones, and a dialect's own by its `Syntax`."""

from __future__ import annotations

import re

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.lexing import DEEPEST_NESTING, TOO_DEEP
from convir.readers.mlir.numbers import read_integer, read_number
from convir.readers.protocol import Quantization, Span, Type

UNKNOWN = Type("other")
"""The type of a value that the text does not reveal."""

_SCALAR = re.compile(rb"[su]?i\d++|b?f\d\w*+|tf32|index|complex").fullmatch
_SIZE = re.compile(rb"(\d++|\?|\*|\[\d++\])\s*+x").match
_SHAPED = (b"tensor", b"memref", b"vector")


def is_type_name(word: bytes) -> bool:
    return word[:1] == b"!" or word in (*_SHAPED, b"none", b"tuple") or bool(_SCALAR(word))


def read_type(span: Span, definitions: Definitions) -> Type:
    spelling = definitions.text.data[span[0] : span[1]]
    if spelling in definitions.types:
        return definitions.types[spelling]
    reader = _TypeReader(definitions)
    decoded = reader.read(Cursor(definitions.text, *span))
    if not reader.met_alias:  # An alias may mean something else further on.
        definitions.types[spelling] = decoded
    return decoded


class _TypeReader:
    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.text = definitions.text
        self.met_alias = False

    def read(self, cursor: Cursor) -> Type:
        start = cursor.at
        name, body, spelling = self._take(cursor)
        if name != b"(" and not is_type_name(name):
            raise self.text.malformed(start, f"'{spelling[:40]}' is not a type")
        if name in _SHAPED:
            if body is None:
                raise self.text.malformed(start, f"expected '<' after '{spelling}'")
            return self._shaped(name, body, spelling)
        if name == b"none":
            return Type("none", text=spelling)
        if name == b"!quant.uniform" or _SCALAR(name):
            return Type("scalar", (), *self._element(name, body, spelling), spelling)
        own = name[1:].decode()
        if decode := self.definitions.dialects(own).types.get(own):
            return decode(body, self._next_element)._replace(text=spelling)
        return Type("other", text=spelling)

    def _take(self, cursor: Cursor) -> tuple[bytes, Cursor | None, str]:
        """The name, the inside of the angle brackets and the spelling, behind any aliases."""
        for _ in range(DEEPEST_NESTING):
            name = cursor.peek_token()
            start, end = cursor.type()
            if start + len(name) < end:
                rest = Cursor(self.text, start + len(name), end)
                body = rest.inside((rest.at, end)) if rest.peek() == b"<" else None
                return name, body, self.text.string(start, end)
            aliased = self.definitions.alias_value(name, start) if name[:1] == b"!" else None
            if aliased is None:
                if name[:1] == b"!" and b"." not in name:
                    raise self.text.malformed(start, f"the alias {name.decode()} is not defined")
                return name, None, self.text.string(start, end)
            self.met_alias = True
            cursor = aliased
        raise self.text.past_limit(cursor.at, f"alias {TOO_DEEP}")

    def _shaped(self, name: bytes, body: Cursor, spelling: str) -> Type:
        sizes: list[int | None] = []
        ranked = True
        while size := _SIZE(body.data, body.at, body.end):
            ranked = ranked and size[1] != b"*"
            sizes.append(read_integer(self.text, body.at, size[1]) if size[1].isdigit() else None)
            body.move(size.end())
        if not is_type_name(body.peek_token()):
            raise body.expected("a size or an element type")
        element, quantization = self._next_element(body)
        if not body.accept(b","):
            body.expect_end()
        kind = "tensor" if name == b"tensor" else "memref" if name == b"memref" else "other"
        shape = tuple(sizes) if ranked else None
        return Type(kind, shape, element, quantization, spelling, kind == "memref")

    def _next_element(self, body: Cursor) -> tuple[str, Quantization | None]:
        return self._element(*self._take(body))

    def _element(
        self, name: bytes, body: Cursor | None, spelling: str
    ) -> tuple[str, Quantization | None]:
        if name == b"!quant.uniform" and body is not None:
            return self._quantized(body) or (spelling, None)
        return _builtin_spelling(spelling), None

    def _quantized(self, body: Cursor) -> tuple[str, Quantization] | None:
        """None for the block-wise form, whose scales follow more than one axis."""
        storage = _builtin_spelling(body.token().decode("utf-8", "replace"))
        limits = None
        if body.accept(b"<"):
            low = self._integer(body)
            body.expect(b":")
            limits = (low, self._integer(body))
            body.expect(b">")
            limits = None if limits == _range_of(storage) else limits
        body.expect(b":")
        expressed = body.token().decode("utf-8", "replace")
        axis = None
        if body.accept(b":"):
            if body.peek() == b"{":
                return None
            axis = self._integer(body)
        body.expect(b",")
        pairs = body.inside(body.group()) if body.peek() == b"{" else body
        scales: list[float] = []
        zero_points: list[int] = []
        for _ in pairs.separated():
            scales.append(read_number(self.text, pairs.at, pairs.token(), "f64"))
            zero_points.append(self._integer(pairs) if pairs.accept(b":") else 0)
        return storage, Quantization(tuple(scales), tuple(zero_points), axis, expressed, limits)

    def _integer(self, cursor: Cursor) -> int:
        return read_integer(self.text, cursor.at, cursor.token())


def _range_of(storage: str) -> tuple[int, int] | None:
    bits = storage.lstrip("ui")
    if not bits.isdecimal() or len(bits) > 2:
        return None
    count = 1 << int(bits)
    return (0, count - 1) if storage[0] == "u" else (-count // 2, count // 2 - 1)


def _builtin_spelling(element: str) -> str:
    if element[:2] == "si" and element[2:].isdigit():
        return element[1:]
    if element[:1] == "u" and element[1:].isdigit():
        return "ui" + element[1:]
    return element
