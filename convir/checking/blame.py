"""Names the earlier ops at which two sizes that do not meet have parted."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple, cast

from convir._errors import ConvirError
from convir.checking.tracing import Tracer
from convir.checking.walk import Walk
from convir.diagnostics.records import Blame, Diagnostic
from convir.readers.protocol import Op, Value
from convir.shapes.blame.rules import Clash, clashes
from convir.shapes.blame.search import Budget, Parting, partings
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape
from convir.shapes.ops.shaping import Transpose
from convir.shapes.ops.terms import Term

_MOST_FAULTS = 100
_MOST_STEPS = 1_000_000
_MOST_NAMED = 4
_FARTHEST_TRANSPOSE = 16


class _Suspect(NamedTuple):
    parting: Parting
    op: Op
    sizes: str
    """What parted, such as "heights"."""
    story: str


class Blamer:
    """For the faults that one walk has found. It shares their traces, and bounds the work."""

    def __init__(self, walk: Walk, moving: Container[Value] | None = None) -> None:
        self._tracer, self._budget = Tracer(walk, moving), Budget(_MOST_STEPS)
        self._faults_left = _MOST_FAULTS

    def with_blame(self, op: Op, found: Diagnostic) -> Diagnostic:
        if not (blame := self.blame(op)):
            return found
        # Which sizes differ goes without saying once their arithmetic is given.
        details = tuple(line for line in found.details if not line.startswith("axis "))
        return found._replace(details=details, blame=blame)

    def blame(self, op: Op) -> tuple[Blame, ...]:
        """Likeliest first. Empty if no op's arithmetic explains why its operands do not fit."""
        self._faults_left -= 1
        try:
            return tuple(self._blame(op)) if self._faults_left >= 0 else ()
        except ConvirError:  # The fault stands, whatever else is wrong around it.
            return ()

    def _blame(self, op: Op) -> Iterator[Blame]:
        failed = self._failed_term(op)
        if failed is None or failed.rule is None:
            return
        self._tracer.follow(op)
        inputs = [self._tracer.axes(part, op) for part in failed.inputs]
        found = list(clashes(failed.rule, inputs, self._tracer.computed_sizes(op)))
        shapes = list(dict.fromkeys(part.shape or () for part in failed.inputs))
        if len(found) > 1 and len({tuple(sorted(shape, key=str)) for shape in shapes}) == 1:
            yield from self._transposes(op, shapes)  # The sizes are there, in another order.
            return
        declared = op.result_types[0].shape if op.result_types else None
        by_op: dict[Op, list[_Suspect]] = {}
        for clash in found:
            for suspect in self._suspects(clash, declared or (), op):
                by_op.setdefault(suspect.op, []).append(suspect)
        # An op is likelier the more of the axes it explains.
        ranked = sorted(by_op.values(), key=lambda own: own[0].parting.cost - 0.3 * len(own))
        sure = "part"
        for first, *_ in ranked[:_MOST_NAMED]:
            guess = "may go wrong" if first.parting.is_early else "may part"
            verb = guess if first.parting.is_guess else sure
            sure = "also part" if verb == "part" else sure
            yield _blame(first.op, f"the {first.sizes} {verb}", first.story)

    def _failed_term(self, op: Op) -> Term | None:
        """A finding is shared between equal ops, so this one is read again for its own values."""
        outcome = self._tracer.walk.infer(op)
        return None if outcome.row and outcome.row.window else outcome.refused

    def _suspects(self, clash: Clash, declared: Shape, faulty: Op) -> Iterator[_Suspect]:
        axis = clash.axis
        size = declared[axis] if axis is not None and axis < len(declared) else None
        unnamed = "sizes" if axis is None else f"sizes on axis {axis}"
        for parting in partings(clash, size, self._budget):
            for trace, slip in parting.slips.items():
                sizes = trace.name or clash.first.name or clash.second.name or unnamed
                if trace.owner != faulty:
                    yield _Suspect(parting, cast(Op, trace.owner), sizes, slip.story)
                pad = trace.parents[0]
                if slip.kind == "padding" and trace.settles and pad.owner and not pad.is_assumed:
                    for own in list(pad.slips())[:1]:
                        guess = parting._replace(is_guess=True)
                        yield _Suspect(guess, cast(Op, pad.owner), sizes, own.story)

    def _transposes(self, op: Op, shapes: Sequence[Shape]) -> Iterator[Blame]:
        """Those that took an operand away from another's shape."""
        for operand in op.operands[:8]:
            value: Value = operand
            own = self._tracer.shape_of(value)
            for _ in range(_FARTHEST_TRANSPOSE):
                if (producer := value.producer) is None or not producer.operands:
                    break
                value = producer.operands[0]
                if (shape := self._tracer.shape_of(value)) == own:
                    continue
                terms = self._tracer.walk.infer(producer).terms
                parts = (part for term in terms for part in term.walk())
                if shape in shapes and any(isinstance(part.rule, Transpose) for part in parts):
                    story = f"it turns {show_shape(shape)} into {show_shape(own)}"
                    yield _blame(producer, "the axes part", story)
                break


def _blame(op: Op, lead: str, story: str) -> Blame:
    line, column, node, *_ = op.position
    where = f"'{node or op.name}'" + (f" on line {line}" if line and not node else "")
    return Blame(op.name, line, column, node, f"{lead} at {where}: {story}")
