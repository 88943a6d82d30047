"""Writes a recipe in ttir as it is spelt since 2026: with arrays, and without destinations."""

from __future__ import annotations

from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter, array_text, dense_text
from convir.frontends.common.writing.recipe import Recipe, blank, shuffled
from convir.frontends.common.writing.writer import BOTH, NEIGHBOURS, Form, Target, Tensor
from convir.frontends.tenstorrent.common import axis_field
from convir.frontends.tenstorrent.ttir import AXIS_ATTRIBUTES, window_fields
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout


def _rules(recipe: Recipe) -> Conv:
    rank = len(recipe.axes)
    last = Layout.channels_last(rank)
    others = {"channels-first": Layout.channels_first(rank), "mixed": shuffled(last, recipe, 0)}
    data = others.get(recipe.layout, last)
    if recipe.is_pool:
        return blank(data)
    filter_ = Layout.channels_first(rank, "IO" if recipe.op == "transposed" else "OI")
    return blank(data, filter_)._replace(bias_layout=data)


def _disputed(recipe: Recipe) -> bool:
    """tt-mlir's golden average ignores dilation, and counts any padding that PyTorch cannot say."""
    return recipe.op == "avg-pool" and any(
        axis.dilation > 1
        or (not recipe.count_padding and (axis.low != axis.high or 2 * axis.low > axis.kernel))
        for axis in recipe.axes
    )


class _Ttir(MlirWriter):
    def constant(self, data: Data) -> Tensor:
        return self.generic("ttir.constant", (), data, {"value": dense_text(*data[:2])})

    def window(self, input: Tensor) -> Tensor:
        recipe, draft, rank = self.recipe, self.draft, len(self.recipe.axes)
        operands, fields, name = [input], window_fields(None, rank), f"conv{rank}d"
        attributes: dict[str, str] = {}
        if recipe.is_pool:
            name = f"{recipe.op[:3]}_pool2d"
            fields += (axis_field(None, "kernel", "kernel", rank),)
            attributes["ceil_mode"] = str(recipe.ceil_mode).lower()
        else:
            operands.append(self.weights(draft.filter()))
            operands += [self.weights(draft.bias(recipe.element))] if recipe.bias else []
            attributes["groups"] = f"{recipe.groups} : i32"
        if recipe.op == "avg-pool":
            attributes["count_include_pad"] = str(recipe.count_padding).lower()
        if recipe.op == "transposed":
            name = "conv_transpose2d"
            fields += (axis_field(None, "output_padding", "output_padding", rank),)
        if rank == 3:
            attributes["padding_mode"] = '"zeros"'
        if recipe.layout != "channels-last":
            places = map(self.conv.input_layout.positions.get, Layout.channels_last(rank).axes)
            attributes |= {key: f"{at} : i64" for key, at in zip(AXIS_ATTRIBUTES[rank], places)}
        attributes |= {key: array_text(own, "i32") for key, own in self.numbers(fields).items()}
        result = input._replace(shape=draft.result)
        return self.generic(f"ttir.{name}", operands, result, attributes)

    def pad(self, input: Tensor) -> Tensor:
        amounts = array_text(sum(self.draft.margins, ()), "i32")
        padded = input._replace(shape=self.draft.padded)
        return self.generic("ttir.pad", [input], padded, {"padding": amounts, "value": "0.0 : f32"})

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self.generic("ttir.multiply", (input, scale), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self.generic("ttir.add", (input, residual), input)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        return self.generic(f"ttir.relu{limit or ''}", (input,), input)


_ALL = {"rank": (2,), "element": ("f32", "bf16"), "layout": ("channels-last",), **NEIGHBOURS}
_CONV = _ALL | {
    "layout": ("channels-first", "channels-last", "mixed"),
    "groups": ("none", "grouped", "depthwise", "multiplier"),
}
_FORMS = (
    _CONV | {"rank": (1, 2)},
    {
        **_CONV,
        "rank": (3,),
        "dilation": ("1",),
        "padding": ("none", "even"),
        "flaw": (
            *("none", "result-size", "window-size", "channels"),
            *("groups", "bias-size", "zero-stride"),
        ),
    },
    _CONV | {"op": ("transposed",), "output-padding": BOTH},
    _ALL | {"op": ("max-pool", "avg-pool"), "ceil-mode": BOTH, "count-padding": BOTH},
)

TARGETS = {"ttir": Target(tuple(Form(own, _rules, _Ttir, disputed=_disputed) for own in _FORMS))}
