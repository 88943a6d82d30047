"""The rows of the ops around a convolution: what they accuse, infer and read."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from support.onnx_models import Graph, as_mlir, assert_close, info, run_onnxruntime

import convir
from convir.checking.graph import infer
from convir.checking.inference import Rules
from convir.checking.source import read_source
from convir.checking.walk import Walk
from convir.readers.onnx.file import read_onnx

MODELS = Path(__file__).parents[2] / "cases/models"
F32 = np.float32


def codes(model):
    return [found.code for found in convir.check(model).diagnostics]


def run(source, graph):
    return convir.compile(source, "interpreter")(*graph.feeds.values())


@pytest.mark.parametrize("path", sorted(MODELS.glob("*onnx.mlir")), ids=lambda path: path.name)
def test_every_op_of_a_printed_network_gives_its_declared_shape(path):
    walk, compared = Walk(), 0
    for op in read_source(path).walk():
        if op.name.startswith("onnx."):
            outcome = walk.step(op)
            assert not outcome.findings
            assert [term.shape for term in outcome.terms[:1]] == [op.result_types[0].shape]
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.onnx")), ids=lambda path: path.name)
def test_every_value_of_a_network_gets_onnx_runtimes_shape(path):
    model = onnx.load(path)
    del model.graph.value_info[:], model.graph.output[:]
    names = [name for node in model.graph.node for name in node.output]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    (given,) = model.graph.input
    for size in given.type.tensor_type.shape.dim:
        size.dim_value = size.dim_value or 18
    image = np.zeros([size.dim_value for size in given.type.tensor_type.shape.dim], F32)
    expected = [array.shape for array in run_onnxruntime(model, {given.name: image})]
    inference = infer(read_onnx(model), Rules())
    assert not any(step.findings for step in inference.steps.values())
    assert {v.name: type_.shape for v, type_ in inference.types.items()} == dict(
        zip(names, expected)
    )


# Each takes a graph and its 2x4x6x6 input.
MISFITS = {
    "Where": lambda g, x: g.Where(g.Less(x, x), x, g.values(5)),
    "Transpose": lambda g, x: g.Transpose(x, perm=[0, 1, 1, 2]),
    "Squeeze": lambda g, x: g.Squeeze(x, [1]),
    "Split": lambda g, x: g.Split(x, [1, 2], axis=1, results=2)[0],
    "Gather": lambda g, x: g.Gather(x, [0, 6], axis=2),
    "Pad": lambda g, x: g.Pad(x, [1, 1]),
    "Expand": lambda g, x: g.Expand(x, [3, 6, 6]),
    "Gemm": lambda g, x: g.Gemm(g.Flatten(x), g.values(144, 1), g.values(3)),
    "InstanceNormalization": lambda g, x: g.InstanceNormalization(x, g.values(1), g.values(4)),
    "QuantizeLinear": lambda g, x: g.QuantizeLinear(x, np.ones(6, F32), np.zeros(6, np.int8)),
    "DepthToSpace": lambda g, x: g.DepthToSpace(x, blocksize=3),
    "Reshape": lambda g, x: g.Reshape(x, g.input(2, 2, dtype=np.int64)),
    "BatchNormalization": lambda g, x: g.BatchNormalization(x, *[g.values(4)] * 4, results=3)[0],
}


@pytest.mark.parametrize("name", MISFITS)
def test_operands_that_onnx_runtime_refuses_are_one_fault(name):
    graph = Graph(21)
    model = graph.model(graph.Relu(MISFITS[name](graph, graph.input(2, 4, 6, 6))))
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        run_onnxruntime(model, graph.feeds)
    (found,) = convir.check(model).diagnostics
    assert (found.code, f"'onnx.{name}'" in found.message) == ("operand-shape", True)


@pytest.mark.parametrize("later", [F32, np.float16])
def test_a_wrong_element_is_reported_once(later):
    graph = Graph()
    first = graph.declare(graph.Relu(graph.input(3)), (3,), np.float16)
    assert codes(graph.model(graph.declare(graph.Neg(first), (3,), later))) == ["element-type"]


def test_a_choice_of_unknown_values_has_no_element():
    graph = Graph()
    unknown = graph.Mystery(graph.input(3), domain="local")
    chosen = graph.Where(graph.input(3, dtype=bool), unknown, unknown)
    assert codes(graph.model(graph.declare(chosen, (3,)))) == []


def test_a_branch_that_is_not_taken_raises_no_alarm():
    def branch(op_type, **attributes):
        node = helper.make_node(op_type, ["input0"], [op_type], **attributes)
        return helper.make_graph([node], op_type, [], [info(op_type, None)])

    graph = Graph(11)
    is_single = graph.Equal(graph.Gather(graph.Shape(graph.input(2, 3)), [1]), [1])
    branches = {"then_branch": branch("Squeeze", axes=[1]), "else_branch": branch("Identity")}
    model = graph.model(graph.If(is_single, **branches))
    assert_close(run(model, graph), [graph.feeds["input0"]])


@pytest.mark.parametrize(
    "add",
    [
        lambda g, x: g.Trilu(x),
        lambda g, x: g.TopK(x, [5], results=2)[0],
        lambda g, x: g.Resize(x, None, None, [5], axes=[3], keep_aspect_ratio_policy="not_larger"),
    ],
)
def test_onnx_infers_what_no_row_can(add):
    graph = Graph(21)
    model = graph.model(graph.MaxPool(add(graph, graph.input(1, 2, 6, 8)), kernel_shape=[2, 2]))
    (op,) = convir.check(model).ops
    assert (op.status, op.inferred) == ("ok", run_onnxruntime(model, graph.feeds)[0].shape)


@pytest.mark.parametrize(("size", "faults"), [(6, []), (7, []), (8, ["result-shape"])])
def test_an_inexact_scale_may_be_declared_as_onnx_or_its_runtime_rounds_it(size, faults):
    graph = Graph(19)
    resized = graph.declare(graph.Resize(graph.input(10), None, np.array([0.7], F32)), (size,))
    model = graph.model(resized)
    assert codes(model) == faults
    if size == 6:
        assert_close(run(model, graph), ReferenceEvaluator(model).run(None, graph.feeds))


@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_a_scale_whose_product_is_whole_only_in_f32(mode, engine):
    graph = Graph(19)
    scales = np.array([1, 1, 1034 / 1031], F32)
    model = graph.model(graph.Resize(graph.input(1, 3, 1031), None, scales, mode=mode))
    found = convir.compile(model, engine)(*graph.feeds.values())
    expected = run_onnxruntime(model, graph.feeds)
    assert int(1031 * float(scales[2])) < expected[0].shape[2]
    assert_close(found, expected, 2e-4)


def test_a_shape_in_external_data_is_read_only_to_run(tmp_path):
    graph, path = Graph(), tmp_path / "model.onnx"
    shaped = graph.Reshape(graph.input(12), [1, 3, 4])
    model = graph.model(graph.MaxPool(shaped, kernel_shape=[2]))
    expected = run_onnxruntime(model, graph.feeds)
    onnx.save(model, path, save_as_external_data=True, location="data.bin", size_threshold=0)
    assert convir.check(path).ops[0].inferred == (None, None, None)
    assert_close(run(path, graph), expected)


def test_inferred_elements_count_when_running():
    graph = Graph(21)
    data = graph.input(8)
    halves = graph.Cast(np.array([2], np.float16), to=TensorProto.FLOAT)
    model = graph.model(
        graph.CastLike(data, graph.Less(data, data)), graph.Resize(data, None, halves)
    )
    assert_close(run(model, graph), run_onnxruntime(model, graph.feeds))


# An op, its operands after a 2x4x4x4 input, its own attributes, and some that it does not have.
STRAY = [
    ("Conv", [np.ones((4, 4, 2, 2), F32)], {}, {"channels_last": 1}),
    ("MaxPool", [], {"kernel_shape": [2, 3]}, {"channels_last": 1}),
    ("GlobalAveragePool", [], {}, {"channels_last": 1}),
    ("Clip", [F32(-1), F32(1)], {}, {"min": 0.0}),
    ("Pad", [[0, 0, 1, 1, 0, 0, 2, 0]], {}, {"value": 5.0, "axes": [3, 2, 1, 0]}),
    ("Resize", [None, np.array([1, 1, 2, 2], F32)], {}, {"scales": [1.0] * 4, "sizes": [1] * 4}),
    ("Slice", [[0], [4], [2]], {}, {"steps": [2], "axes": [3]}),
    ("Expand", [[3, 1, 1, 1, 1]], {}, {"shape": [1]}),
    ("Tile", [[1, 2, 1, 1]], {}, {"repeats": [2, 1, 1, 1]}),
    ("Reshape", [[8, 16]], {}, {"shape": [16, 8]}),
]


@pytest.mark.parametrize("spelling", ["file", "onnx-mlir", "torch-mlir"])
@pytest.mark.parametrize(("name", "operands", "own", "stray"), STRAY, ids=[row[0] for row in STRAY])
def test_an_attribute_that_the_op_lacks_does_not_count(name, operands, own, stray, spelling):
    def built(**attributes):
        graph = Graph(21)
        result = getattr(graph, name)(graph.input(2, 4, 4, 4), *operands, **attributes)
        return graph, graph.model(result)

    graph, model = built(**own, **stray)
    if spelling == "file" and "channels_last" in stray:
        assert [found.code for found in convir.check(model).ops[0].diagnostics] == [
            "attribute-unknown"
        ]
        return
    expected = run_onnxruntime(built(**own)[1], graph.feeds)
    assert_close(run(model if spelling == "file" else as_mlir(model, spelling), graph), expected)


@pytest.mark.parametrize(
    ("spelling", "opset", "counts"),
    [("file", 6, True), ("file", 13, False), ("torch-mlir", 13, False), ("onnx-mlir", 6, True)],
)
def test_broadcast_with_an_axis_counts_in_old_opsets_and_in_onnx_mlir(spelling, opset, counts):
    graph, row = Graph(opset), np.arange(3, dtype=F32)
    model = graph.model(graph.Add(graph.input(3, 3), row, broadcast=1, axis=0))
    expected = graph.feeds["input0"] + (row[:, None] if counts else row)
    assert_close(run(model if spelling == "file" else as_mlir(model, spelling), graph), [expected])


@pytest.mark.parametrize(
    ("spelling", "opset", "least"), [("file", 6, 0), ("file", 13, -np.inf), ("onnx-mlir", 6, 0)]
)
def test_a_lone_clip_has_its_attributes_in_old_opsets_and_where_none_is_named(
    spelling, opset, least
):
    graph = Graph(opset)
    model = graph.model(graph.Clip(graph.input(16), min=0.0))
    expected = np.maximum(graph.feeds["input0"], F32(least))
    assert_close(run(model if spelling == "file" else as_mlir(model, spelling), graph), [expected])
