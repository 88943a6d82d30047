"""An op that is taken for a repeat gets the verdict that it would have got on its own."""

import random

import pytest
from support.mlir_text import CASES
from support.wrong_types import plants

import convir
from convir.checking import repeats
from convir.checking.inference import Inference
from convir.diagnostics.json import render_json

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


LOOKALIKES = {
    "a constant operand": (reshaping("a", [2, 3]) + reshaping("b", [3, 2]), 4),
    "a folded size": (sized("a", 2) + sized("b", 3), 8),
    "an alias of each part": (transposing("j, i") + "// -----\n" + transposing("i, j"), 10),
    "an alias of each dump": (
        "".join(
            f"// -----// IR Dump After P //----- //\n{transposing(i)}" for i in ("j, i", "i, j")
        ),
        11,
    ),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_equal_texts_may_differ(name):
    text, line = LOOKALIKES[name]
    assert [found.position.line for found in convir.check(text).diagnostics] == [line]


def test_equal_faults_are_judged_once_and_each_has_its_place(monkeypatch):
    visits, visit = [], Inference.visit
    monkeypatch.setattr(Inference, "visit", lambda self, op: visits.append(op) or visit(self, op))
    lines = (f'%{n} = "tosa.add"(%x, %x) : ({X}, {X}) -> {Y} loc("layer{n}")\n' for n in range(50))
    found = convir.check("".join(lines)).diagnostics
    assert [(one.position.line, one.position.origin) for one in found] == [
        (n + 1, f"layer{n}") for n in range(50)
    ]
    assert len(visits) == 1


@pytest.mark.parametrize("path", sorted(CASES.glob("models/*.mlir")), ids=lambda path: path.stem)
def test_reports_are_those_of_judging_every_op(path, monkeypatch):
    right = path.read_text()
    wrong = [plant.text for plant in plants(right, 2, random.Random(0))]
    text = "\n// -----\n".join([right, *wrong])
    shared = render_json(convir.check(text))
    monkeypatch.setattr(repeats, "_LONGEST_TEXT", 0)
    assert shared == render_json(convir.check(text))
