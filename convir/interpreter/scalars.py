"""The `arith` and `math` ops that `codegen` writes, on one value for each lane.

A signless integer is held in a signed array, `i1` in a boolean one, and `index` in int64.
"""

from __future__ import annotations

import math as python_math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from convir.codegen.elementwise import MathErfcOp
from convir.dialect.constants import Array, dtype_of
from convir.dialect.converting import as_dtype
from convir.dialect.elements import element_of


@lru_cache(maxsize=32)
def lane_dtype(type_: Attribute) -> np.dtype[Any]:
    if isinstance(type_, IndexType):
        return np.dtype(np.int64)
    return dtype_of(element_of(type_))


def _unsigned(value: Array) -> Array:
    return value.view(f"u{value.itemsize}")


def _on_unsigned(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda left, right: function(_unsigned(left), _unsigned(right)).view(left.dtype)


def _divide_toward_zero(left: Array, right: Array) -> Array:
    return (left - np.fmod(left, right)) // right


def _in_f64(function: Callable[..., Any]) -> Callable[..., Array]:
    """Rounds once, so the value does not depend on the CPU's own f32 approximation."""

    def rounded(*values: Array) -> Array:
        exact = function(*(value.astype(np.float64) for value in values))
        return as_dtype(exact, values[0].dtype)

    return rounded


def _with_signed_zeros(extreme: np.ufunc, merge_bits: np.ufunc) -> Callable[..., Array]:
    """NumPy gives either of 0 and -0. Equal floats differ in no other bit than that sign."""

    def choose(left: Array, right: Array) -> Array:
        chosen, tied = extreme(left, right), left == right
        if not tied.any():
            return chosen
        return np.where(tied, _on_unsigned(merge_bits)(left, right), chosen)

    return choose


FUNCTIONS: Mapping[type[Operation], Callable[..., Array]] = {
    arith.AddfOp: np.add,
    arith.SubfOp: np.subtract,
    arith.MulfOp: np.multiply,
    arith.DivfOp: np.divide,
    arith.NegfOp: np.negative,
    arith.MaximumfOp: _with_signed_zeros(np.maximum, np.bitwise_and),
    arith.MinimumfOp: _with_signed_zeros(np.minimum, np.bitwise_or),
    arith.AddiOp: np.add,
    arith.SubiOp: np.subtract,
    arith.MuliOp: np.multiply,
    arith.DivSIOp: _divide_toward_zero,
    arith.RemSIOp: np.fmod,
    arith.FloorDivSIOp: np.floor_divide,
    arith.MaxSIOp: np.maximum,
    arith.MinSIOp: np.minimum,
    arith.MaxUIOp: _on_unsigned(np.maximum),
    arith.MinUIOp: _on_unsigned(np.minimum),
    arith.AndIOp: np.bitwise_and,
    arith.OrIOp: np.bitwise_or,
    arith.XOrIOp: np.bitwise_xor,
    arith.ShLIOp: np.left_shift,
    arith.ShRSIOp: np.right_shift,
    arith.ShRUIOp: _on_unsigned(np.right_shift),
    arith.SelectOp: np.where,
    math.AbsFOp: np.abs,
    math.CeilOp: np.ceil,
    math.FloorOp: np.floor,
    math.RoundEvenOp: np.rint,
    math.SqrtOp: np.sqrt,
    math.ExpOp: _in_f64(np.exp),
    math.LogOp: _in_f64(np.log),
    math.ExpM1Op: _in_f64(np.expm1),
    math.Log1pOp: _in_f64(np.log1p),
    math.SinOp: _in_f64(np.sin),
    math.CosOp: _in_f64(np.cos),
    math.TanhOp: _in_f64(np.tanh),
    math.PowFOp: _in_f64(np.power),
    math.ErfOp: _in_f64(np.frompyfunc(python_math.erf, 1, 1)),
    MathErfcOp: _in_f64(np.frompyfunc(python_math.erfc, 1, 1)),
}

_CONVERSIONS = (
    arith.ExtFOp,
    arith.TruncFOp,
    arith.ExtSIOp,
    arith.TruncIOp,
    arith.SIToFPOp,
    arith.FPToSIOp,
    arith.IndexCastOp,
)
_UNSIGNED_CONVERSIONS = (arith.ExtUIOp, arith.UIToFPOp)

_RELATIONS: Mapping[str, Callable[[Array, Array], Array]] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


class ScalarFunctions(InterpreterFunctions):
    @impl(arith.ConstantOp)
    def run_constant(self, _: Interpreter, op: arith.ConstantOp, args: PythonValues):
        assert isa(op.value, IntegerAttr | FloatAttr)
        return (as_dtype(op.value.value.data, lane_dtype(op.result.type)),)

    @impl(arith.CmpiOp)
    def run_cmpi(self, _: Interpreter, op: arith.CmpiOp, args: PythonValues):
        predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
        return (
            _RELATIONS[predicate[-2:]](*(map(_unsigned, args) if predicate[0] == "u" else args)),
        )

    @impl(arith.CmpfOp)
    def run_cmpf(self, _: Interpreter, op: arith.CmpfOp, args: PythonValues):
        predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
        if predicate == "ord":
            return (~(np.isnan(args[0]) | np.isnan(args[1])),)
        assert predicate in ("oeq", "olt", "ole", "ogt", "oge", "une"), "NumPy's way with NaN"
        return (_RELATIONS[predicate[1:]](*args),)


def _register_tables() -> None:
    def implementation(kind: type[Operation]) -> Any:
        function, unsigned = FUNCTIONS.get(kind), kind in _UNSIGNED_CONVERSIONS

        def run(self: object, _: Interpreter, op: Operation, args: PythonValues):
            if function is not None:
                return (function(*args),)
            value = _unsigned(args[0]) if unsigned else args[0]
            return (as_dtype(np.array(value), lane_dtype(op.results[0].type)),)

        return impl(kind)(run)

    for kind in (*FUNCTIONS, *_CONVERSIONS, *_UNSIGNED_CONVERSIONS):
        setattr(ScalarFunctions, f"run_{kind.__name__}", implementation(kind))
    register_impls(ScalarFunctions)


_register_tables()
