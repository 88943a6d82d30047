"""The functions of a module, as the passes and the engines see them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DenseResourceAttr, ModuleOp, StringAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import SymbolTable, is_side_effect_free
from xdsl.utils.hints import isa

from convir._errors import UnsupportedError
from convir._memory import require_bytes
from convir.dialect.constants import Array, element_for
from convir.dialect.elements import Element, element_of, static_shape, tensor_type
from convir.dialect.ops.base import TensorOp
from convir.readers.live.attributes import shape_of
from convir.readers.live.locations import error_place
from convir.readers.live.module import LiveOp

_MOST_INLINED_OPS = 1_000_000
_MOST_AXES = 32


def entry_function(module: ModuleOp) -> func.FuncOp:
    """`@main`, else the only public function."""
    defined = [op for op in module.walk() if isinstance(op, func.FuncOp) and not op.is_declaration]
    named = [function for function in defined if function.sym_name.data == "main"]
    hidden = (StringAttr("private"), StringAttr("nested"))
    public = named or [function for function in defined if function.sym_visibility not in hidden]
    if len(public) == 1:
        return public[0]
    found = f"{len(public)} public functions" if public else "no public function"
    raise UnsupportedError(f"there is nothing to run: the module has {found}, and no single @main")


def single_op_module(op: TensorOp, operands: Sequence[Array], element: Element) -> ModuleOp:
    """A module whose `@main` is a copy of the op, on such arrays and with such a result."""
    types = [tensor_type(array.shape, element_for(array.dtype)) for array in operands]
    result, block = tensor_type(static_shape(op.result), element), Block(arg_types=types)
    copy = op.create(operands=block.args, result_types=[result], properties=dict(op.properties))
    copy.location = op.location
    block.add_ops([copy, func.ReturnOp(copy.result)])
    return ModuleOp([func.FuncOp("main", (types, [result]), Region(block))])


def body_ops(function: func.FuncOp) -> tuple[list[Operation], tuple[SSAValue, ...]]:
    """The ops that the function's results depend on, in order, and those results."""
    last = function.body.blocks[0].last_op
    if len(function.body.blocks) != 1 or not isinstance(last, func.ReturnOp):
        raise UnsupportedError("cannot run a function with branches", place=error_place(function))
    needed = set(last.operands)
    ops: list[Operation] = []
    for op in reversed(list(function.body.ops)[:-1]):
        if needed.intersection(op.results) or not is_side_effect_free(op):
            ops.append(op)
            needed.update(operand for inner in op.walk() for operand in inner.operands)
    return ops[::-1], tuple(last.operands)


def require_supported(function: func.FuncOp) -> None:
    """Raises UnsupportedError, naming the first op or type that cannot be lowered."""
    ops, _ = body_ops(function)
    for op in (function, *ops):
        dense = isinstance(op, arith.ConstantOp) and isa(op.value, DenseIntOrFPElementsAttr)
        name = LiveOp(op).name
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseResourceAttr):
            raise UnsupportedError(
                "cannot lower a constant whose values are elided", place=error_place(op)
            )
        if not (dense or op is function or isinstance(op, TensorOp)):
            raise UnsupportedError(f"cannot run {name[:80]!a}", place=error_place(op))
        for value in function.args if op is function else op.results:
            try:
                shape_of(value)
                element_of(value)
            except UnsupportedError as error:
                raise UnsupportedError(
                    f"cannot run '{name}': {error}", place=error_place(op)
                ) from None


def require_room(function: func.FuncOp) -> None:
    """Raises UnsupportedError if the buffers that a static function needs at once cannot fit."""
    ops, returned = body_ops(function)
    last_users = {operand: op for op in ops for operand in op.operands}
    constants = [op.results[0] for op in ops if not op.operands]
    lasting = {*function.args, *constants, *returned}
    needed = peak = sum(map(_size, (*function.args, *constants, *returned)))
    for op in ops:
        needed += sum(_size(result) for result in op.results if result not in lasting)
        peak = max(peak, needed)
        needed -= sum(_size(old) for old in set(op.operands) - lasting if last_users[old] is op)
    require_bytes(peak, "the run's buffers")


def _size(value: SSAValue) -> int:
    shape = static_shape(value)
    if len(shape) > _MOST_AXES:
        raise UnsupportedError(f"a tensor has {len(shape)} axes, past the limit of {_MOST_AXES}")
    size = element_of(value).bits // 8
    if prod(filter(None, shape)) * size > sys.maxsize:  # NumPy refuses it even if it is empty.
        return prod(filter(None, shape)) * size
    return prod(shape) * size


def callee_of(call: func.CallOp) -> func.FuncOp | None:
    callee = SymbolTable.lookup_symbol(call, call.callee)
    return callee if isinstance(callee, func.FuncOp) and not callee.is_declaration else None


def inline_calls(module: ModuleOp) -> None:
    """Replaces each call of a function on tensors by its body."""
    pending: list[tuple[func.CallOp, frozenset[func.FuncOp]]] = [
        (op, frozenset()) for op in module.walk() if isinstance(op, func.CallOp)
    ]
    budget = _MOST_INLINED_OPS
    while pending:
        call, callers = pending.pop()
        callee = callee_of(call)
        types = (*call.operand_types, *call.result_types)
        if callee is None or not any("tensor" in type_.name for type_ in types):
            continue
        if callee in callers:
            raise UnsupportedError(
                "cannot run a function that calls itself", place=error_place(call)
            )
        ops, returned = body_ops(callee)
        if (budget := budget - len(ops)) < 0:
            message = f"the calls expand past the limit of {_MOST_INLINED_OPS} ops"
            raise UnsupportedError(message, place=error_place(call))
        values: dict[SSAValue, SSAValue] = dict(zip(callee.args, call.operands))
        copies = [op.clone(values) for op in ops]
        Rewriter.insert_op(copies, InsertPoint.before(call))
        Rewriter.replace_op(call, [], [values[value] for value in returned])
        pending += [(op, callers | {callee}) for op in copies if isinstance(op, func.CallOp)]
