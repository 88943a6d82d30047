"""The edit that turns an op into a variant of it, in the dialect's own attributes and operands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from convir._errors import ShapeError
from convir.frontends.common.fields import Field, ModeField, numbers_of
from convir.frontends.common.reading import Reading, Role, WindowReader
from convir.frontends.common.spelling import Flag, Items, Notation, Setting
from convir.frontends.registry import spelling_of
from convir.readers.attributes import dense, integers
from convir.readers.overlay import Overlay
from convir.readers.protocol import Attribute, Op, Opaque, Type, Value
from convir.shapes.conv import Conv
from convir.shapes.geometry import resolve
from convir.shapes.layout import Layout, Shape, Size
from convir.shapes.rules import judge


class Change(NamedTuple):
    """A new value for an attribute or a constant operand. None takes an attribute away."""

    name: str
    value: Setting | None
    operand: int | None = None
    owner: Op | None = None


class Reshape(NamedTuple):
    """A new type for an operand, which leaves its data in the same order."""

    role: Role
    operand: int
    shape: Shape


Edit: TypeAlias = tuple[Change | Reshape, ...]


def find_edit(
    op: Op, reader: WindowReader, reading: Reading, target: Conv, cured: frozenset[str]
) -> Edit | None:
    """An edit after which the frontend finds no fault with these codes, and no new one."""
    others = _codes(reading) - cured
    for conv in _equivalents(target):
        edit = _edit_toward(op, reader, reading, conv)
        if edit and _codes(reader.read(edited(op, edit))) <= others:
            return edit
    return None


def edited(op: Op, edit: Edit) -> Op:
    """The op as it would read after the edit."""
    shapes: dict[Value, Shape] = {}
    attributes: dict[tuple[Op, str], Attribute | None] = {}
    constants: dict[tuple[Op, int], Attribute] = {}
    for part in edit:
        if isinstance(part, Reshape):
            shapes[op.operands[part.operand]] = part.shape
        elif part.operand is None:
            owner = part.owner or op
            attributes[owner, part.name] = _like(owner.attributes.get(part.name), part, owner)
        elif (new := _like(op.operands[part.operand].constant, part, op)) is not None:
            constants[op, part.operand] = new
    for pad, shape in padded_shapes(edit).items():
        shapes[pad.results[0]] = shape
        for value, type_ in zip(op.operands, op.operand_types):
            if (maker := value.producer) and pad.results[0] in maker.operands[:1]:
                shapes[value] = _grown_alike(type_.shape or (), pad, shape)
    overlay = Overlay(shapes)
    overlay.attributes, overlay.constants = attributes, constants
    return overlay.on(op)


def layout_changes(op: Op, own: Conv, target: Conv) -> tuple[Change, ...]:
    """Those that give the op the target's layouts. Empty if it has no attribute for them."""
    before, after = ((c.input_layout, c.filter_layout, c.result_layout) for c in (own, target))
    settings = spelling_of(op).layouts(op, own, target).items() if before != after else ()
    return tuple(Change(name, value) for name, value in settings)


def padded_shapes(edit: Edit) -> dict[Op, Shape]:
    """The new result shape of the pad op whose amounts an edit changes."""
    shapes: dict[Op, Shape] = {}
    for part in edit:
        if isinstance(part, Change) and part.owner and (amounts := numbers_in(part.value)):
            pad = part.owner
            shape = shapes.get(pad) or pad.result_types[0].shape or ()
            before = integers(pad.attributes.get(part.name)) or ()
            shapes[pad] = tuple(
                None if size is None else size - old + new
                for size, old, new in zip(shape, before, amounts)
            )
    return shapes


def numbers_in(value: Setting | None) -> tuple[int, ...] | None:
    """None for any other kind of value, of which a bool is an int too, and an Opaque a tuple."""
    if value is None or isinstance(value, bool | str | Opaque | Items):
        return None
    return (value,) if isinstance(value, int) else value


