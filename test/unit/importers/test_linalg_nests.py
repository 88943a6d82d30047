"""Any `linalg.generic`, the named ops that are one, and views of memrefs, against mlir-runner."""

import re

import numpy as np
import pytest
from support.upstream_tools import (
    MLIR_OPT,
    assert_engines_give,
    assert_same_as_mlir,
    mlir_results,
    needs_mlir,
    random_arguments,
    reprinted,
    signature,
)

import convir

pytestmark = needs_mlir

PRODUCT = "%m = arith.mulf %a, %b : f32; %r = arith.addf %c, %m : f32"


def main(types, result, *steps):
    """Its arguments are `%x0` and so on, and it returns `%y`. `T<2xf32>` is a tensor."""
    arguments = ", ".join(f"%x{at}: T<{own}>" for at, own in enumerate(types.split()))
    lines = [f"func.func @main({arguments}) -> T<{result}> {{", *steps]
    text = "\n".join([*lines, f"return %y : T<{result}>", "}"])
    return text.replace("T<", "tensor<").replace("M<", "memref<").replace("; ", "\n")


def generic(maps, types, body, yields="%r", returned=0):
    """The body's arguments are `%a`, `%b` and so on. A loop in upper case is a reduction."""
    loops = list(dict.fromkeys(re.findall(r"\b[A-Za-z]\b", maps)))
    count, own = yields.count("%"), types.split()
    affine = ", ".join(f"affine_map<({', '.join(loops)}) -> ({one})>" for one in maps.split("|"))
    kinds = ", ".join('"reduction"' if loop.isupper() else '"parallel"' for loop in loops)
    elements = [one.rpartition("x")[2] for one in own]
    values, tensors = [f"%x{at}" for at in range(len(own))], [f"T<{one}>" for one in own]
    ins, outs = (
        f"{', '.join(values[part])} : {', '.join(tensors[part])}"
        for part in (slice(-count), slice(-count, None))
    )
    names = ", ".join("%y" if at == returned else f"%y{at}" for at in range(count))
    return main(
        types,
        own[returned - count],
        f"{names} = linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}}",
        f"ins({ins}) outs({outs}) {{",
        f"^bb0({', '.join(f'%{name}: {one}' for name, one in zip('abcde', elements))}):",
        f"{body}; linalg.yield {yields} : {', '.join(elements[-count:])}",
        f"}} -> ({', '.join(tensors[-count:])})",
    )


def test_any_affine_map():
    copy = "%r = arith.subf %a, %b : f32"
    texts = [
        generic("4 - i, j * 2 + 1 | j, i", "5x8xf32 3x4xf32", copy),
        generic("i floordiv 2, j ceildiv 3 | i, j", "3x3xf32 6x7xf32", copy),
        generic("i floordiv 3, i mod 3, j | j, i", "2x3x2xf32 2x6xf32", copy),
        generic("i, i, 2 | i", "4x4x3xf32 4xf32", copy),
        generic("i, j | j * 2 + 1, 2 - i", "3x2xf32 6x3xf32", copy),
        generic("i, j | i * 2 + j", "3x2xf32 6xf32", copy),
        generic("i | i, i", "3xf32 3x3xf32", copy),
        generic("C, p * 2 + K + 1 | f, C, K | f, p", "2x10xf32 3x2x3xf32 3x4xf32", PRODUCT),
        generic(
            "g, C, p + 2 - K | g, f, C, K | g, f, p", "2x2x6xf32 2x3x2x3xf32 2x3x4xf32", PRODUCT
        ),
        generic("C, P | C, f, K | f, P * 2 + K", "2x4xf32 2x3x3xf32 3x9xf32", PRODUCT),
        generic("b, K, m | n, b, K | n, m, b", "2x3x4xf32 5x2x3xf32 5x4x2xf32", PRODUCT),
        generic("m, K | n | m, n", "2x3xf32 4xf32 2x4xf32", PRODUCT),
    ]
    weights = f"%w = arith.constant dense<{np.arange(36.0).reshape(2, 3, 2, 3).tolist()}>"
    grouped = texts[8].replace("%y =", f"{weights} : tensor<2x3x2x3xf32>\n%y =")
    assert_same_as_mlir([*texts, grouped.replace("%x0, %x1", "%x0, %w")], native_every=4)


