"""One fault is one error, with the other rules that it breaks as details. Two faults are two."""

# ruff: noqa: E501

import random
from dataclasses import replace

import numpy as np
import pytest
from support.generic_ops import declared
from support.planted_faults import faults, mlir, random_layer, result_shape
from support.samples import codes

import convir

X, W, B, Y = "1x4x9x9", "8x4x3x3", "8", "1x8x7x7"
TFL = {
    "padding": "VALID",
    "stride_h": 1,
    "stride_w": 1,
    "dilation_h_factor": 1,
    "dilation_w_factor": 1,
}
TTIR = {"stride": 1, "padding": 0, "dilation": 1, "groups": 1}
DECOMPOSED = declared("onnx.Conv", ["1x12x7x9", "2x12x3x3"], {"group": 3}, "1x6x5x7")
BYTES = [
    f"tensor<{X}xi8>",
    "1",
    "tensor<i8>",
    "tensor<3x3x4x8xi8>",
    "8",
    "tensor<8xi8>",
    "1",
    "tensor<i8>",
]

CASES = [
    ("onnx.Conv", [X, "3x3x4x8", B], {"kernel_shape": [3, 3]}, Y, ["channels"]),
    ("onnx.Conv", [X, "5x7x2x4", B], {}, Y, ["channels"]),
    ("onnx.Conv", [X, "7x4x3x3", B], {}, Y, ["result-shape"]),
    ("onnx.Conv", [X, "8x4x6x2"], {"kernel_shape": [3, 3]}, Y, ["kernel-shape"]),
    ("onnx.Conv", ["1x4x1x1", W], {}, Y, ["window-size"]),
    ("onnx.Conv", [X, W], {"strides": [0, 0]}, Y, ["attribute-range"]),
    ("onnx.Conv", [X, W], {"strides": [1], "pads": [0, 0], "dilations": [1]}, Y, ["attribute-length"]),
    ("onnx.Conv", [f"tensor<{X}xf16>", W, B], {}, Y, ["element-type"]),
    ("onnx.QLinearConv", BYTES, {}, f"tensor<{Y}xi8>", ["channels"]),
    ("tf.Conv2D", [X, "3x3x4x8"], {"padding": "VALID", "strides": [1, 1, 2, 2]}, "1x8x4x4", ["channels"]),
    ("tf.Conv2D", ["1x9x4", "3x4x8"], {"padding": "VALID", "strides": [1] * 4}, "1x7x8", ["rank"]),
    ("tfl.depthwise_conv_2d", ["1x9x9x8", "3x3x8x1", B], TFL | {"depth_multiplier": 1}, "1x7x7x8", ["channels"]),
    ("ttir.conv2d", ["1x9x9x4", W, "1x1x1x8", "1x7x7x8"], TTIR, "1x7x3x8", ["result-shape"]),
    ("onnx.Conv", [X, W, "5"], {}, "1x8x7x4", ["bias-shape", "result-shape"]),
    ("onnx.Conv", [X, "8x3x3x3"], {}, "1x8x7x4", ["channels", "result-shape"]),
    ("onnx.Conv", [X, "8x3x3x3", "5"], {}, Y, ["channels", "bias-shape"]),
    ("onnx.Conv", [X, "8x3x3x3", "5"], {}, "*", ["channels", "bias-shape"]),
    ("onnx.Conv", [X, "8x3x3x3", B], {}, "1x5x7x7", ["channels", "result-shape"]),
    ("onnx.Conv", [X, "3x3x4x8", "5"], {}, Y, ["channels", "bias-shape"]),
    ("onnx.Conv", [X, W], {"strides": [0, 1], "dilations": [1, 0]}, Y, ["attribute-range"] * 2),
    ("onnx.Conv", [X, "tensor<3x3x4x8xf16>"], {}, Y, ["element-type", "channels"]),
    ("onnx.Conv", [X, W], {"kernel_shape": [5, 5]}, "1x8x7x4", ["kernel-shape", "result-shape"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "operands", "attributes", "result", "expected"), CASES)
def test_errors(name, operands, attributes, result, expected):
    assert codes(declared(name, operands, attributes, result)) == expected


def test_the_other_rules_are_details():
    ((error,),) = (op.diagnostics for op in convir.check(DECOMPOSED).ops)
    assert error.causes[0].id == "filter-layout"
    assert "it also cannot divide 2 output channels into 3 groups [groups]" in error.details
    assert "it also declares 1x6x5x7 but computes 1x2x5x7 [result-shape]" in error.details


def test_an_allowed_code_hides_no_other():
    assert codes(DECOMPOSED, allow=["channels"]) == ["groups"]
    assert codes(DECOMPOSED, allow=["channels", "groups"]) == ["result-shape"]
    assert "[groups]" not in str(convir.check(DECOMPOSED, allow=["groups"]))


def test_a_fault_that_shows_only_with_bound_sizes_is_one_error_too():
    text = declared("onnx.Conv", ["1x4x?x?", W], {}, "1x8x?x?")
    kernel = convir.compile(text, engine="interpreter")
    with pytest.raises(convir.ShapeError, match=r"it also has a window of 3 on a padded width"):
        kernel(np.zeros((1, 4, 2, 2), np.float32), np.zeros((8, 4, 3, 3), np.float32))


def errors(text):
    return [code for code in codes(text) if not code.endswith("?")]


@pytest.mark.slow
def test_a_planted_fault_is_one_error():
    for _, layer, shape in faults(340, seed=3):
        assert len(errors(mlir(layer, shape))) <= 1, mlir(layer, shape)


def test_a_planted_fault_does_not_swallow_a_wrong_bias():
    rng = random.Random(3)
    layers = [random_layer(rng, "ttir") for _ in range(40)]
    for layer in (layer for layer in layers if layer.kind != "pool"):
        batch, height, *others = result_shape(layer)
        text = mlir(replace(layer, bias_order="NCHW"), (batch, height + rng.randint(1, 4), *others))
        assert errors(text) == ["bias-shape", "result-shape"], text
