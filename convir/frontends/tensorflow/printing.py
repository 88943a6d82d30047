"""What an operator of a `.tflite` file lacks to be an op of the dialect."""

from collections.abc import Mapping

from convir.readers.protocol import Attribute, Op, Value

NO_VALUE = '"tfl.no_value"() {value} : () -> none'
"""Gives what stands for an operand that is left out."""


def constant(value: Value) -> tuple[str, Mapping[str, Attribute]]:
    """The op that gives it, with its attributes."""
    if value.type and value.type.quantization:
        return "tfl.pseudo_qconst", {"qtype": value.type, "value": value.constant or 0}
    return "tfl.pseudo_const", {"value": value.constant or 0}


def operand_count(op: Op) -> int:
    """The dialect's convolutions always have an operand for the bias."""
    return 4 if "transpose" in op.name else 3 if "conv" in op.name else len(op.operands)


def attributes(op: Op) -> Mapping[str, Attribute]:
    return op.attributes
