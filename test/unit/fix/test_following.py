"""Reshapes, slices and reductions. A case is written once, with `{...}` around what depends on `h`.

The fix of the text for a wrong height must be the text for the right one.
"""

import re

import numpy as np
import pytest
from support.fixing import RefusedError, fixed
from support.upstream_tools import MLIR_OPT, needs_mlir, refusals

import convir

T = "tensor<1x{h}x6x4xf32>"
FLAT, ONE = "tensor<1x{24*h}xf32>", "tensor<1x1x1x4xf32>"
V = "!torch.vtensor<[1,{h},6,4],f32>"
WINDOW = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
SOURCE = f"tosa.max_pool2d %x {{kernel = array<i64: 3, 3>, {WINDOW}}} : (tensor<1x8x8x4xf32>) ->"
TO_TORCH = f"%v = torch_c.from_builtin_tensor %y : {T} -> {V}"
INTS = "(!torch.int, !torch.int) -> !torch.list<int>"


def function(*body, more=""):
    """It returns `%r`, whose type ends the last line."""
    result = re.findall(r"!?[\w.]*tensor<[^>]*>", body[-1])[-1]
    lines = "".join(f"  {line}\n" for line in (f"%y = {SOURCE} {T}", *body))
    head = f"func.func @main(%x: tensor<1x8x8x4xf32>{more}) -> {result}"
    return f"{head} {{\n{lines}  return %r : {result}\n}}\n"


def sized(template, h):
    def number(found):
        value = eval(found[1], {"h": h})
        return f"{value:.6e}" if isinstance(value, float) else str(value)

    return re.sub(r"\{([-+*/().\d]*h[-+*/().\d]*)\}", number, template)


def shape(name, *sizes):
    rank = len(sizes)
    data = f"dense<[{', '.join(map(str, sizes))}]> : tensor<{rank}xindex>"
    return f"{name} = tosa.const_shape {{values = {data}}} : () -> !tosa.shape<{rank}>"


def tosa_reshape(*sizes, name="%r", value=f"%y : ({T}"):
    operand, types = value.split(" : ")
    result = f"tensor<{'x'.join(map(str, sizes))}xf32>"
    reshape = f"tosa.reshape {operand}, {name}s : {types}, !tosa.shape<{len(sizes)}>) -> {result}"
    return shape(f"{name}s", *sizes), f"{name} = {reshape}"


def tosa_slice(start, size):
    types = f"({T}, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x{size}x6x2xf32>"
    numbers = shape("%a", 0, start, 0, 2), shape("%n", 1, size, 6, 2)
    return function(*numbers, f"%r = tosa.slice %y, %a, %n : {types}")


def torch_slice(start, stop, size):
    return function(
        TO_TORCH,
        "%int1 = torch.constant.int 1",
        f"%a = torch.constant.int {start}",
        f"%b = torch.constant.int {stop}",
        f"%r = torch.aten.slice.Tensor %v, %int1, %a, %b, %int1 : {V}{', !torch.int' * 4} -> "
        f"!torch.vtensor<[1,{size},6,4],f32>",
    )


def hlo_mean(count, *more):
    return function(
        "%zero = stablehlo.constant dense<0.0> : tensor<f32>",
        "%s = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1, 2] : "
        f"({T}, tensor<f32>) -> tensor<1x4xf32>",
        f"%n = stablehlo.constant dense<{count}> : tensor<f32>",
        "%b = stablehlo.broadcast_in_dim %n, dims = [] : (tensor<f32>) -> tensor<1x4xf32>",
        *more,
        "%r = stablehlo.divide %s, %b : tensor<1x4xf32>",
    )


def constant(dialect, name, numbers):
    type_ = f"tensor<{numbers.count(',') + 1}xi64>"
    return f'{name} = "{dialect}"() {{value = dense<[{numbers}]> : {type_}}} : () -> {type_}'


def reshape_by_operand(holder, op, numbers):
    reshape = f'%r = "{op}"(%y, %s) : ({T}, tensor<2xi64>) -> {FLAT}'
    return function(constant(holder, "%s", numbers), reshape)


