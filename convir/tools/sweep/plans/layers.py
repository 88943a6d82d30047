"""The layers of a real model, as cases of a dialect."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from convir._errors import Place, ShapeError, UnsupportedError
from convir.checking.module import Rules, windowed
from convir.frontends.common.writing.recipe import Axis, Recipe
from convir.frontends.common.writing.writer import Allows
from convir.frontends.registry import find_syntax
from convir.readers.protocol import Op
from convir.readers.source import Source, open_source, read_program
from convir.shapes import arithmetic
from convir.shapes.conv import Conv, PaddingMode
from convir.shapes.findings import counted
from convir.shapes.geometry import resolve, with_usual_sizes
from convir.tools.sweep.plans.dialect import Dialect
from convir.tools.sweep.plans.features import FEATURES, features_of, is_within
from convir.tools.sweep.plans.naming import name_of

# For a size that the model leaves open.
_STAND_IN_SIZE = 29
# A filter with more values would make a program's text too long to read.
_LARGEST_CONSTANT = 1 << 14


class Layers(NamedTuple):
    recipes: tuple[Recipe, ...] = ()
    notes: tuple[str, ...] = ()
    """On the layers that are left out."""


def layers_of(model: Source, dialect: Dialect, only: Allows) -> Layers:
    """Each distinct layer once. Raises UnsupportedError if the dialect can say none."""
    module = read_program(open_source(model, find_syntax, "sweep"), find_syntax)
    found: dict[Recipe, None] = {}
    unknown = 0
    for op, reader in windowed(module, Rules(dialect.described, ())):
        conv = reader.read(op).conv
        try:
            found |= {_recipe_of(op, conv): None} if conv else {}
        except ShapeError:
            conv = None
        unknown += conv is None
    said = {layer: next(_sayings(layer, dialect, only), None) for layer in found}
    notes = [f"{counted(unknown, 'layer')} of the model cannot be read"] if unknown else []
    if left := [name_of(layer) for layer, recipe in said.items() if recipe is None]:
        whose = f"{dialect.name!r} cannot say" + " with these features" * bool(only)
        notes.append(f"left out: {counted(len(left), 'layer')} that {whose}, such as {left[0]}")
    if not (recipes := tuple(dict.fromkeys(filter(None, said.values())))):
        reason = "; ".join(["it has no layer to start from", *notes])
        raise UnsupportedError(reason, place=Place(module.file))
    return Layers(recipes, tuple(notes))


def grafted(layer: Recipe, donor: Recipe) -> tuple[Recipe, ...]:
    """The layer's window and channels on a small image, with the rest of the donor."""
    axes = tuple(
        own._replace(
            size=arithmetic.dilated(own.kernel, own.dilation) + other.size,
            pad_op=own.pad_op if layer.has_pad_op else other.pad_op,
        )
        for own, other in zip(layer.axes, donor.axes)
    )
    recipe = donor._replace(
        axes=axes,
        groups=layer.groups,
        inputs=layer.inputs,
        outputs=layer.outputs,
        padding=layer.padding,
        ceil_mode=layer.ceil_mode,
        constant_filter=donor.constant_filter and layer.constant_filter,
    )
    return recipe, _exact(recipe)


def _recipe_of(op: Op, conv: Conv) -> Recipe:
    """Raises ShapeError if the op is wrong, or its window or channels are unknown."""
    labels = conv.input_layout.axes
    stand_ins = [1 if own == "N" else _STAND_IN_SIZE if own.isdigit() else None for own in labels]
    shape = tuple(own or other for own, other in zip(conv.input or (), stand_ins))
    conv = conv._replace(input=shape, result=conv.result if shape == conv.input else None)
    geometry = resolve(with_usual_sizes(conv))
    is_ceil = "ceil" in conv.rounding
    axes = tuple(
        Axis(own.input, own.kernel, own.stride, own.dilation, own.low, own.high)._replace(
            input_dilation=own.input_dilation
        )
        for own in geometry.axes
    )
    if geometry.transposed:
        axes = tuple(
            axis._replace(high=axis.high + extra, output_padding=extra)
            for axis in axes
            for extra in [min(max(axis.low - axis.high, 0), axis.stride - 1)]
        )
    kind = "transposed" if geometry.transposed else "conv"
    if conv.is_pool:
        kind = "avg-pool" if re.search("(?i)avg|average|sum", op.name) else "max-pool"
    groups = geometry.groups * geometry.batch_groups
    element = op.operand_types[0].element
    return Recipe(
        kind,
        axes,
        geometry.batch,
        groups,
        geometry.input_channels // geometry.groups,
        geometry.output_channels // groups,
        groups_batch=geometry.batch_groups > 1,
        ceil_mode=is_ceil and any(axis.stride > 1 for axis in axes),
        element=element if element and element in FEATURES["element"].values else "f32",
        bias=conv.bias is not None,
    )


def _sayings(layer: Recipe, dialect: Dialect, only: Allows) -> Iterator[Recipe]:
    """The layer in each way that the dialect takes, the most faithful first."""
    modes = [
        layer._replace(padding=mode, axes=tuple(a._replace(low=0, high=0) for a in layer.axes))
        for mode in ("SAME", "SAME_LOWER")
        if all(_is_same(axis, mode) for axis in layer.axes) and layer.op != "transposed"
    ]
    if not any(axis.low or axis.high for axis in layer.axes):
        modes.append(layer._replace(padding="VALID"))
    size = prod(axis.kernel for axis in layer.axes) * layer.inputs * layer.output_channels
    is_constant = not layer.is_pool and size <= _LARGEST_CONSTANT
    for element, window, layout, bias, constant in product(
        (layer.element, *map(str, only.get("element", ["f32"]))),
        (layer, *modes, _as_pad_op(layer), _exact(layer), _exact(_as_pad_op(layer))),
        ("channels-first", "channels-last", "mixed"),
        (layer.bias, not layer.bias),
        (is_constant, not is_constant),
    ):
        recipe = window._replace(
            element=element, layout=layout, bias=bias, constant_filter=constant
        )
        if is_within(features_of(recipe), only) and dialect.case(recipe):
            yield recipe


def _is_same(axis: Axis, mode: PaddingMode) -> bool:
    extent = arithmetic.dilated(axis.kernel, axis.dilation)
    return (axis.low, axis.high) == arithmetic.same_padding(axis.size, extent, axis.stride, mode)


def _as_pad_op(layer: Recipe) -> Recipe:
    if layer.op == "transposed":
        return layer
    axes = (
        axis._replace(size=axis.size + sum(sides), low=0, high=0, pad_op=sides)
        for axis in layer.axes
        for sides in [(axis.low, axis.high)]
    )
    return layer._replace(axes=tuple(axes))


def _exact(layer: Recipe) -> Recipe:
    """Without the last cells that no window reads, padding first, as exporters to TOSA do."""

    def trimmed(axis: Axis) -> Axis:
        extent = arithmetic.dilated(axis.kernel, axis.dilation)
        spare = (axis.size + axis.low + axis.high - extent) % axis.stride
        padding = min(spare, max(axis.high, 0))
        return axis._replace(size=axis.size - spare + padding, high=axis.high - padding)

    axes = layer.axes if layer.op == "transposed" else tuple(map(trimmed, layer.axes))
    return layer._replace(axes=axes, ceil_mode=False)
