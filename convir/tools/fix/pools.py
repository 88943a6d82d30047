"""Keeps a pool global, whose kernel was the whole map."""

from __future__ import annotations

from math import prod

from convir.checking.edits import Change, edited, find_edit
from convir.frontends.common.examine import examine
from convir.frontends.common.reading import WindowReader
from convir.frontends.registry import window_of
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import Op, Opaque
from convir.shapes.conv import Conv
from convir.shapes.findings import show_shape
from convir.tools.fix.following import Count
from convir.tools.fix.patch import Refusal
from convir.tools.fix.plan import Plan

_LARGEST_USUAL_KERNEL = 3


def kept_global(plan: Plan, op: TextOp, reader: WindowReader) -> Op:
    """A convolution or pool with its new input, and with the kernel that it then gets."""
    changed = plan.changed(op)
    planned = changed.walk().on(op)
    verdict = changed.old.node and changed.old.node.verdict
    old = verdict and not changed.old.errors and verdict.reading.conv
    if reader.kind != "pool" or not old or not (new := reader.read(planned).conv):
        return planned
    whole = _whole_axes(old)
    sizes = new.input_layout.spatial_sizes(new.input)
    kernel = tuple(
        sizes[at] or size if at in whole else size for at, size in enumerate(old.kernel_sizes)
    )
    if kernel == old.kernel_sizes or new.kernel != old.kernel:
        return planned
    is_strided = any(window.stride != 1 for window in old.windows)
    if is_strided and max(size or 0 for size in old.kernel_sizes) <= _LARGEST_USUAL_KERNEL:
        if _has_a_like(plan, op, old):
            return planned
        raise Refusal(
            op,
            f"has the kernel {show_shape(old.kernel_sizes)}, which was its whole input, and "
            "nothing tells whether it is a global pool",
        )
    windows = tuple(
        window._replace(stride=size) if window.stride == was != 1 else window
        for window, was, size in zip(new.windows, old.kernel_sizes, kernel)
    )
    if "kernel" not in (
        name for field in reader.read(planned).fields for name in getattr(field, "quantities", ())
    ):
        plan.demand(op, 1, kernel, is_destination=False)  # As in linalg, by an operand's shape.
        planned = changed.walk({op.operands[1]: kernel}).on(op)
    target = new._replace(kernel=kernel, windows=windows)
    edit = find_edit(planned, reader, reader.read(planned), target, frozenset()) or ()
    planned = edited(planned, edit)
    if (conv := examine(planned, reader).reading.conv) is None or conv.kernel_sizes != kernel:
        raise Refusal(op, f"is a global pool, but cannot be given the kernel {show_shape(kernel)}")
    plan.changes[op] = [part for part in edit if isinstance(part, Change)]
    plan.notes[op] = f"gets the kernel {show_shape(kernel)}, since it pooled its whole input"
    methods = (own.body for own in op.attributes.values() if isinstance(own, Opaque))
    words = " ".join([op.name, *methods, *(inner.name for inner in op.body)]).lower()
    if "sum" in words or ".add" in words:
        plan.sums[op] = Count(*(prod(n or 0 for n in own) for own in (old.kernel_sizes, kernel)))
    return planned


def _whole_axes(pool: Conv) -> list[int]:
    """Those that one window spans. None, if it slides along another or pads."""
    pairs = list(zip(pool.kernel_sizes, pool.input_layout.spatial_sizes(pool.input)))
    is_plain = all(not (w.low or w.high) and w.dilation == 1 for w in pool.windows)
    if not is_plain or pool.padding.startswith("SAME") or pool.direction != "forward":
        return []
    if all(kernel == size for kernel, size in pairs):
        return list(range(len(pairs)))
    wide = [at for at, (kernel, _) in enumerate(pairs) if kernel != 1]
    return wide if all(pairs[at][0] == pairs[at][1] for at in wide) else []


def _has_a_like(plan: Plan, op: TextOp, pool: Conv) -> bool:
    """Another pool slides the same window, so this one spanned its input by chance."""
    for other in plan.module.walk():
        if other.name == op.name and (reader := window_of(other, plan.described)):
            conv = reader.read(other).conv
            is_alike = conv and (conv.kernel, conv.windows) == (pool.kernel, pool.windows)
            if conv and is_alike and not _whole_axes(conv):
                return True
    return False
