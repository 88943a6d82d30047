"""No verdict rests on a guess, and what needs none is still judged."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support.devices import causes, convolve, judge
from support.graphs import sample

from convir.cli.main import main

T, FILTER = "tensor<1x6x6x4xf32>", "tensor<4x3x3x4xf32>"
X, W = sample((1, 6, 6, 4)), sample((4, 3, 3, 4), seed=1)
ELIDED = f"%v = arith.constant dense_resource<__elided__> : {FILTER}"


def program(*lines, results="%3"):
    types = ", ".join([T] * len(results.split()))
    head = f"func.func @main(%x: {T}, %w: {FILTER}) -> ({types}) {{"
    return "\n".join([head, *lines, f"return {results} : {types}", "}"])


def conv(result, x, w="%w"):
    layouts = 'layout = "NHWC", filter_layout = "OHWI", padding = "SAME"'
    return f"{result} = convir.conv2d {x}, {w} {{{layouts}}} : ({T}, {FILTER}) -> {T}"


def relu(result, x):
    return f"{result} = convir.relu {x} : ({T}) -> {T}"


LAYERS = conv("%0", "%x"), relu("%1", "%0"), conv("%2", "%1"), relu("%3", "%2")
TWO_LAYERS = program(*LAYERS)


def device(first=W, second=W, x=X):
    values = {"%0": convolve(x, first, low=(1, 1))}
    values["%1"] = np.maximum(values["%0"], 0)
    values["%2"] = convolve(values["%1"], second, low=(1, 1))
    return values | {"output0": np.maximum(values["%2"], 0)}


def matches(verdict):
    return {value["name"]: value["match"] for value in verdict["values"]}


def reason(verdict):
    assert (verdict["match"], verdict["first_divergence"], verdict["causes"]) == (None, None, [])
    return next(value["reason"] for value in verdict["values"] if value["reason"])


def test_only_what_depends_on_an_elided_constant_is_left_open(tmp_path):
    text = program(ELIDED, *LAYERS[:2], conv("%2", "%1", "%v"), LAYERS[3])
    verdict = judge(tmp_path, text, (X, W), device())
    assert matches(verdict) == {"%0": True, "%1": True, "%2": None, "output0": True}
    assert "elided" in reason(verdict)
    flipped = device(W[:, ::-1, ::-1])
    assert causes(judge(tmp_path, text, (X, W), flipped)) == ["filter-flipped"]
    assert judge(tmp_path, text, (X, W), X[:, 1:])["match"] is False
    assert judge(tmp_path, text, (X, W), device()["output0"], "--atol", 1e6)["match"] is None


def test_zeros_that_seeded_weights_happen_to_give_prove_nothing(tmp_path):
    bias = "%b = arith.constant dense_resource<__elided__> : tensor<4xf32>"
    less = f"%0 = convir.sub %x, %b : ({T}, tensor<4xf32>) -> {T}"
    text = program(bias, less, relu("%3", "%0"))
    assert "elided" in reason(judge(tmp_path, text, (X / 100, W), X * 0))


def test_an_elided_constant_that_becomes_an_attribute(tmp_path):
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<6xf32> {
      %c = stablehlo.constant dense_resource<__elided__> : tensor<f32>
      %0 = stablehlo.pad %x, %c, low = [1], high = [1], interior = [0]
         : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
      return %0 : tensor<6xf32>
    }"""
    assert "elided" in reason(judge(tmp_path, text, [sample((4,))], np.pad(sample((4,)), 1)))


def test_a_run_with_the_same_seeded_weights_matches(tmp_path):
    path, arrays = tmp_path / "net.mlir", str(tmp_path / "io.npz")
    path.write_text(program(ELIDED, conv("%3", "%x", "%v")))
    assert main(["run", str(path), "-o", arrays]) == 0
    assert main(["compare", str(path), "--actual", arrays]) == 0


def renumbered(values):
    """As a program that fuses each ReLU into its convolution names them."""
    return {"%0": values["%1"], "%1": values["output0"], "output0": values["output0"]}


def channels_swapped(values):
    return values | {name: values[name][..., ::-1] for name in ("%0", "%1")}


def channels_first(values):
    return values | {"%1": values["%1"].transpose(0, 3, 1, 2)}


OTHER_PROGRAMS = [
    renumbered,
    lambda values: {"%0": values["%1"], "output0": values["output0"]},
    lambda values: {"%3": values["%0"], "output0": values["output0"]},
    lambda values: {"%3": W, "output0": values["output0"]},
    lambda values: {"%2": X, "%7": X, "output0": values["output0"]},
]


@pytest.mark.parametrize("dump", [*OTHER_PROGRAMS, channels_swapped, channels_first])
def test_an_array_that_only_shares_a_name_is_not_blamed(tmp_path, dump):
    verdict = judge(tmp_path, TWO_LAYERS, (X, W), dump(device()))
    assert "another program" in reason(verdict)
    assert matches(verdict)["output0"]


