"""convir in a frontend's own tests: it checks the shapes and gives the golden values.

pytest test_my_frontend.py
"""

import numpy as np
import pytest

import convir


def emit_tf_conv(size: int, stride: int, result_size: int) -> str:
    """Stands for your frontend."""
    types = f"tensor<1x{size}x{size}x2xf32>", "tensor<3x3x2x4xf32>"
    result = f"tensor<1x{result_size}x{result_size}x4xf32>"
    return f"""
    func.func @main(%x: {types[0]}, %w: {types[1]}) -> {result} {{
      %y = "tf.Conv2D"(%x, %w) {{padding = "VALID", strides = [1, {stride}, {stride}, 1]}}
        : ({", ".join(types)}) -> {result}
      return %y : {result}
    }}"""


@pytest.mark.parametrize(("size", "stride", "result_size"), [(8, 1, 6), (8, 2, 3), (9, 3, 3)])
def test_shapes_are_right(size, stride, result_size):
    # Strict, so that the test fails too if no convolution is found, or one cannot be checked.
    convir.check(emit_tf_conv(size, stride, result_size), strict=True).raise_for_errors()


def test_a_wrong_shape_is_explained():
    (op,) = convir.check(emit_tf_conv(8, 2, result_size=4)).ops
    assert op.inferred == (1, 3, 3, 4)
    assert op.diagnostics[0].code == "result-shape"


def test_values():
    kernel = convir.compile(emit_tf_conv(8, 2, 3), winograd=False)
    y = kernel(np.ones((1, 8, 8, 2), np.float32), np.ones((3, 3, 2, 4), np.float32))
    assert (y == 3 * 3 * 2).all()
