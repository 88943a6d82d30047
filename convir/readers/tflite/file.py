"""Reads a `.tflite` file. Weights are neither copied nor decoded."""

from __future__ import annotations

import struct

from convir._errors import Place, ReadError
from convir.readers.graph import Model
from convir.readers.tflite import is_tflite


def read_tflite(data: memoryview, name: str) -> Model:
    """`name` is for messages."""
    if not is_tflite(data):
        reason = "this is no TensorFlow Lite model: it lacks the mark TFL3"
        raise ReadError(reason, place=Place(name))
    try:
        from convir.readers.tflite.decoding import Decoder
    except ImportError as error:
        raise ReadError(
            "reading .tflite needs the extra convir[tflite]; add it with: pip install tflite",
            place=Place(name),
        ) from error
    try:
        return Decoder(data, name).decode()
    except (struct.error, TypeError, ValueError) as error:
        # The schema's accessors verify nothing, and fail so where an offset leaves the file.
        reason = "this TensorFlow Lite model is damaged or cut off"
        raise ReadError(reason, place=Place(name)) from error
