"""The custom syntax of IREE's dialects up to `flow`.

A type may be followed by its dynamic sizes, as in `tensor<?x4xf32>{%rows}`, and a result may name
the operand whose memory it takes in place of a type.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from convir.frontends.builtin.lists import static_list
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.dialects import ReadElement
from convir.readers.mlir.forms import Form, constant, naming, result_only, symbol_header
from convir.readers.mlir.numbers import read_integer
from convir.readers.mlir.parts import Entry, Parts, implied, values_in
from convir.readers.mlir.types import is_type_name
from convir.readers.protocol import Attribute, Op, Span, Type

_SIZE = re.compile(rb"(\d++|\?)x").match


class _Shaped(NamedTuple):
    type: Span | None
    sizes: Sequence[Span] = ()
    tied: Span | None = None
    seen_as: Span | None = None
    """The type before an `as`."""


class _Signature(NamedTuple):
    values: list[Span]
    """Before the colon."""
    sources: list[_Shaped]
    targets: list[_Shaped]


def _signature(parts: Parts, mark: bytes = b":") -> _Signature:
    cursor = Cursor(parts.cursor.text, parts.start, parts.cursor.end, dict(parts.regions))
    while not cursor.accept(mark):
        if cursor.done:
            raise cursor.expected(f"'{mark.decode()}'")
        cursor.item()
        cursor.accept(b"::")
    values = [span for span in parts.operands if span[0] < cursor.at]
    sources = _shaped_list(cursor)
    return _Signature(values, sources, _shaped_list(cursor) if cursor.accept(b"->") else [])


def _shaped_list(cursor: Cursor) -> list[_Shaped]:
    if cursor.peek() != b"(":
        return [_shaped(cursor)]
    inside = cursor.inside(cursor.group())
    return [_shaped(inside) for _ in inside.separated()]


def _shaped(cursor: Cursor) -> _Shaped:
    tied = cursor.item() if cursor.peek() == b"%" else None
    type_, seen_as = None if tied else cursor.type(), None
    if cursor.peek_token() == b"as":
        cursor.token()
        type_, seen_as = cursor.type(), type_
    has_sizes = cursor.peek() == b"{" and cursor.data[cursor.at + 1 : cursor.at + 2] == b"%"
    return _Shaped(type_, values_in(cursor, cursor.group()) if has_sizes else (), tied, seen_as)


def _sizes(shaped: Sequence[_Shaped]) -> list[Span]:
    return [size for own in shaped for size in own.sizes]


def _arrange(parts: Parts, *segments: Sequence[Span], types: Sequence[Span | None] = ()) -> None:
    """`types` are those of the first operands."""
    parts.operands = [span for segment in segments for span in segment]
    parts.operand_types += types
    parts.attributes["operandSegmentSizes"] = implied([len(segment) for segment in segments])


def _converting(parts: Parts) -> None:
    """`%source ... : type -> type`, or one type for both. What else it names comes last."""
    values, (source, *_), targets = _signature(parts)
    _arrange(parts, values[:1], source.sizes, values[1:], _sizes(targets), types=[source.type])
    parts.result_types += [own.type for own in targets or [source]]


def _making(parts: Parts) -> None:
    values, made, _ = _signature(parts)
    _arrange(parts, values, _sizes(made))
    parts.result_types += [own.type for own in made]


def _import(parts: Parts) -> None:
    """`wait(%fence) => %view offset(%bytes) : !hal.buffer_view -> type`."""
    values, (view, *_), targets = _signature(parts)
    offset = [values.pop()] if parts.clause("offset") and values else []
    _arrange(parts, values[-1:], _sizes(targets), values[:-1], offset, types=[view.type])
    parts.result_types += [own.type for own in targets]
    if targets and (encoding := targets[0].seen_as):
        parts.attributes["target_encoding"] = Entry(encoding, encoding)


def _export(parts: Parts) -> None:
    _converting(parts)
    if encoding := _signature(parts).sources[0].seen_as:
        parts.attributes["source_encoding"] = Entry(encoding, encoding)


def _barrier(parts: Parts) -> None:
    """`join(%a, %b : type, type) => %fence : !hal.fence`."""
    if group := parts.clause("join"):
        inside = parts.cursor.inside(group)
        while not inside.done and not inside.accept(b":"):
            inside.item()
        parts.result_types += [_shaped(inside).type for _ in inside.separated()]
        parts.operand_types += parts.result_types


def _view_size(parts: Parts) -> None:
    """`<%view : !hal.buffer_view>[axis] : index`."""
    cursor = Cursor(parts.cursor.text, parts.start, parts.cursor.end)
    parts.operands = values_in(cursor, cursor.group())
    start, end = cursor.group()
    parts.attributes["index"] = Entry((start + 1, end - 1), (start, end))
    result_only(parts)


def _update(parts: Parts) -> None:
    """`%update, %target[%starts] : type -> %target as type`."""
    values, sources, targets = _signature(parts)
    types = [own.type for own in targets]
    _arrange(
        parts, values[1:2], _sizes(targets), values[2:], values[:1], _sizes(sources), types=types
    )
    parts.operand_types += [*[None] * (len(_sizes(targets)) + len(values[2:])), sources[0].type]
    parts.result_types += types


def _slice_lists(parts: Parts) -> None:
    """Their dynamic entries are the last operands."""
    for name in ("offsets", "sizes", "strides"):
        entry = parts.attributes.pop(name, None)
        if entry and entry.value:
            parts.attributes[f"static_{name}"] = Entry(entry.value, entry.value, static_list)
            parts.operands += values_in(parts.cursor, entry.value)


def _load(parts: Parts) -> None:
    _converting(parts)
    _slice_lists(parts)


def _store(parts: Parts) -> None:
    values, sources, targets = _signature(parts)
    _arrange(parts, values, _sizes(targets), types=[own.type for own in (*sources, *targets)])
    _slice_lists(parts)


def _dispatch(parts: Parts) -> None:
    """`[%workload](%arguments) : (types) -> results`."""
    values, sources, targets = _signature(parts)
    if len(values) < len(sources):
        raise parts.cursor.text.malformed(parts.start, "it has more types than operands")
    workload, arguments = values[: len(values) - len(sources)], values[len(values) - len(sources) :]
    types = [*[None] * len(workload), *(own.type for own in sources)]
    _arrange(parts, workload, arguments, _sizes(sources), _sizes(targets), types=types)
    text = parts.cursor.text
    names = [text.string(*span) for span in arguments]
    ties: list[Attribute] = []
    for own in targets:
        name = own.tied and text.string(*own.tied)
        ties.append(at := names.index(name) if name in names else -1)
        parts.result_types.append(own.type or (sources[at].type if at >= 0 else None))
    parts.attributes["tied_operands"] = implied(ties)


def _region(parts: Parts) -> None:
    """`[%workload] -> (types)`."""
    workload, results, _ = _signature(parts, b"->") if parts.result_count else ([], [], [])
    _arrange(parts, _sizes(results), workload)
    parts.result_types += [own.type for own in results]


def _executable(parts: Parts) -> None:
    symbol_header(parts, Cursor(parts.cursor.text, parts.start, parts.cursor.end))


def _ordinal(parts: Parts) -> None:
    parts.operand_types += parts.types
    result_only(parts)


def _dispatch_tensor(body: Cursor | None, read_element: ReadElement) -> Type:
    """`readonly:tensor<2x?xf32>`: a buffer, as a dispatch sees it. `tensor<>` may be left out."""
    if body is None or not (body.token() and body.accept(b":")):
        return Type("other")
    if body.peek_token() == b"tensor":
        body.token()
        body = body.inside(body.group())
    sizes: list[int | None] = []
    while size := _SIZE(body.data, body.at, body.end):
        sizes.append(read_integer(body.text, body.at, size[1]) if size[1].isdigit() else None)
        body.move(size.end())
    is_alias = not sizes and body.peek() == b"!"  # Of a whole tensor, perhaps.
    if is_alias or not is_type_name(body.peek_token()):
        return Type("other")
    return Type("memref", tuple(sizes), *read_element(body), is_mutable=True)


def _imported_type(op: Op) -> Type:
    encoding = op.attributes.get("target_encoding")
    return encoding if isinstance(encoding, Type) else op.result_types[0]


DISPATCH_DIALECTS = ("iree_tensor_ext", "flow")
"""The ops and the type of a dispatch's buffers have moved from the second to the first."""

