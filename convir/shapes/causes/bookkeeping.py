"""Causes in which no formula was misread: a type was copied, or "unknown" taken for a number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from convir.shapes.causes.variant import Variant
from convir.shapes.conv import Conv
from convir.shapes.layout import Shape, Size
from convir.shapes.rules import judge
from convir.shapes.structure import without_wrong_ranks

_COPIED = 4
"""Every slip that keeps the size gives the input's type too, and the usual ones come first."""
_LEAKED = 0
_LOWEST = -(1 << 31)
"""MLIR's own "unknown" is the lowest integer, and nobody means a number near that."""
_QUANTITIES = ("stride", "dilation", "input_dilation", "output_padding", "low", "high")


def type_copied(conv: Conv, operands: Mapping[str, Shape | None]) -> Iterator[Variant]:
    """`operands` are the shapes as the op declares them, by role."""
    judgement = judge(conv._replace(result=None, bias=None))
    if judgement.findings or not judge(conv._replace(bias=None)).findings:
        return
    for role, shape in operands.items():
        if shape is not None and shape == conv.result:
            right = conv._replace(result=judgement.inferred)
            story = f"the {conv.result_operand or 'result'} was given the {role}'s type"
            yield Variant("type-copied", _COPIED, story, right, writable=False)
            return


def unknown_size(conv: Conv) -> Iterator[Variant]:
    conv = without_wrong_ranks(conv, [])
    yield from filter(None, (_in_groups(conv), _in_windows(conv)))


def leak(what: str, conv: Conv, writable: bool = True) -> Variant:
    story = f'{what}, as when a -1 for "unknown" is taken for a size'
    return Variant("unknown-size", _LEAKED, story, conv, writable, is_sentence=True)


def _in_groups(conv: Conv) -> Variant | None:
    count, layout = conv.groups, conv.filter_layout
    if count is None or count >= 0 or layout is None:
        return None
    channels = conv.input_layout.size(conv.input, "C")
    share = layout.size(conv.filter, "I") if conv.direction == "forward" else None
    if count < -1 and -count == channels:
        what = f"{{groups}} is the {channels} input channels divided by -1"
    elif count == -1 or count <= _LOWEST or None in (channels, *(conv.filter or (None,))):
        what = "{groups} is negative"
    else:
        return None
    needed = channels // share if channels and share and channels % share == 0 else None
    return leak(what, conv._replace(groups=needed), writable=needed is not None)


def _in_windows(conv: Conv) -> Variant | None:
    sizes = conv.input_layout.spatial_sizes(conv.input)
    given, windows = list(conv.kernel or ()), list(conv.windows)
    stored = conv.filter_layout.spatial_sizes(conv.filter) if conv.filter_layout else None
    leaked: list[str] = []
    for axis, window in enumerate(conv.windows):
        is_unknown = sizes[axis] is None or (stored is not None and stored[axis] is None)
        if given and (given[axis] == -1 or _is_leaked(given[axis], is_unknown)):
            given[axis], is_unknown = stored[axis] if stored else None, True
            leaked.append("kernel")
        for name in _QUANTITIES:
            is_side = name in ("low", "high")
            if _is_leaked(getattr(window, name), is_unknown) and not (
                is_side and conv.negative_padding
            ):
                windows[axis] = windows[axis]._replace(**{name: None})
                leaked.append("padding" if is_side else name)
    if not leaked:
        return None
    cleared = conv._replace(kernel=tuple(given) or None, windows=tuple(windows))
    is_known = None not in given and set(leaked) == {"kernel"}
    return leak(f"{{{leaked[0]}}} has a negative number", cleared, writable=is_known)


def _is_leaked(number: Size, beside_unknown: bool) -> bool:
    return number is not None and (number <= _LOWEST or (number < 0 and beside_unknown))
