"""The arrays that the Python API is given, as if a device had dumped them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from convir._errors import ReadError
from convir._memory import BFLOAT16, Array, dtype_named
from convir.tools.run.dumps import Dump, list_dumps
from convir.tools.run.parameter import Parameter

Arrays: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike] | os.PathLike[str]


def dumps_of(arrays: Arrays, argument: str, stem: str) -> list[Dump]:
    """Those of a sequence are called `stem` with their number. Raises ReadError for no array."""
    if isinstance(arrays, str | os.PathLike):
        return list_dumps([os.fspath(arrays)])

    def dump(name: object, given: object, is_single: bool) -> Dump:
        if not isinstance(name, str):
            raise ReadError(f"the keys of {argument} must be names such as '{stem}0', not {name!r}")
        return Dump(name, argument, partial(_array, given, name), is_single=is_single)

    if isinstance(arrays, Mapping):
        return [dump(*pair, False) for pair in cast("Mapping[object, object]", arrays).items()]
    listed = cast("Sequence[object]", arrays if isinstance(arrays, Sequence) else [arrays])
    return [dump(f"{stem}{at}", given, True) for at, given in enumerate(listed)]


def _array(given: Any, name: str, _: Parameter) -> Array:
    try:
        if hasattr(given, "detach"):  # PyTorch gives NumPy no tensor with a gradient, and no bf16.
            given = given.detach().cpu()
            if str(given.dtype) == "torch.bfloat16":
                return np.asarray(given.float()).astype(dtype_named(BFLOAT16))
        return np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ReadError(f"{name[:60]!a} is not an array: {error}") from None
