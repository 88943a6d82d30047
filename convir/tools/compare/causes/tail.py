"""The elementwise ops from a layer to the device's value, as steps that also run backwards.

Backwards, a step gives the bounds within which its input must have been. So a fit sees through an
activation or a requantisation, and knows which values say nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, prod
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ClampOp
from convir.shapes.layout import Layout
from convir.tools.compare.causes.layer import arranged
from convir.tools.compare.causes.pointwise import FUNCTIONS, MOVES, kind_of, unsaturated, wrapped

Forward: TypeAlias = Callable[[Array, Array], Array]
"""From the values of some rows, and their numbers."""

_AFFINE = {"add", "sub", "mul", "neg", "batch_norm", "dequantize"}
_CLAMPS = {"relu", "clamp", "min", "max"}
_NAMES = {"leaky_relu": "leaky ReLU", "sigmoid": "sigmoid", "tanh": "tanh", "relu": "ReLU"}
_INTEGER_RANGES = {(-128, 127), (0, 255), (-32768, 32767), (0, 65535)}
_HALVINGS, _REACH = 36, 256


@dataclass(frozen=True, eq=False)
class Step:
    forward: Forward
    backward: Forward
    """On the lower and the upper bounds, stacked."""
    slack: Array | float = 0.0
    """Its numbers are measured, so it is as if each channel's input were off by this much."""


def affine(
    scale: Array | float, shift: Array | float, is_whole: bool = False, slack: Array | float = 0.0
) -> Step:
    """The numbers are the same in each row."""

    def forward(values: Array, _: Array) -> Array:
        return np.rint(values * scale + shift) if is_whole else values * scale + shift

    def backward(bounds: Array, _: Array) -> Array:
        return _unscaled(whole_bounds(bounds) if is_whole else bounds, scale, shift)

    return Step(forward, backward, slack)


def clamp(least: float, most: float) -> Step:
    return Step(lambda values, _: values.clip(least, most), lambda b, _: _unclamped(b, least, most))


def curve(forward: Forward, size: float) -> Step:
    """Any function, searched by halves. Where it is not monotonic, nothing is known."""

    def backward(bounds: Array, rows: Array) -> Array:
        reach = np.full(bounds.shape[1:], _REACH * size)
        ends = np.stack([forward(-reach, rows), forward(reach, rows)])
        sign = np.where(ends[0] > ends[1], -1, 1)
        (low, high), ends = np.sort(bounds * sign, 0), ends * sign
        found, limits = np.zeros(bounds.shape), np.stack([low, np.nextafter(high, inf)])
        for halving in range(1, _HALVINGS):
            step = _REACH * size / 2**halving
            found += step * (2.0 * (forward(found, rows) * sign < limits) - 1)
        is_met = (ends[0] <= high) & (low <= ends[1])
        return opened(found, ~is_met | np.stack([ends[0] >= low, ends[1] <= high]))

    return Step(forward, backward)


IDENTITY = Step(lambda values, _: values, lambda bounds, _: bounds)


def opened(bounds: Array, where: Array) -> Array:
    return np.where(where, np.array([-inf, inf])[:, None, None], bounds)


def _unknown(bounds: Array, _: Array) -> Array:
    return opened(bounds, np.ones(bounds.shape, bool))


def whole_bounds(bounds: Array) -> Array:
    """Those of the numbers that round to a whole one within these."""
    return np.stack([np.ceil(bounds[0] - 1e-3) - 0.5, np.floor(bounds[1] + 1e-3) + 0.5])


def _unscaled(bounds: Array, scale: Array | float, shift: Array | float) -> Array:
    moved = (bounds - shift) / scale
    return opened(np.where(np.less(scale, 0), moved[::-1], moved), np.equal(scale, 0))


def _unclamped(bounds: Array, least: Array | float, most: Array | float) -> Array:
    return opened(bounds, np.stack([bounds[0] <= least, bounds[1] >= most]))


class Stage(NamedTuple):
    """A value through which all of the layer's result passes."""

    value: SSAValue
    places: Array
    """The index in the flat value of each row and channel, or -1."""
    step: Step = IDENTITY
    """From the stage before."""
    activation: str = ""
    """What the step is called, if it is one."""
    wrapping: Step | None = None
    """The step if it wraps where it should saturate."""
    operands: Callable[[Array, Array], list[Array]] | None = None
    """Those of a conversion, from its input's values and their rows."""
    is_uniform: bool = True
    """Whether it treats all channels alike."""

    @property
    def is_whole(self) -> bool:
        return not element_of(self.value).is_float


