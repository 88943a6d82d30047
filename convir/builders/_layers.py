"""The ops that move, select or reduce cells, and the one that holds others."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, SupportsIndex

from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from convir._errors import ShapeError
from convir.builders._building import Op, erase_unused, public
from convir.dialect import builders as build
from convir.dialect.builders import AnyElement
from convir.dialect.constants import AnyOperand as Operand
from convir.dialect.constants import tensor, tensors
from convir.dialect.ops.fused import FusedOp
from convir.dialect.xdsl_private import without_implicit_builder
from convir.readers.live.attributes import shape_of
from convir.shapes.findings import show_choices
from convir.shapes.ops.resize import COORDINATES, Resize, meant_scale
from convir.shapes.ops.shaping import KEEP
from convir.shapes.query import PerAxis, per_axis, read_sides


@public
def reshape(input: Operand, shape: Sequence[int | None]) -> Op:
    """One size may be None or -1, and is then what remains."""
    return build.reshape(tensor(input), shape)


@public
def transpose(input: Operand, permutation: Sequence[int]) -> Op:
    return build.transpose(tensor(input), permutation)


@public
def broadcast(input: Operand, shape: Sequence[int | None]) -> Op:
    """None or -1 keeps the input's size."""
    return build.broadcast(tensor(input), shape)


@public
def concat(inputs: Sequence[Operand], axis: int) -> Op:
    return build.concat(tensors(*inputs), axis)


@public
def gather(input: Operand, indices: Operand, axis: int) -> Op:
    """NumPy's `take`. An index out of range is clamped."""
    return build.gather(tensor(input), tensor(indices), axis)


@public
def pad(
    input: Operand,
    padding: SupportsIndex | Sequence[Sequence[SupportsIndex]],
    *,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    value: float = 0,
    interior: PerAxis = 0,
) -> Op:
    """`padding` has `[low, high]` for every axis. A negative amount crops."""
    data = tensor(input)
    rank = len(shape_of(data))
    sides, gaps = read_sides(padding, rank), per_axis("interior", interior, rank)
    if mode != "constant" and value != 0:
        message = "'convir.pad' takes a value only in mode \"constant\""
        raise ShapeError(message, code="attribute-value")
    return build.pad(data, sides[::2], sides[1::2], mode, value, gaps)


@public
def slice(
    input: Operand, starts: Sequence[int | None], ends: Sequence[int | None], steps: PerAxis = 1
) -> Op:
    """`input[start:end:step]` on every axis, as in Python."""
    data = tensor(input)
    rank = len(shape_of(data))
    if not len(starts) == len(ends) == rank:
        message = f"'convir.slice' has {len(starts)} starts and {len(ends)} ends, but needs {rank}"
        raise ShapeError(message, code="attribute-length")
    return build.slice(data, [*map(builtins.slice, starts, ends, per_axis("steps", steps, rank))])


@public
def resize(
    input: Operand,
    *,
    sizes: Sequence[int | None] | None = None,
    scales: Sequence[float | Fraction] | None = None,
    mode: Literal["nearest", "linear"] = "nearest",
    coordinates: str = "half_pixel",
    nearest: str = "round_prefer_floor",
) -> Op:
    """Takes `sizes`, where None or -1 keeps one, or `scales`, with a value for every axis."""
    if (sizes is None) == (scales is None):
        code = "attribute-missing" if sizes is None else "attribute-value"
        raise ShapeError("'convir.resize' needs either sizes or scales", code=code)
    if coordinates not in COORDINATES:
        message = f"coordinates must be {show_choices(map(repr, COORDINATES))}, not {coordinates!r}"
        raise ShapeError(message, code="attribute-value")
    rule = Resize(mode, coordinates=coordinates, nearest=nearest)
    if sizes is not None:
        rule = rule._replace(sizes=tuple(KEEP if size is None else size for size in sizes))
    if scales is not None:
        rule = rule.scaled(
            [
                scale if isinstance(scale, Fraction) else meant_scale(float(scale))
                for scale in scales
            ]
        )
    return build.resize(tensor(input), rule)


@public
def reduce(
    input: Operand,
    axes: Sequence[int],
    kind: Literal["sum", "mean", "truncated_mean", "product", "max", "min"],
    *,
    keep_axes: bool = False,
) -> Op:
    return build.reduce(kind, tensor(input), axes, keep_axes)


def mean(input: Operand, axes: Sequence[int], *, keep_axes: bool = False) -> Op:
    return reduce(input, axes, "mean", keep_axes=keep_axes)


@public
def argmax(input: Operand, axis: int) -> Op:
    """The first index of the largest value, as i32."""
    return build.argmax(tensor(input), axis)


@public
def softmax(input: Operand, axis: int) -> Op:
    return build.softmax(tensor(input), axis)


@public
def matmul(lhs: Operand, rhs: Operand, element: AnyElement | None = None) -> Op:
    """Integers give i32, or i64 if an operand or `element` is that."""
    return build.matmul(tensor(lhs), tensor(rhs), element)


def fused(ops: Sequence[Operation]) -> Op:
    """Moves a convolution or pool, and elementwise ops of its shape, into one `convir.fused`.

    The last gives the result. Use that from then on: the ops are erased, but for those that
    something else already uses.
    """
    members = [op for op in ops if isinstance(op, Op)]
    if not members or len(members) < len(ops):
        raise ShapeError("'convir.fused' needs convir ops", code="invalid-ir")
    for at, op in enumerate(members):
        if op in members[:at] or any(operand.owner in members[at:] for operand in op.operands):
            raise ShapeError("'convir.fused' needs its ops once each, in order", code="invalid-ir")
        if shape_of(op.result) != shape_of(members[0].result):
            message = f"'convir.fused' cannot hold a '{op.name}' that changes the shape"
            raise ShapeError(message, code="broadcast")
    with without_implicit_builder():
        draft = FusedOp.of(members)
    try:
        draft.verify_()
        body = draft.detach_region(0)
        made = FusedOp.create(
            operands=draft.operands, result_types=draft.result_types, regions=[body]
        )
    except VerifyException as error:
        raise ShapeError(f"'convir.fused' {error}", code="invalid-ir") from None
    finally:
        draft.erase()
    erase_unused([*members])
    return made
