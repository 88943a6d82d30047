"""Draws the numbers of a recipe that has chosen features."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any

from convir.frontends.common.writing.recipe import Axis, Recipe
from convir.frontends.common.writing.writer import Form
from convir.shapes import arithmetic
from convir.tools.sweep.plans.features import WIDE, Choices

_TAILS = {"exact": 0, "under": -1, "over": 1}
# By the rank: how many steps a window takes at most.
_MOST_STEPS = {1: 9, 2: 4, 3: 2}


def drawn(choices: Choices, form: Form, random: Random) -> Recipe:
    """The recipe may miss a choice, or be one that the form does not take."""
    own: dict[str, Any] = dict(choices)
    is_unsigned = own["element"].startswith("u")
    mode = own["padding"].upper().replace("-", "_")
    # Bytes without a sign lie around the middle of their range.
    input_point = random.choice((-37, -5, 11)) + 128 * is_unsigned
    filter_point = random.choice((-3, 2, 5)) + 128 * is_unsigned
    recipe = Recipe(
        own["op"],
        _windows(own, random),
        batch=random.choice((2, 2, 3)) if own["batch"] else 1,
        padding=mode if mode in ("SAME", "SAME_LOWER", "VALID") else "EXPLICIT",
        ceil_mode=own["ceil-mode"],
        count_padding=own.get("count-padding", False),
        reversed=own["reversed"],
        layout=own["layout"],
        block=own.get("block", 1),
        element=own["element"],
        input_zero_point=input_point * own["input-zero-point"],
        filter_zero_point=filter_point * own["filter-zero-point"],
        constant_filter=own["constant-filter"],
        dynamic=own["dynamic"],
        bias=own["bias"],
        scale=own["scale"],
        residual=own["residual"],
        requantize=own["requantize"],
        activation=own["activation"],
        flaw=None if own["flaw"] == "none" else own["flaw"],
        seed=random.getrandbits(31),
    )
    recipe = _with_channels(recipe, own, random)
    is_exact = form.rules(recipe).rounding == "exact"
    last = len(recipe.axes) - 1
    return recipe._replace(
        axes=tuple(
            _sized(axis, recipe, is_exact, own["wide"] and at == last, random)
            for at, axis in enumerate(recipe.axes)
        )
    )


def _per_axis(sameness: str, rank: int, numbers: Sequence[int], random: Random) -> list[int]:
    if sameness == "unequal":
        distinct = sorted(set(numbers))
        return random.sample(distinct * (1 if len(distinct) >= rank else 2), rank)
    return [1 if sameness == "1" else random.choice([n for n in numbers if n > 1])] * rank


def _windows(own: dict[str, Any], random: Random) -> tuple[Axis, ...]:
    rank, is_pool = own["rank"], own["op"].endswith("pool")
    kernels = (2, 3, 3, 4, 5) if rank < 3 else (2, 3, 3)
    if own["dilation"] == "1" and not (is_pool and own["padding"] != "none"):
        kernels += (1,)
    columns = (
        _per_axis(own["kernel"], rank, kernels, random),
        _per_axis(own["stride"], rank, (1, 2, 2, 3, 3, 4)[: 6 if rank < 3 else 4], random),
        _per_axis(own["dilation"], rank, (1, 2, 2, 3), random),
    )
    axes: list[Axis] = []
    for kernel, stride, dilation in zip(*columns):
        most = kernel // 2 if is_pool and own["padding"] == "even" else min(kernel - 1, 3)
        amounts = range(-1 if own["padding"] == "negative" else 0, max(most, 1) + 1)
        low, high = random.sample(amounts, 2)
        if own["padding"] not in ("uneven", "negative"):
            low = high = max(low, high) * (own["padding"] == "even")
        has_more = own["output-padding"] and stride > 1
        axes.append(
            Axis(
                0,
                kernel,
                stride,
                dilation,
                low,
                high,
                output_padding=random.randrange(1, stride) if has_more else 0,
                input_dilation=random.choice((2, 2, 3)) if own["input-dilation"] else 1,
                pad_op=random.choice(((0, 1), (1, 0), (1, 2), (1, 1))) if own["pad-op"] else (0, 0),
            )
        )
    return tuple(axes)


def _with_channels(recipe: Recipe, own: dict[str, Any], random: Random) -> Recipe:
    def around(width: Any, tail: int, unit: int) -> int:
        """The nearest multiple of the unit on that side of the width."""
        if width == "few":
            return max(random.choice((1, 2)), unit)
        below, above = (width + tail) // unit, arithmetic.ceil_div(width + tail, unit)
        return unit * max(below if tail < 0 else above, 1)

    kind, block, tail = own["groups"], recipe.block, _TAILS[own.get("channel-tail", "exact")]
    if recipe.is_pool or kind in ("depthwise", "multiplier"):
        channels = around(own["input-channels"], tail, block)
        if recipe.is_pool:
            return recipe._replace(inputs=channels, outputs=channels)
        multiplier = 1 if kind == "depthwise" else random.choice((2, 2, 3))
        return recipe._replace(groups=channels, outputs=multiplier)
    groups = 1 if kind == "none" else random.choice((2, 2, 3, 4))
    split = 1 if kind == "batch" else groups
    inputs = around(own["input-channels"], tail, split * block) // split
    other_tail = random.choice((-1, 0, 1)) * (block == 1)
    outputs = around(own["output-channels"], other_tail, groups * block) // groups
    return recipe._replace(
        groups=groups, inputs=inputs, outputs=outputs, groups_batch=kind == "batch"
    )


def _sized(axis: Axis, recipe: Recipe, is_exact: bool, is_wide: bool, random: Random) -> Axis:
    """The window takes a few steps, and leaves cells over wherever that is allowed."""
    steps = random.randint(1, _MOST_STEPS[len(recipe.axes)])
    least = sum(axis.pad_op) + 2
    if is_wide:
        least = WIDE + random.randrange(4)
    if recipe.op == "transposed":
        return axis._replace(size=least + steps - 1 + random.randrange(3))
    spare = 0 if is_exact else random.randrange(recipe.ceil_mode and axis.stride > 1, axis.stride)
    extent = arithmetic.dilated(axis.kernel, axis.dilation)
    size = arithmetic.covered(steps + 1, extent, axis.stride) + spare - axis.low - axis.high
    size = arithmetic.ceil_div(size, axis.input_dilation)
    return axis._replace(
        size=size + max(arithmetic.ceil_div(least - size, axis.stride), 0) * axis.stride
    )
