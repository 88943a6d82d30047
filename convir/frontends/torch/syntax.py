"""torch-mlir's types and constants, and the operator that carries an ONNX node."""

from __future__ import annotations

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definitions
from convir.readers.mlir.dialects import VALUE, ReadElement, Syntax
from convir.readers.mlir.forms import Form, functional, naming, result_only, signature
from convir.readers.mlir.numbers import read_integer, read_number
from convir.readers.mlir.parts import Entry, Parts
from convir.readers.protocol import Attribute, Span, Type

_SCALARS = ("bool", "device", "float", "int", "none", "number", "str")
_LITERALS = ("torch.tensor.literal", "torch.vtensor.literal")


def _value_tensor(body: Cursor | None, read_element: ReadElement) -> Type:
    """`[1,?,3],f32`, or `*,unk` where neither is known."""
    if body is None:
        return Type("tensor")
    shape = None
    if not body.accept(b"*"):
        if body.peek() != b"[":
            raise body.expected("a list of sizes")
        sizes = body.inside(body.group())
        shape = tuple(_size(sizes) for _ in sizes.separated())
    body.expect(b",")
    element, quantization = read_element(body)
    return Type("tensor", shape, None if element == "unk" else element, quantization)


def _tensor(body: Cursor | None, read_element: ReadElement) -> Type:
    return _value_tensor(body, read_element)._replace(is_mutable=True)


def _none(body: Cursor | None, read_element: ReadElement) -> Type:
    return Type("none")


def _size(cursor: Cursor) -> int | None:
    if cursor.accept(b"?"):
        return None
    size = read_integer(cursor.text, cursor.at, cursor.token())
    return size if size >= 0 else None


def _constant(type: Type) -> Form:
    def read(parts: Parts) -> None:
        parts.result_types.append(type)

    return naming("value", read)


def _float(parts: Parts) -> None:
    _constant(Type("other", text="!torch.float"))(parts)

    def decode(span: Span, definitions: Definitions) -> Attribute:
        text = definitions.text
        return read_number(text, span[0], text.data[span[0] : span[1]], "f64")

    if "value" in parts.attributes:
        parts.attributes["value"] = parts.attributes["value"]._replace(decode=decode)


def _literal(parts: Parts) -> None:
    if group := parts.clause(""):
        parts.attributes["value"] = Entry((group[0] + 1, group[1] - 1), group)
    result_only(parts)


SYNTAX = Syntax(
    forms={
        "torch.aten.*": signature,
        "torch.constant.bool": _constant(Type("other", text="!torch.bool")),
        "torch.constant.device": _constant(Type("other", text="!torch.Device")),
        "torch.constant.float": _float,
        "torch.constant.int": _constant(Type("other", text="!torch.int")),
        "torch.constant.none": _constant(Type("none", text="!torch.none")),
        "torch.constant.str": _constant(Type("other", text="!torch.str")),
        **dict.fromkeys(("torch.copy.to_tensor", "torch.copy.to_vtensor"), result_only),
        "torch.runtime.assert": naming("message", functional),
        **dict.fromkeys(_LITERALS, _literal),
    },
    types={"torch.none": _none, "torch.tensor": _tensor, "torch.vtensor": _value_tensor},
    constants=dict.fromkeys((*_LITERALS, *(f"torch.constant.{kind}" for kind in _SCALARS)), VALUE),
    operators={"torch.operator": "name"},
    attribute_prefix="torch.onnx.",
)
