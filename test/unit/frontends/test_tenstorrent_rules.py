"""Each rule of ttir and ttnn, as one change to a right op."""

# ruff: noqa: E501

import pytest
from support.generic_ops import Raw, declared
from support.samples import codes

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

CASES = [
    ("ttir.conv2d", [X, W], CONV | {"stride": 1, "padding": 0, "dilation": 1}, Y, []),
    ("ttir.conv2d", [X, W, Y], CONV, Y, []),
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
    ("ttnn.conv2d", ["1x1x64x4", "1x1x36x32", DEVICE], TTNN | {"groups": 3}, "1x1x36x2", ["groups", "groups"]),
    ("ttnn.conv3d", ["1x3x8x8x4", "108x2", "1x2", DEVICE], VOLUME, "1x1x6x6x2", []),
    ("ttnn.conv3d", ["1x3x8x8x4", "100x2", DEVICE], VOLUME, "1x1x6x6x2", ["kernel-shape"]),
    ("ttnn.max_pool2d", [X], POOL | SIZES | {"channels": 4}, "1x1x36x4", ["input-shape"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "operands", "attributes", "result", "expected"), CASES)
def test_rule(name, operands, attributes, result, expected):
    assert codes(declared(name, operands, attributes, result)) == expected
