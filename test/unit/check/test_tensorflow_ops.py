"""The types follow TensorFlow's documentation of its ops, and LiteRT's definitions."""

import pytest
from support.one_op import assert_right_only_as_written, codes

RIGHT = """\
tf.ResizeBilinear 1x4x4x3xui8 [8, 6] -> 1x8x6x3xf32
tf.ResizeNearestNeighbor 1x4x4x3xui8 [8, 6] -> 1x8x6x3xui8
tfl.resize_bilinear 1x4x4x3xui8 [8, 6] -> 1x8x6x3xui8
tfl.dequantize 2x3xf16 -> 2x3xf32
tfl.quantize 2x3xf32 -> 2x3xf16
tfl.fully_connected 2x3xbf16 4x3xbf16 none -> 2x4xf32
tfl.mul 2xf32 2xf32 -> tensor<2x!quant.any<i16:f32>>
tf.Identity 2x!tf_type.f32ref -> 2xf32
tf.Dequantize 2x!tf_type.qint8 f32 f32 -> 2xf32
tf.BatchMatMulV2 {adj_y = true} 5x1x2x3xf32 6x4x3xf32 -> 5x6x2x4xf32
tfl.batch_matmul 5x2x3xi8 5x3x4xi8 -> 5x2x4xi32
tf.ArgMax 2x3x4xf32 =-1 -> 2x3xi32
tfl.reduce_any 2x3xi1 [0] -> 3xi1
tf.TopKV2 2x9xf32 =4 -> 2x4xf32 2x4xi32
tf.GatherV2 {batch_dims = 1} 2x5x6x4xf32 2x3xi32 =2 -> 2x5x3x4xf32
tf.GatherV2 {batch_dims = -1} 2x5xf32 2x3xi32 =1 -> 2x3xf32
tfl.gather_nd 5x6x4xf32 3x2xi32 -> 3x4xf32
tf.OneHot 2x3xi32 =5 f32 f32 -> 2x3x5xf32
tfl.embedding_lookup 3xi32 50x8xi8 -> 3x8xf32
tf.Reshape *xf32 [2, -1] -> 2x3xf32
tf.ReadVariableOp tensor<!tf_type.resource<tensor<2x?xf32>>> -> 2x3xf32
tf.IdentityN 2xf32 3xi32 -> 2xf32 3xi32
"""


@pytest.mark.parametrize("line", RIGHT.splitlines())
def test_a_right_op(line):
    assert_right_only_as_written(line)


@pytest.mark.parametrize(
    "line",
    [
        "tf.AddV2 2xf32 2xf16 -> 2xf32",
        "tf.ResizeBilinear 1x4x4x3xui8 [8, 6] -> 1x8x6x3xui8",
        "tfl.dequantize tensor<2x!quant.uniform<i8:f32, 0.5>> -> 2xf16",
        "tfl.fully_connected 2x3xf32 4x3xf32 none -> 2x4xf16",
    ],
)
def test_a_wrong_element(line):
    assert codes(line) == ["element-type"]
