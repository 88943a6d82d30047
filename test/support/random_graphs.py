"""Small random ONNX networks, in f32 or quantised, with ONNX Runtime's values.

A quantised one has only powers of two for scales, so each sum is exact in f32 and in integers
alike. However it is folded and fused, it must give the same bits.
"""

import random

import numpy as np
from support.onnx_models import Graph, run_onnxruntime

FORMS = ("f32", "qdq", "qlinear")


class _Network:
    """A value is a tensor's name. `shapes` has its channels and its size."""

    def __init__(self, form, seed):
        self.form, self.chance = form, random.Random(f"{form} {seed}")
        self.graph, self.shapes = Graph(opset=21, seed=seed), {}
        self.byte = self.chance.choice([np.int8, np.uint8])
        self.quantised = {}
        """For a dequantised value, the operands of its DequantizeLinear."""

    def scale_and_zero(self):
        middle = 128 * (self.byte == np.uint8) + self.chance.choice(
            [0, self.chance.randint(-60, 60)]
        )
        return np.float32(2.0 ** -self.chance.randint(4, 5)), self.byte(middle)

    def made(self, value, channels, size, operands=None):
        if self.form != "f32":
            if operands is None:
                own = self.scale_and_zero()
                operands = self.graph.QuantizeLinear(value, *own), *own
            value = self.graph.DequantizeLinear(*operands)
            self.quantised[value] = operands
        self.shapes[value] = channels, size
        return value

    def conv(self, x, width, kernel=1, stride=1, groups=1):
        graph, (channels, size) = self.graph, self.shapes[x]
        shape, size = (width, channels // groups, kernel, kernel), -(-size // stride)
        window = {"strides": [stride] * 2, "pads": [kernel // 2] * 4, "group": groups}
        terms = np.prod(shape[1:])
        if self.form == "f32":
            weights, bias = graph.values(*shape) / np.float32(terms**0.5), graph.values(width)
        else:
            # 7 bits, since ONNX Runtime's sums of 8 saturate on some CPUs.
            weights = graph.values(*shape, dtype=np.int8) // 2
            bias = graph.random.integers(-2000, 2000, width, np.int32)
            each = (width,) if self.chance.random() < 0.6 else ()
            shifts = graph.random.integers(5, 7, each) + int(np.log2(terms) / 2)
            scale, zero = np.float32(2.0**-shifts), np.zeros(each, np.int8)
            if self.form == "qlinear":
                own = self.scale_and_zero()
                y = graph.QLinearConv(
                    *self.quantised[x], weights, scale, zero, *own, bias, **window
                )
                return self.made(None, width, size, (y, *own))
            weights = graph.DequantizeLinear(weights, scale, zero, axis=0)
            bias = graph.DequantizeLinear(bias, scale * self.quantised[x][1], axis=0)
        y = graph.Conv(x, weights, bias, **window)
        if (luck := self.chance.random()) < 0.7:
            y = graph.Relu(y) if luck < 0.4 else graph.Clip(y, np.float32(0), np.float32(6))
        return self.made(y, width, size)

    def dense(self, x):
        pick = self.chance.choice
        return self.conv(x, self.chance.randint(3, 40), pick([1, 3, 3]), pick([1, 1, 2]))

    def depthwise(self, x):
        channels, pick = self.shapes[x][0], self.chance.choice
        return self.conv(x, channels, pick([3, 3, 5]), pick([1, 1, 2]), channels)

    def residual(self, x):
        channels, size = self.shapes[x]
        y = self.conv(x, channels, self.chance.choice([1, 3]))
        return self.made(self.graph.Relu(self.graph.Add(y, x)), channels, size)

    def inverted(self, x):
        channels, size = self.shapes[x]
        wide = self.conv(x, 2 * channels)
        y = self.conv(self.conv(wide, 2 * channels, 3, groups=2 * channels), channels)
        return self.made(self.graph.Add(x, y), channels, size)

    def branches(self, x):
        (channels, size), width = self.shapes[x], self.chance.randint(2, 12)
        joined = self.graph.Concat(self.conv(x, width), x, axis=1)
        return self.made(joined, channels + width, size)

    def pool(self, x):
        channels, size = self.shapes[x]
        window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, size % 2, size % 2]}
        pool = self.chance.choice([self.graph.MaxPool, self.graph.AveragePool])
        return self.made(pool(x, **window), channels, -(-size // 2))

    def gated(self, x):
        gate = self.made(self.graph.GlobalMaxPool(x), self.shapes[x][0], 1)
        gate = self.conv(gate, self.shapes[x][0])
        return self.made(self.graph.Mul(x, gate), *self.shapes[x])

    def normalised(self, x):
        """In floats only."""
        graph, (channels, size) = self.graph, self.shapes[x]
        weights = graph.values(channels), graph.values(channels)
        groups = self.chance.choice([each for each in range(1, 9) if channels % each == 0])
        if (luck := self.chance.random()) < 0.4:
            y = graph.LayerNormalization(
                graph.Transpose(x, perm=[0, 2, 3, 1]), *weights, epsilon=0.1
            )
            y = graph.Transpose(y, perm=[0, 3, 1, 2])
        elif luck < 0.7:
            y = graph.GroupNormalization(x, *weights, num_groups=groups, epsilon=0.1)
        else:
            y = graph.InstanceNormalization(x, *weights, epsilon=0.1)
        y = self.chance.choice([graph.Gelu, graph.Tanh, graph.Mish])(y)
        return self.dense(self.made(y, channels, size))


def random_graph(form, seed, blocks=3):
    """The model, its input and its result."""
    net = _Network(form, seed)
    channels, size = net.chance.randint(1, 20), net.chance.randint(9, 20)
    x = net.dense(net.made(net.graph.input(1, channels, size, size), channels, size))
    kinds = [
        net.dense,
        net.depthwise,
        net.residual,
        net.inverted,
        net.branches,
        net.pool,
        net.gated,
    ]
    for block in net.chance.sample(kinds, blocks):
        x = block(x)
    if form == "f32":
        x = net.normalised(x)
    model = net.graph.model(x)
    return model, *net.graph.feeds.values(), *run_onnxruntime(model, net.graph.feeds)
