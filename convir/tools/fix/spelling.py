"""New text for a type or an attribute, in the style of the text that it replaces."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod

from convir.checking.edits import numbers_in
from convir.frontends.common.spelling import Items, Notation, Setting
from convir.frontends.registry import spelling_of
from convir.readers.attributes import dense
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.module import TextOp
from convir.readers.mlir.numbers import pack
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Opaque, Span
from convir.shapes.findings import show_shape, show_size
from convir.shapes.layout import Shape
from convir.shapes.ops.folding import Numbers
from convir.tools.fix.patch import Patch, Refusal

_CROSSED_SIZES = re.compile(r"(?:tensor|memref)\s*<\s*((?:(?:\d+|\?)\s*x\s*)*)")
_LISTED_SIZES = re.compile(r"![\w.]+\s*<\s*\[([^\]]*)\]")
_INTEGER = re.compile(r"//[^\n]*|(?<![\w.%#])(-?(?:0x[0-9a-fA-F]+|\d+))(?![\w.])")
_DENSE = re.compile(r"dense\s*<(.*?)>\s*:", re.DOTALL)


def retype(patch: Patch, op: TextOp, span: Span, shape: Shape) -> None:
    """An alias may serve other values, so its use is replaced and its definition is kept."""
    type_ = read_type(span, op.module.definitions)
    if type_.shape in (None, shape):
        return
    written = patch.text.string(*span)
    if sizes := _LISTED_SIZES.match(type_.text):
        new = (", " if ", " in sizes[1] else ",").join(map(show_size, shape))
    elif (sizes := _CROSSED_SIZES.match(type_.text)) and "strided" not in type_.text:
        new = "".join(f"{show_size(size)}x" for size in shape)
    else:
        raise Refusal(op, "has a type that holds more than sizes to change")
    if written == type_.text:
        patch.replace(op, (span[0] + sizes.start(1), span[0] + sizes.end(1)), new)
    else:
        patch.replace(op, span, type_.text[: sizes.start(1)] + new + type_.text[sizes.end(1) :])


def retype_constant(patch: Patch, op: TextOp, span: Span, shape: Shape) -> None:
    """Gives a `dense` attribute another shape. Its values stay, and keep their order."""
    cursor = Cursor(patch.text, *span)
    keyword = cursor.token()
    if cursor.peek() != b"<":
        raise Refusal(op, "has its data behind an alias")
    body = cursor.inside(cursor.group())
    if keyword == b"dense" and body.peek() == b"[":
        literals = re.findall(r"[^\s,\[\]]+", patch.text.string(body.at, body.end))
        patch.replace(op, (body.at, body.end), nested(literals, shape))
    if cursor.accept(b":"):
        retype(patch, op, cursor.type(), shape)


def nested(literals: Sequence[object], shape: Shape) -> str:
    items = [str(literal) for literal in literals]
    for size in reversed(shape):
        step = size or 1
        items = [f"[{', '.join(items[at : at + step])}]" for at in range(0, len(items), step)]
    return items[0] if items else ""


def set_attribute(patch: Patch, op: TextOp, name: str, value: Setting | None) -> None:
    entry = op.parts.attributes.get(name)
    if own := spelling_of(op).inline_edit(op, name, numbers_in(value) or ()):
        patch.replace(op, *own)
    elif value is None:
        if entry and entry.whole:
            _remove_entry(patch, op, entry.whole)
    elif isinstance(value, Items):
        _set_items(patch, op, name, value)
    elif entry is None:
        _add_attribute(patch, op, name, value)
    elif entry.value is None:
        raise Refusal(op, f"does not spell out its '{name}'")
    else:
        old = patch.text.string(*_unaliased(op, entry.value))
        patch.replace(op, entry.value, _respelt(op, name, old, value))


def _set_items(patch: Patch, op: TextOp, name: str, items: Items) -> None:
    """An alias may serve other ops, so its use is replaced: an item's, the list's, or that of
    the dictionary around it."""
    text, own = patch.text, op.parts.attributes[name].value
    use = own or op.parts.literals[0]
    whole = listed = _unaliased(op, use)
    if own is None:
        entries = Cursor(text, whole[0] + 1, whole[1] - 1)
        for _ in entries.separated():
            start, end = entries.items_until_comma()
            if key := re.match(rb'"?%b"?\s*=\s*' % name.encode(), text.data[start:end]):
                listed = start + key.end(), end
    defined = _unaliased(op, listed)
    cursor, changed = Cursor(text, defined[0] + 1, defined[1] - 1), Patch(text)
    spans = [cursor.items_until_comma() for _ in cursor.separated()]
    for at, new in items.changed:
        changed.replace(op, spans[at], f"{new.name}<{new.body}>")
    before, after = text.data[whole[0] : listed[0]], text.data[listed[1] : whole[1]]
    patch.replace(op, use, before + changed.apply(defined) + after)


def set_data(patch: Patch, op: TextOp, name: str, numbers: Numbers) -> None:
    """Of a constant op. Data in a resource, which others may share, moves into the op."""
    span, data = op.attribute_span(name), dense(op.attributes[name])
    if span is None or None in numbers:
        raise Refusal(op, f"does not spell out its '{name}'")
    old = patch.text.string(*_unaliased(op, span))
    element = data.type.element if data else op.result_types[0].element
    is_float = isinstance(op.attributes[name], float) or "f" in (element or "")
    literals = [_float(n or 0, element) if is_float else int(n or 0) for n in numbers]
    if data is None:
        patch.replace(op, span, re.sub(r"^[^\s:]+", str(literals[0]), old))
        return
    is_splat = len(set(literals)) == 1 and "[" not in old[: old.index(">")]
    shape = data.type.shape or ()
    body = str(literals[0]) if is_splat else nested(literals, shape)
    if old == patch.text.string(*span):  # Its type may change too.
        patch.replace(op, (span[0], span[0] + old.index(">") + 1), f"dense<{body}>")
    else:
        patch.replace(op, span, f"dense<{body}{old[old.index('>') :]}")


def _float(number: float, element: str | None) -> str:
    """MLIR's short form, if that says the same."""
    short, element = f"{number:.6e}", element if element in ("f16", "bf16", "f32") else "f64"
    is_same = pack([float(short)], element) == pack([number], element)
    return short if is_same else f"{number:.{16 if element == 'f64' else 8}e}"


