"""What an op of any dialect computes, as a term: rules applied to its operands and to each other.

Most terms are one rule. A pixel shuffle is three: a reshape, a transpose and a reshape.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from convir.shapes.findings import RuleError
from convir.shapes.layout import Shape
from convir.shapes.ops.axes import Axis, Relation, ShapeRule, result_shape

Number: TypeAlias = int | float | None
"""None is a number that is not known, such as a dynamic size that an op has measured."""


class Term(NamedTuple):
    shape: Shape | None = None
    """None if not even the rank is known."""
    element: str | None = None
    rule: ShapeRule | None = None
    inputs: "tuple[Term, ...]" = ()
    operand: Hashable | None = None
    """The SSA value, if the term is an operand. With neither this nor a rule, it is only a type."""

    def then(self, rule: ShapeRule, *others: "Term", element: str | None = None) -> "Term":
        """The rule on this term and the others. Raises RuleError if they do not fit it."""
        inputs = (self, *others)
        shapes = [term.shape for term in inputs if term.shape is not None]
        try:
            shape = result_shape(rule, *shapes) if len(shapes) == len(inputs) else None
        except RuleError as error:
            error.term = Term(None, None, rule, inputs)
            raise
        return Term(shape, element or self.element, rule, inputs)

    def walk(self) -> "Iterator[Term]":
        yield self
        for term in self.inputs:
            yield from term.walk()


class Literal(NamedTuple):
    """Numbers that an op has in its attributes, or has measured."""

    numbers: tuple[Number, ...]
    shape: tuple[int, ...]

    def axes(self, *shapes: Shape) -> list[Axis]:
        return [Axis(size) for size in self.shape]


def scalar(number: Number, element: str | None = "i64") -> Term:
    return Term((), element, Literal((number,), ()))


def vector(numbers: Sequence[Number], element: str | None = "i64") -> Term:
    return Term((len(numbers),), element, Literal(tuple(numbers), (len(numbers),)))


class Origin(NamedTuple):
    """An operand's axis that an axis of a term comes from."""

    operand: Hashable
    axis: int
    relation: Relation


_WEAKEST_FIRST: tuple[Relation, ...] = ("computed", "broadcast", "equal")


def origins(term: Term) -> list[list[Origin]]:
    """For each axis of the term."""
    rank = len(term.shape or ())
    if term.operand is not None:
        return [[Origin(term.operand, axis, "equal")] for axis in range(rank)]
    shapes = [part.shape for part in term.inputs if part.shape is not None]
    if term.rule is None or len(shapes) != len(term.inputs):
        return [[] for _ in range(rank)]
    inner = [origins(part) for part in term.inputs]
    return [
        [
            origin._replace(relation=min(origin.relation, relation, key=_WEAKEST_FIRST.index))
            for input_, at, relation in axis.sources
            for origin in inner[input_][at]
        ]
        for axis in term.rule.axes(*shapes)
    ]
