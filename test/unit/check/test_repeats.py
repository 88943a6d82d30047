"""An op that is taken for a repeat gets the verdict that it would have got on its own."""

import random

import pytest
from support.mlir_text import CASES
from support.wrong_types import plants

import convir
from convir.checking import repeats
from convir.checking.inference import Inference
from convir.diagnostics.json import render_json
from convir.readers.mlir import scanner
from convir.readers.text import Text

X, Y = "tensor<1x8x8x3xf32>", "tensor<1x6x6x4xf32>"


def reshaping(name, sizes):
    return (
        f"%s{name} = tosa.const_shape {{values = dense<{sizes}> : tensor<2xindex>}} "
        ": () -> !tosa.shape<2>\n"
        f"%{name} = tosa.reshape %x, %s{name} "
        ": (tensor<6xf32>, !tosa.shape<2>) -> tensor<2x3xf32>\n"
    )


def sized(name, number):
    """The op that differs is two steps before the one that is judged."""
    return (
        f"%n{name} = arith.constant {number} : index\n"
        f"%m{name} = arith.addi %n{name}, %n{name} : index\n"
        f"%e{name} = tensor.empty(%m{name}) : tensor<?xf32>\n"
        f"%{name} = tensor.cast %e{name} : tensor<?xf32> to tensor<4xf32>\n"
    )


def transposing(indices):
    return (
        f"#m = affine_map<(i, j) -> ({indices})>\n#id = affine_map<(i, j) -> (i, j)>\n"
        "%y = linalg.generic {indexing_maps = [#m, #id], "
        'iterator_types = ["parallel", "parallel"]} '
        "ins(%x : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) {\n"
        "^bb0(%a: f32, %b: f32):\n  linalg.yield %a : f32\n} -> tensor<3x2xf32>\n"
    )


def reshaping_by_resource(rows, columns):
    return (
        '%s = "onnx.Constant"() {value = dense_resource<s> : tensor<2xi64>} : () -> tensor<2xi64>\n'
        '%y = "onnx.Reshape"(%x, %s) : (tensor<6xf32>, tensor<2xi64>) -> tensor<2x3xf32>\n'
        "{-# dialect_resources: {builtin: "
        f'{{s: "0x08000000{rows:02}{0:014}{columns:02}{0:014}"}}}} #-}}\n'
    )


HEADER = "// -----// IR Dump After P //----- //\n"
LOOKALIKES = {
    "a resource of each part": (
        reshaping_by_resource(2, 3) + "// -----\n" + reshaping_by_resource(3, 2),
        6,
    ),
    "a resource of each dump": (
        HEADER + reshaping_by_resource(2, 3) + HEADER + reshaping_by_resource(3, 2),
        7,
    ),
    "a constant operand": (reshaping("a", [2, 3]) + reshaping("b", [3, 2]), 4),
    "a folded size": (sized("a", 2) + sized("b", 3), 8),
    "an alias of each part": (transposing("j, i") + "// -----\n" + transposing("i, j"), 10),
    "an alias of each dump": (
        HEADER + transposing("j, i") + HEADER + transposing("i, j"),
        11,
    ),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_equal_texts_may_differ(name):
    text, line = LOOKALIKES[name]
    assert [found.position.line for found in convir.check(text).diagnostics] == [line]


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(%x: tensor<4xf32>) -> tensor<Nxf32> {\n"
        + "".join(f"  %{n} = tosa.tanh %x : (tensor<4xf32>) -> tensor<4xf32>\n" for n in range(99))
        + "  return %x : tensor<4xf32>\n}\n",
        "!e = f32\n!t = tensor<Nx!e>\n%y = tosa.tanh %x : (tensor<4xf32>) -> !t\n",
    ],
    ids=["a signature", "a nested alias"],
)
def test_equal_offsets_in_two_files_are_two_places(text, tmp_path):
    for at, size in enumerate("45"):
        (tmp_path / f"{at}_p.mlir").write_text(HEADER + text.replace("Nx", f"{size}x"))
    assert [found.file for found in convir.check(tmp_path).diagnostics] == [
        str(tmp_path / "1_p.mlir")
    ]


def test_a_value_is_reported_once_though_its_ops_are_forgotten(monkeypatch):
    monkeypatch.setattr(repeats, "_OPS_KEPT", 2)
    uses = "".join(f"%{n} = tosa.tanh %x : ({Y}) -> {Y}\n" for n in range(99))
    assert len(convir.check(f"func.func @f(%x: {X}) {{\n{uses}return\n}}").diagnostics) == 1


def test_equal_faults_are_judged_once_and_each_has_its_place(monkeypatch):
    visits, visit = [], Inference.visit
    monkeypatch.setattr(Inference, "visit", lambda self, op: visits.append(op) or visit(self, op))
    lines = (f'%{n} = "tosa.add"(%x, %x) : ({X}, {X}) -> {Y} loc("layer{n}")\n' for n in range(50))
    found = convir.check("".join(lines)).diagnostics
    assert [(one.position.line, one.position.origin) for one in found] == [
        (n + 1, f"layer{n}") for n in range(50)
    ]
    assert len(visits) == 1


def test_a_repeated_body_is_outlined_as_a_new_one(monkeypatch):
    def outline():
        data = (CASES / "models/resnet18_dynhw_linalg.mlir").read_bytes()
        return vars(scanner.scan(Text("", data), (0, len(data))))

    shared = outline()
    monkeypatch.setattr(scanner, "_MOST_BODIES", 0)
    assert shared == outline()


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(CASES.glob("models/*.mlir")), ids=lambda path: path.stem)
def test_reports_are_those_of_judging_every_op(path, monkeypatch):
    right = path.read_text()
    wrong = [plant.text for plant in plants(right, 2, random.Random(0))]
    text = "\n// -----\n".join([right, *wrong])
    shared = render_json(convir.check(text))
    monkeypatch.setattr(repeats, "_LONGEST_TEXT", 0)
    assert shared == render_json(convir.check(text))