def written_numbers(op: Op, field: Field) -> tuple[Size, ...] | None:
    """What the op holds in this field. None if it holds nothing, or nothing constant."""
    if field.operand is None:
        return integers((field.owner or op).attributes.get(field.name))
    return operand_numbers(op, field.operand)


def operand_numbers(op: Op, operand: int) -> tuple[Size, ...] | None:
    """The integers of a constant operand, or of a list of scalars."""
    value = op.operands[operand]
    producer = value.producer
    if producer and (ops := spelling_of(producer).constant_ops) and producer.name == ops.list_op:
        items = [item.constant for item in producer.operands]
        return tuple(item if isinstance(item, int) else None for item in items)
    return integers(value.constant)


def _codes(reading: Reading) -> set[str]:
    findings = (*reading.findings, *(judge(reading.conv).findings if reading.conv else ()))
    return {finding.code for finding in findings}


def _equivalents(target: Conv) -> Iterator[Conv]:
    """The op itself, then an equal one for dialects that have no word for its mode or rounding."""
    yield target
    if target.padding == "EXPLICIT" and target.rounding == "exact":
        return
    try:
        geometry = resolve(target._replace(bias=None))
    except ShapeError:
        return
    explicit = target._replace(padding="EXPLICIT", rounding="floor")
    sides = [(axis.low, axis.high) for axis in geometry.axes]
    if geometry.transposed:
        extras = [max(low - high, 0) for low, high in sides]
        even = [(low, high + extra) for (low, high), extra in zip(sides, extras)]
        yield _with_padding(explicit, even, extras)
    else:
        for at, axis in enumerate(geometry.axes):
            sides[at] = axis.low, max(axis.overhang, min(axis.high, 0))
    yield _with_padding(explicit, sides, [0] * len(sides))


def _with_padding(conv: Conv, sides: Sequence[tuple[int, int]], extras: Sequence[int]) -> Conv:
    return conv._replace(
        windows=tuple(
            window._replace(low=low, high=high, output_padding=extra)
            for window, (low, high), extra in zip(conv.windows, sides, extras)
        )
    )


def _edit_toward(op: Op, reader: WindowReader, reading: Reading, target: Conv) -> Edit | None:
    own = reading.conv
    if own is None:
        return None
    edit: list[Change | Reshape] = [*_flag_changes(op, own, target)]
    if own.direction == target.direction:
        formulas = [Change(*one) for one in spelling_of(op).formulas(op, target).items()]
        changes = formulas or layout_changes(op, own, target)
        edit += changes or _reshapes(own, target, reading.operands)
    if edit:
        # Another layout or direction gives the fields other forms.
        reading = reader.read(edited(op, tuple(edit)))
        own = reading.conv
    if own is None:
        return None
    padding = spelling_of(op).padding
    for field in reading.fields:
        if padding and (isinstance(field, ModeField) or field.pads):
            if padding(own) != padding(target):
                edit.append(Change(field.name, padding(target)))
        elif isinstance(field, ModeField):
            if own.padding != target.padding:
                word = next((w for w, mode in field.words.items() if mode == target.padding), None)
                edit += [Change(field.name, word, field.operand)] if word else []
        elif change := _field_change(op, reading, field, own, target):
            edit.append(change)
    return tuple(edit)


def _field_change(op: Op, reading: Reading, field: Field, own: Conv, target: Conv) -> Change | None:
    written = written_numbers(op, field)
    removable = field.operand is None and not field.required

    def change(value: Setting | None) -> Change:
        return Change(field.name, value, field.operand, field.owner)

    if field.pads and target.padding != "EXPLICIT":
        if any(written or ()) and any(isinstance(mode, ModeField) for mode in reading.fields):
            return change(() if () in field.forms else None)
        return None
    if "requested" in field.quantities and target.requested is None and own.requested:
        if removable:
            return change(None)
        target = target._replace(requested=target.result_layout.spatial_sizes(target.result))
    fullest = field.forms[0]
    if not written and numbers_of(own, field, fullest) == numbers_of(target, field, fullest):
        return None
    for form in sorted(field.forms, key=lambda form: len(form) != len(written or fullest)):
        numbers = numbers_of(target, field, form, written or ())
        if form and None not in numbers:
            new = tuple(number or 0 for number in numbers)
            return None if new == written else change(new[0] if field.is_count else new)
    return None


