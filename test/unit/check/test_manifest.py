"""Every sample case gets its verdict, shape, count and cause."""

import pytest
from support.mlir_text import CASES, MANIFEST

import convir


@pytest.mark.parametrize("row", MANIFEST, ids=lambda row: row["file"])
def test_case(row):
    report = convir.check(CASES / row["file"])
    faulty = [op for op in report.ops if op.diagnostics]
    statuses = {op.status for op in report.ops}
    verdict = next((status for status in ("error", "warning") if status in statuses), "ok")
    assert (verdict, report.ok) == (row["verdict"], row["verdict"] != "error")
    assert report.ops
    assert verdict != "ok" or not report.diagnostics
    assert row.get("unranked") or "unchecked" not in statuses
    if "convs" in row:
        assert sum(op.kind == "conv" for op in report.ops) == row["convs"]
    if "inferred" in row:
        assert list((faulty or report.ops)[0].inferred) == row["inferred"]
    if "causes" in row:
        causes = [cause.id for found in faulty[0].diagnostics for cause in found.causes]
        assert causes[0] in row["causes"]
