"""The graph passes keep a network's values, and leave the ops that they promise."""

import gc
import tracemalloc
from itertools import product

import numpy as np
import pytest
from support.graphs import interpreted, module_of, op_names, sample
from xdsl.context import Context
from xdsl.passes import PassPipeline
from xdsl.pattern_rewriter import RewritePattern

from convir import Padding
from convir.dialect import builders as build
from convir.dialect.rewriting import rewrite
from convir.passes.floor_gates import FloorGatesPass
from convir.passes.fold_batch_norm import FoldBatchNormPass
from convir.passes.fold_gate import FoldGatePass
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout
from convir.shapes.ops.resize import Resize
from convir.tools.run.compile import PIPELINES

IMAGE = sample((2, 4, 6, 5))
NCHW, NCW = Layout.parse("NCHW"), Layout.parse("NCW")


def constant(*shape, seed=1, dtype=np.float32):
    return build.constant(sample(shape, dtype, seed))


def conv(x, inputs=4, outputs=4, **options):
    options = {"layout": "NCHW", "filter_layout": "OIHW", "padding": "SAME", **options}
    return build.conv2d(x, constant(outputs, inputs, 3, 2), constant(outputs), **options)


def pool(kind, x, low=0, count_padding=False):
    windows = (Window(2, 1, low, 0), Window())
    shape = Conv(None, None, None, NCHW, None, NCHW, windows, kernel=(2, 2))
    return build.pool(kind, x, shape, count_padding)


def batch_norm(x, channels=4, axis=1):
    variance = build.constant(np.abs(sample((channels,))))
    moments = (constant(channels, seed=seed) for seed in (2, 3, 4))
    return build.batch_norm(x, *moments, variance, 1e-3, axis)


def evaluate(module, arrays):
    types = module.body.block.first_op.function_type.outputs
    dtype = np.float32 if arrays[0].dtype.kind == "f" else np.int32
    outputs = [np.empty(type_.get_shape(), dtype) for type_ in types]
    interpreted(module)(arrays, outputs)
    return outputs


def simplify(module):
    """The native engine's passes, but for the last, which fuses."""
    for pass_ in PIPELINES["native"][:-1]:
        pass_.apply(Context(), module)


def simplified(body, *arrays):
    """The ops that remain, after checking the values against the untouched module's."""
    arrays = arrays or (IMAGE,)
    module = module_of(body, arrays)
    simplify(module)
    module.verify()
    names = op_names(module)
    for actual, expected in zip(
        evaluate(module, arrays), evaluate(module_of(body, arrays), arrays)
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-5 * np.abs(expected).max())
    return names


def test_dequantised_and_transposed_weights_fold():
    def body(x):
        stored, zero = constant(2, 3, 4, 4, dtype=np.int8), constant(4, dtype=np.int8)
        weights = build.transpose(build.dequantize(stored, constant(4), zero, 2), (3, 2, 1, 0))
        return build.conv2d(x, weights, layout="NCHW", filter_layout="OIHW")

    assert simplified(body) == ["conv2d"]


def test_splats_fold():
    def body(x):
        twos = build.constant(np.broadcast_to(np.float32(2), (5, 6)))
        return build.mul(
            x, build.sqrt(build.transpose(build.reshape(build.exp(twos), (5, 6)), (1, 0)))
        )

    assert simplified(body) == ["mul"]


def test_a_broadcast_before_an_elementwise_op_is_dropped():
    def body(x, bias):
        return build.add(x, build.broadcast(bias, IMAGE.shape))

    assert simplified(body, IMAGE, sample((5,))) == ["add"]


def test_a_huge_broadcast_is_not_written_out():
    module = module_of(lambda x: build.broadcast(constant(4), (1 << 40, 4)), [IMAGE])
    simplify(module)
    assert op_names(module) == ["broadcast"]


def test_batch_norm_folds_into_the_filter():
    assert simplified(lambda x: batch_norm(conv(x, 2, groups=2))) == ["conv2d"]


@pytest.mark.parametrize("groups", [1, 2])
def test_batch_norm_folds_into_a_transposed_filter(groups):
    def body(x):
        options = {"layout": "NCHW", "filter_layout": "HOWI", "strides": 2, "groups": groups}
        return batch_norm(build.conv2d_transpose(x, constant(2, 3, 3, 4), **options), 3 * groups)

    assert simplified(body) == ["conv2d_transpose"]


