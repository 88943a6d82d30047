"""Norms and chains of elementwise ops, each as one kernel, between guard pages."""

import random

import numpy as np
import pytest
from support.graphs import module_of, sample
from support.guarded import plan_of, run_guarded
from xdsl.context import Context

import convir
from convir.dialect import builders as build
from convir.dialect.elements import static_shape
from convir.frontends.common.values import norms
from convir.native.target import TARGETS
from convir.passes.expand_softmax import ExpandSoftmaxPass


def run(body, inputs, target):
    plan = plan_of(module_of(body, inputs), target)
    return run_guarded(plan, inputs, target), [each.kernel.NAME for each in plan.launches]


def standardized(x, axes, centred=True):
    x = np.float64(x) - centred * x.mean(axes, np.float64, keepdims=True)
    return x / np.sqrt((x * x).mean(axes, keepdims=True) + 1e-5)


def check_norm(shape, axes, weights, target):
    def body(x, scale, bias):
        return build.add(build.mul(norms.standardized(x, axes, 1e-5), scale), bias)

    x, scale, bias = sample(shape) + 3, sample(weights, seed=1), sample(weights, seed=2)
    result, names = run(body, [x, scale, bias], target)
    np.testing.assert_allclose(result, standardized(x, axes) * scale + bias, 1e-5, 1e-5)
    assert names == ["norm"]


NORMS = [
    ((2, 3, 40), (2,), (40,)),
    ((5, 3), (1,), (3,)),
    ((2, 3, 5, 7), (2, 3), (3, 1, 1)),
    ((2, 5, 7, 83), (1, 2), (83,)),
    ((2, 6, 5, 7), (1,), (6, 1, 1)),
    ((2, 9, 19, 4), (1, 3), (19, 4)),
    ((1, 9, 3, 10), (1, 3), (3, 10)),
    ((3, 37), (0, 1), ()),
]


@pytest.mark.parametrize("case", range(len(NORMS)))
def test_a_norm(case):
    check_norm(*NORMS[case], "avx512")
    check_norm(*NORMS[case], list(TARGETS)[2 + case % 5])


@pytest.mark.parametrize("case", NORMS)
def test_a_norm_as_arm_code(case, arm):
    check_norm(*case, arm)


def check_softmax(shape, axis, dtype, target):
    x = sample(shape, dtype) * dtype(20)
    x.flat[[0, -1]] = -np.inf, np.nan
    ExpandSoftmaxPass().apply(Context(), module := module_of(lambda x: build.softmax(x, axis), [x]))
    plan, powers = plan_of(module, target), np.exp(np.float64(x))
    expected, limits = powers / powers.sum(axis, keepdims=True), np.finfo(dtype)
    result = run_guarded(plan, [x], target)
    np.testing.assert_allclose(result, expected, max(1e-5, limits.eps), limits.smallest_subnormal)
    assert [each.kernel.NAME for each in plan.launches] == ["norm"]


SOFTMAXES = [((3, 37), 1, np.float32), ((2, 5, 3, 7), 1, np.float16), ((21, 2), -1, np.float32)]


@pytest.mark.parametrize(("case", "target"), [*zip(SOFTMAXES, ["avx2", "avx512", "sse2"])])
def test_a_softmax(case, target):
    check_softmax(*case, target)


@pytest.mark.parametrize("case", SOFTMAXES)
def test_a_softmax_as_arm_code(case, arm):
    check_softmax(*case, arm)


def test_a_group_norm_between_transposes():
    def body(x, scale):
        y = norms.standardized_by_groups(build.transpose(x, (0, 3, 1, 2)).result, 6, 1e-5)
        return build.transpose(build.relu(build.mul(y, scale)), (0, 2, 3, 1))

    x, scale = sample((2, 3, 5, 12)), sample((12, 1, 1), seed=1)
    expected = standardized(x.reshape(2, 15, 6, 2), (1, 3)).reshape(x.shape) * scale.ravel()
    result, names = run(body, [x, scale], "avx2")
    np.testing.assert_allclose(result, np.maximum(expected, 0), 1e-5, 1e-6)
    assert names == ["norm"]


