"""The causes that keep the shape, so that only the values show them."""

from __future__ import annotations

from collections.abc import Mapping

from convir.diagnostics.catalog.entry import OWN, OWN_TYPES, CatalogEntry, one_op

_HALVED_TYPES = ("1x8x8x3", "4x3x3x3", "1x4x4x4")
_HALVING = f"{OWN}, strides = array<i64: 2, 2>, padding = #convir.padding"
_ROW, _FILTER = "tensor<1x4x12xf32>", "tensor<4x4x3xf32>"
_SAME = 'layout = "NCW", kernel = array<i64: 3>, padding = "SAME"'


def _program(*ops: tuple[str, str, str]) -> str:
    """On `%x` and the filter `%w`. Each op is its result's name, its text and its type."""
    types, lines = {"%x": _ROW, "%w": _FILTER}, list[str]()
    for name, text, type_ in ops:
        operands = [types[word.strip(",")] for word in text.split() if word.startswith("%")]
        signature = f"({', '.join(operands)}) -> {type_}" if operands else type_
        lines.append(
            f"  {name} = {text}\n     : {signature}\n"
            if operands
            else f"  {name} = {text} : {signature}\n"
        )
        types[name] = type_
    name, _, type_ = ops[-1]
    head = f"func.func @main(%x: {_ROW}, %w: {_FILTER}) -> {type_} {{\n"
    return f"{head}{''.join(lines)}  return {name} : {type_}\n}}\n"


def _conv(input_: str = "%x", filter_: str = "%w", padding: str = "SAME") -> tuple[str, str, str]:
    attributes = f'layout = "NCW", filter_layout = "OIW", padding = "{padding}"'
    return "%y", f"convir.conv {input_}, {filter_} {{{attributes}}}", _ROW


def _constant(values: str, type_: str) -> tuple[str, str, str]:
    return "%c", f"arith.constant dense<{values}>", f"tensor<{type_}>"


_PLAIN = _program(_conv())
_PER_CHANNEL = _constant("[[0.5], [2.0], [1.0], [-1.5]]", "4x1xf32")
_LARGE = _conv(), _constant("100.0", "f32"), ("%z", "convir.mul %y, %c", _ROW)

