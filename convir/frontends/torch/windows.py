"""torch-mlir's `torch.aten` convolutions and pools, whose parameters are operands."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from convir.frontends.common.fields import (
    Cell,
    Field,
    Form,
    ModeField,
    Quantity,
    fill,
    fill_mode,
    for_all_axes,
    padding_lows_first,
    per_axis,
)
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    declared_shape,
    wrong_operand_count,
)
from convir.readers.mlir.module import is_used_by
from convir.readers.protocol import Op, Value
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, Shape, agree, axis_names
from convir.shapes.output_padding import check_output_padding

_FLOATS = ("f16", "bf16", "f32", "f64")
_LIST_CHANGES = ("torch.aten.append", "torch.aten.insert", "torch.aten._set", "torch.aten.sort.int")
_QUANTITIES: Mapping[str, Quantity] = {
    "kernel_size": "kernel",
    "stride": "stride",
    "padding": "padding",
    "dilation": "dilation",
    "output_padding": "output_padding",
    "output_size": "requested",
}


class Signature(NamedTuple):
    operands: tuple[str, ...]
    """Their names in PyTorch's schema."""
    rank: int | None = None
    """The spatial rank, if the op's name fixes it. Such an op's input may lack the batch axis."""
    transposed: bool = False


def _signatures() -> dict[str, Signature]:
    tensors = ("input", "weight", "bias")
    general = (*tensors, "stride", "padding", "dilation", "transposed", "output_padding", "groups")
    flags = ("benchmark", "deterministic", "cudnn_enabled")
    found = {
        "convolution": Signature(general),
        "convolution_overrideable": Signature(general),
        "_convolution": Signature((*general, *flags, "allow_tf32")),
        "_convolution.deprecated": Signature((*general, *flags)),
    }
    forward = (*tensors, "stride", "padding", "dilation", "groups")
    transposed = (*tensors, "stride", "padding", "output_padding", "groups", "dilation")
    pool = ("input", "kernel_size", "stride", "padding")
    for rank in (1, 2, 3):
        found[f"conv{rank}d"] = found[f"conv{rank}d.padding"] = Signature(forward, rank)
        overload = ".input" if rank > 1 else ""
        found[f"conv_transpose{rank}d{overload}"] = Signature(transposed, rank, transposed=True)
        maximum = Signature((*pool, "dilation", "ceil_mode"), rank)
        found[f"max_pool{rank}d"] = found[f"max_pool{rank}d_with_indices"] = maximum
        divisor = ("divisor_override",) if rank > 1 else ()
        found[f"avg_pool{rank}d"] = Signature(
            (*pool, "ceil_mode", "count_include_pad", *divisor), rank
        )
        for name in ("adaptive_avg", "_adaptive_avg", "adaptive_max"):
            found[f"{name}_pool{rank}d"] = Signature(("input", "output_size"), rank)
    return {f"torch.aten.{name}": signature for name, signature in found.items()}


SIGNATURES = _signatures()


def underlying(value: Value) -> Value:
    """The value that `torch.derefine` only gave a wider type."""
    producer = value.producer
    if producer is not None and producer.name == "torch.derefine" and len(producer.operands) == 1:
        return producer.operands[0]
    return value


def constant_int(value: Value) -> int | None:
    constant = underlying(value).constant
    return int(constant) if isinstance(constant, int) else None


def list_maker(value: Value) -> Op | None:
    """The op whose operands are a list's items, unless a later one changes the list."""
    producer = underlying(value).producer
    if producer is None or producer.name != "torch.prim.ListConstruct":
        return None
    return None if is_changed(value) else producer


def is_changed(list_: Value) -> bool:
    return is_used_by(list_, _LIST_CHANGES)


def constant_list(value: Value) -> Shape | None:
    """The items of a list of integers, where its length is known."""
    maker = list_maker(value)
    return None if maker is None else tuple(map(constant_int, maker.operands))