@pytest.mark.parametrize("dump", OTHER_PROGRAMS)
def test_a_fault_is_found_past_the_namesakes(tmp_path, dump):
    verdict = judge(tmp_path, TWO_LAYERS, (X, W), dump(device(second=W[:, ::-1, ::-1])))
    assert causes(verdict) == ["filter-flipped"]
    assert verdict["first_divergence"]["line"] == 4


def test_namesakes_alone_tell_nothing(tmp_path):
    assert "another program" in reason(judge(tmp_path, TWO_LAYERS, (X, W), {"%1": X, "%9": X}))


@pytest.mark.parametrize("extra", ["%9", "%w", "labels"])
def test_a_fault_that_the_later_values_bear_out_is_blamed(tmp_path, extra):
    verdict = judge(tmp_path, TWO_LAYERS, (X, W), device(W * 1.02) | {extra: X})
    assert matches(verdict) == {"%0": False, "%1": True, "%2": True, "output0": True}


def test_two_faults_are_both_blamed(tmp_path):
    verdict = judge(tmp_path, TWO_LAYERS, (X, W), device(W * 1.02, -W) | {"%w": W})
    assert matches(verdict) == {"%0": False, "%1": True, "%2": False, "output0": True}


def test_a_device_that_had_other_inputs(tmp_path):
    other = sample(X.shape, seed=7)
    actual = {"input0": other, "output0": device(x=other)["output0"]}
    assert "'input0'" in reason(judge(tmp_path, TWO_LAYERS, (X, W), actual))
    actual["input0"] = X.astype(bfloat16).transpose(0, 3, 1, 2)
    assert judge(tmp_path, TWO_LAYERS, (X, W), actual)["match"] is False


def test_a_lost_output_is_no_match(tmp_path):
    text, values = program(*LAYERS, results="%3, %1"), device()
    assert judge(tmp_path, text, (X, W), values["output0"])["match"] is None
    assert judge(tmp_path, text, (X, W), -values["output0"])["match"] is False
    assert judge(tmp_path, text, (X, W), {"%0": values["%0"]})["match"]


def test_right_values_that_are_all_nan(tmp_path):
    nans = np.full_like(X, np.nan)
    assert "NaN" in reason(judge(tmp_path, TWO_LAYERS, (nans, W), nans))
    assert judge(tmp_path, TWO_LAYERS, (X, W), nans)["match"] is False


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e30])
def test_one_odd_input_hides_no_fault_elsewhere(tmp_path, odd):
    tall = TWO_LAYERS.replace("1x6x6", "1x40x6")
    x = sample((1, 40, 6, 4))
    x[0, 0, 0, 0] = odd
    with np.errstate(invalid="ignore"):
        actual = device(x=x)["output0"]
    assert judge(tmp_path, tall, (x, W), actual)["match"]
    actual[:, 30:] = 0
    assert judge(tmp_path, tall, (x, W), actual)["match"] is (None if odd == 1e30 else False)


def unary(op, shape, before, after):
    first, second = (f"tensor<{shape}x{element}>" for element in (before, after))
    body = f"%0 = convir.{op} %x : ({first}) -> {second}\nreturn %0 : {second}"
    return f"func.func @main(%x: {first}) -> {second} {{\n{body}\n}}"


def test_empty_arrays(tmp_path):
    empty = np.zeros((0, 3), np.float32)
    assert judge(tmp_path, unary("exp", "0x3", "f32", "f32"), [empty], empty)["match"]
    assert judge(tmp_path, TWO_LAYERS, (X, W), empty)["match"] is False


def test_numbers_of_another_kind_are_not_blamed(tmp_path):
    bits = device()["output0"].astype(bfloat16).view(np.uint16)
    assert judge(tmp_path, TWO_LAYERS, (X, W), bits)["match"]
    assert "bits" in reason(judge(tmp_path, TWO_LAYERS, (X, W), bits.astype(np.uint32)))
    text, x = unary("neg", "9", "i8", "i8"), np.arange(9, dtype=np.int8)
    assert "same bits" in reason(judge(tmp_path, text, [x], (-x).view(np.uint8)))
    assert "dequantised" in reason(judge(tmp_path, text, [x], x * -0.1))
    assert judge(tmp_path, text, [x], x * 2.0)["match"] is False


def test_integers_that_a_float_cannot_hold(tmp_path):
    text, x = unary("neg", "9", "i32", "i32"), np.arange(9, dtype=np.int32) * 99_999_999
    assert judge(tmp_path, text, [x], (-x).astype(np.float32))["match"]
    assert judge(tmp_path, text, [x], (1 - x).astype(np.float32))["match"] is False


def test_values_too_small_for_the_saved_type(tmp_path):
    text, x = unary("neg", "9", "f32", "f32"), sample((9,)) / 1e9
    assert "rounding alone" in reason(judge(tmp_path, text, [x], (-x).astype(np.float16)))


