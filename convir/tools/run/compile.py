"""The order of the passes, from a checked source to an engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.rewriter import InsertPoint, Rewriter

from convir._errors import ShapeError
from convir.checking.pass_context import PassContext
from convir.dialect.constants import Array, constant, dtype_of
from convir.dialect.elements import element_of, static_shape
from convir.dialect.functions import entry_function, require_room
from convir.dialect.xdsl_private import without_implicit_builder
from convir.passes.channels_last import ChannelsLastPass
from convir.passes.expand_softmax import ExpandSoftmaxPass
from convir.passes.floor_gates import FloorGatesPass
from convir.passes.fold_batch_norm import FoldBatchNormPass
from convir.passes.fold_constants import FoldConstantsPass
from convir.passes.fold_gate import FoldGatePass
from convir.passes.fold_moves import FoldMovesPass
from convir.passes.fold_pad import FoldPadPass
from convir.passes.fold_quantization import FoldQuantizationPass
from convir.passes.fuse_epilogue import FuseEpiloguePass
from convir.passes.lower_to_loops import LowerToLoopsPass
from convir.passes.matmul_as_conv import MatmulAsConvPass
from convir.passes.split_pools import SplitPoolsPass
from convir.shapes.findings import counted
from convir.tools.run.duration import native_seconds, with_duration
from convir.tools.run.kernel import ArraySpec, Executable, Kernel, run_once
from convir.tools.run.options import Engine, Options
from convir.tools.run.parameter import is_dynamic
from convir.tools.run.program import Program

__all__ = ["Kernel", "Options", "build", "kernel_of", "named_outputs"]


_FOLDING = (FoldQuantizationPass(), FoldConstantsPass(), FoldBatchNormPass())
PIPELINES: Mapping[Engine, tuple[ModulePass, ...]] = {
    "interpreter": (*_FOLDING, FuseEpiloguePass(), LowerToLoopsPass()),
    "native": (
        *_FOLDING,
        FoldPadPass(),
        FoldMovesPass(),
        ChannelsLastPass(),
        MatmulAsConvPass(),
        ExpandSoftmaxPass(),
        FuseEpiloguePass(),
    ),
}
_READS_IN_A_COMPILE = 10**8
"""A pool reads about so many values in the time that one more kernel takes to compile."""


def kernel_of(
    program: Program, options: Options, constants: Mapping[int, ArrayLike] | None = None
) -> Kernel:
    fixed = _fixed_arguments(program, {} if constants is None else constants)
    positions = [at for at in range(len(program.parameters)) if at not in fixed]
    parameters = [program.parameters[at] for at in positions]
    if is_dynamic(parameters):
        # A dynamic kernel compiles later, when the caller may have changed its arrays and files.
        fixed = {at: np.array(array) for at, array in fixed.items()}
        program.hold_weights()

    def specialise(shapes: Sequence[tuple[int, ...]]) -> Executable:
        every = dict(zip(positions, shapes)) | {at: array.shape for at, array in fixed.items()}
        built = specialised(program, options, [every[at] for at in sorted(every)], fixed)
        return with_duration(built, options)

    return Kernel(parameters, specialise)


def specialised(
    program: Program,
    options: Options,
    shapes: Sequence[Sequence[int]],
    fixed: Mapping[int, Array] | None = None,
) -> Executable:
    """`shapes` has those of the `fixed` arguments too."""
    imported = program.imported(shapes)
    with without_implicit_builder():
        _fix_arguments(entry_function(imported.module), fixed or {})
        return build(imported.module, options)._replace(notes=tuple(imported.notes))


def named_outputs(
    program: Program, inputs: Sequence[Array], options: Options
) -> tuple[dict[str, Array], Sequence[str]]:
    """Of a single run, and what had to be assumed."""
    return run_once(kernel_of(program, options), inputs)


def build(module: ModuleOp, options: Options) -> Executable:
    """Compiles a verified module whose sizes are all known, and changes it in doing so."""
    function = entry_function(module)
    require_room(function)
    signature = function.function_type
    inputs, outputs = (
        tuple(ArraySpec(static_shape(type_), dtype_of(element_of(type_))) for type_ in types)
        for types in (signature.inputs, signature.outputs)
    )
    PassPipeline(_passes(options)).apply(PassContext(verifies=False), module)
    if options.engine == "interpreter":
        from convir.interpreter.duration import interpreted_seconds
        from convir.interpreter.engine import InterpretedProgram

        run = InterpretedProgram(module)
        seconds = interpreted_seconds(entry_function(module))
    else:
        from convir.native.engine import compile_native

        run = compile_native(
            module,
            threads=options.threads,
            winograd=options.winograd,
            once=options.once,
            target=options.target,
            progress=options.progress,
            planned=options.planned,
        )
        seconds = native_seconds(run.cycles)
    return Executable(inputs, outputs, run, seconds)


def _passes(options: Options) -> tuple[ModulePass, ...]:
    *passes, last = PIPELINES[options.engine]
    if options.engine == "native":
        passes.append(SplitPoolsPass(_READS_IN_A_COMPILE if options.once else 0))
        passes += [FloorGatesPass(), FoldGatePass()] if options.winograd else []
    return (*passes, last)


def _fixed_arguments(program: Program, constants: Mapping[int, ArrayLike]) -> dict[int, Array]:
    if not hasattr(constants, "items"):
        message = "constants must map argument positions to arrays, as in {1: weights}"
        raise ShapeError(message, code="operand-count")
    parameters = program.parameters
    fixed: dict[int, Array] = {}
    for position, given in constants.items():
        if position not in range(len(parameters)):
            takes = counted(len(parameters), "argument")
            raise ShapeError(
                f"constants has the position {position!r}, but the program takes {takes}",
                code="operand-count",
            )
        fixed[int(position)] = parameters[int(position)].conformed(given, f"constant {position}")
    return fixed


def _fix_arguments(function: func.FuncOp, fixed: Mapping[int, Array]) -> None:
    block = function.body.block
    for argument, array in [(block.args[position], array) for position, array in fixed.items()]:
        op = constant(array)
        Rewriter.insert_op(op, InsertPoint.at_start(block))
        argument.replace_all_uses_with(op.result)
        block.erase_arg(argument)
    outputs = function.function_type.outputs.data
    function.function_type = FunctionType.from_lists(block.arg_types, outputs)
