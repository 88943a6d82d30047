"""Whole plans: what is shared, what runs once, and results that no kernel writes."""

import numpy as np
import pytest
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of

import convir
from convir.dialect import builders as build
from convir.native.engine import compile_native
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout
from convir.tools.run.compile import kernel_of
from convir.tools.run.options import Options
from convir.tools.run.program import Program


def pointwise(x, weights):
    return build.conv2d(x, build.constant(weights), layout="NHWC", filter_layout="HWIO")


def test_layers_of_one_shape_share_a_kernel_but_not_their_weights():
    x, weights = sample((1, 3, 5, 8)), [sample((1, 1, 8, 8), seed=seed) for seed in (1, 2, 3)]

    def body(x):
        first = build.relu(pointwise(x, weights[0]))
        return build.add(pointwise(build.relu(pointwise(first, weights[1])), weights[2]), first)

    module, reports = module_of(body, [x]), []
    plan = plan_of(module, "host")
    assert [launch.kernel.NAME for launch in plan.setup] == ["pack"] * 3
    assert plan.launches[0].kernel is plan.launches[1].kernel is not plan.launches[2].kernel

    run = compile_native(module, threads=1, winograd=False, progress=lambda *r: reports.append(r))
    assert reports == [(1, 3), (2, 3), (3, 3)]
    run([x], [y := np.empty_like(x)])
    a, b, c = (each[0, 0] for each in weights)
    first = np.maximum(x @ a, 0)
    np.testing.assert_allclose(y, np.maximum(first @ b, 0) @ c + first, atol=1e-4)


def test_results_that_are_inputs_constants_or_each_other():
    x, constant = sample((2, 6)), sample((3,))

    def body(x):
        y = build.relu(x)
        return [x, build.constant(constant), build.reshape(y, (12,)), y, build.add(y, y)]

    y = np.maximum(x, 0)
    for result, expected in zip(
        convir.compile(module_of(body, [x]))(x), (x, constant, y.ravel(), y, y + y), strict=True
    ):
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize(
    ("dtype", "left", "right"),
    [
        (np.float32, (2, 3, 9, 5), (2, 3, 5, 21)),
        (np.float32, (1, 4, 17, 2), (4, 2, 8)),
        (np.float32, (9, 5), (3, 5, 4)),
        (np.float32, (1, 3, 2, 5, 6), (4, 3, 1, 6, 3)),
        (np.int8, (3, 8, 37), (3, 37, 16)),
    ],
)
def test_a_batch_of_matrices_runs_on_tuned_kernels(dtype, left, right, once):
    arrays = [sample(shape, np.int8, len(shape)).astype(dtype) for shape in (left, right)]
    plans = []
    options = Options(once=once, planned=plans.append)
    result = kernel_of(Program.of(module_of(build.matmul, arrays)), options)(*arrays)
    np.testing.assert_array_equal(result, np.matmul(*arrays, dtype=float))
    assert "loops" not in kernel_names(plans[0])


@pytest.mark.parametrize(("once", "pools"), [(False, 2), (True, 1)])
def test_a_single_run_does_not_split_a_pool_with_little_to_do(once, pools):
    x, layout, plans = sample((1, 20, 20, 8)), Layout.parse("NHWC"), []
    conv = Conv(None, None, None, layout, None, layout, (Window(), Window()), kernel=(7, 7))
    program = Program.of(module_of(lambda x: build.pool("max", x, conv), [x]))
    result = kernel_of(program, Options(once=once, planned=plans.append))(x)
    windows = np.lib.stride_tricks.sliding_window_view(x, (7, 7), (1, 2))
    np.testing.assert_array_equal(result, windows.max((-2, -1)))
    assert len(plans[0].launches) == pools
