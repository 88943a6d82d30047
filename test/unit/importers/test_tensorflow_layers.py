"""The tf and tfl ops around convolutions that the sample networks do not hold, against NumPy."""

# ruff: noqa: E501

import numpy as np
import pytest
from support.generic_ops import Raw, Sample, Tensor, small_integers
from support.samples import assert_values

import convir

RANDOM = np.random.default_rng(0)
X, Y = small_integers(RANDOM, (2, 3, 4, 5)), small_integers(RANDOM, (2, 3, 4, 5))
ROWS, FIVE, THREE = (
    small_integers(RANDOM, (3, 5)),
    np.float32([1, 4, 9, 16, 25]),
    np.float32([1, 2, 3]),
)
NEIGHBOURS = np.float32(abs(np.arange(5) - np.arange(5)[:, None]) <= 1)
POWERS = np.exp(2 * X)
RELU = {"fused_activation_function": "RELU"}
MASKS = {"begin_mask": 1, "end_mask": 4, "shrink_axis_mask": 2}

CASES = [
    ("tf.BiasAdd", [X, THREE], {"data_format": "NCHW"}, X + THREE[:, None, None]),
    ("tf.AddN", [X, Y, X], {}, 2 * X + Y),
    ("tf.BatchMatMulV2", [X, Y], {"adj_x": True}, X.swapaxes(2, 3) @ Y),
    ("tf.ClipByValue", [X, np.array(-1, "f"), np.array(2, "f")], {}, X.clip(-1, 2)),
    ("tf.FakeQuantWithMinMaxArgs", [X / 3], {"min": -0.6, "max": 0.9, "num_bits": 2}, np.round(X / 1.5).clip(-1, 2) / 2),
    ("tf.LRN", [X], {"depth_radius": 1, "alpha": 0.5}, X / np.sqrt(1 + X**2 @ NEIGHBOURS / 2)),
    ("tf.Max", [X, [-1]], {}, X.max(-1)),
    ("tf.ResizeNearestNeighbor", [X, [6, 2]], {}, X.repeat(2, 1)[:, :, ::2]),
    ("tf.Select", [np.array([True, False]), X, Y], {}, np.stack([X[0], Y[1]])),
    ("tf.Selu", [X], {}, 1.050701 * np.where(X > 0, X, 1.6732632 * np.expm1(X))),
    ("tf.Softsign", [X], {}, X / (1 + abs(X))),
    ("tf.SpaceToDepth", [X[:, :2]], {"block_size": 2}, X[:, :2].reshape(2, 2, 2, 10).swapaxes(1, 2).reshape(2, 1, 2, 20)),
    ("tf.ConcatV2", [X, Y, -2], {}, np.concatenate([X, Y], 2)),
    ("tf.ExpandDims", [X, -1], {}, X[..., None]),
    ("tf.FusedBatchNormV3", [X, *[FIVE] * 4], {"is_training": False, "epsilon": 0.0}, (X - FIVE) * FIVE**0.5 + FIVE),
    ("tf.LeakyRelu", [X], {"alpha": 0.5}, np.maximum(X, X / 2)),
    ("tf.MatMul", [ROWS, ROWS], {"transpose_a": True}, ROWS.T @ ROWS),
    ("tf.Mean", [np.int32([[-4, -3], [3, 4]]), [1]], {}, np.int32([-3, 3])),
    ("tf.Pack", [X, Y], {"axis": -2}, np.stack([X, Y], -2)),
    ("tf.Squeeze", [X[:1, :, :1]], {}, X[0, :, 0]),
    ("tf.Pad", [ROWS, [[0, 1], [2, 0]]], {}, np.pad(ROWS, [(0, 1), (2, 0)])),
    ("tf.StridedSlice", [X, [1, -1, 3], [1, 0, 0], [1, 1, -2]], MASKS, X[:1, -1, 3::-2]),
    ("tf.Transpose", [X, [0, 3, 1, 2]], {}, X.transpose(0, 3, 1, 2)),
    ("tfl.fully_connected", [X, ROWS, THREE], RELU | {"keep_num_dims": True}, (X @ ROWS.T + THREE).clip(0)),
    ("tfl.fully_connected", [X, ROWS], {}, X.reshape(-1, 5) @ ROWS.T),
    ("tfl.fully_connected", [FIVE, ROWS, THREE], {}, ROWS @ FIVE + THREE),
    ("tfl.hard_swish", [X], {}, X * (X + 3).clip(0, 6) / 6),
    ("tfl.mean", [X, [1, 2]], {"keep_dims": True}, X.mean((1, 2), keepdims=True)),
    ("tfl.mul", [X, Y], {"fused_activation_function": "SIGN_BIT"}, np.signbit(X * Y).astype(np.float32)),
    ("tfl.softmax", [X], {"beta": 2.0}, POWERS / POWERS.sum(-1, keepdims=True)),
    ("tfl.sub", [X, FIVE], RELU, (X - FIVE).clip(0)),
]  # fmt: skip


