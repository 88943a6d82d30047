"""Each rule of ttir and ttnn, as one change to a right op."""

# ruff: noqa: E501

import pytest
from support.generic_ops import Raw, declared
from support.samples import codes

import convir

WINDOW = {"stride": (1, 1), "padding": (0, 0), "dilation": (1, 1)}
CONV = WINDOW | {"groups": 1}
EARLY = {"groups": 1} | {f"{q}_{n}": 1 for q in ("stride", "dilation") for n in ("height", "width")}
EARLY |= {f"padding_{side}": 0 for side in ("top", "bottom", "left", "right")}
SIZES = {"batch_size": 1, "input_height": 8, "input_width": 8, "kernel_size": (3, 3)}
TTNN = CONV | SIZES | {"in_channels": 4, "out_channels": 2}
TTNN_EARLY = TTNN | dict.fromkeys(("stride", "padding", "dilation", "kernel_size")) | EARLY
TTNN_EARLY |= {"kernel_height": 3, "kernel_width": 3, "padding_height": 0, "padding_width": 0}
VOLUME = TTNN | {"input_depth": 3, "kernel_size": (3, 3, 3), "dilation": None}
VOLUME |= {"stride": (1, 1, 1), "padding": (0, 0, 0)}
POOL = WINDOW | {"kernel": (3, 3), "ceil_mode": False}
FLAT = Raw("#ttir<flattened_compat batch_size = 1, input_height = 8, input_width = 8>")
X, W, Y, DEVICE = "1x8x8x4", "2x4x3x3", "1x6x6x2", "!ttnn.device"
OLD_DEVICE = "!tt.device<#device>"
TRANSPOSED = TTNN | {"output_padding": (0, 0)}
LINE = TTNN | {"input_length": 8, "kernel_size": 3, "stride": 1, "dilation": 1}
TILED = VOLUME | {"in_channels": 32}

