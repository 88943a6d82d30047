"""`convir.cases`: what the cases of every dialect have in common."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import convir
from convir.frontends.registry import every
from convir.tools.sweep.edits import edited
from convir.tools.sweep.plans.features import features_of

DIALECTS = [name for module in every("writing") for name in module.TARGETS]
MODELS = Path(__file__).parents[2] / "cases" / "models"


@cache
def first(dialect, count=10):
    return convir.cases(dialect, count, seed=1)


@cache
def window_of(case):
    (op,) = convir.check(case.source).ops
    return op


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_tenth_are_invalid_and_the_others_are_right(dialect):
    verdicts = [convir.check(case.source, strict=True).ok for case in first(dialect)]
    assert verdicts == [case.recipe.flaw is None for case in first(dialect)]
    assert verdicts.count(False) == 1
    assert all(case.outputs is None for case, ok in zip(first(dialect), verdicts) if not ok)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_op_reads_back_as_it_was_planned(dialect):
    for case in first(dialect):
        recipe = case.recipe
        if recipe.flaw is None and recipe.op != "transposed":
            op = window_of(case)
            assert list(op.strides) == [axis.stride for axis in recipe.axes], case.name
            assert list(op.dilations) == [axis.dilation for axis in recipe.axes], case.name
            assert op.kind == ("pool" if recipe.is_pool else "conv"), case.name


@pytest.mark.parametrize("point", [91, 139])
def test_maxima_lie_on_both_sides_of_the_zero_point(point):
    (case,) = convir.cases("tfl", 1, only="valid max-pool ui8 wide pad-op=no activation=none")
    (output,) = case.dialect.case(case.recipe._replace(input_zero_point=point)).outputs
    assert output.min() < point < output.max()


@pytest.mark.parametrize("dialect", ["tf", "stablehlo", "convir"])
def test_no_case_clamps_every_unsigned_byte_to_6(dialect):
    with pytest.raises(convir.UnsupportedError, match="has no case"):
        convir.cases(dialect, 1, only="ui8 relu6 filter-zero-point=no")


def test_a_zero_point_follows_a_change_of_the_element():
    (case,) = convir.cases("onnx", 1, only="valid conv ui8 input-zero-point requantize=no")
    signed = edited(case, case.recipe._replace(element="i8", input_zero_point=139))
    assert signed.recipe.input_zero_point == 11
    assert convir.check(signed.source).ok


def test_a_form_with_few_cases_can_still_shrink():
    (case,) = convir.cases("torch", 1, only="padding=same")
    assert edited(case, case.recipe._replace(groups=1, inputs=1, outputs=1)).inputs[0].shape[1] == 1


def test_a_seed_gives_the_same_cases_and_a_larger_count_adds_to_them():
    few, more, other = (convir.cases("tosa", *own) for own in ((4, 7), (6, 7), (4, 8)))
    assert [case.source for case in few] == [case.source for case in more[:4]]
    assert all(np.array_equal(a.inputs[0], b.inputs[0]) for a, b in zip(few, more))
    assert {case.source for case in few}.isdisjoint(case.source for case in other)


def traits(case):
    """From the checker's reading of the text, and not from the plan."""
    op = window_of(case)
    tests = {
        "pool": op.kind == "pool",
        "transposed": "transpose" in op.op,
        "depthwise": "depthwise" in op.op,
        "3-D": len(op.input) == 5,
        "stride": max(op.strides) > 1,
        "unequal strides": len(set(op.strides)) > 1,
        "dilation": max(op.dilations) > 1,
        "uneven": any(low != high for low, high in op.padding),
        "batch": len(case.inputs[0]) > 1,
        "dynamic": op.input[0] is None,
        "32 channels": op.input[-1] == 32,
        "pad op": "tosa.pad" in case.source,
        "residual": "tosa.add" in case.source,
        "rescale": "tosa.rescale" in case.source,
        str(case.inputs[0].dtype): True,
    }
    return sorted(name for name, holds in tests.items() if holds)


@pytest.mark.slow
def test_features_come_early_and_meet():
    found = [traits(case) for case in convir.cases("tosa", 300, seed=2) if not case.recipe.flaw]
    names = {name for own in found for name in own} - {"32 channels"}
    assert len(names) >= 17
    assert names <= {name for own in found[:27] for name in own}
    assert 0.4 < sum("float32" in own for own in found) / len(found) < 0.6
    # TOSA has these in any combination.
    free = ["batch", "depthwise", "dilation", "dynamic", "pad op", "residual", "unequal strides"]
    met = {triple for own in found for triple in combinations(own, 3)}
    for element in ("float32", "int8"):
        assert set(combinations(sorted([*free, "uneven", element]), 3)) <= met


def test_height_width_and_channels_differ():
    for case in first("tosa"):
        if not case.recipe.flaw:
            sizes = [size for size in window_of(case).input[1:] if size]
            assert len(set(sizes)) == len(sizes), case.name


@pytest.mark.parametrize(
    "only",
    ["op=conv,transposed rank=2 f32 stride valid", ["2d", "F32, stride", "conv,transposed,valid"]],
)
def test_only_narrows(only):
    found = convir.cases("tosa", 6, only=only)
    assert {window_of(case).kind for case in found} == {"conv"}
    assert all(max(window_of(case).strides) > 1 for case in found)
    assert {(case.inputs[0].dtype.name, case.inputs[0].ndim) for case in found} == {("float32", 4)}


def test_only_a_comma_continues_a_list():
    found = convir.cases("onnx", 6, only="padding=none valid")
    assert {(case.recipe.padding, case.recipe.flaw) for case in found} == {("EXPLICIT", None)}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"dialect": "toas"}, "cannot write the dialect 'toas'; it must be"),
        ({"only": "colour"}, "'colour' is no feature; there are op, rank"),
        ({"only": "rank=5"}, "the feature 'rank' may be 2, 1 or 3, not '5'"),
        ({"only": "unequal"}, "write it as kernel=unequal"),
        ({"only": "grouped"}, "the dialect 'tosa' has no case with these features"),
        ({"only": "pool bias"}, "has no case with these features"),
        ({"count": -1}, "the count must be"),
        ({"like": "func.func @f() { return }"}, "it has no layer to start from"),
    ],
)
def test_what_cannot_be_had_is_refused(arguments, words):
    with pytest.raises(convir.UnsupportedError, match=words):
        convir.cases(**{"dialect": "tosa"} | arguments)


def test_like_starts_with_the_layers_and_then_varies_them():
    model = MODELS / "dwnet_tf.mlir"
    layers = [op for op in convir.check(model).ops if op.kind == "conv"]
    found = convir.cases("tosa", 30, like=model, only="valid")
    written = [op for op in map(window_of, found) if op.kind == "conv"]
    for layer, op in zip(layers, written):
        assert (op.declared, op.strides) == (layer.declared, layer.strides)
    assert {op.input[-1] for op in written} == {layer.input[-1] for layer in layers}
    assert len({features_of(case.recipe)["element"] for case in found}) > 2


def test_like_names_what_the_dialect_cannot_say():
    with pytest.warns(UserWarning, match="left out: 1 layer that 'tosa' cannot say, .*-g2-"):
        convir.cases("tosa", 1, like=MODELS / "encdec_linalg.mlir")
