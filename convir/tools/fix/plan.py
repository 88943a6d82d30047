"""Works out which values get a new shape, before any text is changed.

Ops are visited in source order, and again whenever an operand changes. A new shape flows forward to
a value's users. Where it meets an operand of the old shape, it flows back as a demand, which only a
value without data of its own can meet: an empty tensor, a fill, a broadcast.
"""

from __future__ import annotations

import heapq
import re
from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias, cast

from convir._errors import ReadError
from convir.checking.edits import Change
from convir.checking.walk import Walk
from convir.frontends.common.reading import Described
from convir.frontends.registry import find_row
from convir.readers.mlir.module import TextModule, TextOp, TextValue
from convir.readers.protocol import Op, Type, is_function
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape, agree, refined
from convir.shapes.ops.folding import Numbers
from convir.tools.fix.following import ChangedOp, Count, Known, NewShape, Shapes, keeping_open
from convir.tools.fix.patch import Refusal
from convir.tools.fix.reading import Edits, PlannedWalk
from convir.tools.fix.regrouping import Factors
from convir.tools.fix.renumbering import renumbered

Visitor: TypeAlias = Callable[["Plan", TextOp], bool]
"""Visits an op, and tells whether it knew it."""

# Only ops that share a buffer or a callee come up again, and they settle at once or never.
_MOST_VISITS = 64


