"""An op's likely causes, in its dialect's own names and order, each with the edit that cures it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from convir.checking.edits import (
    Edit,
    Reshape,
    edited,
    find_edit,
    layout_changes,
    written_numbers,
)
from convir.frontends.common.fields import Cell, Field, ModeField, numbers_of
from convir.frontends.common.reading import Reading, WindowReader
from convir.frontends.common.spelling import Items
from convir.frontends.registry import spelling_of
from convir.readers.attributes import integers, named_integers
from convir.readers.protocol import Op, Opaque
from convir.shapes.causes.bookkeeping import leak, type_copied, unknown_size
from convir.shapes.causes.search import search, search_bias
from convir.shapes.causes.variant import Side, Variant
from convir.shapes.conv import Conv
from convir.shapes.findings import Cause, Finding, show_shape
from convir.shapes.layout import Layout, Shape, Size
from convir.shapes.rules import judge

# The faults that a variant cures, the most telling first: that one carries the causes.
_SHAPE_CODES = (
    "padding-conflict",
    "channels",
    "groups",
    "batch",
    "result-shape",
    "result-too-small",
    "stride-remainder",
    "window-size",
    "kernel-shape",
    "attribute-range",
    "rank",
)
_BIAS_CODES = ("bias-shape",)
# The rules that a size breaks if it is negative, in an attribute that is no part of the window.
_SIZE_CODES = ("attribute-range", "channels", "depth-multiplier", "result-shape")


class Explanation(NamedTuple):
    variant: Variant
    cause: Cause
    edit: Edit | None
    """None if the dialect has no way to write the variant."""


def explain(
    op: Op, reader: WindowReader, reading: Reading, findings: Sequence[Finding]
) -> Iterator[tuple[int, Iterator[Explanation]]]:
    """For each separate fault, the index of its finding and its explanations, best first."""
    conv = reading.conv
    if conv is None:
        return

    def explanations(variants: Sequence[Variant], cured: tuple[str, ...]) -> Iterator[Explanation]:
        for variant in variants:
            edit = None
            if variant.writable:
                edit = find_edit(op, reader, reading, variant.conv, frozenset(cured))
            yield Explanation(variant, Cause(variant.id, _say(op, reading, variant, edit)), edit)

    # A fault in a gradient op's own results comes with its causes, and is not the forward op's.
    codes = ["" if f.code == "result-shape" and f.subject else f.code for f in findings]
    if leaks := _leaks(op, reading, conv, findings):
        for at, variant in leaks.items():
            yield at, explanations((variant,), _SHAPE_CODES)
    elif shape_codes := [code for code in _SHAPE_CODES if code in codes]:
        if "stride-remainder" in codes:  # It may be a mere warning, on an op read as rounding down.
            conv = conv._replace(rounding="exact")
        variants = _in_other_data_layout(op, reader, conv) or search(
            conv, _order(op, reading), bool(_fields_of(reading, "batch_groups"))
        )
        if not _fields_of(reading, "stride"):  # Without a list, no order of one is mistaken.
            variants = [v._replace(cost=v.cost + 1.5 * _lists_strides(v)) for v in variants]
        copied = type_copied(conv, _operand_shapes(op, reading, conv))
        variants = sorted((*variants, *copied), key=lambda variant: variant.cost)
        first = next(at for at, code in enumerate(codes) if code in shape_codes[:2])
        yield first, explanations(variants, _SHAPE_CODES)
    if "bias-shape" in codes:
        yield codes.index("bias-shape"), explanations(search_bias(conv), _BIAS_CODES)


def show_edit(op: Op, edit: Edit) -> str:
    """ "pad = [1, 1, 2, 2] and stride = [2, 2]"."""
    parts: list[str] = []
    for part in edit:
        if isinstance(part, Reshape):
            parts.append(f"a {part.role} of {show_shape(part.shape)}")
        elif part.value is None:
            parts.append(f"no {part.name}")
        else:
            parts.append(_setting(op, part.name, part.owner, part.value))
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def _lists_strides(variant: Variant) -> bool:
    return variant.id == "axis-order" and "{stride}" in variant.story


def _leaks(op: Op, reading: Reading, conv: Conv, findings: Sequence[Finding]) -> dict[int, Variant]:
    """The numbers that come from an unknown size, by the index of the finding that each causes."""
    leaks: dict[int, Variant] = {}
    for variant in unknown_size(conv):
        ended = set(judge(conv).findings) - set(judge(variant.conv).findings)
        for at in [at for at, finding in enumerate(findings) if finding in ended][:1]:
            leaks[at] = variant
    for at, finding in enumerate(findings):
        names = (
            set(re.findall(r"\w+", finding.message)) if finding.code in _SIZE_CODES else set[str]()
        )
        for name, numbers in _size_settings(op, reading, names):
            if any(number is not None and number < 0 for number in numbers):
                leaks.setdefault(at, leak(f"'{name}' has a negative number", conv, writable=False))
    return leaks


def _size_settings(
    op: Op, reading: Reading, names: set[str]
) -> Iterator[tuple[str, Sequence[Size]]]:
    """Of these names, what asks for a size or repeats one. A `Conv` keeps no negative one."""
    for field in _fields_of(reading, "requested"):
        if field.name in names:
            yield field.name, written_numbers(op, field) or ()
    for name in sorted(names - {field.name for field in reading.fields}):
        attribute = op.attributes.get(name)
        yield name, integers(attribute) or sum(named_integers(attribute).values(), ())


def _operand_shapes(op: Op, reading: Reading, conv: Conv) -> dict[str, Shape | None]:
    """A destination has the result's type by right."""
    shapes: dict[str, Shape | None] = {
        role: op.operand_types[at].shape for role, at in reading.operands.items()
    }
    shapes.pop("destination", None)
    if any(isinstance(field, Field) and field.owner for field in reading.fields):
        shapes["unpadded input"] = conv.input
    return shapes


