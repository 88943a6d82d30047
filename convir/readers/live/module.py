"""A module that xDSL holds, with its ops and values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xdsl import ir
from xdsl.dialects import builtin

from convir._errors import Place
from convir.readers.live.attributes import plain_attribute, plain_type
from convir.readers.live.locations import error_place, origin_of, recorded_place
from convir.readers.mlir.dialects import Dialects, constant_of, no_dialects, own_name
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.parts import LazyAttributes
from convir.readers.mlir.symbols import Symbols
from convir.readers.protocol import Attribute, Position, Type


@dataclass(frozen=True, eq=False)
class LiveModule:
    root: ir.Operation
    dialects: Dialects
    source: TextModule | None = None
    """The text that it was parsed from, which has the excerpts and locations."""
    is_partly_typed = False

    @property
    def file(self) -> str:
        return self.source.file if self.source else "<module>"

    def walk(self) -> Iterable[LiveOp]:
        return (LiveOp(op, self) for op in self.root.walk())

    def position_at(self, place: Place) -> Position:
        """With the excerpt, if the source has an op there."""
        index = self._indices.get((place.line, place.column))
        if self.source is None or index is None:
            return Position(place.line, place.column)
        return self.source.op(index).position

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols([LiveOp(self.root, self)], self.dialects)

    @cached_property
    def numbers(self) -> Mapping[ir.SSAValue, int]:
        """For the results that have no name."""
        results = (result for op in self.root.walk() for result in op.results)
        return {value: at for at, value in enumerate(r for r in results if r.name_hint is None)}

    @cached_property
    def _indices(self) -> dict[tuple[int | None, int | None], int]:
        if self.source is None:
            return {}
        places = map(self.source.text.line_and_column, self.source.outline.name_starts)
        return {place: index for index, place in enumerate(places)}


@dataclass(frozen=True)
class LiveOp:
    op: ir.Operation
    module: LiveModule | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        op = self.op
        name = op.op_name.data if isinstance(op, builtin.UnregisteredOp) else op.name
        attribute = _dialects(self.module)(name).operators.get(name)
        real = op.get_attr_or_prop(attribute) if attribute else None
        return real.data if isinstance(real, builtin.StringAttr) else name

    @property
    def operands(self) -> Sequence[LiveValue]:
        return [LiveValue(value, self.module) for value in self.op.operands]

    @property
    def operand_types(self) -> Sequence[Type]:
        return [plain_type(value.type, _dialects(self.module)) for value in self.op.operands]

    @property
    def results(self) -> Sequence[LiveValue]:
        return [LiveValue(value, self.module) for value in self.op.results]

    @property
    def result_types(self) -> Sequence[Type]:
        return [plain_type(value.type, _dialects(self.module)) for value in self.op.results]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        op, dialects = self.op, _dialects(self.module)
        every = {**op.attributes, **op.properties}.items()
        # xDSL keeps the name of an unregistered op among its attributes.
        name = op.op_name if isinstance(op, builtin.UnregisteredOp) else None
        named = {own_name(key, dialects): value for key, value in every if value is not name}
        return LazyAttributes(named, lambda value: plain_attribute(value, dialects))

    @property
    def arguments(self) -> Sequence[LiveValue]:
        block = self.op.regions[0].first_block if self.op.regions else None
        return [LiveValue(value, self.module) for value in block.args] if block else []

    @property
    def signature(self) -> tuple[Sequence[Type], Sequence[Type]] | None:
        written, dialects = self.op.get_attr_or_prop("function_type"), _dialects(self.module)
        if not isinstance(written, builtin.FunctionType):
            return None
        inputs, outputs = written.inputs, written.outputs
        return [plain_type(t, dialects) for t in inputs], [plain_type(t, dialects) for t in outputs]

    @property
    def has_sure_types(self) -> bool:
        return True

    @property
    def body(self) -> Sequence[LiveOp]:
        blocks = (block for region in self.op.regions for block in region.blocks)
        return [LiveOp(op, self.module) for block in blocks for op in block.ops]

    @property
    def has_branches(self) -> bool:
        return any(len(region.blocks) > 1 for region in self.op.regions)

    @property
    def parent(self) -> LiveOp | None:
        parent = self.op.parent_op()
        return None if parent is None else LiveOp(parent, self.module)

    @property
    def position(self) -> Position:
        place = recorded_place(self.op)
        if place is None:
            label = error_place(self.op)
            return Position(origin=str(label) if label else None)
        position = self.module.position_at(place) if self.module else Position(*place[1:])
        origin = None if position.origin else origin_of(self.op)
        return position._replace(origin=str(origin)) if origin else position


@dataclass(frozen=True)
class LiveValue:
    value: ir.SSAValue
    module: LiveModule | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        value = self.value
        if value.name_hint is not None:
            return f"%{value.name_hint}"
        if isinstance(value, ir.BlockArgument):
            return f"%arg{value.index}"
        return f"%{self.module.numbers.get(value, '') if self.module else ''}"

    @property
    def type(self) -> Type:
        return plain_type(self.value.type, _dialects(self.module))

    @property
    def producer(self) -> LiveOp | None:
        owner = self.value.owner
        return LiveOp(owner, self.module) if isinstance(owner, ir.Operation) else None

    @property
    def users(self) -> Sequence[LiveOp]:
        users = dict.fromkeys(use.operation for use in self.value.uses)
        return [LiveOp(user, self.module) for user in users]

    @property
    def constant(self) -> Attribute | None:
        producer, module = self.producer, self.module
        return producer and constant_of(
            producer, _dialects(module), lambda op: module.symbols.named_by(op) if module else ()
        )


def _dialects(module: LiveModule | None) -> Dialects:
    """An op that is looked at apart from its module is read as it is written."""
    return module.dialects if module else no_dialects
