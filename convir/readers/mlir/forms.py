"""Custom syntaxes: each form gives an op the operand order, types and attribute names that its
generic syntax has. To teach the reader an op, add a row to `_FORMS`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias

from convir.readers.mlir.attributes import (
    dictionary_entries,
    read_attribute,
    symbol_name,
    without_comments,
)
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.dense import TextDense
from convir.readers.mlir.numbers import read_number
from convir.readers.mlir.syntax import (
    Entry,
    Parts,
    argument_list,
    implied,
    read_clauses,
    type_list,
    values_in,
)
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Attribute, Opaque, Span, Type

Form: TypeAlias = Callable[[Parts], None]

DYNAMIC = -(2**63)
"""Stands in a static list, such as `static_low`, for an entry that is an operand."""

_BOOLEAN = Type("scalar", (), "i1", text="i1")
_INDEX = Type("scalar", (), "index", text="index")


def is_function(name: str) -> bool:
    return name.endswith(".func")


def read_custom(name: str, parts: Parts) -> None:
    if is_function(name):
        _function(parts)
        return
    read_clauses(parts)
    form = _FORMS.get(name)
    if form is None:
        dialect, _, mnemonic = name.partition(".")
        group = f"{dialect}.{mnemonic.partition('.')[0]}"
        if mnemonic in ("return", "yield", "fetch"):
            form = _terminator
        else:
            form = _FAMILIES.get(group) or _FAMILIES.get(dialect, _functional)
    form(parts)


def _functional(parts: Parts) -> None:
    """`: operand types -> result types`. Other types stay unknown, as a guess may be wrong."""
    if parts.target_types is not None:
        if len(parts.types) == len(parts.operands):
            parts.operand_types += parts.types
        if len(parts.target_types) == parts.result_count:
            parts.result_types += parts.target_types


def _signature(parts: Parts) -> None:
    """As `_functional`, for a syntax that is known to give every type."""
    parts.operand_types += parts.types
    parts.result_types += parts.target_types or ()
    parts.require_types()


def _tosa(parts: Parts) -> None:
    """LLVM 24 writes an enumeration as `rounding_mode<DOUBLE_ROUND>`."""
    for start, end in parts.literals:
        text = parts.cursor.text.string(start, min(end, start + 80))
        if case := re.fullmatch(r"(\w+)<\s*(\w+)\s*>", text):
            parts.attributes.setdefault(case[1], implied(case[2]))
    _signature(parts)


def _same_type(parts: Parts) -> None:
    """One type may stand for the operands and the result; `select` gives the condition's first."""
    if parts.target_types is not None or not parts.types:
        _functional(parts)
        return
    *leading, last = parts.types
    parts.operand_types += [*leading, *[last] * len(parts.operands)][: len(parts.operands)]
    parts.result_types += [last] * parts.result_count


def _select(parts: Parts) -> None:
    """The type of a scalar condition is left out."""
    _same_type(parts)
    if len(parts.types) == 1 and parts.operand_types:
        parts.operand_types[0] = _BOOLEAN


def _result_only(parts: Parts) -> None:
    parts.result_types += parts.types[:1] if parts.target_types is None else parts.target_types


def _terminator(parts: Parts) -> None:
    if len(parts.types) == len(parts.operands):
        parts.operand_types += parts.types


def _conversion(parts: Parts) -> None:
    """`%source ... : source type to result type`."""
    parts.operand_types += parts.types[:1]
    parts.result_types += parts.target_types or ()


def _naming(attribute: str, form: Form) -> Form:
    """For an op whose first literal or symbol is an attribute."""

    def read(parts: Parts) -> None:
        if parts.literals:
            parts.attributes[attribute] = Entry(parts.literals[0], parts.literals[0])
        form(parts)

    return read


def _renaming(form: Form, **names: str) -> Form:
    def read(parts: Parts) -> None:
        parts.rename(names)
        form(parts)

    return read


