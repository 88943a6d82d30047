"""The torch dialect's shape rules, against PyTorch where it is installed."""

import random

import pytest
from support.onnx_models import Graph, assert_close, run_onnxruntime
from support.torch_ops import Argument, Tensor, aten_function, call_torch, random_call

import convir

X, W = Tensor((1, 4, 9, 9)), Tensor((6, 4, 3, 3))


def only_op(name, operands, *shapes):
    (op,) = convir.check(aten_function(name, operands, *map(Tensor, shapes))).ops
    return op


def damaged(generator, operands):
    at = generator.choice([at for at, o in enumerate(operands) if isinstance(o, Tensor | list)])
    old = operands[at]
    if isinstance(old, Tensor):
        new = Tensor(generator.choice([(old.shape[0] + 1, *old.shape[1:]), (1, 1, *old.shape)]))
    else:
        new = generator.choice([[*old, *[1] * 7], [-1, *old[1:]]])
    return [*operands[:at], new, *operands[at + 1 :]]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_generated_ops_get_pytorchs_verdict_and_shape():
    torch = pytest.importorskip("torch")
    generator, refused = random.Random(1), 0
    for trial in range(600):
        name, operands = random_call(generator)
        if trial % 3 == 0:
            operands = damaged(generator, operands)
        try:
            shapes = [tuple(result.shape) for result in call_torch(torch, name, operands)]
        except (RuntimeError, IndexError) as error:
            refused += 1
            # torch-mlir has no such limits.
            if not any(part in str(error) for part in ("smaller than kernel", "output_padding")):
                op = only_op(name, operands, ["?"] * len(operands[0].shape))
                assert op.status == "error", (name, operands, error)
            continue
        if 0 in shapes[0]:
            continue
        op = only_op(name, operands, *shapes)
        assert (op.status, op.inferred) == ("ok", shapes[0]), (name, operands)
        longer = [(*shape[:-1], shape[-1] + 1) for shape in shapes]
        assert only_op(name, operands, *longer).status == "error", (name, operands)
    assert 100 < refused < 400


def test_a_parameter_that_is_not_constant_makes_its_axis_unknown():
    op = only_op("conv2d", [X, W, None, [Argument(), 2], [0], [1], 1], (1, 6, 99, 4))
    assert (op.status, op.inferred) == ("partial", (1, 6, None, 4))
    whole_list = Argument("!torch.list<int>")
    op = only_op("conv2d", [X, W, None, [1], whole_list, [1], Argument()], (1, 6, 99, 99))
    assert (op.status, op.inferred) == ("partial", (1, 6, None, None))
    op = only_op("max_pool2d", [X, [2], [2, 1], [0], [1], Argument("!torch.bool")], (1, 4, 5, 8))
    assert (op.status, op.inferred) == ("partial", (1, 4, None, 8))


def test_an_unknown_direction_is_unchecked():
    operands = [X, W, None, [1], [0], [1], Argument("!torch.bool"), [0], 1]
    assert only_op("convolution", operands, (1, 6, 7, 7)).status == "unchecked"


@pytest.mark.parametrize(
    ("name", "operands", "shape", "status"),
    [
        ("convolution", [X, W, None, [1], [0], [1], False, [], 1], (1, 6, 7, 7), "ok"),
        ("conv2d", [Tensor((4, 9, 9)), W, None, [1], [0], [1], 1], (6, 7, 7), "ok"),
        ("conv2d.padding", [X, W, None, [1], "same", [2], 1], (1, 6, 9, 9), "ok"),
        ("conv2d.padding", [X, W, None, [2], "same", [1], 1], (1, 6, 5, 5), "error"),
        ("conv2d", [X, W._replace(element="f16"), None, [1], [0], [1], 1], (1, 6, 7, 7), "error"),
        ("conv_tbc", [Tensor((9, 2, 4)), Tensor((3, 4, 6)), Tensor((6,)), 1], (9, 2, 6), "ok"),
        ("adaptive_avg_pool2d", [X, [4, 12]], (1, 4, 4, 12), "ok"),
        ("max_pool2d", [X, [2], [], [1], [1], True], (1, 4, 5, 5), "ok"),
        ("max_pool2d", [X, [3], [1], [2], [1], False], (1, 4, 11, 11), "warning"),
        ("avg_pool2d", [X, [3], [], [0], False, True, 0], (1, 4, 3, 3), "error"),
    ],
)
def test_the_dialects_own_rules(name, operands, shape, status):
    assert only_op(name, operands, shape).status == status


def test_an_average_lowered_from_onnx_has_its_dilations_after_its_strides_and_four_pads():
    graph = Graph()
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "dilations": [1, 3], "pads": [0, 1, 2, 0]}
    model = graph.model(graph.AveragePool(graph.input(*X.shape), **window))
    (expected,) = run_onnxruntime(model, graph.feeds)
    operands = [X, [3, 2], [2, 1, 1, 3], [0, 1, 2, 0], False, False, None]
    text = aten_function("avg_pool2d", operands, Tensor(expected.shape))
    assert [op.status for op in convir.check(text).ops] == ["ok"]
    assert_close(convir.compile(text, engine="interpreter")(*graph.feeds.values()), [expected])
    assert only_op("avg_pool2d", operands, (1, 4, 5, 9)).status == "error"


def test_pytorchs_limit_on_a_pools_padding_does_not_hold_for_a_model_from_onnx():
    text = aten_function("max_pool2d", [X, [3], [1], [2], [1], False], Tensor((1, 4, 11, 11)))
    text = text.replace(" {", " attributes {torch.onnx_meta.opset_version = 22 : si64} {", 1)
    assert [op.status for op in convir.check(text).ops] == ["ok"]
