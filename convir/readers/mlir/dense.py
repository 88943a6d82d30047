"""Constant tensors in text: lists of numbers, hexadecimal strings and resources."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions, resource_name
from convir.readers.mlir.numbers import element_size, pack, read_number, unpack
from convir.readers.protocol import Span, Type

ALIGNMENT_BYTES = 4
"""A resource starts with its alignment."""


class TextDense:
    """Holds only a position, until somebody asks for the data."""

    __slots__ = ("_body", "_definitions", "_keyword", "type")

    def __init__(self, keyword: bytes, body: Span, type: Type, definitions: Definitions) -> None:
        self._keyword = keyword
        self._body = body
        self._definitions = definitions
        self.type = type

    def __repr__(self) -> str:
        return f"{self._keyword.decode()}<...> : {self.type.text}"

    @property
    def is_splat(self) -> bool:
        if self._keyword != b"dense":
            return False
        first = self._cursor().peek()
        if first != b'"':
            return first not in (b"[", b"")
        digits = self.hex_digits()
        if digits is None or digits[1] - digits[0] != 2 * (element_size(self.type.element) or 0):
            return False
        return self.type.element != "i1" or self._count() > 8

    def numbers(self) -> Sequence[int | float] | None:
        if self._is_listed():
            return self._listed()
        raw = self.raw()
        return None if raw is None else unpack(raw, self.type.element or "")

    def raw(self) -> bytes | memoryview | None:
        element = self.type.element or ""
        size = element_size(element)
        if size is None:
            return None
        if self._is_listed():
            numbers = self._listed()
            return None if numbers is None else pack(numbers, element)
        digits = self.hex_digits()
        if digits is None:
            return None
        raw = self._unhexed(digits)
        count = 1 if self.is_splat else self._count()
        if element == "i1" and self._keyword == b"dense" and len(raw) == (count + 7) // 8:
            return bytes(raw[index // 8] >> index % 8 & 1 for index in range(count))
        self._require(len(raw), count * size, "bytes")
        return raw

    def _cursor(self) -> Cursor:
        return Cursor(self._definitions.text, *self._body)

    def _count(self) -> int:
        return prod(size or 0 for size in self.type.shape or ())

    def _is_listed(self) -> bool:
        return self._keyword == b"dense" and self._cursor().peek() != b'"'

    def hex_digits(self) -> Span | None:
        """None if the data is elided, or is a string."""
        cursor = self._cursor()
        if self._keyword == b"dense":
            string, skipped = (cursor.at, cursor.data.rfind(b'"', *self._body) + 1), 0
        elif self._keyword == b"dense_resource":
            resource = self._definitions.resource(resource_name(cursor), self._body[0])
            if resource is None:
                return None
            string, skipped = resource.value, 2 * ALIGNMENT_BYTES
        else:
            return None
        start, end = string
        return (start + 3 + skipped, end - 1) if cursor.data[start : start + 3] == b'"0x' else None

    def _unhexed(self, digits: Span) -> bytes:
        from binascii import unhexlify

        text = self._definitions.text
        try:
            return unhexlify(memoryview(text.data)[digits[0] : digits[1]])
        except ValueError:
            raise text.malformed(digits[0], "the constant's data is not hexadecimal") from None

    def _listed(self) -> Sequence[int | float] | None:
        text, element = self._definitions.text, self.type.element
        start, end = self._body
        body = text.data[start:end]
        if b"//" in body:
            body = re.sub(rb"//[^\n]*", b"", body)
        if b'"' in body or b"(" in body:  # Strings, or complex numbers.
            return None
        literals = body.translate(bytes.maketrans(b"[],", b"   ")).split()
        self._require(len(literals), 1 if self.is_splat else self._count(), "values")
        if element in ("f16", "bf16", "f32", "f64") and b"x" not in body:
            try:
                return list(map(float, literals))
            except ValueError:
                raise text.malformed(start, "expected numbers in the constant") from None
        numbers = [read_number(text, start, literal, element) for literal in literals]
        if b"." in body and (element or "").startswith(("i", "ui")):
            raise text.malformed(start, "expected integers in the constant")
        return numbers

    def _require(self, found: int, needed: int, unit: str) -> None:
        if found != needed:
            reason = f"the constant holds {found} {unit}, but its type needs {needed}"
            raise self._definitions.text.malformed(self._body[0], reason)
