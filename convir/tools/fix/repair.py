"""Makes a fix, checks it, and writes it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from convir._errors import Place, ReadError, ShapeError, UnsupportedError
from convir.checking.module import Rules
from convir.checking.source import check_any_text, check_text
from convir.checking.walk import Walk
from convir.diagnostics.records import Diagnostic, every_diagnostic, require_readable
from convir.diagnostics.report import Report
from convir.frontends.registry import find_syntax
from convir.readers.bytecode import Converted
from convir.readers.files import FilePath, load_bytes, load_file, write_atomically
from convir.readers.mlir.module import TextModule, TextOp
from convir.readers.pasted.program import sole_program
from convir.readers.protocol import place_of
from convir.readers.source import is_onnx_path, open_source
from convir.readers.text import Text
from convir.tools.fix.patch import Patch, Refusal
from convir.tools.fix.trust import trust_attributes, trust_shape

Trust: TypeAlias = Literal["attributes", "shape"]

_REPAIRS = {"attributes": trust_attributes, "shape": trust_shape}


class Fix(NamedTuple):
    patch: Patch
    """Empty if there is nothing to change."""
    notes: list[str]


def load(path: FilePath, rules: Rules, writes: bool = False) -> tuple[Text, Report]:
    """The text to fix, and its faults. Raises a ConvirError for any other kind of input."""
    text = None if is_onnx_path(path) else open_source(load_file(path), find_syntax)
    if not isinstance(text, Text):
        kind = "an ONNX" if text is None else "a TensorFlow Lite"
        reason = f"only MLIR text can be fixed, and this is {kind} model"
        raise UnsupportedError(reason, place=Place(str(path)))
    if writes and isinstance(text, Converted):
        reason = "will not write it: only plain IR is edited; convert this bytecode to text first"
        raise UnsupportedError(reason, place=Place(text.name))
    report, pasted = check_any_text(text, rules)
    if report.dumps:
        raise UnsupportedError(
            "this is a pass log; fix the pass or its input", place=Place(text.name)
        )
    require_readable(report)
    if pasted is not None:
        if writes:
            reason = (
                "will not write it: only plain IR is edited, and this IR is abridged or inside "
                "other text; put it in a file of its own, or leave out --write for a diff"
            )
            raise UnsupportedError(reason, place=Place(text.name))
        text = sole_program(pasted, find_syntax)
        report = check_text(text, rules)
    return text, report


def make_fix(text: Text, report: Report, trust: Trust, rules: Rules) -> Fix:
    """Raises ShapeError, which names the op, unless the whole file can be made right."""
    patch, notes = Patch(text), []
    if faulty := _faulty_ops(TextModule(text, find_syntax), report):
        try:
            notes = _REPAIRS[trust](faulty, rules, patch)
        except Refusal as refusal:
            reason = f"cannot fix: '{refusal.op.name}' {refusal.reason}"
            raise ShapeError(reason, place=place_of(text.name, refusal.op.position)) from None
    _require_right(text, patch, report, rules)
    return Fix(patch, notes)


def write(path: FilePath, fix: Fix) -> None:
    text = fix.patch.text
    if memoryview(load_bytes(path)) != _encoded(text):
        raise UnsupportedError(
            "cannot write it back byte for byte: it is gzipped, it has colour codes, no-break "
            "spaces, bare carriage returns or broken UTF-16, or it has changed meanwhile",
            place=Place(text.name),
        )
    write_atomically(path, text.encode(fix.patch.apply()))


def _encoded(text: Text) -> memoryview:
    return memoryview(text.data if text.encoding == "utf-8" else text.encode(text.data[:]))


def _faulty_ops(module: TextModule, report: Report) -> list[TextOp]:
    places = {found.position[:2] for found in every_diagnostic(report)}
    return [
        module.op(index)
        for index, start in enumerate(module.outline.name_starts)
        if module.text.line_and_column(start) in places
    ]


def _require_right(text: Text, patch: Patch, before: Report, rules: Rules) -> None:
    try:
        edited = Text(text.name, patch.apply())
        after = check_text(edited, rules) if patch else before
    except ReadError as error:
        reason = f"cannot fix: the result would not parse ({error.message})"
        raise ShapeError(reason, place=Place(text.name)) from None
    errors: list[Diagnostic] = [one for one in every_diagnostic(after) if one.severity == "error"]
    if errors:
        found = errors[0]
        reason = f"cannot fix: a fault would remain: {found.message} [{found.code}]"
        raise ShapeError(reason, place=found.place, code=found.code)
    if patch:
        _require_fitting(TextModule(text, find_syntax), TextModule(edited, find_syntax), rules)


def _require_fitting(before: TextModule, after: TextModule, rules: Rules) -> None:
    """Holds to its rule each op whose text has changed, or that takes a size from such a one.

    A check does that only for some ops.
    """

    def texts(module: TextModule) -> Iterator[int]:
        spans = zip(module.outline.starts, module.outline.limits)
        return (hash(module.text.data[start:end]) for start, end in spans)

    unchanged, walk = set(texts(before)), Walk(rules.described)
    given_sizes: set[int] = set()
    for index, text in enumerate(texts(after)):
        if text in unchanged and index not in given_sizes:
            continue
        op = after.op(index)
        for fault in walk.infer(op).errors:
            if fault.code not in rules.allow:
                reason = (
                    f"cannot fix: '{op.name}' would be wrong: it {fault.message} [{fault.code}]"
                )
                raise ShapeError(reason, place=place_of(after.file, op.position), code=fault.code)
        for value in op.results:
            if walk.numbers_of(value) is not None:
                given_sizes.update(user.index for user in value.users)
