"""The ops that kernels need and xDSL's upstream dialects lack. They are not a stored format."""

from __future__ import annotations

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, MemRefType, UnitAttr, VectorType, i1
from xdsl.ir import Operation
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.printer import Printer
from xdsl.traits import Pure


@irdl_op_definition
class DotOp(IRDLOperation):
    """Adds to each i32 lane the products of the two i16 or four i8 lanes that lie under it.

    Nothing saturates. The factors are signed, but for `lhs` where the op says `unsigned`.
    """

    name = "kernel.dot"

    sums = operand_def(VectorType)
    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    unsigned = opt_prop_def(UnitAttr)
    result = result_def(VectorType)

    assembly_format = (
        "$sums `,` (`unsigned` $unsigned^)? $lhs `,` $rhs attr-dict `:` "
        "functional-type(operands, results)"
    )


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """Asks for a cache line in L2, or if `near` in L1. The index may lie outside the buffer."""

    name = "kernel.prefetch"

    buffer = operand_def(MemRefType)
    index = operand_def(IndexType)
    near = opt_prop_def(UnitAttr)

    assembly_format = "(`near` $near^)? $buffer `[` $index `]` attr-dict `:` type($buffer)"


# MLIR's arith ops take vectors, and xDSL's definitions of these take only scalars.


@irdl_op_definition
class VectorSelectOp(IRDLOperation):
    name = "arith.select"

    T: ClassVar = VarConstraint("T", base(VectorType))

    condition = operand_def(VectorType.constr(i1))
    chosen = operand_def(T)
    other = operand_def(T)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = (
        "$condition `,` $chosen `,` $other attr-dict `:` type($condition) `,` type($result)"
    )


class VectorComparison(IRDLOperation, ABC):
    PREDICATES: ClassVar[Sequence[str]]
    T: ClassVar = VarConstraint("T", base(VectorType))

    lhs = operand_def(T)
    rhs = operand_def(T)
    predicate = prop_def(IntegerAttr)
    result = result_def(VectorType.constr(i1))

    traits = traits_def(Pure())

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.PREDICATES[self.predicate.value.data]}, ")
        printer.print_list(self.operands, printer.print_ssa_value)
        printer.print_string(" : ")
        printer.print_attribute(self.lhs.type)


@irdl_op_definition
class VectorCmpfOp(VectorComparison):
    name = "arith.cmpf"
    PREDICATES: ClassVar[Sequence[str]] = arith.CMPF_COMPARISON_OPERATIONS


@irdl_op_definition
class VectorCmpiOp(VectorComparison):
    name = "arith.cmpi"
    PREDICATES: ClassVar[Sequence[str]] = arith.CMPI_COMPARISON_OPERATIONS


class VectorConversion(IRDLOperation, ABC):
    input = operand_def(VectorType)
    result = result_def(VectorType)

    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"


@irdl_op_definition
class VectorExtSIOp(VectorConversion):
    name = "arith.extsi"


@irdl_op_definition
class VectorExtUIOp(VectorConversion):
    name = "arith.extui"


@irdl_op_definition
class VectorTruncIOp(VectorConversion):
    name = "arith.trunci"


@irdl_op_definition
class VectorSIToFPOp(VectorConversion):
    name = "arith.sitofp"


@irdl_op_definition
class VectorUIToFPOp(VectorConversion):
    name = "arith.uitofp"


@irdl_op_definition
class VectorFPToSIOp(VectorConversion):
    name = "arith.fptosi"


ON_VECTORS: Mapping[type[Operation], type[Operation]] = {
    arith.SelectOp: VectorSelectOp,
    arith.CmpfOp: VectorCmpfOp,
    arith.CmpiOp: VectorCmpiOp,
    arith.ExtSIOp: VectorExtSIOp,
    arith.ExtUIOp: VectorExtUIOp,
    arith.TruncIOp: VectorTruncIOp,
    arith.SIToFPOp: VectorSIToFPOp,
    arith.UIToFPOp: VectorUIToFPOp,
    arith.FPToSIOp: VectorFPToSIOp,
}
