"""Writes a recipe in TOSA 1.0."""

from __future__ import annotations

import numpy as np

from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter, array_text, dense_text
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import NEIGHBOURS, Form, Target, Tensor
from convir.frontends.tosa.windows import POOL_FIELDS, TRANSPOSED_FIELDS, window_fields
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_MULTIPLIER_BITS = 30


def _name(recipe: Recipe) -> str:
    if recipe.op != "conv":
        return {"transposed": "transpose_conv2d"}.get(recipe.op, f"{recipe.op[:3]}_pool2d")
    return "depthwise_conv2d" if recipe.groups > 1 else f"conv{len(recipe.axes)}d"


def _rules(recipe: Recipe) -> Conv:
    data = Layout.channels_last(len(recipe.axes))
    if recipe.is_pool:
        return blank(data)._replace(rounding="exact")
    if recipe.groups > 1:
        return blank(data, Layout.parse("HWOo"))._replace(rounding="exact", group_source="filter")
    return blank(data, Layout(("O", *data.axes[1:-1], "I")))._replace(
        rounding="exact", negative_padding=recipe.op == "transposed"
    )


def _pads_less_than_kernel(recipe: Recipe) -> bool:
    return all(max(axis.low, axis.high) < axis.kernel for axis in recipe.axes)


class _Tosa(MlirWriter):
    def constant(self, data: Data) -> Tensor:
        return self.generic("tosa.const", (), data, {"values": dense_text(*data[:2])})

    def window(self, input: Tensor) -> Tensor:
        recipe, draft = self.recipe, self.draft
        sums = "f32" if recipe.is_float else "i32"
        element = recipe.element if recipe.is_float or recipe.is_pool else sums
        operands, attributes = [input], {"acc_type": sums}
        if recipe.op == "max-pool":
            attributes = {}
        elif recipe.op == "avg-pool":
            operands += [self._scalar(recipe.input_zero_point, element)] * 2
        else:
            operands += [
                self.weights(draft.filter()),
                self.weights(draft.bias(element)) if recipe.bias else self._scalar(0, element),
                self._scalar(recipe.input_zero_point, input.element),
                self._scalar(recipe.filter_zero_point, input.element),
            ]
        fields = POOL_FIELDS if recipe.is_pool else window_fields(len(recipe.axes))
        numbers = self.numbers(TRANSPOSED_FIELDS if recipe.op == "transposed" else fields)
        for at, axis in enumerate(recipe.axes if recipe.op == "transposed" else ()):
            numbers["out_pad"][2 * at + 1] += axis.output_padding
        attributes |= {name: array_text(own) for name, own in numbers.items()}
        result = Tensor("", draft.result, element)
        return self.generic(f"tosa.{_name(recipe)}", operands, result, attributes)

    def pad(self, input: Tensor) -> Tensor:
        amounts = np.array(self.draft.margins).ravel()
        values = {"values": dense_text(amounts, "index")}
        like = Tensor("", (), f"!tosa.shape<{len(amounts)}>")
        margins = self.generic("tosa.const_shape", (), like, values)
        filler = self._scalar(self.recipe.input_zero_point, input.element)
        padded = input._replace(shape=self.draft.padded)
        return self.generic("tosa.pad", (input, margins, filler), padded)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self.generic("tosa.mul", (input, scale, self._scalar(0, "i8")), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self.generic("tosa.add", (input, residual), input)

    def requantize(self, input: Tensor) -> Tensor:
        divisor = self.draft.divisor
        shift = _MULTIPLIER_BITS + divisor.bit_length()
        numbers = ((1 << shift) // divisor, "i32"), (shift, "i8"), (0, "i32"), (0, "i8")
        attributes = {
            "scale32": "true",
            "rounding_mode": "#tosa.rounding_mode<SINGLE_ROUND>",
            **dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), "false"),
        }
        operands = input, *(self._scalar(*number) for number in numbers)
        return self.generic("tosa.rescale", operands, input._replace(element="i8"), attributes)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        if limit is None or input.element == "i32":  # `clamp` takes no i32.
            rank = len(input.shape)
            bounds = [("maximum", 0)] + [("minimum", limit)] * (limit is not None)
            for name, bound in bounds:
                other = self._scalar(bound or 0, input.element, rank)
                input = self.generic(f"tosa.{name}", (input, other), input)
            return input
        kind = float if self.recipe.is_float else int
        low, high = (f"{kind(bound)} : {input.element}" for bound in (0, limit))
        return self.generic("tosa.clamp", (input,), input, {"min_val": low, "max_val": high})

    def _scalar(self, number: int, element: str, rank: int = 1) -> Tensor:
        return self.constant(Data(np.full((1,) * rank, number), element, (1,) * rank))


_ALL = {
    "rank": (2,),
    "layout": ("channels-last",),
    "element": ("f32", "f16", "bf16", "i8"),
    "input-zero-point": (False, True),
    "dynamic": ("none", "batch"),
    **NEIGHBOURS,
}
_CONV = _ALL | {"filter-zero-point": (False, True), "requantize": (False, True)}
_DENSE = _CONV | {"op": ("conv",), "rank": (2, 3)}
_DEPTHWISE = _CONV | {"op": ("conv",), "groups": ("depthwise", "multiplier")}
_TRANSPOSED = _CONV | {"op": ("transposed",), "dilation": ("1",), "output-padding": (False, True)}
_POOL = _ALL | {"op": ("max-pool", "avg-pool"), "dilation": ("1",)}

TARGETS = {
    "tosa": Target(
        (
            Form(_DENSE, _rules, _Tosa),
            Form(_DEPTHWISE, _rules, _Tosa),
            Form(_TRANSPOSED, _rules, _Tosa, _pads_less_than_kernel),
            Form(_POOL, _rules, _Tosa, _pads_less_than_kernel),
        )
    )
}
