"""What the tests of the dialect and the engines share."""

from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from support.oracle import widened

ENGINES = ("interpreter", "native")
FOUNDING = Path(__file__).parents[1] / "cases" / "founding"


def seeded(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def assert_same(actual, expected):
    """The same type, shape and values; NaN equals NaN."""
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(widened(actual), widened(expected), strict=True)


def function(arguments, ops):
    """Takes %0, %1, ... and returns every result. An op is its text, operand types and type."""
    names = ", ".join(f"%r{at}" for at in range(len(ops)))
    types = ", ".join(result for _, _, result in ops)
    header = ", ".join(f"%{at}: {type_}" for at, type_ in enumerate(arguments))
    body = "".join(
        f"  %r{at} = {text} : ({', '.join(operands)}) -> {result}\n"
        for at, (text, operands, result) in enumerate(ops)
    )
    return f"func.func @main({header}) -> ({types}) {{\n{body}  return {names} : {types}\n}}\n"
