"""Tells that a large constant is sound, without decoding it or holding it in memory.

A check steps over such a one. Any other is parsed, and so gets the parser's own error.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import prod

from convir._errors import ReadError
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.dense import TextDense
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.numbers import element_size
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Span
from convir.readers.text import Text
from convir.shapes.ops.folding import MOST_NUMBERS

_PIECE = 1 << 17
_DECODED_BYTES = 1 << 21
"""So much of a file's lists is decoded, which also shows a misspelt number or one out of range."""
_HEX_DIGITS = b"0123456789ABCDEFabcdef"
_IN_INTEGERS = b"0123456789- \t\r\n"
_IN_FLOATS = _IN_INTEGERS + b".eE+"
_ELEMENTS = ("f16", "bf16", "f32", "f64", *(f"{s}i{n}" for s in ("", "u") for n in (8, 16, 32, 64)))


def sound_weights(source: TextModule, bodies: Iterable[Span]) -> Iterator[Span]:
    """Of what stands between the brackets of each `dense<...>`."""
    text, listed = source.text, 0
    for start, end in bodies:
        if end - start <= MOST_NUMBERS:
            continue
        with suppress(ReadError):
            cursor = Cursor(text, end + 1, source.span[1])
            cursor.expect(b":")
            type_ = read_type(cursor.type(), source.definitions)
            dense = TextDense(b"dense", (start, end), type_, source.definitions)
            if text.data[start] == ord("["):
                listed += end - start
                is_sound = listed > _DECODED_BYTES and _is_sound_list(text, dense, (start, end))
            else:
                is_sound = dense.hex_digits() == (start + 3, end - 1) and is_sound_hex(text, dense)
            if is_sound:
                yield start, end


def is_sound_hex(text: Text, dense: TextDense) -> bool:
    digits, size = dense.hex_digits(), element_size(dense.type.element) or 0
    if digits is None or not _is_weight(dense):
        return False
    is_whole = digits[1] - digits[0] == 2 * size * prod(_sizes(dense))
    return is_whole and not any(_without(text, digits, _HEX_DIGITS))


def brackets(shape: Sequence[int]) -> bytes:
    """What remains of a literal of this shape without its numbers."""
    found = b""
    for size in reversed(shape):
        found = b"[" + (found + b",") * (size - 1) + found * bool(size) + b"]"
    return found


def _is_sound_list(text: Text, dense: TextDense, body: Span) -> bool:
    shape, at = _sizes(dense), 0
    if not _is_weight(dense) or 2 * prod(shape) > body[1] - body[0]:
        return False
    expected = brackets(shape)
    for piece in _without(
        text, body, _IN_FLOATS if "f" in str(dense.type.element) else _IN_INTEGERS
    ):
        if not expected.startswith(piece, at):
            return False
        at += len(piece)
    return at == len(expected)


def _is_weight(dense: TextDense) -> bool:
    """No rule asks for its numbers."""
    type_ = dense.type
    is_plain = type_.element in _ELEMENTS and not type_.quantization
    return is_plain and prod(_sizes(dense)) > MOST_NUMBERS


def _sizes(dense: TextDense) -> list[int]:
    return [size or 0 for size in dense.type.shape or ()]


def _without(text: Text, span: Span, characters: bytes) -> Iterator[bytes]:
    for start in range(*span, _PIECE):
        yield text.data[start : min(start + _PIECE, span[1])].translate(None, characters)
