"""The cases in ONNX's three spellings, against onnx, ONNX Runtime and IREE."""

import re
import sys

import numpy as np
import pytest
from support.upstream_tools import IREE_OPT, needs_iree, refusals, reprinted

import convir

onnx = pytest.importorskip("onnx")

# ONNX Runtime has no kernels for bf16 and f64, and gets SAME wrong or refuses it with a dilation.
RUNTIME = "element=f32,f16,i8,ui8"
FOR_RUNTIME = (f"{RUNTIME} padding=none,even,uneven,valid", f"{RUNTIME} dilation=1")
SMALL = "wide=no input-channels=few,4,8"


def feed(case):
    return {own.name: array for own, array in zip(case.source.graph.input, case.inputs)}


def in_runtime(case):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return runtime.InferenceSession(case.source.SerializeToString(), options).run(None, feed(case))


def assert_same(actual, case):
    """Only an average is not exact."""
    (actual,), (expected,) = actual, case.outputs
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), case.name
    step = {"float16": 2**-10, "bfloat16": 2**-7}.get(expected.dtype.name, 2**-22)
    tolerance = step * (case.recipe.op == "avg-pool")
    np.testing.assert_allclose(
        actual.astype(float), expected.astype(float), tolerance, 16 * tolerance, err_msg=case.name
    )


def test_onnx_accepts_every_kind_of_model():
    kinds = ("f32 conv relu", "f32 transposed relu6", "max-pool pad-op", "avg-pool")
    kinds += ("conv i8 requantize=no", "conv requantize residual", "conv requantize residual=no")
    models = [own.source for kind in kinds for own in convir.cases("onnx", 3, only=f"valid {kind}")]
    for model in models:
        onnx.checker.check_model(model, full_check=True)
        assert model.ir_version <= 10 and model.opset_import[0].version <= 22
    assert {node.op_type for model in models for node in model.graph.node} >= {
        *("Conv", "ConvTranspose", "MaxPool", "AveragePool", "Pad", "Relu", "Clip"),
        *("ConvInteger", "QLinearConv", "QuantizeLinear"),
    }


@pytest.mark.parametrize("only", [*FOR_RUNTIME, "op=conv requantize residual=no dilation=1"])
def test_onnx_runtime_gives_the_values(only):
    for case in convir.cases("onnx", 4, only=f"valid {SMALL} {only}"):
        assert_same(in_runtime(case), case)


def test_onnx_runtime_refuses_the_invalid():
    for case in convir.cases("onnx", 8, only=f"invalid f32 {SMALL} padding=none,even,uneven"):
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            in_runtime(case)


def test_the_reference_evaluator_gives_what_the_runtime_lacks():
    reference = pytest.importorskip("onnx.reference")
    for case in convir.cases("onnx", 2, only=f"valid op=conv f64 rank=1,2 {SMALL}"):
        assert_same(reference.ReferenceEvaluator(case.source).run(None, feed(case)), case)


@pytest.mark.parametrize("dialect", ["onnx-mlir", "torch-onnx"])
def test_text_has_the_values_of_the_model(dialect):
    only = f"valid {SMALL} {FOR_RUNTIME[0]}"
    for text, model in zip(*(convir.cases(own, 3, only=only) for own in (dialect, "onnx"))):
        assert_same(in_runtime(model), text)


def test_onnx_mlir_gets_every_operand():
    (case,) = convir.cases("onnx-mlir", 1, only="valid op=conv f32 bias=no")
    assert re.search(r'"onnx.Conv"\(%\w+, %\w+, %\w+\).*, none\) ->', case.source)


@pytest.mark.slow
@needs_iree
def test_iree_reads_and_lowers_torch_onnx():
    texts = [case.source for case in convir.cases("torch-onnx", 10, only=f"valid {SMALL}")]
    assert refusals(IREE_OPT, texts) == [None] * len(texts)
    only = f"valid {SMALL} op=conv,max-pool,avg-pool rank=2 f32 padding=none,even"
    texts = [case.source for case in convir.cases("torch-onnx", 3, only=only)]
    for lowered in reprinted(IREE_OPT, texts, "--torch-onnx-to-torch-backend-pipeline"):
        assert "torch.aten." in lowered and "torch.operator" not in lowered


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "convir.frontends.onnx.writing.model", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(convir.UnsupportedError, match="pip install onnx"):
        assert convir.cases("onnx", 1)[0].source
