"""Carries the inputs' sizes through a function, its calls and the branches that it takes.

Nothing is run: each op is read by its row. One that has been read on the same facts is not read
again, and neither is one that equals it, so many sizes of a deep network can be tried.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from convir._errors import Place, ReadError, UnsupportedError
from convir.checking.binding.facts import Fact, FactWalk, holds_sizes
from convir.checking.binding.steps import Step, Steps
from convir.checking.inference import Rules
from convir.checking.walk import Outcome, Walk
from convir.frontends.common.table import Row
from convir.frontends.registry import find_window, row_of
from convir.readers.attributes import dense, is_external, numbers
from convir.readers.entry import find_entry, symbols_of
from convir.readers.protocol import Attribute, Module, Op, Type, Value
from convir.shapes.findings import Finding
from convir.shapes.layout import Shape

_DEEPEST_CALL, _MOST_STEPS = 100, 500_000
_DATA = ("tensor", "memref")


Trace: TypeAlias = list[tuple[Op, Step]]
Observer: TypeAlias = Callable[[Outcome, Walk, Step], object]


class _Planned(NamedTuple):
    """An op that the inputs' sizes reach."""

    op: Op
    row: Row | None
    operands: Sequence[Value]
    results: Sequence[Value]
    steps: Steps
    bodies: Sequence[_Block]
    """A call's function, the body that an op runs, or its two branches."""


class _Block(NamedTuple):
    arguments: Sequence[Value]
    ops: Sequence[_Planned]
    returned: Sequence[Value]
    source: Sequence[Op]
    crossing: Sequence[Value]
    """Its values that no row gives: its arguments, and the results of its calls and branches."""


class Visit(NamedTuple):
    """Of a function or a branch."""

    ops: Sequence[Op]
    crossing: Mapping[Value, Fact]
    steps: range
    """Its part of the trace."""


class Run(NamedTuple):
    trace: Trace
    faults: list[int]
    """Their places in the trace."""
    visits: list[Visit]
    """In the order in which they end. A run that stops at a fault has none."""


