"""Ops that only move values, alone and in random networks, between guard pages."""

import random

import numpy as np
import pytest
from support import oracle
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of, run_guarded

from convir.dialect import builders as build
from convir.native.planning import bands, concats
from convir.native.target import TARGETS
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout
from convir.shapes.ops.resize import Resize
from convir.tools.run.compile import build as compiled
from convir.tools.run.options import Options


@pytest.fixture(autouse=True)
def planned_like_large_ones(monkeypatch):
    monkeypatch.setattr(bands.Budget, "of", lambda *_: bands.Budget(0, 1 << 11, 1 << 20, 0))
    monkeypatch.setattr(concats, "_FEWEST_VALUES", 0)


def seeded(quick):
    return [
        pytest.param(*each, marks=[pytest.mark.slow] * (each[0] >= quick))
        for each in enumerate(TARGETS)
    ]


def check_copy(seed, target):
    chance = random.Random(seed)
    shape = [chance.choice([1, 2, 3, 5, 8, 19, 33]) for _ in range(chance.randint(1, 4))]
    x = sample(shape, chance.choice([np.float32, np.float32, np.int8, np.float16, np.float64]))
    order = chance.sample(range(x.ndim), x.ndim)
    cuts = [slice(None, None, chance.choice([1, 1, 1, 2, 3, -1])) for _ in shape]
    module = module_of(lambda x: build.transpose(build.slice(x, cuts), order), [x])
    plan = plan_of(module, target)
    assert kernel_names(plan) <= {"map", "shuffle"}
    np.testing.assert_array_equal(run_guarded(plan, [x], target), x[*cuts].transpose(order))


@pytest.mark.parametrize(("seed", "target"), seeded(len(TARGETS)))
def test_slices_and_transposes(seed, target):
    for case in range(3):
        check_copy(3 * seed + case, target)


@pytest.mark.parametrize(
    ("coordinates", "nearest", "cells", "kernel"),
    [
        ("asymmetric", "floor", [0, 0, 0, 1, 1, 1, 2, 2, 2], "shuffle"),
        ("half_pixel", "round_prefer_floor", [0, 0, 0, 1, 1, 1, 2, 2, 2], "shuffle"),
        ("asymmetric", "round_prefer_floor", [0, 0, 1, 1, 1, 2, 2, 2, 2], "loops"),
    ],
)
def test_a_resize_that_only_repeats_is_a_copy(coordinates, nearest, cells, kernel):
    x, rule = sample((5, 3)), Resize("nearest", (5, 9), (), (), coordinates, nearest)
    plan = plan_of(module_of(lambda x: build.resize(x, rule), [x]), "avx2")
    assert kernel_names(plan) == {kernel}
    np.testing.assert_array_equal(run_guarded(plan, [x], "avx2"), x[:, cells])


