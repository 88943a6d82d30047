"""The ways to combine many values into one, which pools and `convir.reduce` share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.dialect.elements import I64, Element
from convir.dialect.emitter import Emitter
from convir.dialect.nest import Index, Nest


class Reducer(NamedTuple):
    combine: Callable[[Emitter, SSAValue, SSAValue, Element], SSAValue]
    identity: float
    divides: bool = False

    def neutral(self, element: Element) -> float:
        """The value that leaves the result as it is."""
        identity = self.identity
        return identity if element.is_float else min(max(identity, element.least), element.most)

    def accumulator(self, element: Element) -> Element:
        """Sums and products of integers wrap, but the sum behind a mean does not."""
        return I64 if self.divides and not element.is_float else element.working

    def finish(self, nest: Nest, total: SSAValue, count: Index, element: Element) -> SSAValue:
        """The result from the accumulator. The mean of no values is 0."""
        wide = self.accumulator(element)
        if self.divides:
            divisor = nest.cast(nest.integer(nest.larger(count, 1), I64), I64, wide)
            divide = arith.DivfOp if element.is_float else arith.DivSIOp
            total = total if element.is_float else _half_away_from_zero(nest, total, divisor)
            total = nest.apply(divide, total, divisor)
        return nest.cast(total, wide, element)


def _half_away_from_zero(nest: Nest, total: SSAValue, divisor: SSAValue) -> SSAValue:
    """Moves a dividend so that truncation rounds as TOSA's and TFLite's average pools do."""
    half = nest.apply(arith.ShRSIOp, divisor, nest.constant(1, I64))
    negative = nest.compare_integers("slt", total, nest.constant(0, I64))
    return nest.select(negative, nest.subtract(total, half, I64), nest.add(total, half, I64))


REDUCERS: Mapping[str, Reducer] = {
    "sum": Reducer(Emitter.add, 0),
    "mean": Reducer(Emitter.add, 0, divides=True),
    "product": Reducer(Emitter.multiply, 1),
    "max": Reducer(Emitter.maximum, -inf),
    "min": Reducer(Emitter.minimum, inf),
}
