"""Seeded deep networks, written once and run as ONNX by ONNX Runtime and as calls by PyTorch."""

from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from support.onnx_models import Graph

NORMS = ("none", "batch", "instance", "layer", "group")
KINDS = ("f32", "f16", "qdq", "integer")
# The size of a quantised step, for activations that are scaled to a deviation of 1.
STEP, ZERO_POINT = np.float32(0.0413), np.uint8(120)


class Design(NamedTuple):
    kind: str = "f32"
    depth: int = 12
    norm: str = "none"
    residual: bool = False
    activation: str = "relu"
    head: str = "image"
    channels: int = 8
    size: int = 8
    seed: int = 0


def random_design(kind, seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    return Design(
        kind,
        pick(12, 12, 18, 24, 36, 50, 60),
        "none" if kind == "integer" else pick(*NORMS),
        pick(False, True),
        "relu" if kind == "integer" else pick("relu", "relu", "swish", "tanh"),
        pick("image", "image", "logits", "softmax"),
        *pick((8, 8), (16, 12), (32, 14), (64, 8)),
        seed,
    )


class Network:
    """`flipped` is the layer whose filter a faulty device reverses, and `scaled` the one whose
    filter it makes 2% larger in every other input channel."""

    def __init__(self, design, flipped=None, scaled=None):
        self.design = design
        self.dtype = np.float16 if design.kind == "f16" else np.float32
        random, channels = np.random.default_rng(design.seed), design.channels
        self.input = random.standard_normal((1, channels, design.size, design.size))
        self.input = self.input.astype(self.dtype)
        self.layers = []
        x = self.input.astype(np.float64)
        for at in range(design.depth):
            w = random.standard_normal((channels, channels, 3, 3))
            w -= w.mean((1, 2, 3), keepdims=True) * (design.norm == "none")
            w /= _convolved(x, w).std()
            bias, shift = 0.1 * random.standard_normal((2, channels))
            gain = random.uniform(0.7, 1.3, channels) * (0.4 if self._joins(at) else 1)
            if design.norm == "none":
                w *= gain[:, None, None, None]
            y = _convolved(x, w) + bias[:, None, None]
            statistics = y.mean((0, 2, 3)), y.var((0, 2, 3)) + 0.05
            skip = x if at % 2 == 0 else skip  # noqa: F821
            x = self._calibrated(at, y, gain, shift, skip)
            if at == flipped:
                w = w[..., ::-1, ::-1]
            if at == scaled:
                w[:, ::2] *= 1.02
            parameters = w, bias, gain, shift, *statistics
            self.layers.append([array.astype(self.dtype) for array in parameters])
        scale = np.sqrt(channels) * np.sqrt(np.mean(x.mean((2, 3)) ** 2))
        self.classifier = (random.standard_normal((channels, 10)) / scale).astype(self.dtype)

    def _joins(self, at):
        return self.design.residual and at % 2 == 1

    def _calibrated(self, at, y, gain, shift, skip):
        """Roughly the layer's result, by which the next filter is scaled."""
        if self.design.norm != "none":
            axes = (2, 3) if self.design.norm in ("batch", "instance") else (1, 2, 3)
            y = (y - y.mean(axes, keepdims=True)) / y.std(axes, keepdims=True)
            y = y * gain[:, None, None] + shift[:, None, None]
        y = y + skip if self._joins(at) else y
        if self.design.activation == "swish":
            return y / (1 + np.exp(-y))
        return np.tanh(y) if self.design.activation == "tanh" else np.maximum(y, 0)

    def model(self):
        graph, design = Graph(opset=21), self.design
        x = graph.input(*self.input.shape, dtype=self.dtype)

        def stored(x):
            if design.kind != "qdq":
                return x
            return graph.DequantizeLinear(graph.QuantizeLinear(x, *level), *level)

        level = STEP, ZERO_POINT
        x = graph.QuantizeLinear(x, *level) if design.kind == "integer" else stored(x)
        for at, (w, bias, gain, shift, mean, variance) in enumerate(self.layers):
            skip = x if at % 2 == 0 else skip  # noqa: F821
            if design.kind == "integer":
                x = self._integer_layer(graph, x, w, bias, skip if self._joins(at) else None)
                continue
            if design.kind == "qdq":
                w, scale, bias = _quantized(w, bias)
                w = graph.DequantizeLinear(w, scale, np.uint8(128))
                bias = graph.DequantizeLinear(bias, STEP * scale)
            x = stored(graph.Conv(x, w, bias, pads=[1] * 4))
            if design.norm == "batch":
                x = graph.BatchNormalization(x, gain, shift, mean, variance)
            elif design.norm == "instance":
                x = graph.InstanceNormalization(x, gain, shift)
            elif design.norm == "group":
                x = graph.GroupNormalization(x, gain, shift, num_groups=2)
            elif design.norm == "layer":
                x = graph.LayerNormalization(graph.Transpose(x, perm=[0, 2, 3, 1]), gain, shift)
                x = graph.Transpose(x, perm=[0, 3, 1, 2])
            x = graph.Add(x, skip) if self._joins(at) else x
            if design.activation == "swish":
                x = stored(graph.Mul(x, graph.Sigmoid(x)))
            else:
                x = stored(graph.Tanh(x) if design.activation == "tanh" else graph.Relu(x))
        if design.head != "image":
            x = graph.DequantizeLinear(x, *level) if design.kind == "integer" else x
            x = graph.MatMul(graph.Flatten(graph.GlobalAveragePool(x)), self.classifier)
        return graph.model(graph.Softmax(x) if design.head == "softmax" else x)

    @staticmethod
    def _integer_layer(graph, x, w, bias, skip):
        level = STEP, ZERO_POINT
        w, scale, bias = _quantized(w, bias)
        x = graph.QLinearConv(x, *level, w, scale, np.uint8(128), *level, bias, pads=[1] * 4)
        if skip:
            x = graph.QLinearAdd(x, *level, skip, *level, *level, domain="com.microsoft")
        return graph.Clip(x, ZERO_POINT)

    def in_onnxruntime(self, optimised, every_value=False):
        """The output, or a dict of what each node gives."""
        model, options = self.model(), onnxruntime.SessionOptions()
        if every_value:
            del model.graph.output[:]
            names = [node.output[0] for node in model.graph.node]
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        results = session.run(None, {"input0": self.input})
        return dict(zip(names, results)) if every_value else results[0]

    def in_torch(self, precision=None):
        """Quantised networks run with fake quantisation, as they are trained. With a `precision`,
        "bf16" or "f16", an f32 network runs on tensors of that type."""
        import torch
        from torch.nn import functional

        design = self.design

        def tensor(array):
            dtype = {"bf16": torch.bfloat16, "f16": torch.float16}.get(precision)
            return torch.tensor(array.copy(), dtype=dtype)

        def stored(x):
            if design.kind in ("f32", "f16"):
                return x
            return torch.fake_quantize_per_tensor_affine(x, float(STEP), int(ZERO_POINT), 0, 255)

        x = stored(tensor(self.input))
        for at, (w, bias, *rest) in enumerate(self.layers):
            skip = x if at % 2 == 0 else skip  # noqa: F821
            if design.kind in ("qdq", "integer"):
                w, scale, bias = _quantized(w, bias)
                w, bias = (w - np.float32(128)) * scale, bias.astype(np.float32) * (STEP * scale)
            w, bias, gain, shift, mean, variance = map(tensor, (w, bias, *rest))
            x = stored(functional.conv2d(x, w, bias, padding=1))
            if design.norm == "batch":
                x = functional.batch_norm(x, mean, variance, gain, shift)
            elif design.norm == "instance":
                x = functional.instance_norm(x, weight=gain, bias=shift)
            elif design.norm == "group":
                x = functional.group_norm(x, 2, gain, shift)
            elif design.norm == "layer":
                x = functional.layer_norm(x.permute(0, 2, 3, 1), gain.shape, gain, shift)
                x = x.permute(0, 3, 1, 2)
            x = x + skip if self._joins(at) else x
            activations = {"relu": torch.relu, "swish": functional.silu, "tanh": torch.tanh}
            x = stored(activations[design.activation](x))
        if design.head != "image":
            x = x.mean((2, 3)) @ tensor(self.classifier)
        elif design.kind == "integer":
            x = (torch.round(x / float(STEP)) + int(ZERO_POINT)).to(torch.uint8)
        x = x.softmax(1) if design.head == "softmax" else x
        return (x.float() if precision else x).numpy()


def _convolved(x, w):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return np.tensordot(windows, w, ((1, 4, 5), (1, 2, 3))).transpose(0, 3, 1, 2)


def _quantized(w, bias):
    """Unsigned weights, since ONNX Runtime saturates signed ones on some CPUs."""
    scale = np.float32(np.abs(w).max() / 127)
    levels = (np.rint(w / scale) + 128).astype(np.uint8)
    return levels, scale, np.rint(bias / (STEP * scale)).astype(np.int32)
