"""The part of a module that is run, and the ops that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from convir._errors import ConvirError, Place, ReadError
from convir.frontends.registry import find_row
from convir.readers.entry import find_entry, nearest, signature_names, symbols_of
from convir.readers.mlir.symbols import Symbols
from convir.readers.protocol import Module, Op, Type, Value


class Part(NamedTuple):
    """As the user names it."""

    function: str | None = None
    until: str | None = None


class Cut(NamedTuple):
    """A function ends after this op, and gives this value."""

    last: Op | None
    value: Value


class Chosen:
    """Raises a ConvirError if the module has no such part."""

    def __init__(self, module: Module, part: Part) -> None:
        self.symbols: Symbols = symbols_of(module)
        self.entry, self.notes = find_entry(module, self.symbols, part.function)
        self.cuts: dict[str, Cut] = {}
        """By the prefix of a call's names: the entry function's, and those on the way down."""
        if part.until is not None:
            self.cuts = self._cuts(part.until, Place(module.file))

    def needed(self) -> set[Op | Value]:
        """The ops and values that the results may depend on, judged by the text alone."""
        found: set[Op | Value] = set()
        self._need(self.entry, "", None, found, {})
        return found

    def _cuts(self, name: str, place: Place) -> dict[str, Cut]:
        """A value of a called function is named as by `run --all`: `%call/%value`."""
        for spelling in (name, unquote(name)):
            if cuts := self._cuts_in(self.entry, "", spelling):
                return cuts
        names = [value.name for op in self.entry.body for value in op.results]
        reason = f"the function has no value named {name[:80]!a}{nearest(name, names)}"
        raise ConvirError(reason, place=place)

    def _cuts_in(self, function: Op, prefix: str, name: str) -> dict[str, Cut]:
        body = function.body
        values = [*function.arguments, *(value for op in body for value in op.results)]
        named = {op.position.node: op.results[0] for op in body if op.results and not prefix}
        named |= {value.name.removeprefix("%"): value for value in values}
        named |= {value.name: value for value in values}
        if not prefix:
            returned = [value for op in body if _role(op) == "return" for value in op.operands]
            outputs = zip(returned, signature_names(function)[1])
            named = {own: value for value, names in outputs for own in names} | named
            named = {f"output{at}": value for at, value in enumerate(returned)} | named
        if (value := named.get(name) or named.get(name.removeprefix("%"))) is not None:
            users = _sharing(value, body) if _is_mutable(value.type) else []
            return {prefix: Cut(users[-1] if users else value.producer, value)}
        first, _, rest = name.partition("/")
        call = named[first].producer if first in named else None
        if not (rest and call and (callee := self._callee(call))):
            return {}
        inner = self._cuts_in(callee, f"{prefix}{call.results[0].name}/", rest)
        return inner and {prefix: Cut(call, call.results[0]), **inner}

    def _callee(self, op: Op) -> Op | None:
        found = self.symbols.named_by(op) if _role(op) == "call" else []
        return found[0] if len(found) == 1 else None

    def _need(
        self,
        function: Op,
        prefix: str,
        results: tuple[int, ...] | None,
        found: set[Op | Value],
        known: dict[object, list[int] | None],
    ) -> list[int] | None:
        """Adds what these results need, and gives the arguments among it. None is all."""
        cut = self.cuts.get(prefix)
        key = function, results, cut
        if key in known:
            return known[key]
        known[key] = None  # For a recursive call.
        body, wanted = list(function.body), {cut.value} if cut else set[Value]()
        if cut:
            body = body[: body.index(cut.last) + 1] if cut.last in body else []
        views = _views(body) if cut else {}
        for op in reversed(body):
            asked = tuple(at for at, value in enumerate(op.results) if value in wanted)
            is_return = not cut and _role(op) == "return"
            shared = (name for value in _uses(op) for name in views.get(value, ()))
            writes = uses_buffer(op) and not (cut and wanted.isdisjoint(shared))
            if not (asked or is_return or writes or function.has_branches):
                continue
            used, kept = _uses(op), results if is_return else None
            found.update(with_inner(op))
            if callee := self._callee(op):
                inner = f"{prefix}{op.results[0].name if op.results else ''}/"
                kept = self._need(callee, inner, asked, found, known)
            wanted.update(value for at, value in enumerate(used) if kept is None or at in kept)
        found |= wanted
        if not cut:
            found.add(function)
        known[key] = [at for at, value in enumerate(function.arguments) if value in wanted]
        return known[key]


def _views(body: Sequence[Op]) -> dict[Value, set[Value]]:
    """The names that each buffer may have: an op that gives one may give any that it takes."""
    views: dict[Value, set[Value]] = {}
    for op in filter(uses_buffer, body):
        taken = [value for value in _uses(op) if not value.type or value.type.is_mutable]
        given = [value for value in op.results if not value.type or value.type.is_mutable]
        for value in taken:
            views.setdefault(value, {value})
        if given:
            names = {*given, *(name for value in taken for name in views[value])}
            views |= dict.fromkeys(names, names)
    return views


def with_inner(op: Op) -> list[Op]:
    ops = [op]
    for inner in ops:  # The list grows as it is walked.
        ops += inner.body
    return ops


def uses_buffer(op: Op) -> bool:
    """Itself, or in one of its regions."""
    return any(_is_mutable(type_) for inner in with_inner(op) for type_ in _operand_types(inner))


def operands_of(op: Op) -> Sequence[Value]:
    try:
        return op.operands
    except ReadError:  # An op in a custom syntax that the reader does not know.
        return ()


def _operand_types(op: Op) -> Iterator[Type | None]:
    yield from (value.type for value in operands_of(op))
    with suppress(ReadError):
        yield from op.operand_types


def _sharing(buffer: Value, body: Sequence[Op]) -> list[Op]:
    """The ops that use a buffer, or a view that is made of it."""
    names, users = {buffer}, list[Op]()
    for op in body:
        if not names.isdisjoint(_uses(op)):
            names.update(value for value in op.results if _is_mutable(value.type))
            users.append(op)
    return users


def _uses(op: Op) -> list[Value]:
    return [value for inner in with_inner(op) for value in operands_of(inner)]


def _is_mutable(type_: Type | None) -> bool:
    return type_ is not None and type_.is_mutable


def _role(op: Op) -> str | None:
    row = find_row(op.name)
    return row and row.role
