"""Writes a plan's new shapes into the text.

Ops are rewritten from the last to the first, so every demand on a value is known when its producer
comes up. The producer changes in place if all its users agree, and is copied for those that differ.
"""

from __future__ import annotations

import heapq
from math import prod
from typing import NamedTuple, TypeAlias, cast

from convir.frontends.registry import spelling_of
from convir.readers.attributes import dense, integers
from convir.readers.mlir.module import TextOp, TextValue
from convir.readers.mlir.types import read_type
from convir.readers.protocol import Opaque, Span, Type
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.folding import Numbers
from convir.shapes.ops.selection import Concat
from convir.tools.fix.constants import (
    Constants,
    constant_attribute,
    insert_copy,
    is_made_of_scalars,
)
from convir.tools.fix.patch import Patch, Refusal
from convir.tools.fix.plan import Plan, is_return
from convir.tools.fix.reading import data_of, integer_lists, moved_operand
from convir.tools.fix.spelling import retype, retype_constant, set_attribute, set_data

_Wish: TypeAlias = tuple[Shape | None, Numbers | None]
"""A value's shape and numbers, where a use needs them changed."""


class _Version(NamedTuple):
    """An op as it will be written: in its place, or as a copy."""

    op: TextOp
    patch: Patch
    operands: dict[int, Shape]
    results: dict[int, Shape]
    numbers: dict[int, Numbers]
    """What its operands must hold."""
    data: Numbers | None = None
    """What it must hold itself, if it is a constant."""


class _Use(NamedTuple):
    version: _Version
    operand: int


def rewrite(plan: Plan, patch: Patch) -> None:
    constants = Constants(patch)
    for op, changes in plan.changes.items():
        for change in changes:
            constants.apply(op, change)
    touched = {*plan.demands, *plan.numbers}
    for value, shape in plan.shapes.items():
        touched.update(value.users)
        if value.producer:
            touched.add(value.producer)
        elif function := plan.function_of(value):
            parameter = function.signature_spans[0][function.arguments.index(value)]
            for span in filter(None, (parameter, value.type_span)):
                retype(patch, function, span, shape)
    uses: dict[TextValue, list[_Use]] = {}
    copies: list[tuple[_Version, list[_Use]]] = []
    pending = sorted(-op.index for op in touched)
    while pending:
        op = plan.module.op(-heapq.heappop(pending))
        for version, users in _versions(plan, patch, op, uses):
            _write(version, constants)
            if users:
                copies.append((version, users))
            for at in {*version.operands, *version.numbers}:
                value, planned = op.operands[at], plan.shape_of(op, at)
                is_renumbered = at in version.numbers and not is_made_of_scalars(value)
                is_resized = version.operands.get(at, planned) != planned
                if value.producer and (is_renumbered or is_resized):
                    uses.setdefault(value, []).append(_Use(version, at))
                    if value.producer not in touched:
                        touched.add(value.producer)
                        heapq.heappush(pending, -value.producer.index)
    # A copy's text is taken once the copies that it uses have been named.
    for version, users in reversed(copies):
        stem = version.op.name.rpartition(".")[2].lower()
        name = insert_copy(patch, version.op, version.patch, stem)
        for user, at in users:
            user.patch.replace(user.op, user.op.operand_spans[at], name)


