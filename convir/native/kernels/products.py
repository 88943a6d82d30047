"""How the products of a convolution are formed and summed, for each element type and target."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import SSAValue

from convir.codegen.affine import Index
from convir.codegen.emitter import Emitter
from convir.dialect.elements import F32, I8, I16, I32, UI8, Element
from convir.native.kernels.code import Code, lanes_of
from convir.native.kernels.ops import DotOp
from convir.native.kernels.shuffles import QUAD
from convir.native.target import Target


class Factor(NamedTuple):
    """The input or the filter."""

    element: Element
    zero_points: tuple[int, ...] = (0,)

    @property
    def range(self) -> tuple[int, int]:
        """Of an integer, less its zero point."""
        element, points = self.element, self.zero_points
        return element.least - max(points), element.most - min(points)

    @property
    def magnitude(self) -> int:
        return max(map(abs, self.range))

    def fits(self, element: Element) -> bool:
        return element.least <= self.range[0] and self.range[1] <= element.most


class Products(NamedTuple):
    input: Element
    """What the kernel reads. A filter is packed as the same type, but signed."""
    sum: Element
    input_offset: int = 0
    """Taken off the input as it is converted."""
    padding: int = 0
    """The zero point after that conversion."""
    pack: int = 1
    """How many input channels one instruction sums into a lane."""
    cost: float = 1.0
    """Of that instruction, against a fused multiply-add."""
    spare_registers: int = 0
    across: bool = False
    """A pack is a whole vector, whose lanes are partial sums of one output channel."""
    low_words: bool = False
    """A dot product of words multiplies the lanes, so a packed weight's high word must be 0."""

    @staticmethod
    def dense(input_: Factor, filter_: Factor, sum_: Element, target: Target) -> Products:
        """For sums across channels. Integers are exact: nothing is used that could saturate."""
        (zero,) = input_.zero_points
        if sum_.is_float:
            return Products(sum_, sum_)
        if sum_ == I32 and input_.fits(I16) and filter_.fits(I16):
            if target.byte_dot == "unsigned":  # VNNI has a dot product of words too.
                return Products(I16, I32, zero, pack=2)
            cost = 1.4 if target.architecture == "x86_64" else 4
            return Products(I16, I32, zero, pack=2, cost=cost, spare_registers=1)
        return Products(sum_, sum_, zero, cost=4, spare_registers=1)

    @staticmethod
    def of_bytes(input_: Factor, filter_: Factor, sum_: Element, target: Target) -> Products | None:
        """Four products at once. The zero point stays in the input, so the bias must undo it."""
        if target.byte_dot is None or sum_ != I32 or input_.element.bits != 8:
            return None
        (zero,) = input_.zero_points
        if not filter_.fits(I8) or not input_.element.least <= zero <= input_.element.most:
            return None
        element = UI8 if target.byte_dot == "unsigned" else I8
        shift = input_.element.least - element.least
        return Products(element, I32, shift, zero - shift, pack=4)

    @staticmethod
    def across_inputs(sum_: Element, depth: int, width: int, target: Target) -> Products | None:
        """For output channels too few to fill a vector."""
        lanes = gcd(target.vector_bytes * 8 // sum_.bits, depth)
        if not sum_.is_float or lanes < QUAD or width > QUAD:
            return None
        return Products(sum_, sum_, pack=lanes, across=True)

    @staticmethod
    def lanewise(
        input_: Factor, filter_: Factor, sum_: Element, terms: int, target: Target
    ) -> Products:
        """For sums within a lane. f32 holds a short integer sum exactly, and multiplies faster."""
        (zero,) = input_.zero_points
        if sum_.is_float:
            return Products(sum_, sum_)
        if target.byte_dot == "unsigned" and sum_ == I32 and input_.fits(I16) and filter_.fits(I16):
            return Products(I32, I32, zero, low_words=True)
        if input_.magnitude * filter_.magnitude * terms <= 1 << 24:
            return Products(F32, F32, zero)
        return Products(sum_, sum_, zero, cost=4, spare_registers=1)

    @property
    def filter(self) -> Element:
        return I8 if self.input == UI8 else self.input

    def lanes(self, target: Target, channels: int) -> int:
        """How many output channels a vector holds. Few channels get a narrower one."""
        if self.across:
            return 1
        lanes = target.vector_bytes * 8 // self.sum.bits
        while lanes // 2 >= channels and lanes * self.sum.bits > 128:
            lanes //= 2
        return lanes

    def convert_input(self, emit: Emitter, value: SSAValue, element: Element) -> SSAValue:
        zero = emit.constant(self.input_offset, self.integers) if self.input_offset else None
        return self.convert(emit, value, element, zero)

    @property
    def integers(self) -> Element:
        """The type in which a zero point is taken off, wrapping."""
        return I32 if self.input.is_float else self.input

    def convert(
        self, emit: Emitter, value: SSAValue, element: Element, zero: SSAValue | None
    ) -> SSAValue:
        if element.is_float:
            return emit.cast(value, element, self.input)
        value = emit.resize(value, element, self.integers)
        if zero is not None:
            value = emit.apply(arith.SubiOp, value, zero)
        return emit.cast(value, I32, self.input) if self.input.is_float else value

    def broadcast(self, code: Code, buffer: SSAValue, index: Index, lanes: int) -> SSAValue:
        """One pack of input channels, for every lane."""
        if self.across:
            return code.load(buffer, index, self.pack)
        if self.pack == 1:
            return code.splat(code.load(buffer, index), lanes)
        word = code.reinterpret(code.load(buffer, index, self.pack), I32, 1)
        return code.reinterpret(code.splat(word, lanes), self.input, lanes * self.pack)

    def accumulate(
        self, code: Code, sums: SSAValue, inputs: SSAValue, weights: SSAValue
    ) -> SSAValue:
        if self.sum.is_float:
            return code.apply(vector.FMAOp, inputs, weights, sums)
        if self.low_words:
            words = 2 * lanes_of(sums)
            inputs, weights = (code.reinterpret(each, I16, words) for each in (inputs, weights))
        elif self.pack == 1:
            return code.apply(arith.AddiOp, sums, code.apply(arith.MuliOp, inputs, weights))
        properties = {"unsigned": UnitAttr()} if self.input.is_unsigned else {}
        return code.create(DotOp, [sums, inputs, weights], sums.type, properties)
