"""Changes one thing in a case, and whatever else must change with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from convir.frontends.common.writing.recipe import Axis, Recipe
from convir.shapes import arithmetic
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.plans.features import FEATURES, features_of

Edit: TypeAlias = Callable[[Recipe], Recipe]

ROOMY = 3
"""With so many steps along each axis, a window shows its stride and both borders."""

SWITCHES = (
    *("residual", "scale", "bias", "requantize", "constant_filter", "reversed"),
    *("count_padding", "ceil_mode", "input_zero_point", "filter_zero_point"),
)
# What a dialect may tie to the op, its rank or its element.
_TIED = ("layout", "constant-filter", "bias", "count-padding", "requantize", "dynamic")
_COUNTS = (*range(1, 19), 20, 24, 31, 32, 33, 34, 40, 48, 63, 64, 65, 128)


def edited(case: WrittenCase, recipe: Recipe, steps: int = ROOMY) -> WrittenCase | None:
    """The nearest case that the dialect can say, if it is another. Its axes grow until the window
    takes `steps`, or as many as it took before."""
    old, dialect, recipe = case.recipe, case.dialect, _consistent(recipe)
    steps = min(steps, *(steps_of(old, axis) for axis in old.axes))
    variants = [recipe]
    if _kind(recipe) != _kind(old):
        variants += (_within(recipe, form.allows) for form in dialect.forms)
    for own, is_exact in product(dict.fromkeys(variants), (False, True)):
        own = own._replace(axes=tuple(_grown(own, axis, steps, is_exact) for axis in own.axes))
        if own == old:
            return None
        if found := dialect.case(own):
            return found
    return None


def setting(**fields: Any) -> Edit:
    return lambda recipe: recipe._replace(**fields)


def on_axes(at: int | None = None, **fields: Any) -> Edit:
    """On one axis, or on all."""
    return lambda recipe: _each_axis(recipe, lambda _: fields, at)


def explicit(recipe: Recipe) -> Recipe:
    """With the amounts of a padding mode written out."""
    axes = (
        axis._replace(low=low, high=high)
        for axis in recipe.axes
        for low, high in [sides_of(recipe, axis)]
    )
    return recipe._replace(padding="EXPLICIT", axes=tuple(axes))


def unpadded(recipe: Recipe) -> Recipe:
    return on_axes(low=0, high=0)(explicit(recipe))


def ungrouped(recipe: Recipe) -> Recipe:
    """With as many channels as before."""
    return recipe._replace(groups=1, inputs=recipe.input_channels, outputs=recipe.output_channels)


def without_axis(at: int) -> Edit:
    def edit(recipe: Recipe) -> Recipe:
        kept = tuple(axis for own, axis in enumerate(recipe.axes) if own != at)
        return recipe._replace(axes=kept or recipe.axes)

    return edit


def sides_of(recipe: Recipe, axis: Axis) -> tuple[int, int]:
    if not recipe.padding.startswith("SAME"):
        return axis.low, axis.high
    extent = arithmetic.dilated(axis.kernel, axis.dilation)
    if recipe.op == "transposed":
        return arithmetic.split_padding(max(extent - axis.stride, 0), recipe.padding == "SAME")
    size = arithmetic.dilated(axis.size, axis.input_dilation)
    return arithmetic.same_padding(size, extent, axis.stride, recipe.padding)


def steps_of(recipe: Recipe, axis: Axis) -> int:
    """How many whole windows there are."""
    if recipe.op != "transposed":
        return _travel(recipe, axis) // axis.stride + 1
    extent = arithmetic.dilated(axis.kernel, axis.dilation)
    return min(axis.size, arithmetic.covered(axis.size, extent, axis.stride) - axis.low - axis.high)


def spare_of(recipe: Recipe, axis: Axis) -> int:
    """How many cells are left after the last whole window."""
    return 0 if recipe.op == "transposed" else _travel(recipe, axis) % axis.stride


def _travel(recipe: Recipe, axis: Axis) -> int:
    size = arithmetic.dilated(axis.size, axis.input_dilation)
    if recipe.padding.startswith("SAME"):
        return size - 1
    return size + axis.low + axis.high - arithmetic.dilated(axis.kernel, axis.dilation)


def _each_axis(
    recipe: Recipe, fields: Callable[[Axis], Mapping[str, Any]], at: int | None = None
) -> Recipe:
    """Each axis keeps the cells that its windows leave over, on which rounding depends."""
    axes = tuple(
        _leaving(recipe, axis._replace(**fields(axis)), spare_of(recipe, axis))
        if at in (None, own)
        else axis
        for own, axis in enumerate(recipe.axes)
    )
    return recipe._replace(axes=axes)


def _leaving(recipe: Recipe, axis: Axis, spare: int) -> Axis:
    grown = (axis._replace(size=axis.size + more) for more in range(axis.stride))
    return next((own for own in grown if spare_of(recipe, own) == min(spare, own.stride - 1)), axis)


def _grown(recipe: Recipe, axis: Axis, steps: int, is_exact: bool) -> Axis:
    axis = _leaving(recipe, axis, 0) if is_exact else axis
    while steps_of(recipe, axis) < steps or axis.size <= sum(axis.pad_op):
        axis = axis._replace(size=axis.size + (1 if recipe.op == "transposed" else axis.stride))
    return axis


def _kind(recipe: Recipe) -> object:
    return recipe.op, len(recipe.axes), recipe.element, recipe.groups > 1, recipe.inputs > 1


def _within(recipe: Recipe, allows: Mapping[str, Iterable[object]]) -> Recipe:
    found = features_of(recipe)
    misfits = (name for name in _TIED if name in found and found[name] not in allows[name])
    fields: dict[str, Any] = {name.replace("-", "_"): next(iter(allows[name])) for name in misfits}
    return _consistent(recipe._replace(**fields))


def _consistent(recipe: Recipe) -> Recipe:
    """Without the features that have lost what they need."""
    is_explicit, is_transposed = recipe.padding == "EXPLICIT", recipe.op == "transposed"

    def fields(axis: Axis) -> Mapping[str, int]:
        return {
            "dilation": axis.dilation if axis.kernel > 1 else 1,
            "low": axis.low * is_explicit,
            "high": axis.high * is_explicit,
            "output_padding": min(axis.output_padding, axis.stride - 1)
            * (is_transposed and is_explicit),
            "input_dilation": axis.input_dilation if recipe.op == "conv" else 1,
        }

    axes = tuple(axis._replace(**fields(axis)) for axis in recipe.axes)
    has_filter, is_integer = not recipe.is_pool, not recipe.is_float
    recipe = recipe if has_filter else ungrouped(recipe)
    is_padded = recipe.padding.startswith("SAME") or any(axis.low or axis.high for axis in axes)
    is_strided = any(axis.stride > 1 for axis in axes)
    return recipe._replace(
        axes=axes,
        outputs=recipe.outputs if has_filter else recipe.inputs,
        groups_batch=recipe.groups_batch and recipe.groups > 1 and recipe.op == "conv",
        ceil_mode=recipe.ceil_mode and recipe.is_pool and is_strided and is_explicit,
        count_padding=recipe.count_padding and recipe.op == "avg-pool" and is_padded,
        reversed=recipe.reversed and has_filter and any(axis.kernel > 1 for axis in axes),
        block=max(recipe.block, 4) if recipe.layout == "blocked" else 1,
        input_zero_point=_moved(recipe.input_zero_point * is_integer, recipe),
        filter_zero_point=_moved(recipe.filter_zero_point * (is_integer and has_filter), recipe),
        constant_filter=recipe.constant_filter and has_filter,
        bias=recipe.bias and has_filter,
        requantize=recipe.requantize and is_integer and has_filter,
        dynamic="none" if recipe.flaw else recipe.dynamic,
    )


def _moved(zero_point: int, recipe: Recipe) -> int:
    """Near the middle of the element's range, which may have been another's."""
    return zero_point and (zero_point + 64) % 128 - 64 + 128 * (recipe.element == "ui8")


def _nearest_first(numbers: Iterable[int], to: int) -> list[int]:
    return sorted(numbers, key=lambda number: abs(number - to))


def _ops(recipe: Recipe) -> Iterator[Recipe]:
    windowed = _each_axis(recipe, lambda axis: {"kernel": max(axis.kernel, axis.high + 1, 2)})
    windowed = _each_axis(windowed, lambda axis: {"kernel": max(axis.kernel, axis.low + 1)})
    wider = _each_axis(windowed, lambda axis: {"kernel": max(axis.kernel, 2 * axis.high)})
    planar = windowed._replace(axes=(windowed.axes * 2)[-2:])
    for own, op in product((recipe, windowed, wider, planar), FEATURES["op"].values):
        yield setting(op=op)(own)


def _ranks(recipe: Recipe) -> Iterator[Recipe]:
    axes = recipe.axes
    yield from (without_axis(at)(recipe) for at in range(len(axes)))
    yield from (recipe._replace(axes=(axis,)) for axis in axes)
    for count in range(1, 4 - len(axes)):
        yield recipe._replace(axes=(Axis(ROOMY + count),) * count + axes)
        yield recipe._replace(axes=axes[:1] * count + axes)


def _turned(recipe: Recipe) -> Iterator[Recipe]:
    """With each axis in another place."""
    axes = recipe.axes if len(recipe.axes) > 1 else (*recipe.axes, Axis(ROOMY))
    return (recipe._replace(axes=axes[at:] + axes[:at]) for at in range(len(axes)))


def _channels(recipe: Recipe) -> Iterator[Recipe]:
    yield ungrouped(recipe)
    inputs, outputs = recipe.input_channels, recipe.output_channels
    for step in range(len(_COUNTS)):
        for name in ("inputs", "outputs", "groups"):
            count = _nearest_first(_COUNTS, getattr(recipe, name))[step]
            yield setting(**{name: count})(recipe)
            if name == "groups" and inputs % count == 0:
                each = max(outputs // count, 1)
                yield recipe._replace(groups=count, inputs=inputs // count, outputs=each)
    yield recipe._replace(inputs=1, outputs=1)
    yield recipe._replace(groups_batch=not recipe.groups_batch)


def _per_axis(name: str, values: Iterable[Any]) -> Callable[[Recipe], Iterator[Recipe]]:
    def edits(recipe: Recipe) -> Iterator[Recipe]:
        for value, at in product(values, (None, *range(len(recipe.axes)))):
            yield on_axes(at, **{name: value})(recipe)

    return edits


def _paddings(recipe: Recipe) -> Iterator[Recipe]:
    written = explicit(recipe)
    yield written
    yield _each_axis(written, lambda axis: dict.fromkeys(("low", "high"), max(axis.low, axis.high)))
    yield unpadded(recipe)
    yield _each_axis(written, lambda axis: {"low": axis.high, "high": axis.low})
    for low, high in sorted(product(range(4), repeat=2), key=sum):
        for at in (None, *range(len(recipe.axes))):
            yield on_axes(at, low=low, high=high)(written)
    # A mode pads only for a longer kernel, and unevenly for an even one.
    for kernel, mode in product((0, 2, 3), ("SAME", "SAME_LOWER", "VALID")):
        yield setting(padding=mode)(on_axes(kernel=kernel)(recipe) if kernel else recipe)


def _sizes(recipe: Recipe) -> Iterator[Recipe]:
    for step, (at, axis) in product(range(len(_COUNTS)), enumerate(recipe.axes)):
        axis = axis._replace(size=_nearest_first(_COUNTS, axis.size)[step])
        yield recipe._replace(axes=(*recipe.axes[:at], axis, *recipe.axes[at + 1 :]))
    yield _each_axis(recipe._replace(axes=recipe.axes[-1:] * len(recipe.axes)), lambda _: {})


def _flaws(recipe: Recipe) -> Iterator[Recipe]:
    yield recipe._replace(flaw=None)
    for flaw in FEATURES["flaw"].values[1:]:
        own = setting(flaw=flaw, bias=recipe.bias or flaw == "bias-size")(recipe)
        yield own
        if recipe.op != "conv" or flaw == "groups":
            yield own._replace(op="conv", groups=max(recipe.groups, 1 + (flaw == "groups")))


def _values(name: str, values: Iterable[object]) -> Callable[[Recipe], Iterator[Recipe]]:
    return lambda recipe: (setting(**{name: value})(recipe) for value in values)


def _switch(name: str) -> Callable[[Recipe], Iterator[Recipe]]:
    return _values(name, (0, 5) if name.endswith("point") else (False, True))


CHANGES: Mapping[str, Callable[[Recipe], Iterable[Recipe]]] = {
    "op": _ops,
    "rank": _ranks,
    "channels": _channels,
    "padding": _paddings,
    "size": _sizes,
    "flaw": _flaws,
    "axes": _turned,
    "kernel": _per_axis("kernel", (2, 3, 1, 4, 5, 6, 7)),
    "stride": _per_axis("stride", range(1, 6)),
    "dilation": _per_axis("dilation", range(1, 5)),
    "output_padding": _per_axis("output_padding", range(3)),
    "input_dilation": _per_axis("input_dilation", range(1, 4)),
    "pad_op": _per_axis("pad_op", ((0, 0), (1, 1), (0, 1), (1, 0))),
    "batch": _values("batch", range(1, 5)),
    **{
        name: _values(name, FEATURES[name].values)
        for name in ("element", "layout", "block", "dynamic", "activation")
    },
    **{name: _switch(name) for name in SWITCHES},
}
"""By what they change, the recipes around one. The nearest come first."""
