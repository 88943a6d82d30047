"""linalg's named convolutions and pools, on tensors and memrefs. An op's name gives its layouts."""

import re
from functools import lru_cache
from typing import NamedTuple

from convir.frontends.common.fields import Field, per_axis, read_fields
from convir.frontends.common.general_ops import GeneralOp
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    wrong_operand_count,
    wrong_result_count,
)
from convir.frontends.linalg.surroundings import EMPTY_FILTER, in_its_surroundings
from convir.readers.attributes import dense, integers
from convir.readers.protocol import Op, Type
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout

_CONVOLUTIONS = """
    conv_1d conv_2d conv_3d
    conv_1d_nwc_wcf conv_1d_ncw_fcw
    conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q
    conv_2d_nchw_fchw conv_2d_nchw_fchw_q
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q
    conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
    conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw
    depthwise_conv_1d_nwc_wc depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nchw_chw
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwcm
"""
_POOLS = """
    pooling_ncw_sum pooling_ncw_max pooling_nchw_sum pooling_nchw_max
    pooling_nwc_sum pooling_nwc_max pooling_nwc_min
    pooling_nwc_max_unsigned pooling_nwc_min_unsigned
    pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_min
    pooling_nhwc_max_unsigned pooling_nhwc_min_unsigned
    pooling_ndhwc_sum pooling_ndhwc_max pooling_ndhwc_min
"""

# linalg keeps an attribute that it does not know, and ignores it. These are other dialects' names,
# each with the value at which ignoring it does no harm, and the remedy.
_IGNORED = {
    **dict.fromkeys(("stride", "strides", "window_strides"), (1, "strides")),
    **dict.fromkeys(("dilation", "dilations", "rhs_dilation"), (1, "dilations")),
    **dict.fromkeys(("pad", "pads", "padding", "paddings"), (0, None)),
    **dict.fromkeys(("group", "groups", "feature_group_count", "lhs_dilation"), (1, None)),
}

_ALL_PARALLEL = rb'iterator_types = \[(?:"parallel"|#linalg\.iterator_type<parallel>|, )*+\]'


class Signature(NamedTuple):
    input: Layout
    filter: Layout | None
    result: Layout
    fields: tuple[Field, ...]


@lru_cache(maxsize=128)
def signature_of(name: str) -> Signature:
    words = name.removeprefix("linalg.").removesuffix("_q").split("_")
    if words[0] == "pooling":
        data = result = words[1].upper()
        filter_ = None
    elif len(words) == 2:
        layout = Layout.channels_first(int(words[1][0]), labels="")
        return Signature(layout, layout, layout, ())
    else:
        data, filter_ = words[-2].upper(), words[-1].upper()
        result = data
        if words[0] == "depthwise":
            result += "c" if "M" in filter_ else ""
            filter_ = filter_.translate(str.maketrans("CM", "Oo"))
        elif "G" in data:
            data = result = data.translate(str.maketrans("GC", "Cc"))
            filter_ = filter_.translate(str.maketrans("GFC", "OoI"))
        else:
            filter_ = filter_.translate(str.maketrans("FC", "OI"))
    layout = Layout.parse(data)
    rank = len(layout.spatial)
    fields = (
        Field("strides", (per_axis("stride", rank),)),
        Field("dilations", (per_axis("dilation", rank),)),
    )
    return Signature(
        layout, Layout.parse(filter_) if filter_ else None, Layout.parse(result), fields
    )


def read_alone(op: Op) -> Reading:
    """The op as it runs: on its operands as they are, with the size that `outs` has."""
    if wrong := wrong_operand_count(op, 5 if op.name.endswith("_q") else 3):
        return wrong
    input_, filter_, *_, destination = op.operand_types
    if wrong := wrong_result_count(op, 0 if destination.kind == "memref" else 1):
        return wrong
    signature = signature_of(op.name)
    filter_rank = signature.filter.rank if signature.filter else len(signature.input.spatial)
    if filter_.shape and 0 in filter_.shape and len(filter_.shape) == filter_rank:
        return EMPTY_FILTER
    findings = _check_ranks(op) + _check_attributes(op, signature.fields)
    operands: dict[Role, int] = {"input": 0, "destination": len(op.operand_types) - 1}
    conv = Conv(
        input=input_.shape,
        filter=None,
        result=destination.shape,
        input_layout=signature.input,
        filter_layout=signature.filter,
        result_layout=signature.result,
        windows=(Window(),) * len(signature.input.spatial),
        overhang="empty" if 0 in (destination.shape or ()) else "refused",
        short_result=True,
    )
    conv = read_fields(op, conv, signature.fields, findings)
    if signature.filter is None:
        conv = _with_window(conv, filter_, findings)
    else:
        operands["filter"] = 1
        conv = _with_filter(conv, signature.filter, filter_)
    return Reading(conv, tuple(findings), signature.fields, operands)


