"""Writes a recipe as an op that a user has described in TOML."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from convir.frontends.common.fields import numbers_of
from convir.frontends.common.reading import WindowReader
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.mlir import MlirWriter, array_text, dense_text
from convir.frontends.common.writing.recipe import Recipe, conv_of
from convir.frontends.common.writing.writer import Form, Target, Tensor
from convir.frontends.described.description import Description
from convir.readers.mlir.quoting import attribute_name, string_text
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_OPS = {"conv": "conv", "transposed_conv": "transposed", "max_pool": "max-pool"}


def target_of(name: str, reader: WindowReader) -> Target:
    own = reader.read
    assert isinstance(own, Description)
    rules, writer = partial(_rules, own), partial(_Described, name, own)
    return Target((Form(_allows(own), rules, writer, partial(_can_say, own)),))


def _layouts(own: Description) -> dict[str, Layout]:
    """By the value of the feature."""
    layout, rank = own.template.input_layout, len(own.template.windows)
    usual = {
        "channels-first": Layout.channels_first(rank),
        "channels-last": Layout.channels_last(rank),
    }
    if layout.blocks:
        return {"blocked": layout}
    word = next((word for word in usual if usual[word] == layout), "mixed")
    return (usual if "layout" in own.switches else {}) | {word: layout}


def _modes(own: Description) -> set[str]:
    mode = own.mode
    if mode is None:
        return {own.template.padding}
    has_default = not mode.required or any(field.name == mode.name for field in own.fields)
    modes = set[str](mode.words.values())
    return modes | {own.template.padding} if has_default else modes


def _allows(own: Description) -> dict[str, Collection[object]]:
    def switch(is_there: bool) -> tuple[bool, ...]:
        return (False, True) if is_there else (False,)

    conv = own.template
    said = {quantity for field in own.fields for quantity in field.quantities}
    roles = {operand.text: operand.required for operand in own.operands}
    paddings = [mode.lower().replace("_", "-") for mode in _modes(own)]
    if "explicit" in paddings:
        paddings += [
            "none",
            *["even"] * bool(said & {"low", "padding"}),
            *["uneven"] * ("low" in said),
        ]
    groups = ["none"]
    if conv.group_source == "filter":
        groups = ["depthwise", "multiplier"]
    elif conv.group_source == "channels" or "groups" in said:
        groups += "grouped", "depthwise", "multiplier"
    allows: dict[str, Collection[object]] = {
        "op": (_OPS.get(own.kind, "avg-pool"),),
        "rank": (len(conv.windows),),
        "groups": groups,
        "element": ("f32", "f16", "bf16"),
        "layout": _layouts(own),
        "block": conv.input_layout.blocks.values(),
        "padding": paddings,
        "output-padding": switch("output_padding" in said),
        "ceil-mode": switch("ceil_mode" in own.switches or "ceil" in conv.rounding),
        "count-padding": switch("count_padding" in own.switches),
        "bias": (True,) if roles.get("bias") else switch("bias" in roles),
        "dynamic": ("none",) if "destination" in roles else ("none", "batch"),
        "activation": ("none", "relu", "relu6") if "activation" in own.switches else ("none",),
    }
    return allows | {name: ("1",) for name in ("stride", "dilation") if name not in said}


def _rules(own: Description, recipe: Recipe) -> Conv:
    conv, layout = own.template, _layouts(own)[recipe.layout]
    if layout != conv.input_layout:
        bias_layout = layout if conv.bias_layout == conv.result_layout else conv.bias_layout
        conv = conv._replace(input_layout=layout, result_layout=layout, bias_layout=bias_layout)
    is_gradient = recipe.op == "transposed" and recipe.padding != "EXPLICIT"
    return conv._replace(direction="gradient") if is_gradient else conv


def _can_say(own: Description, recipe: Recipe) -> bool:
    conv = conv_of(recipe, _rules(own, recipe))
    return all(None not in numbers_of(conv, field, field.forms[0]) for field in own.fields)


class _Described(MlirWriter):
    def __init__(self, name: str, description: Description, draft: Draft) -> None:
        super().__init__(draft)
        self._name, self._description = name, description

    def constant(self, data: Data) -> Tensor:
        return self.statement(f"arith.constant {dense_text(data.values, data.element)}", data)

    def window(self, input: Tensor) -> Tensor:
        draft, result = self.draft, input._replace(shape=self.draft.result)
        operands: list[Tensor] = []
        needs_bias = self.recipe.bias
        for role, is_required in self._description.operands:
            if role == "input":
                operands.append(input)
            elif role == "filter":
                operands.append(self.weights(draft.filter()))
            elif role == "bias" and needs_bias:
                operands.append(self.weights(draft.bias(input.element)))
                needs_bias = False
            # Optional operands count from the first on, so those before the bias must be there.
            elif role != "bias" and (is_required or needs_bias):
                like = result if role == "destination" else input._replace(shape=())
                operands.append(self.generic("tensor.empty", (), like))
        attributes = {attribute_name(name): text for name, text in self._attributes().items()}
        return self.generic(string_text(self._name)[1:-1], operands, result, attributes)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        """It is an attribute of the op."""
        return input

    def _attributes(self) -> dict[str, str]:
        own, recipe = self._description, self.recipe
        is_explicit = recipe.padding == "EXPLICIT"
        fields = [field for field in own.fields if is_explicit or not field.pads]
        attributes = {
            field.name: array_text(numbers) if len(numbers) > 1 else f"{numbers[0]} : i64"
            for field in fields
            for numbers in self.numbers([field]).values()
        }
        if own.mode and own.mode.name not in attributes:
            words = [word for word, mode in own.mode.words.items() if mode == recipe.padding]
            if words:
                attributes[own.mode.name] = string_text(words[0])
        switches = {
            "layout": f'"{self.conv.input_layout}"',
            "activation": f'"{recipe.activation}"',
            "ceil_mode": str(recipe.ceil_mode).lower(),
            "count_padding": str(recipe.count_padding).lower(),
        }
        return attributes | {name.text: switches[key] for key, name in own.switches.items()}
