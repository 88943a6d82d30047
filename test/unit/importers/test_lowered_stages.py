"""What stands only between the passes of a compiler: loops over tiles, and half-converted ops."""

# ruff: noqa: E501

import numpy as np
import pytest
from support.upstream_tools import MLIR_OPT, needs_mlir, reprinted

import convir

A, B, C = "tensor<5x3xf32>", "tensor<3x4xf32>", "tensor<5x4xf32>"
PRODUCT = f"""
module attributes {{transform.with_named_sequence}} {{
  func.func @main(%a: {A}, %b: {B}, %c: {C}) -> {C} {{
    %y = linalg.matmul ins(%a, %b : {A}, {B}) outs(%c : {C}) -> {C}
    return %y : {C}
  }}
  transform.named_sequence @__transform_main(%root: !transform.any_op) {{
    %op = transform.structured.match ops{{["linalg.matmul"]}} in %root : (!transform.any_op) -> !transform.any_op
    %tiled:2 = transform.structured.TILING : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }}
}}"""
BUFFERS = "--one-shot-bufferize=bufferize-function-boundaries"


@needs_mlir
@pytest.mark.parametrize("later", [(), ("--linalg-fold-unit-extent-dims",), (BUFFERS,)])
@pytest.mark.parametrize(
    "tiling",
    [
        "tile_using_for %op tile_sizes [2, 0, 0]",
        "tile_using_for %op tile_sizes [0, 0, 2]",
        "tile_using_forall %op tile_sizes [4, 3]",
    ],
)
def test_a_tiled_product_has_the_values_of_the_whole(tiling, later):
    (text,) = reprinted(
        MLIR_OPT, [PRODUCT.replace("TILING", tiling)], "--transform-interpreter", *later
    )
    assert "scf.for" in text
    random = np.random.default_rng(0)
    a, b, c = (random.integers(-4, 5, own).astype("f4") for own in ((5, 3), (3, 4), (5, 4)))
    np.testing.assert_array_equal(convir.compile(text, "interpreter")(a, b, c), a @ b + c)


def loop(end, *steps):
    body = "\n".join(steps)
    return f"""
    func.func @main(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {{
      %0 = arith.constant 0 : index
      %1 = arith.constant 1 : index
      %3 = arith.constant 3 : index
      %many = arith.constant 1000000000 : index
      %y = scf.for %i = %0 to {end} step %1 iter_args(%a = %x) -> (tensor<4xf32>) {{
        {body}
        scf.yield %b : tensor<4xf32>
      }}
      return %y : tensor<4xf32>
    }}"""


DOUBLED = "%b = arith.addf %a, %a : tensor<4xf32>"


@pytest.mark.parametrize(("end", "factor"), [("%0", 1), ("%3", 8)])
def test_a_loop_carries_its_values(end, factor):
    x = np.float32([1, 2, 3, 4])
    result = convir.compile(loop(end, DOUBLED), "interpreter")(x, np.int64(0))
    np.testing.assert_array_equal(result, x * factor)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (loop("%n", DOUBLED), "depends on data"),
        (loop("%many", DOUBLED), "limit of 256 turns"),
        (
            loop(
                "%3",
                "%e = tensor.extract %a[%0] : tensor<4xf32>",
                "%b = tensor.insert %e into %a[%i] : tensor<4xf32>",
            ),
            "single cells",
        ),
    ],
)
def test_other_loops_are_refused(text, reason):
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile(text)


def test_a_body_may_look_up_a_small_constant():
    text = """
    func.func @main(%x: tensor<3xi32>) -> tensor<3xf32> {
      %table = arith.constant dense<[10.0, 20.0, 30.0]> : tensor<3xf32>
      %e = tensor.empty() : tensor<3xf32>
      %y = linalg.map ins(%x : tensor<3xi32>) outs(%e : tensor<3xf32>) (%a: i32) {
        %i = arith.index_cast %a : i32 to index
        %v = tensor.extract %table[%i] : tensor<3xf32>
        linalg.yield %v : f32
      }
      return %y : tensor<3xf32>
    }"""
    assert convir.compile(text, "interpreter")(np.int32([2, 0, 1])).tolist() == [30, 10, 20]