def test_any_reduction():
    floats = ["mulf %a, %b", "subf %b, %a", "subf %a, %b", "maxnumf %b, %a", "minimumf %a, %b"]
    integers = [f"{name} %b, %a" for name in ("maxui", "minui", "minsi", "xori", "muli", "subi")]
    texts = [
        generic("I, j, K | j", f"2x3x2x{element} 3x{element}", f"%r = arith.{step} : {element}")
        for element, steps in (("f32", floats), ("i8", integers))
        for step in steps
    ]
    widened = "%u = arith.extui %a : i8 to i32; %v = arith.extsi %b : i8 to i32; "
    widened += "%m = arith.muli %u, %v : i32; %r = arith.addi %c, %m : i32"
    texts.append(generic("m, K | n, K | m, n", "2x5xi8 3x5xi8 2x3xi32", widened))
    moments = (
        "%m = arith.mulf %a, %a : f32; %r = arith.addf %b, %a : f32; %s = arith.addf %c, %m : f32"
    )
    texts.append(generic("i, K | i | i", "2x5xf32 2xf32 2xf32", moments, "%r, %s", 1))
    assert_same_as_mlir(texts, native_every=6)


def argmax(predicate, best, returned, size=6):
    body = f"""%j = linalg.index 1 : index; %k = linalg.index 2 : index
      %flat = affine.apply affine_map<(j, k) -> (j * {size} + k)>(%j, %k)
      %here = arith.index_cast %flat : index to i64; %wins = arith.cmpf {predicate} : f32
      %r = arith.{best} : f32; %s = arith.select %wins, %here, %c : i64"""
    return generic("i, J, K | i | i", f"9x2x{size}xf32 9xf32 9xi64", body, "%r, %s", returned)


def test_the_best_value_with_its_index_keeps_to_ties_and_nan():
    ways = [
        ("ogt, %a, %b", "maximumf %a, %b"),
        ("oge, %a, %b", "maximumf %a, %b"),
        ("ogt, %b, %a", "minimumf %b, %a"),
        ("ogt, %a, %b", "select %wins, %a, %b"),
        ("ole, %a, %b", "select %wins, %a, %b"),
        ("ugt, %a, %b", "select %wins, %a, %b"),
        ("ogt, %a, %b", "minimumf %a, %b"),
    ]
    # 0 / 0 gives a NaN, and the other numbers stay.
    spoiled = "%n = arith.divf %x0, %x0 : {0}\n%x = arith.mulf %n, %x0 : {0}\n%y"
    texts = [
        argmax(*way, returned, 3)
        .replace("%y", spoiled.format("tensor<9x2x3xf32>"), 1)
        .replace("ins(%x0", "ins(%x")
        for way in ways
        for returned in (0, 1)
    ]
    assert_same_as_mlir(texts, native_every=7)


def test_only_a_short_reduction_is_unrolled():
    long = argmax("ogt, %a, %b", "maximumf %a, %b", 1, 500)
    x = np.random.default_rng(0).standard_normal((9, 2, 500), np.float32)
    starts = np.full(9, -np.inf, np.float32), np.zeros(9, np.int64)
    assert_engines_give(x.reshape(9, -1).argmax(1), long, [x, *starts])
    with pytest.raises(convir.UnsupportedError, match=r"1000 turns .* limit for that is 256"):
        convir.compile(long.replace("ogt", "ugt"), "interpreter")


