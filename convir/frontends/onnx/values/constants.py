"""The ops that run only on constants, which may follow from shapes."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect.constants import Array
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.arrays import to_array
from convir.frontends.common.values.context import Binding, Context, Results
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.plain import array_of
from convir.frontends.onnx.opsets import in_torch_dialect
from convir.frontends.onnx.table import YIELDS
from convir.shapes.ops.folding import MOST_NUMBERS
from convir.shapes.ops.terms import Literal


def filled(context: Context, op: Node) -> Array:
    given = op.attributes.get("value")
    fill = np.zeros((), np.float32) if given is None else to_array(given, None)
    if fill is None or fill.size != 1:
        raise UnsupportedError("it needs one number in 'value'")
    return np.broadcast_to(fill.reshape(()), known(op.terms[0].shape))


def range_(context: Context, op: Node) -> Array:
    """Of those that do not fold, such as one of bf16."""
    term = op.terms[0]
    if not isinstance(term.rule, Literal):
        raise UnsupportedError(f"convir computes only ranges of up to {MOST_NUMBERS} values")
    return array_of(term.rule.numbers, term)


def modulo(context: Context, op: Node) -> Binding:
    """Of those that do not fold, such as infinities."""
    dividend, divisor = map(context.array, op.operands)
    if dividend is None or divisor is None:
        function = FUNCTIONS["remainder" if op.flag("fmod") else "mod"]
        return SSAValue.get(function(context.input(op), context.input(op, 1)))
    if divisor.dtype.kind in "iu" and not divisor.all():
        raise UnsupportedError("it divides integers by 0")
    with np.errstate(all="ignore"):
        return (np.fmod if op.flag("fmod") else np.mod)(dividend, divisor)


def branch(context: Context, op: Node) -> Results:
    """If, as in an exported `squeeze`."""
    body = op.body
    middle = next(at + 1 for at, inner in enumerate(body) if inner.name in YIELDS)
    then, otherwise = body[:middle], body[middle:]
    if in_torch_dialect(op):  # Its regions follow the attributes' names: else comes first.
        then, otherwise = otherwise, then
    *ops, terminator = then if any(op.numbers(0)) else otherwise
    context.run(ops)
    return [context.binding(value) for value in terminator.operands]
