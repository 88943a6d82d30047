"""Live xDSL ops, of any dialect and registered or not, seen through the readers' protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod

from xdsl import ir
from xdsl.dialects import builtin
from xdsl.utils.hints import isa

from convir.dialect.attributes import PaddingAttr
from convir.dialect.elements import element_name, shape_of
from convir.dialect.locations import origin_of, own_location, place_of
from convir.readers.protocol import Attribute, Opaque, Position, Type

_NUMBERS = (builtin.IntegerType, builtin.IndexType, builtin.AnyFloat)
_ONNX_PREFIX = "torch.onnx."


@dataclass(frozen=True, eq=False)
class LiveModule:
    root: ir.Operation
    file: str = "<module>"
    quote: Callable[[int, int], Position] | None = None
    """Gives the position, with its excerpt, of a line and column of the module's text."""

    def walk(self) -> Iterable[LiveOp]:
        return (LiveOp(op, self) for op in self.root.walk())


@dataclass(frozen=True)
class LiveOp:
    op: ir.Operation
    module: LiveModule | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        op = self.op
        name = op.op_name.data if isinstance(op, builtin.UnregisteredOp) else op.name
        if name == "torch.operator" and isinstance(
            own := op.get_attr_or_prop("name"), builtin.StringAttr
        ):
            return own.data
        return name

    @property
    def operands(self) -> Sequence[LiveValue]:
        return [LiveValue(value, self.module) for value in self.op.operands]

    @property
    def operand_types(self) -> Sequence[Type]:
        return [plain_type(value.type) for value in self.op.operands]

    @property
    def results(self) -> Sequence[LiveValue]:
        return [LiveValue(value, self.module) for value in self.op.results]

    @property
    def result_types(self) -> Sequence[Type]:
        return [plain_type(value.type) for value in self.op.results]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        hidden = ("op_name__", "name") if self.name != self.op.name else ()
        every = {**self.op.attributes, **self.op.properties}
        if "op_name__" in every and every["op_name__"] != builtin.StringAttr("torch.operator"):
            hidden = hidden[:1]
        return _Attributes(
            {name.removeprefix(_ONNX_PREFIX): every[name] for name in every if name not in hidden}
        )

    @property
    def arguments(self) -> Sequence[LiveValue]:
        block = self.op.regions[0].first_block if self.op.regions else None
        return [LiveValue(value, self.module) for value in block.args] if block else []

    @property
    def body(self) -> Sequence[LiveOp]:
        blocks = (block for region in self.op.regions for block in region.blocks)
        return [LiveOp(op, self.module) for block in blocks for op in block.ops]

    @property
    def parent(self) -> LiveOp | None:
        parent = self.op.parent_op()
        return None if parent is None else LiveOp(parent, self.module)

    @property
    def position(self) -> Position:
        place, origin = place_of(self.op), origin_of(own_location(self.op))
        if place is None:
            return Position(origin=origin)
        if self.module is not None and self.module.quote is not None:
            return self.module.quote(*place[1:])._replace(origin=origin)
        return Position(*place[1:], origin=origin)


@dataclass(frozen=True)
class LiveValue:
    value: ir.SSAValue
    module: LiveModule | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        value = self.value
        if value.name_hint is None and isinstance(value, ir.BlockArgument):
            return f"%arg{value.index}"
        return f"%{value.name_hint or 'value'}"

    @property
    def type(self) -> Type:
        return plain_type(self.value.type)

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
        producer = self.producer
        if producer is None or producer.op.operands:
            return None
        name = producer.name.lower()
        if "const" not in name and not name.endswith(".literal"):
            return None
        attributes = producer.attributes
        keys = ("value", "values", "value_ints", "value_int", "value_floats", "value_float")
        return next((attributes[key] for key in keys if key in attributes), None)


class _Attributes(Mapping[str, Attribute]):
    """Converts an attribute only when it is asked for."""

    def __init__(self, live: Mapping[str, ir.Attribute]) -> None:
        self._live = live

    def __getitem__(self, name: str) -> Attribute:
        return plain_attribute(self._live[name])

    def __contains__(self, name: object) -> bool:
        return name in self._live

    def __iter__(self) -> Iterator[str]:
        return iter(self._live)

    def __len__(self) -> int:
        return len(self._live)


class _LiveDense:
    def __init__(self, attribute: builtin.DenseIntOrFPElementsAttr) -> None:
        self._attribute = attribute

    @property
    def type(self) -> Type:
        return plain_type(self._attribute.type)

    @property
    def is_splat(self) -> bool:
        return len(self._attribute) == 1 and prod(self._attribute.get_shape()) != 1

    def numbers(self) -> Sequence[int | float] | None:
        values = self._attribute.get_values()
        numbers = [value for value in values if not isinstance(value, tuple)]
        if self._attribute.get_element_type() == builtin.i1:
            return [abs(number) for number in numbers]
        return numbers if len(numbers) == len(values) else None

    def raw(self) -> bytes | None:
        if self._attribute.get_element_type() == builtin.i1:
            return bytes(map(bool, self._attribute.data.data))
        return self._attribute.data.data


class _ElidedDense:
    """xDSL keeps a resource's data apart from the module."""

    is_splat = False

    def __init__(self, type_: Type) -> None:
        self.type = type_

    def numbers(self) -> None:
        return None

    def raw(self) -> None:
        return None


def plain_type(type_: ir.Attribute) -> Type:
    if isa(type_, builtin.TensorType | builtin.MemRefType) and isinstance(
        type_.element_type, _NUMBERS
    ):
        shape, element = shape_of(type_), element_name(type_.element_type)
        kind = "tensor" if type_.name == "tensor" else "memref"
        sizes = "".join(f"{'?' if size is None else size}x" for size in shape)
        return Type(kind, shape, element, None, f"{kind}<{sizes}{element}>")
    from convir.readers.mlir.module import parse_type

    return parse_type(str(type_))


def plain_attribute(attribute: ir.Attribute) -> Attribute:
    if isa(attribute, builtin.IntegerAttr):
        number = attribute.value.data
        return bool(number) if attribute.type == builtin.i1 else number
    if isa(attribute, builtin.FloatAttr):
        return attribute.value.data
    if isinstance(attribute, builtin.StringAttr):
        return attribute.data
    if isa(attribute, builtin.DenseArrayBase):
        values = attribute.get_values()
        return [bool(value) if attribute.elt_type == builtin.i1 else value for value in values]
    if isinstance(attribute, PaddingAttr):
        return Opaque(attribute.name, attribute.body)
    if isa(attribute, builtin.DenseIntOrFPElementsAttr):
        return _LiveDense(attribute)
    if isinstance(attribute, builtin.DenseResourceAttr):
        return _ElidedDense(plain_type(attribute.type))
    if isinstance(attribute, builtin.UnitAttr):
        return True
    if isa(attribute, builtin.ArrayAttr):
        return [plain_attribute(item) for item in attribute]
    if isinstance(attribute, builtin.DictionaryAttr):
        return {name: plain_attribute(item) for name, item in attribute.data.items()}
    from convir.readers.mlir.module import parse_attribute

    return parse_attribute(str(attribute))
