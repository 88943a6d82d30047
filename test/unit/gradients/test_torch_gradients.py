"""The gradient ops of the torch dialect, against PyTorch's autograd."""

import os
import random

import numpy as np
import pytest
from support.fixing import RefusedError, fixed
from support.onnx_models import assert_close
from support.samples import codes
from support.torch_ops import Argument, Tensor, aten_function, random_call

import convir
from convir.cli.main import main

COUNT = 3 * int(os.environ.get("CONVIR_TEST_SEEDS", "5"))
NONE = "!torch.none"


def calls(torch, wanted):
    """Random forward ops with their tensors, their results, and a gradient of the first."""
    generator, numbers, count = random.Random(3), np.random.default_rng(0), 0

    def filled(shape):
        return torch.from_numpy(numbers.integers(-4, 5, shape).astype(np.float32))

    while count < COUNT:
        name, operands = random_call(generator)
        if not wanted(name):
            continue
        values = [
            filled(o.shape).requires_grad_() if isinstance(o, Tensor) else o for o in operands
        ]
        try:
            results = getattr(torch.ops.aten, name)(*values)
        except RuntimeError:
            continue
        results = results if isinstance(results, tuple) else (results,)
        if results[0].numel() and results[0].isfinite().all():
            count += 1
            engine = "interpreter" if count % 7 else "native"
            yield name, operands, values, results, filled(results[0].shape), engine


def assert_runs(text, engine, inputs, expected):
    assert {op.status for op in convir.check(text).ops} == {"ok"}, text
    arrays = [tensor.detach().numpy() for tensor in inputs]
    assert_close(convir.compile(text, engine)(*arrays), [tensor.numpy() for tensor in expected])


def test_convolutions():
    torch = pytest.importorskip("torch")
    for _, operands, values, (y,), dy, engine in calls(torch, lambda name: name == "convolution"):
        x, w = values[:2]
        bias = torch.zeros(y.shape[1], requires_grad=True)
        expected = torch.autograd.grad(
            torch.ops.aten.convolution(x, w, bias, *values[3:]), (x, w, bias), dy
        )
        tensors, sizes = [Tensor(dy.shape), *operands[:2]], [list(bias.shape)][: y.shape[1] % 2]
        text = aten_function(
            "convolution_backward" if sizes else "convolution_backward_overrideable",
            [*tensors, *sizes, *operands[3:], [True] * 3],
            *(Tensor(tensor.shape) for tensor in expected),
        )
        assert_runs(text, engine, (dy, x, w), expected)


def test_time_major_convolution():
    torch = pytest.importorskip("torch")
    tensors = [torch.randn(shape, requires_grad=True) for shape in ((9, 2, 4), (3, 4, 6), (6,))]
    dy, types = torch.randn(9, 2, 6), [Tensor(tensor.shape) for tensor in tensors]
    text = aten_function("conv_tbc_backward", [Tensor(dy.shape), *types, 1], *types)
    expected = torch.autograd.grad(torch.conv_tbc(*tensors, 1), tensors, dy)
    assert_runs(text, "interpreter", (dy, *tensors), expected)


def after_forward(name, operands, y):
    """A max pool, and its gradient op on the indices that it gives."""
    indices = Tensor(y.shape, "si64")
    lines = aten_function(name, operands, Tensor(y.shape), indices).splitlines()
    names, types = lines[-3].partition(f"{name} ")[2].partition(" -> ")[0].split(" : ")
    if "adaptive" in name:
        names, types = "%arg0", operands[0]
    return "\n".join(
        [
            f"func.func @main(%dy: {Tensor(y.shape)}, %arg0: {operands[0]}) -> {operands[0]} {{",
            *lines[1:-2],
            f"%dx = torch.aten.{name}_backward %dy, {names}, %result1 "
            f": {Tensor(y.shape)}, {types}, {indices} -> {operands[0]}",
            f"return %dx : {operands[0]}\n}}",
        ]
    )


def test_pools():
    torch = pytest.importorskip("torch")

    def wanted(name):
        return "pool" in name and "1d" not in name and name != "max_pool3d"

    for name, operands, (x, *_), (y, *indices), dy, engine in calls(torch, wanted):
        if indices:
            text = after_forward(name, operands, y)
        elif "adaptive" in name:
            text = aten_function(f"_{name}_backward", [Tensor(y.shape), operands[0]], operands[0])
        else:
            text = aten_function(f"{name}_backward", [Tensor(y.shape), *operands], operands[0])
        assert_runs(text, engine, (dy, x), torch.autograd.grad(y, x, dy))


DY, X, W, B = (2, 12, 4, 5), (2, 6, 8, 10), (12, 2, 3, 3), (12,)


def backward(dy=DY, x=X, w=W, results=(X, W, B), mask=None, **changes):
    settings = {"bias_sizes": None, "stride": [2, 2], "padding": [1, 1], "dilation": [1, 1]}
    settings |= {"transposed": False, "output_padding": [0, 0], "groups": 3} | changes
    return aten_function(
        "convolution_backward",
        [*map(Tensor, (dy, x, w)), *settings.values(), mask or [r != NONE for r in results]],
        *(r if isinstance(r, str | Tensor) else Tensor(r) for r in results),
    )


