"""The answer as data: each axis's rule, the ops behind it, and what was assumed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias, cast

from convir.checking.binding.carrier import Run, Trace
from convir.checking.binding.steps import Step
from convir.checking.blame import Blamer
from convir.checking.inference import Rules
from convir.diagnostics.records import UNCHECKED, Blame
from convir.readers.protocol import Module, Op
from convir.shapes.findings import Finding, counted
from convir.shapes.layout import axis_names
from convir.tools.sizes.arithmetic import Arithmetic
from convir.tools.sizes.search import Axis, Group, NoSize, Search, Sizes, Swept
from convir.tools.sizes.sweep import Rule

_MOST_REASONS, _MOST_FAULTS = 12, 4

_Places: TypeAlias = Sequence[tuple[object, ...]]


class Reason(NamedTuple):
    """Why one size fails."""

    size: int | None
    fault: Blame
    parted: Blame | None = None
    """The earlier op that is to blame for it."""
    kind: str = "op"
    """Of the op that is to blame: a pool, a convolution or any op."""

    @property
    def blame(self) -> Blame:
        return self.parted or self.fault


class AxisRule(NamedTuple):
    group: Group
    name: str | None
    """Such as "height"."""
    rule: Rule
    assumes: Sizes
    reasons: Sequence[Reason]
    """For its remainders."""
    limits: Sequence[Reason]
    """For its least and its largest size."""


class Answer(NamedTuple):
    file: str
    inputs: Sequence[str]
    unknown: Sequence[Axis]
    axes: Sequence[AxisRule]
    farthest: int
    unchecked: Sequence[Blame] = ()
    """The ops that are assumed to take any size."""
    notes: Sequence[str] = ()
    failure: Reason | None = None
    """If no size works."""
    failing: Group = ()


def answer(module: Module, rules: Rules) -> Answer:
    search = Search(module, rules)
    inputs = [value.name for value in search.shapes]
    try:
        start, found = search.rules()
    except NoSize as error:
        reason = _reason(search, error.sizes, next(iter(error.sizes.values()), None))
        return Answer(
            module.file,
            inputs,
            search.axes,
            (),
            search.farthest,
            failure=reason,
            failing=error.group,
        )
    trace = search.run(start).trace
    doubts = {op: step.doubt for op, step in trace if step.doubt and not _reads_unranked(step)}
    unchecked = [_about(op, doubt) for op, doubt in doubts.items()]
    unranked = [value.name for value, shape in search.shapes.items() if shape is None]
    notes = list(search.carrier.notes)
    if unranked:
        notes.append(f"nothing is said of {counted(len(unranked), 'input')} without a rank")
    axes: list[AxisRule] = []
    for swept in found:
        axes.append(_explained(search, swept, axes))
    return Answer(module.file, inputs, search.axes, axes, search.farthest, unchecked, notes)


def _reads_unranked(step: Step) -> bool:
    """As the read of a variable does."""
    return bool(step.operands) and all(own.shape is None and not own.items for own in step.operands)


def _explained(search: Search, swept: Swept, earlier: Sequence[AxisRule]) -> AxisRule:
    rule, name = swept.rule, _name(search, swept)
    below = (n for n in range(rule.least - 1, 0, -1) if n % rule.period in rule.remainders)
    above = (rule.most + rule.period,) if rule.most else ()
    limits = [_reason(search, swept.at(size), size) for size in (*islice(below, 1), *above)]
    reasons: dict[tuple[object, ...], Reason] = {}
    for size in _telling_sizes(swept):
        run, usual = swept.sweep.at(size), swept.sweep.at(rule.least)
        pairs = zip(run.trace, _remainders(run), _remainders(usual))
        rounding = [_about(op, "")[:4] for (op, _), own, other in pairs if own != other]
        reason = _as_before(swept, size, name, earlier, rounding)
        reason = reason or _reason(search, swept.at(size), size, rounding)
        if reason.parted and reason.parted[:4] not in rounding and not rule.most:
            # A map of a cell or two fits other stories as well.
            larger = _reason(search, swept.at(size + rule.period), size + rule.period, rounding)
            reason = larger if larger.blame[:4] in rounding else reason
        reasons.setdefault(reason.blame[:4], reason)
    return AxisRule(swept.group, name, rule, swept.assumes, list(reasons.values()), limits)


def _as_before(
    swept: Swept, size: int, name: str | None, earlier: Sequence[AxisRule], rounding: _Places
) -> Reason | None:
    """Tracing is slow, and a width mostly fails where the height does, for the same window."""
    for other in (own for own in earlier if name and own.name and own.rule == swept.rule):
        for reason in other.reasons:
            if reason.size is None or reason.size not in (size, size + swept.rule.period):
                continue
            fault = _fault(*swept.sweep.at(reason.size).trace[-1])
            is_alike = reason.fault[:4] == fault[:4] and reason.kind != "op"
            if is_alike and reason.parted and reason.parted[:4] in rounding:
                story = f"the {name}s part at {_named(reason.parted)}, as the {other.name}s do"
                return reason._replace(fault=fault, parted=reason.parted._replace(message=story))
    return None


def _telling_sizes(swept: Swept) -> list[int]:
    """For each op that fails on some remainder, a size at which the fewest ops round otherwise."""
    rule, sweep = swept.rule, swept.sweep
    if len(rule.remainders) == rule.period:
        return []
    first = rule.least if rule.most else next(rule.sizes(max(rule.also, default=0)))
    usual = _remainders(sweep.at(first))
    best: dict[Op, tuple[int, int]] = {}
    for size in range(first + 1, first + rule.period):
        if (run := sweep.at(size)).faults:
            count = sum(own != other for own, other in zip(_remainders(run), usual))
            op = run.trace[-1][0]
            best[op] = min(best.get(op, (count, size)), (count, size))
    return sorted(size for _, size in best.values())[:_MOST_REASONS]


def _remainders(run: Run) -> list[list[float]]:
    seen = (cast("Arithmetic | None", step.seen) for _, step in run.trace)
    return [[a % b for a, b in own.divisions] if own else [] for own in seen]


def _reason(search: Search, sizes: Sizes, size: int | None, rounding: _Places = ()) -> Reason:
    """An assertion tells less than the op that it guards, so later faults are asked too.

    An op that is `rounding` otherwise than at a size that works is the likelier culprit.
    """
    trace, faults, _ = search.run(sizes, stops=False)
    fault = _fault(*trace[faults[0]])
    blamer, kinds = Blamer(search.carrier.walk, search.carrier.facts), _kinds(trace)
    for later, step in islice((trace[at] for at in faults), _MOST_FAULTS):
        if blame := blamer.blame(later):
            first = next((one for one in blame if one[:4] in rounding), blame[0])
            return Reason(size, fault, first, kinds.get(first[:4], "op"))
        if step.fault is None or step.fault.code != "assertion":
            break
    return Reason(size, fault, None, kinds.get(fault[:4], "op"))


def _fault(op: Op, step: Step) -> Blame:
    finding = step.fault or Finding(UNCHECKED, f"cannot be followed: {step.doubt}")
    details = [line for line in finding.details[:1] if not line.startswith("axis ")]
    return _about(op, "; ".join((finding.message, *details)), joint=" ")


def _kinds(trace: Trace) -> Mapping[tuple[object, ...], str]:
    convs = ((op, step.seen and step.seen.conv) for op, step in trace)
    return {
        (op.name, *op.position[:3]): "pool" if conv.is_pool else "convolution"
        for op, conv in convs
        if conv
    }


def _name(search: Search, swept: Swept) -> str | None:
    """What the axis is to the first convolution or pool that it reaches."""
    start = swept.others[swept.group[0]]
    runs = (search.run(swept.at(n), stops=False) for n in (start, start + 2 * search.farthest))
    for first, second in zip(*map(_inputs_of_windows, runs)):
        moved = [label for (label, old), (_, new) in zip(first, second) if new > old + 512]
        if moved:
            spatial = sum(label.isdigit() for label, _ in first)
            if len(moved) == 1 and moved[0].isdigit():
                return axis_names(int(moved[0]), spatial)[0] if spatial <= 3 else None
            return {"N": "batch", "C": "channels"}.get("".join(moved))
    return None


def _inputs_of_windows(run: Run) -> Iterator[list[tuple[str, int]]]:
    for _, step in run.trace:
        if conv := step.seen and cast(Arithmetic, step.seen).conv:
            yield [(label, n or 0) for label, n in zip(conv.input_layout.axes, conv.input or ())]


def _named(blame: Blame) -> str:
    op, line, _, node, _ = blame
    return f"'{node}'" if node else f"'{op}'" + (f" on line {line}" if line else "")


def _about(op: Op, words: str, joint: str = ": ") -> Blame:
    line, column, node, *_ = op.position
    blame = Blame(op.name, line, column, node, "")
    return blame._replace(message=f"{_named(blame)}{joint}{words}")
