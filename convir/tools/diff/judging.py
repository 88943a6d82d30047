"""Whether a pair of values agrees, within what the rounding of both programs allows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import element_of
from convir.tools.compare.agreement import Agreement, agreement_of
from convir.tools.compare.criteria import USUAL, Criteria
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.perturbation import spread
from convir.tools.compare.precision import is_short
from convir.tools.compare.subgraph import Subgraph
from convir.tools.diff.arrangement import Arrangement
from convir.tools.diff.pairing import Contents, Pair, apart
from convir.tools.diff.trace import Trace
from convir.tools.run.stepwise import upstream


class Sides(NamedTuple):
    before: Trace
    after: Trace
    criteria: Criteria
    is_coarse: bool
    """Whether values are rounded to integers or short floats, so that right programs drift."""

    @property
    def flipped(self) -> Sides:
        return self._replace(before=self.after, after=self.before)

    @property
    def near(self) -> float:
        """Values that lie further apart, as a share of their size, are not taken for the same."""
        return 0.1 if self.is_coarse else 0.002

    def operand(self, pair: Pair) -> Array:
        """The second program's array, as the first one's later ops would take it."""
        return np.asarray(pair.actual(self.after.values), dtype_of(element_of(pair.before)))


class Gap:
    """The ops of both programs that lead to a pair of values from earlier pairs."""

    def __init__(self, sides: Sides, pair: Pair, earlier: Mapping[SSAValue, Pair]) -> None:
        self.sides, self.pair, self.actual = sides, pair, pair.actual(sides.after.values)
        self.earlier = {value: own for value, own in earlier.items() if value is not pair.before}
        self.starts = {
            own.after: own for own in self.earlier.values() if own.after is not pair.after
        }
        """The same, by the second program's values."""
        self.ops = sides.before.between(self.earlier, pair.before)
        self.other_ops = sides.after.between(self.starts, pair.after)

    @cached_property
    def subgraph(self) -> Joint:
        return Joint(self)

    @cached_property
    def verdict(self) -> Agreement:
        return self.subgraph.agreement(self.subgraph.golden, self.actual)

    @cached_property
    def reordering(self) -> Arrangement | None:
        """Under which the second program's array would be right, if it is only out of order."""
        other, right = self.sides.after.values[self.pair.after], self.subgraph.golden
        found = Contents({self.pair.after: other}, [self.pair.after]).nearest(
            right.values, self.sides.near
        )
        fits = found and self.subgraph.agreement(right, found.arrange(other)).matches
        return found.arrange if found and fits else None

    @property
    def has_same_ops(self) -> bool:
        return [op.name for op in self.ops] == [op.name for op in self.other_ops]

    @property
    def error(self) -> float:
        """As a share of the values."""
        return apart(self.subgraph.golden.values, self.actual)


class Joint(Subgraph):
    """The first program's side of a gap, run on the second program's arrays.

    Its tolerance is the sum of both programs' own. The second is worked out only if it is needed.
    """

    def __init__(self, gap: Gap) -> None:
        sides, self._gap = gap.sides, gap
        known = _known(sides.before, gap.pair.before, gap.earlier)
        known |= {
            own: Estimate(sides.operand(gap.earlier[own])) for own in known if own in gap.earlier
        }
        super().__init__(
            sides.before.graph, gap.pair.before, known, sides.before.run, sides.criteria
        )

    def own_agreement(self, estimate: Estimate, actual: Array) -> Agreement:
        return super().agreement(estimate, actual)

    def agreement(self, estimate: Estimate, actual: Array) -> Agreement:
        alone = self.own_agreement(estimate, actual)
        if alone.matches or alone.difference is None or (other := self._other_tolerance) is None:
            return alone
        return self.own_agreement(self.estimate.widened(estimate, other), actual)

    @cached_property
    def _other_tolerance(self) -> Array | None:
        (_, after, criteria, _), (_, target, arrange) = self._gap.sides, self._gap.pair
        known = _known(after, target, self._gap.starts)
        values, error = Subgraph(after.graph, target, known, after.run, criteria).golden
        if error is None or arrange is None:
            return None
        tolerance = error.tolerance()
        if not self._gap.has_same_ops and any(is_short(element_of(op.result)) for op in self.ops):
            # Weights are rounded anew when a scale is folded in, which only the samples allow for.
            tolerance = np.maximum(tolerance, spread(values, error.samples()))
        return arrange(np.broadcast_to(tolerance, arrange.source))


def _known(trace: Trace, value: SSAValue, paired: Iterable[SSAValue]) -> dict[SSAValue, Estimate]:
    """The inputs, constants, fixed indices and paired values that it is computed from."""
    known = trace.graph.fixed_indices.union(paired)
    starts = (own for own in upstream(value, known) if own in known or own not in trace.graph.order)
    return {own: Estimate(trace.values[own]) for own in starts}


def plain_agreement(right: Array, actual: Array) -> Agreement:
    """Within the few ulps that any value is allowed, whatever ops gave it."""
    return agreement_of(Estimate(right), actual, USUAL, 0.0)