def _versions(
    plan: Plan, patch: Patch, op: TextOp, uses: dict[TextValue, list[_Use]]
) -> list[tuple[_Version, list[_Use]]]:
    """The op in its place, then each copy with the uses that it serves."""
    changed = {at: plan.shapes[v] for at, v in enumerate(op.operands) if v in plan.shapes}
    results = {at: plan.shapes[v] for at, v in enumerate(op.results) if v in plan.shapes}
    own = _Version(op, patch, changed | plan.demands.get(op, {}), results, plan.numbers.get(op, {}))
    wanted: dict[_Wish, list[_Use]] = {}
    for use in uses.get(op.results[0], ()) if op.results else ():
        wish = use.version.operands.get(use.operand), use.version.numbers.get(use.operand)
        wanted.setdefault(wish, []).append(use)

    def giving(wish: _Wish, into: Patch) -> _Version:
        shape, numbers = wish
        needs = {} if shape is None else plan.needs(op, shape) or {}
        version = _Version(op, into, changed | needs, {} if shape is None else {0: shape}, {})
        if shape is not None and (old := op.result_types[0].shape) and op.operands:
            lists = integer_lists(op, plan.changed(op).walk())  # A fill may take its shape so.
            version.numbers.update(
                {at: shape for at, own in lists if own == old and type(at) is int}
            )
        if numbers is None or constant_attribute(op):
            return version._replace(data=numbers)
        return version._replace(numbers=_sources(plan, op, numbers))

    if wanted:
        value = op.results[0]
        in_place = [use for use in uses[value] if use.version.patch is patch]
        if len(in_place) == sum(user.operands.count(value) for user in value.users):
            wish = next(iter(wanted))
            own = giving(wish, patch)
            del wanted[wish]
    return [(own, []), *((giving(s, Patch(patch.text)), users) for s, users in wanted.items())]


def _sources(plan: Plan, op: TextOp, numbers: Numbers) -> dict[int, Numbers]:
    """What its operands must hold for an op to give these numbers."""
    changed = plan.changed(op)
    term = data_of(changed.term)
    while term.rule in (Elementwise("identity"), Elementwise("reciprocal")):
        term = term.inputs[0]  # The numbers are those of the constant that the chain starts at.
    if (value := moved_operand(term)) in op.operands:
        return {op.operands.index(cast(TextValue, value)): numbers}
    parts = [moved_operand(part) for part in term.inputs]
    if not isinstance(term.rule, Concat) or parts != list(op.operands[: len(parts)]):
        raise Refusal(op, "gives numbers that would have to change, and holds no constant to edit")
    sources: dict[int, Numbers] = {}
    for at, part in enumerate(term.inputs):
        count = prod(size or 0 for size in part.shape or ())
        own, numbers = tuple(numbers[:count]), numbers[count:]
        if own != tuple(changed.walk().numbers_of(op.operands[at]) or [None] * count):
            sources[at] = own
    return sources


def _write(version: _Version, constants: Constants) -> None:
    op, patch, operands, results, numbers, data = version
    for at, new in numbers.items():
        if is_made_of_scalars(op.operands[at]):
            constants.set_scalars(op, at, new)
    if data is not None:
        set_data(patch, op, constant_attribute(op) or "", data)
    for at, shape in operands.items():
        for span in _type_spans(op, op.operand_type_spans[at], op.operand_types[at].shape):
            retype(patch, op, span, shape)
        if is_return(op) and op.parent and at < len(returns := op.parent.signature_spans[1]):
            retype(patch, op.parent, returns[at], shape)
    for at, shape in results.items():
        for span in _type_spans(op, op.result_type_spans[at], op.result_types[at].shape):
            retype(patch, op, span, shape)
    if 0 in results:
        _write_repeated_shape(patch, op, results[0])


def _type_spans(op: TextOp, known: Span | None, shape: Shape | None) -> list[Span]:
    """Where the reader does not know which type is whose, those of the old shape."""
    if known or not shape:
        return [known] if known else []
    claimed = {*op.operand_type_spans, *op.result_type_spans}
    written = [
        span for span in (*op.parts.types, *(op.parts.target_types or ())) if span not in claimed
    ]
    return [span for span in written if read_type(span, op.module.definitions).shape == shape]


def _write_repeated_shape(patch: Patch, op: TextOp, shape: Shape) -> None:
    """Some attributes say the result's shape once more."""
    name = constant_attribute(op)
    if name and dense(op.attributes[name]) and (span := op.attribute_span(name)):
        retype_constant(patch, op, span, shape)
    for name in spelling_of(op).result_shapes:
        old, span = op.attributes.get(name), op.attribute_span(name)
        if span is None:
            continue
        if isinstance(old, Type):
            retype(patch, op, span, shape)
        elif isinstance(old, Opaque):
            set_attribute(patch, op, name, old._replace(body=show_shape(shape)))
        elif sizes := integers(old):
            new = tuple(was if was < 0 or size is None else size for was, size in zip(sizes, shape))
            set_attribute(patch, op, name, new)
