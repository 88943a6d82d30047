"""The rules and spellings of TOSA, linalg and StableHLO that the generated ops do not reach."""

import re

import numpy as np
import pytest

import convir

CONV = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
STRIDED = CONV.replace("stride = array<i64: 1, 1>", "stride = array<i64: 2, 2>")
POOL = "kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>"
GROUPS = "batch_group_count = 1 : i64, feature_group_count = 1 : i64"
QUANTIZED = "!quant.uniform<i8:f32, 0.5>"


def generic(name, shapes, attributes, before=""):
    """`shapes` are the operands' and then the result's, and are separated by `;`."""
    *types, result = (
        text.strip() if text.strip()[0] == "!" else f"tensor<{text.strip()}>"
        for text in shapes.split(";")
    )
    names = [f"%a{at}" for at in range(len(types))]
    parameters = [f"{n}: {type_}" for n, type_ in zip(names, types) if f"{n} =" not in before]
    return f"""func.func @main({", ".join(parameters)}) {{
      {before}
      %y = "{name}"({", ".join(names)}) {{{attributes}}} : ({", ".join(types)}) -> {result}
      return
    }}"""


def tosa_conv(elements, accumulator, before=""):
    x, w, b, y = elements.split()
    shapes = f"1x4x4x2x{x}; 3x1x1x2x{w}; 3x{b}; 1x{x}; 1x{w}; 1x4x4x3x{y}"
    return generic("tosa.conv2d", shapes, f"{CONV}, acc_type = {accumulator}", before)


def old_transposed(attributes, result, zero_points=""):
    shapes = f"1x4x4x2xf32; 3x3x3x2xf32; 3xf32; {zero_points}{result}xf32"
    return generic("tosa.transpose_conv2d", shapes, f"stride = array<i64: 2, 2>, {attributes}")


def new_transposed(attributes):
    return old_transposed(f"{attributes}, acc_type = f32", "1x9x9x3", "1xf32; 1xf32; ")


def linalg(name, shapes, attributes="", kind="tensor", result=None):
    x, w, y = (f"{kind}<{shape}xf32>" for shape in shapes.split())
    arrow = f"-> {result or y}" if kind == "tensor" else ""
    return f"""func.func @main(%x: {x}, %w: {w}, %y: {y}) {{
      linalg.{name} {{{attributes}}} ins(%x, %w : {x}, {w}) outs(%y : {y}) {arrow}
      return
    }}"""


def hlo(numbers="[b, 0, f]x[0, i, o]->[b, 0, f]", more="", elements="f32;f32;f32", name=None):
    name = name or "stablehlo.convolution"
    shapes = "1x4x2x{}; 2x2x3x{}; 1x3x3x{}".format(*elements.split(";"))
    if numbers[0] != "{":
        numbers = f"#{name.partition('.')[0]}.conv<{numbers}>"
    return generic(name, shapes, f"{GROUPS}, dimension_numbers = {numbers}{more}")


def raw(input_feature=2):
    return (
        f"input_batch_dimension = 0, input_feature_dimension = {input_feature}, "
        "input_spatial_dimensions = [1], kernel_input_feature_dimension = 1, "
        "kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0], "
        "output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]"
    )


def dynamic_conv(padding, size, constant=None):
    before = f"%a2 = stablehlo.constant dense<{constant}> : tensor<{padding}>" if constant else ""
    numbers = "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>"
    shapes = f"1x4x2xf32; 2x2x3xf32; {padding}; 1x{size}x3xf32"
    return generic("stablehlo.dynamic_conv", shapes, f"{GROUPS}, {numbers}", before)


def reduce_window(shapes, window="1, 2, 2, 1"):
    return generic(
        "mhlo.reduce_window", shapes, f"window_dimensions = dense<[{window}]> : tensor<4xi64>"
    )


