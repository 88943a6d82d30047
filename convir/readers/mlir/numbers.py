"""Number literals, and the bits of MLIR's element types."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from math import copysign, inf

from convir.readers.text import Text

MOST_DIGITS = 19

# `struct` has no code for bf16, so it travels as the integer with the same bits.
_CODES = {
    "f16": "e",
    "bf16": "H",
    "f32": "f",
    "f64": "d",
    "index": "q",
    "i1": "?",
    **{f"i{bits}": code for bits, code in ((4, "b"), (8, "b"), (16, "h"), (32, "i"), (64, "q"))},
    **{f"ui{bits}": code for bits, code in ((4, "B"), (8, "B"), (16, "H"), (32, "I"), (64, "Q"))},
}
_FLOATS = ("f16", "bf16", "f32", "f64")


def read_integer(text: Text, at: int, literal: bytes, element: str | None = None) -> int:
    digits = literal.lstrip(b"+-")
    is_hex = digits.startswith(b"0x")
    significant = digits.removeprefix(b"0x").lstrip(b"0")
    most = 16 if is_hex else MOST_DIGITS + (element == "ui64")
    if len(significant) > most and significant.isalnum():
        raise text.past_limit(at, f"an integer has more than the limit of {MOST_DIGITS} digits")
    try:
        return int(literal, 16 if is_hex else 10)
    except ValueError:
        raise text.malformed(at, "expected an integer") from None


def read_number(text: Text, at: int, literal: bytes, element: str | None) -> int | float:
    """A float type's hexadecimal literal gives its bits."""
    if literal in (b"true", b"false"):
        return literal == b"true"
    is_float = element is not None and element.startswith(("f", "bf", "tf"))
    if b"0x" in literal:
        bits = read_integer(text, at, literal)
        if element is None or element not in _FLOATS:
            return _signed(bits, element)
        width = element_size(element) or 0
        return unpack((bits % (1 << 8 * width)).to_bytes(width, "little"), element)[0]
    if not is_float and b"." not in literal:
        value = read_integer(text, at, literal, element)
        return bool(value) if element == "i1" else _signed(value, element)
    try:
        return float(literal)
    except ValueError:
        raise text.malformed(at, "expected a number") from None


def _signed(value: int, element: str | None) -> int:
    """To MLIR, `255 : i8` is -1."""
    if element not in ("i8", "i16", "i32", "i64"):
        return value
    bits = int(element[1:])
    return value - (1 << bits) if value >> (bits - 1) == 1 else value


def element_size(element: str | None) -> int | None:
    """In bytes. None for an element that convir cannot decode."""
    if element == "i48":
        return 6
    return struct.calcsize("<" + _CODES[element]) if element in _CODES else None


def unpack(raw: bytes | memoryview, element: str) -> Sequence[int | float]:
    if element == "i48":
        cells = range(0, len(raw), 6)
        return [int.from_bytes(raw[at : at + 6], "little", signed=True) for at in cells]
    code = _CODES[element]
    values = struct.unpack(f"<{len(raw) // struct.calcsize('<' + code)}{code}", raw)
    if element == "bf16":
        return unpack(struct.pack(f"<{len(values)}I", *(bits << 16 for bits in values)), "f32")
    if element == "i4":
        return [((value & 15) ^ 8) - 8 for value in values]
    return values


def pack(values: Sequence[int | float], element: str) -> bytes:
    if element == "bf16":
        singles = struct.unpack(f"<{len(values)}I", pack(values, "f32"))
        return struct.pack(f"<{len(values)}H", *map(_round_to_bf16, singles))
    if element in _FLOATS:
        layout = f"<{len(values)}{_CODES[element]}"
        try:
            return struct.pack(layout, *values)
        except OverflowError:
            return struct.pack(layout, *(_or_infinity(value, element) for value in values))
    width = element_size(element) or 0
    # A signless integer may be written signed or unsigned.
    return b"".join((int(value) % (1 << 8 * width)).to_bytes(width, "little") for value in values)


def _round_to_bf16(bits: int) -> int:
    if bits & 0x7FFFFFFF > 0x7F800000:
        return bits >> 16 | 0x40
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def _or_infinity(value: float, element: str) -> float:
    try:
        struct.pack("<" + _CODES[element], value)
    except OverflowError:
        return copysign(inf, value)
    return value
