"""What each reply of a compiler amounts to."""

import re

import ml_dtypes
import numpy as np
import pytest

import convir
from convir.tools.sweep.compilers import Function
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.verdicts import Judge

SMALL = "conv 2d f32 valid wide=no input-channels=4 output-channels=4 activation=none"


def one(run=None, only=SMALL, dialect="tosa", **options):
    return convir.sweep(run, dialect, 1, only=only, **options)


def kind_of(run=None, only=SMALL, transform=None):
    """Of one case, without the search that a sweep would start."""
    (case,) = convir.cases("tosa", 1, only=only)
    judge = Judge(transform is not None)
    return Trials(Function(run or transform, judge.transforms), judge, 1, 1).verdict(case).kind


def refuses(case):
    raise ValueError("not implemented")


@pytest.mark.parametrize(
    "give",
    [
        lambda y: y,
        lambda y: [y],
        lambda y: {"result": y},
        lambda y: {"output0": y, "scratch": y[:1]},
        lambda y: (y.astype(np.float64) + 1e-5,),
    ],
)
def test_right_arrays_pass_in_any_container(give):
    assert one(lambda case: give(case.outputs[0])).passed == 1


@pytest.mark.parametrize(
    ("give", "reason"),
    [
        (lambda y: None, "it gave no array"),
        (lambda y: "done", "no real numbers"),
        (lambda y: {"a": y, "b": y}, "none of its 2 arrays has the name 'output0'"),
    ],
)
def test_what_is_no_result_is_unjudged(give, reason):
    result = one(lambda case: give(case.outputs[0]))
    assert (result.passed, result.unjudged, result.failures) == (0, 1, ())
    with pytest.raises(convir.UnsupportedError, match=f"nothing was judged.*{reason}"):
        result.raise_for_errors()


@pytest.mark.parametrize(
    ("give", "kind"),
    [
        (lambda y: [y, y], "wrong-shape"),
        (lambda y: y.ravel(), "wrong-shape"),
        (lambda y: y * np.nan, "wrong-values"),
    ],
)
def test_wrong_arrays_fail(give, kind):
    assert kind_of(lambda case: give(case.outputs[0])) == kind


def test_bf16_may_come_as_its_bits():
    assert one(lambda case: case.outputs[0].view(np.uint16), SMALL.replace("f32", "bf16"))


def test_precision_allows_for_rounded_results():
    def run(case):
        return case.outputs[0].astype(ml_dtypes.bfloat16).astype(np.float32)

    only = "avg-pool f32 valid activation=none"
    (case,) = convir.cases("tosa", 1, only=only)
    assert np.abs(run(case) - case.outputs[0]).max() > 1e-3
    assert one(run, only, precision="bf16")


def test_a_function_cannot_spoil_the_right_values():
    def run(case):
        case.outputs[0][...] = 0
        return case.outputs

    assert kind_of(run) == "wrong-values"


def test_refusing_everything_proves_nothing():
    result = convir.sweep(refuses, "tosa", 10)
    assert (result.passed, result.refused, result.runs) == (1, 9, 10)
    assert not result
    assert "ValueError: not implemented" in result.unusable
    assert convir.sweep(refuses, "tosa", 2, only="invalid").passed == 2


def test_strict_fails_on_a_refusal():
    def run(case):
        return case.outputs if case.name.startswith("000") else refuses(case)

    assert convir.sweep(run, "tosa", 2, only=SMALL)
    assert not convir.sweep(run, "tosa", 2, only=SMALL, strict=True)


def test_a_transform_is_checked_and_run():
    assert one(transform=lambda case: f"// A comment.\n{case.source}").passed == 1
    assert one(transform=lambda case: case.source.SerializeToString(), dialect="onnx").passed == 1

    def subtracts(case):
        return case.source.replace("tosa.add", "tosa.sub")

    assert kind_of(transform=subtracts, only=f"{SMALL} residual") == "wrong-values"


@pytest.mark.parametrize(
    ("rewrite", "reason"),
    [
        (lambda text: text.replace('"tosa.', '"acme.'), "cannot run 'acme."),
        (lambda text: "", "it is empty"),
        (lambda text: b"\0\1\2", "binary file"),
        (lambda text: 7, "no program"),
        (lambda text: re.sub(r"dense<\[\[.*?>", "dense_resource<__elided__>", text), "elided"),
    ],
)
def test_a_result_that_cannot_be_run_is_unjudged(rewrite, reason):
    result = one(transform=lambda case: rewrite(case.source), only=f"{SMALL} constant-filter")
    assert (result.passed, result.unjudged, result.failures) == (0, 1, ())
    assert reason in result.unjudged_reasons[0].message


def test_a_transform_is_accused_only_if_it_hides_a_flaw():
    only = "flaw=zero-dilation conv f32 2d dilation=1"
    assert one(transform=lambda case: case.source, only=only).unjudged == 1

    def hides(case):
        return re.sub(r"(dilation = array<[^>]*)0>", r"\g<1>1>", case.source)

    assert kind_of(transform=hides, only=only) == "accepted-invalid"


def test_an_interruption_keeps_what_was_found():
    def run(case):
        if case.name.startswith("002"):
            raise KeyboardInterrupt
        return np.zeros(1)

    with pytest.raises(KeyboardInterrupt) as caught:
        convir.sweep(run, "tosa", 5, only=SMALL)
    assert "interrupted after 2 cases: 0 passed, 2 failed" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"transform": refuses}, "either run or transform"),
        ({"jobs": 0}, "jobs must be at least 1"),
        ({"timeout": float("nan")}, "timeout must be a positive number"),
        ({"precision": "f8"}, "precision must be f32, tf32, f16 or bf16"),
    ],
)
def test_wrong_arguments_are_named(options, words):
    with pytest.raises(convir.UnsupportedError, match=words):
        one(refuses, **options)
