"""A compiler for ONNX's convolutions and pools in plain NumPy, into which bugs can be planted.

It shares no code with convir. A crash and a hang are raised as `subprocess.run` would raise them.
"""

import itertools
import signal
import subprocess
from math import prod
from types import SimpleNamespace

import numpy as np
from onnx import helper, numpy_helper
from support import oracle


class Refusal(Exception):
    pass


def crash(number, stderr=""):
    raise subprocess.CalledProcessError(-number, "stand-in", stderr=stderr)


# Each takes a layer before it is checked, and may change it.


def pads_both_sides_alike(layer):
    if layer.op == "Conv":
        layer.pads = [(low, low) for low, _ in layer.pads]


def aborts_on_impossible_window(layer):
    if layer.op != "ConvTranspose" and 0 not in layer.strides and min(_room(layer)) < 0:
        crash(
            signal.SIGABRT, f"F shape.cc:187] Check failed: size >= 0 ({min(_room(layer))} vs. 0)"
        )


def crashes_at_eight_channels(layer):
    if layer.w is not None and layer.x.shape[1] == 8:
        crash(signal.SIGSEGV)


def hangs_on_output_padding(layer):
    if any(layer.output_padding):
        raise subprocess.TimeoutExpired("stand-in", 1)


def groups_lose_dilation(layer):
    if layer.group > 1:
        layer.taps = [1] * len(layer.taps)


def loses_last_tap(layer):
    if layer.w is not None:
        layer.w[(-1,) * layer.w.ndim] = 0


def drops_ninth_channel(layer):
    if layer.w is not None:
        layer.x[:, 8:9] = 0


def pads_maximum_with_zeros(layer):
    if layer.op == "MaxPool":
        layer.x = np.pad(layer.x, [(0, 0), (0, 0), *layer.pads])
        layer.pads = [(0, 0)] * len(layer.pads)


def flips_the_divisor(layer):
    layer.count_padding = not layer.count_padding


def ignores_ceil_mode(layer):
    layer.ceil_mode = 0


def cuts_bias_to_fit(layer):
    if layer.bias is not None:
        layer.bias = layer.bias[: _output_channels(layer)]


def compiler(*bugs):
    def run(case):
        graph = case.source.graph
        values = {own.name: numpy_helper.to_array(own) for own in graph.initializer}
        values |= {own.name: array for own, array in zip(graph.input, case.inputs)}
        for node in graph.node:
            values[node.output[0]] = _computed(node, [values[name] for name in node.input], bugs)
        return [values[graph.output[0].name]]

    return run


def _computed(node, operands, bugs):
    x, *others = map(oracle.widened, operands)
    dtype = operands[0].dtype
    if node.op_type == "ConvInteger":
        x, w = (own - point for own, point in zip((x, others[0]), others[1:] or (0, 0)))
        return _windowed(node, x, [w], bugs).astype(np.int32)
    if node.op_type in ("Conv", "ConvTranspose", "MaxPool", "AveragePool"):
        return _windowed(node, x, others, bugs).astype(dtype)
    simple = {
        "Pad": lambda amounts, value: np.pad(x, amounts.reshape(2, -1).T, constant_values=value),
        "Mul": lambda y: x * y,
        "Add": lambda y: x + y,
        "Relu": lambda: np.maximum(x, 0),
        "Clip": lambda low, high=np.inf: np.clip(x, low, high),
    }
    if node.op_type not in simple:
        raise Refusal("quantised ops are not supported")
    return simple[node.op_type](*others).astype(dtype)


