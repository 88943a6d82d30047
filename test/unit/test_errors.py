"""An error has its place and its code as data, and a command prints it from those."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest
from support.mlir_text import conv, function

import convir
from convir.cli.main import main

CUT_OFF = "module {\n  "
STEM = {"layout": "NHWC", "filter_layout": "OHWI"}


def raised(call, *arguments, **options):
    with pytest.raises(convir.ConvirError) as caught:
        call(*arguments, **options)
    error, copy = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.place, copy.code) == (str(error), error.place, error.code)
    return error


@pytest.mark.parametrize("call", [convir.check, convir.compile])
@pytest.mark.parametrize(
    ("text", "place"), [(CUT_OFF, (2, 3)), (" ", (None, None)), (function("  a.b )\n"), (2, 7))]
)
def test_unreadable_text(call, text, place):
    error = raised(call, text)
    assert error.place[:3] == ("<string>", *place)
    assert "<string>" not in error.message


def test_a_report_raises_with_its_first_error():
    report = convir.check(function(conv("%u", op="acme.conv2d"), conv(size=5)))
    error = raised(report.raise_for_errors)
    assert (error.code, error.place.line, str(error)) == ("result-shape", 3, str(report))


def test_a_strict_report_raises_with_what_was_not_checked():
    report = convir.check(function(conv(op="acme.conv2d")), strict=True)
    assert raised(report.raise_for_errors).code == "unchecked"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"dilations": 4}, "window-size"),
        ({"strides": 0}, "attribute-range"),
        ({"strides": (1, 1, 1)}, "attribute-length"),
        ({"padding": "same"}, "attribute-value"),
        ({"layout": "NHHC"}, "layout"),
    ],
)
def test_a_shape_function_gives_a_code(options, code):
    assert raised(convir.conv2d_shape, (1, 8, 8, 3), (6, 3, 3, 3), **STEM | options).code == code


@pytest.mark.parametrize("name", ["a:1:2: b.mlir", "a: note: b.mlir"])
def test_a_name_is_never_taken_for_a_position(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["run", name]) == 2
    assert capsys.readouterr().err.startswith(f"convir: error: {name}: cannot read it")
    (tmp_path / name).write_text(CUT_OFF)
    for command in ("check", "run", "fix"):
        assert main([command, name]) == 2
        assert capsys.readouterr().err.startswith(f"{name}:2:3: error: the text is cut off")


def test_arrays_that_do_not_fit_a_kernel_give_a_code():
    text = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n return %x : tensor<2xf32>\n}"
    kernel, fitting = convir.compile(text, "interpreter"), np.zeros(2, np.float32)
    assert raised(kernel).code == "operand-count"
    assert raised(kernel, np.zeros(2)).code == "element-type"
    assert raised(kernel, fitting[:1]).code == "input-shape"
    assert raised(kernel, fitting, out=np.zeros(3, np.float32)).code == "destination"
    assert raised(convir.check(text, strict=True).raise_for_errors).code == "unchecked"


def test_no_shape_error_is_made_without_a_code():
    package = Path(convir.__file__).parent
    for path in package.rglob("*.py"):
        # `fix` is only a command, and its refusals are no faults.
        if "fix" not in path.relative_to(package).parts and "ShapeError(" in (
            text := path.read_text()
        ):
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "ShapeError":
                    assert "code" in [one.arg for one in node.keywords], f"{path}:{node.lineno}"