CASES = [
    ("ttir.conv2d", [X, W], CONV | {"stride": 1, "padding": 0, "dilation": 1}, Y, []),
    ("ttir.conv2d", [X, W, Y], CONV, Y, ["destination?"]),
    ("ttir.conv2d", [X], CONV, Y, ["operand-count"]),
    ("ttir.conv2d", [X, W], CONV | {"groups": 0}, Y, ["groups"]),
    ("ttir.conv2d", [X, W], CONV | {"groups": None}, Y, ["attribute-missing"]),
    ("ttir.conv2d", [X, W], CONV | {"stride": (1, 1, 1)}, Y, ["attribute-length"]),
    ("ttir.conv2d", [X, W], CONV | {"stride": (0, 1)}, Y, ["attribute-range"]),
    ("ttir.conv2d", [X, W], CONV | {"padding": (-1, 0, 1, 0)}, Y, ["attribute-range"]),
    ("ttir.conv2d", [X, W], CONV | {"dilation": (4, 1)}, Y, ["window-size"]),
    ("ttir.conv2d", [X, W], CONV | {"height_dim": 0}, Y, ["layout"]),
    ("ttir.conv2d", [X, W, "2"], CONV, Y, ["bias-shape"]),
    ("ttir.conv2d", [X, W, Y], CONV | {"channel_dim": 3}, Y, ["bias-shape"]),
    ("ttir.conv2d", [X, W, "1x1x1x2", "1x5x6x2"], CONV, Y, ["destination"]),
    ("ttir.conv2d", ["8x8x4", W], CONV, Y, ["rank"]),
    ("ttir.conv2d", ["8x8x4", W, "6x6x2"], EARLY, "6x6x2", []),
    ("ttir.conv2d", [X, W, "1x3x1x1", Y], EARLY, Y, ["bias-shape"]),
    ("ttir.conv2d", ["1x1x63x4", W], CONV | {"flattened_compat_info": FLAT}, "1x1x36x2", ["input-shape"]),
    ("ttir.conv2d", ["1x1x64x4", W], CONV | {"flattened_compat_info": FLAT}, Y, ["result-shape"]),
    ("ttir.conv_transpose2d", ["1x6x6x2", W], CONV, X, ["attribute-missing"]),
    ("ttir.conv3d", ["1x3x8x8x4", "2x4x3x3x3"], VOLUME | {"padding_mode": "reflect"}, "1x1x6x6x2", ["attribute-value"]),
    ("ttir.conv3d", ["1x3x8x8x4", "2x4x3x3x3", "1x1x6x6x2"], VOLUME, "1x1x6x6x2", ["bias-shape"]),
    ("ttnn.conv3d", ["1x3x8x8x4", "108x2", "1x1x6x6x2", DEVICE], VOLUME, "1x1x6x6x2", ["bias-shape"]),
    ("ttir.convolution", [X, W], {"convolution_layout": Raw("#ttir<convolution_layout input_batch = 1, input_feature = 1>")}, Y, ["layout"]),
    ("ttir.max_pool2d", [X], POOL, "1x6x6x3", ["result-shape"]),
    ("ttir.max_pool2d", [X], POOL | {"kernel": (9, 3), "stride": (2, 1), "ceil_mode": True}, "1x1x6x4", ["window-size"]),
    ("ttir.max_pool2d", ["1x1x128x4"], POOL | {"original_height": 8, "original_width": 8}, "1x1x72x4", []),
    ("ttnn.conv2d", [X, W, "1x1x36x2"], TTNN_EARLY, "1x1x36x2", []),
    ("ttnn.conv2d", ["1x1x60x4", W, DEVICE], TTNN, "1x1x36x2", ["input-shape"]),
    ("ttnn.conv2d", ["1x1x64x4", W, DEVICE], TTNN, Y, ["result-shape"]),
    ("ttnn.conv2d", ["1x1x64x4", W, DEVICE], TTNN | {"in_channels": 8}, "1x1x36x2", ["channels"]),
    ("ttnn.conv2d", ["1x1x64x4", W, DEVICE], TTNN | {"out_channels": 4}, "1x1x36x2", ["channels"]),
    ("ttnn.conv2d", ["1x1x64x4", W, DEVICE], TTNN | {"kernel_size": (3, 2)}, "1x1x36x2", ["kernel-shape"]),
    ("ttnn.conv2d", ["1x1x64x4", "1x1x36x32", DEVICE], TTNN | {"groups": 3}, "1x1x36x2", ["groups"]),
    ("ttnn.conv3d", ["1x3x8x8x4", "108x2", "1x2", DEVICE], VOLUME, "1x1x6x6x2", []),
    ("ttnn.conv3d", ["1x3x8x8x4", "100x2", DEVICE], VOLUME, "1x1x6x6x2", ["kernel-shape"]),
    ("ttnn.max_pool2d", [X], POOL | SIZES | {"channels": 4}, "1x1x36x4", ["input-shape"]),
    # Only a scalar stands for every axis.
    ("ttir.conv2d", [X, W], CONV | {"stride": (1,)}, Y, ["attribute-length"]),
    ("ttir.conv2d", [X, W], CONV | {"padding": (0,)}, Y, ["attribute-length"]),
    ("ttir.conv_transpose2d", [Y, W], CONV | {"output_padding": (0,)}, X, ["attribute-length"]),
    ("ttir.conv3d", ["1x3x8x8x4", "2x4x3x3x3"], VOLUME | {"stride": (1,)}, "1x1x6x6x2", ["attribute-length"]),
    ("ttir.max_pool2d", [X], POOL | {"kernel": (3,)}, "1x6x6x4", ["attribute-length"]),
    ("ttir.conv1d", ["1x8x4", "2x4x3"], CONV | {"stride": (1,), "padding": (0,), "dilation": 1}, "1x6x2", []),
    ("ttnn.conv1d", ["1x8x4", "2x4x3", DEVICE], LINE | {"padding": (0,)}, "1x1x6x2", ["attribute-length"]),
    # An attribute that no version of the op has does not count.
    ("ttir.conv2d", [X, W], CONV | {"padding_mode": "reflect", "original_height": 3}, Y, []),
    ("ttir.avg_pool2d", [X], POOL | {"original_height": 4, "original_width": 2}, "1x6x6x4", []),
    ("ttir.max_pool2d", [X], POOL | {"count_include_pad": "no"}, "1x6x6x4", []),
    ("ttnn.conv3d", ["1x3x8x8x4", "108x2", DEVICE], VOLUME | {"dilation": (1, 2, 2)}, "1x1x6x6x2", []),
    ("ttir.max_pool2d", [X], POOL | {"ceil_mode": None}, "1x6x6x4", ["attribute-missing"]),
    ("ttir.max_pool2d", [X], POOL | {"ceil_mode": "false"}, "1x6x6x4", ["attribute-value"]),
    ("ttir.avg_pool2d", [X], POOL | {"count_include_pad": Raw("#undefined")}, "1x6x6x4", ["attribute-value"]),
    # Destinations, by version.
    ("ttir.conv2d", [X, W, "1x1x1x2", Y], CONV | {"channel_dim": 3}, Y, ["operand-count"]),
    ("ttir.conv3d", ["1x3x8x8x4", "2x4x3x3x3", "1x1x1x1x2", "1x1x6x6x2"], VOLUME, "1x1x6x6x2", ["operand-count"]),
    ("ttnn.conv2d", ["1x1x64x4", W, "1x1x36x2", DEVICE], TTNN, "1x1x36x2", ["bias-shape"]),
    ("ttnn.conv2d", ["1x1x64x4", W, "1x1x36x2", OLD_DEVICE], TTNN, "1x1x36x2", ["destination?"]),
    ("ttnn.conv2d", ["1x1x64x4", W, "1x1x1x2", "1x1x36x2", OLD_DEVICE], TTNN, "1x1x36x2", []),
    ("ttnn.conv2d", ["1x1x64x4", W, "1x1x1x2", "1x1x36x2", DEVICE], TTNN, "1x1x36x2", ["operand-count"]),
    # conv2d became flat before the device got its present type.
    ("ttnn.conv2d", [X, W, OLD_DEVICE], TTNN, "1x1x36x2", []),
    ("ttnn.conv2d", [X, W, OLD_DEVICE], TTNN, Y, []),
    ("ttnn.conv2d", [X, W, DEVICE], TTNN, "1x1x36x2", ["input-shape"]),
    # No version ran a transposed op with four pads, or had a conv1d that is not flat.
    ("ttnn.conv_transpose2d", [X, "4x2x3x3", DEVICE], TRANSPOSED, "1x1x100x2", []),
    ("ttnn.conv_transpose2d", [X, "4x2x3x3", DEVICE], TRANSPOSED | {"padding": (0, 0, 0, 0)}, "1x1x100x2", ["attribute-length"]),
    ("ttnn.conv1d", ["1x8x4", "2x4x3", "1x1x1x2", DEVICE], LINE, "1x1x6x2", []),
    ("ttnn.conv1d", ["1x8x4", "2x4x3", DEVICE], LINE, "1x6x2", ["rank"]),
    ("ttnn.conv1d", ["1x8x4", "2x4x3", "1x1x2", DEVICE], LINE, "1x1x6x2", ["bias-shape"]),
    ("ttnn.conv1d", ["1x8x4", "1x1x12x2", DEVICE], LINE, "1x1x6x2", ["rank"]),
    # ttir's global pool has any rank from 3, and keeps its first axis.
    ("ttir.global_avg_pool2d", ["1x6x2"], {}, "1x1x2", []),
    ("ttir.global_avg_pool2d", ["5x6x2"], {}, "1x1x2", ["input-shape"]),
    ("ttir.global_avg_pool2d", ["2x3x5x6x2"], {}, "2x3x1x1x2", []),
    ("ttir.global_avg_pool2d", ["2x3x5x6x2"], {}, "2x1x1x1x2", ["result-shape"]),
    ("ttnn.global_avg_pool2d", ["1x6x2"], {}, "1x1x2", ["rank"]),
    # conv3d's input is padded to 32 channels, and a packed weight is as wide as that input.
    ("ttnn.conv3d", ["1x3x8x8x32", "2x4x3x3x3", DEVICE], TILED, "1x1x6x6x2", []),
    ("ttnn.conv3d", ["1x3x8x8x32", "2x33x3x3x3", DEVICE], TILED, "1x1x6x6x2", ["channels"]),
    ("ttnn.conv3d", ["1x3x8x8x64", "2x4x3x3x3", DEVICE], VOLUME | {"in_channels": 64}, "1x1x6x6x2", ["channels"]),
    ("ttnn.conv3d", ["1x3x8x8x32", "864x2", DEVICE], TILED, "1x1x6x6x2", []),
    ("ttnn.conv3d", ["1x3x8x8x4", "864x2", DEVICE], VOLUME, "1x1x6x6x2", ["kernel-shape"]),
    ("ttnn.conv3d", ["1x3x8x8x4", "108x2", "32x2", DEVICE], VOLUME, "1x1x6x6x2", ["bias-shape"]),
    ("ttnn.conv2d", ["1x1x64x4", "1x1x36x2", DEVICE], TTNN, "1x1x36x2", []),
]  # fmt: skip


