"""The values of single ONNX ops, against ONNX Runtime."""

import random

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from support.onnx_models import (
    Graph,
    as_mlir,
    assert_close,
    info,
    random_window_op,
    run_onnxruntime,
)

import convir

OWN = {"domain": "com.microsoft"}
F32 = np.float32

needs_bf16 = pytest.mark.skipif(onnx.__version__.startswith("1.17"), reason="it cannot write bf16")


def compare(graph, results, spelling="file", engine="interpreter", tolerance=1e-5):
    model = graph.model(*([results] if isinstance(results, str) else results))
    kernel = convir.compile(model if spelling == "file" else as_mlir(model, spelling), engine)
    assert_close(kernel(*graph.feeds.values()), run_onnxruntime(model, graph.feeds), tolerance)


@pytest.mark.parametrize("op_type", ["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
def test_generated_ops(op_type):
    generator = random.Random(op_type)
    for trial in range(24):
        (data, *weights), attributes = random_window_op(generator, op_type)
        graph = Graph(seed=trial)
        if op_type == "MaxPool":
            attributes |= {"results": 2, "storage_order": trial % 2}
        if op_type == "LpPool":
            attributes["p"] = 1 + trial % 3
        operands = [graph.input(*data), *(graph.values(*shape) for shape in weights)]
        results = getattr(graph, op_type)(*operands, **attributes)
        spelling = ("file", "onnx-mlir", "torch-mlir")[trial % 3]
        compare(graph, results, spelling, "interpreter" if trial % 8 else "native")


@pytest.mark.parametrize("op_type", ["ConvInteger", "QLinearConv"])
def test_generated_integer_convolutions(op_type):
    generator = random.Random(op_type)
    for trial in range(12):
        (data, filter_, bias), attributes = random_window_op(generator, "Conv")
        graph = Graph(seed=trial)
        # On some CPUs ONNX Runtime saturates pairs of products of uint8 and int8.
        dtype = np.int8 if op_type == "QLinearConv" and trial % 2 else np.uint8
        given = graph.input if trial % 3 == 0 else graph.values
        x, w = graph.input(*data, dtype=dtype), graph.values(*filter_, dtype=dtype) // 2
        x_zero, w_zero, y_zero = given(dtype=dtype), dtype(3), given(dtype=dtype)
        if op_type == "ConvInteger":
            result = graph.ConvInteger(x, w, x_zero, w_zero, **attributes)
        else:
            scales = graph.random.uniform(0.5, 1, bias).astype(F32)
            offsets = graph.values(*bias, dtype=np.int16).astype(np.int32)
            operands = [x, F32(0.03), x_zero, w, scales, w_zero, F32(7.3), y_zero, offsets]
            result = graph.QLinearConv(*operands, **attributes)
        compare(graph, result, engine="interpreter" if trial % 5 else "native")


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 1e-3), ("float64", 1e-14)])
def test_other_floats_are_rounded_once(dtype, tolerance):
    def network(element):
        graph = Graph()
        data = graph.input(1, 8, 6, 6, dtype=element)
        filter_, bias = (graph.values(*s, dtype=dtype).astype(element) for s in ((8, 8, 3, 3), [8]))
        results = [op(data, filter_, bias) for op in (graph.Conv, graph.ConvTranspose)]
        results += [op(data, kernel_shape=[3, 3]) for op in (graph.AveragePool, graph.LpPool)]
        return graph.model(*results)

    data = Graph(seed=1).values(1, 8, 6, 6, dtype=dtype)
    exact = ReferenceEvaluator(network("float64")).run(None, {"input0": data.astype("float64")})
    found = convir.compile(network(dtype), "interpreter")(data)
    assert_close(found, [array.astype(dtype) for array in exact], tolerance)