def test_torch_numbers_and_lists_pass_through_their_conversions():
    one, two, three = (f"!torch.vtensor<[{n}],f32>" for n in (1, 2, 3))
    pieces = "!torch.list<vtensor>"
    text = f"""
    func.func @main(%x: {three}) -> {two} {{
      %c = arith.constant 2.5 : f64
      %f = torch_c.from_f64 %c
      %d = torch_c.to_f64 %f
      %factor = torch_c.from_f64 %d
      %0 = torch.constant.int 0
      %sizes = torch.vtensor.literal(dense<[1, 2]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
      %list = torch.prim.tolist(%sizes) : !torch.vtensor<[2],si64> -> !torch.list<int>
      %split = torch.aten.split_with_sizes %x, %list, %0 : {three}, !torch.list<int>, !torch.int -> {pieces}
      %p:2 = torch.prim.ListUnpack %split : {pieces} -> {one}, {two}
      %again = torch.prim.ListConstruct %p#1, %p#0 : ({two}, {one}) -> {pieces}
      %q:2 = torch.prim.ListUnpack %again : {pieces} -> {two}, {one}
      %y = torch.aten.mul.Scalar %q#0, %factor : {two}, !torch.float -> {two}
      return %y : {two}
    }}"""
    assert convir.compile(text, "interpreter")(np.float32([1, 2, 4])).tolist() == [5, 10]


@needs_mlir
@pytest.mark.parametrize("rows", [(3, 3), (1, 3), (3, 1)])
def test_the_sizes_choose_the_branch_of_a_lowered_broadcast(rows):
    own = "tensor<?x2xf32>"
    source = f"""func.func @main(%a: {own}, %b: {own}) -> {own} {{
      %y = tosa.sub %a, %b : ({own}, {own}) -> {own}
      return %y : {own}
    }}"""
    passes = "--pass-pipeline=builtin.module(func.func(tosa-to-linalg))"
    (text,) = reprinted(MLIR_OPT, [source], passes)
    assert "scf.if" in text
    a, b = (np.arange(2 * n, dtype="f4").reshape(n, 2) * k for n, k in zip(rows, (1, 10)))
    np.testing.assert_array_equal(convir.compile(text, "interpreter")(a, b), a - b)


def test_a_branch_on_data_is_refused():
    text = f"""func.func @main(%c: i1, %a: {A}, %b: {A}) -> {A} {{
      %y = scf.if %c -> {A} {{ scf.yield %a : {A} }} else {{ scf.yield %b : {A} }}
      return %y : {A}
    }}"""
    with pytest.raises(convir.UnsupportedError, match="condition depends on data"):
        convir.compile(text, "interpreter")


@pytest.mark.parametrize("bits", [8, 32])
def test_leading_zeros_are_counted(bits):
    own, numbers = f"tensor<6xi{bits}>", [0, 1, 2, 127, -1, -128]
    text = f"""func.func @main(%x: {own}) -> {own} {{
      %y = math.ctlz %x : {own}
      return %y : {own}
    }}"""
    actual = convir.compile(text, "interpreter")(np.array(numbers, f"int{bits}"))
    assert actual.tolist() == [bits - (n % 2**bits).bit_length() for n in numbers]


def test_the_turns_around_an_empty_loop_count():
    type_, ends = "tensor<2xf32>", ["%many"] * 4 + ["%c0"]
    heads = "\n".join(
        f"%r{at} = scf.for %i{at} = %c0 to {end} step %c1 iter_args(%a{at} = %x) -> ({type_}) {{"
        for at, end in enumerate(ends)
    )
    tails = "\n".join(f"scf.yield %{own} : {type_} }}" for own in ("x", "r4", "r3", "r2", "r1"))
    text = f"""func.func @main(%x: {type_}) -> {type_} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %half = arith.constant 100 : index
      %many = arith.addi %half, %half : index
      {heads}
      {tails}
      return %r0 : {type_}
    }}"""
    with pytest.raises(convir.UnsupportedError, match="limit of 256 turns"):
        convir.compile(text, "interpreter")