ZEROS = (
    "%zero = arith.constant 0.0 : f32",
    f"%e = tensor.empty() : {ONE}",
    f"%f = linalg.fill ins(%zero : f32) outs(%e : {ONE}) -> {ONE}",
)
UPSTREAM = {
    "tosa flattens": function(*tosa_reshape(1, "{24*h}")),
    "tosa adds a unit axis": function(*tosa_reshape(1, "{h}", 1, 6, 4)),
    "tosa splits what it merged": function(
        *tosa_reshape(1, "{6*h}", 4, name="%m"),
        *tosa_reshape(1, "{h}", 6, 4, value="%m : (tensor<1x{6*h}x4xf32>"),
    ),
    "tosa keeps the axis whole": tosa_slice(0, "{h}"),
    "tosa's pool stays global": function(
        f"%r = tosa.max_pool2d %y {{kernel = array<i64: {{h}}, 6>, {WINDOW}}} : ({T}) -> {ONE}"
    ),
    "tensor collapses and expands": function(
        f"%c = tensor.collapse_shape %y [[0], [1, 2, 3]] : {T} into {FLAT}",
        f"%r = tensor.expand_shape %c [[0], [1, 2]] output_shape [1, {{h}}, 24] : {FLAT} into "
        "tensor<1x{h}x24xf32>",
    ),
    "a size behind a cast is collapsed": function(
        f"%h = tensor.cast %y : {T} to tensor<1x?x?x4xf32>",
        "%c = tensor.collapse_shape %h [[0], [1, 2, 3]] : tensor<1x?x?x4xf32> into tensor<1x?xf32>",
        f"%r = tensor.cast %c : tensor<1x?xf32> to {FLAT}",
    ),
    "a size behind a cast is pooled": function(
        f"%h = tensor.cast %y : {T} to tensor<1x?x6x4xf32>",
        f"%p = tosa.max_pool2d %h {{kernel = array<i64: 2, 1>, {WINDOW}}} : "
        "(tensor<1x?x6x4xf32>) -> tensor<1x?x6x4xf32>",
        "%r = tensor.cast %p : tensor<1x?x6x4xf32> to tensor<1x{h-1}x6x4xf32>",
    ),
    "a size passes an unranked tensor": function(
        f"%h = tensor.cast %y : {T} to tensor<*xf32>", f"%r = tensor.cast %h : tensor<*xf32> to {T}"
    ),
    "a measured size shows in a cast": function(
        "%one = arith.constant 1 : index",
        f"%n = tensor.dim %y, %one : {T}",
        "%e = tensor.empty(%n) : tensor<?xf32>",
        "%r = tensor.cast %e : tensor<?xf32> to tensor<{h}xf32>",
    ),
    "tensor takes every other row": function(
        f"%r = tensor.extract_slice %y[0, 0, 0, 0] [1, {{(h+1)//2}}, 6, 4] [1, 2, 1, 1] : {T} to "
        "tensor<1x{(h+1)//2}x6x4xf32>"
    ),
    "linalg's pool stays a mean": function(
        *ZEROS,
        "%k = tensor.empty() : tensor<{h}x6xf32>",
        f"%s = linalg.pooling_nhwc_sum ins(%y, %k : {T}, tensor<{{h}}x6xf32>) outs(%f : {ONE}) "
        f"-> {ONE}",
        f"%n = arith.constant dense<{{6.*h}}> : {ONE}",
        f"%r = arith.divf %s, %n : {ONE}",
    ),
    "linalg reduces": function(
        "%e = arith.constant dense<0.0> : tensor<1x6x4xf32>",
        f"%s = linalg.reduce {{ arith.addf }} ins(%y : {T}) outs(%e : tensor<1x6x4xf32>) "
        "dimensions = [1]",
        "%n = arith.constant dense<{1.*h}> : tensor<1x6x4xf32>",
        "%r = arith.divf %s, %n : tensor<1x6x4xf32>",
    ),
    "a sum stays a sum": function(
        f"%r = tosa.reduce_sum %y {{axis = 1 : i32}} : ({T}) -> tensor<1x1x6x4xf32>"
    ),
}
OTHERS = {
    "onnx by a constant": reshape_by_operand("onnx.Constant", "onnx.Reshape", "0, {24*h}"),
    "onnx by what remains": reshape_by_operand("onnx.Constant", "onnx.Reshape", "1, -1"),
    "tf with the batch left open": reshape_by_operand("tf.Const", "tf.Reshape", "-1, {24*h}"),
    "tfl": reshape_by_operand("tfl.pseudo_const", "tfl.reshape", "1, {24*h}"),
    "tf by joined sizes": function(
        constant("tf.Const", "%n", "{24*h}"),
        '%axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>',
        '%batch = "tf.Shape"(%any) : (tensor<?xf32>) -> tensor<1xi64>',
        '%s = "tf.ConcatV2"(%batch, %n, %axis) : (tensor<1xi64>, tensor<1xi64>, tensor<i32>) -> '
        "tensor<2xi64>",
        f'%r = "tf.Reshape"(%y, %s) : ({T}, tensor<2xi64>) -> {FLAT}',
        more=", %any: tensor<?xf32>",
    ),
    "tf by measured sizes": function(
        f'%s = "tf.Shape"(%y) : ({T}) -> tensor<4xi32>',
        f'%r = "tf.Reshape"(%flat, %s) : (tensor<?xf32>, tensor<4xi32>) -> {T}',
        more=", %flat: tensor<?xf32>",
    ),
    "onnx expands": function(
        constant("onnx.Constant", "%s", "2, {h}, 6, 4"),
        f'%r = "onnx.Expand"(%y, %s) : ({T}, tensor<4xi64>) -> tensor<2x{{h}}x6x4xf32>',
    ),
    "onnx expands a bias": function(
        constant("onnx.Constant", "%s", "1, {h}, 6, 4"),
        f'%e = "onnx.Expand"(%b, %s) : (tensor<4xf32>, tensor<4xi64>) -> {T}',
        f'%r = "onnx.Add"(%y, %e) : ({T}, {T}) -> {T}',
        more=", %b: tensor<4xf32>",
    ),
    "ttnn's flat result is split": function(
        '%c = "ttnn.max_pool2d"(%f) <{batch_size = 1, input_height = 8, input_width = 8, '
        "channels = 4, kernel_size = array<i32: 3, 3>, stride = array<i32: 1, 1>, "
        "padding = array<i32: 0, 0>, dilation = array<i32: 1, 1>, ceil_mode = false}> : "
        "(tensor<1x1x64x4xf32>) -> tensor<1x1x{6*h}x4xf32>",
        '%r = "ttnn.reshape"(%c) <{shape = [1 : i32, {h} : i32, 6 : i32, 4 : i32]}> : '
        f"(tensor<1x1x{{6*h}}x4xf32>) -> {T}",
        more=", %f: tensor<1x1x64x4xf32>",
    ),
    "onnx flattens": function(f'%r = "onnx.Flatten"(%y) {{axis = 1 : si64}} : ({T}) -> {FLAT}'),
    "stablehlo reshapes": function(f"%r = stablehlo.reshape %y : ({T}) -> {FLAT}"),
    "ttir reshapes": function(
        f"%e = ttir.empty() : {FLAT}",
        '%r = "ttir.reshape"(%y, %e) <{shape = [1 : i32, {24*h} : i32]}> : '
        f"({T}, {FLAT}) -> {FLAT}",
    ),
    "we reshape": function(
        f"%r = convir.reshape %y {{shape = array<i64: 1, {{24*h}}>}} : ({T}) -> {FLAT}"
    ),
    "torch views": function(
        TO_TORCH,
        "%int1 = torch.constant.int 1",
        "%int120 = torch.constant.int 120",
        "%int144 = torch.constant.int 144",
        "%int168 = torch.constant.int 168",
        f"%l = torch.prim.ListConstruct %int1, %int{{24*h}} : {INTS}",
        f"%r = torch.aten.view %v, %l : {V}, !torch.list<int> -> !torch.vtensor<[1,{{24*h}}],f32>",
    ),
    "torch's mean": function(
        TO_TORCH,
        *(f"%int{n} = torch.constant.int {n}" for n in (1, 2, 30, 36, 42)),
        "%true = torch.constant.bool true",
        "%none = torch.constant.none",
        f"%l = torch.prim.ListConstruct %int1, %int2 : {INTS}",
        f"%s = torch.aten.sum.dim_IntList %v, %l, %true, %none : {V}, !torch.list<int>, "
        "!torch.bool, !torch.none -> !torch.vtensor<[1,1,1,4],f32>",
        "%r = torch.aten.div.Scalar %s, %int{6*h} : !torch.vtensor<[1,1,1,4],f32>, !torch.int -> "
        "!torch.vtensor<[1,1,1,4],f32>",
    ),
    "onnx's mean": function(
        constant("onnx.Constant", "%a", "1, 2"),
        f'%s = "onnx.ReduceSum"(%y, %a) : ({T}, tensor<2xi64>) -> {ONE}',
        "%n = onnx.Constant dense<{6.*h}> : tensor<f32>",
        f'%r = "onnx.Div"(%s, %n) : ({ONE}, tensor<f32>) -> {ONE}',
    ),
    **{
        f"{divide} ends a mean": function(
            constant(holder, "%a", "1, 2"),
            f'%s = "{total}"(%y, %a) {{keep_dims = true}} : ({T}, tensor<2xi64>) -> {ONE}',
            f'%n = "{holder}"() {{value = dense<{{6.*h}}> : tensor<f32>}} : () -> tensor<f32>',
            f'%r = "{divide}"(%s, %n) : ({ONE}, tensor<f32>) -> {ONE}',
        )
        for holder, total, divide in (
            ("tf.Const", "tf.Sum", "tf.RealDiv"),
            ("tfl.pseudo_const", "tfl.sum", "tfl.div"),
        )
    },
    "our mean": function(
        f'%s = convir.reduce %y {{kind = "sum", axes = array<i64: 1, 2>, keep_axes = true}} : '
        f"({T}) -> {ONE}",
        "%n = arith.constant dense<{6.*h}> : tensor<f32>",
        f"%r = convir.div %s, %n : ({ONE}, tensor<f32>) -> {ONE}",
    ),
    "torch leaves out both ends": torch_slice(1, -1, "{h-2}"),
    "torch takes the last rows": torch_slice(-2, 2**63 - 1, 2),
    "stablehlo slices": function(
        f"%r = stablehlo.slice %y [0:1, 0:{{h}}, 0:5, 0:4:2] : ({T}) -> tensor<1x{{h}}x5x2xf32>"
    ),
    "onnx slices": function(
        constant("onnx.Constant", "%a", "0, 0, 0"),
        constant("onnx.Constant", "%b", "1, {h}, 5"),
        f'%r = "onnx.Slice"(%y, %a, %b) : ({T}, tensor<3xi64>, tensor<3xi64>) -> '
        "tensor<1x{h}x5x4xf32>",
    ),
    "ttnn slices": function(
        '%r = "ttnn.slice_static"(%y) <{begins = [0, 0, 0, 2], ends = [1, {h}, 6, 4], '
        f"step = [1, 1, 1, 1]}}> : ({T}) -> tensor<1x{{h}}x6x2xf32>"
    ),
    "stablehlo's mean": hlo_mean("{6.*h}"),
    "ttir's mean": function(
        f'%s = "ttir.sum"(%y) <{{dim_arg = [1, 2], keep_dim = true}}> : ({T}) -> {ONE}',
        f'%n = "ttir.constant"() <{{value = dense<{{6.*h}}> : {ONE}}}> : () -> {ONE}',
        f'%r = "ttir.div"(%s, %n) : ({ONE}, {ONE}) -> {ONE}',
    ),
    "tf's pool stays global": function(
        '%r = "tf.AvgPool"(%y) {ksize = [1, {h}, 6, 1], strides = [1, {h}, 6, 1], '
        f'padding = "VALID"}} : ({T}) -> {ONE}'
    ),
}


