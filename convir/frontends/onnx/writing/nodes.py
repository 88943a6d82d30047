"""The nodes of a recipe, in any of ONNX's spellings."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from convir.dialect.constants import dtype_of
from convir.dialect.elements import ELEMENTS
from convir.frontends.common.fields import Field
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.writer import Tensor, Writer
from convir.frontends.onnx.windows import AUTO_PAD, fields_of
from convir.shapes.rules import judge

Attribute: TypeAlias = int | str | list[int]

_NAMES = {
    "conv": "Conv",
    "transposed": "ConvTranspose",
    "max-pool": "MaxPool",
    "avg-pool": "AveragePool",
}
# Powers of two keep the sums exact.
_INPUT_SCALE, _FILTER_SCALE = 0.5, 0.25
_SUM_SCALE = _INPUT_SCALE * _FILTER_SCALE


class NodeWriter(Writer):
    """A convolution of bytes is a `ConvInteger`, or a `QLinearConv` if it is requantised.

    Where neither can say the recipe, floats stand between `DequantizeLinear` and `QuantizeLinear`.
    """

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        recipe = self.recipe
        self._is_qlinear = recipe.requantize and recipe.op == "conv" and not recipe.residual
        if self._is_qlinear:
            self.recipe = recipe._replace(scale=False, requantize=False)

    @abstractmethod
    def node(
        self, name: str, operands: Sequence[Tensor], like: Tensor, **attributes: Attribute
    ) -> Tensor:
        """Its result has the type of `like`."""

    @cached_property
    def versions(self) -> tuple[int, int]:
        """Of the IR and the opset. 19 brought dilated averages, and compilers lag behind."""
        drops_window = self.recipe.ceil_mode and judge(self.conv._replace(rounding="ceil")).findings
        return (10, 22) if drops_window or self.recipe.element == "bf16" else (9, 19)

    def window(self, input: Tensor) -> Tensor:
        recipe, draft = self.recipe, self.draft
        if recipe.is_pool:
            return self._window(_NAMES[recipe.op], [input], recipe.element)
        if recipe.is_float:
            bias = [draft.bias(recipe.element)] if recipe.bias else []
            weights = map(self.weights, (draft.filter(), *bias))
            return self._window(_NAMES[recipe.op], [input, *weights], recipe.element)
        # Quantisers give a filter a sign, unless it has a zero point.
        filter_ = self.weights(draft.filter(None if recipe.filter_zero_point else "i8"))
        if not draft.recipe.requantize:
            return self._integer_conv(input, filter_)
        groups = [
            self._quantized(input, _INPUT_SCALE, recipe.input_zero_point),
            self._quantized(filter_, self._filter_scale(), recipe.filter_zero_point),
        ]
        bias = [self.weights(draft.bias("i32"))] if recipe.bias else []
        if self._is_qlinear:
            operands = [*groups[0], *groups[1], *self._result_parameters(), *bias]
            return self._window("QLinearConv", operands, recipe.element)
        groups += [self._quantized(own, _SUM_SCALE, 0) for own in bias]
        floats = [
            self.node("DequantizeLinear", group, group[0]._replace(element="f32"))
            for group in groups
        ]
        return self._window(_NAMES[recipe.op], floats, "f32")

    def pad(self, input: Tensor) -> Tensor:
        amounts = self._literal(np.transpose(self.draft.margins).ravel(), "i64")
        filler = self._literal(self.recipe.input_zero_point, input.element)
        padded = input._replace(shape=self.draft.padded)
        return self.node("Pad", (input, amounts, filler), padded, mode="constant")

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self.node("Mul", (input, scale), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self.node("Add", (input, residual), input)

    def requantize(self, input: Tensor) -> Tensor:
        result = input._replace(element=self.recipe.element)
        return self.node("QuantizeLinear", (input, *self._result_parameters()), result)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        zero = _middle(input.element)
        if limit is None and not zero:
            return self.node("Relu", (input,), input)
        bounds = (zero,) if limit is None else (zero, zero + limit)
        return self.node("Clip", (input, *(self._literal(n, input.element) for n in bounds)), input)

    def _window(self, name: str, operands: Sequence[Tensor], element: str) -> Tensor:
        recipe = self.recipe
        fields = fields_of("pool" if recipe.is_pool else recipe.op, len(recipe.axes), False, False)
        unused = ("output_shape", *(() if recipe.padding == "EXPLICIT" else ("pads",)))
        used = [own for own in fields if isinstance(own, Field) and own.name not in unused]
        attributes: dict[str, Attribute] = {
            field.name: numbers[0] if field.is_count else numbers
            for field, numbers in zip(used, self.numbers(used).values())
        }
        attributes["auto_pad"] = {mode: word for word, mode in AUTO_PAD.items()}[recipe.padding]
        if recipe.is_pool:
            attributes["ceil_mode"] = int(recipe.ceil_mode)
        if recipe.op == "avg-pool":
            attributes["count_include_pad"] = int(recipe.count_padding)
        result = Tensor("", self.draft.result, element)
        return self.node(name, operands, result, **dict(sorted(attributes.items())))

    def _integer_conv(self, input: Tensor, filter_: Tensor) -> Tensor:
        operands = [input, filter_]
        points = self.recipe.input_zero_point, self.recipe.filter_zero_point
        if any(points):
            operands += [self._literal(at, own.element) for at, own in zip(points, operands)]
        sums = self._window("ConvInteger", operands, "i32")
        if not self.recipe.bias:
            return sums
        column = self.draft.bias("i32").values.reshape(-1, *[1] * len(self.recipe.axes))
        return self.add(sums, self.weights(Data(column, "i32", column.shape)))

    def _filter_scale(self) -> ArrayLike:
        """`QLinearConv` takes the recipe's scale as one for each channel."""
        if self._is_qlinear and self.draft.recipe.scale:
            return np.abs(self.draft.scale("f32").values).ravel() * _FILTER_SCALE
        return _FILTER_SCALE

    def _result_parameters(self) -> list[Tensor]:
        """The step is odd in the units of the sum, so nothing lies at a tie."""
        element = self.recipe.element
        scale = self._literal(self.draft.divisor * _SUM_SCALE, "f32")
        return [scale, self._literal(_middle(element), element)]

    def _quantized(self, tensor: Tensor, scale: ArrayLike, zero_point: int) -> list[Tensor]:
        points = np.full(np.shape(scale), zero_point)
        return [tensor, self._literal(scale, "f32"), self._literal(points, tensor.element)]

    def _literal(self, numbers: ArrayLike, element: str) -> Tensor:
        values = np.array(numbers, dtype_of(ELEMENTS[element]))
        return self.constant(Data(values, element, values.shape))


def _middle(element: str) -> int:
    """What stands for 0 in a result."""
    return 128 if element == "ui8" else 0
