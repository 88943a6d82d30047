"""What JAX differentiates into StableHLO, batch groups in every dialect, and ONNX's `MaxUnpool`."""

import re

import numpy as np
import pytest
from support.fixing import RefusedError, fixed
from support.generic_ops import Raw, declared
from support.onnx_models import assert_close
from support.samples import codes
from support.torch_ops import Tensor, aten_function

import convir


def first_cause(text):
    (fault,) = (fault for op in convir.check(text).ops for fault in op.diagnostics)
    return next((cause.id for cause in fault.causes), None)


@pytest.mark.parametrize(
    ("window", "strides", "padding", "engine"),
    [
        ((1, 3, 2, 1), (1, 2, 1, 1), "SAME", "native"),
        ((1, 1, 2, 3), (1, 1, 3, 2), "VALID", "interpreter"),
        ((2, 2, 1, 2), (1, 1, 1, 2), "SAME", "interpreter"),
    ],
)
def test_the_gradient_of_a_max_pool(window, strides, padding, engine):
    jax = pytest.importorskip("jax")

    def pool(x):
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, window, strides, padding)

    random = np.random.default_rng(0)
    x = random.integers(-2, 3, (2, 7, 6, 5)).astype(np.float32)  # Maxima tie.
    dy = random.random(jax.eval_shape(pool, x).shape, np.float32)
    gradient = jax.jit(lambda x, dy: jax.vjp(pool, x)[1](dy)[0])
    text = gradient.lower(x, dy).as_text()
    assert [(op.op, op.status) for op in convir.check(text).ops] == [
        ("stablehlo.select_and_scatter", "ok")
    ]
    assert_close(convir.compile(text, engine)(x, dy), [np.asarray(gradient(x, dy))])
    assert codes(text.replace("tensor<i1>", "tensor<i8>")) == ["element-type"]
    with pytest.raises(convir.UnsupportedError, match="selects by GE"):
        convir.compile(text.replace("GE", "LE"))


def scatter(source, result="1x8x8x2", initial="tensor<f32>", dialect="stablehlo", **attributes):
    window = Raw("array<i64: 1, 2, 2, 1>")
    attributes = {"window_dimensions": window, "window_strides": window} | attributes
    return declared(
        f"{dialect}.select_and_scatter", ["1x8x8x2", source, initial], attributes, result
    )


def test_rules_of_select_and_scatter():
    assert codes(scatter("1x4x4x2", dialect="mhlo")) == []
    assert codes(scatter("1x4x4x2", initial="2")) == ["rank"]
    assert codes(scatter("tensor<1x4x4x2xi32>")) == ["element-type"]
    assert codes(scatter("1x4x4x3")) == ["result-shape"]
    assert first_cause(scatter("1x4x4x2", "1x4x4x2")) == "type-copied"
    assert fixed(scatter("1x4x4x2", "1x8x9x2"), "attributes") == scatter("1x4x4x2")
    text = scatter("1x4x4x2", window_strides=None)
    assert first_cause(text) == "stride"
    assert "window_strides = array<i64: 1, 2, 2, 1>" in fixed(text, "shape")
    with pytest.raises(RefusedError, match="no attribute"):  # It has no `window_dilations`.
        fixed(scatter("1x5x5x2", window_strides=None), "shape")


@pytest.mark.parametrize("layouts", [("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")])
@pytest.mark.parametrize(("batch", "groups", "taken", "given"), [(2, 4, 1, 1), (4, 2, 3, 2)])
def test_lost_batch_groups(layouts, batch, groups, taken, given):
    jax = pytest.importorskip("jax")
    sizes = {"N": batch, "C": groups * taken, "I": taken, "O": groups * given}
    x = np.zeros([sizes.get(axis, 9) for axis in layouts[0]], np.float32)
    w = np.zeros([sizes.get(axis, 3) for axis in layouts[1]], np.float32)

    def loss(w, x):
        return jax.lax.conv_general_dilated(x, w, (2, 2), "SAME", None, None, layouts, groups).sum()

    right = jax.jit(jax.grad(loss)).lower(w, x).as_text()
    lost = right.replace(f"batch_group_count = {groups}", "batch_group_count = 1")
    for wrong in (
        lost,
        re.sub(r"feature_group_count = 1", f"feature_group_count = {groups}", lost),
    ):
        assert first_cause(wrong) == "groups"
        assert fixed(wrong, "shape") == right


