"""The name of a case."""

from __future__ import annotations

from collections.abc import Iterable

from convir.frontends.common.writing.recipe import Recipe


def name_of(recipe: Recipe) -> str:
    axes = recipe.axes

    def each(prefix: str, numbers: Iterable[int], plain: int | None = None) -> str:
        numbers = list(numbers)
        text = "x".join(map(str, numbers)).replace("-", "m")
        return "" if set(numbers) == {plain} else prefix + text

    channels = f"c{recipe.input_channels}" + f"to{recipe.output_channels}" * (not recipe.is_pool)
    switches = {
        "ceil": recipe.ceil_mode,
        "countpad": recipe.count_padding,
        "reversed": recipe.reversed,
        "zp": recipe.input_zero_point,
        "filterzp": recipe.filter_zero_point,
        "const": recipe.constant_filter,
        f"dynamic_{recipe.dynamic}": recipe.dynamic != "none",
        "padop": recipe.has_pad_op,
        "bias": recipe.bias,
        "scale": recipe.scale,
        "residual": recipe.residual,
        "requantize": recipe.requantize,
        recipe.activation: recipe.activation != "none",
    }
    layouts = {"channels-first": "", "channels-last": "last", "blocked": f"block{recipe.block}"}
    parts = [
        f"invalid_{recipe.flaw}".replace("-", "_") if recipe.flaw else "",
        f"{recipe.op.replace('-', '')}{len(axes)}d",
        recipe.element,
        layouts.get(recipe.layout, recipe.layout),
        each("n", [recipe.batch], 1),
        channels,
        each("batchg" if recipe.groups_batch else "g", [recipe.groups], 1),
        each("in", (axis.size for axis in axes)),
        each("k", (axis.kernel for axis in axes)),
        each("s", (axis.stride for axis in axes), 1),
        each("d", (axis.dilation for axis in axes), 1),
        each("ind", (axis.input_dilation for axis in axes), 1),
        each("p", (side for axis in axes for side in (axis.low, axis.high)), 0),
        "" if recipe.padding == "EXPLICIT" else recipe.padding.lower(),
        each("op", (axis.output_padding for axis in axes), 0),
        *(word for word, is_on in switches.items() if is_on),
    ]
    return "-".join(filter(None, parts))
