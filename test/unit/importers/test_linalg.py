"""linalg's named convolutions and pools against mlir-runner."""

from random import Random

import numpy as np
import pytest
from support import upstream_ops as ops
from support.upstream_tools import (
    ENGINES,
    assert_engines_give,
    assert_same_as_mlir,
    needs_mlir,
    random_arguments,
    signature,
)

import convir

INTEGERS = [("i8", "i8", "i32"), ("i8", "i8", "i8"), ("i16", "i8", "i64"), ("i32", "i16", "i16")]
OTHERS = [("f32",) * 3, ("f16", "f32", "f64"), ("i8", "i8", "f32"), ("f32", "f32", "i32")]


@needs_mlir
@pytest.mark.parametrize("choices", [INTEGERS, OTHERS], ids=["integers", "floats"])
def test_every_named_op(choices):
    random = Random(len(choices[0][0]))
    names = [n for n in ops.LINALG_OPS.split() if choices is INTEGERS or "unsigned" not in n]
    texts = [str(ops.linalg_op(random, name, random.choice(choices))) for name in names]
    assert_same_as_mlir(texts, native_every=5)


@needs_mlir
def test_the_ops_that_prepare_operands():
    text = """func.func @main(%x: tensor<1x5x4xf32>, %w: tensor<2x6x2xf32>, %b: tensor<6xf32>) \
-> tensor<1x6x1x3xf32> {
      %one = arith.constant 1.0 : f32
      %two = arith.constant 2 : index
      %e0 = tensor.empty() : tensor<1x4x5xf32>
      %t = linalg.transpose ins(%x : tensor<1x5x4xf32>) outs(%e0 : tensor<1x4x5xf32>)
        permutation = [0, 2, 1]
      %p = tensor.pad %t low[0, 0, 1] high[0, 0, %two] {
      ^bb0(%i: index, %j: index, %k: index):
        tensor.yield %one : f32
      } : tensor<1x4x5xf32> to tensor<1x4x8xf32>
      %g = tensor.expand_shape %p [[0], [1, 2], [3, 4]] output_shape [1, 2, 2, 1, 8]
        : tensor<1x4x8xf32> into tensor<1x2x2x1x8xf32>
      %f = tensor.expand_shape %w [[0], [1, 2, 3], [4]] output_shape [2, 3, 2, 1, 2]
        : tensor<2x6x2xf32> into tensor<2x3x2x1x2xf32>
      %b2 = tensor.expand_shape %b [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
      %e1 = tensor.empty() : tensor<1x2x3x1x4xf32>
      %bias = linalg.broadcast ins(%b2 : tensor<2x3xf32>) outs(%e1 : tensor<1x2x3x1x4xf32>)
        dimensions = [0, 3, 4]
      %y = linalg.conv_2d_ngchw_gfchw {strides = dense<2> : vector<2xi64>}
        ins(%g, %f : tensor<1x2x2x1x8xf32>, tensor<2x3x2x1x2xf32>)
        outs(%bias : tensor<1x2x3x1x4xf32>) -> tensor<1x2x3x1x4xf32>
      %c = tensor.collapse_shape %y [[0], [1, 2], [3], [4]]
        : tensor<1x2x3x1x4xf32> into tensor<1x6x1x4xf32>
      %window = tensor.empty() : tensor<1x2xf32>
      %e2 = tensor.empty() : tensor<1x6x1x3xf32>
      %floor = linalg.fill ins(%one : f32) outs(%e2 : tensor<1x6x1x3xf32>) -> tensor<1x6x1x3xf32>
      %z = linalg.pooling_nchw_max ins(%c, %window : tensor<1x6x1x4xf32>, tensor<1x2xf32>)
        outs(%floor : tensor<1x6x1x3xf32>) -> tensor<1x6x1x3xf32>
      return %z : tensor<1x6x1x3xf32>
    }"""
    assert_same_as_mlir([text])


def test_on_memrefs_the_written_argument_is_the_result():
    text = """func.func @main(%x: memref<6xf32>, %w: memref<3xf32>, %y: memref<4xf32>) {
      %copy = memref.alloc() : memref<6xf32>
      memref.copy %x, %copy : memref<6xf32> to memref<6xf32>
      linalg.conv_1d ins(%copy, %w : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
      linalg.conv_1d ins(%x, %w : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
      memref.dealloc %copy : memref<6xf32>
      return
    }"""
    x, w, y = arrays = random_arguments(["tensor<6xf32>", "tensor<3xf32>", "tensor<4xf32>"], 0)
    assert_engines_give(y + 2 * np.correlate(x, w), text, arrays)


def test_a_dynamic_destination_sets_the_size():
    text = """func.func @main(%x: tensor<?xf32>, %w: tensor<?xf32>, %y: tensor<?xf32>) \
-> tensor<?xf32> {
      %z = linalg.conv_1d ins(%x, %w : tensor<?xf32>, tensor<?xf32>) outs(%y : tensor<?xf32>)
        -> tensor<?xf32>
      return %z : tensor<?xf32>
    }"""
    x, w, y = random_arguments(["tensor<9xf32>", "tensor<3xf32>", "tensor<8xf32>"], 0)
    for size in (7, 5):
        assert_engines_give(
            y[:size] + np.correlate(x, w)[:size], text, [x, w, y[:size]], 0, ENGINES[:1]
        )
    with pytest.raises(convir.ShapeError, match="declares 8 but computes 7"):
        convir.compile(text, "interpreter")(x, w, y)


def test_zero_points_may_be_arguments():
    op = ops.linalg_op(Random(0), "conv_2d_nhwc_hwcf_q", ("i8", "i8", "i32"))
    x, w, y = random_arguments(signature(str(op)), 0)
    expected = convir.compile(str(op), "interpreter")(x, w, y)
    points = [np.int32(operand.constant) for operand in op.operands[2:4]]
    op.operands[2].constant = op.operands[3].constant = None
    assert_engines_give(expected, str(op), [x, w, *points, y])
