"""The size arithmetic of one axis, on known sizes. No other module has these formulas."""

from __future__ import annotations

from convir.shapes.conv import PaddingMode


def ceil_div(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor


def dilated(size: int, dilation: int) -> int:
    """The extent of `size` cells that lie `dilation` apart."""
    return 0 if size == 0 else (size - 1) * dilation + 1


def window_count(padded: int, extent: int, stride: int) -> int:
    """How many whole windows fit. Not positive if the window is longer than the input."""
    return (padded - extent) // stride + 1


def ceil_window_count(
    size: int, low: int, high: int, extent: int, stride: int, inside: bool
) -> int:
    """Counts an incomplete last window too; if `inside`, not one that starts past the input."""
    count = window_count(size + low + high + stride - 1, extent, stride)
    return count - 1 if inside and (count - 1) * stride >= size + low else count


def covered(count: int, extent: int, stride: int) -> int:
    """How many cells `count` windows span, which is also a transposed op's uncropped size."""
    return (count - 1) * stride + extent


def split_padding(total: int, odd_to_high: bool) -> tuple[int, int]:
    low = total // 2 if odd_to_high else total - total // 2
    return low, total - low


def same_padding(size: int, extent: int, stride: int, mode: PaddingMode) -> tuple[int, int]:
    total = covered(ceil_div(size, stride), extent, stride) - size
    return split_padding(max(total, 0), odd_to_high=mode == "SAME")


def gradient_sizes(
    count: int, extent: int, stride: int, mode: PaddingMode, padding: int = 0
) -> range:
    """Every size that a forward op maps to `count`; `padding` is both explicit sides together."""
    if mode in ("SAME", "SAME_LOWER"):
        least = covered(count, 1, stride)
    else:
        least = covered(count, extent, stride) - padding
    return range(max(least, min(count, 1)), least + stride)


def usual_gradient_size(count: int, extent: int, stride: int, mode: PaddingMode) -> int:
    """The size to choose from `gradient_sizes` where nothing asks for another."""
    return count * stride if mode in ("SAME", "SAME_LOWER") else covered(count, extent, stride)


def round_up(number: int, multiple: int) -> int:
    return ceil_div(number, multiple) * multiple