class Carrier:
    def __init__(self, module: Module, rules: Rules, observe: Observer | None = None) -> None:
        self._rules, self._observe, self._place = rules, observe, Place(module.file)
        self._symbols = symbols_of(module)
        self.entry, self.notes = find_entry(module, self._symbols)
        self.facts: dict[Value, Fact] = {}
        """Of the values that the inputs' sizes reach, as the last run has left them."""
        self.walk = FactWalk(rules.described, self._type_of, self.facts)
        self._fixed: dict[Value, Type] = {}
        self._reached: set[Value] = set()
        self._functions: dict[Op, _Block | None] = {}
        self._shared: dict[Hashable, Steps] = {}
        self._depth = self._calls = 0

    def run(self, shapes: Mapping[Value, Shape | None], stops: bool = True) -> Run:
        """`shapes` are those of the same inputs each time. If it `stops`, then at a fault."""
        if self.entry not in self._functions:
            self._functions[self.entry] = None
            self._main = self._planned_block(list(shapes), self.entry.body)
        for value, shape in shapes.items():
            is_lost = shape is None
            self.facts[value] = Fact(shape, value.type and value.type.element, is_lost=is_lost)
        run, self._calls = Run([], [], []), 0
        self._follow(self._main, run, stops)
        return run

    def _follow(self, block: _Block, run: Run, stops: bool) -> None:
        facts, trace, start = self.facts, run.trace, len(run.trace)
        for planned in block.ops:
            op, _, operands, results, steps, bodies = planned
            if bodies and self._enter(planned, run, stops):
                if stops and run.faults:
                    return
                continue
            key = tuple([facts[value] for value in operands])
            step = steps.get(key)
            if step is None:
                step = steps[key] = steps.between(op, key) or self._step(planned, key)
            for value, fact in zip(results, step.results):
                facts[value] = fact
            trace.append((op, step))
            if step.fault is not None:
                run.faults.append(len(trace) - 1)
                if stops:
                    return
        if not stops:
            crossing = {value: facts[value] for value in block.crossing if value in facts}
            run.visits.append(Visit(block.source, crossing, range(start, len(trace))))

    def _enter(self, planned: _Planned, run: Run, stops: bool) -> bool:
        """False if the branch that is taken is not known."""
        op, (block, *others) = planned.op, planned.bodies
        if others:
            condition = self._fact_of(op.operands[0]).numbers
            if condition is None or len(condition) != 1 or condition[0] is None:
                return False
            block = block if condition[0] else others[0]
        self._calls += 1
        if self._calls + len(run.trace) > _MOST_STEPS:
            raise UnsupportedError("its calls take too many steps to follow", place=self._place)
        self.facts.update(zip(block.arguments, list(map(self._fact_of, op.operands))))
        self._follow(block, run, stops)
        if not (stops and run.faults):
            self.facts.update(zip(planned.results, list(map(self._fact_of, block.returned))))
        return True

    def _step(self, planned: _Planned, operands: Sequence[Fact]) -> Step:
        op, walk = planned.op, self.walk
        for value in planned.results:
            self.facts.pop(value, None)
        outcome, types = self._visit(op, planned.row)
        step = Step(operands, ())
        step.fault = self._fault(outcome)
        step.doubt = _doubt(outcome, planned)
        is_after_loss = any(fact.is_lost for fact in operands)
        is_lost = is_after_loss or _loses_sizes(outcome, operands)
        results: list[Fact] = []
        for at, (value, type_) in enumerate(zip(planned.results, types)):
            term = outcome.terms[at] if at < len(outcome.terms) else None
            shape, element = (type_.shape, type_.element)
            if type_.kind == "other" and term is not None:
                shape, element = term.shape, term.element
            found = walk.numbers_of(value) if term and holds_sizes(shape, element) else None
            is_open = type_.kind in _DATA and (shape is None or None in shape)
            items = tuple(operands) if type_.kind == "other" and None in (found or [None]) else ()
            lost = (is_open and is_lost) or any(item.is_lost for item in items)
            results.append(
                Fact(shape, element, None if found is None else tuple(found), items, lost)
            )
        step.results = results
        if not is_after_loss and any(fact.is_lost for fact in results):
            step.doubt = step.doubt or "the sizes of its result are not known"
        if self._observe is not None:
            step.seen = self._observe(outcome, walk, step)
        planned.steps.learn(op, step, outcome)
        return step

    def _visit(self, op: Op, row: Row | None) -> tuple[Outcome, Sequence[Type]]:
        if row is None or row.role:
            return Outcome(), op.result_types
        return self.walk.visit(op, row)

    def _fault(self, outcome: Outcome) -> Finding | None:
        return next((one for one in outcome.errors if one.code not in self._rules.allow), None)

    def _planned_block(self, arguments: Sequence[Value], ops: Sequence[Op]) -> _Block:
        """Visits the ops that the inputs' sizes do not reach, once and for all."""
        self._reached.update(arguments)
        planned: list[_Planned] = []
        returned: Sequence[Value] = ()
        for op in ops:
            try:
                row = self._row(op)
                if row and row.role in ("return", "yield"):
                    returned = op.operands
                    break
                planned += self._planned(op, row)
            except ReadError:  # Its text is the business of a check.
                self._reached.update(op.results)
                step = Step((), [Fact(is_lost=True)] * len(op.results))
                step.doubt = "its text cannot be read"
                planned.append(_Planned(op, None, (), op.results, Steps({(): step}), ()))
        crossing = list(arguments)
        for one in (one for one in planned if one.bodies and one.row):
            inner = one.bodies if one.row and one.row.body else ()
            crossing += [*one.results, *(value for block in inner for value in block.crossing)]
        return _Block(arguments, planned, returned, ops, crossing)

    def _planned(self, op: Op, row: Row | None) -> Iterator[_Planned]:
        operands = [value for value in op.operands if value in self._reached]
        bodies = self._bodies(op, row)
        if not bodies and op.body and not (row and (row.read or row.window) and not row.body):
            used = (value for inner in _inside(op) for value in inner.operands)
            operands += dict.fromkeys(value for value in used if value in self._reached)
        if operands or bodies:
            steps = self._shared.setdefault(op if bodies else self._signature(op), Steps())
            self._reached.update(op.results)
            yield _Planned(op, row, operands, op.results, steps, bodies)
        elif not op.results or op.results[0].constant is None or self._is_untyped(op):
            outcome, types = self._visit(op, row)
            self._fixed.update(zip(op.results, types))
            if fault := self._fault(outcome):
                step = Step((), ())
                step.fault = fault
                step.seen = self._observe and self._observe(outcome, self.walk, step)
                yield _Planned(op, row, (), (), Steps({(): step}), ())

    def _is_untyped(self, op: Op) -> bool:
        return op.result_types[0].kind == "tensor" and op.result_types[0].shape is None

    def _row(self, op: Op) -> Row | None:
        row = row_of(op, self._rules.described)
        reader = None if row else find_window(op.name, self._rules.described)
        return Row(window=reader) if reader else row

    def _bodies(self, op: Op, row: Row | None) -> Sequence[_Block]:
        if row is None or not (row.body or row.role == "call") or self._depth == _DEEPEST_CALL:
            return ()
        self._depth += 1
        try:
            blocks = self._callee(op) if row.role == "call" else self._regions(op, row)
        finally:
            self._depth -= 1
        fits = all(len(block.returned) == len(op.results) for block in blocks)
        return blocks if fits else ()

    def _callee(self, call: Op) -> Sequence[_Block]:
        found = self._symbols.named_by(call)
        if len(found) != 1 or not self._symbols.is_callable(found[0]) or found[0].has_branches:
            return ()
        (function,) = found
        if function not in self._functions:
            self._functions[function] = None  # It may call itself.
            self._functions[function] = self._planned_block(function.arguments, function.body)
        block = self._functions[function]
        return [block] if block and len(block.arguments) == len(call.operands) else ()

    def _regions(self, op: Op, row: Row) -> Sequence[_Block]:
        regions: list[list[Op]] = [[]]
        for inner in op.body:
            regions[-1].append(inner)
            if (own := self._row(inner)) and own.role == "yield":
                regions.append([])
        wanted = 2 if row.body == "chosen" else 1
        if op.has_branches or op.arguments or regions.pop() or len(regions) != wanted:
            return ()
        return [self._planned_block((), region) for region in regions]

    def _signature(self, op: Op) -> Hashable:
        """All that its row may read, but for the facts of the operands that the sizes reach."""
        pairs = zip(op.operands, op.operand_types)
        # A row reads the items of a list from the op that makes it.
        makers = [value.producer for value, own in pairs if own.kind == "other" and value.producer]
        return (
            op.name,
            tuple([own[:4] for own in (*op.operand_types, *op.result_types)]),
            tuple([tuple(map(self._fixed_part, own.operands)) for own in (op, *makers)]),
            tuple([(name, _frozen(own)) for name, own in op.attributes.items()]),
            tuple([(inner.name, *map(_frozen, inner.attributes.values())) for inner in op.body]),
        )

    def _fixed_part(self, value: Value) -> Hashable:
        if value in self._reached:
            return None
        constant = value.constant
        return self._fact_of(value), constant if isinstance(constant, str | float) else None

    def _fact_of(self, value: Value) -> Fact:
        if value in self._reached:
            return self.facts.get(value, Fact())
        term = self.walk.term_of(value, self._type_of(value, value.type or Type("other")))
        found = self.walk.numbers_of(value) if holds_sizes(term.shape, term.element) else None
        return Fact(term.shape, term.element, None if found is None else tuple(found))

    def _type_of(self, value: Value, written: Type) -> Type:
        fact = self.facts.get(value)
        return self._fixed.get(value, written) if fact is None else fact.typed(written)