@pytest.mark.parametrize("name", [*UPSTREAM, *OTHERS])
def test_the_fix_is_what_a_right_frontend_writes(name):
    template = (UPSTREAM | OTHERS)[name]
    wrong = 5 if len(name) % 2 else 7
    assert fixed(sized(template, wrong), "attributes") == sized(template, 6)


@pytest.mark.parametrize("name", UPSTREAM)
def test_users_that_were_written_for_the_right_size_stay(name):
    right = sized(UPSTREAM[name], 6)
    wrong = right.replace(f"{SOURCE} {sized(T, 6)}", f"{SOURCE} {sized(T, 5)}")
    assert fixed(wrong, "attributes") == right


@needs_mlir
def test_mlir_accepts_the_right_texts():
    assert refusals(MLIR_OPT, [sized(text, 6) for text in UPSTREAM.values()]) == [None] * len(
        UPSTREAM
    )


X = np.random.default_rng(0).normal(size=(1, 8, 8, 4)).astype(np.float32)
Y = np.lib.stride_tricks.sliding_window_view(X, (3, 3), (1, 2)).max((-1, -2))
SUMS = (
    f"%w = tosa.reduce_sum %y {{axis = 2 : i32}} : ({T}) -> tensor<1x{{h}}x1x4xf32>",
    f"%s = tosa.reduce_sum %w {{axis = 1 : i32}} : (tensor<1x{{h}}x1x4xf32>) -> {ONE}",
    f"%n = arith.constant dense<0.0333333351> : {ONE}",
    f"%r = arith.mulf %s, %n : {ONE}",
)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        (function(*SUMS), Y.mean((1, 2), keepdims=True)),
        (
            hlo_mean("30.0", "%t = stablehlo.add %b, %b : tensor<1x4xf32>").replace(
                "  return %r", "  %u = stablehlo.add %r, %t : tensor<1x4xf32>\n  return %u"
            ),
            Y.mean((1, 2)) + 60,
        ),
    ],
    ids=["two sums and a reciprocal", "a count that another op shares"],
)
def test_a_mean_has_its_values(text, right):
    kernel = convir.compile(fixed(sized(text, 5), "attributes"), engine="interpreter")
    np.testing.assert_allclose(kernel(X), right, rtol=1e-5)


