"""Makes a case smaller for as long as it fails in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from convir.frontends.common.writing.recipe import Recipe
from convir.tools.sweep import edits
from convir.tools.sweep.edits import SWITCHES, Edit, edited, on_axes, setting
from convir.tools.sweep.plans.dialect import WrittenCase

_ROUNDS = 3
# Bugs begin at a vector's width, or just past it.
_LADDER = sorted({(1 << power) + more for power in range(12) for more in (0, 1)})

# The less likely a feature is to matter, the earlier it stands.
_DROPS: tuple[Edit, ...] = (
    setting(activation="none"),
    *(setting(**{name: False}) for name in SWITCHES[:6]),
    on_axes(pad_op=(0, 0)),
    setting(dynamic="none"),
    setting(batch=1),
    setting(input_zero_point=0),
    setting(filter_zero_point=0),
    setting(element="f32"),
    setting(layout="channels-first"),
    on_axes(input_dilation=1),
    on_axes(output_padding=0),
    *(setting(**{name: False}) for name in SWITCHES[6:8]),
    edits.ungrouped,
    on_axes(dilation=1),
    on_axes(stride=1),
    edits.unpadded,
)


class Shrinker:
    """With `room`, it stops at so many steps along each axis, and keeps a few channels."""

    def __init__(self, case: WrittenCase, fails: Callable[[WrittenCase], bool], room: int) -> None:
        self.case, self._fails, self._room = case, fails, room

    def shrunk(self) -> WrittenCase:
        for _ in range(_ROUNDS):
            before = self.case
            self._drop_features()
            self._lower_numbers()
            if self.case is before:
                break
        return self.case

    def _try(self, *changes: Edit) -> bool:
        recipe = reduce(lambda own, edit: edit(own), changes, self.case.recipe)
        found = edited(self.case, recipe, self._room)
        if found and self._fails(found):
            self.case = found
        return self.case is found

    def _all_or_halves(self, changes: Sequence[Edit]) -> None:
        changes = [edit for edit in changes if edit(self.case.recipe) != self.case.recipe]
        if changes and not self._try(*changes) and len(changes) > 1:
            self._all_or_halves(changes[: (len(changes) + 1) // 2])
            self._all_or_halves(changes[(len(changes) + 1) // 2 :])

    def _drop_features(self) -> None:
        self._try(setting(flaw=None))
        self._all_or_halves(_DROPS)
        if self.case.recipe.block > 1:
            self._try(setting(layout="channels-last"))
        self._try(setting(groups=1))
        if self._room == 1 and self.case.recipe.op == "transposed":
            self._try(setting(op="conv"))
        self._try(edits.explicit)
        for _ in self.case.recipe.axes[1:]:
            any(self._try(edits.without_axis(at)) for at in range(len(self.case.recipe.axes)))
        if len(axes := self.case.recipe.axes) == 3:
            any(self._try(setting(axes=(axis,))) for axis in axes)

    def _lower_numbers(self) -> None:
        """At once where that works, and then each on its own."""
        numbers = list(self._numbers())
        self._all_or_halves([own.lowered(own.least) for own in numbers])
        for number in numbers:
            passing = number.least
            for value in (own for own in _LADDER if own > number.least):
                if value >= number.of(self.case.recipe) or self._try(number.lowered(value)):
                    break
                passing = value
            failing = number.of(self.case.recipe)
            while failing - passing > 1:
                middle = (passing + failing) // 2
                if self._try(number.lowered(middle)):
                    failing = middle
                else:
                    passing = middle

    def _numbers(self) -> Iterator[_Number]:
        recipe, is_roomy = self.case.recipe, self._room > 1
        axes = range(len(recipe.axes))
        yield from (_Number("size", 1, at) for at in axes)
        yield _Number("batch", 1)
        yield _Number("groups", 2)
        yield _Number("inputs", max(1 + is_roomy, recipe.block))
        if not recipe.is_pool:
            yield _Number("outputs", max(1 + 2 * is_roomy, recipe.block))
        for name in ("output_padding", "low", "high"):
            yield from (_Number(name, 0, at) for at in axes)
        for name in ("input_dilation", "dilation", "stride", "kernel"):
            yield from (_Number(name, 1, at) for at in axes)


class _Number:
    """Of the recipe, or of one of its axes."""

    def __init__(self, name: str, least: int, axis: int | None = None) -> None:
        self._name, self.least, self._axis = name, least, axis

    def of(self, recipe: Recipe) -> int:
        return getattr(recipe if self._axis is None else recipe.axes[self._axis], self._name)

    def lowered(self, value: int) -> Edit:
        fields = {self._name: value}
        edit = setting(**fields) if self._axis is None else on_axes(self._axis, **fields)
        return lambda recipe: edit(recipe) if value < self.of(recipe) else recipe
