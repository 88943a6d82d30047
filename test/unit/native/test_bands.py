"""Chains of layers that run in bands, and results that take the place of their residuals."""

import inspect
import random
import sys

import numpy as np
import pytest
from support.graphs import module_of, sample
from support.guarded import plan_of, run_guarded
from support.onnx_models import Graph, run_onnxruntime

from convir.dialect import builders as build
from convir.native.arena import lay_out
from convir.native.planning import bands
from convir.native.target import TARGETS
from convir.tools.run.compile import kernel_of
from convir.tools.run.options import Options
from convir.tools.run.program import Program


def whole(graph, *shape):
    """Sums of these are exact."""
    return graph.random.integers(-1, 2, shape).astype(np.float32)


def random_chain(seed):
    chance, graph = random.Random(seed), Graph(opset=21, seed=seed)
    pick, between = chance.choice, chance.randint
    rank, channels = pick([1, 2, 2, 2, 3]), between(5, 20)
    sizes = [between(*{1: (200, 300), 2: (18, 26), 3: (9, 11)}[rank]) for _ in range(rank)]
    x = graph.input(between(1, 2), channels, *sizes)
    graph.feeds[x] = whole(graph, *graph.feeds[x].shape)

    def window(kernel):
        pads = [between(0, kernel - 1) for _ in range(2 * rank)]
        return {"pads": pads, "strides": [pick([1, 1, 1, 2, 3]) for _ in sizes]}

    def conv(x, width, kernel, group=1, **own):
        weights = whole(graph, width, channels // group, *[kernel] * rank)
        return graph.Conv(x, weights, whole(graph, width), group=group, **own)

    def block(x, kind):
        match kind:
            case "depthwise":
                gaps = [pick([1, 1, 2]) if rank < 3 else 1 for _ in sizes]
                return conv(x, channels, 3, channels, dilations=gaps, **window(3))
            case "dense":
                return conv(x, channels, kernel := between(1, 3), **window(kernel))
            case "pool":
                own = {"kernel_shape": [2] * rank, "strides": [pick([1, 2])] * rank}
                return graph.MaxPool(x, pads=window(2)["pads"], **own)
            case "transposed":
                weights = whole(graph, channels, channels, *[between(1, 3)] * rank)
                return graph.ConvTranspose(x, weights, strides=[2, *[pick([1, 2])] * (rank - 1)])
            case _:
                y = conv(x, channels, 3, channels, pads=[1] * 2 * rank)
                return graph.Add(x, conv(y, channels, 1))

    x = graph.Relu(conv(x, channels, 1))
    for kind in chance.sample(["depthwise", "dense", "pool", "transposed", "residual"], 2):
        x = block(x, kind)
    return graph.model(conv(x, between(3, 20), 1)), graph.feeds


def run(model, feeds, target=None, threads=2):
    plans = []
    options = Options(threads=threads, target=target, planned=plans.append)
    result = kernel_of(Program.of(model), options)(*feeds.values())
    (expected,) = run_onnxruntime(model, feeds)
    np.testing.assert_array_equal(result, expected, strict=True)
    return plans[0], expected


def check_chain(seed, target, monkeypatch):
    budget = bands.Budget(0, 1 << 11 + seed % 4, 1 << 20, 0)
    monkeypatch.setattr(bands.Budget, "of", lambda *_: budget)
    model, feeds = random_chain(seed)
    plan, expected = run(model, feeds, target)
    np.testing.assert_array_equal(run_guarded(plan, feeds.values(), target), expected)
    assert any(launch.output.first for launch in plan.launches)


SEEDS = [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 14))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chain(seed, monkeypatch):
    check_chain(seed, list(TARGETS)[seed % len(TARGETS)], monkeypatch)


@pytest.mark.parametrize("seed", range(2))
def test_a_chain_as_arm_code(seed, arm, monkeypatch):
    check_chain(seed, arm, monkeypatch)


def test_the_wide_tensors_of_an_inverted_block_are_never_whole():
    graph = Graph(opset=21)
    x = graph.input(1, 8, 96, 96)
    graph.feeds[x] = whole(graph, 1, 8, 96, 96)
    y = graph.Conv(graph.Conv(x, whole(graph, 8, 8, 1, 1)), whole(graph, 64, 8, 1, 1))
    y = graph.Conv(y, whole(graph, 64, 1, 3, 3), group=64, pads=[1] * 4)
    plan, _ = run(graph.model(graph.Conv(y, whole(graph, 8, 64, 1, 1))), graph.feeds, "avx2", 1)
    assert max(launch.output.bytes for launch in plan.launches) <= graph.feeds[x].nbytes


@pytest.mark.parametrize("residual", ["spent", "read again", "the source"])
def test_a_result_overwrites_only_a_residual_that_is_spent(residual):
    graph = Graph(opset=21)
    x = graph.input(1, 70, 6, 7)
    graph.feeds[x] = whole(graph, 1, 70, 6, 7)

    def conv(x):
        return graph.Conv(x, whole(graph, 70, 70, 1, 1))

    skip = conv(x)
    y = conv(graph.Add(conv(skip if residual == "the source" else conv(skip)), skip))
    plan, _ = run(graph.model(graph.Add(y, skip) if residual == "read again" else y), graph.feeds)
    offsets, _ = lay_out(plan.launches, {*plan.inputs, *plan.outputs})
    adding = next(launch for launch in plan.launches if len(launch.inputs) == 3)
    assert (offsets[adding.output] == offsets[adding.inputs[-1]]) == (residual == "spent")


def test_rows_that_are_needed_for_long_are_not_copied_in_every_band():
    graph = Graph(opset=21)
    x = graph.input(1, 4, 192, 96)
    graph.feeds[x] = whole(graph, 1, 4, 192, 96)
    y = graph.Conv(x, whole(graph, 64, 4, 1, 1))
    y = graph.Conv(y, whole(graph, 64, 1, 3, 1), group=64, dilations=[36, 1], pads=[36, 0] * 2)
    plan, _ = run(graph.model(graph.Conv(y, whole(graph, 8, 64, 1, 1))), graph.feeds, "avx2", 1)
    assert any(launch.stretch for launch in plan.launches)
    copies = [launch.output for launch in plan.launches if launch.kernel.NAME == "map"]
    assert sum(window.bytes for window in copies) < 64 * graph.feeds[x].nbytes


@pytest.mark.parametrize("threads", [2, 8])
def test_a_band_has_work_for_every_thread(threads):
    def layers(x):
        options = {"layout": "NHWC", "filter_layout": "OIHW"}
        wide = build.conv2d(x, build.constant(sample((64, 4, 1, 1))), **options)
        return build.conv2d(wide, build.constant(sample((64, 1, 1, 3))), groups=64, **options)

    plan, target = plan_of(module_of(layers, [sample((1, 64, 4000, 4))]), "avx2"), TARGETS["avx2"]
    launches = bands.in_bands(plan, target, bands.Budget.of(target, threads))
    assert min(len(launch.stretch) for launch in launches if launch.stretch) >= threads


def test_cutting_a_long_run_of_shrinking_layers_takes_no_recursion():
    def layers(x):
        weights = build.constant(sample((4, 4, 2, 1)))
        for _ in range(120):
            x = build.conv2d(x, weights, layout="NHWC", filter_layout="OIHW")
        return x

    plan, target = plan_of(module_of(layers, [sample((1, 130, 1, 4))]), "avx2"), TARGETS["avx2"]
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 60)
    try:
        assert bands.in_bands(plan, target, bands.Budget.of(target, 1)) == plan.launches
    finally:
        sys.setrecursionlimit(limit)
