"""The ops around ttir's and ttnn's convolutions, against NumPy."""

import math

import numpy as np
import pytest
from support.generic_ops import Raw, Sample, Tensor
from support.samples import assert_values

import convir

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(2, 2, 3, 4, 6)).astype(np.float32)
ROW, OTHER_ROW, MEAN, VARIANCE = RANDOM.uniform(0.5, 2, (4, 6)).astype(np.float32)
MATRIX = RANDOM.normal(size=(6, 6)).astype(np.float32)
WHOLE = RANDOM.integers(-9, 10, X.shape).astype(np.int32)
PLACES = RANDOM.integers(0, 6, X.shape).astype(np.int32)
ANGLES = np.float32([1e-20, -3, 355, 1e9, -1e22, 3e38, np.inf])
FIRST = np.moveaxis(X, 3, 1)
CHANNELS = [own.reshape(1, 6, 1, 1) for own in (MEAN, VARIANCE, ROW, OTHER_ROW)]
erf = np.vectorize(math.erf, "f")


def standardized(values, axes):
    centred = values - values.mean(axes, keepdims=True)
    return centred / np.sqrt(centred.var(axes, keepdims=True) + 0.25)


def placed(ufunc):
    result = X.copy()
    for at in np.ndindex(X.shape):
        target = (*at[:3], PLACES[at])
        result[target] = ufunc(result[target], Y[at]) if ufunc else Y[at]
    return result


def widened(row):
    return np.interp((np.arange(8) + 0.5) / 2 - 0.5, np.arange(4), row).astype(np.float32)


def reducing(kind):
    return {"dim": 3, "scatter_reduce_type": Raw(f"#ttcore.reduce_type<{kind}>")}


def segments(*sizes, **others):
    return {"operandSegmentSizes": sizes, "epsilon": 0.25, **others}


