"""What the tests of the dialects' writers of cases share."""

import numpy as np


def valid(cases):
    return [case for case in cases if case.recipe.flaw is None]


def assert_outputs(case, actual):
    """Only an average of floats is rounded, and an engine may round it more than once."""
    (expected,), recipe = case.outputs, case.recipe
    assert np.shape(actual) == expected.shape, case.name
    step = {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-6, "f64": 1e-12}.get(recipe.element, 0)
    expected = expected.astype(float)
    tolerance = step * np.abs(expected).max() if recipe.op == "avg-pool" else 0
    np.testing.assert_allclose(np.array(actual, float), expected, 0, tolerance, err_msg=case.name)
