"""Counts the alarms of `convir check` on the tests of other projects that those call valid.

Usage: python bench/false_alarms.py FOLDER... [--list] [--only DIALECT,...]

A case is a part of an .mlir file between `// -----` lines. It is left out if it expects an error,
if its file expects a tool to fail or is never run, or if convir cannot read it.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import convir

EXPECTS_ERROR = re.compile(r"expected-error|CHECK.*\berror\b", re.IGNORECASE)
EXPECTS_FAILURE = re.compile(r"RUN:.*\bnot\b|XFAIL|UNSUPPORTED: true")


def valid_cases(path):
    """Each after as many line breaks as give it its own line numbers."""
    text, line = path.read_text(errors="replace"), 0
    if "RUN" not in text or EXPECTS_FAILURE.search(text):
        return
    for part in re.split(r"^[ \t]*// -----[ \t]*$", text, flags=re.MULTILINE):
        if not EXPECTS_ERROR.search(part):
            yield "\n" * line + part
        line += part.count("\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="print each alarm")
    parser.add_argument("--only", help="only the files with an op of one of these dialects")
    arguments = parser.parse_args()
    wanted = re.compile(rf"\b({(arguments.only or '').replace(',', '|')})\.".encode())
    columns = ("cases", "unreadable", "ops checked", "ops unknown", "alarms", "cases with one")
    print(f"| Tree | {' | '.join(columns).capitalize()} |\n|---|{'--:|' * len(columns)}")
    for folder in arguments.folders:
        counts = Counter()
        for path in sorted(folder.rglob("*.mlir")) if folder.is_dir() else [folder]:
            for case in valid_cases(path) if wanted.search(path.read_bytes()) else ():
                errors = alarms(case, counts)
                for found in errors if arguments.list else ():
                    print(f"{path}:{found.position.line}: {found.message} [{found.code}]")
        print(f"| {folder.name} | {' | '.join(f'{counts[name]:,}' for name in columns)} |")


def alarms(case, counts):
    try:
        report = convir.check(case)
    except convir.ReadError:
        counts["unreadable"] += 1
        return []
    every = [*report.diagnostics, *(found for op in report.ops for found in op.diagnostics)]
    errors = [found for found in every if found.severity == "error"]
    unchecked = report.summary["unchecked"]
    counts["cases"] += 1
    counts["ops checked"] += report.other_ops["checked"] + len(report.ops) - unchecked
    counts["ops unknown"] += sum(report.other_ops["unknown"].values()) + unchecked
    counts["alarms"] += len(errors)
    counts["cases with one"] += bool(errors)
    return errors


if __name__ == "__main__":
    main()
