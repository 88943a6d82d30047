"""Checks a module that xDSL holds: its ops' rules, and that it is well formed."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from xdsl.ir import Operation

from convir.checking import signatures
from convir.checking.module import Rules, check_module, windowed
from convir.diagnostics.records import Diagnostic, every_diagnostic
from convir.diagnostics.report import Report
from convir.dialect.structure import Fault, is_own, structural_faults
from convir.dialect.text.parser import BeyondXdslError, Parsed, parse_module
from convir.frontends.registry import find_syntax
from convir.readers.live.module import LiveModule, LiveOp
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module, Op


def check_own(source: TextModule, rules: Rules) -> Report:
    """For a text with `convir` ops. Where xDSL cannot hold it, each op is still checked."""
    try:
        return check_parsed(parse_module(source, keeps_weights=False), rules)
    except (BeyondXdslError, RecursionError):
        return check_module(source, rules)


def check_parsed(parsed: Parsed, rules: Rules) -> Report:
    """The module must still be as it was parsed."""
    root, source, wrong_uses = parsed
    live = LiveModule(root, find_syntax, source)
    # Another dialect's op is judged from its text, exactly as in a file without convir ops. And
    # only the text has the type that a wrong use names.
    is_whole = all(map(is_own, source.op_names)) and not wrong_uses
    return _check(live if is_whole else source, live, wrong_uses, rules)


def check_live(root: Operation, rules: Rules, source: TextModule | None = None) -> Report:
    """`source` is the text that its ops came from, for the excerpts."""
    live = LiveModule(root, find_syntax, source)
    return _check(live, live, (), rules)


def _check(judged: Module, live: LiveModule, wrong_uses: Sequence[Fault], rules: Rules) -> Report:
    if "invalid-ir" in rules.allow:  # Users' scripts know a wrong type here by that code too.
        rules = rules._replace(allow={*rules.allow, signatures.CODE})
    report = check_module(judged, rules)
    # What else an op with a wrong use would report follows from a type that it does not mean.
    misled = {op for op, _ in wrong_uses}
    faults = [one for one in structural_faults(live.root) if one[0] not in misled]
    if faults or wrong_uses:
        every = check_module(judged, rules._replace(allow=())) if rules.allow else report
        told = {one.position for one in every_diagnostic(every) if one.code == signatures.CODE}
        faults = [one for one in faults if LiveOp(one[0], live).position not in told]
        faults += wrong_uses if every.ok else ()  # xDSL also compares encodings.
    if not faults:
        return report

    def identity(op: Op) -> Hashable:
        return op if judged is live else op.position[:2]

    entries = {identity(op): at for at, (op, _) in enumerate(windowed(judged, rules))}
    for op, finding in ((LiveOp(op, live), finding) for op, finding in faults):
        if finding.code in rules.allow:
            continue
        found = Diagnostic.of(finding, op.name, live.file, op.position)
        if (at := entries.get(identity(op))) is None:
            report.diagnostics.append(found)
        else:
            errors = (*report.ops[at].diagnostics, found)
            report.ops[at] = report.ops[at]._replace(
                status="error", reason=None, diagnostics=errors
            )
    report.diagnostics.sort(
        key=lambda found: (found.position.line or 0, found.position.column or 0)
    )
    return report
