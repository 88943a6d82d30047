"""Decodes `.tflite` files into the ops of the `tfl` dialect."""

from __future__ import annotations

from convir.readers.text import Data

FROM_FILE = "tfl.from_flatbuffer"
"""An attribute of each function of such a file."""


def is_tflite(data: Data | bytearray | memoryview) -> bool:
    """The mark follows a small offset, whose last byte no text has."""
    return bytes(data[3:8]) == b"\0TFL3"
