"""Holds each use of a value against its definition, and returns and calls against signatures."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from convir.frontends.common.table import Row
from convir.frontends.registry import find_syntax
from convir.readers.protocol import DATA_KINDS, Module, Op, Type, Value
from convir.shapes.findings import Finding, counted
from convir.shapes.layout import agree

CODE = "type-mismatch"

_LONGEST_TYPE = 100


class Expectation(NamedTuple):
    """What a signature says of one value."""

    value: Value
    written: Type
    expected: Type
    subject: tuple[Op, str, int]
    """The same wherever that place of the signature is held against something."""
    wording: str
    """With `{}` for the written type, and then for the expected one."""


def differ(first: Type, second: Type, exactly: bool = True) -> bool:
    """Unless `exactly`, an unknown size fits any. Encodings and layouts are never compared, since
    one may have many spellings."""
    if first == second or not (_is_told(first) and _is_told(second)):
        return False
    if first.kind != second.kind:
        return True
    if first.kind not in DATA_KINDS and (first.element is None or second.element is None):
        return _name(first.text) != _name(second.text)
    if first.element and second.element and _element(first) != _element(second):
        return True
    if exactly:
        return first.shape != second.shape
    return (
        first.shape is not None
        and second.shape is not None
        and not agree(first.shape, second.shape)
    )


def wrong_use(value: Value, written: Type, defined: Type) -> Finding:
    name = ascii(value.name[:60])[1:-1]
    message = f"uses {name} as {_shown(written)}, but it is {_shown(defined)}"
    producer = value.producer
    line = producer and producer.position.line
    if producer is None or line is None:
        return Finding(CODE, message)
    return Finding(CODE, message, (f"'{producer.name}' defines it on line {line}",))


def unmet(expectation: Expectation) -> Finding:
    _, written, expected, _, wording = expectation
    return Finding(CODE, wording.format(_shown(written), _shown(expected)))


def expectations(op: Op, row: Row, module: Module) -> Iterator[Expectation | Finding]:
    """Of a return or a call. A finding says that the counts differ."""
    if row.role == "return":
        function = op.parent
        if function and (signature := _signature(function)):
            wording = "returns {}, but its function's signature says {}"
            yield from _paired(op, "operand", signature[1], (function, "result"), wording)
        return
    from convir.readers.entry import symbols_of

    symbols = symbols_of(module)
    found = symbols.named_by(op)
    if len(found) == 1 and (signature := _signature(found[0])):
        name = ascii(str(symbols.reference(op))[:60])[1:-1].replace("{", "{{").replace("}", "}}")
        wording = f"passes {{}}, but @{name} takes {{}}"
        yield from _paired(op, "operand", signature[0], (found[0], "argument"), wording)
        wording = f"declares {{}}, but @{name} returns {{}}"
        yield from _paired(op, "result", signature[1], (found[0], "result"), wording)


def yield_expectations(op: Op) -> Iterator[Expectation | Finding]:
    """Of the last op of a branch or a loop."""
    holders = find_syntax(op.name).yields.get(op.name)
    if holders and (parent := op.parent) and parent.name in holders and parent.results:
        wording = f"yields {{}}, but '{parent.name}' declares {{}}"
        yield from _paired(op, "operand", parent.result_types, (parent, "result"), wording)


def entry_expectations(function: Op) -> Iterator[Expectation | Finding]:
    """Generic syntax has the arguments' types twice."""
    arguments, signature = function.arguments, _signature(function)
    if arguments and signature:
        types = [value.type or Type("other") for value in arguments]
        wording = "has an argument of {}, but its signature says {}"
        place = (function, "argument")
        yield from _expected(arguments, types, "argument", signature[0], place, wording)


def _signature(function: Op) -> tuple[Sequence[Type], Sequence[Type]] | None:
    """Another dialect's function may wrap its results, as an asynchronous one does."""
    return function.signature if function.name in find_syntax(function.name).functions else None


def _paired(
    op: Op, noun: str, expected: Sequence[Type], place: tuple[Op, str], wording: str
) -> Iterator[Expectation | Finding]:
    own = (op.operands, op.operand_types) if noun == "operand" else (op.results, op.result_types)
    return _expected(*own, noun, expected, place, wording)


def _expected(
    values: Sequence[Value],
    types: Sequence[Type],
    noun: str,
    expected: Sequence[Type],
    place: tuple[Op, str],
    wording: str,
) -> Iterator[Expectation | Finding]:
    if len(types) != len(expected):
        message = f"has {counted(len(types), noun)}, but the signature says {len(expected)}"
        yield Finding(CODE, message)
        return
    for at, (value, written, wanted) in enumerate(zip(values, types, expected)):
        which = f", in {noun} {at}" if len(types) > 1 else ""
        yield Expectation(value, written, wanted, (*place, at), wording + which)


def _is_told(type_: Type) -> bool:
    return type_.kind != "other" or bool(type_.text)


def _element(type_: Type) -> Hashable:
    return _name(type_.element or ""), type_.quantization


def _name(spelling: str) -> str:
    """What is in a dialect's angle brackets may be written in several ways."""
    return spelling.partition("<")[0].partition("(")[0].strip()


def _shown(type_: Type) -> str:
    text = " ".join(type_.text[: 2 * _LONGEST_TYPE].split())
    return text if len(text) <= _LONGEST_TYPE else f"{text[:_LONGEST_TYPE]}…"
