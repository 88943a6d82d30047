"""TensorFlow's convolutions and pools, whose attributes list every axis of the data."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial

from convir.frontends.common.fields import (
    Cell,
    Field,
    Form,
    ModeField,
    Quantity,
    fill,
    for_all_axes,
    per_axis,
    read_fields,
)
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    declared_shape,
    wrong_operand_count,
)
from convir.readers.attributes import constant_integers, integer, integers
from convir.readers.protocol import Op
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_choices, show_shape
from convir.shapes.layout import Layout, Shape, agree

SAME_OR_VALID = ModeField("padding", {"SAME": "SAME", "VALID": "VALID"}, required=True)
_ANY_PADDING = SAME_OR_VALID._replace(words={**SAME_OR_VALID.words, "EXPLICIT": "EXPLICIT"})

DATA_FORMATS = {2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}
_WITHOUT_DATA_FORMAT = (
    *("tf.MaxPoolWithArgmax", "tf.MaxPoolGradWithArgmax", "tf.MaxPoolGradGradWithArgmax"),
    *("tf.Conv3DBackpropInput", "tf.Conv3DBackpropFilter"),
)
_WITH_EXPLICIT_PADDINGS = (
    *("tf.Conv", "tf.Conv2D", "tf._FusedConv2D", "tf.Conv2DBackpropInput", "tf.MaxPool"),
    *("tf.DepthwiseConv2dNative", "tf.DepthwiseConv2dNativeBackpropInput"),
)
_VECTORISED = "NCHW_VECT_C"
PLAIN_ELEMENT = re.compile(r"u?i[0-9]+|b?f[0-9]\w*")
_FLOATS = ("f16", "bf16", "f32", "f64")
_INTEGERS = ("i8", "i16", "i32", "i64", "ui8", "ui16")
# What an op takes beside floats.
_OTHER_ELEMENTS = {
    **dict.fromkeys(("tf.Conv", "tf.Conv2D", "tf.Conv2DBackpropInput"), ("i32",)),
    **dict.fromkeys(("tf.MaxPool", "tf.MaxPoolV2"), _INTEGERS),
    "tf.MaxPoolWithArgmax": (*_INTEGERS, "ui32", "ui64"),
}
_MIXING = ("tf._FusedConv2D", "tf.FusedConv2DBiasActivation")
"""These also convolve bytes, into bytes or wider types."""


def _read_conv(op: Op, rank: int, filter_labels: str = "IO") -> Reading:
    if wrong := wrong_operand_count(op, 2):
        return wrong
    findings: list[Finding] = []
    layout = _data_layout(op, DATA_FORMATS[rank], findings)
    return _forward(op, layout, _filter_layout(rank, filter_labels), findings)


def _read_any_rank(op: Op) -> Reading:
    """`tf.Conv`, which takes its rank from its operands and names its groups."""
    if wrong := wrong_operand_count(op, 2):
        return wrong
    if integer(op.attributes.get("batch_dims", 1)) != 1:
        return Reading(None, unchecked="it has more than one batch axis")
    shape = op.operand_types[1].shape or integers(op.attributes.get("strides"))
    if shape is None or len(shape) < 3:
        return Reading(None, unchecked="its number of spatial axes is not known")
    rank = len(shape) - 2
    findings: list[Finding] = []
    layouts = _formats_of_any_rank(rank)
    word = _word(op, "data_format", tuple(layouts), findings)
    layout = layouts[word] if word else None
    return _forward(op, layout, _filter_layout(rank, "IO"), findings)


def _read_fused(op: Op, rank: int, filter_labels: str = "IO") -> Reading:
    """Grappler's fusions: `fused_ops` names what follows, and takes the further operands."""
    if len(op.operand_types) < 2 and (wrong := wrong_operand_count(op, 2)):
        return wrong
    fused = op.attributes.get("fused_ops")
    biased = isinstance(fused, list) and fused[:1] == ["BiasAdd"] and len(op.operand_types) > 2
    findings: list[Finding] = []
    if rank == 2 and filter_labels == "IO":
        layout, filter_layout = _vectorised_layouts(op, findings)
    else:
        layout = _data_layout(op, DATA_FORMATS[rank], findings)
        filter_layout = _filter_layout(rank, filter_labels)
    return _forward(op, layout, filter_layout, findings, biased)