def _flag_changes(op: Op, own: Conv, target: Conv) -> Iterator[Change]:
    flags: dict[Flag, bool] = {}
    if own.rounding.startswith("ceil") != target.rounding.startswith("ceil"):
        flags["ceil_mode"] = target.rounding.startswith("ceil")
    if own.direction != target.direction:
        flags["transposed"] = target.direction != "forward"
    places = spelling_of(op).flags
    for name, value in flags.items():
        operand = places.get((op.name, name))
        if operand is not None or isinstance(op.attributes.get(name), bool):
            yield Change(name, value, operand)
        elif name in op.attributes or (op.name, name) in places:
            yield Change(name, int(value))


def _reshapes(own: Conv, target: Conv, operands: Mapping[Role, int]) -> Iterator[Reshape]:
    if target.bias is not None and target.bias != own.bias and "bias" in operands:
        yield Reshape("bias", operands["bias"], target.bias)
    if own.filter and own.filter_layout and target.filter_layout and "filter" in operands:
        shape = _same_data(own.filter, target.filter_layout, own.filter_layout)
        if shape and shape != own.filter:
            yield Reshape("filter", operands["filter"], shape)


def _same_data(shape: Shape, actual: Layout, wanted: Layout) -> Shape | None:
    """The shape in another layout, if only axes of size 1 move."""
    if actual.positions.keys() != wanted.positions.keys():
        return None
    sizes = dict(zip(actual.axes, shape))
    before, after = ([a for a in layout.axes if sizes[a] != 1] for layout in (actual, wanted))
    return tuple(sizes[label] for label in wanted.axes) if before == after else None


def _like(old: Attribute | None, change: Change, op: Op) -> Attribute | None:
    """A change's value, as the kind of attribute that stood there before."""
    value = change.value
    if value is None or isinstance(value, bool | str | Opaque):
        return value
    if isinstance(value, Items):
        items = enumerate(old if isinstance(old, list) else ())
        return [dict(value.changed).get(at, item) for at, item in items]
    numbers = (value,) if isinstance(value, int) else value
    if data := dense(old):
        return IntegerTensor(data.type, numbers)
    if len(numbers) == 1 and (isinstance(old, int) or isinstance(value, int)):
        return numbers[0]
    if isinstance(old, list) and old:
        notation = Notation("list", in_pairs=isinstance(old[0], list))
    else:
        notation = spelling_of(op).notation(op, change.name)
    if notation.in_pairs:
        return [list[Attribute](pair) for pair in zip(numbers[::2], numbers[1::2])]
    if notation.container == "dense":
        return IntegerTensor(Type("tensor", (len(numbers),), notation.element), numbers)
    return list[Attribute](numbers)


def _grown_alike(shape: Shape, pad: Op, padded: Shape) -> Shape:
    """The op's input after its pad has changed. A reshape between them splits the channels, or
    adds or drops axes of size 1."""
    before = pad.result_types[0].shape or ()
    if [n for n in before if n != 1] == [n for n in shape if n != 1] and len(shape) != len(
        before
    ) + 1:
        sizes = (new for old, new in zip(before, padded) if old != 1)
        return tuple(1 if size == 1 else next(sizes) for size in shape)
    extra = len(shape) - len(before)
    channels_last = shape[: -1 - extra] == before[:-1]
    grown = list(shape)
    for at, (old, new) in enumerate(zip(before, padded)):
        if old != new:
            grown[at if channels_last else at + extra] = new
    return tuple(grown)


class IntegerTensor(NamedTuple):
    """The `Dense` data of a changed attribute."""

    type: Type
    values: tuple[int, ...]
    is_splat: bool = False

    def numbers(self) -> Sequence[int]:
        return self.values

    def raw(self) -> None:
        return None
