"""Retyping. A case is written once, with `{h}` for each size that must follow."""

import codecs
import random
from pathlib import Path

import pytest
from support.fixing import RefusedError, fixed
from support.planted_faults import mlir, result_shape, without_cause
from support.upstream_tools import MLIR_OPT, needs_mlir, refusals

CASES = Path(__file__).parents[2] / "cases"

T = "tensor<1x{h}x6x4xf32>"
Q = "tensor<1x{h}x6x4x!quant.uniform<i8:f32, 0.5>>"
NAMESAKE = "func.func private @f(%a: tensor<1x5x6x4xf32>) { return }\n"
WINDOW = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
PARAMETERS = (
    "%x: tensor<1x8x8x4xf32>, %w: tensor<4x3x3x4xf32>, %b: tensor<4xf32>, %z: tensor<1xf32>"
)
TOSA = (
    f"tosa.conv2d %x, %w, %b, %z, %z {{{WINDOW}, dilation = array<i64: 1, 1>, acc_type = f32}} : "
    "(tensor<1x8x8x4xf32>, tensor<4x3x3x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) ->"
)
LINALG = "linalg.conv_2d_nhwc_fhwc ins(%x, %w : tensor<1x8x8x4xf32>, tensor<4x3x3x4xf32>)"
HLO = (
    "stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], "
    "window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : "
    "(tensor<1x8x8x4xf32>, tensor<4x3x3x4xf32>) ->"
)


def function(result, *body, more=""):
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func @main({PARAMETERS}{more}) -> {result} {{\n{lines}}}\n"


def sized(template, height):
    sizes = {"{h}": height, "{h-1}": height - 1, "{h+2}": height + 2, "{2h}": 2 * height}
    for name, size in sizes.items():
        template = template.replace(name, str(size))
    return template


