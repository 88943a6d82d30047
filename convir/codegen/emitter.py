"""Writes `arith` and `math` ops on scalars, or on vectors of a fixed length."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import inf

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, Operation, SSAValue

from convir.dialect.elements import BF16, F32, F64, I32, I64, Element


class Emitter(ABC):
    """Every value has the emitter's `lanes`. An `Element` says what the bits of one mean."""

    def __init__(self, lanes: int | None = None) -> None:
        self.lanes = lanes

    @abstractmethod
    def create(
        self,
        kind: type[Operation],
        operands: Sequence[SSAValue],
        result: Attribute,
        properties: Mapping[str, Attribute] | None = None,
    ) -> SSAValue:
        """Writes an op with one result. All ops pass through here."""

    def type(self, scalar: Attribute) -> Attribute:
        return scalar if self.lanes is None else VectorType(scalar, [self.lanes])

    def constant(self, value: float, element: Element) -> SSAValue:
        storage = element.storage
        attribute: Attribute
        if isinstance(storage, IntegerType):
            attribute = IntegerAttr(int(value), storage, truncate_bits=True)
            if self.lanes is not None:
                vector = VectorType(storage, [self.lanes])
                attribute = DenseIntOrFPElementsAttr.from_list(vector, [attribute.value.data])
        else:
            attribute = FloatAttr(float(value), storage)
            if self.lanes is not None:
                vector = VectorType(storage, [self.lanes])
                attribute = DenseIntOrFPElementsAttr.from_list(vector, [attribute.value.data])
        return self.create(arith.ConstantOp, (), self.type(storage), {"value": attribute})

    def apply(self, kind: type[Operation], *operands: SSAValue) -> SSAValue:
        """An op whose result has the type of its operands, such as `arith.DivfOp`."""
        return self.create(kind, operands, operands[0].type)

    def convert(self, kind: type[Operation], value: SSAValue, target: Element) -> SSAValue:
        """One conversion op, such as `arith.TruncIOp`. `cast` has the dialect's rules."""
        return self.create(kind, [value], self.type(target.storage))

    def compare_floats(self, predicate: str, left: SSAValue, right: SSAValue) -> SSAValue:
        number = IntegerAttr(arith.CMPF_COMPARISON_OPERATIONS.index(predicate), 64)
        return self.create(arith.CmpfOp, [left, right], self.type(i1), {"predicate": number})

    def compare_integers(self, predicate: str, left: SSAValue, right: SSAValue) -> SSAValue:
        number = IntegerAttr(arith.CMPI_COMPARISON_OPERATIONS.index(predicate), 64)
        return self.create(arith.CmpiOp, [left, right], self.type(i1), {"predicate": number})

    def select(self, condition: SSAValue, chosen: SSAValue, other: SSAValue) -> SSAValue:
        return self.create(arith.SelectOp, [condition, chosen, other], chosen.type)

    def add(self, left: SSAValue, right: SSAValue, element: Element) -> SSAValue:
        return self.apply(arith.AddfOp if element.is_float else arith.AddiOp, left, right)

    def subtract(self, left: SSAValue, right: SSAValue, element: Element) -> SSAValue:
        return self.apply(arith.SubfOp if element.is_float else arith.SubiOp, left, right)

    def multiply(self, left: SSAValue, right: SSAValue, element: Element) -> SSAValue:
        return self.apply(arith.MulfOp if element.is_float else arith.MuliOp, left, right)

    def maximum(self, left: SSAValue, right: SSAValue, element: Element) -> SSAValue:
        """NaN wins, as in NumPy."""
        integer = arith.MaxUIOp if element.is_unsigned else arith.MaxSIOp
        return self.apply(arith.MaximumfOp if element.is_float else integer, left, right)

    def minimum(self, left: SSAValue, right: SSAValue, element: Element) -> SSAValue:
        """NaN wins, as in NumPy."""
        integer = arith.MinUIOp if element.is_unsigned else arith.MinSIOp
        return self.apply(arith.MinimumfOp if element.is_float else integer, left, right)

    def clamp(self, value: SSAValue, low: float, high: float, element: Element) -> SSAValue:
        """NaN stays NaN. A bound that no value of the type passes costs nothing."""
        if element.is_float:
            # A comparison and a choice are one x86 instruction, and `maximumf` three.
            for predicate, bound, idle in (("olt", low, -inf), ("ogt", high, inf)):
                if bound != idle:
                    limit = self.constant(bound, element)
                    value = self.select(self.compare_floats(predicate, value, limit), limit, value)
            return value
        least, most = element.least, element.most
        if low > least:
            value = self.maximum(value, self.constant(min(low, most), element), element)
        if high < most:
            value = self.minimum(value, self.constant(max(high, least), element), element)
        return value

    def cast(self, value: SSAValue, source: Element, target: Element) -> SSAValue:
        """`convir.cast`: to an integer it rounds half to even and saturates, and NaN gives 0."""
        if source == target:
            return value
        if source != source.working:
            return self.cast(self.convert(arith.ExtFOp, value, F32), F32, target)
        if target != target.working and not source.is_float:
            # f32 would round a large integer before bf16 does. f16 has no such range.
            exact = F64 if target == BF16 and source.bits > 16 else F32
            return self.convert(arith.TruncFOp, self.cast(value, source, exact), target)
        if source.is_float and target.is_float:
            kind = arith.ExtFOp if target.bits > source.bits else arith.TruncFOp
            return self.convert(kind, value, target)
        if source.is_float:
            return self._float_to_integer(value, source, target)
        if target.is_float:
            kind = arith.UIToFPOp if source.is_unsigned else arith.SIToFPOp
            return self.convert(kind, value, target)
        return self.resize(self.clamp(value, target.least, target.most, source), source, target)

    def resize(self, value: SSAValue, source: Element, target: Element) -> SSAValue:
        """Extends an integer, or drops its high bits."""
        if source.bits == target.bits:
            return value
        extend = arith.ExtUIOp if source.is_unsigned else arith.ExtSIOp
        return self.convert(extend if target.bits > source.bits else arith.TruncIOp, value, target)

    def factor(self, value: SSAValue, source: Element, sum_: Element) -> SSAValue:
        """In the element of a sum of products. That wraps, so a ui32 must not saturate in i32."""
        return (self.cast if sum_.is_float else self.resize)(value, source, sum_)

    def _float_to_integer(self, value: SSAValue, source: Element, target: Element) -> SSAValue:
        # `fptosi` is undefined on NaN and out of range, so neither may reach it.
        zero = self.constant(0, source)
        kept = ("ogt", value, zero) if target.is_unsigned else ("ord", value, value)
        value = self.select(self.compare_floats(*kept), value, zero)
        lowest = -inf if target.is_unsigned else target.least
        lost_bits = max(target.most.bit_length() - (53 if source == F64 else 24), 0)
        highest = target.most >> lost_bits << lost_bits
        rounded = self.apply(math.RoundEvenOp, self.clamp(value, lowest, highest, source))
        wide = I64 if target.most > I32.most else I32
        result = self.resize(self.convert(arith.FPToSIOp, rounded, wide), wide, target)
        if highest == target.most:
            return result
        beyond = self.compare_floats("ogt", value, self.constant(highest, source))
        return self.select(beyond, self.constant(target.most, target), result)
