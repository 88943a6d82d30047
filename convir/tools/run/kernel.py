"""What `convir.compile` returns: it checks the arrays of each call before any engine sees them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from itertools import combinations
from threading import RLock
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy import may_share_memory, ndarray
from numpy.typing import ArrayLike

from convir._errors import ShapeError, UnsupportedError
from convir._memory import Array, aligned_empty
from convir.shapes.findings import counted
from convir.tools.run.npz import numbered
from convir.tools.run.parameter import Parameter

_MOST_SPECIALISATIONS = 64
# NumPy's flags, as one number, which is quicker to test than each by its name.
_READABLE = 0x0001 | 0x0100  # C-contiguous and aligned.
_WRITABLE = _READABLE | 0x0400
_NO_ROOM = "the run's buffers would not fit in memory"

_Shortcut: TypeAlias = Callable[[Sequence[Any], Any], bool]


class ArraySpec(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Executable(NamedTuple):
    """A program compiled for one set of shapes."""

    inputs: tuple[ArraySpec, ...]
    outputs: tuple[ArraySpec, ...]
    run: Callable[[Sequence[Array], Sequence[Array]], None]
    """Takes only C-contiguous, aligned arrays that fit, and outputs that overlap nothing."""
    seconds: float
    """How long a call takes, roughly."""
    notes: tuple[str, ...] = ()


class Kernel:
    """A compiled program. Several threads may call it at once."""

    def __init__(
        self,
        parameters: Sequence[Parameter],
        specialise: Callable[[Sequence[tuple[int, ...]]], Executable],
    ) -> None:
        self._parameters = parameters
        self._specialise: Callable[[Sequence[tuple[int, ...]]], Executable] | None = specialise
        self._executables: dict[tuple[tuple[int, ...], ...], Executable] = {}
        self._locks: dict[int, RLock] = {}
        """By process: a forked child would wait for ever for a thread that it does not have."""
        self._latest: Executable | None = None
        self._run_directly: _Shortcut = _decline
        shapes = [parameter.shape for parameter in parameters]
        if all(shape is not None and None not in shape for shape in shapes):
            self._executable_for(cast("tuple[tuple[int, ...], ...]", tuple(shapes)))
            self._specialise = None  # Frees the source, with its weights.

    @property
    def notes(self) -> tuple[str, ...]:
        """What had to be assumed, such as seeded values for elided weights, and how long a
        call takes if that is minutes."""
        return self._latest.notes if self._latest else ()

    def __call__(self, *inputs: ArrayLike, out: Array | Sequence[Array] | None = None) -> Any:
        """Gives the result, or a tuple of several. With `out`, fills that and returns it.

        Raises ShapeError if an array does not fit. The inputs are never changed. After
        KeyboardInterrupt `out` is partly written, and the kernel can be called again.
        """
        if out is not None and self._run_directly(inputs, out):
            return out
        arrays = cast("Sequence[Array]", inputs)
        executable = self._latest
        try:
            if executable is None or not _ready(arrays, executable.inputs, _READABLE):
                arrays = self._prepared(inputs)
                executable = self._executable_for(tuple([array.shape for array in arrays]))
            if out is None:
                outputs = [aligned_empty(*spec) for spec in executable.outputs]
                executable.run(arrays, outputs)
                return outputs[0] if len(outputs) == 1 else tuple(outputs)
            targets = tuple(out) if isinstance(out, (tuple, list)) else (cast("Array", out),)
            if _ready(targets, executable.outputs, _WRITABLE) and _apart(targets, arrays):
                executable.run(arrays, targets)
            else:
                _run_and_copy(executable, arrays, targets)
            return out
        except MemoryError:
            raise UnsupportedError(_NO_ROOM) from None

    def _prepared(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        if len(inputs) != len(self._parameters):
            takes = counted(len(self._parameters), "array")
            raise ShapeError(
                f"the kernel takes {takes}, but was given {len(inputs)}", code="operand-count"
            )
        arrays = [
            parameter.conformed(given, f"input {position}")
            for position, (parameter, given) in enumerate(zip(self._parameters, inputs))
        ]
        return [
            _plain(array, parameter.dtype) for array, parameter in zip(arrays, self._parameters)
        ]

    def _executable_for(self, shapes: tuple[tuple[int, ...], ...]) -> Executable:
        executable = self._executables.get(shapes)
        if executable is None:
            with self._locks.setdefault(os.getpid(), RLock()):
                executable = self._executables.get(shapes) or self._compiled(shapes)
        if executable is not self._latest:
            self._latest, self._run_directly = executable, _shortcut(executable)
        return executable

    def _compiled(self, shapes: tuple[tuple[int, ...], ...]) -> Executable:
        assert self._specialise is not None, "static parameters admit no other shapes"
        try:
            executable = self._executables[shapes] = self._specialise(shapes)
        except MemoryError:
            raise UnsupportedError("the program's constants would not fit in memory") from None
        if len(self._executables) > _MOST_SPECIALISATIONS:
            del self._executables[next(iter(self._executables))]
        return executable


def run_once(kernel: Kernel, inputs: Sequence[Array]) -> tuple[dict[str, Array], Sequence[str]]:
    """The outputs by name, and the notes."""
    outputs: Array | tuple[Array, ...] = kernel(*inputs)
    return numbered("output", outputs if isinstance(outputs, tuple) else (outputs,)), kernel.notes


def _decline(inputs: Sequence[Any], out: Any) -> bool:
    return False


def _shortcut(executable: Executable) -> _Shortcut:
    """Runs the usual call, with one `out` and arrays that fit as they are, or declines.

    It asks what `_ready` and `_apart` ask in half their time, which a layer of 15 µs notices.
    """
    if len(executable.outputs) != 1:
        return _decline
    (out_shape, out_dtype), run = executable.outputs[0], executable.run
    wanted = [(at, shape, dtype) for at, (shape, dtype) in enumerate(executable.inputs)]
    count = len(wanted)

    def run_directly(inputs: Sequence[Any], out: Any) -> bool:
        if type(out) is not ndarray or len(inputs) != count:
            return False
        if out.shape != out_shape or out.dtype is not out_dtype or not out.flags.carray:
            return False
        for at, shape, dtype in wanted:
            array = inputs[at]
            if type(array) is not ndarray or array.shape != shape or array.dtype is not dtype:
                return False
            if array.flags.num & _READABLE != _READABLE or may_share_memory(array, out):
                return False
        try:
            run(inputs, (out,))
        except MemoryError:
            raise UnsupportedError(_NO_ROOM) from None
        return True

    return run_directly


def _ready(arrays: Sequence[Array], specs: Sequence[ArraySpec], flags: int) -> bool:
    if len(arrays) != len(specs):
        return False
    for array, (shape, dtype) in zip(arrays, specs):
        if type(array) is not ndarray or array.shape != shape or array.dtype != dtype:
            return False
        if array.flags.num & flags != flags:
            return False
    return True


def _apart(targets: Sequence[Array], inputs: Sequence[Array]) -> bool:
    for target in targets:
        for array in inputs:
            if may_share_memory(target, array):
                return False
    return len(targets) == 1 or not any(may_share_memory(*two) for two in combinations(targets, 2))


def _plain(array: Array, dtype: np.dtype[Any]) -> Array:
    if array.dtype == dtype and array.flags.num & _READABLE == _READABLE:
        return array
    copy = aligned_empty(array.shape, dtype)
    copy[...] = array
    return copy


def _run_and_copy(
    executable: Executable, inputs: Sequence[Array], targets: Sequence[object]
) -> None:
    """For outputs that an engine cannot write directly."""
    if len(targets) != len(executable.outputs):
        gives = counted(len(executable.outputs), "result")
        raise ShapeError(
            f"the kernel gives {gives}, but out has {len(targets)}", code="operand-count"
        )
    checked: list[Array] = []
    for position, (target, spec) in enumerate(zip(targets, executable.outputs)):
        name = "out" if len(targets) == 1 else f"out[{position}]"
        if not isinstance(target, ndarray):
            raise ShapeError(
                f"{name} must be a NumPy array, not {type(target).__name__}", code="destination"
            )
        checked.append(Parameter(*spec).conformed(cast("Array", target), name, "destination"))
        if not checked[-1].flags.writeable:
            raise ShapeError(f"{name} is read-only", code="destination")
    if any(np.shares_memory(*two) for two in combinations(checked, 2)):
        raise ShapeError("the arrays of out overlap each other", code="destination")
    outputs = [aligned_empty(*spec) for spec in executable.outputs]
    executable.run(inputs, outputs)
    for array, output in zip(checked, outputs):
        array[...] = output
