"""What is known of a value once the inputs' sizes are, and the walk that reads ops with it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple, cast

from convir.checking.inference import TypedWalk
from convir.checking.walk import Outcome
from convir.frontends.common.layers import is_float
from convir.frontends.common.reading import Described
from convir.frontends.common.table import Row
from convir.readers.overlay import retyped, source_value
from convir.readers.protocol import Attribute, Op, Type, Value
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Shape, agree, refined
from convir.shapes.ops.folding import Numbers
from convir.shapes.ops.shaping import product
from convir.shapes.ops.terms import Number, Term

# Sizes come in short lists, and scales in shorter ones.
_MOST_INTEGERS, _MOST_FLOATS = 64, 8


class Fact(NamedTuple):
    shape: Shape | None = None
    element: str | None = None
    numbers: tuple[Number, ...] | None = None
    items: tuple[Fact, ...] = ()
    """Of a list, or whatever else is neither a tensor nor numbers: what it was made of."""
    is_lost: bool = False
    """A size of it is unknown because some op before it could not be followed."""

    def typed(self, written: Type) -> Type:
        """What is written stands where the two contradict each other."""
        return _typed(written, self.shape, self.element)


@lru_cache(maxsize=1024)
def _typed(written: Type, shape: Shape | None, element: str | None) -> Type:
    own = written.shape
    if own is not None and shape is not None:
        shape = refined(own, shape) if agree(own, shape) else own
    if written.kind == "other" and not shape:
        return written
    return retyped(written, Type("tensor", shape, element))


def holds_sizes(shape: Shape | None, element: str | None) -> bool:
    count = None if shape is None else product(shape)
    return count is not None and count <= (_MOST_FLOATS if is_float(element) else _MOST_INTEGERS)


class FactWalk(TypedWalk):
    """A value that has a fact is not looked into. Computed sizes pass for constants."""

    has_given_sizes = True

    def __init__(
        self,
        described: Described | None,
        type_of: Callable[[Value, Type], Type],
        facts: Mapping[Value, Fact],
        trusts_declared: bool = True,
    ) -> None:
        super().__init__(described, type_of, trusts_declared)
        self.facts = facts

    def infer(self, op: Op, row: Row | None = None) -> Outcome:
        """Some dialects let a window give nothing, but nobody means that by an input's size."""
        outcome = super().infer(op, row)
        node = outcome.node
        if node and node.verdict and not outcome.errors and 0 in (node.verdict.inferred or ()):
            conv = node.verdict.reading.conv
            if not any(0 in (own.shape or ()) for own in op.result_types) and 0 not in (
                (conv and conv.input) or ()
            ):
                empty = Finding(
                    "empty-tensor", f"gives an empty {show_shape(node.verdict.inferred)}"
                )
                return outcome._replace(findings=[empty])
        return outcome

    def term_of(self, value: Value, type_: Type) -> Term:
        value = source_value(value)
        if type_.kind == "other" and (fact := self.facts.get(value)):
            return Term(fact.shape, fact.element, operand=value)
        return super().term_of(value, type_)

    def numbers_of(self, value: Hashable) -> Numbers | None:
        fact = self.facts.get(source_value(cast(Value, value)))
        return super().numbers_of(value) if fact is None else fact.numbers

    def constant_of(self, value: Value) -> Attribute | None:
        if value.constant is not None:
            return super().constant_of(value)
        type_ = self.type_of(value, value.type or Type("other"))
        if type_.kind != "other" and (is_float(type_.element) or not holds_sizes(*type_[1:3])):
            return None
        found = self.numbers_of(value)
        known: list[Attribute] = [number for number in found or () if number is not None]
        if found is None or len(known) != len(found):
            return None
        return known if self.term_of(value, type_).shape else known[0]
