"""An extracted op checks as it did in its file, parses elsewhere, and comes with right values."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from support.onnx_models import Graph, run_onnxruntime
from support.upstream_tools import MLIR_OPT, needs_mlir

import convir
from convir.checking.module import Rules, windowed
from convir.checking.source import read_source
from convir.cli.main import main
from convir.diagnostics.catalog.entry import one_op
from convir.tools.extract.reproducer import reproducer_of

CASES = Path(__file__).parents[2] / "cases"
FILES = [
    path
    for folder in ("models", "faults", "reports", "founding")
    for path in sorted((CASES / folder).iterdir())
    if path.suffix != ".npz"
]


def reproducers(path):
    module = read_source(path)
    return [reproducer_of(*found, module.file, Rules()) for found in windowed(module, Rules())]


def outcome(op):
    found = [(one.code, one.message, one.details, one.causes) for one in op.diagnostics]
    return op.op, op.status, op.declared, op.inferred, found


def extracted(source, number, folder):
    if isinstance(source, str):
        (folder / "model.mlir").write_text(source)
        source = folder / "model.mlir"
    assert main(["extract", str(source), "--op", str(number), "-o", str(folder / "out")]) == 0
    arrays = folder / "out/io.npz"
    return (folder / "out/op.mlir").read_text(), dict(np.load(arrays)) if arrays.exists() else None


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_op_checks_the_same_on_its_own(path):
    alone = [op for cut in reproducers(path) for op in convir.check(cut.text.decode()).ops]
    assert list(map(outcome, alone)) == list(map(outcome, convir.check(path).ops))


@needs_mlir
def test_mlir_parses_the_extracts():
    names = ("*linalg*.mlir", "dwnet_int8_tosa.mlir", "unet_tosa*.mlir", "*.onnx", "dwnet_tf.mlir")
    paths = [path for name in names for path in CASES.glob(f"models/{name}")]
    texts = [cut.text for path in paths for cut in reproducers(path)]
    command = [MLIR_OPT, "--split-input-file", "--allow-unregistered-dialect"]
    run = subprocess.run(command, input=b"\n// -----\n".join(texts), capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    assert run.stdout.count(b"func.func") == len(texts) > 50


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("dwnet_int8_tfl.mlir", 1),
        ("dwnet_int8_tosa.mlir", 0),
        ("encdec_linalg.mlir", 1),
        ("encdec_linalg_memref.mlir", 3),
        ("encdec_torch.mlir", 2),
        ("mobilenet_v1_196_stablehlo_elided.mlir", 25),
        ("resblock_dynhw.onnx", 1),
        ("resblock_int8_qlinear.onnx", 0),
        ("resnet18_dynhw_linalg.mlir", 1),
        ("unet_tf_executor_loc.mlir", 2),
    ],
)
def test_the_other_engine_gives_the_saved_outputs(name, number, tmp_path):
    text, arrays = extracted(CASES / "models" / name, number, tmp_path)
    expected = arrays.pop("output0")
    inputs = [arrays.pop(f"input{at}") for at in range(len(arrays))]
    assert np.ptp(expected.astype(np.float64)) > 0
    actual = convir.compile(text, engine="interpreter")(*inputs)
    tolerance = 1e-5 * np.abs(expected).max() if expected.dtype.kind == "f" else 0
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_an_onnx_node_keeps_its_weights(tmp_path):
    def model(is_whole):
        graph = Graph()
        x = graph.input(1, 4, 7, 6)
        weights = graph.values(4, 3, 3, 2)
        x = graph.Relu(x) if is_whole else x
        return graph.model(graph.ConvTranspose(x, weights, strides=[2, 1], group=2))

    whole = model(is_whole=True)
    whole.graph.node[-1].name = 'a "quoted"\nnäme'
    onnx.save(whole, tmp_path / "model.onnx")
    _, arrays = extracted(tmp_path / "model.onnx", 0, tmp_path)
    alone = model(is_whole=False)
    (expected,) = run_onnxruntime(alone, {alone.graph.input[0].name: arrays["input0"]})
    np.testing.assert_allclose(arrays["output0"], expected, atol=1e-5)


def test_only_what_the_op_needs_goes_with_it(tmp_path):
    text, arrays = extracted(
        """\
!weights = tensor<1x1x1x1xf32>
!unused = tensor<7xf32>
#strides = [2, 2]
func.func @net(%x: tensor<1x1x4x4xf32>) {
  %other = "onnx.Constant"() {value = dense_resource<other> : !weights} : () -> !weights
  %w = "onnx.Constant"() {value = dense_resource<own> : !weights} : () -> !weights
  %0:2 = "npu.split"(%x) : (tensor<1x1x4x4xf32>) -> (!unused, tensor<1x1x4x4xf32>)
  "onnx.Conv"(%0#1, %w) {strides = #strides} : (tensor<1x1x4x4xf32>, !weights)
    -> tensor<1x1x2x2xf32> loc(#here)
  return
}
#file = loc("net.py":7:1)
#here = loc("stem"(#file))
{-# dialect_resources: {builtin: {other: "0x040000000000803F", own: "0x0400000000004040"}} #-}
""",
        0,
        tmp_path,
    )
    assert not any(word in text for word in ("other", "unused", "npu"))
    assert "net.py" in text
    np.testing.assert_array_equal(arrays["output0"], 3 * arrays["input0"][:, :, ::2, ::2])


def test_elided_weights_and_empty_inputs_become_inputs(tmp_path):
    _, arrays = extracted(
        """\
%x = tensor.empty() : tensor<1x1x2x2xf32>
%w = arith.constant dense_resource<__elided__> : tensor<1x1x1x1xf32>
%y = "onnx.Conv"(%x, %w) : (tensor<1x1x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x2x2xf32>
""",
        0,
        tmp_path,
    )
    np.testing.assert_array_equal(arrays["output0"], arrays["input0"] * arrays["input1"])


def test_open_sizes_get_values_that_fit(tmp_path):
    window = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 7, 3>, kernel = array<i64: 4, 2>"
    text = one_op("tosa.max_pool2d", window, "?x?x?x?", "2x?x100x5")
    _, arrays = extracted(text, 0, tmp_path)
    assert (arrays["input0"].shape, arrays["output0"].shape) == ((2, 18, 299, 5), (2, 3, 100, 5))