def test_batch_norm_stays_out_of_the_filter_where_it_must():
    def shared(x):
        y = conv(x)
        return [batch_norm(y), y]

    assert simplified(shared) == ["conv2d", "mul", "add"]
    assert simplified(lambda x: batch_norm(conv(x), 6, axis=2)) == ["conv2d", "mul", "add"]


def test_a_plain_scale_is_not_folded():
    assert simplified(lambda x: build.mul(conv(x), constant(4, 1, 1))) == ["conv2d", "mul"]


def padded(x, **options):
    return build.pad(x, (0, 0, 1, 0), (0, 0, 2, 1), **options)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda x: conv(padded(x), strides=2), ["conv2d"]),
        (lambda x: conv(padded(x), padding=Padding(left=2)), ["conv2d"]),
        (lambda x: conv(padded(x, value=1)), ["pad", "conv2d"]),
        (lambda x: conv(padded(x, mode="edge")), ["pad", "conv2d"]),
        (lambda x: conv(build.pad(x, (0, 1, 1, 0), (0, 0, 0, 0)), 5), ["pad", "conv2d"]),
        (lambda x: pool("max", build.pad(x, (0, 0, 1, 1), (0,) * 4, value=-np.inf)), ["max_pool"]),
        (lambda x: pool("max", padded(x)), ["pad", "max_pool"]),
        (lambda x: pool("avg", padded(x)), ["avg_pool"]),
        (lambda x: pool("avg", padded(x), low=1), ["pad", "avg_pool"]),
    ],
)
def test_pad_folds_only_where_it_holds_the_ops_own_padding(body, expected):
    assert simplified(body) == expected


@pytest.mark.parametrize(("value", "expected"), [(7, ["conv2d"]), (0, ["pad", "conv2d"])])
def test_integer_padding_is_the_zero_point(value, expected):
    def body(x):
        options = {"layout": "NCHW", "filter_layout": "OIHW", "input_zero_point": 7}
        return build.conv2d(padded(x, value=value), constant(2, 4, 3, 3, dtype=np.int8), **options)

    assert simplified(body, sample(IMAGE.shape, np.int8)) == expected


def test_a_product_with_one_matrix_becomes_a_convolution():
    assert simplified(lambda x: build.matmul(x, constant(5, 3))) == ["reshape", "conv2d", "reshape"]
    assert simplified(lambda x: build.matmul(x, constant(4, 5, 3))) == ["matmul"]


def test_transposes_remain_only_at_the_ends():
    def body(x):
        stem = build.relu(conv(x))
        block = build.add(build.leaky_relu(conv(stem), constant(4, 1, 1)), stem)
        gate = build.sigmoid(build.reduce("mean", block, (2, 3), keep_axes=True))
        small = pool("max", build.mul(build.add(block, constant(5)), gate))
        large = build.resize(small, Resize("linear", (-1, -1, 6, 5)))
        joined = padded(build.concat([large, stem], 1), mode="reflect")
        cut = build.slice(joined, np.s_[:, 1:6, ::2, ::-1])
        return build.softmax(conv(cut, 5), 1)

    names = simplified(body)
    assert [at for at, name in enumerate(names) if name == "transpose"] == [len(names) - 1]


def test_a_classifier_needs_no_transpose_at_its_end():
    names = simplified(lambda x: build.reduce("mean", conv(conv(x)), (2, 3)))
    assert "transpose" not in names


def test_an_input_of_many_channels_is_transposed_once():
    names = simplified(lambda x: conv(conv(x, inputs=5)), sample((1, 5, 6, 6)))
    assert names == ["transpose", "conv2d", "conv2d", "transpose"]


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_a_transposed_layer_reads_few_channels_in_place(dtype):
    def body(x):
        options = {"layout": "NCHW", "filter_layout": "OIHW"}
        y = build.conv2d_transpose(x, constant(2, 2, 3, 3, dtype=dtype), strides=2, **options)
        y = build.cast(y, "f32" if dtype == np.float32 else "i8")
        return build.conv2d(y, constant(2, 2, 1, 1, dtype=dtype), **options)

    assert simplified(body, sample((1, 2, 4, 4), dtype)).count("transpose") == 1


def test_a_channels_last_network_exported_with_transposes_loses_them():
    def body(x):
        return build.transpose(conv(conv(build.transpose(x, (0, 3, 1, 2)), 5)), (0, 2, 3, 1))

    assert simplified(body) == ["conv2d", "conv2d"]


def test_a_lone_convolution_keeps_its_layout():
    assert simplified(lambda x: build.relu(conv(x))) == ["conv2d", "relu"]


