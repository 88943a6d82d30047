"""Writes a recipe in TOSA 1.0."""

from __future__ import annotations

import numpy as np

from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter, array_text, dense_text, number_text
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import BOTH, NEIGHBOURS, Form, Target, Tensor
from convir.frontends.tosa.windows import POOL_FIELDS, TRANSPOSED_FIELDS, window_fields
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_LARGEST = {"i8": "127", "i16": "32767", "f16": "65504.0", "bf16": "3.38e38", "f32": "3.4e38"}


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


def _takes(recipe: Recipe) -> bool:
    has_wide_result = recipe.element == "i16" and not (recipe.is_pool or recipe.requantize)
    if has_wide_result and recipe.activation != "none":  # Only `rescale` takes an i48.
        return False
    sides = ((max(axis.low, axis.high), axis.kernel) for axis in recipe.axes)
    return recipe.op == "conv" or all(amount < kernel for amount, kernel in sides)


class _Tosa(MlirWriter):
    def constant(self, data: Data) -> Tensor:
        return self.generic("tosa.const", (), data, {"values": dense_text(*data[:2])})

    def window(self, input: Tensor) -> Tensor:
        recipe, draft = self.recipe, self.draft
        is_wide = recipe.element == "i16" and not recipe.is_pool
        sums = "f32" if recipe.is_float else "i48" if is_wide else "i32"
        element = recipe.element if recipe.is_float or recipe.is_pool else sums
        operands, attributes = [input], {"acc_type": sums}
        if recipe.op == "max-pool":
            attributes = {}
        elif recipe.op == "avg-pool":
            operands += [self._scalar(recipe.input_zero_point, element)] * 2
        else:
            weights = self.weights(draft.filter("i8" if is_wide else None))
            operands += [
                weights,
                self._bias(element),
                self._scalar(recipe.input_zero_point, input.element),
                self._scalar(recipe.filter_zero_point, weights.element),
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
        multiplier, shift = self.draft.fixed_point
        cut = 16 if input.element == "i48" else 0  # Its multiplier has only 16 bits.
        numbers = (multiplier >> cut, f"i{32 - cut}"), (shift - cut, "i8")
        numbers += (0, input.element), (0, self.recipe.element)
        attributes = {
            "scale32": "false" if cut else "true",
            "rounding_mode": "#tosa.rounding_mode<SINGLE_ROUND>",
            **dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), "false"),
        }
        operands = input, *(self._scalar(*number) for number in numbers)
        result = input._replace(element=self.recipe.element)
        return self.generic("tosa.rescale", operands, result, attributes)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        element = input.element
        if element == "i32":  # `clamp` takes no i32.
            for name, bound in ("maximum", 0), ("minimum", limit):
                if bound is not None:
                    other = self._scalar(bound, element, len(input.shape))
                    input = self.generic(f"tosa.{name}", (input, other), input)
            return input
        most = _LARGEST[element] if limit is None else number_text(limit, element)
        low, high = (f"{bound} : {element}" for bound in (number_text(0, element), most))
        return self.generic("tosa.clamp", (input,), input, {"min_val": low, "max_val": high})

    def _bias(self, element: str) -> Tensor:
        if not self.recipe.bias:
            return self._scalar(0, element)
        stored = "i64" if element == "i48" else element
        return self.weights(self.draft.bias(stored)._replace(element=element))

    def _scalar(self, number: int, element: str, rank: int = 1) -> Tensor:
        return self.constant(Data(np.full((1,) * rank, number), element, (1,) * rank))


_ALL = {
    "rank": (2,),
    "layout": ("channels-last",),
    "element": ("f32", "f16", "bf16", "i8"),
    "input-zero-point": BOTH,
    "dynamic": ("none", "batch", "spatial", "all"),
    **NEIGHBOURS,
}
_CONV = _ALL | {"op": ("conv",), "filter-zero-point": BOTH, "requantize": BOTH}
_CONVS = (
    _CONV,
    _CONV | {"rank": (3,)},
    _CONV | {"groups": ("depthwise", "multiplier")},
    {
        **_CONV,
        "op": ("transposed",),
        "dilation": ("1",),
        "padding": ("none", "even", "uneven", "negative"),
        "output-padding": BOTH,
    },
)
_POOL = _ALL | {"dilation": ("1",), "element": ("f32", "f16", "bf16")}
_POOLS = (
    _POOL | {"op": ("avg-pool",)},
    _POOL | {"op": ("max-pool",), "input-zero-point": (False,)},
)
# `add` takes no narrow integers, and only bytes have a zero point.
_I8 = {"element": ("i8",), "scale": (False,), "residual": (False,)}
_I16 = _I8 | {"element": ("i16",), "input-zero-point": (False,)}
_FORMS = (
    *_CONVS,
    *_POOLS,
    *(own | _I8 for own in _POOLS),
    *(own | _I16 for own in (*_CONVS, *_POOLS)),
)

TARGETS = {
    "tosa": Target(
        tuple(Form(own, _rules, _Tosa, _takes) for own in _FORMS), folds_output_padding=True
    )
}
