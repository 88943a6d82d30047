"""The types that the onnx package infers, for a node of a file that no row can read."""

from math import prod
from typing import cast

import onnx
from onnx import helper

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.onnx.opsets import opset
from convir.readers.onnx.tensors import DATA_TYPES, read_type
from convir.shapes.layout import Shape
from convir.shapes.ops.terms import Term

_MOST_NUMBERS = 128
"""Of an operand that may hold sizes, pads or scales."""

_REFUSALS = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError)


def inferred(node: Node) -> list[Term]:
    """One node at a time, so that onnx sees neither weights nor the declared result.

    Its refusal is no fault: it refuses some ops that ONNX Runtime runs.
    """
    newest = onnx.defs.onnx_opset_version()
    version = min(opset(node) or newest, newest)
    inputs = [f"x{at}" if node.has(at) else "" for at in range(len(node.operands))]
    outputs = [f"y{at}" for at in range(len(node.results))]
    try:
        schema = onnx.defs.get_schema(node.name.removeprefix("onnx."), version)
        proto = helper.make_node(schema.name, inputs, outputs)
        for name, given in node.attributes.items():
            kind = onnx.AttributeProto.INTS if given == [] else None
            proto.attribute.append(helper.make_attribute(name, given, attr_type=kind))
        # onnx 1.17 infers STFT with another default than its schema has.
        left_out = (own for name, own in schema.attributes.items() if name not in node.attributes)
        proto.attribute.extend(own.default_value for own in left_out if own.default_value.type)
        types, data = _operands(node, inputs)
        opsets = [helper.make_opsetid("", version)]
        found = onnx.shape_inference.infer_node_outputs(schema, proto, types, data, None, opsets)
    except (*_REFUSALS, onnx.defs.SchemaError, LookupError, TypeError, ValueError, RuntimeError):
        raise UnsupportedError("onnx infers no type for it") from None
    results = (read_type(found.get(name, onnx.TypeProto())) for name in outputs)
    given = [type_.shape for type_, name in zip(node.operand_types, inputs) if name]
    return [Term(_trusted(schema.name, type_.shape, given), type_.element) for type_ in results]


def _trusted(name: str, shape: Shape | None, operands: list[Shape | None]) -> Shape | None:
    """Some of onnx's rules take an unknown size for 0, and an unknown rank too."""
    if shape is None or None in operands:
        return None
    is_dynamic = any(None in (own or ()) for own in operands)
    if is_dynamic and name == "Attention":  # It also leaves an unknown past out of its sums.
        return (None,) * len(shape)
    return tuple(size or None for size in shape) if is_dynamic else shape


def _operands(
    node: Node, names: list[str]
) -> tuple[dict[str, onnx.TypeProto], dict[str, onnx.TensorProto]]:
    """Their types, and the data of the small constants. Raises KeyError for an unknown element."""
    types: dict[str, onnx.TypeProto] = {}
    data: dict[str, onnx.TensorProto] = {}
    for name, value, type_ in zip(names, node.operands, node.operand_types):
        if not name:
            continue
        element, sizes = DATA_TYPES[type_.element or ""], [size or 0 for size in type_.shape or ()]
        types[name] = helper.make_tensor_type_proto(element, type_.shape)
        numbers = node.known.numbers_of(value) if prod(sizes) <= _MOST_NUMBERS else None
        if numbers is not None and None not in numbers:
            data[name] = helper.make_tensor(name, element, sizes, cast("list[float]", numbers))
    return types, data
