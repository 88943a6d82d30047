"""Follows a tensor's sizes back through the ops that gave them, shape arithmetic included."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence
from fractions import Fraction
from math import isfinite
from typing import NamedTuple, cast

from convir._errors import ConvirError
from convir.checking.walk import Outcome, Walk
from convir.frontends.common.node import Node
from convir.readers.overlay import Overlay, source_value
from convir.readers.protocol import Op, Type, Value
from convir.shapes.blame import rules, windows
from convir.shapes.blame.traces import Amount, Trace, Traces, given, joined, product, regrouped
from convir.shapes.conv import Conv
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.folding import Numbers, fold
from convir.shapes.ops.selection import Gather, Pad, Slice
from convir.shapes.ops.shaping import Broadcast, Reshape
from convir.shapes.ops.terms import Literal, Term
from convir.shapes.rules import judge
from convir.shapes.spatial import known_axis

_MOST_OPS = 25_000
_NEAR = 300
"""Farther from the fault, an op that keeps its operand's shape is not worth reading."""
_MOST_NUMBERS = 16
"""Of a value that may hold sizes."""
_MARK = 1_000_003


class _Traced(NamedTuple):
    axes: Traces = ()
    numbers: Traces = ()
    """Empty unless some of them come from a size."""


class Tracer:
    """It reads each op once, however many faults lead back to it."""

    def __init__(self, walk: Walk, moving: Container[Value] | None = None) -> None:
        """If it is known which values are `moving` with the inputs, the others are constants."""
        self.walk, self._moving = walk, moving
        self._traced: dict[Value, _Traced] = {}
        self._ops_left = _MOST_OPS

    def follow(self, op: Op) -> None:
        """Traces all that the op's operands come from, earliest first."""
        pending: list[tuple[Value, int, Outcome | None]] = [(one, 0, None) for one in op.operands]
        while pending:
            value, distance, outcome = pending.pop()
            value = source_value(value)
            try:
                if outcome is not None:
                    self._traced[value] = self._result(value, outcome)
                elif value not in self._traced:
                    self._traced[value] = _Traced()  # In a graph region it may depend on itself.
                    if self._ops_left > 0 and self._moves(value) and (maker := value.producer):
                        self._ops_left -= len(maker.results)
                        is_plain = distance > _NEAR and self._keeps_shape(maker)
                        outcome = Outcome() if is_plain else self.walk.infer(maker)
                        pending.append((value, distance, outcome))
                        pending += [(one, distance + 1, None) for one in _sources(maker, outcome)]
            except ConvirError:
                continue  # Its sizes count as given.

    def axes(self, term: Term, op: Op) -> Traces:
        """Of one of the op's terms."""
        if term.operand is not None:
            return self._axes(cast(Value, term.operand), term.shape)
        if term.rule is None or any(part.shape is None for part in term.inputs):
            return _frozen(term.shape)
        return rules.through(term.rule, [self.axes(part, op) for part in term.inputs], op)

    def computed_sizes(self, op: Op) -> Traces:
        """The first operand's numbers that come from sizes."""
        return next((numbers for value in op.operands if (numbers := self._numbers(value))), ())

    def shape_of(self, value: Value, written: Type | None = None) -> Shape | None:
        return self.walk.type_of(source_value(value), written or value.type or Type("other")).shape

    def _moves(self, value: Value) -> bool:
        return value.constant is None and (self._moving is None or value in self._moving)

    def _keeps_shape(self, op: Op) -> bool:
        shape = self.shape_of(op.results[0], op.result_types[0]) or ()
        is_data = len(shape) > 2 and bool(op.operands)
        return is_data and shape == self.shape_of(op.operands[0], op.operand_types[0])

    def _axes(self, value: Value, shape: Shape | None) -> Traces:
        value = source_value(value)
        traced = self._traced.get(value, _Traced())
        if tuple([trace and trace.amount for trace in traced.axes]) != shape:
            fresh = given if self._moves(value) else Trace
            sizes = shape or ()
            own = traced.axes if len(traced.axes) == len(sizes) else [None] * len(sizes)
            axes = [
                None if size is None else trace if trace and trace.amount == size else fresh(size)
                for size, trace in zip(sizes, own)
            ]
            traced = self._traced[value] = traced._replace(axes=axes)
        return traced.axes

    def _numbers(self, value: Value) -> Traces:
        return self._traced.get(source_value(value), _Traced()).numbers

    def _result(self, value: Value, outcome: Outcome) -> _Traced:
        op = cast(Op, value.producer)
        at = op.results.index(value)
        term = outcome.terms[at] if at < len(outcome.terms) else Term()
        shape = self.shape_of(value, op.result_types[at])
        if outcome.node and (verdict := outcome.node.verdict):
            if verdict.reading.gradient:  # Its window leads to an operand, and not to a result.
                return _Traced(self.axes(term, op))
            return _Traced(self._window(op, outcome.node, shape or term.shape))
        if term.shape is None or (term.rule is None and term.operand is None):
            return _Traced(self._without_rule(op, shape or term.shape or ()))
        axes = self.axes(term, op)
        if self.computed_sizes(op) and outcome.row and outcome.row.read:
            axes = self._with_computed_sizes(op, outcome, at, axes)
        numbers: Traces = ()
        if len(term.shape) < 3 and (term.element or "")[:1] in ("i", "u", "f"):
            numbers = self._term_numbers(term, op)
        is_live = any(trace and not trace.is_frozen for trace in numbers)
        return _Traced(axes, numbers if is_live else ())

    def _window(self, op: Op, node: Node, shape: Shape | None) -> Traces:
        assert node.verdict is not None
        conv, at = node.verdict.reading.conv, node.verdict.reading.operands.get("input", 0)
        if conv is None or shape is None or node.verdict.inferred != shape:
            return self._without_rule(op, shape or ()) if conv is None else ()
        stored = self._axes(op.operands[at], node.operand_types[at].shape)
        inputs = regrouped(stored, conv.input or ()) if conv.flat_result else stored
        if conv.flat_result and len(inputs) == conv.input_layout.rank:
            whole = conv._replace(flat_result=False, result=None)
            *pixels, channels = self._slid(op, whole, inputs, judge(whole).inferred or ()) or [None]
            flat = [Trace(1), Trace(1), product(filter(None, pixels)), channels]
            return flat if None not in pixels else ()
        if len(inputs) != conv.input_layout.rank or len(shape) != conv.result_layout.rank:
            return self._without_rule(op, shape)
        return self._slid(op, conv, inputs, shape)

    def _slid(self, op: Op, conv: Conv, inputs: Traces, shape: Shape) -> Traces:
        found: list[Trace | None] = []
        for label, size in zip(conv.result_layout.axes, shape):
            place = conv.input_layout.positions.get(label)
            parent = None if place is None else inputs[place]
            if size is None or parent is None:
                found.append(None if size is None else Trace(size))
            elif label.isdigit():
                axis = int(label)
                own = conv.input_layout.spatial_sizes(conv.input)[axis]
                known = known_axis(conv, axis, own, conv.kernel_sizes[axis], conv.windows[axis])
                # These have a window only for the sizes as they are.
                if any(word in op.name.lower() for word in ("adaptive", "global")):
                    found.append(rules.asked(parent, size, op) if size > 1 else Trace(size))
                elif known is None:
                    found.append(rules.assumed(parent, size, op))
                elif conv.is_pool and (known.kernel, known.stride, size) == (1, 1, parent.amount):
                    found.append(parent)
                else:
                    found.append(windows.window(conv, known, parent, size, op))
            elif label == "C" and not conv.is_pool:
                found.append(windows.channels(parent, size, op))
            else:
                found.append(parent if parent.amount == size else Trace(size))
        return found

    def _without_rule(self, op: Op, shape: Shape) -> Traces:
        """The result is taken to follow its first operand of that rank, or one of its shape."""
        operands = [(value, self.shape_of(value, type_)) for value, type_ in _tensors(op)]
        if [own == shape for _, own in operands[:2]] in ([True], [True, False]):
            return self._axes(*operands[0])
        ranked = [self._axes(*pair) for pair in operands if len(pair[1] or ()) == len(shape)]
        live = [axes for axes in ranked if any(one and not one.is_frozen for one in axes)]
        if not live:
            first = self._axes(*operands[0]) if operands else ()
            return regrouped(first, shape)
        sizes = [trace and trace.amount for trace in live[0]]
        if tuple(sizes) != shape and sorted(sizes, key=str) == sorted(shape, key=str):
            left = list(live[0])  # It transposes, and equal sizes are taken to keep their order.
            return [left.pop([one and one.amount for one in left].index(size)) for size in shape]
        found: list[Trace | None] = []
        for size, *traces in zip(shape, *live):
            same = [trace for trace in traces if trace and trace.amount == size]
            if size is None or traces[0] is None or same:
                found.append(joined(same) if same else None)
            else:
                found.append(rules.assumed(traces[0], size, op))
        return found

    def _with_computed_sizes(self, op: Op, outcome: Outcome, at: int, axes: Traces) -> Traces:
        """Reads the op again with each computed number changed, to see which axis follows it."""
        rule, found = outcome.terms[at].rule, list(axes)
        if isinstance(rule, Reshape):
            named = self.computed_sizes(op)
            pairs = zip(axes, named if len(named) == len(axes) else axes)
            return [new if new and old and new.amount == old.amount else old for old, new in pairs]
        slopes: dict[int, list[tuple[Trace, int]]] = {}
        for value in dict.fromkeys(map(source_value, op.operands)):
            for place, number in enumerate(self._numbers(value)):
                if number is None or number.is_frozen:
                    continue
                for change in (-1, 1):
                    shape = _Probe(self.walk, value, place, change).shape(op, outcome, at)
                    moved = [
                        (axis, (size - int(old.amount)) * change)
                        for axis, (size, old) in enumerate(zip(shape, axes))
                        if old and size is not None and size != old.amount
                    ]
                    for axis, slope in moved:
                        slopes.setdefault(axis, []).append((number, slope))
                    if moved:
                        break
        for axis, terms in slopes.items():
            old = cast(Trace, axes[axis])
            if isinstance(rule, Pad) or (isinstance(rule, Slice) and old.scale == 1 and old.excess):
                terms += [(parent, 1) for parent in (old.parents if old.owner == op else [old])]
            found[axis] = _sum(terms, old.amount)
        return found

    def _term_numbers(self, term: Term, op: Op) -> Traces:
        rule = term.rule
        if not (self.computed_sizes(op) or isinstance(rule, Literal)):
            return ()
        numbers = fold(term, self.walk.numbers_of) if _is_small(term.shape) else None
        if not numbers:
            return ()
        frozen = [None if n is None or not isfinite(n) else Trace(_amount(n)) for n in numbers]
        if term.operand is not None:
            return self._numbers(cast(Value, term.operand)) or frozen
        if isinstance(rule, Literal):
            return self._measured(op, numbers) or frozen
        inputs = [self._term_numbers(part, op) for part in term.inputs]
        if not all(inputs) or isinstance(rule, Reduce):
            return frozen
        if not isinstance(rule, Elementwise):
            return self._moved(term, inputs) or frozen
        spread = Broadcast(term.shape or ())
        cells = zip(
            *(self._moved(one.then(spread), [own]) for one, own in zip(term.inputs, inputs))
        )
        return [
            rules.computed(rule.function, cell, own.amount, op) if own and all(cell) else own
            for own, cell in zip(frozen, cast(Iterator[Sequence[Trace]], cells))
        ]

    def _moved(self, term: Term, inputs: Sequence[Traces]) -> Traces:
        """For a rule that only moves numbers: it is folded on their places."""
        pool: list[Trace | None] = []
        parts = list(term.inputs)
        for at, traces in enumerate(inputs[:1] if isinstance(term.rule, Gather) else inputs):
            places = tuple(range(len(pool), len(pool) + len(traces)))
            shape = tuple(size or 0 for size in parts[at].shape or ())
            parts[at] = Term(shape, "i64", Literal(places, shape))
            pool += traces
        moved = fold(term._replace(element="i64", inputs=tuple(parts)), self.walk.numbers_of)
        return [pool[int(place or 0)] for place in moved or ()]

    def _measured(self, op: Op, numbers: Numbers) -> Traces:
        """Of an op that lists its operands, or that measures one: that is given marked sizes."""
        shape = self.shape_of(op.operands[0], op.operand_types[0]) if op.operands else None
        if not shape:
            items = [(self._numbers(item) or [None])[0] for item in op.operands]
            pairs = zip(items, numbers) if len(items) == len(numbers) else ()
            return [item or (None if n is None else Trace(_amount(n))) for item, n in pairs]
        marks = tuple(range(_MARK, _MARK + len(shape)))
        by_mark = dict(zip(marks, self._axes(op.operands[0], shape)))
        terms = Walk().infer(Overlay({op.operands[0]: marks}).on(op)).terms
        marked = fold(terms[0], self.walk.numbers_of) if terms else None
        return [by_mark.get(int(mark or 0)) for mark in marked or ()]


