"""How long the interpreter will take, roughly."""

from __future__ import annotations

from xdsl.dialects import func, scf
from xdsl.ir import Operation

from convir.codegen.sums import may_reorder
from convir.codegen.trip_counts import known_trips, op_count

_INTERPRETED_OPS_A_SECOND = 5e9
_STEPS_A_SECOND = 1e7
"""Ops of a sum, which the interpreter takes in order however few its lanes are."""


def interpreted_seconds(lowered: func.FuncOp) -> float:
    def sequential_trips(op: Operation) -> float:
        in_order = isinstance(op, scf.ForOp) and not any(map(may_reorder, op.walk()))
        return known_trips(op) if in_order else 1

    ops, steps = (op_count(lowered.body.block, each) for each in (known_trips, sequential_trips))
    return ops / _INTERPRETED_OPS_A_SECOND + steps / _STEPS_A_SECOND
