"""An op such as `relu_`, which an export without decompositions leaves on value tensors."""

from __future__ import annotations

import re
from importlib import import_module

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.table import PLAIN
from convir.frontends.common.values.context import Context, Results
from convir.frontends.common.values.plain import plain
from convir.frontends.torch.table import namesake
from convir.readers.overlay import source_value
from convir.shapes.ops.terms import Term

# Their results are no views. An op in place has passed this test itself.
_OWNS_RESULT = re.compile(
    r"torch\.aten\.(_?conv\w+|\w+_norm\w*|\w+_pool\dd|\w+_backward|\w+[a-z]_"
    r"|add|addmm|cat|clone|div|linear|matmul|mul|relu|sigmoid|sub)(\.|$)"
).match


def applied(context: Context, op: Node) -> Results:
    """It is its namesake if nothing else can see the tensor that it changes."""
    is_mutable, target = op.operand_type().is_mutable, source_value(op.operands[0])
    maker, row = target.producer, namesake(op.name)
    if is_mutable or not maker or not _OWNS_RESULT(maker.name) or len(set(target.users)) > 1:
        raise UnsupportedError("it writes to a tensor that may have another name or reader")
    assert row and row.read and row.values
    if not isinstance(term := row.read(op), Term) or term[:2] != op.input()[:2]:
        raise UnsupportedError("in place, convir runs it only if it computes its tensor's type")
    if row.values == PLAIN:
        return plain(context, op)
    module, _, function = row.values.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), function)(context, op)
