"""TOSA's ops against mlir-runner, and where that cannot run them, against the specification."""

import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import upstream_ops as ops
from support.upstream_tools import (
    ENGINES,
    IREE_OPT,
    MLIR_OPT,
    assert_engines_give,
    assert_network_matches,
    assert_same_as_mlir,
    function,
    needs_iree,
    needs_mlir,
    random_arguments,
    reprinted,
    signature,
)

import convir
from convir._bugs import InternalError
from convir.checking.source import read_source
from convir.importer.module import import_module

MODELS = Path(__file__).parents[2] / "cases" / "models"
NO_SHIFT = "0 : 1xi8"
IGNORE = "nan_mode = #tosa.nan_mode<IGNORE>"
CONV = "pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
POOL = "kernel = array<i64: 2, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 2>"


def rescale(source, target, operands, rounding="SINGLE", unsigned="false false", scale32="true"):
    input_unsigned, output_unsigned = unsigned.split()
    attributes = (
        f"scale32 = {scale32}, rounding_mode = #tosa.rounding_mode<{rounding}_ROUND>, "
        f"per_channel = {str('[' in operands).lower()}, "
        f"input_unsigned = {input_unsigned}, output_unsigned = {output_unsigned}"
    )
    step = f"tosa.rescale(%x0; {operands}) {{{attributes}}} -> 64x2x{target}"
    return function(f"64x2x{source}", step)


def resize(mode, source, target, numbers="[4, 2, 3, 2] [-1, 0] [1, 1]", size="6x6"):
    scale, offset, border = numbers.replace("] ", "];").split(";")
    operands = f"%x0; {scale} : 4xindex; {offset} : 2xindex; {border} : 2xindex"
    step = f"tosa.resize({operands}) {{mode = #tosa.resize_mode<{mode}>}} -> 1x{size}x2x{target}"
    return function(f"1x3x4x2x{source}", step)


def on_truth_values(*steps):
    first = ["tosa.greater(%x0; %x1) -> 4x5xi1", "tosa.greater_equal(%x1; 0.0 : 1x1xf32) -> 4x5xi1"]
    result = steps[-1].split("-> ")[1].replace("i1", "i8")
    return function("4x5xf32 4x5xf32", *first, *steps, f"tosa.cast(%{len(steps) + 1}) -> {result}")


