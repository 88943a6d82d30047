"""Devices of another precision or layout, with and without the flags that say so."""

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from support.devices import judge
from support.onnx_models import Graph, run_onnxruntime
from support.rounding_device import every_value, rounded

import convir
from convir.tools.compare import comparison

X = Graph(seed=1).values(1, 3, 6, 5)


def network(flipped=(), unbiased=(), gain=1, x=X, widths=(4, 4, 5)):
    graph = Graph()
    value, channels = graph.input(*x.shape), x.shape[1]
    for at, width in enumerate(widths):
        w, bias = graph.values(width, channels, *[3] * (x.ndim - 2)) / 5, graph.values(width)
        w = np.flip(w, range(2, x.ndim)) if at in flipped else w
        w, bias = w * np.float32(gain if at == 1 else 1), bias * (at not in unbiased)
        value = graph.Conv(value, w, bias, pads=[1] * (2 * x.ndim - 4))
        value, channels = graph.Relu(value) if at < len(widths) - 1 else value, width
    return graph.model(value)


MODEL = network()
RIGHT = every_value(MODEL, X, "f32")


def blamed(result):
    return [(own.node, [cause.id for cause in own.causes]) for own in result.divergences]


def last(arrays):
    return {name: np.moveaxis(array, 1, -1) for name, array in arrays.items()}


@pytest.mark.parametrize(
    ("precision", "style"),
    [("bf16", "stepwise"), ("bf16", "fused"), ("f16", "stepwise"), ("tf32", "operands")],
)
def test_a_right_device_needs_just_the_flag(precision, style):
    values = every_value(MODEL, X, precision, style)
    assert convir.compare(MODEL, X, values, precision=precision).match
    assert convir.compare(MODEL, X, values["Conv4_0"], precision=precision).match
    result = convir.compare(MODEL, X, values)
    assert (result.match, result.divergences, result.causes[0].id) == (False, (), "rounding")
    assert str(result).count(f"--precision {precision}") == 1


@pytest.mark.parametrize("precision", [None, "bf16"])
def test_neither_precision_nor_layout_hides_a_fault(precision):
    values = last(every_value(network(flipped=[1]), X, "bf16"))
    result = convir.compare(MODEL, X, values, precision=precision)
    assert blamed(result) == [("node2", ["filter-flipped"])]
    assert str(result).count("--layout NHWC") == 1
    assert str(result).count("--precision bf16") == (precision is None)


def test_three_percent_is_more_than_bf16_explains():
    values = every_value(network(gain=1.03), X, "bf16")
    result = convir.compare(MODEL, X, values, precision="bf16")
    assert [own.node for own in result.divergences] == ["node2"]


def test_small_noise_is_no_precision():
    noise = Graph().values
    values = {name: own * (1 + noise(*own.shape) / 4000) for name, own in RIGHT.items()}
    result = convir.compare(MODEL, X, {"Conv0_0": values["Conv0_0"]})
    assert result.match is False
    assert "--precision" not in str(result)


def test_a_lone_array_keeps_its_op_and_names_the_flag():
    result = convir.compare(MODEL, X, {"Conv0_0": every_value(MODEL, X, "bf16")["Conv0_0"]})
    assert blamed(result) == [("node0", ["rounding"])]
    assert str(result).count("--precision bf16") == 1


@pytest.mark.parametrize(("precision", "dtype"), [("f16", np.float16), ("bf16", bfloat16)])
def test_the_precision_says_what_bits_mean(precision, dtype):
    values = every_value(MODEL, X, precision) | {"input0": X}
    bits = {name: own.astype(dtype).view(np.uint16) for name, own in values.items()}
    assert convir.compare(MODEL, None, bits, precision=precision).match


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_subnormal_values_may_be_flushed(dtype):
    graph = Graph()
    x, w = graph.input(1, 4, 8, 8, dtype=dtype), (graph.values(4, 4, 1, 1) / 4000).astype(dtype)
    model, x = graph.model(graph.Conv(x, w)), graph.feeds["input0"]

    def flushed(array):
        return array.astype(np.float16) * (np.abs(array) >= 2.0**-14)

    actual = flushed(np.einsum("nchw,ocij->nohw", flushed(x), flushed(w), dtype=np.float32))
    assert convir.compare(model, x, actual, precision="f16").match is not False
    assert convir.compare(model, x, -actual, precision="f16").match is False