@pytest.mark.skipif(onnx.__version__.startswith("1.17"), reason="its evaluator cannot run this")
@pytest.mark.parametrize("is_constant", [True, False])
def test_a_zero_point_for_each_output_channel(is_constant):
    graph = Graph()
    data, filter_ = graph.input(1, 4, 5, 5, dtype=np.uint8), graph.values(6, 2, 3, 2, dtype=np.int8)
    points = (graph.values if is_constant else graph.input)(6, dtype=np.int8)
    model = graph.model(
        graph.ConvInteger(data, filter_, np.uint8(7), points, group=2, pads=[1, 2, 0, 1])
    )
    expected = ReferenceEvaluator(model).run(None, graph.feeds)
    assert_close(convir.compile(model, "interpreter")(*graph.feeds.values()), expected)


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize(("kernel", "stride", "extra"), [(1, 2, 0), (1, 4, 0), (3, 2, 1)])
def test_transposed_same_where_onnx_runtime_leaves_the_specification(mode, kernel, stride, extra):
    graph = Graph()
    operands = graph.input(1, 2, 3, 4), graph.values(2, 3, kernel, kernel)
    window = {"strides": [stride] * 2, "output_padding": [extra] * 2, "auto_pad": mode}
    model = graph.model(graph.ConvTranspose(*operands, **window))
    expected = ReferenceEvaluator(model).run(None, graph.feeds)
    assert_close(convir.compile(model, "interpreter")(*graph.feeds.values()), expected)


def quantized(graph, data, scale=0.05):
    parameters = (F32(scale), np.uint8(120))
    return graph.QuantizeLinear(data, *parameters), *parameters


def statistics(graph):
    return *(graph.values(4) for _ in range(3)), np.abs(graph.values(4))


def branch(op_type):
    node = helper.make_node(op_type, ["input0"], [op_type])
    return helper.make_graph([node], op_type, [], [info(op_type, None)])


RESULT = (F32(0.0371), np.uint8(100))
UNARY = (
    "Abs Ceil Celu Elu Erf Exp Floor Gelu GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish "
    "Identity LeakyRelu LogSoftmax Mish Neg Reciprocal ReduceL2 ReduceMax Relu Round Selu "
    "Sigmoid Softmax Softplus Softsign Tanh ThresholdedRelu Transpose Dropout ArgMax Flatten"
)

