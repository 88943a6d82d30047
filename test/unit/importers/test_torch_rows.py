"""The values of the torch ops that networks and their training steps have, against PyTorch."""

# ruff: noqa: E501

from math import inf, nan

import numpy as np
import pytest
from support.torch_ops import Tensor, aten_function, call_torch

import convir

ELEMENTS = {"bool": "i1", "uint8": "ui8", "int32": "si32", "int64": "si64"}
ELEMENTS |= {"float16": "f16", "float32": "f32", "float64": "f64"}
_RANDOM = np.random.default_rng(0)


def floats(*shape):
    return _RANDOM.normal(0, 2, shape).astype(np.float32)


X, Y, IMAGE, C = floats(2, 4, 3), floats(2, 4, 3), floats(1, 2, 5, 7), floats(4)
EDGES = np.float32([-inf, -30, -3, -2.5, -0.5, 0, 0.1, 0.5, 1, 1.5, 3, 30, inf, nan])
FINITE, TIES = EDGES[1:-2], np.float32([[1, 3, 3, 0, 0], [2, nan, 2, -inf, 5]])
INTEGERS, MASK, ONE = np.int32([-(2**31), -7, -1, 0, 5, 6]), X > 0, np.array(1.5, np.float32)
PLACES, CLASSES = _RANDOM.integers(0, 4, (2, 5, 3)), np.int64([[0, 3, 1], [2, 2, -100]])
ROWS, COLUMNS = np.int64([[0], [-1], [0]]), np.int64([1, 2])
DEVICE, SHARES = [None] * 3, np.float32([0, 0.2, 0.7, 1])

