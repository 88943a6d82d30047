"""Interpolation to a size, and at the places of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node, known, not_constant
from convir.frontends.common.values import resampling
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.resampling import cubic_weights, spread_over, weighed
from convir.frontends.common.values.tensors import converted, rounded_once
from convir.frontends.torch.dynamic import maker_of
from convir.frontends.torch.values.names import stem
from convir.shapes.ops.resize import COORDINATES, NEAREST, Resize
from convir.shapes.ops.shaping import KEEP

_MODES = ("nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic")
_BILINEAR, _NEAREST = 0, 1


def resized(context: Context, op: Node) -> SSAValue:
    """One `resize` where that has PyTorch's cells, and else a table for each axis."""
    data, sizes, counts = context.input(op), known(op.shape()), known(op.terms[0].shape)
    if stem(op) == "__interpolate" and (rule := _from_onnx(op, sizes, counts)):
        return build.resize(data, rule).result
    mode, aligns, smooths, scales = _settings(op)
    is_nearest, element = mode.startswith("nearest"), element_of(data)
    if not (is_nearest or element.is_float) or 0 in (*sizes[2:], *counts[2:]):
        raise UnsupportedError("convir interpolates only floats, and no empty image")
    regular, wide = [KEEP] * len(sizes), data if is_nearest else converted(data, element.working)
    for axis, scale in enumerate(scales, 2):
        size, count = sizes[axis], counts[axis]
        step = _step(size, count, scale, aligns)
        if is_nearest:
            cells = _nearest_cells(size, count, scale, mode.endswith("exact"))
            if np.array_equal(
                cells, (2 * np.arange(count) + ("exact" in mode)) * size // (2 * count)
            ):
                regular[axis] = count
            else:
                wide = build.gather(wide, context.constant(cells), axis).result
        elif "linear" in mode and not smooths and (aligns or size == count or step == size / count):
            regular[axis] = count
        else:
            taps = _smoothing_taps if smooths else _taps
            wide = weighed(context, wide, axis, *taps(size, count, step, aligns, "cubic" in mode))
    if set(regular) != {KEEP}:
        nearest = "tf_half_pixel_for_nn" if "exact" in mode else "asymmetric"
        coordinates = nearest if is_nearest else "align_corners" if aligns else "half_pixel"
        rule = Resize("nearest" if is_nearest else "linear", tuple(regular), nearest="floor")
        wide = build.resize(wide, rule._replace(coordinates=coordinates)).result
    return converted(wide, element)


def _from_onnx(op: Node, sizes: Sequence[int], counts: tuple[int, ...]) -> Resize | None:
    """torch-mlir writes ONNX's settings into the mode: `nearest_half_pixel,round_prefer_floor`."""
    word, _, rounding = op.word(3).partition(",")
    mode, _, coordinates = word.partition("_")
    if not (coordinates or rounding or (mode == "nearest" and op.flag(4))):
        return None
    mode = "linear" if mode.endswith("linear") and is_float(op.input().element) else mode
    coordinates = coordinates or ("align_corners" if op.flag(4) else "asymmetric")
    rule = Resize(
        mode, (KEEP, KEEP, *counts[2:]), coordinates=coordinates, nearest=rounding or "floor"
    )
    if (
        mode not in ("nearest", "linear")
        or coordinates not in COORDINATES
        or rule.nearest not in NEAREST
    ):
        raise UnsupportedError(f"convir does not know the mode {op.word(3)[:60]!a}")
    scales = [] if op.has(1) else _scales(op, 2) * len(sizes)
    if any(size * scale != count for size, count, scale in zip(sizes[2:], counts[2:], scales)):
        raise UnsupportedError("ONNX and torch-mlir differ on a scale that gives no whole size")
    return rule


def gradient(context: Context, op: Node) -> SSAValue:
    """Each cell of the input takes its share of the outputs that read it."""
    mode, aligns, smooths, scales = _settings(op, lists=2)
    sizes, counts = known(op.terms[0].shape), known(op.shape())
    if smooths or 0 in (*sizes, *counts) or counts != sizes[:2] + op.integers(1):
        raise UnsupportedError("it needs a gradient of its 'output_size', and no antialiasing")

    def spread(value: SSAValue) -> SSAValue:
        for axis, scale in enumerate(scales, 2):
            size, count = sizes[axis], counts[axis]
            if mode.startswith("nearest"):
                cells, weights = _nearest_cells(size, count, scale, "exact" in mode)[:, None], 1
            else:
                step = (
                    1 if size == count and "linear" in mode else _step(size, count, scale, aligns)
                )
                cells, weights = _taps(size, count, step, aligns, "cubic" in mode)
            value = spread_over(context, value, axis, size, cells, weights)
        return value

    return rounded_once(spread, context.input(op))