def test_a_nan_stays_in_its_row():
    x = sample((4, 21))
    x[1, 20] = np.nan
    result, names = run(lambda x: norms.over_root_mean_square(x, (1,), 1e-5), [x], "avx2")
    np.testing.assert_allclose(result, standardized(np.float64(x), (1,), False), 1e-6)
    assert names == ["norm"]


@pytest.mark.parametrize("shape", [(1, 300_000, 1), (1, 100_000, 4)])
def test_long_sums_keep_their_digits(shape):
    x = sample(shape) + 50
    result, _ = run(lambda x: norms.standardized(x, (1,), 1e-5), [x], "avx2")
    np.testing.assert_allclose(result, standardized(x, (1,)), 0, 3e-6)


def test_a_mean_between_two_values_rounds_to_the_even_one():
    x = np.float16(np.arange(1024, 2047)[:, None] + np.arange(196) % 2)
    result, names = run(lambda x: build.sub(x, build.reduce("mean", x, [1], True)), [x], "avx2")
    np.testing.assert_array_equal(result, x - np.float16(x.mean(1, np.float64, keepdims=True)))
    assert names == ["norm"]


def test_a_value_that_is_also_returned_is_stored():
    def body(x):
        centred = build.sub(x, peak := build.reduce("max", x, [1], True))
        return [build.div(centred, build.reduce("min", centred, [1], True)), centred, peak]

    x = sample((3, 21))
    centred = x - (peak := x.max(1, keepdims=True))
    expected = centred / centred.min(1, keepdims=True), centred, peak
    for found, right in zip(convir.compile(module_of(body, [x]))(x), expected, strict=True):
        np.testing.assert_array_equal(found, right)


def test_a_chain_rounds_each_op_and_leaves_a_small_operand_to_its_own_kernel():
    def body(x, gate):
        return build.sub(build.mul(build.add(x, x), build.absolute(gate)), x)

    x, gate = sample((3, 5, 21), np.float16), sample((3, 1, 21), np.float16, seed=1)
    result, names = run(body, [x, gate], "avx2")
    np.testing.assert_array_equal(result, (x + x) * np.abs(gate) - x, strict=True)
    assert names == ["map", "map"]


def random_body(seed):
    """Of ops that are exact on small integers, with values that are used again at random."""

    def body(*inputs):
        chance, values = random.Random(seed), list(inputs)
        for _ in range(chance.randint(3, 9)):
            x = values[-1]
            shape, luck = static_shape(x), chance.random()
            axes = chance.sample(range(len(shape)), len(shape))
            if luck < 0.15:
                op = build.transpose(x, axes)
            elif luck < 0.3:
                op = build.reshape(x, chance.choice(SHAPES))
            elif luck < 0.65:
                over = sorted(axes[: chance.randint(1, 2)])
                small = build.reduce(chance.choice(["sum", "max", "min"]), x, over, keep_axes=True)
                small = chance.choice([build.absolute, build.relu])(small)
                op = build.sub(x, build.broadcast(small, shape) if luck < 0.4 else small)
            else:
                other = chance.choice([each for each in values if static_shape(each) == shape])
                op = chance.choice([build.add, build.maximum])(build.absolute(x), other)
            values.append(op.result)
        return build.minimum(values[-1], build.relu(values[-1]))

    return body


SHAPES = [(6, 6, 4), (4, 36), (2, 3, 24), (12, 12), (3, 1, 8, 6), (6, 6, 2, 2), (9, 16)]


def check_random(seed, target):
    x = np.float32(sample(SHAPES[seed % len(SHAPES)], np.int8, seed) // 64)
    expected = convir.compile(module_of(random_body(seed), [x]), engine="interpreter")(x)
    result = run(random_body(seed), [x], target)[0]
    np.testing.assert_array_equal(result.reshape(expected.shape), expected)


@pytest.mark.parametrize("seed", range(7))
def test_random_groups(seed):
    check_random(seed, list(TARGETS)[seed])


@pytest.mark.parametrize("seed", range(7, 17))
def test_random_groups_as_arm_code(seed, arm):
    check_random(seed, arm)
