"""Lists in which each entry is a number or an operand."""

from convir.readers.mlir.attributes import read_attribute
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.protocol import Attribute, Span

DYNAMIC = -(2**63)
"""Stands in a static list, such as `static_low`, for an entry that is an operand."""


def static_list(span: Span, definitions: Definitions) -> Attribute:
    if definitions.text.data.find(b"%", *span) < 0 and definitions.text.data[span[0]] == ord("["):
        return read_attribute(span, definitions)
    inside = Cursor(definitions.text, span[0] + 1, span[1] - 1)
    items = [(inside.peek(), inside.items_until_comma()) for _ in inside.separated()]
    return [DYNAMIC if first == b"%" else read_attribute(at, definitions) for first, at in items]
