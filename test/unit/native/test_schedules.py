"""Every schedule on every target, between guard pages. Targets run on the host's instructions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import schedule_cases as cases
from support.convolutions import convolutions
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of, run_guarded
from support.schedule_cases import FAMILIES, Layer, build_case, random_layer
from xdsl.context import Context
from xdsl.parser import Parser

import convir
from convir.dialect import builders as build
from convir.dialect.text.context import with_dialects
from convir.native.target import TARGETS
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout

BYTES = (np.int8, np.int8, np.int32)
# A target that adds only a dot product has its sibling's float kernels.
FLOAT_TARGETS = [name for name, target in TARGETS.items() if not target.byte_dot]


def check(layer, target, winograd=False, draw=cases.whole_numbers):
    """Returns the plan. Only Winograd on floats may differ from the oracle at all."""
    module, inputs, expected = build_case(layer, draw)
    plan = plan_of(module, target, winograd)
    result = run_guarded(plan, inputs, target)
    assert "loops" not in kernel_names(plan)
    if "winograd" in kernel_names(plan) and expected.dtype == np.float32:
        assert np.abs(result - expected).max() < 1e-5 * np.abs(expected).max()
    else:
        np.testing.assert_array_equal(result, expected, strict=True)
    return plan


@pytest.mark.parametrize("target", FLOAT_TARGETS)
@pytest.mark.parametrize("family", FAMILIES)
def test_floats(family, target):
    check(random_layer(family, cases.FLOATS, target), target, winograd=family == "winograd")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("family", FAMILIES)
def test_bytes(family, target):
    layer = random_layer(family, cases.BYTES, f"bytes {target}")
    check(layer, target, winograd=family == "winograd")


@pytest.mark.parametrize("seed", range(24))
def test_other_elements(seed):
    dtypes = (cases.OTHER_FLOATS + cases.OTHER_INTEGERS)[seed % 6]
    layer = random_layer(FAMILIES[(seed + seed // 6) % 6], [dtypes], seed)
    check(layer, FLOAT_TARGETS[seed // 6])


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(convolutions(most_size=12, most_channels=10), st.sampled_from(list(TARGETS)))
def test_any_convolution(case, target):
    """Mixed and permuted layouts, any rank, and what falls back on its loop nest."""
    inputs, expected = case.arrays()
    plan = plan_of(Parser(with_dialects(Context()), case.text()).parse_module(), target)
    np.testing.assert_array_equal(run_guarded(plan, inputs, target), expected, strict=True)


@pytest.mark.parametrize("target", TARGETS)
def test_the_random_layers_reach_every_kernel(target):
    layers = [random_layer(family, cases.BYTES, f"bytes {target}") for family in FAMILIES]
    expected = {"stage", "pack", "direct", "depthwise"}
    if target in FLOAT_TARGETS:
        layers += [random_layer(family, cases.FLOATS, target) for family in FAMILIES]
        expected.add("winograd")
    reached = set().union(
        *(kernel_names(plan_of(build_case(each)[0], target, True)) for each in layers)
    )
    assert reached >= expected


@pytest.mark.parametrize("target", ["avx2", "avx512-vnni"])
@pytest.mark.parametrize(("x", "w"), [(-128, -128), (127, -128)])
@pytest.mark.parametrize("depth", [226, 228])
def test_bytes_at_their_extremes(target, x, w, depth):
    """226 channels are the most for which F(4x4, 3x3) is exact."""
    values = iter((x, w))
    layer = Layer((12, 12), depth, 32, (3, 3), dtypes=BYTES, bias=False, epilogue=False)
    plan = check(
        layer, target, True, lambda _, shape, dtype: np.full(shape, next(values, 0), dtype)
    )
    if target == "avx2":
        description = plan.launches[-1].kernel.describe()
        assert description.startswith("winograd")
        assert ("F(4x4" in description) == (depth == 226)


@pytest.mark.parametrize(
    "layer",
    [
        Layer((11, 11), 4096, 16, (2, 2)),
        Layer((13, 15), 96, 40, (5, 5), layout="NCHW"),
        Layer((18, 18), 96, 32, (3, 3), (Window(dilation=2, low=2, high=2),) * 2),
        Layer((10, 10), 128, 32, (4, 4), (Window(2, 1, 1, 1),) * 2, transposed=True),
        Layer((200,), 128, 64, (3,), layout="NWC", filter_layout="OIW"),
    ],
    ids=["deep", "5x5", "dilated", "transposed", "1-D"],
)
def test_winograd_is_accurate_on_real_numbers(layer):
    plan = check(layer, "avx2", True, lambda random, shape, _: random.standard_normal(shape, "f"))
    assert "winograd" in kernel_names(plan)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize(("depth", "groups"), [(1, 20), (40, 1)])
def test_a_last_axis_of_one_cell_is_no_row(depth, groups, layout):
    layer = Layer((50, 1), depth, depth, (3, 1), groups=groups, batch=2, layout=layout)
    assert "tiles of 1 " not in check(layer, "avx2", True).launches[-1].kernel.describe()


def test_winograd_can_be_turned_off():
    module, _, _ = build_case(Layer((28, 28), 64, 64, (3, 3)))
    assert "winograd" in kernel_names(plan_of(module, "avx2", winograd=True))
    assert "winograd" not in kernel_names(plan_of(module, "avx2", winograd=False))


def test_a_prefetch_may_pass_the_end_of_the_weights():
    assert not check(Layer((5, 7), 80, 70, (3, 3)), "avx2").launches[-1].kernel.resident


def test_a_zero_point_counts_only_the_taps_that_meet_the_input():
    windows = (Window(stride=3, low=2, high=2, input_dilation=3), Window())
    check(
        Layer((4, 7), 8, 16, (3, 3), windows, dtypes=BYTES, zero_points=(47, (0,))), "avx512-vnni"
    )


@pytest.mark.parametrize(
    ("target", "layout", "depth"),
    [
        ("avx512-vnni", "NCHW", 3),
        ("avx512-vnni", "NHWC", 3),
        ("avx2-vnni", "NCHW", 1),
        ("avx2", "NCHW", 4),
        ("sse2", "NHWC", 3),
        ("neon-dot", "NCHW", 2),
    ],
)
def test_an_image_of_bytes_is_interleaved(target, layout, depth):
    layer = Layer((4, 37), depth, 9, (3, 3), layout=layout, dtypes=BYTES, zero_points=(-9, (0,)))
    assert "stage" in kernel_names(check(layer, target))


def test_bytes_without_padding_are_read_in_place():
    layer = Layer((5, 7), 24, 20, (1, 1), dtypes=(np.uint8, *BYTES[1:]), zero_points=(77, (0,)))
    assert "stage" not in kernel_names(check(layer, "avx512-vnni"))


@pytest.mark.parametrize("target", ["avx512-vnni", "avx2-vnni"])
def test_depthwise_bytes_of_both_signs(target):
    points = (100, tuple(range(-120, 120, 6)))
    plan = check(Layer((5, 11), 1, 1, (3, 3), groups=40, dtypes=BYTES, zero_points=points), target)
    assert plan.launches[-1].kernel.packing.products.low_words


def test_an_infinite_constant_weight_meets_the_padding():
    layer = Layer((4, 4), 8, 8, (3, 3), epilogue=False, constant_filter=False)
    module, (x, w, bias), _ = build_case(layer)
    w[0, 0, 0, 0] = np.inf
    native, interpreted = (
        convir.compile(module, engine, constants={1: w, 2: bias})(x)
        for engine in ("native", "interpreter")
    )
    assert np.isnan(native[0, 0, :, 0]).all()
    np.testing.assert_array_equal(native, interpreted)


@pytest.mark.parametrize(
    ("kind", "dtype", "counts", "target"),
    [
        ("max", np.float32, False, "avx2"),
        ("max", np.int8, False, "avx512"),
        ("min", np.uint8, False, "neon"),
        ("avg", np.float32, False, "avx512"),
        ("avg", np.float16, True, "avx2"),
        ("sum", np.int32, False, "sse2"),
    ],
)
def test_pools(kind, dtype, counts, target):
    layout = Layout.parse("NHWC")
    windows = (Window(2, 1, 1, 1), Window(1, 2, 2, 0))
    conv = Conv(None, None, None, layout, None, layout, windows, kernel=(3, 2))
    x = cases.whole_numbers(np.random.default_rng(0), (2, 7, 6, 77), dtype)
    padded = np.pad(x.astype(float), [(0, 0), (1, 1), (2, 0), (0, 0)], constant_values=np.nan)
    cells = np.stack([padded[:, a : a + 7 : 2, b : b + 6] for a in range(3) for b in (0, 2)])
    reduce = {"max": np.nanmax, "min": np.nanmin, "sum": np.nansum, "avg": np.nanmean}[kind]
    expected = reduce(np.nan_to_num(cells) if counts else cells, axis=0)
    expected = (expected if kind == "avg" else expected.astype(np.int64)).astype(dtype)

    plan = plan_of(module_of(lambda x: build.pool(kind, x, conv, counts), [x]), target)
    assert kernel_names(plan) == {"pool"}
    np.testing.assert_array_equal(run_guarded(plan, [x], target), expected)


@pytest.mark.parametrize(("axes", "kernel"), [((1, 2), "pool"), ((0, 2), "pool"), ((3,), "loops")])
def test_means(axes, kernel):
    x = sample((2, 5, 3, 21))
    plan = plan_of(module_of(lambda x: build.reduce("mean", x, axes), [x]), "avx2")
    assert kernel_names(plan) == {kernel}
    np.testing.assert_allclose(run_guarded(plan, [x], "avx2"), x.mean(axes), atol=1e-6)


def test_a_group_does_not_prefetch_the_channels_of_all():
    def body(x, w):
        return build.conv2d(x, w, layout="NHWC", filter_layout="HWIO", groups=1024)

    launch = plan_of(module_of(body, [np.empty((1, 1, 16, 16384), "f")] * 2), "avx2").launches[-1]
    assert sum(op.name == "kernel.prefetch" for op in launch.kernel.function("f").walk()) < 50
