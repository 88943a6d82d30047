"""`linalg.generic`, and the named ops that are one with given maps or a given body.

The body runs once, on whole tensors that broadcast. Only a loop whose turns depend on each other in
a way that `Body` cannot reduce at once is unrolled.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnboundSizes, UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import constant_array
from convir.dialect.elements import I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.control import run_body
from convir.frontends.common.values.elementwise import refuse_truth_values, zero_extended
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.lookups import ordered
from convir.frontends.common.values.tensors import reshaped, truncated
from convir.frontends.linalg.table import ELEMENTWISE, PRODUCTS, indexing_maps, output_count
from convir.frontends.linalg.values.body import COMBINERS, Body, comparison
from convir.frontends.linalg.values.cells import Access, counted, refuse_overwritten_input
from convir.frontends.linalg.values.named import PRODUCT_OPS, added, require_usual_body, written
from convir.frontends.linalg.values.reductions import contest, contracted, reduced
from convir.frontends.linalg.values.sliding import sliding
from convir.readers.affine import affine_expressions
from convir.readers.overlay import source_op
from convir.shapes.ops.axes import positions

_MOST_TURNS = 256
"""Each becomes ops of its own, which must be compiled."""

_PAYLOADS: Mapping[str, str] = {
    **{f"arith.{name}{kind}": name for name in ("add", "sub", "mul") for kind in "fi"},
    **{f"arith.{name}{kind}": name for name in ("max", "min") for kind in ("imumf", "si")},
    **{f"arith.{name}i": name for name in ("and", "or", "xor")},
    **{f"math.{name}": name for name in ELEMENTWISE},
    **{"arith.divf": "div", "arith.divsi": "div", "arith.negf": "negf", "arith.select": "select"},
    **{"math.absf": "abs", "math.absi": "abs", "math.log1p": "log1p", "math.expm1": "expm1"},
}
_CONVERSIONS = ("extf", "truncf", "extsi", "trunci", "sitofp", "fptosi", "index_cast")


def generic(context: Context, op: Node) -> Binding | list[Binding] | None:
    if op.verdict is not None:
        with suppress(UnsupportedError):  # What is no plain convolution or pool is still a nest.
            return sliding(context, op)
    return _nest(context, op, _accesses(op), output_count(op))


def map_(context: Context, op: Node) -> Binding | list[Binding] | None:
    accesses = [Access.along(range(op.rank(-1)))] * len(op.operands)
    if not op.has("payload"):
        return _nest(context, op, accesses, 1)
    name = op.word("payload")
    if name.removeprefix("arith.") in _CONVERSIONS:
        refuse_truth_values(op)
        return written(
            context, op, truncated(context.input(op), context.element(op.operand_type(-1)))
        )
    return _applied(context, op, _PAYLOADS[op.word("payload", _PAYLOADS)], accesses)


def reduce(context: Context, op: Node) -> Binding | list[Binding] | None:
    count, sizes = len(op.operands) // 2, known(op.shape())
    summed = positions(op.integers("dimensions"), len(sizes), "dimensions")
    kept = Access.along([loop for loop in range(len(sizes)) if loop not in summed])
    if not op.has("payload"):
        return _nest(context, op, [Access.along(range(len(sizes)))] * count + [kept] * count, count)
    op.require_operands((2,))
    name = op.word("payload", _PAYLOADS.keys() | COMBINERS.keys())
    kind = COMBINERS.get(name)
    if op.operand_type().element == "i1":
        kind = {"arith.ori": "max", "arith.andi": "min"}.get(name)
    if kind is None or name.endswith("ui") or name.startswith("arith.sub"):
        raise UnsupportedError(f"convir cannot reduce with {name!a} in this short form")
    start = context.input(op, 1)
    total = reshaped(reduced(kind, context.input(op), summed, sizes), op.shape(1))
    if kind == "sum":
        return written(context, op, added(start, total))
    return written(
        context, op, SSAValue.get(FUNCTIONS[kind.replace("product", "mul")](start, total))
    )


def elementwise(context: Context, op: Node) -> Binding | list[Binding] | None:
    """Generic syntax spells out the body."""
    is_mapped, rank = op.has("indexing_maps"), op.rank(-1)
    accesses = (
        _accesses(op)
        if is_mapped
        else [Access.along(range(rank) if op.rank(at) else ()) for at in range(len(op.operands))]
    )
    if op.body:
        return _nest(context, op, accesses, 1)
    name = op.name.removeprefix("linalg.")
    if name not in ELEMENTWISE:
        name = op.word("kind" if op.has("kind") else "fun").removesuffix("_signed")
        op.word("cast", ["cast_signed"], default="")
    return _applied(context, op, name, accesses)


def _applied(context: Context, op: Node, name: str, accesses: Sequence[Access]) -> Binding | None:
    function = ELEMENTWISE.get(name, name)
    if function not in FUNCTIONS:
        raise UnsupportedError(f"convir cannot compute {name[:40]!a}")
    if function not in ("select", "and", "or", "xor"):
        refuse_truth_values(op)
    is_binary = function in ("add", "sub", "mul", "div", "max", "min", "pow", "and", "or", "xor")
    op.require_operands((4 if function == "select" else 3 if is_binary else 2,))
    refuse_overwritten_input(context, op, accesses)
    loops, destination = _loops(op, accesses), context.input(op, -1)
    if not all(loops):
        return written(context, op, destination)
    values = [own.read(context.input(op, at), loops) for at, own in enumerate(accesses[:-1])]
    if function != "select":
        values = [truncated(value, element_of(destination)) for value in values]
    if _repeated(accesses[-1], op, -1, loops) or _summed(accesses[-1:], loops):
        raise UnsupportedError("it writes a cell more than once")
    result = SSAValue.get(FUNCTIONS[function](*values))
    return written(context, op, accesses[-1].write(result, destination, loops))


def contraction(context: Context, op: Node) -> Binding | None:
    """A product of two operands in the result's element. A quantised one has their zero points."""
    is_quantized = "quantized" in op.name
    op.require_operands((5 if is_quantized else 3,))
    is_unsigned = "unsigned" in op.word("cast", ["cast_signed", "cast_unsigned"], default="")
    refuse_truth_values(op)
    require_usual_body(op, PRODUCT_OPS + " subi" * is_quantized, is_unsigned)
    if op.has("indexing_maps"):
        accesses = _accesses(op)
    else:
        own = PRODUCTS[op.name]
        accesses = list(map(Access.along, (*own.inputs, *[()] * 2 * is_quantized, own.result)))
    refuse_overwritten_input(context, op, accesses)
    loops, destination = _loops(op, accesses), context.input(op, -1)
    if not all(loops):
        return written(context, op, destination)
    if not accesses[-1].covers(known(op.shape(-1)), loops):
        raise UnsupportedError("it writes only some cells of its destination")
    element, factors = element_of(destination), list[SSAValue]()
    is_plain = op.name in ("linalg.matmul", "linalg.batch_matmul") and not op.has("indexing_maps")
    for at in (0, 1):
        factor = context.input(op, at)
        factor = factor if is_plain else accesses[at].read(factor, loops)
        if is_unsigned and (element_of(factor).bits == 64 or element_of(factor).is_float):
            raise UnsupportedError("convir casts without a sign only from narrower integers")
        factor = truncated(zero_extended(factor) if is_unsigned else factor, element)
        if is_quantized:
            factor = build.sub(factor, truncated(context.input(op, 2 + at), element)).result
        factors.append(factor)
    if is_plain:
        total = truncated(build.matmul(factors[0], factors[1]).result, element)
    else:
        summed = _summed(accesses[-1:], loops)
        total = contracted(factors[0], factors[1], summed, list(map(len, loops)))
        total = accesses[-1].write(total, destination, _without(summed, loops))
    return written(context, op, added(destination, total))


