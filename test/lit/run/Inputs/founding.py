"""`save NAME FILE` writes a founding case's inputs; `judge NAME FILE...` checks its outputs."""

import sys

import numpy as np
from support.convolutions import Case
from support.fused_int8 import fused_int8

TRANSPOSED = {"strides": (2, 2), "padding": "SAME", "transposed": True, "filter_layout": "HWOI"}
CASES = {
    "stem": lambda: Case(
        (224, 224), (3, 3), 3, 32, strides=(2, 2), padding=((0, 1), (0, 1))
    ).arrays(),
    "even": lambda: Case((4, 5), (4, 4), 4, 4, extra=(1, 1), **TRANSPOSED).arrays(),
    "x4": lambda: fused_int8(4),
}

command, name, *paths = sys.argv[1:]
inputs, expected = CASES[name]()
for path in paths:
    if command == "save":
        np.savez(path, **{f"input{at}": array for at, array in enumerate(inputs)})
    else:
        np.testing.assert_array_equal(np.load(path)["output0"], expected, strict=True)