# fmt: off
CALLS = {
    "absolute alias ceil exp2 floor frac isfinite isinf isnan lift_fresh_copy log10 log2 "
    "log_sigmoid logical_not round selu square trunc": [[EDGES]],
    "atan cos cosh mish sgn sign sin sinh tan": [[FINITE]],
    "atan2": [[X, Y[0]]],
    "erfinv": [[np.tanh(X)]],
    "cos sin log2": [[abs(X).astype(np.float64)], [PLACES]],
    "bitwise_not floor square trunc": [[INTEGERS]],
    "all any bitwise_not": [[MASK]],
    "celu hardshrink softshrink clamp_max clamp_min": [[EDGES, 0.5]],
    "elu": [[EDGES, 0.5, 2, 3]],
    "softplus threshold": [[EDGES, 0.5, 1]],
    "nan_to_num": [[EDGES, 1.0, None, -5.0]],
    "eq.Scalar ge.Scalar gt.Scalar le.Scalar lt.Scalar ne.Scalar": [[EDGES, 0.1], [INTEGERS, 5.5]],
    "pow.Tensor_Scalar": [[FINITE, n] for n in (2, 3, 0.5, -0.5, -1, 0, 4, 1.5)],
    "pow.Scalar": [[2, X]],
    "floor_divide.Scalar fmod.Scalar remainder.Scalar": [[FINITE, 0.1], [INTEGERS, -3]],
    "div.Scalar_mode": [[own, n, mode] for own, n in ((FINITE, -0.1), (INTEGERS, 4)) for mode in ("floor", "trunc")],
    "lt.Tensor max.other pow.Tensor_Tensor clamp_min.Tensor type_as": [[X, Y[0]]],
    "logical_and logical_or logical_xor": [[INTEGERS, INTEGERS[::-1]]],
    "__and__.Tensor bitwise_or.Tensor bitwise_xor.Tensor": [[MASK, MASK[0]]],
    "rsub.Scalar": [[X, 1, 2]],
    "addcdiv addcmul": [[X, Y, Y[0], 0.5]],
    "clamp.Tensor": [[X, None, Y], [X, Y, Y[0]]],
    "lerp.Scalar": [[X, Y, 0.3]],
    "where.self": [[MASK, X, ONE]],
    "where.ScalarSelf": [[MASK, 0, X]],
    "masked_fill.Scalar": [[X, MASK[0], -inf]],
    "prelu": [[X, C], [X, C[:1]]],
    "glu": [[X, 1]],
    "log_softmax.int softmax.int": [[X, 1, None], [ONE, 0, None]],
    "_safe_softmax": [[np.float32([[-inf, -inf], [-inf, 1]]), -1, None]],
    "scaled_dot_product_attention": [[X, Y, X, mask, 0.0, False, None, False] for mask in (None, C, C > 0)],
    "fake_quantize_per_tensor_affine": [[X, 0.1, 3, -8, 7]],
    "fake_quantize_per_channel_affine": [[X, abs(C), np.int32([0, 1, 2, 3]), 1, 0, 5]],
    "alpha_dropout feature_dropout native_dropout": [[X, 0.5, False]],
    # Making tensors.
    "arange.start_step": [[5, -2, -3, None, *DEVICE], [0.5, 2, 0.3, None, *DEVICE]],
    "full": [[[2, 3], 7, dtype, *DEVICE] for dtype in (None, 6, 11)],
    "linspace": [[-1, 2.5, n, None, *DEVICE] for n in (1, 6)],
    "eye": [[3, None, *DEVICE]],
    "eye.m": [[2, 3, 4, *DEVICE]],
    "one_hot": [[PLACES, 5]],
    "ones zeros": [[[2], None, *DEVICE]],
    "new_full": [[X, [2], -inf, None, *DEVICE]],
    "ones_like zeros_like": [[INTEGERS, None, *DEVICE, None]],
    "scalar_tensor": [[-inf, 6, *DEVICE]],
    "_to_copy": [[X, dtype, *DEVICE, False, None] for dtype in (4, 11)],
    "copy": [[X, INTEGERS[3:], False]],
    "fill.Scalar": [[X, 2]],
    # Along axes.
    "max min": [[X], [INTEGERS]],
    "prod sum": [[X, None], [MASK, None]],
    "amax amin logsumexp": [[X, [0, -1], True]],
    "any.dims": [[MASK, [0, 2], False], [MASK, [], False]],
    "max.dim min.dim argmax argmin": [[TIES, 1, False], [INTEGERS, 0, True]],
    "argmax": [[X, None, False]],
    "std.correction var.correction var_mean.correction": [[X, [1], n, True] for n in (None, 0)],
    "var.dim": [[X, [0, 2], False, False]],
    "linalg_vector_norm": [[X, order, [1], True, None] for order in (0, 1, 2, 3, inf)],
    "cosine_similarity": [[X, Y[0, :1], 1, 1e-8], [X, Y, -1, 3.0]],
    "einsum": [["bcw,bdw->bdc", [X, Y[:, :2]], None]],
    "cumsum": [[X, 1, None], [MASK, -1, None]],
    "sort": [[X, 1, True], [TIES, -1, False]],
    "topk": [[X, 2, 1, largest, True] for largest in (True, False)],
    # Norms.
    "native_batch_norm _native_batch_norm_legit_functional": [[X, C, None, C, abs(C), True, 0.3, 0.1]],
    "_native_batch_norm_legit.no_stats": [[X, None, C, True, 0.1, 0.1]],
    "batch_norm instance_norm": [[X, C, -C, C, abs(C), own, 0.1, 0.1, False] for own in (False, True)],
    "group_norm": [[X, 2, C, -C, 0.1, False]],
    "native_group_norm": [[X, C, None, 2, 4, 3, 2, 0.1]],
    "native_layer_norm": [[X, [4, 3], Y[0], Y[1], 0.1]],
    "layer_norm": [[(X * 99).astype(np.float16), [3], None, None, 0.1, False]],
    "rms_norm": [[X, [3], C[:3], None]],
    "_weight_norm _weight_norm_interface": [[X, Y[:, :1, :1], 0], [X, Y[:1, :1], 2]],
    # Moving cells.
    "expand": [[X[:, :1], [2, -1, 5, 3], False]],
    "repeat tile": [[X, [2, 1, 2, 1]]],
    "stack": [[[X, MASK], -1]],
    "select.int": [[X, 1, -1]],
    "index_select": [[X, 1, COLUMNS]],
    "narrow": [[X, 1, -3, 2]],
    "unflatten.int": [[X, 1, [2, -1]]],
    "movedim.int": [[X, 0, -1]],
    "flip": [[X, [0, -1]]],
    "roll": [[X, [1, -5], [1, 2]], [X, [5], []]],
    "channel_shuffle": [[X, 2]],
    "pixel_shuffle": [[floats(8, 2, 3), 2]],
    "pixel_unshuffle": [[floats(1, 2, 4, 6), 2]],
    "pad": [[IMAGE, [2, 1, 0, 3], mode, None] for mode in ("constant", "reflect", "replicate", "circular")],
    "reflection_pad2d replication_pad2d": [[IMAGE, [-1, 2, 3, -1]]],
    "as_strided": [[floats(2, 3, 1, 1), [2, 3, 1, 1], [3, 1, 3, 3], None]],
    "im2col": [[IMAGE, [2, 3], [2, 1], [1, 0], [1, 2]]],
    "col2im": [[floats(1, 12, 15), [5, 8], [2, 3], [2, 1], [1, 0], [1, 2]]],
    "unfold": [[IMAGE, 2, 2, 2], [IMAGE, -1, 7, 1]],
    "repeat_interleave.self_int": [[X, 2, axis, None] for axis in (-2, None)],
    "tril triu": [[X, -1], [X, 1]],
    "embedding": [[X[0], PLACES, -1, False, False]],
    "gather": [[X, 1, PLACES[:1], False]],
    "index.Tensor": [[X, [None, ROWS, COLUMNS]], [X, [ROWS, None, COLUMNS]], [X, [None, ROWS]]],
    "index_put": [[X, [None, ROWS, COLUMNS], floats(3, 2), True], [X, [ROWS[1:], None, COLUMNS], C, False]],
    "scatter_add": [[X, 1, PLACES, floats(2, 6, 3)]],
    "scatter.value": [[X, 1, PLACES, -1]],
    "slice_scatter": [[X, Y[:, :2], 1, -3, 99, 2]],
    "select_scatter": [[X, Y[:, 0], 1, -1]],
    "max_unpool2d": [[floats(1, 1, 2, 2), np.int64([[[[0, 3], [9, 15]]]]), [4, 4]]],
    # Resizing.
    "upsample_nearest2d.vec _upsample_nearest_exact2d.vec": [[IMAGE, [3, 23], None], [IMAGE, None, [2.0, 1.7]]],
    "upsample_nearest1d": [[floats(1, 1, 26), [22], None], [X, [4], 1.6]],
    "upsample_bilinear2d.vec upsample_bicubic2d.vec _upsample_bilinear2d_aa.vec _upsample_bicubic2d_aa.vec": [
        [IMAGE, [2, 9], False, None], [IMAGE, [1, 9], True, None], [IMAGE, None, False, [1.5, 0.5]],
    ],
    "upsample_linear1d": [[X, [3], False, 1.2]],
    "upsample_trilinear3d.vec": [[X[None, None], None, False, [2.0, 1.0, 1.5]]],
    "affine_grid_generator": [[X[:, :2], [2, 1, 3, 4], False], [X[:, :2], [2, 1, 1, 4], True], [floats(1, 3, 4), [1, 1, 2, 3, 4], True]],
    "grid_sampler_2d": [[IMAGE, floats(1, 3, 4, 2) / 2, *own] for own in ((0, 0, False), (0, 1, True), (1, 0, True), (0, 2, False), (1, 2, True))],
    # Losses and gradients.
    "l1_loss mse_loss": [[X, Y, reduction] for reduction in range(3)],
    "huber_loss smooth_l1_loss": [[X, Y, 0, 2.0], [X, Y, 1, 0.5]],
    "huber_loss_backward smooth_l1_loss_backward": [[Y, X, Y, 0, 2.0], [ONE, X, Y, 1, 0.5]],
    "binary_cross_entropy": [[SHARES, SHARES[::-1], None, 0], [SHARES, SHARES[::-1], C, 1]],
    "binary_cross_entropy_backward": [[ONE, SHARES, SHARES[::-1], C, 1]],
    "binary_cross_entropy_with_logits": [[C * 50, SHARES, None, None, 0], [C, SHARES, -C, C * C, 2]],
    "elu_backward": [[X, 0.5, 2, 3, own, Y] for own in (False, True)],
    "softplus_backward": [[X, Y, 2, 1]],
    "_prelu_kernel_backward": [[X, Y, C[:, None]]],
    "reflection_pad2d_backward replication_pad2d_backward": [[IMAGE, floats(1, 2, 3, 4), [1, 2, 2, 0]]],
    "mse_loss_backward": [[ONE, X, Y, 1]],
    "nll_loss_forward": [[X[..., 0], CLASSES[:, 2], C, reduction, -100] for reduction in range(3)],
    "nll_loss2d_forward": [[X[..., None], CLASSES[..., None], None, 1, -100]],
    "nll_loss_backward": [[own, X[..., 0], CLASSES[:, 2], C, n, -100, ONE] for own, n in ((C[:2], 0), (ONE, 1))],
    "hardsigmoid_backward hardswish_backward mish_backward sigmoid_backward silu_backward tanh_backward": [[FINITE + 1, FINITE]],
    "threshold_backward": [[FINITE + 1, FINITE, 0]],
    "hardtanh_backward": [[FINITE + 1, FINITE, 0, 3]],
    "leaky_relu_backward": [[FINITE + 1, FINITE, 0.1, False]],
    "gelu_backward": [[X, Y, "none"], [X, Y, "tanh"]],
    "_softmax_backward_data _log_softmax_backward_data": [[X, Y, 1, 6]],
    "slice_backward": [[X, [2, 9, 3], 1, 1, 9, 2]],
    "select_backward": [[X, [2, 4, 2, 3], 2, 1]],
    "upsample_nearest2d_backward": [[IMAGE, [5, 7], [1, 2, 2, 9], None, None]],
    "upsample_bilinear2d_backward upsample_bicubic2d_backward": [
        [IMAGE, [5, 7], [1, 2, 2, 9], aligns, None, None] for aligns in (False, True)
    ],
    "native_batch_norm_backward": [[X, Y, C, -C, abs(C), C, C * C, own, 0.1, [True] * 3] for own in (False, True)],
    "native_group_norm_backward": [[X, Y, floats(2, 2), floats(2, 2), C, 2, 4, 3, 2, [True] * 3]],
    "native_layer_norm_backward": [[X, Y, [3], X[..., :1], Y[..., :1], C[:3], C[1:], [True] * 3]],
}
# fmt: on


