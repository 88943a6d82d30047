"""Keeps a mean a mean, where an exporter has lowered it to a sum and a constant count."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import isclose
from typing import NamedTuple, cast

from convir.readers.attributes import dense
from convir.readers.mlir.module import TextOp, TextValue
from convir.readers.mlir.numbers import pack
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term
from convir.tools.fix.following import Count
from convir.tools.fix.patch import Refusal
from convir.tools.fix.plan import Plan, is_return
from convir.tools.fix.reading import data_of, moved_operand

_DEEPEST_EXPRESSION = 12


class _Scale(NamedTuple):
    """An operand that is made of constants, and by which an op multiplies or divides."""

    op: TextOp
    operand: int
    constant: TextValue | None
    """None unless one number is passed on to the operand."""
    divides: bool

    def number_for(self, count: float) -> float:
        return count if self.divides else 1 / count

    def holds(self, count: float) -> bool:
        number = self.constant and _splat(self.constant)
        if self.constant is None or number is None or not count:
            return False
        wanted, element = self.number_for(count), self.constant.type and self.constant.type.element
        if element in ("f16", "bf16"):
            return pack([number], element) == pack([wanted], element)
        return isclose(number, wanted, rel_tol=2e-7)

    def corrects(self, count: int) -> bool:
        """It is n / (n - 1), which makes a variance unbiased."""
        return count > 2 and not self.holds(1) and self.holds((count - 1) / count)


def recount(plan: Plan) -> None:
    """Gives each such constant the new count, or raises Refusal where a count may be hidden."""
    for op, count in sorted(plan.sums.items(), key=lambda item: item[0].index):
        source, earlier = _before_sums(plan, op)
        count = count.times(earlier)
        nearby = [*_scales(plan, op), *(_scales_ahead(plan, source, count) if source else ())]
        if _update(plan, nearby, count):
            _refuse_recounts(plan, op, count)
        elif not _follow(plan, op, count):
            if count.old == 1:
                raise Refusal(op, "has summed one value so far, so nothing tells if it is a mean")
            assumed = (
                f"sums {count.new} values in place of {count.old}, and is assumed to be no mean "
                "whose count is folded into weights or other constants"
            )
            plan.notes[op] = "; it ".join(filter(None, (plan.notes.get(op), assumed)))
    for op, count in plan.means.items():
        _refuse_recounts(plan, op, count)


def _before_sums(plan: Plan, op: TextOp) -> tuple[TextOp | None, Count]:
    """What gives the op's first operand but for sums, and how many values those add."""
    source, count = op.operands[0].producer if op.operands else None, Count(1, 1)
    while source and (_is_plumbing(plan, source) or plan.count_of(source)):
        count = count.times(plan.count_of(source))
        source = source.operands[0].producer
    return source, count


def _scales_ahead(plan: Plan, source: TextOp, count: Count) -> list[_Scale]:
    """A mean may scale before it sums. But the count of an earlier mean is not this one's."""
    scales = [scale for scale in _scales(plan, source) if scale.holds(count.old)]
    return [] if scales and _before_sums(plan, source)[1].old == count.old > 1 else scales


def _refuse_recounts(plan: Plan, mean: TextOp, count: Count, last: TextOp | None = None) -> None:
    """An unbiased variance may be a mean times n / (n - 1), or times n and then over n - 1."""
    pending = [last or mean]
    while pending:
        op = pending.pop()
        for user in (one for own in op.results for one in own.users if one.index > op.index):
            undone = (s for s in _scales(plan, user) if count.old > 1 and s.holds(1 / count.old))
            if any(undone) or any(scale.corrects(count.old) for scale in _scales(plan, user)):
                raise _hidden(mean, count, user)
            pending += [user] * _is_plumbing(plan, user)


def _hidden(total: TextOp, count: Count, user: TextOp) -> Refusal:
    return Refusal(
        total,
        f"would sum {count.new} values in place of {count.old}, and '{user.name}' on "
        f"line {user.position.line} may hide that count",
    )


