"""The features of a recipe: their values, and those that cannot occur together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias, get_args

from convir.frontends.common.writing.recipe import Flaw, Recipe
from convir.frontends.common.writing.writer import BOTH, FLOATS, Allows

Choices: TypeAlias = Mapping[str, object]
"""A value for each feature that applies."""

VECTOR_WIDTHS = (4, 8, 16, 32)
WIDE = 33
"""A row of so many cells has a second tile in any kernel."""

_POOLS = ("max-pool", "avg-pool")
_MODES = ("same", "same-lower", "valid")


@dataclass(frozen=True)
class Feature:
    values: tuple[object, ...]
    of: Callable[[Recipe], object]
    """None if it does not apply."""
    usual: int = 1
    """A form allows so many of the values, from the first on, unless it says otherwise."""
    has_plain: bool = True
    """The first value is the feature's absence."""
    always: bool = True
    """Every recipe has a value."""

    def is_plain(self, value: object) -> bool:
        return self.has_plain and value == self.values[0]


def _sameness(numbers: Iterable[int]) -> str:
    distinct = set(numbers)
    return "1" if distinct == {1} else "equal" if len(distinct) == 1 else "unequal"


def _per_axis(quantity: str) -> Feature:
    def of(recipe: Recipe) -> str:
        return _sameness(getattr(axis, quantity) for axis in recipe.axes)

    return Feature(("1", "equal", "unequal"), of, usual=3)


def _groups(recipe: Recipe) -> str:
    if recipe.groups == 1 or recipe.groups_batch:
        return "none" if recipe.groups == 1 else "batch"
    if recipe.inputs > 1:
        return "grouped"
    return "depthwise" if recipe.outputs == 1 else "multiplier"


def _padding(recipe: Recipe) -> str:
    if recipe.padding != "EXPLICIT":
        return recipe.padding.lower().replace("_", "-")
    sides = [(axis.low, axis.high) for axis in recipe.axes]
    if min(map(min, sides)) < 0:
        return "negative"
    if any(low != high for low, high in sides):
        return "uneven"
    return "even" if any(map(any, sides)) else "none"


def _nearest_width(channels: int) -> int:
    return min(VECTOR_WIDTHS, key=lambda width: max(width / channels, channels / width))


def _around(channels: int) -> object:
    return "few" if channels < 3 else _nearest_width(channels)


def _output_channels(recipe: Recipe) -> object:
    is_tied = recipe.is_pool or _groups(recipe) in ("depthwise", "multiplier")
    return None if is_tied else _around(recipe.output_channels)


def _counts_padding(recipe: Recipe) -> bool | None:
    """Either way is a feature of a padded average, and neither is one of another op."""
    is_padded = _padding(recipe) not in ("none", "valid")
    return (
        recipe.count_padding
        if recipe.count_padding or (recipe.op == "avg-pool" and is_padded)
        else None
    )


def _tail(recipe: Recipe) -> str | None:
    channels = recipe.input_channels
    gap = channels - _nearest_width(channels)
    return None if channels < 3 else "exact" if not gap else "over" if gap > 0 else "under"


FEATURES: Mapping[str, Feature] = {
    "op": Feature(("conv", "transposed", *_POOLS), lambda r: r.op, has_plain=False),
    "rank": Feature((2, 1, 3), lambda r: len(r.axes), 3, has_plain=False),
    "groups": Feature(("none", "grouped", "depthwise", "multiplier", "batch"), _groups),
    "element": Feature((*FLOATS, "i8", "ui8", "i16", "i32"), lambda r: r.element, has_plain=False),
    "layout": Feature(
        ("channels-first", "channels-last", "mixed", "blocked"), lambda r: r.layout, has_plain=False
    ),
    "block": Feature(VECTOR_WIDTHS, lambda r: r.block if r.block > 1 else None, 4, False, False),
    "kernel": _per_axis("kernel"),
    "stride": _per_axis("stride"),
    "dilation": _per_axis("dilation"),
    "padding": Feature(("none", "even", "uneven", *_MODES, "negative"), _padding, 3),
    "output-padding": Feature(BOTH, lambda r: any(axis.output_padding for axis in r.axes)),
    "ceil-mode": Feature(BOTH, lambda r: r.ceil_mode),
    "count-padding": Feature(BOTH, _counts_padding, has_plain=False, always=False),
    "input-dilation": Feature(BOTH, lambda r: any(axis.input_dilation > 1 for axis in r.axes)),
    "reversed": Feature(BOTH, lambda r: r.reversed),
    "batch": Feature(BOTH, lambda r: r.batch > 1, 2),
    "wide": Feature(BOTH, lambda r: r.axes[-1].size >= WIDE, 2, has_plain=False),
    "input-channels": Feature(
        ("few", *VECTOR_WIDTHS), lambda r: _around(r.input_channels), 5, False
    ),
    "output-channels": Feature(("few", *VECTOR_WIDTHS), _output_channels, 5, False, False),
    "channel-tail": Feature(("exact", "under", "over"), _tail, 3, False, False),
    "input-zero-point": Feature(BOTH, lambda r: r.input_zero_point != 0),
    "filter-zero-point": Feature(BOTH, lambda r: r.filter_zero_point != 0),
    "constant-filter": Feature(BOTH, lambda r: r.constant_filter, 2, has_plain=False),
    "dynamic": Feature(("none", "batch", "spatial", "all"), lambda r: r.dynamic),
    "pad-op": Feature(BOTH, lambda r: r.has_pad_op),
    "bias": Feature(BOTH, lambda r: r.bias, 2),
    "scale": Feature(BOTH, lambda r: r.scale),
    "residual": Feature(BOTH, lambda r: r.residual),
    "requantize": Feature(BOTH, lambda r: r.requantize),
    "activation": Feature(("none", "relu", "relu6"), lambda r: r.activation),
    "flaw": Feature(("none", *get_args(Flaw)), lambda r: r.flaw or "none", 8),
}


