"""An op as it reads with other types, attributes or constants than its source gives it.

That is how a rule sees what inference has found, and how an edit is judged before any text is cut.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from convir.readers.protocol import Attribute, Op, Position, Type, Value
from convir.shapes.layout import Shape


class Overlay:
    def __init__(self, shapes: Mapping[Value, Shape] | None = None) -> None:
        self.types = {value: Type("tensor", shape) for value, shape in (shapes or {}).items()}
        self.attributes: dict[tuple[Op, str], Attribute | None] = {}
        """None takes the attribute away."""
        self.constants: dict[tuple[Op, int], Attribute] = {}
        """By the op that uses the constant, and its place among the operands."""

    def on(self, op: Op) -> Op:
        return OverlaidOp(self, op)

    def type_of(self, value: Value, written: Type) -> Type:
        known = self.types.get(value)
        return written if known is None else retyped(written, known)

    def constant_of(self, value: Value) -> Attribute | None:
        return value.constant


def retyped(written: Type, known: Type) -> Type:
    """With the known shape, and the known element where none is written."""
    if written.kind not in ("tensor", "memref"):
        return known if written == Type("other") else written
    shape = written.shape if known.shape is None else known.shape
    return written._replace(shape=shape, element=written.element or known.element)


def source_value(value: Value) -> Value:
    while isinstance(value, OverlaidValue):
        value = value.source
    return value


def source_op(op: Op) -> Op:
    while isinstance(op, OverlaidOp):
        op = op.source
    return op


class OverlaidValue:
    """It equals the value that it stands for."""

    __slots__ = ("_constant", "_overlay", "source")

    def __init__(self, overlay: Overlay, value: Value, constant: Attribute | None = None) -> None:
        self._overlay, self.source, self._constant = overlay, value, constant

    def __eq__(self, other: object) -> bool:
        return self.source == (other.source if isinstance(other, OverlaidValue) else other)

    def __hash__(self) -> int:
        return hash(self.source)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def type(self) -> Type | None:
        written = self.source.type
        return written and self._overlay.type_of(self.source, written)

    @property
    def producer(self) -> Op | None:
        producer = self.source.producer
        items = self._constant if isinstance(self._constant, list) else None
        return producer and OverlaidOp(self._overlay, producer, items)

    @property
    def users(self) -> Sequence[Op]:
        return self.source.users if self._constant is None else ()

    @property
    def constant(self) -> Attribute | None:
        return self._overlay.constant_of(self.source) if self._constant is None else self._constant


class OverlaidOp:
    """It equals the op that it stands for. `items` are the new operands if it makes a list."""

    __slots__ = ("_items", "_overlay", "source")

    def __init__(self, overlay: Overlay, op: Op, items: list[Attribute] | None = None) -> None:
        self._overlay, self.source, self._items = overlay, op, items

    def __eq__(self, other: object) -> bool:
        return self.source == (other.source if isinstance(other, OverlaidOp) else other)

    def __hash__(self) -> int:
        return hash(self.source)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def operands(self) -> Sequence[Value]:
        overlay, op = self._overlay, self.source
        if self._items is not None:
            return [OverlaidValue(overlay, op.results[0], item) for item in self._items]
        changed = overlay.constants
        return [
            OverlaidValue(overlay, value, changed.get((op, at)) if changed else None)
            for at, value in enumerate(op.operands)
        ]

    @property
    def operand_types(self) -> Sequence[Type]:
        return self._retyped(self.source.operands, self.source.operand_types)

    @property
    def results(self) -> Sequence[Value]:
        return [OverlaidValue(self._overlay, value) for value in self.source.results]

    @property
    def result_types(self) -> Sequence[Type]:
        return self._retyped(self.source.results, self.source.result_types)

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        own, every = self.source.attributes, self._overlay.attributes.items()
        changes = {name: new for (op, name), new in every if op == self.source}
        if not changes:
            return own
        return {name: new for name, new in {**own, **changes}.items() if new is not None}

    @property
    def arguments(self) -> Sequence[Value]:
        return self.source.arguments

    @property
    def signature(self) -> tuple[Sequence[Type], Sequence[Type]] | None:
        return self.source.signature

    @property
    def has_sure_types(self) -> bool:
        return self.source.has_sure_types

    @property
    def body(self) -> Sequence[Op]:
        return [OverlaidOp(self._overlay, inner) for inner in self.source.body]

    @property
    def has_branches(self) -> bool:
        return self.source.has_branches

    @property
    def parent(self) -> Op | None:
        return self.source.parent

    @property
    def position(self) -> Position:
        return self.source.position

    def _retyped(self, values: Sequence[Value], types: Sequence[Type]) -> Sequence[Type]:
        return [*map(self._overlay.type_of, values, types), *types[len(values) :]]
