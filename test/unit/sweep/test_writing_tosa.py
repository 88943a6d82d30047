"""TOSA's cases, against MLIR's verifier, its check of the profiles, and its runner."""

from support.swept import assert_outputs
from support.upstream_tools import MLIR_OPT, mlir_results, needs_mlir, reprinted

import convir

pytestmark = needs_mlir


def test_static_cases_keep_to_the_profiles():
    target = "--tosa-attach-target=profiles=pro_int,pro_fp extensions=int16,bf16 level=none"
    texts = [case.source for case in convir.cases("tosa", 20, seed=3, only="valid static")]
    printed = reprinted(MLIR_OPT, texts, target, "--tosa-validate=strict-op-spec-alignment")
    assert all("func.func @main" in text for text in printed)
    assert len(printed) == len(texts)


def test_values_are_those_of_mlir_runner():
    # MLIR lowers transposed ops and averages only on known heights and widths.
    # It makes invalid IR of a transposed op of i16, as docs/findings.md says.
    kinds = ("conv static", "transposed static element=f32,i8", "avg-pool static", "max-pool")
    kinds += ("conv i16 requantize dynamic=all",)
    cases = [convir.cases("tosa", 1, only=f"valid wide=no {kind}")[0] for kind in kinds]
    results = mlir_results([case.source for case in cases], [case.inputs for case in cases])
    for case, actual in zip(cases, results):
        assert_outputs(case, actual)