def _follow(plan: Plan, total: TextOp, count: Count) -> bool:
    """Whether it has found the count. A sum `is_plain` while nothing has been done to it."""
    is_found, seen = False, {total}
    pending = [(total, count, True)]
    while pending:
        op, count, is_plain = pending.pop()
        # An op on buffers writes its last operand.
        users = (user for value in op.results or op.operands[-1:] for user in value.users)
        for user in (user for user in users if user.index > op.index and user not in seen):
            seen.add(user)
            changed, scales = plan.changed(user), list(_scales(plan, user))
            if changed.only_observes or (is_return(user) and not plan.is_called(user.parent)):
                continue
            names = [user.name, *(inner.name for inner in user.body)]
            is_opaque = not changed.old.terms or any("scale" in name for name in names)
            is_opaque |= not scales and _holds_number(user, count)
            if is_plain and _update(plan, scales, count):
                is_found = True
                _refuse_recounts(plan, total, count, user)
            elif (is_plain and (scales or is_opaque)) or any(s.holds(count.old) for s in scales):
                raise _hidden(total, count, user)
            elif not (is_opaque or (changed.old.row and changed.old.row.window)):
                more = plan.count_of(user)
                stays_plain = is_plain and bool(more or _is_plumbing(plan, user))
                pending.append((user, count.times(more), stays_plain))
    return is_found


def _holds_number(op: TextOp, count: Count) -> bool:
    """An operand is the old count or its reciprocal, whatever the op's row makes of it."""
    floats = (own for own in op.operands if type(_splat(own)) is float and count.old > 1)
    return any(
        _Scale(op, 0, own, divides).holds(count.old) for own in floats for divides in (True, False)
    )


def _update(plan: Plan, scales: list[_Scale], count: Count) -> bool:
    stale = [scale for scale in scales if scale.holds(count.old) and not scale.holds(count.new)]
    for scale in stale:
        plan.numbers.setdefault(scale.op, {})[scale.operand] = (scale.number_for(count.new),)
        plan.notes[scale.op] = f"gets the count {count.new} of a mean, in place of {count.old}"
    return bool(stale) or any(scale.holds(count.new) for scale in scales)


def _scales(plan: Plan, owner: TextOp) -> Iterator[_Scale]:
    """Those of the op, and of its body."""
    for op in (owner, *owner.body):
        for part in _term(plan, op).walk():
            if not isinstance(part.rule, Elementwise) or len(part.inputs) != 2:
                continue
            function = part.rule.function or op.name.lower()
            factors = part.inputs if "mul" in function else part.inputs[1:] * ("div" in function)
            for factor in factors:
                value = moved_operand(factor)
                if all(leaf.operand is None for leaf in factor.walk()):
                    # Its row has read the number, from a scalar operand or from an attribute.
                    typed = zip(op.operands, op.operand_types)
                    value = next((one for one, own in typed if own.kind == "other"), None)
                    yield from [_Scale(op, 0, None, False)] * (value is None)
                if value in op.operands:
                    yield from _scale(plan, op, cast(TextValue, value), "div" in function)


def _scale(plan: Plan, op: TextOp, value: TextValue, divides: bool) -> Iterator[_Scale]:
    owner = op.parent
    if owner and value in owner.arguments and len(owner.arguments) == len(owner.operands):
        op, value = owner, owner.operands[owner.arguments.index(value)]
    at, source = op.operands.index(value), value
    while source.constant is None and source.producer:
        term = _term(plan, source.producer)
        is_inverse = term.rule == Elementwise("reciprocal")
        moved: Hashable | None = moved_operand(term.inputs[0] if is_inverse else term)
        if moved is None:
            break
        source, divides = cast(TextValue, moved), divides != is_inverse
    if source.constant is not None:
        yield _Scale(op, at, source, divides)
    elif _is_fixed(plan, source, _DEEPEST_EXPRESSION, {}):
        yield _Scale(op, at, None, divides)


def _is_fixed(plan: Plan, value: TextValue, depth: int, known: dict[TextValue, bool]) -> bool:
    """Made of constants and scalar arguments, and so neither data nor measured."""
    producer = value.producer
    if producer is None:
        return bool(plan.function_of(value) and value.type and value.type.shape == ())
    if value not in known:
        known[value] = False
        is_measured = bool(producer.operands) and plan.changed(producer).only_observes
        known[value] = bool(depth and not is_measured) and all(
            _is_fixed(plan, operand, depth - 1, known) for operand in producer.operands
        )
    return known[value]


def _splat(value: TextValue) -> float | None:
    constant = value.constant
    if (data := dense(constant)) is None:
        return constant if isinstance(constant, int | float) else None
    is_one = data.is_splat or set(data.type.shape or ()) <= {1}
    numbers = data.numbers() if is_one and not (value.type and value.type.quantization) else None
    return numbers[0] if numbers else None


def _term(plan: Plan, op: TextOp) -> Term:
    return data_of(next(iter(plan.changed(op).old.terms), Term()))


def _is_plumbing(plan: Plan, op: TextOp) -> bool:
    """A body may only convert."""
    if op.body:
        return len(op.operands) == 2 and all(_is_plumbing(plan, one) for one in op.body[:-1])
    return moved_operand(_term(plan, op)) is not None
