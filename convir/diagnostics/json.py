"""The report for programs. A key, once released, keeps its name and meaning."""

from __future__ import annotations

import json

from convir.diagnostics.records import Diagnostic, OpReport, Records
from convir.readers.protocol import Position

_VERSION = 1
_LAYER_KEYS = (
    "input",
    "filter",
    "layout",
    "filter_layout",
    "transposed",
    "kernel",
    "strides",
    "dilations",
    "input_dilations",
    "padding",
    "groups",
    "multiply_adds",
)


def render_json(report: Records) -> str:
    """With one op on each line, which reads well and lets the fast encoder do the work."""
    entries = {
        "version": str(_VERSION),
        "ops": _lines([_op(op, bool(report.dumps)) for op in report.ops]),
        "diagnostics": _lines(
            [
                _place(found.file, found.position)
                | _diagnostic(found)
                | {"blame": [blame._asdict() for blame in found.blame]}
                | _history(found)
                for found in report.diagnostics
            ]
        ),
        "summary": json.dumps(report.summary),
        "other_ops": json.dumps(report.other_ops),
    }
    if report.dumps:
        entries["dumps"] = str(report.dumps)
        entries["first_bad_pass"] = json.dumps(report.first_bad_pass)
    return inert("{" + ",\n ".join(f'"{key}": {value}' for key, value in entries.items()) + "}")


def inert(document: str) -> str:
    """The same JSON, without the `##[command]` that a CI runner would obey even in a string."""
    return document.replace("##", "#\\u0023")


def _lines(items: list[dict[str, object]]) -> str:
    return "[" + ",".join(f"\n  {json.dumps(item)}" for item in items) + "]"


def _place(file: str, position: Position) -> dict[str, object]:
    place: dict[str, object] = {"file": file, "line": position.line, "column": position.column}
    if position.node is not None:
        place["node"] = position.node
    if position.origin is not None:
        place["origin"] = position.origin
    return place


def _op(op: OpReport, in_log: bool) -> dict[str, object]:
    entry = _place(op.file, op.position) | {
        "op": op.op,
        "kind": op.kind,
        "status": op.status,
        "declared": op.declared,
        "inferred": op.inferred,
        **{key: getattr(op, key) for key in _LAYER_KEYS},
        "diagnostics": [_diagnostic(found) for found in op.diagnostics],
    }
    if op.reason is not None:
        entry["reason"] = op.reason
    if op.notes:
        entry["notes"] = op.notes
    if in_log:
        entry["first_bad_pass"] = op.first_bad_pass
    return entry


def _history(found: Diagnostic) -> dict[str, object]:
    return {"notes": found.notes, "first_bad_pass": found.first_bad_pass} if found.notes else {}


def _diagnostic(found: Diagnostic) -> dict[str, object]:
    return {
        "code": found.code,
        "severity": found.severity,
        "message": found.message,
        "details": found.details,
        "causes": [{"id": cause.id, "message": cause.message} for cause in found.causes],
    }
