"""Which causes are named, in which order and in which words."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.planted_faults import (
    CAUSES,
    Layer,
    faults,
    mlir,
    random_layer,
    result_shape,
    without_cause,
)

import convir
from convir.diagnostics.catalog.entry import one_op
from convir.shapes.causes import search
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout

CASES = Path(__file__).parents[2] / "cases"
ROWS = json.loads((CASES / "manifest.json").read_text())
ROWS = ROWS["cases"] if isinstance(ROWS, dict) else ROWS


def causes(source):
    ops = convir.check(source).ops
    return [cause for op in ops for found in op.diagnostics for cause in found.causes]


def ids(source):
    return [cause.id for cause in causes(source)]


@pytest.mark.parametrize("row", [row for row in ROWS if "causes" in row], ids=lambda r: r["file"])
def test_a_sample_gets_a_right_cause_first(row):
    named = ids(CASES / row["file"])
    assert named[0] in row["causes"]
    assert len(named) == len(set(named)) <= 3


@pytest.mark.parametrize("path", sorted(CASES.glob("faults/*__h[mp]1.*")), ids=lambda p: p.name)
def test_a_size_that_is_just_one_off_gets_none(path):
    assert not convir.check(path).ok
    assert ids(path) == []


@pytest.mark.slow
def test_planted_causes_come_first():
    firsts = {cause: [] for cause in CAUSES}
    for cause, layer, declared in faults(300, seed=1):
        if not convir.check(text := mlir(layer, declared)).ok:
            firsts[cause].append(ids(text)[:1] == [cause])
    hits = [hit for outcomes in firsts.values() for hit in outcomes]
    assert sum(hits) >= 0.82 * len(hits)
    assert all(sum(outcomes) >= 0.4 * len(outcomes) > 0 for outcomes in firsts.values()), firsts


def test_few_random_sizes_get_a_cause():
    rng = random.Random(1)
    assert sum(bool(ids(mlir(*without_cause(rng)))) for _ in range(150)) <= 24


def test_the_generator_starts_from_right_ops():
    rng = random.Random(1)
    for layer in (random_layer(rng) for _ in range(150)):
        report = convir.check(mlir(layer, result_shape(layer)), strict=True)
        assert report.ok, f"{layer}\n{report}"


TTNN = (
    "batch_size = 1 : i32, input_height = 10 : i32, input_width = 12 : i32, in_channels = 3 : i32, "
    "out_channels = 4 : i32, groups = 1 : i32, kernel_size = array<i32: 3, 3>, "
    "stride = array<i32: 1, 1>, dilation = array<i32: 1, 1>, padding = array<i32: 1, 2, 1, 2>"
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            one_op("onnx.Conv", "pads = [1, 1, 2, 2]", "1x3x10x12", "4x3x3x3", "1x4x10x14"),
            "pads = [1, 1, 2, 2], which is (top 1, left 1, bottom 2, right 2), is read as "
            "(top, bottom, left, right); the op is right with pads = [1, 2, 1, 2]",
        ),
        (
            one_op("ttnn.conv2d", TTNN, "1x1x120x3", "4x3x3x3", "1x1x140x4"),
            "(top 1, bottom 2, left 1, right 2), is read as (top, left, bottom, right); "
            "the op is right with padding = [1, 1, 2, 2]",
        ),
        (
            one_op("onnx.Conv", "", "1x12x8x8", "8x3x3x3", "1x8x6x6"),
            "the op is right with group = 4",
        ),
        (
            one_op("onnx.Conv", "pads = [3, 3]", "1x2x20", "4x2x3", "1x4x20"),
            "a dilation of 3 was lost; the op is right with dilations = [3]",
        ),
        (
            one_op("onnx.Conv", "strides = [1, 2, 3]", "1x2x13x13x13", "4x2x1x1x1", "1x4x5x7x13"),
            "is read as (width, height, depth); the op is right with strides = [3, 2, 1]",
        ),
        (
            one_op(
                "tf.Conv2D",
                'padding = "SAME", strides = [1, 1, 2, 2]',
                *("1x3x14x18", "5x5x3x4", "1x4x7x9"),
            ),
            'the attributes are NCHW, not NHWC; the op is right with data_format = "NCHW"',
        ),
        (
            one_op(
                "tf.Conv2D",
                'padding = "SAME", strides = [1, 2, 2, 1]',
                *("1x3x14x17", "5x5x3x4", "1x4x7x9"),
            ),
            'the op is right with data_format = "NCHW" and strides = [1, 1, 2, 2]',
        ),
        (
            one_op(
                "tf.Conv",
                'padding = "SAME", strides = [1, 1, 2, 2]',
                *("1x3x14x18", "5x5x3x4", "1x4x7x9"),
            ),
            'the op is right with data_format = "CHANNELS_FIRST"',
        ),
        (
            one_op("onnx.Conv", "", "1x3x?x?", "5x5x3x8", "*xf32").replace("xf32xf32", "xf32"),
            "the op is valid if the filter, 5x5x3x8, is HWIO, not OIHW",
        ),
    ],
)
def test_a_cause_speaks_the_dialect(text, words):
    assert words in causes(text)[0].message


def test_no_data_format_is_offered_to_an_op_without_one():
    window = 'ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID"'
    best = causes(one_op("tf.MaxPoolWithArgmax", window, "1x3x8x8", "1x3x4x4"))[0]
    assert best.message.endswith("input and result are NCHW, not NHWC")


TOSA_STEM = (
    "acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>, "
    "stride = array<i64: 2, 2>"
)
TF_SAME = 'padding = "SAME", strides = [1, 1, 1, 1]'
STRIDED = Layer("stablehlo", "conv", 1, 8, 2, 1, (8, 10), (4, 4), (2, 2), (1, 1), (2, 2, 2, 2))
UNCROPPED = replace(STRIDED, kind="transposed", pads=(0, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        (
            one_op("tosa.conv2d", TOSA_STEM, "1x56x56x3", "8x3x3x3", "8", "1", "1", "1x27x28x8"),
            "padding-order",
            "is read as (top, left, bottom, right)",
        ),
        (
            one_op("onnx.Conv", "", "1x17x19x3", "5x5x3x8", "1x13x15x8"),
            "data-layout",
            "are NHWC, not NCHW, and the filter, 5x5x3x8, is HWIO, not OIHW",
        ),
        (
            one_op("tf.DepthwiseConv2dNative", TF_SAME, "1x9x7x8", "3x3x1x8", "1x9x7x8"),
            "filter-layout",
            "is HWMC, not HWCM",
        ),
        (
            one_op("tf.DepthwiseConv2dNative", TF_SAME, "1x9x7x8", "1x3x3x16", "1x9x7x16"),
            "filter-layout",
            "the input channels are divided by the 8 groups",
        ),
        (
            one_op("onnx.ConvTranspose", "group = 4 : si64", "1x8x5x5", "12x2x3x3", "1x12x7x7"),
            "filter-layout",
            "the input channels are divided by the 4 groups",
        ),
        (mlir(STRIDED, (1, 5, 11, 2)), "axis-order", "the width's stride is 1"),
        (
            mlir(replace(STRIDED, stride=(1, 1), dilation=(2, 2)), (1, 16, 20, 2)),
            "transposed-as-forward",
            "lhs_dilation = [2, 2]",
        ),
        (mlir(UNCROPPED, (1, 16, 20, 2)), "transposed-padding", "padding = [2, 2, 2, 2]"),
    ],
)
def test_slips_of_real_frontends(text, cause, words):
    first = causes(text)[0]
    assert first.id == cause
    assert words in first.message


def test_an_edit_that_the_dialect_forbids_is_not_offered():
    attributes = "output_padding = [1, 1], strides = [2, 2]"
    first, *_ = causes(one_op("onnx.ConvTranspose", attributes, "1x4x8x8", "4x2x3x3", "1x2x11x11"))
    assert first.id == "stride"
    assert "is right with" not in first.message  # The output padding must stay below the stride.


def test_a_wrong_bias_does_not_hide_the_result_s_cause():
    text = (CASES / "founding/mobilenet_stem_bias.mlir").read_text().replace("1x112x", "1x111x")
    assert sorted(ids(text)) == ["bias-layout", "padding-order"]


def test_an_unknown_size_is_no_evidence():
    assert "data-layout" not in ids(one_op("onnx.Conv", "", "1x5x8x?", "8x3x1x1", "1x8x8x?"))


@pytest.mark.parametrize(("rank", "size"), [(0, 5), (2, 10**18), (8, 10**18), (2000, 9)])
def test_the_search_is_bounded(rank, size, monkeypatch):
    judged = []
    judge = search.judge
    monkeypatch.setattr(search, "judge", lambda conv: judged.append(conv) or judge(conv))
    data, filter_ = Layout.channels_first(rank), Layout.channels_first(rank, "OI")
    windows = tuple(Window(2 + axis, 1 + axis, axis, 2 * axis + 1) for axis in range(rank))
    shapes = (1, 3, *[size] * rank), (4, 3, *range(1, rank + 1)), (1, 5, *[7] * rank)
    assert search.search(Conv(*shapes, data, filter_, data, windows)) == ()
    assert len(judged) < 300


def test_a_right_file_does_not_load_the_search():
    program = (
        "import convir, pathlib, sys;"
        f"assert convir.check(pathlib.Path({str(CASES / 'models/unet_tosa.mlir')!r})).ok;"
        "assert not [name for name in sys.modules if 'causes' in name]"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
