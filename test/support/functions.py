"""The transcendental functions in f64, and the error of f32 results against them."""

import math

import numpy as np

from convir.dialect import builders as build

# For each: its builder, its value, and the most ulps that docs/performance.md allows.
FUNCTIONS = {
    "exp": (build.exp, np.exp, 1.5),
    "expm1": (build.expm1, np.expm1, 5),
    "log": (build.log, np.log, 1.5),
    "log1p": (build.log1p, np.log1p, 2),
    "sigmoid": (build.sigmoid, lambda x: 1 / (1 + np.exp(-x)), 3),
    "tanh": (build.tanh, np.tanh, 3),
    "erf": (build.erf, np.vectorize(math.erf), 4),
    "erfc": (build.erfc, np.vectorize(math.erfc), 8),
    "sin": (build.sin, np.sin, 1),
    "cos": (build.cos, np.cos, 1),
}
_ENDS = np.float32(
    [0, 1e-45, 1e-40, 1.1754944e-38, 0.5, 1, 2, 3, 2**23 + 1, 2**24, 3.4028235e38, np.inf]
)
SPECIAL = np.concatenate([_ENDS, -_ENDS, np.float32([np.nan])])


@np.errstate(all="ignore")
def ulps(actual, exact):
    """Infinite where a NaN, an infinity or a sign is wrong, also that of a zero."""
    rounded = exact.astype(np.float32)
    unit = np.ldexp(1.0, np.maximum(np.frexp(np.where(exact == 0, 1e-45, exact))[1] - 24, -149))
    errors = np.where(actual == rounded, 0, np.inf)
    errors = np.where(np.isfinite(rounded), np.abs(actual - exact) / unit, errors)
    errors[np.isnan(errors) | (np.signbit(actual) != np.signbit(rounded))] = np.inf
    errors[(exact == 0) & (actual != 0)] = np.inf
    return np.where(np.isnan(exact) & np.isnan(actual), 0, errors)
