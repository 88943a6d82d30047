"""The types follow ONNX's specification. Its node tests hold the same rows in `.onnx` files."""

import onnx
import pytest
from support.one_op import assert_right_only_as_written, codes

import convir

RIGHT = """\
onnx.IsNaN 2x3xf32 -> 2x3xi1
onnx.Constant {value_floats = [1.0, 2.0]} -> 2xf32
onnx.ArgMin {axis = -1, keepdims = 0} 2x3xf32 -> 2xi64
onnx.ReduceL1 2x3xf32 [1] -> 2x1xf32
onnx.TopK {axis = 0} 9x3xf32 [4] -> 4x3xf32 4x3xi64
onnx.TopK 9x3xf32 1xi64 -> 9x2xf32 9x2xi64
onnx.GatherElements 5x3xf32 2x3xi64 -> 2x3xf32
onnx.GatherND {batch_dims = 1} 2x5x6x4xf32 2x3x2xi64 -> 2x3x4xf32
onnx.ScatterND 5x4xf32 2x1xi64 2x4xf32 -> 5x4xf32
onnx.OneHot {axis = 1} 2x3xi64 =5 2xf16 -> 2x5x3xf16
onnx.GridSample 2x3x8x8xf32 2x4x5x2xf32 -> 2x3x4x5xf32
onnx.RoiAlign {output_height = 2, output_width = 4} 1x3x8x8xf32 5x4xf32 5xi64 -> 5x3x2x4xf32
onnx.NonZero 2x3xi1 -> 2x4xi64
onnx.NonMaxSuppression 1x6x4xf32 1x1x6xf32 none none none -> ?x3xi64
onnx.GroupNormalization {num_groups = 2} 1x6x4xf32 2xf32 2xf32 -> 1x6x4xf32
onnx.GroupNormalization {num_groups = 2} 1x6x4xf32 6xf32 6xf32 -> 1x6x4xf32
onnx.Pow 2xf32 2xi64 -> 2xf32
"""


@pytest.mark.parametrize("line", RIGHT.splitlines())
def test_a_right_op(line):
    assert_right_only_as_written(line)


def test_an_accelerators_format_raises_no_alarm():
    stored = 'tensor<2x3xf16, #zhigh.layout<{dataLayout = "2D"}>>'
    assert codes(f"onnx.Add 2x3xf32 {stored} -> {stored}") == []


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("onnx.Add 2xf32 2xf16 -> 2xf32", "element-type"),
        ("onnx.Concat {axis = 0} 2xi64 2xi32 -> 4xi64", "element-type"),
        ("onnx.Softmax {axis = 2} 2x3xf32 -> 2x3xf32", "operand-shape"),
        ("onnx.TopK 3xf32 [4] -> 4xf32 4xi64", "operand-shape"),
        ("onnx.GatherND 5xf32 3x2xi64 -> 3xf32", "operand-shape"),
        ("onnx.GridSample 2x3x8x8xf32 1x4x5x2xf32 -> 2x3x4x5xf32", "operand-shape"),
    ],
)
def test_a_wrong_op(line, code):
    assert codes(line) == [code]


@pytest.mark.skipif(not onnx.defs.has("Attention"), reason="this onnx is older than the op")
def test_an_unknown_size_is_not_taken_for_zero():
    model = onnx.parser.parse_model("""
        <ir_version: 11, opset_import: ["" : 23]>
        heads (float[2, 4, 24] q, float[2, 6, 24] k, float[2, 6, n] v) => (float[2, 4, 24] y) {
            y = Attention <q_num_heads = 3, kv_num_heads = 3> (q, k, v)
        }""")
    assert convir.check(model).ok
