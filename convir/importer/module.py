"""Builds a fresh `convir` module from the entry function of a module of any dialect."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region, SSAValue

from convir._errors import ConvirError, ShapeError, UnboundSizes, UnsupportedError
from convir.checking.graph import infer
from convir.checking.inference import Rules
from convir.dialect.constants import Array
from convir.dialect.elements import tensor_type
from convir.dialect.inserting import inserting_with
from convir.frontends.common.reading import Described
from convir.frontends.common.values.arrays import element_named
from convir.frontends.common.values.context import Context, Failure
from convir.importer.ops import NO_IMPORTER, ImportedOp, Importing
from convir.importer.part import Chosen, Part
from convir.importer.survey import Surveying, refusal
from convir.readers.entry import find_entry, held_type, symbols_of
from convir.readers.protocol import DATA_KINDS, Module, Op, Type, Value, is_function, place_of
from convir.shapes.findings import counted, show_shape
from convir.shapes.layout import agree


class Imported(NamedTuple):
    module: ModuleOp
    inputs: tuple[str, ...]
    """The source names of the function's arguments."""
    steps: tuple[ImportedOp, ...]
    """In order, without dead ops and constants."""
    notes: tuple[str, ...]
    unfinished: Mapping[str, SSAValue]
    """By their source names, the tensors of which later ops write the rest. That has zeros."""
    uninitialized: Mapping[SSAValue, Array]
    """The values that have zeros for memory which nothing has written, with a mask of it."""
    folded: Mapping[str, Array]
    """By their source names, the tensors that ops computed from constants while importing."""
    inexact: Mapping[SSAValue, Array]
    """How far a right device's own version of a constant may be off."""


_WHOLE = Part()
SPARE = Type("tensor", (0,), "ui8")


def import_module(
    module: Module,
    described: Described | None = None,
    shapes: Sequence[Sequence[int]] | None = None,
    on_seeded: Callable[[Array], Array] = np.asarray,
    part: Part = _WHOLE,
    allow: Collection[str] = (),
    inferred: Mapping[Value, Type] | None = None,
) -> Imported:
    """`shapes` are those of the inputs, which bind the dynamic sizes. `inferred` has the types that
    a check of the module has found.

    Raises ShapeError or UnsupportedError for the first op that the results need and that cannot
    be imported, and UnboundSizes if only `shapes` are missing for that. An UnsupportedError also
    lists the other unsupported ops.
    """
    chosen = Chosen(module, part)
    entry, choice = chosen.entry, chosen.notes
    block, place = Block(), place_of(module.file, entry.position)
    inferred = inferred or _inferred(module, described)
    context = Importing(module.file, chosen, block, described, on_seeded, inferred, allow)
    inputs = _inputs(module, entry)
    _bind_inputs(module, chosen, context, block, shapes)
    try:
        with inserting_with(block.add_op):
            returned, written = _results(module, entry, context, block)
            if failure := context.first_failure(returned):
                raise failure
            if not returned:
                raise UnsupportedError(_NO_RESULT, place=place)
            outputs = [context.value(value) for value in returned]
            block.add_op(func.ReturnOp(*outputs))
    except Failure as failure:
        if failure.op is None or type(failure.error) is not UnsupportedError:
            raise failure.error from failure.error.__cause__
        found = _obstacles(module, chosen, described, shapes, allow)
        raise refusal({failure.op: failure.error} | found, entry) from None
    _erase_dead_ops(block)
    signature = (block.arg_types, [output.type for output in outputs])
    unwritten = {value: own for value, own in context.unwritten.items() if value.first_use}
    if unwritten:
        names = _listed(list(dict.fromkeys(own.name for own in unwritten.values())))
        context.note(f"using zeros for uninitialised memory that may reach a result ({names})")
    return Imported(
        ModuleOp([func.FuncOp("main", signature, Region(block))]),
        tuple(value.name for value in inputs),
        tuple(filter(None, map(_surviving, context.steps))),
        (
            *choice,
            *_written_note(() if chosen.cuts else written, returned),
            *_seeded_note(context.seeded),
            *context.notes,
        ),
        _unfinished(context),
        {value: own.cells for value, own in unwritten.items()},
        context.folded,
        context.inexact,
    )


_NO_RESULT = "the entry function has no result, so there is nothing to compute"


def require_supported(
    module: Module,
    described: Described | None,
    shapes: Sequence[Sequence[int]] | None,
    part: Part,
    allow: Collection[str],
) -> None:
    """Raises UnsupportedError if the results need ops that run with no sizes of the inputs.

    `shapes` are only a sample. So an op counts if it has no row and is in no branch, or if it is
    refused in the same words without them.
    """
    chosen = Chosen(module, part)
    found = _obstacles(module, chosen, described, shapes, allow)
    unbound = _obstacles(module, chosen, described, None, allow) if found and shapes else found
    sure = {
        op: error
        for op, error in found.items()
        if (error.message.endswith(NO_IMPORTER) and not _is_in_branch(op))
        or (shapes and op in unbound and unbound[op].message == error.message)
    }
    if sure:
        raise refusal(sure, chosen.entry)


