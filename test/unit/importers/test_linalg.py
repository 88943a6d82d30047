"""linalg's named convolutions and pools against mlir-runner, and whole networks."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import upstream_ops as ops
from support.upstream_tools import (
    ENGINES,
    assert_engines_give,
    assert_network_matches,
    assert_same_as_mlir,
    function,
    needs_mlir,
    random_arguments,
    signature,
)

import convir

MODELS = Path(__file__).parents[2] / "cases" / "models"
INTEGERS = [("i8", "i8", "i32"), ("i8", "i8", "i8"), ("i16", "i8", "i64"), ("i32", "i16", "i16")]
OTHERS = [("f32",) * 3, ("f16", "f32", "f64"), ("i8", "i8", "f32"), ("f32", "f32", "i32")]


@pytest.mark.slow
@needs_mlir
@pytest.mark.parametrize("choices", [INTEGERS, OTHERS], ids=["integers", "floats"])
def test_every_named_op(choices):
    random = Random(len(choices[0][0]))
    names = [n for n in ops.LINALG_OPS.split() if choices is INTEGERS or "unsigned" not in n]
    texts = [str(ops.linalg_op(random, name, random.choice(choices))) for name in names]
    assert_same_as_mlir(texts, native_every=8)


@pytest.mark.parametrize(
    ("cast", "fold", "stranger"),
    [
        ("extsi", "addi", None),
        ("extui", "addi", "extui"),
        *(("extsi", fold, fold) for fold in ("subi", "ori", "andi")),
    ],
)
def test_a_named_op_runs_only_with_its_own_body(cast, fold, stranger):
    data, total = "tensor<2xi8>", "tensor<1xi32>"
    text = f"""func.func @main(%x: {data}, %o: {total}) -> {total} {{
      %y = "linalg.conv_1d"(%x, %x, %o) <{{operandSegmentSizes = array<i32: 2, 1>}}> ({{
      ^bb0(%a: i8, %b: i8, %sum: i32):
        %c = arith.{cast} %a : i8 to i32
        %d = arith.{cast} %b : i8 to i32
        %product = arith.muli %c, %d : i32
        %next = arith.{fold} %sum, %product : i32
        linalg.yield %next : i32
      }}) : ({data}, {data}, {total}) -> {total}
      return %y : {total}
    }}"""
    if stranger:
        with pytest.raises(convir.UnsupportedError, match=f"unusual op 'arith.{stranger}'"):
            convir.compile(text, "interpreter")
    else:
        assert convir.compile(text, "interpreter")(np.int8([-1, 2]), np.int32([3])).tolist() == [8]


@needs_mlir
def test_the_ops_that_prepare_operands():
    text = """func.func @main(%x: tensor<1x5x4xf32>, %w: tensor<2x6x2xf32>, %b: tensor<6xf32>) \