def _read_conv(signature: Signature, op: Op) -> Reading:
    names = signature.operands
    # Old versions wrote the overload without `allow_tf32` under the plain name.
    counts = (len(names) - 1, len(names)) if "allow_tf32" in names else (len(names),)
    if wrong := wrong_operand_count(op, *counts):
        return wrong
    operands: dict[Role, int] = {"input": 0, "filter": 1}
    if op.operand_types[2].kind == "tensor":
        operands["bias"] = 2
    transposed = signature.transposed
    if "transposed" in names:
        flag = constant_int(op.operands[names.index("transposed")])
        if flag is None:
            return Reading(None, operands=operands, unchecked="'transposed' is not a constant")
        transposed = bool(flag)
    rank = signature.rank or _rank_of_tensors(op)
    if rank is None:
        return Reading(None, operands=operands, unchecked="none of its tensors has a known rank")
    if rank < 1:
        message = "has no spatial axis, but needs at least one after the batch and the channels"
        return Reading(None, (Finding("rank", message),), operands=operands)

    conv = bare_conv(op, signature, rank)._replace(
        filter=op.operand_types[1].shape,
        filter_layout=Layout.channels_first(rank, "IO" if transposed else "OI"),
        direction="transposed" if transposed else "forward",
        bias=op.operand_types[2].shape if "bias" in operands else None,
    )
    findings: list[Finding] = []
    fields = fields_of(op.name, names, rank, ignored=() if transposed else ("output_padding",))
    conv = _fill(op, conv, fields, findings)
    check_output_padding(conv, findings)
    if conv.padding == "SAME" and any(window.stride not in (1, None) for window in conv.windows):
        message = 'has "same" padding and a stride, but PyTorch allows "same" only with stride 1'
        findings.append(Finding("attribute-value", message))
    data, weights = (type_.element for type_ in op.operand_types[:2])
    if data != weights and data in _FLOATS and weights in _FLOATS:
        message = f"has {weights} in its filter and {data} in its input, but needs one type"
        findings.append(Finding("element-type", message))
    return Reading(conv, tuple(findings), fields, operands)


def _read_time_major(op: Op) -> Reading:
    """`conv_tbc`: time, batch and channels, with a kernel, input, output filter."""
    if wrong := wrong_operand_count(op, 4):
        return wrong
    data, filter_, bias = (type_.shape for type_ in op.operand_types[:3])
    layout = Layout.parse("WNC")
    result = declared_shape(op)
    conv = Conv(data, filter_, result, layout, Layout.parse("WIO"), layout, (Window(),), bias=bias)
    field = Field("pad", (for_all_axes("padding"),), operand=3)
    findings: list[Finding] = []
    conv = fill(conv, field, (constant_int(op.operands[3]),), findings)
    return Reading(conv, tuple(findings), (field,), {"input": 0, "filter": 1, "bias": 2})


def _read_pool(signature: Signature, op: Op) -> Reading:
    names, rank = signature.operands, signature.rank or 1
    if wrong := wrong_operand_count(op, len(names)):
        return wrong
    findings: list[Finding] = []
    fields = fields_of(op.name, names, rank)
    conv = _fill(op, bare_conv(op, signature, rank), fields, findings)
    if "output_size" in names:
        conv = with_adaptive_windows(conv, findings)
    else:
        conv = _with_pool_defaults(op, names, conv)
        _check_pool_padding(op, conv, findings)
    if "divisor_override" in names and constant_int(op.operands[-1]) == 0:
        message = "has divisor_override 0, but cannot divide by 0"
        findings.append(Finding("attribute-range", message))
    indices = op.result_types[1].shape if len(op.result_types) > 1 else None
    if indices is not None and conv.result is not None and not agree(indices, conv.result):
        message = f"has indices of {show_shape(indices)} for a result of {show_shape(conv.result)}"
        findings.append(Finding("operand-shape", message))
    return Reading(conv, tuple(findings), fields, {"input": 0})


def _rank_of_tensors(op: Op) -> int | None:
    types = (op.operand_types[1], op.operand_types[0], *op.result_types[:1])
    votes = [len(type_.shape) - 2 for type_ in types if type_.shape is not None]
    return max(votes, key=lambda rank: (rank > 0, votes.count(rank)), default=None)


def bare_conv(op: Op, signature: Signature, rank: int) -> Conv:
    data = op.operand_types[0].shape
    result = declared_shape(op)
    ranked = result if data is None else data
    unbatched = signature.rank is not None and ranked is not None and len(ranked) == rank + 1
    layout = Layout.channels_first(rank, "C" if unbatched else "NC")
    return Conv(data, None, result, layout, None, layout, (Window(),) * rank)


