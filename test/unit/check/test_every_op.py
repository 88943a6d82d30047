"""Uses, returns, calls and the ops that are no convolution or pool."""

import json
import random

import pytest
from support.mlir_text import CASES
from support.wrong_types import plants

import convir
from convir.diagnostics.json import render_json

A, B = "tensor<4xf32>", "tensor<5xf32>"


def function(*lines, takes=f"%x: {A}", gives=A, name="main"):
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}({takes}) -> {gives} {{\n{body}}}\n"


def tanh(result, operand, takes=A, gives=A, op="tosa.tanh"):
    return f'{result} = "{op}"({operand}) : ({takes}) -> {gives}'


def faults(text, **options):
    report = convir.check(text, **options)
    every = [*report.diagnostics, *(found for op in report.ops for found in op.diagnostics)]
    return sorted((found.position.line, found.code) for found in every)


ONE_FAULT = {
    "only the definition is wrong": (
        function(tanh("%a", "%x", gives=B), tanh("%b", "%a"), f"return %a : {A}"),
        (2, "result-shape"),
    ),
    "its uses repeat it": (
        function(tanh("%a", "%x", gives=B), tanh("%b", "%a", takes=B), f"return %b : {A}"),
        (2, "result-shape"),
    ),
    "all that follows repeats it": (
        function(tanh("%a", "%x", gives=B), tanh("%b", "%a", B, B), f"return %b : {B}"),
        (2, "result-shape"),
    ),
    "an element": (
        function(tanh("%a", "%x", gives="tensor<4xf16>"), f"return %a : {A}"),
        (2, "element-type"),
    ),
    "one use is wrong": (
        function(tanh("%a", "%x"), tanh("%b", "%a", takes=B), f"return %b : {A}"),
        (3, "type-mismatch"),
    ),
    "an unknown op's result has two wrong uses": (
        function(tanh("%a", "%x", A, B, "acme.foo"), tanh("%b", "%a"), f"return %a : {A}"),
        (3, "type-mismatch"),
    ),
    "an unknown op's use": (
        function(tanh("%a", "%x", B, A, "acme.foo"), f"return %a : {A}"),
        (2, "type-mismatch"),
    ),
    "a use forgets a size": (
        function(tanh("%a", "%x", takes="tensor<?xf32>"), f"return %a : {A}"),
        (2, "type-mismatch"),
    ),
    "the signature's result": (function(f"return %x : {A}", gives=B), (2, "type-mismatch")),
    "one result too many": (function(f"return %x, %x : {A}, {A}"), (2, "type-mismatch")),
    "a call's operand": (
        function(f"%a = call @f(%x) : ({A}) -> {B}", f"return %x : {A}")
        + function(f"return %x : {B}", takes=f"%x: {B}", gives=B, name="f"),
        (2, "type-mismatch"),
    ),
    "a declaration's result, in two calls": (
        function(*(f"%{n} = call @f(%x) : ({A}) -> {A}" for n in "ab"), f"return %x : {A}")
        + f"func.func private @f({A}) -> {B}",
        (2, "type-mismatch"),
    ),
    "a block's argument in generic syntax": (
        f'"func.func"() <{{function_type = ({B}) -> (), sym_name = "f"}}> ({{\n'
        f'^bb0(%x: {A}):\n  "func.return"() : () -> ()\n}}) : () -> ()',
        (1, "type-mismatch"),
    ),
    "a constant's data": (
        f'%c = "tosa.const"() <{{values = dense<1.0> : {A}}}> : () -> {B}',
        (1, "result-shape"),
    ),
    "a size that only inference knows": (
        function(
            tanh("%a", "%x", gives="tensor<?xf32>"),
            tanh("%b", "%a", "tensor<?xf32>", B),
            f"return %x : {A}",
        ),
        (3, "result-shape"),
    ),
}


@pytest.mark.parametrize("name", ONE_FAULT)
def test_one_fault_is_one_error_and_does_not_compile(name):
    text, expected = ONE_FAULT[name]
    assert faults(text) == [expected]
    assert not faults(text, allow=[expected[1]])
    with pytest.raises(convir.ShapeError) as raised:
        convir.compile(text, "interpreter")
    assert raised.value.code == expected[1]


