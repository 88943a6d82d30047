"""Gradients of filters and batch groups, between guard pages."""

import random

import numpy as np
import pytest
from support import oracle
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of, run_guarded
from support.schedule_cases import whole_numbers

from convir.dialect import builders as build
from convir.native.target import TARGETS
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout

GROUPS = {
    "dense": lambda pick: (1, pick(range(1, 20)), pick(range(2, 70))),
    "grouped": lambda pick: (pick([2, 3]), pick(range(1, 12)), pick([3, 5, 17])),
    "depthwise": lambda pick: (pick(range(2, 70)), 1, pick([1, 1, 2])),
    "narrow": lambda pick: (pick(range(2, 12)), pick([2, 3, 4]), pick([2, 4])),
}
"""Their number, and the rows and output channels of each."""
FLOATS = [np.float32] * 4 + [np.float16, np.float64]


def seeded(count, quick):
    """Seeds, each with a target."""
    targets = list(TARGETS)
    return [
        pytest.param(seed, targets[seed % len(targets)], marks=[pytest.mark.slow] * (seed >= quick))
        for seed in range(count)
    ]


def shuffled(chance, labels, rank):
    spatial = "DHW"[-rank:]
    usual = [labels + spatial, labels[0] + spatial + labels[1], labels[1] + spatial + labels[0]]
    return chance.choice([*usual, "".join(chance.sample(labels + spatial, rank + 2))])


def check_layer(family, seed, target, *, is_gradient):
    chance, generator = random.Random(f"{family} {seed}"), np.random.default_rng(seed)
    pick, rank = chance.choice, chance.choice([1, 2, 2, 2, 3])
    groups, rows, width = GROUPS[family](pick)
    large = [chance.randint(4, 6) for _ in range(rank - 1)] + [pick([5, 13, 270][: 5 - rank])]
    small = [chance.randint(1, 3) for _ in large]
    kernel, outputs = (large, small) if is_gradient else (small, large)
    windows = [Window(pick([1, 1, 2]), pick([1, 2]), pick([-1, 0, 1]), pick([0, 1])) for _ in large]
    sizes = []
    for at, (count, taps, own) in enumerate(zip(outputs, kernel, windows)):
        reach = (count - 1) * own.stride + (taps - 1) * own.dilation + 1 - own.low - own.high
        gaps = pick([1, 1, 2]) if own.dilation == 1 and is_gradient else 1
        sizes.append((reach - 1) // gaps + 1)
        high = own.high + (reach - 1) % gaps
        windows[at] = own._replace(high=high, input_dilation=gaps, reversed=chance.random() < 0.2)
    dtype, depth = pick(FLOATS if is_gradient else [*FLOATS, np.int32]), chance.randint(1, 5)
    x = whole_numbers(generator, (groups * rows, depth, *sizes), np.float32).astype(dtype)
    w = whole_numbers(generator, (groups * width, depth, *kernel), np.float32).astype(dtype)
    bias = whole_numbers(generator, groups * width, np.float32).astype(dtype)
    strides, dilations, lows, highs, gaps, _, flips = zip(*windows)
    factors = oracle.widened(x), np.flip(oracle.widened(w), 2 + np.flatnonzero(flips))
    sums = oracle.convolve(*factors, strides, dilations, list(zip(lows, highs)), 1, gaps, groups)
    sums = (sums + bias.reshape(-1, *[1] * rank)).astype(dtype)
    old = whole_numbers(generator, sums.shape, np.float32).astype(dtype)

    layouts = [shuffled(chance, labels, rank) for labels in ("NC", "OI", "NC")]
    conv = Conv(None, None, None, *map(Layout.parse, layouts), tuple(windows))
    conv = conv._replace(batch_groups=groups, negative_padding=True)
    inputs = [*map(oracle.laid_out, (x, w, old), layouts, ("NC", "OI", "NC")), bias]
    module = module_of(lambda x, w, old, b: build.add(build.from_conv(conv, x, w, b), old), inputs)
    plan = plan_of(module, target, winograd=is_gradient)
    expected = oracle.laid_out(sums + old, layouts[-1], "NC")
    np.testing.assert_array_equal(run_guarded(plan, inputs, target), expected, strict=True)
    assert ("gradient" in kernel_names(plan)) == is_gradient
    assert "loops" not in kernel_names(plan)


@pytest.mark.parametrize(("seed", "target"), seeded(7, 1))
@pytest.mark.parametrize("family", GROUPS)
def test_the_gradient_of_a_filter(family, seed, target):
    check_layer(family, seed, target, is_gradient=True)


@pytest.mark.parametrize(("seed", "target"), seeded(3, 1))
@pytest.mark.parametrize("family", ["grouped", "depthwise"])
def test_batch_groups(family, seed, target):
    check_layer(family, seed, target, is_gradient=False)


def test_a_long_gradient_keeps_its_digits():
    x, w = (sample((3, 4, 300, 300), seed=seed) + 50 for seed in range(2))

    def body(x, w):
        return build.conv2d(x, w, layout="NCHW", filter_layout="OIHW")

    plan = plan_of(module_of(body, [x, w]), "avx2")
    assert kernel_names(plan) == {"gradient"}
    expected = np.einsum("nchw,ochw->no", np.float64(x), np.float64(w))
    np.testing.assert_allclose(run_guarded(plan, [x, w], "avx2")[..., 0, 0], expected, 2e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", GROUPS)
def test_both_as_arm_code(family, seed, arm):
    check_layer(family, seed, arm, is_gradient=True)
    check_layer(family, seed, arm, is_gradient=False)
