"""Real dynamic exports, against the heights that their frameworks took when they were made."""

import json
from pathlib import Path

import pytest

import convir
from convir.cli.main import main

EXPORTS = Path(__file__).parents[2] / "cases/sizes"
ANSWERS = json.loads((EXPORTS / "heights.json").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("name", ANSWERS["files"])
def test_the_heights_are_the_frameworks(name, capsys):
    if name.endswith(".onnx"):
        pytest.importorskip("onnx")
    shape, expected = (ANSWERS["files"][name][key] for key in ("shape", "heights"))
    given = "x".join(str(size or "?") for size in shape)
    assert (
        main(["sizes", str(EXPORTS / name), f"--input-shape=input0={given}", "--format=json"]) == 0
    )
    answer = json.loads(capsys.readouterr().out)
    (rule,) = answer["axes"]
    heights = range(rule["least"], min(rule.get("most", 99), ANSWERS["up_to"]) + 1)
    assert [size for size in heights if size % rule["period"] in rule["remainders"]] == expected
    assert not answer["unchecked"]
    for height in (expected[0] - 1, 24, 25, 26):
        bound = {"input0": [size or height or 1 for size in shape]}
        report = convir.check(EXPORTS / name, input_shapes=bound)
        assert report.ok == ((height or 1) in expected)
        assert not report.ok or {op.status for op in report.ops} <= {"ok"}


@pytest.mark.parametrize(
    "shapes, words",
    [
        ({"input0": (1, 3, 0, 8)}, "must be from 1 to"),
        ({"input0": (1, 3, 8.5, 8)}, "sequences of integers"),
        ({"input0": (1, 3, 8, 8), "%arg0": (1, 3, 8, 8)}, "are the same input"),
    ],
)
def test_shapes_that_cannot_be_meant_are_refused(shapes, words):
    with pytest.raises(convir.ConvirError, match=words):
        convir.check(EXPORTS / "crop_torch.mlir", input_shapes=shapes)