VALUE_CAUSES: Mapping[str, CatalogEntry] = {
    "padding-side": CatalogEntry(
        "The padding is on the other side",
        "The device's values follow when leading and trailing padding change places. The shape "
        "stays the same, so only `convir compare` can see it.",
        "SAME puts an odd cell at the end and SAME_LOWER at the start. Every value then comes "
        "from a window that is one cell off.",
        one_op("convir.conv2d", f"{_HALVING}<bottom = 1, right = 1>", *_HALVED_TYPES),
        one_op("convir.conv2d", f"{_HALVING}<top = 1, left = 1>", *_HALVED_TYPES),
    ),
    "filter-flipped": CatalogEntry(
        "The filter was flipped",
        "The device's values follow when the filter is reversed along its spatial axes. Only "
        "`convir compare` can see it.",
        "What frameworks call a convolution is a correlation. A transposed op, and cuDNN in its "
        "convolution mode, flip the filter.",
        one_op("convir.conv2d", OWN, *OWN_TYPES),
        one_op("convir.conv", f"{OWN}, reversed = array<i1: true, true>", *OWN_TYPES),
    ),
    "bias-missing": CatalogEntry(
        "The bias was not added",
        "The device's values follow without the bias. Only `convir compare` can see it.",
        "Some dialects take the bias as an operand, linalg as the start of its sum, and StableHLO "
        "not at all. A lowering from one to another can lose it.",
        one_op("convir.conv2d", OWN, *OWN_TYPES[:2], "4", OWN_TYPES[2]),
        one_op("convir.conv2d", OWN, *OWN_TYPES),
    ),
    "padding-value": CatalogEntry(
        "The padding holds other values",
        "The device's values follow when the padding holds another constant, comes of another "
        "mode, or holds the cells that a crop removed. Only the borders differ.",
        "Padding must be neutral: the zero point in a quantised op, and the least value in a max "
        "pool. A lowering that makes it a pad of its own tends to fill it with 0, and one that "
        "adds a crop to a padding reads what was cut off.",
        _PLAIN,
        _program(
            (
                "%p",
                'convir.pad %x {low = [0, 0, 1], high = [0, 0, 1], mode = "edge"}',
                "tensor<1x4x14xf32>",
            ),
            _conv("%p", padding="VALID"),
        ),
    ),
    "average-divisor": CatalogEntry(
        "An average divides by another count",
        "The device's values follow when the divisor counts the padding where it should not, or "
        "the reverse, or counts what a last window reaches beyond the padding.",
        "PyTorch counts the padding by default. ONNX does not, and TOSA and TensorFlow never do.",
        one_op("convir.avg_pool", _SAME, "1x4x12", "1x4x12"),
        one_op("convir.avg_pool", f"{_SAME}, count_padding = true", "1x4x12", "1x4x12"),
    ),
    "window-taps": CatalogEntry(
        "Taps of the window are lost, repeated or misplaced",
        "The device's values follow when some taps are left out, count twice or read another "
        "cell, in a way that is no flip, shift or dilation of the whole window.",
        "An unrolled loop loses its remainder, or a bound or an index is off by one.",
        _PLAIN,
        _program(
            _constant("[1.0, 1.0, 0.0]", "3xf32"),
            ("%v", "convir.mul %w, %c", _FILTER),
            _conv(filter_="%v"),
        ),
    ),
    "channels-dropped": CatalogEntry(
        "Some input channels are left out of the sum",
        "The device's values follow when these channels of the input are 0.",
        "Kernels take channels in blocks of 8, 16 or 32, and may lose the last, incomplete one. A "
        "sum that is split may keep only one of its parts.",
        _PLAIN,
        _program(
            _constant("[[1.0], [1.0], [1.0], [0.0]]", "4x1xf32"),
            ("%v", "convir.mul %x, %c", _ROW),
            _conv("%v"),
        ),
    ),
    "channel-order": CatalogEntry(
        "The output channels are in another order",
        "Each of the device's channels holds the right values of another.",
        "Weights are packed for vector lanes or tiles, and the result is unpacked by another rule.",
        _PLAIN,
        _program(
            _conv(),
            _constant("[1, 0, 3, 2]", "4xi32"),
            ("%z", "convir.gather %y, %c {axis = 1}", _ROW),
        ),
    ),
    "channel-offset": CatalogEntry(
        "A constant is added to each channel",
        "The device's values follow when each channel has a constant added, at some point after "
        "the sum.",
        "A bias is added twice or taken from another channel, a batch norm is folded wrongly, or "
        "the correction for the input's zero point is lost.",
        _PLAIN,
        _program(_conv(), _PER_CHANNEL, ("%z", "convir.add %y, %c", _ROW)),
    ),
    "channel-scale": CatalogEntry(
        "Each channel is multiplied by a constant",
        "The device's values follow when each channel is scaled, at some point after the sum.",
        "One channel's scale is used for all, or a batch norm is folded wrongly or twice.",
        _PLAIN,
        _program(_conv(), _PER_CHANNEL, ("%z", "convir.mul %y, %c", _ROW)),
    ),
    "activation": CatalogEntry(
        "The activation is lost, or is another",
        "The device's values follow without the program's activation, with another in its place, "
        "or with one that the program lacks.",
        "A fused activation is an attribute, which a rewrite can forget. In a quantised op it is "
        "only the bounds of a clamp.",
        _program(_conv(), ("%z", "convir.relu %y", _ROW)),
        _PLAIN,
    ),
    "saturation": CatalogEntry(
        "A sum saturates or wraps",
        "The device's values follow when the sum or a part of it is held in too few bits, or "
        "when a result wraps around where it should saturate.",
        "Narrow accumulators are faster. Without VNNI, x86 adds pairs of 8-bit products in 16 "
        "bits, and saturates them. Small test values hide all this.",
        _program(*_LARGE, ("%q", "convir.cast %z", "tensor<1x4x12xi8>")),
        _program(
            *_LARGE,
            ("%i", "convir.cast %z", "tensor<1x4x12xi32>"),
            ("%q", "convir.wrap %i", "tensor<1x4x12xi8>"),
        ),
    ),
    "unwritten": CatalogEntry(
        "A block of the result is not written",
        "The device has one value throughout a block, and the right values elsewhere. In "
        "`convir diff`, it may also be that one program reads memory which nothing has written.",
        "The count of tiles is rounded down, so the last one keeps what the buffer held.",
        _PLAIN,
        _program(
            _conv(),
            ("%s", "convir.pad %y {high = [0, 0, -4]}", "tensor<1x4x8xf32>"),
            ("%z", "convir.pad %s {high = [0, 0, 4]}", _ROW),
        ),
    ),
}
