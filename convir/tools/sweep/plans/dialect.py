"""Which recipes a dialect can say, and the case that it makes of each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from convir._errors import UnsupportedError
from convir.checking.source import check
from convir.dialect.constants import Array
from convir.frontends.common.reading import Described
from convir.frontends.common.writing.draft import Draft
from convir.frontends.common.writing.recipe import Recipe, conv_of
from convir.frontends.common.writing.writer import Form, Target
from convir.frontends.registry import every, folder_module
from convir.shapes.conv import Conv
from convir.shapes.findings import show_choices
from convir.shapes.geometry import AxisGeometry, resolve
from convir.shapes.rules import judge
from convir.tools.run.compile import Options, named_outputs
from convir.tools.run.program import Program
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.plans.features import features_of, has_conflict, is_within, with_usual
from convir.tools.sweep.plans.flaws import FLAWS
from convir.tools.sweep.plans.naming import name_of

# Beyond so many multiply-adds, compiling is quicker than the interpreter.
_INTERPRETED = 3_000_000


class Dialect:
    def __init__(
        self, name: str, described: Described | None = None, disputed: bool = False
    ) -> None:
        """With `disputed`, it also takes the recipes on which implementations differ."""
        known: dict[str, Target] = {
            own: target for module in every("writing") for own, target in module.TARGETS.items()
        }
        if described and name in described:
            known[name] = folder_module("described", "writing").target_of(name, described[name])
        if name not in known:
            raise UnsupportedError(
                f"cannot write the dialect {name!r}; it must be {show_choices(sorted(known))}, "
                "or an op that is described in TOML"
            )
        self.name, self.target, self.described = name, known[name], described
        self.forms = [form._replace(allows=with_usual(form.allows)) for form in self.target.forms]
        self._disputed = disputed

    def case(self, recipe: Recipe) -> WrittenCase | None:
        """None if the dialect cannot say this recipe. Any numbers may be tried."""
        choices = features_of(recipe) if _is_well_formed(recipe) else None
        if choices is None or has_conflict(choices):
            return None
        for form in self.forms:
            if not (is_within(choices, form.allows) and form.takes(recipe)):
                continue
            conv = conv_of(recipe, form.rules(recipe))
            if not (conv.result and all(conv.result)) or _is_blind(recipe, conv):
                continue
            if not self._disputed and (form.disputed(recipe) or _is_disputed(conv)):
                continue
            flawed = FLAWS[recipe.flaw](conv) if recipe.flaw else conv
            case = WrittenCase(self, form, recipe, flawed, None)
            # A change of one size may happen to give another valid op.
            if not recipe.flaw or not check(case.source, ops=self.described).ok:
                return case
        return None


class WrittenCase(Case):
    """Nothing is written or computed until it is asked for."""

    def __init__(
        self, dialect: Dialect, form: Form, recipe: Recipe, conv: Conv, number: int | None
    ) -> None:
        self.dialect, self.recipe, self.conv = dialect, recipe, conv
        self._form, self.number = form, number
        self._original: WrittenCase | None = None

    @property
    def name(self) -> str:
        name = name_of(self.recipe)
        return name if self.number is None else f"{self.number:03}-{name}"

    @property
    def source(self) -> Any:
        return self._written[0]

    @property
    def inputs(self) -> tuple[Array, ...]:
        return self._written[1]

    @property
    def outputs(self) -> tuple[Array, ...] | None:
        return None if self.recipe.flaw else self._outputs

    @cached_property
    def program(self) -> Program:
        """Raises ShapeError for a case with a flaw."""
        return Program.of(self.source, self.dialect.described)

    @cached_property
    def _written(self) -> tuple[Any, tuple[Array, ...]]:
        writer = self._form.writer(Draft(self.recipe, self.conv))
        return writer.program(), tuple(writer.inputs)

    @cached_property
    def _outputs(self) -> tuple[Array, ...]:
        if self._original:
            return tuple(own.copy() for own in self._original._outputs)
        return outputs_of(self.program, self.inputs, self.recipe.work)[0]

    def copy(self) -> WrittenCase:
        """Without what has been written and computed."""
        return WrittenCase(self.dialect, self._form, self.recipe, self.conv, self.number)

    def lent(self) -> WrittenCase:
        """A copy that may be written into, whose outputs need not be computed again."""
        copy = self.copy()
        copy._original = self
        return copy


def outputs_of(
    program: Program, inputs: Sequence[Array], work: int
) -> tuple[tuple[Array, ...], Sequence[str]]:
    """And what had to be assumed."""
    options = Options(
        "interpreter" if work <= _INTERPRETED else "native", announce=False, once=True
    )
    outputs, notes = named_outputs(program, inputs, options)
    return tuple(outputs.values()), notes


def _is_well_formed(recipe: Recipe) -> bool:
    counts = [recipe.batch, recipe.groups, recipe.inputs, recipe.outputs, len(recipe.axes)]
    for axis in recipe.axes:
        counts += axis.size - sum(axis.pad_op), axis.kernel, axis.stride, axis.dilation
        counts += axis.input_dilation, axis.stride - axis.output_padding, min(axis.pad_op) + 1
        if axis.output_padding < 0 or (recipe.padding != "EXPLICIT" and (axis.low or axis.high)):
            return False
    in_blocks = (recipe.input_channels, recipe.output_channels)
    return (
        min(counts) > 0
        and not (recipe.is_pool and recipe.inputs != recipe.outputs)
        and not (recipe.groups_batch and recipe.groups == 1)
        and (recipe.layout == "blocked") == (recipe.block > 1)
        and not any(channels % recipe.block for channels in in_blocks)
    )


def _is_blind(recipe: Recipe, conv: Conv) -> bool:
    """Along some axis every tap meets padding or a gap, so the result would show nothing."""
    for axis, own in zip(resolve(conv).axes, recipe.axes):
        axis = axis.as_forward() if recipe.op == "transposed" else axis
        met = {at for window in _windows(axis) for at in window}
        cells = range(own.pad_op[0], axis.input - own.pad_op[1])
        if met.isdisjoint(at * axis.input_dilation for at in cells):
            return True
    return False


def _is_disputed(conv: Conv) -> bool:
    """Pools differ on a window that has no cell of the input, and on whether it counts."""
    if not conv.is_pool:
        return False
    if conv.rounding == "ceil-inside" and judge(conv._replace(rounding="ceil")).findings:
        return True
    return not all(map(_reads_input, resolve(conv).axes))


def _reads_input(axis: AxisGeometry) -> bool:
    end = axis.input + min(axis.high, 0)
    return all(any(0 <= at < end for at in window) for window in _windows(axis))


def _windows(axis: AxisGeometry) -> list[range]:
    """The cells that each output's taps meet."""
    starts = (output * axis.stride - axis.low for output in range(axis.output))
    return [range(start, start + axis.extent, axis.dilation) for start in starts]
