"""How far a right compiler's values may be from a case's own.

`convir compare` allows for the rounding of any data, which in 16 bits is more than a lost product.
A case's sums are exact, so far less is allowed here.
"""

from __future__ import annotations

from math import prod

import numpy as np

from convir.dialect.constants import Array
from convir.frontends.common.writing.recipe import Recipe

PRECISIONS = ("f32", "tf32", "f16", "bf16")
_EPSILON = {"f64": 2.0**-52, "f32": 2.0**-23, "tf32": 2.0**-10, "f16": 2.0**-10, "bf16": 2.0**-7}
_NAMES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16"}
# A product is at least 1.
_LESS_THAN_A_PRODUCT = 0.25
# In ulps of 1 for each term of a sum: room for Winograd's method and the FFT.
_ULPS_A_TERM = 1024
# What a bias, a scale and a residual may cancel of an earlier value.
_CANCELLED, _RESIDUAL = 45, 9


def allowed_error(recipe: Recipe, expected: Array, actual: Array, precision: str | None) -> Array:
    if expected.dtype.name not in _NAMES:
        return np.zeros(expected.shape)
    names = _NAMES[expected.dtype.name], _NAMES.get(actual.dtype.name), precision
    epsilon = max(_EPSILON[name] for name in names if name)
    sizes = np.abs(expected.astype(np.float64))
    if recipe.op == "avg-pool":  # A quotient is rounded, and so may each term of it be.
        terms = _ULPS_A_TERM * min(epsilon, _EPSILON["f32"]) * (1 + 3 * recipe.scale)
        return 2 * epsilon * (sizes + 1 + _RESIDUAL * recipe.residual) + terms
    terms = prod(axis.kernel for axis in recipe.axes) * recipe.inputs
    inexact = min(_ULPS_A_TERM * epsilon * terms, _LESS_THAN_A_PRODUCT)
    # Beyond the integers that the type has, each of three ops may round by half an ulp.
    rounded = 1.5 * epsilon * (sizes + _CANCELLED)
    return np.where(sizes + _CANCELLED > 2 / epsilon, np.maximum(rounded, inexact), inexact)
