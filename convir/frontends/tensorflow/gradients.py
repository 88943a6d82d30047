"""TensorFlow's gradients of filters and of pools."""

from __future__ import annotations

from convir.frontends.common.gradients import Backward, gradient_row, read_gradient, wrong_counts
from convir.frontends.common.reading import Reading
from convir.frontends.common.table import Row
from convir.frontends.tensorflow import tf
from convir.readers.attributes import constant_integers
from convir.readers.protocol import Op
from convir.shapes.findings import Finding, show_shape
from convir.shapes.gradients import Tensor
from convir.shapes.layout import Shape

_SIZES = {"filter_sizes": "filter", "orig_input_shape": "input"}
"""The operands that hold a tensor's shape in its place."""
_HIGHEST_RANK = 64

_BY_SIZES = ("input", "filter_sizes", "gradient")
_BY_FILTER = ("input", "filter", "gradient")
_MAXIMUM = ("input", "forward result", "gradient")
_SECOND = ("input", "forward result", "input gradient")
_WINDOW = ("ksize", "strides")

# The forward op, whose gradient the result is, and the operands.
_ROWS: dict[str, tuple[str, Tensor, tuple[str, ...]]] = {
    "Conv2DBackpropFilter": ("Conv2D", "filter", _BY_SIZES),
    "Conv2DBackpropFilterV2": ("Conv2D", "filter", _BY_FILTER),
    "Conv2DBackpropInputV2": ("Conv2D", "input", _BY_FILTER),
    "Conv3DBackpropFilter": ("Conv3D", "filter", _BY_FILTER),
    "Conv3DBackpropFilterV2": ("Conv3D", "filter", _BY_SIZES),
    "DepthwiseConv2dNativeBackpropFilter": ("DepthwiseConv2dNative", "filter", _BY_SIZES),
    "AvgPoolGrad": ("AvgPool", "input", ("orig_input_shape", "gradient")),
    "AvgPool3DGrad": ("AvgPool3D", "input", ("orig_input_shape", "gradient")),
    "MaxPoolGrad": ("MaxPool", "input", _MAXIMUM),
    "MaxPoolGradV2": ("MaxPoolV2", "input", (*_MAXIMUM, *_WINDOW)),
    "MaxPool3DGrad": ("MaxPool3D", "input", _MAXIMUM),
    "MaxPoolGradWithArgmax": ("MaxPoolWithArgmax", "input", ("input", "gradient", "indices")),
    "MaxPoolGradGrad": ("MaxPool", "result", _SECOND),
    "MaxPoolGradGradV2": ("MaxPoolV2", "result", (*_SECOND, *_WINDOW)),
    "MaxPool3DGradGrad": ("MaxPool3D", "result", _SECOND),
    "MaxPoolGradGradWithArgmax": (
        "MaxPoolWithArgmax",
        "result",
        ("input", "input gradient", "indices"),
    ),
}
# `MaxPool3DGrad` gives a window's gradient to each of its equal maxima on some devices.
_POOL_VALUES = {
    **dict.fromkeys(("AvgPoolGrad", "AvgPool3DGrad"), "average"),
    **dict.fromkeys(("MaxPoolGrad", "MaxPoolGradV2"), "maximum"),
}


def _read(backward: Backward, op: Op) -> Reading:
    if wrong := wrong_counts(op, backward):
        return wrong
    findings: list[Finding] = []
    shapes = {
        _SIZES[name]: _held_shape(op, at, name, findings)
        for at, name in enumerate(backward.operands)
        if name in _SIZES
    }
    reading = read_gradient(backward, op, shapes)
    if reading.gradient:
        at = next((at for at, name in enumerate(backward.operands) if name in _SIZES), None)
        reading = reading._replace(gradient=reading.gradient._replace(sizes=at))
    return reading._replace(findings=(*findings, *reading.findings))


def _held_shape(op: Op, at: int, name: str, findings: list[Finding]) -> Shape | None:
    """A constant, or what `tf.Shape` has measured."""
    own, value = op.operand_types[at].shape, op.operands[at]
    if own is not None and len(own) != 1:
        findings.append(Finding("rank", f"has rank {len(own)} in its '{name}', but needs 1"))
        return None
    if (numbers := constant_integers(op, at)) is not None:
        if own and own[0] and len(numbers) == 1:
            numbers *= min(own[0], _HIGHEST_RANK)
        if min(numbers, default=0) >= -1:
            return tuple(None if number < 0 else number for number in numbers)
        message = f"has {show_shape(numbers)} in '{name}', but no size can be negative"
        findings.append(Finding("attribute-range", message))
    elif (maker := value.producer) and maker.name in ("tf.Shape", "tf.ShapeN"):
        measured = dict(zip(maker.results, maker.operand_types)).get(value)
        if measured and measured.shape is not None:
            return measured.shape
    return (None,) * min(own[0], _HIGHEST_RANK) if own and own[0] else None


def _row(name: str, forward: str, gives: Tensor, operands: tuple[str, ...]) -> Row:
    reader = tf.WINDOWS[f"tf.{forward}"]
    further = ("filter",) if reader.kind == "conv" else _WINDOW if "ksize" in operands else ()
    lacks = ("explicit_paddings",) if name == "MaxPoolGradGrad" else ()
    backward = Backward(f"tf.{forward}", reader, ("input", *further), operands, (gives,), lacks)
    values = "convolution" if reader.kind == "conv" else _POOL_VALUES.get(name)
    return gradient_row(backward, values, _read)


OPS = {f"tf.{name}": _row(name, *row) for name, row in _ROWS.items()}
