"""Builds the convir ops that a term says."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnboundSizes, UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array, dtype_of
from convir.dialect.converting import as_dtype
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.arrays import element_named
from convir.frontends.common.values.context import Binding, Context, Result
from convir.frontends.common.values.elementwise import nonzero, padded, refuse_narrow_results
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.common.values.tensors import reshaped, transposed, truncated
from convir.readers.live.attributes import shape_of
from convir.readers.protocol import Value
from convir.shapes.ops.arithmetic import Destination, Elementwise, Matmul, Reduce
from convir.shapes.ops.axes import positions, result_shape
from convir.shapes.ops.folding import Numbers
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import FAR, Concat, Gather, Pad, Slice
from convir.shapes.ops.shaping import REST, Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Literal, Term


def plain(context: Context, op: Node) -> list[Result]:
    """The values of a row that names no function. An op on buffers writes its destination."""
    if any(_computes(part) for term in op.terms for part in term.walk()):
        refuse_narrow_results(op)
    results: list[Result] = []
    for at, term in enumerate(op.terms):
        if op.results and op.result_type(at).kind == "memref" and (source := _passed(term)):
            results.append(context.pass_on(op.results[at], source))
        elif op.results:
            results.append(binding_of(context, term))
        elif isinstance(term.rule, Destination) and op.operand_type(-1).kind == "memref":
            target, is_copy = cast(Value, term.inputs[1].operand), bool(_passed(term.inputs[0]))
            context.refuse_overlap(target, op.operands[0], in_place=is_copy)
            context.bind(target, binding_of(context, term))
    return results


def _passed(term: Term) -> Value | None:
    """The operand, if the term is no more than that."""
    if term.operand is None and isinstance(term.rule, Elementwise) and not _computes(term):
        return _passed(term.inputs[0])
    return cast(Value | None, term.operand)


def plain_unquantized(context: Context, op: Node) -> list[Result]:
    refuse_quantized(op)
    return plain(context, op)


def value_of(context: Context, term: Term) -> SSAValue:
    if term.operand is not None:
        return context.value(cast(Value, term.operand))
    binding = binding_of(context, term)
    return binding if isinstance(binding, SSAValue) else context.constant(binding)


def binding_of(context: Context, term: Term) -> Binding:
    """What only passes a constant on stays an array."""
    rule, inputs = term.rule, term.inputs
    if term.operand is not None:
        return context.binding(cast(Value, term.operand))
    if isinstance(rule, Literal):
        return array_of(rule.numbers, term)
    if isinstance(rule, Destination) or (isinstance(rule, Elementwise) and not _computes(term)):
        return binding_of(context, inputs[0])
    if isinstance(rule, Broadcast) and isinstance(inputs[0].rule, Literal) and not inputs[0].shape:
        return np.broadcast_to(array_of(inputs[0].rule.numbers, inputs[0]), known(term.shape))
    return SSAValue.get(built(context, term, [value_of(context, part) for part in inputs]))


def array_of(numbers: Numbers, term: Term) -> Array:
    if None in numbers:
        raise UnboundSizes
    dtype = np.uint64 if term.element == "ui64" else dtype_of(element_named(term.element))
    return as_dtype(numbers, dtype).reshape(known(term.shape))


def _computes(term: Term) -> bool:
    return isinstance(term.rule, Elementwise) and term.rule.function != "identity"


def built(context: Context, term: Term, values: Sequence[SSAValue]) -> Operand:
    match term.rule:
        case Elementwise("convert"):
            is_truth = term.element == "i1"
            return (
                nonzero(values[0])
                if is_truth
                else truncated(values[0], element_named(term.element))
            )
        case Elementwise(function, parameters) if function in FUNCTIONS:
            return FUNCTIONS[function](*values, *parameters)
        case Reduce("argmax", (axis,), keep_axes):
            found = truncated(build.argmax(values[0], axis).result, element_named(term.element))
            rank = len(shape_of(values[0]))
            return _reshaped(found, Reshape.unsqueezing(rank - 1, [axis])) if keep_axes else found
        case Reduce(function, axes, keep_axes):
            return build.reduce(function, values[0], axes, keep_axes) if axes else values[0]
        case Matmul():
            return build.matmul(values[0], values[1])
        case Reshape() as rule:
            return _reshaped(values[0], rule)
        case Transpose(permutation):
            return transposed(values[0], permutation)
        case Broadcast() as rule:
            return _broadcast(values[0], rule)
        case Pad(low, high, mode, value, interior):
            if len(values) > 1:
                return padded(context, values[0], values[1], known(low), known(high), interior)
            return build.pad(values[0], known(low), known(high), mode, value, interior)
        case Slice(cuts):
            if None in cuts:
                raise UnboundSizes
            return build.slice(values[0], [_as_slice(cut) for cut in cuts if cut is not None])
        case Concat(axis):
            return build.concat(values, axis) if len(values) > 1 else values[0]
        case Gather(axis):
            return build.gather(values[0], values[1], axis)
        case Resize() as rule:
            return build.resize(values[0], rule)
        case None:
            raise UnboundSizes
        case _:
            raise UnsupportedError("convir computes it only on small constants")


def _reshaped(value: SSAValue, rule: Reshape) -> Operand:
    shape = result_shape(rule, shape_of(value))
    if None not in shape:
        return reshaped(value, shape)
    sizes = [entry if size is None else size for entry, size in zip(rule.sizes, shape)]
    if sum(size in (None, REST) for size in sizes) > 1:
        raise UnboundSizes
    return build.reshape(value, sizes)


def _broadcast(value: SSAValue, rule: Broadcast) -> Operand:
    if rule.places is not None:
        places = positions(rule.places, len(rule.sizes))
        value = transposed(value, sorted(range(len(places)), key=places.__getitem__))
        new = [axis for axis in range(len(rule.sizes)) if axis not in places]
        value = SSAValue.get(_reshaped(value, Reshape.unsqueezing(len(places), new)))
    return build.broadcast(value, known(rule.sizes))


def _as_slice(cut: range) -> slice:
    return slice(
        cut.start, None if abs(cut.stop) == FAR and cut.stop * cut.step > 0 else cut.stop, cut.step
    )