def only_fault(text):
    (op,) = convir.check(text).ops
    (fault,) = op.diagnostics
    return fault


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ((X, (12, 6, 3, 3), B), "groups"),
        ((NONE, (4, 2, 3, 3), NONE), "groups"),
        ((X, (2, 12, 3, 3), NONE), "filter-layout"),
        ((X, (12, 2, 4, 4), B), "padding-amount"),
        (((2, 6, 7, 9), W, B), "output-padding"),
        (((2, 8, 10, 6), W, B), "data-layout"),
        ((DY, W, B), "type-copied"),
        ((X, W, (6,)), None),
    ],
)
def test_a_wrong_result_has_its_cause_and_is_retyped(results, cause):
    text = backward(results=results)
    fault = only_fault(text)
    assert (fault.code, next((c.id for c in fault.causes), None)) == ("result-shape", cause)
    right = [NONE if own == NONE else shape for own, shape in zip(results, (X, W, B))]
    assert fixed(text, "attributes") == backward(results=right)
    with pytest.raises(RefusedError, match="for the gradient of its"):
        fixed(text, "shape")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"groups": 1}, "groups"), ({"stride": [1, 1]}, "stride")],
)
def test_a_wrong_setting_has_the_forward_cause(changes, cause):
    text = backward(**changes)
    assert only_fault(text).causes[0].id == cause
    with pytest.raises(RefusedError, match="an operand would have to change"):
        fixed(text, "attributes")
    (op,) = convir.check(fixed(text, "shape")).ops
    assert (op.status, op.groups, op.strides) == ("ok", 3, (2, 2))


def test_the_arithmetic_is_the_forward_ops():
    fault = only_fault(backward(dy=(2, 12, 4, 9)))
    assert "has 2x12x4x9 as its gradient, but its forward op computes 2x12x4x5" in fault.message
    assert fault.details == (
        "width: (10 + left 1 + right 1 - kernel 3) / stride 2 + 1 = 5, but the gradient has 9",
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"bias_sizes": [12]}, []),
        ({"bias_sizes": [0], "results": (X, W, NONE)}, []),
        ({"bias_sizes": [6]}, ["attribute-value?"]),
        ({"mask": [False, True, False], "results": ((0,), W, B)}, []),
        ({"mask": [True] * 3, "results": (NONE, W, B)}, ["attribute-value"]),
        ({"mask": [True] * 2}, ["attribute-length"]),
        ({"mask": Argument("!torch.list<bool>")}, []),
        ({"groups": Argument(), "x": ("?", 6, "?", 10)}, []),
        ({"x": ("?", *X[1:]), "results": ((3, *X[1:]), W, B)}, ["result-shape"]),
        ({"w": (12, 6, 3, 3)}, ["result-shape"]),
        ({"dy": DY[1:]}, ["rank"]),
        ({"results": (X, Tensor(W, "f16"), B)}, ["element-type"]),
        ({"results": (X, W), "mask": [True] * 3}, ["operand-count"]),
    ],
)
def test_rules_of_a_convolution(changes, expected):
    assert codes(backward(**changes)) == expected


def test_each_gradient_costs_one_forward_op():
    forward = int(np.prod(DY) * np.prod(W[1:]))
    for results, count in (((X, W, B), 2), ((NONE, W, NONE), 1), ((NONE, NONE, B), 0)):
        assert convir.check(backward(results=results)).ops[0].multiply_adds == count * forward


def max_pool(dy, indices, ceil_mode=False):
    x, window = Tensor((1, 2, 9, 9)), [[2, 2], [2, 2], [0, 0], [1, 1], ceil_mode]
    operands = [Tensor((1, 2, dy, dy)), x, *window, Tensor((1, 2, indices, indices), "si64")]
    return aten_function("max_pool2d_with_indices_backward", operands, x)


def test_a_pool_gets_its_lost_ceil_mode():
    assert only_fault(max_pool(5, 5)).causes[0].id == "rounding"
    assert codes(fixed(max_pool(5, 5), "shape")) == []
    assert codes(max_pool(4, 5)) == ["operand-shape"]
    with pytest.raises(RefusedError):
        fixed(max_pool(5, 4), "shape")
    with pytest.raises(convir.UnsupportedError, match="indices that its forward pool gives"):
        convir.compile(max_pool(4, 4))


@pytest.mark.parametrize(
    ("indices", "sizes", "result", "expected"),
    [
        ((1, 2, 4, 4), [9, 8], (1, 2, 9, 8), []),
        ((1, 2, 4, 4), [1, 2, 9, 8], (1, 2, 9, 8), []),
        ((1, 2, 4, 4), [9, 8], (1, 2, 8, 8), ["result-shape"]),
        ((1, 2, 4, 4), [9, 8], (1, 3, 9, 8), ["result-shape"]),
        ((1, 2, 4, 3), [9, 8], (1, 2, 9, 8), ["operand-shape"]),
        ((1, 2, 4, 4), [9], (1, 2, 9, 8), ["attribute-length"]),
    ],
)
def test_unpool(indices, sizes, result, expected):
    operands = [Tensor((1, 2, 4, 4)), Tensor(indices, "si64"), sizes]
    assert codes(aten_function("max_unpool2d", operands, Tensor(result))) == expected


def test_extract_gives_golden_values_for_open_sizes(tmp_path):
    torch = pytest.importorskip("torch")
    x = ("?", 6, "?", "?")
    (tmp_path / "in.mlir").write_text(backward(("?", 12, "?", "?"), x, results=(x, W, NONE)))
    assert main(["extract", str(tmp_path / "in.mlir"), "--op", "0", "-o", str(tmp_path)]) == 0
    arrays = np.load(tmp_path / "io.npz")
    dy, x, w = (torch.from_numpy(arrays[f"input{at}"]).requires_grad_() for at in range(3))
    expected = torch.autograd.grad(torch.conv2d(x, w, None, 2, 1, 1, 3), (x, w), dy)
    assert_close((arrays["output0"], arrays["output1"]), [tensor.numpy() for tensor in expected])