def _is_in_branch(op: Op) -> bool:
    """A body with arguments runs whenever its op does."""
    parent = op.parent
    if parent is None or is_function(parent.name):
        return False
    return not parent.arguments or _is_in_branch(parent)


def _obstacles(
    module: Module,
    chosen: Chosen,
    described: Described | None,
    shapes: Sequence[Sequence[int]] | None,
    allow: Collection[str],
) -> dict[Op, ConvirError]:
    block, inferred = Block(), _inferred(module, described)
    context = Surveying(module.file, chosen, block, described, np.asarray, inferred, allow)
    with suppress(UnboundSizes):  # An unranked input stays a failure, which names no op.
        _bind_inputs(module, chosen, context, block, shapes)
    with inserting_with(block.add_op):
        return context.obstacles(_results(module, chosen.entry, context, block)[0])


def _inferred(module: Module, described: Described | None) -> dict[Value, Type]:
    return infer(module, Rules(described)).types if module.is_partly_typed else {}


def _results(
    module: Module, entry: Op, context: Importing, block: Block
) -> tuple[Sequence[Value], Sequence[Value]]:
    """And the arguments that are written: a function on memrefs gives its results that way."""
    returned = context.run_function(entry, "")
    written = [
        own for own, arg in zip(_inputs(module, entry), block.args) if context.peek(own) is not arg
    ]
    return returned or written, written


def entry_inputs(module: Module, function: str | None = None) -> dict[Value, Type]:
    """The arrays that the entry function takes, with their declared types."""
    entry = find_entry(module, symbols_of(module), function).function
    return _inputs(module, entry)


def _inputs(module: Module, function: Op) -> dict[Value, Type]:
    """A device or an absent operand is no input, but a handle that holds a tensor is."""
    types = {value: held_type(value, module) for value in function.arguments}
    return {value: own for value, own in types.items() if own and own.kind in DATA_KINDS}


def spare_inputs(module: Module, chosen: Chosen) -> set[Value]:
    """Those that a cut does not need, and for which no array can be made up. Each takes `SPARE`."""
    spare: set[Value] = set()
    for value, type_ in _inputs(module, chosen.entry).items() if chosen.cuts else ():
        try:
            element_named(type_.element)
        except UnsupportedError:
            spare.add(value)
    return spare and spare - chosen.needed()


def _bind_inputs(
    module: Module,
    chosen: Chosen,
    context: Context,
    block: Block,
    shapes: Sequence[Sequence[int]] | None,
) -> None:
    entry, spare = chosen.entry, spare_inputs(module, chosen)
    inputs = _inputs(module, entry)
    if shapes is not None and len(shapes) != len(inputs):
        message = f"the program takes {counted(len(inputs), 'input')}, not {len(shapes)}"
        raise ShapeError(message, code="operand-count")
    place = place_of(module.file, entry.position)
    for value in entry.arguments:
        error = UnsupportedError(f"the argument {value.name!a} is no tensor", place=place)
        context.bind(value, Failure(error, 0))
    for index, (value, type_) in enumerate(inputs.items()):
        if value in spare:
            block.insert_arg(tensor_type((0,), element_named(SPARE.element)), index)
            continue
        shape = () if type_.kind == "scalar" else type_.shape
        if shapes is not None:
            if shape is not None and not agree(shape, tuple(shapes[index])):
                given = show_shape(tuple(shapes[index]))
                message = f"input {index} is {given}, but must be {show_shape(shape)}"
                raise ShapeError(message, code="input-shape")
            shape = tuple(shapes[index])
        if shape is None:
            raise UnboundSizes(
                f"input {index} is unranked, so its shape must be given", place=place
            )
        try:
            element = element_named(type_.element)
        except UnsupportedError as error:
            raise UnsupportedError(f"cannot take input {index}: {error}", place=place) from None
        context.bind(value, block.insert_arg(tensor_type(shape, element), index))


def _erase_dead_ops(block: Block) -> None:
    for op in reversed(list(block.ops)):
        if op.results and all(result.first_use is None for result in op.results):
            block.erase_op(op)


def _surviving(step: ImportedOp) -> ImportedOp | None:
    ops = tuple(op for op in step.ops if op.parent is not None)
    results = {name: value for name, value in step.results.items() if value.first_use is not None}
    return step._replace(results=results, ops=ops) if results else None


def _unfinished(context: Importing) -> dict[str, SSAValue]:
    return {
        name: memory.content
        for step in context.steps
        for name, value in step.results.items()
        if (memory := context.unwritten.get(value)) and memory.content.first_use
    }


def _written_note(written: Sequence[Value], returned: Sequence[Value]) -> tuple[str, ...]:
    names = ", ".join(ascii(value.name[:60])[1:-1] for value in written if value not in returned)
    note = f"the outputs are what the function returns; what it writes to {names} is left out"
    return (note,) if names else ()


def _seeded_note(names: Sequence[str]) -> tuple[str, ...]:
    if not names:
        return ()
    return (f"using seeded values for {counted(len(names), 'elided constant')} ({_listed(names)})",)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
