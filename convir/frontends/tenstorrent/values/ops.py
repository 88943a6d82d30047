"""The convolutions and pools, and the ops that move or prepare tensors."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import Node
from convir.frontends.common.reading import Reading
from convir.frontends.common.values.context import Context, Failure, Packed, Result
from convir.frontends.common.values.functions import activated
from convir.frontends.common.values.pool_indices import max_pool_indices
from convir.frontends.common.values.quantized import (
    convolve_by_types,
    quantized,
    real_operand,
    refuse_quantized,
)
from convir.frontends.common.values.tensors import converted
from convir.frontends.common.values.uninitialized import uninitialized
from convir.frontends.common.values.windows import checked_conv, checked_reading, conv_of, pool
from convir.frontends.tenstorrent.common import GUESSED_BIAS, padding_mode
from convir.frontends.tenstorrent.general import pooling_method, read_pooling
from convir.frontends.tenstorrent.values.computing import as_result, by_types
from convir.frontends.tenstorrent.weights import PADDED
from convir.readers.attributes import dense
from convir.readers.live.attributes import shape_of
from convir.readers.protocol import Op, Opaque
from convir.shapes.conv import Conv
from convir.shapes.layout import agree

_Kind: TypeAlias = Literal["max", "avg", "sum"]
_METHODS: Mapping[str | None, _Kind] = {"Max": "max", "Average": "avg", "Sum": "sum"}
_CONFIGURED = ("ttnn.conv1d", "ttnn.conv2d", "ttnn.conv_transpose2d")
# `activation = "relu"`, or `activation = <op_type = relu>` with or without the attribute's name.
_ACTIVATION = re.compile(r'\bactivation\s*=\s*(?:"([^"]*)"|[^<>=,]*<[^<>]*?\bop_type\s*=\s*(\w+))?')

empty = uninitialized


def convolution(context: Context, op: Node) -> SSAValue:
    reading = checked_reading(op)
    if GUESSED_BIAS in reading.notes:
        context.note(GUESSED_BIAS)
    input_ = context.input(op)
    filter_, bias = (
        None if at is None else _unpacked(context, op, at) or context.input(op, at)
        for at in map(reading.operands.get, ("filter", "bias"))
    )
    assert filter_ is not None
    conv, stored = conv_of(reading), shape_of(filter_)
    if PADDED in reading.notes and len(stored) == 5:
        context.note(PADDED)
        input_ = build.slice(input_, [*[slice(None)] * 4, slice(stored[1])]).result
        reading = reading._replace(conv=conv._replace(input=shape_of(input_), filter=stored))
    elif conv.filter is not None and not agree(stored, conv.filter):
        raise UnsupportedError("its weight is packed for a device")
    if padding_mode(op) == "replicate":
        input_, reading = _with_replicated_edges(input_, reading)
    activation = _activation(op)
    if activation and op.result_type().quantization:
        raise UnsupportedError("convir cannot apply an activation to its quantised result")
    operands = [input_, filter_, *([bias] if bias else [])]
    return activated(convolve_by_types(context, op, reading, operands), activation)


def _activation(op: Op) -> str:
    config = op.attributes.get("conv2d_config") if op.name in _CONFIGURED else None
    if config is None:
        return ""
    if not isinstance(config, Opaque) or not config.name.startswith("ttnn"):
        raise UnsupportedError("its 'conv2d_config' is not defined, or is of another kind")
    found = _ACTIVATION.search(config.body)
    if found is None:
        return ""
    if found.lastindex is None:
        raise UnsupportedError("its activation is not defined, or is of an unknown form")
    return found[found.lastindex]


def _with_replicated_edges(input_: SSAValue, reading: Reading) -> tuple[SSAValue, Reading]:
    conv = conv_of(reading)
    low, high = [0] * conv.input_layout.rank, [0] * conv.input_layout.rank
    for at, window in zip(conv.input_layout.spatial, conv.windows):
        low[at], high[at] = window.low or 0, window.high or 0
    padded = build.pad(input_, low, high, mode="edge").result
    windows = tuple(window._replace(low=0, high=0) for window in conv.windows)
    return padded, reading._replace(conv=conv._replace(input=shape_of(padded), windows=windows))


def _pooled(context: Context, op: Node, kind: _Kind, conv: Conv, index: int = 0) -> SSAValue:
    given, declared = op.operand_types[index], op.result_type(index)
    is_alike = (given.quantization, given.element) == (declared.quantization, declared.element)
    if kind == "max" and is_alike:
        return pool(context, kind, conv, context.input(op, index))
    excludes = op.name.endswith(".avg_pool2d") and not op.flag("count_include_pad", default=True)
    reals = real_operand(context, op, index)
    pooled = pool(context, kind, conv, reals, count_padding=kind == "avg" and not excludes)
    return quantized(context, pooled, declared)


def pool2d(context: Context, op: Node) -> SSAValue:
    return _pooled(context, op, "max" if "max" in op.name else "avg", checked_conv(op))


def pool_with_indices(context: Context, op: Node) -> tuple[Result, ...]:
    conv, input_ = checked_conv(op), context.input(op)
    maxima = pool(context, "max", conv, input_)
    try:
        element = context.element(op.result_type(1))
        return maxima, max_pool_indices(context, conv, input_, maxima, element)
    except UnsupportedError as error:
        return maxima, error


def pooling(context: Context, op: Node) -> list[Result]:
    checked_reading(op)
    kind = _METHODS[pooling_method(op)]
    return [
        _pooled(context, op, kind, conv_of(read_pooling(op, index)), index)
        for index in range(len(op.results))
    ]


def device_quantization(context: Context, op: Node) -> SSAValue:
    """The device reads scales and zero points from operands, which must repeat the types'."""
    hows = [t.quantization for t in (op.operand_types[0], op.result_type()) if t.quantization]
    typed = [numbers for how in hows for numbers in (how.scales, how.zero_points)]
    for operand, numbers in zip(op.operands[1:], typed):
        data = dense(operand.constant)
        given = data.numbers() if data else None
        if given is None:
            context.note(f"'{op.name}' takes its scales and zero points from types, not operands")
        elif not _is_repeated(given, numbers):
            raise UnsupportedError("its operands and its types differ in a scale or a zero point")
    return by_types(context, op)


