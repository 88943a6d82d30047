"""What a node of a file lacks to be an op of onnx-mlir."""

from collections.abc import Mapping

from convir.frontends.onnx.operands import SIGNATURES
from convir.readers.protocol import Attribute, Op, Value

NO_VALUE = '"onnx.NoValue"() {value} : () -> none'
"""Gives what stands for an operand that is left out."""


def constant(value: Value) -> tuple[str, Mapping[str, Attribute]]:
    """The op that gives it, with its attributes."""
    return "onnx.Constant", {"value": value.constant or 0}


def operand_count(op: Op) -> int:
    """onnx-mlir has every operand of its ops. FusedConv is none of them."""
    counts = SIGNATURES[op.name].operand_counts if op.name in SIGNATURES else ()
    if len(op.operands) in counts and op.name != "onnx.FusedConv":
        return max(counts)
    return 3 if op.name == "onnx.DequantizeLinear" else len(op.operands)


def attributes(op: Op) -> Mapping[str, Attribute]:
    label = op.position.node
    return {**op.attributes, "onnx_node_name": label} if label else op.attributes
