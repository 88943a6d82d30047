"""What an op gives for some facts, and the table in which equal ops remember that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from convir.checking.binding.facts import Fact
from convir.checking.walk import Outcome
from convir.readers.protocol import Op
from convir.shapes.findings import Finding
from convir.shapes.ops.arithmetic import Destination, Elementwise, Loops, Matmul
from convir.shapes.ops.selection import Concat, Pad
from convir.shapes.ops.shaping import Broadcast, Reshape, SizeOf, Transpose
from convir.shapes.ops.terms import Term

_ADDING = Elementwise, Destination, Loops, Matmul, Concat, Pad, Broadcast, Transpose
_MOST_SEGMENTS = 6

_Point: TypeAlias = list[Any]
"""All the sizes and numbers of an op's operands."""


class Step:
    """Whoever has the same facts shares it."""

    __slots__ = ("doubt", "fault", "operands", "results", "seen")

    def __init__(self, operands: Sequence[Fact], results: Sequence[Fact]) -> None:
        self.operands, self.results = operands, results
        """The operands are those that the inputs' sizes reach."""
        self.fault: Finding | None = None
        self.doubt: str | None = None
        """Why it may refuse these sizes though no fault is known."""
        self.seen: Any = None
        """What the observer has made of it, or of a step that differs only by added sizes."""


class _End(NamedTuple):
    point: _Point
    step: Step
    channels: object
    """A window's. They are divided into groups."""


class Steps(dict[tuple[Fact, ...], Step]):
    """By the operands' facts.

    Most ops only copy, add and compare sizes. If such an op passes for two sets of them, it passes
    all along the straight segment between the two, and its result lies on one as well.
    """

    def __init__(self, known: Mapping[tuple[Fact, ...], Step] | None = None) -> None:
        super().__init__(known or {})
        # Equal ops at other depths of a network see sizes that lie on other lines.
        self._last: dict[Op, _End] = {}
        self._segments: dict[Op, list[tuple[_End, _End]]] = {}

    def learn(self, op: Op, step: Step, outcome: Outcome) -> None:
        if outcome.findings or step.doubt or not _only_adds(outcome) or len(step.results) != 1:
            return
        (result,), point = step.results, _point(step.operands)
        if result.numbers is not None or not result.shape or None in (*point, *result.shape):
            return
        conv = outcome.node and outcome.node.verdict and outcome.node.verdict.reading.conv
        end = _End(point, step, conv and conv.input_layout.size(conv.input, "C"))
        segments, last = self._segments.get(op, []), self._last.get(op)
        longer = (
            (end, far)
            for segment in segments
            for near, far in (segment, segment[::-1])
            if _place(end.point, far.point, near.point)
        )
        found = next(longer, None) or (last and (last, end))
        if found and _may_join(*found):
            self._segments[op] = [found, *segments][:_MOST_SEGMENTS]
        self._last[op] = end

    def between(self, op: Op, operands: Sequence[Fact]) -> Step | None:
        segments = self._segments.get(op, ())
        point = _point(operands) if segments else []
        for first, second in segments if None not in point else ():
            if place := _place(first.point, second.point, point):
                (old,), (new,), (part, whole) = first.step.results, second.step.results, place
                sizes: zip[tuple[Any, Any]] = zip(old.shape or (), new.shape or ())
                shape = tuple([a + (b - a) * part // whole for a, b in sizes])
                step = Step(operands, [Fact(shape, old.element)])
                step.seen = first.step.seen
                return step
        return None


def _point(facts: Sequence[Fact]) -> _Point:
    point: _Point = []
    for fact in facts:
        point += (None,) if fact.shape is None and not fact.items else fact.shape or ()
        point += fact.numbers or _point(fact.items)
    return point


def _place(start: _Point, end: _Point, point: _Point) -> tuple[int, int] | None:
    """How far along the segment the point lies, as a fraction, if it is on it."""
    if not len(start) == len(end) == len(point):
        return None
    part = whole = 0
    for first, last, own in zip(start, end, point):
        if first == last:
            if own != first:
                return None
        elif not whole:
            part, whole = own - first, last - first
        elif (own - first) * whole != (last - first) * part:
            return None
    return (part, whole) if whole and 0 <= part / whole <= 1 else None


def _may_join(first: _End, second: _End) -> bool:
    """A size of 1 broadcasts, and one of 0 may be left out."""
    ranks = [[len(fact.shape or ()) for fact in own.step.operands] for own in (first, second)]
    moved = [size for pair in zip(first.point, second.point) if len(set(pair)) > 1 for size in pair]
    is_plain = all(isinstance(size, int) and size > 1 for size in moved)
    return is_plain and ranks[0] == ranks[1] and first.channels == second.channels


def _only_adds(outcome: Outcome) -> bool:
    node = outcome.node
    if node is None or node.divisions or not outcome.terms:
        return False
    if node.verdict is None:
        return outcome.terms[0].rule is not None and all(map(_adds, outcome.terms[0].walk()))
    conv = node.verdict.reading.conv
    if conv is None or conv.flat_result or conv.batch_groups > 1:
        return False
    return conv.direction != "forward" or all(window.stride == 1 for window in conv.windows)


def _adds(term: Term) -> bool:
    """A reshape does if it only adds or drops axes of size 1."""
    if isinstance(term.rule, Reshape):
        return all(size == 1 or isinstance(size, SizeOf) for size in term.rule.sizes)
    return not term.inputs or isinstance(term.rule, _ADDING)