def _frozen(attribute: Attribute) -> Hashable:
    if (data := dense(attribute)) is None:
        return repr(attribute)
    is_small = holds_sizes(data.type.shape, "i64") and not is_external(attribute)
    return data.type[:3], numbers(attribute) if is_small else None


def _inside(op: Op) -> Iterator[Op]:
    pending = list(op.body)
    while pending:
        yield (inner := pending.pop())
        pending += inner.body


def _doubt(outcome: Outcome, planned: _Planned) -> str | None:
    node, row = outcome.node, planned.row
    if row is not None and (row.body or row.role):
        return "convir cannot follow its body"
    if node is None:
        return "convir has no rule for it"
    if outcome.unread:
        return outcome.unread.message
    if node.verdict is not None:
        conv = node.verdict.reading.conv
        if conv is None or None in conv.kernel_sizes:
            is_whole = conv is not None and conv.requested and conv.is_pool
            return None if is_whole else node.verdict.unchecked or "its window is not known"
    return "its condition is not known" if node.variable and not planned.results else None


def _loses_sizes(outcome: Outcome, operands: Sequence[Fact]) -> bool:
    """If its results have unknown sizes, whether those may follow from the inputs'."""
    verdict = outcome.node and outcome.node.verdict
    if verdict and (conv := verdict.reading.conv) and verdict.inferred and not conv.flat_result:
        return None in conv.result_layout.spatial_sizes(verdict.inferred)
    is_open = any(None in (fact.shape or ()) for own in operands for fact in (own, *own.items))
    return not (is_open and outcome.terms)
