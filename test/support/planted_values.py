"""Seeded devices that compute a layer wrongly, each with the causes that were planted in it.

for fault in faults(100, seed=0):
    found = convir.compare(fault.source, fault.inputs, [fault.actual], precision=fault.precision)
    fault.grade([cause.id for cause in found.causes])

It shares no code with convir. A mistake yields each of its variants that a layer allows: a
description, and the fields of the layer that the device has otherwise.
"""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from support import layer_device
from support.layer_device import STEP, Layer, compute, pick, small_layer
from support.layer_programs import program, stored_filter
from support.oracle import same_pads


def _padding_side(layer, _):
    sides = [
        dict.fromkeys([(low, high), (high, low), (low + high, 0), (0, low + high)])
        for low, high in layer.pads
    ]
    for pads in itertools.product(*sides):
        yield f"pads {pads}", {"pads": pads}


def _padding_order(layer, _):
    if layer.rank == 2:
        yield "bottom for left", {"pads": tuple(zip(*layer.pads))}


def _padding_value(layer, random):
    if layer.kind == "transposed":
        return
    values = [0, 1, -1.5, round(random.normal(0, 2), 2)]
    if layer.numbers == "int8":
        values = [raw - layer.zero_point for raw in (0, 0, 0, layer.result_zero_point or 127)]
    for padding in (*values, *layer_device.PADDING_MODES, *["cropped"] * 30 * layer.crop):
        yield f"padding {padding}", {"padding": padding}


def _average_divisor(layer, _):
    for divisor in ("inside", "padded", "kernel") * (layer.kind == "average"):
        yield f"divisor {divisor}", {"divisor": divisor}


def _filter_flipped(layer, _):
    spatial = tuple(range(2, 2 + layer.rank))
    for axes in [*[spatial] * layer.rank, *spatial] * (layer.w is not None):
        yield f"flipped on {axes}", {"w": np.flip(layer.w, axes)}


def _misread(array, order):
    """Its bytes, taken to have their axes in this order."""
    return array.reshape([array.shape[axis] for axis in order]).transpose(np.argsort(order))


def _filter_layout(layer, _):
    if layer.w is not None:
        places = stored_filter(layer, np.arange(layer.w.size).reshape(layer.w.shape))
        back = np.argsort(places, axis=None).reshape(layer.w.shape)
        for order in itertools.permutations(range(places.ndim)):
            yield f"filter as {order}", {"w": layer.w.take(_misread(places, order).take(back))}


def _data_layout(layer, _):
    first, spatial = tuple(range(layer.rank + 2)), range(2, layer.rank + 2)
    orders = first, (0, *spatial, 1), (0, 1, *spatial[::-1]), (0, *spatial[::-1], 1)
    for order in dict.fromkeys(order for order in orders if order != layer.axes):

        def read(x, order=order):
            return x.transpose(layer.axes).ravel().take(_misread(_counting(x), order))

        def write(y, order=order):
            return y.transpose(order).ravel().take(_misread(_counting(y), layer.axes))

        yield f"input as {order}", {"on_input": read}
        yield f"result as {order}", {"on_buffer": write}
        yield f"both as {order}", {"on_input": read, "on_buffer": write}


def _counting(array):
    return np.arange(array.size).reshape(array.shape)


def _dilation(layer, _):
    ones = (1,) * layer.rank
    yield "ignored", {"dilations": ones}
    if layer.rank == 2:
        yield "on the other axis", {"dilations": layer.dilations[::-1]}
    sizes = [size - 2 * layer.crop for size in layer.x.shape[2:]]
    window = sizes, layer.kernel, layer.strides
    if layer.kind != "transposed" and layer.pads == tuple(map(same_pads, *window, layer.dilations)):
        pads = tuple(map(same_pads, *window, ones))
        yield "ignored, and padded for that", {"dilations": ones, "pads": pads}


def _channels(order):
    return lambda array: array[:, order]


def _interleaved(count, groups):
    return np.arange(count).reshape(-1, groups).T.ravel()