def typed(operand, arrays):
    """The operand as `aten_function` takes it. Its tensors are added to `arrays`."""
    if isinstance(operand, np.ndarray):
        arrays.append(operand.copy())
        return Tensor(operand.shape, ELEMENTS[operand.dtype.name])
    return [typed(item, arrays) for item in operand] if isinstance(operand, list) else operand


def stored(array):
    return array.view(np.uint8) if array.dtype == bool else array


def assert_computes(text, arrays, expected):
    assert convir.check(text).ok, text
    actual = convir.compile(text, "interpreter")(*map(stored, arrays))
    actual = actual if isinstance(actual, tuple) else (actual,)
    for own, right in zip(actual, map(stored, expected), strict=True):
        tolerance = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-15}.get(right.dtype.name, 0)
        np.testing.assert_allclose(own, right, tolerance, tolerance, err_msg=text, strict=True)


@pytest.mark.parametrize(
    ("name", "calls"), [(name, calls) for names, calls in CALLS.items() for name in names.split()]
)
def test_an_op_has_the_values_of_pytorch(name, calls):
    torch = pytest.importorskip("torch")
    for call in calls:
        operands = typed(call, arrays := [])
        results = call_torch(torch, name, operands, [array.copy() for array in arrays])
        expected = [result.numpy() for result in results]
        assert_computes(aten_function(name, operands, *typed(expected, [])), arrays, expected)