class Plan:
    def __init__(self, module: TextModule, visitor: Visitor, described: Described | None) -> None:
        """`visitor` is offered each op first."""
        self.module = module
        self.shapes: dict[TextValue, Shape] = {}
        """The values that change for all their users."""
        self.demands: dict[TextOp, dict[int, Shape]] = {}
        """The operands that an op needs in another shape than their other users may."""
        self.changes: dict[TextOp, list[Change]] = {}
        """New attributes, and new settings of a window."""
        self.numbers: dict[TextOp, dict[int, Numbers]] = {}
        """What an op needs its operands to hold. One number stands for a splat."""
        self.means: dict[TextOp, Count] = {}
        self.sums: dict[TextOp, Count] = {}
        """The ops that add another number of values than before."""
        self.factors: Factors = {}
        self.notes: dict[TextOp, str] = {}
        """What the user should know, since it is more than a type that follows."""
        self._hidden: dict[TextValue, Shape] = {}
        """The values whose change hides behind a `?`, and may show again in a later cast."""
        self._lists: set[TextValue] = set()
        """The values that are no tensors, but hold one that changes."""
        self._measured: set[TextValue] = set()
        """Those whose numbers are computed from a size that changes."""
        layers = cast("list[Shapes]", [self._hidden, self.shapes])
        self._known = Known(old := {}, ChainMap(*layers, old))
        self._visitor, self.described = visitor, described
        self._pending: list[int] = []
        self._waiting: set[int] = set()

    def settle(self, ops: Iterable[TextOp] = ()) -> None:
        """Raises the first Refusal that still stands once nothing changes any more."""
        self._visit_later(ops)
        refusals: dict[int, Refusal] = {}
        visits: Counter[int] = Counter()
        while self._pending:
            index = heapq.heappop(self._pending)
            self._waiting.remove(index)
            op = self.module.op(index)
            visits[index] += 1
            if visits[index] > _MOST_VISITS:
                raise Refusal(
                    op, "shares a buffer or a function with an op that needs another shape"
                )
            refusals.pop(index, None)
            try:
                self._visit(op)
            except Refusal as refusal:
                refusals[index] = refusal
        if refusals:
            raise refusals[min(refusals)]

    def shape_of(self, op: TextOp, operand: int) -> Shape | None:
        return self.shapes.get(op.operands[operand], op.operand_types[operand].shape)

    def change(self, value: TextValue, shape: Shape) -> None:
        declared = value.type.shape if value.type else None
        if self.shapes.get(value, declared) == shape:
            return
        if value.producer and value.type and _loses_scales(value.type, shape):
            reason = f"would give {show_shape(shape)}, but its type has scales for the old size"
            raise Refusal(value.producer, reason)
        self.shapes[value] = shape
        self._visit_later(value.users)
        if value.producer is None and (function := self.function_of(value)):
            self._visit_later(self._calls_of_retyped(function))

    def impose(self, value: TextValue) -> None:
        """Gives each use the shape that the definition has."""
        if value.type and value.type.shape is not None and value not in self.shapes:
            self.shapes[value] = value.type.shape
            self._visit_later(value.users)

    def give(self, op: TextOp, shapes: Sequence[Shape | None]) -> None:
        """To its results and its destination. Further results of the first one's shape, such as
        a pool's indices, change alike."""
        for at, (value, type_) in enumerate(zip(op.results, op.result_types)):
            is_alike = type_.shape is not None and type_.shape == op.result_types[0].shape
            shape = shapes[at] if at < len(shapes) else shapes[0] if is_alike else None
            if shape is not None:
                self._give(value, type_, shape)
        destination = self.changed(op).destination
        places = [at for at, value in enumerate(op.operands) if value == destination]
        if places and shapes[0] is not None:
            wanted = keeping_open(self.shape_of(op, places[-1]) or (), shapes[0])
            self.demand(op, places[-1], wanted, is_destination=True)

    def count_of(self, op: TextOp) -> Count | None:
        return self.sums.get(op) or self.changed(op).count

    def is_called(self, function: TextOp | None) -> bool:
        return function in self._calls

    def demand(self, op: TextOp, operand: int, shape: Shape, is_destination: bool) -> None:
        """A function's argument changes only as a destination: an input is not ours to resize."""
        if self.shape_of(op, operand) in (None, shape):
            return
        pending = [(op.operands[operand], shape, is_destination)]
        seen: set[tuple[TextValue, Shape]] = set()
        while pending:
            value, wanted, may_resize = pending.pop()
            if (value, wanted) in seen:
                continue
            seen.add((value, wanted))
            producer = value.producer
            is_buffer = value.type is not None and value.type.kind == "memref"
            if producer is None or (is_buffer and self.changed(producer).is_empty):
                if may_resize and (producer or self.function_of(value)):
                    self.change(value, wanted)
                    continue
            elif (needs := self.needs(producer, wanted)) is not None:
                destination = self.changed(producer).destination
                for at, needed in needs.items():
                    source = producer.operands[at]
                    is_view = is_buffer and may_resize and at == 0
                    pending.append((source, needed, is_view or source == destination))
                continue
            raise Refusal(
                op,
                f"would need {op.operands[operand].name} as {show_shape(shape)}, "
                f"but that is {show_shape(self.shape_of(op, operand))} and does not follow",
            )
        self.demands.setdefault(op, {})[operand] = shape

    def needs(self, producer: TextOp, shape: Shape) -> dict[int, Shape] | None:
        """The operands that must change for an op to give this shape. None if it cannot."""
        needed = self.changed(producer).backward(shape)
        return None if needed is None else _by_place(producer, needed)

    def changed(self, op: TextOp) -> ChangedOp:
        planned = ((value, self.shape_of(op, at)) for at, value in enumerate(op.operands))
        operands: Shapes = {value: shape for value, shape in planned if shape is not None}
        return ChangedOp(op, self._changes(op), operands, self._known, self.described)

    def function_of(self, argument: TextValue) -> TextOp | None:
        """The function whose parameter this is."""
        if argument.region < 0:
            return None
        owner = self.module.op(self.module.outline.region_owners[argument.region])
        return owner if is_function(owner.name) and argument in owner.arguments else None

    def _visit_later(self, ops: Iterable[TextOp]) -> None:
        for op in ops:
            if op.index not in self._waiting:
                self._waiting.add(op.index)
                heapq.heappush(self._pending, op.index)

    def _visit(self, op: TextOp) -> None:
        for found in (self.demands, self.changes, self.numbers, self.means, self.sums, self.notes):
            found.pop(op, None)
        if self._visitor(self, op):
            return
        if (role := _role(op.name)) and self._measured & {*op.operands} and not self._changes(op):
            return
        if role == "call":
            self._call(op)
        elif role or is_return(op):
            self._leave(op)
        else:
            self._follow(op)

    def _changes(self, op: TextOp) -> dict[Hashable, NewShape]:
        """Of each operand that changes, also inside a list."""
        known = ChainMap(self._hidden, self.shapes)
        holders = [op, *(v.producer for v in op.operands if v in self._lists and v.producer)]
        olds = {
            value: self._known.old.get(value, own.shape) if value in self._hidden else own.shape
            for holder in holders
            for value, own in zip(holder.operands, holder.operand_types)
        }
        return {v: NewShape(old, known[v]) for v, old in olds.items() if known.get(v, old) != old}

    def _follow(self, op: TextOp) -> None:
        changed = self.changed(op)
        is_measured = not self._measured.isdisjoint(op.operands)
        if (is_measured or changed.only_observes) and self._passes_numbers(changed):
            return
        if changed.makes_list:
            self._lists.add(op.results[0])
            self._visit_later(op.results[0].users)
        elif not changed.changes:
            if is_measured and (terms := changed.read_new(open_results=True).terms):
                self.give(op, [term.shape for term in terms])
        elif changed.only_observes:
            return
        elif changed.old.errors and (new := changed.read_new()).terms and not new.errors:
            self.give(op, [term.shape for term in new.terms])  # It was written for the new size.
        elif changed.can_follow and (consequence := changed.forward()):
            for at, shape in _by_place(op, consequence.demands).items():
                self.demand(op, at, shape, op.operands[at] == changed.destination)
            self.give(op, [consequence.result])
        elif changed.finds_extremes:
            self._fill_destinations(changed)
        elif found := renumbered(changed, self.factors):
            self.give(op, found.results)
            self._edit(op, found.edits)
            if found.destination is not None:
                self.demand(op, 1, found.destination, is_destination=False)
        elif changed.can_follow:
            if not op.results or op.result_types[0].shape is not None:
                raise self._cannot_follow(op)
        # It may stay if the change hides behind a `?`, and none of its written types is new.
        elif not self.shapes.keys().isdisjoint(changed.changes) or _is_spelt_out_later(op):
            raise self._cannot_follow(op)
        if changed.changes and (count := changed.count) and count.old != count.new:
            self.sums[op] = count
        elif changed.changes and (count := changed.mean_count) and count.old != count.new:
            self.means[op] = count

    def _fill_destinations(self, changed: ChangedOp) -> None:
        op = changed.op
        places = range(len(op.operands))[-len(op.results) :]
        unknown: Shapes = {
            op.operands[at]: (None,) * len(self.shape_of(op, at) or ()) for at in places
        }
        if not (terms := changed.walk(unknown).infer(op).terms):
            raise self._cannot_follow(op)
        for at, value, term in zip(places, op.results, terms):
            shape = keeping_open(self.shape_of(op, at) or (), term.shape or ())
            self.demand(op, at, shape, is_destination=True)
            self.change(value, shape)

    def _passes_numbers(self, changed: ChangedOp) -> bool:
        """Whether it only computes with sizes. Its users are visited if it gives other ones."""
        if len(changed.op.results) != 1:
            return False
        value = changed.op.results[0]
        new = changed.walk().numbers_of(value)
        if new != PlannedWalk(self.described, self._known.old).numbers_of(value):
            self._measured.add(value)
            self._visit_later(value.users)
        return new is not None

    def _edit(self, op: TextOp, edits: Edits) -> None:
        for place, numbers in edits.items():
            if isinstance(place, int):
                self.numbers.setdefault(op, {})[place] = numbers
            else:
                change = Change(place, tuple(number or 0 for number in numbers))
                self.changes.setdefault(op, []).append(change)

    def _give(self, value: TextValue, declared: Type, shape: Shape) -> None:
        """A size that is declared `?` stays so, but may show again in a later op."""
        if not declared.text:  # Its syntax leaves the type out.
            return self.change(value, shape)
        written = None if declared.shape is None else keeping_open(declared.shape, shape)
        if written is not None:
            self.change(value, written)
            shape = refined(written, shape) if agree(written, shape) else written
        if shape != written and declared.kind in ("tensor", "memref"):
            old = self._behind_open_sizes.get(value)
            if old is not None and len(old) == len(shape):
                shape = tuple(was if size is None else size for was, size in zip(old, shape))
            if shape != self._hidden.get(value, old):
                self._hidden[value] = shape
                self._visit_later(value.users)
        return None

    @cached_property
    def _behind_open_sizes(self) -> Shapes:
        """What each `?` stood for before the fix. Few files need this walk."""
        walk = Walk(self.described)
        for op in self.module.walk():
            with suppress(ReadError):
                walk.step(op)
                for value, own in zip(op.results, op.result_types):
                    if (shape := walk.type_of(value, own).shape) not in (None, own.shape):
                        self._known.old[value] = shape or ()
        return self._known.old

    def _leave(self, terminator: TextOp) -> None:
        parent = terminator.parent
        if parent is None:
            return
        receivers: Sequence[TextOp] = (parent,)
        if is_function(parent.name):
            if sum(map(is_return, parent.body)) > 1:
                raise Refusal(terminator, "is not its function's only return")
            is_retyped = not self.shapes.keys().isdisjoint(terminator.operands)
            receivers = self._calls_of_retyped(parent) if is_retyped else ()
        elif len(self.module.outline.regions_of(parent.index)) > 1 or parent.arguments:
            raise self._cannot_follow(terminator)  # Branches and loops have more to keep equal.
        for receiver in receivers:
            for value, result in zip(terminator.operands, receiver.results):
                if value in self.shapes:
                    self.change(result, self.shapes[value])

    def _call(self, call: TextOp) -> None:
        callee, *others = self.module.symbols.named_by(call) or [None]
        if others or not isinstance(callee, TextOp) or len(callee.arguments) != len(call.operands):
            raise self._cannot_follow(call)
        for at, argument in enumerate(callee.arguments):
            if call.operands[at] in self.shapes:
                self.change(argument, self.shapes[call.operands[at]])
            elif argument in self.shapes:
                self.demand(call, at, self.shapes[argument], is_destination=False)
        for last in filter(is_return, callee.body[-1:]):
            for at, result in enumerate(call.results[: len(last.operands)]):
                if (shape := self.shape_of(last, at)) is not None:
                    self.change(result, shape)

    def _cannot_follow(self, op: TextOp) -> Refusal:
        shapes = ChainMap(self._hidden, self.shapes)
        values = [value for value in op.operands if value in shapes]
        change = f"{values[0].name} as {show_shape(shapes[values[0]])}" if values else "a tensor"
        for fault in self.changed(op).read_new(open_results=True).errors[:1]:
            return Refusal(op, f"would get {change}, but then it {fault.message} [{fault.code}]")
        return Refusal(op, f"would get {change}, and convir cannot tell what follows from that")

    def _calls_of_retyped(self, function: TextOp) -> Sequence[TextOp]:
        module, name = self.module, re.escape(str(function.attributes.get("sym_name")).encode())
        for op in module.walk() if module.has_op("func.constant") else ():
            text = module.text_of(op.index) if op.name == "func.constant" else b""
            if re.search(rb'@"?%b(?![\w$.])' % name, text):
                raise Refusal(op, "makes a value of a function whose type would change")
        return self._calls.get(function, ())

    @cached_property
    def _calls(self) -> dict[Op, list[TextOp]]:
        """Of each function."""
        calls: dict[Op, list[TextOp]] = {}
        for index, name in enumerate(self.module.outline.names):
            if _role(name) == "call":
                for callee in self.module.symbols.named_by(call := self.module.op(index)):
                    calls.setdefault(callee, []).append(call)
        return calls