def _function(parts: Parts) -> None:
    cursor = parts.cursor
    _read_symbol_header(parts, cursor)
    if cursor.peek() == b"(":
        parts.arguments = argument_list(cursor.inside(cursor.group()))
        if cursor.accept(b"->") and cursor.peek() != b"%":
            parts.returns = _result_list(cursor)
    read_clauses(parts)
    parts.operands.clear()


def _result_list(cursor: Cursor) -> list[Span]:
    if cursor.peek() != b"(":
        return type_list(cursor)
    return [result.type for result in argument_list(cursor.inside(cursor.group())) if result.type]


def _read_symbol_header(parts: Parts, cursor: Cursor) -> None:
    """`private constant @name`, where each word may also be a string."""
    while cursor.peek() == b'"' or cursor.peek().isalpha():
        word = cursor.text.string(*cursor.item()).strip('"')
        if word in ("public", "private", "nested"):
            parts.attributes["sym_visibility"] = implied(word)
        else:
            parts.attributes["is_mutable" if word == "mutable" else word] = implied(True)
    if cursor.peek() == b"@":
        parts.attributes["sym_name"] = implied(symbol_name(cursor))


def _global(parts: Parts) -> None:
    """`@name : type = value` in memref, and `@name = value : type` in util."""
    cursor = Cursor(parts.cursor.text, parts.start, parts.cursor.end)
    _read_symbol_header(parts, cursor)
    values = [span for span in parts.literals if cursor.data[span[0] : span[0] + 5] == b"dense"]
    if values and parts.types:
        parts.attributes["initial_value"] = _typed_literal(values[0], parts.types[0])


def _typed_literal(literal: Span, type: Span) -> Entry:
    """A `dense` literal whose type stands elsewhere."""

    def decode(span: Span, definitions: Definitions) -> Attribute:
        cursor = Cursor(definitions.text, *span)
        keyword = cursor.token()
        body = (cursor.at + 1, span[1] - 1)
        return TextDense(keyword, body, read_type(type, definitions), definitions)

    return Entry(literal, literal, decode)


def _constant(parts: Parts) -> None:
    """`value : type`, where the type is both the attribute's and the result's."""
    if parts.literals:
        start, end = parts.literals[0]
        value = (start, parts.types[0][1] if parts.types else end)
        parts.attributes["value"] = Entry(value, value)
    if parts.types or parts.target_types:
        _result_only(parts)
    elif parts.literals and parts.cursor.text.string(*parts.literals[0]) in ("true", "false"):
        parts.result_types.append(_BOOLEAN)


def _torch_constant(type: Type) -> Form:
    def read(parts: Parts) -> None:
        parts.result_types.append(type)

    return _naming("value", read)


def _torch_float(parts: Parts) -> None:
    _torch_constant(Type("other", text="!torch.float"))(parts)

    def decode(span: Span, definitions: Definitions) -> Attribute:
        text = definitions.text
        return read_number(text, span[0], text.data[span[0] : span[1]], "f64")

    if "value" in parts.attributes:
        parts.attributes["value"] = parts.attributes["value"]._replace(decode=decode)


def _torch_literal(parts: Parts) -> None:
    if group := parts.clause(""):
        parts.attributes["value"] = Entry((group[0] + 1, group[1] - 1), group)
    _result_only(parts)


def _structured(parts: Parts) -> None:
    """linalg's `ins(values : types) outs(values : types)`."""
    if parts.clause("ins") is None and parts.clause("outs") is None:
        _result_only(parts)
        return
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


def _static_list(span: Span, definitions: Definitions) -> Attribute:
    if definitions.text.data.find(b"%", *span) < 0:
        return read_attribute(span, definitions)
    inside = Cursor(definitions.text, span[0] + 1, span[1] - 1)
    items = [(inside.peek(), inside.items_until_comma()) for _ in inside.separated()]
    return [DYNAMIC if first == b"%" else read_attribute(at, definitions) for first, at in items]


