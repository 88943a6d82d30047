"""The report as SARIF 2.1.0, for code scanning services and editors."""

from __future__ import annotations

import json
import os
from pathlib import Path
from urllib.parse import quote

from convir._version import VERSION
from convir.diagnostics.catalog import CODES
from convir.diagnostics.escaping import printable
from convir.diagnostics.json import inert
from convir.diagnostics.messages import Message, messages_of
from convir.diagnostics.report import Report


def render_sarif(report: Report) -> str:
    messages = messages_of(report)
    codes = sorted({message.code for message in messages})
    run = {
        "tool": {
            "driver": {"name": "convir", "version": VERSION, "rules": list(map(_rule, codes))}
        },
        "results": [_result(message, codes.index(message.code)) for message in messages],
        "properties": {"summary": report.summary},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return inert(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1))


def _rule(code: str) -> dict[str, object]:
    entry = CODES.get(code)
    if entry is None:
        return {"id": code}
    return {
        "id": code,
        "shortDescription": {"text": entry.title},
        "fullDescription": {"text": entry.rule},
        "help": {"text": entry.reason},
    }


def _result(message: Message, rule: int) -> dict[str, object]:
    position = message.position
    physical: dict[str, object] = {"artifactLocation": {"uri": _uri(message.file)}}
    if position.line is not None:
        physical["region"] = {"startLine": position.line, "startColumn": position.column}
    location: dict[str, object] = {"physicalLocation": physical}
    if position.node:
        location["logicalLocations"] = [{"name": position.node}]
    text = "\n".join(map(printable, (message.headline, *message.lines)))
    return {
        "ruleId": message.code,
        "ruleIndex": rule,
        "level": message.level,
        # In SARIF's messages, `[text](target)` is a link.
        "message": {"text": text.replace("](", r"\](")},
        "locations": [location],
    }


def _uri(file: str) -> str:
    if os.path.isabs(file):
        return Path(file).as_uri()
    return quote(os.fsencode(Path(file).as_posix()))
