"""Imports ttir's and ttnn's convolutions and pools, and the ops that usually stand next to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal

from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import build
from convir.dialect import network as net
from convir.dialect.elements import shape_of
from convir.frontends.reading import Reading
from convir.frontends.tenstorrent.general import pooling_method, read_pooling
from convir.importers.builtin import empty, identity
from convir.importers.context import Context, Importer, Outcome, known
from convir.importers.pool_indices import max_pool_indices
from convir.importers.quantized import convolve_by_types, quantized, real_operand
from convir.importers.settings import required_integer, required_integers
from convir.importers.tensors import activated, reshaped, transposed
from convir.importers.windows import checked_reading, conv_of, pool
from convir.readers.protocol import Op, Opaque
from convir.shapes.channels import agree
from convir.shapes.conv import Conv

_METHODS: Mapping[str | None, Literal["max", "avg", "sum"]] = {
    "Max": "max",
    "Average": "avg",
    "Sum": "sum",
}
# Both `activation = "relu"` and `activation = <op_type = relu>`.
_ACTIVATION = re.compile(r'\bactivation\s*=\s*(?:"|[^=,]*=\s*)?(\w*)')


def _convolution(context: Context, op: Op) -> SSAValue:
    reading = checked_reading(context, op)
    conv, stored = conv_of(reading), op.operand_types[1].shape
    if stored is not None and conv.filter is not None and not agree(stored, conv.filter):
        raise UnsupportedError("its weight is packed for a device")
    input_ = None
    if op.attributes.get("padding_mode") == "replicate":
        input_, reading = _with_replicated_edges(context.value(op.operands[0]), reading)
    config = op.attributes.get("conv2d_config")
    found = _ACTIVATION.search(config.body) if isinstance(config, Opaque) else None
    if found and found[1] and op.result_types[0].quantization:
        raise UnsupportedError("convir cannot apply an activation to its quantised result")
    return activated(convolve_by_types(context, op, reading, input_), found[1] if found else "")


def _with_replicated_edges(input_: SSAValue, reading: Reading) -> tuple[SSAValue, Reading]:
    conv = conv_of(reading)
    if conv.direction != "forward":
        raise UnsupportedError("a transposed op has no padding to replicate")
    low, high = [0] * conv.input_layout.rank, [0] * conv.input_layout.rank
    for at, window in zip(conv.input_layout.spatial, conv.windows):
        low[at], high[at] = window.low or 0, window.high or 0
    padded = net.pad(reshaped(input_, conv.input or ()), low, high, mode="edge").result
    windows = tuple(window._replace(low=0, high=0) for window in conv.windows)
    return padded, reading._replace(conv=conv._replace(input=shape_of(padded), windows=windows))


def _pooled(
    context: Context, op: Op, kind: Literal["max", "avg", "sum"], conv: Conv, index: int = 0
) -> SSAValue:
    given, declared = op.operand_types[index], op.result_types[index]
    if kind == "max" and (given.quantization, given.element) == (
        declared.quantization,
        declared.element,
    ):
        return pool(context, kind, conv, context.value(op.operands[index]))
    count_padding = kind == "avg" and bool(op.attributes.get("count_include_pad", True))
    values = real_operand(context, op, index)
    return quantized(
        context, pool(context, kind, conv, values, count_padding=count_padding), declared
    )


def _pool(context: Context, op: Op, kind: Literal["max", "avg"]) -> SSAValue:
    return _pooled(context, op, kind, conv_of(checked_reading(context, op)))


def _pool_with_indices(context: Context, op: Op) -> tuple[Outcome, ...]:
    conv = conv_of(checked_reading(context, op))
    input_ = context.value(op.operands[0])
    maxima = pool(context, "max", conv, input_)
    try:
        element = context.element(op.result_types[1])
        return maxima, max_pool_indices(context, conv, input_, maxima, element)
    except UnsupportedError as error:
        return maxima, error


def _pooling(context: Context, op: Op) -> list[Outcome]:
    checked_reading(context, op)
    kind = _METHODS[pooling_method(op)]
    return [
        _pooled(context, op, kind, conv_of(read_pooling(op, index)), index)
        for index in range(len(op.results))
    ]


def _elementwise(builder: Callable[..., Operation | SSAValue], count: int) -> Importer:
    """Any further operand is a destination."""

    def import_(context: Context, op: Op) -> SSAValue:
        result = builder(*(real_operand(context, op, index) for index in range(count)))
        return quantized(context, SSAValue.get(result), op.result_types[0])

    return import_


def _reshape(context: Context, op: Op) -> SSAValue:
    return reshaped(context.value(op.operands[0]), known(op.result_types[0].shape))


def _permute(context: Context, op: Op) -> Operation:
    order = required_integers(op, "permutation")
    return net.transpose(context.value(op.operands[0]), order)


def _transpose(context: Context, op: Op) -> SSAValue:
    value = context.value(op.operands[0])
    first, second = required_integer(op, "dim0"), required_integer(op, "dim1")
    order = list(range(len(shape_of(value))))
    order[first], order[second] = order[second], order[first]
    return transposed(value, order)


def _relayout(context: Context, op: Op) -> Outcome:
    """A move in memory, which may also change the float type."""
    given, declared = op.operand_types[0], op.result_types[0]
    if given.element == declared.element:
        return identity(context, op)
    element = context.element(declared)
    if not element.is_float:
        raise UnsupportedError("convir does not know how the device rounds to an integer")
    return build.cast(context.value(op.operands[0]), element)


_SHARED: Mapping[str, Importer] = {
    "conv1d": _convolution,
    "conv2d": _convolution,
    "conv3d": _convolution,
    "conv_transpose2d": _convolution,
    "max_pool2d": partial(_pool, kind="max"),
    "avg_pool2d": partial(_pool, kind="avg"),
    "global_avg_pool2d": partial(_pool, kind="avg"),
    "max_pool2d_with_indices": _pool_with_indices,
    "add": _elementwise(build.add, 2),
    "subtract": _elementwise(net.sub, 2),
    "multiply": _elementwise(build.mul, 2),
    "maximum": _elementwise(net.maximum, 2),
    "minimum": _elementwise(net.minimum, 2),
    **{
        name: _elementwise(partial(activated, name=name), 1)
        for name in ("relu", "relu6", "sigmoid", "silu", "tanh")
    },
    **{name: _elementwise(SSAValue.get, 1) for name in ("quantize", "dequantize", "requantize")},
    "empty": empty,
    "permute": _permute,
    "reshape": _reshape,
    "transpose": _transpose,
    "to_layout": _relayout,
    "typecast": _relayout,
}

IMPORTERS: Mapping[str, Importer] = {
    **{f"{dialect}.{name}": f for dialect in ("ttir", "ttnn") for name, f in _SHARED.items()},
    "ttir.convolution": _convolution,
    "ttir.pooling": _pooling,
    "ttnn.from_device": identity,
    "ttnn.to_device": identity,
    "ttnn.to_dtype": _relayout,
    "ttnn.to_memory_config": identity,
}
