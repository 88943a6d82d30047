"""Which axis of a tensor holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

Size: TypeAlias = int | None
"""None is a size that is not known."""
Shape: TypeAlias = tuple[Size, ...]

_SPATIAL_LETTERS = "DHW"
_CHANNEL_LETTERS = frozenset("NCOIcoi")


class Layout:
    """One label for each axis of a tensor.

    Data has `N` and `C`, a filter `O` and `I`, and spatial axes are `"0"`, `"1"` and so on. A
    label that is missing counts as size 1. A lower-case label is the minor part of a split axis:
    `C` and `c` together hold `C * c` channels. `blocks` gives the minor part's size where the
    layout fixes it, as `NCHW4c` does.
    """

    __slots__ = ("axes", "blocks", "positions", "spatial")

    def __init__(self, axes: Iterable[str], blocks: Mapping[str, int] | None = None) -> None:
        self.axes = tuple(axes)
        self.blocks: Mapping[str, int] = dict(blocks or {})
        self.positions: Mapping[str, int] = {label: at for at, label in enumerate(self.axes)}
        count = sum(label not in _CHANNEL_LETTERS for label in self.axes)
        if len(self.positions) != len(self.axes):
            raise ValueError("it names an axis twice")
        if any(str(axis) not in self.positions for axis in range(count)):
            raise ValueError("it has an unknown axis, or skips a spatial one")
        if any(label.upper() not in self.positions for label in self.axes):
            raise ValueError("it splits an axis that it does not have")
        if any(width < 1 for width in self.blocks.values()):
            raise ValueError("its vector width is not positive")
        self.spatial = tuple(self.positions[str(axis)] for axis in range(count))
        """The position of each spatial axis."""

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(text: str) -> Layout:
        """Reads `NWC`, `OIDHW`, `NCHW4c`, `HWOo`, or for any rank `N,0,1,2,3,C`.

        Raises ValueError with the reason.
        """
        if "," in text:
            parts = [part.strip() for part in text.split(",") if part.strip()]
        else:
            parts = re.findall(r"[0-9]{1,9}[a-z]|.", text, re.DOTALL)
        letters = [letter for letter in _SPATIAL_LETTERS if letter in parts]
        if letters and not _SPATIAL_LETTERS.endswith("".join(letters)):
            raise ValueError("its spatial axes are not W, HW or DHW")
        axes: list[str] = []
        blocks: dict[str, int] = {}
        for part in parts:
            if blocked := re.fullmatch(r"([0-9]{1,9})([coi])", part):
                part = blocked[2]
                blocks[part] = int(blocked[1])
            axes.append(str(letters.index(part)) if part in letters else part)
        return Layout(axes, blocks)

    @staticmethod
    @lru_cache(maxsize=256)
    def parse_for(text: str, labels: str, spatial_rank: int | None = None) -> Layout:
        """A layout as users may write one: with both `labels` (`NC` or `OI`), and fixed widths."""
        layout = Layout.parse(text)
        present = {label for label in layout.axes if label.isupper()}
        if present != set(labels) or spatial_rank not in (None, len(layout.spatial)):
            example = Layout.channels_first(2 if spatial_rank is None else spatial_rank, labels)
            raise ValueError(f"it is no order of {example}")
        if any(label.islower() and label not in layout.blocks for label in layout.axes):
            raise ValueError("a vector axis needs its width, as in NCHW4c")
        return layout

    @staticmethod
    @lru_cache
    def channels_first(spatial_rank: int, labels: str = "NC") -> Layout:
        """`NC...`, or with other labels `OI...`."""
        return Layout((*labels, *map(str, range(spatial_rank))))

    @staticmethod
    @lru_cache
    def channels_last(spatial_rank: int) -> Layout:
        return Layout(("N", *map(str, range(spatial_rank)), "C"))

    @property
    def rank(self) -> int:
        return len(self.axes)

    def size(self, shape: Shape | None, label: str) -> Size:
        """How many of `N`, `C`, `O` or `I` a tensor holds, both parts of a split axis together."""
        major = self.positions.get(label)
        if major is None:
            return 1
        if shape is None:
            return None
        size = shape[major]
        minor_label = label.lower()
        minor = self.positions.get(minor_label)
        if minor is None or size is None:
            return size
        width = self.blocks.get(minor_label, shape[minor])
        return None if width is None else size * width

    def spatial_sizes(self, shape: Shape | None) -> Shape:
        if shape is None:
            return (None,) * len(self.spatial)
        return tuple([shape[at] for at in self.spatial])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and (self.axes, self.blocks) == (other.axes, other.blocks)

    def __hash__(self) -> int:
        return hash(self.axes)

    def __str__(self) -> str:
        """The text that `parse` reads."""
        parts = [f"{self.blocks.get(label, '')}{label}" for label in self.axes]
        if len(self.spatial) > len(_SPATIAL_LETTERS):
            return ",".join(parts)
        letters = _SPATIAL_LETTERS[len(_SPATIAL_LETTERS) - len(self.spatial) :]
        return "".join(letters[int(part)] if part.isdigit() else part for part in parts)

    def __repr__(self) -> str:
        return f"Layout.parse({str(self)!r})"


def axis_names(axis: int, spatial_rank: int) -> tuple[str, str, str]:
    """What people call a spatial axis, its low side and its high side."""
    if spatial_rank > len(_SPATIAL_LETTERS):
        return f"axis {axis}", "low", "high"
    names = (("depth", "front", "back"), ("height", "top", "bottom"), ("width", "left", "right"))
    return names[len(names) - spatial_rank + axis]


def agree(first: Shape, second: Shape) -> bool:
    """Whether the ranks, and all sizes that both know, are equal."""
    return first == second or (
        len(first) == len(second)
        and all(a is None or b is None or a == b for a, b in zip(first, second))
    )


def refined(declared: Shape, inferred: Shape) -> Shape:
    """The inferred sizes, and the declared ones where those are unknown."""
    if len(declared) != len(inferred):
        return inferred
    return tuple([own if size is None else size for own, size in zip(declared, inferred)])
