import json
import subprocess
import sys

import pytest
from support.mlir_text import CASES, conv, function

import convir
from convir.diagnostics.github import render_github
from convir.diagnostics.json import render_json
from convir.diagnostics.sarif import render_sarif
from convir.diagnostics.text import render_text

PARTIAL = conv().replace("<1x", "<?x").replace("%x", "%elsewhere")
UNKNOWN = conv(op="acme.conv2d")
MIXED = function(conv(), PARTIAL, UNKNOWN, conv(size=5))


def test_every_op_has_a_status():
    report = convir.check(MIXED)
    assert [op.status for op in report.ops] == ["ok", "partial", "unchecked", "error"]
    assert "does not know" in report.ops[2].reason
    assert (report.ops[3].declared, report.ops[3].inferred) == ((1, 4, 5, 6), (1, 4, 6, 6))
    assert str(report).endswith("4 convolutions: 1 wrong, 1 unchecked, 1 partial, 1 ok")
    assert not report
    with pytest.raises(convir.ShapeError, match="declares 1x4x5x6 but computes 1x4x6x6"):
        report.raise_for_errors()


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        (function(conv(), PARTIAL), True),
        (function(conv(), UNKNOWN), False),
        (function(), False),
        (CASES / "founding/mobilenet_stem_bias.mlir", False),
    ],
    ids=["partial", "unchecked", "none", "warning"],
)
def test_strict(source, passes):
    assert convir.check(source).ok
    assert convir.check(source, strict=True).ok == passes


def test_allow_turns_a_code_off():
    assert convir.check(conv(size=5), allow="result-shape", strict=True).ok
    assert not convir.check(conv(size=5), allow=["channels"]).ok
    report = convir.check(UNKNOWN, allow=["unchecked"], strict=True)
    assert (report.ok, str(report)) == (True, "1 convolution: 1 unchecked")
    with pytest.raises(convir.ConvirError, match="did you mean 'result-shape'"):
        convir.check(conv(), allow=["result-shapes"])


def test_an_allowed_fault_does_not_make_an_unreadable_op_right():
    one_operand = '%y = "onnx.Conv"(%x) : (tensor<1xf32>) -> tensor<1xf32>'
    assert convir.check(one_operand, allow=["operand-count"]).ops[0].status == "unchecked"


def generic(index, body):
    return f"""%y = linalg.generic {{iterator_types = ["parallel", "reduction"], indexing_maps = [
        affine_map<(d0, d1) -> ({index})>, affine_map<(d0, d1) -> (d1)>,
        affine_map<(d0, d1) -> (d0)>]}}
        ins(%x, %w : tensor<9xf32>, tensor<3xf32>) outs(%o : tensor<4xf32>) {{
        ^bb0(%a: f32, %b: f32, %c: f32):
          %p = {body} %a, %b : f32
          linalg.yield %p : f32
        }} -> tensor<4xf32>"""


def aliased(part):
    return f"#part = {part}\n" + generic("d0 + d1 + 1", "arith.mulf").replace(part, "#part")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (generic("d0 * 2 + d1 + 1", "arith.mulf"), 1),
        (generic("d1", "arith.mulf"), 0),
        (generic("d0 + d1", "arith.maximumf"), 1),
        (generic("d0 + d1", "arith.mulf").replace("reduction", "parallel"), 0),
        (generic("2 * d0 - d1 + 2", "arith.mulf").replace("d0", "row").replace("d1", "tap"), 1),
        (aliased('["parallel", "reduction"]'), 1),
        (aliased('"reduction"'), 1),
        ('%y = "tosa.custom"(%x) {operator_name = "MyConv"} : (none) -> none', 1),
        ('%y = "tfl.custom"(%x) {custom_code = "MaxPoolingWithArgmax2D"} : (none) -> none', 1),
        ('%y = "onnx.Custom"(%x) {function_name = "FusedConv"} : (none) -> none', 1),
        ('%y = stablehlo.custom_call @"__cudnn$convForward"(%x) : (none) -> none', 1),
        ("%y = stablehlo.custom_call @convert(%x) : (none) -> none", 0),
        ("%y = transform.structured.convert_conv2d_to_img2col %x : (none) -> none", 0),
    ],
    ids=range(13),
)
def test_a_convolution_inside_a_general_op_is_reported(text, found):
    assert [op.status for op in convir.check(text).ops] == ["unchecked"] * found


