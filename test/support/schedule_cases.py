"""Random layers aimed at each schedule, with an epilogue, and their values from the oracle."""

import random
from dataclasses import dataclass

import numpy as np
from ml_dtypes import bfloat16
from support import oracle
from support.graphs import module_of

from convir.dialect import builders as build
from convir.dialect.constants import element_for
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout


@dataclass
class Layer:
    sizes: tuple
    depth: int
    width: int
    kernel: tuple
    windows: tuple = ()
    groups: int = 1
    batch: int = 1
    transposed: bool = False
    layout: str = "NHWC"
    filter_layout: str = "OIHW"
    dtypes: tuple = (np.float32,) * 3
    """Of the input, the filter and the sums."""
    zero_points: tuple = (0, (0,))
    bias: bool = True
    epilogue: bool = True
    constant_filter: bool = True

    def __post_init__(self):
        self.windows = self.windows or tuple(Window(low=k // 2, high=k // 2) for k in self.kernel)


def sums_of(layer, x, w):
    input_zero, filter_zeros = layer.zero_points
    zeros = np.resize(filter_zeros, (layer.groups, layer.width))
    zeros = zeros.T.repeat(layer.depth, 1) if layer.transposed else zeros.reshape(-1, 1)
    flipped = [2 + axis for axis, window in enumerate(layer.windows) if window.reversed]
    x = oracle.widened(x) - input_zero
    w = np.flip(oracle.widened(w) - np.expand_dims(zeros, tuple(range(2, w.ndim))), flipped)
    strides, dilations, _, _, gaps, _, _ = zip(*layer.windows)
    pads = [(window.low, window.high - window.output_padding) for window in layer.windows]
    if layer.transposed:
        return oracle.convolve_transposed(x, w, strides, dilations, pads, layer.groups)
    return oracle.convolve(x, w, strides, dilations, pads, layer.groups, gaps)


def whole_numbers(generator, shape, dtype):
    """Floats so small that sums are exact. Half of the integers are their type's extremes."""
    if np.dtype(dtype).kind not in "iu":
        return generator.integers(-3, 4, shape).astype(dtype)
    limits = np.iinfo(dtype)
    anywhere = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    extremes = generator.choice(np.array([limits.min, limits.max], dtype), shape)
    return np.where(generator.random(shape) < 0.5, extremes, anywhere)


def build_case(layer, draw=whole_numbers):
    """The module, its inputs and its result."""
    generator = np.random.default_rng(0)
    input_type, filter_type, result_type = layer.dtypes
    inputs, outputs = layer.groups * layer.depth, layer.groups * layer.width
    channelwise = (1, outputs, *(1 for _ in layer.sizes))
    channels = (layer.width, inputs) if layer.transposed else (outputs, layer.depth)
    x = draw(generator, (layer.batch, inputs, *layer.sizes), input_type)
    w = draw(generator, (*channels, *layer.kernel), filter_type)
    bias = draw(generator, outputs, result_type)
    sums = (sums_of(layer, x, w) + bias.reshape(channelwise) * layer.bias).astype(result_type)

    def lay_out(array):
        return oracle.laid_out(array, layer.layout, "NC")

    layouts = map(Layout.parse, (layer.layout, layer.filter_layout, layer.layout))
    conv = Conv(None, None, None, *layouts, layer.windows, groups=layer.groups)
    conv = conv._replace(
        direction="transposed" if layer.transposed else "forward",
        negative_padding=not layer.transposed,
    )
    inputs = [lay_out(x), oracle.laid_out(w, layer.filter_layout, "OI"), bias]
    expected, whole = sums, np.dtype(result_type).kind == "i"
    if layer.epilogue:
        real = np.float32 if whole else result_type
        scale = generator.choice([0.5, -1, 2], channelwise)
        scale = (scale / max(np.abs(sums / 100).max(), 1) if whole else scale).astype(real)
        skip = draw(generator, sums.shape, np.int8 if whole else real)
        inputs += [lay_out(scale), lay_out(skip)]
        expected = sums.astype(real) * scale + skip.astype(real)
        expected = (
            np.clip(np.rint(expected), -128, 127).astype(np.int8)
            if whole
            else np.maximum(expected, np.zeros_like(expected))
        )

    def body(x, w, bias, scale=None, skip=None):
        y = build.from_conv(
            conv,
            x,
            build.constant(inputs[1]) if layer.constant_filter else w,
            bias if layer.bias else None,
            input_zero_point=layer.zero_points[0],
            filter_zero_point=layer.zero_points[1],
            element=element_for(np.dtype(result_type)),
        )
        if not layer.epilogue:
            return y
        if not whole:
            return build.relu(build.add(build.mul(y, scale), skip))
        scaled = build.mul(build.cast(y, "f32"), scale)
        return build.cast(build.add(scaled, build.cast(skip, "f32")), "i8")

    return module_of(body, inputs), inputs, lay_out(expected)


FLOATS = [(np.float32,) * 3]
OTHER_FLOATS = [(np.float16,) * 3, (bfloat16,) * 3, (np.float64,) * 3]
BYTES = [(a, b, np.int32) for a in (np.int8, np.uint8) for b in (np.int8, np.int8, np.uint8)]
OTHER_INTEGERS = [(np.int16, np.int8, np.int32), (np.int16, np.int8, np.int64), (np.int32,) * 3]

FAMILIES = (
    "dense",
    "pointwise",
    "grouped",
    "depthwise",
    "narrow",
    "transposed",
    "few outputs",
    "winograd",
)


def random_layer(family, dtypes, seed):
    chance = random.Random(f"{family} {seed}")
    pick, between = chance.choice, chance.randint
    fast = family == "winograd"
    rank = 2 if fast else pick([1, 2, 2, 2, 2, 3])
    groups, depth, width = 1, between(1, 20), between(1, 70)
    if family == "grouped":
        groups, depth, width = between(2, 3), between(1, 12), between(5, 20)
    elif family == "depthwise":
        groups, depth, width = between(3, 50), 1, pick([1, 1, 2])
    elif family == "narrow":
        groups, width = between(4, 12), pick([2, 2, 4])
        depth = between(2, width + 1)
    elif family == "transposed" and chance.random() < 0.3:
        groups, depth, width = pick([(between(3, 20), 1, 1), (2, 5, 9)])
    elif family == "few outputs":
        groups, depth, width = pick([1, 1, 2]), pick([16, 24, 32, 36]), between(1, 4)
    elif fast:
        groups, depth, width = pick([1, 1, 2]), between(33, 40), between(40, 52)

    block, spatial = pick([2, 3, 4, 4, 8, 32]), "DHW"[-rank:]
    layout = pick([f"N{spatial}C", f"N{spatial}C", f"NC{spatial}", f"NC{spatial}{block}c"])
    filter_layout = "".join(chance.sample(f"OI{spatial}", rank + 2))
    if layout.endswith("c") and family in ("depthwise", "narrow"):
        groups += -groups % block
    elif layout.endswith("c"):
        depth, width = depth + -depth % block, width + -width % block
        filter_layout += f"{block}i"

    transposed = family == "transposed" or (family in FAMILIES[-2:] and chance.random() < 0.25)
    axes = [
        _random_axis(chance, family, transposed, 19 if at == rank - 1 else 5) for at in range(rank)
    ]
    sizes, kernel, windows = zip(*axes)
    layer = Layer(sizes, depth, width, kernel, windows, groups, between(1, 2), transposed, layout)
    layer.dtypes, layer.filter_layout = pick(dtypes), filter_layout
    layer.constant_filter = fast or chance.random() < 0.5
    layer.bias, layer.epilogue = chance.random() < 0.7, chance.random() < 0.6
    if np.dtype(layer.dtypes[0]).itemsize == 1 and chance.random() < 0.5:
        inputs, weights = (np.iinfo(each) for each in layer.dtypes[:2])
        points = [between(weights.min, weights.max) for _ in range(pick([1, groups * width]))]
        middle = [(weights.min + weights.max + 1) // 2]
        layer.zero_points = (between(inputs.min, inputs.max), pick([points, middle]))
    return layer


def _random_axis(chance, family, transposed, longest):
    pick, between = chance.choice, chance.randint
    if family == "pointwise":
        return between(1, longest), 1, Window(stride=pick([1, 1, 1, 2]))
    if family == "winograd" and transposed:
        crop = between(0, 1)
        return between(11, 14), 4, Window(stride=2, low=crop, high=crop)
    if family == "winograd":
        dilation = pick([1, 1, 2])
        window = Window(1, dilation, between(0, 2), between(0, 2))
        return between(14, 18) * dilation, pick([2, 3, 3, 3, 5]), window
    while True:
        size, kernel = between(1, longest), pick([1, 2, 3, 3, 3, 4, 5, 9 if longest > 9 else 3])
        stride, dilation = pick([1, 1, 2, 3]), pick([1, 1, 1, 2, 3])
        low, high = between(0, kernel), between(0, kernel)
        extent = (kernel - 1) * dilation + 1
        if transposed:
            window = Window(pick([2, stride]), dilation, low, high)
            window = window._replace(output_padding=between(0, window.stride - 1))
            if (size - 1) * window.stride + extent > low + high:
                return size, kernel, window
            continue
        window = Window(stride, dilation, low, high)
        if chance.random() < 0.15:
            window = Window(
                stride, dilation, low - 1, high - 1, between(1, 3), 0, pick([False, True])
            )
        if (size - 1) * window.input_dilation + 1 + window.low + window.high >= extent:
            return size, kernel, window