# Each takes a graph and its 2x4x6x6 input. A name may end in the opset.
CASES = {
    "unary": lambda g, x: [getattr(g, name)(x) for name in UNARY.split()],
    "binary": lambda g, x: [
        getattr(g, name)(x, g.values(4, 1, 6))
        for name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Mean", "PRelu", "Less")
    ],
    "powers": lambda g, x: [g.Pow(x, F32(2)), g.Pow(g.Abs(x), F32(0.3)), g.Sqrt(g.Abs(x))],
    "many operands": lambda g, x: [g.Max(x, *g.values(700, 1)), g.Sum(x, *g.values(700, 1))],
    "where": lambda g, x: g.Where(g.Not(g.Greater(x, F32(0))), x, F32(3)),
    "branches": lambda g, x: [
        g.If(
            g.Equal(g.Shape(x, start=3), [n]), then_branch=branch("Neg"), else_branch=branch("Abs")
        )
        for n in (6, 1)
    ],
    "clip": lambda g, x: [g.Clip(x, F32(0), F32(1)), g.Clip(x, None, g.input())],
    "clip 6": lambda g, x: g.Clip(x, min=0.0, max=0.5),
    "casts": lambda g, x: [
        g.Cast(g.Mul(x, F32(9)), to=to) for to in (TensorProto.INT32, TensorProto.BOOL)
    ],
    "batch norm": lambda g, x: g.BatchNormalization(x, *statistics(g), epsilon=0.01),
    "norms": lambda g, x: [
        g.InstanceNormalization(x, g.values(4), g.values(4)),
        g.GroupNormalization(x, g.values(4), g.values(4), num_groups=2),
        g.LayerNormalization(x, g.values(6), g.values(6)),
        g.LRN(x, size=3, alpha=0.5),
    ],
    "softmax 11": lambda g, x: [g.Softmax(x), g.LogSoftmax(x, axis=2)],
    "means": lambda g, x: [g.ReduceMean(x, [-1, -2]), g.ReduceSum(x, [1], keepdims=0)],
    "means 13": lambda g, x: g.ReduceMean(x, axes=[2, 3], keepdims=0),
    "products": lambda g, x: [
        g.Gemm(g.Flatten(x), g.values(5, 144), g.values(5), transB=1, alpha=0.5, beta=2.0),
        g.Gemm(g.Flatten(x), g.values(2, 3), transA=1),
        g.Gemm(g.Flatten(x), g.values(144, 3), None),
        g.MatMul(x, g.values(6, 3)),
        g.MatMul(g.values(6), x),
    ],
    "reshapes": lambda g, x: [
        g.Squeeze(g.Unsqueeze(g.Reshape(x, [0, -1, 3]), [0, -1]), [0]),
        g.Reshape(x, g.Concat(g.Unsqueeze(g.Gather(g.Shape(x), 1), [0]), [-1], axis=0)),
    ],
    "reshapes 11": lambda g, x: g.Squeeze(g.Unsqueeze(x, axes=[1, 2]), axes=[2]),
    "cuts": lambda g, x: [
        g.Slice(x, [1, -1], [2**62, -(2**62)], [1, 3], [2, -2]),
        g.Gather(x, [[3, -1], [0, 0]], axis=1),
        g.Concat(*g.Split(x, [1, 3], axis=1, results=2)[::-1], x, axis=1),
        *g.Split(x, axis=2, num_outputs=3, results=3),
    ],
    "cuts 9": lambda g, x: [g.Slice(x, starts=[1], ends=[3], axes=[2]), *g.Split(x, results=2)],
    "copies": lambda g, x: [
        g.Tile(x, [1, 2, 1, 3]),
        g.Expand(x, [3, 1, 1, 1, 1]),
        g.Add(x, g.ConstantOfShape([6], value=numpy_helper.from_array(np.ones(1, F32)))),
    ],
    "blocks": lambda g, x: [
        g.DepthToSpace(x, blocksize=2),
        g.DepthToSpace(x, blocksize=2, mode="CRD"),
        g.SpaceToDepth(x, blocksize=3),
    ],
    "pads": lambda g, x: [
        *(g.Pad(x, [0, 0, 2, 1, 0, 0, -1, 3], mode=mode) for mode in ("reflect", "edge", "wrap")),
        g.Pad(x, [1, 2], F32(7), [-2]),
        g.Pad(x, [1, 2], g.input(), [1]),
    ],
    "pads 9": lambda g, x: g.Pad(x, pads=[0, 0, 1, 2, 0, 1, 0, 0], value=2.0),
    "resizes": lambda g, x: [
        g.Resize(x, None, *target, mode=mode, coordinate_transformation_mode=rule)
        for mode in ("nearest", "linear", "cubic")
        for rule, target in (
            ("half_pixel", [np.array([1, 1, 2, 0.7], F32)]),
            ("asymmetric", [np.array([1, 1, 1.5, 2], F32)]),
            ("align_corners", [None, [2, 4, 12, 4]]),
        )
    ],
    "inexact scale": lambda g, x: g.Resize(
        g.Tile(x, [1, 1, 5, 1]), None, np.array([1, 1, 0.7, 1], F32)
    ),
    "resizes 10": lambda g, x: g.Resize(x, np.array([1, 1, 0.7, 2.5], F32)),
    "upsample 9": lambda g, x: g.Upsample(x, np.array([1, 1, 2, 3], F32), mode="linear"),
    "upsample 7": lambda g, x: g.Upsample(x, scales=[1.0, 1.0, 2.0, 2.0]),
    "quantisation": lambda g, x: [
        g.DequantizeLinear(*quantized(g, x)),
        g.QuantizeLinear(x, np.abs(g.values(4)), g.values(4, dtype=np.int8)),
        *g.DynamicQuantizeLinear(x, results=3),
    ],
    "integer products": lambda g, x: [
        g.MatMulInteger(quantized(g, x)[0], g.values(6, 3, dtype=np.uint8), np.uint8(9)),
        g.QLinearMatMul(*quantized(g, x), *quantized(g, g.values(6, 3)), *RESULT),
    ],
    "fused": lambda g, x: [
        g.QuickGelu(x, **OWN),
        g.FusedGemm(
            g.Flatten(x), g.values(144, 3), activation="LeakyRelu", activation_alpha=0.1, **OWN
        ),
        g.FusedConv(x, g.values(4, 4, 1, 1), g.values(4), x, activation="Relu", **OWN),
        g.FusedConv(
            x, g.values(2, 4, 3, 3), activation="Clip", activation_params=[0.0, 2.0], **OWN
        ),
    ],
    "qlinear": lambda g, x: [
        g.QLinearAdd(*quantized(g, x), *quantized(g, x, 0.03), *RESULT, **OWN),
        g.QLinearMul(*quantized(g, x), *quantized(g, x, 0.03), *RESULT, **OWN),
        g.QLinearSoftmax(*quantized(g, x), F32(1 / 256), np.uint8(0), opset=13, axis=1, **OWN),
        g.QLinearSigmoid(*quantized(g, x), *RESULT, **OWN),
        g.QLinearLeakyRelu(*quantized(g, x), *RESULT, alpha=0.2, **OWN),
        g.QLinearConcat(*RESULT, *quantized(g, x), *quantized(g, x, 0.03), axis=1, **OWN),
        g.QLinearAveragePool(*quantized(g, x), *RESULT, kernel_shape=[3, 3], **OWN),
        g.QLinearGlobalAveragePool(*quantized(g, x), *RESULT, channels_last=1, **OWN),
        g.NhwcMaxPool(quantized(g, x)[0], kernel_shape=[2, 3], **OWN),
    ],
}


