"""Random valid tf and tfl ops with their values by definition. Shares no code with convir."""

from fractions import Fraction
from math import floor, frexp

import numpy as np
from support import channels_last as oracle
from support.generic_ops import Sample, Tensor, small_integers

TF_OPS = ["Conv2D", "Conv3D", "DepthwiseConv2dNative"]
TF_OPS += ["Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"]
TF_OPS += ["MaxPool", "MaxPoolV2", "MaxPool3D", "MaxPoolWithArgmax", "AvgPool", "AvgPool3D"]
TFL_CONVS = ["conv_2d", "depthwise_conv_2d", "transpose_conv"]
TFL_POOLS = ["max_pool_2d", "average_pool_2d"]
TFL_OPS = [(name, "float32") for name in ("conv_3d", "conv_3d_transpose", "l2_pool_2d")]
TFL_OPS += [(n, t) for n in TFL_CONVS + TFL_POOLS for t in ("float32", "int8", "uint8", "int16")]

BOUNDS = {"NONE": (None, None), "RELU": (0, None), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}


def random_tf(name, seed, plain=False):
    """`plain` keeps to what TensorFlow's CPU kernels run."""
    random = np.random.default_rng(seed)
    rank, pooling, back = 3 if "3D" in name else 2, "Pool" in name, "Backprop" in name
    dilated = not pooling and not (plain and name != "Conv2D")
    axes = oracle.random_axes(random, rank, dilated)
    explicit = name == "MaxPool" or (rank == 2 and not pooling)
    mode = str(random.choice(["SAME", "VALID", "EXPLICIT"][: 2 + explicit]))
    if plain and "Depthwise" in name:
        axes[1].stride = axes[0].stride
    for axis in axes if mode != "EXPLICIT" else ():
        axis.pad_as(mode)
    first = not plain and "Argmax" not in name and random.random() < 0.5

    def stored(values):
        return np.moveaxis(values, -1, 1) if first else values

    def every(key, other=1):
        numbers = [getattr(axis, key) for axis in axes]
        return [other, other, *numbers] if first else [other, *numbers, other]

    attributes = {"strides": every("stride"), "padding": mode}
    if "Argmax" not in name:
        attributes["data_format"] = ("NC{}" if first else "N{}C").format("DHW"[-rank:])
    if mode == "EXPLICIT":
        sides = zip(every("low", 0), every("high", 0))
        attributes["explicit_paddings"] = [amount for pair in sides for amount in pair]
    groups = 1 if plain and name != "Conv2D" else int(random.integers(1, 3))
    x = small_integers(random, (2, *(axis.size for axis in axes), 2 * groups))
    if pooling:
        y = oracle.pool(x, axes, oracle.mean if "Avg" in name else oracle.maximum)
        sample = Sample(f"tf.{name}", [Tensor(stored(x))], attributes, [Tensor(stored(y))])
        attributes["ksize"] = every("kernel")
        if name == "MaxPoolV2":
            window = (attributes.pop(key) for key in ("ksize", "strides"))
            sample.operands += [Tensor(np.int32(numbers), constant=True) for numbers in window]
        if "Argmax" in name:
            attributes["include_batch_in_index"] = batched = bool(seed % 2)
            offsets = np.arange(x.shape[-1]) + batched * x[0].size * np.arange(2).reshape(
                2, 1, 1, 1
            )
            sample.results.append(Tensor(oracle.argmax(x, axes) * x.shape[-1] + offsets))
        return sample

    attributes["dilations"] = every("dilation")
    kernel = [axis.kernel for axis in axes]
    if "Depthwise" in name:
        groups, own = x.shape[-1], small_integers(random, (*kernel, x.shape[-1], 3))
        weights = own.reshape(*kernel, 1, -1)
    else:
        own = weights = small_integers(random, (*kernel, 2, 3 * groups))
    y = oracle.convolve(x, weights, axes, groups)
    filter_ = Tensor(own, constant=bool(seed % 2))
    if not back:
        return Sample(f"tf.{name}", [Tensor(stored(x)), filter_], attributes, [Tensor(stored(y))])
    x = stored(oracle.convolve_back(y, weights, axes, groups))
    operands = [Tensor(np.int32(x.shape), constant=True), filter_, Tensor(stored(y))]
    return Sample(f"tf.{name}", operands, attributes, [Tensor(x)])


