"""The shapes that the user gives, and the inputs of the entry function that they name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

from convir._errors import ConvirError, Place
from convir.readers.protocol import DATA_KINDS, Op, Value
from convir.shapes.findings import counted, show_shape
from convir.shapes.layout import Shape, agree

_LARGEST_SIZE, _HIGHEST_RANK, _MOST_LISTED = (1 << 62) - 1, 64, 8


def parsed_shapes(arguments: Iterable[str]) -> dict[str, Shape]:
    """Of `--input-shape NAME=1x3x?x196`. A name may hold `=` itself."""
    shapes: dict[str, Shape] = {}
    for argument in arguments:
        name, _, text = argument.rpartition("=")
        words = re.split("[x,]", text) if text else []
        if not name or not all(re.fullmatch(r"\?|[0-9]{1,19}", word) for word in words):
            example = "NAME=SIZES, such as input0=1x3x224x224"
            raise ConvirError(f"--input-shape needs {example}, not {argument[:80]!a}")
        if name in shapes:
            raise ConvirError(f"--input-shape names {name[:80]!a} twice")
        shapes[name] = tuple(None if word == "?" else int(word) for word in words)
    return valid_shapes(shapes)


def valid_shapes(shapes: Mapping[str, Sequence[Any]]) -> dict[str, Shape]:
    """None leaves a size open."""
    try:
        found = {
            str(name): tuple(None if size is None else index(size) for size in shape)
            for name, shape in shapes.items()
        }
    except (TypeError, AttributeError):
        raise ConvirError("input_shapes must map names to sequences of integers") from None
    for name, shape in found.items():
        if len(shape) > _HIGHEST_RANK:
            raise ConvirError(f"the shape of {name[:80]!a} has more than {_HIGHEST_RANK} axes")
        if any(size is not None and not 0 < size <= _LARGEST_SIZE for size in shape):
            raise ConvirError(f"each size of {name[:80]!a} must be from 1 to {_LARGEST_SIZE}")
    return found


def inputs_of(function: Op) -> list[Value]:
    """A device or an absent operand is no input."""
    return [value for value in function.arguments if value.type and value.type.kind in DATA_KINDS]


def bound_shapes(function: Op, given: Mapping[str, Shape], file: str) -> dict[Value, Shape | None]:
    """Of every input, with the sizes that the user has given."""
    inputs, place = inputs_of(function), Place(file)
    shapes = {value: _declared(value) for value in inputs}
    by_name = {f"input{at}": value for at, value in enumerate(inputs)}
    by_name |= {value.name.removeprefix("%"): value for value in inputs}
    by_name |= {value.name: value for value in inputs}
    named: dict[Value, str] = {}
    for name, shape in given.items():
        shown = ascii(name[:80])
        if (value := by_name.get(name)) is None:
            raise ConvirError(f"no input is named {shown}; {_listed(inputs)}", place=place)
        if named.setdefault(value, shown) != shown:
            raise ConvirError(f"{named[value]} and {shown} are the same input", place=place)
        if (own := shapes[value]) is not None and not agree(own, shape):
            reason = _contradiction(own, shape)
            message = f"{shown} is {show_shape(own)}, so it cannot be {show_shape(shape)}: {reason}"
            raise ConvirError(message, place=place)
        shapes[value] = tuple(new or old for new, old in zip(shape, own or shape))
    return shapes


def _declared(value: Value) -> Shape | None:
    return value.type and (() if value.type.kind == "scalar" else value.type.shape)


def _contradiction(own: Shape, given: Shape) -> str:
    if len(own) != len(given):
        return f"its rank is {len(own)}, not {len(given)}"
    axis = next(at for at in range(len(own)) if not agree(own[at : at + 1], given[at : at + 1]))
    return f"axis {axis} is fixed at {own[axis]}"


def _listed(inputs: Sequence[Value]) -> str:
    names = [f"input{at} ({value.name[:60]!a})" for at, value in enumerate(inputs[:_MOST_LISTED])]
    listed = ", ".join([*names, "..."][: len(inputs)])
    return f"the entry function has {counted(len(inputs), 'input')}" + (listed and f": {listed}")