def _read_bias_activation(op: Op) -> Reading:
    """cuDNN's fused op: `input, filter, bias, side_input, input_scale, side_input_scale`."""
    if wrong := wrong_operand_count(op, 6):
        return wrong
    findings: list[Finding] = []
    _word(op, "activation_mode", ("Relu", "None"), findings)
    side, result = op.operand_types[3].shape, declared_shape(op)
    if side and result and 0 not in side and not agree(side, result):
        message = f"has a side input of {show_shape(side)}, but declares {show_shape(result)}"
        findings.append(Finding("input-shape", message))
    return _forward(op, *_vectorised_layouts(op, findings), findings, biased=True)


def _forward(
    op: Op,
    layout: Layout | None,
    filter_layout: Layout | None,
    findings: list[Finding],
    biased: bool = False,
) -> Reading:
    operands: dict[Role, int] = {"input": 0, "filter": 1}
    if biased:
        operands["bias"] = 2
    if layout is None or filter_layout is None:
        return Reading(None, tuple(findings), operands=operands)
    rank = len(layout.spatial)
    conv = Conv(
        op.operand_types[0].shape,
        op.operand_types[1].shape,
        declared_shape(op),
        layout,
        filter_layout,
        layout,
        (Window(),) * rank,
        group_source="channels" if "I" in filter_layout.positions else "filter",
        bias=op.operand_types[2].shape if biased else None,
        overhang="truncated",
    )
    fields = conv_fields(op.name, layout)
    if op.name == "tf.Conv":
        conv = conv._replace(group_source="given")
    conv = _read_window(op, conv, fields, findings)
    findings += _check_elements(op, 0, 1)
    return Reading(conv, tuple(findings), fields, operands)


def _read_backprop_input(op: Op, rank: int, depthwise: bool = False, like: bool = False) -> Reading:
    """With `like`, the first operand has the result's shape, where otherwise it holds it."""
    if wrong := wrong_operand_count(op, 3):
        return wrong
    findings: list[Finding] = []
    operands: dict[Role, int] = {"input": 2, "filter": 1}
    layout = _data_layout(op, DATA_FORMATS[rank], findings)
    if layout is None:
        return Reading(None, tuple(findings), operands=operands)
    filter_ = op.operand_types[1].shape
    conv = Conv(
        op.operand_types[2].shape,
        filter_,
        declared_shape(op),
        layout,
        _filter_layout(rank, "Ii" if depthwise else "OI"),
        layout,
        (Window(),) * rank,
        direction="gradient",
        group_source="channels",
    )
    if depthwise:
        groups = filter_[2] if filter_ and len(filter_) == 4 else None
        conv = conv._replace(groups=groups, group_source="given")
    fields = conv_fields(op.name, layout)
    conv = _read_window(op, conv, fields, findings)
    forms = (every_axis(layout, "requested", None), per_axis("requested", rank))
    sizes = Field("input_sizes", forms if rank == 2 else forms[:1], operand=0)
    wanted = op.operand_types[0].shape if like else requested_sizes(op, sizes, findings)
    conv = with_requested_shape(conv, sizes, wanted, findings)
    findings += _check_elements(op, 2, 1)
    return Reading(conv, tuple(findings), fields if like else (*fields, sizes), operands)


def requested_sizes(op: Op, field: Field, findings: list[Finding]) -> Shape | None:
    """What the first operand of a transposed op holds, as far as it is known."""
    shape = op.operand_types[0].shape
    if shape is not None and len(shape) != 1:
        message = f"has rank {len(shape)} in its '{field.name}', but needs 1"
        findings.append(Finding("rank", message))
        return None
    numbers = constant_integers(op, 0)
    if numbers is not None:
        return tuple(None if number == -1 else number for number in numbers)
    length = shape[0] if shape else None
    return None if length is None else (None,) * min(length, 64)


