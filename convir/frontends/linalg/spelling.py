"""How linalg's ops are written."""

from convir.frontends.common.spelling import Items, Notation, Setting, Spelling
from convir.readers.protocol import Op
from convir.shapes.conv import Conv


def _notation(op: Op, name: str) -> Notation:
    return Notation("dense")


def _formulas(op: Op, target: Conv) -> dict[str, Setting]:
    if op.name != "linalg.generic":
        return {}
    from convir.frontends.linalg.generic_windows import changed_maps

    maps = changed_maps(op, target)
    return {"indexing_maps": Items(tuple(maps.items()))} if maps else {}


SPELLING = Spelling(
    formulas=_formulas,
    notation=_notation,
    preparations=("linalg.broadcast", "linalg.fill", "linalg.transpose"),
)