def torch_convolution(groups, result):
    tensors = [Tensor((9, 3, 6, 6)), Tensor((12, 3, 4, 4)), None]
    return aten_function(
        "convolution", [*tensors, [1], [0], [1], False, [0], groups], Tensor(result)
    )


def grouped_linalg(result):
    data, filter_, result = (f"tensor<{s}xf32>" for s in ("9x3x1x6x6", "3x4x3x6x6", result))
    return f"""%y = linalg.conv_2d_ngchw_gfchw ins(%x, %w : {data}, {filter_})
        outs(%o : {result}) -> {result}"""


@pytest.mark.parametrize(
    "text",
    [
        torch_convolution(1, (3, 12, 3, 3)),
        torch_convolution(3, (3, 12, 3, 3)),
        grouped_linalg("3x3x4x1x1"),
        grouped_linalg("9x3x4x1x1"),
        declared("onnx.Conv", ["8x2x6x6", "8x2x4x4"], {}, "1x8x3x3"),
    ],
)
def test_a_dialect_without_batch_groups(text):
    assert first_cause(text) == "groups"
    with pytest.raises(RefusedError, match="no attribute"):
        fixed(text, "shape")


def test_an_ordinary_wrong_batch_is_not_blamed_on_groups():
    assert first_cause(declared("onnx.Conv", ["2x3x8x8", "8x3x3x3"], {}, "1x8x6x6")) is None


@pytest.mark.parametrize(
    ("attributes", "output_shape"),
    [({}, None), ({"strides": [2, 3], "pads": [1, 0, 1, 1]}, None), ({"strides": [2, 2]}, (9, 10))],
)
def test_unpool_has_the_shape_that_onnx_runtime_gives(attributes, output_shape, tmp_path):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    helper, arrays = onnx.helper, {"at": np.zeros((1, 2, 4, 4), np.int64)}
    arrays |= {"shape": np.int64((1, 2, *output_shape))} if output_shape else {}

    def model(result):
        graph = helper.make_graph(
            [
                helper.make_node(
                    "MaxUnpool", ["x", *arrays], ["y"], kernel_shape=[3, 2], **attributes
                )
            ],
            "unpool",
            [helper.make_tensor_value_info("x", 1, (1, 2, 4, 4))],
            [helper.make_tensor_value_info("y", 1, result)],
            [onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()],
        )
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])

    session = runtime.InferenceSession(model(None).SerializeToString())
    shape = session.run(None, {"x": np.zeros((1, 2, 4, 4), np.float32)})[0].shape
    for result, status in ((shape, "ok"), ((*shape[:3], shape[3] + 1), "error")):
        (op,) = convir.check(model(result)).ops
        assert (op.status, op.inferred) == (status, shape)


def test_rules_of_unpool():
    def unpool(indices, result, *further, **attributes):
        operands = ["1x2x4x4", f"tensor<{indices}xi64>", *further]
        return declared("onnx.MaxUnpool", operands, {"kernel_shape": [2, 2]} | attributes, result)

    assert codes(unpool("1x2x4x3", "1x2x5x5")) == ["operand-shape"]
    assert codes(unpool("1x2x4x4", "1x2x9x9", "tensor<4xi64>")) == []
    assert first_cause(unpool("1x2x4x4", "1x2x8x8", "none")) == "stride"
    assert fixed(unpool("1x2x4x4", "1x2x8x8"), "attributes") == unpool("1x2x4x4", "1x2x5x5")
