"""What a trigger can say of a case."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from convir.frontends.common.writing.recipe import Axis, Recipe
from convir.shapes import arithmetic
from convir.shapes.findings import show_choices
from convir.tools.sweep.edits import explicit, spare_of, steps_of
from convir.tools.sweep.plans.dialect import WrittenCase

Facts: TypeAlias = Mapping[str, Any]
"""By the name of each quantity, its value in one case. None if it has none."""

_INVALID = "an invalid program"
_ENDLESS = 1 << 30
# No mistake needs so large an image merely to be seen.
_TILES = (16, 32, 64)
_DIVISORS = (2, 3, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Quantity:
    """A number if it has a `least`, a choice if it has `words`, and otherwise a yes or a no."""

    name: str
    changes: tuple[str, ...]
    """The edits that move it."""
    of: Callable[[Recipe], Any]
    least: int | None = None
    words: Mapping[Any, str] | None = None
    """For a value or a set of them, where that is not its own name."""
    absent: str = ""
    """The words for a no, or for the least number."""
    cost: float = 0.0
    """How much less likely than others it is to be what a bug depends on."""


class Condition(NamedTuple):
    quantity: str
    values: Container[Any]
    text: str
    cost: float
    is_negated: bool = False
    is_incidental: bool = False
    """It speaks of an absence or of the image, on which a bug's being seen may depend."""

    def holds(self, facts: Facts) -> bool:
        value = facts[self.quantity]
        return value is not None and (value in self.values) != self.is_negated


class Trigger(NamedTuple):
    conditions: tuple[Condition, ...]
    remark: str = ""
    either: tuple[Trigger, ...] = ()
    """If there are any, one of these must hold as well."""

    def covers(self, facts: Facts) -> bool:
        is_met = not self.either or any(own.covers(facts) for own in self.either)
        return is_met and all(own.holds(facts) for own in self.conditions)

    @property
    def ways(self) -> list[Trigger]:
        """It covers what one of these does, none of which has alternatives."""
        ways = [Trigger(self.conditions + own.conditions) for own in self.either]
        return ways or [Trigger(self.conditions)]

    def without(self, condition: Condition) -> Trigger:
        return self._replace(conditions=tuple(own for own in self.conditions if own != condition))

    def __str__(self) -> str:
        order = list(QUANTITIES)
        conditions = sorted(self.conditions, key=lambda own: order.index(own.quantity))
        texts = [own.text for own in conditions]
        ways = (
            f"({own})" if re.search(" (and|or) ", own) else own for own in map(str, self.either)
        )
        texts += filter(None, [" or ".join(ways)])
        texts = [f"({own})" if " or " in own and len(texts) > 1 else own for own in texts]
        return ", ".join(filter(None, (" and ".join(texts), self.remark))) or "every case"


def _most(of: Callable[[Axis], int]) -> Callable[[Recipe], int]:
    return lambda recipe: max(map(of, recipe.axes))


def _some(
    name: str, changes: str, of: Callable[[Axis], bool], absent: str, cost: float = 0.4
) -> Quantity:
    def holds(recipe: Recipe) -> bool:
        return any(map(of, recipe.axes))

    return Quantity(name, tuple(changes.split()), holds, absent=absent, cost=cost)


def _window(name: str, of: Callable[[Axis], int], least: int, absent: str = "") -> list[Quantity]:
    """A number of the window: its largest value, that on each axis, and whether they differ."""

    def along(at: int) -> Callable[[Recipe], int | None]:
        return lambda recipe: of(recipe.axes[at]) if len(recipe.axes) >= -at else None

    def differs(recipe: Recipe) -> bool:
        return len({*map(of, recipe.axes)}) > 1

    changes = ("axes", name)
    return [
        Quantity(name, (name,), _most(of), least, absent=absent),
        *(
            Quantity(f"{name} in {noun}", changes, along(at), least, cost=0.8)
            for at, noun in ((-3, "depth"), (-2, "height"), (-1, "width"))
        ),
        Quantity(f"{name} differs between axes", (name,), differs, cost=0.6),
    ]


def _switch(field: str, name: str, absent: str = "", cost: float = 0) -> Quantity:
    return Quantity(
        name, (field,), lambda r: bool(getattr(r, field)), absent=absent or f"no {name}", cost=cost
    )


def _choice(field: str, words: Mapping[Any, str], name: str = "", cost: float = 0.0) -> Quantity:
    return Quantity(name or field, (field,), lambda r: getattr(r, field), words=words, cost=cost)


def _channels(name: str, of: Callable[[Recipe], int | None], cost: float) -> Quantity:
    return Quantity(name, ("channels",), of, 1, cost=cost)


def _image(name: str, of: Callable[[Recipe], int | None], cost: float) -> Quantity:
    return Quantity(name, ("axes", "size"), of, 3, cost=cost)


def _is_depthwise(recipe: Recipe) -> bool:
    return recipe.groups > 1 and recipe.inputs == 1 and not recipe.groups_batch


