"""Reads a variant of an op as a mistake of its layer, which is quick to try and joins others."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.findings import Cause
from convir.shapes.layout import Layout
from convir.tools.compare.causes.guess import ORDER, Key, Mistake
from convir.tools.compare.causes.layer import arranged, axes_of, filter_of, input_of
from convir.tools.compare.causes.result_mistakes import reordered
from convir.tools.compare.causes.scene import Scene
from convir.tools.compare.causes.tail import IDENTITY, Step, affine, curve
from convir.tools.compare.causes.trials import Trial
from convir.tools.compare.causes.variants import Compute
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.subgraph import Subgraph
from convir.tools.run.stepwise import Runner


def mistakes_of(trial: Trial, scene: Scene, subgraph: Subgraph) -> list[Mistake]:
    """The variant itself, if the scene can hold it, and then any that is akin to it."""
    with suppress(ShapeError, UnsupportedError):
        if trial.source:
            return [*filter(None, [_of_the_input(trial.cause, *trial.source, scene, subgraph)])]
        for op, compute in trial.computes.items() if len(trial.computes) == 1 else ():
            return [*_of_an_op(trial.cause, op, compute, scene, subgraph)]
    return []


def _of_an_op(
    cause: Cause, op: TensorOp, compute: Compute, scene: Scene, subgraph: Subgraph
) -> Iterator[Mistake]:
    if op is scene.op and scene.head and cause.id != "rounding":
        given = [subgraph.values[value] for value in op.operands]
        own = _of_the_layer(cause, compute, scene, given)
        if scene.head.layer.undone is not None:
            # The variant leaves the ops that divide the sum as they are, but a device may not.
            yield own._replace(layer={**own.layer, "divisor": ""})
        yield own
        if "filter" in own.layer and (scales := scene.head.filter_scales) is not None:
            # A device that moves the stored weights leaves each channel its scale.
            assert isinstance(op, ConvolutionOp)
            own = _of_the_layer(cause, compute, scene, [given[0], given[1] / scales, *given[2:]])
            yield own._replace(
                layer={**own.layer, "filter": own.layer["filter"] * filter_of(op, scales)}
            )
    for at, stage in enumerate(scene.stages):
        if stage.value is op.result and op is not scene.op and at:
            if cause.id == "bias-missing":
                yield Mistake((cause,), steps={(at, 0): IDENTITY})
            elif stage.operands and not cause.message.endswith("rescale"):
                size = np.abs(subgraph.values[op.operands[0]].astype(np.float64)).max()
                step = curve(partial(_converted, compute, stage.operands), size)
                yield Mistake((cause,), steps={(at, 0): step}, numbers=0.1)


def _of_the_input(
    cause: Cause, source: SSAValue, move: Callable[[Array], Array], scene: Scene, subgraph: Subgraph
) -> Mistake | None:
    """For a variant of a known value that reaches the scene only as its layer's input."""
    if (
        not (op := scene.op)
        or not scene.head
        or any(isinstance(own, WindowOp) for own in subgraph.ops if own is not op)
    ):
        return None
    arrays, later = {source: move(subgraph.values[source])}, subgraph.affected([op.result])
    for own in subgraph.affected([source]):
        if own not in later:
            operands = [arrays.get(value, subgraph.values[value]) for value in own.operands]
            arrays[own.result] = subgraph.estimate.run(own, operands)
    uses = [value for own in later for value in own.operands if value in arrays]
    is_input = uses == [op.operands[0]]
    return (
        Mistake((cause,), {"input": input_of(op, arrays[uses[0]])}, {}, 0.1) if is_input else None
    )


def _converted(
    compute: Compute, operands: Callable[[Array, Array], list[Array]], values: Array, rows: Array
) -> Array:
    """The ways to round are in NumPy, so they need nothing to run ops."""
    plain = Estimator(cast(Runner, None), np.random.default_rng(0), with_errors=False)
    return compute(plain, [*map(Estimate, operands(values, rows))]).values.astype(np.float64)


def _of_the_layer(cause: Cause, compute: Compute, scene: Scene, arrays: Sequence[Array]) -> Mistake:
    layer: dict[str, Any] = {}
    steps: dict[Key, Step] = {}
    layout: list[Layout] = []

    def record(other: WindowOp, operands: Sequence[Estimate]) -> Estimate:
        """Stands in for the estimator, and gives each channel its own number."""
        changed = [new if new is not old else None for old, (new, _) in zip(arrays, operands)]
        input_, filter_, bias = [*changed, None, None][:3]
        if input_ is not None:
            layer["input"] = input_of(other, input_)
        if filter_ is not None and isinstance(other, ConvolutionOp):
            zero = np.array(other.zero_points[1])
            layer.update(filter=filter_of(other, filter_), filter_zero=zero)
        elif other is not scene.op:
            layer["axes"] = axes_of(other)
        if bias is not None:
            steps[1, 0] = affine(1, bias.astype(np.float64).ravel())
        layout.append(other.conv.result_layout)
        sizes = zip(layout[0].axes, static_shape(other.result))
        return Estimate(
            np.arange(scene.shape[-1]).reshape([n if own in "Cc" else 1 for own, n in sizes])
        )

    picks = compute(cast(Estimator, record), [*map(Estimate, arrays)]).values
    if (np.diff(picks.ravel()) != 1).any():
        numbers = arranged(np.arange(picks.size).reshape(picks.shape), layout[0], "N.C").ravel()
        picks = np.argsort(numbers)[arranged(picks, layout[0], "N.C").ravel()]
        steps[int(scene.bias is not None), ORDER] = reordered(picks)
    return Mistake((cause,), layer, steps, numbers=0.1 * (cause.id == "filter-layout"))
