"""What the writers of tf and tfl share."""

from __future__ import annotations

from typing import get_args

import numpy as np

from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter
from convir.frontends.common.writing.recipe import Flaw, Recipe
from convir.frontends.common.writing.writer import BOTH, NEIGHBOURS, Tensor
from convir.shapes import arithmetic
from convir.shapes.conv import Conv

EVERY_OP = {
    "rank": (2,),
    "padding": ("same", "valid"),
    "dynamic": ("none", "batch", "spatial", "all"),
    **NEIGHBOURS,
}
# VALID also gives a result that is longer by an output padding.
TRANSPOSED = {"op": ("transposed",), "padding": ("same", "valid", "none"), "output-padding": BOTH}


def flaws_but(*others: Flaw) -> tuple[str, ...]:
    return ("none", *(flaw for flaw in get_args(Flaw) if flaw not in others))


UNDILATED = {"dilation": ("1",), "flaw": flaws_but("zero-dilation")}


def as_gradient(conv: Conv, recipe: Recipe) -> Conv:
    """A transposed op asks for its sizes, and has no other way to say an output padding."""
    if recipe.op != "transposed":
        return conv
    sizes = tuple(
        arithmetic.covered(axis.size, arithmetic.dilated(axis.kernel, axis.dilation), axis.stride)
        + (axis.output_padding - axis.low - axis.high)
        for axis in recipe.axes
    )
    requested = sizes if recipe.padding == "EXPLICIT" else None
    return conv._replace(direction="gradient", requested=requested)


class TensorFlowWriter(MlirWriter):
    pad_op: str

    def indices(self, numbers: object) -> Tensor:
        values = np.array(numbers)
        return self.constant(Data(values, "i32", values.shape))

    def pad(self, input: Tensor) -> Tensor:
        operands = input, self.indices(self.draft.margins)
        return self.generic(self.pad_op, operands, input._replace(shape=self.draft.padded))

    def with_filter(self, input: Tensor, filter_: Tensor) -> list[Tensor]:
        if self.recipe.op != "transposed":
            return [input, filter_]
        return [self.indices(self.conv.result), filter_, input]