def fields_of(
    op: str, names: tuple[str, ...], rank: int, ignored: tuple[str, ...] = ()
) -> tuple[Field | ModeField, ...]:
    fields: list[Field | ModeField] = []
    for at, name in enumerate(names):
        if name == "groups":
            fields.append(Field(name, ((Cell("groups"),),), operand=at))
        elif name == "padding" and op.endswith(".padding"):
            fields.append(ModeField(name, {"same": "SAME", "valid": "VALID"}, operand=at))
        elif name in _QUANTITIES and name not in ignored:
            forms: tuple[Form, ...] = (per_axis(_QUANTITIES[name], rank),)
            if rank > 1 and name != "output_size":
                forms += (for_all_axes(_QUANTITIES[name]),)
            if name == "output_padding" or (name == "stride" and "kernel_size" in names):
                forms += ((),)
            if "count_include_pad" in names:
                forms += _forms_from_onnx(name, rank)
            fields.append(Field(name, forms, operand=at))
    return tuple(fields)


def _forms_from_onnx(name: str, rank: int) -> tuple[Form, ...]:
    """torch-mlir lowers ONNX's pools to averages with longer lists than PyTorch takes."""
    if name == "stride":
        return (per_axis("stride", rank) + per_axis("dilation", rank),)
    return (padding_lows_first(rank),) if name == "padding" else ()


def _fill(
    op: Op, conv: Conv, fields: tuple[Field | ModeField, ...], findings: list[Finding]
) -> Conv:
    for field in fields:
        value = op.operands[field.operand or 0]
        if isinstance(field, Field):
            numbers = (constant_int(value),) if field.name == "groups" else constant_list(value)
            conv = fill(conv, field, numbers, findings)
        else:
            # A mode that is not constant is no fault.
            conv = fill_mode(conv, field, value.constant, findings if value.constant else [])
    return conv


def _with_pool_defaults(op: Op, names: tuple[str, ...], conv: Conv) -> Conv:
    windows = conv.windows
    if constant_list(op.operands[names.index("stride")]) == ():
        windows = tuple(w._replace(stride=size) for w, size in zip(windows, conv.kernel_sizes))
    ceil_mode = constant_int(op.operands[names.index("ceil_mode")])
    if ceil_mode is None:
        windows = tuple(w if w.stride == 1 else w._replace(stride=None) for w in windows)
    return conv._replace(windows=windows, rounding="ceil-inside" if ceil_mode else "floor")


def _check_pool_padding(op: Op, conv: Conv, findings: list[Finding]) -> None:
    """A model that came from ONNX has no such limit."""
    for axis, (kernel, window) in enumerate(zip(conv.kernel_sizes, conv.windows)):
        if kernel and window.low and window.low > kernel // 2 >= 0 and not _is_from_onnx(op):
            message = (
                f"pads its {axis_names(axis, len(conv.windows))[0]} by {window.low}, "
                f"more than half of its kernel size {kernel}"
            )
            detail = "torch-mlir lowers this, but PyTorch refuses it"
            findings.append(
                Finding("attribute-range", message, (detail,), "warning", subject="padding")
            )


def _is_from_onnx(op: Op | None) -> bool:
    """torch-mlir's ONNX importer leaves the model's opset on the function."""
    while op is not None and "torch.onnx_meta.opset_version" not in op.attributes:
        op = op.parent
    return op is not None


def with_adaptive_windows(conv: Conv, findings: list[Finding]) -> Conv:
    """Even windows that give the requested sizes. They are the op's own where the sizes divide."""
    rank = len(conv.windows)
    counts = conv.requested or (None,) * rank
    if any(count is not None and count < 0 for count in counts):
        message = f"has output_size {show_shape(counts)}, but no size can be negative"
        findings.append(Finding("attribute-range", message))
        counts = (None,) * rank
    ranked = conv.input is not None and len(conv.input) == conv.input_layout.rank
    sizes = conv.input_layout.spatial_sizes(conv.input if ranked else None)
    kernel: list[int | None] = []
    windows: list[Window] = []
    for size, count in zip(sizes, counts):
        if not size or not count:
            kernel.append(None)
            windows.append(Window(stride=None))
            continue
        padded = max(size, count)
        kernel.append(padded - (count - 1) * (padded // count))
        windows.append(Window(stride=padded // count, high=padded - size))
    return conv._replace(kernel=tuple(kernel), windows=tuple(windows), requested=counts)


WINDOWS = {
    **{
        name: WindowReader("conv", partial(_read_conv, signature))
        if "weight" in signature.operands
        else WindowReader("pool", partial(_read_pool, signature))
        for name, signature in SIGNATURES.items()
    },
    "torch.aten.conv_tbc": WindowReader("conv", _read_time_major),
}
