"""From sums in registers to the result: bias, rounding, the fused epilogue and the store."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from xdsl.ir import Operation, SSAValue

from convir.codegen.affine import Index
from convir.codegen.elementwise import emit_epilogue
from convir.codegen.loops import Values
from convir.dialect.elements import Element, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.fused import FusedOp
from convir.native.kernels.code import Code, lanes_of
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.views import CONTIGUOUS, Access, Channels, View
from convir.shapes.layout import Layout


def signature(op: Operation, names: dict[SSAValue, int] | None = None) -> Hashable:
    """Equal for ops that compute the same from their operands."""
    names = {} if names is None else names
    operands = tuple((names.setdefault(each, len(names)), each.type) for each in op.operands)
    for result in op.results:
        names[result] = len(names)
    inner: list[Hashable] = []
    for block in (block for region in op.regions for block in region.blocks):
        for argument in block.args:
            names[argument] = len(names)
        inner += [signature(each, names) for each in block.ops]
    return op.name, operands, tuple(op.properties.items()), tuple(op.result_types), tuple(inner)


@dataclass(frozen=True)
class Output:
    result: View
    operands: tuple[View, ...]
    """What the epilogue reads besides the sums."""
    bias: View | None
    rounded: Element
    """The anchor's own result type."""
    signature: Hashable
    op: TensorOp = field(compare=False)

    @staticmethod
    def of(op: TensorOp, layout: Layout, bias: SSAValue | None = None) -> Output:
        shape = static_shape(op.result)
        return Output(
            View.of(op.result, layout),
            tuple(View.of(operand, layout, shape) for operand in epilogue_operands(op)),
            None if bias is None else flat(element_of(bias), static_shape(bias)[0]),
            element_of(anchor_of(op).result),
            signature(op),
            op,
        )

    @property
    def views(self) -> tuple[View, ...]:
        return (self.result, *self.operands)

    def with_views(self, change: Callable[[View], View]) -> Output:
        return replace(self, result=change(self.result), operands=tuple(map(change, self.operands)))

    @property
    def length(self) -> int:
        """Roughly, the ops that finishing one vector takes."""
        fused = len(self.op.epilogue) if isinstance(self.op, FusedOp) else 0
        return 2 + 3 * fused + 8 * (self.rounded != self.rounded.working)

    def is_costly(self, brief_sums: bool = False) -> bool:
        """In code size. After brief sums the finish is most of the work, and is worth more code."""
        simple = (CONTIGUOUS, Channels(0))
        longest = 17 if brief_sums else 11
        return self.length > longest or any(view.channels not in simple for view in self.views)


def flat(element: Element, size: int) -> View:
    return View(element, size, (), CONTIGUOUS)


def anchor_of(op: TensorOp) -> TensorOp:
    return op.anchor if isinstance(op, FusedOp) else op


def anchor_operands(op: TensorOp) -> list[SSAValue]:
    return [*map(op.outer, op.anchor.operands)] if isinstance(op, FusedOp) else [*op.operands]


def epilogue_operands(op: TensorOp) -> list[SSAValue]:
    if not isinstance(op, FusedOp):
        return []
    used = (op.outer(operand) for each in op.epilogue for operand in each.operands)
    return list(dict.fromkeys(value for value in used if value in op.inputs))


class Finisher:
    """Declares the kernel's last buffers: the bias, the epilogue's operands and the result."""

    def __init__(self, code: Code, output: Output) -> None:
        self.code = code
        self.output = output
        self.sum = output.rounded.working
        self.bias = output.bias and Access(code, "bias", output.bias)
        self.operands = [Access(code, "operand", view) for view in output.operands]
        self.result = Access(code, "result", output.result)

    def start(self, channel: Index, count: int, lanes: int) -> SSAValue:
        """What a sum starts from: the bias, if there is one."""
        emit = self.code.vectors(lanes)
        if self.bias is None:
            return emit.constant(0, self.sum)
        return emit.cast(self.bias.load(0, channel, count, lanes), self.bias.view.element, self.sum)

    def add_bias(self, strip: Values, channel: Index, count: int) -> Values:
        """For sums that could not start from it."""
        if self.bias is None:
            return strip
        bias = self.start(channel, count, lanes_of(strip[0]))
        return [self.code.add(sums, bias, self.sum) for sums in strip]

    def steady(
        self, position: Sequence[Index], channel: Index, count: int, lanes: int
    ) -> dict[Access, Values]:
        """The operands that are the same along a row, such as scales, to load ahead of a loop."""
        return {
            access: access.load_strip(position, QUAD, 1, channel, count, lanes)
            for access in self.operands
            if access.view.strides[-1] == 0
        }

    def finish(
        self,
        strip: Values,
        position: Sequence[Index],
        step: int,
        channel: Index,
        count: int,
        steady: Mapping[Access, Values] | None = None,
    ) -> None:
        """Takes the sums of a strip, of which the first `count` lanes are real."""
        op, lanes = self.output.op, lanes_of(strip[0])
        emit = self.code.vectors(lanes)
        strip = [emit.cast(sums, self.sum, self.output.rounded) for sums in strip]
        if isinstance(op, FusedOp):
            loaded = {
                operand: (steady or {}).get(access)
                or access.load_strip(position, len(strip), step, channel, count, lanes)
                for operand, access in zip(epilogue_operands(op), self.operands)
            }
            for at, value in enumerate(strip):
                operands = {operand: values[at] for operand, values in loaded.items()}
                strip[at] = emit_epilogue(op, emit, value, operands.__getitem__)
        self.result.store_strip(strip, position, step, channel, count)
