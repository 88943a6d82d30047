"""Finds the mistakes that give a device's values, by making each of them and comparing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import inf, prod
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.window import WindowOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause
from convir.shapes.layout import Layout
from convir.tools.compare.causes import variants
from convir.tools.compare.causes.group_variants import group_variants
from convir.tools.compare.causes.guess import Guess, Mistake
from convir.tools.compare.causes.rebuilding import mistaken_layer, rebuilt
from convir.tools.compare.causes.recording import recorded, recorded_input
from convir.tools.compare.causes.result_mistakes import commonest
from convir.tools.compare.causes.rounding_variants import rounding_variants
from convir.tools.compare.causes.scene import head_of, scenes
from convir.tools.compare.causes.solver import LISTED, Solver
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
_UNNAMED = Cause("", "")

_Variants: TypeAlias = Callable[[TensorOp], Iterator[OpVariant]]


class Trial(NamedTuple):
    cause: Cause
    computes: Mapping[TensorOp, Compute] = {}
    source: tuple[SSAValue, Callable[[Array], Array]] | None = None
    finish: Callable[[Array], Array] | None = None


class Alternative(Cause):
    """It gives the device's values on its own, in place of the causes before it."""

    __slots__ = ()


class Search:
    """Variants come first, and each kind of cause is named once, by the first of them that fits.
    If none does, the mistakes of the last layers are solved for.

    Across several layers, where trials are many and slow, the first fit ends the search.
    """

    def __init__(self, subgraph: Subgraph, actual: Array) -> None:
        self._subgraph, self._actual = subgraph, actual
        agreement = subgraph.agreement(subgraph.golden, actual)
        difference = agreement.difference
        self._is_gross = bool(difference and 0 < agreement.size / 4 < difference.rms_error < inf)
        """Whether the error is too large to come of narrower floats."""
        self._wrong = difference.wrong if difference and difference.differing else ...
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
        """The mistakes that together give the device's values, and then any that do so alone."""
        subgraph, actual = self._subgraph, self._actual
        is_solvable = subgraph.golden.values.shape == actual.shape and actual.size
        found = scenes(subgraph) if is_solvable else ()
        solvers = [Solver(subgraph, scene, actual) for scene in found]
        kinds: list[_Variants] = [
            variants.padding_variants,
            variants.flipped_variants,
            partial(variants.bias_variants, sources=sources),
            variants.dilation_variants,
            rounding_variants,
            group_variants,
            variants.filter_layout_variants,
        ]
        trials = sorted([*_layout_trials(subgraph), *_op_trials(subgraph.ops, kinds)], key=_rank)
        count, trials = len(trials), [trial for trial in trials if self._may_fit(trial, solvers)]
        self.tried += count - len(trials)
        if fitting := self._fitting(trials, progress):
            return fitting
        for solver in solvers:
            progress("solving for the mistake")
            guess = solver.solve(lambda computes: self._fits(Trial(_UNNAMED, computes)))
            self.tried += solver.tried
            if guess:
                return list(_trials_of(guess))
        if not is_solvable:
            return []
        seen = commonest(actual[self._wrong].astype(np.float64))
        kinds = [partial(variants.pad_value_variants, seen=seen), partial(_listed, subgraph)]
        solved = [{solver.scene.op} for solver in solvers]
        trials = [own for own in _op_trials(subgraph.ops, kinds) if set(own.computes) not in solved]
        return self._fitting(sorted(trials, key=_rank), progress)[:1]

    def _may_fit(self, trial: Trial, solvers: Sequence[Solver]) -> bool:
        """A quick look, mostly at a sample. True if that cannot tell."""
        subgraph, order = self._subgraph, None
        if trial.finish:
            order = trial.finish(
                np.arange(subgraph.golden.values.size).reshape(subgraph.golden.values.shape)
            )
            if order.shape != self._actual.shape:
                return False
        for solver in solvers:
            found: list[Mistake] = []
            with suppress(ShapeError, UnsupportedError):
                if len(trial.computes) == 1:
                    found += recorded(
                        trial.cause, *next(iter(trial.computes.items())), solver.scene, subgraph
                    )
                elif trial.source:
                    found += filter(
                        None, [recorded_input(trial.cause, *trial.source, solver.scene, subgraph)]
                    )
            if order is not None and (found or not trial.source):
                return solver.fits_in_order(order, found)
            if found:
                return solver.note(*found)
        is_narrowing = trial.cause.id == "rounding" and isinstance(
            next(iter(trial.computes)), ConvolutionOp
        )
        return not (is_narrowing and self._is_gross)

    def _fitting(self, trials: Sequence[Trial], progress: Callable[[str], None]) -> list[Trial]:
        found: dict[str, Trial] = {}
        layers = sum(isinstance(op, WindowOp) for op in self._subgraph.ops)
        for number, trial in enumerate(trials):
            if found and layers > 1:
                break
            if trial.cause.id in found:
                continue
            cost = self._cost(trial)
            if self._budget < _BUDGET and cost > self._budget:
                self.untried += 1
                continue
            self._budget -= cost
            self.tried += 1
            progress(f"trying variant {number + 1} of {len(trials)}")
            if self._fits(trial):
                found[trial.cause.id] = trial
        # What a mistake in one op explains needs no other layout too.
        fitting = sorted(found.values(), key=lambda trial: trial.cause.id == "data-layout")
        return fitting[:1] + [own._replace(cause=Alternative(*own.cause)) for own in fitting[1:]]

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
            outcome = self._outcome(trial, with_errors=False)
            error = self._mean_error(outcome)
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
        return float(distance(outcome.values, self._actual)[self._wrong].mean())


def _rank(trial: Trial) -> tuple[bool, ...]:
    """The few trials that cover the whole subgraph come before the many for each op and layout."""
    kind = trial.cause.id
    return kind == "filter-layout", len(trial.computes) == 1, kind == "data-layout"


def _trials_of(guess: Guess) -> Iterator[Trial]:
    """Each cause with the op that it points to, in the order of the ops."""
    computes = rebuilt(guess, None, 0) if guess.scene.head else {}
    for own in sorted(guess.mistakes, key=lambda own: (not own.layer, [*own.steps], own.numbers)):
        op = guess.scene.stages[min(own.steps, default=(0,))[0]].value.owner
        blamed = {op: computes[op]} if isinstance(op, TensorOp) and op in computes else {}
        yield from (Trial(cause, blamed) for cause in own.causes)


def _listed(subgraph: Subgraph, op: TensorOp) -> Iterator[OpVariant]:
    if isinstance(op, WindowOp) and (head := head_of(op, subgraph)):
        for own in (own for family in LISTED for own in family(head)):
            cause = own.causes[0]
            systematic = "" if {"axes", "input"} & own.layer.keys() else None
            yield OpVariant(cause.id, cause.message, mistaken_layer(op, head, [own]), systematic)


def _op_trials(ops: Sequence[TensorOp], kinds: Sequence[_Variants]) -> Iterator[Trial]:
    in_every_op: dict[Cause, dict[TensorOp, Compute]] = {}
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