def _is_repeated(given: Sequence[float], typed: Sequence[float]) -> bool:
    """One number stands for any count of them."""
    fits = len(given) == len(typed) or 1 in (len(given), len(typed))
    return fits and np.allclose(given, typed, rtol=1e-6, atol=0)


def _unpacked(context: Context, op: Node, at: int = 0) -> SSAValue | None:
    """What this operand was prepared from, if it was."""
    bound = context.peek(op.operands[at])
    return bound.content if isinstance(bound, Failure) else None


def _packed(context: Context, op: Node, content: SSAValue) -> Packed:
    if "bfp_" in (op.result_type().element or ""):
        context.note("the rounding of weights to block floats is not modelled")
        return Packed(content)
    return Packed(converted(content, context.element(op.result_type())))


def prepare(context: Context, op: Node) -> Packed:
    refuse_quantized(op)
    usual = "IOHW" if "transpose" in op.name else "OIHW"
    if op.word("weights_format", default=usual) != usual:
        raise UnsupportedError(f"convir knows only \"{usual}\" in its 'weights_format'")
    if not op.flag("mirror_kernel", default=True):
        raise UnsupportedError("it does not mirror the kernel")
    return _packed(context, op, context.input(op))


def relayout(context: Context, op: Node) -> Result:
    """A move in memory, which may also change the element."""
    given, declared = op.operand_types[0], op.result_type()
    if content := _unpacked(context, op):
        return _packed(context, op, content)
    if given.quantization != declared.quantization:
        raise UnsupportedError("its operand and result are quantised differently")
    if given.element == declared.element:
        return context.binding(op.operands[0])
    if declared.quantization:
        raise UnsupportedError("it changes the storage of a quantised type")
    return as_result(context, op, context.input(op))


def copy(context: Context, op: Node) -> list[Result]:
    """It overwrites its second operand."""
    if op.operand_type(0).element != op.operand_type(1).element:
        raise UnsupportedError("its operands differ in their elements")
    context.bind(op.operands[1], context.binding(op.operands[0]))
    return []