def sample_of(name, operands, attributes, expected):
    tensors = [
        Tensor(values)
        if isinstance(values, np.ndarray)
        else Tensor(np.array(values, np.int32), True)
        for values in operands
    ]
    return Sample(name, tensors, attributes, [Tensor(expected)])


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_layer(case):
    sample = sample_of(*case)
    assert_values([convir.compile(str(sample), engine="interpreter")(*sample.inputs)], sample)


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("tf.BiasAdd", "data_format"),
        ("tf.FusedBatchNormV3", "is_training"),
        ("tf.MatMul", "transpose_a"),
        ("tf.StridedSlice", "begin_mask"),
        ("tfl.fully_connected", "keep_num_dims"),
        ("tfl.mean", "keep_dims"),
    ],
)
def test_a_setting_behind_an_undefined_alias_does_not_run(name, attribute):
    sample = sample_of(*next(case for case in CASES if case[0] == name))
    sample.attributes = sample.attributes | {attribute: Raw("#undefined")}
    with pytest.raises(convir.UnsupportedError, match=f"in '{attribute}'"):
        convir.compile(str(sample))


def test_only_tfl_slices_by_an_offset():
    sample = sample_of("tf.StridedSlice", [FIVE, [1], [3], [1]], {"offset": True}, FIVE[1:3])
    assert_values([convir.compile(str(sample), engine="interpreter")(FIVE)], sample)
    sample.name = "tfl.strided_slice"
    with pytest.raises(convir.UnsupportedError):
        convir.compile(str(sample))


@pytest.mark.parametrize("name", ["tfl.floor", "tfl.pow", "tfl.maximum", "tfl.pack"])
def test_an_op_that_means_more_on_quantised_types_does_not_run(name):
    stored = Tensor(np.int8([-3, 4]), constant=True, scales=(0.5,), zero_point=1)
    result = Tensor(np.zeros((2, 2) if "pack" in name else 2, np.int8), scales=(0.25,))
    sample = Sample(name, [stored] * (1 if "floor" in name else 2), {}, [result])
    with pytest.raises(convir.UnsupportedError, match=r"not quantised|different scales"):
        convir.compile(str(sample))


@pytest.mark.parametrize(
    ("operand", "result"),
    [
        ({"scales": (0.5, 0.25), "axis": 0}, {"scales": (0.5, 0.25), "axis": 1}),
        ({"scales": (0.1,)}, {"scales": (np.float32(0.1),)}),
    ],
)
def test_a_pack_needs_only_the_scales_that_a_model_file_would_hold(operand, result):
    stored = Tensor(np.int8([-3, 4]), constant=True, **operand)
    sample = Sample("tfl.pack", [stored] * 2, {}, [Tensor(np.int8([[-3, 4]] * 2), **result)])
    assert_values([convir.compile(str(sample), engine="interpreter")()], sample)


def convolved_with(value):
    data, filter_ = "tensor<1x1x1x2xf32>", "tensor<1x1x2x2xf32>"
    text = f"""func.func @main(%x: {data}) -> {data} {{
      %w = "tf.Const"() {{value = {value}}} : () -> {filter_}
      %y = "tf.Conv2D"(%x, %w) {{padding = "VALID", strides = [1, 1, 1, 1]}}
        : ({data}, {filter_}) -> {data}
      return %y : {data}
    }}"""
    return convir.compile(text, "interpreter")(np.float32([[[[1, 10]]]])).ravel().tolist()


def test_a_constant_of_another_shape_than_its_type():
    assert convolved_with("dense<2.0> : tensor<f32>") == [22, 22]
    assert convolved_with("dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>") == [31, 42]
    with pytest.raises(convir.ShapeError, match="declares 1x1x2x2 but computes 4"):
        convolved_with("dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>")