def _step(size: int, count: int, scale: float, aligns: bool) -> float:
    if aligns:
        return (size - 1) / (count - 1) if count > 1 else 0
    return 1 / scale if scale > 0 else size / count


def _settings(op: Node, lists: int = 1) -> tuple[str, bool, bool, Sequence[float]]:
    """The mode, `align_corners`, `antialias`, and each axis's scale, or 0 to go by the sizes.
    So many lists of sizes come before them."""
    name, rank = stem(op).removesuffix("_backward"), op.rank() - 2
    if name == "__interpolate":
        scales = _scales(op, 2) if op.has(2) and not (op.has(1) or op.flag(5)) else [0.0]
        return op.word(3, _MODES), op.flag(4), op.flag(6), (scales * rank)[:rank]
    mode = name.partition("upsample_")[2].removesuffix("_aa")[:-2].replace("_", "-")
    at = lists + (1 if "nearest" in mode else 2)
    if op.name.endswith(".vec"):
        scales = (_scales(op, at) if op.has(at) else [0.0]) * rank
    else:
        scales = [op.number(at + axis, default=0) for axis in range(rank)]
    return mode, "nearest" not in mode and op.flag(at - 1), name.endswith("_aa"), scales[:rank]


def _scales(op: Node, at: int) -> list[float]:
    found = [op.known.numbers_of(item) or [None] for item in maker_of(op, at).operands]
    scales = [number for number, *_ in found if number is not None]
    if not scales or len(scales) < len(found):
        raise not_constant(op.operands[at])
    return scales


def _nearest_cells(size: int, count: int, scale: float, is_centred: bool) -> Array:
    """PyTorch finds them in f32, which at a cell's very edge may give its neighbour."""
    step = np.float32(1 / scale) if scale > 0 else np.float32(size) / np.float32(count)
    places = (np.arange(count, dtype=np.float32) + np.float32(0.5 * is_centred)) * step
    return np.minimum(places.astype(np.int64), size - 1)


def _taps(size: int, count: int, step: float, aligns: bool, is_cubic: bool) -> tuple[Array, Array]:
    """The cells of each output, and their weights."""
    places = (np.arange(count)[:, None] + 0.5 * (not aligns)) * step - 0.5 * (not aligns)
    cells = np.floor(places).astype(np.int64) + (np.arange(-1, 3) if is_cubic else np.arange(2))
    distance = np.abs(places - cells)
    return cells, cubic_weights(distance, -0.75) if is_cubic else 1 - distance


def _smoothing_taps(
    size: int, count: int, step: float, aligns: bool, is_cubic: bool
) -> tuple[Array, Array]:
    """As in Pillow, the kernel widens with the step, and has no weight outside the image."""
    width, reach = max(step, 1), 2 if is_cubic else 1
    centres = (np.arange(count)[:, None] + 0.5) * step
    first = np.maximum((centres - reach * width + 0.5).astype(np.int64), 0)
    cells = first + np.arange(min(2 * ceil(reach * width) + 1, size))
    distance = np.abs(cells + 0.5 - centres) / width
    weights = cubic_weights(distance, -0.5) if is_cubic else 1 - distance
    weights = weights * (distance < reach) * (cells < size)
    return cells, weights / weights.sum(1, keepdims=True)


def affine_grid(context: Context, op: Node) -> SSAValue:
    return resampling.mapped_grid(context.input(op), known(op.terms[0].shape), op.flag(2), 0)


def sampled(context: Context, op: Node) -> SSAValue:
    mode, padding = op.integer(2), dict(enumerate(resampling.PADDINGS)).get(op.integer(3))
    if mode not in (_BILINEAR, _NEAREST) or padding is None:
        raise UnsupportedError("convir samples neither bicubically nor with an unknown padding")
    data, grid = context.input(op), context.input(op, 1)
    return resampling.sampled(data, grid, mode == _NEAREST, padding, op.flag(4))