def test_splats_whose_roundings_all_lean_one_way():
    graph, x = Graph(), np.full((1, 64, 4, 4), 1.0039, np.float32)
    model = graph.model(graph.Conv(graph.input(*x.shape), np.full((2, 64, 3, 3), 0.50195, "f")))
    assert convir.compare(model, x, every_value(model, x, "bf16"), precision="bf16").match


def test_f16_overflows_where_it_must():
    graph = Graph()
    model = graph.model(graph.Mul(graph.input(1, 64), np.float32(50000)))
    x = graph.feeds["input0"]
    with np.errstate(over="ignore"):
        actual = rounded(x * np.float32(50000), "f16")
    assert convir.compare(model, x, actual, precision="f16").match
    assert convir.compare(model, x, np.full_like(x, np.inf), precision="f16").match is False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "layout"), [((2, 3, 7), "NWC"), ((1, 4, 4, 4), "NHWC"), ((1, 2, 3, 4, 3), "NDHWC")]
)
def test_channels_last_in_any_rank_with_the_input_among_the_arrays(shape, layout):
    x = Graph().values(*shape)
    model = network(x=x, widths=(4, 4))
    own = every_value(model, x, "f32") | {"input0": x}
    assert convir.compare(model, None, last(own), layout=layout).match
    assert convir.compare(model, None, last(own) | {"input0": x}, layout=layout).match
    result = convir.compare(model, None, last(own))
    assert (result.match, result.divergences) == (False, ())
    assert f"--layout {layout}" in result.causes[0].message
    assert not convir.compare(model, x, own, layout=layout)


def test_a_filter_among_the_inputs_may_be_in_either_order():
    graph = Graph()
    model = graph.model(graph.Conv(graph.input(1, 3, 6, 5), graph.input(4, 3, 3, 3)))
    own = graph.feeds | {"output0": run_onnxruntime(model, graph.feeds)[0]}
    assert convir.compare(model, None, last(own), layout="NHWC").match
    assert convir.compare(model, None, last(own) | {"input1": own["input1"]}, layout="NHWC").match


def test_inputs_in_another_layout_need_the_arrays_to_show_it():
    x = np.moveaxis(X, 1, -1)
    assert "--layout NHWC" in convir.compare(MODEL, x, last(RIGHT)).causes[0].message
    with pytest.raises(convir.ShapeError, match="must be 1x3x6x5"):
        convir.compare(MODEL, x, RIGHT)


def test_flattened_arrays_and_raw_bytes(tmp_path):
    values = last(RIGHT | {"input0": X})
    flat = {name: own.reshape(1, 1, 30, -1) for name, own in values.items()}
    assert convir.compare(MODEL, None, flat, layout="NHWC").match
    for name, own in values.items():
        (tmp_path / f"{name}.bin").write_bytes(own.tobytes())
    assert convir.compare(MODEL, None, tmp_path, layout="NHWC").match
    assert "--layout NHWC" in convir.compare(MODEL, None, tmp_path).causes[0].message


def test_one_array_in_another_layout_is_that_op_s_fault():
    values = RIGHT | last({"Conv4_0": RIGHT["Conv4_0"]})
    values["output0"] = values.pop("Conv4_0")
    assert blamed(convir.compare(MODEL, X, values)) == [("node4", ["data-layout"])]


def test_a_wrong_shape_is_shown_in_the_device_s_order():
    actual = last(RIGHT)["Conv4_0"][:, 1:]
    assert "is 1x5x5x5 on the device, but should be 1x6x5x5" in str(
        convir.compare(MODEL, X, actual, layout="NHWC")
    )


def test_values_that_the_program_itself_transposes():
    graph = Graph()
    image = graph.Conv(graph.input(1, 3, 6, 6), graph.values(4, 3, 3, 3))
    model = graph.model(graph.Tanh(graph.Transpose(image, perm=[0, 2, 3, 1])))
    x = graph.feeds["input0"]
    values = every_value(model, x, "f32")
    assert convir.compare(model, x, last(values), layout="NHWC").match
    assert convir.compare(model, x, values | last({image: values[image]}), layout="NHWC").match


def test_every_wrong_op_has_its_cause(tmp_path, monkeypatch):
    onnx.save(MODEL, path := tmp_path / "net.onnx")
    values = every_value(network(flipped=[0], unbiased=[2]), X, "f32")
    verdict = judge(tmp_path, path, [X], values)
    found = [(own["node"], own["causes"][0]["id"]) for own in verdict["divergences"]]
    assert found == [("node0", "filter-flipped"), ("node4", "bias-missing")]
    assert verdict["first_divergence"] | {"causes": verdict["causes"]} == verdict["divergences"][0]
    monkeypatch.setattr(comparison, "MOST_WORK", 0)
    result = convir.compare(MODEL, X, values)
    assert blamed(result) == [("node0", ["filter-flipped"]), ("node4", [])]
    assert "no cause was sought for 'Conv4_0'" in result.notes[-1]


