"""Decides what goes with an op: which producers are copied, and which values become arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from convir._errors import ReadError
from convir.frontends.common.fields import Field
from convir.frontends.common.reading import Reading
from convir.frontends.registry import find_syntax, spelling_of
from convir.readers.attributes import dense
from convir.readers.protocol import Op, Type, Value

_LONGEST_PREPARATION = 8


class Cut(NamedTuple):
    ops: list[Op]
    """Each after those that it uses. The last is the op itself."""
    arguments: dict[Value, Type]
    initialisers: list[Value]
    """The constants that no op produces, in a model file."""


def cut_out(op: Op, reading: Reading) -> Cut:
    cut = Cut([], {}, [])
    for role, at in reading.operands.items():
        producer = op.operands[at].producer
        # An empty tensor has no values to compute with, so it becomes an input.
        if role != "destination" and producer and producer.name in spelling_of(producer).empties:
            cut.arguments[op.operands[at]] = op.operand_types[at]
    _add(cut, op, _padding_ops(op, reading))
    return cut


def nested_ops(op: Op) -> Iterator[Op]:
    """The op, and those in its regions."""
    pending = [op]
    while pending:
        yield (inner := pending.pop())
        pending += reversed(inner.body)


def _add(cut: Cut, op: Op, padding: list[Op], depth: int = 0) -> None:
    for value, type_ in _used_values(op):
        producer = value.producer
        if value in cut.arguments or value in cut.initialisers or producer in cut.ops:
            continue
        if producer is None and _has_data(value):
            cut.initialisers.append(value)
        elif producer is not None and (
            producer in padding
            or (producer.name in spelling_of(producer).wrappers and depth < _LONGEST_PREPARATION)
            or _is_constant(value, _LONGEST_PREPARATION)
        ):
            _add(cut, producer, padding, depth + 1)
        else:
            cut.arguments[value] = type_
    cut.ops.append(op)


def _used_values(op: Op) -> Iterator[tuple[Value, Type]]:
    """Its operands, and what its regions use from outside."""
    ops = list(nested_ops(op))
    own = {value for inner in ops for value in (*inner.results, *inner.arguments)}
    for inner in ops:
        used = zip(inner.operands, inner.operand_types)
        yield from ((value, type_) for value, type_ in used if value not in own)


def _padding_ops(op: Op, reading: Reading) -> list[Op]:
    """The pad that is read as a part of the op, and any reshape between the two."""
    pads = [field.owner for field in reading.fields if isinstance(field, Field) and field.owner]
    nearest = op.operands[reading.operands["input"]].producer if pads else None
    return [*pads, nearest] if nearest and len(nearest.operands) == 1 else []


def _is_constant(value: Value, depth: int) -> bool:
    producer = value.producer
    if value.constant is not None:
        return _has_data(value) and not (producer and _loads_from_another_module(producer))
    if producer is None or depth == 0:
        return False
    spelling = spelling_of(producer)
    if producer.name not in (*spelling.preparations, *spelling.empties):
        return False
    used = (value for value, type_ in _used_values(producer) if type_.kind != "none")
    return all(_is_constant(value, depth - 1) for value in used)


def _loads_from_another_module(op: Op) -> bool:
    loads = find_syntax(op.name).loads
    return op.name in loads and "::" in str(op.attributes.get(loads[op.name]))


def _has_data(value: Value) -> bool:
    """Elided weights become an argument, so that the inputs hold the values that were used."""
    data = dense(value.constant)
    if data is None:
        return value.constant is not None
    try:
        return data.raw() is not None or data.numbers() is not None
    except ReadError:
        return False
