"""Writes a cut of a model file in its MLIR dialect, in generic syntax."""

from __future__ import annotations

from types import ModuleType

from convir.frontends.registry import module_for
from convir.readers.graph import tensor_type
from convir.readers.mlir.quoting import string_text
from convir.readers.protocol import Op, Type, Value
from convir.tools.extract.cut import Cut
from convir.tools.extract.function import dictionary_text, function_text

_NONE = "%none"


def text_of(cut: Cut) -> bytes:
    op = cut.ops[-1]
    arguments = {value: type_ for value, type_ in cut.arguments.items() if type_.kind != "none"}
    names: dict[Value, str] = {value: f"%arg{at}" for at, value in enumerate(arguments)}
    types = {value: _type_text(type_, op) for value, type_ in arguments.items()}
    statements: list[str] = []
    for value in cut.initialisers:
        statements.append(_constant(value, op, names, types))
    for node in cut.ops:
        if node.results and node.results[0].constant is not None:
            statements.append(_constant(node.results[0], op, names, types))
        else:
            statements.append(_node(node, names, types))
    if any(_NONE in statement[:200] for statement in statements):
        statements.insert(0, f"{_NONE} = {_printing(op).NO_VALUE}")
    return function_text(
        op,
        [(names[value], types[value]) for value in arguments],
        [statement.encode() for statement in statements],
        [(names[value], types[value]) for value in op.results if value in names],
    )


def _printing(op: Op) -> ModuleType:
    printing = module_for(op.name, "printing")
    assert printing is not None, "a dialect that has a binary format says how to print it"
    return printing


def _constant(value: Value, op: Op, names: dict[Value, str], types: dict[Value, str]) -> str:
    names[value] = f"%{len(names)}"
    types[value] = _type_text(value.type or Type("tensor"), op)
    name, attributes = _printing(op).constant(value)
    return f'{names[value]} = "{name}"(){dictionary_text(op, attributes)} : () -> {types[value]}'


def _node(node: Op, names: dict[Value, str], types: dict[Value, str]) -> str:
    operands = [(names.get(value, _NONE), types.get(value, "none")) for value in node.operands]
    operands += [(_NONE, "none")] * (_printing(node).operand_count(node) - len(operands))
    results = [value for value in node.results if value.name]
    for value, type_ in zip(node.results, node.result_types):
        if value.name:
            names[value] = f"%{len(names)}"
            types[value] = _type_text(type_, node)
    attributes = dictionary_text(node, _printing(node).attributes(node))
    head = f"{', '.join(names[value] for value in results)} = " if results else ""
    returned = ", ".join(types[value] for value in results)
    return (
        f"{head}{string_text(node.name)}({', '.join(name for name, _ in operands)}){attributes} : "
        f"({', '.join(type_ for _, type_ in operands)}) -> "
        + (returned if len(results) == 1 else f"({returned})")
    )


def _type_text(type_: Type, op: Op) -> str:
    """MLIR has no unknown element, so the op's other tensors stand in for one."""
    others = (*op.result_types, *op.operand_types)
    element = type_.element or next((other.element for other in others if other.element), "f32")
    return tensor_type(type_.shape, element, type_.quantization).text