@pytest.mark.parametrize("name", CASES)
def test_ops_around_convolutions(name):
    opset = name.rpartition(" ")[2]
    graph = Graph(int(opset) if opset.isdigit() else 21)
    results = CASES[name](graph, graph.input(2, 4, 6, 6))
    compare(graph, results)


@pytest.mark.parametrize("fmod", [0, 1])
@pytest.mark.parametrize("dtype", [np.float16, pytest.param(bfloat16, marks=needs_bf16), F32])
def test_mod_of_any_constants(dtype, fmod):
    graph = Graph(21)
    dividends, divisors = np.array([[7, -7, np.inf, 3, -4], [-2, 3, 2, 0, np.inf]], dtype)
    model = graph.model(graph.Cast(graph.Mod(dividends, divisors, fmod=fmod), to=TensorProto.FLOAT))
    expected = [1, -1, np.nan, np.nan, -4] if fmod else [-1, 2, np.nan, np.nan, np.inf]
    np.testing.assert_array_equal(convir.compile(model, "interpreter")(), expected)


@needs_bf16
def test_a_range_of_bf16():
    graph = Graph(27)
    steps = graph.Range(*(np.array(number, bfloat16) for number in (1, 8, 2.5)))
    model = graph.model(graph.Cast(steps, to=TensorProto.FLOAT))
    assert convir.compile(model, "interpreter")().tolist() == [1, 3.5, 6]


def test_the_statistics_of_f16_may_pass_its_range():
    graph = Graph(15)
    data, ones = graph.input(1, 2, 4, dtype=np.float16), np.ones(2, F32)
    statistics = np.array([1e5, 0], F32), np.array([1e10, 1e-8], F32)
    model = graph.model(graph.BatchNormalization(data, ones, ones, *statistics, epsilon=1e-9))
    given = graph.feeds["input0"]
    expected = (given - statistics[0][:, None]) / np.sqrt(statistics[1][:, None] + 1e-9) + 1
    np.testing.assert_allclose(convir.compile(model, "interpreter")(given), expected, 1e-3, 1e-3)


@pytest.mark.parametrize("name", ["ReduceL2", "ReduceLogSumExp"])
def test_a_valid_op_that_cannot_run_is_not_blamed(name):
    graph = Graph(18)
    model = graph.model(getattr(graph, name)(graph.input(3, dtype=np.int32)))
    with pytest.raises(convir.UnsupportedError, match="rounds to an integer"):
        convir.compile(model, "interpreter")


def test_a_resize_that_is_too_large_is_refused_at_once():
    graph = Graph(21)
    model = graph.model(graph.Resize(graph.input(1, 7), None, None, np.int64([1, 10**14])))
    with pytest.raises(convir.UnsupportedError, match="would not fit in memory"):
        convir.compile(model, "interpreter")(np.zeros((1, 7), F32))


