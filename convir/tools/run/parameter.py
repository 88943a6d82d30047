"""The type of an array that a program takes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from convir._errors import ShapeError
from convir._memory import Array
from convir.shapes.findings import show_shape
from convir.shapes.layout import Shape, agree


class Parameter(NamedTuple):
    """An array that a program takes."""

    shape: Shape | None
    """None if unranked. An unknown size is None."""
    dtype: np.dtype[Any]

    def conformed(self, given: object, name: str, code: str = "input-shape") -> Array:
        """The array, never a converted one. Raises ShapeError if it does not fit."""
        try:
            array = np.asarray(given)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ShapeError(f"{name} is not an array: {error}", code="element-type") from None
        if array.dtype == bool and self.dtype == np.uint8:  # `i1` is held as ui8.
            array = array.view(np.uint8)
        if array.dtype.name != self.dtype.name:
            message = f"{name} has the dtype {array.dtype}, but must have {self.dtype}"
            raise ShapeError(message, code="element-type")
        if self.shape is not None and not agree(self.shape, array.shape):
            needed = show_shape(self.shape)
            raise ShapeError(
                f"{name} has the shape {show_shape(array.shape)}, but must be {needed}", code=code
            )
        return array


def is_dynamic(parameters: Iterable[Parameter]) -> bool:
    return any(shape is None or None in shape for shape, _ in parameters)
