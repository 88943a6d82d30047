"""Lists of unsupported ops, and `--until`, `--function` and `--allow`."""

import numpy as np
import pytest

import convir
from convir.cli.main import main

T = "tensor<2x3xf32>"
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def unary(name, result, operand):
    return f'{result} = "{name}"({operand}) : ({T}) -> {T}'


def add(result, left, right, type_=T):
    return f'{result} = "stablehlo.add"({left}, {right}) : ({T}, {T}) -> {type_}'


def function(name, *lines, gives="%r", type_=T):
    return "\n".join(
        [f"func.func {name}(%x: {T}) -> {type_} {{", *lines, f"return {gives} : {type_}", "}\n"]
    )


def call(result, name, operand):
    return f"{result} = func.call {name}({operand}) : ({T}) -> {T}"


MAP = "affine_map<(i, j) -> (i, j)>"
STRANGERS = function(
    "@main",
    add("%sum", "%x", "%x"),
    unary("acme.blur", "%a", "%sum"),
    unary("acme.dead", "%dead", "%a"),
    add("%b", "%a", "%x"),
    call("%c", "@inner", "%b"),
    f"%d = linalg.generic {{indexing_maps = [{MAP}, {MAP}],",
    f'  iterator_types = ["parallel", "parallel"]}} ins(%c : {T}) outs(%c : {T}) {{',
    "^bb0(%p: f32, %q: f32):",
    '%s = "acme.scalar"(%p) : (f32) -> f32',
    "linalg.yield %s : f32",
    f"}} -> {T}",
    call("%r", "@inner", "%d"),
) + function("private @inner", unary("acme.blur", "%t", "%x"), unary("acme.warp", "%r", "%t"))


@pytest.fixture
def run(tmp_path, capsys):
    def command(source, *flags, inputs=(X,)):
        program, given, out = (tmp_path / name for name in ("p.mlir", "in.npz", "out.npz"))
        if isinstance(source, str):
            program.write_text(source)
        else:
            (program := tmp_path / "p.onnx").write_bytes(source.SerializeToString())
        np.savez(given, **{f"input{at}": array for at, array in enumerate(inputs)})
        words = [program, "--inputs", given, "-o", out, "--engine", "interpreter", *flags]
        status = main(["run", *map(str, words)])
        return status, None if status else np.load(out)["output0"], capsys.readouterr().err

    return command


@pytest.mark.parametrize("type_", [T, "tensor<?x3xf32>", "tensor<?x?xf32>"])
def test_every_needed_op_is_listed_up_front(type_):
    with pytest.raises(convir.UnsupportedError) as caught:
        convir.compile(STRANGERS.replace(T, type_))
    assert str(caught.value).splitlines() == [
        "<string>:3:6: cannot run 'acme.blur': convir has no importer for this op",
        "  the results need 4 ops that convir cannot run:",
        "    'acme.blur': 2, first at line 3",
        "    'acme.warp': 1, first at line 18",
        "    'acme.scalar': 1, first at line 10",
    ]


def test_an_unranked_program_is_refused_up_front():
    text = function("@main", unary("acme.a", "%a", "%x"), unary("acme.b", "%r", "%a"))
    with pytest.raises(convir.UnsupportedError, match=r"'acme.a': 1.*\n.*'acme.b': 1"):
        convir.compile(text.replace(T, "tensor<*xf32>"))


def test_a_dead_op_does_not_stop_a_dynamic_program():
    text = function("@main", unary("acme.dead", "%a", "%x"), add("%r", "%x", "%x"))
    kernel = convir.compile(text.replace(T, "tensor<?x3xf32>"), "interpreter")
    assert np.array_equal(kernel(X), 2 * X)


def test_the_advice_of_a_refusal_works(run):
    status, _, errors = run(STRANGERS)
    assert status == 2 and "`convir run --until %sum`" in errors
    assert np.array_equal(run(STRANGERS, "--until", "%sum")[1], 2 * X)


