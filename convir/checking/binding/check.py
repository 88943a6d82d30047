"""Checks a module whose inputs have been given sizes.

The sizes are carried through it first, which tells what crosses each call and branch. From there
the usual inference visits every op, so a fault is found, worded and blamed as any other.
"""

from __future__ import annotations

from convir.checking.binding.carrier import Carrier
from convir.checking.binding.facts import Fact, FactWalk
from convir.checking.binding.inputs import bound_shapes
from convir.checking.inference import Inference, Known, Rules, Step
from convir.checking.walk import Outcome
from convir.frontends.registry import find_row
from convir.readers.protocol import Module, Op, Value


class BoundInference(Inference):
    """A function is judged by the call in which the first fault lies, or else by its first."""

    def __init__(self, module: Module, rules: Rules) -> None:
        carrier = Carrier(module, rules)
        shapes = bound_shapes(carrier.entry, rules.input_shapes or {}, module.file)
        trace, faults, visits = carrier.run(shapes, stops=False)
        fault = trace[faults[0]][1].fault if faults else None
        if fault and fault.code == "assertion":  # The program stops, and calls nothing more.
            visits = [visit for visit in visits if visit.steps.start <= faults[0]]
        faulty = [visit for visit in visits if faults and faults[0] in visit.steps]
        self._facts: dict[Value, Fact] = {}
        for visit in reversed(faulty + visits):
            self._facts |= visit.crossing
        self._taken = {op for visit in visits for op in visit.ops}
        super().__init__(module, rules)
        self.completes = True
        self._unbound = Inference(module, rules)

    def start_afresh(self) -> None:
        super().start_afresh()
        described, facts = self.rules.described, self._facts
        self.declared = FactWalk(described, self._declared_type, facts)
        self.computed = FactWalk(described, self._computed_type, facts, trusts_declared=False)

    def known_of(self, value: Value) -> Known | None:
        known, fact = super().known_of(value), self._facts.get(value)
        if known is None or fact is None:
            return known
        bound = fact.typed(known.declared)
        return known._replace(declared=bound, computed=bound)

    def visit(self, op: Op) -> Step:
        """A branch that these sizes do not take need not fit them."""
        inner = op
        while (parent := inner.parent) is not None:
            row = find_row(parent.name)
            if row and row.body == "chosen" and inner not in self._taken:
                return self._unbound.visit(op)
            inner = parent
        step = super().visit(op)
        if step.verdict and not step.verdict.findings and 0 in (step.verdict.inferred or ()):
            empty = self._not_allowed(self.declared.infer(op).errors)
            return step._replace(verdict=step.verdict._replace(findings=empty))
        return step

    def _may_not_run(self, op: Op, outcome: Outcome) -> bool:
        runs = op in self._taken and op.parent is not None and not op.parent.has_branches
        return not runs and super()._may_not_run(op, outcome)
