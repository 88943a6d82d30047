"""Inputs on which a fault shows, and which parts of a program they have reached."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf, sqrt
from typing import Literal, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, constant_array, dtype_of
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops import elementwise
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import MatmulOp, ReduceOp, SoftmaxOp
from convir.dialect.ops.scaling import BatchNormOp, DequantizeOp, QuantizeOp
from convir.dialect.ops.selection import ConcatOp, GatherOp, PadOp, SliceOp
from convir.dialect.ops.shaping import BroadcastOp
from convir.tools.compare.precision import promoted
from convir.tools.diff.pairing import apart
from convir.tools.diff.trace import Move, Trace
from convir.tools.run.stepwise import Graph, reduction_size

SCALES = (1, 8, 1 / 8, 128, 1 / 128, 4096)
"""Of the data in each set of inputs. A large one outweighs the biases, and a small one suits an
activation that would saturate."""

_Copy = Move | BroadcastOp | SliceOp | PadOp | ConcatOp | elementwise.ConversionOp
_Bounds = elementwise.ClampOp | elementwise.MinOp | elementwise.MaxOp | elementwise.SelectOp
_Threshold = elementwise.MinOp | elementwise.MaxOp | elementwise.CompareOp
_Saturating = elementwise.SigmoidOp | elementwise.TanhOp | elementwise.ErfOp
_LIVELY_SHARE, _STEEP_UP_TO, _DECIDED = 0.02, 2, 0.99

# Two sets of inputs should move the outputs by this share, or the biases drown the data.
_RESPONSE = 0.01
_LIVELY = "lively"
_SIGNS = {"max": -1, "min": 1}


class Role(NamedTuple):
    kind: Literal["data", "weights", "positive", "index", "flag"]
    size: float = 1.0
    """The typical magnitude, or the number of valid indices."""


def roles_of(graph: Graph) -> list[Role]:
    """What each input must be like, judging by the ops that read it."""
    roles: dict[SSAValue, Role] = {}
    for op in reversed(graph.ops):
        for at, role in _demands(op, roles.get(op.result)):
            known = roles.get(op.operands[at])
            if known is None or known.kind in ("data", "weights"):
                roles[op.operands[at]] = role
    return [roles.get(value, Role("data")) for value in graph.inputs]


def _demands(op: TensorOp, own: Role | None) -> Iterator[tuple[int, Role]]:
    if isinstance(op, ConvolutionOp | MatmulOp):
        weights = Role("weights", sqrt(1.5 / max(reduction_size(op), 1)))
        yield from zip(range(len(op.operands)), (Role("data"), weights, Role("weights", 0.5)))
    elif isinstance(op, BatchNormOp):
        yield from ((1, Role("positive")), (2, Role("weights", 0.5)), (3, Role("weights", 0.5)))
        yield 4, Role("positive")
    elif isinstance(op, QuantizeOp | DequantizeOp):
        yield 1, Role("positive", 1 / 32)
    elif isinstance(op, GatherOp):
        yield 1, Role("index", static_shape(op.input)[op.axis.value.data])
    elif isinstance(op, elementwise.SqrtOp | elementwise.LogOp | elementwise.Log1pOp):
        yield 0, Role("positive")
    elif isinstance(op, elementwise.DivOp):
        yield 1, Role("positive")
    elif isinstance(op, elementwise.PowOp):
        exponent = constant_array(op.operands[1])
        if exponent is None or (promoted(exponent) % 1).any():
            yield 0, Role("positive")
    elif own and isinstance(op, _Copy):
        yield from ((at, own) for at in range(len(op.operands)))
    elif own and own.kind in ("positive", "index") and isinstance(op, elementwise.AddOp | _Bounds):
        first = isinstance(op, elementwise.SelectOp)
        yield from ((at, own) for at in range(first, len(op.operands)))


def drawn(graph: Graph, roles: Sequence[Role], number: int, sign: int = 0) -> list[Array]:
    """One of the sets of inputs. The same number gives the same values. Data may have one sign."""
    random = np.random.default_rng(number)
    return [
        np.asarray(_values(random, value, role, SCALES[number], sign), dtype_of(element_of(value)))
        for value, role in zip(graph.inputs, roles)
    ]


def _values(
    random: np.random.Generator, value: SSAValue, role: Role, scale: float, sign: int
) -> Array:
    shape, element = static_shape(value), element_of(value)
    if role.kind in ("index", "flag"):
        return random.integers(0, max(int(role.size), 1), shape)
    if not element.is_float:
        reach = max(int(128 * min(scale, 1)), 2)
        middle = 128 if element.is_unsigned else 0
        low, high = (1, 8) if role.kind == "positive" else (middle - reach, middle + reach)
        if sign and role.kind == "data":
            low, high = (low, middle - reach // 2) if sign < 0 else (middle + reach // 2, high)
        return random.integers(low, high, shape)
    if role.kind == "positive":
        return random.uniform(0.5, 1.5, shape) * role.size
    values = random.standard_normal(shape, np.float32)
    if role.kind != "data":
        return values * role.size
    return sign * (2 + np.abs(values)) if sign else values * scale


class Coverage:
    """What the sets of inputs so far have made of the activations and outputs of two programs."""

    def __init__(self) -> None:
        self._met: dict[tuple[TensorOp, str], bool] = {}
        self._first: Sequence[Trace] = ()
        self._responds = False

    @property
    def is_complete(self) -> bool:
        return not self._first[0].inputs or (self._responds and all(self._met.values()))

    def add(self, traces: Sequence[Trace]) -> bool:
        """Whether these runs may show what the earlier ones did not."""
        if not self.is_finite(traces):
            return False
        is_new = not self._responds
        for trace in traces:
            varying = trace.varying
            for op in trace.graph.ops:
                if op.result in varying and trace.values[op.result].size:
                    for name, is_met in _goals(op, trace, [own in varying for own in op.operands]):
                        was_met = self._met.get((op, name), False)
                        self._met[op, name] = was_met or bool(is_met)
                        is_new |= bool(is_met) and not was_met
        self._responds |= any(map(_responds, self._first, traces))
        self._first = self._first or traces
        return is_new

    def signs(self) -> list[int]:
        """Those that all data must have to show a maximum or a minimum that starts from 0."""
        signs: set[int] = set()
        for trace in self._first:
            for op in (op for op in trace.graph.ops if isinstance(op, PoolOp | ReduceOp)):
                sign = _SIGNS.get(op.kind if isinstance(op, PoolOp) else op.rule.function)
                data = trace.values[op.input]
                if sign and (data.dtype.kind == "u" or (np.sign(promoted(data)) == sign).any()):
                    signs.add(sign)
        return sorted(signs) if self._first[0].inputs else []

    def is_finite(self, traces: Sequence[Trace]) -> bool:
        return all(map(_is_as_finite, self._first, traces))

    def notes(self) -> list[str]:
        dull = [op for (op, name), is_met in self._met.items() if name == _LIVELY and not is_met]
        places = (place for op in dull for own in self._first if (place := own.place(op)))
        return [
            f"{place} is dead or saturated on these inputs, so it may hide a fault"
            for place in islice(places, 1)
        ]


def _is_as_finite(usual: Trace, other: Trace) -> bool:
    """Large inputs may overflow in one right formula and not in another."""
    floats = (value for value in other.graph.order if element_of(value).is_float)
    return all(
        np.isfinite(other.values[value]).all() or not np.isfinite(usual.values[value]).all()
        for value in floats
    )


def _responds(first: Trace, later: Trace) -> bool:
    return all(apart(own, other) > _RESPONSE for own, other in zip(first.outputs, later.outputs))


def _goals(op: TensorOp, trace: Trace, varies: Sequence[bool]) -> Iterator[tuple[str, object]]:
    """Whether an activation is lively, and whether it cuts values off at each of its bounds."""
    first, *others = (trace.values[own] for own in op.operands)
    if isinstance(op, _Saturating):
        yield _LIVELY, (np.abs(promoted(first)) < _STEEP_UP_TO).mean() > _LIVELY_SHARE
    elif isinstance(op, SoftmaxOp):
        yield _LIVELY, (promoted(trace.values[op.result]).max(op.along) < _DECIDED).any()
    elif isinstance(op, elementwise.ReluOp | elementwise.LeakyReluOp | elementwise.ClampOp):
        low, high = op.bounds if isinstance(op, elementwise.ClampOp) else (0, inf)
        yield _LIVELY, ((promoted(first) > low) & (promoted(first) < high)).mean() > _LIVELY_SHARE
        element = element_of(op.result)
        if element.is_float or low > element.least:
            yield "low", low == -inf or (promoted(first) < low).any()
        if element.is_float or high < element.most:
            yield "high", high == inf or (promoted(first) > high).any()
    elif isinstance(op, _Threshold) and sum(varies) == 1:
        # The largest float stands for no bound.
        is_open = np.abs(promoted(others[0] if varies[0] else first)).max() > 1e30
        yield "low", is_open or (first < others[0]).any()
        yield "high", is_open or (first > others[0]).any()