@pytest.mark.parametrize(
    ("mode", "settings"),
    [
        ("nearest", {"scale_factor": [2.0, 1.7], "mode": "nearest"}),
        ("nearest_half_pixel,round_prefer_ceil", {"size": [8, 16], "mode": "nearest-exact"}),
        ("bilinear_pytorch_half_pixel", {"scale_factor": [2.0, 3.0], "mode": "bilinear"}),
        (
            "bilinear",
            {"scale_factor": [1.5, 1.7], "mode": "bilinear", "recompute_scale_factor": True},
        ),
        ("bilinear", {"size": [3, 9], "mode": "bilinear", "align_corners": True}),
    ],
)
def test_interpolate_is_the_function_of_pytorch(mode, settings):
    torch = pytest.importorskip("torch")
    expected = torch.nn.functional.interpolate(torch.from_numpy(IMAGE), **settings).numpy()
    places = ("size", "scale_factor", "mode", "align_corners", "recompute_scale_factor")
    operands = [Tensor(IMAGE.shape), *map({**settings, "mode": mode}.get, places), False]
    text = aten_function("__interpolate.size_list_scale_list", operands, Tensor(expected.shape))
    assert_computes(text, [IMAGE], [expected])


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("chunk", [X, 3, 1]),
        ("split_with_sizes", [X, [1, 2], -1]),
        ("unbind.int", [X, 0]),
        *[("meshgrid.indexing", [[C, C[1:], C[2:]], indexing]) for indexing in ("ij", "xy")],
    ],
)
def test_the_tensors_of_a_list(name, call):
    operands = typed(call, arrays := [])
    (pieces,) = call_torch(pytest.importorskip("torch"), name, operands, arrays)
    expected = [piece.numpy() for piece in pieces]
    head, *lines, _, _ = aten_function(name, operands, "!torch.list<vtensor>").splitlines()
    names = ", ".join(f"%piece{at}" for at in range(len(pieces)))
    types = ", ".join(map(str, typed(expected, [])))
    lines.append(f"{names} = torch.prim.ListUnpack %result0 : !torch.list<vtensor> -> {types}")
    lines = [f"{head.rpartition('->')[0]}-> ({types}) {{", *lines, f"return {names} : {types}", "}"]
    assert_computes("\n".join(lines), arrays, expected)


