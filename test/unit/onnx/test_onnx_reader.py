"""Reading `.onnx` files: inference, nested graphs, external data and damage."""

import contextlib
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from support.onnx_models import Graph, info, run_onnxruntime

import convir
from convir.checking.source import read_source
from convir.readers.onnx.file import read_onnx

CASES = Path(__file__).parents[2] / "cases"


def statuses(source):
    report = convir.check(source)
    return [op.status for op in report.ops], [found.code for found in report.diagnostics]


def chain(first=None, relu=None, second=None):
    """8x8 to 6x6 to 4x4, with these heights declared."""
    graph = Graph()
    names = [graph.Conv(graph.input(1, 2, 8, 8), graph.values(2, 2, 3, 3))]
    names.append(graph.Relu(names[0]))
    names.append(graph.Conv(names[1], graph.values(2, 2, 3, 3)))
    for name, height, width in zip(names, (first, relu, second), (6, 6, 4)):
        if height:
            graph.declare(name, (1, 2, height, width))
    return graph.model(names[-1])


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        ((None, None, None), (["ok", "ok"], [])),
        ((5, 6, 4), (["error", "ok"], [])),
        ((5, None, 4), (["error", "ok"], [])),
        ((5, 5, 4), (["error", "ok"], [])),
        ((5, 5, 3), (["error", "ok"], [])),
        ((5, None, 3), (["error", "ok"], [])),
        ((5, 5, 9), (["error", "error"], [])),
        ((6, 5, 4), (["ok", "ok"], ["result-shape"])),
        ((None, None, 3), (["ok", "error"], [])),
    ],
)
def test_one_fault_is_reported_once(heights, expected):
    assert statuses(chain(*heights)) == expected


def test_a_wrong_filter_does_not_blame_the_next_convolution():
    graph = Graph()
    first = graph.Conv(graph.input(1, 2, 8, 8), graph.values(2, 5, 3, 3))
    assert statuses(graph.model(graph.Conv(first, graph.values(4, 5, 1, 1))))[0][1] != "error"


def test_operands_that_do_not_fit_are_reported():
    graph = Graph()
    data = graph.input(1, 2, 8, 8)
    model = graph.model(graph.Add(data, graph.Conv(data, graph.values(2, 2, 3, 3))))
    assert statuses(model) == (["ok"], ["operand-shape"])


def test_an_op_that_only_onnxs_inference_refuses_is_no_fault():
    graph = Graph(17)
    model = graph.model(graph.STFT(graph.input(1, 40), 5, graph.values(20), 20))
    assert run_onnxruntime(model, graph.feeds)[0].shape == (1, 5, 11, 2)
    assert statuses(model) == ([], [])


def test_known_sizes_pass_through_shape_arithmetic_with_a_dynamic_batch():
    graph = Graph()
    data = graph.input(1, 6, 8, 8, declared=("batch", 6, 8, 8))
    batch, channels = (graph.Gather(graph.Shape(data), [axis]) for axis in (0, 1))
    target = graph.Concat(batch, graph.Div(channels, [2]), [16, 8], axis=0)
    result = graph.Conv(graph.Reshape(data, target), graph.values(4, 3, 3, 3))
    (op,) = convir.check(graph.model(result)).ops
    assert (op.status, op.inferred, op.node) == ("partial", (None, 4, 14, 6), "node7")


def test_nodes_out_of_order_are_read():
    model = chain(second=3)
    model.graph.node.reverse()
    assert statuses(model) == (["ok", "error"], [])


def test_subgraphs_are_checked():
    def branch(name, height):
        node = helper.make_node("MaxPool", ["input0"], [name], kernel_shape=[3, 3])
        return helper.make_graph([node], name, [], [info(name, (1, 2, height, 6))])

    graph = Graph()
    graph.input(1, 2, 8, 8)
    result = graph.If(np.True_, then_branch=branch("a", 6), else_branch=branch("b", 7))
    assert statuses(graph.model(result)) == (["ok", "error"], [])


def pooling_function(name="Block", callee="MaxPool", domain=""):
    node = helper.make_node(callee, ["x"], ["y"], "pool", domain=domain)
    node.attribute.add(name="kernel_shape", ref_attr_name="kernel_shape", type="INTS")
    opsets = [helper.make_opsetid("", 22)]
    return helper.make_function("local", name, ["x"], ["y"], [node], opsets, ["kernel_shape"])


