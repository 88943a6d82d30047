"""The custom syntax of MLIR's own dialects, and of IREE's `util`."""

from __future__ import annotations

from convir.frontends.builtin import iree_syntax
from convir.frontends.builtin.lists import static_list
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.dense import TextDense
from convir.readers.mlir.dialects import Syntax
from convir.readers.mlir.forms import (
    BOOLEAN,
    Form,
    constant,
    conversion,
    functional,
    naming,
    result_only,
    same_type,
    symbol_header,
    terminator,
)
from convir.readers.mlir.parts import Entry, Parts, implied, values_in
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Attribute, Op, Span, Type

_INDEX = Type("scalar", (), "index", text="index")


def _add_static_lists(parts: Parts, leading: int, lists: dict[str, Span | None]) -> None:
    """Lists of numbers and operands, which follow `leading` other operands."""
    counts: list[Attribute] = [1] * leading
    for name, group in lists.items():
        if group is not None:
            parts.attributes[name] = Entry(group, group, static_list)
            counts.append(len(values_in(parts.cursor, group)))
    parts.attributes["operandSegmentSizes"] = implied(counts)
    parts.operand_types += [None] * (leading - len(parts.operand_types))
    parts.operand_types += [_INDEX] * (len(parts.operands) - leading)


def _pad(parts: Parts) -> None:
    conversion(parts)
    lists = {f"static_{side}": parts.clause(side) for side in ("low", "high")}
    _add_static_lists(parts, 1, lists)
    parts.attributes.pop("low", None)
    parts.attributes.pop("high", None)


def _strided_slice(parts: Parts, leading: int = 1) -> None:
    conversion(parts)
    if leading == 2:
        parts.operand_types += parts.target_types or ()
    groups = [clause.group for clause in parts.clauses]
    names = ("static_offsets", "static_sizes", "static_strides")
    _add_static_lists(parts, leading, dict(zip(names, groups)))


def _insert_slice(parts: Parts) -> None:
    _strided_slice(parts, leading=2)


def _reshape(parts: Parts) -> None:
    conversion(parts)
    if group := parts.clause(""):
        parts.attributes["reassociation"] = Entry(group, group)
    if group := parts.clause("output_shape"):
        parts.attributes.pop("output_shape", None)
        parts.attributes["static_output_shape"] = Entry(group, group, static_list)


def _copy(parts: Parts) -> None:
    parts.operand_types += [*parts.types, *(parts.target_types or ())]


def _select(parts: Parts) -> None:
    """The type of a scalar condition is left out."""
    same_type(parts)
    if len(parts.types) == 1 and parts.operand_types:
        parts.operand_types[0] = BOOLEAN


def _rounding(parts: Parts) -> None:
    """`%a, %b downward fastmath<fast>`, where each of the last two may be left out."""
    text = parts.cursor.text
    parts.literals = [span for span in parts.literals if "fastmath" not in text.string(*span)]
    naming("roundingmode", same_type)(parts)


def _global(parts: Parts) -> None:
    """`@name : type = value` in memref, and `@name = value : type` in util."""
    cursor = Cursor(parts.cursor.text, parts.start, parts.cursor.end)
    symbol_header(parts, cursor)
    values = [span for span in parts.literals if cursor.data[span[0] : span[0] + 5] == b"dense"]
    if values and parts.types:
        parts.attributes["initial_value"] = _typed_literal(values[0], parts.types[0])


def _module(parts: Parts) -> None:
    """The word `attributes` is not its name."""
    parts.literals = [span for span in parts.literals if parts.cursor.data[span[0]] == ord("@")]
    naming("sym_name", functional)(parts)


def _global_load(parts: Parts) -> None:
    """`immutable` may stand before the symbol."""
    del parts.literals[:-1]
    naming("global", result_only)(parts)


def _typed_literal(literal: Span, type: Span) -> Entry:
    """A `dense` literal whose type stands elsewhere."""

    def decode(span: Span, definitions: Definitions) -> Attribute:
        cursor = Cursor(definitions.text, *span)
        keyword = cursor.token()
        body = (cursor.at + 1, span[1] - 1)
        return TextDense(keyword, body, read_type(type, definitions), definitions)

    return Entry(literal, literal, decode)


