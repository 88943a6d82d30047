"""The convolutions and pools, with the properties that hold each of their numbers."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.window import WindowOp
from convir.frontends.common.fields import Cell, Field, ModeField, Quantity, padding_pairs, per_axis
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    wrong_operand_count,
    wrong_result_count,
)
from convir.frontends.convir.ops import OP_TYPES, read_op
from convir.readers.protocol import Op
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding

_PER_AXIS: Mapping[str, Quantity] = {
    "kernel": "kernel",
    "strides": "stride",
    "dilations": "dilation",
    "input_dilations": "input_dilation",
    "output_padding": "output_padding",
    "reversed": "reversed",
}
_COUNTS: tuple[Quantity, ...] = ("groups", "batch_groups")
_ROLES: tuple[Role, ...] = ("input", "filter", "bias")
_PADDING_MODE = ModeField("padding", {"SAME": "SAME", "SAME_LOWER": "SAME_LOWER", "VALID": "VALID"})


def fields_of(name: str, conv: Conv) -> tuple[Field | ModeField, ...]:
    names = set(OP_TYPES[name].get_irdl_definition().properties)
    names.discard("output_padding" if conv.direction == "forward" else "input_dilations")
    rank = len(conv.windows)
    return (
        *(
            Field(n, (per_axis(q, rank),), q == "kernel")
            for n, q in _PER_AXIS.items()
            if n in names
        ),
        *(Field(n, ((Cell(n),),)) for n in _COUNTS if n in names),
        Field("padding", (padding_pairs(rank),)) if conv.padding == "EXPLICIT" else _PADDING_MODE,
    )


def _read(counts: tuple[int, ...], op: Op) -> Reading:
    if wrong := wrong_operand_count(op, *counts) or wrong_result_count(op, 1):
        return wrong
    findings: list[Finding] = []
    operands: dict[Role, int] = dict(zip(_ROLES, range(len(op.operand_types))))
    live = read_op(op, findings)
    if not isinstance(live, WindowOp):
        return Reading(None, tuple(findings), operands=operands)
    conv = live.conv
    return Reading(conv, tuple(findings), fields_of(op.name, conv), operands)


WINDOWS: Mapping[str, WindowReader] = {
    name: WindowReader("pool", partial(_read, (1,)))
    if issubclass(kind, PoolOp)
    else WindowReader("conv", partial(_read, (2, 3)))
    for name, kind in OP_TYPES.items()
    if issubclass(kind, WindowOp)
}
