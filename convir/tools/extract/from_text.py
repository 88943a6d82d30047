"""Writes a cut of MLIR text. Every op keeps its own spelling, unless few tools read that."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from convir._errors import UnsupportedError
from convir.frontends.registry import find_syntax, spelling_of
from convir.readers.mlir.definitions import Definition
from convir.readers.mlir.module import TextOp
from convir.readers.mlir.quoting import attribute_name
from convir.readers.protocol import Op, Type, Value, place_of
from convir.tools.extract.cut import Cut, nested_ops
from convir.tools.extract.function import function_text
from convir.tools.fix.patch import Patch


def text_of(cut: Cut) -> bytes:
    ops = _text_ops(cut.ops)
    op, text = ops[-1], ops[-1].module.text
    globals_ = list(dict.fromkeys(_globals(ops)))
    names = {value: _plain(value) for value in cut.arguments}
    names |= {value: _plain(value) for copied in ops for value in copied.results}
    # An op may leave its results without names.
    results = [names[value] for value in op.results]
    results = results or [f"%result{at}" for at in range(len(op.result_types))]
    statements = [
        _statement(copied, [names[v] for v in copied.results], names) for copied in ops[:-1]
    ]
    statements.append(_statement(op, results, names))

    aliases: dict[str, Definition] = {}
    resources: dict[str, Definition] = {}
    for copied in (*globals_, *ops):
        for needed, definitions in zip((aliases, resources), copied.dependencies()):
            needed.update({one.name: one for one in definitions if one.name not in needed})
    parts = [text.data[slice(*alias.span)] + b"\n" for alias in aliases.values()]
    parts += [text.data[slice(*definition.span)] + b"\n" for definition in globals_]
    parts.append(
        function_text(
            op,
            [(names[value], _spelt(op, value.name, t)) for value, t in cut.arguments.items()],
            statements,
            [(n, _spelt(op, n, t)) for n, t in zip(results, op.result_types) if t.kind != "none"],
        )
    )
    if resources:
        blobs = b",\n      ".join(text.data[slice(*blob.span)] for blob in resources.values())
        parts.append(b"\n{-#\n  dialect_resources: {\n    builtin: {\n      ")
        parts += [blobs, b"\n    }\n  }\n#-}\n"]
    return b"".join(parts).replace(b"\r\n", b"\n")


def _statement(op: TextOp, results: list[str], names: dict[Value, str]) -> bytes:
    """Without any op that wraps it on its line."""
    head = f"{', '.join(results)} = " if results else ""
    if (attributes := spelling_of(op).generic_attributes(op)) is not None:
        return head.encode() + _generic(op, attributes, names)
    patch = Patch(op.module.text)
    for inner in _text_ops(list(nested_ops(op))):
        for value, span in zip(inner.operands, inner.operand_spans):
            if value in names:
                patch.replace(inner, span, names[value])
    body = patch.apply((op.name_start, op.span[1]))
    _, column = op.module.text.line_and_column(op.start)
    return head.encode() + re.sub(rb"\n[ \t]{0,%d}" % min(column - 1, 200), b"\n  ", body)


def _generic(op: TextOp, attributes: Mapping[str, bytes], names: dict[Value, str]) -> bytes:
    entries = (b"%s = %s" % (attribute_name(n).encode(), text) for n, text in attributes.items())
    operands = ", ".join(names[value] for value in op.operands)
    taken, given = (
        ", ".join(type_.text for type_ in types) for types in (op.operand_types, op.result_types)
    )
    head, tail = f'"{op.name}"({operands}) {{', f"}} : ({taken}) -> ({given})"
    return head.encode() + b", ".join(entries) + tail.encode()


def _plain(value: Value) -> str:
    """`%0#1` can only name a result of an op that has the others too."""
    return f"%result.{value.name[1:].replace('#', '.')}" if "#" in value.name else value.name


def _spelt(op: TextOp, name: str, type_: Type) -> str:
    if not type_.text:
        reason = f"cannot extract '{op.name}': {name} has no known type"
        raise UnsupportedError(reason, place=place_of(op.module.file, op.position))
    return type_.text


def _globals(ops: Sequence[TextOp]) -> Iterator[TextOp]:
    for op in ops:
        if op.name in find_syntax(op.name).loads:
            yield from _text_ops(op.module.symbols.named_by(op))


def _text_ops(ops: Sequence[Op]) -> list[TextOp]:
    return [op for op in ops if isinstance(op, TextOp)]
