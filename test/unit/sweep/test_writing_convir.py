"""The cases in convir's own ops, against what NumPy computes from their recipes."""

import itertools
import json
import math
import re

import numpy as np
import pytest
from support import oracle
from support.layer_cases import windows_of
from support.swept import assert_outputs

import convir
from convir.frontends.common.writing.recipe import Axis, Recipe
from convir.shapes.conv import Window
from convir.tools.sweep.plans.dialect import Dialect


def canonical(array, layout, letters):
    """Undoes `oracle.laid_out`, by laying out each cell's number."""
    sizes = dict.fromkeys(letters + "DHW"[5 - len(re.findall("[A-Z]", layout)) :], 1)
    for letter, size in zip(re.findall("[A-Za-z]", layout), array.shape, strict=True):
        sizes[letter.upper()] *= size
    numbers = np.arange(array.size).reshape(list(sizes.values()))
    order = np.argsort(oracle.laid_out(numbers, layout, letters), axis=None)
    return array.ravel()[order].reshape(numbers.shape).astype(float)


def padding(recipe, axis):
    if not recipe.padding.startswith("SAME"):
        return axis.low, axis.high - axis.output_padding
    size, lower = (axis.size - 1) * axis.input_dilation + 1, recipe.padding == "SAME_LOWER"
    if recipe.op != "transposed":
        return oracle.same_pads(size, axis.kernel, axis.stride, axis.dilation, lower)
    low, _ = oracle.same_pads(size * axis.stride, axis.kernel, axis.stride, axis.dilation, lower)
    return low, (axis.kernel - 1) * axis.dilation + 1 - axis.stride - low


def pooled(recipe, x, pads):
    windows = []
    for at, (axis, (low, high)) in enumerate(zip(recipe.axes, pads), 2):
        x = x.take(range(max(-low, 0), axis.size - max(-high, 0)), at)
        window = Window(axis.stride, axis.dilation, max(low, 0), max(high, 0))
        own = windows_of(x.shape[at], axis.kernel, window, "ceil" if recipe.ceil_mode else "floor")
        windows.append(own)
    y = np.empty([*x.shape[:2], *map(len, windows)])
    for place in itertools.product(*map(range, y.shape[2:])):
        cells, taps = zip(*(own[at] for own, at in zip(windows, place)))
        values = x[:, :, *np.ix_(*cells)].reshape(*x.shape[:2], -1)
        mean = values.sum(2) / (math.prod(taps) if recipe.count_padding else values.shape[2])
        mean = mean if recipe.is_float else np.trunc(mean + np.sign(mean) / 2)
        y[:, :, *place] = values.max(2) if recipe.op == "max-pool" else mean
    return y


def convolved(recipe, x, w, pads):
    w = np.flip(w, range(2, w.ndim)) if recipe.reversed else w
    steps = [axis.stride for axis in recipe.axes], [axis.dilation for axis in recipe.axes]
    if recipe.op == "transposed":
        return oracle.convolve_transposed(x, w, *steps, pads, recipe.groups)
    gaps = [axis.input_dilation for axis in recipe.axes]
    groups, batch_groups = (1, recipe.groups) if recipe.groups_batch else (recipe.groups, 1)
    return oracle.convolve(x, w, *steps, pads, groups, gaps, batch_groups)


def expected(case):
    recipe, inputs = case.recipe, iter(case.inputs)
    constants = (np.array(json.loads(text)) for text in re.findall("dense<(.*?)>", case.source))
    weights = constants if recipe.constant_filter else inputs
    layouts = dict(re.findall(r'(\w*)layout = "(\w+)"', case.source))
    layout = layouts.get("result_", layouts[""])
    x = canonical(next(inputs), layouts[""], "NC") - recipe.input_zero_point
    x = np.pad(x, [(0, 0), (0, 0), *(axis.pad_op for axis in recipe.axes)])
    pads = [padding(recipe, axis) for axis in recipe.axes]
    if recipe.is_pool:
        y = pooled(recipe, x, pads)
    else:
        w = canonical(next(weights), layouts["filter_"], "OI") - recipe.filter_zero_point
        y = convolved(recipe, x, w, pads)
    if recipe.bias:
        y += next(weights).astype(float).reshape(-1, *[1] * len(pads))
    y = oracle.laid_out(y, layout, "NC")
    y = y * next(constants) if recipe.scale else y
    y = y + next(inputs).astype(float) if recipe.residual else y
    if recipe.requantize:
        y = oracle.cast(y * next(constants) / 2.0 ** next(constants), oracle.DTYPES[recipe.element])
    elif recipe.is_float:
        y = y.astype(oracle.DTYPES[recipe.element]).astype(float)
    return np.clip(
        y, *{"none": (-np.inf, None), "relu": (0, None), "relu6": (0, 6)}[recipe.activation]
    )


def test_values_are_those_of_the_recipe():
    for case in convir.cases("convir", 10, seed=3, only="valid wide=no"):
        assert_outputs(case, expected(case))


@pytest.mark.parametrize("op", ["max-pool", "avg-pool"])
def test_a_last_window_does_not_read_what_negative_padding_crops(op):
    axis = Axis(7, kernel=3, stride=2, high=-1)
    recipe = Recipe(op, (axis,), inputs=8, outputs=8, ceil_mode=True, layout="channels-last")
    case = Dialect("convir").case(recipe)
    assert_outputs(case, expected(case))
    assert_outputs(case, convir.compile(case.source, "native")(*case.inputs))
