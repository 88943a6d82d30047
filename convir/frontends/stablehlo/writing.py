"""Writes a recipe in StableHLO, as JAX does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.mlir import (
    MlirWriter,
    array_text,
    dense_text,
    listed,
    lowest_text,
    number_text,
)
from convir.frontends.common.writing.recipe import Recipe, blank, shuffled
from convir.frontends.common.writing.writer import (
    BOTH,
    FLOATS,
    NEIGHBOURS,
    SUMMED,
    Form,
    Target,
    Tensor,
    in_range,
)
from convir.frontends.stablehlo.spelling import dimension_numbers
from convir.frontends.stablehlo.windows import convolution_fields, reduction_fields
from convir.readers.graph import tensor_type
from convir.shapes.arithmetic import dilated
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout


def _rules(recipe: Recipe) -> Conv:
    rank = len(recipe.axes)
    data, weights = Layout.channels_first(rank), Layout.channels_first(rank, "OI")
    if recipe.layout == "channels-last":
        data, weights = Layout.channels_last(rank), Layout((*weights.axes[2:], "I", "O"))
    layouts = data, weights, data
    if recipe.layout == "mixed":
        layouts = [shuffled(layout, recipe, role) for role, layout in enumerate(layouts)]
    return (blank(data) if recipe.is_pool else blank(*layouts))._replace(negative_padding=True)


def _as_forward(conv: Conv) -> Conv:
    """A transposed op dilates its input, and pads it by what it does not crop."""
    assert conv.filter and conv.filter_layout and conv.groups
    windows: list[Window] = []
    for own, kernel in zip(conv.windows, conv.kernel_sizes):
        reach = dilated(kernel or 0, own.dilation or 0) - 1
        low, high = reach - (own.low or 0), reach - (own.high or 0) + (own.output_padding or 0)
        windows.append(Window(1, own.dilation, low, high, input_dilation=own.stride))
    sizes = {label: size or 0 for label, size in zip(conv.filter_layout.axes, conv.filter)}
    sizes |= {"I": sizes["I"] // conv.groups, "O": sizes["O"] * conv.groups}
    return conv._replace(direction="forward", windows=tuple(windows), filter=tuple(sizes.values()))


class _StableHlo(MlirWriter):
    def __init__(self, draft: Draft) -> None:
        is_transposed = draft.recipe.op == "transposed"
        super().__init__(Draft(draft.recipe, _as_forward(draft.conv)) if is_transposed else draft)

    def constant(self, data: Data) -> Tensor:
        return self.statement(f"stablehlo.constant {dense_text(*data[:2])}", data)

    def window(self, input: Tensor) -> Tensor:
        recipe, draft = self.recipe, self.draft
        if recipe.is_pool:
            return self._pool(input)
        element = recipe.element if recipe.is_float else "i32"
        result = self._convolution(input, self.weights(draft.filter()), element)
        if not recipe.bias:
            return result
        channels = self.conv.result_layout.positions["C"]
        bias = self.weights(draft.bias(element))
        return self.add(result, self._broadcast(bias, result, [channels]))

    def pad(self, input: Tensor) -> Tensor:
        low, high = map(array_text, zip(*self.draft.margins))
        gaps = array_text([0] * len(input.shape))
        amounts = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": gaps}
        padded = input._replace(shape=self.draft.padded)
        return self._op("pad", (input, self._scalar(0, input.element)), padded, amounts)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        factors = self._broadcast(scale, input, range(len(input.shape)))
        return self._op("multiply", (input, factors), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self._op("add", (input, residual), input)

    def requantize(self, input: Tensor) -> Tensor:
        value = self._op("convert", (input,), input._replace(element="f32"))
        value = self._with_number("divide", value, self.draft.divisor)
        value = self._op("round_nearest_even", (value,), value)
        limits = np.iinfo(self.inputs[0].dtype)
        value = self._clamp(value, limits.min, limits.max)
        return self._op("convert", (value,), input._replace(element=self.recipe.element))

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        return self._clamp(input, 0, limit) if limit else self._with_number("maximum", input, 0)

    def _convolution(self, input: Tensor, weights: Tensor, element: str) -> Tensor:
        conv = self.conv
        if self.recipe.op == "transposed" and conv.filter_layout:
            axes = {"dimensions": array_text(conv.filter_layout.spatial)}
            weights = self._op("reverse", (weights,), weights, axes)
        attributes = {
            "dimension_numbers": f"#stablehlo.conv<{dimension_numbers(conv)}>",
            **_window_attributes(self.numbers(convolution_fields(len(conv.windows), False))),
        }
        result = Tensor("", self.draft.result, element)
        return self._op("convolution", (input, weights), result, attributes)

    def _pool(self, input: Tensor) -> Tensor:
        element, is_sum = input.element, self.recipe.op == "avg-pool"
        start, cell = self._scalar(0 if is_sum else None, element), f"tensor<{element}>"
        body = (
            f"\n  ^bb0(%best: {cell}, %cell: {cell}):"
            f"\n    %next = stablehlo.{'add' if is_sum else 'maximum'} %best, %cell : {cell}"
            f"\n    stablehlo.return %next : {cell}\n  "
        )
        attributes = _window_attributes(self.numbers(reduction_fields(self.conv.input_layout)))
        like = input._replace(shape=self.draft.result)
        result = self.generic("stablehlo.reduce_window", (input, start), like, attributes, body)
        cells = prod(axis.kernel for axis in self.recipe.axes)
        return self._with_number("divide", result, cells) if is_sum else result

    def _op(
        self, name: str, operands: Sequence[Tensor], like: Tensor, rest: Mapping[str, object] = {}
    ) -> Tensor:
        return self.generic(f"stablehlo.{name}", operands, like, rest)

    def _scalar(self, number: int | None, element: str) -> Tensor:
        """None is the lowest value."""
        text = lowest_text(element) if number is None else number_text(number, element)
        like = Tensor("", (), element)
        return self.statement(f"stablehlo.constant dense<{text}> : {self.type_of(like)}", like)

    def _with_number(self, name: str, input: Tensor, number: int) -> Tensor:
        other = self._broadcast(self._scalar(number, input.element), input, ())
        return self._op(name, (input, other), input)

    def _clamp(self, input: Tensor, *bounds: int) -> Tensor:
        low, high = (self._scalar(bound, input.element) for bound in bounds)
        return self._op("clamp", (low, input, high), input)

    def _broadcast(self, value: Tensor, like: Tensor, axes: Sequence[int]) -> Tensor:
        places = {"broadcast_dimensions": array_text(axes) if axes else "array<i64>"}
        if None not in like.shape:
            return self._op("broadcast_in_dim", (value,), like, places)
        sizes = [self._size(like, axis) for axis in range(len(like.shape))]
        joined = Tensor("", (len(sizes),), "i32")
        shape = self._op("concatenate", sizes, joined, {"dimension": 0})
        return self._op("dynamic_broadcast_in_dim", (value, shape), like, places)

    def _size(self, tensor: Tensor, axis: int) -> Tensor:
        if size := tensor.shape[axis]:
            return self.constant(Data(np.array([size]), "i32", (1,)))
        size = self._op("get_dimension_size", (tensor,), Tensor("", (), "i32"), {"dimension": axis})
        return self._op("reshape", (size,), size._replace(shape=(1,)))


class _Quantized(_StableHlo):
    """Only a quantised type has a zero point. Its scale is 1, so that sums stay exact."""

    def type_of(self, tensor: Tensor) -> str:
        return tensor_type(tensor.shape, tensor.element).text

    def input(self, data: Data) -> Tensor:
        point = 0 if self.inputs else self.recipe.input_zero_point
        return super().input(data._replace(element=_quantized(data.element, 1, point)))

    def constant(self, data: Data) -> Tensor:
        like = Tensor("", data.shape, _quantized(data.element))
        return self._op("constant", (), like, {"value": dense_text(*data[:2])})

    def window(self, input: Tensor) -> Tensor:
        return self._convolution(input, self.weights(self.draft.filter()), _quantized("i32"))

    def requantize(self, input: Tensor) -> Tensor:
        element = _quantized(self.recipe.element, self.draft.divisor)
        return self._op("uniform_quantize", (input,), input._replace(element=element))


def _quantized(storage: str, scale: int = 1, zero_point: int = 0) -> str:
    return f"!quant.uniform<{storage}:f32, {float(scale)}:{zero_point}>"


def _window_attributes(fields: Mapping[str, list[int]]) -> dict[str, object]:
    attributes: dict[str, object] = {}
    for name, numbers in fields.items():
        if name == "padding":
            attributes[name] = dense_text(np.reshape(numbers, (-1, 2)), "i64")
        elif name == "window_reversal":
            attributes[name] = f"array<i1: {listed(map(bool, numbers)).lower()}>"
        else:
            attributes[name] = numbers[0] if name.endswith("count") else array_text(numbers)
    return attributes


_ALL = {
    "layout": ("channels-first", "channels-last"),
    "element": (*FLOATS, "i8", "ui8", "i16", "i32"),
    "padding": ("none", "even", "uneven", "negative"),
    "dynamic": ("none", "batch", "spatial", "all"),
}
_CONV = _ALL | {
    "op": ("conv",),
    "layout": ("channels-first", "channels-last", "mixed"),
    "groups": ("none", "grouped", "depthwise", "multiplier", "batch"),
    **dict.fromkeys(("input-dilation", "reversed", "requantize"), BOTH),
}
_TRANSPOSED = _CONV | {"op": ("transposed",), "reversed": (False,), "output-padding": BOTH}
_QUANTIZED = _CONV | {"element": ("i8",), "input-zero-point": (True,), "bias": (False,)}
_AVERAGE = _ALL | {"op": ("avg-pool",), "element": FLOATS}
_PLAIN = (
    _CONV,
    _TRANSPOSED,
    _ALL | {"op": ("max-pool",)},
    *({**_AVERAGE, **own} for own in SUMMED),
)
_FORMS = (
    *(Form(part, _rules, _StableHlo) for own in _PLAIN for part in in_range({**NEIGHBOURS, **own})),
    Form(_QUANTIZED, _rules, _Quantized),
)

TARGETS = {"stablehlo": Target(_FORMS, folds_output_padding=True)}