class Tail:
    """`ops` are all those that depend on `start`. They are in `FUNCTIONS` or in `MOVES`."""

    def __init__(
        self,
        start: SSAValue,
        layout: Layout,
        ops: Sequence[TensorOp],
        values: Mapping[SSAValue, Array],
    ) -> None:
        self._values = values
        indices = np.arange(values[start].size).reshape(static_shape(start))
        image = arranged(indices, layout, "N.C")
        self.shape: tuple[int, ...] = image.shape
        places = image.reshape(-1, image.shape[-1])
        self._origins = {start: np.argsort(places, None).reshape(indices.shape)}
        self._others: dict[tuple[TensorOp, SSAValue], Array] = {}
        self.stages = [Stage(start, places)]
        last_use = {value: op for op in ops for value in op.operands}
        live, pending = {start}, list[TensorOp]()
        self.places = places
        """Those of the last value."""
        for op in ops:
            self._follow(op)
            live = {value for value in live if last_use[value] is not op} | {op.result}
            pending.append(op)
            if len(live) == 1:
                self._add_stage(pending)
                pending = []

    def _follow(self, op: TensorOp) -> None:
        """Notes where each value of the op's result comes from, and its other operands."""
        shape = static_shape(op.result)
        if move := MOVES.get(kind_of(op)):
            sources = (self._origins.get(v, np.full(static_shape(v), -1)) for v in op.operands)
            origin = move(op, *sources)
        else:
            origin = next(self._origins[value] for value in op.operands if value in self._origins)
        origin = self._origins[op.result] = np.broadcast_to(origin, shape)
        places = np.full(prod(self.shape) + 1, -1)
        places[origin.ravel()] = np.arange(origin.size)
        self.places = places[:-1].reshape(self.places.shape)
        for value in () if move else set(op.operands) - self._origins.keys():
            own = self._values[value].astype(np.float64)
            if own.size > 1:
                own = np.broadcast_to(own, shape).ravel()[self.places]
                own = own[0] if (own == own[0]).all() else own
            self._others[op, value] = own.reshape(()) if own.size == 1 else own

    def _operands(self, op: TensorOp, found: Mapping[SSAValue, Array], rows: Array) -> list[Array]:
        others = {value: self._others[op, value] for value in op.operands if value not in found}
        others = {value: own[rows] if own.ndim > 1 else own for value, own in others.items()}
        return [others[value] if value in others else found[value] for value in op.operands]

    def _with(self, op: TensorOp, source: SSAValue, values: Array, rows: Array) -> list[Array]:
        return self._operands(op, {source: values}, rows)

    def _forward(self, source: SSAValue, ops: Sequence[TensorOp], x: Array, rows: Array) -> Array:
        found = {source: x}
        for op in ops:
            if kind_of(op) in MOVES:
                found[op.result] = next(found[value] for value in op.operands if value in found)
            else:
                found[op.result] = FUNCTIONS[kind_of(op)](op, *self._operands(op, found, rows))
        return found[ops[-1].result]

    def _add_stage(self, ops: Sequence[TensorOp]) -> None:
        op, kind, before = ops[-1], kind_of(ops[-1]), self.stages[-1]
        if len(ops) == 1 and kind in MOVES:
            return
        source = next(v for v in ops[0].operands if v in self._origins)
        forward = partial(self._forward, source, ops)
        size = float(np.abs(np.nan_to_num(self._values[source] * 1.0, posinf=0, neginf=0)).max())
        others = [own for (user, _), own in self._others.items() if user in ops]
        is_uniform = all((own == own.flat[0]).all() for own in others)
        stage = Stage(op.result, self.places, curve(forward, size or 1), is_uniform=is_uniform)
        element = element_of(op.result)
        if len(ops) > 1 or op.operands.count(source) > 1:
            stage = stage._replace(activation="activation" * (is_uniform and element.is_float))
        elif kind in _AFFINE or (
            element.is_float and kind in ("cast", "div") and source is op.operands[0]
        ):
            stage = stage._replace(step=Step(forward, partial(_by_two_points, forward)))
        elif kind == "wrap":
            stage = stage._replace(step=Step(forward, IDENTITY.backward))
        elif kind in _CLAMPS and is_uniform:
            if before.activation.startswith(("ReLU", "clamp")):
                forward = partial(_composed, self.stages.pop().step.forward, forward)
            ends = (
                float(forward(np.array([[end]]), np.zeros(1, int)).flat[0]) for end in (-inf, inf)
            )
            least, most = ends
            stage = stage._replace(step=clamp(least, most), activation=clamp_name(least, most))
            if isinstance(op, ClampOp) and (least, most) in _INTEGER_RANGES:
                stage = stage._replace(wrapping=wrap(least, most), activation="")
        elif kind in ("quantize", "rescale", "cast") and source is op.operands[0]:
            operands = partial(self._with, op, source)

            def wrapping(values: Array, rows: Array) -> Array:
                return wrapped(
                    unsaturated(op, *operands(values, rows)), element.least, element.most
                )

            stage = stage._replace(wrapping=Step(wrapping, _unknown), operands=operands)
        else:
            stage = stage._replace(activation=activation_name(op))
        self.stages.append(stage)


def wrap(least: float, most: float) -> Step:
    return Step(lambda values, _: wrapped(values, least, most), _unknown)


def activation_name(op: TensorOp) -> str:
    return clamp_name(*op.bounds) if isinstance(op, ClampOp) else _NAMES.get(kind_of(op), "")


def clamp_name(least: float, most: float) -> str:
    if least == 0 and most in (6, inf):
        return "ReLU6" if most == 6 else "ReLU"
    if inf in (-least, most):
        return f"clamp to at {f'least {least:.6g}' if most == inf else f'most {most:.6g}'}"
    return f"clamp to [{least:.6g}, {most:.6g}]"


def _composed(first: Forward, second: Forward, values: Array, rows: Array) -> Array:
    return second(first(values, rows), rows)


def _by_two_points(forward: Forward, bounds: Array, rows: Array) -> Array:
    shift, one = (forward(np.full(bounds.shape[1:], point), rows) for point in (0.0, 1.0))
    return _unscaled(bounds, one - shift, shift)
