"""How a new size passes through one op: on to its result, and back to its other operands.

Both follow from where the axes of the op's term come from.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from math import prod
from typing import NamedTuple, TypeAlias

from convir.checking.walk import Outcome
from convir.frontends.common.reading import Described
from convir.readers.attributes import dense
from convir.readers.mlir.module import TextOp
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape, Size
from convir.shapes.ops.arithmetic import Destination, Loops, Matmul, Reduce
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Concat, Gather, Slice
from convir.shapes.ops.shaping import REST, Broadcast, Reshape, product
from convir.shapes.ops.terms import Literal, Origin, Term, origins
from convir.tools.fix.constants import constant_attribute
from convir.tools.fix.patch import Refusal
from convir.tools.fix.reading import Edits, PlannedWalk, data_of

Shapes: TypeAlias = dict[Hashable, Shape]
"""By SSA value."""

_CHOICES = ("index", "max", "min", "cmpf", "select", "yield")
_NO_SUMS = ("mean", "truncated_mean", "max", "min", "argmax")


class NewShape(NamedTuple):
    old: Shape | None
    """As the op declares it, or as it was behind a `?`."""
    new: Shape


class Known(NamedTuple):
    """The shapes of any value, where its type does not say them."""

    old: Shapes
    new: ChainMap[Hashable, Shape]


class Count(NamedTuple):
    """How many values a sum adds."""

    old: int
    new: int

    def times(self, other: Count | None) -> Count:
        return Count(self.old * other.old, self.new * other.new) if other else self


class Consequence(NamedTuple):
    result: Shape
    demands: Shapes
    """What the other operands must become."""


class ChangedOp:
    """An op, read with the sizes that change left unknown.

    So it has a term whether its other types fit the old sizes or the new ones.
    """

    def __init__(
        self,
        op: TextOp,
        changes: Mapping[Hashable, NewShape],
        operands: Shapes,
        known: Known,
        described: Described | None,
    ) -> None:
        """`operands` has the shape that will be written for each ranked operand."""
        self.op, self.changes, self.described = op, changes, described
        self._operands, self._known = operands, known
        self._new_sizes: dict[tuple[Hashable, int], Size] = {}
        vague = self._vague = self._unranked_operands()
        for value, (old, new) in changes.items():
            if old is None or len(old) != len(new):
                vague[value] = new
                continue
            axes = [axis for axis, size in enumerate(new) if size != old[axis]]
            self._new_sizes |= {(value, axis): new[axis] for axis in axes}
            vague[value] = tuple(None if axis in axes else size for axis, size in enumerate(new))

    @cached_property
    def vague(self) -> Outcome:
        return self.read_vague({})

    @cached_property
    def old(self) -> Outcome:
        olds = {value: old for value, (old, _) in self.changes.items() if old is not None}
        return PlannedWalk(self.described, ChainMap(olds, self._known.old)).infer(self.op)

    @cached_property
    def term(self) -> Term:
        """Of its first result. One that is wrong by itself is read with its sizes unknown."""
        terms = self.vague.terms
        if not (terms or self.changes) and self.vague.errors:
            unknown: Shapes = {value: (None,) * len(own) for value, own in self._operands.items()}
            terms = self._read(unknown).terms
        return next(iter(terms), Term())

    @property
    def old_result(self) -> Shape | None:
        return self._known.old.get(self.op.results[0], self.op.result_types[0].shape)

    @property
    def destination(self) -> Hashable | None:
        term = self.term if self.term.rule else next(iter(self.old.terms), Term())
        return term.inputs[1].operand if isinstance(term.rule, Destination) else None

    @property
    def count(self) -> Count | None:
        """None unless it sums. A body that adds nothing does not."""
        adds = not self.op.body or any("add" in inner.name for inner in self.op.body)
        if not adds or re.search(r"\.(a?max|a?min|std|var)", self.op.name):
            return None
        old, new = (_summed(own) for own in (self.old, self.read_new(open_results=True)))
        return Count(old or new, new) if new else None

    @property
    def mean_count(self) -> Count | None:
        """None unless it takes a mean by itself."""
        old, new = (_averaged(own) for own in (self.old, self.read_new(open_results=True)))
        return Count(old, new) if old and new else None

    def walk(self, shapes: Shapes | None = None) -> PlannedWalk:
        return PlannedWalk(self.described, self._known.new.new_child(shapes))

    def read_vague(self, edits: Edits) -> Outcome:
        return self.walk(self._vague).infer_edited(self.op, edits)

    def read_new(
        self, edits: Edits | None = None, result: Shape | None = None, open_results: bool = False
    ) -> Outcome:
        """Its result and its destination are as written, or as `result`, or of unknown sizes."""
        op, shapes = self.op, Shapes()
        typed = [*zip(op.results, op.result_types), *zip(op.operands, op.operand_types)]
        for value, own in typed:
            is_target = value == self.destination and op.operands.count(value) == 1
            if own.shape is not None and (is_target or value in op.results):
                unknown = (None,) * len(own.shape)
                shapes[value] = unknown if open_results else own.shape if result is None else result
        return self.walk(shapes).infer_edited(op, edits or {})

    @property
    def is_empty(self) -> bool:
        """It gives a tensor that holds one value, or nothing yet."""
        term = self.term
        return isinstance(term.rule, Broadcast) and isinstance(term.inputs[0].rule, Literal)

    @property
    def only_observes(self) -> bool:
        """It measures its operand, or frees it."""
        row, _, terms, findings, unread, *_ = self.vague
        leaves = (part for term in terms for part in term.walk() if not part.inputs)
        is_read = bool(row and row.read) and not (findings or unread)
        return is_read and all(isinstance(leaf.rule, Literal) for leaf in leaves)

    @property
    def makes_list(self) -> bool:
        """Its result holds its operands, in a type of its dialect's own."""
        declared = self.op.result_types[:1]
        return bool(self.vague.row) and any(t.kind == "other" and t.text for t in declared)

    @property
    def finds_extremes(self) -> bool:
        """Its body chooses among values and their places, and so writes several destinations."""
        names = [inner.name.rpartition(".")[2] for inner in self.op.body]
        return (
            len(self.op.results) > 1 and bool(names) and all(n.startswith(_CHOICES) for n in names)
        )

    @property
    def changes_rank(self) -> bool:
        return any(old is not None and len(old) != len(new) for old, new in self.changes.values())

    @property
    def can_follow(self) -> bool:
        """Its term says what becomes of each size that changes."""
        used = {part.operand for part in self.term.walk()}
        if self.term.rule is None or not used.issuperset(self.changes):
            return False
        if self.changes_rank:
            return False
        if "norm" in self.op.name and self._repeats_a_size:
            return False
        fixed = (origin for term in self.vague.terms for origin in _fixed_axes(term))
        return not any(map(self._is_new, fixed))

    @property
    def _repeats_a_size(self) -> bool:
        """A norm may be told the sizes that it covers, or their product, unknown to its row."""
        sizes = {(self.changes[value].old or ())[axis] for value, axis in self._new_sizes}
        sizes |= {product((old or ())[2:]) for old, _ in self.changes.values()}
        typed = zip(self.op.operands, self.op.operand_types)
        settings = (self.walk().numbers_of(value) for value, own in typed if own.kind == "other")
        return any(sizes.intersection(numbers or ()) - {1} for numbers in settings)

    def forward(self) -> Consequence | None:
        """For an op that can follow. None if its rule then gives no shape."""
        changed = [list(filter(self._is_new, axis)) for axis in origins(self.term)]
        # An axis that is passed on takes the new size, and the other operands must follow.
        passed = tuple(
            next((self._new_sizes[one[:2]] for one in axis if one.relation != "computed"), None)
            for axis in changed
        )
        joins = self._has(Concat)
        demands = {} if joins else self.misfits(passed)
        shapes = self._unranked_operands() | self._operands
        shapes |= {value: change.new for value, change in self.changes.items()} | demands
        # A row may take sizes from the destination or the declared result, which are still old.
        targets = {self.destination: shapes.get(self.destination)}
        targets |= {value: value.type and value.type.shape for value in self.op.results[:1]}
        for value, own in targets.items():
            if own and len(own) == len(changed):
                sizes = zip(own, passed, changed)
                shapes[value] = tuple(new if axis else old for old, new, axis in sizes)
        result = next(iter(self._read(shapes).terms), Term()).shape
        if result is None and joins:
            parts = [shapes.get(one.operand, one.shape) for one in self.term.walk() if one.operand]
            raise Refusal(self.op, f"would join {' and '.join(map(show_shape, parts[:4]))}")
        declared = (self.op.result_types[0].shape if self.op.results else None) or ()
        sizes = zip(changed, declared, result or ())
        if result is None or any(axis and was and size is None for axis, was, size in sizes):
            return None
        if self.destination is not None:
            old = self._operands.get(self.destination, ())
            demands[self.destination] = keeping_open(old, result)
        return Consequence(result, demands)

    def backward(self, shape: Shape) -> Shapes | None:
        """The operands that must change for the op to give this shape. None if it cannot."""
        op = self.op
        old = op.result_types[0].shape if len(op.results) == 1 else None
        if old is None:
            return None
        data = dense(op.results[0].constant)
        if self.is_empty or (data and data.is_splat and constant_attribute(op)):
            return {} if old.count(None) == shape.count(None) else None
        axes = origins(self.term)
        if self.term.rule is None or not len(old) == len(shape) == len(axes):
            return None
        for was, size, axis in zip(old, shape, axes):
            # An axis that comes from no operand is free only in a broadcast.
            is_passed = all(origin.relation != "computed" for origin in axis)
            if was != size and not (is_passed if axis else self._has(Broadcast)):
                return None
        return self.misfits(shape)

    def _read(self, shapes: Shapes) -> Outcome:
        return self.walk(shapes).infer(self.op)

    def _unranked_operands(self) -> Shapes:
        """With a ranked result's rank, since one would hide what the other operands say."""
        op = self.op
        if not op.result_types or (result := op.result_types[0].shape) is None:
            return {}
        typed = zip(op.operands, op.operand_types)
        unranked = (value for value, own in typed if own.kind == "tensor" and own.shape is None)
        return dict.fromkeys(unranked, (None,) * len(result))

    def _is_new(self, origin: Origin) -> bool:
        return (origin.operand, origin.axis) in self._new_sizes

    def _has(self, rule: type) -> bool:
        return any(isinstance(part.rule, rule) for part in self.term.walk())

    def misfits(self, result: Shape) -> Shapes:
        """The operands that do not fit this result, each with the shape that would."""
        shapes = self._operands
        fitted: dict[Hashable, list[Size]] = {}
        for wanted, axis in zip(result, origins(self.term)):
            for operand, at, relation in axis:
                size = shapes[operand][at] if operand in shapes else None
                is_free = relation == "computed" or (relation == "broadcast" and size == 1)
                if not (is_free or wanted is None or size in (None, wanted)):
                    fitted.setdefault(operand, list(shapes[operand]))[at] = wanted
        return {operand: tuple(shape) for operand, shape in fitted.items()}