def test_an_exponent_is_not_rounded_to_its_base():
    graph = Graph(21)
    model = graph.model(graph.Pow(graph.input(1, dtype=np.float16), [2049]))
    assert convir.compile(model, "interpreter")(np.float16([-1])).tolist() == [-1]


def test_dequantisation_multiplies_in_its_result():
    graph = Graph(23)
    data = graph.input(2, dtype=np.int8)
    result = graph.DequantizeLinear(data, np.float16(1001), output_dtype=TensorProto.FLOAT)
    kernel = convir.compile(graph.model(result), "interpreter")
    assert kernel(np.int8([7, 100])).tolist() == [7007, 100100]


def test_a_gemm_of_integers_takes_only_whole_factors():
    def kernel(alpha):
        graph = Graph(21)
        result = graph.Gemm(graph.input(1, 1, dtype=np.int32), np.int32([[4]]), alpha=alpha)
        return convir.compile(graph.model(result), "interpreter")

    assert kernel(2.0)(np.int32([[3]])).tolist() == [[24]]
    with pytest.raises(convir.UnsupportedError, match="fraction"):
        kernel(0.5)


@pytest.mark.parametrize(
    ("add", "reason"),
    [
        (lambda g, x: g.Acos(x), "no importer"),
        (lambda g, x: g.Reshape(x, g.input(1, dtype=np.int64)), "input1 is not constant"),
        (lambda g, x: g.Dropout(x, F32(0.5), True), "training mode"),
        (lambda g, x: g.Resize(x, None, None, [1, 1], antialias=1, mode="linear"), "antialias"),
    ],
)
def test_an_op_that_cannot_run_is_named(add, reason):
    graph = Graph()
    model = graph.model(graph.Relu(add(graph, graph.input(2, 4))))
    with pytest.raises(convir.UnsupportedError, match=f"node 'node0'.*{reason}"):
        convir.compile(model, "interpreter")


@pytest.mark.parametrize(("size", "expected"), [(1, [-2]), (3, [2, 2, 2])])
def test_torch_mlir_prints_the_else_branch_first(size, expected):
    own, count, flag = (f"!torch.vtensor<{of}>" for of in ("[?],f32", "[1],si64", "[1],i1"))
    otherwise, then = (
        f"""{{
        %none = torch.constant.none
        %r = torch.operator "onnx.{name}"(%x) : ({own}) -> {own}
        torch.operator_terminator %r : {own}
      }}"""
        for name in ("Abs", "Neg")
    )
    text = f"""func.func @main(%x: {own}) -> {own} {{
      %one = torch.operator "onnx.Constant"() {{torch.onnx.value = dense<1> : tensor<1xsi64>}}
        : () -> {count}
      %size = torch.operator "onnx.Shape"(%x) : ({own}) -> {count}
      %single = torch.operator "onnx.Equal"(%size, %one) : ({count}, {count}) -> {flag}
      %y = torch.operator "onnx.If"(%single) : ({flag}) -> {own} {otherwise}, {then}
      return %y : {own}
    }}"""
    assert convir.compile(text, "interpreter")(np.full(size, 2, F32)).tolist() == expected


@pytest.mark.parametrize("source", ["input", "unknown size", "constant"])
def test_backward_slices(source):
    graph = Graph(21)
    data = graph.input(5, declared=["n" if source == "unknown size" else 5])
    data = graph.values(5) if source == "constant" else data
    bounds = (-99, -6, -5, -1, 0, 4, 9)
    cuts = [
        ([start], [end], [0], [step]) for start in bounds for end in bounds for step in (-1, -2)
    ]
    compare(graph, [graph.Slice(data, *cut) for cut in cuts])


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
def test_same_never_pads_by_less_than_nothing(mode):
    """With a stride longer than the window, ONNX Runtime skips cells at the start."""
    graph = Graph()
    filter_ = np.ones((1, 1, 1), F32)
    model = graph.model(graph.Conv(graph.input(1, 1, 8), filter_, strides=[4], auto_pad=mode))
    assert convir.compile(model, "interpreter")(np.arange(8, dtype=F32)[None, None]).tolist() == [
        [[0, 4]]
    ]
