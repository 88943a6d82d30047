"""The readers know a dialect only through the lookup that they are handed."""

import subprocess
import sys

import pytest
from support.mlir_text import CASES

from convir.checking.source import read_source
from convir.frontends.registry import find_syntax
from convir.readers.mlir.attributes import parse_type
from convir.readers.mlir.dialects import Syntax, first_of, no_dialects
from convir.readers.mlir.forms import naming, result_only
from convir.readers.protocol import Type
from convir.readers.source import open_source, read_program

ACME = Syntax(
    forms={"acme.literal.*": naming("held", result_only)},
    types={"acme.array": lambda body, read_element: Type("tensor", None, *read_element(body))},
    constants={"acme.literal.int": first_of("held")},
    attribute_prefix="acme.own.",
)
TEXT = "%c = acme.literal.int 7 {acme.own.unit = 1} : !acme.array<si8>"


def only(text, dialects):
    (op,) = read_program(open_source(text, dialects), dialects).walk()
    return op


def test_a_dialect_is_one_value():
    op = only(TEXT, lambda name: ACME)
    assert dict(op.attributes) == {"unit": 1, "held": 7}
    assert op.results[0].type == Type("tensor", None, "i8", text="!acme.array<si8>")
    assert op.results[0].constant == 7


@pytest.mark.parametrize("text", [TEXT, "%c = torch.constant.int 7 : !torch.int"])
def test_without_it_nothing_is_guessed(text):
    (result,) = only(text, no_dialects).results
    assert (result.type, result.constant) == (None, None)


def test_an_op_does_not_take_the_form_of_one_whose_name_starts_its_own():
    op = only("%p = util.global.address @weights : !util.ptr<f32>", find_syntax)
    assert not op.attributes


@pytest.mark.parametrize(
    ("text", "is_mutable"),
    [
        ("memref<2xf32>", True),
        ("!torch.tensor", True),
        ("!torch.tensor<[2],f32>", True),
        ("!torch.vtensor<[2],f32>", False),
        ("tensor<2xf32>", False),
    ],
)
def test_which_types_may_be_written_to(text, is_mutable):
    assert parse_type(text, find_syntax).is_mutable == is_mutable


def test_a_live_op_is_read_with_its_dialect():
    from xdsl.context import Context
    from xdsl.parser import Parser

    text = """%x = "a.b"() : () -> !torch.vtensor<[1,?],f32>
        "torch.operator"(%x) {name = "onnx.Foo", torch.onnx.axis = 1}
            : (!torch.vtensor<[1,?],f32>) -> ()"""
    *_, op = read_source(Parser(Context(allow_unregistered=True), text).parse_module()).walk()
    assert (op.name, op.attributes["axis"], op.operand_types[0].shape) == ("onnx.Foo", 1, (1, None))


def test_a_check_loads_only_what_the_file_needs():
    script = """
import sys
from convir.cli.main import main
main(["check", sys.argv[1]])
print(sorted(name for name in sys.modules if name.endswith(".syntax") and "frontends" in name))
print(sorted({"argparse", "json"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, CASES / "models/unet_tosa.mlir"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert lines[1:] == [
        str([f"convir.frontends.{own}.syntax" for own in ("builtin", "tosa")]),
        "[]",
    ]
