"""Random convolutions of every kind, in both engines, against the oracle."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.convolutions import Case, convolutions
from support.graphs import interpreted
from support.programs import ENGINES, assert_same, seeded

import convir
from convir.checking.source import read_source
from convir.codegen.lowering import lower_op
from convir.dialect.text.parser import parse_module
from convir.interpreter import loops


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("general", [False, True])
@seeded(12)
@given(data=st.data())
def test_both_engines_give_the_oracles_values(general, transposed, data):
    case = data.draw(convolutions(general, transposed))
    inputs, expected = case.arrays()
    for engine in ENGINES:
        assert_same(convir.compile(case.text(), engine, winograd=False)(*inputs), expected)


@seeded(40)
@given(convolutions(), st.sampled_from([5, 64, loops.MOST_LANES]))
def test_the_interpreters_blocks_do_not_change_the_values(case, lanes):
    inputs, expected = case.arrays()
    assume(expected.size < 20 * lanes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loops, "MOST_LANES", lanes)
        assert_same(convir.compile(case.text(), "interpreter")(*inputs), expected)


@seeded(30)
@given(convolutions(), st.data())
def test_loops_over_dynamic_sizes(case, data):
    """The op feeds a cast, so the loops must compute the size of a buffer of their own."""
    inputs, expected = case.arrays()
    types = [
        (tuple(None if data.draw(st.booleans()) else size for size in shape), element)
        for shape, element in case.types()
    ]
    if case.transposed and isinstance(case.padding, str):
        types[-1] = case.types()[-1]  # Only the declared size says which one is meant.
    text = case.text(types)
    result = text.split("-> ")[1].split(" ")[0]
    text = text.replace("return %y", f"%z = convir.cast %y : ({result}) -> {result}\nreturn %z")

    actual = np.empty_like(expected)
    interpreted(parse_module(read_source(text)).module)(inputs, [actual])
    assert_same(actual, expected)
    assert_same(convir.compile(text, "interpreter")(*inputs), expected)


@seeded(50)
@given(convolutions(), st.data())
def test_one_planted_fault_is_refused(case, data):
    types, attributes = case.types(), case.attributes()
    assert convir.check(case.text()).summary["ok"] == 1
    kinds = ["result", "rank", "element", "groups", "name"]
    kinds += ["bias"] * case.bias + ["stride", "length"] * bool(case.sizes)
    kind = data.draw(st.sampled_from(kinds))
    shape, element = types[-1]
    if kind == "result":
        axis = data.draw(st.integers(0, len(shape) - 1))
        # Under a mode, a transposed op admits as many sizes as its stride.
        types[-1] = (*shape[:axis], shape[axis] + 3, *shape[axis + 1 :]), element
        codes = {"result-shape", "vector-width"}
    elif kind == "rank":
        types[0], codes = ((*types[0][0], 1), types[0][1]), {"rank"}
    elif kind == "element":
        types[-1], codes = (shape, "i8"), {"element-type"}
    elif kind == "groups":
        attributes["groups"], codes = f"{case.channels + 1} : i64", {"channels", "groups"}
    elif kind == "name":
        attributes["stride"], codes = "1 : i64", {"attribute-unknown"}
    elif kind == "bias":
        types[2], codes = ((case.outputs + 1,), element), {"bias-shape"}
    else:
        numbers = [0] * len(case.sizes) if kind == "stride" else [1] * (len(case.sizes) + 1)
        attributes["strides"] = f"array<i64: {', '.join(map(str, numbers))}>"
        codes = {"attribute-range" if kind == "stride" else "attribute-length"}

    text = case.text(types, attributes)
    (op,) = convir.check(text).ops
    assert op.status == "error" and (op.line, op.column) == (2, 8)
    assert codes & {diagnostic.code for diagnostic in op.diagnostics}
    with pytest.raises(convir.ShapeError, match=":2:8: error: "):
        convir.compile(text)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_input_reaches_only_the_outputs_that_read_it(engine, transposed, bad):
    case = Case(
        (5, 5), (3, 3), 2, 3, strides=(2, 2), padding=((2, 2), (1, 2)), transposed=transposed
    )
    x, w = np.ones((1, 2, 5, 5), np.float32), np.ones((3, 2, 3, 3), np.float32)
    x[0, 0, 0, 0] = x[0, 1, 4, 4] = bad
    inputs, expected = case.computed(x, w)
    assert 0 < np.isfinite(expected).sum() < expected.size
    assert_same(convir.compile(case.text(), engine, winograd=False)(*inputs), expected)


def test_an_infinite_weight_meets_padding_but_not_the_gaps_of_a_transposed_op():
    x, w = np.ones((1, 1, 3, 3), np.float32), np.ones((1, 1, 2, 2), np.float32)
    w[0, 0, 0, 0] = np.inf
    for transposed in (False, True):
        case = Case((3, 3), (2, 2), strides=(2, 2), padding=((1, 0), (1, 0)), transposed=transposed)
        with np.errstate(invalid="ignore"):
            inputs, expected = case.computed(x, w)
        assert np.isnan(expected).any() != transposed
        assert_same(convir.compile(case.text(), "interpreter")(*inputs), expected)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_halves_are_summed_in_f32(engine, element):
    case = Case((1, 1), (1, 1), channels=4096, input_element=element)
    ones = np.ones((1, 4096, 1, 1), case.arrays()[1].dtype)
    assert convir.compile(case.text(), engine)(*case.computed(ones, ones)[0]).item() == 4096


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("empty", ["batch", "channels", "outputs"])
def test_empty_tensors(engine, empty):
    case = Case((3, 3), (2, 2), bias=True, **{"channels": 2, "outputs": 2, empty: 0})
    inputs, expected = case.arrays()
    assert_same(convir.compile(case.text(), engine)(*inputs), expected)


@pytest.mark.parametrize("crop", [0, 12])
def test_a_transposed_ops_loops_visit_only_the_taps_that_meet_an_input(crop):
    case = Case((5, 4), (11, 16), 2, strides=(4, 8), padding=((crop, 1), (3, 0)), transposed=True)
    inputs, expected = case.arrays()
    assert_same(convir.compile(case.text(), "interpreter")(*inputs), expected)
    conv = parse_module(read_source(case.text())).module.body.block.first_op.body.block.first_op
    counts = [
        op.ub.owner.value.value.data for op in lower_op(conv, "f").walk() if op.name == "scf.for"
    ]
    assert counts == [3, 2, 2]