RIGHT = {
    "free values": tanh("%a", "%x") + "\n" + tanh("%b", "%x", B, B),
    "a name of another part": tanh("%a", "%x") + "\n// -----\n" + tanh("%b", "%a", B, B),
    "a name of another function": function(tanh("%a", "%x"), f"return %a : {A}")
    + function(tanh("%b", "%a", B, B), f"return %x : {A}", name="other"),
    "an alias": f"!t = {A}\n" + function(tanh("%a", "%x", "!t", "!t"), f"return %a : {A}"),
    "an unknown syntax": function(f"%a = acme.foo %x : {B} -> {B} in !acme.t", f"return %a : {A}"),
    "a region's own names": function(
        f"acme.run(%x) = (%x: {B}) {{", tanh("%a", "%x", B, B), "}", f"return %x : {A}"
    ),
    "results without brackets": f"util.func @f(%x: {A}) -> {A}, {A} {{\n"
    f"  util.return %x, %x : {A}, {A}\n}}",
    "a tied result": f"util.func private @f(%x: {A}) -> %x\n"
    + function(f"%a = util.call @f(%x) : ({A}) -> %x", f"return %a : {A}"),
    "a tied result of another shape": function(
        f"%a = flow.dispatch @e::@f(%x) : ({A}) -> %x as tensor<2x2xf32>", f"return %x : {A}"
    ),
    "an import with an offset": function(
        f"%a = hal.tensor.import %v offset(%n) : !hal.buffer_view -> {A}",
        f"return %a : {A}",
        takes="%v: !hal.buffer_view, %n: index",
    ),
    "an alias in a dispatch's buffer": f"!t = {A}\n%a = flow.dispatch.tensor.load %b, "
    "offsets = [0], sizes = [4], strides = [1] : !flow.dispatch.tensor<readonly:!t> -> !t",
    "indices in vectors": function(
        "%a = affine.linearize_index [%x, %x] by (4, 8) : vector<2xindex>",
        "return %a : vector<2xindex>",
        takes="%x: vector<2xindex>",
        gives="vector<2xindex>",
    ),
    "a more specific onnx.Return": function(f"onnx.Return %x : {A}", gives="tensor<*xf32>"),
    "a branch that is not taken": function(
        f"%a = tensor.cast %x : {A} to tensor<?xf32>",
        "scf.if %is_five {",
        f"  %b = tensor.cast %a : tensor<?xf32> to {B}",
        "}",
        f"return %x : {A}",
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_no_false_alarm(name):
    assert not faults(RIGHT[name])


def test_two_faults_are_two_errors():
    text = function(
        tanh("%a", "%x", gives=B), tanh("%b", "%a", B, "tensor<7xf32>"), f"return %x : {A}"
    )
    assert faults(text) == [(2, "result-shape"), (3, "result-shape")]


def test_allowing_invalid_ir_covers_the_types_in_a_convir_file():
    text = function(tanh("%a", "%x", op="convir.tanh"), f"return %a : {A}", gives=B)
    assert faults(text) == [(3, "type-mismatch")]
    assert not faults(text, allow=["invalid-ir"])


def test_ops_without_a_rule_are_counted():
    unknown = [tanh(name, "%x", gives=B, op="acme.foo") for name in ("%b", "%c")]
    report = convir.check(function(tanh("%a", "%x"), *unknown, f"return %a : {A}"))
    assert report.ok and not report.ops
    assert json.loads(render_json(report))["other_ops"] == {
        "checked": 2,
        "unknown": {"acme.foo": 2},
    }


def test_a_copied_type_is_named():
    text = f'%a = "tosa.concat"(%x, %x) {{axis = 0 : i32}} : ({A}, {A}) -> {A}'
    (found,) = convir.check(text).diagnostics
    assert [cause.id for cause in found.causes] == ["type-copied"]


def test_a_log_names_the_pass_that_broke_another_op():
    right, wrong = (function(tanh("%a", "%x", gives=t), f"return %x : {A}") for t in (A, B))
    dumps = zip("PQR", (right, wrong, wrong.replace("tanh", "sigmoid")))
    report = convir.check(
        "".join(f"// -----// IR Dump After {p} //----- //\n{d}" for p, d in dumps)
    )
    assert [found.first_bad_pass for found in report.diagnostics] == ["Q"]
    assert report.first_bad_pass == "Q"


@pytest.mark.slow
def test_planted_types_are_caught():
    outcomes = [
        convir.check(plant.text).ok
        for path in sorted(CASES.glob("models/*.mlir"))
        for plant in plants(path.read_text(), 8, random.Random(path.name))
    ]
    assert len(outcomes) >= 200
    assert outcomes.count(False) >= 0.97 * len(outcomes)


HALF, IMAGE = "tensor<4xf16>", "tensor<1x4x4x1xf32>"
POOL = "{kernel = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}"
ECHOES = {
    "one type for a conversion's operand and result": (
        f"%a = stablehlo.convert %x : {HALF}",
        f"%b = stablehlo.tanh %a : {A}",
    ),
    "one type for a selection's operands and result": (
        f"%a = stablehlo.select %free, %x, %x : tensor<4xi1>, {B}",
        f"%b = stablehlo.tanh %a : {A}",
    ),
    "a constant with two users": (
        f"%c = stablehlo.constant dense<1.0> : {B}",
        f"%a = stablehlo.add %x, %c : ({A}, {B}) -> {A}",
        f"%b = stablehlo.multiply %c, %a : ({B}, {A}) -> {A}",
    ),
    "a pool's element": (
        f"%a = tosa.max_pool2d %free {POOL} : ({IMAGE}) -> tensor<1x4x4x1xf16>",
        f"%b = tosa.tanh %a : ({IMAGE}) -> {IMAGE}",
    ),
}


@pytest.mark.parametrize("name", ECHOES)
def test_a_wrong_type_has_no_echo(name):
    assert len(faults(function(*ECHOES[name], f"return %x : {A}"))) == 1


def test_two_wrong_constants_beside_one_value_are_two_faults():
    lines = [f"%c{n} = stablehlo.constant dense<1.0> : {B}" for n in (0, 1)]
    lines += [f"%a{n} = stablehlo.add %x, %c{n} : ({A}, {B}) -> {A}" for n in (0, 1)]
    assert [line for line, _ in faults(function(*lines, f"return %x : {A}"))] == [4, 5]


def test_types_that_mlir_lets_meet():
    whole, spelt = (f"tensor<4x!quant.uniform<i8{r}:f32, 0.5>>" for r in ("", "<-128:127>"))
    assert not faults(
        function(
            "%u = builtin.unrealized_conversion_cast %free : tensor<4xi8> to tensor<4xui8>",
            f"%q = quant.qcast %x : {A} to {whole}",
            f"%d = quant.dcast %q : {spelt} to {A}",
            f"return %d : {A}",
        )
    )


def test_an_assertion_and_the_op_that_it_guards_are_one_fault():
    path = CASES / "trials/skipdyn.linalg.mlir"
    (found,) = convir.check(path, input_shapes={"input0": (1, 3, 15, 15)}).diagnostics
    assert found.code == "operand-shape"
    assert any("'cf.assert'" in line for line in found.details)


LOOP = f"%r = scf.for %i = %n to %n step %n iter_args(%a = FIRST) -> ({A}) {{"
CONTROL = {
    "a branch": (
        f"%r = scf.if %c -> {A} {{",
        "scf.yield WRONG",
        "} else {",
        "scf.yield RIGHT",
        "}",
    ),
    "a loop's end": (LOOP.replace("FIRST", "%x"), "scf.yield WRONG", "}"),
    "a loop's start": (LOOP.replace("FIRST", "%y"), "scf.yield RIGHT", "}"),
    "a carried value": (
        LOOP.replace("FIRST", "%x"),
        "%t = math.tanh %a : TYPE",
        "scf.yield RIGHT",
        "}",
    ),
    "a jump": (f"cf.cond_br %c, ^b(RIGHT), ^b(%y : {A})", f"^b(%r: {A}):"),
}


@pytest.mark.parametrize("name", CONTROL)
def test_types_cross_branches_and_loops(name):
    takes = f"%x: {A}, %y: TYPE, %c: i1, %n: index"
    text = function(*CONTROL[name], f"return %r : {A}", takes=takes)
    text = text.replace("WRONG", "%y : TYPE").replace("RIGHT", f"%x : {A}")
    assert not faults(text.replace("TYPE", A))
    assert [code for _, code in faults(text.replace("TYPE", B))] == ["type-mismatch"]


def test_an_empty_result_has_no_echo():
    text = (CASES / "sizes/repeat_tfl.mlir").read_text()
    assert faults(text, input_shapes={"input0": (1, 1, 1, 3)}) == [(3, "empty-tensor")]