class Network:
    """Each value is built beside its array, which is NCHW whatever the layout."""

    def __init__(self, seed, layout, value, array):
        self.chance, self.generator = random.Random(seed), np.random.default_rng(seed)
        self.layout, self.order = layout, [*map("NCHW".index, layout)]
        self.values = [(value, array)]

    def grow(self):
        kinds = [self.conv, self.conv, self.cut, self.split, self.join, self.join, self.join]
        kinds += [self.pool, self.chain, self.shuffle, self.upscale]
        self.chance.choice(kinds)(*self.chance.choice(self.values[-3:]))

    def add(self, op, array):
        self.values.append((op.result, array))

    def alike(self, shape, but=None):
        def kept(sizes):
            return [size for at, size in enumerate(sizes) if at != but]

        return [pair for pair in self.values if kept(pair[1].shape) == kept(shape)]

    def conv(self, value, x):
        pick, channels = self.chance.choice, x.shape[1]
        groups, size = pick([1, 1, channels]), pick([1, 3])
        shape = (pick([channels, 8, 36]), channels) if groups == 1 else (channels, 1)
        w = np.float32(
            self.generator.standard_normal((*shape, size, size)) / size / shape[1] ** 0.5
        )
        options = {"layout": self.layout, "filter_layout": "OIHW", "groups": groups}
        op = build.conv2d(value, build.constant(w), padding="SAME", **options)
        y = oracle.convolve(x, np.float64(w), (1, 1), (1, 1), [(size // 2,) * 2] * 2, groups)
        if others := self.alike(y.shape) * pick([0, 1]):
            other, array = pick(others)
            op, y = build.add(op, other), y + array
        self.add(op, y)

    def sliced(self, value, x, axis, cut):
        cuts = [cut if at == axis else slice(None) for at in range(4)]
        self.add(build.slice(value, [cuts[at] for at in self.order]), x[*cuts])

    def cut(self, value, x):
        axis, step = self.chance.choice([0, 1, 1, 2, 3]), self.chance.choice([1, 1, 2, -1])
        start = self.chance.randint(0, x.shape[axis] // 2) if step > 0 else None
        self.sliced(value, x, axis, slice(start, None, step))

    def split(self, value, x):
        if half := x.shape[1] // 2:
            self.sliced(value, x, 1, slice(0, half))
            self.sliced(value, x, 1, slice(half, None))

    def join(self, _, x):
        axis = self.chance.choice([1, 1, 1, 1, 0, 2, 3])
        parts = self.alike(x.shape, but=axis)[-4:]
        if self.chance.random() < 0.5:
            parts = self.chance.choices(parts, k=self.chance.randint(1, 3))
        values, arrays = zip(*parts)
        if sum(array.size for array in arrays) < 50_000:
            self.add(build.concat(values, self.order.index(axis)), np.concatenate(arrays, axis))

    def pool(self, value, x):
        layout, windows = Layout.parse(self.layout), (Window(), Window(high=1))
        conv = Conv(None, None, None, layout, None, layout, windows, kernel=(1, 2))
        following = np.concatenate([x[..., 1:], x[..., -1:]], 3)
        self.add(build.pool("max", value, conv), np.maximum(x, following))

    def chain(self, value, x):
        other, y = self.chance.choice(self.alike(x.shape))
        op, y = build.sub(value, build.relu(other)), x - np.maximum(y, 0)
        if self.chance.random() < 0.3:
            mean = build.reduce("mean", op, [self.order.index(1)], keep_axes=True)
            op, y = build.sub(op, mean), y - y.mean(1, keepdims=True)
        self.add(op, y)

    def rearranged(self, value, x, split, order, shape):
        if self.layout != "NCHW":
            value = build.transpose(value, [*map(self.order.index, range(4))])
        value = build.reshape(build.transpose(build.reshape(value, split), order), shape)
        if self.layout != "NCHW":
            value = build.transpose(value, self.order)
        self.add(build.relu(value), np.maximum(x.reshape(split).transpose(order), 0).reshape(shape))

    def shuffle(self, value, x):
        n, c, h, w = x.shape
        groups = self.chance.choice([each for each in range(1, 7) if c % each == 0][-2:])
        self.rearranged(value, x, (n, groups, c // groups, h * w), (0, 2, 1, 3), x.shape)

    def upscale(self, value, x):
        n, c, h, w = x.shape
        if c % 4 == 0:
            split, shape = (n, c // 4, 2, 2, h, w), (n, c // 4, 2 * h, 2 * w)
            self.rearranged(value, x, split, (0, 1, 4, 2, 5, 3), shape)


def check_network(seed, target, steps=9):
    """The engine's own run has the buffers share memory, which the guarded one does not."""
    chance, expected = random.Random(seed), []
    layout = chance.choice(["NHWC", "NCHW"])
    x = sample((chance.randint(1, 2), chance.choice([6, 36]), 6, chance.randint(4, 12)))

    def body(value):
        net = Network(seed, layout, value, np.float64(x))
        for _ in range(steps):
            net.grow()
        ends = [pair for pair in net.values if pair[0].first_use is None]
        expected.extend(array.transpose(net.order).ravel() for _, array in ends)
        return build.concat([build.reshape(value, [None]) for value, _ in ends], 0)

    given, plans = oracle.laid_out(x, layout, "NC"), []
    options = Options(threads=2, winograd=True, target=target, planned=plans.append)
    run = compiled(module_of(body, [given]), options).run
    expected = np.concatenate(expected)
    run([np.ascontiguousarray(given)], [own := np.empty(expected.shape, np.float32)])
    for result in (own, run_guarded(*plans, [given], target)):
        np.testing.assert_allclose(result, expected, 0, 3e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("seed", "target"), seeded(2))
def test_a_random_network(seed, target):
    check_network(seed, target)


@pytest.mark.parametrize("seed", range(6))
def test_moves_as_arm_code(seed, arm):
    check_copy(seed, arm)
    check_network(seed, arm)


def copies_of(body, x):
    plan = plan_of(module_of(body, [x]), "avx2")
    return sum(launch.kernel.NAME in ("map", "shuffle", "loops") for launch in plan.launches)


def layer(value):
    weights = build.constant(sample((16, value.type.get_shape()[-1], 1, 1)))
    return build.conv2d(value, weights, layout="NHWC", filter_layout="OIHW").result


def test_a_slice_is_read_in_place():
    cuts = [slice(None)] * 3 + [slice(8, None)]
    assert copies_of(lambda x: layer(build.slice(x, cuts).result), sample((1, 4, 4, 24))) == 0


def test_parts_with_other_readers_and_in_several_concats_are_not_copied():
    def dense_block(x):
        parts = [layer(x)]
        for _ in range(3):
            parts.append(layer(build.concat(parts, 3).result))
        return build.concat(parts, 3)

    assert copies_of(dense_block, sample((1, 4, 4, 16))) == 0


@pytest.mark.parametrize(
    ("rows", "columns", "channels", "gap"), [(1, 1, 16, 1), (2, 256, 8, 1), (256, 256, 16, 254)]
)
def test_a_layer_that_reads_little_of_a_tensor_does_not_prefetch_it_all(
    rows, columns, channels, gap
):
    def body(x):
        part = build.slice(x, [slice(None), slice(rows), slice(columns), slice(channels)])
        weights = build.constant(sample((16, channels, min(rows, 2), min(rows, 2))))
        return build.conv2d(part, weights, layout="NHWC", filter_layout="OIHW", dilations=gap)

    (launch,) = plan_of(module_of(body, [np.empty((1, 256, 256, 16), np.float32)]), "avx2").launches
    assert sum(op.name == "kernel.prefetch" for op in launch.kernel.function("f").walk()) < 50