def _memref_value(definition: Op) -> Attribute | None:
    attributes = definition.attributes
    return attributes.get("initial_value") if "constant" in attributes else None


def _util_value(definition: Op) -> Attribute | None:
    attributes = definition.attributes
    return None if "is_mutable" in attributes else attributes.get("initial_value")


def _initializing_store(definition: Op) -> Op | None:
    name, module = definition.attributes.get("sym_name"), definition.parent
    stores = [
        op
        for sibling in (module.body if module else ())
        if sibling.name == "util.initializer" and not sibling.has_branches
        for op in sibling.body
        if op.name == "util.global.store" and op.attributes.get("global") == name and op.operands
    ]
    return stores[0] if len(stores) == 1 and "is_mutable" not in definition.attributes else None


def _constant_shape(parts: Parts) -> None:
    if group := parts.clause(""):
        parts.attributes["shape"] = Entry(group, group)
    result_only(parts)


def _on_indices(parts: Parts) -> None:
    """No type is written."""
    parts.operand_types += [_INDEX] * len(parts.operands)
    parts.result_types += [_INDEX] * parts.result_count


def _call(parts: Parts) -> None:
    """IREE may name an operand again in place of a result's type."""
    if group := parts.clause(""):
        parts.operands = values_in(parts.cursor, group)
    naming("callee", functional)(parts)


def _comparison(parts: Parts) -> None:
    parts.operand_types += parts.types[:1] * 2
    if parts.types and read_type(parts.types[0], parts.definitions).kind == "scalar":
        parts.result_types.append(BOOLEAN)


def _like_first(parts: Parts) -> None:
    parts.operand_types += parts.types
    parts.result_types += parts.types[:1]


def _indexed(at: int = 0, result: Type | None = None) -> Form:
    """The one type is that of this operand. The operands after it are indices."""

    def read(parts: Parts) -> None:
        parts.operand_types += [*[None] * at, *parts.types[:1]]
        parts.result_types += [result] * parts.result_count

    return read


def _insert(parts: Parts) -> None:
    parts.operand_types += [None, *parts.types[:1]]
    result_only(parts)


def _passing(parts: Parts) -> None:
    parts.operand_types += parts.types
    parts.result_types += parts.types


def _with_basis(parts: Parts) -> None:
    """`%index into (4, %size)`, or `[%indices] by (4, %size)`."""
    if group := parts.clause("into") or parts.clause("by"):
        parts.attributes["static_basis"] = Entry(group, group, static_list)
    if b"vector" not in parts.cursor.data[parts.start : parts.cursor.last]:
        _on_indices(parts)


def _with_overflow(parts: Parts) -> None:
    parts.operand_types += parts.types[:1] * 2
    parts.result_types += parts.types


def _loop(parts: Parts) -> None:
    """`%i = %low to %high step %step iter_args(%carried = %first, ...) -> (types)`."""
    group, types = parts.clause("iter_args"), parts.target_types or []
    pairs = values_in(parts.cursor, group) if group else []
    others = [operand for operand in parts.operands if operand not in pairs]
    if not others or not len(pairs) == 2 * len(types) == 2 * parts.result_count:
        parts.is_guessed = True
        return
    counter, *bounds = others
    parts.arguments = [(counter, None), *zip(pairs[::2], types)]
    parts.operands = [*bounds, *pairs[1::2]]
    parts.operand_types += [*[None] * len(bounds), *types]
    parts.result_types += types


def _parallel_loop(parts: Parts) -> None:
    """`(%i, %j) in (2, %n) shared_outs(%shared = %first) -> (types)`, or with `to` and `step`."""
    group, types = parts.clause("shared_outs"), parts.target_types or []
    pairs = values_in(parts.cursor, group) if group else []
    lists = [clause.group for clause in parts.clauses if clause.group != group]
    if len(lists) not in (2, 4) or not len(pairs) == 2 * len(types) == 2 * parts.result_count:
        parts.is_guessed = True
        return
    names = ("LowerBound", "UpperBound", "Step") if len(lists) == 4 else ("UpperBound",)
    for name, own in zip(names, lists[1:]):
        parts.attributes[f"static{name}"] = Entry(own, own, static_list)
    counters = [(name, None) for name in values_in(parts.cursor, lists[0])]
    bounds = [value for own in lists[1:] for value in values_in(parts.cursor, own)]
    parts.arguments = [*counters, *zip(pairs[::2], types)]
    parts.operands = [*bounds, *pairs[1::2]]
    parts.operand_types += [*[_INDEX] * len(bounds), *types]
    parts.result_types += types


