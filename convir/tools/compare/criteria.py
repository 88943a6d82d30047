"""What the user says of a device, and of how to judge it."""

from __future__ import annotations

from math import inf
from numbers import Real
from typing import NamedTuple

from convir._errors import UnsupportedError
from convir.dialect.elements import Element
from convir.shapes.findings import show_choices
from convir.shapes.layout import Layout
from convir.tools.compare.precision import PRECISIONS


class Tolerance(NamedTuple):
    """The user's `absolute + relative * |right value|`, in place of the derived one."""

    absolute: float = 0.0
    relative: float = 0.0


class Criteria(NamedTuple):
    tolerance: Tolerance | None = None
    precision: str | None = None
    """What the device rounds its operands and results to: "f32", "tf32", "f16" or "bf16"."""
    layout: str | None = None
    """The order of axes in its arrays of that rank, such as "NHWC"."""
    pcc: float | None = None
    """The least correlation with the right values, in place of any tolerance."""
    strict: bool = False
    """An array that belongs to no value fails the comparison."""

    @property
    def derives_tolerance(self) -> bool:
        return self.tolerance is None and self.pcc is None

    @property
    def rounding(self) -> Element | None:
        return PRECISIONS[self.precision] if self.precision else None

    @property
    def order(self) -> Layout | None:
        return Layout.parse(self.layout) if self.layout else None


USUAL = Criteria()


def checked_criteria(
    precision: object = None,
    layout: object = None,
    pcc: object = None,
    strict: bool = False,
    atol: object = None,
    rtol: object = None,
) -> Criteria:
    """From a user's arguments. Raises UnsupportedError for one that makes no sense."""
    if not (precision is None or (isinstance(precision, str) and precision in PRECISIONS)):
        choices = show_choices(map(repr, PRECISIONS))
        raise UnsupportedError(f"the precision must be {choices}, not {precision!r}")
    limits = _number("atol", atol, inf), _number("rtol", rtol, inf)
    tolerance = None if limits == (None, None) else Tolerance(*(own or 0.0 for own in limits))
    return Criteria(tolerance, precision, _layout(layout), _number("pcc", pcc, 1), strict)


def _number(name: str, given: object, most: float) -> float | None:
    if given is None:
        return None
    if isinstance(given, Real) and 0 <= (number := float(given)) <= most and number < inf:
        return number
    wanted = "that is not negative" if most == inf else f"from 0 to {most}"
    raise UnsupportedError(f"{name} must be a number {wanted}, not {given!r}")


def _layout(given: object) -> str | None:
    if given is None:
        return None
    text = str(given)
    try:
        layout = Layout.parse_for(
            (text.upper() if text.isalpha() else text).replace("L", "W"), "NC"
        )
        if layout.blocks or not layout.spatial:
            raise ValueError("it splits an axis" if layout.blocks else "it has no spatial axis")
    except ValueError as error:
        wanted = "an order of axes such as NHWC, NWC or NCDHW"
        raise UnsupportedError(f"the layout must be {wanted}, not {given!r}: {error}") from None
    return str(layout)