@pytest.mark.parametrize(("name", "operands", "attributes", "result", "expected"), CASES)
def test_rule(name, operands, attributes, result, expected):
    assert codes(declared(name, operands, attributes, result)) == expected


@pytest.mark.parametrize("change", [{"batch_size": 2}, {"input_width": 7}])
def test_one_wrong_size_among_the_attributes_is_one_error(change):
    text = declared("ttnn.conv2d", ["1x1x64x4", W, DEVICE], TTNN | change, "1x1x36x2")
    (error,) = convir.check(text).ops[0].diagnostics
    assert "it also" in " ".join(error.details)


def before_the_op(text, *lines):
    head, rest = text.split("\n", 1)
    return "\n".join([head, *lines, rest])


@pytest.mark.parametrize(
    ("maker", "expected"),
    [("tensor.empty", []), ("ttir.empty", []), ("ttir.zeros", ["destination?"])],
)
def test_only_an_empty_op_shows_a_destination(maker, expected):
    text = declared("ttir.conv2d", [X, W, Y], CONV, Y).replace("%a2)", "%made)")
    assert codes(before_the_op(text, f'%made = "{maker}"() : () -> tensor<{Y}xf32>')) == expected


def test_weight_too_small_to_be_packed():
    text = declared("ttnn.conv2d", ["1x1x64x4", "1x1x3x3", DEVICE], TTNN, "1x1x36x2")
    assert "channels" in codes(text)


