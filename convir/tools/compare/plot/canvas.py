"""A picture of lines of text and grids of coloured cells, as SVG or as PNG."""

from __future__ import annotations

import struct
import zlib
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convir.tools.compare.plot import lettering

_DOT = 2
LETTER_WIDTH, LETTER_HEIGHT = _DOT * lettering.WIDTH, _DOT * lettering.HEIGHT
_INK = (30, 35, 45)
# Cells that are larger have lines between them.
_LINED = 5


class Text(NamedTuple):
    words: str
    left: int
    top: int
    is_upright: bool = False
    """It reads from the bottom to the top."""


class Cells(NamedTuple):
    colours: NDArray[np.uint8]
    """By row and column."""
    left: int
    top: int
    width: int
    height: int
    """Both are those of one cell."""

    @property
    def is_lined(self) -> bool:
        return min(self.width, self.height) > _LINED


class Picture(NamedTuple):
    title: str
    width: int
    height: int
    texts: list[Text]
    grids: list[Cells]


def png(picture: Picture) -> bytes:
    title, width, height, texts, grids = picture
    image = np.full((height, width, 3), 255, np.uint8)
    for grid in grids:
        cells = grid.colours.repeat(grid.height, 0).repeat(grid.width, 1)
        if grid.is_lined:
            cells[grid.height - 1 :: grid.height] = cells[:, grid.width - 1 :: grid.width] = 255
        image[grid.top :, grid.left :][: cells.shape[0], : cells.shape[1]] = cells
    for text in texts:
        dots = np.rot90(lettering.dots(text.words), text.is_upright).repeat(_DOT, 0).repeat(_DOT, 1)
        area = image[text.top :, text.left :][: dots.shape[0], : dots.shape[1]]
        area[dots[: area.shape[0], : area.shape[1]]] = _INK
    unfiltered_rows = np.pad(image.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)),
        (b"tEXt", b"Title\0" + title.encode("ascii", "replace")),
        (b"IDAT", zlib.compress(unfiltered_rows.tobytes())),
        (b"IEND", b""),
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def svg(picture: Picture) -> bytes:
    title, width, height, texts, grids = picture
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'shape-rendering="crispEdges" '
        f'font-family="monospace" font-size="19.9" fill="#{bytes(_INK).hex()}">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        *map(_svg_cells, grids),
        *map(_svg_text, texts),
    ]
    return "\n".join([*lines, "</svg>\n"]).encode()


def _svg_cells(grid: Cells) -> str:
    """The first cell's colour is drawn under all, and only the others on their own."""
    colours, left, top, width, height = grid
    rows, columns = colours.shape[:2]

    def fill(colour: NDArray[np.uint8]) -> str:
        return f'fill="#{colour.tobytes().hex()}"'

    if rows * columns == 1:
        return f'<rect x="{left}" y="{top}" width="{width}" height="{height}" {fill(colours)}/>'
    lines = [
        f'<g transform="translate({left} {top}) scale({width} {height})">',
        f'<rect width="{columns}" height="{rows}" {fill(colours[0, 0])}/>',
        *(
            f'<rect x="{column}" y="{row}" width="1" height="1" {fill(colours[row, column])}/>'
            for row, column in np.argwhere((colours != colours[0, 0]).any(2))
        ),
        "</g>",
    ]
    across = [f"M{left} {top + at * height}h{columns * width}" for at in range(1, rows)]
    down = [f"M{left + at * width} {top}v{rows * height}" for at in range(1, columns)]
    return "\n".join(
        lines + [f'<path d="{"".join(across + down)}" stroke="white"/>'] * grid.is_lined
    )


def _svg_text(text: Text) -> str:
    ascent = 7 * _DOT
    x, y, turn = text.left, text.top + ascent, ""
    if text.is_upright:
        x, y = text.left + ascent, text.top + LETTER_WIDTH * len(text.words)
        turn = f' transform="rotate(-90 {x} {y})"'
    return f'<text x="{x}" y="{y}"{turn}>{escape(text.words)}</text>'