def test_an_op_between_two_orders_of_axes_moves_once():
    """In three axes the way to channels-last is also the way back."""
    line = Conv(None, None, None, NCW, Layout.parse("OIW"), NCW, (Window(),))

    def body(x):
        first = build.from_conv(line, x, constant(4, 4, 1))
        second = build.from_conv(line, first, constant(4, 4, 1))
        return build.add(first, build.transpose(second, (0, 2, 1)))

    assert simplified(body, sample((1, 4, 4))).count("add") == 1


def test_replaced_weights_are_freed_before_the_next_are_made():
    def body(x):
        for _ in range(20):
            x = batch_norm(conv(x, 128, 128), 128)
        return x

    gc.disable()
    tracemalloc.start()
    try:
        module = module_of(body, [sample((1, 128, 4, 4))])
        weights = tracemalloc.get_traced_memory()[0]
        FoldBatchNormPass().apply(Context(), module)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert op_names(module) == ["conv2d"] * 20
    assert peak < 1.4 * weights


def test_an_error_in_a_pattern_does_not_carry_the_module():
    class Refuse(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            raise MemoryError

    with pytest.raises(MemoryError) as caught:
        rewrite(module_of(conv, [IMAGE]), [Refuse()])
    assert not hasattr(caught.value, "__notes__")


@pytest.mark.parametrize("shape", [(6, 4), (2, 3, 4), (1, 2, 1, 3, 4), (1, 4)])
def test_a_linear_layer_is_followed_by_its_elementwise_ops(shape):
    def body(x):
        y = build.add(build.matmul(build.reshape(x, (None, 4)), constant(4, 4)), constant(1, 4))
        y = build.reshape(y, shape)
        y = build.add(build.mul(y, build.tanh(y)), x)
        return build.sub(y, build.reduce("max", y, [len(shape) - 1], keep_axes=True))

    names = [name for name in simplified(body, sample(shape)) if name not in ("reduce", "sub")]
    assert [name for name in names if name != "reshape"] == ["conv2d", "add", "tanh", "mul", "add"]
    module = module_of(body, [sample(shape)])
    PassPipeline(PIPELINES["native"]).apply(Context(), module)
    (fused,) = (op for op in module.walk() if op.name == "convir.fused")
    assert len(fused.epilogue) == 4


@pytest.mark.parametrize(("layout", "gate"), [("NCHW", (3, 1, 1)), ("NHWC", (1, 1, 1, 3))])
def test_a_gate_moves_to_the_filter(layout, gate):
    def body(x, gate):
        weights = constant(1, 1, 3, 3)
        return build.conv2d(build.mul(x, gate), weights, layout=layout, filter_layout="HWIO")

    arrays = [
        sample([3 if label == "C" else 1 + 7 * (label != "N") for label in layout]),
        sample(gate),
    ]
    FoldGatePass().apply(Context(), module := module_of(body, arrays))
    assert op_names(module) == ["reshape", "mul", "conv2d"]
    expected = evaluate(module_of(body, arrays), arrays)
    np.testing.assert_allclose(evaluate(module, arrays), expected, atol=1e-5)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("bias", [0, 1e-6])
def test_gates_are_floored_only_where_no_result_shows_it(gated, bias):
    def body(x, other):
        data = build.relu(other) if gated else x
        logit = build.add(x, build.mul(_mean(data), build.scalar(0, x))) if gated else x
        scaled = build.mul(data, build.sigmoid(logit))
        weights = build.constant(np.ones((1, 1, 1, 1), "f")), build.constant(np.float32([bias]))
        return build.conv2d(scaled, *weights, layout="NCHW", filter_layout="OIHW")

    x = np.float32([-1e30, -200, -80, -50, -41, -39, -1, 50, np.nan]).reshape(1, 1, -1, 1)
    arrays = [x, np.abs(sample((1, 1, 9, 4)))]
    FloorGatesPass().apply(Context(), module := module_of(body, arrays))
    assert (("select" if gated else "clamp") in op_names(module)) == bool(bias)
    actual = np.reshape(evaluate(module, arrays), (1, 1, 9, -1))
    power = np.exp(x.astype(float))
    np.testing.assert_allclose(actual, arrays[gated] * power / (1 + power) + bias, 1e-5, 1e-45)


_ACTIVATIONS = {
    "relu": build.relu,
    "silu": lambda x: build.mul(x, build.sigmoid(x)),
    "none": lambda x: x,
}


def _mean(x):
    return build.reduce("mean", x, [3], keep_axes=True)


def _average(x, kernel, dilation=1):
    windows = (Window(), Window(8, dilation))
    return build.pool(
        "avg", x, Conv(None, None, None, NCHW, None, NCHW, windows, kernel=(1, kernel))
    )


@pytest.mark.parametrize(
    ("activation", "squeeze", "closes"),
    [
        ("relu", _mean, True),
        ("silu", _mean, True),
        ("relu", lambda x: build.reshape(build.reduce("mean", x, [3]), (1, 1, None, 1)), True),
        ("silu", lambda x: _average(x, 4), True),
        ("none", _mean, False),
        ("relu", lambda x: _average(x, 3), False),
        ("relu", lambda x: _average(x, 2, dilation=2), False),
        ("relu", lambda x: build.reduce("min", x, [3], keep_axes=True), False),
    ],
)
def test_a_gate_stays_open_for_a_value_that_would_show(activation, squeeze, closes):
    def body(x, logit):
        data = _ACTIVATIONS[activation](x)
        logit = build.add(logit, build.minimum(squeeze(data), build.scalar(-1, x)))
        weights = build.constant(np.ones((1, 1, 1, 1), "f")), build.constant(np.float32([1e-6]))
        gated = build.mul(data, build.sigmoid(logit))
        return build.conv2d(gated, *weights, layout="NCHW", filter_layout="OIHW")

    pairs = product([1e3, 1e10, 1e20, 1e30, 3e38, np.inf], [-85, -70, -55, -41, -30, 0])
    large, logit = np.float32([*pairs]).T.reshape(2, 1, 1, -1, 1)
    x = np.concatenate([0 * logit, 0 * logit, -np.minimum(large, 3e38), large], axis=3)
    FloorGatesPass().apply(Context(), module := module_of(body, [x, logit]))
    assert ("select" in op_names(module)) == closes
    data = x if activation == "none" else np.maximum(x, 0)
    expected = data / (1 + np.exp(1 - logit.astype(float))) + 1e-6
    np.testing.assert_allclose(np.reshape(evaluate(module, [x, logit]), x.shape), expected, 1e-5)


def test_a_gate_closes_just_before_its_largest_product_would_show():
    """One value holds the whole sum, so it is as far above the mean as any can be."""

    def body(x, logit):
        data = build.relu(x)
        mean = _mean(data)
        return [build.sigmoid(build.mul(data, build.sigmoid(logit))), mean]

    logit, x = np.float32([-60, -52, -50, -45]).reshape(1, 1, 4, 1), np.zeros((1, 1, 4, 1000), "f")
    x[..., 0] = 2e6
    FloorGatesPass().apply(Context(), module := module_of(body, [x, logit]))
    *_, last = (op for op in module.walk() if op.name == "convir.sigmoid")
    last.result.replace_all_uses_with(last.operands[0])
    products, _ = evaluate(module, [x, logit])
    exact = x * np.exp(np.float64(logit))
    np.testing.assert_allclose(products, np.where(exact < 2e-16, 0, exact), 1e-5)


def _weighted(x, weight, bias=None):
    bias = None if bias is None else build.constant(np.float32([bias]))
    weights = build.constant(np.full((1, 4, 1, 1), weight, np.float32))
    return build.conv2d(x, weights, bias, layout="NCHW", filter_layout="OIHW")


@pytest.mark.parametrize(
    ("after", "floored"),
    [
        (lambda y, _: _weighted(y, 1e3, 0.5), True),
        (lambda y, _: _weighted(y, 1e9, 1e-6), False),
        (lambda y, z: _weighted(build.mul(y, z), 1, 0.5), False),
        (lambda y, z: _weighted(build.mul(y, build.sigmoid(z)), 1, 0.5), True),
        (lambda y, _: _weighted(build.mul(y, build.constant(np.float32([1e12]))), 1, 0.5), False),
        (lambda y, z: build.mul(z, build.sigmoid(_weighted(y, 1))), True),
        (lambda y, z: build.mul(z, build.sigmoid(_weighted(y, 1e14))), False),
    ],
)
def test_a_silu_is_not_floored_where_the_change_could_be_scaled_up(after, floored):
    def body(x, z):
        return after(build.mul(x, build.sigmoid(x)), z)

    arrays = [np.full((1, 4, 2, 2), value, np.float32) for value in (-60, 1e16)]
    FloorGatesPass().apply(Context(), module := module_of(body, arrays))
    assert ("clamp" in op_names(module)) == floored
    expected = evaluate(module_of(body, arrays), arrays)
    np.testing.assert_allclose(evaluate(module, arrays), expected, 1e-7)
