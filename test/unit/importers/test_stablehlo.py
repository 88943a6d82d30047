"""StableHLO's ops against JAX, and where that is not installed, against stored results."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import upstream_ops as ops
from support.upstream_tools import (
    ENGINES,
    assert_engines_give,
    assert_network_matches,
    function,
    random_arguments,
    signature,
)

import convir

MODELS = Path(__file__).parents[2] / "cases" / "models"


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def pairs(numbers):
    return list(zip(numbers[::2], numbers[1::2]))


def test_convolutions(jax):
    random = Random(0)
    choices = [("f32", "f32"), ("i8", "i32"), ("i8", "i8"), ("f16", "f32")]
    for at in range(12):
        op = ops.stablehlo_convolution(random, random.choice(choices))
        x, w = arrays = random_arguments(signature(str(op)), at)
        groups = op.others["dimension_numbers"].replace(", ", "").split("[")[1:]
        layouts = [
            tuple(group.index(label) for label in named + "012"[: x.ndim - 2])
            for group, named in zip(groups, ("bf", "oi", "bf"))
        ]
        numbers = op.numbers
        flipped = [axis for axis, on in zip(layouts[1][2:], numbers["window_reversal"]) if on]
        expected = jax.lax.conv_general_dilated(
            x.astype(np.float32),
            np.flip(w, flipped).astype(np.float32),
            numbers["window_strides"],
            pairs(numbers["padding"]),
            numbers["lhs_dilation"],
            numbers["rhs_dilation"],
            jax.lax.ConvDimensionNumbers(*layouts),
            *numbers["feature_group_count"],
            *numbers["batch_group_count"],
        )
        expected = np.asarray(expected, np.int32)
        expected = expected.astype(np.int8) if op.result.element == "i8" else expected
        assert_engines_give(expected, str(op), arrays, 0, ENGINES[:1] if at % 4 else ENGINES)


BODIES = [
    ("maximum", np.maximum, "f32", -1),
    ("minimum", np.minimum, "i8", 127),
    ("add", np.add, "f32", 0),
    ("add", np.add, "i8", 0),
    ("add", np.add, "i32", 5),
    ("multiply", np.multiply, "i32", 1),
]


@pytest.mark.parametrize(("body", "combine", "element", "initial"), BODIES)
def test_reduce_window_as_the_specification_has_it(body, combine, element, initial):
    random = Random(f"{body}{element}")
    for at in range(3):
        op = ops.stablehlo_reduce_window(random, body, element, initial)
        (x,) = random_arguments(signature(str(op)), at)
        numbers, expected = op.numbers, np.full(op.result.shape, initial, x.dtype)
        for tap in np.ndindex(*numbers["window_dimensions"]):
            index = (
                np.indices(expected.shape).T * numbers["window_strides"] - numbers["padding"][::2]
            )
            cell, gap = np.divmod(
                index + np.multiply(tap, numbers["window_dilations"]), numbers["base_dilations"]
            )
            real = ((gap == 0) & (cell >= 0) & (cell < x.shape)).all(-1).T
            values = x[tuple(np.clip(cell, 0, np.subtract(x.shape, 1)).T)]
            expected = combine(expected, np.where(real, values, x.dtype.type(initial)))
        assert_engines_give(expected, str(op), [x], 0, ENGINES[:1] if at else ENGINES)


def test_what_jax_emits(jax):
    lax, jnp = jax.lax, jax.numpy

    def network(x, w):
        x = lax.pad(x, 1.0, [(0, 0, 0), (1, -1, 1), (0, 2, 0), (0, 0, 0)])[:, 1::2, ::-1]
        x = lax.reduce_window(x, -np.inf, lax.max, (1, 2, 2, 1), (1, 1, 2, 1), "SAME")
        x = jnp.where(x > 0, jnp.tanh(x), jax.nn.sigmoid(x) * lax.rsqrt(jnp.abs(x) + 1))
        x = jnp.concatenate([x, lax.clamp(0.2, x, 0.9).astype(np.int32).astype(np.float32)], 1)
        return jax.nn.softmax(jnp.einsum("nhwc,knc->wnk", x, w), 0) + x.min()

    def largest_with_place(x, places):
        def choose(a, b):
            return lax.max(a[0], b[0]), lax.select(a[0] >= b[0], a[1], b[1])

        return lax.reduce_window((x, places), (-np.inf, 0), choose, (2, 3), (2, 1), "SAME")[1]

    distinct = np.random.default_rng(0).permutation(20).astype(np.float32).reshape(4, 5)
    for program, arrays in (
        (network, random_arguments(["tensor<2x4x5x3xf32>", "tensor<4x2x3xf32>"], 0)),
        (largest_with_place, [distinct, np.arange(20, dtype=np.int32).reshape(4, 5)]),
    ):
        text = jax.jit(program).lower(*arrays).as_text()
        assert_engines_give(jax.jit(program)(*arrays), text, arrays, 1e-5, ENGINES[:1])


@pytest.mark.parametrize("name", sorted(path.stem for path in MODELS.glob("*stablehlo*.npz")))
def test_networks_match_their_source_framework(name):
    assert_network_matches(MODELS / f"{name}.mlir", "interpreter")


NUMBERS = (
    "dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, "
    "batch_group_count = 1 : i64, feature_group_count = 1 : i64"
)


def test_dynamic_conv_needs_constant_padding():
    step = f"stablehlo.dynamic_conv(%x0; %x1; PADDING) {{{NUMBERS}}} -> 1x1x?xf32"
    text = function("1x1x5xf32 1x1x2xf32", step.replace("PADDING", "[[2, -1]] : 1x2xi32"))
    x, w = arrays = random_arguments(signature(text), 0)
    expected = np.correlate(np.pad(x[0, 0, :-1], (2, 0)), w[0, 0])
    assert_engines_give(expected[None, None], text, arrays)
    with pytest.raises(convir.UnsupportedError, match="not constant"):
        convir.compile(function("1x1x5xf32 1x1x2xf32 1x2xi32", step.replace("PADDING", "%x2")))


@pytest.mark.parametrize(
    ("shapes", "padding", "result"),
    [
        ("1x1x2xf32 1x1x3xf32", 0, (1, 1, 0)),
        ("1x1x0xf32 1x1x2xf32", 2, (1, 1, 3)),
        ("1x0x2xf32 1x0x1xf32", 0, (1, 1, 2)),
    ],
)
def test_empty_tensors(shapes, padding, result):
    attributes = f"{NUMBERS}, padding = dense<{padding}> : tensor<1x2xi64>"
    step = f"stablehlo.convolution(%x0; %x1) {{{attributes}}} -> 1x1x{result[2]}xf32"
    text = function(shapes, step)
    assert_engines_give(np.zeros(result), text, random_arguments(signature(text), 0))


def test_quantised_types_stand_for_real_numbers():
    x, w, y = (f"!quant.uniform<i8:f32,{how}>" for how in ("0.5:1", "0.25", "0.5:-2"))
    step = f"stablehlo.convolution(%x0; %x1) {{{NUMBERS}}} -> 1x1x3x{y}"
    text = function(f"1x1x3x{x} 1x1x1x{w}", step).replace("stablehlo", "mhlo")
    # 0, 0.5 and 5, times 2.
    assert_engines_give([[[-2, 0, 18]]], text, [np.int8([[[1, 2, 11]]]), np.int8([[[8]]])])


DOT = "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [{}], \
rhs_contracting_dimensions = [{}]>"


def test_the_custom_names_of_attributes_do_not_count_in_generic_syntax():
    step = f"stablehlo.dot_general(%x0; %x1) {{{DOT.format(1, 0)}, contracting_dims = [[0], [1]]}}"
    text = function("2x2xf32 2x2xf32", f"{step} -> 2x2xf32")
    x, w = arrays = random_arguments(signature(text), 0)
    assert_engines_give(x @ w, text, arrays, 0, ENGINES[:1])

    body = """({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %b : tensor<f32> })"""
    text = f"""func.func @main(%x: tensor<2xf32>, %zero: tensor<f32>) -> tensor<f32> {{
      %y = "stablehlo.reduce"(%x, %zero) {body}
        {{dimensions = array<i64: 0>, applies = "stablehlo.add"}}
        : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
      return %y : tensor<f32>
    }}"""
    assert_engines_give(3, text, [np.float32([2, 3]), np.float32(0)], 0, ENGINES[:1])


@pytest.mark.parametrize(
    ("op", "attribute", "reason"),
    [
        ("broadcast_in_dim(%x0)", "broadcast_dimensions = [0, 5]", "has axis 5"),
        ("broadcast_in_dim(%x0)", "broadcast_dimensions = [0]", "cannot broadcast 2x3 to 2x3"),
        ("reverse(%x0)", "dimensions = [2]", "has axis 2 in 'dimensions'"),
        ("reverse(%x0)", "dimensions = [1, 1]", "names an axis twice"),
        ("dot_general(%x0; %x0)", DOT.format(2, 0), "has axis 2"),
        ("dot_general(%x0; %x0)", DOT.format(1, "0, 1"), "has 2 values in 'rhs_contracting"),
        ("dot_general(%x0; %x0)", DOT.format(1, 0), "3 and 2 differ"),
        ("add(%x0; %x1)", "", "needs one shape"),
    ],
    ids=range(8),
)
def test_a_malformed_op_is_told_its_fault(op, attribute, reason):
    text = function("2x3xf32 1x3xf32", f"stablehlo.{op} {{{attribute}}} -> 2x3xf32")
    with pytest.raises(convir.ShapeError, match=reason):
        convir.compile(text, "interpreter")


@pytest.mark.parametrize(
    ("name", "element", "reason"),
    [
        ("dot_general", "f32", "dot_dimension_numbers"),
        ("power", "i32", "integers"),
        ("add", "!quant.uniform<i8:f32,0.5>", "not quantised"),
    ],
)
def test_what_is_refused(name, element, reason):
    text = function(f"2x{element}", f"stablehlo.{name}(%x0; %x0) -> 2x{element}")
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(text, "interpreter")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("dot_general(%x0; %x0) {contracting_dims = [[1], [0]]} -> 2x2xf32", "dot_dimension_num"),
        ("get_dimension_size(%x0) {dim = 0} -> i32", "needs the attribute 'dimension'"),
    ],
)
def test_a_custom_name_does_not_stand_in_for_a_missing_attribute(step, reason):
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(function("2x2xf32", f"stablehlo.{step}"), "interpreter")


def test_several_scales_need_an_axis():
    stored = "2x!quant.uniform<i8:f32,0.5,0.25>"
    with pytest.raises(convir.UnsupportedError, match="needs one scale"):
        convir.compile(function(stored, "stablehlo.uniform_dequantize(%x0) -> 2xf32"))


def test_the_custom_syntax_of_a_size_and_a_slice():
    def custom(step, result):
        return f"""func.func @main(%x: tensor<2x3xf32>) -> tensor<{result}> {{
          %y = stablehlo.{step} : (tensor<2x3xf32>) -> tensor<{result}>
          return %y : tensor<{result}>
        }}"""

    x = np.zeros((2, 3), np.float32)
    assert_engines_give(3, custom("get_dimension_size %x, dim = 1", "i32"), [x], 0, ENGINES[:1])
    with pytest.raises(convir.ShapeError, match="at -1"):
        convir.compile(custom("slice %x [-1:2, 0:3]", "1x3xf32"), "interpreter")


@pytest.mark.parametrize("direction", ["GT", "GE"])
def test_a_sort_may_compare_equal_values_either_way(direction):
    text = """
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %leads = stablehlo.compare DIRECTION, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %leads : tensor<i1>
      }) : (tensor<4xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }""".replace("DIRECTION", direction)
    assert_engines_give([3, 3, 2, 1], text, [np.float32([1, 3, 2, 3])])
