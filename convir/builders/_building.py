"""What sets a public builder apart from the dialect's own."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeAlias, TypeVar

from xdsl.ir import Operation

from convir._errors import ShapeError
from convir.checking.module import diagnose
from convir.dialect.inserting import inserting_with
from convir.dialect.ops.base import InvalidOpError, TensorOp
from convir.frontends.registry import find_window
from convir.readers.live.module import LiveOp
from convir.readers.overlay import Overlay
from convir.shapes.findings import describe

Op: TypeAlias = TensorOp
"""To users, an xDSL `Operation` with a `result`."""

_Arguments = ParamSpec("_Arguments")
_Op = TypeVar("_Op", bound=Operation)


def public(builder: Callable[_Arguments, _Op]) -> Callable[_Arguments, _Op]:
    """The builder leaves no op behind when it fails, and its error has likely causes."""

    @wraps(builder)
    def build(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Op:
        made: list[Operation] = []
        try:
            with inserting_with(made.append):
                return builder(*args, **kwargs)
        except InvalidOpError as error:
            explained = _explained(error)
            erase_unused(made)
            raise explained from None
        except Exception:
            erase_unused(made)
            raise

    return build


def erase_unused(ops: list[Operation]) -> None:
    for op in reversed(ops):
        if all(result.first_use is None for result in op.results):
            if op.parent is not None:
                op.detach()
            op.erase()


def _explained(error: InvalidOpError) -> ShapeError:
    """The dialect knows an op's rules, and only the checker what is likely to have broken them."""
    faults = error.faults
    if reader := find_window(error.op.name):
        op = LiveOp(error.op)
        if not op.result_types[0].shape:  # None follows, and that is no further fault.
            op = Overlay({op.results[0]: (None,) * len(op.operand_types[0].shape or ())}).on(op)
        faults = [one for one in diagnose(op, reader).findings if one.severity == "error"] or faults
    text = "\n".join(describe(error.op.name, fault) for fault in faults)
    return ShapeError(text, code=faults[0].code)
