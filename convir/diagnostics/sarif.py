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
from convir.diagnostics.records import Blame, Records
from convir.readers.protocol import Position


def render_sarif(report: Records) -> str:
    messages = messages_of(report)
    codes = sorted({message.code for message in messages})
    run = {
        "tool": {
            "driver": {"name": "convir", "version": VERSION, "rules": list(map(_rule, codes))}
        },
        "columnKind": "unicodeCodePoints",
        "results": [_result(message, codes.index(message.code), report) for message in messages],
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
        "shortDescription": _text(entry.title),
        "fullDescription": _text(entry.rule),
        "help": _text(entry.reason),
    }


def _text(text: str) -> dict[str, str]:
    """In SARIF's messages, `{0}` is a placeholder and `[text](target)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", r"\](")}


def _result(message: Message, rule: int, report: Records) -> dict[str, object]:
    text = "\n".join(map(printable, (message.headline, *message.lines)))
    result: dict[str, object] = {
        "ruleId": message.code,
        "ruleIndex": rule,
        "level": message.level,
        "message": _text(text),
        "locations": [_location(message.file, message.position, report)],
    }
    if message.blame:
        result["relatedLocations"] = [
            _location(message.file, blame, report)
            | {"id": rank, "message": _text(printable(blame.message))}
            for rank, blame in enumerate(message.blame, 1)
        ]
    return result


def _location(file: str, position: Position | Blame, report: Records) -> dict[str, object]:
    region = {"startLine": position.line or 1}  # Code scanning needs one even for a whole file.
    if position.line and position.column:
        place = file, position.line, position.column
        region["startColumn"] = report.character_columns.get(place, position.column)
    physical = {"artifactLocation": {"uri": _uri(file)}, "region": region}
    location: dict[str, object] = {"physicalLocation": physical}
    if position.node:
        location["logicalLocations"] = [{"name": position.node}]
    return location


def _uri(file: str) -> str:
    if os.path.isabs(file):
        return Path(file).as_uri()
    return quote(os.fsencode(Path(file).as_posix()))
