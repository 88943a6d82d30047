"""IREE's IR around the computation. Whole networks are in `network/test_exports.py`."""

import numpy as np
import pytest
from support.upstream_tools import IREE_OPT, needs_iree, reprinted

import convir

BUFFER = "!iree_tensor_ext.dispatch.tensor"
PROGRAM = f"""module {{
  util.global private @ones : tensor<1x3xf32>
  util.initializer {{
    %one = arith.constant 1.0 : f32
    %0 = flow.tensor.splat %one : tensor<1x3xf32>
    util.global.store %0, @ones : tensor<1x3xf32>
    util.return
  }}
  util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
    %x = hal.tensor.import %view "x" : !hal.buffer_view -> tensor<?x3xf32>{{%n}}
    %ones = util.global.load immutable @ones : tensor<1x3xf32>
    %row = flow.tensor.slice %x[%c1, %c0 for %c1, %c3] : tensor<?x3xf32>{{%n}} -> tensor<1x3xf32>
    %0 = flow.tensor.update %ones, %x[%c1, %c0] : tensor<1x3xf32> -> %x as tensor<?x3xf32>{{%n}}
    %1 = flow.dispatch.workgroups[%n](%row, %0, %n)
        : (tensor<1x3xf32>, tensor<?x3xf32>{{%n}}, index) -> %0{{%n}} =
        (%a: {BUFFER}<readonly:tensor<1x3xf32>>,
         %b: {BUFFER}<readwrite:tensor<?x3xf32>>, %m: index) {{
      %t = iree_tensor_ext.dispatch.tensor.load %a,
        offsets = [0, 1], sizes = [1, 2], strides = [1, 1]
        : {BUFFER}<readonly:tensor<1x3xf32>> -> tensor<2xf32>
      iree_tensor_ext.dispatch.tensor.store %t, %b,
        offsets = [0, 0], sizes = [1, 2], strides = [1, 2]
        : tensor<2xf32> -> {BUFFER}<readwrite:tensor<?x3xf32>>{{%m}}
      flow.return
    }}
    %2 = flow.dispatch.region -> (tensor<?x3xf32>{{%n}}) {{
      %sum = arith.addf %1, %x : tensor<?x3xf32>
      flow.return %sum : tensor<?x3xf32>
    }}
    %out = hal.tensor.export %2 "y" : tensor<?x3xf32>{{%n}} -> !hal.buffer_view
    util.return %out : !hal.buffer_view
  }}
}}"""


def assert_runs(text):
    x = np.arange(12, dtype=np.float32).reshape(4, 3)
    written = x.copy()
    written[1], written[0, ::2] = 1, x[1, 1:]
    np.testing.assert_array_equal(convir.compile(text, "interpreter")(x), written + x)


def test_views_initializers_and_tied_results():
    assert_runs(PROGRAM)


@needs_iree
def test_generic_syntax():
    assert_runs(*reprinted(IREE_OPT, [PROGRAM], "--mlir-print-op-generic"))


@pytest.mark.parametrize(
    ("right", "wrong", "op"),
    [
        ("%c1, %c3]", "%c1, %c1]", "flow.tensor.slice"),
        ("offsets = [0, 1]", "offsets = [0, 2]", "iree_tensor_ext.dispatch.tensor.load"),
        ("readonly:tensor<1x3xf32>", "readonly:tensor<1x4xf32>", "flow.dispatch.workgroups"),
    ],
)
def test_a_fault_is_found(right, wrong, op):
    report = convir.check(PROGRAM.replace(right, wrong))
    assert not report.ok
    assert f"error: '{op}'" in str(report)


def test_a_body_that_is_spread_over_workgroups_is_refused():
    spread = PROGRAM.replace("      %t =", "%id = flow.dispatch.workgroup.id[0] : index\n%t =")
    with pytest.raises(convir.UnsupportedError, match=r"workgroup\.id"):
        convir.compile(spread.replace("offsets = [0, 0]", "offsets = [%id, 0]"), "interpreter")


def test_unsigned_quantization_and_back():
    maps = ", ".join(f"affine_map<(i) -> ({own})>" for own in ("i", "", "", "i"))
    settings = f"indexing_maps = [{maps}], quant_min = 0, quant_max = 255"
    text = f"""func.func @main(%x: tensor<5xf32>) -> tensor<5xf32> {{
      %scale = arith.constant 0.5 : f32
      %zero = arith.constant 200 : i64
      %e = tensor.empty() : tensor<5xi8>
      %q = iree_linalg_ext.quantize_affine <{settings}, storage_unsigned>
        ins(%x, %scale, %zero : tensor<5xf32>, f32, i64) outs(%e : tensor<5xi8>) -> tensor<5xi8>
      %y = iree_linalg_ext.dequantize_affine <{settings}, input_unsigned>
        ins(%q, %scale, %zero : tensor<5xi8>, f32, i64) outs(%x : tensor<5xf32>) -> tensor<5xf32>
      return %y : tensor<5xf32>
    }}"""
    actual = convir.compile(text, "interpreter")(np.float32([-500, -1.3, 0.25, 0.75, 99]))
    assert actual.tolist() == [-100, -1.5, 0, 1, 27.5]


@pytest.mark.parametrize(
    ("dialect", "inputs"),
    [("tm_tensor", ""), ("iree_linalg_ext", "ins(%x, %i : tensor<2x4xf32>, tensor<2x4xi64>)")],
)
def test_a_sort_keeps_equal_values_in_order(dialect, inputs):
    types = "tensor<2x4xf32>, tensor<2x4xi64>"
    text = f"""func.func @main(%x: tensor<2x4xf32>, %i: tensor<2x4xi64>) -> ({types}) {{
      %0:2 = {dialect}.sort dimension(1) {inputs} outs(%x, %i : {types}) {{
      ^bb0(%a: f32, %b: f32, %c: i64, %d: i64):
        %leads = arith.cmpf oge, %a, %b : f32
        {dialect}.yield %leads : i1
      }} -> {types}
      return %0#0, %0#1 : {types}
    }}"""
    data = np.float32([[1, 3, 1, 3], [0, 2, 5, -1]])
    values, places = convir.compile(text, "interpreter")(data, np.indices((2, 4))[1])
    assert values.tolist() == [[3, 3, 1, 1], [5, 2, 0, -1]]
    assert places.tolist() == [[1, 3, 0, 2], [2, 1, 0, 3]]
