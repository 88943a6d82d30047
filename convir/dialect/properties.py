"""The types of the ops' properties. Each also makes its attribute from a plain value."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, Self, TypeAlias, TypeGuard, cast

from xdsl.dialects.builtin import (
    BoolAttr,
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    UnitAttr,
    f64,
    i1,
    i8,
    i64,
)
from xdsl.ir import Attribute, AttributeCovT
from xdsl.irdl import (
    AttrConstraint,
    AttrSetConstraint,
    VerificationContext,
    irdl_to_attr_constraint,
)
from xdsl.utils.exceptions import VerifyException

from convir._errors import ShapeError
from convir.dialect.attributes import PaddingAttr
from convir.readers import protocol
from convir.readers.attributes import integer, integers
from convir.shapes.findings import Finding, show_choices

IntegerArray: TypeAlias = DenseArrayBase[IntegerType]

_SIDE = re.compile(r"\s*+(\w++)\s*+=\s*+(-?)\s*+(0x[0-9A-Fa-f]{1,16}|[0-9]{1,19})\s*+")


@dataclass(frozen=True)
class PropertyType(AttrConstraint[AttributeCovT], Generic[AttributeCovT]):
    constraint: AttrConstraint[AttributeCovT]
    wanted: str
    """For the message "needs ... in 'name'"."""
    from_plain: Callable[[protocol.Attribute], Attribute | None]
    """Takes every spelling that a reader may find, such as `[2, 2]` for `array<i64: 2, 2>`."""
    holds_flags: bool = False
    """Otherwise an `i1` is not of this type, since its `true` is 1 to a reader and -1 to xDSL."""
    code_for: Callable[[Attribute], str] = lambda _: "attribute-value"
    """The code for an attribute that is not of this type."""

    def verify(self, attr: Attribute, constraint_context: VerificationContext) -> None:
        if not self.verifies(attr):
            code = self.code_for(attr)
            raise VerifyException(f"needs {self.wanted}, not {str(attr)[:60]} [{code}]")

    def verifies(self, attr: Attribute) -> TypeGuard[AttributeCovT]:
        return self.constraint.verifies(attr) and (self.holds_flags or not _is_i1(attr))

    def fault(self, name: str, given: Attribute) -> Finding:
        return Finding(self.code_for(given), f"needs {self.wanted} in '{name}'")

    def mapping_type_vars(self, type_var_mapping: object) -> Self:
        return self


def integer_array(numbers: Iterable[int], element: IntegerType = i64) -> IntegerArray:
    return _integer_array(tuple(map(fitting, numbers)), element)


@lru_cache(maxsize=256)
def _integer_array(numbers: tuple[int, ...], element: IntegerType) -> IntegerArray:
    return DenseArrayBase.from_list(element, numbers)


def integer_attribute(number: int) -> IntegerAttr:
    return IntegerAttr(fitting(number), i64)


def fitting(number: int) -> int:
    if not -(1 << 63) <= number < 1 << 63 or number != int(number):
        raise ShapeError(f"{number} is no integer of 64 bits", code="attribute-value")
    return int(number)


def numbers_in(
    attribute: IntegerArray | IntegerAttr | None, default: Iterable[int] = ()
) -> tuple[int, ...]:
    if attribute is None:
        return tuple(default)
    return (
        attribute.get_values() if isinstance(attribute, DenseArrayBase) else (attribute.value.data,)
    )


def is_set(flag: BoolAttr | UnitAttr | None) -> bool:
    return isinstance(flag, UnitAttr) or (flag is not None and bool(flag.value.data))


def one_of(words: Collection[str]) -> PropertyType[StringAttr]:
    choices = AttrSetConstraint.get(*map(StringAttr, words))
    return PropertyType(choices, show_choices(f'"{word}"' for word in words), _string)


def _is_i1(attribute: Attribute) -> bool:
    if type(attribute) is IntegerAttr:
        return attribute.type == i1
    return type(attribute) is DenseArrayBase and cast(IntegerArray, attribute).elt_type == i1


def _string(plain: protocol.Attribute) -> Attribute | None:
    return StringAttr(plain) if isinstance(plain, str) else None


def _integer(plain: protocol.Attribute) -> Attribute | None:
    return None if (number := integer(plain)) is None else integer_attribute(number)


def _integers(plain: protocol.Attribute) -> Attribute | None:
    return None if (numbers := integers(plain)) is None else integer_array(numbers)


def _one_or_more(plain: protocol.Attribute) -> Attribute | None:
    return _integer(plain) if isinstance(plain, int) else _integers(plain)


def _count(plain: protocol.Attribute) -> Attribute | None:
    """Several integers stay an array, so that the fault is their number."""
    return _integers(plain) if integer(plain) is None else _integer(plain)


def _number(plain: protocol.Attribute) -> Attribute | None:
    if isinstance(plain, float):
        return FloatAttr(plain, f64)
    return integer_attribute(plain) if isinstance(plain, int) else None


def _bound(plain: protocol.Attribute) -> Attribute | None:
    if isinstance(plain, protocol.SignlessByte):
        return IntegerAttr(int(plain), i8)
    return None if isinstance(plain, bool) else _number(plain)


def _flag(plain: protocol.Attribute) -> Attribute | None:
    return BoolAttr.from_bool(bool(plain)) if plain in (False, True) else None


def _padding(plain: protocol.Attribute) -> Attribute | None:
    if not (isinstance(plain, protocol.Opaque) and plain.name == PaddingAttr.name):
        return _string(plain)
    sides: dict[str, int] = {}
    for entry in plain.body.split(",") if plain.body else ():
        if not (side := _SIDE.fullmatch(entry)) or side[1] in sides:
            return None
        sides[side[1]] = fitting(int(side[2] + side[3], 16 if "x" in side[3] else 10))
    return PaddingAttr(tuple(sides.items()))


_typed = irdl_to_attr_constraint

STRING = PropertyType(_typed(StringAttr), "a string", _string)
INTEGER = PropertyType(_typed(IntegerAttr), "an integer", _integer)
INTEGERS = PropertyType(_typed(IntegerArray), "integers", _integers)
ONE_OR_MORE_INTEGERS = PropertyType(
    INTEGER.constraint | INTEGERS.constraint, "integers", _one_or_more
)
COUNT = PropertyType(
    INTEGER.constraint,
    "an integer",
    _count,
    code_for=lambda given: "attribute-length" if INTEGERS.verifies(given) else "attribute-value",
)
NUMBER = PropertyType(_typed(IntegerAttr) | _typed(FloatAttr), "a number", _number)
BOUND = PropertyType(NUMBER.constraint, "a number", _bound, code_for=lambda _: "invalid-ir")
FLAG = PropertyType(_typed(BoolAttr) | _typed(UnitAttr), "true or false", _flag, holds_flags=True)
FLAGS = PropertyType(INTEGERS.constraint, "integers", _integers, holds_flags=True)
PADDING = PropertyType(
    _typed(PaddingAttr) | one_of(("SAME", "SAME_LOWER", "VALID")).constraint,
    'named sides, "SAME", "SAME_LOWER" or "VALID"',
    _padding,
)
