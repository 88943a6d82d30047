"""Where a dialect writes each number of a window.

One table of fields serves to read an op, to speak of it in its dialect's own names and order, and
to write an edit back.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from convir.readers.attributes import integers
from convir.readers.protocol import Op
from convir.shapes.conv import Conv, PaddingMode
from convir.shapes.findings import Finding, show_choices
from convir.shapes.layout import Layout, Shape, Size

Quantity: TypeAlias = Literal[
    "stride",
    "dilation",
    "low",
    "high",
    "padding",
    "input_dilation",
    "output_padding",
    "reversed",
    "kernel",
    "requested",
    "groups",
    "batch_groups",
]
"""A part of a `Window` or a `Conv`. `padding` is `low` and `high` at once."""


class Cell(NamedTuple):
    """What one number of a field means."""

    quantity: Quantity
    axis: int | None = None
    """None for every spatial axis, and for the group counts."""


Form: TypeAlias = tuple[Cell | int | None, ...]
"""One way to write a field. An int must stand there; None is a number that means nothing here."""


class Field(NamedTuple):
    """An attribute, or a constant operand, that holds numbers."""

    name: str
    forms: tuple[Form, ...]
    """Of different lengths, the fullest first."""
    required: bool = False
    sign: int = 1
    """-1 where the dialect's number has the opposite sense, as TOSA's `out_pad`."""
    operand: int | None = None
    """The operand that holds the numbers, if no attribute does."""
    owner: Op | None = None
    """The op that has the attribute, if it is another, as the `tensor.pad` before a linalg op."""

    @property
    def quantities(self) -> set[Quantity]:
        return {cell.quantity for cell in self.forms[0] if isinstance(cell, Cell)}

    @property
    def pads(self) -> bool:
        return not self.quantities.isdisjoint(("low", "high", "padding"))

    @property
    def is_count(self) -> bool:
        """It holds a number, and not a list of one."""
        return not self.quantities.isdisjoint(("groups", "batch_groups"))


class ModeField(NamedTuple):
    """An attribute, or a constant operand, that names the padding mode."""

    name: str
    words: Mapping[str, PaddingMode]
    required: bool = False
    operand: int | None = None


def per_axis(quantity: Quantity, rank: int) -> Form:
    return tuple(Cell(quantity, axis) for axis in range(rank))


def for_all_axes(quantity: Quantity) -> Form:
    return (Cell(quantity),)


def padding_pairs(rank: int) -> Form:
    """top, bottom, left, right"""
    return tuple(Cell(side, axis) for axis in range(rank) for side in ("low", "high"))


def padding_lows_first(rank: int) -> Form:
    """top, left, bottom, right"""
    return per_axis("low", rank) + per_axis("high", rank)


def over_layout(layout: Layout, neutral: int, *quantities: Quantity) -> Form:
    """These quantities for each axis of a tensor, with `neutral` on its batch and channels."""
    return tuple(
        Cell(quantity, int(label)) if label.isdigit() else neutral
        for label in layout.axes
        for quantity in quantities
    )


def read_fields(
    op: Op, conv: Conv, fields: Sequence[Field | ModeField], findings: list[Finding]
) -> Conv:
    """Fills `conv` from the op's attributes. The frontend itself fills what an operand holds.

    What a missing or malformed field would have given becomes unknown, so the other rules still
    run, and report nothing that follows from it.
    """
    for field in fields:
        owner = field.owner if isinstance(field, Field) and field.owner else op
        if field.operand is not None:
            continue
        attribute = owner.attributes.get(field.name)
        if attribute is None:
            if field.required:
                findings.append(Finding("attribute-missing", f"needs the attribute '{field.name}'"))
                conv = _forget(conv, field)
        elif isinstance(field, ModeField):
            conv = fill_mode(conv, field, attribute, findings)
        elif (numbers := integers(attribute)) is not None:
            conv = fill(conv, field, numbers, findings)
        else:
            message = f"needs integers in '{field.name}'"
            findings.append(Finding("attribute-value", message, subject=field.name))
            conv = _forget(conv, field)
    return conv


def fill(conv: Conv, field: Field, numbers: Sequence[Size] | None, findings: list[Finding]) -> Conv:
    """Puts a field's numbers into `conv`. None stands for what is not constant."""
    if numbers is None:
        return _forget(conv, field)
    form = next((form for form in field.forms if len(form) == len(numbers)), None)
    if form is None:
        lengths = show_choices(sorted({len(form) for form in field.forms}))
        message = f"has {len(numbers)} values in '{field.name}', but needs {lengths}"
        findings.append(Finding("attribute-length", message))
        return _forget(conv, field)
    for at, (cell, number) in enumerate(zip(form, numbers)):
        if isinstance(cell, Cell):
            conv = _with_cell(conv, cell, None if number is None else number * field.sign)
        elif cell is not None and number is not None and number != cell:
            message = f"has {number} at index {at} of '{field.name}', where only {cell} may stand"
            findings.append(Finding("attribute-range", message, subject=field.name))
    return conv


