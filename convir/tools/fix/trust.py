"""The two ways to end a disagreement between an op's attributes and its declared result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from convir.checking.causes import Explanation, explain, show_edit
from convir.checking.edits import Edit, Reshape, padded_shapes
from convir.checking.module import Rules
from convir.frontends.common.examine import examine
from convir.frontends.registry import window_of
from convir.readers.attributes import dense
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import place_of
from convir.shapes.causes.variant import Suspect
from convir.shapes.findings import Finding, show_shape
from convir.shapes.gradients import Gradient
from convir.shapes.layout import agree, refined
from convir.shapes.ops import shaping
from convir.shapes.rules import judge
from convir.tools.fix.constants import Constants, constant_attribute
from convir.tools.fix.counts import recount
from convir.tools.fix.elements import retype_elements
from convir.tools.fix.following import keeping_open
from convir.tools.fix.patch import Patch, Refusal
from convir.tools.fix.plan import Plan
from convir.tools.fix.pools import kept_global
from convir.tools.fix.results import match_operands, retype_results
from convir.tools.fix.rewrite import rewrite

_RESULT_CODES = ("result-shape", "result-too-small", "rank")
_ALIKE = 1
"""Causes whose costs differ by less rank alike."""


def trust_attributes(faulty: Sequence[TextOp], rules: Rules, patch: Patch) -> list[str]:
    """Retypes each wrong result and what follows from it. Tells what it did, a line for each op."""
    is_wanted = not {"element-type", "type-mismatch"} & set(rules.allow)
    edited = retype_elements(faulty, rules.described, patch) if is_wanted else {}
    if edited:  # The last check judges the new elements.
        rules = rules._replace(allow={*rules.allow, "element-type"})
    plan = Plan(faulty[0].module, partial(_retype_result, rules, set(faulty)), rules.described)
    plan.settle(faulty)
    recount(plan)
    rewrite(plan, patch)
    notes = sorted([*edited.items(), *plan.notes.items()], key=lambda note: note[0].index)
    return [_at(op, note) for op, note in notes if note]


def trust_shape(faulty: Sequence[TextOp], rules: Rules, patch: Patch) -> list[str]:
    """Applies the edit of each fault's best cause. Tells what it did, a line for each edit."""
    done: list[str] = []
    constants = Constants(patch)
    plan = Plan(faulty[0].module, partial(_keep_result, rules), rules.described)
    reshapes: list[tuple[TextOp, Reshape]] = []
    for op in faulty:
        for cause, edit in _best_edits(op, rules):
            done.append(_at(op, f"gets {show_edit(op, edit)} [{cause}]"))
            for part in edit:
                if isinstance(part, Reshape):
                    reshapes.append((op, part))
                else:
                    constants.apply(op, part)
            for pad, shape in padded_shapes(edit).items():
                if isinstance(pad, TextOp):
                    plan.change(pad.results[0], shape)
    for op, reshape in reshapes:
        if op.operands[reshape.operand].producer is None:
            plan.demand(op, reshape.operand, reshape.shape, is_destination=True)
    plan.settle()
    for op, reshape in reshapes:
        _reshape_operand(plan, op, reshape)
    rewrite(plan, patch)
    return done


def _retype_result(rules: Rules, faulty: set[TextOp], plan: Plan, op: TextOp) -> bool:
    if op in faulty and "type-mismatch" not in rules.allow:
        match_operands(plan, op)
    reader = window_of(op, rules.described)
    if op in faulty and len(op.results) == 1 and (data := dense(op.results[0].constant)):
        plan.give(op, [data.type.shape])
    if reader is None:
        changed = plan.changed(op)
        errors = _errors(changed.old.findings, rules) if op in faulty else []
        if errors and not changed.changes:
            retype_results(plan, op, f"{errors[0].message} [{errors[0].code}]")
        return bool(errors) and not changed.changes
    verdict = examine(kept_global(plan, op, reader), reader)
    errors = _errors(verdict.findings, rules)
    is_downstream = any(value in plan.shapes for value in op.operands)
    if verdict.reading.conv is None and not errors:
        return not is_downstream
    if gradient := verdict.reading.gradient:
        _retype_gradients(plan, op, gradient, errors)
        return True
    blocking = [found for found in errors if found.code not in (*_RESULT_CODES, "destination")]
    shape = verdict.declared
    if any(found.code in _RESULT_CODES for found in errors):
        shape = verdict.inferred and keeping_open(shape or (), verdict.inferred)
        blocking += [] if shape else errors
    if blocking:
        raise _blocked(plan, op, blocking[0], "no single result type follows from its attributes")
    if shape is None:
        return True
    declared = op.result_types[0].shape if op.results else verdict.declared
    if declared is not None and (new := keeping_open(declared, shape)) != declared:
        plan.notes.setdefault(op, f"gets the result {show_shape(new)}")
        if (conv := verdict.reading.conv) and conv.flat_result and len(declared) == len(new):
            pixels = judge(conv._replace(flat_result=False, result=None)).inferred or ()
            plan.factors[declared[-2] or 0, new[-2] or 0] = None, [n or 0 for n in pixels[:-1]]
    inferred = verdict.inferred
    is_finer = inferred is not None and agree(shape, inferred)
    plan.give(op, [refined(shape, inferred or ()) if is_finer else shape])
    if (destination := verdict.reading.operands.get("destination")) is not None:
        old = plan.shape_of(op, destination) or ()
        plan.demand(op, destination, keeping_open(old, shape), is_destination=True)
    return True