def with_body(text, type_, arguments="pq", returned=None):
    parameters = ", ".join(f"%{name}: tensor<{type_}>" for name in arguments)
    result = f"%r : tensor<{returned}>" if returned else f"%p : tensor<{type_}>"
    block = f"^bb0({parameters}):\n mhlo.return {result}"
    return text.replace("(%a0, %a1)", f"(%a0, %a1) ({{\n{block}\n}})")


def block_scaled(channels, blocks, filter_rows=3, data=None):
    data = data or f"1x4x4x{channels}"
    shapes = (
        f"{data}xf4E2M1FN; 1x4x4x{blocks}xf8E8M0FNU; 3x1x1x{channels}xf4E2M1FN; "
        f"{filter_rows}x1x1x2xf8E8M0FNU; 1xf32; !tosa.shape<4>; !tosa.shape<2>; !tosa.shape<2>; "
        "1x4x4x3xf32"
    )
    return generic("tosa.conv2d_block_scaled", shapes, "")


def adaptive_pool(size):
    shapes = f"1x4x4x2xf32; !tosa.shape<2>; !tosa.shape<2>; !tosa.shape<4>; 1x{size}x2x2xf32"
    before = "\n".join(
        f"%a{at} = tosa.const_shape {{values = dense<{value}> : tensor<{count}xindex>}} "
        f": () -> !tosa.shape<{count}>"
        for at, value, count in ((1, 2, 2), (2, 2, 2), (3, 0, 4))
    )
    return generic("tosa.max_pool2d_adaptive", shapes, "", before)


def constant(name, key, value, type_):
    return f'{name} = "tosa.const"() {{{key} = dense<{value}> : {type_}}} : () -> {type_}'


OLD_CONSTANT = constant("%c", "value", 0, "tensor<1xi8>")
ANY = "1x1x1x1x!quant.any<i8<-8:7>>"
NO_CROP = "out_pad = array<i64: 0, 0, 0, 0>"
PER_AXIS = "!quant.uniform<i8:f32:{}, {{0.5, 0.25{}}}>"

BY_CHANNEL = PER_AXIS.format(3, "")
ANY_SHAPE = "out_shape = [-1, -1, -1, -1]"
OLD_BYTES = "1x1x1x1xi8; 1x1x1x1xi8; 1xi32; 1x1x1x1xi32"
ZERO_POINTS = "quantization_info = #tosa.conv_quant<input_zp = 1, weight_zp = 0>"

FLOAT_WINDOW = reduce_window("1x4x4x2xf32; f32; 1x3x3x2xf32")

