"""Real exports: a wrong type on any op, and an input that the later types were not made for."""

import random
import re
from pathlib import Path

import pytest
from support.fixing import RefusedError, fixed
from support.wrong_types import plants

import convir

MODELS = Path(__file__).parents[2] / "cases/models"


@pytest.mark.parametrize("name", ["encdec_torch", "unet_dynhw_tf", "tcn1d_tosa"])
def test_a_wrong_type_is_taken_back_or_refused(name):
    right, restored = (MODELS / f"{name}.mlir").read_text(), 0
    for plant in plants(right, 6, random.Random(1)):
        try:
            text = fixed(plant.text, "attributes")
        except RefusedError:
            continue
        assert text == right or (text == plant.text and convir.check(text).ok), plant[1:]
        restored += text == right
    assert restored >= 4


WRONG = """func.func @main(%x: tensor<2x3xf32>) -> SIGNATURE {
  %a = tosa.abs %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %b = call @same(%a) : (USE) -> CALL
  return %b : CALL
}
func.func private @same(%y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  return %y : tensor<2x3xf32>
}
"""


@pytest.mark.parametrize("wrong", ["tensor<2x4xf32>", "tensor<6xf32>", "tensor<2x3xf16>"])
@pytest.mark.parametrize("place", ["SIGNATURE", "USE", "CALL"])
def test_a_use_or_a_signature_gets_the_definitions_type(place, wrong):
    text, right = WRONG.replace(place, wrong), WRONG
    for name in ("SIGNATURE", "USE", "CALL"):
        text, right = (one.replace(name, "tensor<2x3xf32>") for one in (text, right))
    assert fixed(text, "attributes") == right
    with pytest.raises(RefusedError, match="type-mismatch"):
        fixed(text, "shape")


@pytest.mark.parametrize("name", ["encdec_linalg", "resblock_linalg"])
def test_a_network_follows_a_taller_input_and_back(name):
    """One dilates by inserting a slice, and the other has a mean by a constant count."""
    text = (MODELS / f"{name}.mlir").read_text()
    old = re.search(r"%arg0: (tensor<\d+x\d+x)(\d+)(x\d+x)", text)
    types = "".join(old.groups()), f"{old[1]}{int(old[2]) + 16}{old[3]}"
    taller = fixed(text.replace(*types), "attributes")
    assert taller != text.replace(*types)
    assert fixed(taller.replace(*reversed(types)), "attributes") == text