def test_a_generic_op_that_does_not_reduce_is_no_convolution():
    products = generic("d0 + d1", "arith.mulf").replace("reduction", "parallel")
    assert not convir.check(products).ops


def test_many_ops_are_checked_in_batches():
    report = convir.check(function(*(conv(f"%{n}", 6 - n % 2) for n in range(270))))
    assert [op.status for op in report.ops] == ["ok", "error"] * 135


def test_json_has_the_documented_keys():
    document = json.loads(render_json(convir.check(MIXED)))
    (found,) = document["ops"][3].pop("diagnostics")
    assert document["ops"][3] == {
        "file": "<string>",
        "line": 5,
        "column": 8,
        "op": "onnx.Conv",
        "kind": "conv",
        "status": "error",
        "declared": [1, 4, 5, 6],
        "inferred": [1, 4, 6, 6],
        "input": [1, 3, 8, 8],
        "filter": [4, 3, 3, 3],
        "layout": "NCHW",
        "filter_layout": "OIHW",
        "transposed": False,
        "kernel": [3, 3],
        "strides": [1, 1],
        "dilations": [1, 1],
        "input_dilations": [1, 1],
        "padding": [[0, 0], [0, 0]],
        "groups": 1,
        "multiply_adds": 4 * 6 * 6 * 27,
    }
    assert (found["code"], found["severity"]) == ("result-shape", "error")
    assert document["ops"][1]["declared"] == [None, 4, 6, 6]
    counts = {"found": 4, "ok": 1, "partial": 1, "unchecked": 1, "warning": 0, "error": 1}
    assert (document["version"], document["summary"], document["diagnostics"]) == (1, counts, [])


def test_sarif_links_results_to_rules_and_places(tmp_path):
    path = tmp_path / "a b.mlir"
    path.write_text(MIXED)
    (run,) = json.loads(render_sarif(convir.check(path)))["runs"]
    assert [result["level"] for result in run["results"]] == ["note", "error"]
    result = run["results"][1]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "result-shape"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": f"file://{tmp_path}/a%20b.mlir"},
        "region": {"startLine": 5, "startColumn": 8},
    }


@pytest.mark.parametrize("render", [render_text, render_json, render_sarif, render_github])
def test_the_input_cannot_give_commands(render, tmp_path):
    path = tmp_path / "a\n::stop-commands::b,title=c.mlir"
    location = r' loc("\1B]0;x\07\0A::add-mask::y ##[error]z %0A\E2\80\AE")'
    path.write_text(function(conv(size=5, suffix=location)))
    lines = render(convir.check(path)).split("\n")
    assert all(line.isprintable() and "##[" not in line for line in lines)
    commands = [line for line in lines if line.lstrip().startswith("::")]
    assert len(commands) == (render is render_github)
    assert all(line.count(",title=") == 1 and "%250A" in line for line in commands)


def test_a_live_onnx_model():
    onnx = pytest.importorskip("onnx")
    report = convir.check(onnx.load(CASES / "faults/encdec__hm1.onnx"))
    assert [(op.node, op.line) for op in report.ops if op.diagnostics] == [("node_conv2d_2", None)]


def test_another_kind_of_source_is_a_type_error():
    with pytest.raises(TypeError, match="not int"):
        convir.check(3)


def test_checking_foreign_text_imports_nothing_heavy():
    script = """if True:
        import sys
        from convir.cli.main import main
        assert main(["check", *sys.argv[1:]]) == 1
        heavy = {"argparse", "dataclasses", "numpy", "onnx", "xdsl", "convir.frontends.linalg"}
        assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
    """
    files = [CASES / "faults/unet_tosa__hm1.mlir", CASES / "founding/mobilenet_stem.bad.mlir"]
    subprocess.run([sys.executable, "-c", script, *files], check=True, stdout=subprocess.DEVNULL)