CASES = [
    ("ok", tosa_conv("i16 i8 i48 i48", "i48")),
    ("ok", tosa_conv("i8 i4 i32 i32", "i32")),
    ("ok", tosa_conv("f8E4M3FN f8E4M3FN f16 f16", "f16")),
    (
        "ok",
        generic(
            "tosa.conv2d", f"{ANY}; {ANY}; 1xi32; 1xi8; 1xi8; {ANY}", f"{CONV}, acc_type = i32"
        ),
    ),
    ("error accumulator-type", tosa_conv("f32 f32 f32 f32", "f16")),
    ("warning accumulator-type", tosa_conv("i8 i8 i32 i8", "i32")),
    ("error element-type", tosa_conv("f32 i8 f32 f32", "f32")),
    ("error element-type", tosa_conv("f16 f16 f32 f16", "f32")),
    (
        "error quantization",
        tosa_conv("i16 i8 i48 i48", "i48", constant("%a3", "values", 3, "tensor<1xi16>")),
    ),
    (
        "error attribute-missing",
        generic("tosa.conv2d", "1x1x1x1xf32; 1x1x1x1xf32; 1xf32; 1xf32; 1xf32; 1x1x1x1xf32", CONV),
    ),
    ("error operand-count", generic("tosa.conv2d", "1x1x1x1xf32; 1x1x1x1xf32; 1x1x1x1xf32", CONV)),
    (
        "error bias-shape",
        generic("tosa.conv2d", "1x1x1x1xf32; ?x1x1x1xf32; 3xf32; 1x1x1x4xf32", CONV),
    ),
    ("partial", generic("tosa.conv2d", "1x1x1x1xf32; 4x1x1x1xf32; 1xf32; *xf32", CONV)),
    (
        "warning stride-remainder",
        generic("tosa.conv2d", "1x4x3x1xf32; 1x1x1x1xf32; 1xf32; 1x2x2x1xf32", STRIDED),
    ),
    (
        "error stride-remainder result-shape",
        generic("tosa.conv2d", "1x4x3x1xf32; 1x1x1x1xf32; 1xf32; 1x3x2x1xf32", STRIDED),
    ),
    ("error stride-remainder", generic("tosa.max_pool2d", "1x5x4x1xf32; 1x2x2x1xf32", POOL)),
    (
        "warning stride-remainder",
        generic("tosa.max_pool2d", "1x5x4x1xf32; 1x2x2x1xf32", POOL, OLD_CONSTANT),
    ),
    ("error element-type", generic("tosa.max_pool2d", "1x4x4x1xf32; 1x2x2x1xf16", POOL)),
    (
        "error empty-tensor",
        generic("tosa.max_pool2d", "0x4x4x1xf32; 0x2x2x1xf32", POOL),
    ),
    ("ok", old_transposed(f"{NO_CROP}, out_shape = array<i64: 1, -1, -1, 3>", "1x9x9x3")),
    (
        "error result-shape",
        old_transposed(f"{NO_CROP}, out_shape = array<i64: 1, 8, 9, 3>", "1x9x9x3"),
    ),
    (
        "error result-shape",
        old_transposed(f"{NO_CROP}, out_shape = array<i64: 1, 8, 8, 3>", "1x8x8x3"),
    ),
    (
        "ok",
        old_transposed("out_pad = [0, 1], out_shape = [1, 8, 8, 3], dilation = [1, 1]", "1x8x8x3"),
    ),
    ("ok", old_transposed(f"out_pad = [1, 0, 2, 1], {ANY_SHAPE}", "1x8x6x3")),
    ("ok", old_transposed(f"out_pad = [1, 0, 2, 1], {ANY_SHAPE}", "1x10x12x3")),
    ("error result-shape", old_transposed(f"out_pad = [1, 0, 2, 1], {ANY_SHAPE}", "1x8x12x3")),
    ("error result-shape", old_transposed("out_pad = array<i64: 1, 0, 2, 1>", "1x8x6x3")),
    ("warning element-type", tosa_conv("f32 f16 f32 f32", "f32")),
    ("warning element-type", tosa_conv("i8 i8 f32 i32", "i32")),
    ("ok", tosa_conv("f8E4M3FN f8E5M2 f16 f16", "f16")),
    ("error attribute-missing", generic("tosa.conv2d", OLD_BYTES, CONV)),
    ("ok", generic("tosa.conv2d", OLD_BYTES, f"{CONV}, acc_type = i32")),
    ("ok", generic("tosa.conv2d", OLD_BYTES, f"{CONV}, {ZERO_POINTS}")),
    (
        "error quantization",
        generic("tosa.conv2d", re.sub("i8|i32", "f32", OLD_BYTES), f"{CONV}, {ZERO_POINTS}"),
    ),
    (
        "error quantization",
        reduce_window(f"1x4x4x2x{BY_CHANNEL}; {QUANTIZED}; 1x3x3x2x{BY_CHANNEL}").replace(
            "mhlo", "stablehlo"
        ),
    ),
    ("ok", adaptive_pool(2)),
    ("error result-shape", adaptive_pool(3)),
    ("ok", linalg("conv_2d", "5x6 2x2 4x5", kind="memref")),
    ("error result-too-small", linalg("conv_2d", "5x6 2x2 4x4", kind="memref")),
    ("ok", linalg("conv_1d_nwc_wcf", "1x2x2 3x2x3 1x0x3")),
    ("unchecked", linalg("depthwise_conv_1d_nwc_wc", "1x4x0 1x0 1x4x0")),
    ("error rank", linalg("conv_1d", "* 1 4")),
    ("error channels", linalg("conv_1d_nwc_wcf", "?x4x2 1x3x3 ?x4x3")),
    ("error result-shape", linalg("depthwise_conv_1d_nwc_wc", "1x4x2 1x? 1x4x3")),
    ("error destination", linalg("conv_1d", "4 1 3", result="tensor<4xf32>")),
    ("error attribute-value", linalg("conv_1d_nwc_wcf", "1x4x2 1x2x3 1x4x3", "strides = [1]")),
    (
        "error attribute-unknown result-too-small",
        linalg("pooling_nwc_max", "1x4x2 2 1x2x2", "stride = dense<2> : tensor<1xi64>"),
    ),
    (
        "warning attribute-unknown",
        linalg("pooling_nwc_max", "1x4x2 1 1x4x2", "dilatons = dense<2> : tensor<1xi64>"),
    ),
    (
        "ok",
        linalg("pooling_nwc_max", "1x4x2 1 1x4x2", "stride = 1, depth = 2, lowering_config = [4]"),
    ),
    ("ok", hlo(f"raw {raw()}")),
    ("ok", hlo(f"{{{raw()}}}", name="mhlo.convolution")),
    ("error layout", hlo(f"raw {raw(input_feature=1)}")),
    ("error layout", hlo(f"raw {raw(input_feature=3)}")),
    ("error layout", hlo("[b, 0, b]x[0, i, o]->[b, 0, f]")),
    ("error layout", hlo("[b, 0, f]x[0, 1, i, o]->[b, 0, f]")),
    ("unchecked", hlo("[b, ?, f]x[?, i, o]->[b, ?, f]", name="mhlo.convolution")),
    ("ok", hlo(more=", window_strides = array<i64>, padding = dense<> : tensor<0x2xi64>")),
    ("error attribute-length", hlo(more=", padding = dense<0> : tensor<2xi64>")),
    ("error attribute-length", hlo(more=', precision_config = ["DEFAULT", "DEFAULT", "DEFAULT"]')),
    ("ok", hlo(elements="f32;f32;i1")),
    ("ok", hlo(elements="f8E5M2;f8E4M3FN;f32")),
    ("error element-type", hlo(elements="f32;f16;f32")),
    ("ok", hlo(elements=f"f32;{PER_AXIS.format(2, ', 1.0')};f32")),
    ("error quantization", hlo(elements=f"f32;{PER_AXIS.format(2, '')};f32")),
    ("error quantization", hlo(elements=f"f32;{PER_AXIS.format(1, '')};f32")),
    ("error quantization", hlo(elements=f"{QUANTIZED};{QUANTIZED};f32")),
    ("partial", dynamic_conv("1x2xi32", 9)),
    ("ok", dynamic_conv("1x2xi32", 4, "[[2, -1]]")),
    ("error result-shape", dynamic_conv("1x2xi32", 5, "[[2, -1]]")),
    ("error attribute-length", dynamic_conv("2x2xi32", 9)),
    ("ok", reduce_window("1x4x4x2xf32; f32; 1x3x3x2xf32")),
    ("ok", reduce_window("1x4x4x2xf32; f32; 1x0x4x2xf32", "1, 9, 1, 1")),
    ("error rank", with_body(reduce_window("1x4x4x2xf32; 1xf32; 1x3x3x2xf32"), "f32")),
    ("ok", with_body(reduce_window("1x4x4x2xf32; 2xf32; 1x3x3x2xf32"), "2xf32")),
    ("error rank", with_body(reduce_window("1x4x4x2xf32; 4xf32; 1x3x3x2xf32"), "4xf32")),
    ("error operand-count", with_body(FLOAT_WINDOW, "f32", arguments="p")),
    ("error element-type", with_body(FLOAT_WINDOW, "f32", returned="i32")),
    ("ok", with_body(reduce_window("1x4x4x2xf32; f32; 1x3x3x2xf16"), "f16")),
    ("ok", with_body(reduce_window("1x4x4x2xi8; i8; 1x3x3x2xi32"), "i32")),
    ("error element-type", with_body(reduce_window("1x4x4x2xi32; i8; 1x3x3x2xi8"), "i8")),
    ("error element-type", with_body(reduce_window("1x4x4x2xi32; f32; 1x3x3x2xf32"), "f32")),
    ("ok", generic("stablehlo.reduce_window", "f32; f32; f32", "window_dimensions = array<i64>")),
    ("ok", hlo(elements=f"{QUANTIZED};{QUANTIZED.replace('i8', 'u8')};{QUANTIZED}")),
    ("error element-type", hlo(elements=f"{QUANTIZED};!quant.uniform<i16:f32, 0.5>;{QUANTIZED}")),
    ("error quantization", hlo(elements=f"!quant.uniform<i8:f32:0, {{1.0}}>{f';{QUANTIZED}' * 2}")),
    ("error accumulator-type", tosa_conv("f8E4M3 f8E4M3 f16 f16", "i32")),
    ("partial", block_scaled(64, 2)),
    ("error quantization", block_scaled(64, 3)),
    ("error quantization", block_scaled(64, 2, filter_rows=4)),
    ("error quantization", block_scaled(65, 2)),
    ("error element-type", with_body(reduce_window("1x4x4x2xf32; f32; 1x3x3x2xf16"), "f32")),
    ("error operand-count", reduce_window("1x4x4x2xf32; 1x3x3x2xf32")),
    ("error operand-count", with_body(FLOAT_WINDOW, "f32", arguments="")),
    (
        "error element-type",
        with_body(FLOAT_WINDOW, "f32").replace("%p : tensor<f32>", "%t : tuple<tensor<f32>>"),
    ),
    (
        "error element-type",
        with_body(reduce_window("1x2x2x1xcomplex<f32>; f32; 1x1x1x1xf32"), "f32"),
    ),
    ("error element-type", dynamic_conv("1x2xf32", 3)),
    ("error attribute-length", dynamic_conv("?x2xi32", 3)),
    ("partial", dynamic_conv("?x2xi32", 3).replace("stablehlo", "mhlo")),
    ("error attribute-length", hlo(more=", padding = [0, 0]")),
    ("ok", new_transposed(f"{NO_CROP}, out_shape = array<i64: 1, 4, 4, 3>")),
    (
        "error attribute-length",
        new_transposed("out_pad = array<i64: 0, 0>, out_shape = array<i64: 1, 9, 9, 3>"),
    ),
    (
        "error accumulator-type",
        generic(
            "tosa.conv2d", f"{ANY}; {ANY}; 1xi32; 1xi8; 1xi8; {ANY}", f"{CONV}, acc_type = f16"
        ),
    ),
    ("partial", block_scaled(64, 2, data="*")),
    ("error channels", block_scaled(64, 3, data="*")),
    ("error rank", linalg("conv_1d_nwc_wcf", "1x4x2 0x2 1x4x3")),
    ("unchecked", generic("onnx.Conv", "*xf32; *xf32; *xf32", "group = 2 : si64")),
    ("error groups", generic("onnx.Conv", "*xf32; *xf32; *xf32", "group = 0 : si64")),
    ("error attribute-value", generic("onnx.Conv", "*xf32; *xf32; *xf32", 'auto_pad = "SAME"')),
]


