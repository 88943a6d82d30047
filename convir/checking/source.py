"""`convir.check`: checks a source of any kind."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, cast

from convir._errors import ConvirError
from convir.checking.module import Rules, check_module
from convir.diagnostics.records import UNREADABLE, Diagnostic, every_diagnostic, require_readable
from convir.diagnostics.report import Report, merged
from convir.frontends.common.reading import WindowReader
from convir.frontends.registry import OWN_PREFIX, find_syntax
from convir.readers.errors import EmptyError, MalformedError
from convir.readers.files import FilePath
from convir.readers.mlir.module import TextModule
from convir.readers.pass_log import Dump, names_values_between_dumps
from convir.readers.protocol import Module
from convir.readers.source import (
    Source,
    dump_folder,
    find_pasted,
    is_instance,
    open_source,
    read_program,
    read_text,
)
from convir.readers.text import Text

if TYPE_CHECKING:
    from convir.readers.live.module import LiveModule
    from convir.readers.pasted.snippets import Pasted

Ops: TypeAlias = "FilePath | Iterable[FilePath] | Mapping[str, WindowReader] | None"


def check(
    source: Source,
    *,
    strict: bool = False,
    allow: Iterable[str] = (),
    ops: Ops = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
) -> Report:
    """Checks every convolution and pool, and the ops around them.

    `source` is text that holds MLIR, the path of such a file, of a model or of a folder of dumps
    (as a `pathlib.Path`, since a string is text), an xDSL module or an `onnx.ModelProto`.
    With `strict`, the report is not `ok` if it has a warning, an unchecked op or no op at all.
    `allow` names diagnostic codes to turn off, and `ops` TOML files that describe your own ops.
    `input_shapes` gives sizes to inputs of the entry function, each named `input0` and so on or as
    the program names it. A name or a shape that does not fit raises ConvirError.

    Faults are in the report. Only a source that cannot be read raises, with ReadError.
    """
    rules = Rules(described_by(ops), allowed_codes(allow))
    if input_shapes is not None:
        from convir.checking.binding.inputs import valid_shapes

        rules = rules._replace(input_shapes=valid_shapes(input_shapes))
    if folder := dump_folder(source):
        report = _check_found(*folder, rules)
    else:
        report = check_read(open_source(source, find_syntax, "check"), rules)
    require_readable(report)
    return merged([report], strict, rules.allow)


def described_by(ops: Ops) -> Mapping[str, WindowReader] | None:
    """The frontends for the API's `ops` argument."""
    if ops is None or isinstance(ops, Mapping):
        return cast("Mapping[str, WindowReader] | None", ops)
    from convir.frontends.described import load_described

    return load_described([ops] if isinstance(ops, str | os.PathLike) else ops)


def allowed_codes(allow: Iterable[str]) -> frozenset[str]:
    """Each may be a list with commas. A misspelt code must not pass for one that never occurs."""
    entries = [allow] if isinstance(allow, str) else allow
    codes = frozenset(code.strip() for entry in entries for code in entry.split(","))
    if not codes:
        return codes
    from convir.diagnostics.catalog import CODES

    for code in sorted(codes - CODES.keys()):
        from difflib import get_close_matches

        close = get_close_matches(code, list(CODES), n=1)
        hint = f"did you mean '{close[0]}'?" if close else "`convir explain` lists them"
        raise ConvirError(f"'{code}' is not a diagnostic code; {hint}")
    return codes


def read_source(source: Source) -> Module:
    """The one program of a source, with every dialect known."""
    return read_program(open_source(source, find_syntax), find_syntax)


def check_read(opened: Text | Module, rules: Rules) -> Report:
    """For whatever `open_source` or `read_source` gave."""
    if isinstance(opened, Text):
        return check_text(opened, rules)
    if isinstance(opened, TextModule):
        return _check_text_module(opened, rules)
    if is_instance(opened, "convir.readers.live.module", "LiveModule"):
        from convir.checking.structure import check_live

        return check_live(cast("LiveModule", opened).root, rules)
    return check_module(opened, rules)


def check_text(text: Text, rules: Rules) -> Report:
    return check_any_text(text, rules)[0]


def check_any_text(text: Text, rules: Rules) -> tuple[Report, Pasted | None]:
    """Also gives the snippets, if the text is not plain IR or a plain pass log."""
    try:
        found = read_text(text, find_syntax)
        report = _check_found(text.name, found, rules)
    except MalformedError as error:
        return _check_parts(text, rules, error), None
    if not isinstance(found, TextModule | list):
        return report, found
    pasted = find_pasted(text) if _may_mislead(text, report) else None
    if pasted and any(
        one.is_abridged or (report.ok and (one.quoted_by or report.dumps))
        for one in pasted.snippets
    ):
        return _check_found(text.name, pasted, rules), pasted
    return report, None


def _may_mislead(text: Text, report: Report) -> bool:
    """A fault may come of dots for what is left out, and a log may have one outside its dumps."""
    if any(every_diagnostic(report)):
        marks = (b"...", "…".encode(), b"<<NULL", b"<<UNKNOWN", b"<snip")
        if any(text.data.find(mark, 0) >= 0 for mark in marks):
            return True
    return bool(report.dumps) and report.ok and names_values_between_dumps(text)


def _check_found(name: str, found: TextModule | list[Dump] | Pasted, rules: Rules) -> Report:
    if isinstance(found, TextModule):
        return _check_text_module(found, rules)
    if isinstance(found, list):
        from convir.checking.pass_log import check_log

        return check_log(name, found, rules)
    if rules.input_shapes and len(found.dumps) < 2:
        from convir.readers.pasted.program import sole_program

        return _check_text_module(TextModule(sole_program(found, find_syntax), find_syntax), rules)
    from convir.checking.pasted import check_pasted

    return check_pasted(found, rules, _check_text_module)


def _check_parts(text: Text, rules: Rules, error: MalformedError) -> Report:
    """In a file with `// -----` lines, a part that cannot be read need not hide the others."""
    parts = text.parts()
    if len(parts) == 1:
        raise error
    report = merged(_check_part(part, rules) for part in parts)
    unreadable = [found for found in report.diagnostics if found.code == UNREADABLE]
    report.diagnostics = [found for found in report.diagnostics if found.code != UNREADABLE]
    report.diagnostics += unreadable[:1]
    return report


def _check_part(part: Text, rules: Rules) -> Report:
    try:
        return _check_text_module(TextModule(part, find_syntax), rules)
    except MalformedError as error:
        return Report((), [Diagnostic.of_error(error, part.name)])
    except EmptyError:
        return Report()


def _check_text_module(module: TextModule, rules: Rules) -> Report:
    if not module.has_op(OWN_PREFIX) or module.outline.faults:
        return check_module(module, rules)
    from convir.checking.structure import check_own

    whole = check_own(module, rules)
    if not whole.diagnostics or len(parts := module.text.parts()) == 1:
        return whole
    # To xDSL a name that two parts define is a fault, and so is a call from one to another.
    apart = merged(_check_part(part, rules) for part in parts)
    is_readable = all(found.code != UNREADABLE for found in apart.diagnostics)
    return apart if is_readable and len(apart.diagnostics) < len(whole.diagnostics) else whole