def _read(op: Op) -> Reading:
    return in_its_surroundings(op, read_alone(op), signature_of(op.name).input.axes)


def _with_window(conv: Conv, window: Type, findings: list[Finding]) -> Conv:
    """A pool's second operand gives the window by its shape alone."""
    if window.shape is None or len(window.shape) == len(conv.windows):
        return conv._replace(kernel=window.shape)
    message = f"has rank {len(window.shape)} in its window, but needs {len(conv.windows)}"
    findings.append(Finding("rank", message, (f"window is {show_shape(window.shape)}",)))
    return conv


def _with_filter(conv: Conv, layout: Layout, filter_: Type) -> Conv:
    grouped = "o" in layout.positions or ("O" in layout.positions and "I" not in layout.positions)
    return conv._replace(filter=filter_.shape, group_source="filter" if grouped else "given")


def _check_ranks(op: Op) -> list[Finding]:
    findings: list[Finding] = []
    if any(
        type_.kind in ("tensor", "memref") and type_.shape is None for type_ in op.operand_types
    ):
        findings.append(Finding("rank", "has an unranked operand, which linalg does not take"))
    for role, type_ in zip(("input", "filter"), op.operand_types[2:-1]):
        if type_.shape:
            message = (
                f"has a zero point of {show_shape(type_.shape)} for its {role}, but needs a scalar"
            )
            findings.append(Finding("quantization", message))
    return findings


def _check_attributes(op: Op, fields: tuple[Field, ...]) -> list[Finding]:
    findings: list[Finding] = []
    known = [field.name for field in fields]
    for name, attribute in op.attributes.items():
        if name in known:
            data = dense(attribute)
            if data is None or data.type.element != "i64" or len(data.type.shape or ()) != 1:
                example = f"dense<1> : tensor<{len(fields[0].forms[0])}xi64>"
                message = f"needs a flat dense i64 tensor in '{name}', such as {example}"
                findings.append(Finding("attribute-value", message, subject=name))
        elif "." not in name and (ignored := _resembles(name)):
            harmless, meant = ignored
            if set(integers(attribute) or ()) - {harmless}:
                advice = f"; write '{meant}'" if meant in known else ""
                message = f"has the attribute {name[:40]!a}, which linalg ignores{advice}"
                findings.append(Finding("attribute-unknown", message, severity="warning"))
    return findings


def _resembles(name: str) -> tuple[int, str | None] | None:
    if name in _IGNORED or name[:1].lower() not in "sd":
        return _IGNORED.get(name)
    from difflib import get_close_matches

    matches = get_close_matches(name[:40].lower(), ("strides", "dilations"), n=1, cutoff=0.8)
    return _IGNORED[matches[0]] if matches else None


def _may_reduce(text: bytes) -> bool:
    """An alias may stand for any of its iterator types."""
    return not re.search(_ALL_PARALLEL, text)


def _generic_window(op: Op) -> WindowReader | None:
    """Only an op that reduces, and has arithmetic in a map, is worth a closer look."""
    if "reduction" not in str(op.attributes.get("iterator_types")):
        return None
    maps = op.attributes.get("indexing_maps")
    if not isinstance(maps, list) or not re.search(r"[+*]|-(?!>)", str(maps)):
        return None
    from convir.frontends.linalg.generic_windows import find_window

    return find_window(op)


WINDOWS = {
    **{f"linalg.{name}": WindowReader("conv", _read) for name in _CONVOLUTIONS.split()},
    **{f"linalg.{name}": WindowReader("pool", _read) for name in _POOLS.split()},
}

GENERAL_OPS = {"linalg.generic": GeneralOp(_generic_window, _may_reduce)}
