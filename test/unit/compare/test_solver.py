"""Mistakes that are solved for are said in numbers, and what is no mistake gets no name."""

import json

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support.devices import causes, convolve, judge
from support.graphs import module_of, sample

import convir
from convir.dialect import builders as build
from convir.dialect.constants import constant

OPTIONS = {"layout": "NHWC", "filter_layout": "OHWI"}
X, W, BIAS = ARRAYS = sample((1, 7, 8, 12)), sample((6, 3, 3, 12), seed=1), sample((6,), seed=2)
NUMBERS = np.float32([0.5, 1, 1, -2, 1, 1.25])


def layer(x, w, bias):
    return build.relu(build.conv2d(x, w, bias, padding="SAME", **OPTIONS))


def sums(x=X, w=W, bias=BIAS, **padding):
    return convolve(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], **padding), w, bias, size=(7, 8))


def relu(y):
    return np.maximum(y, 0)


def replaced(array, where, value=0):
    array = array.copy()
    array[where] = value
    return array


def said(body, arrays, actual, **options):
    found = convir.compare(str(module_of(body, arrays)), arrays, [actual], **options)
    assert found.match is False
    return {cause.id: cause.message.removeprefix("the device ") for cause in found.causes}


MISTAKES = [
    (relu(sums(constant_values=-1.5)), {"padding-value": "pads with -1.5"}),
    (relu(sums(mode="wrap")), {"padding-value": "pads by wrapping around to the other side"}),
    (relu(sums(w=replaced(W, np.s_[:, 2, 1]))), {"window-taps": "leaves out tap [2, 1]"}),
    (
        relu(sums(replaced(X, np.s_[..., 4:8]))),
        {"channels-dropped": "leaves input channels 4 to 7 out of the sum"},
    ),
    (relu(sums())[..., [0, 4, 2, 3, 1, 5]], {"channel-order": "swaps output channels 1 and 4"}),
    (relu(sums() + 0.25), {"channel-offset": "adds 0.25 to every channel, before its ReLU"}),
    (
        relu(sums()) * NUMBERS,
        {"channel-scale": "multiplies channels 0, 3 and 5 by 0.5, -2 and 1.25"},
    ),
    (sums().clip(0, 2.5), {"activation": "applies a clamp to [0, 2.5] in place of the ReLU"}),
    (
        replaced(relu(sums()), np.s_[:, 4:, 4:], np.nan),
        {"unwritten": "leaves rows 4 to 6, columns 4 to 7 at nan"},
    ),
    (
        relu(sums(w=replaced(W, np.s_[..., 11]), constant_values=2)),
        {
            "padding-value": "pads with 2",
            "channels-dropped": "leaves input channel 11 out of the sum",
        },
    ),
    (
        relu(sums(w=W[:, :, ::-1]) * NUMBERS),
        {
            "filter-flipped": "flips the filter along its width",
            "channel-scale": "multiplies channels 0, 3 and 5 by 0.5, -2 and 1.25, before its ReLU",
        },
    ),
]


@pytest.mark.parametrize(("actual", "words"), MISTAKES, ids=["+".join(m[1]) for m in MISTAKES])
def test_a_mistake_is_said_in_numbers(actual, words):
    assert said(layer, ARRAYS, actual) == words


def test_a_fitted_window_gets_the_names_of_its_parts():
    actual = relu(convolve(X, W[:, ::-1, ::-1], BIAS, low=(1, 2), dilation=(2, 2)))
    assert said(layer, ARRAYS, actual).keys() == {"filter-flipped", "dilation", "padding-side"}


def test_a_shift_that_no_padding_gives():
    actual = relu(convolve(X, W, BIAS, low=(1, 3)))
    assert said(layer, ARRAYS, actual) == {"window-taps": "reads every tap at an offset of [0, -2]"}


def test_two_mistakes_show_through_bf16():
    x, w = (array.astype(bfloat16).astype(np.float32) for array in (X, W))
    actual = relu(sums(x, w, 0, constant_values=-1.5)).astype(bfloat16)
    assert said(layer, ARRAYS, actual, precision="bf16") == {
        "padding-value": "pads with -1.5",
        "bias-missing": "leaves the bias out",
    }


