"""After a wrong convolution: counts that `fix` could miss, or take for another mean's."""

import re

import pytest
from support.fixing import RefusedError, fixed

from convir.cli.main import main

IMAGE, ONE = "tensor<1x1x5x5xf32>", "tensor<1x1x1x1xf32>"


def reduced(reduction, user, factor):
    return f"""func.func @main(%x: {IMAGE}, %w: tensor<1x1x3x3xf32>) -> {ONE} {{
  %y = "onnx.Conv"(%x, %w) : ({IMAGE}, tensor<1x1x3x3xf32>) -> {IMAGE}
  %m = "onnx.{reduction}"(%y) {{axes = [2, 3]}} : ({IMAGE}) -> {ONE}
  %c = onnx.Constant dense<{factor}> : {ONE}
  %r = "onnx.{user}"(%m, %c) : ({ONE}, {ONE}) -> {ONE}
  return %r : {ONE}
}}
"""


@pytest.mark.parametrize("factor", [25 / 24, 25.0])
def test_an_unbiased_variance_is_refused(factor):
    with pytest.raises(RefusedError, match="may hide that count"):
        fixed(reduced("ReduceMeanV13", "Mul", factor), "attributes")


def test_a_mean_may_be_scaled_by_another_number():
    assert "1x1x3x3xf32>) -> " + ONE in fixed(reduced("ReduceMeanV13", "Mul", 0.5), "attributes")


def test_a_sum_before_weights_gets_a_note(tmp_path, capsys):
    path = tmp_path / "sum.mlir"
    path.write_text(reduced("ReduceSumV11", "MatMul", 0.08))
    assert main(["fix", str(path), "--trust", "attributes"]) == 0
    assert "sums 9 values in place of 25, and is assumed" in capsys.readouterr().err


@pytest.mark.parametrize(("height", "width"), [(7, 9), (7, 7)])
def test_each_of_two_means_keeps_its_own_count(height, width):
    image, row = f"tensor<1x1x{height}x{width}xf32>", f"tensor<1x1x1x{width}xf32>"
    text = f"""func.func @main(%x: {image}, %w: tensor<1x1x4x3xf32>) -> {ONE} {{
  %y = "onnx.Conv"(%x, %w) : ({image}, tensor<1x1x4x3xf32>) -> {image}
  %h = onnx.Constant dense<{height}.0> : tensor<f32>
  %v = onnx.Constant dense<{width}.0> : tensor<f32>
  %a = "onnx.ReduceSumV11"(%y) {{axes = [2]}} : ({image}) -> {row}
  %b = "onnx.Div"(%a, %h) : ({row}, tensor<f32>) -> {row}
  %c = "onnx.ReduceSumV11"(%b) {{axes = [3]}} : ({row}) -> {ONE}
  %d = "onnx.Div"(%c, %v) : ({ONE}, tensor<f32>) -> {ONE}
  return %d : {ONE}
}}
"""
    counts = re.findall(r"dense<(.+?)>", fixed(text, "attributes"))
    assert list(map(float, counts)) == [height - 3, width - 2]
