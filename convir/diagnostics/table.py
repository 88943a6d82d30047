"""The network for people: a row for each convolution and pool, and totals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from convir.diagnostics.escaping import printable
from convir.diagnostics.records import OpReport, Records
from convir.shapes.findings import counted, show_shape, show_size
from convir.shapes.layout import Shape, agree, refined

_WORK = "multiply-adds"
_HEADINGS = ("at", "op", "layout", "input", "filter", "window", "result", _WORK, "status")
_WIDEST = 60
"""A longer cell moves the rest of its own row, and no other."""


def render_tables(report: Records) -> list[str]:
    """One for each file that has an op. Each ends with an empty line."""
    files = [list(ops) for _, ops in groupby(report.ops, lambda op: op.file)]
    tables = [
        "\n".join([printable(ops[0].file), *_aligned(ops), f"total: {_total(ops)}\n"])
        for ops in files
    ]
    return tables + [f"total of {len(files)} files: {_total(report.ops)}\n"] * (len(files) > 1)


def _aligned(ops: Sequence[OpReport]) -> Iterator[str]:
    rows = [_HEADINGS, *([printable(cell) for cell in _cells(op)] for op in ops)]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*rows)]
    for row in rows:
        yield "  ".join(
            cell.rjust(width) if heading == _WORK else cell.ljust(width)
            for heading, cell, width in zip(_HEADINGS, row, widths)
        ).rstrip()


def _cells(op: OpReport) -> tuple[str, ...]:
    return (
        op.node or (f"line {op.line}" if op.line else "-"),
        op.op,
        " ".join(filter(None, (op.layout, op.filter_layout))) or "?",
        _shape(op.input),
        "-" if op.kind == "pool" else _shape(op.filter),
        ", ".join(_window(op)) or "?",
        _result(op.declared, op.inferred),
        show_size(op.multiply_adds),
        op.status,
    )


def _window(op: OpReport) -> Iterator[str]:
    """The kernel, and whatever is not the default."""
    if op.conv is None:
        return
    yield _shape(op.kernel) + " transposed" * bool(op.transposed)
    for name, values, default in (
        ("stride", op.strides or (), 1),
        ("dilation", op.dilations or (), 1),
        ("input dilation", op.input_dilations or (), 1),
        ("output pad", tuple(window.output_padding for window in op.conv.windows), 0),
    ):
        if set(values) - {default}:
            yield f"{name} {show_shape(values if len(set(values)) > 1 else values[:1])}"
    sides = {side for pair in op.padding or () for side in pair}
    if None in sides and op.conv.padding != "EXPLICIT":
        yield f"pad {op.conv.padding}"
    elif len(sides) > 1:
        yield "pad " + " ".join("+".join(map(show_size, pair)) for pair in op.padding or ())
    elif sides - {0}:
        yield f"pad {show_size(sides.pop())}"
    if op.conv.rounding.startswith("ceil"):
        yield "ceil"
    if op.groups not in (1, None):
        yield f"{op.groups} groups"
    if op.conv.batch_groups != 1:
        yield f"{op.conv.batch_groups} batch groups"


def _result(declared: Shape | None, inferred: Shape | None) -> str:
    if declared is None or inferred is None:
        return _shape(inferred if declared is None else declared)
    if agree(declared, inferred):
        return _shape(refined(declared, inferred))
    return f"{_shape(declared)} (computes {_shape(inferred)})"


def _shape(shape: Shape | None) -> str:
    return "?" if shape is None else show_shape(shape) if shape else "()"


def _total(ops: Sequence[OpReport]) -> str:
    counts = [op.multiply_adds for op in ops]
    total, unknown = sum(filter(None, counts)), counts.count(None)
    text = counted(total, "multiply-add")
    for scale, word in ((10**12, "trillion"), (10**9, "billion"), (10**6, "million")):
        if total >= scale:
            text += f" ({total / scale:.2f} {word})"
            break
    if not unknown:
        return text
    left_out = f"{counted(unknown, 'convolution')} of unknown cost"
    return f"at least {text}, leaving out {left_out}" if total else f"not known, with {left_out}"
