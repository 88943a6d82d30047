"""The values of the torch dialect's convolutions and pools, against PyTorch."""

import random

import numpy as np
import pytest
from support.onnx_models import assert_close
from support.torch_ops import Argument, Tensor, aten_function, call_torch, random_call

import convir


def compare(torch, name, operands, engine="interpreter"):
    generator = np.random.default_rng(0)
    shapes = [operand.shape for operand in operands if isinstance(operand, Tensor)]
    # Few distinct values, so that maxima tie.
    arrays = [generator.integers(-4, 5, shape).astype(np.float32) for shape in shapes]
    expected = [result.numpy() for result in call_torch(torch, name, operands, arrays)]
    results = [Tensor(array.shape, element) for array, element in zip(expected, ("f32", "si64"))]
    kernel = convir.compile(aten_function(name, operands, *results), engine)
    assert_close(kernel(*arrays), expected)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_generated_ops():
    torch = pytest.importorskip("torch")
    generator, compared = random.Random(2), 0
    while compared < 100:
        name, operands = random_call(generator)
        try:
            empty = not call_torch(torch, name, operands)[0].numel()
        except RuntimeError:
            continue
        if not empty:
            compare(torch, name, operands, "interpreter" if compared % 10 else "native")
            compared += 1


X = Tensor((2, 3, 4))


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("conv_tbc", [Tensor((9, 2, 4)), Tensor((3, 4, 6)), Tensor((6,)), 1]),
        ("adaptive_avg_pool2d", [X, [1, 1]]),
        *[(name, [X]) for name in ("hardswish", "hardsigmoid", "silu", "relu6")],
        ("gelu", [X, "tanh"]),
        ("hardtanh", [X, -1.0, 2.0]),
        ("leaky_relu", [X, 0.1]),
        ("sub.Tensor", [X, Tensor((4,)), 3]),
        ("linear", [X, Tensor((5, 4)), Tensor((5,))]),
        ("addmm", [Tensor((5,)), Tensor((2, 4)), Tensor((4, 5)), 2, 3]),
        ("sum.dim_IntList", [X, [0, -1], False, None]),
        ("softmax.int", [X, 1, None]),
        ("flatten.using_ints", [X, 1, -1]),
        ("transpose.int", [X, 0, -1]),
        ("slice.Tensor", [X, 2, 1, None, 2]),
        ("constant_pad_nd", [X, [1, 2, 0, -1], 5.0]),
    ],
)
def test_other_ops(name, operands):
    compare(pytest.importorskip("torch"), name, operands)


def test_a_window_that_is_not_constant_cannot_run():
    operands = [Tensor((1, 2, 8)), Tensor((2, 2, 3)), None, [Argument()], [0], [1], 1]
    with pytest.raises(convir.UnsupportedError, match="window is not constant"):
        convir.compile(aten_function("conv1d", operands, Tensor((1, 2, "?"))), "interpreter")
