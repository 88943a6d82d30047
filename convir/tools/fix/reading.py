"""Reads ops by their rows, with the shapes and the numbers that a fix would give them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import TypeAlias, cast

from convir.checking.walk import Outcome, Walk
from convir.frontends.common.node import Where
from convir.frontends.common.reading import Described
from convir.readers.attributes import integers
from convir.readers.mlir.module import TextOp
from convir.readers.overlay import OverlaidValue, retyped
from convir.readers.protocol import Attribute, Type, Value
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.folding import Numbers
from convir.shapes.ops.shaping import Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Term

Edits: TypeAlias = dict[Where, Shape]
"""New integers for an op's attributes and operands. None is one that is computed at run time."""


class _Edited(list[Attribute]):
    """What an operand would hold for one op."""


class PlannedWalk(Walk):
    def __init__(self, described: Described | None, shapes: Mapping[Hashable, Shape]) -> None:
        super().__init__(described)
        self._shapes = shapes

    def type_of(self, value: Value, written: Type) -> Type:
        shape = self._shapes.get(value)
        return written if shape is None else retyped(written, Type("tensor", shape))

    def numbers_of(self, value: Hashable) -> Numbers | None:
        held = value.constant if self.constants and isinstance(value, OverlaidValue) else None
        return cast(Numbers, held) if isinstance(held, _Edited) else super().numbers_of(value)

    def infer_edited(self, op: TextOp, edits: Edits) -> Outcome:
        for place, numbers in edits.items():
            items = cast("list[Attribute]", list(numbers))
            if isinstance(place, int):
                self.constants[op, place] = _Edited(items)
            else:
                self.attributes[op, place] = items
        return self.infer(op)


def integer_lists(op: TextOp, walk: Walk) -> Iterator[tuple[Where, Shape]]:
    """Of its attributes and its operands."""
    for name, attribute in op.attributes.items():
        if not isinstance(attribute, int) and (numbers := integers(attribute)):
            yield name, numbers
    for at, value in enumerate(op.operands):
        if (found := walk.numbers_of(value)) and float not in map(type, found):
            yield at, cast(Shape, tuple(found))


def data_of(term: Term) -> Term:
    """Without its destination."""
    return term.inputs[0] if isinstance(term.rule, Destination) else term


def moved_operand(term: Term) -> Hashable | None:
    """The operand whose values the term only converts, repeats or rearranges."""
    while term.inputs:
        rule = term.rule
        converts = isinstance(rule, Elementwise) and rule.function in ("identity", "convert")
        if not (converts or isinstance(rule, Destination | Reshape | Transpose | Broadcast)):
            return None
        term = term.inputs[0]
    return term.operand