def test_strides_of_the_general_convolution_were_once_optional():
    layout = Raw(
        "#ttir<convolution_layout input_batch = 0, input_feature = 3, input_spatial_dimensions = 1x2,"
        " kernel_output_feature = 0, kernel_input_feature = 1, kernel_spatial_dimensions = 2x3,"
        " output_batch = 0, output_feature = 3, output_spatial_dimensions = 1x2>"
    )
    attributes = {"convolution_layout": layout, "feature_group_count": 1, "batch_group_count": 1}
    assert codes(declared("ttir.convolution", [X, W], attributes, Y)) == []


PREPARED = {
    "conv2d": ("1x1x64x4", W, "1x1x36x32", TTNN, "1x1x36x2"),
    "conv_transpose2d": ("1x1x64x4", "4x2x3x3", "1x1x36x32", TRANSPOSED, "1x1x100x2"),
    "conv3d": ("1x3x8x8x32", "2x4x3x3x3", "864x2", TILED, "1x1x6x6x2"),
}


def prepared(name, weight=None, attributes=""):
    x, right, packed, conv, y = PREPARED[name]
    plain, stored = f"tensor<{weight or right}xf32>", f"tensor<{packed}xf32>"
    text = declared(f"ttnn.{name}", [x, packed, DEVICE], conv, y)
    return before_the_op(
        text.replace(f"%a1: {stored}", f"%w: {plain}"),
        f'%p = "ttnn.prepare_{name}_weights"(%w, %a2) {{{attributes}}} : ({plain}, {DEVICE}) -> {stored}',
        f'%a1 = "ttnn.to_layout"(%p) : ({stored}) -> {stored}',
    )


@pytest.mark.parametrize("name", PREPARED)
def test_prepared_weight_is_checked(name):
    assert codes(prepared(name)) == []


@pytest.mark.parametrize(
    ("name", "weight", "attributes", "expected"),
    [
        ("conv2d", "2x4x5x5", "", "kernel-shape"),
        ("conv2d", "2x3x3x3", "", "channels"),
        ("conv2d", "4x3x3", "", "rank"),
        ("conv2d", None, "kernel_size = array<i32: 5, 5>", "attribute-value"),
        ("conv2d", None, 'weights_format = "IOHW"', "attribute-value"),
        ("conv_transpose2d", "2x4x3x3", "", "channels"),
        ("conv_transpose2d", None, 'weights_format = "OIHW"', "attribute-value"),
        ("conv3d", "2x4x1x3x3", "", "kernel-shape"),
    ],
)
def test_wrong_weight_behind_its_preparation(name, weight, attributes, expected):
    assert expected in codes(prepared(name, weight, attributes))
