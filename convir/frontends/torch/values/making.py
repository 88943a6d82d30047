"""The ops that make, fill and convert tensors."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array, dtype_of
from convir.dialect.converting import as_dtype
from convir.frontends.common.layers import cast, number_as
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.plain import binding_of, value_of
from convir.frontends.common.values.uninitialized import uninitialized
from convir.frontends.torch.values.names import result_element, result_storage, stem
from convir.shapes.ops.terms import Term

_FILLER_AT = {"full": 1, "full_like": 1, "new_full": 2}


def empty(context: Context, op: Node) -> SSAValue:
    return uninitialized(context, op)


def filled(context: Context, op: Node) -> Array:
    at = _FILLER_AT.get(stem(op))
    number = int("ones" in op.name) if at is None else op.number(at)
    element = result_element(op, default="f32" if at is None or type(number) is float else None)
    array = np.array(number != 0 if element == "i1" else number)
    return np.broadcast_to(
        as_dtype(array, dtype_of(result_storage(op, default=element))), _shape(op)
    )


def counted(context: Context, op: Node) -> Array:
    given = [op.number(at) for at in range(len(op.operands) - 4)]
    start, _, step = (*[0] * (len(given) == 1), *given, 1)[:3]
    element = result_storage(op, default="f32" if float in map(type, given) else "i64")
    return as_dtype(start + step * np.arange(*_shape(op)), dtype_of(element))


def spaced(context: Context, op: Node) -> Array:
    element = result_storage(op, default="f32")
    if not element.is_float:
        raise UnsupportedError("convir computes it only on floats")
    return as_dtype(np.linspace(op.number(0), op.number(1), _shape(op)[0]), dtype_of(element))


def identity(context: Context, op: Node) -> Array:
    rows, columns = _shape(op)
    return np.eye(rows, columns, dtype=dtype_of(result_storage(op, default="f32")))


def converted(context: Context, op: Node) -> Binding:
    return binding_of(context, cast(op.input(), result_element(op)))


def copied(context: Context, op: Node) -> Operand:
    """The first operand gives only its type."""
    element = result_element(op)
    value = value_of(context, cast(filler(op, 1, element), element))
    return value if context.shape(value) == _shape(op) else build.broadcast(value, _shape(op))


def filler(op: Node, at: int, element: str | None) -> Term:
    """An operand that is a tensor or a number."""
    is_tensor = op.operand_type(at).kind == "tensor"
    return op.input(at) if is_tensor else number_as(op.number(at), element)


def _shape(op: Node) -> tuple[int, ...]:
    return known(op.terms[0].shape)