def _in_other_data_layout(op: Op, reader: WindowReader, conv: Conv) -> list[Variant]:
    """Where an op lists its strides in the data's order, they may be meant for the other too."""
    if conv.input_layout.blocks:
        return []
    rank = len(conv.windows)
    last = Layout.channels_last(rank)
    layout = Layout.channels_first(rank) if conv.input_layout == last else last
    edit = layout_changes(op, conv, conv._replace(input_layout=layout, result_layout=layout))
    if not edit:
        return []
    other = reader.read(edited(op, edit))
    if other.conv is None or other.findings or other.conv.windows == conv.windows:
        return []
    judgement = judge(other.conv)
    if judgement.findings or not judgement.compared:
        return []
    story = f"the data and the attributes are {layout}, not {conv.input_layout}"
    return [Variant("data-layout", 0, story, other.conv)]


def _order(op: Op, reading: Reading) -> tuple[Side, ...] | None:
    """The order in which one field of the op lists every side."""
    for field in _fields_of(reading, "padding"):
        written = written_numbers(op, field) or ()
        form = next((form for form in field.forms if len(form) == len(written)), ())
        sides: list[Side] = [
            (cell.quantity, cell.axis)
            for cell in form
            if isinstance(cell, Cell)
            and (cell.quantity == "low" or cell.quantity == "high")
            and cell.axis is not None
        ]
        if reading.conv and len(sides) == 2 * len(reading.conv.windows):
            return tuple(sides)
    return None


def _say(op: Op, reading: Reading, variant: Variant, edit: Edit | None) -> str:
    story = re.sub(r"\{(\w+)\}", lambda name: _mention(op, reading, name[1]), variant.story)
    declared = variant.conv.result
    sized = variant.id != "bias-layout" and declared is not None and any(declared[1:])
    whose = f"{variant.conv.result_operand}'s" if variant.conv.result_operand else "declared"
    lead = f"the {whose} shape follows" if sized else "the op is valid"
    text = story if variant.is_sentence else f"{lead} if {story}"
    return f"{text}; the op is right with {show_edit(op, edit)}" if edit else text


def _mention(op: Op, reading: Reading, quantity: str) -> str:
    """A quantity as the op writes it, as in "pad = [0, 1, 0, 1]"."""
    conv = reading.conv
    if conv is None:
        return f"the {quantity}"
    if quantity == "mode":
        for mode in reading.fields:
            if isinstance(mode, ModeField):
                words = [word for word, meaning in mode.words.items() if meaning == conv.padding]
                return _setting(op, mode.name, None, words[0] if words else conv.padding)
        return f"{conv.padding} padding"
    settings: list[str] = []
    for field in _fields_of(reading, quantity):
        numbers = written_numbers(op, field) or tuple(numbers_of(conv, field, field.forms[0]))
        named = op.attributes.get(field.name)
        value = named if isinstance(named, Opaque) else numbers
        settings.append(_setting(op, field.name, field.owner, value, field.is_count))
    if len(settings) > 1:
        return f"({', '.join(settings)})"
    if settings:
        return settings[0]
    if quantity == "kernel":
        return f"the {show_shape(conv.kernel_sizes)} kernel"
    return "the group count" if quantity == "groups" else f"the {quantity.replace('_', ' ')}"


def _fields_of(reading: Reading, quantity: str) -> list[Field]:
    fields = (field for field in reading.fields if isinstance(field, Field))
    return [f for f in fields if (f.pads if quantity == "padding" else quantity in f.quantities)]


def _setting(
    op: Op,
    name: str,
    owner: Op | None,
    value: tuple[Size, ...] | int | str | Opaque | Items,
    is_count: bool = False,
) -> str:
    if isinstance(value, Items):
        items = (f"{name}[{at}] = {new.name}<{new.body}>" for at, new in value.changed)
        return ", ".join(items)
    old = (owner or op).attributes.get(name)
    if isinstance(value, Opaque):
        text = f"<{' '.join(value.body.split())[:200]}>"
    elif isinstance(value, int):
        text = str(value).lower()
    elif isinstance(value, str):
        text = f'"{value}"'
    else:
        text = ", ".join("?" if number is None else str(number) for number in value)
        scalar = len(value) == 1 and (is_count or isinstance(old, int))
        text = text if scalar else f"[{text}]"
    if owner is not None:
        return f"{owner.name}'s {spelling_of(owner).keywords.get(name, name)}{text}"
    return f"{name} = {text}"
