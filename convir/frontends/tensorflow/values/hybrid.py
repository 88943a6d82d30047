"""Ops on floats with quantised weights, whose kernels quantise the input as they run."""

from __future__ import annotations

from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.elements import F32, F64, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.activations import reciprocal, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import converted
from convir.frontends.tensorflow.values.fixed_point import rounded_away
from convir.readers.tflite import FROM_FILE


def hybrid_input(context: Context, op: Node, value: SSAValue, is_symmetric: bool) -> SSAValue:
    """What is multiplied with the dequantised weights. In a model file, each index of the first
    axis is rounded to 8 bits over its own range. In text no kernel has been chosen yet."""
    if op.parent is None or FROM_FILE not in op.parent.attributes:
        context.note(
            "an op on floats with a quantised filter runs on the dequantised filter; "
            "TensorFlow Lite also quantises its input as it runs, which is less exact"
        )
        return value
    context.note(
        "an op on floats with a quantised filter rounds its input to 8 bits, as LiteRT's "
        "reference kernels do; a float's last bit can tip that rounding, and other kernels differ"
    )
    axes, reals = range(1, len(context.shape(value))), converted(value, F32)

    def extreme(kind: str, of: SSAValue) -> SSAValue:
        return converted(build.reduce(kind, of, axes, keep_axes=True).result, F64)

    if is_symmetric:
        least, span = None, times(extreme("max", build.absolute(reals).result), 1 / 127)
    else:
        least = build.clamp(extreme("min", reals), max=0)
        span = times(build.sub(build.relu(extreme("max", reals)), least), 1 / 255)
    step = build.clamp(span, min=1e-37).result  # A row may be all zeros.
    scale = converted(step, F32)
    if least is None:
        steps = rounded_away(build.mul(reals, converted(reciprocal(step).results[0], F32)))
    else:
        offset = rounded_away(build.sub(build.scalar(-128, step), build.div(least, step)))
        offset = converted(offset, F32)
        levels = rounded_away(build.add(offset, build.mul(reals, reciprocal(scale))))
        steps = build.sub(build.clamp(levels, -128, 127), offset)
    return converted(build.mul(steps, scale).result, element_of(value))
