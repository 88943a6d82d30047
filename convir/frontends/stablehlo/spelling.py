"""How StableHLO's and MHLO's ops are written."""

import re
from collections.abc import Sequence

from convir.frontends.common.spelling import Notation, Setting, Spelling, like_its_others
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import Op, Opaque, Span
from convir.shapes.conv import Conv

_LETTERS = {"N": "b", "C": "f", "O": "o", "I": "i"}


def _notation(op: Op, name: str) -> Notation:
    if name == "padding" or op.name.startswith("mhlo."):
        return Notation("dense", in_pairs=name == "padding")
    return like_its_others(op, name)


def dimension_numbers(conv: Conv) -> str:
    layouts = filter(None, (conv.input_layout, conv.filter_layout, conv.result_layout))
    lists = (", ".join(_LETTERS.get(label, label) for label in own.axes) for own in layouts)
    return "[{}]x[{}]->[{}]".format(*lists)


def _layouts(op: Op, own: Conv, target: Conv) -> dict[str, Setting]:
    old = op.attributes.get("dimension_numbers")
    if not (target.filter_layout and isinstance(old, Opaque)):
        return {}
    return {"dimension_numbers": old._replace(body=dimension_numbers(target))}


def _inline_edit(op: TextOp, name: str, numbers: Sequence[int]) -> tuple[Span, str] | None:
    """A slice's `[start:limit:stride, ...]`."""
    if name != "limit_indices" or op.attribute_span(name) or not (group := op.parts.clause("")):
        return None
    cuts = zip(op.module.text.string(*group).split(","), numbers)
    return group, ",".join(re.sub(r"(:\s*)\d+", rf"\g<1>{n}", cut, count=1) for cut, n in cuts)


SPELLING = Spelling(
    inline_edit=_inline_edit,
    notation=_notation,
    keywords={
        "window_strides": "stride",
        "padding": "pad",
        "lhs_dilation": "lhs_dilate",
        "rhs_dilation": "rhs_dilate",
    },
    layouts=_layouts,
)