def is_return(op: TextOp) -> bool:
    """From a function, in any dialect."""
    return op.name.lower().endswith(".return") and bool(op.parent and is_function(op.parent.name))


def _is_spelt_out_later(op: TextOp) -> bool:
    """A cast gives a number for a size that the op's result leaves open."""
    pending, seen = [op], {op}
    while pending:
        source = pending.pop()
        for value, own in zip(source.results, source.result_types):
            is_open = own.kind == "tensor" and (own.shape is None or None in own.shape)
            for user in set(value.users) - seen if is_open else ():
                shape = (
                    user.result_types[0].shape
                    if user.name.endswith("cast") and user.results
                    else None
                )
                if shape is not None and (
                    own.shape is None or shape.count(None) < own.shape.count(None)
                ):
                    return True
                seen.add(user)
                pending.append(user)
    return False


def _role(name: str) -> str | None:
    row = find_row(name)
    return row and row.role


def _loses_scales(declared: Type, shape: Shape) -> bool:
    quantization = declared.quantization
    if quantization is None or quantization.axis is None or quantization.axis >= len(shape):
        return False
    return shape[quantization.axis] not in (None, len(quantization.scales))


def _by_place(op: TextOp, shapes: Shapes) -> dict[int, Shape]:
    return {at: shapes[value] for at, value in enumerate(op.operands) if value in shapes}
