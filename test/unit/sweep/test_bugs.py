"""Planted bugs are each found, shrunk and reported once."""

import re
import subprocess

import numpy as np
import pytest

import convir
from convir.tools.sweep.bugs import Bug
from convir.tools.sweep.conditions import Trigger, conditions_of, facts_of
from convir.tools.sweep.verdicts import Verdict

pytest.importorskip("onnx")

from support import stand_in

# The stand-in has no quantised ops, and would refuse to add a residual to its own wrong size.
PLAIN = "requantize=no residual=no"

FOUNDING = {
    (
        "crash",
        "invalid by a window larger than the padded input",
    ): stand_in.aborts_on_impossible_window,
    # After the abort, which the lost padding would otherwise set off.
    ("wrong-shape", "forward convolution and uneven padding"): stand_in.pads_both_sides_alike,
    ("crash", "convolution and input channels = 8"): stand_in.crashes_at_eight_channels,
}
OTHERS = {
    ("hang", "output padding > 0"): stand_in.hangs_on_output_padding,
    ("wrong-values", "groups > 1 and dilation > 1"): stand_in.groups_lose_dilation,
    ("accepted-invalid", "invalid by a bias of the wrong size"): stand_in.cuts_bias_to_fit,
}


def swept(*bugs, count, seed=0, only=PLAIN):
    result = convir.sweep(stand_in.compiler(*bugs), "onnx", count, seed, only=only)
    failed = sum(failure.count for failure in result.failures)
    assert result.passed + result.refused + result.unjudged + failed == result.cases == count
    return result


def found(result):
    return sorted((failure.kind, failure.trigger) for failure in result.failures)


def test_the_founding_bugs_are_three_entries():
    only = f"{PLAIN} conv f32 1d wide=no input-channels=8 padding=even,uneven pad-op=no"
    result = swept(*FOUNDING.values(), count=12, only=f"{only} flaw=none,window-size")
    assert found(result) == sorted(FOUNDING)


@pytest.mark.slow
def test_six_bugs_are_six_entries():
    bugs = FOUNDING | OTHERS
    result = swept(*bugs.values(), count=60, only=f"{PLAIN} wide=no")
    assert found(result) == sorted(bugs)
    assert result.runs < 60 + 45 * len(bugs)
    for failure in result.failures:
        assert failure.case.inputs[0].size <= 8, failure.case.name
        assert len(failure.case.source.graph.node) == 1
    (values,) = (own for own in result.failures if own.kind == "wrong-values")
    assert values.causes[0].id == "dilation"
    assert not result
    with pytest.raises(convir.ShapeError, match="failed in 6 ways"):
        result.raise_for_errors()


def test_a_healthy_compiler_has_no_failure_and_a_table_of_refusals():
    result = swept(count=8, only="conv i8 valid wide=no")
    assert result and not result.failures and not result.unjudged
    assert [own.trigger for own in result.refusals] == ["requantised result"]
    assert re.search(r"refused:\n +\d+  requantised result .*quantised ops", str(result))
    result.raise_for_errors()


def test_refusals_cost_few_runs():
    def run(case):
        if case.name.startswith("000"):
            return case.outputs
        raise ValueError("".join(filter(str.isalpha, case.name)).replace("conv", ""))

    result = convir.sweep(run, "onnx", 12, only="valid conv f32 wide=no")
    assert result.refused == 11
    assert result.runs <= 12 + 15 + 50
    assert "not searched" in [own.trigger for own in result.refusals]


@pytest.mark.parametrize(("code", "is_one"), [("result-shape", True), ("channels", False)])
def test_results_that_break_one_rule_are_one_entry(code, is_one):
    (case,) = convir.cases("onnx", 1, only="valid conv f32")

    def bug(code, *switches):
        facts = facts_of(case) | {own: own in switches for own in ("bias", "scale", "residual")}
        trigger = Trigger(tuple(own for own in conditions_of([facts]) if own.text in switches))
        return Bug(Verdict(case, "wrong-shape", code=code), trigger, failing=[facts])

    old, new = bug("result-shape", "bias", "scale"), bug(code, "bias", "residual")
    assert old.absorbs(new, old.failing + new.failing, []) == is_one
    assert str(old.trigger) == ("bias and (scale or residual)" if is_one else "bias and scale")


@pytest.mark.parametrize("element", ["bf16", pytest.param("i8", marks=pytest.mark.slow)])
def test_one_lost_tap_shows_in_the_longest_sums(element):
    only = f"{PLAIN} {element} conv valid 2d groups=none input-channels=32 activation=none"
    only += " padding=none pad-op=no wide=no"
    assert swept(count=1, only=only).passed == 1
    (failure,) = swept(stand_in.loses_last_tap, count=2, only=only).failures
    assert (failure.kind, failure.count) == ("wrong-values", 2)