def _add_static_lists(parts: Parts, leading: int, lists: dict[str, Span | None]) -> None:
    """Lists of numbers and operands, which follow `leading` other operands."""
    counts: list[Attribute] = [1] * leading
    for name, group in lists.items():
        if group is not None:
            parts.attributes[name] = Entry(group, group, _static_list)
            counts.append(len(values_in(parts.cursor, group)))
    parts.attributes["operandSegmentSizes"] = implied(counts)
    parts.operand_types += [None] * (leading - len(parts.operand_types))
    parts.operand_types += [_INDEX] * (len(parts.operands) - leading)


def _pad(parts: Parts) -> None:
    _conversion(parts)
    lists = {f"static_{side}": parts.clause(side) for side in ("low", "high")}
    _add_static_lists(parts, 1, lists)
    parts.attributes.pop("low", None)
    parts.attributes.pop("high", None)


def _slice(parts: Parts, leading: int = 1) -> None:
    _conversion(parts)
    if leading == 2:
        parts.operand_types += parts.target_types or ()
    groups = [clause.group for clause in parts.clauses]
    names = ("static_offsets", "static_sizes", "static_strides")
    _add_static_lists(parts, leading, dict(zip(names, groups)))


def _insert_slice(parts: Parts) -> None:
    _slice(parts, leading=2)


def _reshape(parts: Parts) -> None:
    _conversion(parts)
    if group := parts.clause(""):
        parts.attributes["reassociation"] = Entry(group, group)
    if group := parts.clause("output_shape"):
        parts.attributes.pop("output_shape", None)
        parts.attributes["static_output_shape"] = Entry(group, group, _static_list)


def _copy(parts: Parts) -> None:
    parts.operand_types += [*parts.types, *(parts.target_types or ())]


_WINDOW_NAMES = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}


def _convolution(dialect: str) -> Form:
    """The window's entries are plain lists here, also those that generic syntax makes `dense`."""

    def dimension_numbers(span: Span, definitions: Definitions) -> Attribute:
        if definitions.text.data[span[0]] == ord("#"):
            return read_attribute(span, definitions)
        return Opaque(f"{dialect}.conv", without_comments(definitions.text.string(*span)))

    def read(parts: Parts) -> None:
        _signature(parts)
        if numbers := parts.attributes.pop("dim_numbers", None):
            parts.attributes["dimension_numbers"] = numbers._replace(decode=dimension_numbers)
        window = parts.attributes.pop("window", None)
        if window is None or window.value is None:
            return
        parts.window = window.value
        for name, whole, value in dictionary_entries(parts.cursor.inside(window.value)):
            if name not in _WINDOW_NAMES or value is None:
                reason = f"a window holds only {', '.join(_WINDOW_NAMES)}, each with a value"
                raise parts.cursor.text.malformed(whole[0], reason)
            parts.attributes[_WINDOW_NAMES[name]] = Entry(value, whole)

    return read


def _dot_general(parts: Parts) -> None:
    """`contracting_dims = [1] x [0]` becomes a list of the two lists."""

    def sides(span: Span, definitions: Definitions) -> Attribute:
        cursor = Cursor(definitions.text, *span)
        left = cursor.item()
        cursor.expect(b"x")
        return [read_attribute(side, definitions) for side in (left, cursor.item())]

    for name in ("batching_dims", "contracting_dims"):
        if name in parts.attributes:
            parts.attributes[name] = parts.attributes[name]._replace(decode=sides)
    _functional(parts)


def _hlo_reduce(parts: Parts) -> None:
    """`(%x init: %y) applies stablehlo.add` has no body, so `applies` names the body's one op."""
    words = [parts.cursor.text.string(*literal) for literal in parts.literals]
    if "applies" in words[:-1]:
        parts.attributes["applies"] = implied(words[words.index("applies") + 1])
    if group := parts.clause("reducer"):
        parts.arguments = argument_list(parts.cursor.inside(group))
        del parts.operands[len(parts.types) :]
    _functional(parts)