UPSTREAM = {
    "an equal spelling of another value stays": function(
        f"({T}, tensor<1x5x6x4xf32>)",
        f"%y = {TOSA} {T} // was tensor<1x5x6x4xf32>",
        "%other = tosa.abs %same : (tensor<1x5x6x4xf32>) -> tensor<1x5x6x4xf32>",
        f'%r = tosa.abs %y : ({T}) -> {T} loc("tensor<1x5x6x4xf32>")',
        f"return %r, %other : {T}, tensor<1x5x6x4xf32>",
        more=", %same: tensor<1x5x6x4xf32>",
    ),
    "a pool, a join, a transpose and a cast follow": function(
        "tensor<?x4x{2h}x6xf32>",
        f"%y = {TOSA} {T}",
        f"%p = tosa.max_pool2d %y {{kernel = array<i64: 2, 1>, {WINDOW}}} : ({T}) -> "
        "tensor<1x{h-1}x6x4xf32>",
        f"%c = tosa.concat %y, %y {{axis = 1 : i32}} : ({T}, {T}) -> tensor<1x{{2h}}x6x4xf32>",
        "%t = tosa.transpose %c {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x{2h}x6x4xf32>) -> "
        "tensor<1x4x{2h}x6xf32>",
        "%d = tensor.cast %t : tensor<1x4x{2h}x6xf32> to tensor<?x4x{2h}x6xf32>",
        "return %d : tensor<?x4x{2h}x6xf32>",
    ),
    "two faults meet in a sum": function(
        T,
        f"%y = {TOSA} {T}",
        f"%v = {TOSA} {T}",
        f"%s = tosa.add %y, %v : ({T}, {T}) -> {T}",
        f"%m = tosa.sub %s, %row : ({T}, tensor<1x1x6x4xf32>) -> {T}",
        f"return %m : {T}",
        more=", %row: tensor<1x1x6x4xf32>",
    ),
    "the outs chain and a splat follow": function(
        "tensor<1x{h+2}x6x4xf32>",
        "%zero = arith.constant 0.0 : f32",
        f"%ones = arith.constant dense<1.0> : {T}",
        f"%e = tensor.empty() : {T}",
        f"%i = linalg.broadcast ins(%b : tensor<4xf32>) outs(%e : {T}) dimensions = [0, 1, 2]",
        f"%y = {LINALG} outs(%i : {T}) -> {T}",
        f"%s = linalg.add ins(%y, %ones : {T}, {T}) outs(%e : {T}) -> {T}",
        f"%m = arith.maximumf %s, %ones : {T}",
        "%p = tensor.pad %m low[0, 1, 0, 0] high[0, 1, 0, 0] {",
        "^bb0(%0: index, %1: index, %2: index, %3: index):",
        "  tensor.yield %zero : f32",
        f"}} : {T} to tensor<1x{{h+2}}x6x4xf32>",
        "return %p : tensor<1x{h+2}x6x4xf32>",
    ),
    "a buffer changes for all its users": function(
        T,
        "%zero = arith.constant 0.0 : f32",
        "%m = memref.alloc() : memref<1x{h}x6x4xf32>",
        "linalg.fill ins(%zero : f32) outs(%m : memref<1x{h}x6x4xf32>)",
        "linalg.conv_2d_nhwc_fhwc ins(%mx, %mw : memref<1x8x8x4xf32>, memref<4x3x3x4xf32>)",
        "  outs(%m : memref<1x{h}x6x4xf32>)",
        "memref.copy %m, %out : memref<1x{h}x6x4xf32> to memref<1x{h}x6x4xf32>",
        "memref.dealloc %m : memref<1x{h}x6x4xf32>",
        f"%t = bufferization.to_tensor %out : memref<1x{{h}}x6x4xf32> to {T}",
        f"return %t : {T}",
        more=", %mx: memref<1x8x8x4xf32>, %mw: memref<4x3x3x4xf32>, %out: memref<1x{h}x6x4xf32>",
    ),
    "a comparison whose result type is implied": function(
        T,
        f"%y = {TOSA} {T}",
        f"%k = arith.cmpf ogt, %y, %y : {T}",
        f"%s = arith.select %k, %y, %y : tensor<1x{{h}}x6x4xi1>, {T}",
        f"return %s : {T}",
    ),
    "a size shows again after a cast has hidden it": function(
        T,
        f"%y = {TOSA} {T}",
        f"%hidden = tensor.cast %y : {T} to tensor<1x?x?x4xf32>",
        "%e = math.exp %hidden : tensor<1x?x?x4xf32>",
        f"%shown = tensor.cast %e : tensor<1x?x?x4xf32> to {T}",
        f"return %shown : {T}",
    ),
    "a callee follows": function(
        T, f"%y = {TOSA} {T}", f"%r = call @relu(%y) : ({T}) -> {T}", f"return %r : {T}"
    )
    + f"func.func private @relu(%a: {T}) -> {T} {{\n  %0 = math.absf %a : {T}\n"
    f"  return %0 : {T}\n}}\n",
}
OTHERS = {
    "stablehlo's broadcasts follow": function(
        T,
        f"%y = {HLO} {T}",
        f"%c = stablehlo.broadcast_in_dim %b, dims = [3] : (tensor<4xf32>) -> {T}",
        f"%k = stablehlo.compare GT, %y, %c : ({T}, {T}) -> tensor<1x{{h}}x6x4xi1>",
        f"%s = stablehlo.select %k, %y, %c : tensor<1x{{h}}x6x4xi1>, {T}",
        f"return %s : {T}",
    ),
    "ttir's destinations and fills follow": function(
        T,
        f"%e = ttir.empty() : {T}",
        '%y = "ttir.conv2d"(%x, %oihw, %e) <{stride = 1 : i32, padding = 0 : i32, '
        "dilation = 1 : i32, groups = 1 : i32}>",
        f"  : (tensor<1x8x8x4xf32>, tensor<4x4x3x3xf32>, {T}) -> {T}",
        f'%r = "ttir.relu"(%y, %out) : ({T}, {T}) -> {T}',
        f'%ones = "ttir.ones"() <{{shape = array<i32: 1, {{h}}, 6, 4>}}> : () -> {T}',
        f'%s = "ttir.add"(%r, %ones) : ({T}, {T}) -> {T}',
        f"return %s : {T}",
        more=f", %oihw: tensor<4x4x3x3xf32>, %out: {T}",
    ),
    "an attribute that repeats the type follows": function(
        Q,
        f"%y = {TOSA} {T}",
        f'%q = "tfl.quantize"(%y) <{{qtype = {Q}}}> : ({T}) -> {Q}',
        f"return %q : {Q}",
    ),
    "namesakes of a callee in other parts and modules stay": (
        f"{NAMESAKE}// -----\n"
        + function(T, f"%y = {TOSA} {T}", f"%r = call @f(%y) : ({T}) -> {T}", f"return %r : {T}")
        + f"func.func private @f(%a: {T}) -> {T} {{ return %a : {T} }}\n"
        + f"module {{\n{NAMESAKE}}}\n// -----\n{NAMESAKE}"
    ),
    "our own ops follow": function(
        "tensor<1x{h}x6x4xi8>",
        '%y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OHWI"}',
        f"  : (tensor<1x8x8x4xf32>, tensor<4x3x3x4xf32>) -> {T}",
        f"%s = convir.add %y, %b : ({T}, tensor<4xf32>) -> {T}",
        f"%q = convir.cast %s : ({T}) -> tensor<1x{{h}}x6x4xi8>",
        "return %q : tensor<1x{h}x6x4xi8>",
    ),
    "our own elementwise op is wrong by itself": function(
        T,
        f"%y = convir.mul %v, %b : (tensor<1x6x6x4xf32>, tensor<4xf32>) -> {T}",
        f"%r = convir.relu %y : ({T}) -> {T}",
        f"return %r : {T}",
        more=", %v: tensor<1x6x6x4xf32>",
    ),
    "an unranked operand hides nothing": function(
        T,
        f"%y = {TOSA} {T}",
        f'%s = "tf.AddV2"(%y, %any) : ({T}, tensor<*xf32>) -> {T}',
        f"return %s : {T}",
        more=", %any: tensor<*xf32>",
    ),
    "any dialect's return ends a function": function(
        T, f"%y = {HLO} {T}", f"stablehlo.return %y : {T}"
    ),
    "a user that already names the right type stays": function(
        "()", f"%y = {TOSA} {T}", '"npu.sink"(%y) : (tensor<1x6x6x4xf32>) -> ()', "return"
    ),
    "an executor graph follows": function(
        T,
        "%g = tf_executor.graph {",
        '  %y, %c = tf_executor.island wraps "tf.MaxPool"(%x) {ksize = [1, 3, 3, 1], '
        f'padding = "VALID", strides = [1, 1, 1, 1]}} : (tensor<1x8x8x4xf32>) -> {T}',
        f'  %r, %d = tf_executor.island wraps "tf.BiasAdd"(%y, %b) : ({T}, tensor<4xf32>) -> {T}',
        f"  tf_executor.fetch %r : {T}",
        "}",
        f"return %g : {T}",
    ),
}