CONVERTING = (
    *(f"flow.tensor.{name}" for name in ("barrier", "clone", "encode", "tie_shape", "transfer")),
    *(f"iree_encoding.{name}" for name in ("set_encoding", "unset_encoding")),
    *(f"iree_tensor_ext.compute_barrier{side}" for side in ("", ".start", ".end")),
)
"""They leave a tensor's values as they are."""

FORMS: dict[str, Form] = {
    **dict.fromkeys(CONVERTING, _converting),
    **{f"{own}.dispatch.tensor.load": _load for own in DISPATCH_DIALECTS},
    **{f"{own}.dispatch.tensor.store": _store for own in DISPATCH_DIALECTS},
    **{f"{own}.dispatch.workload.ordinal": _ordinal for own in DISPATCH_DIALECTS},
    "flow.dispatch": naming("entry_points", _dispatch),
    "flow.dispatch.region": _region,
    "flow.dispatch.tie_shape": _converting,
    "flow.dispatch.workgroups": _dispatch,
    "flow.executable": _executable,
    "flow.tensor.constant": constant,
    "flow.tensor.empty": _making,
    "flow.tensor.reshape": _converting,
    "flow.tensor.slice": _converting,
    "flow.tensor.splat": _making,
    "flow.tensor.update": _update,
    "hal.buffer_view.dim": _view_size,
    "hal.tensor.barrier": _barrier,
    "hal.tensor.export": _export,
    "hal.tensor.import": _import,
}
TYPES = {f"{own}.dispatch.tensor": _dispatch_tensor for own in DISPATCH_DIALECTS}
OPENERS = {"hal.tensor.import": _imported_type}