def keeping_open(declared: Shape, inferred: Shape) -> Shape:
    """The inferred shape, but a size that either leaves open stays as it was declared."""
    if len(declared) != len(inferred):
        return inferred
    return tuple(old if old is None or new is None else new for old, new in zip(declared, inferred))


def first_step(outcome: Outcome) -> Term | None:
    """The one rule of an op that only reshapes or slices an operand. A slice may drop axes."""
    term = data_of(next(iter(outcome.terms), Term()))
    if isinstance(term.rule, Reshape) and isinstance(term.inputs[0].rule, Slice):
        term = term.inputs[0]
    is_whole = isinstance(term.rule, Reshape | Slice) and term.inputs[0].operand is not None
    return term if is_whole else None


def _fixed_axes(term: Term) -> Iterator[Origin]:
    """Where numbers were chosen for the old size, as a slice's bounds are."""
    for part in term.walk():
        rule, shapes = part.rule, [own.shape or () for own in part.inputs]
        if isinstance(rule, Reshape):  # Inside a term, its row has worked out all but a -1.
            is_own = part is data_of(term) and part.inputs[0].operand is not None
            is_fixed = is_own or REST in rule.sizes
        elif isinstance(rule, Resize):
            is_fixed = rule.sizes is not None or not _is_by_factors(rule)
        else:
            is_fixed = isinstance(rule, Slice | Gather)
        if is_fixed and rule is not None and part.shape is not None:
            sources = (source for axis in rule.axes(*shapes) for source in axis.sources)
            passed = {axis for at, axis, relation in sources if (at, relation) == (0, "equal")}
            if isinstance(rule, Resize):  # Unknown sizes come from the one that changes.
                passed |= {axis for axis, size in enumerate(rule.sizes or ()) if size is None}
            inner = enumerate(origins(part.inputs[0]))
            yield from (origin for axis, own in inner if axis not in passed for origin in own)
        elif isinstance(rule, Loops):  # A sum follows, but no index that is worked out does.
            for loops, operand in zip(rule.inputs, part.inputs):
                inner = zip(loops, origins(operand))
                yield from (one for loop, own in inner if loop is None for one in own)