@pytest.mark.parametrize("name", [*UPSTREAM, *OTHERS])
def test_what_follows_is_retyped_and_nothing_else(name):
    template = (UPSTREAM | OTHERS)[name]
    assert fixed(sized(template, 5), "attributes") == sized(template, 6)


SHARED = function(
    f"({T}, tensor<1x5x6x4xf32>)",
    "%zero = arith.constant 0.0 : f32",
    "%0 = tensor.empty() : tensor<1x5x6x4xf32>",
    "%1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<1x5x6x4xf32>) -> tensor<1x5x6x4xf32>",
    f"%y = {LINALG} outs(%1 : {T}) -> {T}",
    f"return %y, %1 : {T}, tensor<1x5x6x4xf32>",
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_shared_destination_is_copied(newline):
    right = sized(
        SHARED.replace("  %0 =", f"  %empty = tensor.empty() : {T}\n  %0 =")
        .replace(
            "  %1 =", f"  %fill = linalg.fill ins(%zero : f32) outs(%empty : {T}) -> {T}\n  %1 ="
        )
        .replace("outs(%1", "outs(%fill"),
        6,
    )
    wrong = sized(SHARED, 5).replace("\n", newline)
    assert fixed(wrong, "attributes") == right.replace("\n", newline)


@needs_mlir
def test_mlir_accepts_the_results():
    texts = [fixed(sized(text, 5), "attributes") for text in (*UPSTREAM.values(), SHARED)]
    assert refusals(MLIR_OPT, [texts[-1], *texts[:-2]]) == [None] * (len(texts) - 1)


def test_an_alias_keeps_its_meaning_for_other_values():
    def text(result):
        body = function(result, f"%y = {TOSA} {result}", f"return %y : {result}", more=", %o: !act")
        return "!act = tensor<1x5x6x4xf32>\n" + body

    assert fixed(text("!act"), "attributes") == text(sized(T, 6))


@pytest.mark.parametrize("path", sorted(CASES.glob("faults/*__h[mp]1.mlir")), ids=lambda p: p.name)
def test_a_model_is_restored_byte_for_byte(path):
    original = CASES / "models" / f"{path.name.partition('__')[0]}.mlir"
    assert fixed(path.read_bytes(), "attributes") == original.read_bytes()


def test_random_ops_in_every_dialect_are_restored():
    rng = random.Random(3)
    for layer, declared in (without_cause(rng) for _ in range(100)):
        assert fixed(mlir(layer, declared), "attributes") == mlir(layer, result_shape(layer))


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("latin-1").rstrip(),
    ],
)
def test_the_encoding_is_kept(encode):
    template = "// café\n" + UPSTREAM["two faults meet in a sum"]
    assert fixed(encode(sized(template, 5)), "attributes") == encode(sized(template, 6))


