"""The ops between one value of the device and those that are known before it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import ShapeError
from convir.dialect.constants import Array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.reduction import MatmulOp, ReduceOp
from convir.dialect.ops.shaping import ReshapeOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.layout import Layout
from convir.tools.compare.agreement import Agreement, agreement_of
from convir.tools.compare.criteria import USUAL, Criteria
from convir.tools.compare.estimate import Compute, Estimate, Estimator
from convir.tools.compare.precision import epsilon, magnitudes
from convir.tools.compare.roundoff import APPROXIMATION_ULPS, mean_under, one_pass_slack
from convir.tools.run.stepwise import Graph, Runner, downstream, upstream

_MixesAxes = ReshapeOp | TransposeOp | MatmulOp | ReduceOp


class Subgraph:
    """Holds the right array of each of its values, and the target's with its error."""

    def __init__(
        self,
        graph: Graph,
        target: SSAValue,
        known: Mapping[SSAValue, Estimate],
        run: Runner,
        criteria: Criteria = USUAL,
    ) -> None:
        self.target, self._criteria = target, criteria
        fixed_bits = not element_of(target).is_float
        self.estimate = Estimator(
            run, np.random.default_rng(0), criteria.derives_tolerance, fixed_bits, criteria.rounding
        )
        needed = upstream(target, known)
        self.known = {value: known[value] for value in needed if value in known}
        for value, slack in graph.inexact.items():
            if value in self.known:
                self.known[value] = self.estimate.widened(known[value], slack)
        self._earlier, self._fixed_indices = known, graph.fixed_indices
        places = sorted(graph.order[value] for value in needed if value not in known)
        self.ops = [graph.ops[at] for at in places]
        self.values = {value: own.values for value, own in self.known.items()}
        self.golden = self._evaluate(self.ops, dict(self.known), {}, self.estimate, self.values)

    def agreement(self, estimate: Estimate, actual: Array) -> Agreement:
        """With the golden target, or with a variant of it."""
        is_variant = estimate is not self.golden
        return agreement_of(estimate, actual, self._criteria, self._negligible(), is_variant)

    def on(self, sources: Mapping[SSAValue, Estimate]) -> Subgraph:
        """The same ops, if these known values were otherwise."""
        other = copy(self)
        other.known = {**self.known, **sources}
        other.values = {value: own.values for value, own in other.known.items()}
        other.golden = self._evaluate(self.ops, dict(other.known), {}, self.estimate, other.values)
        return other

    def array_of(self, value: SSAValue) -> Array | None:
        """Also of a known value that lies before the subgraph."""
        earlier = self._earlier.get(value)
        return self.values.get(value, earlier and earlier.values)

    def affected(self, changed: Iterable[SSAValue]) -> list[TensorOp]:
        """The ops that give or depend on these values."""
        reached = downstream(changed, self.ops)
        return [op for op in self.ops if op.result in reached]

    def with_changes(
        self,
        computes: Mapping[TensorOp, Compute],
        sources: Mapping[SSAValue, Estimate],
        with_errors: bool,
    ) -> Estimate:
        """The target, if these ops and these known values were otherwise."""
        if with_errors and self.estimate.with_errors:
            return self._evaluate(self.ops, {**self.known, **sources}, computes, self.estimate, {})
        ops = self.affected({*sources, *(op.result for op in computes)})
        values = {value: Estimate(array) for value, array in self.values.items()} | dict(sources)
        return self._evaluate(ops, values, computes, self.estimate._replace(with_errors=False), {})

    def _evaluate(
        self,
        ops: Sequence[TensorOp],
        live: dict[SSAValue, Estimate],
        computes: Mapping[TensorOp, Compute],
        estimate: Estimator,
        arrays: dict[SSAValue, Array],
    ) -> Estimate:
        """An estimate is many times as large as its array, so it is dropped after its last use."""
        exactly = estimate._replace(fixed_bits=True, precision=None)
        last_use = {value: op for op in ops for value in op.operands}
        for op in ops:
            operands = [live[value] for value in op.operands]
            # A resize may find its cells by a floor, which any allowance would move by a cell.
            own = exactly if op.result in self._fixed_indices else estimate
            result = computes[op](own, operands) if op in computes else own(op, operands)
            if op.result is not self.target and result.values.shape != static_shape(op.result):
                raise ShapeError("the variant gives another shape", code="result-shape")
            if (mean := mean_under(op)) is not None and mean in arrays:
                result = estimate.widened(result, one_pass_slack(result.values, arrays[mean]))
            live[op.result], arrays[op.result] = result, result.values
            for value in set(op.operands):
                if last_use[value] is op:
                    del live[value]
        return live[self.target]

    def _negligible(self) -> float:
        """The terms of a single op may cancel, and leave nothing but their rounding."""
        if len(self.ops) != 1 or not element_of(data := self.ops[0].operands[0]).is_float:
            return 0.0
        largest = float(magnitudes(self.values[data]).max(initial=0))
        return APPROXIMATION_ULPS * epsilon(element_of(data).working) * largest

    def data_input(self) -> tuple[SSAValue, Layout] | None:
        """The known value that the first convolution or pool reads, perhaps through other ops."""
        first = next((op for op in self.ops if isinstance(op, WindowOp)), None)
        if first is None:
            return None
        value = first.operands[0]
        while isinstance(op := value.owner, TensorOp) and op in self.ops:
            value = op.operands[0]
        return value, first.conv.input_layout


def layout_of(value: SSAValue) -> tuple[Layout, tuple[int, ...]] | None:
    """The layout of the convolution or pool that a value comes from, and the shape under it."""
    shape = static_shape(value)
    pending, seen = [value], {value}
    for current in pending:  # The list grows as it is walked.
        op = current.owner
        if isinstance(op, WindowOp):
            return op.conv.result_layout, shape
        if isinstance(op, ReshapeOp) and current is value:
            # A flattened result is shown as the image that it holds.
            return layout_of(op.input)
        if isinstance(op, TensorOp) and not isinstance(op, _MixesAxes):
            same_rank = {own for own in op.operands if len(static_shape(own)) == len(shape)}
            pending += [own for own in op.operands if own in same_rank - seen]
            seen |= same_rank
    return None