def test_a_wrong_shape_has_a_cause():
    result = swept(stand_in.ignores_ceil_mode, count=3, only=f"{PLAIN} f32 valid 1d ceil-mode")
    (failure,) = result.failures
    assert (failure.kind, [own.id for own in failure.causes]) == ("wrong-shape", ["rounding"])


def test_a_result_that_breaks_a_rule_has_only_the_cause_that_fits_every_case():
    def floors(case):
        return case.source.replace("bool true", "bool false")

    only = "max-pool ceil-mode 1d f32 valid static wide=no"
    (failure,) = convir.sweep(transform=floors, dialect="torch", count=2, only=only).failures
    assert [own.id for own in failure.causes] == ["rounding"]


def test_a_lost_tail_of_channels_is_told_from_an_unwritten_result():
    def loses_tail(layer):
        if layer.w is not None:
            layer.x[:, layer.x.shape[1] // 8 * 8 :] = 0

    only = f"{PLAIN} f32 valid 1d conv groups=none channel-tail=over activation=none"
    (failure,) = swept(loses_tail, count=2, only=only).failures
    assert "input channels not a multiple of 8" in failure.trigger
    assert failure.causes[0].id == "channels-dropped"


@pytest.mark.slow
def test_a_threshold_is_found_exactly():
    result = swept(stand_in.drops_ninth_channel, count=12, only=f"{PLAIN} conv valid 1d")
    assert found(result) == [("wrong-values", "convolution and input channels > 8")]
    assert result.failures[0].case.inputs[0].shape == (1, 9, 1)


@pytest.mark.slow
def test_two_pools_that_fail_alike_are_told_apart_by_their_causes():
    bugs = stand_in.pads_maximum_with_zeros, stand_in.flips_the_divisor
    result = swept(*bugs, count=20, only=f"{PLAIN} pool valid f32 1d ceil-mode=no")
    causes = {own.trigger.split(" and ")[0]: own.causes[0].id for own in result.failures}
    assert causes == {"max pool": "padding-value", "average pool": "average-divisor"}
    assert len(result.failures) == 2


def crashing(*bugs):
    """Right, unless a test of the case's first input and its name holds."""

    def run(case):
        if any(bug(case.inputs[0], case.name) for bug in bugs):
            raise subprocess.CalledProcessError(-11, "stand-in")
        return case.outputs

    return run


def test_a_bug_that_only_occurs_behind_another_is_found_by_the_confirming_run():
    bugs = (lambda x, name: len(x) > 1), (lambda x, name: "-bias" in name)
    result = convir.sweep(crashing(*bugs), "onnx", 4, only="valid conv batch bias f32")
    assert found(result) == [("crash", "batch > 1"), ("crash", "bias")]
    assert sorted(own.count for own in result.failures) == [1, 3]


@pytest.mark.slow
def test_one_bug_in_every_op_and_rank_is_one_entry():
    run = crashing(lambda x, name: x.shape[1] % 4)
    result = convir.sweep(run, "onnx", 24, only="valid f32 wide=no")
    assert found(result) == [("crash", "input channels not a multiple of 4")]


def test_a_failure_that_does_not_repeat_is_not_shrunk():
    seen = set()

    def run(case):
        is_new = case.name not in seen
        seen.add(case.name)
        return [case.outputs[0] + np.float32(is_new)]

    result = convir.sweep(run, "tosa", 3, only="f32")
    assert found(result) == [("wrong-values", "not every time")]
    assert result.runs == 6


def declares_twice_the_low_padding(case):
    """The first founding bug, as a rewrite of the text."""
    pattern = r"pad = array<i64: (\d+), (\d+),.*-> (tensor<\d+x(\d+)x.*>)"
    top, bottom, type_, height = re.search(pattern, case.source).groups()
    wrong = re.sub(r"x\d+", f"x{int(height) + int(top) - int(bottom)}", type_, count=1)
    return re.sub(f"(-> |return .* : ){type_}", rf"\1{wrong}", case.source)


def test_a_wrong_declared_size_is_found_without_a_device():
    only = "conv 2d f32 valid static stride=1 pad-op=no scale=no residual=no activation=none"
    result = convir.sweep(
        transform=declares_twice_the_low_padding, dialect="tosa", count=8, only=only
    )
    (failure,) = result.failures
    assert failure.kind == "wrong-shape"
    assert "padding" in failure.trigger
    assert "[result-shape]" in failure.message
    assert failure.case.inputs[0].size <= 2
