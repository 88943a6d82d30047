"""Finds the mistakes that give a device's values, by making each of them and comparing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from math import inf, prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.window import WindowOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause
from convir.shapes.layout import Layout
from convir.tools.compare.causes import variants
from convir.tools.compare.causes.group_variants import group_variants
from convir.tools.compare.causes.rounding_variants import rounding_variants
from convir.tools.compare.causes.variants import Compute, OpVariant
from convir.tools.compare.difference import distance
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.layouts import (
    Permutation,
    data_orders,
    distinct,
    misread,
    miswritten,
    reordered,
)
from convir.tools.compare.perturbation import RUNS
from convir.tools.compare.subgraph import Subgraph, layout_of
from convir.tools.run.stepwise import multiply_adds

# The search stops after about this many multiply-adds, with other work counted as such.
_BUDGET = 10**12
_COST_OF_AN_OP = 10**8
_COST_OF_A_VALUE = 1000


class Trial(NamedTuple):
    cause: Cause
    computes: Mapping[TensorOp, Compute] = {}
    source: tuple[SSAValue, Callable[[Array], Array]] | None = None
    finish: Callable[[Array], Array] | None = None


class Search:
    """Each kind of cause is named once, by the first of its variants that fits.

    Across several layers, where trials are many and slow, the first fit ends the search.
    """

    def __init__(self, subgraph: Subgraph, actual: Array) -> None:
        self._subgraph, self._actual = subgraph, actual
        self._golden_error = self._mean_error(subgraph.golden)
        self._budget = _BUDGET
        self._costs = {
            op: _COST_OF_AN_OP
            + multiply_adds(op)
            + _COST_OF_A_VALUE * prod(static_shape(op.result))
            for op in subgraph.ops
        }
        self._costs_from: dict[tuple[SSAValue, ...], int] = {}
        self.tried = 0
        self.untried = 0

    def run(self, sources: Mapping[Operation, Op], progress: Callable[[str], None]) -> list[Trial]:
        found: dict[str, Trial] = {}
        trials = [*_layout_trials(self._subgraph), *_op_trials(self._subgraph.ops, sources)]
        trials.sort(key=_rank)
        layers = sum(isinstance(op, WindowOp) for op in self._subgraph.ops)
        for number, trial in enumerate(trials):
            if found and layers > 1:
                break
            if trial.cause.id in found:
                continue
            cost = self._cost(trial)
            if self.tried and cost > self._budget:
                self.untried += 1
                continue
            self._budget -= cost
            self.tried += 1
            progress(f"trying variant {number + 1} of {len(trials)}")
            if self._fits(trial):
                found[trial.cause.id] = trial
        # What a mistake in one op explains needs no other layout too.
        return sorted(found.values(), key=lambda trial: trial.cause.id == "data-layout")

    def _cost(self, trial: Trial) -> int:
        changed = (*(op.result for op in trial.computes), *(trial.source or ())[:1])
        if changed not in self._costs_from:
            affected = self._subgraph.affected(changed)
            self._costs_from[changed] = sum(self._costs[op] for op in affected)
        return self._costs_from[changed]

    def _fits(self, trial: Trial) -> bool:
        """A variant must at least halve the error: within a wide tolerance, any may fit by chance.

        That also spares most variants the working out of their tolerance.
        """
        try:
            error = self._mean_error(self._outcome(trial, with_errors=False))
            if error == inf or 2 * error > self._golden_error:
                return False
            self._budget -= (RUNS + 1) * sum(self._costs.values())
            return self._subgraph.agreement(
                self._outcome(trial, with_errors=True), self._actual
            ).matches
        except (ShapeError, UnsupportedError):
            return False  # No op can be wrong in this way.

    def _outcome(self, trial: Trial, with_errors: bool) -> Estimate:
        subgraph, sources = self._subgraph, dict[SSAValue, Estimate]()
        if trial.source:
            value, move = trial.source
            sources[value] = subgraph.known[value].rearranged(move)
        outcome = subgraph.with_changes(trial.computes, sources, with_errors)
        return outcome.rearranged(trial.finish) if trial.finish else outcome

    def _mean_error(self, outcome: Estimate) -> float:
        if outcome.values.shape != self._actual.shape:
            return inf
        return float(distance(outcome.values, self._actual).mean())


def _rank(trial: Trial) -> tuple[bool, ...]:
    """The few trials that cover the whole subgraph come before the many for each op and layout."""
    kind = trial.cause.id
    return kind == "filter-layout", len(trial.computes) == 1, kind == "data-layout"


def _op_trials(ops: Sequence[TensorOp], sources: Mapping[Operation, Op]) -> Iterator[Trial]:
    in_every_op: dict[Cause, dict[TensorOp, Compute]] = {}
    kinds: tuple[Callable[[TensorOp], Iterator[OpVariant]], ...] = (
        variants.padding_variants,
        variants.flipped_variants,
        partial(variants.bias_variants, sources=sources),
        variants.dilation_variants,
        rounding_variants,
        group_variants,
        variants.filter_layout_variants,
    )
    for kind in kinds:
        for op in ops:
            for variant in kind(op):
                yield Trial(Cause(variant.id, variant.message), {op: variant.compute})
                if words := variant.message if variant.systematic is None else variant.systematic:
                    cause = Cause(variant.id, f"{words}, in every op")
                    in_every_op.setdefault(cause, {})[op] = variant.compute
    yield from (
        Trial(cause, computes) for cause, computes in in_every_op.items() if len(computes) > 1
    )


def _layout_trials(subgraph: Subgraph) -> Iterator[Trial]:
    shape = static_shape(subgraph.target)
    layout, view = layout_of(subgraph.target) or (None, shape)
    orders = data_orders(len(view), layout)

    def finish(move: Callable[..., Array], order: Permutation) -> Callable[[Array], Array]:
        return lambda array: move(array.reshape(view), order).reshape(shape)

    for order in distinct(orders, view):
        other, own = _names(layout, order)
        message = f"the device writes its result as {other}, not {own}"
        yield Trial(Cause("data-layout", message), finish=finish(miswritten, order))
        if view == shape:
            yield Trial(Cause("data-layout", message), finish=partial(np.transpose, axes=order))
    if (data := subgraph.data_input()) is None:
        return
    value, input_layout = data
    rank = len(static_shape(value))
    for order in distinct(data_orders(rank, input_layout), static_shape(value)):
        other, own = _names(input_layout if input_layout.rank == rank else None, order)
        for read, write, words in (
            (misread, miswritten, f"takes {own} bytes for {other}"),
            (miswritten, misread, f"gets {other} bytes and takes them for {own}"),
        ):
            source = value, partial(read, order=order)
            yield Trial(Cause("data-layout", f"the device {words} in its input"), source=source)
            if order in orders:
                cause = Cause("data-layout", f"the device {words} in its input and its result")
                yield Trial(cause, source=source, finish=finish(write, order))
                if view == shape and write is miswritten:
                    yield Trial(cause, source=source, finish=partial(np.transpose, axes=order))


def _names(layout: Layout | None, order: Permutation) -> tuple[str, str]:
    if layout is None:
        return f"axes {list(order)}", f"axes {sorted(order)}"
    return str(reordered(layout, order)), str(layout)
