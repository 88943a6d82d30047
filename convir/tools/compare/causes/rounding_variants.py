"""The ways in which a device may round otherwise than an op says."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import BoolAttr

from convir.dialect import builders as build
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import BF16, F16, F32, F64, element_of
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import CastOp, RoundEvenOp
from convir.dialect.ops.pooling import AvgPoolOp, PoolOp
from convir.dialect.ops.reduction import MatmulOp, ReduceOp
from convir.dialect.ops.scaling import QuantizeOp, RescaleOp
from convir.tools.compare.causes.variants import OpVariant, as_op
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.precision import TF32, promoted, rounded_to
from convir.tools.run.stepwise import Runner

_Rounding: TypeAlias = Callable[[Array], Array]


def _half_up(values: Array) -> Array:
    whole = np.floor(values)
    return whole + (values - whole >= 0.5)


def _half_away(values: Array) -> Array:
    return np.copysign(_half_up(np.abs(values)), values)


_TO_INTEGER: Mapping[str, _Rounding] = {
    "toward zero": np.trunc,
    "down": np.floor,
    "halves away from zero": _half_away,
    "halves up": _half_up,
    "halves to even": np.rint,
    "up": np.ceil,
}
TO_FEWER_BITS: Mapping[str, _Rounding] = {
    "bf16": partial(rounded_to, element=BF16),
    "f16": partial(rounded_to, element=F16),
    "TF32": partial(rounded_to, element=TF32),
}


def rounding_variants(op: TensorOp) -> Iterator[OpVariant]:
    if isinstance(op, RescaleOp):
        message = f"the device rounds {'once' if op.rounds_twice else 'twice'} in the rescale"
        yield OpVariant("rounding", message, as_op(partial(_other_rescale, op)))
    if _rounds_to_integer(op):
        for words, rounding in _TO_INTEGER.items():
            message = f"the device rounds {words}"
            yield OpVariant("rounding", message, partial(_rounded, op, rounding))
    if isinstance(op, ConvolutionOp | MatmulOp) and element_of(op.operands[0]) == F32:
        for name, rounding in TO_FEWER_BITS.items():
            message = f"the device rounds its operands to {name} before it multiplies them"
            yield OpVariant("rounding", message, partial(_narrowed, op, rounding, 2, False))
        for name, before in product(("bf16", "f16"), (False, True)):
            message = f"the device rounds {'its operands and ' * before}its result to {name}"
            compute = partial(_narrowed, op, TO_FEWER_BITS[name], len(op.operands) * before, True)
            yield OpVariant("rounding", message, compute)
    if isinstance(op, PoolOp):
        conv = op.conv
        for mode in ("floor", "ceil-inside", "ceil"):
            if mode != conv.rounding:
                other = conv._replace(rounding=mode, result=None)
                make = partial(build.pool, op.kind, op.input, other, op.counts_padding)
                message = f'the device counts its windows by the rounding "{mode}"'
                yield OpVariant("rounding", message, as_op(make), systematic="")


def _rounds_to_integer(op: TensorOp) -> bool:
    if isinstance(op, RoundEvenOp):
        return True
    if element_of(op.result).is_float:
        return False
    if isinstance(op, CastOp):
        return element_of(op.input).is_float
    is_mean = isinstance(op, ReduceOp) and op.rule.function == "mean"
    return is_mean or isinstance(op, QuantizeOp | RescaleOp | AvgPoolOp)


def _rounded(
    op: TensorOp, rounding: _Rounding, estimate: Estimator, operands: Sequence[Estimate]
) -> Estimate:
    element = element_of(op.result)

    def compute(arrays: Sequence[Array]) -> Array:
        real, offset = _before_rounding(op, estimate.run, arrays)
        whole = rounding(real.astype(np.float64)) + offset
        if not element.is_float:
            whole = np.clip(np.nan_to_num(whole), element.least, element.most)
        return np.asarray(whole).astype(dtype_of(element))

    return estimate.rounded(compute, operands)


def _before_rounding(
    op: TensorOp, run: Runner, arrays: Sequence[Array]
) -> tuple[Array, Array | int]:
    """The value that the op rounds, and what it adds afterwards."""
    if isinstance(op, QuantizeOp):
        return promoted(arrays[0]) / promoted(arrays[1]), arrays[2]
    if isinstance(op, RescaleOp):
        value, multiplier, shift = (array.astype(np.int64) for array in arrays)
        before, after = op.zero_points
        return (value - before) * multiplier / np.exp2(shift), after
    if isinstance(op, AvgPoolOp | ReduceOp):
        return run(op, [arrays[0].astype(np.float64)], F64), 0
    return arrays[0], 0


def _other_rescale(op: RescaleOp) -> TensorOp:
    other = op.clone()
    other.double_round = BoolAttr.from_bool(not op.rounds_twice)
    return other


def _narrowed(
    op: TensorOp,
    rounding: _Rounding,
    count: int,
    narrows_result: bool,
    estimate: Estimator,
    operands: Sequence[Estimate],
) -> Estimate:
    """The op on its operands, of which the first `count` have fewer bits."""

    def narrow(value: Estimate) -> Estimate:
        return estimate.rounded(lambda arrays: rounding(arrays[0]), [value])

    result = estimate(op, [*map(narrow, operands[:count]), *operands[count:]])
    return narrow(result) if narrows_result else result