FAULTY = (
    function(
        "@main",
        add("%a", "%x", "%x"),
        add("%wrong", "%x", "%x", "tensor<5x3xf32>"),
        call("%c", "@inner", "%a"),
        unary("acme.blur", "%r", "%c"),
    )
    + function("private @inner", add("%t", "%x", "%x"), add("%r", "%t", "%x"))
    + function("@other", add("%r", "%x", "%x", "tensor<4xf32>"), type_="tensor<4xf32>")
)


@pytest.mark.parametrize(
    ("flags", "factor"),
    [
        ("--until %x", 1),
        ("--until a", 2),
        ("--until %c", 6),
        ("--until %c/%t", 4),
        ("--until %c/%x", 2),
        ("--function inner", 3),
        ("--function @inner --until %t", 2),
        ("--function other --allow result-shape", 2),
    ],
)
def test_a_part_runs_in_spite_of_the_rest(run, flags, factor):
    status, output, errors = run(FAULTY, *flags.split())
    assert status == 0 and np.array_equal(output, factor * X)
    assert "outside the part that is run" in errors or "--allow" in flags


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("", 1, "`--allow result-shape` runs"),
        ("--until %wrong", 1, "declares 5x3"),
        ("--function other", 1, "declares 4"),
        ("--until %r", 2, "cannot run 'acme.blur'"),
        ("--until %wron", 2, "no value named '%wron'; did you mean '%wrong'?"),
        ("--function iner", 2, "no function is named 'iner'; did you mean 'inner'?"),
    ],
)
def test_a_part_is_refused_for_its_own_faults(run, flags, status, words):
    found, _, errors = run(FAULTY, *flags.split())
    assert found == status and words in errors


def test_a_function_is_chosen_in_python_and_by_an_entry_point():
    both = function("@main", add("%r", "%x", "%x")) + function("@graph", gives="%x")
    assert np.array_equal(convir.compile(both, "interpreter", function="graph")(X), X)
    marked = both + '"onnx.EntryPoint"() {func = @graph} : () -> ()'
    assert np.array_equal(convir.compile(marked, "interpreter")(X), X)


def test_until_gives_a_buffer_after_its_last_use(run):
    M = "memref<2x3xf32>"
    text = f"""func.func @main(%x: {M}) -> {M} {{
      %a = memref.alloc() : {M}
      %b = memref.alloc() : {M}
      "acme.fill"(%b) : ({M}) -> ()
      memref.copy %x, %a : {M} to {M}
      return %b : {M}
    }}"""
    assert run(text)[0] == 2
    assert np.array_equal(run(text, "--until", "%a")[1], X)
    view = f'%b = "acme.view"(%a) : ({M}) -> {M}'
    errors = run(text.replace(f"%b = memref.alloc() : {M}", view), "--until", "%a")[2]
    assert "'acme.view': 1" in errors and "'acme.fill': 1" in errors


def pool(size, result, stride=2):
    image, pooled = f"tensor<1x{size}x1x1xf32>", f"tensor<1x{result}x1x1xf32>"
    return f"""func.func @main(%x: {image}) -> {pooled} {{
      %p = tosa.max_pool2d %x {{kernel = array<i64: 2, 1>, stride = array<i64: {stride}, 1>,
        pad = array<i64: 0, 0, 0, 0>, nan_mode = PROPAGATE}} : ({image}) -> {pooled}
      %r = tosa.add %p, %p : ({pooled}, {pooled}) -> {pooled}
      return %r : {pooled}
    }}"""


@pytest.mark.parametrize(
    ("size", "result", "code"),
    [(4, 3, "result-shape"), (4, 1, "result-shape"), (5, 2, "stride-remainder")],
)
def test_an_allowed_fault_runs_by_the_attributes(run, size, result, code):
    inputs = [np.arange(size, dtype=np.float32).reshape(1, size, 1, 1)]
    assert run(pool(size, result), inputs=inputs)[0] == 1
    _, output, errors = run(pool(size, result), "--allow", code, inputs=inputs)
    assert output.ravel().tolist() == [2, 6] and f"with {code} allowed" in errors