def _hlo_compare(parts: Parts) -> None:
    """`LT, %a, %b, FLOAT`."""
    for name, literal in zip(("comparison_direction", "compare_type"), parts.literals):
        parts.attributes[name] = Entry(literal, literal)
    _functional(parts)


def _hlo_slice(parts: Parts) -> None:
    """`[start:limit:stride, ...]`, where a stride of 1 is left out."""
    if group := parts.clause(""):
        inside = parts.cursor.text.string(group[0] + 1, group[1] - 1)
        cuts = [[*re.findall(r"[0-9]{1,19}", cut), "1"] for cut in inside.split(",") if cut.strip()]
        for name, column in zip(("start_indices", "limit_indices", "strides"), zip(*cuts)):
            parts.attributes[name] = implied([int(number) for number in column])
    _functional(parts)


def _hlo_forms(dialect: str) -> dict[str, Form]:
    forms: dict[str, Form] = {
        "broadcast_in_dim": _renaming(_functional, dims="broadcast_dimensions"),
        "compare": _hlo_compare,
        "concatenate": _renaming(_functional, dim="dimension"),
        "constant": _constant,
        "convolution": _convolution(dialect),
        "custom_call": _naming("call_target_name", _functional),
        "dot_general": _dot_general,
        "dynamic_conv": _convolution(dialect),
        "pad": _renaming(
            _functional,
            low="edge_padding_low",
            high="edge_padding_high",
            interior="interior_padding",
        ),
        "reduce": _hlo_reduce,
        "reverse": _renaming(_same_type, dims="dimensions"),
        "slice": _hlo_slice,
        "transpose": _renaming(_functional, dims="permutation"),
        "while": _functional,
    }
    return {f"{dialect}.{name}": form for name, form in forms.items()}


_FORMS: dict[str, Form] = {
    "arith.cmpf": _functional,
    "arith.cmpi": _functional,
    "arith.constant": _constant,
    "arith.select": _select,
    "builtin.module": _naming("sym_name", _functional),
    "func.call": _naming("callee", _functional),
    "func.constant": _constant,
    "index.constant": _constant,
    "memref.alloc": _result_only,
    "memref.alloca": _result_only,
    "memref.collapse_shape": _reshape,
    "memref.copy": _copy,
    "memref.expand_shape": _reshape,
    "memref.get_global": _naming("name", _result_only),
    "memref.global": _global,
    "memref.subview": _slice,
    "onnx.Constant": _constant,
    "onnx.Return": _terminator,
    "tensor.collapse_shape": _reshape,
    "tensor.empty": _result_only,
    "tensor.expand_shape": _reshape,
    "tensor.extract_slice": _slice,
    "tensor.from_elements": _result_only,
    "tensor.insert_slice": _insert_slice,
    "tensor.pad": _pad,
    "tensor.splat": _result_only,
    "torch.constant.bool": _torch_constant(Type("other", text="!torch.bool")),
    "torch.constant.float": _torch_float,
    "torch.constant.int": _torch_constant(Type("other", text="!torch.int")),
    "torch.constant.none": _torch_constant(Type("none", text="!torch.none")),
    "torch.constant.str": _torch_constant(Type("other", text="!torch.str")),
    "torch.tensor.literal": _torch_literal,
    "torch.vtensor.literal": _torch_literal,
    "tosa.cond_if": _functional,
    "tosa.variable": _functional,
    "tosa.variable_read": _result_only,
    "tosa.variable_write": _functional,
    "tosa.while_loop": _functional,
    "util.call": _naming("callee", _functional),
    "util.global": _global,
    "util.global.load": _naming("global", _result_only),
    **_hlo_forms("mhlo"),
    **_hlo_forms("stablehlo"),
}

# For the ops of a dialect, or of a group within one, that have no row above.
_FAMILIES: dict[str, Form] = {
    "arith": _same_type,
    "linalg": _structured,
    "math": _same_type,
    "mhlo": _same_type,
    "stablehlo": _same_type,
    "tfl": _same_type,
    "torch.aten": _signature,
    "tosa": _tosa,
}