def _unaliased(op: TextOp, span: Span) -> Span:
    text, definitions = op.module.text, op.module.definitions
    while alias := definitions.alias(text.data[span[0] : span[1]], span[0]):
        span = alias.value
    return span


def _respelt(op: TextOp, name: str, old: str, value: Setting) -> str:
    assert not isinstance(value, Items), "they are set one by one"
    if isinstance(value, Opaque):
        # Custom syntax may show only the body.
        bare = isinstance(op.attributes.get(name), Opaque) and not old.startswith("#")
        return value.body if bare else f"#{value.name}<{value.body}>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f'"{value}"'
    value = (value,) if isinstance(value, int) else value
    if "%" in old:  # Custom syntax has operands for the open sizes.
        value = tuple(number for number in value if number >= 0)
    if body := _DENSE.match(old):
        data = dense(op.attributes.get(name))
        shape = data.type.shape if data else None
        new = None if '"' in body[1] else _with_integers(body[1], value)
        if shape is None or prod(size or 0 for size in shape) != len(value):
            raise Refusal(op, f"needs another number of values in its '{name}'")
        if new is None:
            new = str(value[0]) if len(set(value)) == 1 else nested(value, shape)
        return old[: body.start(1)] + new + old[body.end(1) :]
    if (same_length := _with_integers(old, value)) is not None:
        return same_length
    element = re.search(r"\b[su]?i\d+\b", old)
    if old.startswith("["):
        return _new_list(value, Notation("typed list", element[0]) if element else Notation("list"))
    return _new_list(value, Notation("array", element[0].lstrip("su") if element else "i64"))


def _with_integers(old: str, numbers: Sequence[int]) -> str | None:
    """The same text around other numbers, if it has as many."""
    literals = [found for found in _INTEGER.finditer(old) if found[1]]
    if len(literals) != len(numbers):
        return None
    for found, number in reversed(list(zip(literals, numbers))):
        if int(found[1], 16 if "x" in found[1] else 10) != number:
            old = f"{old[: found.start()]}{number}{old[found.end() :]}"
    return old


def _add_attribute(patch: Patch, op: TextOp, name: str, value: Setting) -> None:
    parts, spelling = op.parts, spelling_of(op)
    braces, notation, numbers = parts.dictionary, spelling.notation(op, name), numbers_in(value)
    if numbers and parts.nested_dictionary and name in spelling.keywords:
        braces = parts.nested_dictionary
        entry = f"{spelling.keywords[name]} = {nested(numbers, _shape(numbers, notation))}"
    elif not numbers:
        entry = f"{notation.prefix}{name} = {_respelt(op, name, '#', value)}"
    elif isinstance(value, int):
        entry = f"{notation.prefix}{name} = {value} : {notation.element}"
    else:
        entry = f"{notation.prefix}{name} = {_new_list(numbers, notation)}"
    if braces is None:
        cursor = Cursor(patch.text, op.name_start, parts.cursor.end, parts.cursor.ends)
        while cursor.peek_token() not in (b":", b"ins", b""):
            cursor.item()
        patch.add_entry(cursor.last, entry, opener=" {", closer="}")
        return
    inside = Cursor(patch.text, braces[0] + 1, braces[1] - 1)
    is_empty = inside.done
    while not inside.done:
        inside.item()
    patch.add_entry(inside.last, entry, opener="" if is_empty else ", ")


def _new_list(numbers: Sequence[int], notation: Notation) -> str:
    container, element, shape = notation.container, notation.element, _shape(numbers, notation)
    if container == "array":
        items = ", ".join(map(str, numbers))
        return f"array<{element}: {items}>" if items else f"array<{element}>"
    if container == "dense":
        return f"dense<{nested(numbers, shape)}> : tensor<{show_shape(shape)}x{element}>"
    suffix = f" : {element}" if container == "typed list" else ""
    return f"[{', '.join(f'{number}{suffix}' for number in numbers)}]"


def _shape(numbers: Sequence[int], notation: Notation) -> Shape:
    return (len(numbers) // 2, 2) if notation.in_pairs else (len(numbers),)


def _remove_entry(patch: Patch, op: TextOp, entry: Span) -> None:
    start, end = entry
    following = Cursor(patch.text, end, op.span[1])
    if following.accept(b","):
        end = following.at
    elif comma := re.search(rb",\s*\Z", patch.text.data[op.start : start]):
        start = op.start + comma.start()
    patch.replace(op, (start, end), "")
