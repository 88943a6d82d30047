"""Finds every op that stops an import, and not only the first.

It imports again, with a stand-in for the results of each op that fails. The later ops are then
tried too, and whatever the outputs reach is needed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.ir import OpResult, SSAValue

from convir._errors import ConvirError, UnsupportedError
from convir.dialect.elements import element_of, tensor_type
from convir.frontends.common.values.arrays import element_named
from convir.frontends.common.values.context import Failure
from convir.frontends.registry import find_row
from convir.importer.ops import NO_IMPORTER, Importing
from convir.importer.part import operands_of, with_inner
from convir.readers.live.attributes import shape_of
from convir.readers.protocol import DATA_KINDS, Op, Type, Value
from convir.shapes.findings import counted

_Need: TypeAlias = SSAValue | Failure


class Surveying(Importing):
    @cached_property
    def _needs(self) -> dict[_Need | None, list[_Need]]:
        """Of a failure or a stand-in. Under None are the failed ops that may write a buffer."""
        return {None: []}

    def obstacles(self, values: Iterable[Value]) -> dict[Op, ConvirError]:
        """The unsupported ops that these values need, in order."""
        failures = self._failures([*self._needs[None], *self._bound(values)])
        return {
            failure.op: failure.error
            for failure in sorted(failures, key=lambda failure: failure.order)
            if failure.op and type(failure.error) is UnsupportedError
        }

    def _fail(self, op: Op, failure: Failure) -> None:
        outcome = Failure(failure.error, failure.order)
        used = [value for inner in with_inner(op) for value in operands_of(inner)]
        needs = self._needs[outcome] = list(self._bound(_without_handles(used)))
        if failure.op != op or not self._is_echo(op):
            needs.append(failure)
        if not self._runs(op):
            lacking = (inner for inner in with_inner(op)[1:] if not self._runs(inner))
            needs += (
                self._failure(inner, UnsupportedError(NO_IMPORTER))
                for inner in lacking
                if inner.results and operands_of(inner)
            )
        if self._may_write(op):
            self._needs[None].append(outcome)
        for value, stand_in in zip(op.results, self._stand_ins(op)):
            self.bind(value, stand_in or outcome)
            if stand_in:
                self._needs[stand_in] = [outcome]

    def _runs(self, op: Op) -> bool:
        row = find_row(op.name, self.described)
        return row is not None and row.runs

    def _is_echo(self, op: Op) -> bool:
        """Whether it may run once an earlier op does, which gives it a shape or a constant."""
        return self._runs(op) and any(
            isinstance(own, Failure)
            or ((len(shape_of(own)) < 2 or not element_of(own).is_float) and self._failures([own]))
            for own in self._bound(filter(_is_data, operands_of(op)))
        )

    def _stand_ins(self, op: Op) -> list[SSAValue | None]:
        """What is neither declared nor follows from a rule is taken from the first operand."""
        stand_ins: list[SSAValue | None] = [None] * len(op.results)
        if self._walk.is_cellwise:
            return stand_ins
        with suppress(Exception):  # The op may have failed in its rule, which runs again here.
            for value in op.results:
                self.unbind(value)
            typed, terms = self._walk.on(op), self._walk.infer(op).terms
            first = next((own for own in typed.operand_types if own.shape), Type("other"))
            for at, own in enumerate(typed.result_types[: len(stand_ins)]):
                ruled = terms[at].shape if at < len(terms) else None
                shapes = [shape for shape in (ruled, own.shape, first.shape) if shape is not None]
                if shapes and (own.kind in ("tensor", "memref") or own == Type("other")):
                    alike = (shape for shape in shapes if len(shape) == len(shapes[0]))
                    sizes = [next((n for n in axis if n is not None), None) for axis in zip(*alike)]
                    type_ = tensor_type(tuple(sizes), element_named(own.element or first.element))
                    stand_ins[at] = UnrealizedConversionCastOp.get([], [type_]).results[0]
        return stand_ins

    def _bound(self, values: Iterable[Value]) -> Iterator[_Need]:
        bound = (own for own in map(self.peek, values) if isinstance(own, SSAValue | Failure))
        return (own.content or own if isinstance(own, Failure) else own for own in bound)

    def _failures(self, start: Iterable[_Need]) -> list[Failure]:
        pending = list(start)
        reached = set(pending)
        for need in pending:  # The list grows as it is walked.
            operands = need.op.operands if isinstance(need, OpResult) else ()
            pending += (new := {*operands, *self._needs.get(need, ())} - reached)
            reached |= new
        return [need for need in pending if isinstance(need, Failure)]


def _is_data(value: Value) -> bool:
    with suppress(ConvirError):
        return value.type is None or value.type.kind in DATA_KINDS or value.type == Type("other")
    return True


def _without_handles(values: list[Value]) -> Iterator[Value]:
    """A device, a list or an empty destination needs no row, but a list's items do."""
    seen = set(values)
    for value in values:  # The list grows as it is walked.
        producer = value.producer
        if _is_data(value) and not (producer and "empty" in producer.name):
            yield value
        elif producer and not _is_data(value):
            values += set(operands_of(producer)) - seen
            seen.update(operands_of(producer))


def refusal(obstacles: Mapping[Op, ConvirError], entry: Op) -> UnsupportedError:
    """The first one's error, with a line for each kind of op if there are more."""
    (op, first), *others = obstacles.items()
    kinds: dict[str, list[ConvirError]] = {}
    for error in obstacles.values():
        kinds.setdefault(error.message.removeprefix("cannot run "), []).append(error)
    lines = [f"the results need {counted(len(obstacles), 'op')} that convir cannot run:"]
    for kind, errors in kinds.items():
        name, _, reason = kind.partition(": ")
        why = "" if reason == NO_IMPORTER else f": {reason}"
        lines.append(f"  {name}: {len(errors)}{_first_at(errors[0])}{why}")
    text = "\n  ".join([first.message, *(lines if others else ())])
    error = UnsupportedError(text, place=first.place)
    error.advice = until_advice(op, entry)
    return error


def _first_at(error: ConvirError) -> str:
    if error.place and error.place.line is not None:
        return f", first at line {error.place.line}"
    return f", first at node {error.place.node[:80]!a}" if error.place and error.place.node else ""


def until_advice(op: Op | None, entry: Op) -> str:
    while op and op.parent != entry:
        op = op.parent
    operands = (value for value in operands_of(op) if _is_data(value)) if op else ()
    computed = (own for own in operands if own.producer and operands_of(own.producer))
    name = next((value.name for value in computed if value.name.isprintable()), "NAME")
    return f"`convir run --until {name[:200]}` runs only what that value needs"