def quantization(context: Context, op: Node) -> Binding | None:
    """IREE's, either way: of an input, a scale and perhaps a zero point, each by its map."""
    accesses, destination = _accesses(op), context.input(op, -1)
    refuse_truth_values(op)
    refuse_overwritten_input(context, op, accesses)
    loops, element = _loops(op, accesses), element_of(destination)
    if not all(loops) or _summed(accesses[-1:], loops) or _repeated(accesses[-1], op, -1, loops):
        raise UnsupportedError("it does not write each cell once")
    value, scale, *points = (
        own.read(context.input(op, at), loops) for at, own in enumerate(accesses[:-1])
    )
    points = [
        zero_extended(own, op.operand_type(2)) if op.has("zp_unsigned") else own for own in points
    ]
    if element.is_float:
        value = zero_extended(value, op.operand_type()) if op.has("input_unsigned") else value
        for point in points:
            value = build.sub(truncated(value, I64), truncated(point, I64)).result
        value = build.mul(truncated(value, element_of(scale)), scale).result
    else:
        value = build.round_even(build.div(truncated(value, element_of(scale)), scale)).result
        for point in points:
            value = build.add(value, truncated(point, element_of(scale))).result
        for function, bound in (("max_number", "quant_min"), ("min_number", "quant_max")):
            value = SSAValue.get(
                FUNCTIONS[function](value, build.scalar(op.integer(bound), value).results[0])
            )
        value = build.cast(value, I64).result
    return written(context, op, accesses[-1].write(truncated(value, element), destination, loops))