def _branch(parts: Parts) -> None:
    """Each successor may have `(%a, %b : A, B)`."""
    written: dict[Span, Span] = {}
    for _, group in parts.clauses:
        inside = parts.cursor.inside(group)
        while not inside.done and not inside.accept(b":"):
            inside.item()
        types = [inside.type() for _ in inside.separated()]
        written |= zip(values_in(parts.cursor, group), types)
    parts.operand_types += map(written.get, parts.operands)


_FORMS: dict[str, Form] = {
    **dict.fromkeys(("affine.for", "scf.for"), _loop),
    **dict.fromkeys(("cf.br", "cf.cond_br"), _branch),
    **dict.fromkeys(("affine.if", "scf.execute_region", "scf.if", "scf.index_switch"), result_only),
    **{f"affine.{name}": naming("map", _on_indices) for name in ("apply", "max", "min")},
    **dict.fromkeys(("affine.delinearize_index", "affine.linearize_index"), _with_basis),
    "arith.*": same_type,
    **{f"arith.{name}": _rounding for name in ("addf", "subf", "mulf", "divf", "truncf")},
    **dict.fromkeys(("arith.addui_extended", "arith.subui_extended"), _with_overflow),
    **dict.fromkeys(("arith.cmpf", "arith.cmpi"), naming("predicate", _comparison)),
    "arith.constant": constant,
    "arith.select": _select,
    "bufferization.alloc_tensor": result_only,
    "builtin.module": _module,
    "cf.assert": naming("msg", functional),
    "func.call": _call,
    "func.constant": constant,
    "index.constant": constant,
    "math.*": same_type,
    "math.fpowi": _like_first,
    **{f"math.{name}": _comparison for name in ("isfinite", "isinf", "isnan", "isnormal")},
    **dict.fromkeys(("memref.dim", "tensor.dim"), _indexed(result=_INDEX)),
    **dict.fromkeys(("memref.dealloc", "memref.load", "tensor.extract"), _indexed()),
    "memref.store": _indexed(1),
    "memref.alloc": result_only,
    "memref.alloca": result_only,
    "memref.collapse_shape": _reshape,
    "memref.copy": _copy,
    "memref.expand_shape": _reshape,
    "memref.get_global": naming("name", result_only),
    "memref.global": _global,
    "memref.subview": _strided_slice,
    "scf.forall": _parallel_loop,
    "shape.const_shape": _constant_shape,
    "tensor.collapse_shape": _reshape,
    "tensor.empty": result_only,
    "tensor.expand_shape": _reshape,
    "tensor.extract_slice": _strided_slice,
    "tensor.from_elements": result_only,
    "tensor.generate": result_only,
    "tensor.insert": _insert,
    "tensor.insert_slice": _insert_slice,
    "tensor.pad": _pad,
    "tensor.parallel_insert_slice": _insert_slice,
    "tensor.splat": result_only,
    "util.call": _call,
    "util.global": _global,
    "util.global.load": _global_load,
    "util.global.store": naming("global", terminator),
    "util.null": result_only,
    "util.optimization_barrier": _passing,
    **iree_syntax.FORMS,
}

SYNTAX = Syntax(
    _FORMS,
    iree_syntax.TYPES,
    constants={"memref.global": _memref_value, "util.global": _util_value},
    loads={"memref.get_global": "name", "util.global.load": "global"},
    initializers={"util.global": _initializing_store},
    openers=iree_syntax.OPENERS,
    functions=("func.func", "util.func"),
    yields={
        "affine.yield": ("affine.for", "affine.if"),
        "scf.yield": ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch"),
    },
)
