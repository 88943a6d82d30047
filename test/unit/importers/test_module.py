"""What the importers share: the entry function, dead ops, constants, calls and errors."""

import numpy as np
import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.dialects.func import Func
from xdsl.parser import Parser

import convir
from convir._errors import UnboundSizes
from convir.checking.source import read_source
from convir.cli import opt
from convir.cli.main import main
from convir.frontends.tosa.table import OPS
from convir.importer.module import import_module

T = "tensor<2xf32>"
X = np.float32([-1, 2])


def function(*lines, header=f"@main(%x: {T})"):
    return "\n".join((f"func.func {header} -> {T} {{", *lines, f"return %y : {T}", "}\n"))


def unary(result, name, operand):
    return f'{result} = "{name}"({operand}) : ({T}) -> {T}'


def add(operand):
    return f'%y = "tf.AddV2"(%x, {operand}) : ({T}, {T}) -> {T}'


def run(text):
    return convir.compile(text, engine="interpreter")(X)


def test_dead_ops_need_no_importer():
    text = function(unary("%a", "acme.log", "%x"), unary("%b", "tf.Tanh", "%x"), add("%x"))
    imported = import_module(read_source(text))
    assert [op.name for op in imported.module.walk()][2:] == ["convir.add", "func.return"]
    assert imported.inputs == ("%x",)
    assert [(step.source.name, list(step.results)) for step in imported.steps] == [
        ("tf.AddV2", ["%y"])
    ]


def test_names_the_first_needed_op_that_cannot_run():
    lines = unary("%a", "acme.first", "%x"), unary("%b", "acme.second", "%a"), add("%b")
    with pytest.raises(convir.UnsupportedError, match=r":2:6: cannot run 'acme.first'"):
        run(function(*lines))


def test_an_op_that_may_write_a_buffer_is_never_dead():
    write = '"acme.write"(%m) : (memref<2xf32>) -> ()'
    text = function(write, add("%x"), header=f"@main(%x: {T}, %m: memref<2xf32>)")
    with pytest.raises(convir.UnsupportedError, match=r"acme\.write"):
        import_module(read_source(text))


M = "memref<2xf32>"
FILL = f"linalg.fill ins(%five : f32) outs(%{{}} : {M})"
TWINS = f"""func.func private @twins() -> ({M}, {M}) {{
  %m = memref.alloc() : {M}
  return %m, %m : {M}, {M}
}}"""


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["scf.if %no {", FILL.format("m"), "}"], "'scf.if'"),
        (["scf.if %no {", "scf.if %no {", FILL.format("m"), "}", "}"], "'scf.if'"),
        ([f"%v = arith.select %no, %m, %m : {M}", FILL.format("v")], "between buffers"),
        ([f"%v, %w = call @twins() : () -> ({M}, {M})", FILL.format("v")], "two names"),
        (["cf.cond_br %no, ^a, ^b", "^a:", FILL.format("m"), "cf.br ^b", "^b:"], "branches"),
    ],
)
def test_no_write_to_a_buffer_is_lost(lines, reason):
    start = [
        f"func.func @main() -> {M} {{",
        f"%m = memref.alloc() : {M}",
        "%five = arith.constant 5.0 : f32",
        "%no = arith.constant false",
    ]
    with pytest.raises(convir.UnsupportedError, match=reason):
        convir.compile("\n".join([*start, *lines, f"return %m : {M}", "}", TWINS]), "interpreter")


@pytest.mark.parametrize("is_live", [False, True])
def test_of_several_returns_none_is_taken_by_its_place(is_live):
    text = function('"cf.br"()[^b] : () -> ()', "^a:", f"return %x : {T}", "^b:", add("%x"))
    if is_live:
        context = Context(allow_unregistered=True)
        context.load_dialect(Builtin)
        context.load_dialect(Func)
        text = Parser(context, text.replace("return", "func.return")).parse_module()
    with pytest.raises(convir.UnsupportedError, match="a function with branches"):
        run(text)


def test_a_block_never_reads_the_value_of_an_earlier_call():
    text = f"""func.func private @times_four(%x: {T}) -> {T} {{
      cf.br ^first
    ^second:
      %z = arith.addf %y, %y : {T}
      cf.br ^third
    ^first:
      %y = arith.addf %x, %x : {T}
      cf.br ^second
    ^third:
      return %z : {T}
    }}
    """
    call = f"call @times_four({{}}) : ({T}) -> {T}"
    twice = f"%dead = {call.format('%x')}", f"%w = arith.negf %x : {T}", f"%y = {call.format('%w')}"
    with pytest.raises(convir.UnsupportedError, match="a function with branches"):
        run(text + function(*twice))


def test_branches_that_change_no_value_run():
    assert run(function("cf.br ^b", "^b:", add("%x"))).tolist() == [-2, 4]


def test_a_property_wins_over_an_attribute_of_its_name():
    square = "tensor<2x2xf32>"
    text = f"""func.func @main(%x: {square}) -> {square} {{
      %y = "tosa.reverse"(%x) <{{axis = 1 : i32}}> {{axis = 0 : i32}} : ({square}) -> {square}
      return %y : {square}
    }}"""
    result = convir.compile(text, "interpreter")(np.float32([[1, 2], [3, 4]]))
    assert result.tolist() == [[2, 1], [4, 3]]