EXACT = [
    *(
        function("3x4xi32 1x4xi32", f"tosa.{name}(%x0; %x1) -> 3x4xi32")
        for name in ("add", "sub", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")
    ),
    *(
        function("3x4xi32", f"tosa.{name}(%x0; [[0, 1, 7, 31]] : 1x4xi32) {attributes} -> 3x4xi32")
        for name, attributes in (
            ("logical_left_shift", ""),
            ("logical_right_shift", ""),
            ("arithmetic_right_shift", "{round = true}"),
            ("arithmetic_right_shift", "{round = false}"),
        )
    ),
    *(function("3x4xi32", f"tosa.{name}(%x0) -> 3x4xi32") for name in ("abs", "bitwise_not")),
    function("3x4xi32", "tosa.intdiv(%x0; [[1, -7, 1000, 3]] : 1x4xi32) -> 3x4xi32"),
    function("3x4xi8 3x1xi8", f"tosa.mul(%x0; %x1; {NO_SHIFT}) -> 3x4xi32"),
    function("3x4xi32 3x4xi32", "tosa.mul(%x0; %x1; 32 : 1xi8) -> 3x4xi32"),
    function("3x4xf32 1x4xf32", f"tosa.mul(%x0; %x1; {NO_SHIFT}) -> 3x4xf32"),
    function("64xi8", "tosa.negate(%x0; -100 : 1xi8; 20 : 1xi8) -> 64xi8"),
    function("9xf32", "tosa.negate(%x0; 0.0 : 1xf32; 0.0 : 1xf32) -> 9xf32"),
    function("9xi8", "tosa.clamp(%x0) {min_val = -5 : i8, max_val = 60 : i8} -> 9xi8"),
    function("9xf32", "tosa.clamp(%x0) {min_val = 0.0 : f32, max_val = 0x7F800000 : f32} -> 9xf32"),
    *(
        function(f"32x{source}", f"tosa.cast(%x0) -> 32x{target}")
        for source, target in (("i32", "i8"), ("i8", "i32"), ("i32", "f32"), ("f32", "f16"))
    ),
    *(
        function(
            "32xf32",
            f"tosa.mul(%x0; 50.5 : 1xf32; {NO_SHIFT}) -> 32xf32",
            f"tosa.{name}(%0) -> 32x{element}",
        )
        for name, element in (("cast", "i8"), ("floor", "f32"), ("ceil", "f32"))
    ),
    *(on_truth_values(f"tosa.logical_{name}(%0; %1) -> 4x5xi1") for name in ("and", "or", "xor")),
    on_truth_values("tosa.logical_not(%0) -> 4x5xi1"),
    on_truth_values("tosa.cast(%x0) -> 4x5xi1"),
    on_truth_values(
        "tosa.select(%0; %x0; 1.0 : 1x1xf32) -> 4x5xf32", "tosa.equal(%2; %x0) -> 4x5xi1"
    ),
    *(
        on_truth_values(f"tosa.reduce_{name}(%1) {{axis = 0 : i32}} -> 1x5xi1")
        for name in ("all", "any")
    ),
    *(
        function("3x4x2xf32", f"tosa.reduce_{name}(%x0) {{axis = 1 : i32}} -> 3x1x2xf32")
        for name in ("sum", "max", "min", "product")
    ),
    function("3x9xf32", "tosa.argmax(%x0) {axis = 1 : i32} -> 3xi32"),
    function("40xi8 256xi8", "tosa.table(%x0; %x1) -> 40xi8"),
    function("40xi16 513xi16", "tosa.table(%x0; %x1) -> 40xi32"),
    rescale(
        "i32",
        "i8",
        "[1500000000, 1073741824] : 2xi32; [55, 54] : 2xi8; 0 : 1xi32; -3 : 1xi8",
        "DOUBLE",
    ),
    rescale("i8", "i8", "1073741824 : 1xi32; 32 : 1xi8; 7 : 1xi8; 0 : 1xi8", "DOUBLE"),
    rescale("i8", "i8", "1073741824 : 1xi32; 32 : 1xi8; 7 : 1xi8; 0 : 1xi8"),
    rescale(
        "i8", "i8", "1073741824 : 1xi32; 30 : 1xi8; -128 : 1xi8; 0 : 1xi8", unsigned="true false"
    ),
    rescale(
        "i8", "i8", "1273741824 : 1xi32; 30 : 1xi8; 0 : 1xi8; -128 : 1xi8", unsigned="false true"
    ),
    rescale(
        "i16",
        "i16",
        "1073741824 : 1xi32; 30 : 1xi8; -32768 : 1xi16; 0 : 1xi16",
        unsigned="true false",
    ),
    rescale(
        "i16",
        "i16",
        "1273741824 : 1xi32; 30 : 1xi8; 0 : 1xi16; -32768 : 1xi16",
        unsigned="false true",
    ),
    rescale("i48", "i16", "200 : 1xi16; 41 : 1xi8; 0 : 1xi48; 0 : 1xi16", scale32="false"),
    function("2x3x4xi8 2x4x5xi8", "tosa.matmul(%x0; %x1; 3 : 1xi8; -9 : 1xi8) -> 2x3x5xi32"),
    function("2x3x4xi8 2x4x5xi8", "tosa.matmul(%x0; %x1; 0 : 1xi8; 0 : 1xi8) -> 2x3x5xi32"),
    function("2x3x4xf16 2x4x5xf16", "tosa.matmul(%x0; %x1; 0.0 : 1xf16; 0.0 : 1xf16) -> 2x3x5xf32"),
    function("2x3xf32 2x1xf32", "tosa.concat(%x0; %x1; %x0) {axis = 1 : i32} -> 2x7xf32"),
    function("2x3xi8", "tosa.pad(%x0; [1, 0, 2, 3] : 4xindex; -7 : 1xi8) -> 3x8xi8"),
    function("2x3xf32 1xf32", "tosa.pad(%x0; [1, 0, 2, 3] : 4xindex; %x1) -> 3x8xf32"),
    function("2x6xf32", "tosa.reshape(%x0; [3, -1, 2] : 3xindex) -> 3x2x2xf32"),
    function(
        "4x6xf32",
        "tosa.slice(%x0; [1, 2] : 2xindex; [2, -1] : 2xindex) -> 2x?xf32",
        "tosa.reshape(%0; 8 : 1xindex) -> 8xf32",
    ),
    function("2x3xf32", "tosa.reverse(%x0) {axis = 1 : i32} -> 2x3xf32"),
    function("2x3xf32", "tosa.tile(%x0; [2, 3] : 2xindex) -> 4x9xf32"),
    function("2x3x4xf32", "tosa.transpose(%x0) {perms = array<i32: 2, 0, 1>} -> 4x2x3xf32"),
    function("2x3x4xf32", "tosa.gather(%x0; [[2, 0], [1, 1]] : 2x2xi32) -> 2x2x4xf32"),
    resize("NEAREST_NEIGHBOR", "f32", "f32"),
    resize("NEAREST_NEIGHBOR", "i8", "i8"),
    # With a negative offset MLIR's integer lowering extrapolates, where the specification clamps.
    resize("BILINEAR", "i8", "i32", "[4, 2, 3, 2] [1, 0] [3, 1]"),
]

ROUNDED = [
    *(
        function("12xf32", f"tosa.{name}(%x0) -> 12xf32")
        for name in ("exp", "sigmoid", "tanh", "erf", "reciprocal", "rsqrt", "log")
    ),
    function("12xf32 12xf32", "tosa.pow(%x0; %x1) -> 12xf32"),
    resize("BILINEAR", "f32", "f32"),
]


@needs_mlir
@pytest.mark.parametrize("element", ["f32", "i8", "i16"])
def test_convolutions_and_pools(element):
    random = Random(element)
    # MLIR's decomposition of the transposed op pads an i8 filter with an i16 value, and fails.
    names = [n for n in ops.TOSA_OPS.split() if (n, element) != ("transpose_conv2d", "i16")]
    texts = [str(ops.tosa_op(random, name, element)) for name in names for _ in range(3)]
    assert_same_as_mlir(texts, 1e-6 if element == "f32" else 0, native_every=3)


@needs_mlir
def test_ops_with_exact_results():
    assert_same_as_mlir(EXACT, native_every=7)


@needs_mlir
def test_ops_that_round():
    assert_same_as_mlir(ROUNDED, 1e-5, native_every=4)


@pytest.mark.parametrize(
    "tool",
    [
        pytest.param(MLIR_OPT, marks=needs_mlir, id="llvm22"),
        pytest.param(IREE_OPT, marks=needs_iree, id="llvm24"),
    ],
)
def test_custom_syntax_imports_as_generic_syntax_does(tool):
    texts = [*EXACT, *ROUNDED, function("4xf32", f"tosa.maximum(%x0; %x0) {{{IGNORE}}} -> 4xf32")]
    for text, custom in zip(texts, reprinted(tool, texts), strict=True):
        generic, other = (import_module(read_source(each)).module for each in (text, custom))
        assert str(generic) == str(other), custom


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", sorted(path.stem for path in MODELS.glob("*tosa*.npz")))
def test_networks_match_their_source_framework(name, engine):
    assert_network_matches(MODELS / f"{name}.mlir", engine)


SCALING = "scale32 = true, per_channel = false"
SPELLINGS = [
    (
        "1x3x3x2xi8 4x2x2x2xi8 4xi32",
        f"tosa.conv2d(%x0; %x1; %x2; -9 : 1xi8; 3 : 1xi8) {{{CONV}, "
        f"acc_type = i32}} -> 1x3x3x4xi32",
        f"tosa.conv2d(%x0; %x1; %x2) {{{CONV}, "
        f"quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>}} -> 1x3x3x4xi32",
    ),
    (
        "1x3x3x2xi8",
        f"tosa.avg_pool2d(%x0; 5 : 1xi8; -90 : 1xi8) {{{POOL}, acc_type = i32}} -> 1x3x4x2xi8",
        f"tosa.avg_pool2d(%x0) {{{POOL}, quantization_info = {{input_zp = 5 : i32, "
        f"output_zp = -90 : i32}}}} -> 1x3x4x2xi8",
    ),
    (
        "32xi8",
        f"tosa.rescale(%x0; 1073741824 : 1xi32; 32 : 1xi8; 7 : 1xi8; 1 : 1xi8) {{{SCALING}, "
        f'rounding_mode = "DOUBLE_ROUND"}} -> 32xi8',
        f"tosa.rescale(%x0) {{{SCALING}, multiplier = array<i32: 1073741824>, "
        "shift = array<i8: 32>, input_zp = 7 : i32, output_zp = 1 : i32, "
        f"double_round = true}} -> 32xi8",
    ),
    (
        "32xi8",
        "tosa.clamp(%x0) {min_val = 3 : i8, max_val = 127 : i8} -> 32xi8",
        "tosa.clamp(%x0) {min_int = 3, max_int = 2147483647, min_fp = 0.0 : f32, "
        "max_fp = 6.0 : f32} -> 32xi8",
    ),
    (
        "8xi32 8xi32",
        "tosa.mul(%x0; %x1; 33 : 1xi8) -> 8xi32",
        "tosa.mul(%x0; %x1) {shift = 33 : i8} -> 8xi32",
    ),
    (
        "2x3xi8",
        "tosa.pad(%x0; [1, 0, 2, 3] : 4xindex; -7 : 1xi8) -> 3x8xi8",
        "tosa.pad(%x0; [[1, 0], [2, "
        "3]] : 2x2xi32) {quantization_info = #tosa.pad_quant<input_zp = -7>} -> 3x8xi8",
    ),
    (
        "4x6xf32",
        "tosa.slice(%x0; [1, 2] : 2xindex; [2, 3] : 2xindex) -> 2x3xf32",
        "tosa.slice(%x0) {start = array<i64: 1, 2>, size = array<i64: 2, 3>} -> 2x3xf32",
    ),
    (
        "2x3x4xf32",
        "tosa.transpose(%x0) {perms = array<i32: 2, 0, 1>} -> 4x2x3xf32",
        "tosa.transpose(%x0; [2, 0, 1] : 3xi32) -> 4x2x3xf32",
    ),
    (
        "1x2x2x1xf32",
        "tosa.resize(%x0; [2, 1, 3, "
        "1] : 4xindex; 0 : 2xindex; 0 : 2xindex) "
        "{mode = #tosa.resize_mode<BILINEAR>} -> 1x3x4x1xf32",
        "tosa.resize(%x0) {scale = [2, 1, 3, 1], offset = [0, 0], border = [0, 0], "
        'mode = "BILINEAR"} -> 1x3x4x1xf32',
    ),
]


@pytest.mark.parametrize(("arguments", "current", "early"), SPELLINGS, ids=range(len(SPELLINGS)))
def test_spellings_before_1_0_mean_the_same(arguments, current, early):
    current, early = function(arguments, current), function(arguments, early)
    arrays = random_arguments(signature(current), 0)
    expected = convir.compile(current, "interpreter")(*arrays)
    assert_engines_give(expected, early.replace("{values =", "{value ="), arrays, 0, ENGINES[:1])


def test_fully_connected():
    info = "{quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>}"
    text = function("2x5xi8 3x5xi8 3xi32", f"tosa.fully_connected(%x0; %x1; %x2) {info} -> 2x3xi32")
    x, w, bias = arrays = random_arguments(signature(text), 0)
    assert_engines_give((x.astype(np.int32) + 9) @ (w.astype(np.int32) - 3).T + bias, text, arrays)


def test_zero_points_may_be_arguments():
    step = f"tosa.conv2d(%x0; %x1; 5 : 1xi32; %x2; %x3) {{{CONV}, acc_type = i32}} -> 1x3x3x1xi32"
    text = function("1x2x2x3xi8 1x1x1x3xi8 1xi8 1xi8", step)
    arrays = random_arguments(signature(text), 0)
    x, w, x_zero, w_zero = (array.astype(np.int32) for array in arrays)
    sums = ((x - x_zero) * (w - w_zero)).sum(-1, keepdims=True)
    assert_engines_give(np.pad(sums, ((0, 0), (1, 0), (0, 1), (0, 0))) + 5, text, arrays)


def test_a_large_average_keeps_the_error_of_its_fixed_point_reciprocal():
    count = 32769
    window = (
        f"kernel = array<i64: 1, {count}>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
    )
    text = function(f"1x1x{count}x1xi16", f"tosa.avg_pool2d(%x0) {{{window}}} -> 1x1x1x1xi16")
    x = np.full((1, 1, count, 1), 32766, np.int16)
    x[0, 0, : count // 2] += 1
    total, multiplier = int(x.sum()), (((1 << 30) + 1) << 16) // count
    expected = (total * multiplier + (1 << 45)) >> 46
    assert expected != round(total / count)
    assert_engines_give(np.full((1, 1, 1, 1), expected), text, [x], engines=["native"])


def test_nan_mode():
    x = np.array([np.nan, np.nan, 2, -1], np.float32).reshape(1, 1, 4, 1)
    window = "kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
    bounds = "min_val = 0.0 : f32, max_val = 1.0 : f32"
    for step, expected in (
        (f"max_pool2d(%x0) {{{window}}}", [np.nan, np.nan, 2]),
        (f"max_pool2d(%x0) {{{window}, {IGNORE}}}", [np.nan, 2, 2]),
        (f"reduce_min(%x0) {{axis = 2 : i32, {IGNORE}}}", [-1]),
        (f"clamp(%x0) {{{bounds}, {IGNORE}}}", [0, 0, 1, 0]),
        (f"maximum(%x0; 1.0 : 1x1x1x1xf32) {{{IGNORE}}}", [1, 1, 2, 1]),
    ):
        text = function("1x1x4x1xf32", f"tosa.{step} -> 1x1x{len(expected)}x1xf32")
        assert_engines_give(np.reshape(expected, (1, 1, -1, 1)), text, [x], engines=ENGINES[:1])


def test_dynamic_sizes_bind_from_the_inputs():
    window = "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>"
    text = function(
        "?x?x?x3xf32",
        f"tosa.max_pool2d(%x0) {{{window}}} -> ?x?x?x3xf32",
        "tosa.dim(%0) {axis = 0 : i32} -> !tosa.shape<1>",
        "tosa.concat_shape(%1; -1 : 1xindex) -> !tosa.shape<2>",
        "tosa.reshape(%0; %2) -> ?x?xf32",
    )
    kernel = convir.compile(text, "interpreter")
    for batch, height in ((1, 4), (3, 2)):
        (x,) = random_arguments([f"tensor<{batch}x{height}x6x3xf32>"], 0)
        expected = x.reshape(batch, -1, 2, 3, 2, 3).max((2, 4)).reshape(batch, -1)
        np.testing.assert_array_equal(kernel(x), expected)
    with pytest.raises(convir.ShapeError, match="stride-remainder"):
        kernel(np.zeros((1, 5, 6, 3), np.float32))


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        ("tosa.clz(%x0) -> 4xf32", convir.UnsupportedError, r":2:\d+: cannot run 'tosa.clz'"),
        ("tosa.clamp(%x0) -> 4xf32", convir.UnsupportedError, "needs a number in 'min_val'"),
        ("tosa.slice(%x0) {start = [3], size = [2]} -> ?xf32", convir.ShapeError, "cannot take 2"),
    ],
)
def test_what_cannot_run_is_named(step, error, message):
    with pytest.raises(error, match=message):
        convir.compile(function("4xf32", step), "interpreter")


