"""The size rules against windows placed one by one."""

from itertools import product

import pytest

from convir.shapes.conv import Conv, Window
from convir.shapes.geometry import resolve, with_usual_sizes
from convir.shapes.layout import Layout
from convir.shapes.rules import judge

DATA, FILTER = Layout.parse("NCW"), Layout.parse("OIW")


def conv1d(size, kernel, window, result=None, **options):
    declared = None if result is None else (1, 1, result)
    return Conv((1, 1, size), (1, 1, kernel), declared, DATA, FILTER, DATA, (window,), **options)


def placed_windows(cells, kernel, stride, dilation):
    taps = [tap * dilation for tap in range(kernel)]
    return sum(all(start + tap < cells for tap in taps) for start in range(0, cells, stride))


def test_forward_size_counts_the_windows_that_fit():
    for size, kernel, stride, dilation, low, high, spread in product(
        range(1, 7), (1, 2, 3), (1, 2, 3), (1, 2), (-1, 0, 2), (0, 1), (1, 2)
    ):
        cells = len(("." * (spread - 1)).join("x" * size)) + low + high
        window = Window(stride, dilation, low, high, spread)
        conv = conv1d(size, kernel, window, overhang="empty", negative_padding=True)
        assert judge(conv).inferred == (1, 1, placed_windows(cells, kernel, stride, dilation))


def test_transposed_size_is_the_last_cell_written():
    for size, kernel, stride, dilation, low, extra in product(
        range(1, 5), (1, 2, 3), (1, 2, 3), (1, 2), (0, 1, 4), (0, 1)
    ):
        written = {cell * stride + tap * dilation for cell in range(size) for tap in range(kernel)}
        kept = max(written) + 1 + extra - low - 1
        window = Window(stride, dilation, low, 1, output_padding=extra)
        judgement = judge(conv1d(size, kernel, window, direction="transposed"))
        assert judgement.inferred == ((1, 1, kept) if kept > 0 else None)
        assert bool(judgement.findings) == (kept <= 0)


@pytest.mark.parametrize("mode", ["SAME", "SAME_LOWER", "VALID"])
def test_gradient_accepts_exactly_the_sizes_that_map_back(mode):
    for size, kernel, stride, declared in product(range(1, 4), (1, 3), (1, 2, 3), range(1, 14)):
        if mode == "VALID":
            fits = placed_windows(declared, kernel, stride, 1) == size
        else:
            fits = len(range(0, declared, stride)) == size
        conv = conv1d(size, kernel, Window(stride), declared, padding=mode, direction="gradient")
        assert (not judge(conv).findings) == fits


@pytest.mark.parametrize(("mode", "sides"), [("SAME", (1, 2)), ("SAME_LOWER", (2, 1))])
def test_same_padding_gives_the_odd_cell_to_the_named_side(mode, sides):
    (axis,) = resolve(conv1d(8, 4, Window(), padding=mode)).axes
    assert (axis.low, axis.high) == sides


@pytest.mark.parametrize(("declared", "chosen"), [(7, 7), (8, 8), (5, 8), (None, 8)])
def test_usual_size_keeps_a_declared_one_that_fits(declared, chosen):
    conv = conv1d(4, 3, Window(2), declared, padding="SAME", direction="gradient")
    assert with_usual_sizes(conv).requested == (chosen,)


@pytest.mark.parametrize(("rounding", "size"), [("floor", 2), ("ceil", 3), ("ceil-inside", 2)])
def test_a_last_window_in_the_padding_counts_only_for_plain_ceil(rounding, size):
    pool = Conv((1, 1, 3), None, None, DATA, None, DATA, (Window(2, 1, 1, 1),), kernel=(2,))
    assert judge(pool._replace(rounding=rounding)).inferred == (1, 1, size)


def test_an_unknown_size_hides_only_its_own_axis():
    layout = Layout.parse("NHWC")
    conv = Conv(
        (None, None, 9, 3),
        (4, 3, 3, 3),
        (None, 5, 6, 4),
        layout,
        Layout.parse("OIHW"),
        layout,
        (Window(), Window()),
    )
    judgement = judge(conv)
    assert judgement.inferred == (None, None, 7, 4)
    assert [finding.details for finding in judgement.findings] == [
        ("width: (9 + left 0 + right 0 - kernel 3) / stride 1 + 1 = 7, declared 6",)
    ]
