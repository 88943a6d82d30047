"""An op as its row reads it: operands as terms, and settings as plain values."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol, TypeAlias

from convir._errors import UnboundSizes, UnsupportedError
from convir.frontends.common.examine import Verdict
from convir.readers.attributes import numbers
from convir.readers.overlay import OverlaidOp, Overlay, source_value
from convir.readers.protocol import Op, Opaque, Type, Value
from convir.shapes.findings import Finding, counted
from convir.shapes.layout import Shape, Size
from convir.shapes.ops.axes import position
from convir.shapes.ops.folding import MOST_NUMBERS, Numbers
from convir.shapes.ops.terms import Number, Term

Where: TypeAlias = str | int
"""Where a setting may stand: an attribute's name, or the index of a constant operand."""


class Values(Protocol):
    """What the walk knows of the values before an op."""

    @property
    def has_given_sizes(self) -> bool:
        """The user has bound the inputs' sizes, to ask whether a runtime would take them."""
        ...

    def term_of(self, value: Value, type_: Type) -> Term: ...

    def numbers_of(self, value: Value) -> Numbers | None: ...


class Node(OverlaidOp):
    """A method that takes several places reads the first that the op has.

    One without a default requires the setting. Each raises UnsupportedError for what it cannot
    read, and that is no fault: the op may be in a spelling that convir does not know.
    """

    def __init__(self, op: Op, overlay: Overlay, known: Values) -> None:
        super().__init__(overlay, op)
        self.known = known
        self._operands, self._types = super().operands, super().operand_types
        self.findings: list[Finding] = []
        """A row adds the faults that its dialect's own rules find."""
        self.verdict: Verdict | None = None
        """Of a convolution or pool. Its `inferred` is the result's shape."""
        self.terms: Sequence[Term] = ()
        """What its row has read."""
        self.variable: Value | None = None
        """An operand whose numbers were asked for, and are not all known."""
        self.divisions: list[tuple[float, float]] = []
        """Each size that the row has divided outside its terms, with the divisor."""

    @property
    def operands(self) -> Sequence[Value]:
        return self._operands

    @property
    def operand_types(self) -> Sequence[Type]:
        return self._types

    def has(self, *places: Where) -> bool:
        return self._first(places) is not None

    def require_operands(self, counts: Collection[int]) -> None:
        if (count := len(self.operands)) not in counts:
            fault = "too many" if count > max(counts) else "too few"
            raise UnsupportedError(f"it has {counted(count, 'operand')}, which is {fault}")

    def operand_type(self, at: int = 0) -> Type:
        if not self.has(at):
            raise UnsupportedError(f"it lacks operand {at}")
        return self._types[at]

    def input(self, at: int = 0) -> Term:
        type_ = self.operand_type(at)
        return self.known.term_of(self.operands[at], type_)

    def inputs(self, start: int = 0, stop: int | None = None) -> list[Term]:
        return [self.input(at) for at in range(len(self.operands))[start:stop]]

    def tensors(self) -> list[Term]:
        kinds = enumerate(type_.kind for type_ in self._types)
        return [self.input(at) for at, kind in kinds if kind in ("tensor", "memref")]

    def producer(self, at: int = 0) -> Node | None:
        """The op that gives this operand."""
        self.operand_type(at)
        op = source_value(self.operands[at]).producer
        return None if op is None else Node(op, self._overlay, self.known)

    def shape(self, at: int = 0) -> Shape:
        return ranked(self.input(at).shape)

    def rank(self, at: int = 0) -> int:
        return len(self.shape(at))

    def result_type(self, at: int = 0) -> Type:
        """As declared."""
        declared = self.result_types
        if at >= len(declared):
            raise UnsupportedError(f"it lacks result {at}")
        return declared[at]

    def numbers(self, *places: Where, default: Iterable[float] | None = None) -> tuple[float, ...]:
        if default is not None and not self.has(*places):
            return tuple(default)
        found = self._numbers(places)
        if found is None:
            raise not_constant(self.operands[int(self._required(places))])
        if None in found:
            raise UnboundSizes
        return tuple(number for number in found if number is not None)

    def integers(self, *places: Where, default: Iterable[int] | None = None) -> tuple[int, ...]:
        found = self.numbers(*places, default=default)
        if not all(isinstance(number, int) for number in found):
            raise self._needs("integers", places)
        return tuple(map(int, found))

    def sizes(self, *places: Where) -> Shape:
        """Integers, of which some or all may be known only when the program runs."""
        found = self._numbers(places)
        if found is None:
            at = int(self._required(places))
            shape = self.input(at).shape
            if shape is None or len(shape) != 1 or shape[0] is None or shape[0] > MOST_NUMBERS:
                raise not_constant(self.operands[at])
            return (None,) * shape[0]
        if any(isinstance(number, float) for number in found):
            raise self._needs("integers", places)
        return tuple(None if number is None else int(number) for number in found)

    def number(self, *places: Where, default: float | None = None) -> float:
        found = self.numbers(*places, default=None if default is None else [default])
        if len(found) != 1:
            raise self._needs("one number", places)
        return found[0]

    def integer(self, *places: Where, default: int | None = None) -> int:
        found = self.integers(*places, default=None if default is None else [default])
        if len(found) != 1:
            raise self._needs("one integer", places)
        return found[0]

    def flag(self, *places: Where, default: bool = False) -> bool:
        return bool(self.integer(*places, default=default))

    def axis(self, *places: Where, default: int | None = None, rank: int | None = None) -> int:
        """Counted from the start of the first operand, or of a tensor of this rank."""
        return position(
            self.integer(*places, default=default), self.rank() if rank is None else rank
        )

    def quotient(self, size: Size, divisor: int) -> Size:
        """Rounded down. `convir sizes` must hear of every division, to know what repeats."""
        if size is None:
            return None
        self.divisions.append((size, divisor))
        return size // divisor

    def word(self, place: Where, choices: Collection[str] = (), default: str | None = None) -> str:
        """A string, or an enumeration's case, bare or in its dialect's attribute."""
        if default is not None and not self.has(place):
            return default
        place = self._required([place])
        given = self.attributes[place] if isinstance(place, str) else self.operands[place].constant
        if isinstance(given, Opaque):
            given = (re.findall(r"\w+", given.body) or [""])[-1]
        if not isinstance(given, str):
            raise self._needs("a word", [place])
        if choices and given not in choices:
            raise UnsupportedError(f"convir does not know {given[:40]!a} in {_shown(place)}")
        return given

    def _numbers(self, places: Collection[Where]) -> Sequence[Number] | None:
        """None if they stand in an operand that is not constant."""
        place = self._required(places)
        if isinstance(place, int):
            found = self.known.numbers_of(self.operands[place])
            found = numbers(self.operands[place].constant) if found is None else found
            if found is None or None in found:
                self.variable = self.operands[place]
            return found
        if (found := numbers(self.attributes[place])) is None:
            raise self._needs("numbers", places)
        return found

    def _first(self, places: Iterable[Where]) -> Where | None:
        for place in places:
            if isinstance(place, str):
                if place in self.attributes:
                    return place
            elif (
                -len(self._types) <= place < len(self._types) and self._types[place].kind != "none"
            ):
                return place
        return None

    def _required(self, places: Collection[Where]) -> Where:
        if (place := self._first(places)) is None:
            names = (f"the attribute '{p}'" if isinstance(p, str) else _shown(p) for p in places)
            raise UnsupportedError(f"it needs {' or '.join(names)}")
        return place

    def _needs(self, what: str, places: Collection[Where]) -> UnsupportedError:
        return UnsupportedError(f"it needs {what} in {_shown(self._required(places))}")


def ranked(shape: Shape | None) -> Shape:
    if shape is None:
        raise UnboundSizes
    return shape


def known(shape: Shape | None) -> tuple[int, ...]:
    sizes = tuple(size for size in shape or () if size is not None)
    if shape is None or len(sizes) != len(shape):
        raise UnboundSizes
    return sizes


def not_constant(value: Value) -> UnsupportedError:
    return UnsupportedError(f"its operand {ascii(value.name[:60])[1:-1]} is not constant")


def _shown(place: Where) -> str:
    return f"'{place}'" if isinstance(place, str) else f"operand {place}"
