"""`select_and_scatter`, where it is the gradient of a max pool."""

from __future__ import annotations

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values import gradients
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import is_filled_with
from convir.frontends.common.values.quantized import refuse_quantized
from convir.readers.protocol import Opaque


def select_and_scatter(context: Context, op: Node) -> SSAValue:
    conv, _ = gradients.checked_gradient(op)
    refuse_quantized(op)
    if not _is_of_maximum(op):
        raise UnsupportedError("convir runs it only where it selects by GE and scatters by add")
    data, source, initial = (context.input(op, at) for at in range(3))
    elements = {*map(element_of, (data, source, initial)), context.element(op.result_type())}
    if len(elements) > 1 or not element_of(data).is_float:
        raise UnsupportedError("convir runs it only on floats of one type")
    result = gradients.of_maximum(context, conv, source, gradients.sliding_tables(conv), data=data)
    return result if is_filled_with(initial, 0) else build.add(result, initial).result


def _is_of_maximum(op: Node) -> bool:
    body = op.body
    if [inner.name.partition(".")[2] for inner in body] != ["compare", "return", "add", "return"]:
        return False
    compare, selected, add, scattered = body
    words = [compare.attributes.get(name) for name in ("comparison_direction", "compare_type")]
    direction, order = (word.body if isinstance(word, Opaque) else str(word) for word in words)
    return (
        direction.split()[-1:] == ["GE"]
        and "TOTALORDER" not in order
        and [*compare.operands] == [*op.arguments]
        and len({value for value in add.operands if not value.producer}) == 2
        and not {*add.operands} & {*op.operands, *(op.parent.arguments if op.parent else ())}
        and [*selected.operands, *scattered.operands] == [*compare.results, *add.results]
    )
