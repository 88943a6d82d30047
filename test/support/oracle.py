"""Convolutions and casts in plain NumPy: slow, obvious, and sharing no code with convir.

Data is N, C, spatial... and a filter O, I, spatial... Sums are in float64, or wrap in int64.
"""

import itertools
import re

import ml_dtypes
import numpy as np

DTYPES = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "i8": np.dtype(np.int8),
    "ui8": np.dtype(np.uint8),
    "i16": np.dtype(np.int16),
    "ui16": np.dtype(np.uint16),
    "i32": np.dtype(np.int32),
    "ui32": np.dtype(np.uint32),
    "i64": np.dtype(np.int64),
}


def widened(array):
    return array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)


def convolve(x, w, strides, dilations, pads, groups=1, input_dilations=None, batch_groups=1):
    """`pads` has a low and a high amount for each spatial axis; a negative one crops."""
    if batch_groups > 1:
        parts = zip(np.split(x, batch_groups), np.split(w, batch_groups))
        results = [convolve(a, b, strides, dilations, pads, 1, input_dilations) for a, b in parts]
        return np.concatenate(results, axis=1)
    if groups > 1:
        parts = zip(np.split(x, groups, axis=1), np.split(w, groups))
        results = [convolve(a, b, strides, dilations, pads, 1, input_dilations) for a, b in parts]
        return np.concatenate(results, axis=1)

    x = _padded(_spread(x, input_dilations or [1] * len(strides)), pads)
    sizes = [
        (size - (kernel - 1) * dilation - 1) // stride + 1
        for size, kernel, stride, dilation in zip(x.shape[2:], w.shape[2:], strides, dilations)
    ]
    y = np.zeros((len(x), len(w), *sizes), x.dtype)
    for tap in itertools.product(*map(range, w.shape[2:])):
        y += np.einsum("nc...,oc->no...", x[_under(tap, sizes, strides, dilations)], w[:, :, *tap])
    return y


def convolve_transposed(x, w, strides, dilations, crops, groups=1):
    """Each input adds the whole filter to the result. `I` counts all the input's channels."""
    if groups > 1:
        parts = zip(np.split(x, groups, axis=1), np.split(w, groups, axis=1))
        results = [convolve_transposed(a, b, strides, dilations, crops) for a, b in parts]
        return np.concatenate(results, axis=1)

    sizes = [
        (size - 1) * stride + (kernel - 1) * dilation + 1
        for size, kernel, stride, dilation in zip(x.shape[2:], w.shape[2:], strides, dilations)
    ]
    y = np.zeros((len(x), len(w), *sizes), x.dtype)
    for tap in itertools.product(*map(range, w.shape[2:])):
        products = np.einsum("nc...,oc->no...", x, w[:, :, *tap])
        y[_under(tap, x.shape[2:], strides, dilations)] += products
    return _padded(y, [(-low, -high) for low, high in crops])


def same_pads(size, kernel, stride, dilation, lower=False):
    count = -(-size // stride)
    total = max((count - 1) * stride + (kernel - 1) * dilation + 1 - size, 0)
    small, large = total // 2, total - total // 2
    return (large, small) if lower else (small, large)


def cast(array, dtype):
    """To an integer it rounds half to even and saturates, and NaN gives 0."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "iu":
        with np.errstate(all="ignore"):
            halves = array.dtype.itemsize == 2 and array.dtype.kind != "i"
            return (array.astype(np.float32) if halves else array).astype(dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [
        0 if value != value else round(min(max(value, least), most))
        for value in widened(array).ravel().tolist()
    ]
    return np.array(values, dtype).reshape(array.shape)


def laid_out(array, layout, letters):
    """From canonical order, whose first two axes `letters` names, to a layout like NCHW4c."""
    order = [*letters, *_spatial_labels(layout, array.ndim - 2)]
    parts = _parts(layout)
    for part in parts:
        if part[-1].islower():
            at = order.index(part[-1].upper())
            width = int(part[:-1])
            split = (array.shape[at] // width, width)
            array = array.reshape(array.shape[:at] + split + array.shape[at + 1 :])
            order.insert(at + 1, part)
    return np.ascontiguousarray(array.transpose([order.index(part) for part in parts]))


def _parts(layout):
    return layout.split(",") if "," in layout else re.findall(r"[0-9]+[a-z]|[A-Z]", layout)


def _spatial_labels(layout, rank):
    return [str(axis) for axis in range(rank)] if "," in layout else list("DHW"[3 - rank :])


def _under(tap, sizes, strides, dilations):
    """The cells that one tap meets, as the window takes `sizes` steps."""
    cells = (
        slice(k * dilation, k * dilation + (size - 1) * stride + 1, stride)
        for k, size, stride, dilation in zip(tap, sizes, strides, dilations)
    )
    return (slice(None), slice(None), *cells)


def _spread(x, dilations):
    sizes = [(size - 1) * dilation + 1 for size, dilation in zip(x.shape[2:], dilations)]
    spread = np.zeros((*x.shape[:2], *sizes), x.dtype)
    spread[:, :, *(slice(None, None, dilation) for dilation in dilations)] = x
    return spread


def _padded(x, pads):
    x = np.pad(x, [(0, 0), (0, 0), *((max(low, 0), max(high, 0)) for low, high in pads)])
    kept = (
        slice(max(-low, 0), size - max(-high, 0)) for (low, high), size in zip(pads, x.shape[2:])
    )
    return x[:, :, *kept]