-> tensor<1x6x1x3xf32> {
      %one = arith.constant 1.0 : f32
      %two = arith.constant 2 : index
      %e0 = tensor.empty() : tensor<1x4x5xf32>
      %t = linalg.transpose ins(%x : tensor<1x5x4xf32>) outs(%e0 : tensor<1x4x5xf32>)
        permutation = [0, 2, 1]
      %p = tensor.pad %t low[0, 0, 1] high[0, 0, %two] {
      ^bb0(%i: index, %j: index, %k: index):
        tensor.yield %one : f32
      } : tensor<1x4x5xf32> to tensor<1x4x8xf32>
      %g = tensor.expand_shape %p [[0], [1, 2], [3, 4]] output_shape [1, 2, 2, 1, 8]
        : tensor<1x4x8xf32> into tensor<1x2x2x1x8xf32>
      %f = tensor.expand_shape %w [[0], [1, 2, 3], [4]] output_shape [2, 3, 2, 1, 2]
        : tensor<2x6x2xf32> into tensor<2x3x2x1x2xf32>
      %b2 = tensor.expand_shape %b [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
      %e1 = tensor.empty() : tensor<1x2x3x1x4xf32>
      %bias = linalg.broadcast ins(%b2 : tensor<2x3xf32>) outs(%e1 : tensor<1x2x3x1x4xf32>)
        dimensions = [0, 3, 4]
      %y = linalg.conv_2d_ngchw_gfchw {strides = dense<2> : vector<2xi64>}
        ins(%g, %f : tensor<1x2x2x1x8xf32>, tensor<2x3x2x1x2xf32>)
        outs(%bias : tensor<1x2x3x1x4xf32>) -> tensor<1x2x3x1x4xf32>
      %c = tensor.collapse_shape %y [[0], [1, 2], [3], [4]]
        : tensor<1x2x3x1x4xf32> into tensor<1x6x1x4xf32>
      %window = tensor.empty() : tensor<1x2xf32>
      %e2 = tensor.empty() : tensor<1x6x1x3xf32>
      %floor = linalg.fill ins(%one : f32) outs(%e2 : tensor<1x6x1x3xf32>) -> tensor<1x6x1x3xf32>
      %z = linalg.pooling_nchw_max ins(%c, %window : tensor<1x6x1x4xf32>, tensor<1x2xf32>)
        outs(%floor : tensor<1x6x1x3xf32>) -> tensor<1x6x1x3xf32>
      return %z : tensor<1x6x1x3xf32>
    }"""
    assert_same_as_mlir([text])


def test_on_memrefs_the_written_argument_is_the_result():
    text = """func.func @main(%x: memref<6xf32>, %w: memref<3xf32>, %y: memref<4xf32>) {
      %copy = memref.alloc() : memref<6xf32>
      memref.copy %x, %copy : memref<6xf32> to memref<6xf32>
      linalg.conv_1d ins(%copy, %w : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
      linalg.conv_1d ins(%x, %w : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
      memref.dealloc %copy : memref<6xf32>
      return
    }"""
    x, w, y = arrays = random_arguments(["tensor<6xf32>", "tensor<3xf32>", "tensor<4xf32>"], 0)
    assert_engines_give(y + 2 * np.correlate(x, w), text, arrays)


def test_a_dynamic_destination_sets_the_size():
    text = """func.func @main(%x: tensor<?xf32>, %w: tensor<?xf32>, %y: tensor<?xf32>) \
-> tensor<?xf32> {
      %z = linalg.conv_1d ins(%x, %w : tensor<?xf32>, tensor<?xf32>) outs(%y : tensor<?xf32>)
        -> tensor<?xf32>
      return %z : tensor<?xf32>
    }"""
    x, w, y = random_arguments(["tensor<9xf32>", "tensor<3xf32>", "tensor<8xf32>"], 0)
    for size in (7, 5):
        assert_engines_give(
            y[:size] + np.correlate(x, w)[:size], text, [x, w, y[:size]], 0, ENGINES[:1]
        )
    with pytest.raises(convir.ShapeError, match="declares 8 but computes 7"):
        convir.compile(text, "interpreter")(x, w, y)


def test_zero_points_may_be_arguments():
    op = ops.linalg_op(Random(0), "conv_2d_nhwc_hwcf_q", ("i8", "i8", "i32"))
    x, w, y = random_arguments(signature(str(op)), 0)
    expected = convir.compile(str(op), "interpreter")(x, w, y)
    points = [np.int32(operand.constant) for operand in op.operands[2:4]]
    op.operands[2].constant = op.operands[3].constant = None
    assert_engines_give(expected, str(op), [x, w, *points, y])


@pytest.mark.parametrize("name", ["encdec_linalg_generic", "resblock_linalg"])
def test_networks_match_their_source_framework(name):
    assert_network_matches(MODELS / f"{name}.mlir", "interpreter")


def generic(maps, x, w, y, *steps):
    """A `linalg.generic` over the loops a, b and c, whose body computes `%r`."""
    types = [f"tensor<{type_}>" for type_ in (x, w, y)]
    p, q, r = (type_.rpartition("x")[2] for type_ in (x, w, y))
    affine = ", ".join(f"affine_map<(a, b, c) -> ({', '.join(each)})>" for each in maps.split())
    kinds = ", ".join('"parallel"' if n in maps.split()[2] else '"reduction"' for n in "abc")
    body = "\n".join(steps)
    return f"""func.func @main(%x: {types[0]}, %w: {types[1]}, %y: {types[2]}) -> {types[2]} {{
      %z = linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}}
        ins(%x, %w : {types[0]}, {types[1]}) outs(%y : {types[2]}) {{
      ^bb0(%p: {p}, %q: {q}, %o: {r}):
        {body}
        linalg.yield %r : {r}
      }} -> {types[2]}
      return %z : {types[2]}
    }}"""


def elementwise(element, result, *steps):
    return generic("cab b0 bca", f"4x2x3x{element}", f"3x1x{element}", f"3x4x2x{result}", *steps)


@needs_mlir
def test_generic_ops():
    ratio = "%n = arith.divf %p, %p : f32"
    texts = [
        generic(
            "ac cb ab",
            "2x4xf32",
            "4x3xf32",
            "2x3xf32",
            "%m = arith.mulf %p, %q : f32",
            "%r = arith.addf %o, %m : f32",
        ),
        generic("abc c b0", "2x3x4xi8", "4xi8", "3x1xi8", "%r = arith.maxsi %p, %o : i8"),
        *(
            elementwise(
                "f32",
                "i8",
                ratio,
                f"%c = arith.cmpf {name}, %n, %q : f32",
                "%r = arith.extui %c : i1 to i8",
            )
            for name in ("ugt", "ole", "ult", "une", "one", "uno")
        ),
        elementwise(
            "i8", "f32", "%c = arith.cmpi sge, %p, %q : i8", "%r = arith.uitofp %c : i1 to f32"
        ),
        elementwise("i8", "i32", "%r = arith.extui %p : i8 to i32"),
        elementwise("i8", "i8", "%r = arith.floordivsi %p, %q : i8"),
        elementwise(
            "i32",
            "i8",
            "%i = linalg.index 2 : index",
            "%j = arith.index_cast %i : index to i32",
            "%s = arith.subi %p, %j : i32",
            "%r = arith.trunci %s : i32 to i8",
        ),
        """func.func @main(%x: tensor<5x7xf32>, %y: tensor<2x9xf32>) -> tensor<2x9xf32> {
          %part = tensor.extract_slice %x[3, 1] [1, 3] [1, 2] : tensor<5x7xf32> to tensor<3xf32>
          %z = tensor.insert_slice %part into %y[1, 2] [1, 3] [1, 3]
            : tensor<3xf32> into tensor<2x9xf32>
          return %z : tensor<2x9xf32>
        }""",
    ]
    assert_same_as_mlir(texts, native_every=len(texts))


def test_a_generic_op_that_reads_outside_is_refused():
    text = generic("ac cb ab", "2x6xf32", "4x3xf32", "2x3xf32", "%r = arith.addf %o, %p : f32")
    with pytest.raises(convir.UnsupportedError, match="reaches cell 6 of an axis of 6"):
        convir.compile(text.replace("(a, c)", "(a, c + 3)"), "interpreter")


def doubling(*steps, maps="ab ab ab"):
    text = generic(maps, *["2x3xf32"] * 3, *steps)
    return text.replace("(a, b, c)", "(a, b)").replace(', "reduction"]', "]")


def test_a_constant_operand_of_a_generic_op_is_more_than_its_first_value():
    weights = np.float32([[1, 2, 3], [4, 5, 6]])
    steps = "%two = arith.constant 2.0 : f32", "%m = arith.mulf %q, %two : f32"
    constant = f"%k = arith.constant dense<{weights.tolist()}> : tensor<2x3xf32>\n%z ="
    text = doubling(*steps, "%r = arith.addf %m, %p : f32")
    text = text.replace("%z =", constant).replace("ins(%x, %w", "ins(%x, %k")
    arrays = random_arguments(signature(text), 0)
    assert_engines_give(arrays[0] + 2 * weights, text, arrays, 0, ENGINES[:1])


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (["%r = math.acos %p : f32"], r":5:14: cannot run 'math.acos'"),
        (["%r = func.call @other(%p) : (f32) -> f32"], "cannot run 'func.call'"),
        (
            [
                '%t = "linalg.fill"(%p, %x) : (f32, tensor<2x3xf32>) -> tensor<2x3xf32>',
                "%i = linalg.index 0 : index",
                "%r = tensor.extract %t[%i, %i] : tensor<2x3xf32>",
            ],
            "only elementwise ops on scalars",
        ),
        (["%i = linalg.index 2 : index", "%r = arith.negf %p : f32"], "a loop that it does not"),
    ],
    ids=range(4),
)
def test_what_a_body_cannot_do(steps, reason):
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(doubling(*steps), "interpreter")


def test_a_result_without_a_name_leaves_a_tensor_as_it_is():
    text = """func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
      %one = arith.constant 1.0 : f32
      linalg.fill ins(%one : f32) outs(%y : tensor<2xf32>) -> tensor<2xf32>
      linalg.copy ins(%x : tensor<2xf32>) outs(%y : tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    arrays = [np.float32([2, 3]), np.float32([4, 5])]
    assert_engines_give(arrays[1], text, arrays, 0, ENGINES[:1])


UNSIGNED = "{cast = #linalg.type_fn<cast_unsigned>}"


def copied(source, target, cast):
    """Truth values come from a comparison, and go to an i8."""
    x, s, t = (f"tensor<16x{element}>" for element in ("i8", source, target))
    make = {
        "i1": f"arith.cmpi slt, %x, %w : {x}",
        "f32": f"arith.uitofp %x : {x} to {s}",
        "i8": f"arith.addi %x, %w : {x}",
    }.get(source, f"arith.extsi %x : {x} to {s}")
    last, result = (f"%z = arith.extui %y : {t} to {x}", x) if target == "i1" else ("", t)
    return f"""func.func @main(%x: {x}, %w: {x}) -> {result} {{
      %s = {make}
      %e = tensor.empty() : {t}
      %y = linalg.copy {cast} ins(%s : {s}) outs(%e : {t}) -> {t}
      {last}
      return {"%z" if last else "%y"} : {result}
    }}"""


@needs_mlir
def test_a_copy_converts():
    pairs = ("i8 i32", "i32 i8", "i64 i16", "i8 f32", "f32 f16", "i1 i32", "i1 f32", "i32 i1")
    texts = [copied(*pair.split(), cast) for pair in pairs for cast in ("", UNSIGNED)]
    texts += [copied("f32", "i8", UNSIGNED), copied("f32", "i16", "")]
    assert_same_as_mlir(texts, native_every=6)


@pytest.mark.parametrize(("value", "expected"), [("true : i1", -1), ("-3 : i8", -3)])
def test_a_fill_converts_with_a_sign_as_it_did_before_llvm_22(value, expected):
    text = function("2xi32", f"linalg.fill({value}; %x0) -> 2xi32")
    assert_engines_give([expected] * 2, text, [np.int32([7, 8])], 0, ENGINES[:1])


@pytest.mark.parametrize(
    ("arguments", "step", "reason"),
    [
        ("2xf32 2xi64", f"linalg.copy(%x0; %x1) {UNSIGNED} -> 2xi64", "unsigned"),
        ("2xi32", "arith.extsi([true, false] : 2xi1) -> 2xi32", "i1"),
    ],
)
def test_a_cast_that_is_not_the_usual_one_is_refused(arguments, step, reason):
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(function(arguments, step), "interpreter")


@pytest.mark.parametrize(
    ("groups", "error", "reason"),
    [
        ("[[0, 7]]", convir.ShapeError, "each of 2 axes once"),
        ("[[1, 0]]", convir.ShapeError, "in order"),
        ("[]", convir.ShapeError, "cannot reshape 2x3 to a scalar"),
        ('["all"]', convir.UnsupportedError, "lists of axes"),
    ],
)
def test_a_malformed_collapse(groups, error, reason):
    step = f"tensor.collapse_shape(%x0) {{reassociation = {groups}}} -> 6xf32"
    with pytest.raises(error, match=reason):
        convir.compile(function("2x3xf32", step), "interpreter")


def test_sizes_are_computed_while_importing():
    text = """func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?x2xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
      %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
      %half = arith.divsi %columns, %c2 : index
      %even = arith.muli %half, %c2 : index
      %fewer = index.sub %rows, %c1
      %p = tensor.extract_slice %x[1, 0] [%fewer, %even] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %y = tensor.expand_shape %p [[0], [1, 2]] output_shape [%fewer, %half, 2]
        : tensor<?x?xf32> into tensor<?x?x2xf32>
      return %y : tensor<?x?x2xf32>
    }"""
    (x,) = random_arguments(["tensor<3x7xf32>"], 0)
    assert_engines_give(x[1:, :6].reshape(2, 3, 2), text, [x], 0, ENGINES[:1])


def on_floats(step, result="f32"):
    source, result = "tensor<2xf32>", f"tensor<2x{result}>"
    return f"""func.func @main(%x: {source}) -> {result} {{
      %c = arith.constant dense<0.1> : {source}
      %y = {step.format(source, result)}
      return %y : {result}
    }}"""


@pytest.mark.parametrize("operand", ["%x", "%c"])
@pytest.mark.parametrize(
    ("step", "result"),
    [
        ("arith.truncf %x downward : {} to {}", "f16"),
        ("arith.truncf %x upward fastmath<fast> : {} to {}", "f16"),
        ('"arith.truncf"(%x) <{{roundingmode = 1 : i32}}> : ({}) -> {}', "f16"),
        *((f"arith.{name}f %x, %c downward : {{}}", "f32") for name in ("add", "mul")),
    ],
)
def test_another_rounding_mode_is_refused(step, result, operand):
    with pytest.raises(convir.UnsupportedError, match="roundingmode"):
        convir.compile(on_floats(step.replace("%x", operand), result), "interpreter")


@pytest.mark.parametrize("words", ["", "to_nearest_even", "fastmath<fast>"])
def test_the_usual_rounding_mode_runs(words):
    x, text = np.float32([0.1, 0.3]), on_floats(f"arith.truncf %x {words} : {{}} to {{}}", "f16")
    assert_engines_give(x.astype(np.float16), text, [x], 0, ENGINES[:1])


def test_the_predicate_true_is_not_the_first_one():
    with pytest.raises(convir.UnsupportedError, match="does not depend on its operands"):
        convir.compile(on_floats("arith.cmpf true, %x, %c : {}", "i1"), "interpreter")


@pytest.mark.parametrize(("written", "read"), ["xv", "vx", "uv", "xu"])
def test_a_buffer_is_the_same_behind_a_cast(written, read):
    own, other = "memref<2xf32>", "memref<?xf32>"
    types = {"x": own, "v": other, "u": own}
    text = f"""func.func @main(%x: {own}, %new: {own}, %before: {own}, %after: {own}) {{
      %v = builtin.unrealized_conversion_cast %x : {own} to {other}
      %u = builtin.unrealized_conversion_cast %v : {other} to {own}
      memref.copy %{read}, %before : {types[read]} to {own}
      memref.copy %new, %{written} : {own} to {types[written]}
      memref.copy %{read}, %after : {types[read]} to {own}
      return
    }}"""
    old, new, *others = np.arange(8, dtype=np.float32).reshape(4, 2)
    outputs = convir.compile(text, "interpreter")(old, new, *others)
    np.testing.assert_array_equal(outputs, [new, old, new])
