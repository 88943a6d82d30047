"""Writes a recipe in convir's own ops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from convir.dialect.attributes import PaddingAttr
from convir.frontends.common.fields import Field
from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter, array_text, dense_text, listed
from convir.frontends.common.writing.recipe import Recipe, blank, shuffled
from convir.frontends.common.writing.writer import BOTH, NEIGHBOURS, Form, Target, Tensor, in_range
from convir.frontends.convir.windows import fields_of
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout


def _name(recipe: Recipe, conv: Conv) -> str:
    if recipe.is_pool:
        return recipe.op.replace("-", "_")
    is_general = conv.batch_groups > 1 or conv.result_layout != conv.input_layout or recipe.reversed
    is_general |= any(own.input_dilation > 1 or min(own.low, own.high) < 0 for own in recipe.axes)
    if is_general or len(recipe.axes) != 2:
        return "conv"
    return "conv2d" if recipe.op == "conv" else "conv2d_transpose"


def _layouts(recipe: Recipe) -> tuple[Layout, Layout, Layout]:
    rank, block = len(recipe.axes), recipe.block
    data = Layout.channels_first(rank)
    weights = Layout.channels_first(rank, "IO" if recipe.op == "transposed" else "OI")
    if recipe.layout == "mixed":
        data, weights = shuffled(data, recipe, 0), shuffled(weights, recipe, 1)
        return data, weights, data if recipe.is_pool else shuffled(data, recipe, 2)
    if recipe.layout == "channels-last":
        data = Layout.channels_last(rank)
        weights = Layout((*weights.axes[2:], *weights.axes[1::-1]))
    elif recipe.layout == "blocked":
        data = Layout((*data.axes, "c"), {"c": block})
        # One axis of a filter has only a group's channels, which need not fill a block.
        counts = {"i": recipe.inputs, "o": recipe.outputs, weights.axes[0].lower(): block}
        blocks = {label: block for label, count in counts.items() if count % block == 0}
        weights = Layout((*weights.axes, *blocks), blocks)
    return data, weights, data


def _rules(recipe: Recipe) -> Conv:
    data, weights, result = _layouts(recipe)
    conv = blank(data, None if recipe.is_pool else weights, result)._replace(negative_padding=True)
    is_gradient = recipe.op == "transposed" and recipe.padding != "EXPLICIT"
    return conv._replace(direction="gradient") if is_gradient else conv


class _Convir(MlirWriter):
    def constant(self, data: Data) -> Tensor:
        return self.statement(f"arith.constant {dense_text(*data[:2])}", data)

    def window(self, input: Tensor) -> Tensor:
        recipe, draft, conv = self.recipe, self.draft, self.conv
        name, operands = _name(recipe, conv), [input]
        element = recipe.element if recipe.is_float or recipe.is_pool else "i32"
        if not recipe.is_pool:
            operands.append(self.weights(draft.filter()))
        if recipe.bias:
            operands.append(self.weights(draft.bias(element)))
        settings = {
            "layout": f'"{conv.input_layout}"',
            "filter_layout": conv.filter_layout and f'"{conv.filter_layout}"',
            "result_layout": conv.result_layout != conv.input_layout and f'"{conv.result_layout}"',
            "transposed": name == "conv" and recipe.op == "transposed" and "true",
            **self._window_settings(name),
            "rounding": recipe.ceil_mode and f'"{conv.rounding}"',
            "count_padding": recipe.count_padding and "true",
            "input_zero_point": not recipe.is_pool and recipe.input_zero_point,
            "filter_zero_point": recipe.filter_zero_point,
        }
        return self._op(name, operands, Tensor("", draft.result, element), settings)

    def pad(self, input: Tensor) -> Tensor:
        low, high = map(array_text, zip(*self.draft.margins))
        settings = {"low": low, "high": high, "value": self.recipe.input_zero_point}
        return self._op("pad", (input,), input._replace(shape=self.draft.padded), settings)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self._op("mul", (input, scale), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self._op("add", (input, residual), input)

    def requantize(self, input: Tensor) -> Tensor:
        numbers = [self.constant(Data(np.array(own), "i32", ())) for own in self.draft.fixed_point]
        return self._op("rescale", (input, *numbers), input._replace(element=self.recipe.element))

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        if limit is None:
            return self._op("relu", (input,), input)
        return self._op("clamp", (input,), input, {"min": "0", "max": limit})

    def _window_settings(self, name: str) -> dict[str, object]:
        fields = fields_of(f"convir.{name}", self.conv)
        settings: dict[str, object] = {"padding": f'"{self.conv.padding}"'}
        for key, numbers in self.numbers(own for own in fields if isinstance(own, Field)).items():
            if set(numbers) == {0 if key in ("padding", "output_padding", "reversed") else 1}:
                settings[key] = key == "kernel" and array_text(numbers)
            elif key == "padding":
                settings[key] = PaddingAttr.from_pairs(list(zip(numbers[::2], numbers[1::2])))
            elif key == "reversed":
                settings[key] = array_text(["true"] * len(numbers), "i1")
            else:
                settings[key] = numbers[0] if key.endswith("groups") else array_text(numbers)
        return settings

    def _op(
        self,
        name: str,
        operands: Sequence[Tensor],
        like: Tensor,
        settings: Mapping[str, object] = {},
    ) -> Tensor:
        """A setting that is false is left at its default."""
        entries = listed(f"{key} = {value}" for key, value in settings.items() if value)
        return self.statement(
            f"convir.{name} {listed(own.name for own in operands)}"
            + (f" {{{entries}}}" if entries else "")
            + f" : ({listed(map(self.type_of, operands))}) -> {self.type_of(like)}",
            like,
        )


_PADDINGS = ("none", "even", "uneven", "same", "same-lower", "valid")
_ALL = {
    "layout": ("channels-first", "channels-last", "mixed", "blocked"),
    "element": ("f32", "f16", "bf16", "f64", "i8", "ui8", "i16", "i32"),
    "padding": (*_PADDINGS, "negative"),
    "dynamic": ("none", "batch", "spatial", "all"),
    **NEIGHBOURS,
}
_CONV = _ALL | {
    "op": ("conv", "transposed"),
    "groups": ("none", "grouped", "depthwise", "multiplier", "batch"),
    **dict.fromkeys(("output-padding", "input-dilation", "reversed", "requantize"), BOTH),
    **dict.fromkeys(("input-zero-point", "filter-zero-point"), BOTH),
}
_POOL = _ALL | {"op": ("max-pool", "avg-pool"), "ceil-mode": BOTH, "count-padding": BOTH}

# The two 2-D ops have forms of their own, or the general one would crowd them out.
_PLANAR = _CONV | {
    "rank": (2,),
    "groups": ("none", "grouped", "depthwise", "multiplier"),
    "layout": ("channels-first", "channels-last", "blocked"),
    "padding": _PADDINGS,
    **dict.fromkeys(("input-dilation", "reversed"), (False,)),
}
_FORMS = (_PLANAR | {"op": ("conv",)}, _PLANAR | {"op": ("transposed",)}, _CONV, _POOL)

_PARTS = (part for own in _FORMS for part in in_range(own))

TARGETS = {"convir": Target(tuple(Form(own, _rules, _Convir) for own in _PARTS))}