def test_correlation(tmp_path):
    onnx.save(MODEL, path := tmp_path / "net.onnx")
    right = RIGHT["Conv4_0"]
    noisy = right + Graph().values(*right.shape) / 20
    pcc = np.corrcoef(right.ravel(), noisy.ravel())[0, 1]
    verdict = judge(tmp_path, path, [X], noisy, "--pcc", pcc - 1e-5)
    assert verdict["match"]
    assert verdict["values"][0]["pcc"] == pytest.approx(pcc, abs=1e-6)
    result = convir.compare(MODEL, X, noisy, pcc=pcc + 1e-5)
    assert (result.match, result.causes) == (False, ())
    assert "ignores scale" in convir.compare(MODEL, X, 2 * right, pcc=0.99).notes[0]
    assert convir.compare(MODEL, X, 2 * right, pcc=0.99, atol=0.1).match is False


@pytest.mark.parametrize(
    ("x", "actual", "match", "pcc"),
    [
        ([1, 1, 1], [1, 1, 1], True, 1),
        ([1, 1, 1], [1, 1.001, 1], True, None),
        ([1, 1, 1], [2, 2, 2], False, None),
        ([1, 2, 3], [0, 0, 0], False, 0),
        ([1, 2, 3], [1, 2, np.nan], False, None),
        ([1, 2, np.nan], [1, 2, np.nan], True, 1),
    ],
)
def test_correlation_of_constants_and_nans(tmp_path, x, actual, match, pcc):
    graph = Graph()
    onnx.save(graph.model(graph.Abs(graph.input(3))), path := tmp_path / "abs.onnx")
    verdict = judge(tmp_path, path, [np.float32(x)], np.float32(actual), "--pcc", 0.99)
    assert (verdict["match"], verdict["values"][0]["pcc"]) == (match, pcc)


def test_strict_fails_on_an_array_of_no_value():
    values = RIGHT | {"input0": X, "constant0": np.zeros(1)}
    assert convir.compare(MODEL, X, values, strict=True).match
    assert convir.compare(MODEL, X, values | {"typo": X}).match
    result = convir.compare(MODEL, X, values | {"typo": X}, strict=True)
    assert result.match is False
    assert "'typo' belongs to no value" in str(result)


def test_arrays_may_be_single_listed_or_named():
    (right,) = run_onnxruntime(MODEL, {"input0": X})
    assert convir.compare(MODEL, X, right)
    assert convir.compare(MODEL, [X], (right,))
    assert convir.compare(MODEL, {"input0": X}, {"output0": right}).raise_for_errors() is None
    with pytest.raises(convir.ReadError, match="'output1'"):
        convir.compare(MODEL, X, [right, right])
    with pytest.raises(convir.ShapeError, match="input0"):
        convir.compare(MODEL, X[0], right)


@pytest.mark.slow
def test_tensors_of_pytorch():
    torch = pytest.importorskip("torch")
    actual = torch.tensor(RIGHT["Conv4_0"], requires_grad=True).bfloat16()
    assert convir.compare(MODEL, torch.tensor(X), actual, precision="bf16")


def test_a_failure_explains_itself():
    result = convir.compare(MODEL, X, every_value(network(unbiased=[0]), X, "f32"))
    assert not result
    assert repr(result).startswith("<wrong at 'node0'; [bias-missing]")
    with pytest.raises(convir.ShapeError, match=r"likely cause \[bias-missing\]") as raised:
        result.raise_for_errors()
    assert (raised.value.code, raised.value.place.node) == ("values-differ", "node0")


def test_what_cannot_be_judged_does_not_pass():
    result = convir.compare(MODEL, X, RIGHT["Conv4_0"].astype(np.int8))
    assert (result.match, bool(result)) == (None, False)
    with pytest.raises(convir.UnsupportedError, match="cannot be judged"):
        result.raise_for_errors()


@pytest.mark.parametrize(
    "keywords", [{"precision": "f8"}, {"layout": "NHW"}, {"pcc": 99}, {"atol": -1}, {"rtol": "1"}]
)
def test_senseless_arguments_are_named(keywords):
    with pytest.raises(convir.UnsupportedError, match=next(iter(keywords))):
        convir.compare(MODEL, X, RIGHT, **keywords)