def fill_mode(conv: Conv, field: ModeField, word: object, findings: list[Finding]) -> Conv:
    if isinstance(word, str) and word in field.words:
        return conv._replace(padding=field.words[word])
    choices = show_choices(f'"{word}"' for word in field.words)
    found = f", not {word[:40]!a}" if isinstance(word, str) else ""
    findings.append(Finding("attribute-value", f"needs {choices} in '{field.name}'{found}"))
    return _forget(conv, field)


def numbers_of(conv: Conv, field: Field, form: Form, kept: Sequence[Size] = ()) -> list[Size]:
    """`conv` in one form of a field, with None for what that form cannot say."""
    numbers: list[Size] = []
    for at, cell in enumerate(form):
        if isinstance(cell, Cell):
            first, *others = _cell_values(conv, cell) or {None}
            numbers.append(None if others or first is None else first * field.sign)
        else:
            numbers.append(kept[at] if cell is None and len(kept) == len(form) else cell)
    return numbers


def _cell_values(conv: Conv, cell: Cell) -> set[Size]:
    quantity, rank = cell.quantity, len(conv.windows)
    if quantity in ("groups", "batch_groups"):
        return {getattr(conv, quantity)}
    axes = range(rank) if cell.axis is None else (cell.axis,)
    if quantity in ("kernel", "requested"):
        sizes: Shape = getattr(conv, quantity) or (None,) * rank
        return {sizes[axis] for axis in axes}
    parts = ("low", "high") if quantity == "padding" else (quantity,)
    return {getattr(conv.windows[axis], part) for axis in axes for part in parts}


def _forget(conv: Conv, field: Field | ModeField) -> Conv:
    if isinstance(field, ModeField):
        return _with_cell(conv._replace(padding="EXPLICIT"), Cell("padding"), None)
    for cell in field.forms[0]:
        if isinstance(cell, Cell):
            conv = _with_cell(conv, cell, None)
    return conv


def _with_cell(conv: Conv, cell: Cell, number: Size) -> Conv:
    quantity, rank = cell.quantity, len(conv.windows)
    if quantity == "groups":
        return conv._replace(groups=number)
    if quantity == "batch_groups":
        return conv if number is None else conv._replace(batch_groups=number)
    axes = range(rank) if cell.axis is None else (cell.axis,)
    if quantity in ("kernel", "requested"):
        old = (conv.kernel if quantity == "kernel" else conv.requested) or (None,) * rank
        new = tuple(number if axis in axes else size for axis, size in enumerate(old))
        return conv._replace(kernel=new) if quantity == "kernel" else conv._replace(requested=new)
    windows = list(conv.windows)
    for axis in axes:
        if quantity == "padding":
            windows[axis] = windows[axis]._replace(low=number, high=number)
        elif quantity == "reversed":
            windows[axis] = windows[axis]._replace(reversed=bool(number))
        elif getattr(windows[axis], quantity) != number:
            windows[axis] = windows[axis]._replace(**{quantity: number})
    return conv._replace(windows=tuple(windows))