def with_requested_shape(
    conv: Conv, field: Field, wanted: Shape | None, findings: list[Finding]
) -> Conv:
    """Adds the sizes that a transposed op asks for, and checks their batch and channels."""
    if wanted is None:
        return conv
    conv = fill(conv, field, wanted, findings)
    if conv.requested and all(size is None for size in conv.requested):
        conv = conv._replace(requested=None)
    layout, filter_layout = conv.result_layout, conv.filter_layout
    if len(wanted) != layout.rank or filter_layout is None:
        return conv._replace(group_source="given")  # Without a channel count it has no more groups.

    def size(shape: Shape | None, of: Layout, label: str) -> int | None:
        return of.size(shape if shape and len(shape) == of.rank else None, label)

    batch, channels = layout.size(wanted, "N"), layout.size(wanted, "C")
    own = size(conv.input, layout, "N")
    if own is None:
        own = size(conv.result, layout, "N")
    if batch is not None and own not in (None, batch):
        message = f"asks for a batch of {batch} in '{field.name}', but has {own}"
        findings.append(Finding("batch", message))
    share = size(conv.filter, filter_layout, "O")
    if channels is None:
        return conv
    if share and channels > 0 and conv.group_source == "channels" and channels % share == 0:
        return conv._replace(groups=channels // share, group_source="given")
    given = share * conv.groups if share and conv.groups else size(conv.result, layout, "C")
    if given not in (None, channels):
        message = f"asks for {channels} channels in '{field.name}', but gives {given}"
        findings.append(Finding("channels", message))
    return conv


def _read_pool(op: Op) -> Reading:
    window_in_operands = op.name == "tf.MaxPoolV2"
    if wrong := wrong_operand_count(op, 3 if window_in_operands else 1):
        return wrong
    findings: list[Finding] = []
    is_plain_maximum = op.name in ("tf.MaxPool", "tf.MaxPoolV2")
    formats = DATA_FORMATS[3 if op.name.endswith("3D") else 2]
    layout = _data_layout(op, (*formats, _VECTORISED) if is_plain_maximum else formats, findings)
    if layout is None:
        return Reading(None, tuple(findings), operands={"input": 0})
    kernel = (
        constant_integers(op, 1) if window_in_operands else integers(op.attributes.get("ksize"))
    )
    spans_only_last_axis = kernel and kernel[:-1] == (1, 1, 1) and kernel[-1] != 1
    if is_plain_maximum and layout.axes[-1] == "C" and spans_only_last_axis:
        layout = Layout("0123")  # It pools across the channels.
    fields = pool_fields(op.name, layout)
    windows = (Window(),) * len(layout.spatial)
    shape = op.operand_types[0].shape
    conv = Conv(
        shape, None, declared_shape(op), layout, None, layout, windows, overhang="truncated"
    )
    conv = _read_window(op, conv, fields, findings)
    for field in fields:
        if isinstance(field, Field) and field.operand is not None:
            conv = fill(conv, field, constant_integers(op, field.operand), findings)
    findings += _check_elements(op, 0)
    for indices in op.result_types[1:2]:
        if indices.shape is not None and conv.result and not agree(indices.shape, conv.result):
            own, needed = show_shape(indices.shape), show_shape(conv.result)
            message = f"has indices of {own} for a result of {needed}"
            findings.append(Finding("operand-shape", message))
    return Reading(conv, tuple(findings), fields, {"input": 0})


def every_axis(layout: Layout, quantity: Quantity, others: int | None = 1) -> Form:
    """One number for each axis of the data, with `others` on the batch and the channels."""
    labels = (label for label in layout.axes if label != "c")
    return tuple(Cell(quantity, int(label)) if label.isdigit() else others for label in labels)


def conv_fields(name: str, layout: Layout) -> tuple[Field | ModeField, ...]:
    return (
        Field("strides", (every_axis(layout, "stride"),), required=True),
        Field("dilations", (every_axis(layout, "dilation"),)),
        *_padding_fields(name, layout),
        *((Field("groups", (for_all_axes("groups"),)),) if name == "tf.Conv" else ()),
    )


def pool_fields(name: str, layout: Layout) -> tuple[Field | ModeField, ...]:
    kernel_at, strides_at = (1, 2) if name == "tf.MaxPoolV2" else (None, None)
    return (
        Field("ksize", (every_axis(layout, "kernel"),), required=True, operand=kernel_at),
        Field("strides", (every_axis(layout, "stride"),), required=True, operand=strides_at),
        *_padding_fields(name, layout),
    )


def _padding_fields(name: str, layout: Layout) -> tuple[Field | ModeField, ...]:
    if name not in _WITH_EXPLICIT_PADDINGS:
        return (SAME_OR_VALID,)
    sides = zip(every_axis(layout, "low", 0), every_axis(layout, "high", 0))
    return _ANY_PADDING, Field("explicit_paddings", (sum(sides, ()), ()))


def _read_window(
    op: Op, conv: Conv, fields: tuple[Field | ModeField, ...], findings: list[Finding]
) -> Conv:
    conv = read_fields(op, conv, fields, findings)
    if op.name not in _WITH_EXPLICIT_PADDINGS:
        return conv
    mode, amounts = op.attributes.get("padding"), integers(op.attributes.get("explicit_paddings"))
    if mode == "EXPLICIT" and not amounts:
        message = "needs the attribute 'explicit_paddings' with EXPLICIT padding"
        findings.append(Finding("attribute-missing", message))
        return conv._replace(windows=tuple(w._replace(low=None, high=None) for w in conv.windows))
    if mode in ("SAME", "VALID") and amounts and any(amounts):
        message = f"has 'explicit_paddings' with {mode} padding, where they must be empty"
        findings.append(Finding("padding-conflict", message))
    return conv


def _word(op: Op, name: str, words: tuple[str, ...], findings: list[Finding]) -> str | None:
    """An attribute that holds one of these words, the first by default."""
    word = op.attributes.get(name, words[0])
    if isinstance(word, str) and word in words:
        return word
    choices = show_choices(f'"{word}"' for word in words)
    findings.append(Finding("attribute-value", f"needs {choices} in '{name}'"))
    return None


def _data_layout(op: Op, formats: tuple[str, ...], findings: list[Finding]) -> Layout | None:
    is_fixed = op.name in _WITHOUT_DATA_FORMAT
    word = formats[0] if is_fixed else _word(op, "data_format", formats, findings)
    if word == _VECTORISED:
        return Layout.parse(f"NCHW{_vector_width(op.operand_types[0].shape)}c")
    return Layout.parse(word) if word else None


def data_format_of(op: Op, layout: Layout) -> str | None:
    """The `data_format` that gives the op this layout. None if it has no such attribute or word."""
    if not op.name.startswith("tf.") or op.name in _WITHOUT_DATA_FORMAT:
        return None
    if op.name != "tf.Conv":
        return str(layout)
    formats = _formats_of_any_rank(len(layout.spatial))
    return next((word for word, own in formats.items() if own == layout), None)


def _formats_of_any_rank(rank: int) -> dict[str, Layout]:
    return {
        "CHANNELS_LAST": Layout.channels_last(rank),
        "CHANNELS_FIRST": Layout.channels_first(rank),
    }


def _filter_layout(rank: int, labels: str) -> Layout:
    return Layout((*map(str, range(rank)), *labels))


def _vectorised_layouts(op: Op, findings: list[Finding]) -> tuple[Layout | None, Layout | None]:
    layout = _data_layout(op, (*DATA_FORMATS[2], _VECTORISED), findings)
    word = _word(op, "filter_format", ("HWIO", "OIHW", "OIHW_VECT_I"), findings)
    if word == "OIHW_VECT_I":
        word = f"OIHW{_vector_width(op.operand_types[0].shape)}i"
    return layout, Layout.parse(word) if word else None


def _vector_width(shape: Shape | None) -> int:
    return 32 if shape and shape[-1] == 32 else 4


def _check_elements(op: Op, *operands: int) -> list[Finding]:
    types = [*(op.operand_types[at] for at in operands), *op.result_types[:1]]
    elements = [type_.element or "" for type_ in types if type_.quantization is None]
    allowed = (*_FLOATS, *_OTHER_ELEMENTS.get(op.name, ()))
    for element in () if op.name in _MIXING else elements:
        if PLAIN_ELEMENT.fullmatch(element) and element not in allowed:
            return [Finding("element-type", f"needs {show_choices(allowed)}, not {element}")]
    if len(set(elements)) < 2 or not set(allowed).issuperset(elements):
        return []
    message = f"needs one element type in its operands and result, but has {', '.join(elements)}"
    return [Finding("element-type", message)]


_CONVOLUTIONS: Mapping[str, Callable[[Op], Reading]] = {
    "tf.Conv": _read_any_rank,
    "tf.Conv2D": partial(_read_conv, rank=2),
    "tf.Conv3D": partial(_read_conv, rank=3),
    "tf.DepthwiseConv2dNative": partial(_read_conv, rank=2, filter_labels="Oo"),
    "tf.Conv2DBackpropInput": partial(_read_backprop_input, rank=2),
    "tf.Conv3DBackpropInput": partial(_read_backprop_input, rank=3, like=True),
    "tf.Conv3DBackpropInputV2": partial(_read_backprop_input, rank=3),
    "tf.DepthwiseConv2dNativeBackpropInput": partial(_read_backprop_input, rank=2, depthwise=True),
    "tf._FusedConv2D": partial(_read_fused, rank=2),
    "tf._FusedConv3D": partial(_read_fused, rank=3),
    "tf._FusedDepthwiseConv2dNative": partial(_read_fused, rank=2, filter_labels="Oo"),
    "tf.FusedConv2DBiasActivation": _read_bias_activation,
}
_POOLS = "tf.AvgPool tf.AvgPool3D tf.MaxPool tf.MaxPool3D tf.MaxPoolV2 tf.MaxPoolWithArgmax"

WINDOWS = {
    **{name: WindowReader("conv", read) for name, read in _CONVOLUTIONS.items()},
    **dict.fromkeys(_POOLS.split(), WindowReader("pool", _read_pool)),
}
