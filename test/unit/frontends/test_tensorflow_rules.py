"""Each rule of tf and tfl, as one change to a right op."""

# ruff: noqa: E501

import pytest
from support.generic_ops import declared
from support.samples import codes

TF = {"padding": "VALID", "strides": [1, 1, 1, 1]}
POOL = TF | {"ksize": [1, 3, 3, 1]}
TFL = {"padding": "VALID", "stride_h": 1, "stride_w": 1, "fused_activation_function": "NONE"}
TFL |= {"dilation_h_factor": 1, "dilation_w_factor": 1}
TFL_POOL = TFL | {"filter_height": 1, "filter_width": 1}
X, W, Y, SIZES = "1x8x8x4", "3x3x4x2", "1x6x6x2", "tensor<4xi32>"


def per_axis(axis, count):
    return f"tensor<2x3x3x4x!quant.uniform<i8:f32:{axis}, {{{','.join(['0.5'] * count)}}}>>"


def quantized(storage, scale="0.5"):
    return f"tensor<{X}x!quant.uniform<{storage}:f32, {scale}>>"


CASES = [
    ("tf.Conv2D", [X, "3x3x3x2"], TF, Y, ["channels"]),
    ("tf.Conv2D", [X, "3x3x2x3"], TF, "1x6x6x3", ["groups"]),
    ("tf.Conv2D", [X, W], TF | {"strides": [2, 1, 1, 1]}, Y, ["attribute-range"]),
    ("tf.Conv2D", [X, W], TF | {"strides": [1, 1]}, Y, ["attribute-length"]),
    ("tf.Conv2D", [X, W], TF | {"dilations": [1, 0, 1, 1]}, Y, ["attribute-range"]),
    ("tf.Conv2D", [X, W], TF | {"padding": "FULL"}, Y, ["attribute-value"]),
    ("tf.Conv2D", [X, W], TF | {"data_format": "HWNC"}, Y, ["attribute-value"]),
    ("tf.Conv2D", [X, W], TF | {"padding": "EXPLICIT"}, Y, ["attribute-missing"]),
    ("tf.Conv2D", [X, W], TF | {"padding": "EXPLICIT", "explicit_paddings": [1, 1, 1, 1]}, Y, ["attribute-length"]),
    ("tf.Conv2D", [X, W], TF | {"explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]}, Y, ["padding-conflict"]),
    ("tf.Conv2D", [X, "tensor<3x3x4x2xf16>"], TF, Y, ["element-type"]),
    ("tf.Conv2D", [X, "*"], TF, "*", []),
    ("tf.Conv", [X, W], TF | {"data_format": "CHANNELS_LAST"}, "1x6x5x2", ["result-shape"]),
    ("tf.Conv", [X, "3x3x2x2"], TF, Y, ["channels"]),
    ("tf.Conv", [X, "3x3x2x2"], TF | {"groups": 2}, Y, []),
    ("tf.AvgPool", ["tensor<1x8x8x4xi32>"], POOL, "tensor<1x6x6x4xi32>", ["element-type"]),
    ("tf.Conv3D", ["1x3x8x8x4", "3x3x3x4x2"], {"padding": "EXPLICIT", "strides": [1] * 5}, "1x1x6x6x2", ["attribute-value"]),
    ("tf.DepthwiseConv2dNative", [X, "3x3x2x2"], TF, "1x6x6x4", ["channels"]),
    ("tf.Conv2DBackpropInput", [SIZES, W, Y], TF, X, []),
    ("tf.Conv2DBackpropInput", ["tensor<2xi32>", W, Y], TF, X, []),
    ("tf.Conv2DBackpropInput", ["tensor<2xi32>", W, Y], TF, "1x8x8x8", ["result-shape"]),
    ("tf.Conv2DBackpropInput", ["tensor<3xi32>", W, Y], TF, X, ["attribute-length"]),
    ("tf.Conv2DBackpropInput", [SIZES, W, "1x6x6x3"], TF, X, ["channels"]),
    ("tf.Conv3DBackpropInput", ["1x3x8x8x4", "3x3x3x4x2", "1x1x6x6x2"], TF | {"strides": [1] * 5}, "1x3x8x8x4", []),
    ("tf.MaxPool", [X], POOL | {"ksize": [1, 1, 3, 3]}, "1x8x6x4", ["attribute-range"]),
    ("tf.AvgPool", [X], POOL | {"padding": "EXPLICIT"}, "1x6x6x4", ["attribute-value"]),
    ("tf.MaxPoolV2", [X, SIZES, SIZES], {"padding": "SAME"}, "1x3x3x5", ["result-shape"]),
    ("tfl.conv_2d", [X, "2x3x3x3", "none"], TFL, Y, ["channels"]),
    ("tfl.conv_2d", [X, "2x3x3x4", "3"], TFL, Y, ["bias-shape"]),
    ("tfl.conv_2d", [X, "2x3x3x4", "2"], TFL | {"fused_activation_function": "GELU"}, Y, ["attribute-value"]),
    ("tfl.conv_2d", [f"tensor<{X}x!quant.calibrated<f32<-1.0:1.0>>>", "2x3x3x4", "2"], TFL, Y, []),
    ("tfl.conv_2d", [X, per_axis(0, 2), "2"], TFL, Y, []),
    ("tfl.conv_2d", [X, per_axis(0, 3), "2"], TFL, Y, ["quantization"]),
    ("tfl.conv_2d", [X, per_axis(3, 4), "2"], TFL, Y, ["quantization"]),
    ("tfl.depthwise_conv_2d", [X, "2x3x3x4", "4"], TFL | {"depth_multiplier": 1}, "1x6x6x4", ["channels"]),
    ("tfl.depthwise_conv_2d", [X, "1x3x3x6", "6"], TFL | {"depth_multiplier": 1}, "1x6x6x6", ["groups"]),
    ("tfl.transpose_conv", [SIZES, "4x3x3x3", Y, "none"], TFL, X, ["channels"]),
    ("tfl.transpose_conv", [SIZES, "4x3x3x2", Y], TFL, X, []),
    ("tfl.transpose_conv", [SIZES, "4x3x3x2", Y, "1x1x1x4"], TFL, X, []),
    ("tfl.transpose_conv", [SIZES, "4x3x3x2", Y, "1x1x2x4"], TFL, X, ["bias-shape"]),
    ("tfl.conv_2d", [X, "2x3x3x4", "1x2"], TFL, Y, ["bias-shape"]),
    ("tfl.conv_2d", [X, "2x3x3x4", "tensor<2xi32>"], TFL, Y, ["element-type"]),
    ("tfl.max_pool_2d", [f"tensor<{X}xi32>"], TFL_POOL, f"tensor<{X}xi32>", ["element-type"]),
    ("tfl.max_pool_2d", [quantized("i9")], TFL_POOL, quantized("i9"), ["element-type"]),
    ("tfl.max_pool_2d", [quantized("i8")], TFL_POOL, quantized("i16"), ["element-type"]),
    ("tfl.max_pool_2d", [quantized("u8")], TFL_POOL, quantized("u8"), []),
    ("tfl.average_pool_2d", [quantized("i8")], TFL_POOL, quantized("i8", "0.25"), ["quantization"]),
    ("tfl.average_pool_2d", [quantized("i8")], TFL_POOL, quantized("i8", "0.5:3"), ["quantization"]),
    ("tfl.l2_pool_2d", [quantized("i8")], TFL_POOL, quantized("i8"), ["element-type"]),
    ("tf.Conv2D", [f"tensor<{X}xi8>", f"tensor<{W}xi8>"], TF, f"tensor<{Y}xi8>", ["element-type"]),
    ("tf.Conv2D", [f"tensor<{X}xi32>", f"tensor<{W}xi32>"], TF, f"tensor<{Y}xi32>", []),
    ("tf._FusedConv2D", [f"tensor<{X}xi8>", f"tensor<{W}xi8>"], TF, f"tensor<{Y}xi8>", []),
    ("tf.DepthwiseConv2dNative", [f"tensor<{X}xi32>", f"tensor<{W}xi32>"], TF, "tensor<1x6x6x8xi32>", ["element-type"]),
    ("tf.MaxPool", [f"tensor<{X}xi8>"], POOL, "tensor<1x6x6x4xi8>", []),
    ("tf.MaxPool", [f"tensor<{X}xi8>"], POOL, "1x6x6x4", ["element-type"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "operands", "attributes", "result", "expected"), CASES)
def test_rule(name, operands, attributes, result, expected):
    assert codes(declared(name, operands, attributes, result)) == expected


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([1, 8, 8, 4], []),
        ([2, 8, 8, 4], ["batch"]),
        ([1, 8, 8, 3], ["channels"]),
        ([1, 8, 8, 8], ["result-shape"]),
        ([1, 9, 8, 4], ["result-shape"]),
    ],
)
def test_requested_sizes(sizes, expected):
    text = declared("tf.Conv2DBackpropInput", [SIZES, W, Y], TF, X).replace(f"%a0: {SIZES}, ", "")
    constant = f"%a0 = arith.constant dense<{sizes}> : {SIZES}"
    assert codes(text.replace("{\n", f"{{\n  {constant}\n", 1)) == expected


@pytest.mark.parametrize(("shape", "expected"), [("1x6x6x4", []), (X, ["operand-shape"])])
def test_indices_have_the_shape_of_the_maxima(shape, expected):
    text = declared("tf.MaxPoolWithArgmax", [X], POOL, "1x6x6x4", f"tensor<{shape}xi64>")
    assert codes(text) == expected
