"""Whole random networks, float and quantised, through every pass and between guard pages."""

import numpy as np
import pytest
from support.guarded import run_guarded
from support.random_graphs import FORMS, random_graph

from convir.native.planning import bands, concats
from convir.native.target import TARGETS
from convir.tools.run.compile import kernel_of
from convir.tools.run.options import Options
from convir.tools.run.program import Program

GRAPHS = [(form, "avx2", 0) for form in FORMS] + [("qdq", "avx512-vnni", 1)]
GRAPHS += [
    pytest.param(form, target, 2, marks=pytest.mark.slow)
    for form, target in zip(FORMS[1:] * 4, TARGETS)
]


@pytest.fixture(autouse=True)
def planned_like_large_ones(monkeypatch):
    monkeypatch.setattr(bands.Budget, "of", lambda *_: bands.Budget(0, 1 << 13, 1 << 20, 0))
    monkeypatch.setattr(concats, "_FEWEST_VALUES", 0)


def check(form, target, seed):
    """The engine's own run has the buffers share memory, which the guarded one does not."""
    model, x, expected = random_graph(form, seed * len(TARGETS) + list(TARGETS).index(target))
    plans = []
    options = Options(threads=2, winograd=True, target=target, planned=plans.append)
    if seed % 2:
        options = options._replace(winograd=False, once=True)  # As in `convir run`.
    compiled = kernel_of(Program.of(model), options)(x)
    assert len(np.unique(expected)) > 4
    for result in (compiled, run_guarded(*plans, [x], target)):
        if form == "f32":
            np.testing.assert_allclose(result, expected, 0, 1e-5 * np.abs(expected).max())
        else:
            np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(("form", "target", "seed"), GRAPHS)
def test_a_random_graph(form, target, seed):
    check(form, target, seed)


@pytest.mark.parametrize("seed", range(1, 5))
@pytest.mark.parametrize("form", FORMS)
def test_more_graphs_as_arm_code(form, arm, seed):
    check(form, arm, seed)