def _has(name: str) -> Allows:
    """Every value but the plain one."""
    return {name: FEATURES[name].values[FEATURES[name].has_plain :]}


def _any(*names: str) -> Allows:
    return {name: values for own in names for name, values in _has(own).items()}


_ON = (True,)
_UNEQUAL: Allows = dict.fromkeys(("kernel", "stride", "dilation"), ("unequal",))

# No value on the left goes with one on the right.
_CONFLICTS: tuple[tuple[Allows, Allows], ...] = (
    (
        {"op": _POOLS},
        {
            **_any("groups", "output-channels", "bias", "filter-zero-point", "requantize"),
            **_any("reversed", "input-dilation", "output-padding"),
            "constant-filter": _ON,
            "kernel": ("1",),
            "flaw": ("channels", "groups", "bias-size"),
        },
    ),
    ({"op": ("conv", "transposed")}, _any("ceil-mode", "count-padding")),
    ({"op": ("conv",)}, _has("output-padding")),
    (
        {"op": ("transposed",)},
        {"input-dilation": _ON, "groups": ("batch",), "flaw": ("window-size", "groups")},
    ),
    ({"op": ("max-pool",)}, _has("count-padding")),
    ({"rank": (1,)}, _UNEQUAL),
    ({"groups": ("depthwise", "multiplier")}, _has("output-channels")),
    ({"groups": ("none", "depthwise")}, {"flaw": ("groups",)}),
    ({"input-channels": ("few",)}, _has("channel-tail")),
    ({"element": FLOATS}, _any("input-zero-point", "filter-zero-point", "requantize")),
    ({"layout": ("channels-first", "channels-last", "mixed")}, _has("block")),
    (
        {"layout": ("blocked",)},
        {
            "input-channels": ("few",),
            "output-channels": ("few",),
            "channel-tail": ("under", "over"),
        },
    ),
    ({"kernel": ("1",)}, _any("dilation", "reversed")),
    ({"stride": ("1",)}, _any("output-padding", "ceil-mode")),
    ({"padding": _MODES}, _any("output-padding", "ceil-mode")),
    ({"padding": ("none", "valid")}, _has("count-padding")),
    ({"padding": ("same", "same-lower")}, {"flaw": ("window-size",)}),
    ({"bias": (False,)}, {"flaw": ("bias-size",)}),
    # An unknown size would hide the flaw from a compiler.
    (_has("dynamic"), _has("flaw")),
)


def _pairs(allowed: Allows) -> list[tuple[str, object]]:
    return [(name, value) for name, values in allowed.items() for value in values]


_EXCLUDED = [pair for one, other in _CONFLICTS for pair in product(_pairs(one), _pairs(other))]
# A plan gives groups more channels, but shrinking may leave two.
_UNPLANNED = product(
    _pairs({"groups": FEATURES["groups"].values[1:4]}), [("input-channels", "few")]
)
CONFLICTS = (*_EXCLUDED, *_UNPLANNED)


def features_of(recipe: Recipe) -> Choices:
    found = {name: feature.of(recipe) for name, feature in FEATURES.items()}
    return {name: value for name, value in found.items() if value is not None}


def with_usual(allows: Allows) -> Allows:
    """With a row for every feature."""
    assert allows.keys() <= FEATURES.keys(), "a form names only features"
    return {name: allows.get(name, own.values[: own.usual]) for name, own in FEATURES.items()}


def is_within(choices: Choices, allowed: Allows) -> bool:
    return all(value in allowed.get(name, (value,)) for name, value in choices.items())


def has_conflict(choices: Choices) -> bool:
    pairs = set(choices.items())
    return any(one in pairs and other in pairs for one, other in _EXCLUDED)