NORMALIZED = (X - MEAN) / np.sqrt(VARIANCE + 0.25) * ROW + OTHER_ROW
ORDER = np.argsort(-WHOLE, 2, kind="stable")[:, :, :3].astype(np.int32)
DOT = {
    **{"batch_dims_lhs": (1,), "batch_dims_rhs": (1,)},
    **{"contract_dims_lhs": (3, 0), "contract_dims_rhs": (3, 0)},
}
CASES = [
    ("ttir.gelu", [X], {}, X / 2 * (1 + erf(X / 2**0.5))),
    ("ttir.hardsigmoid", [X], {}, (X / 6 + 0.5).clip(0, 1)),
    ("ttnn.leaky_relu", [X], {"parameter": 0.25}, np.maximum(X, X / 4)),
    ("ttir.clamp_scalar", [X], {"min": -0.5, "max": 0.25}, X.clip(-0.5, 0.25)),
    ("ttir.clamp_tensor", [X, -ROW, Y], {}, np.minimum(np.maximum(X, -ROW), Y)),
    ("ttir.sign", [WHOLE], {}, np.sign(WHOLE)),
    ("ttir.frac", [X], {}, X - np.trunc(X)),
    ("ttir.exp2", [X], {}, 2**X),
    ("ttir.sin", [ANGLES], {}, np.float32([*map(math.sin, ANGLES[:-1]), np.nan])),
    ("ttnn.cos", [ANGLES], {}, np.float32([*map(math.cos, ANGLES[:-1]), np.nan])),
    ("ttnn.pow_scalar", [WHOLE], {"rhs": 3}, WHOLE**3),
    ("ttir.div", [WHOLE, PLACES + 1], {}, (WHOLE / (PLACES + 1)).astype(np.int32)),
    ("ttir.remainder", [WHOLE, 2 * PLACES - 5], {}, WHOLE % (2 * PLACES - 5)),
    ("ttnn.remainder", [X, Y], {}, X % Y),
    ("ttir.atan2", [X, Y], {}, np.arctan2(X, Y)),
    ("ttnn.cbrt", [X], {}, np.cbrt(X)),
    ("ttir.multiply", [WHOLE, X], {}, (WHOLE.astype(np.float32) * X).astype(np.int32)),
    ("ttnn.gt", [X, Y], {}, np.float32(X > Y)),
    ("ttir.logical_and", [WHOLE, X], {}, np.float32(WHOLE != 0)),
    ("ttnn.where", [X.round(), WHOLE, PLACES], {}, np.where(X.round(), WHOLE, PLACES)),
    ("ttir.typecast", [X * 3], {}, (X * 3).astype(np.int32)),
    ("ttir.mean", [WHOLE], {"dim_arg": [-2], "keep_dim": False}, np.float32(WHOLE.mean(2))),
    ("ttnn.sum", [WHOLE], {"keep_dim": True}, np.float32(WHOLE.sum(keepdims=True))),
    ("ttir.reduce_and", [WHOLE], {"dim_arg": [3], "keep_dim": False}, np.int32(WHOLE.all(3))),
    ("ttir.argmax", [X], {"dim_arg": [2, 3]}, np.int32(X.reshape(2, 3, 24).argmax(2))),
    ("ttir.cumsum", [WHOLE], {"dim": 1}, WHOLE.cumsum(1, np.int32)),
    ("ttir.softmax", [X], {"dimension": -3}, np.exp(X) / np.exp(X).sum(1, keepdims=True)),
    ("ttir.dot_general", [WHOLE, PLACES], DOT, np.einsum("abic,abjc->bij", WHOLE, PLACES)),
    (
        "ttnn.linear",
        [X, MATRIX, ROW],
        {"transpose_b": True, "activation": "relu"},
        (X @ MATRIX.T + ROW).clip(0),
    ),
    (
        "ttir.batch_norm_inference",
        [X, ROW, OTHER_ROW, MEAN, VARIANCE],
        {"dimension": 3, "epsilon": 0.25},
        NORMALIZED,
    ),
    (
        "ttnn.batch_norm_inference",
        [FIRST, *CHANNELS],
        segments(1, 1, 1, 1, 1),
        np.moveaxis(NORMALIZED, 3, 1),
    ),
    (
        "ttir.layer_norm",
        [X, Y[0, 0]],
        segments(1, 0, 1, normalized_shape=(4, 6)),
        standardized(X, (2, 3)) + Y[0, 0],
    ),
    (
        "ttnn.rms_norm",
        [X, ROW],
        segments(1, 1, 0),
        X / np.sqrt((X * X).mean(3, keepdims=True) + 0.25) * ROW,
    ),
    (
        "ttir.group_norm",
        [X, ROW, OTHER_ROW],
        segments(1, 0, 1, 1, num_groups=2),
        standardized(X.reshape(2, 12, 2, 3), (1, 3)).reshape(X.shape) * ROW + OTHER_ROW,
    ),
    ("ttir.upsample2d", [X], {"scale_factor": 3}, X.repeat(3, 1).repeat(3, 2)),
    (
        "ttnn.upsample",
        [X],
        {"scale_factor": (1, 2), "mode": "bilinear"},
        np.apply_along_axis(widened, 2, X),
    ),
    ("ttir.repeat_interleave", [X], {"dim": 1, "repeats": 2}, X.repeat(2, 1)),
    ("ttir.reverse", [X], {"dimensions": (0, 2)}, X[::-1, :, ::-1]),
    (
        "ttir.pad",
        [PLACES[0, 0, 0]],
        {"padding": (1, 0), "value": 7.0},
        np.int32([7, *PLACES[0, 0, 0]]),
    ),
    ("ttnn.concat", [X, WHOLE], {"dim": 1}, np.hstack([X, np.float32(WHOLE)])),
    ("ttir.gather", [X, PLACES[:1]], {"dim": 3}, np.take_along_axis(X[:1], PLACES[:1], 3)),
    ("ttir.embedding", [WHOLE[0, 0], MATRIX], {}, MATRIX[WHOLE[0, 0].clip(0, 5)]),
    ("ttir.scatter", [X, PLACES, Y], reducing("invalid"), placed(None)),
    ("ttir.scatter", [X, PLACES, Y], reducing("sum"), placed(np.add)),
    ("ttir.scatter", [X, PLACES, Y], reducing("max"), placed(np.maximum)),
    ("ttir.topk", [WHOLE], {"dim": 2, "k": 3}, np.take_along_axis(WHOLE, ORDER, 2), ORDER),
    ("ttir.ones", [], {"shape": (2,)}, np.ones(2, np.float32)),
    (
        "ttir.arange",
        [],
        {"start": 1, "end": 7, "step": 3, "arange_dimension": 0},
        np.float32([[1, 1], [4, 4]]),
    ),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
@pytest.mark.parametrize("constant", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_values(case, constant):
    name, operands, attributes, *results = case
    tensors = [Tensor(np.ascontiguousarray(values), constant) for values in operands]
    sample = Sample(name, tensors, attributes, list(map(Tensor, results)))
    outputs = convir.compile(str(sample), "interpreter")(*sample.inputs)
    assert_values(outputs if isinstance(outputs, tuple) else [outputs], sample)


def test_a_constant_takes_the_element_of_its_result():
    text = """func.func @main() -> tensor<2xsi32> {
      %0 = "ttir.constant"() <{value = dense<[1.75, -2.5]> : tensor<2xf32>}> : () -> tensor<2xsi32>
      return %0 : tensor<2xsi32>
    }"""
    assert convir.compile(text, "interpreter")().tolist() == [1, -2]


def test_a_copy_overwrites_its_destination():
    text = """func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
      "ttnn.copy"(%x, %y) : (tensor<2xf32>, tensor<2xf32>) -> ()
      return %y : tensor<2xf32>
    }"""
    assert convir.compile(text, "interpreter")(ROW[:2], MEAN[:2]).tolist() == ROW[:2].tolist()


def test_only_a_convolution_reads_a_prepared_weight():
    text = """func.func @main(%w: tensor<2x3x1x1xf32>) -> tensor<1x1x3x2xf32> {
      %0 = "ttnn.prepare_conv2d_weights"(%w) : (tensor<2x3x1x1xf32>) -> tensor<1x1x3x2xf32>
      %1 = "ttnn.relu"(%0) : (tensor<1x1x3x2xf32>) -> tensor<1x1x3x2xf32>
      return %1 : tensor<1x1x3x2xf32>
    }"""
    with pytest.raises(convir.UnsupportedError, match=r"prepare_conv2d_weights.*packed"):
        convir.compile(text, "interpreter")
