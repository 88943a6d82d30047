"""Each planted mistake is named, and no other."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support.devices import causes, convolve, judge
from support.graphs import module_of, sample
from support.layer_cases import CASES as LAYERS

from convir import Padding
from convir.dialect import builders as build

CASES = Path(__file__).parents[2] / "cases"
WINDOW = {"low": (1, 2), "size": (8, 7), "dilation": (2, 1), "groups": 2}


def layer(x, w, bias):
    padding = Padding(top=1, bottom=3, left=2, right=0)
    options = {"layout": "NHWC", "filter_layout": "OHWI", "dilations": (2, 1), "groups": 2}
    return build.relu(build.conv2d(x, w, bias, padding=padding, **options))


def device(x, w, bias, **changes):
    return np.maximum(convolve(x, w, bias, **WINDOW | changes), 0)


def as_nchw(x, w, bias):
    y = device(x.reshape(1, 4, 8, 7).transpose(0, 2, 3, 1), w, bias)
    return y.transpose(0, 3, 1, 2).reshape(y.shape)


MISTAKES = {
    "sides swapped": ("padding-side", lambda *a: device(*a, low=(3, 0))),
    "one axis's sides": ("padding-side", lambda *a: device(*a, low=(1, 0))),
    "padding order": ("padding-order", lambda *a: device(*a, low=(1, 3))),
    "flipped": ("filter-flipped", lambda x, w, b: device(x, w[:, ::-1, ::-1], b)),
    "no bias": ("bias-missing", lambda x, w, b: device(x, w, 0)),
    "filter as HWIO": (
        "filter-layout",
        lambda x, w, b: device(x, w.reshape(3, 3, 2, 6).transpose(3, 0, 1, 2), b),
    ),
    "filter transposed": ("filter-layout", lambda x, w, b: device(x, w.swapaxes(1, 2), b)),
    "all as NCHW": ("data-layout", as_nchw),
    "result shaped NCHW": ("data-layout", lambda *a: device(*a).transpose(0, 3, 1, 2)),
    "no dilation": ("dilation", lambda *a: device(*a, dilation=(1, 1))),
    "first group only": ("groups", lambda x, w, b: device(x[..., [0, 1, 0, 1]], w, b)),
    "interleaved": ("groups", lambda x, w, b: device(x[..., [0, 2, 1, 3]], w, b)),
    "halved": (None, lambda *a: device(*a) // 2),
}


def operands(dtype):
    bias = sample((6,), seed=2) * (1 if dtype == np.float32 else 5000)
    bias = bias.astype(np.float32 if dtype == np.float32 else np.int32)
    return sample((1, 8, 7, 4), dtype), sample((6, 3, 3, 2), dtype, 1), bias


@pytest.mark.parametrize(("mistake", "dtype"), list(zip(MISTAKES, cycle([np.float32, np.int8]))))
def test_a_convolution_with_its_epilogue(tmp_path, mistake, dtype):
    cause, wrong = MISTAKES[mistake]
    arrays = operands(dtype)
    verdict = judge(tmp_path, str(module_of(layer, arrays)), arrays, wrong(*arrays))
    assert causes(verdict) == ([cause] if cause else [])


def test_operands_rounded_to_bf16(tmp_path):
    x, w, bias = arrays = operands(np.float32)
    wrong = device(x.astype(bfloat16), w.astype(bfloat16), bias)
    assert causes(judge(tmp_path, str(module_of(layer, arrays)), arrays, wrong)) == ["rounding"]


def fused_device(x, w, scale, residual, bias, rounding=np.rint):
    x, w = (
        array.transpose(0, 2, 3, 1, 4).reshape(len(array), *array.shape[2:4], -1)
        for array in (x, w)
    )
    sums = convolve(x, w, low=(1, 1)).reshape(1, 14, 14, 24, 4).transpose(0, 3, 1, 2, 4)
    real = sums.astype(np.float32) * scale + residual.astype(np.float32) + bias
    return rounding(real).clip(0, 127).astype(np.int8)


def test_the_int8_epilogue_in_a_blocked_layout(tmp_path):
    program = CASES / "founding/fused_int8x4.mlir"
    x, w = sample((1, 16, 14, 14, 4), np.int8), sample((96, 16, 3, 3, 4), np.int8, 1)
    scale, bias = sample((1, 24, 1, 1, 4), seed=2) / 4000, sample((1, 24, 1, 1, 4), seed=3) * 9
    arrays = x, w, scale, sample((1, 24, 14, 14, 4), np.int8, 4) // 4, bias
    right = fused_device(*arrays)
    assert judge(tmp_path, program, arrays, right)["match"]
    assert causes(judge(tmp_path, program, arrays, fused_device(*arrays, np.trunc))) == ["rounding"]


def test_a_rescale_that_rounds_once(tmp_path):
    body, _, arrays = LAYERS["rescale-double"]
    exact = arrays[0].astype(np.int64) * arrays[1]
    shift = arrays[2].astype(np.int64)
    once = (((exact + (1 << shift - 1)) >> shift) + 128).clip(0, 255).astype(np.uint8)
    verdict = judge(tmp_path, str(module_of(body, arrays)), arrays, once)
    assert causes(verdict) == ["rounding"]
    assert "once" in verdict["causes"][0]["message"]


def test_a_transposed_convolution_cropped_on_the_wrong_side(tmp_path):
    def body(x, w):
        options = {"layout": "NHWC", "filter_layout": "OHWI", "strides": 2, "padding": "SAME"}
        return build.conv2d_transpose(x, w, **options)

    x, w = arrays = sample((1, 4, 4, 2)), sample((3, 3, 3, 2), seed=1)
    spread = np.zeros((1, 7, 7, 2), np.float32)
    spread[:, ::2, ::2] = x
    full, unflipped = (convolve(spread, k, 0, (2, 2), (9, 9)) for k in (w[:, ::-1, ::-1], w))
    text = str(module_of(body, arrays))
    assert judge(tmp_path, text, arrays, full[:, :8, :8])["match"]
    assert causes(judge(tmp_path, text, arrays, full[:, 1:, 1:])) == ["padding-side"]
    assert causes(judge(tmp_path, text, arrays, unflipped[:, :8, :8])) == ["filter-flipped"]


def test_a_pool_padded_on_the_wrong_side(tmp_path):
    body, _, (x,) = LAYERS["max-pool"]
    # The op pads the top; the device's windows start at the first row.
    x = x[:, :6]
    shifted = np.concatenate([x, x[:, -1:]], 1)
    rows = np.stack([shifted[:, at : at + 3].max(1) for at in (0, 2, 4)], 1)
    wrong = np.stack([rows[:, :, 1], rows[:, :, [2, 4]].max(2), rows[:, :, 5]], 2)
    assert causes(judge(tmp_path, str(module_of(body, [x])), [x], wrong)) == ["padding-side"]


LINALG = """
func.func @main(%x: tensor<1x6x6x2xf32>, %w: tensor<4x3x3x2xf32>, %out: tensor<1x3x3x4xf32>)
    -> tensor<1x3x3x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 0, 0] high[0, 1, 1, 0] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : f32
  } : tensor<1x6x6x2xf32> to tensor<1x7x7x2xf32>
  %y = linalg.conv_2d_nhwc_fhwc {strides = dense<2> : tensor<2xi64>}
    ins(%padded, %w : tensor<1x7x7x2xf32>, tensor<4x3x3x2xf32>)
    outs(%out : tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}
"""


def test_linalg_with_its_pad_and_its_outs(tmp_path):
    x, w, out = arrays = sample((1, 6, 6, 2)), sample((4, 3, 3, 2), seed=1), sample((1, 3, 3, 4))
    right, shifted = (convolve(x, w, 0, low, (3, 3), 2) for low in ((0, 0), (1, 1)))
    assert judge(tmp_path, LINALG, arrays, right + out)["match"]
    assert causes(judge(tmp_path, LINALG, arrays, shifted + out)) == ["padding-side"]
    assert causes(judge(tmp_path, LINALG, arrays, right)) == ["bias-missing"]


def test_a_bias_that_the_epilogue_adds(tmp_path):
    def body(x, w, bias):
        return build.add(build.conv2d(x, w, layout="NHWC", filter_layout="OHWI"), bias)

    arrays = sample((1, 3, 1, 1)), sample((4, 1, 1, 1), seed=1), sample((4,), seed=2)
    verdict = judge(tmp_path, str(module_of(body, arrays)), arrays, convolve(*arrays[:2]))
    assert causes(verdict) == ["bias-missing"]
