"""Whether a pair of values agrees, within what the rounding of both programs allows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import element_of
from convir.tools.compare.agreement import Agreement, agreement_of
from convir.tools.compare.criteria import USUAL, Criteria
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.subgraph import Subgraph
from convir.tools.diff.pairing import Pair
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


class Gap(Subgraph):
    """The ops that lead to a pair of values from earlier pairs, run on the second program's arrays.

    Its tolerance is the sum of both programs' own. The second is worked out only if it is needed.
    """

    def __init__(self, sides: Sides, pair: Pair, earlier: Mapping[SSAValue, Pair]) -> None:
        self.sides, self.pair, self.actual = sides, pair, pair.actual(sides.after.values)
        self.earlier = {value: own for value, own in earlier.items() if value is not pair.before}
        graph, run, values = sides.before
        known = {
            value: Estimate(
                sides.operand(own) if (own := self.earlier.get(value)) else values[value]
            )
            for value in upstream(pair.before, self.earlier)
            if value in self.earlier or value not in graph.order
        }
        super().__init__(graph, pair.before, known, run, sides.criteria)

    @cached_property
    def verdict(self) -> Agreement:
        return self.agreement(self.golden, self.actual)

    @cached_property
    def starts(self) -> dict[SSAValue, Pair]:
        """The earlier pairs, by the second program's values."""
        pairs = (own for value, own in self.earlier.items() if value in self.known)
        others = {
            own.after: own for own in self.earlier.values() if own.after is not self.pair.after
        }
        return others | {own.after: own for own in pairs}

    def agreement(self, estimate: Estimate, actual: Array) -> Agreement:
        alone = super().agreement(estimate, actual)
        if alone.matches or alone.difference is None or (other := self._other_error) is None:
            return alone
        slack, is_coarse = other
        values, error = self.estimate.widened(estimate, slack)
        error = error and error._replace(coarse=error.coarse or is_coarse)
        return super().agreement(Estimate(values, error), actual)

    @cached_property
    def _other_error(self) -> tuple[Array, bool] | None:
        graph, run, values = self.sides.after
        target, arrange = self.pair.after, self.pair.arrange
        needed = upstream(target, self.starts)
        known = {
            own: Estimate(values[own])
            for own in needed
            if own in self.starts or own not in graph.order
        }
        error = Subgraph(graph, target, known, run, self.sides.criteria).golden.error
        if error is None or arrange is None:
            return None
        return arrange(np.broadcast_to(error.tolerance(), arrange.source)), error.coarse


def plain_agreement(right: Array, actual: Array) -> Agreement:
    """Within the few ulps that any value is allowed, whatever ops gave it."""
    return agreement_of(Estimate(right), actual, USUAL, 0.0)
