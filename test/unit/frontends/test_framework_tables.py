"""The shape rules of the torch, TensorFlow and Tenstorrent tables."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.generic_ops import declared
from support.torch_ops import Tensor, aten_function

from convir.checking.source import read_source
from convir.checking.walk import Walk

MODELS = Path(__file__).parents[2] / "cases" / "models"


@pytest.mark.parametrize(
    "model",
    [
        *("encdec_torch", "resblock_torch_raw", "resnet18_dynhw_torch_raw"),
        *("dwnet_tf", "mobilenet_v1_196_tf", "unet_dynhw_tf", "unet_tf_executor_loc"),
        *("dwnet_int8_tfl", "mobilenet_v1_196_tfl", "unet_tfl"),
    ],
)
def test_a_real_network_has_the_shapes_that_it_declares(model):
    walk, compared = Walk(), 0
    for op in read_source(MODELS / f"{model}.mlir").walk():
        outcome = walk.step(op)
        assert not outcome.findings, op.position
        if not outcome.row or not outcome.row.read or not op.name.startswith(("torch", "tf")):
            continue
        shapes = [t.shape for t in (*op.operand_types, *op.result_types[:1]) if t.kind == "tensor"]
        is_static = all(shape is not None and None not in shape for shape in shapes)
        if is_static and op.results and op.result_types[0].kind == "tensor":
            assert outcome.terms[0].shape == op.result_types[0].shape, op.position
            compared += 1
    assert compared


def outcome_of(text):
    walk = Walk()
    steps = [(op.name, walk.step(op)) for op in read_source(text).walk()]
    return [outcome for name, outcome in steps if name.startswith("t")][-1]


def generic(name, operands, attributes, result):
    return declared(name, operands.split(), attributes, result), result


def aten(name, operands, *sizes):
    return aten_function(name, operands, Tensor(sizes)), "x".join(map(str, sizes))


NCHW = {"data_format": "NCHW"}
RIGHT = [
    aten("flatten.using_ints", [Tensor(("?", 3, 4)), 1, -1], "?", 12),
    aten("prelu", [Tensor((1, 3, 4, 5)), Tensor((3,))], 1, 3, 4, 5),
    aten("prelu", [Tensor((1, 3, 4, 5)), Tensor((5,))], 1, 3, 4, 5),
    aten("reflection_pad2d", [Tensor((3, "?", 4)), [1, 2, 0, 1]], 3, "?", 7),
    aten("add_.Tensor", [Tensor((2, 3)), Tensor((3,)), 1], 2, 3),
    aten("where.self", [Tensor((2, 1), "i1"), Tensor((3,)), Tensor(())], 2, 3),
    generic("tf.BiasAdd", "?x3x4x5 3", NCHW, "?x3x4x5"),
    generic("tf.FusedBatchNorm", "1x3x4x5 3 3 0 0", NCHW, "1x3x4x5"),
    generic("tf.Select", "tensor<2xi1> 2x3 2x3", {}, "2x3"),
    generic("tfl.fully_connected", "2x3x4 5x6 5", {}, "4x5"),
    generic("tfl.pack", "?x3 ?x3", {"axis": -1}, "?x3x2"),
    generic("ttir.add", "2x3 3", {}, "2x3"),
    generic("ttir.add", "2x3 3 2x3", {}, "2x3"),
    generic("ttir.concat", "2x3 2x4", {"dim": 1}, "2x7"),
    generic("ttir.concat", "2x3 2x4 2x7", {"dim": 1}, "2x7"),
    generic("ttir.concat", "2x0 2x4", {"dim": 1}, "2x4"),
    generic("ttir.mean", "2x3x4 2x4", {"dim_arg": [-2], "keep_dim": False}, "2x4"),
    generic("ttir.batch_norm", "2x3x4 3 3 3 3 2x3x4", {"dimension": 1}, "2x3x4"),
    generic("ttnn.pad", "2x3", {"padding": (0, 1, 2, 0)}, "3x5"),
    generic("ttnn.to_device", "2x3 !ttnn.device", {}, "2x3"),
]


@pytest.mark.parametrize(("text", "shape"), RIGHT, ids=range(len(RIGHT)))
def test_a_rule_gives_the_shape(text, shape):
    outcome = outcome_of(text)
    assert not outcome.findings
    assert outcome.terms[0].shape == tuple(None if n == "?" else int(n) for n in shape.split("x"))


WRONG = [
    aten("flatten.using_ints", [Tensor((2, 3, 4)), 2, 1], 24),
    aten("constant_pad_nd", [Tensor((2, 3)), [1, 0, 0], 0.0], 2, 4),
    aten("mm", [Tensor((2, 3)), Tensor((4, 5))], 2, 5),
    generic("tf.BiasAdd", "1x3x4x5 5", NCHW, "1x3x4x5"),
    generic("tfl.squeeze", "2x3", {"squeeze_dims": [1]}, "2"),
    generic("ttir.relu", "2x3 2x4", {}, "2x3"),
    generic("ttir.reshape", "2x3", {"shape": [6]}, "3x2"),
    generic("ttir.transpose", "2x3", {"dim0": 0, "dim1": 2}, "3x2"),
]


@pytest.mark.parametrize("text", [text for text, _ in WRONG], ids=range(len(WRONG)))
def test_a_rule_finds_the_fault(text):
    assert outcome_of(text).errors


@pytest.mark.parametrize(
    ("name", "other"), [("tf.Conv2D", "tenstorrent"), ("ttir.conv2d", "tensorflow")]
)
def test_a_check_loads_only_its_own_dialect(name, other):
    code = "import convir, sys; convir.check(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, declared(name, ["1x1x1x1"] * 2, {}, "1x1x1x1")]
    loaded = subprocess.check_output(command, text=True).split()
    last = {module.rpartition(".")[2] for module in loaded if module.startswith("convir.frontends")}
    assert name.partition(".")[0] in last
    assert last.isdisjoint((other, "onnx", "torch", "values"))
