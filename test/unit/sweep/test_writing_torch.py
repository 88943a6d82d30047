"""The cases in `torch.aten` ops, against PyTorch and IREE."""

import json
import re

import numpy as np
import pytest
from support.torch_ops import call_torch
from support.upstream_tools import IREE_OPT, needs_iree, refusals, reprinted

import convir

SMALL = "wide=no input-channels=few,4,8"


def in_pytorch(case):
    """Calls each op of the text, in f64."""
    torch = pytest.importorskip("torch")
    values = {f"%arg{at}": torch.tensor(own.astype(float)) for at, own in enumerate(case.inputs)}
    for result, family, name, rest in re.findall(
        r"(%\d+) = torch\.(\w+)\.([\w.]+)(.*)", case.source
    ):
        operands = [values[own] for own in re.findall(r"%\w+", rest)]
        if family == "vtensor":
            numbers = json.loads(re.search("dense<(.*?)>", rest)[1])
            values[result] = torch.tensor(numbers, dtype=torch.float64)
        elif family == "constant":
            values[result] = json.loads(rest or "null")
        else:
            values[result] = operands if family == "prim" else call_torch(torch, name, operands)[0]
    return values[result].numpy()


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_pytorch_gives_the_values():
    for case in convir.cases("torch", 10, only=f"valid {SMALL}"):
        (expected,), actual = case.outputs, in_pytorch(case)
        step = {"float16": 2**-10, "bfloat16": 2**-7}.get(expected.dtype.name, 2**-22)
        tolerance = step * (case.recipe.op == "avg-pool")
        assert actual.shape == expected.shape, case.name
        actual = actual.astype(expected.dtype).astype(float)  # A scaled maximum may be rounded.
        np.testing.assert_allclose(
            actual, expected.astype(float), tolerance, 16 * tolerance, err_msg=case.name
        )


def test_pytorch_refuses_the_invalid():
    for case in convir.cases("torch", 8, only=f"invalid {SMALL} residual=no"):
        if case.recipe.flaw == "result-size":
            sizes = re.search(r"return .*\[(.*)\]", case.source)[1]
            assert list(in_pytorch(case).shape) != json.loads(f"[{sizes}]"), case.name
        else:
            with pytest.raises(RuntimeError):
                in_pytorch(case)


@pytest.mark.slow
@needs_iree
def test_iree_reads_and_lowers_them():
    texts = [case.source for case in convir.cases("torch", 10, only=f"valid {SMALL}")]
    assert refusals(IREE_OPT, texts) == [None] * len(texts)
    only = f"valid {SMALL} op=conv,max-pool rank=2 f32 padding=none,even"
    texts = [case.source for case in convir.cases("torch", 6, only=only)]
    pipeline = "--torch-backend-to-linalg-on-tensors-backend-pipeline"
    for lowered in reprinted(IREE_OPT, texts, pipeline):
        assert "linalg." in lowered and "torch." not in lowered
