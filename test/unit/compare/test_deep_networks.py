"""However deep the network, a right engine passes and a wrong output does not."""

import numpy as np
import onnx
import pytest
from support.deep_networks import Design, Network
from support.devices import judge
from support.onnx_models import Graph, run_onnxruntime

import convir
from convir.tools.compare.causes.search import Search

pytestmark = pytest.mark.slow

DESIGNS = [
    Design("f32", 12, "instance"),
    Design("f32", 50, "batch", residual=True, head="softmax"),
    Design("f16", 12, "layer", residual=True, activation="swish"),
    Design("qdq", 12, "group", residual=True, channels=32, size=14),
    Design("integer", 16, residual=True, channels=32, size=14),
]


@pytest.fixture
def verdict_on(tmp_path, monkeypatch):
    # Causes are tested elsewhere, and the search for them takes long here.
    monkeypatch.setattr(Search, "run", lambda *_: [])

    def verdict(model, x, actual):
        onnx.save(model, tmp_path / "net.onnx")
        return judge(tmp_path, tmp_path / "net.onnx", [x], actual)

    return verdict


def name(design):
    return f"{design.kind}-{design.depth}-{design.norm}"


@pytest.mark.parametrize("design", DESIGNS, ids=name)
def test_onnx_runtime_passes_and_faults_fail(verdict_on, design):
    network = Network(design)
    model, right = network.model(), network.in_onnxruntime(optimised=True)
    assert verdict_on(model, network.input, right)["match"]
    faults = [np.zeros_like(right)]
    if design.kind == "f32":
        faults += [right * 1.02, Network(design, scaled=5).in_onnxruntime(True)]
    else:
        faults += [Network(design, flipped=5).in_onnxruntime(True)]
    for actual in faults:
        assert verdict_on(model, network.input, actual)["match"] is False


@pytest.mark.parametrize("design", DESIGNS[2:], ids=name)
def test_pytorch_passes(verdict_on, design):
    pytest.importorskip("torch")
    network = Network(design)
    assert verdict_on(network.model(), network.input, network.in_torch())["match"]


@pytest.mark.parametrize("kind", ["f16", "integer"])
def test_fused_kernels_pass_op_by_op(verdict_on, kind):
    network = Network(Design(kind, 4, "batch" if kind == "f16" else "none", True, channels=32))
    values = network.in_onnxruntime(optimised=True, every_value=True)
    assert verdict_on(network.model(), network.input, values)["match"]


def test_a_chaotic_network_is_judged_only_by_its_intermediate_values(verdict_on):
    network = Network(Design("f16", 50, "batch", channels=16))
    model, values = network.model(), network.in_onnxruntime(False, every_value=True)
    right = values[model.graph.output[0].name]
    for actual in (right, np.zeros_like(right)):
        verdict = verdict_on(model, network.input, actual)
        assert (verdict["match"], verdict["first_divergence"]) == (None, None)
        assert "intermediate values" in verdict["values"][0]["reason"]
    assert verdict_on(model, network.input, right + 1000)["match"] is False
    assert verdict_on(model, network.input, dict(list(values.items())[::-15]))["match"]


def convolutions(x, filters):
    graph = Graph()
    value = graph.input(*x.shape)
    for w in filters:
        value = graph.Relu(graph.Conv(value, w, pads=[1] * 4))
    return graph.model(value)


def test_splats_whose_errors_all_lean_one_way(verdict_on):
    x = np.full((1, 512, 5, 5), 0.1, np.float32)
    model = convolutions(x, [np.full((512, 512, 3, 3), 0.1 / 512, np.float32)] * 3)
    assert verdict_on(model, x, run_onnxruntime(model, {"input0": x})[0])["match"]


@pytest.mark.parametrize("depth", [1, 2])
def test_winograd_on_a_sparse_input(verdict_on, depth):
    values = Graph().values
    x = values(1, 64, 24, 24) * (values(1, 1, 24, 24) > 2) * 100
    model = convolutions(x, [values(64, 64, 3, 3) / 16 for _ in range(depth)])
    assert verdict_on(model, x, convir.compile(model, winograd=True)(x))["match"]


def test_activations_that_are_spelled_as_a_choice(verdict_on):
    graph, zero = Graph(), np.float32(0)
    x = graph.input(1, 16, 8, 8)
    for _ in range(6):
        x = graph.Conv(x, graph.values(16, 16, 3, 3) / 8, pads=[1] * 4)
        x = graph.Where(graph.Greater(x, zero), x, zero)
    model, x = graph.model(graph.Where(graph.Equal(x, x), x, zero)), graph.feeds["input0"]
    (right,) = run_onnxruntime(model, graph.feeds)
    assert verdict_on(model, x, right)["match"]
    assert verdict_on(model, x, right * 1.002)["match"] is False


def test_an_argmax_may_differ_only_at_a_tie(verdict_on):
    graph = Graph()
    x, w = graph.input(1, 8, 12, 12), graph.values(8, 8, 3, 3)
    twins = np.concatenate([w, w[:1] * np.float32(1 + 2e-7)])
    scores = graph.Conv(graph.Relu(graph.Conv(x, w)), twins)
    model, x = graph.model(graph.ArgMax(scores, axis=1)), graph.feeds["input0"]
    (right,) = run_onnxruntime(model, graph.feeds)
    tied = right % 8 == 0
    assert tied.any()
    assert verdict_on(model, x, np.where(tied, 8 - right, right))["match"] is not False
    right.flat[np.argmin(tied)] += 1
    assert verdict_on(model, x, right)["match"] is False


@pytest.mark.parametrize(("scale", "passes"), [(0.25, False), (0.2503, True)])
def test_a_quantised_tie_must_round_to_even_only_if_it_is_exact(verdict_on, scale, passes):
    graph, zero, one = Graph(), np.int8(0), np.float32(1)
    x, w = graph.input(1, 1, 16, 16, dtype=np.int8), np.ones((1, 1, 1, 1), np.int8)
    model = graph.model(
        graph.QLinearConv(x, np.float32(scale), zero, w, one, zero, one * 0.5, zero)
    )
    x = graph.feeds["input0"]
    halves_up = np.floor(x * (2 * scale) + 0.5).astype(np.int8)
    assert verdict_on(model, x, halves_up)["match"] == passes
    assert verdict_on(model, x, np.floor(x * (2 * scale)).astype(np.int8))["match"] is False
