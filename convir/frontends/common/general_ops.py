"""Ops that can compute anything. A convolution in one is read, or at least does not go unsaid.

A dialect lists its own in `GENERAL_OPS`, in its module `windows`.
"""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

from convir.frontends.common.reading import Kind, Reading, WindowReader
from convir.readers.protocol import Op

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


_CONVOLUTION = re.compile(
    r"(?:de|q|dw|depthwise|transposed?|group(?:ed)?|fused)?conv(?:olutions?|olve)?(?:nd|transpose)?"
)


_POOL = re.compile(r"(?:max|min|avg|average|sum|lp|q|un)?pool(?:ing)?(?:nd)?")


# Ops that only prepare or describe a convolution's operands, and pools of memory.
_BYSTANDERS = frozenset(
    {"prepare", "prepack", "unpack", "reorder", "config", "descriptor"}
    | {"alloc", "buffer", "constant", "memory", "thread"}
)


class GeneralOp(NamedTuple):
    find_window: Callable[[Op], WindowReader | None]
    """What reports the op, if it is a convolution or pool."""
    is_suspect: Callable[[bytes], bool] | None = None
    """Tells from the op's text, far more cheaply, whether it might be one."""


def custom_call(attribute: str, known: Mapping[str, WindowReader] = {}) -> GeneralOp:
    """For an op that names what it computes in this attribute."""

    def find_window(op: Op) -> WindowReader | None:
        target = op.attributes.get(attribute)
        if isinstance(target, str) and target in known:
            return known[target]
        kind = kind_by_name(target) if isinstance(target, str) else None
        return kind and unchecked(kind, f"it calls '{target}', which convir does not know")

    return GeneralOp(find_window)


def unchecked(kind: Kind, reason: str) -> WindowReader:
    def read(op: Op) -> Reading:
        return Reading(None, unchecked=reason)

    return WindowReader(kind, read)


def kind_by_name(mnemonic: str) -> Kind | None:
    words = [word.lower() for word in _WORDS.findall(mnemonic)]
    if _BYSTANDERS.intersection(words):
        return None
    if any(_CONVOLUTION.fullmatch(word) for word in words):
        return "conv"
    is_pool = any(_POOL.fullmatch(word) for word in words) or mnemonic == "select_and_scatter"
    return "pool" if is_pool or ("reduce", "window") in pairwise(words) else None