def test_an_allowed_fault_without_a_meaning_is_refused(run):
    status, _, errors = run(pool(4, 2, stride=0), "--allow", "attribute-range")
    assert status == 2 and "attribute-range is allowed, but leaves no one meaning" in errors


def test_onnx_lists_nodes_and_stops_at_a_name(run):
    onnx = pytest.importorskip("onnx")
    nodes = [
        onnx.helper.make_node("Add", ["x", "x"], ["/sum:0"], "/Add"),
        onnx.helper.make_node("Blur", ["/sum:0"], ["a"], "/Blur", domain="acme"),
        onnx.helper.make_node("Relu", ["a"], ["b"]),
        onnx.helper.make_node("Warp", ["b"], ["y"], domain="acme"),
    ]
    x, y = (onnx.helper.make_tensor_value_info(n, 1, s) for n, s in (("x", ["n", 3]), ("y", None)))
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [x], [y]))
    model.opset_import.append(onnx.helper.make_opsetid("acme", 1))
    with pytest.raises(convir.UnsupportedError, match=r"2 ops.*\n.*node '/Blur'\n.*Warp': 1"):
        convir.compile(model)
    for name in ("/sum:0", "/Add"):
        assert np.array_equal(run(model, "--until", name)[1], 2 * X)


def test_an_unsupported_attribute_is_listed_with_the_unknown_ops():
    onnx = pytest.importorskip("onnx")
    scales = onnx.numpy_helper.from_array(np.float32([1, 1, 2, 2]), "scales")
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize"}
    nodes = [
        onnx.helper.make_node("Blur", ["x"], ["a"], domain="acme"),
        onnx.helper.make_node("Resize", ["a", "", "scales"], ["y"], **crop),
    ]
    x = onnx.helper.make_tensor_value_info("x", 1, ["n", 3, "h", "w"])
    y = onnx.helper.make_tensor_value_info("y", 1, None)
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [x], [y], [scales]))
    model.opset_import.append(onnx.helper.make_opsetid("acme", 1))
    with pytest.raises(convir.UnsupportedError, match=r"Blur': 1.*\n.*Resize': 1.*tf_crop"):
        convir.compile(model)


def test_an_allowed_use_has_the_shape_of_its_definition(run):
    other = "tensor<3x2xf32>"
    text = function(
        "@main",
        add("%a", "%x", "%x"),
        f'%r = "stablehlo.add"(%a, %x) : ({other}, {T}) -> {T}',
    )
    assert run(text)[0] == 1
    assert np.array_equal(run(text, "--allow", "type-mismatch,operand-shape")[1], 3 * X)
    halves = text.replace(f"({other}, {T}) -> {T}", f"(tensor<2x3xf16>, {T}) -> {T}")
    assert run(halves, "--allow", "type-mismatch,element-type")[0] == 2


@pytest.mark.parametrize(
    ("attributes", "code"),
    [({"kernel_shape": [3]}, "kernel-shape"), ({"s": 2}, "attribute-unknown")],
)
def test_an_allowed_attribute_is_ignored(run, attributes, code):
    onnx = pytest.importorskip("onnx")
    weights = onnx.numpy_helper.from_array(np.float32([[[1, 10]]]), "w")
    node = onnx.helper.make_node("Conv", ["x", "w"], ["y"], **attributes)
    x, y = (onnx.helper.make_tensor_value_info(n, 1, s) for n, s in (("x", [1, 1, 6]), ("y", None)))
    model = onnx.helper.make_model(onnx.helper.make_graph([node], "g", [x], [y], [weights]))
    inputs = [X.reshape(1, 1, 6)]
    assert run(model, inputs=inputs)[0] == 1
    assert run(model, "--allow", code, inputs=inputs)[1].tolist() == [[[10, 21, 32, 43, 54]]]