def test_a_result_of_zeros():
    assert said(layer, ARRAYS, 0 * sums()) == {"unwritten": "leaves all of its result at 0"}


def test_noise_has_no_cause():
    assert not said(layer, ARRAYS, relu(sums() + sample((1, 7, 8, 6), seed=5) / 10))


def test_a_number_for_each_value_proves_nothing():
    def body(x, w):
        return build.conv2d(x, w, **OPTIONS)

    assert not said(body, (X[:, :3, :3], W), sample((1, 1, 1, 6), seed=5))


def test_the_cells_that_a_crop_removed():
    def body(x, w, bias):
        return layer(build.slice(x, np.s_[:, 1:-1, 1:-1, :]), w, bias)

    words = said(body, ARRAYS, relu(sums())[:, 1:-1, 1:-1])
    assert words == {"padding-value": "pads with the cells that the crop before it removed"}


@pytest.mark.parametrize(
    ("first", "words"),
    [
        (relu(sums(mode="edge")), {"padding-value": "pads by repeating the edge"}),
        (sums(), {"activation": "leaves out the ReLU"}),
        *((actual, words) for actual, words in (MISTAKES[0], MISTAKES[2], MISTAKES[3])),
    ],
)
def test_a_mistake_before_a_later_layer(first, words):
    def body(x, w, bias):
        return build.conv2d(layer(x, w, bias), constant(last), **OPTIONS)

    last = sample((3, 1, 1, 6), seed=3)
    assert said(body, ARRAYS, convolve(first, last)) == words


def test_more_rows_than_numpy_takes_at_once():
    x, w = sample((1, 96, 96, 1)), sample((1, 3, 3, 1), seed=1)
    actual = convolve(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], "edge"), w, size=(96, 96))
    assert "padding-value" in said(layer, (x, w, BIAS[:1] * 0), relu(actual))


def test_pairs_of_products_that_saturate():
    x, w = (
        np.abs(sample((1, 4, 4, 8), np.int8)).view(np.uint8) * 2,
        sample((5, 1, 1, 8), np.int8, 1),
    )
    pairs = (x[..., None, :].astype(np.int32) * w[:, 0, 0]).reshape(1, 4, 4, 5, 4, 2).sum(-1)
    actual = pairs.clip(-(2**15), 2**15 - 1).sum(-1, dtype=np.int32)
    words = said(lambda x, w: build.conv2d(x, w, **OPTIONS), (x, w), actual)
    assert "each two products to 16 bits" in words.pop("saturation")
    assert not words


def test_alternatives_are_told_from_mistakes_that_come_together(tmp_path):
    both = judge(tmp_path, str(module_of(layer, ARRAYS)), ARRAYS, relu(sums(X, W[:, ::-1], 0)))
    assert causes(both) == ["filter-flipped", "bias-missing"]
    assert "alternative" not in json.dumps(both["causes"])
    # To flip this filter is to swap its axes.
    w = np.float32([[1, 2], [3, 1]]).reshape(1, 2, 2, 1)
    arrays = X[..., :1], w, BIAS[:1]
    actual = relu(convolve(arrays[0], w[:, ::-1, ::-1], BIAS[:1]))
    either = judge(tmp_path, str(module_of(layer, arrays)), arrays, actual)
    assert causes(either) == ["filter-flipped", "filter-layout"]
    assert [cause.get("alternative") for cause in either["causes"]] == [None, True]
    text = str(convir.compare(str(module_of(layer, arrays)), arrays, [actual]))
    assert "\n  or else, likely cause [filter-layout]" in text


def test_a_mistake_in_a_result_of_another_layout():
    actual = relu(sums(constant_values=-1.5)).transpose(0, 3, 1, 2).reshape(1, 7, 8, 6)
    assert said(layer, ARRAYS, actual) == {
        "data-layout": "writes its result as NCHW, not NHWC",
        "padding-value": "pads with -1.5",
    }