def random_tfl(name, dtype, seed):
    random = np.random.default_rng(seed)
    rank, pooling, back = 3 if "3d" in name else 2, "pool" in name, "transpose" in name
    dilated = not pooling and name != "transpose_conv"
    axes = oracle.random_axes(random, rank, dilated)
    mode, activation = str(random.choice(["SAME", "VALID"])), str(random.choice(list(BOUNDS)))
    attributes = {"padding": mode, "fused_activation_function": activation}
    for letter, axis in zip("dhw"[-rank:], axes):
        axis.pad_as(mode)
        attributes[f"stride_{letter}"] = axis.stride
        if dilated:
            attributes[f"dilation_{letter}_factor"] = axis.dilation
    groups = 2 if name == "conv_2d" and dtype != "uint8" and seed % 2 else 1
    image = (2, *(axis.size for axis in axes), 2 * groups)
    if pooling:
        attributes |= {"filter_height": axes[0].kernel, "filter_width": axes[1].kernel}
        x = _random_tensor(random, image, dtype)
        y = oracle.pool(x.values.astype(float), axes, _TFL_REDUCERS[name])
        y = _like(x, _round_away(y) if x.scales else y, activation)
        return Sample(f"tfl.{name}", [x], attributes, [y])

    depthwise = "depthwise" in name
    kernel = [axis.kernel for axis in axes]
    shape = (*kernel, 1 if depthwise else 2, 4)
    if depthwise:
        groups, attributes["depth_multiplier"] = 2, 2
    x = _random_tensor(random, (2, *(len(a.starts) for a in axes), 4) if back else image, dtype)
    weights = _random_tensor(random, shape, "int8" if dtype == "int16" else dtype)
    channels = 2 if back else 4
    if dtype in ("int8", "int16"):
        weights.values = weights.values.clip(-127)
        weights.scales = tuple(np.float32(random.uniform(0.002, 0.02, channels)))
        weights.zero_point, weights.axis = 0, 3 if depthwise else 0
    centred = [t.values.astype(float) - t.zero_point for t in (x, weights)]
    sums = (oracle.convolve_back if back else oracle.convolve)(*centred, axes, groups)
    if rank == 2:
        weights.values = np.moveaxis(weights.values, 2 if depthwise or back else 3, 0).copy()
    weights.constant = True
    bias = Tensor(small_integers(random, channels), constant=True)
    if x.scales:
        bias.values = (bias.values * 333).astype("int64" if dtype == "int16" else "int32")
        bias.scales, bias.axis = tuple(x.scales[0] * s for s in weights.scales), weights.axis and 0
    elif seed % 3 == 0:
        bias = "none"
    sums += 0 if bias == "none" else bias.values
    y = _random_tensor(random, (), dtype)
    if x.scales:
        y.scales = (y.scales[0] * 4,)
        sums = _requantized(sums, x, weights, y)
    operands = [x, weights, bias]
    if back:
        operands = [Tensor(np.int32(image), constant=True), weights, x, bias]
    return Sample(f"tfl.{name}", operands, attributes, [_like(y, sums, activation)])


_TFL_REDUCERS = {
    "max_pool_2d": oracle.maximum,
    "average_pool_2d": oracle.mean,
    "l2_pool_2d": lambda values, _: np.sqrt((values**2).mean(0)),
}


def _random_tensor(random, shape, dtype):
    if dtype == "float32":
        return Tensor(small_integers(random, shape))
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    zero_point = 0 if dtype == "int16" else limits.min + int(random.integers(90, 160))
    scale = np.float32(random.uniform(3, 12) / 2**limits.bits)
    return Tensor(values, scales=(scale,), zero_point=zero_point)


def _round_away(values):
    return np.sign(values) * np.floor(np.abs(values) + 0.5)


def _like(tensor, values, activation):
    """A tensor of that one's type, after the activation."""
    least, most = BOUNDS[activation]
    if tensor.scales:
        limits = np.iinfo(tensor.values.dtype)
        values = values.clip(limits.min, limits.max)
        least, most = (
            sign * np.inf
            if bound is None
            else tensor.zero_point + _round_away(bound / tensor.scales[0])
            for sign, bound in ((-1, least), (1, most))
        )
    values = values.clip(least, most).astype(tensor.values.dtype)
    return Tensor(values, scales=tensor.scales, zero_point=tensor.zero_point)


def _requantized(sums, x, weights, y):
    """The product with a 31-bit multiplier rounds half up, and then its shift half away from zero.
    For 16-bit data the multiplier has 15 bits, and there is one rounding."""
    half, result = Fraction(1, 2), np.zeros_like(sums)
    for at in np.ndindex(*sums.shape):
        scale = weights.scales[at[-1] % len(weights.scales)]
        product = float(x.scales[0]) * float(scale)
        fraction, exponent = frexp(product / float(y.scales[0]))
        multiplier, step = floor(Fraction(fraction) * 2**31 + half), Fraction(2) ** exponent
        if x.values.dtype == np.int16:
            short = floor(Fraction(multiplier, 2**16) + half)
            result[at] = floor(int(sums[at]) * Fraction(short, 2**15) * step + half)
        else:
            high = floor(int(sums[at]) * Fraction(multiplier, 2**31) + half)
            result[at] = np.sign(high) * floor(abs(high) * step + half)
    return result + y.zero_point