def _windowed(node, x, weights, bugs):
    layer = _layer(node, x, *weights)
    for bug in bugs:
        bug(layer)
    _check(layer)
    if layer.w is None:
        return _pooled(layer)
    # The taps lie `taps` apart, in a window whose size the dilations give.
    spare = [(k - 1) * (d - t) for k, d, t in zip(layer.kernel, layer.dilations, layer.taps)]
    if layer.op == "ConvTranspose":
        more = zip(layer.pads, layer.output_padding, spare)
        crops = [(low, high - extra - own) for (low, high), extra, own in more]
        w = layer.w.swapaxes(0, 1)
        y = oracle.convolve_transposed(layer.x, w, layer.strides, layer.taps, crops, layer.group)
    else:
        pads = [(low, high - own) for (low, high), own in zip(layer.pads, spare)]
        y = oracle.convolve(layer.x, layer.w, layer.strides, layer.taps, pads, layer.group)
    return y if layer.bias is None else y + layer.bias.reshape(-1, *[1] * len(spare))


def _layer(node, x, w=None, bias=None):
    given = {own.name: helper.get_attribute_value(own) for own in node.attribute}
    rank, mode = x.ndim - 2, given.get("auto_pad", b"NOTSET").decode()
    kernel = given["kernel_shape"] if w is None else w.shape[2:]
    strides, dilations = (given.get(name, [1] * rank) for name in ("strides", "dilations"))
    flat = given.get("pads", [0] * 2 * rank)
    pads = list(zip(flat[:rank], flat[rank:]))
    if mode.startswith("SAME") and 0 not in strides:
        # A transposed op is padded as the forward op on its result.
        sizes = np.multiply(x.shape[2:], strides if node.op_type == "ConvTranspose" else 1)
        numbers = zip(sizes.tolist(), kernel, strides, dilations)
        pads = [oracle.same_pads(*own, lower=mode == "SAME_LOWER") for own in numbers]
    return SimpleNamespace(
        op=node.op_type.removesuffix("Integer"),
        x=x,
        w=w,
        bias=bias,
        kernel=kernel,
        strides=strides,
        dilations=dilations,
        taps=dilations,
        pads=pads,
        group=given.get("group", 1),
        output_padding=given.get("output_padding", [0] * rank),
        ceil_mode=given.get("ceil_mode", 0),
        count_padding=given.get("count_include_pad", 0),
    )


def _room(layer):
    numbers = zip(layer.x.shape[2:], layer.pads, layer.kernel, layer.dilations)
    return [
        size + sum(pads) - (kernel - 1) * dilation - 1 for size, pads, kernel, dilation in numbers
    ]


def _output_channels(layer):
    return layer.w.shape[1] * layer.group if layer.op == "ConvTranspose" else len(layer.w)


def _check(layer):
    if min(*layer.strides, *layer.dilations) < 1:
        raise Refusal("strides and dilations must be positive")
    if layer.op != "ConvTranspose" and min(_room(layer)) < 0:
        raise Refusal("the window does not fit")
    if layer.w is None:
        return
    takes = len(layer.w) if layer.op == "ConvTranspose" else layer.w.shape[1] * layer.group
    if takes != layer.x.shape[1] or len(layer.w) % layer.group:
        raise Refusal("the channels do not match")
    if layer.bias is not None and len(layer.bias) != _output_channels(layer):
        raise Refusal("the bias has the wrong size")


def _pooled(layer):
    cells = []
    numbers = zip(layer.x.shape[2:], _room(layer), layer.pads, layer.strides)
    for (size, room, (low, _), stride), kernel, tap in zip(numbers, layer.kernel, layer.taps):
        starts = range(-low, room - low + (stride if layer.ceil_mode else 1), stride)
        starts = [start for start in starts if start < size or not layer.ceil_mode]
        windows = (range(start, start + kernel * tap, tap) for start in starts)
        cells.append([[at for at in window if 0 <= at < size] for window in windows])
    y = np.zeros((*layer.x.shape[:2], *map(len, cells)))
    for place in itertools.product(*(range(len(own)) for own in cells)):
        window = np.ix_(*(own[at] for own, at in zip(cells, place)))
        seen = layer.x[:, :, *window].reshape(*y.shape[:2], -1)
        count = prod(layer.kernel) if layer.count_padding else seen.shape[-1]
        y[:, :, *place] = seen.max(-1) if layer.op == "MaxPool" else seen.sum(-1) / count
    return y