def _output_width(recipe: Recipe) -> int:
    axis = recipe.axes[-1]
    if recipe.op != "transposed":
        return steps_of(recipe, axis)
    covered = arithmetic.covered(
        axis.size, arithmetic.dilated(axis.kernel, axis.dilation), axis.stride
    )
    return covered - axis.low - axis.high + axis.output_padding


_FLAWS = {
    "result-size": "a wrong declared result size",
    "window-size": "a window larger than the padded input",
    "channels": "input channels that do not match the filter",
    "groups": "output channels that the groups do not divide",
    "bias-size": "a bias of the wrong size",
    "zero-stride": "a stride of 0",
    "zero-dilation": "a dilation of 0",
}
_OPS = {
    "conv": "forward convolution",
    "transposed": "transposed convolution",
    "max-pool": "max pool",
    "avg-pool": "average pool",
    frozenset(("conv", "transposed")): "convolution",
    frozenset(("max-pool", "avg-pool")): "pool",
    frozenset(("conv", "max-pool", "avg-pool")): "not transposed",
}
_MODES = {"EXPLICIT": "explicit padding"} | {
    mode: f"{mode} padding" for mode in ("SAME", "SAME_LOWER", "VALID")
}
_LAYOUTS = {own: f"{own} layout" for own in ("channels-first", "channels-last", "mixed", "blocked")}
_DYNAMIC = {
    "none": "static sizes",
    "batch": "dynamic batch",
    "spatial": "dynamic image",
    "all": "dynamic batch and image",
    frozenset(("batch", "all")): "dynamic batch",
    frozenset(("spatial", "all")): "dynamic image",
    frozenset(("batch", "spatial", "all")): "dynamic sizes",
}
_ACTIVATIONS = {frozenset(("relu", "relu6")): "activation"}

# In the order in which a trigger names them.
_QUANTITIES = (
    Quantity(_INVALID, ("flaw",), lambda r: r.flaw is not None),
    _choice("flaw", _FLAWS, cost=0.1),
    _choice("op", _OPS, cost=0.2),
    Quantity("rank", ("rank",), lambda r: len(r.axes), words={1: "1-D", 2: "2-D", 3: "3-D"}),
    _choice("element", {}, cost=0.1),
    _choice("layout", _LAYOUTS, cost=0.1),
    Quantity("block", ("block",), lambda r: r.block if r.block > 1 else None, 1, cost=1),
    Quantity("depthwise", ("channels",), _is_depthwise, absent="not depthwise", cost=0.2),
    _channels("groups", lambda r: r.groups, 0),
    Quantity("batch groups", ("channels",), lambda r: r.groups_batch, cost=0.2),
    *_window("kernel", lambda axis: axis.kernel, 1),
    _some("even kernel", "kernel", lambda axis: axis.kernel % 2 == 0, "odd kernel", 1),
    *_window("stride", lambda axis: axis.stride, 1),
    *_window("dilation", lambda axis: axis.dilation, 1),
    _some("stride > kernel", "stride kernel", lambda axis: axis.stride > axis.kernel, "", 0.8),
    _some("stride < kernel", "stride kernel", lambda axis: axis.stride < axis.kernel, "", 1.5),
    _some("stride ≠ dilation", "stride dilation", lambda a: a.stride != a.dilation, "", 1.5),
    _choice("padding", _MODES, "padding mode", 0.3),
    *_window("padding", lambda axis: max(axis.low, axis.high), 0, "no padding"),
    _some("uneven padding", "padding", lambda axis: axis.low != axis.high, "even padding", 0.1),
    _some("padding before > 0", "padding", lambda axis: axis.low > 0, "", 0.7),
    _some("padding after > 0", "padding", lambda axis: axis.high > 0, "", 0.7),
    _some("more padding before than after", "padding", lambda a: a.low > a.high, "", 0.8),
    _some("more padding after than before", "padding", lambda a: a.low < a.high, "", 0.8),
    _some("negative padding", "padding", lambda axis: min(axis.low, axis.high) < 0, "", 0),
    _some(
        "padding > kernel / 2", "padding kernel", lambda a: 2 * max(a.low, a.high) > a.kernel, "", 1
    ),
    Quantity("output padding", ("output_padding",), _most(lambda axis: axis.output_padding), 0),
    Quantity("input dilation", ("input_dilation",), _most(lambda axis: axis.input_dilation), 1),
    _switch("ceil_mode", "ceil_mode", cost=-0.1),
    _switch("count_padding", "padding counted in the average", "padding left out of the average"),
    _switch("reversed", "reversed window"),
    Quantity("batch", ("batch",), lambda r: r.batch, 1),
    _channels("input channels", lambda r: r.input_channels, 0.3),
    _channels("output channels", lambda r: r.output_channels, 0.4),
    _channels("input channels per group", lambda r: r.inputs, 0.6),
    _channels("output channels per group", lambda r: r.outputs, 0.7),
    Quantity(
        "input channels ≠ output channels",
        ("channels",),
        lambda r: r.input_channels != r.output_channels,
        absent="input channels = output channels",
        cost=1.5,
    ),
    _image("input width", lambda r: r.axes[-1].size, 1.5),
    _image("input height", lambda r: r.axes[-2].size if len(r.axes) > 1 else None, 1.6),
    _image("input size", _most(lambda axis: axis.size), 1.7),
    _image("output width", _output_width, 1.8),
    Quantity("height ≠ width", ("size",), lambda r: len({a.size for a in r.axes}) > 1, cost=2),
    Quantity(
        "cells left after the last window",
        ("size",),
        lambda r: any(spare_of(r, axis) for axis in r.axes),
        cost=1.5,
    ),
    _switch("input_zero_point", "input zero point"),
    _switch("filter_zero_point", "filter zero point"),
    _switch("constant_filter", "constant filter", "variable filter"),
    _choice("dynamic", _DYNAMIC),
    Quantity("a pad op before it", ("pad_op",), lambda r: r.has_pad_op, absent="no pad op"),
    *(_switch(name, name) for name in ("bias", "scale", "residual")),
    _switch("requantize", "requantised result", "result not requantised"),
    _choice("activation", _ACTIVATIONS),
)
QUANTITIES: Mapping[str, Quantity] = {own.name: own for own in _QUANTITIES}