def test_a_wrong_type_outside_convolutions():
    reshape = f'%a = "tf.Relu"(%x) : ({T}) -> tensor<3xf32>'
    text = function(reshape, f'%y = "tf.Identity"(%a) : (tensor<3xf32>) -> {T}')
    with pytest.raises(convir.ShapeError, match=r"2:6: .*'tf.Relu' declares 3 but computes 2"):
        run(text)


def test_a_malformed_op_is_refused():
    with pytest.raises(convir.UnsupportedError, match=r"2:6: cannot run 'tf.BiasAdd'"):
        run(function(unary("%y", "tf.BiasAdd", "%x")))


@pytest.mark.parametrize(
    "literal",
    ["dense<[1.5, 1.5]>", "dense<1.5>", 'dense<"0x0000C03F0000C03F">', "dense_resource<w>"],
)
def test_constants(literal):
    blob = '{-# dialect_resources: { builtin: { w: "0x040000000000C03F0000C03F" } } #-}'
    text = function(f"%c = arith.constant {literal} : {T}", add("%c")) + blob
    np.testing.assert_array_equal(run(text), X + 1.5)


def test_elided_constants_are_seeded_with_a_note():
    text = function(f"%c = arith.constant dense_resource<__elided__> : {T}", add("%c"))
    assert import_module(read_source(text)).notes == (
        "using seeded values for 1 elided constant (%c)",
    )
    np.testing.assert_array_equal(run(text), run(text))
    assert np.all(run(text) > X)


def test_calls_are_inlined():
    calls = [f"{r} = call @twice({v}) : ({T}) -> {T}" for r, v in [("%a", "%x"), ("%y", "%a")]]
    text = function(*calls) + function(add("%x"), header=f"private @twice(%x: {T})")
    np.testing.assert_array_equal(run(text), X * 4)
    steps = import_module(read_source(text)).steps
    assert [list(step.results) for step in steps] == [["%a/%y"], ["%y/%y"]]


@pytest.mark.parametrize("call", ["call", "func.call", "util.call"])
@pytest.mark.parametrize("leave", ["return", "func.return", "util.return"])
def test_every_spelling_of_a_call_and_a_return(call, leave):
    text = function(f"%y = {call} @twice(%x) : ({T}) -> {T}")
    text += function(f"%y = arith.addf %x, %x : {T}", header=f"private @twice(%x: {T})")
    np.testing.assert_array_equal(run(text.replace("return", leave)), X * 2)


def test_recursion_is_refused():
    with pytest.raises(convir.UnsupportedError, match="recursive"):
        run(function(f"%y = call @main(%x) : ({T}) -> {T}"))


def test_entry_function():
    first, second = (function(add("%x"), header=f"@{name}(%x: {T})") for name in "fg")
    np.testing.assert_array_equal(run(first + second.replace("@g", "private @g")), X * 2)
    with pytest.raises(convir.UnsupportedError, match="no @main, and 2 public functions"):
        run(first + second)


def test_sizes_bind_from_the_inputs():
    module = read_source(function(add("%x")).replace(T, "tensor<*xf32>"))
    with pytest.raises(UnboundSizes):
        import_module(module)
    assert "-> tensor<5x2xf32>" in str(import_module(module, shapes=[(5, 2)]).module)
    with pytest.raises(convir.ShapeError, match="input 0 is 3, but must be 2"):
        import_module(read_source(function(add("%x"))), shapes=[(3,)])


@pytest.mark.parametrize(
    ("name", "count", "reason"),
    [
        ("tosa.tanh", 0, "it has 0 operands, which is too few"),
        ("tf.BiasAdd", 1, "it has 1 operand, which is too few"),
        ("tosa.sub", 1, "it has 1 operand, which is too few"),
        ("stablehlo.add", 1, "it has 1 operand, which is too few"),
        ("stablehlo.add", 3, "it has 3 operands, which is too many"),
        ("tensor.collapse_shape", 1, "it needs the attribute 'reassociation'"),
    ],
)
def test_a_malformed_op_is_told_what_it_lacks(name, count, reason):
    op = f'%y = "{name}"({", ".join(["%x"] * count)}) : ({", ".join([T] * count)}) -> {T}'
    with pytest.raises(convir.UnsupportedError, match=f"cannot run '{name}': {reason}$"):
        run(function(op))


@pytest.mark.parametrize(
    "bug",
    [
        lambda context, op: [][len(list(op.operands))],
        lambda context, op: {}["axis"],
        lambda context, op: op.operands[0].nothing,
        lambda context, op: add(),
        lambda context, op: next(iter(())),
    ],
)
def test_a_bug_in_an_importer_is_convirs_own(bug, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("convir.frontends.tosa.values.arithmetic.bug", bug, raising=False)
    monkeypatch.setitem(OPS, "tosa.tanh", OPS["tosa.tanh"]._replace(values="arithmetic.bug"))
    path = tmp_path / "a.mlir"
    path.write_text(function(unary("%y", "tosa.tanh", "%x")))
    flags = ["--import-convs", "--verify-diagnostics=only-expected"]
    assert main(["run", str(path)]) == opt.main([*flags, str(path)]) == 2
    said = "a.mlir:2:6: error: internal error while importing 'tosa.tanh': this is a bug in convir"
    assert capsys.readouterr().err.count(said) == 2
    with pytest.raises(convir.UnsupportedError, match="bug in convir") as raised:
        run(path)
    assert raised.value.__cause__.__traceback__
    np.testing.assert_array_equal(run(function(unary("%a", "tosa.tanh", "%x"), add("%x"))), X * 2)
