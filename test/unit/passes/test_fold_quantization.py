"""QDQ graphs in integers, against ONNX Runtime's plain run of them in floats."""

import random

import numpy as np
import pytest
from support.onnx_models import Graph, random_window_op, run_onnxruntime

import convir
from convir.checking.pass_context import PassContext
from convir.passes.fold_quantization import FoldQuantizationPass
from convir.tools.run.compile import kernel_of
from convir.tools.run.options import Options
from convir.tools.run.program import Program


class Quantised(Graph):
    """With `exact` scales, powers of two, nothing but a `QuantizeLinear` rounds."""

    def __init__(self, seed=0, exact=True):
        super().__init__(opset=21, seed=seed)
        self.exact, self.chance = exact, random.Random(seed)

    def parameters(self, size, each=(), byte=None):
        byte = byte or self.chance.choice([np.int8, np.uint8])
        powers = np.log2(size) + self.random.uniform(-1, 1, each)
        scale = np.float32(2 ** (np.rint(powers) if self.exact else powers))
        usual = np.full(each, self.chance.choice([0, np.iinfo(byte).min]), byte)
        return scale, self.chance.choice([usual, self.values(*each, dtype=byte)])

    def data(self, *shape, parameters=None):
        scale, zero = parameters or self.parameters(0.02)
        return self.DequantizeLinear(self.input(*shape, dtype=zero.dtype), scale, zero), scale

    def weights(self, shape, axis):
        scale, zero = self.parameters(0.004, self.chance.choice([(), (shape[axis],)]))
        levels = self.values(*shape, dtype=zero.dtype)
        if self.chance.random() < 0.3:  # As training leaves them.
            levels = self.QuantizeLinear(np.float32(levels / 256), scale, zero, axis=axis)
        return self.DequantizeLinear(levels, scale, zero, axis=axis), scale

    def bias(self, count, scale):
        steps = self.random.integers(-9000, 9000, count, np.int32)
        scale = np.resize(scale, count) * np.float32(self.chance.choice([1, 1, 2]))
        stored = self.chance.random() < 0.7
        return self.DequantizeLinear(steps, scale, axis=0) if stored else np.float32(steps) * scale

    def ending(self, y):
        for _ in range(self.chance.randint(0, 2)):
            bounds = np.float32([self.chance.uniform(-3, 0), self.chance.uniform(1, 4)])
            y = self.chance.choice([self.Relu, lambda y, own=bounds: self.Clip(y, *own)])(y)
        return self.QuantizeLinear(y, *self.parameters(0.06)) if self.chance.random() < 0.8 else y

    def folded(self, y):
        """Each op's name and result element."""
        module = Program.of(self.model(y)).imported([x.shape for x in self.feeds.values()]).module
        FoldQuantizationPass().apply(PassContext(), module)
        module.verify()
        return [
            f"{op.name.removeprefix('convir.')} {op.results[0].type.element_type}"
            for op in module.walk()
            if op.name.startswith("convir.")
        ]

    def check(self, y, engines=("interpreter",)):
        model, inputs = self.model(y), self.feeds.values()
        (expected,) = run_onnxruntime(model, self.feeds)
        first, *others = (convir.compile(model, engine=engine)(*inputs) for engine in engines)
        for other in others:
            np.testing.assert_array_equal(other, first, strict=True)
        if self.exact:
            np.testing.assert_array_equal(first, expected, strict=True)
        elif expected.dtype.kind == "f":
            np.testing.assert_allclose(first, expected, 1e-5, 1e-5)
        else:
            steps = np.abs(first.astype(int) - expected)
            assert steps.max() <= 1 and steps.sum() <= 1 + steps.size / 1000


def layer(kind, seed):
    graph = Quantised(seed, exact=seed % 2 == 0)
    if kind in ("Gemm", "MatMul"):
        x, scale = graph.data(*((5, 19) if kind == "Gemm" else (2, 3, 19)))
        w, own = graph.weights(*(((7, 19), 0) if kind == "Gemm" else ((19, 7), 1)))
        bias = graph.bias(7, scale * own)
        y = graph.Gemm(x, w, bias, transB=1) if kind == "Gemm" else graph.MatMul(x, w)
        return graph, graph.ending(y if kind == "Gemm" else graph.Add(bias, y))
    (data, filter_, (channels,)), window = random_window_op(graph.chance, kind)
    (x, scale), (w, own) = graph.data(*data), graph.weights(filter_, int(kind != "Conv"))
    bias = graph.bias(channels, scale * own) if seed % 5 else None
    return graph, graph.ending(getattr(graph, kind)(x, w, bias, **window))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["Conv", "ConvTranspose", "Gemm", "MatMul"])
def test_a_layer_is_summed_in_integers(kind, seed):
    graph, y = layer(kind, seed)
    ops = graph.folded(y)
    assert [op.split()[1] for op in ops if op.startswith(("conv", "matmul"))] == ["i32"]
    assert not any("quantize" in op for op in ops)
    graph.check(y, ("interpreter", "native")[: 1 + (seed in (1, 2))])


