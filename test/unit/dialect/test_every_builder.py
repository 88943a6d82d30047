"""Every op has a public builder, which takes arrays and numbers, and gives NumPy's values."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

import convir
from convir import builders as b

X = np.linspace(-2.5, 3, 12, dtype=np.float32).reshape(2, 6)
ROW = np.linspace(0.5, 2, 6, dtype=np.float32)
N = np.arange(-6, 6, dtype=np.int32).reshape(2, 6)
SIGNAL, TAPS = X.reshape(1, 1, 12), np.float32([[[1, 2, 4]]])
IMAGE, PIXEL = X.reshape(1, 1, 2, 6), np.full((1, 1, 1, 1), 2, np.float32)
D1, D2 = {"layout": "NCW", "filter_layout": "OIW"}, {"layout": "NCHW", "filter_layout": "OIHW"}
WINDOWS = sliding_window_view(SIGNAL, 3, axis=2)[:, :, ::2]
SPREAD = np.insert(X.ravel(), range(1, 12), 0)


def fused():
    conv = b.conv(SIGNAL, TAPS, strides=2, **D1)
    shifted = b.add(conv, 1)
    return b.fused([conv, shifted, b.relu(shifted)])


CASES = {
    "add": (lambda: b.add(X, ROW), X + ROW),
    "sub": (lambda: b.sub(1, X), 1 - X),
    "mul": (lambda: b.mul(N, 3), N * 3),
    "div": (lambda: b.div(X, np.float64(4)), X / 4),
    "min": (lambda: b.min(X, 0), np.minimum(X, 0)),
    "max": (lambda: b.max(X.astype("f2"), 0.5), np.maximum(X.astype("f2"), 0.5)),
    "pow": (lambda: b.pow(ROW, 3), ROW**3),
    "and_": (lambda: b.and_(N, 5), N & 5),
    "or_": (lambda: b.or_(N, 5), N | 5),
    "xor": (lambda: b.xor(N, 5), N ^ 5),
    "shift_left": (lambda: b.shift_left(N, 2), N << 2),
    "shift_right": (lambda: b.shift_right(N, 2), N >> 2),
    "shift_right_logical": (lambda: b.shift_right_logical(N, 2), (N.view("u4") >> 2).view("i4")),
    "relu": (lambda: b.relu(X), np.maximum(X, 0)),
    "leaky_relu": (lambda: b.leaky_relu(X, 0.1), np.where(X < 0, X / 10, X)),
    "neg": (lambda: b.neg(X), -X),
    "abs": (lambda: b.abs(N), abs(N)),
    "sigmoid": (lambda: b.sigmoid(X), 1 / (1 + np.exp(-X))),
    **{
        name: (
            lambda name=name: getattr(b, name)(ROW),
            np.float32([*map(getattr(math, name), ROW)]),
        )
        for name in (
            "tanh",
            "exp",
            "expm1",
            "log",
            "log1p",
            "erf",
            "erfc",
            "sqrt",
            "floor",
            "ceil",
            "sin",
            "cos",
        )
    },
    "round_even": (lambda: b.round_even(X), np.rint(X)),
    "clamp": (lambda: b.clamp(X, 0, 1), X.clip(0, 1)),
    "cast": (lambda: b.cast(N * 50, "i8"), (N * 50).clip(-128, 127).astype("i1")),
    "wrap": (lambda: b.wrap(N * 50, "i8"), (N * 50).astype("i1")),
    "compare": (lambda: b.compare(X, 1, "lt"), (X < 1).astype("u1")),
    "select": (lambda: b.select(X > 0, 7, X), np.where(X > 0, 7, X)),
    "batch_norm": (
        lambda: b.batch_norm(X, ROW[:2], 1, 0, ROW[2:4], 0.5, 0),
        X / np.sqrt(ROW[2:4, None] + 0.5) * ROW[:2, None] + 1,
    ),
    "quantize": (
        lambda: b.quantize(X, ROW[:2], 3, axis=0),
        (np.rint(X / ROW[:2, None]) + 3).astype("i1"),
    ),
    "dequantize": (lambda: b.dequantize(N.astype("i1"), 0.5, 2), (N - 2).astype("f4") / 2),
    "rescale": (
        lambda: b.rescale(N, 3 << 28, 30, "i8", output_zero_point=1),
        (np.floor(N * 0.75 + 0.5) + 1).astype("i1"),
    ),
    "reshape": (lambda: b.reshape(X, (3, None)), X.reshape(3, 4)),
    "transpose": (lambda: b.transpose(X, (1, 0)), X.T),
    "broadcast": (lambda: b.broadcast(ROW, (2, None)), np.broadcast_to(ROW, (2, 6))),
    "concat": (lambda: b.concat([X, b.neg(X)], 1), np.hstack([X, -X])),
    "gather": (lambda: b.gather(X, np.array([4, -1]), 1), X[:, [4, -1]]),
    "pad": (
        lambda: b.pad(X, [(0, 1), (2, 3)], value=9),
        np.pad(X, [(0, 1), (2, 3)], constant_values=9),
    ),
    "slice": (lambda: b.slice(X, (1, None), (None, 0), (1, -2)), X[1:, :0:-2]),
    "resize": (lambda: b.resize(X, scales=(2.0, Fraction(3))), X.repeat(2, 0).repeat(3, 1)),
    "reduce": (lambda: b.reduce(N, [1], "max", keep_axes=True), N.max(1, keepdims=True)),
    "mean": (lambda: b.mean(X, [0]), X.mean(0)),
    "argmax": (lambda: b.argmax(abs(X), 1), abs(X).argmax(1).astype("i4")),
    "softmax": (lambda: b.softmax(X, 1), np.exp(X) / np.exp(X).sum(1, keepdims=True)),
    "matmul": (lambda: b.matmul(X, X.T), X @ X.T),
    "conv2d": (lambda: b.conv2d(IMAGE, PIXEL, ROW[:1], **D2), IMAGE * 2 + 0.5),
    "conv2d_transpose": (
        lambda: b.conv2d_transpose(IMAGE, PIXEL, padding=[[0, 0], [1, 2]], **D2),
        IMAGE[..., 1:-2] * 2,
    ),
    "conv": (
        lambda: b.conv(SIGNAL, TAPS, input_dilations=2, reversed=True, result_layout="NWC", **D1),
        np.convolve(SPREAD, TAPS.ravel(), "valid").reshape(1, -1, 1),
    ),
    "conv_transpose": (
        lambda: b.conv_transpose(SIGNAL, TAPS, strides=2, padding=[[1, 0]], **D1),
        np.convolve(SPREAD, TAPS.ravel())[None, None, 1:],
    ),
    **{
        f"{kind}_pool": (
            lambda kind=kind: getattr(b, f"{kind}_pool")(SIGNAL, 3, layout="NCW", strides=2),
            oracle(WINDOWS, 3),
        )
        for kind, oracle in {"max": np.max, "min": np.min, "sum": np.sum, "avg": np.mean}.items()
    },
    "max_pool2d": (lambda: b.max_pool2d(IMAGE, layout="NCHW", kernel=(2, 1)), IMAGE[:, :, 1:]),
    "avg_pool2d": (
        lambda: b.avg_pool2d(IMAGE, layout="NCHW", kernel=(2, 1)),
        IMAGE.mean(2, keepdims=True),
    ),
    "fused": (fused, np.maximum(WINDOWS @ TAPS.ravel() + 1, 0)),
}


@pytest.fixture(scope="module")
def module():
    body = Block()
    with ImplicitBuilder(body):
        results = [make().result for make, _ in CASES.values()]
        func.ReturnOp(*results)
    return ModuleOp([func.FuncOp("main", ([], [one.type for one in results]), Region(body))])


def test_no_op_and_no_builder_is_missing(module):
    assert {op.name for op in b.DIALECT.operations} <= {op.name for op in module.walk()}
    builtins = {"abs", "max", "min", "pow", "slice"}
    assert not builtins & set(b.__all__)
    assert CASES.keys() - builtins == set(b.__all__) - {"DIALECT", "constant"}
    assert all(getattr(b, name).__name__ == name for name in CASES)


def test_the_values_are_numpys(module):
    module.verify()
    assert all(one.first_use for op in module.walk() for one in op.results), "an op was left over"
    outputs = convir.compile(module, engine="interpreter")()
    for output, (name, (_, expected)) in zip(outputs, CASES.items(), strict=True):
        np.testing.assert_allclose(output, expected, 1e-5, 1e-6, err_msg=name, strict=True)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: b.add(X, ROW[:4]), "broadcast"),
        (lambda: b.add(X, np.ones(6)), "element-type"),
        (lambda: b.mul(N, 0.5), "element-type"),
        (lambda: b.add(N.astype("i1"), 128), "element-type"),
        (lambda: b.add(X.astype("f2"), 1e5), "element-type"),
        (lambda: b.exp(N), "element-type"),
        (lambda: b.compare(X, X, "<"), "attribute-value"),
        (lambda: b.batch_norm(X, ROW, ROW, ROW, ROW, 0.1, 0), "broadcast"),
        (lambda: b.concat([], 0), "operand-count"),
        (lambda: b.concat([X, X.T], 0), "operand-shape"),
        (lambda: b.softmax(X, 2), "attribute-range"),
        (lambda: b.reshape(X, (1 << 70,)), "attribute-value"),
        (lambda: b.pad(X, (1, 1)), "attribute-value"),
        (lambda: b.pad(X, [(1, 1)]), "attribute-length"),
        (lambda: b.pad(X, 1, mode="edge", value=1), "attribute-value"),
        (lambda: b.slice(X, [0], [1]), "attribute-length"),
        (lambda: b.slice(X, [0, 0], [1, 1], 0), "attribute-range"),
        (lambda: b.resize(X), "attribute-missing"),
        (lambda: b.resize(X, scales=(1, 0)), "attribute-range"),
        (lambda: b.resize(X, sizes=(4,)), "attribute-length"),
        (lambda: b.conv(SIGNAL, TAPS, dilations=6, **D1), "window-size"),
        (lambda: b.conv_transpose(SIGNAL, 2.0, padding="SAME", **D1), "rank"),
        (lambda: b.conv(IMAGE, TAPS, **D1), "rank"),
        (lambda: b.conv(SIGNAL, TAPS, layout="NCW", filter_layout="OIHW"), "layout"),
        (lambda: b.max_pool(SIGNAL, (2, 2), layout="NCW"), "attribute-length"),
    ],
)
def test_a_refusal_has_a_code_and_leaves_nothing_behind(make, code):
    body = Block()
    with ImplicitBuilder(body), pytest.raises(convir.ShapeError) as raised:
        make()
    assert pickle.loads(pickle.dumps(raised.value)).code == code
    assert not body.ops


@pytest.mark.parametrize("kind", [tuple, list, np.array])
def test_a_chosen_shape_may_be_any_sequence(kind):
    op = b.conv_transpose(SIGNAL, TAPS, strides=2, padding="SAME", shape=kind((1, 1, 23)), **D1)
    assert str(op.result.type) == "tensor<1x1x23xf32>"


def test_what_cannot_be_fused_stays_as_it_is():
    body = Block()
    with ImplicitBuilder(body):
        pool = b.max_pool(SIGNAL, 12, layout="NCW")
        relu, wider = b.relu(pool), b.add(pool, ROW)
        before = list(body.ops)
        for ops in ([], [relu], [relu, pool], [pool, pool], [pool, wider], [before[0]]):
            with pytest.raises(convir.ShapeError, match="fused"):
                b.fused(ops)
    assert list(body.ops) == before and pool.result.uses.get_length() == 2
