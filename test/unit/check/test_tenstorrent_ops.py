"""The types follow tt-mlir's definitions of its ops, and PyTorch's of the same names."""

import pytest
from support.one_op import assert_right_only_as_written, codes

RIGHT = """\
ttir.typecast 2x3xbf16 -> 2x3xf32
ttir.typecast 2x3xbf16 2x3xf32 -> 2x3xf32
ttir.multiply 2x1xf32 3xbf16 -> 2x3xbf16
ttir.gt 2x3xsi32 2x3xsi32 -> 2x3xi1
ttir.eq 2x3xsi32 2x3xsi32 -> 2x3xbf16
ttir.where 2x3xi1 2x3xf32 2x3xf32 -> 2x3xf32
ttir.constant {value = dense<1.0> : tensor<2xf32>} -> 2xui8
ttir.zeros {shape = array<i32: 2, 3>} -> 2x3xf32
ttnn.ones {shape = #ttnn.shape<2x3>} -> 2x3xf32
ttnn.arange {start = 2, end = 12, step = 2} -> 5xf32
ttnn.reshape {shape = [6]} 2x3xsi32 -> 6xf32
ttnn.to_tensor_spec 2x3xf32 -> 2x3xbf16
ttir.squeeze {dim = -2} 2x1x3xf32 -> 2x3xf32
ttir.unsqueeze {dim = -1} 2x3xf32 -> 2x3x1xf32
ttir.broadcast {broadcast_dimensions = array<i64: 1, 4>} 2x1xf32 -> 2x4xf32
ttnn.repeat {repeat_dims = #ttnn.shape<2x1>} 2x3xf32 -> 4x3xf32
ttir.repeat_interleave {repeats = 3, dim = -1} 2x3xf32 -> 2x9xf32
ttir.slice_static {begins = [0, -5], ends = [2, 9], step = [1, 2]} 2x9xf32 -> 2x3xf32
ttir.index {dim = 1, begin = 8, end = 0, step = -3} 2x9xf32 -> 2x3xf32
ttir.upsample2d {scale_factor = array<i32: 2, 3>} 1x4x5x8xf32 -> 1x8x15x8xf32
ttnn.upsample {scale_factor = 2} 1x4x5x8xf32 -> 1x8x10x8xf32
ttir.sum {dim_arg = [-1], keep_dim = true} 2x3xf32 -> 2x1xf32
ttir.max {keep_dim = false} 2x3xf32 -> f32
ttir.max {keep_dim = false} 2x3xf32 1xf32 -> 1xf32
ttnn.argmax {dim = 0, keep_dim = false} 2x3xf32 -> 3xui32
ttir.matmul {transpose_b = true} 5x2x3xf32 4x3xf32 -> 5x2x4xf32
ttir.matmul 3xf32 3xf32 -> 1xf32
ttir.linear 2x3xf32 3x4xf32 1x1x4xf32 -> 1x2x4xf32
ttnn.linear 2x3xf32 3x4xf32 1x1x4xf32 -> 2x4xf32
ttir.dot_general {batch_dims_lhs = [1], batch_dims_rhs = [2], contract_dims_lhs = [0], \
contract_dims_rhs = [1]} 3x5x2xf32 4x3x5xf32 -> 5x2x4xf32
ttir.embedding 2x3xsi32 1x1x50x8xbf16 -> 2x3x8xbf16
ttir.gather {dim = 0} 5x3xf32 2x3xsi32 -> 2x3xf32
ttir.topk {k = 2} 4x9xf32 -> 4x2xf32 4x2xsi32
ttir.layer_norm {normalized_shape = array<i64: 3>} 2x3xf32 3xf32 3xf32 -> 2x3xf32
ttir.batch_norm_training {dimension = 1} 2x3xf32 3xf32 3xf32 3xf32 3xf32 -> 2x3xf32 3xf32 3xf32
"""


@pytest.mark.parametrize("line", RIGHT.splitlines())
def test_a_right_op(line):
    assert_right_only_as_written(line)


@pytest.mark.parametrize(
    "line",
    [
        "ttir.sum {dim_arg = [1], keep_dim = true} 64x96xf32 64x32xf32 -> 64x32xf32",
        "ttir.sum {dim_arg = [1], keep_dim = true} 64x96xf32 64xf32 -> 64xf32",
        "ttnn.argmax {dim = 1} 64x96xf32 -> 64x1xui32",
    ],
)
def test_an_early_reduction_raises_no_alarm(line):
    assert codes(line) == []


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("ttir.permute {permutation = [1, 0]} 2x3xf32 -> 3x2xbf16", "element-type"),
        ("ttir.relu 2xf32 2xf32 -> 2xbf16", "element-type"),
        ("ttir.sum {dim_arg = [1], keep_dim = true} 64x96xf32 -> 64x32xf32", "result-shape"),
        ("ttir.broadcast {broadcast_dimensions = [2]} 2xf32 -> 4xf32", "operand-shape"),
        ("ttir.softmax {dimension = 2} 2x3xf32 -> 2x3xf32", "operand-shape"),
        ("ttir.matmul 2x3xf32 4x5xf32 -> 2x5xf32", "operand-shape"),
        ("ttir.rms_norm {normalized_shape = [3]} 2x3xf32 4xf32 -> 2x3xf32", "operand-shape"),
    ],
)
def test_a_wrong_op(line, code):
    assert codes(line) == [code]