class _Probe(NamedTuple):
    """What the walk knows, but for one number."""

    walk: Walk
    value: Value
    place: int
    change: int

    @property
    def has_given_sizes(self) -> bool:
        return self.walk.has_given_sizes

    def shape(self, op: Op, outcome: Outcome, at: int) -> Shape:
        assert outcome.row and outcome.row.read
        try:
            read = outcome.row.read(Node(op, self.walk, self))
        except ConvirError:
            return ()
        return (read if isinstance(read, Term) else read[at]).shape or ()

    def term_of(self, value: Value, type_: Type) -> Term:
        return self.walk.term_of(value, type_)

    def numbers_of(self, value: Hashable) -> Numbers | None:
        numbers = self.walk.numbers_of(value)
        if numbers is None or value != self.value:
            return numbers
        return [
            n + self.change if at == self.place and n is not None else n
            for at, n in enumerate(numbers)
        ]


def _sum(terms: Sequence[tuple[Trace, int]], amount: Amount) -> Trace:
    parents, slopes = zip(*terms)
    if slopes == (1,) and parents[0].amount == amount:
        return parents[0]

    def formula(*given: Amount) -> Amount:
        return amount + sum((new - old.amount) * by for new, (old, by) in zip(given, terms))

    return Trace(amount, parents, formula)


def _sources(op: Op, outcome: Outcome) -> Sequence[Value]:
    if outcome.node and (verdict := outcome.node.verdict) and not verdict.reading.gradient:
        at = verdict.reading.operands.get("input", 0)
        return op.operands[at : at + 1]
    has_rule = outcome.terms and outcome.terms[0].rule is not None
    return op.operands if has_rule else [value for value, _ in _tensors(op)]


def _tensors(op: Op) -> list[tuple[Value, Type]]:
    """Those that its body takes cells from, as a lowered resize does, and then its operands."""
    inner = (pair for step in op.body for pair in zip(step.operands[:1], step.operand_types))
    pairs = (*inner, *zip(op.operands, op.operand_types))
    return [(value, type_) for value, type_ in pairs if type_.kind in ("tensor", "memref")]


def _frozen(shape: Shape | None) -> Traces:
    return [None if size is None else Trace(size) for size in shape or ()]


def _is_small(shape: Shape | None) -> bool:
    return shape is not None and all((size or 0) <= _MOST_NUMBERS for size in shape)


def _amount(number: float) -> Amount:
    return number if isinstance(number, int) else Fraction(number).limit_denominator(1 << 10)
