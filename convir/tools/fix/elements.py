"""Gives a value the element that its op computes, and each use that of the definition."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterable

from convir.checking.walk import Walk
from convir.frontends.common.reading import Described
from convir.readers.attributes import dense
from convir.readers.mlir.module import TextOp, TextValue
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Span, Type, Value
from convir.tools.fix.patch import Patch
from convir.tools.fix.plan import is_return

_ELEMENT = re.compile(
    r"(?:tensor|memref)\s*<(?:(?:[\d?*]+\s*x\s*)*|(?:\[[^]]*\]|\*)\s*,\s*)(\w+)\s*[,>]"
)


class _Retyping(Walk):
    def __init__(self, described: Described | None) -> None:
        super().__init__(described)
        self.elements: dict[Value, str] = {}

    def type_of(self, value: Value, written: Type) -> Type:
        return written._replace(element=self.elements.get(value, written.element))


def retype_elements(
    faulty: Iterable[TextOp], described: Described | None, patch: Patch
) -> dict[TextOp, str]:
    """Gives each op that it edits, with a note if the fault was that op's own."""
    walk, edited = _Retyping(described), dict[TextOp, str]()
    ops = {op.index: op for op in faulty}
    pending = sorted(ops)

    def change(value: TextValue, element: str) -> None:
        walk.elements[value] = element
        for user in value.users:
            edited.setdefault(user, "")
            for at in (at for at, own in enumerate(user.operands) if own is value):
                _respell(patch, user, user.operand_type_spans[at], element)
                if is_return(user) and (function := user.parent):
                    for span in function.signature_spans[1][at : at + 1]:
                        _respell(patch, function, span, element)
            if user.index not in ops:
                ops[user.index] = user
                heapq.heappush(pending, user.index)

    def define(op: TextOp, value: TextValue, element: str) -> None:
        edited.setdefault(op, f"gets a result of {element}")
        _respell(patch, op, value.type_span, element)
        change(value, element)

    while pending:
        op = ops[heapq.heappop(pending)]
        for at, (value, own) in enumerate(zip(op.operands, op.operand_types)):
            returned = op.parent.signature if op.parent and is_return(op) else None
            types = [own, *(returned[1][at : at + 1] if returned else ())]
            element = None if value in walk.elements else _plain(value.type)
            if element and any(_plain(one) not in (None, element) for one in types):
                if _is_backed(value, element) or _is_wrong(op, described):
                    change(value, element)
                elif (used := _plain(own)) and value.producer and _is_backed(value, used, True):
                    define(value.producer, value, used)
        found = [term.element for term in walk.infer(op).terms]
        if op.results and (data := dense(op.results[0].constant)):
            found = [_plain(data.type)]
        if op.name.endswith(".call"):
            signatures = (callee.signature for callee in op.module.symbols.named_by(op))
            found = [_plain(own) for signature in signatures if signature for own in signature[1]]
        for value, element in zip(op.results, found):
            if element and _plain(value.type) not in (None, element):
                define(op, value, element)
    return edited


def _is_backed(value: TextValue, element: str, by_its_op: bool = False) -> bool:
    """More than one written type says so: another use, or an operand of the op that gives it."""
    if value.producer is None:
        return True
    uses = (pair for user in value.users for pair in zip(user.operands, user.operand_types))
    others = () if by_its_op else (own for operand, own in uses if operand is value)
    return element in map(_plain, (*others, *value.producer.operand_types))


def _is_wrong(op: TextOp, described: Described | None) -> bool:
    """As it is written, its operands give another element than it declares."""
    pairs = zip(op.result_types, Walk(described).infer(op).terms)
    return any(term.element not in (None, own.element) for own, term in pairs)


def _plain(type_: Type | None) -> str | None:
    is_plain = type_ and type_.kind in ("tensor", "memref") and not type_.quantization
    return type_.element if type_ and is_plain else None


def _respell(patch: Patch, op: TextOp, span: Span | None, element: str) -> None:
    type_ = span and read_type(span, op.module.definitions)
    if not (span and type_ and (old := _ELEMENT.search(type_.text))) or type_.element == element:
        return
    if type_.text.startswith("!") and re.fullmatch(r"i\d\d+|i8", element):
        element = f"s{element}"  # A dialect's own tensor says that its integers are signed.
    if patch.text.string(*span) == type_.text:
        patch.replace(op, (span[0] + old.start(1), span[0] + old.end(1)), element)
    else:
        patch.replace(op, span, type_.text[: old.start(1)] + element + type_.text[old.end(1) :])