def test_the_arithmetic_in_a_body():
    integers = "remsi ceildivsi floordivsi divui remui ceildivui maxui minui"
    nonzero = "%two = arith.constant 2 : i8; %d = arith.ori %b, %two : i8; "
    steps = [f"{nonzero}%r = arith.{name} %a, %d : i8" for name in integers.split()]
    amount = "%m = arith.constant 7 : i8; %n = arith.andi %b, %m : i8; "
    steps += [f"{amount}%r = arith.{name} %a, %n : i8" for name in ("shli", "shrsi", "shrui")]
    steps += [
        f"""%v = arith.extsi %a : i8 to i32; %m = arith.constant 1518500250 : i32
        %s = arith.constant 33 : i8
        %w = tosa.apply_scale %v, %m, %s {{rounding_mode = {mode}_ROUND}} : (i32, i32, i8) -> i32
        %r = arith.trunci %w : i32 to i8"""
        for mode in ("SINGLE", "DOUBLE")
    ]
    steps += ["%low, %r = arith.mulsi_extended %a, %b : i8"]
    steps += ["%t = arith.cmpi ult, %a, %b : i8; %r = arith.select %t, %a, %b : i8"]
    texts = [generic("i | i | i", "24xi8 24xi8 24xi8", step) for step in steps]
    half = "%h = arith.constant 0.25 : f32; %q = arith.mulf %a, %h : f32; "
    steps = [f"%r = math.{name} %q : f32" for name in ("round", "trunc", "sin", "cos", "exp2")]
    steps += [f"%e = math.exp %q : f32; %r = math.{name} %e : f32" for name in ("log2", "log10")]
    steps += ["%n = arith.constant 3 : i32; %r = math.fpowi %q, %n : f32, i32"]
    steps += ["%r = math.fma %q, %b, %c : f32"]
    steps += [
        """%i = linalg.index 0 : index; %j:2 = affine.delinearize_index %i into (4, 6)
          : index, index
        %k = affine.apply affine_map<(a, b) -> ((b - 9) mod 6 * 4 + a)>(%j#0, %j#1)
        %t = arith.cmpf ogt, %a, %b : f32; %r = scf.if %t -> (f32) {
          %e = tensor.extract %x0[%k] : T<24xf32>; scf.yield %e : f32
        } else {
          scf.yield %q : f32
        }"""
    ]
    texts += [generic("i | i | i", "24xf32 24xf32 24xf32", half + step) for step in steps]
    assert_same_as_mlir(texts, 1e-6, native_every=8)


def named(op, types, rest=""):
    *inputs, result = types.split()
    ins = ", ".join(f"%x{at}" for at in range(len(inputs)))
    ins += " : " + ", ".join(f"T<{own}>" for own in inputs)
    rest = rest or f"-> T<{result}>"
    return main(
        types, result, f"%y = linalg.{op} ins({ins}) outs(%x{len(inputs)} : T<{result}>) {rest}"
    )


def test_named_ops_in_both_syntaxes():
    pair, turned = "2x3xf32 2x3xf32 2x3xf32", "affine_map<(a, b) -> (b, a)>"
    maps = f"indexing_maps = [{turned}, affine_map<(a, b) -> (b)>, affine_map<(a, b) -> (a, b)>]"
    swapped = ", ".join(f"affine_map<(m, n, k) -> ({own})>" for own in ("k, m", "n, k", "m, n"))
    texts = [
        *(named(name, pair) for name in ("add", "sub", "max")),
        *(named(name, "2x3xf32 2x3xf32") for name in ("square", "negf", "abs")),
        named(f"elementwise kind=#linalg.elementwise_kind<mul> {maps}", "3x2xf32 3xf32 2x3xf32"),
        named("map { arith.subf }", pair, " "),
        named("map { arith.sitofp }", "4xi8 4xf32", " "),
        named("reduce { arith.maximumf }", "2x3x4xf32 3xf32", "dimensions = [0, 2]"),
        named("reduce { arith.addi }", "2x3xi8 2xi8", "dimensions = [1]"),
        named("matvec", "2x3xf32 3xf32 2xf32"),
        named("batch_reduce_matmul", "2x3x4xf32 2x4x5xf32 3x5xf32"),
        named("mmt4d", "2x3x2x2xi8 2x3x3x2xi8 2x2x2x3xi32"),
        named("matmul {cast = #linalg.type_fn<cast_unsigned>}", "2x3xi8 3x2xi8 2x2xi32"),
        named(f"matmul indexing_maps = [{swapped}]", "3x2xf32 4x3xf32 2x4xf32"),
        named(f"contract indexing_maps = [{swapped}]", "3x2xf32 4x3xf32 2x4xf32"),
        main(
            "2x3xi8 3x4xi8 2x4xi32",
            "2x4xi32",
            "%p = arith.constant -7 : i32; %q = arith.constant 100 : i32",
            "%y = linalg.quantized_matmul ins(%x0, %x1, %p, %q : T<2x3xi8>, T<3x4xi8>, i32, i32)",
            "outs(%x2 : T<2x4xi32>) -> T<2x4xi32>",
        ),
    ]
    arguments = [random_arguments(signature(text), 0) for text in texts]
    generics = reprinted(MLIR_OPT, texts, "--mlir-print-op-generic")
    for expected, arrays, *forms in zip(mlir_results(texts, arguments), arguments, texts, generics):
        for text in forms:
            assert_engines_give(expected, text, arrays, 0, ["interpreter"])


