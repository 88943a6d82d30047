"""Whole networks as exporters print them, against the outputs of their source frameworks."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.onnx_models import assert_close, run_onnxruntime

import convir

CASES = Path(__file__).parents[2] / "cases"
ROWS = [
    row
    for row in json.loads((CASES / "manifest.json").read_text())
    if "io" in row and ("onnx" in row["file"] or "torch" in row["file"])
]


def output_step(model):
    """The scale of the DequantizeLinear that gives the model's output."""
    scale = model.graph.node[-1].input[1]
    return next(numpy_helper.to_array(t) for t in model.graph.initializer if t.name == scale)


@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_the_sample_networks_match(row, engine):
    arrays, path = np.load(CASES / row["io"]), CASES / row["file"]
    found, expected = convir.compile(path, engine)(arrays["input0"]), arrays["output0"]
    if "int8" in path.name:
        assert np.abs(found - expected).max() <= 1.001 * output_step(onnx.load(path))
    else:
        assert_close(found, [expected], 1e-4)


def unsigned(model):
    """The same network. Without VNNI, ONNX Runtime saturates sums of uint8 times int8."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    del copy.graph.value_info[:]
    for tensor in copy.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            shifted = numpy_helper.to_array(tensor).view(np.uint8) ^ 0x80
            tensor.CopyFrom(numpy_helper.from_array(np.asarray(shifted), tensor.name))
    return copy


def test_a_qlinear_network_matches_onnx_runtime():
    model = onnx.load(CASES / "models/resblock_int8_qlinear.onnx")
    image = np.load(CASES / "models/resblock_int8_qdq.npz")["input0"]
    (expected,) = run_onnxruntime(unsigned(model), {model.graph.input[0].name: image})
    found = convir.compile(model, "interpreter")(image)
    assert np.abs(found - expected).max() <= 1.001 * output_step(model)


def test_dynamic_sizes_bind_from_each_input():
    model = onnx.load(CASES / "models/resblock_dynhw.onnx")
    kernel = convir.compile(model, "interpreter")
    for shape in ((2, 3, 17, 20), (2, 3, 24, 9)):
        image = np.random.default_rng(0).standard_normal(shape, np.float32)
        assert_close(kernel(image), run_onnxruntime(model, {model.graph.input[0].name: image}))