@pytest.mark.parametrize(
    ("name", "call", "reason"),
    [
        ("dropout", [X, 0.5, True], "training mode"),
        ("as_strided", [X, [2, 4, 3], [1, 2, 8], None], "order of its input in memory"),
        ("index.Tensor", [X, [MASK]], "tensors of integers"),
        ("remainder.Scalar", [X.astype(np.float64), 0.1], "no exact remainder"),
        ("grid_sampler_2d", [IMAGE, floats(1, 3, 4, 2), 2, 0, False], "bicubically"),
    ],
)
def test_what_would_be_a_guess_is_refused(name, call, reason):
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(aten_function(name, typed(call, []), "!torch.vtensor"), "interpreter")


def test_only_the_op_that_takes_a_device_is_listed():
    text = """func.func @main() -> !torch.vtensor<[2],f32> {
      %cpu = torch.constant.device "cpu"
      %0 = torch.aten.made_up %cpu : !torch.Device -> !torch.vtensor<[2],f32>
      return %0 : !torch.vtensor<[2],f32>
    }"""
    with pytest.raises(convir.UnsupportedError, match="made_up") as refusal:
        convir.compile(text, "interpreter")
    assert "device" not in str(refusal.value)


@pytest.mark.parametrize(
    "stop",
    [
        '%no = torch.constant.bool false\n torch.runtime.assert %no, "uneven windows"',
        '%no = arith.constant false\n cf.assert %no, "uneven windows"',
    ],
)
def test_a_program_that_always_stops_gives_no_values(stop):
    text = f"func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{\n{stop}\nreturn %x : tensor<2xf32>\n}}"
    with pytest.raises(convir.ShapeError, match=r"always fails.*uneven windows"):
        convir.compile(text, "interpreter")
    kernel = convir.compile(text.replace("false", "true"), "interpreter")
    np.testing.assert_array_equal(kernel(C[:2]), C[:2])


@pytest.mark.parametrize(
    ("maker", "returned", "runs"),
    [("clone", 2, True), ("clone", 0, False), ("contiguous", 2, False)],
)
def test_an_op_in_place_runs_where_nothing_else_sees_its_tensor(maker, returned, runs):
    type_ = Tensor(FINITE.shape)
    text = f"""func.func @main(%x: {type_}) -> ({type_}, {type_}) {{
      %zero = torch.constant.int 0
      %0 = torch.aten.{maker} %x, %zero : {type_}, !torch.int -> {type_}
      %1 = torch.aten.relu_ %0 : {type_} -> {type_}
      %2 = torch.aten.square_ %1 : {type_} -> {type_}
      return %2, %{returned} : {type_}, {type_}
    }}"""
    if runs:
        assert_computes(text, [FINITE], [np.maximum(FINITE, 0) ** 2] * 2)
    else:
        with pytest.raises(convir.UnsupportedError, match="another name or reader"):
            convir.compile(text, "interpreter")
