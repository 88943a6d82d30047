"""The tf and tfl ops around convolutions that the sample networks do not hold, against NumPy."""

# ruff: noqa: E501

import numpy as np
import pytest
from support.generic_ops import Sample, Tensor, small_integers
from support.samples import assert_values

import convir

RANDOM = np.random.default_rng(0)
X, Y = small_integers(RANDOM, (2, 3, 4, 5)), small_integers(RANDOM, (2, 3, 4, 5))
ROWS, FIVE, THREE = (
    small_integers(RANDOM, (3, 5)),
    np.float32([1, 4, 9, 16, 25]),
    np.float32([1, 2, 3]),
)
POWERS = np.exp(2 * X)
RELU = {"fused_activation_function": "RELU"}
MASKS = {"begin_mask": 1, "end_mask": 4, "shrink_axis_mask": 2}

CASES = [
    ("tf.BiasAdd", [X, THREE], {"data_format": "NCHW"}, X + THREE[:, None, None]),
    ("tf.ConcatV2", [X, Y, -2], {}, np.concatenate([X, Y], 2)),
    ("tf.ExpandDims", [X, -1], {}, X[..., None]),
    ("tf.FusedBatchNormV3", [X, *[FIVE] * 4], {"is_training": False, "epsilon": 0.0}, (X - FIVE) * FIVE**0.5 + FIVE),
    ("tf.LeakyRelu", [X], {"alpha": 0.5}, np.maximum(X, X / 2)),
    ("tf.MatMul", [ROWS, ROWS], {"transpose_a": True}, ROWS.T @ ROWS),
    ("tf.Pad", [ROWS, [[0, 1], [2, 0]]], {}, np.pad(ROWS, [(0, 1), (2, 0)])),
    ("tf.StridedSlice", [X, [1, -1, 3], [1, 0, 0], [1, 1, -2]], MASKS, X[:1, -1, 3::-2]),
    ("tf.Transpose", [X, [0, 3, 1, 2]], {}, X.transpose(0, 3, 1, 2)),
    ("tfl.fully_connected", [X, ROWS, THREE], RELU | {"keep_num_dims": True}, (X @ ROWS.T + THREE).clip(0)),
    ("tfl.hard_swish", [X], {}, X * (X + 3).clip(0, 6) / 6),
    ("tfl.mean", [X, [1, 2]], {"keep_dims": True}, X.mean((1, 2), keepdims=True)),
    ("tfl.mul", [X, Y], {"fused_activation_function": "SIGN_BIT"}, np.signbit(X * Y).astype(np.float32)),
    ("tfl.softmax", [X], {"beta": 2.0}, POWERS / POWERS.sum(-1, keepdims=True)),
    ("tfl.sub", [X, FIVE], RELU, (X - FIVE).clip(0)),
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "operands", "attributes", "expected"), CASES, ids=[c[0] for c in CASES]
)
def test_layer(name, operands, attributes, expected):
    tensors = [
        Tensor(values)
        if isinstance(values, np.ndarray)
        else Tensor(np.array(values, np.int32), True)
        for values in operands
    ]
    sample = Sample(name, tensors, attributes, [Tensor(expected)])
    assert_values([convir.compile(str(sample), engine="interpreter")(*sample.inputs)], sample)