def _retype_gradients(plan: Plan, op: TextOp, gradient: Gradient, errors: list[Finding]) -> None:
    """Only a fault in its own results, which has a subject, is one that new types can end."""
    for found in errors:
        if found.code != "result-shape" or not found.subject:
            raise _blocked(plan, op, found, "an operand would have to change, and not a result")
    shapes = {
        value: keeping_open(result.declared or (), result.computed or ())
        for value, result in zip(op.results, gradient.results)
        if result.is_wrong and errors
    }
    for value, shape in shapes.items():
        plan.change(value, shape)
    if shapes:
        plan.notes[op] = f"gets the result {' and '.join(map(show_shape, shapes.values()))}"


def _blocked(plan: Plan, op: TextOp, finding: Finding, consequence: str) -> Refusal:
    fault = f"{finding.message} [{finding.code}]"
    if any(value in plan.shapes for value in op.operands):
        return Refusal(op, f"would be wrong with its new input: it {fault}")
    return Refusal(op, f"{fault}, so {consequence}")


def _keep_result(rules: Rules, plan: Plan, op: TextOp) -> bool:
    """A changed operand may only reach convolutions, which the last check then judges."""
    if window_of(op, rules.described):
        return True
    changed = plan.changed(op)
    if isinstance(changed.term.rule, shaping.Reshape) or changed.only_observes:
        return False
    raise Refusal(op, "uses the same operand, and would have to change too")


def _best_edits(op: TextOp, rules: Rules) -> Iterator[tuple[str, Edit]]:
    """Raises Refusal if an error has no edit. A warning without one is left as it is."""
    reader = window_of(op, rules.described)
    if reader is None:
        return
    verdict = examine(op, reader)
    findings = [found for found in verdict.findings if found.code not in rules.allow]
    errors = _errors(findings, rules)
    refusal, is_edited = None, False
    for at, explanations in explain(op, reader, verdict.reading, findings):
        try:
            best = _only_best(op, findings[at], list(explanations))
        except Refusal as reason:
            refusal = refusal or (reason if findings[at] in errors else None)
        else:
            is_edited = True
            yield best
    if errors and not is_edited:
        raise refusal or _no_cause(op, errors[0])


def _only_best(op: TextOp, finding: Finding, ranked: list[Explanation]) -> tuple[str, Edit]:
    # Whoever trusts the shape has ruled out a cause that gives the op another.
    ranked = [one for one in ranked if one.cause.id != "type-copied"] or ranked
    if not ranked:
        raise _no_cause(op, finding)
    alike = [one for one in ranked if one.variant.cost < ranked[0].variant.cost + _ALIKE]
    best = ranked[0]
    edit = best.edit or next(
        (o.edit for o in alike if o.edit and o.cause.id == best.cause.id), None
    )
    if edit is None:
        raise Refusal(
            op,
            "has no attribute that could cure its likely cause "
            f"[{best.cause.id}]: {best.cause.message}",
        )
    meaning = Suspect(best.variant.conv).spelt_out()
    for other in alike:
        if Suspect(other.variant.conv).spelt_out() == meaning:
            continue  # SAME and the amounts that it stands for are one repair.
        if other.edit and set(other.edit) != set(edit):
            raise Refusal(
                op,
                f"has two edits that rank alike: {show_edit(op, edit)} [{best.cause.id}], "
                f"or {show_edit(op, other.edit)} [{other.cause.id}]",
            )
    return best.cause.id, edit


def _no_cause(op: TextOp, finding: Finding) -> Refusal:
    reason = "no attribute can change that" if finding.causes else "no known cause explains that"
    return Refusal(op, f"{finding.message} [{finding.code}], and {reason}")


def _reshape_operand(plan: Plan, op: TextOp, reshape: Reshape) -> None:
    """Data can take a new shape only where it is written, which a load of a global is not."""
    value = op.operands[reshape.operand]
    if value.producer and dense(value.constant) and constant_attribute(value.producer):
        plan.demands.setdefault(op, {})[reshape.operand] = reshape.shape
    else:
        plan.demand(op, reshape.operand, reshape.shape, is_destination=False)


def _errors(findings: Sequence[Finding], rules: Rules) -> list[Finding]:
    return [f for f in findings if f.severity == "error" and f.code not in rules.allow]


def _at(op: TextOp, text: str) -> str:
    return f"{place_of(op.module.file, op.position)}: note: '{op.name}' {text}"
