import subprocess
import sys

import numpy as np
import pytest

import convir

STEM = {"layout": "NHWC", "filter_layout": "OIHW"}


def test_mobilenet_stem():
    padding = convir.Padding(bottom=1, right=1)
    shape = convir.conv2d_shape((1, 224, 224, 3), (32, 3, 3, 3), strides=2, padding=padding, **STEM)
    assert shape == (1, 112, 112, 32)


def test_numpy_integers_and_unknown_sizes():
    shape = convir.conv2d_shape(
        [None, np.int64(9), None, 4], np.array([6, 2, 3, 3]), strides=np.array([2, 1]),
        padding=np.int32(1), groups=2, **STEM,
    )  # fmt: skip
    assert shape == (None, 5, None, 6)
    assert type(shape[1]) is int


def test_blocked_layout():
    blocked = {"layout": "NCHW4c", "filter_layout": "OIHW4i"}
    assert convir.conv2d_shape((1, 2, 5, 5, 4), (12, 2, 3, 3, 4), **blocked) == (1, 3, 3, 3, 4)
    with pytest.raises(convir.ShapeError, match="vector width 4"):
        convir.conv2d_shape((1, 2, 5, 5, 4), (10, 2, 3, 3, 4), **blocked)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"padding": "SAME"}, (8, 10)),
        ({"padding": "VALID"}, (9, 11)),
        ({"padding": convir.Padding(1, 1, 1, 0), "output_padding": (1, 0)}, (8, 10)),
    ],
)
def test_transposed(options, size):
    shape = convir.conv2d_transpose_shape(
        (1, 6, 4, 5), (6, 2, 3, 3), layout="NCHW", filter_layout="IOHW", strides=2, groups=3,
        **options,
    )  # fmt: skip
    assert shape == (1, 6, *size)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"padding": (0, 1, 0, 1)}, "convir.Padding"),
        ({"padding": "same"}, "convir.Padding"),
        ({"padding": -1}, "negative"),
        ({"strides": 0}, "stride 0"),
        ({"strides": (1, 1, 1)}, "one integer or two"),
        ({"strides": 1.5}, "integers"),
        ({"dilations": 4}, "window of 9"),
        ({"groups": 3}, "filter takes 3 \\* 3 groups = 9"),
        ({"layout": "NHW"}, "no order of NCHW"),
        ({"layout": "NHHC"}, "not valid"),
        ({"filter_layout": "NHWC"}, "no order of OIHW"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(convir.ShapeError, match=message):
        convir.conv2d_shape((1, 8, 8, 3), (6, 3, 3, 3), **STEM | options)


def test_every_fault_is_reported():
    with pytest.raises(convir.ShapeError, match=r"(?s)\[channels\].*\[attribute-range\]"):
        convir.conv2d_shape((1, 8, 8, 4), (6, 3, 3, 3), strides=(1, 0), **STEM)


def test_minus_one_is_not_taken_for_an_unknown_size():
    with pytest.raises(convir.ShapeError, match="None"):
        convir.conv2d_shape((-1, 8, 8, 3), (6, 3, 3, 3), **STEM)


def test_shape_functions_and_check_load_neither_xdsl_nor_numpy():
    script = """
import sys, convir
convir.conv2d_shape((1, 8, 8, 3), (6, 3, 3, 3), layout="NHWC", filter_layout="OIHW")
report = convir.check('''%y = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
    : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x6x7x4xf32>''')
print(report.ok, sorted({"xdsl", "numpy"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "False []\n", result.stderr
