"""Cases in ops that are described in TOML, against the oracle on what the text says."""

import re

import numpy as np
import pytest
from support import oracle

import convir

OPS = """
version = 1

[ops."acme.conv"]
kind = "conv"
operands = ["input", "other", "filter", "destination?", "bias?"]
layout = "NHWC"
filter_layout = "HWIO"
padding_order = ["left", "right", "top", "bottom"]
attributes = { strides = ["down", "across"], padding = "border", groups = "split?" }

[ops."acme.up"]
kind = "transposed_conv"
operands = ["input", "filter", "bias"]
layout = "NCHW4c"
filter_layout = "IOHW"
padding_order = ["height", "width"]
padding_modes = { keep = "SAME" }
attributes = { strides = "s", padding = "p", padding_mode = "p", output_padding = "o?" }

[ops."acme.mean"]
kind = "avg_pool"
operands = ["input", "destination"]
layout = "NWC"
padding_order = ["left", "right"]

[ops."acme.mean".attributes]
kernel = "k"
strides = "s"
padding = "p"
layout = "order"
ceil_mode = "up"
count_padding = "all"
activation = "then"
"""


@pytest.fixture
def ops(tmp_path):
    (tmp_path / "ops.toml").write_text(OPS)
    return tmp_path / "ops.toml"


def numbers(name, text):
    return [
        int(own) for own in re.search(rf"{name} = (?:array<i64: )?([\d, ]+)", text)[1].split(",")
    ]


def test_a_convolution_has_the_values_of_its_attributes(ops):
    for case in convir.cases("acme.conv", 5, ops=ops, only="valid f32 constant-filter=no"):
        (left, right, top, bottom), (x, w, *bias) = numbers("border", case.source), case.inputs
        right_values = oracle.convolve(
            x.transpose(0, 3, 1, 2),
            w.transpose(3, 2, 0, 1),
            numbers("down", case.source) + numbers("across", case.source),
            (1, 1),
            ((top, bottom), (left, right)),
            *numbers("split", case.source),
        )
        np.testing.assert_array_equal(
            case.outputs[0], right_values.transpose(0, 2, 3, 1) + sum(bias)
        )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("acme.up", ['p = "keep"', "p = array", "x4xf32>"]),
        ("acme.mean", ['order = "NCW"', 'order = "NWC"', "up = true", "all = true", '"relu6"']),
    ],
)
def test_every_attribute_is_used(ops, name, words):
    found = convir.cases(name, 20, ops=ops)
    for case in found:
        assert convir.check(case.source, ops=ops, strict=True).ok == (not case.recipe.flaw)
    assert all(any(word in case.source for case in found) for word in words)
