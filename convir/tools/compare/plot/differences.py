"""Draws where values differ: a map of the pixels, a strip of the channels, and a legend.

A cell is grey if all its values are right, and from yellow to dark red as more of them differ.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from math import prod
from pathlib import PurePath
from textwrap import wrap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convir._errors import Place, ReadError
from convir.shapes.arithmetic import ceil_div
from convir.shapes.layout import Layout
from convir.tools.compare.difference import Mask, by_meaning
from convir.tools.compare.plot.canvas import (
    LETTER_HEIGHT,
    LETTER_WIDTH,
    Cells,
    Picture,
    Text,
    png,
    svg,
)

_MAP_WIDTH, _MAP_HEIGHT, _STRIP_HEIGHT = 768, 512, 28
_MOST_CELLS = 256
_MARGIN, _LEFT, _LINE, _TICK = 24, 150, 26, 6
_WIDTH = _LEFT + _MAP_WIDTH + 2 * _MARGIN
_TITLE_LINES = 4
_RIGHT = (228, 231, 235)
_FEW, _ALL = np.array([250, 190, 60]), np.array([160, 15, 30])
_LEGEND = {"none": 0, "a few": 1e-9, "25%": 0.25, "50%": 0.5, "75%": 0.75, "all": 1}


class _Panel(NamedTuple):
    shares: NDArray[np.float64]
    """For each cell, the share of its values that differ."""
    across: str
    down: str | None = None
    """What the axes are. A strip has only one."""


def plot_format(path: str) -> str:
    suffix = PurePath(path).suffix.lower()
    if suffix not in (".png", ".svg"):
        raise ReadError("a plot's name ends in .png or .svg", place=Place(path))
    return suffix


def draw(wrong: Mask, layout: Layout | None, title: str, suffix: str) -> bytes:
    room = (_WIDTH - 2 * _MARGIN) // LETTER_WIDTH
    lines = wrap(title, room, max_lines=_TITLE_LINES, placeholder="...")
    texts = [Text(line, _MARGIN, _MARGIN + at * _LINE) for at, line in enumerate(lines)]
    picture, top = Picture(title, _WIDTH, 0, texts, []), texts[-1].top + 2 * _LINE
    for panel in _panels(wrong, layout):
        top = _add_panel(picture, panel, top) + _LINE
    picture = picture._replace(height=_add_legend(picture, top) + _MARGIN)
    return svg(picture) if suffix == ".svg" else png(picture)


def _panels(wrong: Mask, layout: Layout | None) -> list[_Panel]:
    if not wrong.size:
        wrong, layout = np.zeros(1, np.bool_), None
    if layout is None or not layout.spatial:
        grid = wrong.reshape(-1, wrong.shape[-1] if wrong.ndim else 1).astype(np.float64)
        others = "axis 0" if wrong.ndim == 2 else "other axes"
        return [_Panel(grid, f"axis {max(wrong.ndim - 1, 0)}", others if len(grid) > 1 else None)]
    wrong = by_meaning(wrong, layout)
    grid = wrong.mean(axis=(0, 1)).reshape(prod(wrong.shape[2:-1]), -1)
    names = {3: ("position", None), 4: ("column", "row")}.get(wrong.ndim, ("column", "plane, row"))
    channels = wrong.mean(axis=(0, *range(2, wrong.ndim)))[None]
    return [_Panel(grid, *names), _Panel(channels, "channel")]


def _add_panel(picture: Picture, panel: _Panel, top: int) -> int:
    """Gives its bottom. Neighbours merge by their maximum, so that one wrong value shows."""
    shares = panel.shares
    merged = [ceil_div(size, _MOST_CELLS) for size in shares.shape]
    for axis, size in enumerate(shares.shape):
        shares = np.maximum.reduceat(shares, list(range(0, size, merged[axis])), axis=axis)
    rows, columns = shares.shape
    width, height = _MAP_WIDTH // max(columns, 8), _STRIP_HEIGHT
    if panel.down:
        width = min(width, max(_MAP_HEIGHT // max(rows, 8), 128 // columns))
        height = min(max(width, 128 // rows), _MAP_HEIGHT // rows)
    bottom = top + rows * height
    picture.grids.append(Cells(_colours(shares), _LEFT, top, width, height))
    ink = np.zeros((1, 1, 3), np.uint8)
    for label, at in _ticks(panel.shares.shape[1], width / merged[1], 6 * LETTER_WIDTH):
        picture.grids.append(Cells(ink, _LEFT + at, bottom, 1, _TICK))
        picture.texts.append(Text(label, _LEFT + at - _half(label), bottom + 2 * _TICK))
    left = _LEFT + columns * width // 2 - _half(panel.across)
    picture.texts.append(Text(panel.across, left, bottom + 2 * _TICK + _LINE))
    if panel.down:
        ticks = list(_ticks(panel.shares.shape[0], height / merged[0], 2 * LETTER_HEIGHT))
        for label, at in ticks:
            picture.grids.append(Cells(ink, _LEFT - _TICK, top + at, _TICK, 1))
            picture.texts.append(Text(label, _LEFT - 2 * (_TICK + _half(label)), top + at - 7))
        left = max(_LEFT - 2 * (_TICK + _half(ticks[-1][0])) - _LINE - _TICK, 0)
        picture.texts.append(Text(panel.down, left, (top + bottom) // 2 - _half(panel.down), True))
    return bottom + 2 * (_TICK + _LINE)


def _ticks(size: int, pixels: float, room: int) -> Iterator[tuple[str, int]]:
    """Round indices, at least `room` apart, each with the middle of its `pixels`."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * pixels >= room)
    return ((str(index), int((index + 0.5) * pixels)) for index in range(0, size, step))


def _add_legend(picture: Picture, top: int) -> int:
    picture.texts.append(Text("Share of a cell's values that differ:", _LEFT, top))
    left, top = _LEFT, top + _LINE + _TICK
    for label, share in _LEGEND.items():
        picture.grids.append(Cells(_colours(np.full((1, 1), share)), left, top - 4, 24, 24))
        picture.texts.append(Text(label, left + 32, top))
        left += 60 + 2 * _half(label)
    return top + LETTER_HEIGHT


def _half(text: str) -> int:
    return LETTER_WIDTH * len(text) // 2


def _colours(shares: NDArray[np.float64]) -> NDArray[np.uint8]:
    shares = shares[..., None]
    return np.where(shares > 0, _FEW + (_ALL - _FEW) * shares, _RIGHT).astype(np.uint8)