def test_each_call_of_a_function_is_checked_with_its_own_shapes():
    graph = Graph()
    first = graph.Block(graph.input(1, 2, 8), kernel_shape=[3], domain="local")
    second = graph.declare(graph.Block(first, kernel_shape=[2], domain="local"), (1, 2, 6))
    model = graph.model(second, functions=[pooling_function(), pooling_function("Unused")])
    assert [(op.node, op.status, op.inferred) for op in convir.check(model).ops] == [
        ("node0/pool", "ok", (1, 2, 6)),
        ("node1/pool", "error", (1, 2, 5)),
        ("Unused/pool", "unchecked", None),
    ]


def test_a_recursive_function_is_refused():
    graph = Graph()
    result = graph.Block(graph.input(1, 2, 8), domain="local")
    with pytest.raises(convir.ReadError, match="deeper than 100"):
        read_onnx(graph.model(result, functions=[pooling_function("Block", "Block", "local")]))


@pytest.fixture
def external(tmp_path):
    """A model in a folder of its own, and the weights that it keeps in `weights.bin`."""
    graph, path = Graph(), tmp_path / "model" / "model.onnx"
    weights = graph.values(16, 4, 3, 3)
    path.parent.mkdir()
    model = graph.model(graph.Conv(graph.input(1, 4, 8, 8), weights))
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    return path, weights


def filter_bytes(path):
    conv = next(op for op in read_source(path).walk() if op.name == "onnx.Conv")
    return bytes(conv.operands[1].constant.raw())


@pytest.mark.parametrize("live", [False, True])
def test_a_dynamic_kernel_keeps_the_weights_that_it_was_compiled_with(external, live):
    path, weights = external
    model = onnx.load(path, load_external_data=live)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    path.write_bytes(model.SerializeToString())
    kernel = convir.compile(model if live else path, "interpreter")
    model.graph.initializer[0].raw_data = bytes(weights.nbytes)
    (path.parent / "weights.bin").write_bytes(bytes(weights.nbytes))
    actual = kernel(np.ones((1, 4, 8, 8), np.float32))[0, :, 0, 0]
    np.testing.assert_allclose(actual, weights.sum((1, 2, 3)), atol=1e-5)


def test_external_weights_are_read_only_on_demand(external):
    path, weights = external
    assert filter_bytes(path) == weights.tobytes()
    (path.parent / "weights.bin").unlink()
    assert statuses(path) == (["ok"], [])
    with pytest.raises(convir.ReadError, match=r"'weights\.bin', but there is no such file"):
        filter_bytes(path)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_external_data_stays_inside_the_models_folder(external, way):
    path, _ = external
    outside = (path.parent / "weights.bin").rename(path.parent.parent / "outside.bin")
    (path.parent / "link.bin").symlink_to(outside)
    model = onnx.load(path, load_external_data=False)
    locations = {"relative": "../outside.bin", "absolute": str(outside), "link": "link.bin"}
    model.graph.initializer[0].external_data[0].value = locations[way]
    path.write_bytes(model.SerializeToString())
    with pytest.raises(convir.ReadError, match="outside the model's folder"):
        filter_bytes(path)


def test_without_onnx_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(convir.ReadError, match="pip install onnx"):
        read_source(CASES / "models/encdec.onnx")


def test_a_file_that_is_cut_off_anywhere_is_refused():
    data = chain().SerializeToString()
    whole_graph = len(data) - 40  # Only other domains' opsets follow.
    for length in range(whole_graph):
        with pytest.raises(convir.ReadError, match=r"^cut\.onnx: this is no ONNX model"):
            read_onnx(data[:length], "cut.onnx")


def test_mutants_end_in_a_report_or_an_error(tmp_path):
    generator, path, reports = random.Random(0), tmp_path / "mutant.onnx", 0
    for _ in range(300):
        data = bytearray(chain(6, 6, 4).SerializeToString())
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(len(data))] = generator.choice([0, 1, 2, 7, 127, 255])
        path.write_bytes(data)
        with contextlib.suppress(convir.ReadError):
            reports += bool(str(convir.check(path)))
    assert 30 < reports < 270


def test_a_check_does_not_import_onnx_and_shares_its_classes():
    script = (
        "import pathlib, sys, convir\n"
        "assert convir.check(pathlib.Path(sys.argv[1])).ok and 'onnx' not in sys.modules\n"
        "import onnx\n"
        "assert convir.check(onnx.load(sys.argv[1])).ok\n"
        "assert convir.readers.onnx.messages.protos.TensorProto is onnx.TensorProto\n"
    )
    subprocess.run([sys.executable, "-c", script, CASES / "models/encdec.onnx"], check=True)