@pytest.mark.parametrize(
    ("expected", "text"), CASES, ids=[f"{n}-{c[0]}" for n, c in enumerate(CASES)]
)
def test_verdict(expected, text):
    (op,) = convir.check(text).ops
    status, *codes = expected.split()
    assert (op.status, sorted(found.code for found in op.diagnostics)) == (status, sorted(codes))


@pytest.mark.parametrize(
    ("name", "filter_", "bias", "declared", "status", "channels"),
    [
        ("conv2d", "?x1x1x2", "6", "?", "partial", 6),
        ("conv2d", "?x1x1x2", "1", "?", "partial", None),
        ("depthwise_conv2d", "1x1x?x3", "?", "6", "partial", 6),
        ("depthwise_conv2d", "1x1x?x3", "?", "7", "error", 6),
    ],
)
def test_the_bias_or_the_input_gives_channels_that_the_filter_leaves_unknown(
    name, filter_, bias, declared, status, channels
):
    shapes = f"1x4x4x2xf32; {filter_}xf32; {bias}xf32; 1x4x4x{declared}xf32"
    (op,) = convir.check(generic(f"tosa.{name}", shapes, CONV)).ops
    assert (op.status, op.inferred) == (status, (1, 4, 4, channels))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (hlo("[b, 0, 0]x[0, i, o]->[b, 0, f]"), "error"),
        (hlo(name="vhlo.convolution_v1"), "unchecked"),
        (hlo(name="vhlo.reduce_window_v1"), "unchecked"),
    ],
    ids=range(3),
)
def test_an_op_that_cannot_be_judged_still_has_its_declared_shape(text, status):
    (op,) = convir.check(text).ops
    assert (op.status, op.declared, op.inferred) == (status, (1, 3, 3), None)