def test_pack_and_unpack():
    tiles = "outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0] inner_tiles = [2, 3]"
    plain, packed = "5x2x4xf32", "2x2x2x2x3xf32"
    x, blank = random_arguments([f"tensor<{plain}>", f"tensor<{packed}>"], 0)
    padded = np.pad(x, [(0, 1), (0, 0), (0, 0)], constant_values=9)
    expected = padded.reshape(2, 3, 2, 2, 2).transpose(3, 0, 2, 4, 1)
    pack = f"linalg.pack %x0 padding_value(%v : f32) {tiles} into %x1 : T<{plain}> -> T<{packed}>"
    unpack = f"linalg.unpack %x0 {tiles} into %x1 : T<{packed}> -> T<{plain}>"
    text = main(f"{plain} {packed}", packed, f"%v = arith.constant 9.0 : f32; %y = {pack}")
    assert_engines_give(expected, text, [x, blank])
    assert_engines_give(x, main(f"{packed} {plain}", plain, f"%y = {unpack}"), [expected, 0 * x])


VIEWS = """func.func @main(%x: memref<4x4xf32>, %out: memref<2x2xf32>) {{
  %flat = memref.collapse_shape %x [[0, 1]] : memref<4x4xf32> into memref<16xf32>
  %top = memref.subview %x[0, 0] [2, 2] [1, 2] : memref<4x4xf32> to {view}
  %run = memref.subview %flat[{start}] [4] [1]
    : memref<16xf32> to memref<4xf32, strided<[1], offset: ?>>
  %low = memref.expand_shape %run [[0, 1]] output_shape [2, 2]
    : memref<4xf32, strided<[1], offset: ?>> into {view}
  linalg.negf ins(%top : {view}) outs(%low : {view})
  %zero = arith.constant 0 : index
  %last = arith.constant 15 : index
  %cell = memref.load %flat[%last] : memref<16xf32>
  memref.store %cell, %x[%zero, %zero] : memref<4x4xf32>
  memref.copy %top, %out : {view} to memref<2x2xf32>
  return
}}"""


def test_a_write_shows_in_every_view_of_its_buffer():
    view = "memref<2x2xf32, strided<[?, ?], offset: ?>>"
    x = np.arange(16, dtype=np.float32).reshape(4, 4)
    expected = x.copy()
    expected[3] = -x[:2, ::2].ravel()
    expected[0, 0] = expected[3, 3]
    whole, top = convir.compile(VIEWS.format(view=view, start=12))(x, 0 * x[:2, :2])
    np.testing.assert_array_equal(whole, expected)
    np.testing.assert_array_equal(top, expected[:2, ::2])
    with pytest.raises(convir.UnsupportedError, match="has yet to read"):
        convir.compile(VIEWS.format(view=view, start=3), "interpreter")


def on_a_square(body):
    return f"""!m = memref<2x2xf32>
    func.func @main(%x: !m) {{
      %one = arith.constant 1.0 : f32
      {body}
      return
    }}"""


@pytest.mark.parametrize(
    "renaming",
    [
        "%y = util.optimization_barrier %x : !m",
        "%w = shape.const_witness true\n%y = shape.assuming %w -> (!m) {\n"
        "shape.assuming_yield %x : !m\n}",
    ],
)
def test_a_buffer_that_is_passed_on_stays_one_buffer(renaming):
    text = on_a_square(f"{renaming}\nlinalg.fill ins(%one : f32) outs(%y : !m)")
    assert convir.compile(text, "interpreter")(np.zeros((2, 2), np.float32)).all()


@pytest.mark.parametrize(
    "body",
    [
        "linalg.transpose ins(%x : !m) outs(%x : !m) permutation = [1, 0]",
        """%w = memref.subview %x[0, 0] [1, 1] [1, 1] : !m to memref<1x1xf32, strided<[2, 1]>>
        linalg.conv_2d ins(%x, %w : !m, memref<1x1xf32, strided<[2, 1]>>) outs(%x : !m)""",
        """%row = memref.subview %x[0, 0] [1, 2] [1, 1] : !m to memref<2xf32>
        %column = memref.subview %x[0, 1] [2, 1] [1, 1]
          : !m to memref<2xf32, strided<[2], offset: 1>>
        linalg.copy ins(%row : memref<2xf32>)
          outs(%column : memref<2xf32, strided<[2], offset: 1>>)""",
    ],
)
def test_a_named_op_may_not_overwrite_what_it_reads(body):
    with pytest.raises(convir.UnsupportedError, match="has yet to read"):
        convir.compile(on_a_square(body), "interpreter")
