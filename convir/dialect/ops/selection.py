"""Ops that add or leave out cells: pad, slice, concat and gather."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def, var_operand_def

from convir.dialect.elements import Element, element_of, static_shape
from convir.dialect.ops.base import AxisOp, LayerOp, needs_integers
from convir.dialect.properties import INTEGERS, NUMBER, numbers_in, one_of
from convir.shapes.findings import Finding
from convir.shapes.ops.axes import require_length
from convir.shapes.ops.selection import PAD_MODES, Concat, Gather, Pad, Slice, cut, taken


@irdl_op_definition
class PadOp(LayerOp):
    """The modes are NumPy's. A negative amount crops the padded axis."""

    name = "convir.pad"

    input = operand_def(TensorType)

    low = opt_prop_def(INTEGERS)
    high = opt_prop_def(INTEGERS)
    interior = opt_prop_def(INTEGERS)
    mode = opt_prop_def(one_of(PAD_MODES))
    value = opt_prop_def(NUMBER)

    @property
    def rule(self) -> Pad:
        zeros = (0,) * self.rank
        return Pad(
            numbers_in(self.low, zeros),
            numbers_in(self.high, zeros),
            self.mode.data if self.mode else "constant",
            0 if self.value is None else self.value.value.data,
            numbers_in(self.interior, zeros),
        )

    @property
    def margins(self) -> list[tuple[int, int, int]]:
        """The low, the high and the interior amount of each axis."""
        lists = self.low, self.high, self.interior
        low, high, interior = (numbers_in(own, (0,) * self.rank) for own in lists)
        return list(zip(low, high, interior))

    def operand_faults(self) -> Iterator[Finding]:
        pad = self.rule
        if not self.element.holds(pad.value):
            message = f"has {pad.value} in 'value', which {self.element.name} cannot hold"
            yield Finding("attribute-value", message)
        elif pad.mode != "constant" and (pad.value or any(pad.gaps)):
            message = "takes 'value' and 'interior' only in mode \"constant\""
            yield Finding("attribute-value", message)


@irdl_op_definition
class SliceOp(LayerOp):
    """`input[start:end:step]` on each axis, as in Python: bounds count from the end, and clamp."""

    name = "convir.slice"

    input = operand_def(TensorType)

    starts = prop_def(INTEGERS)
    ends = prop_def(INTEGERS)
    steps = opt_prop_def(INTEGERS)

    @property
    def cuts(self) -> tuple[range, ...]:
        lists = {"starts": self.starts, "ends": self.ends, "steps": self.steps}
        columns = {name: numbers_in(own, (1,) * self.rank) for name, own in lists.items()}
        for name, numbers in columns.items():
            require_length(name, numbers, self.rank)
        return tuple(map(cut, *columns.values()))

    @property
    def kept(self) -> list[range]:
        """The indices of each axis, whose size must be known."""
        return [*map(taken, static_shape(self.input), self.cuts)]

    @property
    def rule(self) -> Slice:
        return Slice(self.cuts)


@irdl_op_definition
class ConcatOp(AxisOp):
    name = "convir.concat"

    inputs = var_operand_def(TensorType)

    @property
    def rule(self) -> Concat:
        return Concat(self.axis.value.data)

    @property
    def element(self) -> Element:
        return super().element if self.inputs else element_of(self.result)


@irdl_op_definition
class GatherOp(AxisOp):
    """NumPy's `take`. A negative index counts from the end, and one out of range is clamped."""

    name = "convir.gather"

    input = operand_def(TensorType)
    indices = operand_def(TensorType)

    @property
    def rule(self) -> Gather:
        return Gather(self.axis.value.data)

    def operand_faults(self) -> Iterator[Finding]:
        return needs_integers("indices", self.indices)


OPS = (PadOp, SliceOp, ConcatOp, GatherOp)