@pytest.mark.parametrize(
    ("consumer", "complaint"),
    [
        (f'"npu.mystery"(%y) : ({T}) -> {T}', "'npu.mystery' would get %y as 1x6x6x4"),
        (f"tosa.add %y, %skip : ({T}, {T}) -> {T}", "'tosa.add' would need %skip as 1x6x6x4"),
        (
            f"tosa.concat %y, %skip {{axis = 3 : i32}} : ({T}, {T}) -> tensor<1x5x6x8xf32>",
            "'tosa.concat' would join 1x6x6x4 and 1x5x6x4",
        ),
        (
            "tosa.max_pool2d %y {kernel = array<i64: 3, 1>, pad = array<i64: 0, 0, 0, 0>, "
            f"stride = array<i64: 2, 1>}} : ({T}) -> tensor<1x2x6x4xf32>",
            "'tosa.max_pool2d' would be wrong with its new input",
        ),
        (f"tensor.extract %y[%i, %i, %i, %i] : {T}", "'tensor.extract' would get"),
        (
            f"convir.concat %y, %skip {{axis = 3}} : ({T}, {T}) -> tensor<1x5x6x8xf32>",
            "'convir.concat' would join 1x6x6x4 and 1x5x6x4",
        ),
        (f"call @elsewhere(%y) : ({T}) -> {T}", "'func.call' would get"),
    ],
)
def test_a_consumer_that_does_not_follow_is_named(consumer, complaint):
    more = f", %skip: {T}, %i: index"
    text = function("()", f"%y = {TOSA} {T}", f"%r = {consumer}", "return", more=more)
    with pytest.raises(RefusedError, match=f"model.mlir:3:8: error: cannot fix: {complaint}"):
        fixed(sized(text, 5), "attributes")


SCALES = "!quant.uniform<i8:f32:1, {1.0, 2.0, 3.0, 4.0, 5.0}>"


@pytest.mark.parametrize(
    ("name", "scale", "rest", "complaint"),
    [
        ("onnx.LayerNormalization", "5x6x4", "{axis = 1 : si64}", "would need %s as 6x6x4"),
        ("onnx.BiasGelu", "5x1x1", "", "would need %s as 6x1x1"),
        ("onnx.GroupNormalization", "5", "{num_groups = 1 : si64}", "would need %s as 6"),
        ("onnx.GroupNormalizationV18", "5", "{num_groups = 5 : si64}", "would get"),
    ],
)
def test_an_ops_parameters_must_fit_the_new_size(name, scale, rest, complaint):
    count, scale = 2 if "Group" in name else 1, f"tensor<{scale}xf32>"
    op = f'"{name}"(%y{", %s" * count}) {rest} : ({T}{f", {scale}" * count}) -> {T}'
    text = function("()", f"%y = {TOSA} {T}", f"%r = {op}", "return", more=f", %s: {scale}")
    with pytest.raises(RefusedError, match=f"cannot fix: '{name}' {complaint}"):
        fixed(sized(text, 5), "attributes")


def test_a_type_keeps_one_scale_for_each_index():
    cast = f"%r = quant.qcast %y : {T} to tensor<1x5x6x4x{SCALES}>"
    with pytest.raises(RefusedError, match="has scales for the old size"):
        fixed(sized(function("()", f"%y = {TOSA} {T}", cast, "return"), 5), "attributes")


def test_a_function_that_is_a_value_keeps_its_type():
    text = function(T, f"%y = {TOSA} {T}", f"return %y : {T}")
    user = "func.func @user() {\n%f = func.constant @NAME : () -> ()\nreturn\n}\n"
    assert fixed(sized(text, 5) + user.replace("NAME", "main2"), "attributes")
    with pytest.raises(RefusedError, match="makes a value of a function"):
        fixed(sized(text, 5) + user.replace("NAME", "main"), "attributes")


def test_new_channels_need_a_multiplier_for_each():
    sums = "tensor<1x6x6x3xi32>"
    text = function(
        "()",
        f"%y = {TOSA} tensor<1x6x6x3xf32>",
        f"%c = tosa.cast %y : (tensor<1x6x6x3xf32>) -> {sums}",
        "%r = tosa.rescale %c, %m, %s, %p, %p {per_channel = true} : "
        f"({sums}, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi32>) -> {sums}",
        "return",
        more=", %m: tensor<3xi32>, %s: tensor<3xi8>, %p: tensor<1xi32>",
    )
    with pytest.raises(RefusedError, match="would need %m as 4"):
        fixed(text, "attributes")


def test_a_callee_that_another_call_needs_as_it_is_stays():
    text = UPSTREAM["a callee follows"].replace("%z: ", f"%skip: {T}, %z: ")
    text = text.replace("  return %r", f"  %s = call @relu(%skip) : ({T}) -> {T}\n  return %r")
    with pytest.raises(RefusedError, match="would need %skip as 1x6x6x4"):
        fixed(sized(text, 5), "attributes")


def test_an_allowed_fault_is_left():
    text = (CASES / "reports/linalg_result_too_small.bad.mlir").read_text()
    assert fixed(text, "attributes", "--allow", "result-too-small") == text
