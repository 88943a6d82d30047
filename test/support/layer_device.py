"""A seeded layer, and a device in NumPy that computes it. Shares no code with convir.

Data is N, C, spatial... and a filter O, I/G, spatial... A faulty device is the same layer with
other fields. It keeps the result's size, as a kernel does that is handed its buffer.
"""

import math
from dataclasses import dataclass, replace
from functools import reduce

import ml_dtypes
import numpy as np
from support.oracle import same_pads

STEP = 1 / 16
"""The scale of quantised data."""

ACTIVATIONS = {
    None: lambda y: y,
    "relu": lambda y: np.maximum(y, 0),
    "relu6": lambda y: np.clip(y, 0, 6),
    "leaky": lambda y: np.maximum(y, 0.125 * y),
    "hard-swish": lambda y: y * np.clip(y / 6 + 0.5, 0, 1),
}
TO_INTEGER = {
    "half-even": np.rint,
    "half-up": lambda y: np.floor(y + 0.5),
    "half-away": lambda y: np.trunc(y + np.copysign(0.5, y)),
    "down": np.floor,
    "towards-zero": np.trunc,
}
TO_FLOAT = {
    "f32": np.float32,
    "bf16": lambda y: np.float32(y).astype(ml_dtypes.bfloat16),
    "f16": np.float16,
    "tf32": lambda y: ((np.float32(y).view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32),
}
PADDING_MODES = {
    "edge": lambda at, size: np.clip(at, 0, size - 1),
    "reflect": lambda at, size: size - 1 - abs(size - 1 - abs(at) % max(2 * size - 2, 1)),
    "wrap": lambda at, size: at % size,
}


def unchanged(array):
    return array


@dataclass(frozen=True, eq=False)
class Layer:
    """activation((window op + bias) * scale + residual), after a crop of the input's border."""

    dialect: str
    kind: str  # conv, transposed, max or average
    numbers: str  # f32, bf16 or int8
    x: np.ndarray
    kernel: tuple
    strides: tuple
    dilations: tuple
    pads: tuple
    shape: tuple  # of the result
    groups: int = 1
    crop: int = 0
    ceil: bool = False
    divisor: str = "inside"  # or the window's cells in the "padded" input, or the whole "kernel"
    w: np.ndarray | None = None
    bias: np.ndarray | None = None
    scale: np.ndarray | None = None
    residual: np.ndarray | None = None
    activation: str | None = None
    zero_point: int = 0
    filter_zero_point: int = 0
    result_zero_point: int | None = None  # None leaves the sums in i32
    to_integer: str = "half-even"
    operands: str = "f32"
    results: str = "f32"
    fused: bool = True  # or each op's result is rounded
    # No program says the rest.
    taps: tuple | None = None  # each is a place in the filter and the place that it reads
    padding: float | str | None = None  # a value, a mode, or "cropped"
    accumulator: str | None = None
    on_input: object = unchanged
    on_sums: object = unchanged
    gain: object = 1
    offset: object = 0
    on_result: object = unchanged
    on_buffer: object = unchanged

    @property
    def rank(self):
        return len(self.kernel)

    @property
    def axes(self):
        """The dialect's order of the data's axes."""
        spatial = range(2, self.rank + 2)
        return (0, 1, *spatial) if self.dialect == "onnx" else (0, *spatial, 1)

    @property
    def depthwise(self):
        return self.kind == "conv" and 1 < self.groups == self.x.shape[1]

    def by_channel(self, values):
        return np.reshape(values, (-1, *[1] * self.rank))

    def __str__(self):
        after = [name for name in ("bias", "scale", "residual") if getattr(self, name) is not None]
        after += [self.activation] * bool(self.activation) + ["crop"] * bool(self.crop)
        return (
            f"{self.dialect} {self.numbers} {self.kind} {self.x.shape} to {self.shape}, kernel "
            f"{self.kernel}, strides {self.strides}, dilations {self.dilations}, pads {self.pads}, "
            f"{', '.join([f'groups {self.groups}', *after])}"
        )


def compute(layer):
    """The result, in the dialect's order of axes."""

    def operand(array, absent=0):
        if array is None:
            return absent
        return (TO_FLOAT[layer.operands](array) if real else array).astype(np.float64)

    def stored(y):
        return y if layer.fused else TO_FLOAT[layer.results](y).astype(np.float64)

    real = layer.numbers != "int8"
    x = layer.on_input(operand(layer.x) - layer.zero_point)
    y = layer.on_sums(_window_op(layer, x, operand(layer.w) - layer.filter_zero_point))
    y = stored(y + layer.by_channel(operand(layer.bias) + layer.offset))
    y = stored(y * layer.by_channel(operand(layer.scale, 1) * layer.gain))
    y = stored(y + operand(layer.residual))
    if real:
        y = TO_FLOAT[layer.results](ACTIVATIONS[layer.activation](y)).astype(np.float32)
    elif layer.result_zero_point is None:
        y = np.rint(y).astype(np.int32)
    else:
        steps = TO_INTEGER[layer.to_integer](ACTIVATIONS[layer.activation](y * STEP) / STEP)
        limits = np.iinfo(layer.x.dtype)
        y = np.clip(steps + layer.result_zero_point, limits.min, limits.max).astype(layer.x.dtype)
    return np.ascontiguousarray(layer.on_buffer(layer.on_result(y)).transpose(layer.axes))


def _window_op(layer, x, w):
    taps = layer.taps or [(tap, tap) for tap in np.ndindex(layer.kernel)]
    total, count = -np.inf if layer.kind == "max" else 0, 0
    for tap, place in taps:
        cells, counted = _cells(layer, x, place)
        count = count + counted
        if layer.kind == "max":
            total = np.maximum(total, cells)
            continue
        total = total + (
            cells if layer.kind == "average" else _products(layer, cells, w[..., *tap])
        )
        if layer.accumulator == "saturates at each tap":
            total = np.clip(total, -(2**15), 2**15 - 1)
    half = 2**7 if layer.kind == "average" else 2**15
    if layer.accumulator == "saturates":
        total = np.clip(total, -half, half - 1)
    if layer.accumulator == "wraps":
        total = (total + half) % (2 * half) - half
    return total / count if layer.kind == "average" else total


def _cells(layer, x, place):
    """What one place of the window reads at each step, and whether an average counts it."""
    inside, padded, crop = [], [], 0 if layer.padding == "cropped" else layer.crop
    for axis, (low, high) in enumerate(layer.pads):
        steps, stride = np.arange(layer.shape[2 + axis]), layer.strides[axis]
        reach, size = place[axis] * layer.dilations[axis], x.shape[2 + axis] - 2 * crop
        at, between = steps * stride - low + reach + layer.crop - crop, 0
        if layer.kind == "transposed":
            at, between = np.divmod(steps + low - reach, stride)
        inside.append((at >= 0) & (at < size) & (between == 0))
        padded.append(at < size + high)
        x = x.take(
            crop + PADDING_MODES.get(layer.padding, PADDING_MODES["edge"])(at, size), 2 + axis
        )
    inside, padded = (reduce(np.logical_and.outer, masks) for masks in (inside, padded))
    if layer.padding not in PADDING_MODES:
        neutral = -np.inf if layer.kind == "max" else 0
        x = np.where(inside, x, neutral if layer.padding in (None, "cropped") else layer.padding)
    return x, {"inside": inside, "padded": padded, "kernel": 1}[layer.divisor]


def _products(layer, cells, weights):
    cells = cells.reshape(len(cells), layer.groups, weights.shape[1], -1)
    weights = weights.reshape(layer.groups, -1, weights.shape[1])
    if layer.accumulator != "saturates in pairs":
        return (weights @ cells).reshape(layer.shape)
    # As x86's vpmaddubsw: unsigned data, two channels to an i16, and the zero point mended later.
    shift = layer.zero_point - np.iinfo(layer.x.dtype).min
    pairs = (slice(at, at + 2) for at in range(0, weights.shape[2], 2))
    sums = (weights[:, :, pair] @ (cells[:, :, pair] + shift) for pair in pairs)
    total = sum(np.clip(part, -(2**15), 2**15 - 1) for part in sums)
    return (total - shift * weights.sum(2, keepdims=True)).reshape(layer.shape)


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def small_layer(random):
    dialect = pick(random, "onnx", "onnx", "onnx", "tosa", "tosa", "stablehlo", "tfl")
    kinds = ["conv"] * 5 + ["max"] + ["average"] * (dialect != "stablehlo")
    kind = pick(random, *kinds, *["transposed"] * (dialect != "tfl"))
    free, pool = dialect in ("onnx", "stablehlo"), kind in ("max", "average")
    rank = pick(random, 1, 2, 2, 2, 3) if free else 2
    groups, taken, given = pick(
        random,
        *[(1, pick(random, 3, 8, 12, 20), pick(random, 4, 8, 10))] * 3,
        *[(pick(random, 4, 6, 8), 1, pick(random, 1, 1, 2))] * (kind == "conv"),
        *[(pick(random, 2, 3, 4), pick(random, 2, 4), pick(random, 2, 3))] * (free and not pool),
    )
    ceil = pool and dialect == "onnx" and random.random() < 0.3
    dilated = kind == "conv" or (dialect == "onnx" and kind != "average")
    style = pick(random, "same", "same", "valid", *["any"] * 2 * (dialect != "tfl"))
    square, axes = random.random() < 0.6, []
    for _ in range(rank):
        if not (square and axes):
            kernel = pick(random, 2, 3, 3, 3, *[5] * (rank < 3), *[1] * (taken > 1 and not pool))
            stride = pick(random, 1, 2, 2 if pool or kind == "transposed" else 1)
            dilation = pick(random, 1, 1, 1, 2) if dilated else 1
        reach = (kernel - 1) * dilation
        size = reach + int(random.integers(*{1: (20, 40), 2: (6, 12), 3: (3, 6)}[rank]))
        pads = same_pads(size, kernel, stride, dilation) if style == "same" else (0, 0)
        if style == "any" or (pool and max(pads) >= kernel):
            pads = tuple(random.integers(0, min(kernel, 3), 2).tolist())
        if kind == "transposed":
            size = size // stride + 1
        elif dialect == "tosa":  # which allows no remainder
            size -= (size + sum(pads) - reach - 1) % stride
        axes.append((size, kernel, stride, dilation, pads))
    crop = int(kind != "transposed" and dialect != "tfl" and random.random() < 0.1)
    batch = pick(random, 1, 1, 2)
    return _filled(random, dialect, kind, batch, groups, taken, given, axes, crop, ceil)


def resnet_layer(random):
    """From ResNet-50, its dilated and grouped forms, and an average pool of that size."""
    kind, groups, taken, given, *axis = pick(
        random,
        ("conv", 1, 3, 64, 224, 7, 2, 1, (2, 3)),
        ("conv", 1, 64, 64, 56, 3, 1, 1, (1, 1)),
        ("conv", 1, 128, 128, 56, 3, 2, 1, (0, 1)),
        ("conv", 1, 256, 256, 14, 3, 1, 1, (1, 1)),
        ("conv", 1, 1024, 256, 14, 1, 1, 1, (0, 0)),
        ("conv", 1, 512, 512, 7, 3, 1, 1, (1, 1)),
        ("conv", 1, 256, 256, 28, 3, 1, 2, (2, 2)),
        ("conv", 32, 8, 8, 28, 3, 1, 1, (1, 1)),
        ("average", 1, 128, 128, 56, 3, 2, 1, (1, 1)),
    )
    return _filled(random, "onnx", kind, 1, groups, taken, given, [axis] * 2)


def _filled(random, dialect, kind, batch, groups, taken, given, axes, crop=0, ceil=False):
    def normal(*shape, spread=1.0):
        return np.float32(random.normal(0, spread, shape))

    def sometimes(share, value):
        return value if random.random() < share else None

    def steps(size, kernel, stride, dilation, pads):
        reach = (kernel - 1) * dilation
        if kind == "transposed":
            return (size - 1) * stride + reach + 1 - sum(pads)
        last = (size + sum(pads) - reach - 1 + ceil * (stride - 1)) // stride
        return last + (not ceil or last * stride < size + pads[0])

    sizes, kernel, *window = zip(*axes)
    pool = kind in ("max", "average")
    outputs = taken if pool else groups * given
    shape = (batch, outputs, *(steps(*axis) for axis in axes))
    numbers = pick(random, "f32", "f32", "bf16", *["int8"] * 2 * (dialect in ("onnx", "tosa")))
    x = normal(batch, groups * taken, *(size + 2 * crop for size in sizes), spread=1 + 2 * pool)
    terms = taken * math.prod(kernel)
    rounded = "bf16" if numbers == "bf16" else "f32"
    layer = Layer(
        *(dialect, kind, numbers, x, kernel, *window, shape, groups, crop, ceil),
        divisor=pick(random, "inside", "padded") if dialect == "onnx" else "inside",
        w=None if pool else normal(outputs, taken, *kernel, spread=3 / terms**0.5),
        bias=sometimes(0.7 * (not pool), normal(outputs)),
        scale=sometimes(0.25 * (not pool), np.float32(random.uniform(0.5, 2, outputs))),
        residual=sometimes(0.25 * (not pool), normal(*shape)),
        activation=sometimes(0.2 if pool else 0.6, pick(random, "relu", "relu", "relu6")),
        operands=rounded,
        results=rounded,
        fused=numbers != "bf16" or random.random() < 0.5,
    )
    if dialect == "onnx" and layer.activation and random.random() < 0.15:
        layer = replace(layer, activation="leaky")
    return _quantised(random, layer, terms) if numbers == "int8" else layer


def _quantised(random, layer, terms):
    onnx = layer.dialect == "onnx"
    dtype = pick(random, np.int8, np.uint8) if onnx else np.int8
    least, outputs = int(np.iinfo(dtype).min), layer.shape[1]
    zero_point = least + pick(random, 0, 128, *random.integers(80, 176, 3).tolist())
    x = random.integers(least, least + 256, layer.x.shape).astype(dtype)
    layer = replace(layer, x=x, zero_point=zero_point, result_zero_point=zero_point, residual=None)
    if layer.w is None:
        return replace(layer, to_integer="half-even" if onnx else "half-away")
    spread = 6000 * terms**0.5
    layer = replace(
        layer,
        w=random.integers(-127, 128, layer.w.shape).astype(np.int8),
        bias=None if layer.bias is None else np.int32(layer.bias * spread / 3),
        scale=np.float32(random.uniform(25, 60, outputs) / spread),
        filter_zero_point=pick(random, 0, 0, 0, 5),
        result_zero_point=least + int(random.integers(90, 150)),
        to_integer="half-even" if onnx else "half-up",
    )
    if onnx and layer.kind == "transposed":  # whose filter has one group's channels on its axis
        return replace(layer, scale=np.resize(layer.scale[: outputs // layer.groups], outputs))
    if layer.kind == "conv" and random.random() < 0.3:
        return replace(layer, scale=None, result_zero_point=None, activation=None)
    return layer