def facts_of(case: WrittenCase) -> Facts:
    """Of the program as the compiler sees it, with the numbers that a flaw has changed."""
    recipe = case.recipe
    kernels = zip(explicit(recipe).axes, case.conv.kernel_sizes)
    axes = tuple(axis._replace(kernel=kernel or axis.kernel) for axis, kernel in kernels)
    facts = {name: own.of(recipe._replace(axes=axes)) for name, own in QUANTITIES.items()}
    if case.dialect.target.folds_output_padding:
        facts["uneven padding"] = any(own.low != own.high - own.output_padding for own in axes)
    facts["input channels"] += recipe.flaw == "channels"
    facts["output channels"] += recipe.flaw == "groups"
    return facts


def conditions_of(cases: Sequence[Facts]) -> list[Condition]:
    """All that hold in every one of these cases."""
    found: list[Condition] = []
    for name, quantity in QUANTITIES.items():
        seen = {facts[name] for facts in cases}
        is_hasty = name == _INVALID and len({facts["flaw"] for facts in cases}) < 3
        # An activation hides many a wrong value, which does not make its absence a trigger.
        if None in seen or is_hasty or (name == "activation" and "none" in seen):
            continue
        if quantity.words is not None:
            found.append(_of_choice(quantity, seen))
        elif quantity.least is not None:
            found += _of_number(quantity, quantity.least, seen)
        elif seen == {True} or (seen == {False} and quantity.absent):
            is_on = True in seen
            text, cost = (name, 1) if is_on else (quantity.absent, 2)
            is_incidental = not is_on or "size" in quantity.changes
            found.append(
                Condition(name, frozenset(seen), text, cost + quantity.cost, False, is_incidental)
            )
    return found


def _of_choice(quantity: Quantity, seen: Collection[Any]) -> Condition:
    name, words, values = quantity.name, quantity.words or {}, frozenset(seen)
    text = words.get(values) or show_choices(sorted(str(words.get(own, own)) for own in seen))
    text, is_plain = "invalid by " * (name == "flaw") + text, "none" in seen
    return Condition(name, values, text, 1 + is_plain + quantity.cost, False, is_plain)


def _of_number(quantity: Quantity, least: int, seen: Collection[int]) -> Iterator[Condition]:
    name, low, high = quantity.name, min(seen), max(seen)
    is_size = "size" in quantity.changes

    def condition(
        values: Container[int], text: str, cost: float, is_negated: bool = False
    ) -> Condition:
        is_incidental = is_size or (least in values and not is_negated and "kernel" not in name)
        return Condition(name, values, text, cost + quantity.cost, is_negated, is_incidental)

    for limit in range(least, low):
        cost = 1 if limit == least else 2 if limit in _DIVISORS else 2.2
        own = condition(range(limit + 1, _ENDLESS), f"{name} > {limit}", cost)
        is_tile = is_size and limit in _TILES
        yield own._replace(cost=own.cost - 1, is_incidental=False) if is_tile else own
    for limit in _limits_above(high):
        yield condition(range(-_ENDLESS, limit), f"{name} < {limit}", 3)
    if high == least == low:
        yield condition(range(least, least + 1), quantity.absent or f"{name} = {least}", 2)
    elif len(seen) <= 2 and low > least:
        text = f"{name} = {show_choices(sorted(seen))}"
        yield condition(frozenset(seen), text, 1 + 1.5 * len(seen))
    if not (is_size or "channels" in quantity.changes):
        return
    for divisor in _DIVISORS:
        is_multiple = {own % divisor == 0 for own in seen}
        if len(is_multiple) == 1:
            is_negated = False in is_multiple
            text = f"{name} {'not ' * is_negated}a multiple of {divisor}"
            cost = 2.3 + (divisor == 3)
            yield condition(range(0, _ENDLESS, divisor), text, cost, is_negated)


def _limits_above(number: int) -> Iterable[int]:
    return sorted({*range(number + 1, number + 9), *(own for own in _DIVISORS if own > number)})
