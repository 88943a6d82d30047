"""The types of StableHLO's and TOSA's other ops. `$` stands where a type may be planted."""

import pytest

import convir


def faults(body):
    report = convir.check(body)
    every = [*report.diagnostics, *(found for op in report.ops for found in op.diagnostics)]
    return [found.code for found in every]


def shape(name, *numbers):
    values = f"dense<{list(numbers)}> : tensor<{len(numbers)}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{len(numbers)}>\n"


def resize(data):
    shapes = shape("s", 2, 1, 2, 1) + shape("o", 0, 0) + shape("b", 1, 1)
    types = f"(tensor<{data}>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>)"
    return f"{shapes}%r = tosa.resize %x, %s, %o, %b {{mode = BILINEAR}} : {types} -> tensor<$>"


def unary(op, operand, attributes=""):
    return f'%r = "{op}"(%x) {{{attributes}}} : (tensor<{operand}>) -> tensor<$>'


def binary(op, left, right, attributes=""):
    return f'%r = "{op}"(%x, %y) {{{attributes}}} : (tensor<{left}>, tensor<{right}>) -> tensor<$>'


QUANTIZED = "2x!quant.uniform<i8:f32, 0.5>"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (unary("tosa.cast", "2xi64"), "2xf32", "3xf32"),
        (unary("tosa.argmax", "2x3xf32", "axis = 1 : i32"), "2xi32", "2xf32"),
        (unary("tosa.reduce_sum", "f32", "axis = 0 : i32"), "f32", "1xf32"),
        (binary("tosa.table", "2xi16", "513xi16"), "2xi32", "2xi16"),
        (binary("tosa.mul", "2xi8", "2xi8"), "2xi32", "3xi32"),
        (binary("tosa.mul", "2xf32", "2xf32"), "2xf32", "2xf16"),
        (binary("tosa.matmul", "1x2x3xf16", "1x3x4xf16"), "1x2x4xf32", "1x2x3xf32"),
        (resize("1x2x2x1xi8"), "1x4x4x1xi32", "1x5x4x1xi32"),
        (unary("stablehlo.abs", "2xcomplex<f32>"), "2xf32", "2xcomplex<f32>"),
        (unary("stablehlo.real", "2xcomplex<f64>"), "2xf64", "2xf32"),
        (unary("stablehlo.uniform_dequantize", QUANTIZED), "2xf32", "2xf16"),
        (unary("stablehlo.bitcast_convert", "2xf32"), "2x4xi8", "2xi8"),
        (unary("stablehlo.bitcast_convert", "2x4xi8"), "2xf32", "2x4xf32"),
        (binary("stablehlo.dot", "2x3xi8", "3xi8"), "2xi32", "3xi32"),
        (
            "%r = stablehlo.broadcast %x, sizes = [3] : (tensor<2xf32>) -> tensor<$>",
            "3x2xf32",
            "2x3xf32",
        ),
        (
            "%r:2 = chlo.top_k(%x, k = 2) : tensor<5xf32> -> (tensor<$>, tensor<2xi32>)",
            "2xf32",
            "5xf32",
        ),
        (
            "%r = stablehlo.reduce(%x init: %y) applies stablehlo.add across dimensions = [0]"
            " : (tensor<2xf32>, tensor<f32>) -> tensor<$>",
            "f32",
            "f16",
        ),
    ],
)
def test_result(text, right, wrong):
    assert faults(text.replace("$", right)) == []
    assert convir.check(text.replace("$", right)).other_ops["unknown"] == {}
    assert faults(text.replace("$", wrong)) in (["result-shape"], ["element-type"])


def test_a_resize_may_broadcast_one_cell():
    assert faults(resize("1x1x1x3xf32").replace("$", "1x7x7x3xf32")) == []


@pytest.mark.parametrize(
    ("op", "right", "code"),
    [
        ("tosa.add", "2xf16", "element-type"),
        ("stablehlo.add", "2xf16", "element-type"),
        ("stablehlo.add", "f32", "operand-shape"),
    ],
)
def test_operands_of_one_type(op, right, code):
    assert faults(binary(op, "2xf32", right).replace("$", "2xf32")) == [code]


def test_custom_forms_give_each_value_its_own_type():
    report = convir.check("""
    func.func @main(%x: tensor<2xf32>, %n: tensor<2xi32>, %a: tensor<f32>, %b: tensor<i32>) {
      %c = stablehlo.complex %x, %x : tensor<2xcomplex<f32>>
      %t = stablehlo.tuple %x, %n : tuple<tensor<2xf32>, tensor<2xi32>>
      %o:2 = stablehlo.optimization_barrier %x, %n : tensor<2xf32>, tensor<2xi32>
      %r:2 = stablehlo.reduce(%o#0 init: %a), (%o#1 init: %b) across dimensions = [0]
          : (tensor<2xf32>, tensor<2xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
       reducer(%p: tensor<f32>, %q: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
        stablehlo.return %p, %j : tensor<f32>, tensor<i32>
      }
      return
    }""")
    assert report.ok, str(report)
    assert report.other_ops["unknown"] == {"stablehlo.tuple": 1}


@pytest.mark.parametrize("later", ["2x3", "2x4"])
@pytest.mark.parametrize(
    "faulty",
    [
        "stablehlo.add %x, %x : tensor<2x4xf32>",
        "stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<2x4xf32>",
        "call @same(%x) : (tensor<2x3xf32>) -> tensor<2x4xf32>",
    ],
)
def test_one_fault_is_reported_once(faulty, later):
    text = f"""
    func.func private @same(tensor<2x3xf32>) -> tensor<2x3xf32>
    func.func @main(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) {{
      %0 = {faulty}
      %1 = stablehlo.multiply %0, %y : tensor<{later}xf32>
      return
    }}"""
    assert len(faults(text)) == 1
