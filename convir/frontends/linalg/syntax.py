"""linalg's custom syntax."""

from __future__ import annotations

import re

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.dialects import Syntax
from convir.readers.mlir.forms import naming, result_only
from convir.readers.mlir.parts import Parts, argument_list, implied, values_in
from convir.readers.protocol import Attribute, Span

_PAYLOAD = re.compile(rb"\s*\{\s*(\w+\.\w+)\s*(?:\{[^{}]*\}\s*)?\}").match


def _structured(parts: Parts) -> None:
    """`ins(values : types) outs(values : types)`."""
    if parts.clause("ins") is None and parts.clause("outs") is None:
        result_only(parts)
        return
    if parts.literals and parts.cursor.data[parts.literals[0][0]] == ord("#"):
        parts.add_aliased_dictionary(parts.literals[0])  # As in `linalg.generic #trait`.
    parts.operands.clear()
    counts: list[Attribute] = []
    destinations: list[Span] = []
    for keyword in ("ins", "outs"):
        before = len(parts.operands)
        destinations = []
        if group := parts.clause(keyword):
            inside = parts.cursor.inside(group)
            while inside.peek() == b"%":
                parts.operands.append(inside.item())
                inside.accept(b",")
            if inside.accept(b":"):
                destinations = [inside.type() for _ in inside.separated()]
            inside.expect_end()
        parts.operand_types += destinations
        counts.append(len(parts.operands) - before)
    parts.attributes["operandSegmentSizes"] = implied(counts)
    # linalg.transpose and its like leave out the arrow.
    unwritten = destinations[: parts.result_count]
    parts.result_types += unwritten if parts.target_types is None else parts.target_types
    parts.require_types()
    if group := parts.clause(""):
        parts.arguments = argument_list(parts.cursor.inside(group))


def _with_payload(parts: Parts) -> None:
    """In the short form, `{ arith.addf }` stands for a body of that one op."""
    _structured(parts)
    if found := _PAYLOAD(parts.cursor.data, parts.start, parts.cursor.end):
        parts.attributes["payload"] = implied(found[1].decode())


def _with_properties(parts: Parts) -> None:
    """`<name = value, flag>`, without braces."""
    cursor = Cursor(parts.cursor.text, parts.start, parts.cursor.end)
    if cursor.peek() == b"<" and "indexing_maps" not in parts.attributes:
        parts.add_dictionary(cursor.group())
    _structured(parts)


def _packing(parts: Parts) -> None:
    """`%source padding_value(%value : type) ... into %destination : types`."""
    parts.rename({"inner_tiles": "static_inner_tiles"})
    parts.operands[1:] = parts.operands[-1:] + parts.operands[1:-1]
    parts.operand_types += [*parts.types, *(parts.target_types or ())]
    parts.result_types += (parts.target_types or [])[: parts.result_count]
    if "static_inner_tiles" in parts.attributes:
        span = parts.attributes["static_inner_tiles"].value
        if span and values_in(parts.cursor, span):
            del parts.attributes["static_inner_tiles"]


SYNTAX = Syntax(
    forms={
        "iree_linalg_ext.arg_compare": _structured,
        **{f"iree_linalg_ext.{de}quantize_affine": _with_properties for de in ("", "de")},
        **dict.fromkeys(("iree_linalg_ext.sort", "tm_tensor.sort"), _structured),
        "linalg.*": _structured,
        "linalg.index": naming("dim", result_only),
        **dict.fromkeys(("linalg.map", "linalg.reduce"), _with_payload),
        **dict.fromkeys(("linalg.pack", "linalg.unpack"), _packing),
    },
    has_region_headers=True,
)
