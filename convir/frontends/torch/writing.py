"""Writes a recipe in the `torch.aten` ops that torch-mlir's back ends take."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TypeAlias

from convir.frontends.common.fields import Field
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.mlir import TorchTypes, dense_text, listed, signed
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import BOTH, FLOATS, NEIGHBOURS, Form, Target, Tensor
from convir.frontends.torch.windows import SIGNATURES, fields_of
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_Operand: TypeAlias = Tensor | list[int] | float | str | None


def _name(recipe: Recipe) -> str:
    rank = len(recipe.axes)
    if recipe.is_pool:
        return f"{recipe.op[:3]}_pool{rank}d"
    return "convolution" if recipe.padding == "EXPLICIT" else f"conv{rank}d.padding"


def _rules(recipe: Recipe) -> Conv:
    rank, order = len(recipe.axes), "IO" if recipe.op == "transposed" else "OI"
    filter_ = None if recipe.is_pool else Layout.channels_first(rank, order)
    return blank(Layout.channels_first(rank), filter_)


def _pytorch_takes_pool(recipe: Recipe) -> bool:
    needs_whole_kernel = _name(recipe) == "avg_pool3d"
    return all(
        axis.low <= axis.kernel // 2 and not (needs_whole_kernel and axis.size < axis.kernel)
        for axis in recipe.axes
    )


class _Torch(TorchTypes):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._written: dict[str, Tensor] = {}

    def constant(self, data: Data) -> Tensor:
        like = Tensor("", data.shape, data.element)
        values = dense_text(data.values, signed(data.element))
        return self.statement(f"torch.vtensor.literal({values}) : {self.type_of(like)}", like)

    def window(self, input: Tensor) -> Tensor:
        recipe, draft, name = self.recipe, self.draft, _name(self.recipe)
        names = SIGNATURES[f"torch.aten.{name}"].operands
        fields = [own for own in fields_of(name, names, len(recipe.axes)) if isinstance(own, Field)]
        operands: dict[str, _Operand] = {
            "input": input,
            "padding": recipe.padding.lower(),
            "transposed": recipe.op == "transposed",
            "ceil_mode": recipe.ceil_mode,
            "count_include_pad": recipe.count_padding,
        }
        for field, numbers in zip(fields, self.numbers(fields).values()):
            operands[field.name] = numbers[0] if field.is_count else numbers
        if not recipe.is_pool:
            operands["weight"] = self.weights(draft.filter())
        if recipe.bias:
            operands["bias"] = self.weights(draft.bias(recipe.element))
        return self._aten(name, list(map(operands.get, names)), input._replace(shape=draft.result))

    def pad(self, input: Tensor) -> Tensor:
        amounts = [amount for sides in reversed(self.draft.margins[2:]) for amount in sides]
        padded = input._replace(shape=self.draft.padded)
        return self._aten("constant_pad_nd", (input, amounts, self._number(0)), padded)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self._aten("mul.Tensor", (input, scale), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self._aten("add.Tensor", (input, residual, 1), input)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        if limit is None:
            return self._aten("relu", (input,), input)
        return self._aten("clamp", (input, self._number(0), self._number(limit)), input)

    def _number(self, number: int) -> float:
        return float(number) if self.recipe.is_float else number

    def _aten(self, name: str, operands: Sequence[_Operand], like: Tensor) -> Tensor:
        values = list(map(self._value, operands))
        names, types = listed(own.name for own in values), listed(map(self.type_of, values))
        return self.statement(f"torch.aten.{name} {names} : {types} -> {self.type_of(like)}", like)

    def _value(self, operand: _Operand) -> Tensor:
        if isinstance(operand, Tensor):
            return operand
        if isinstance(operand, list):
            names = listed(self._value(number).name for number in operand)
            types = listed(["!torch.int"] * len(operand))
            text = f"torch.prim.ListConstruct {names} : ({types}) -> !torch.list<int>"
            return self._once(text, "!torch.list<int>")
        if operand is None:
            return self._once("torch.constant.none", "!torch.none")
        kind = type(operand).__name__
        return self._once(f"torch.constant.{kind} {json.dumps(operand)}", f"!torch.{kind}")

    def _once(self, text: str, type_: str) -> Tensor:
        if text not in self._written:
            self._written[text] = self.statement(text, Tensor("", (), type_))
        return self._written[text]


_ALL = {
    "element": FLOATS,
    "padding": ("none", "even"),
    "dynamic": ("none", "batch", "spatial", "all"),
    **NEIGHBOURS,
}
_GROUPS = {"groups": ("none", "grouped", "depthwise", "multiplier")}
# The back ends take a mode only after its decomposition, so few cases are spent on one.
_FEW = {"input-channels": (4,), "output-channels": (8,), "wide": (False,)}
_WITH_MODE = _GROUPS | {"flaw": ("none",)}
_MAXIMUM = _ALL | {"op": ("max-pool",), "ceil-mode": BOTH}
_AVERAGE = _MAXIMUM | {
    "op": ("avg-pool",),
    "dilation": ("1",),
    "count-padding": BOTH,
    "flaw": ("none", "result-size", "window-size", "zero-stride"),
}
# A product or a sum of bytes would overflow.
_BYTES = {"element": ("i8", "ui8"), "scale": (False,), "residual": (False,)}

_CONV = _ALL | _GROUPS | {"op": ("conv", "transposed"), "output-padding": BOTH}
_MODES = ({"padding": ("same",), "stride": ("1",)}, {"padding": ("valid",)})
_POOLS = (_MAXIMUM, _AVERAGE, _MAXIMUM | _BYTES | {"rank": (2, 3), "activation": ("none",)})

TARGETS = {
    "torch": Target(
        (
            Form(_CONV, _rules, _Torch),
            *(Form(_WITH_MODE | own, _rules, _Torch, planned=_FEW) for own in _MODES),
            *(Form(allows, _rules, _Torch, _pytorch_takes_pool) for allows in _POOLS),
        )
    )
}