def _is_by_factors(rule: Resize) -> bool:
    """Stepped coordinates may have been worked out to align the corners, or to reach a size."""
    scales = zip(rule.numerators, rule.denominators, rule.offsets, rule.borders)
    return all(up % down == 0 and end - start == up - down for up, down, start, end in scales)


def _averaged(outcome: Outcome) -> int | None:
    term = data_of(next(iter(outcome.terms), Term()))
    if isinstance(term.rule, Reshape):
        term = term.inputs[0]
    if isinstance(term.rule, Reduce) and term.rule.function == "mean" and term.inputs[0].shape:
        return prod(term.inputs[0].shape[axis] or 1 for axis in term.rule.over)
    return None


def _summed(outcome: Outcome) -> int | None:
    """How many values go into each of its first result's, if it adds any."""
    for part in next(iter(outcome.terms), Term()).walk():
        rule, shapes = part.rule, [own.shape or () for own in part.inputs]
        sizes: list[Size] = []
        if isinstance(rule, Reduce) and rule.function not in _NO_SUMS and shapes[0]:
            sizes = [shapes[0][axis] for axis in rule.over]
        elif isinstance(rule, Matmul):
            sizes = list(shapes[0][-1:])
        elif isinstance(rule, Loops):
            pairs = (pair for own in zip(rule.inputs, shapes) for pair in zip(*own))
            sizes = [*{n: size for n, size in pairs if n not in (None, *rule.result)}.values()]
        if sizes:
            return prod(size or 1 for size in sizes)
    return None