def arg_compare(context: Context, op: Node) -> list[Binding]:
    """IREE's argmax. Its body says whether its first argument takes the lead from the second."""
    op.require_operands((3,))
    steps, arguments = source_op(op).body, source_op(op).arguments
    is_plain = len(steps) == len(arguments) == 2 and list(steps[1].operands) == list(
        steps[0].results
    )
    found = comparison(steps[0], arguments[1]) if is_plain else None
    if found is None or found[1] != arguments[0] or not op.results:
        raise UnsupportedError("convir runs it only on tensors, and with one ordered comparison")
    sizes, axis = known(op.shape()), op.axis("dimension")
    kept = tuple(1 if at == axis else size for at, size in enumerate(sizes))
    term, (best, place) = (
        context.input(op),
        (reshaped(context.input(op, at), kept) for at in (1, 2)),
    )
    choose = contest(found[0], term, best, [axis], sizes)
    places = context.constant(counted(axis, list(map(range, sizes))), element_of(place))
    return [reshaped(own, op.shape(1)) for own in (choose(term, best), choose(places, place))]


def sort(context: Context, op: Node) -> list[SSAValue]:
    """Its body may also hold for equal values, which keep their order."""

    def leads(firsts: Sequence[SSAValue], seconds: Sequence[SSAValue]) -> SSAValue:
        return run_body(context, op, [own for pair in zip(firsts, seconds) for own in pair], 1)[0]

    inputs = [context.input(op, at) for at in range(len(op.results))]
    if len(set(map(context.shape, inputs))) != 1:
        raise UnsupportedError("convir sorts only tensors of one shape")
    axis = op.axis("dimension")
    return ordered(inputs, axis, context.shape(inputs[0])[axis], leads)[:-1]