def _groups(layer, _):
    if layer.groups > 1:
        inputs, outputs, groups = layer.x.shape[1], layer.shape[1], layer.groups
        yield "first inputs", {"on_input": _channels(np.arange(inputs) % (inputs // groups))}
        yield "first filters", {"w": layer.w[np.arange(outputs) % (outputs // groups)]}
        yield "inputs interleaved", {"on_input": _channels(_interleaved(inputs, groups))}
        yield "filters interleaved", {"w": layer.w[_interleaved(outputs, groups)]}
        order = _interleaved(outputs, outputs // groups)
        yield "outputs interleaved", {"on_sums": _channels(order)}


def _bias_missing(layer, _):
    if layer.bias is not None:
        yield "no bias", {"bias": None}


def _rounding(layer, _):
    if layer.numbers == "f32" and layer.w is not None:
        for name in ("bf16", "f16", "tf32"):
            yield f"operands in {name}", {"operands": name}
        for name in ("bf16", "f16"):
            yield f"all in {name}", {"operands": name, "results": name}
    for mode in layer_device.TO_INTEGER if layer.numbers == "int8" else ():
        yield f"rounds {mode}", {"to_integer": mode}


def _window_taps(layer, random):
    taps = [(tap, tap) for tap in np.ndindex(layer.kernel)]
    axis, side = int(random.integers(layer.rank)), pick(random, -1, 1)
    moved = [(tap, (*tap[:axis], tap[axis] + side, *tap[axis + 1 :])) for tap, _ in taps]
    yield f"all taps moved by {side} on axis {axis}", {"taps": moved}
    if len(taps) == 1:
        return
    one, other = (taps[at][0] for at in random.choice(len(taps), 2, replace=False))
    rest = [pair for pair in taps if pair[0] not in (one, other)]
    yield f"tap {one} dropped", {"taps": [*rest, (other, other)]}
    yield "last tap dropped", {"taps": taps[:-1]}
    yield f"tap {one} twice", {"taps": [*taps, (one, one)]}
    yield f"tap {one} reads {other}", {"taps": [*rest, (one, other), (other, other)]}
    yield f"taps {one} and {other} swapped", {"taps": [*rest, (one, other), (other, one)]}
    last = layer.kernel[axis] - 1
    short = [pair for pair in taps if pair[0][axis] < last]
    yield f"last taps of axis {axis} dropped", {"taps": short}
    ends = [pair for pair in moved if pair[0][axis] == last]
    yield f"last taps of axis {axis} moved by {side}", {"taps": short + ends}


def _without(layer, dropped):
    return {"on_input": lambda x: x * layer.by_channel(~dropped)}


def _channels_dropped(layer, random):
    if layer.w is None:
        return
    channel, depth = np.arange(layer.x.shape[1]), layer.w.shape[1]
    for count in (count for count in (1, 2, 4, 8) if count < len(channel)):
        yield f"last {count} dropped", _without(layer, channel >= len(channel) - count)
        block = random.integers(len(channel) // count)
        yield f"block {block} of {count} dropped", _without(layer, channel // count == block)
        if count < depth < len(channel):
            yield f"last {count} of each group", _without(layer, channel % depth >= depth - count)


def _channel_order(layer, random):
    channel = np.arange(layer.shape[1])
    orders = [channel[::-1], np.roll(channel, 1), random.permutation(channel)]
    for block in (block for block in (2, 3, 4, 8) if len(channel) % block == 0):
        orders += [channel.reshape(-1, block)[:, ::-1].ravel(), _interleaved(len(channel), block)]
    for order in orders:
        yield f"results in order {order[:8]}", {"on_result": _channels(order)}
        yield f"sums in order {order[:8]}", {"on_sums": _channels(order)}


def _channel_offset(layer, random):
    size = 1
    if layer.numbers == "int8":
        size = 1 / STEP if layer.w is None else 2000 * layer.w[0].size ** 0.5
    offsets = {"random": random.normal(0, size, layer.shape[1])}
    offsets["the same for all"] = pick(random, -1, 0.5) * size
    offsets["in the last two"] = offsets["random"] * (np.arange(layer.shape[1])[::-1] < 2)
    if layer.bias is not None:
        offsets["bias twice"] = layer.bias
        offsets["the next channel's bias"] = np.roll(layer.bias, -1) - layer.bias
    if layer.kind == "conv" and layer.zero_point:
        sums = (layer.w.astype(int) - layer.filter_zero_point).reshape(len(layer.w), -1).sum(1)
        offsets["zero point not subtracted"] = layer.zero_point * sums
    for name, offset in offsets.items():
        yield f"offset: {name}", {"offset": np.rint(offset) if size > 1 else offset}


def _channel_scale(layer, random):
    gains = {"random": random.uniform(0.5, 1.5, layer.shape[1])}
    gains["the same for all"] = pick(random, 0.5, 2, 1.25)
    gains["in the last two"] = np.where(np.arange(layer.shape[1])[::-1] < 2, 2, 1)
    if layer.scale is not None:
        gains["the first channel's scale"] = layer.scale[0] / layer.scale
        gains["the next channel's scale"] = np.roll(layer.scale, -1) / layer.scale
    for name, gain in gains.items():
        yield f"gain: {name}", {"gain": gain}
    if layer.bias is not None:
        yield "gain before the bias", {"on_sums": lambda y: y * layer.by_channel(gains["random"])}


def _activation(layer, _):
    others = (None, None, *layer_device.ACTIVATIONS) if layer.activation else ("relu", "relu6")
    for name in others:
        yield f"activation {name}", {"activation": name}


def _saturation(layer, _):
    if layer.numbers == "int8" and layer.kind != "max":
        ways = ["saturates", "wraps", *["saturates at each tap"] * (layer.w is not None)]
        ways += ["saturates in pairs"] * 2 * (layer.kind == "conv" and not layer.filter_zero_point)
        for way in ways:
            yield f"the sum {way}", {"accumulator": way}


def _overwritten(block, value):
    def overwrite(y):
        y = y.copy()
        y[block] = value
        return y

    return {"on_buffer": overwrite}


def _unwritten(layer, random):
    stale = (layer.result_zero_point or 0, 85) if layer.numbers == "int8" else (np.nan, -7.5)
    value, axes = pick(random, 0, 0, 0, *stale), range(len(layer.shape))
    tails = [slice(-((size - 1) % pick(random, 2, 4, 8) + 1), None) for size in layer.shape]
    for cut in (*([axis] for axis in axes), axes[2:], axes[1:]):
        block = tuple(tails[axis] if axis in cut else slice(None) for axis in axes)
        if 1 < np.empty(layer.shape, bool)[block].size < np.prod(layer.shape):
            ends = [part.start for part in block]
            yield f"from {ends} on at {value}", _overwritten(block, value)


def _noise(layer, random):
    """Mistakes that no cause describes."""

    def shuffled(array):
        return random.permutation(array.ravel()).reshape(array.shape)

    right = compute(layer).transpose(np.argsort(layer.axes))
    errors, scattered = random.normal(0, 1, layer.shape), random.random(layer.shape) < 0.03
    for share in (0.01, 0.1, 1):
        yield f"noise of {share}", {"on_sums": lambda y, s=share: y + s * y.std() * errors}
    ramp = np.linspace(0.6, 1.4, layer.shape[-1])
    yield "a gain that grows along a row", {"on_sums": lambda y: y * ramp}
    garbage = shuffled(right)
    if scattered.sum() > 5:
        yield "scattered garbage", _overwritten(scattered, garbage[scattered])
    if len(np.unique(garbage[..., -2:])) > 5:
        yield "garbage in the last columns", _overwritten(np.s_[..., -2:], garbage[..., -2:])
    yield "garbage", _overwritten(..., garbage)
    yield "another input", {"x": shuffled(layer.x)}
    if layer.w is not None and layer.w[0].size > 3:
        yield "another filter", {"w": shuffled(layer.w)}
        some = random.random(layer.w.shape) < 0.2
        yield "some other weights", {"w": np.where(some, shuffled(layer.w), layer.w)}
    if layer.residual is not None:
        yield "no residual", {"residual": None}
        yield "another residual", {"residual": shuffled(layer.residual)}


MISTAKES = {
    "padding-side": _padding_side,
    "padding-order": _padding_order,
    "filter-flipped": _filter_flipped,
    "bias-missing": _bias_missing,
    "filter-layout": _filter_layout,
    "data-layout": _data_layout,
    "dilation": _dilation,
    "groups": _groups,
    "rounding": _rounding,
    "padding-value": _padding_value,
    "average-divisor": _average_divisor,
    "window-taps": _window_taps,
    "channels-dropped": _channels_dropped,
    "channel-order": _channel_order,
    "channel-offset": _channel_offset,
    "channel-scale": _channel_scale,
    "activation": _activation,
    "saturation": _saturation,
    "unwritten": _unwritten,
}
CAUSES = tuple(MISTAKES)


class Mistake(NamedTuple):
    cause: str
    description: str
    fields: dict


def _device(layer, mistakes):
    fields = {name: value for mistake in mistakes for name, value in mistake.fields.items()}
    with np.errstate(all="ignore"):
        return compute(replace(layer, **fields))


def _differ(layer, one, other):
    """By more than a right device may: in bf16 by many steps, and otherwise in several values."""
    error = np.abs(np.nan_to_num(one.astype(float) - other, nan=np.inf))
    error[np.isnan(one) & np.isnan(other)] = 0
    largest = np.nanmax(np.abs(other.astype(float)))
    least = {"f32": 5e-5 * largest, "bf16": 0.05 * largest, "int8": 0}[layer.numbers]
    return np.count_nonzero(error > least) > 2


@dataclass(eq=False)
class Fault:
    layer: Layer
    mistakes: list

    def __post_init__(self):
        self.source, self.inputs = program(self.layer)
        self.actual = _device(self.layer, self.mistakes)
        self.precision = "bf16" if self.layer.numbers == "bf16" else "f32"
        self.causes = [mistake.cause for mistake in self.mistakes if mistake.cause in CAUSES]

    def grade(self, named):
        """It is "wrong" if any of these ids is, else "none", "part" of a pair, or "right"."""
        explained = [self._explained_by(cause) for cause in named]
        if not all(explained):
            return "wrong"
        if not named:
            return "none"
        return "right" if set().union(*explained) == set(self.causes) else "part"

    def _explained_by(self, cause):
        """The planted causes in whose place this one gives the same values."""
        if cause in self.causes:
            return {cause}
        if cause not in CAUSES or not self.causes:
            return set()
        variants = [*MISTAKES[cause](self.layer, np.random.default_rng(0)), *self._limits(cause)]
        for kept in [[], *([mistake] for mistake in self.mistakes if len(self.mistakes) > 1)]:
            for variant in variants:
                values = _device(self.layer, [*kept, Mistake(cause, *variant)])
                if not _differ(self.layer, values, self.actual):
                    return set(self.causes) - {mistake.cause for mistake in kept}
        return set()

    def _limits(self, cause):
        """Variants that are not planted under this cause, since another says them better."""
        layer, actual = self.layer, self.actual.transpose(np.argsort(self.layer.axes))
        if cause == "channel-offset" and layer.bias is not None:
            yield "less the bias", {"offset": -layer.bias}
        rows = np.moveaxis(actual, 1, 0).reshape(layer.shape[1], -1)
        flat = (rows == rows[:, :1]).all(1)
        if flat.any() and cause == "unwritten":
            yield "whole channels", _overwritten(np.s_[:, flat], rows[flat][-1, 0])
        if cause == "channel-scale":
            yield "by 0", {"gain": ~flat}
            yield "sums by 0", {"on_sums": lambda y: y * layer.by_channel(~flat)}
        if cause == "channels-dropped" and layer.w is not None:
            groups = flat.reshape(layer.groups, -1).all(1)
            yield "whole groups", _without(layer, np.repeat(groups, layer.w.shape[1]))

    def __str__(self):
        planted = " and ".join(f"{cause} ({text})" for cause, text, _ in self.mistakes)
        return f"{planted or 'no mistake'} in {self.layer}"


def plant(causes, random, draw=small_layer, tries=2000):
    """A fault in which each of these causes, or "noise", shows. None if no layer has them all."""
    for _ in range(tries):
        layer, mistakes = draw(random), []
        for cause in causes:
            variants = list(MISTAKES.get(cause, _noise)(layer, random))
            mistakes += [Mistake(cause, *pick(random, *variants))] if variants else []
        fields = [name for mistake in mistakes for name in mistake.fields]
        if len(mistakes) < len(causes) or len(set(fields)) < len(fields):
            continue
        actual = _device(layer, mistakes)
        # A pool's window that holds no cell has no value that devices would agree on.
        empty = not np.isfinite(
            _device(layer, [m for m in mistakes if m.cause != "unwritten"])
        ).all()
        others = ([other for other in mistakes if other is not one] for one in mistakes)
        if not empty and all(_differ(layer, actual, _device(layer, rest)) for rest in others):
            return Fault(layer, mistakes)
    return None


def faults(count, seed=0, causes=CAUSES):
    """Of each ten, six have one of these causes, three have one and any other, and one is noise.

    Fault `n` of a seed is the same whatever the count.
    """
    singles = itertools.cycle(causes)
    for at in range(count):
        random, fault = np.random.default_rng([seed, at]), None
        if at % 10 == 9:
            fault = plant(["noise"], random)
        elif at % 10 < 6:
            fault = plant([next(singles)], random)
        while fault is None:
            pair = {pick(random, *causes), pick(random, *CAUSES)}
            # An offset for each channel would take in the missing bias.
            if len(pair) == 2 and pair != {"bias-missing", "channel-offset"}:
                fault = plant(sorted(pair, key=CAUSES.index), random, tries=100)
        yield fault
