"""How torch-mlir's ops are written."""

from collections.abc import Sequence

from convir.frontends.common.spelling import ConstantOps, Flag, Spelling
from convir.frontends.torch.windows import SIGNATURES

_LIST = "torch.prim.ListConstruct"
_SCALARS: dict[type, str] = {kind: f"torch.constant.{kind.__name__}" for kind in (bool, int, str)}
_FLAGS: dict[tuple[str, Flag], int] = {
    (name, operand): at
    for name, signature in SIGNATURES.items()
    for at, operand in enumerate(signature.operands)
    if operand in ("ceil_mode", "transposed")
}


def _list_text(items: Sequence[str], generic: bool) -> str:
    names, types = ", ".join(items), ", ".join(["!torch.int"] * len(items))
    call = f'"{_LIST}"({names})' if generic else f"{_LIST} {names}"
    return f"{call} : ({types}) -> !torch.list<int>"


def _scalar_text(scalar: int | str, generic: bool) -> str:
    kind = type(scalar)
    literal = f'"{scalar}"' if kind is str else str(scalar).lower()
    if not generic:
        return f"{_SCALARS[kind]} {literal}"
    typed = f"{literal} : i64" if kind is int else literal
    return f'"{_SCALARS[kind]}"() <{{value = {typed}}}> : () -> !torch.{kind.__name__}'


SPELLING = Spelling(
    flags={
        **_FLAGS,
        # A gradient op takes the gradient first.
        **{(f"{name}_backward", flag): at + 1 for (name, flag), at in _FLAGS.items()},
        ("torch.aten.convolution_backward_overrideable", "transposed"): 6,
    },
    constant_ops=ConstantOps(_LIST, _SCALARS, _list_text, _scalar_text),
    wrappers=(_LIST, "torch.derefine"),
    preparations=("torch.constant.none",),
)