def test_a_square_that_overflows_only_if_it_is_stored(tmp_path):
    lines = f"%0 = convir.mul %x, %x : ({T}, {T}) -> {T}", f"%3 = convir.sqrt %0 : ({T}) -> {T}"
    x, w = (X * 300).astype(np.float16), W.astype(np.float16)
    text = program(*lines).replace("f32", "f16")
    assert "overflows" in reason(judge(tmp_path, text, (x, w), np.abs(x)))


def test_terms_that_cancel_leave_a_match(tmp_path):
    x, w = np.full_like(X, 0.1), np.zeros_like(W)
    w[:, 1, 1] = 0.1, 0.2, 0.3, -0.6
    assert judge(tmp_path, program(conv("%3", "%x")), (x, w), X * 1e-9)["match"]


def test_a_given_tolerance_that_lets_zeros_pass_is_pointed_out(tmp_path):
    verdict = judge(tmp_path, TWO_LAYERS, (X, W), X * 0, "--atol", 1000)
    assert verdict["match"] and "larger than its values" in verdict["notes"][0]


STORED = np.rint(W * 100).clip(-127, 127).astype(np.int8)
QUANTISED = "tensor<4x3x3x4x!quant.uniform<i8:f32, 0.01>>"
HYBRID = program(
    f'%v = "tfl.pseudo_qconst"() {{qtype = {QUANTISED}, '
    f"value = dense<{STORED.tolist()}> : tensor<4x3x3x4xi8>}} : () -> {QUANTISED}",
    '%0 = "tfl.conv_2d"(%x, %v) {dilation_h_factor = 1, dilation_w_factor = 1, padding = "SAME", '
    f"stride_h = 1, stride_w = 1}} : ({T}, {QUANTISED}) -> {T}",
    *LAYERS[1:],
)


def hybrid_device(second=W):
    """It quantises its input as it runs, as TensorFlow Lite does."""
    scale = np.abs(X).max() / 127
    return device(STORED * np.float32(0.01), second, np.rint(X / scale) * scale)


def test_a_hybrid_convolution_is_not_blamed(tmp_path):
    output = hybrid_device()["output0"]
    assert "dequantised filter" in reason(judge(tmp_path, HYBRID, (X, W), output))
    assert judge(tmp_path, HYBRID, (X, W), device(STORED * np.float32(0.01)))["match"]
    assert judge(tmp_path, HYBRID, (X, W), output[:, 1:])["match"] is False


def test_the_ops_after_an_assumption_are_still_judged(tmp_path):
    verdict = judge(tmp_path, HYBRID, (X, W), hybrid_device())
    assert matches(verdict) == {"%0": None, "%1": True, "%2": True, "output0": True}
    flipped = hybrid_device(W[:, ::-1, ::-1])
    assert causes(judge(tmp_path, HYBRID, (X, W), flipped)) == ["filter-flipped"]


def test_every_op_with_the_same_assumption_is_left_open(tmp_path):
    x, w, y = "tensor<1x1x1x2xf32>", "tensor<2x2x1x1xf32>", "tensor<1x1x1x2xf32>"
    layer = (
        '{} = "ttir.conv2d"({}, %w, %third) '
        "{{stride = 1 : i32, padding = 0 : i32, dilation = 1 : i32, groups = 1 : i32}} "
        f": ({x}, {w}, {y}) -> {y}\n"
    )
    text = f"func.func @main(%x: {x}, %w: {w}, %third: {y}) -> {y} {{\n"
    text += layer.format("%0", "%x") + layer.format("%1", "%0") + f"return %1 : {y}\n}}"
    inputs = sample((1, 1, 1, 2)), sample((2, 2, 1, 1), seed=1), sample((1, 1, 1, 2), seed=2)
    # An older device takes the third operand for a destination.
    first = inputs[0] @ inputs[1][:, :, 0, 0].T
    verdict = judge(tmp_path, text, inputs, {"%0": first, "%1": first @ inputs[1][:, :, 0, 0].T})
    assert matches(verdict) == {"%0": None, "%1": None}
    assert "taken for the bias" in reason(verdict) and len(verdict["notes"]) == 1


def test_a_note_that_is_not_about_values_hides_no_fault(tmp_path):
    text = """#same = affine_map<(i) -> (i)>
    func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
      %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
           ins(%x : tensor<9xf32>) outs(%x : tensor<9xf32>) {
      ^bb0(%in: f32, %out: f32):
        %is_number = arith.cmpf oeq, %in, %in : f32
        cf.assert %is_number, "NaN"
        %negated = arith.negf %in : f32
        linalg.yield %negated : f32
      } -> tensor<9xf32>
      return %0 : tensor<9xf32>
    }"""
    verdict = judge(tmp_path, text, [sample((9,))], sample((9,)))
    assert "cf.assert" in verdict["notes"][0] and verdict["match"] is False
