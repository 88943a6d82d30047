"""Finds the mistakes that give a device's values, by making each of them and comparing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from math import inf, prod, sqrt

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
from convir.tools.compare.causes import variants
from convir.tools.compare.causes.earlier_layers import fitted_variants, listed_variants
from convir.tools.compare.causes.guess import Guess
from convir.tools.compare.causes.recording import mistakes_of
from convir.tools.compare.causes.result_mistakes import commonest
from convir.tools.compare.causes.scene import scenes
from convir.tools.compare.causes.solver import GAIN, Solver
from convir.tools.compare.causes.trials import Trial, Variants, op_trials, rank, variant_trials
from convir.tools.compare.difference import correlation, distance
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.perturbation import RUNS
from convir.tools.compare.subgraph import Subgraph
from convir.tools.run.stepwise import multiply_adds

# The search stops after about this many multiply-adds, with other work counted as such.
_BUDGET = 10**12
_FITTING_BUDGET = _BUDGET // 8
_COST_OF_AN_OP = 10**8
_COST_OF_A_VALUE = 1000
_COST_OF_A_NANOSECOND = 100
# A correlation counts from so many times what chance gives.
_CHANCE = 5
_UNNAMED = Cause("", "")

MOST_WORK = 3 * _BUDGET
"""Once the searches of a comparison have done so much, no further one starts."""


def cost_of(op: TensorOp) -> int:
    return _COST_OF_AN_OP + multiply_adds(op) + _COST_OF_A_VALUE * prod(static_shape(op.result))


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
        self._budget, self._fitting_budget = _BUDGET, _FITTING_BUDGET
        self._costs = {op: cost_of(op) for op in subgraph.ops}
        self._costs_from: dict[tuple[SSAValue, ...], int] = {}
        self._solvers: list[Solver] = []
        self.tried = 0
        self.untried = 0

    @property
    def work(self) -> float:
        """It is counted and not timed, so that an answer does not depend on the machine."""
        running = _BUDGET - self._budget + _FITTING_BUDGET - self._fitting_budget
        return running + _COST_OF_A_NANOSECOND * sum(own.evidence.work for own in self._solvers)

    def run(self, sources: Mapping[Operation, Op], progress: Callable[[str], None]) -> list[Trial]:
        """The mistakes that together give the device's values, and then any that do so alone."""
        trials = variant_trials(self._subgraph, sources)
        layouts = [trial for trial in trials if trial.cause.id == "data-layout"]
        if found := self._in_this_layout(trials, progress):
            return found
        if (layout := self._nearest_layout(layouts)) is None:
            return []
        # Nothing can be fitted to values that lie elsewhere, so they are first put back.
        subgraph, actual = self._subgraph.on(self._sources(layout)), self._actual
        if layout.finish:
            shape = subgraph.golden.values.shape
            order = layout.finish(np.arange(actual.size).reshape(shape))
            actual = actual.ravel()[np.argsort(order, None)].reshape(shape)
        second = Search(subgraph, actual)
        others = [trial for trial in trials if trial.cause.id != "data-layout"]
        found = second._in_this_layout(others, progress)
        self.tried += second.tried
        self._solvers += second._solvers
        found = [own for own in found if not isinstance(own.cause, Alternative)]
        return [layout, *found] if found else []

    def _nearest_layout(self, trials: Sequence[Trial]) -> Trial | None:
        """The one, if any, under which the device's values are far more like the right ones."""
        subgraph, actual = self._subgraph, self._actual

        def likeness(values: Array) -> float:
            return abs(correlation(values, actual) or 0) if values.shape == actual.shape else 0

        least = max(2 * likeness(subgraph.golden.values), _CHANCE / sqrt(actual.size or 1))
        if least >= 1 or sum(isinstance(op, WindowOp) for op in subgraph.ops) != 1:
            return None
        moved = {id(trial.source): trial._replace(finish=None) for trial in trials}
        values = {key: self._outcome(own, with_errors=False).values for key, own in moved.items()}
        scores = [likeness((own.finish or np.asarray)(values[id(own.source)])) for own in trials]
        return trials[int(np.argmax(scores))] if max(scores, default=0) > least else None

    def _sources(self, trial: Trial) -> dict[SSAValue, Estimate]:
        if trial.source is None:
            return {}
        value, move = trial.source
        return {value: self._subgraph.known[value].rearranged(move)}

    def _in_this_layout(self, trials: list[Trial], progress: Callable[[str], None]) -> list[Trial]:
        subgraph, actual = self._subgraph, self._actual
        is_solvable = subgraph.golden.values.shape == actual.shape and actual.size
        found = scenes(subgraph) if is_solvable else ()
        solvers = self._solvers = [Solver(subgraph, scene, actual) for scene in found]
        hopeful = [trial for trial in trials if self._may_fit(trial, solvers)]
        self.tried += len(trials) - len(hopeful)
        if (fitting := self._fitting(hopeful, progress)) or not is_solvable:
            return fitting
        for solver in solvers:
            progress("solving for the mistake")
            guess = solver.solve(lambda computes: self._fits(Trial(_UNNAMED, computes)))
            self.tried += solver.tried
            if guess:
                return list(_trials_of(guess))
        seen = commonest(actual[self._wrong].astype(np.float64))
        solved = [{solver.scene.op} for solver in solvers]
        earlier = [op for op in subgraph.ops if {op} not in solved]
        phases: list[tuple[Sequence[TensorOp], Variants]] = [
            (subgraph.ops, partial(variants.pad_value_variants, seen=seen)),
            (subgraph.ops, partial(listed_variants, subgraph)),
            (earlier, partial(fitted_variants, subgraph, actual, self._affords)),
        ]
        for ops, kind in phases:
            trials = [own for own in op_trials(ops, [kind]) if set(own.computes) not in solved]
            if fitting := self._fitting(sorted(trials, key=rank), progress, GAIN):
                return fitting[:1]
        return []

    def _affords(self, op: TensorOp, runs: int) -> bool:
        cost = self._cost([op.result])
        if affords := max(runs, 1) * cost <= min(self._budget, self._fitting_budget):
            self._fitting_budget -= runs * cost
        return affords

    def _may_fit(self, trial: Trial, solvers: Sequence[Solver]) -> bool:
        """A quick look, mostly at a sample. True if that cannot tell."""
        right = self._subgraph.golden.values
        order = trial.finish(np.arange(right.size).reshape(right.shape)) if trial.finish else None
        if order is not None and order.shape != self._actual.shape:
            return False
        for solver in solvers:
            found = mistakes_of(trial, solver.scene, self._subgraph)
            if order is not None and (found or not trial.source):
                return solver.fits_in_order(order, found)
            if found:
                return solver.note(*found)
        in_a_sum = any(isinstance(op, ConvolutionOp) for op in trial.computes)
        return not (trial.cause.id == "rounding" and in_a_sum and self._is_gross)

    def _fitting(
        self, trials: Sequence[Trial], progress: Callable[[str], None], gain: int = 2
    ) -> list[Trial]:
        found: dict[str, Trial] = {}
        layers = sum(isinstance(op, WindowOp) for op in self._subgraph.ops)
        for number, trial in enumerate(trials):
            if found and layers > 1:
                break
            if trial.cause.id in found:
                continue
            cost = self._cost([*(op.result for op in trial.computes), *(trial.source or ())[:1]])
            if self._budget < _BUDGET and cost > self._budget:
                self.untried += 1
                continue
            self._budget -= cost
            self.tried += 1
            progress(f"trying variant {number + 1} of {len(trials)}")
            if self._fits(trial, gain):
                found[trial.cause.id] = trial
        # What a mistake in one op explains needs no other layout too.
        fitting = sorted(found.values(), key=lambda trial: trial.cause.id == "data-layout")
        return fitting[:1] + [own._replace(cause=Alternative(*own.cause)) for own in fitting[1:]]

    def _cost(self, values: Sequence[SSAValue]) -> int:
        changed = tuple(values)
        if changed not in self._costs_from:
            affected = self._subgraph.affected(changed)
            self._costs_from[changed] = sum(self._costs[op] for op in affected)
        return self._costs_from[changed]

    def _fits(self, trial: Trial, gain: int = 2) -> bool:
        """It must also divide the error by `gain`: within a wide tolerance, any may fit by chance.

        That also spares most variants the working out of their tolerance.
        """
        try:
            error = self._mean_error(self._outcome(trial, with_errors=False))
            if error == inf or gain * error > self._golden_error:
                return False
            self._budget -= (RUNS + 1) * sum(self._costs.values())
            return self._subgraph.agreement(
                self._outcome(trial, with_errors=True), self._actual
            ).matches
        except (ShapeError, UnsupportedError):
            return False  # No op can be wrong in this way.

    def _outcome(self, trial: Trial, with_errors: bool) -> Estimate:
        outcome = self._subgraph.with_changes(trial.computes, self._sources(trial), with_errors)
        return outcome.rearranged(trial.finish) if trial.finish else outcome

    def _mean_error(self, outcome: Estimate) -> float:
        if outcome.values.shape != self._actual.shape:
            return inf
        return float(distance(outcome.values, self._actual)[self._wrong].mean())


def _trials_of(guess: Guess) -> Iterator[Trial]:
    """Each cause with the op that it points to, in the order of the ops."""
    for own in sorted(guess.mistakes, key=lambda own: (not own.layer, [*own.steps], own.numbers)):
        op = guess.scene.stages[min(own.steps, default=(0,))[0]].value.owner
        blamed = {op: variants.on_operand(op, 0, np.asarray)} if isinstance(op, TensorOp) else {}
        yield from (Trial(cause, blamed) for cause in own.causes)
