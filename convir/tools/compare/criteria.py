"""What the user says of a device, and of how to judge it."""

from __future__ import annotations

from typing import NamedTuple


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


USUAL = Criteria()
