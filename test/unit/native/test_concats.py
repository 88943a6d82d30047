"""Convolutions that write straight into a concat, between guard pages."""

import numpy as np
import pytest
from support.graphs import module_of, run, sample
from support.guarded import plan_of, run_guarded

from convir.dialect import builders as build
from convir.native.planning import concats
from convir.native.target import TARGETS

CASES = [("NHWC", 3), ("NCHW", 1), ("NHWC", 2), ("NCHW", 3), ("NHWC", 0), ("NHWC", 1), ("NCHW", 2)]


@pytest.fixture(autouse=True)
def small_parts_in_place(monkeypatch):
    monkeypatch.setattr(concats, "_FEWEST_VALUES", 0)


def check(layout, axis, target, channels=19):
    """The parts are the input, a layer with a residual, and a depthwise, 1x1 or transposed one."""
    shape = [{"N": 2, "H": 6, "W": 10, "C": channels}[label] for label in layout]
    x, options = (
        np.float32(sample(shape, np.int8) // 32),
        {"layout": layout, "filter_layout": "OIHW"},
    )

    def weights(*sizes):
        return build.constant(np.float32(sample(sizes, np.int8) // 32))

    def body(x):
        dense = build.conv2d(x, weights(channels, channels, 3, 3), padding="SAME", **options)
        if axis == 3:
            small = build.conv2d(x, weights(3, channels, 1, 1), strides=2, **options)
            last = build.conv2d_transpose(small, weights(channels, 3, 2, 2), strides=2, **options)
        else:
            sizes, groups = ((1, 3, 3), channels) if axis == 1 else ((channels, 1, 1), 1)
            last = build.conv2d(
                x, weights(channels, *sizes), padding="SAME", groups=groups, **options
            )
        return build.concat([build.relu(build.add(dense, x)), x, last], axis)

    plan, expected = plan_of(module_of(body, [x]), target, winograd=True), run(body, [x])
    np.testing.assert_allclose(run_guarded(plan, [x], target), expected, 0, 0.01)
    assert sum(launch.kernel.NAME in ("map", "shuffle") for launch in plan.launches) == 1


@pytest.mark.parametrize(
    ("case", "target"),
    [
        pytest.param(*each, marks=[pytest.mark.slow] * (at > 1))
        for at, each in enumerate(zip(CASES, TARGETS))
    ],
)
def test_parts_in_place(case, target):
    check(*case, target)


def test_parts_of_one_channel():
    check("NHWC", 3, "avx2", channels=1)


@pytest.mark.parametrize("case", CASES[:4])
def test_parts_in_place_as_arm_code(case, arm):
    check(*case, arm)


def test_a_constant_part_is_filled_in_every_call():
    x, part = sample((1, 3, 3, 8)), sample((1, 3, 3, 8), seed=1)

    def body(x, w):
        layer = build.conv2d(x, w, layout="NHWC", filter_layout="OIHW")
        return build.relu(build.concat([build.constant(part), layer], 3))

    assert not plan_of(module_of(body, [x, sample((8, 8, 1, 1))]), "avx2").setup
