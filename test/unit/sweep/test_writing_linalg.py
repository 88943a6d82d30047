"""linalg's cases, against MLIR's verifier and runner."""

from functools import cache

from support.swept import assert_outputs, valid
from support.upstream_tools import MLIR_OPT, mlir_results, needs_mlir, refusals

import convir

pytestmark = needs_mlir


@cache
def cases():
    return convir.cases("linalg", 12, seed=3)


def test_mlir_refuses_just_the_invalid_cases():
    every = cases() + convir.cases("linalg", 6, only="invalid")
    for case, error in zip(every, refusals(MLIR_OPT, [case.source for case in every])):
        assert (error is None) == (case.recipe.flaw is None), (case.name, error)


def test_values_are_those_of_mlir_runner():
    some = valid(cases())[:4] + convir.cases("linalg", 1, only="ui8 valid padding")
    results = mlir_results([case.source for case in some], [case.inputs for case in some])
    for case, actual in zip(some, results):
        assert_outputs(case, actual)