def test_a_shared_shape_is_copied():
    numbers, reshape = tosa_reshape(1, "{24*h}")
    other = "%o = tosa.reshape %p, %rs : (tensor<120xf32>, !tosa.shape<2>) -> tensor<1x120xf32>"
    wrong = function(numbers, other, reshape, more=", %p: tensor<120xf32>")
    right = function(
        shape("%const_shape", 1, 144),
        shape("%rs", 1, 120),
        other,
        reshape.replace("%rs", "%const_shape"),
        more=", %p: tensor<120xf32>",
    )
    assert fixed(sized(wrong, 5), "attributes") == sized(right, 6)


REFUSED = {
    r"'stablehlo.dot_general' would get %f as 1x144, but then it .*120x2": function(
        f"%f = stablehlo.reshape %y : ({T}) -> {FLAT}",
        "%r = stablehlo.dot_general %f, %w, contracting_dims = [1] x [0] : "
        f"({FLAT}, tensor<120x2xf32>) -> tensor<1x2xf32>",
        more=", %w: tensor<120x2xf32>",
    ),
    "which sizes of its result 1x3x10x4 should change": function(*tosa_reshape(1, 3, 10, 4)),
    "which sizes of its result 1x120 should change": function(
        f'%r = "tf.Reshape"(%y, %s) : ({T}, tensor<2xi64>) -> {FLAT}', more=", %s: tensor<2xi64>"
    ),
    "'npu.flatten' would get %h as 1x6x6x4": function(
        f"%h = tensor.cast %y : {T} to tensor<1x?x6x4xf32>",
        '%f = "npu.flatten"(%h) : (tensor<1x?x6x4xf32>) -> tensor<1x?xf32>',
        f"%r = tensor.cast %f : tensor<1x?xf32> to {FLAT}",
    ),
    "'stablehlo.gather' would get": function(
        '%r = "stablehlo.gather"(%y, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = '
        "[0, 2, 3], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, "
        f"slice_sizes = array<i64: 1, 1, 6, 4>}}> : ({T}, tensor<2x1xi32>) -> tensor<1x2x6x4xf32>",
        more=", %i: tensor<2x1xi32>",
    ),
    "'torch.aten.native_group_norm' would get": function(
        TO_TORCH,
        "%c = torch.constant.int {h}",
        "%n = torch.constant.none",
        f"%r = torch.aten.native_group_norm %v, %n, %n, %c : {V}, !torch.none, !torch.none, "
        f"!torch.int -> {V}",
    ),
    "takes 1:5 of axis 1, whose size would go from 5 to 6": tosa_slice(1, 4),
    "takes 0:3 of axis 1": torch_slice(0, 3, 3),
    "would sum 36 values in place of 30, and 'stablehlo.divide' on line 7": hlo_mean("29.0"),
    "'tfl.fully_connected' would get": function(
        f'%r = "tfl.fully_connected"(%y, %w) : ({T}, tensor<2x24xf32>) -> tensor<5x2xf32>',
        more=", %w: tensor<2x24xf32>",
    ),
}


@pytest.mark.parametrize("complaint", REFUSED)
def test_what_cannot_be_known_is_refused(complaint):
    with pytest.raises(RefusedError, match=complaint):
        fixed(sized(REFUSED[complaint], 5), "attributes")


def test_a_join_by_insertions_is_refused_since_its_offsets_would_overlap():
    whole = "tensor<1x10x6x4xf32>"
    rest = f"0, 0] [1, 5, 6, 4] [1, 1, 1, 1] : {T} into {whole}"
    text = function(
        f"%e = tensor.empty() : {whole}",
        f"%a = tensor.insert_slice %y into %e[0, 0, {rest}",
        f"%r = tensor.insert_slice %y into %a[0, 5, {rest}",
    )
    with pytest.raises(RefusedError, match="insert_slice"):
        fixed(sized(text, 5), "attributes")