@pytest.mark.parametrize(("depth", "element"), [(33025, "i32"), (33026, "f32")])
def test_a_sum_that_could_overflow_stays_in_floats(depth, element):
    graph, one = Quantised(), (np.float32(1), np.uint8(0))
    x, _ = graph.data(1, depth, 1, parameters=one)
    graph.feeds["input0"][:] = 255
    w = graph.DequantizeLinear(np.full((1, depth, 1), 255, np.uint8), *one)
    y = graph.Conv(x, w, graph.DequantizeLinear(np.int32([10**9]), one[0]))
    assert f"conv {element}" in graph.folded(y)
    found = convir.compile(graph.model(y))(*graph.feeds.values())
    np.testing.assert_allclose(found, depth * 255**2 + 10**9, 1e-5)


@pytest.mark.parametrize("varying", ["input", "depth", "rows"])
def test_what_does_not_scale_a_whole_output_channel(varying):
    graph = Quantised()
    x, _ = graph.data(4, 4, parameters=graph.parameters(0.02, (4,) * (varying == "input")))
    scale, zero = graph.parameters(0.01, (4,), np.int8)
    levels = graph.values(4, 4, dtype=np.int8)
    y = graph.MatMul(x, graph.DequantizeLinear(levels, scale, zero, axis=int(varying != "depth")))
    y = graph.Add(y, graph.values(4, 1))
    assert ("conv2d i32" in graph.folded(y)) == (varying == "rows")
    graph.check(y)


def test_ops_that_choose_values_run_on_bytes():
    graph, own = Quantised(), (np.float32(0.013), np.int8(-7))
    x, _ = graph.data(1, 3, 6, 6, parameters=own)
    y = graph.MaxPool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2])
    y = graph.Resize(
        graph.Pad(y, np.int64([0, 0, 1, 0, 0, 0, 0, 1])), None, np.float32([1, 1, 2, 2])
    )
    y = graph.Concat(graph.Slice(y, *np.int64([[1, 1], [7, 7], [2, 3]])), x, axis=1)
    y = graph.QuantizeLinear(graph.Flatten(graph.Transpose(y, perm=[0, 2, 3, 1])), *own)
    assert {op.split()[1] for op in graph.folded(y)} == {"i8"}
    graph.check(y, ("interpreter", "native"))


def test_only_the_parts_of_another_scale_are_quantised_again():
    graph, own = Quantised(), (np.float32(0.013), np.uint8(7))
    parts = (graph.data(2, 9, parameters=own)[0], graph.data(2, 30)[0])
    y = graph.QuantizeLinear(graph.Concat(*parts, axis=1), *own)
    assert graph.folded(y) == ["dequantize f32", "quantize ui8", "concat ui8"]
    graph.check(y)


@pytest.mark.parametrize(("scale", "filler"), [(-0.5, 0), (0.5, 0.3)])
def test_a_negative_scale_or_a_pad_between_levels_stays_in_floats(scale, filler):
    graph = Quantised()
    x, _ = graph.data(1, 2, 5, parameters=(np.float32(scale), np.int8(3)))
    y = graph.Pad(x, np.int64([0, 0, 2, 0, 0, 0]), np.float32(filler))
    graph.check(graph.MaxPool(y, kernel_shape=[2]))


def test_a_network_holds_no_floats_between_its_layers():
    """An image is read in its own layout, and two branches meet as bytes."""
    graph, plans = Quantised(), []

    def requantised(y):
        own = graph.parameters(0.1)
        return graph.DequantizeLinear(graph.QuantizeLinear(y, *own), *own)

    def conv(x, depth):
        return requantised(graph.Conv(x, graph.weights((8, depth, 1, 1), 0)[0]))

    x = conv(graph.data(1, 3, 5, 19)[0], 3)
    model = graph.model(conv(requantised(graph.Add(conv(x, 8), conv(x, 8))), 8))
    found = kernel_of(Program.of(model), Options(planned=plans.append))(*graph.feeds.values())
    np.testing.assert_array_equal(found, *run_onnxruntime(model, graph.feeds))
    layers = [each for each in plans[0].launches if each.kernel.NAME == "direct"]
    assert [each.output.element.bits for each in layers[:-1]] == [8, 8, 8]
    assert plans[0].launches[0].kernel.NAME == "stage"


def test_compare_allows_the_other_step_at_an_exact_half():
    graph, zero = Quantised(), np.int8(0)
    x, _ = graph.data(1, 1, 16, 16, parameters=(np.float32(1), zero))
    w = graph.DequantizeLinear(np.int8([[[[1]]], [[[3]]], [[[7]]]]), np.float32(1), zero)
    model = graph.model(graph.QuantizeLinear(graph.Conv(x, w), np.float32(14), zero))
    inputs = list(graph.feeds.values())
    found = convir.compile(model, engine="interpreter")(*inputs)
    assert np.abs(found.astype(int) - run_onnxruntime(model, graph.feeds)[0]).max() == 1
    assert convir.compare(model, inputs, [found])


def test_a_pad_of_minus_zero_keeps_its_sign():
    graph = Quantised()
    y = graph.Pad(graph.data(3)[0], np.int64([1, 0]), np.float32(-0.0))
    found = convir.compile(graph.model(y), engine="interpreter")(*graph.feeds.values())
    assert found.tobytes() == run_onnxruntime(graph.model(y), graph.feeds)[0].tobytes()
