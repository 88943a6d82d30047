"""New numbers for a reshape or a slice that was written for the old size.

No dialect is known here. An edit is tried on each list that the op holds, and its row says whether
the op then does what is wanted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, cast

from convir.checking.walk import Outcome
from convir.readers.attributes import integers
from convir.readers.mlir.module import TextOp
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape, agree
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.selection import Slice, taken
from convir.shapes.ops.shaping import REST, Broadcast, Reshape
from convir.shapes.ops.terms import origins
from convir.tools.fix.following import ChangedOp, first_step, keeping_open
from convir.tools.fix.patch import Refusal
from convir.tools.fix.reading import Edits, PlannedWalk, data_of, integer_lists
from convir.tools.fix.regrouping import Factors, regrouped


class Renumbered(NamedTuple):
    results: Sequence[Shape | None]
    edits: Edits
    destination: Shape | None = None
    """What its second operand must become."""


def renumbered(changed: ChangedOp, factors: Factors) -> Renumbered | None:
    """None for any other kind of op. Raises Refusal where what was meant cannot be known."""
    if changed.op.name == "tensor.insert_slice":
        return _inserted(changed)
    steps = (first_step(outcome) for outcome in (changed.old, changed.vague))
    step = next((one for one in steps if one and isinstance(one.rule, Reshape | Slice)), None)
    if isinstance(data_of(changed.term).rule, Broadcast) and changed.can_follow:
        return _broadcast(changed)
    if isinstance(changed.term.rule, Elementwise | Destination) and changed.changes_rank:
        return Renumbered([changed.term.shape], {})
    change = step and changed.changes.get(step.inputs[0].operand)
    if not (step and change) or change.old is None or len(change.old) != len(change.new):
        return None
    if isinstance(step.rule, Reshape):
        return _reshaped(changed, change.old, change.new, factors)
    edits: Edits = {}
    for axis, (was, size) in enumerate(zip(change.old, change.new)):
        if was != size and was is not None and size is not None:
            edits = _with_bounds(changed, edits, axis, was, size)
    outcome = changed.read_new(edits, open_results=True)
    return Renumbered([term.shape for term in outcome.terms], edits) if outcome.terms else None


def _reshaped(changed: ChangedOp, old: Shape, new: Shape, factors: Factors) -> Renumbered | None:
    result, plain = changed.old_result, changed.read_new(open_results=True)
    step = first_step(plain)
    hint = plain.terms[0].shape if step else None
    if result is None or (hint is not None and len(hint) != len(result)):
        return None
    if hint is not None and any(size is None != was for was, size in zip(result, hint)):
        hint = None  # The op has its sizes from its result's type.
    has_rest = bool(step and isinstance(step.rule, Reshape) and REST in step.rule.sizes)
    wanted = regrouped(old, new, result, hint, factors)
    if wanted is not None and (hint is None or has_rest):
        if (edits := edits_for(changed, result, wanted)) is not None:
            return Renumbered([wanted], edits)
    # A -1 that would swallow the change in the batch stood for the batch alone.
    elif hint is not None and (not has_rest or hint[:1] == result[:1] or old[:1] != new[:1]):
        return Renumbered([hint], {})
    raise Refusal(
        changed.op,
        f"would get {show_shape(new)} in place of {show_shape(old)}, and nothing tells which "
        f"sizes of its result {show_shape(result)} should change",
    )


def edits_for(changed: ChangedOp, old: Shape, new: Shape) -> Edits | None:
    """Those with which a reshape or a broadcast gives a new shape. An entry such as -1 stays."""
    trials: list[Edits] = [{}]
    for place, numbers in integer_lists(changed.op, changed.walk()):
        stated = tuple(n if n is not None and n > 0 else None for n in numbers)
        if agree(old, stated):
            sizes = zip(numbers, stated, new)
            trials.append({place: tuple(size if own else n for n, own, size in sizes)})
    for edits in trials:
        outcome = changed.read_new(edits, result=new)
        rules = (part.rule for term in outcome.terms for part in term.walk())
        rule = next((rule for rule in rules if isinstance(rule, Reshape | Broadcast)), None)
        if rule is None or outcome.errors:
            continue
        if all(was == size or own is not None for was, size, own in zip(old, new, rule.sizes)):
            return edits
    return None


def _broadcast(changed: ChangedOp) -> Renumbered | None:
    """It spells out the size of an axis that it passes on."""
    old = changed.old_result
    if old is None or not (axes := origins(changed.term)):
        return None
    sizes = list(old)
    for at, axis in enumerate(axes[: len(old)]):
        for value, own, _ in axis:
            if (change := changed.changes.get(value)) and change.old and change.old[own] == old[at]:
                sizes[at] = change.new[own]
    edits = edits_for(changed, old, tuple(sizes))
    return None if edits is None else Renumbered([tuple(sizes)], edits)


def _inserted(changed: ChangedOp) -> Renumbered | None:
    """So exporters pad and dilate. The whole grows with the part, and keeps its margins."""
    op, whole = changed.op, changed.old_result
    sizes, strides = (integers(op.attributes.get(f"static_{n}")) for n in ("sizes", "strides"))
    part = changed.changes.get(op.operands[0])
    if not (part and whole and sizes and strides) or part.old != sizes or changed.changes_rank:
        return None
    axes = zip(whole, sizes, part.new, strides)
    grown = tuple(own and own + ((new or old) - old) * step for own, old, new, step in axes)
    other = changed.changes.get(op.operands[1])
    if min(strides) < 1 or (other and other.new != grown):
        return None
    # After another part, as in a join, the offset would have to move too.
    earlier = op.operands[1].producer
    has_margins = any(own != was != old for own, was, old in zip(grown, whole, sizes))
    if earlier and earlier.name == op.name and has_margins:
        return None
    return Renumbered(
        [grown], {"static_sizes": part.new}, keeping_open(op.operand_types[1].shape or (), grown)
    )


def _with_bounds(changed: ChangedOp, edits: Edits, axis: int, old: int, new: int) -> Edits:
    cuts = _cuts(changed.read_vague(edits))
    bounds = cuts[axis] if cuts else None
    was = _cuts(changed.old)
    if bounds is None or (was and was[axis] != bounds):  # They are computed from sizes.
        return edits
    is_open = bounds.stop < 0 or bounds.stop >= new > old < bounds.stop or bounds.stop > old > new
    is_reversed = bounds.step < 0 and bounds.start < 0
    if is_open or is_reversed or (bounds.step > 0 and _covers(changed, axis, old, new)):
        return edits
    wanted = range(bounds.start, new, bounds.step)
    if (
        0 <= bounds.start < bounds.step
        and taken(old, bounds) == range(old)[bounds.start :: bounds.step]
    ):
        for place, numbers in integer_lists(changed.op, changed.walk()):
            numbers = edits.get(place, numbers)
            for at in (at for at, n in enumerate(numbers) if n in (bounds.stop, len(bounds))):
                for number in (new, len(wanted)):
                    trial = edits | {place: (*numbers[:at], number, *numbers[at + 1 :])}
                    others = list(_cuts(changed.read_vague(trial)))
                    own, others[axis:] = others[axis : axis + 1], [bounds, *others[axis + 1 :]]
                    if own == [wanted] and others == list(cuts):
                        return trial
    raise Refusal(
        changed.op,
        f"takes {bounds.start}:{bounds.stop} of axis {axis}, whose size would go from {old} "
        f"to {new}, and nothing tells whether those bounds should move",
    )


def _covers(changed: ChangedOp, axis: int, old: int, new: int) -> bool:
    """The slices of this value take each cell of the new size, and so were written for that."""
    step = first_step(changed.vague)
    users = cast("Sequence[TextOp]", getattr(step and step.inputs[0].operand, "users", ()))
    cells: set[int] = set()
    for user in users:
        cuts = _cuts(PlannedWalk(changed.described, {}).infer(user))
        if (bounds := cuts[axis] if cuts else None) and (user is changed.op or bounds.stop <= new):
            cells.update(taken(max(old, new), bounds))
    return len(cells) == new == max(cells) + 1 if cells else False


def _cuts(outcome: Outcome) -> Sequence[range | None]:
    step = first_step(outcome)
    return step.rule.cuts if step and isinstance(step.rule, Slice) else ()
