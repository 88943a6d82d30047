"""How finely each float type is spaced."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from convir.dialect.constants import Array, dtype_of, element_for
from convir.dialect.converting import as_dtype
from convir.dialect.elements import BF16, F16, F32, Element

_FRACTION_BITS = {"f64": 52, "f32": 23, "tf32": 10, "f16": 10, "bf16": 7}
_LEAST_EXPONENT = {"f64": -1022, "f32": -126, "tf32": -126, "f16": -14, "bf16": -126}

TF32 = F32._replace(name="tf32")
PRECISIONS: Mapping[str, Element] = {own.name: own for own in (BF16, F16, TF32, F32)}
"""What a device may round to, the coarsest first."""


def epsilon(element: Element) -> float:
    """The distance from 1 to the next number: one ulp there, and twice the unit roundoff."""
    return 2.0 ** -_FRACTION_BITS[element.name]


def promoted(array: Array) -> Array:
    """16-bit floats as f32."""
    return array.astype(dtype_of(element_for(array.dtype).working), copy=False)


def spacing(values: Array, element: Element) -> Array:
    """At least the distance from each value to the element's next, which is 0 for a subnormal one
    on a device that flushes those."""
    sizes, least = np.abs(promoted(values)), least_normal(element)
    return np.where(sizes < least, sizes + epsilon(element) * least, epsilon(element) * sizes)


def least_normal(element: Element) -> float:
    return 2.0 ** _LEAST_EXPONENT[element.name]


def flushed(values: Array, element: Element) -> Array:
    """With 0 for each value that is subnormal in the element."""
    return np.where(np.abs(promoted(values)) < least_normal(element), values.dtype.type(0), values)


def rounded_to(values: Array, element: Element) -> Array:
    """In their own dtype."""
    if element != TF32:
        return as_dtype(values, dtype_of(element)).astype(values.dtype)
    fraction, exponent = np.frexp(promoted(values))
    return np.asarray(np.ldexp(np.rint(fraction * 2048) / 2048, exponent), values.dtype)


def coarser(precision: Element | None, element: Element) -> Element | None:
    """A device's precision, if it has fewer digits than a value's own element."""
    is_coarser = precision and element.is_float and epsilon(precision) > epsilon(element)
    return precision if is_coarser else None


def is_short(element: Element) -> bool:
    return element != element.working


def float_element(array: Array) -> Element | None:
    """That of a device's array, if it holds floats."""
    return element_for(array.dtype) if array.dtype.kind not in "biu" else None


def finite(array: Array) -> Array:
    """With 0 for each NaN and infinity."""
    return np.where(np.isfinite(array), array, 0)


def magnitudes(array: Array) -> Array:
    """The absolute values, with 0 for each NaN and infinity."""
    return np.abs(finite(promoted(array)))
