"""The function around an extracted op, and the attributes that have to be written anew."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence

from convir.frontends.registry import spelling_of
from convir.readers.attributes import dense
from convir.readers.mlir.quoting import attribute_name, string_text
from convir.readers.protocol import Attribute, Op, Type


def function_text(
    op: Op,
    arguments: Sequence[tuple[str, str]],
    statements: Sequence[bytes],
    results: Sequence[tuple[str, str]],
) -> bytes:
    """Arguments and results are names with their types."""
    head = f"func.func @main({', '.join(f'{name}: {type_}' for name, type_ in arguments)})"
    tail = "return"
    if results:
        names, types = (", ".join(column) for column in zip(*results))
        head += f" -> {types}" if len(results) == 1 else f" -> ({types})"
        tail += f" {names} : {types}"
    if metadata := dictionary_text(op, _metadata(op)):
        head += f" attributes{metadata}"
    return b"\n  ".join([f"{head} {{".encode(), *statements, tail.encode()]) + b"\n}\n"


def dictionary_text(op: Op, attributes: Mapping[str, Attribute]) -> str:
    """With a space before it, and with integers typed as the op's dialect has them."""
    notation = spelling_of(op).notation
    entries = [
        f"{attribute_name(name)} = {text}"
        for name, attribute in sorted(attributes.items())
        if (text := _attribute_text(attribute, f" : {notation(op, name).element}"))
    ]
    return f" {{{', '.join(entries)}}}" if entries else ""


def _attribute_text(attribute: Attribute, integer_suffix: str = "") -> str | None:
    """A float is an f32. None for what MLIR has no spelling for."""
    if isinstance(attribute, int):
        return f"{attribute}{integer_suffix}"
    if isinstance(attribute, float):
        return f"0x{struct.pack('>f', attribute).hex().upper()} : f32"
    if isinstance(attribute, str):
        return string_text(attribute)
    if isinstance(attribute, Type):
        return attribute.text
    if isinstance(attribute, list):
        return f"[{', '.join(_attribute_text(item) or 'unit' for item in attribute)}]"
    if (data := dense(attribute)) and (raw := data.raw()) is not None:
        literal = f'"0x{raw.hex().upper()}"' if len(raw) else ""
        return f"dense<{literal}> : {data.type.text}"
    return None


def _metadata(op: Op) -> dict[str, Attribute]:
    """What the ops around this one say of its rules, such as their version."""
    found: dict[str, Attribute] = {}
    holder = op.parent
    while holder is not None:
        for name in spelling_of(op).metadata:
            if name in holder.attributes:
                found.setdefault(name, holder.attributes[name])
        holder = holder.parent
    return found
