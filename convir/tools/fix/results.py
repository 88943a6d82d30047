"""The right types for an op that is wrong by itself, and is no convolution or pool."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from convir.checking.walk import Outcome
from convir.readers.mlir.module import TextOp, TextValue
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape
from convir.tools.fix.following import ChangedOp, keeping_open
from convir.tools.fix.patch import Refusal
from convir.tools.fix.plan import Plan, is_return


def match_operands(plan: Plan, op: TextOp) -> None:
    """A definition is trusted over a use, unless it has nothing but its type to go by."""
    typed = zip(op.operands, op.operand_types)
    misused = {
        value: own.shape for value, own in typed if value.type and own.shape != value.type.shape
    }
    for value, shape in misused.items():
        producer = value.producer
        is_alone = len(misused) == 1 and _used_as(value) == {shape} and value not in plan.shapes
        if producer and shape is not None and is_alone and not plan.changed(op).old.errors:
            source = plan.changed(producer)
            outcome = source.read_new(result=shape)
            if source.is_empty or (outcome.terms and outcome.terms[0].rule and not outcome.errors):
                plan.give(producer, [shape])
                plan.notes[producer] = f"gets the result {show_shape(shape)}, as its users say"
        plan.impose(value)
    for value in op.operands if is_return(op) else ():
        plan.impose(value)


def retype_results(plan: Plan, op: TextOp, fault: str) -> None:
    """`fault` words what its row finds."""
    changed = plan.changed(op)
    declared = op.result_types[0].shape if op.results else None
    for outcome in _readings(changed):
        if outcome.terms and all(found.code == "result-shape" for found in outcome.errors):
            shapes = [term.shape for term in outcome.terms]
            if shapes[0] is not None and _is_settled(declared, shapes[0]):
                plan.give(op, shapes)
                if (new := keeping_open(declared or (), shapes[0])) != declared and op.results:
                    plan.notes[op] = f"gets the result {show_shape(new)}"
                return None
    # An operand without data of its own, such as a broadcast, may be the one that is wrong.
    misfits = changed.misfits(declared) if declared is not None else {}
    if not misfits:
        raise Refusal(op, f"{fault}, so no single result type follows from its attributes")
    for at, value in enumerate(op.operands):
        if value in misfits:
            plan.demand(op, at, misfits[value], is_destination=value == changed.destination)
    return None


def _readings(changed: ChangedOp) -> Iterator[Outcome]:
    yield changed.old
    yield changed.read_new(open_results=True)
    op = changed.op
    if len(op.results) != 1 or (declared := op.result_types[0].shape) is None:
        return
    # Some ops, such as StableHLO's reshape, say their sizes in their result's type alone.
    near = set(_neighbours(declared, op))
    wide = [size for own in op.operand_types[:1] for size in own.shape or () if size != 1]
    alike = {shape for shape in near if [size for size in shape if size != 1] == wide}
    for shapes in (_used_as(op.results[0]) - {declared}, alike, near):
        trials = (changed.read_new(result=shape) for shape in shapes if shape is not None)
        fitting = [outcome for outcome in trials if outcome.terms and not outcome.errors]
        if len(fitting) == 1:
            yield fitting[0]


def _used_as(value: TextValue) -> set[Shape | None]:
    uses = (pair for user in value.users for pair in zip(user.operands, user.operand_types))
    return {own.shape for operand, own in uses if operand is value}


def _neighbours(declared: Shape, op: TextOp) -> Iterator[Shape]:
    """Those that differ on one axis, by a size that the first operand has or leaves."""
    given = (op.operand_types[0].shape if op.operands else None) or ()
    total = prod(size or 0 for size in given)
    for at in range(len(declared)):
        before, after = declared[:at], declared[at + 1 :]
        rest = total // (prod(size or 0 for size in before + after) or 1)
        yield from ((*before, size, *after) for size in {*given, rest, 1} if size)


def _is_settled(declared: Shape | None, found: Shape) -> bool:
    if declared is None or len(declared) != len(found):
        return True
    return all(size is not None or was is None for was, size in zip(declared, found))
