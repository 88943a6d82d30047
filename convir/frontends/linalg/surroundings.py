"""What a named or generic op's reading takes from outside its loops: its result, and a pad."""

from collections.abc import Sequence

from convir.frontends.common.fields import Cell, Field, Quantity, read_fields
from convir.frontends.common.reading import Reading
from convir.frontends.linalg.ceil_mode import without_spare_windows
from convir.readers.attributes import integers
from convir.readers.overlay import source_op
from convir.readers.protocol import Op
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Shape, Size

EMPTY_FILTER = Reading(None, unchecked="its filter or window is empty, so it computes nothing")

_RESHAPES = ("tensor.collapse_shape", "tensor.expand_shape")


def in_its_surroundings(op: Op, reading: Reading, labels: Sequence[str]) -> Reading:
    """`labels` are those of the input's axes as it is stored. An empty one may have any padding."""
    return without_spare_windows(_through_pad(op, _as_declared(op, reading), labels))


def _as_declared(op: Op, reading: Reading) -> Reading:
    if reading.conv is None or not op.result_types:
        return reading
    at = reading.operands["destination"]
    destination, result = op.operand_types[at], op.result_types[0]
    written = source_op(op)  # Binding an unknown size changes only the destination.
    is_alike = written.operand_types[at].shape == written.result_types[0].shape
    if (is_alike or destination.shape == result.shape) and destination.element == result.element:
        return reading
    message = (
        f"has {show_shape(destination.shape)} of {destination.element} in 'outs', "
        f"but declares {show_shape(result.shape)} of {result.element}"
    )
    return reading._replace(
        conv=reading.conv._replace(result=result.shape),
        findings=(*reading.findings, Finding("destination", message)),
    )


def _through_pad(op: Op, reading: Reading, labels: Sequence[str]) -> Reading:
    """Takes a `tensor.pad` of the spatial axes for the op's own padding: the result is the same,
    and the arithmetic and the causes can then name its amounts."""
    conv = reading.conv
    if conv is None or conv.input is None or len(conv.input) != conv.input_layout.rank:
        return reading
    at = reading.operands["input"]
    pad, stored = op.operands[at].producer, op.operand_types[at].shape or ()
    if pad is None or not pad.operands:
        return reading
    order = integers(pad.attributes.get("permutation")) if pad.name == "linalg.transpose" else None
    if pad.name in _RESHAPES:
        labels = _before_reshape(labels, stored, pad.operand_types[0].shape or ())
        pad = pad.operands[0].producer
    elif order and sorted(order) == list(range(len(labels))):
        # linalg has 3-D pools only for channels-last data.
        labels = [label for _, label in sorted(zip(order, labels))]
        pad = pad.operands[0].producer
    if pad is None or pad.name != "tensor.pad":
        return reading
    padded = dict(zip(conv.input_layout.axes, conv.input))
    sizes = _unpadded_sizes(pad, labels, padded)
    if not sizes:
        return reading
    fields = (_amounts(pad, labels, "low"), _amounts(pad, labels, "high"))
    other_axes: list[Finding] = []
    conv = read_fields(
        op, conv._replace(input=tuple((padded | sizes).values())), fields, other_axes
    )
    if other_axes:
        return reading
    # An edit of the amounts does not reach through a transpose.
    return reading._replace(conv=conv, fields=reading.fields + (() if order else fields))


def _before_reshape(labels: Sequence[str], shape: Shape, source: Shape) -> list[str]:
    """It splits the channels of a grouped op, or adds or drops axes of size 1."""
    if "c" in labels and len(source) == len(labels) - 1:
        return [label for label in labels if label != "c"]
    if [size for size in shape if size != 1] != [size for size in source if size != 1]:
        return []
    kept = (label for label, size in zip(labels, shape) if size != 1)
    return ["" if size == 1 else next(kept) for size in source]


def _amounts(pad: Op, labels: Sequence[str], side: Quantity) -> Field:
    form = tuple(Cell(side, int(a)) if a.isdigit() else 0 if a else None for a in labels)
    return Field(f"static_{side}", (form,), owner=pad)


def _unpadded_sizes(pad: Op, labels: Sequence[str], padded: dict[str, Size]) -> dict[str, Size]:
    """The spatial sizes before the pad, if its amounts are constant and do give `padded`."""
    source = (
        pad.operand_types[0].shape if len(pad.operands) == len(pad.operand_types) == 1 else None
    )
    lows, highs = (integers(pad.attributes.get(name)) for name in ("static_low", "static_high"))
    if not (source and lows and highs and len(source) == len(lows) == len(highs) == len(labels)):
        return {}
    axes = [axis for axis in zip(labels, source, lows, highs) if axis[0].isdigit()]
    fits = all(padded[a] == (None if n is None else n + low + high) for a, n, low, high in axes)
    return {label: size for label, size, *_ in axes} if fits and min(lows + highs) >= 0 else {}