def _nest(
    context: Context, op: Node, accesses: Sequence[Access], count: int
) -> Binding | list[Binding] | None:
    """The last `count` operands are the destinations."""
    first = len(accesses) - count
    if len(op.results) != sum(own.kind != "memref" for own in op.operand_types[first:]):
        raise UnsupportedError("it needs a result for each destination that is a tensor")
    refuse_overwritten_input(context, op, accesses, count)
    body, loops, outputs = Body(context, op, first, count), _loops(op, accesses), accesses[first:]
    summed = _summed(outputs, loops)
    is_at_once = body.reduces_at_once and all(own.loops.isdisjoint(summed) for own in outputs)
    unrolled = [] if is_at_once else list(summed)
    for at in range(first, len(accesses)) if all(loops) else ():
        while shared := _repeated(accesses[at], op, at, _without(unrolled, loops)):
            unrolled.append(min(shared, key=lambda loop: len(loops[loop])))
    unrolled.sort()
    if (turns := prod(len(loops[loop]) for loop in unrolled)) > _MOST_TURNS:
        raise UnsupportedError(
            f"its {turns} turns depend on each other in a way that convir must unroll, "
            f"and the limit for that is {_MOST_TURNS}"
        )
    summed = [loop for loop in summed if loop not in unrolled]
    values: dict[int, Binding] = {}

    def value(at: int) -> SSAValue:
        own = values[at] if at in values else context.input(op, at)
        return own if isinstance(own, SSAValue) else context.constant(own)

    for point in product(*(loops[loop] for loop in unrolled)) if all(loops) else ():
        fixed = {loop: range(turn, turn + 1) for loop, turn in zip(unrolled, point)}
        now = [fixed.get(loop, whole) for loop, whole in enumerate(loops)]
        for at, argument in enumerate(body.arguments):
            if argument in body.used:
                context.bind(argument, accesses[at].read(value(at), now))
        for at, result in enumerate(body.results(now, summed), first):
            array, shape = constant_array(result), known(op.shape(at))
            if array is not None and array.size == 1 and accesses[at].covers(shape, now):
                values[at] = np.broadcast_to(array.reshape(()), shape)  # A fill stays a constant.
            else:
                values[at] = accesses[at].write(result, value(at), _without(summed, now))
    results: list[Binding] = []
    for at in range(first, len(accesses)):
        content = values[at] if at in values else value(at)
        if op.operand_type(at).kind == "memref":
            context.bind(op.operands[at], content)
        else:
            results.append(content)
    return results


def _accesses(op: Node) -> list[Access]:
    maps, texts = indexing_maps(op), op.attributes["indexing_maps"]
    assert isinstance(texts, list), "its maps were read"
    return [Access(own.indices, affine_expressions(text)) for own, text in zip(maps, texts)]


def _loops(op: Node, accesses: Sequence[Access]) -> list[range]:
    """Each has the size of the axes that it alone indexes."""
    sizes: dict[int, int] = {}
    for at, access in enumerate(accesses):
        if (shape := op.input(at).shape) is None or None in shape:
            raise UnboundSizes
        if len(shape) != len(access.indices):
            raise UnsupportedError(f"operand {at} has not the rank of its map")
        for index, size in zip(access.indices, known(shape)):
            if index.loop is not None and sizes.setdefault(index.loop, size) != size:
                raise UnsupportedError(f"its operands differ in the size of loop {index.loop}")
    count = indexing_maps(op)[0].loop_count if op.has("indexing_maps") else len(sizes)
    if len(sizes) != count:
        raise UnsupportedError("no operand gives the size of one of its loops")
    return [range(sizes[loop]) for loop in range(count)]


def _summed(outputs: Sequence[Access], loops: Sequence[range]) -> list[int]:
    """The loops whose turns meet in one cell of a result, whatever `iterator_types` says."""
    moving = (loop for loop, own in enumerate(loops) if len(own) > 1)
    return [loop for loop in moving if any(loop not in own.loops for own in outputs)]


def _without(fixed: Sequence[int], loops: Sequence[range]) -> list[range]:
    return [own[:1] if loop in fixed else own for loop, own in enumerate(loops)]


def _repeated(access: Access, op: Node, at: int, loops: Sequence[range]) -> list[int]:
    """The loops of a destination whose turns meet in one cell, as in a scatter."""
    joint = [
        index.factors for index in access.indices if len(index.factors) > 1 or not index.is_linear
    ]
    shared = [loop for factors in joint for loop in factors if len(loops[loop]) > 1]
    if not shared:
        return []
    cells = access.cells(known(op.shape(at)), loops)
    count = prod(len(loops[loop]) for loop in access.loops)
    return shared if len(np.unique(cells)) < count else []
