"""Random pools in every kind of layout, between guard pages."""

import faulthandler
import random
from itertools import product

import numpy as np
import pytest
from support import oracle
from support.graphs import module_of, op_names, sample
from support.guarded import kernel_names, plan_of, run_guarded
from support.schedule_cases import whole_numbers
from xdsl.context import Context

from convir.dialect import builders as build
from convir.native.target import TARGETS
from convir.passes.split_pools import SplitPoolsPass
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout

REDUCTIONS = {"max": np.nanmax, "min": np.nanmin, "sum": np.nansum, "avg": np.nanmean}
FORMS = ("rows", "few channels", "whole planes", "blocked")


def pooled(x, kind, kernel, windows, counts_padding):
    pads = [(0, 0), (0, 0), *((own.low, own.high) for own in windows)]
    padded = np.pad(np.float64(x), pads, constant_values=0 if counts_padding else np.nan)
    taps = [
        [
            slice(tap * own.dilation, size - (count - 1 - tap) * own.dilation, own.stride)
            for tap in range(count)
        ]
        for size, count, own in zip(padded.shape[2:], kernel, windows)
    ]
    return REDUCTIONS[kind]([padded[..., *cuts] for cuts in product(*taps)], axis=0).astype(x.dtype)


def check(form, seed, target):
    chance, generator = random.Random(f"{form} {seed}"), np.random.default_rng(seed)
    pick, between = chance.choice, chance.randint
    rank, kind = pick([1, 2, 2, 2, 3]), pick([*REDUCTIONS, "avg"])
    sizes = [between(7, 9) for _ in range(rank - 1)] + [between(17, 45)]
    kernel = [between(1, 4) for _ in sizes]
    windows = [
        Window(between(1, 3), between(1, 2), between(0, taps - 1), between(0, taps - 1))
        for taps in kernel
    ]
    if form == "whole planes":
        kernel = sizes = [between(2, 18 // rank) for _ in sizes]
        windows = [Window()] * rank
    block = pick([2, 4, 8]) if form == "blocked" else 1
    channels = between(1, 3) if form == "few channels" else block * between(4, 20 // block + 4)
    layout = f"NC{'DHW'[-rank:]}" + f"{block}c" * (form == "blocked")
    dtype = pick([np.float32, np.float32, np.float16, np.float64] + [np.int8] * (kind[0] == "m"))
    counts = kind == "avg" and pick([False, True])
    x = whole_numbers(generator, (between(1, 2), channels, *sizes), dtype)
    expected = pooled(x, kind, kernel, windows, counts)
    floor = whole_numbers(generator, pick([expected.shape, (1, channels, *[1] * rank)]), dtype)

    parsed = Layout.parse(layout)
    conv = Conv(None, None, None, parsed, None, parsed, tuple(windows), kernel=tuple(kernel))
    inputs = [oracle.laid_out(each, layout, "NC") for each in (x, floor)]
    module = module_of(lambda x, y: build.maximum(build.pool(kind, x, conv, counts), y), inputs)
    plan = plan_of(module, target)
    assert kernel_names(plan) == {"pool"}
    expected = oracle.laid_out(np.maximum(expected, floor), layout, "NC")
    np.testing.assert_array_equal(run_guarded(plan, inputs, target), expected, strict=True)


@pytest.mark.parametrize(
    ("seed", "target"),
    [pytest.param(*each, marks=[pytest.mark.slow] * (each[0] > 1)) for each in enumerate(TARGETS)],
)
@pytest.mark.parametrize("form", FORMS)
def test_a_random_pool(form, seed, target):
    check(form, seed, target)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMS)
def test_pools_as_arm_code(form, seed, arm):
    check(form, seed, arm)


@pytest.mark.parametrize(
    ("channels", "width", "taps", "padding"),
    [(5, 15, 15, 0), (5, 40, 15, 0), (1, 70, 31, 15), (5, 40, 17, 8)],
)
def test_long_windows_on_planes(channels, width, taps, padding):
    x = np.float32(sample((1, channels, 24, width)) + 50)
    layout, windows = Layout.parse("NCHW"), (Window(), Window(1, 1, padding, padding))
    conv = Conv(None, None, None, layout, None, layout, windows, kernel=(23, taps))
    plan = plan_of(module_of(lambda x: build.pool("avg", x, conv), [x]), "avx2")
    assert kernel_names(plan) == {"pool"}
    expected = pooled(x, "avg", (23, taps), windows, False)
    np.testing.assert_allclose(run_guarded(plan, [x], "avx2"), expected, 3e-7)


@pytest.mark.parametrize(("dtype", "width", "taps"), [(np.int8, 161, 3), (np.uint8, 224, 5)])
def test_padded_rows_of_bytes_do_not_hang_llvm(dtype, width, taps):
    x, layout = sample((1, 3, width), dtype), Layout.parse("NCW")
    windows = (Window(1, 1, taps // 2, taps // 2),)
    conv = Conv(None, None, None, layout, None, layout, windows, kernel=(taps,))
    plan = plan_of(module_of(lambda x: build.pool("max", x, conv), [x]), "avx512")
    faulthandler.dump_traceback_later(60, exit=True, file=2)  # No signal gets through to LLVM.
    try:
        result = run_guarded(plan, [x], "avx512")
    finally:
        faulthandler.cancel_dump_traceback_later()
    np.testing.assert_array_equal(result, pooled(x, "max", (taps,), windows, False), strict=True)


def check_split(seed, target):
    """Gives the number of pools that ran."""
    chance = random.Random(seed)
    pick, between = chance.choice, chance.randint
    rank, kind, dtype = 1 + seed % 3, pick(["max", "min"]), pick([np.float32, np.float16, np.int8])
    kernel = [between(*[(40, 70), (9, 23), (5, 6)][rank - 1]) for _ in range(rank)]
    windows = [
        Window(1 + seed % 2, pick([1, 1, 2]), between(0, taps // 2), between(0, taps // 2))
        for taps in kernel
    ]
    sizes = [(taps + between(0, taps)) * own.dilation + taps for taps, own in zip(kernel, windows)]
    x = sample((between(1, 2), pick([1, 3, 9]), *sizes), dtype, seed)
    letters = "DHW"[-rank:]
    parsed = Layout.parse(layout := pick([f"NC{letters}", f"N{letters}C"]))
    conv = Conv(None, None, None, parsed, None, parsed, tuple(windows), kernel=tuple(kernel))
    if seed % 2:
        conv = conv._replace(rounding="ceil")
        windows = [own._replace(high=own.high + own.stride - 1) for own in windows]
    inputs = [oracle.laid_out(x, layout, "NC")]
    SplitPoolsPass().apply(
        Context(), module := module_of(lambda x: build.pool(kind, x, conv), inputs)
    )
    count = len(op_names(module))
    expected = oracle.laid_out(pooled(x, kind, kernel, windows, False), layout, "NC")
    result = run_guarded(plan_of(module, target), inputs, target)
    np.testing.assert_array_equal(result, expected, strict=True)
    return count


@pytest.mark.parametrize(
    ("seed", "target"),
    [pytest.param(*each, marks=[pytest.mark.slow] * (each[0] > 2)) for each in enumerate(TARGETS)],
)
def test_a_large_window_in_parts(seed, target):
    assert check_split(seed, target) > 1


@pytest.mark.parametrize("seed", range(3))
def test_a_large_window_as_arm_code(seed, arm):
    assert check_split(seed, arm) > 1


def check_extremes(kind, layout, target):
    """Every order of three values, against IEEE's rule: NaN wins, and -0 is less than 0."""
    values = np.float32([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan, -np.nan])
    triples = np.array([*product(range(len(values)), repeat=3)])
    chosen = np.where((triples >= 6).any(1), 6, getattr(triples, kind)(1))
    x = oracle.laid_out(values[triples].reshape(1, 16, -1), layout, "NC")
    parsed = Layout.parse(layout)
    conv = Conv(None, None, None, parsed, None, parsed, (Window(3),), kernel=(3,))
    result = run_guarded(
        plan_of(module_of(lambda x: build.pool(kind, x, conv), [x]), target), [x], target
    )
    expected = oracle.laid_out(values[chosen].reshape(1, 16, -1), layout, "NC")
    np.testing.assert_array_equal(result, expected)
    assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("kind", ["max", "min"])
@pytest.mark.parametrize(("layout", "target"), [("NWC", "avx2"), ("NCW", "avx512")])
def test_nan_and_signed_zeros(kind, layout, target):
    check_extremes(kind, layout, target)


@pytest.mark.parametrize("kind", ["max", "min"])
def test_nan_and_signed_zeros_as_arm_code(kind, arm):
    check_extremes(kind, "NWC", arm)