def padded(low, padded_size, result):
    return f"""func.func @main(%x: tensor<1x6x2xf32>, %w: tensor<3x2x4xf32>,
        %y: tensor<{result}>) {{
      %zero = arith.constant 0.0 : f32
      %p = tensor.pad %x low[{low}] high[0, 1, 0] {{
      ^bb0(%i: index, %j: index, %k: index):
        tensor.yield %zero : f32
      }} : tensor<1x6x2xf32> to tensor<{padded_size}xf32>
      %z = linalg.conv_1d_nwc_wcf ins(%p, %w : tensor<{padded_size}xf32>, tensor<3x2x4xf32>)
        outs(%y : tensor<{result}>) -> tensor<{result}>
      return
    }}"""


def test_the_arithmetic_names_the_amounts_of_the_pad_before_a_linalg_op():
    report = convir.check(padded("0, 2, 0", "1x9x2", "1x8x4xf32"))
    assert "(6 + left 2 + right 1 - kernel 3) / stride 1 + 1 = 7, declared 8" in str(report)


@pytest.mark.parametrize(
    ("low", "size", "result"),
    [("1, 2, 0", "2x9x2", "2x7x4xf32"), ("0, 1, 0", "1x9x2", "1x7x4xf32")],
)
def test_a_pad_of_the_batch_or_with_a_wrong_type_does_not_change_the_verdict(low, size, result):
    assert convir.check(padded(low, size, result)).ops[0].status == "ok"


@pytest.mark.parametrize("size", ["8x6", "?x?"])
def test_the_out_pad_of_llvm_15_crops_each_side(size):
    result = f"tensor<1x{size}x3xf32>"
    text = old_transposed(f"out_pad = [1, 0, 2, 1], {ANY_SHAPE}", f"1x{size}x3")
    text = text.replace(") {\n", f") -> {result} {{\n", 1).replace(
        "return", f"return %y : {result}"
    )
    random = np.random.default_rng(0)
    x, w, b = (random.integers(-3, 4, s).astype("f4") for s in ((1, 4, 4, 2), (3, 3, 3, 2), 3))
    whole = np.zeros((1, 9, 9, 3), "f4") + b
    for row, column in np.ndindex(3, 3):
        whole[:, row : row + 7 : 2, column : column + 7 : 2] += x @ w[:, row, column].T
    np.testing.assert_array_equal(convir.compile(text, "interpreter")(x, w, b), whole[:, 1:, 2:-1])
    assert "LLVM 15" in convir.check(text).ops[0].notes[0]
