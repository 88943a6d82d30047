"""Writes a recipe in ONNX: as a model, and as onnx-mlir and torch-mlir print one."""

from __future__ import annotations

from collections.abc import Callable
from operator import methodcaller

from convir._errors import UnsupportedError
from convir.frontends.common.writing.draft import Draft
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import BOTH, FLOATS, NEIGHBOURS, Form, Target, Writer
from convir.frontends.onnx.writing.text import OnnxMlirWriter, TorchOnnxWriter
from convir.shapes import arithmetic
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_BYTES = ("i8", "ui8")

_ALL = {
    "element": FLOATS,
    "padding": ("none", "even", "uneven", "same", "same-lower", "valid"),
    "dynamic": ("none", "batch", "spatial", "all"),
    **NEIGHBOURS,
}
_CONV = _ALL | {
    "op": ("conv", "transposed"),
    "groups": ("none", "grouped", "depthwise", "multiplier"),
    "output-padding": BOTH,
}
_BYTE_CONV = _CONV | {"element": _BYTES, "input-zero-point": BOTH, "filter-zero-point": BOTH}
_POOL = _ALL | {"op": ("max-pool", "avg-pool"), "ceil-mode": BOTH, "count-padding": BOTH}
_FEATURES = (
    _CONV,
    _BYTE_CONV | {"requantize": (True,)},
    # `ConvInteger` has no bias of its own to be wrong.
    _BYTE_CONV | {"op": ("conv",), "flaw": ("none", "result-size", "window-size", "channels")},
    _POOL,
    # A product or a sum of bytes would overflow.
    _POOL | {"op": ("max-pool",), "element": _BYTES, "scale": (False,), "residual": (False,)},
)


def _rules(recipe: Recipe) -> Conv:
    rank, order = len(recipe.axes), "IO" if recipe.op == "transposed" else "OI"
    filter_ = None if recipe.is_pool else Layout.channels_first(rank, order)
    return blank(Layout.channels_first(rank), filter_)


def _takes(recipe: Recipe) -> bool:
    """ONNX Runtime refuses a pool that is padded by its kernel's size."""
    return not recipe.is_pool or all(max(own.low, own.high) < own.kernel for own in recipe.axes)


def _is_disputed(recipe: Recipe) -> bool:
    """Some count the cells past the padding, and some clamp SAME's negative padding to 0."""
    if recipe.ceil_mode and recipe.count_padding:
        return True

    def needs(size: int, stride: int) -> int:
        return stride if recipe.op == "transposed" else size % stride or stride

    return recipe.padding.startswith("SAME") and any(
        arithmetic.dilated(axis.kernel, axis.dilation) < needs(axis.size, axis.stride)
        for axis in recipe.axes
    )


def _is_disputed_in_model(recipe: Recipe) -> bool:
    """ONNX Runtime takes a model's declared sizes as hints."""
    return recipe.flaw == "result-size" or _is_disputed(recipe)


def _model_writer(draft: Draft) -> Writer:
    try:
        from convir.frontends.onnx.writing.model import ModelWriter
    except ImportError as error:
        advice = "writing ONNX needs the extra convir[onnx]; add it with: pip install onnx"
        raise UnsupportedError(advice) from error
    return ModelWriter(draft)


def _forms(
    writer: Callable[[Draft], Writer], disputed: Callable[[Recipe], bool] = _is_disputed
) -> tuple[Form, ...]:
    return tuple(Form(allows, _rules, writer, _takes, disputed) for allows in _FEATURES)


TARGETS = {
    "onnx": Target(
        _forms(_model_writer, _is_disputed_in_model),
        ".onnx",
        methodcaller("SerializeToString"),
    ),
    "onnx-mlir": Target(_forms(OnnxMlirWriter)),
    "torch-onnx": Target(_forms(TorchOnnxWriter)),
}
