"""The transcendental functions of f32, against f64, between guard pages."""

import numpy as np
import pytest
from support.functions import FUNCTIONS, SPECIAL, ulps
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of, run_guarded

from convir.dialect import builders as build

_NEAR_ZEROS_OF_WAVES = np.pi / 2 * np.r_[1:500, 5_000_000:5_000_500]
VALUES = np.concatenate(
    [
        SPECIAL,
        np.arange(0, 1 << 32, 600_011).astype(np.uint32).view(np.float32),
        np.float32(
            [*np.linspace(-110, 95, 2001), *np.linspace(-4, 4, 4001), *_NEAR_ZEROS_OF_WAVES]
        ),
    ]
)


def run(body, inputs, target):
    return run_guarded(plan_of(module_of(body, inputs), target), inputs, target)


@np.errstate(all="ignore")
def check(name, x, target):
    body, exact, bound = FUNCTIONS[name]
    assert ulps(run(body, [x], target), exact(x.astype(np.float64))).max() <= bound


@np.errstate(all="ignore")
def check_powers(target):
    random = np.random.default_rng(0)
    pairs = [
        np.meshgrid(SPECIAL, SPECIAL),
        (random.uniform(0, 2, 3000), random.uniform(-200, 200, 3000)),
        (1 + random.uniform(-1e-5, 1e-5, 1000), random.uniform(-1e7, 1e7, 1000)),
        (VALUES, random.uniform(-1.2, 1.2, len(VALUES))),
        np.meshgrid(np.arange(-40, 40), np.arange(-9, 25)),
    ]
    x, y = (np.concatenate([*map(np.ravel, own)]).astype(np.float32) for own in zip(*pairs))
    exact = x.astype(np.float64) ** np.where(np.isnan(y), np.nan, y)
    assert ulps(run(build.power, [x, y], target), exact).max() <= 0.501


@pytest.mark.parametrize(
    "target", ["host", *(pytest.param(each, marks=pytest.mark.slow) for each in ("sse2", "avx2"))]
)
def test_the_stated_errors(target):
    for name in FUNCTIONS:
        check(name, VALUES, target)
    check_powers(target)


def test_the_stated_errors_as_arm_code(arm):
    test_the_stated_errors(arm)


@pytest.mark.parametrize("name", ["erf", "log", "cos"])
def test_scalars(name):
    check(name, np.float32([0.3, -0.0, 1e30]), "avx2")


@pytest.mark.parametrize("name", ["erf", "sin"])
def test_in_an_epilogue(name):
    (body, exact, bound), x = FUNCTIONS[name], sample((1, 3, 5, 1))
    w = np.float32(2.0 ** np.arange(-8, 30, 2)).reshape(1, 1, 1, 19)
    layer = module_of(
        lambda *xw: body(build.conv2d(*xw, layout="NHWC", filter_layout="HWIO")), [x, w]
    )
    plan = plan_of(layer, "avx512")
    assert not {"map", "loops"} & kernel_names(plan)
    assert ulps(run_guarded(plan, [x, w], "avx512"), exact(np.float64(x * w))).max() <= bound
