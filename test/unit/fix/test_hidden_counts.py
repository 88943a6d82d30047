"""A wrong convolution of 5x5 that is 3x3, and a count of 25 that `fix` cannot rewrite."""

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
