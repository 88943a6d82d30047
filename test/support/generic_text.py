"""Runs a function whose ops are in generic syntax, one a line. Shares no code with convir."""

import json
import re

import ml_dtypes  # noqa: F401  It names bfloat16 to NumPy.
import numpy as np
from support.generic_ops import ELEMENTS, Tensor

_DTYPES = {element: name for name, element in ELEMENTS.items()} | {"u8": "uint8"}
_TYPE = r"tensor<(?:[^<>]|<[^<>]*>)*>|none"
_ATTRIBUTE = r'(\w+) = (?:\w+<(?:i32: )?([^<>]*)>|(\[[^]]*\]|"\w*"|[\w.-]+))'


def typed(values, type_):
    """The values are as stored, and must fit the sizes that the type knows."""
    sizes, element = re.fullmatch(r"tensor<((?:[0-9?]+x)*)(.*)>", type_).groups()
    for size, own in zip(sizes.split("x")[:-1], np.shape(values), strict=True):
        assert size in ("?", str(own)), f"{np.shape(values)} is no {type_}"
    return _tensor(values, element)


def _tensor(values, element):
    quantized = re.fullmatch(r"!quant.uniform<(\w+):f32(?::(\d))?, \{?(.*?)\}?>", element)
    if not quantized:
        return Tensor(np.asarray(values).astype(_DTYPES[element]))
    storage, axis, pairs = quantized.groups()
    scales, _, points = zip(*(pair.partition(":") for pair in pairs.split(",")))
    stored = np.asarray(values).astype(_DTYPES[storage])
    return Tensor(stored, False, tuple(map(float, scales)), int(points[0] or 0), axis and int(axis))


def _attributes(text):
    return {
        name: json.loads(plain or f"[{listed}]")
        for name, listed, plain in re.findall(_ATTRIBUTE, text)
        if name != "qtype"
    }


def run_ops(source, inputs, call):
    """`call(name, operands, attributes, like)` gives an op's values as they are stored. `like` is
    an empty tensor of the result's element."""
    arguments = re.findall(rf"(%arg\d+): ({_TYPE})", source)
    values = {name: typed(own, type_) for (name, type_), own in zip(arguments, inputs, strict=True)}
    for result, name, operands, text, type_ in re.findall(
        r'(%\d+) = "([\w.]+)"\((.*?)\)(.*) : \(.*\) -> (.*)', source
    ):
        attributes = _attributes(text)
        if type_ == "none":
            values[result] = "none"
        elif not operands:
            values[result] = typed(attributes["value"][0], type_)
            values[result].constant = True
        else:
            like = _tensor([], re.fullmatch(r"tensor<(?:[0-9?]+x)*(.*)>", type_)[1])
            given = [values[own] for own in operands.split(", ")]
            values[result] = typed(call(name, given, attributes, like), type_)
    return values[result].values


def assert_same(actual, case):
    """Only an average of floats may be off, by its last bit."""
    (expected,) = case.outputs
    step = {"float16": 2**-10, "bfloat16": 2**-7}.get(expected.dtype.name, 2**-22)
    tolerance = step * (case.recipe.op == "avg-pool" and case.recipe.is_float)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), case.name
    np.testing.assert_allclose(
        actual.astype(float), expected.astype(float), tolerance, 16 * tolerance, err_msg=case.name
    )