EARLY_RESCALE = "tosa.rescale(%x0) {multiplier = [1], shift = [300], double_round = true} -> 4xi8"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("tosa.slice(%x0; -1 : 1xindex; 2 : 1xindex) -> 2xi8", "a number of 'start' open"),
        ("tosa.tile(%x0; -1 : 1xindex) -> 8xi8", "a number of 'multiples' open"),
        ("tosa.negate(%x0; 0 : 2xi8; 0 : 1xi8) -> 4xi8", "one finite number"),
        ("tosa.clamp(%x0) {min_val = 0, max_val = 0x7F800000 : f32} -> 4xi8", "an integer in"),
        (EARLY_RESCALE, "integers that fit i8 in 'shift'"),
    ],
)
def test_a_number_that_cannot_be_used_is_named(step, message):
    with pytest.raises(convir.UnsupportedError, match=message):
        convir.compile(function("4xi8", step), "interpreter")


def mutants(text, random):
    """With one type of another rank or element, one number changed, or one attribute gone."""
    tensor = random.choice(re.findall(r"tensor<[^>]*>", text))
    yield text.replace(tensor, tensor.replace("<", "<2x"))
    yield text.replace(tensor, re.sub(r"\d+x", "", tensor, count=1))
    yield text.replace(tensor, re.sub(r"[a-z]\d+>", random.choice(["i8>", "i64>", "f32>"]), tensor))
    for pattern, new in (
        (r"(?<=[ \[<])-?\d+(?=[,\]> ])", random.choice(["0", "-1", "9", "1, 1"])),
        (r"\w+(?= = [^\"])", "other"),
    ):
        if places := list(re.finditer(pattern, text)):
            start, end = random.choice(places).span()
            yield text[:start] + new + text[end:]


def test_no_malformed_op_is_an_internal_error():
    random, refused = Random(0), 0
    early = [function(arguments, step) for arguments, _, step in SPELLINGS]
    for text in (*EXACT, *ROUNDED, *early):
        for mutant in (*mutants(text, random), *mutants(text, random)):
            try:
                import_module(read_source(mutant))
            except convir.ConvirError as error:
                assert not isinstance(error, InternalError), mutant
                refused += 1
    assert refused > 200


def test_scatter_places_the_rows_of_each_batch():
    text = function(
        "2x3x2xf32 2x2x2xf32", "tosa.scatter(%x0; [[2, 0], [1, 2]] : 2x2xi32; %x1) -> 2x3x2xf32"
    )
    data, rows = arrays = random_arguments(signature(text), 0)
    expected = data.copy()
    expected[[[0], [1]], [[2, 0], [1, 2]]] = rows
    assert_engines_give(expected, text, arrays)
