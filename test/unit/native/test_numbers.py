"""What the translation to LLVM writes out itself: 16-bit floats."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support.graphs import module_of

import convir
from convir.dialect import builders as build

HALVES = [("f16", np.float16, "sse2"), ("f16", np.float16, "host"), ("bf16", bfloat16, "host")]


def run(body, x, target="host"):
    return convir.compile(module_of(body, [x]), target=target)(x)


def assert_same_bits(actual, expected):
    real = ~np.isnan(expected.astype(np.float32))
    assert np.isnan(actual[~real].astype(np.float32)).all()
    assert actual[real].tobytes() == expected[real].tobytes()


@pytest.mark.parametrize(("name", "dtype", "target"), HALVES)
@np.errstate(all="ignore")
def test_every_half_and_every_tie_between_two(name, dtype, target):
    halves = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    singles = halves.astype(np.float32)
    assert_same_bits(run(lambda x: build.cast(x, "f32"), halves, target), singles)

    ties = singles[:-1] / 2 + singles[1:] / 2
    near = [np.nextafter(ties, np.float32(toward)) for toward in (-np.inf, np.inf)]
    x = np.concatenate([singles, ties, *near, np.float32([65519.99, 65520, 1e30, 3.4e38, 1e-40])])
    assert_same_bits(run(lambda x: build.cast(x, name), x, target), x.astype(dtype))


@np.errstate(all="ignore")
def test_f64_is_rounded_once_to_f16():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = halves[:-1] / 2 + halves[1:] / 2
    x = np.concatenate([ties, ties * (1 + 1e-12), -ties * (1 - 1e-12), [1e300, 1e-300, np.nan]])
    assert_same_bits(run(lambda x: build.cast(x, "f16"), x), x.astype(np.float16))
