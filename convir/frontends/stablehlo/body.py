"""What the body of a StableHLO or MHLO reduction does, and the rules for a `reduce_window`'s."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

from convir.readers.attributes import integers
from convir.readers.protocol import Op, Type
from convir.shapes.findings import Finding, counted, show_shape
from convir.shapes.layout import Shape, agree

_NUMBER = re.compile(r"u?i([0-9]{1,8})|[bt]?f[0-9]\w*|(complex)<.*")

Reduction: TypeAlias = Literal["max", "min", "sum"]
_REDUCTIONS: Mapping[str, Reduction] = {"maximum": "max", "minimum": "min", "add": "sum"}
_ON_TRUTH: Mapping[str, Reduction] = {**_REDUCTIONS, "add": "max", "or": "max", "and": "min"}


def reduction_of(op: Op) -> Reduction | None:
    """What the body does, if it is one such op on its two arguments."""
    if (name := _only_step(op)) is None:
        return None
    return (_ON_TRUTH if op.result_types[0].element == "i1" else _REDUCTIONS).get(name)


def combiner_of(op: Op) -> str | None:
    """Also a product, and an empty name for a body that gives its second argument."""
    if len(op.body) == 1 and len(op.arguments) == 2:
        return "" if [*op.body[0].operands] == [op.arguments[1]] else None
    return "product" if _only_step(op) == "multiply" else reduction_of(op)


def _only_step(op: Op) -> str | None:
    body = op.body
    name = None if body else op.attributes.get("applies")  # Custom syntax may only name it.
    if len(body) == 2 and len(op.arguments) == 2:
        step, terminator = body
        if set(step.operands) == set(op.arguments) and [*terminator.operands] == [*step.results]:
            name = step.name
    return name.partition(".")[2] if isinstance(name, str) and len(op.result_types) == 1 else None


def check_body(op: Op, count: int) -> Iterator[Finding]:
    """It takes an accumulator for each of the `count` inputs, then a value of each, and returns
    the accumulators. A reader that shows no body has nothing checked."""
    arguments = [argument.type for argument in op.arguments]
    if not arguments and not op.body:
        return
    if len(arguments) != 2 * count:
        message = f"has {counted(len(arguments), 'argument')} in its body, but needs {2 * count}"
        yield Finding("operand-count", message)
        return
    returns = [inner for inner in op.body if inner.name.endswith(".return")]
    returned = returns[-1].operand_types if returns else arguments[:count]
    if len(returned) != count:
        message = f"returns {counted(len(returned), 'value')} from its body, but needs {count}"
        yield Finding("operand-count", message)
        return
    for at in range(count):
        accumulator, value, outcome = arguments[at], arguments[count + at], returned[at]
        if accumulator is None or value is None or outcome is None:
            continue
        yield from _check_accumulator(op, at, accumulator)
        fits = _promotes(value, accumulator) and (
            outcome.element == accumulator.element or not (outcome.element or outcome.text)
        )
        if not fits or _shapes_differ(accumulator, value) or _shapes_differ(accumulator, outcome):
            first, second, third = (type_.text[:60] for type_ in (accumulator, value, outcome))
            message = f"has a body from {first} and {second} to {third}, but needs one type"
            yield Finding("element-type", message)


def _check_accumulator(op: Op, at: int, accumulator: Type) -> Iterator[Finding]:
    input_, initial = op.operand_types[at], op.operand_types[len(op.result_types) + at]
    result, shape = op.result_types[at], accumulator.shape
    window = integers(op.attributes.get("window_dimensions"))
    if _shapes_differ(initial, accumulator):
        message = (
            f"has an initial value of {show_shape(initial.shape)}, "
            f"but its body takes {show_shape(shape)}"
        )
        yield Finding("rank", message)
    elif shape and window is not None and not _is_part_of(shape, window):
        message = f"has a body that takes {show_shape(shape)}, but needs a scalar or window sizes"
        yield Finding("rank", message)
    if accumulator.element and result.element and accumulator.element != result.element:
        message = f"declares {result.element} elements, but its body computes {accumulator.element}"
        yield Finding("element-type", message)
    for role, type_ in (("input", input_), ("initial value", initial)):
        if not _promotes(type_, accumulator):
            message = (
                f"has {_element(type_)} in its {role}, "
                f"which its body's {_element(accumulator)} cannot hold"
            )
            yield Finding("element-type", message)
            break


def _shapes_differ(first: Type, second: Type) -> bool:
    return not (first.shape is None or second.shape is None or agree(first.shape, second.shape))


def _is_part_of(shape: Shape, window: Shape) -> bool:
    """Whether the window has these sizes, in this order."""
    rest = iter(window)
    return all(any(size in (None, own) for own in rest) for size in shape)


def _promotes(source: Type, target: Type) -> bool:
    """A float or complex number goes to any other, and an integer to one at least as wide."""
    first, second = (_NUMBER.fullmatch(type_.element or "") for type_ in (source, target))
    if first is None or second is None:
        return True
    expressed = {t.quantization.expressed if t.quantization else None for t in (source, target)}
    if first[1] and second[1]:
        return int(first[1]) <= int(second[1]) and len(expressed) == 1
    return first.groups() == second.groups()


def _element(type_: Type) -> str:
    suffix = f" quantised from {type_.quantization.expressed}" if type_.quantization else ""
    return f"{type_.element}{suffix}"
