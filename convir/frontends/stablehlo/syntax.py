"""The custom syntax of StableHLO and MHLO."""

from __future__ import annotations

import re

from convir.readers.mlir.attributes import dictionary_entries, read_attribute, without_comments
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.dialects import Syntax
from convir.readers.mlir.forms import (
    Form,
    constant,
    functional,
    naming,
    renaming,
    result_only,
    same_type,
    signature,
)
from convir.readers.mlir.parts import Entry, Parts, argument_list, implied
from convir.readers.protocol import Attribute, Opaque, Span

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
        signature(parts)
        if numbers := parts.attributes.pop("dim_numbers", None):
            parts.attributes["dimension_numbers"] = numbers._replace(decode=dimension_numbers)
        window = parts.attributes.pop("window", None)
        if window is None or window.value is None:
            return
        parts.nested_dictionary = window.value
        for name, whole, value in dictionary_entries(parts.cursor.inside(window.value)):
            if name not in _WINDOW_NAMES or value is None:
                reason = f"a window holds only {', '.join(_WINDOW_NAMES)}, each with a value"
                raise parts.cursor.text.malformed(whole[0], reason)
            parts.attributes[_WINDOW_NAMES[name]] = Entry(value, whole)

    return read


def _dot_general(parts: Parts) -> None:
    """`contracting_dims = [1] x [0]` names the axes of both operands."""
    numbers: dict[str, Attribute] = {}
    for kind in ("batching", "contracting"):
        if (entry := parts.attributes.pop(f"{kind}_dims", None)) and entry.value:
            cursor = Cursor(parts.cursor.text, *entry.value)
            left = cursor.item()
            cursor.expect(b"x")
            for side, axes in (("lhs", left), ("rhs", cursor.item())):
                numbers[f"{side}_{kind}_dimensions"] = read_attribute(axes, parts.definitions)
    if numbers:
        parts.attributes["dot_dimension_numbers"] = implied(numbers)
    functional(parts)


def _reduce(parts: Parts) -> None:
    """`(%x init: %y) applies stablehlo.add` has no body, so `applies` names the body's one op."""
    words = [parts.cursor.text.string(*literal) for literal in parts.literals]
    if "applies" in words[:-1]:
        parts.attributes["applies"] = implied(words[words.index("applies") + 1])
    if parts.clause("reducer"):
        del parts.operands[len(parts.types) :]
        first = [clause.keyword for clause in parts.clauses].index("reducer")
        pairs = [argument_list(parts.cursor.inside(own.group)) for own in parts.clauses[first:]]
        parts.arguments = [argument for side in zip(*pairs) for argument in side]
    parts.operands[:] = parts.operands[::2] + parts.operands[1::2]  # The text pairs them.
    functional(parts)


def _result_or_signature(parts: Parts) -> None:
    """A lone type is the result's, from which the operands' follow."""
    (result_only if parts.target_types is None else functional)(parts)


def _pairwise(parts: Parts) -> None:
    """Each type is that of an operand and of its result."""
    if parts.target_types is None:
        parts.target_types = parts.types
    functional(parts)


def _compare(parts: Parts) -> None:
    """`LT, %a, %b, FLOAT`."""
    for name, literal in zip(("comparison_direction", "compare_type"), parts.literals):
        parts.attributes[name] = Entry(literal, literal)
    functional(parts)


def _slice(parts: Parts) -> None:
    """`[start:limit:stride, ...]`, where a stride of 1 is left out."""
    if group := parts.clause(""):
        inside = parts.cursor.text.string(*group)
        cuts = [re.findall(r"-?[0-9]{1,19}", cut) for cut in inside.split(",")]
        for at, name in enumerate(("start_indices", "limit_indices", "strides")):
            parts.attributes[name] = implied([int([*cut, 1][at]) for cut in cuts if len(cut) > 1])
    functional(parts)


def _top_k(parts: Parts) -> None:
    """`(%x, k = 8)`."""
    group = parts.clause("")
    if count := group and re.search(r"\bk\s*=\s*([0-9]{1,18})", parts.cursor.text.string(*group)):
        parts.attributes["k"] = implied(int(count[1]))
    functional(parts)


def _reduce_precision(parts: Parts) -> None:
    """`format = e8m7`."""
    span = (entry := parts.attributes.pop("format", None)) and entry.value
    if bits := span and re.fullmatch("e([0-9]{1,9})m([0-9]{1,9})", parts.cursor.text.string(*span)):
        for name, count in zip(("exponent_bits", "mantissa_bits"), bits.groups()):
            parts.attributes[name] = implied(int(count))
    same_type(parts)


def _while(parts: Parts) -> None:
    """`(%carried = %first, ...) : types`. Both regions know the values by these names."""
    names = [parts.cursor.text.string(*name) for name in parts.operands[::2]]
    parts.attributes["carried"] = implied([*names])
    del parts.operands[::2]
    _pairwise(parts)


def _forms(dialect: str) -> dict[str, Form]:
    forms: dict[str, Form] = {
        "*": same_type,
        "broadcast": renaming(functional, sizes="broadcast_sizes"),
        "broadcast_in_dim": renaming(functional, dims="broadcast_dimensions"),
        "compare": _compare,
        "complex": _result_or_signature,
        "concatenate": renaming(functional, dim="dimension"),
        "constant": constant,
        "convolution": _convolution(dialect),
        "custom_call": naming("call_target_name", functional),
        "dot_general": _dot_general,
        "dynamic_broadcast_in_dim": renaming(functional, dims="broadcast_dimensions"),
        "dynamic_slice": renaming(functional, sizes="slice_sizes"),
        "dynamic_iota": renaming(functional, dim="iota_dimension"),
        "dynamic_conv": _convolution(dialect),
        "get_dimension_size": renaming(functional, dim="dimension"),
        "iota": renaming(same_type, dim="iota_dimension"),
        "optimization_barrier": _pairwise,
        "pad": renaming(
            functional,
            low="edge_padding_low",
            high="edge_padding_high",
            interior="interior_padding",
        ),
        "reduce": _reduce,
        "reduce_precision": _reduce_precision,
        "reverse": renaming(same_type, dims="dimensions"),
        "set_dimension_size": renaming(functional, dim="dimension"),
        "slice": _slice,
        "transpose": renaming(functional, dims="permutation"),
        "tuple": _result_or_signature,
        "while": _while,
    }
    return {f"{dialect}.{name}": form for name, form in forms.items()}


SYNTAX = Syntax(
    {**_forms("mhlo"), **_forms("stablehlo"), "chlo.top_k": _top_k, "mhlo.topk": _top_k},
    callees={"mhlo.composite": "decomposition", "stablehlo.composite": "decomposition"},
    yields={f"{own}.return": (f"{own}.case", f"{own}.if") for own in ("mhlo", "stablehlo")},
)
