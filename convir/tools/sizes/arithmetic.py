"""What an op does with sizes besides adding and multiplying them: it divides, and it compares.

Between two runs, everything else is a polynomial in the input's size. So these two lists are all
that is needed to tell when an op's behaviour repeats.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import isfinite, prod
from typing import NamedTuple, cast

from convir.checking.binding.facts import Fact, holds_sizes
from convir.checking.binding.steps import Step
from convir.checking.walk import Outcome, Walk
from convir.frontends.common.layers import is_float
from convir.shapes.conv import Conv
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.folding import fold
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Slice, taken
from convir.shapes.ops.shaping import REST, Reshape, SizeOf, product
from convir.shapes.ops.terms import Term

_DIVISIONS = ("div", "floor_div", "ceil_div", "mod", "remainder")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge", "min", "max")
_OF_SIGNS = ("abs", "sign", "logical_not", "select")


class Arithmetic(NamedTuple):
    divisions: list[tuple[float, float]]
    """Each dividend with its divisor, where the quotient is rounded."""
    of_shapes: int
    """How many of those, from the start, are not of the numbers in a tensor."""
    differences: list[float]
    """Their signs decide what the op gives."""
    conv: Conv | None
    multiplies: bool
    """A size of its result may be a product of others."""
    held: Sequence[float]
    """Of an op with a fault: whatever it may have held against something else."""


def observe(outcome: Outcome, walk: Walk, step: Step) -> Arithmetic:
    node = outcome.node
    verdict = node and node.verdict
    conv = verdict.reading.conv if verdict else None
    divisions, differences = list(node.divisions if node else ()), list[float]()
    roots = [*outcome.terms, *([outcome.refused] if outcome.refused else [])]
    terms = [part for term in roots for part in term.walk() if part.rule is not None][::-1]
    divisions += _of_window(conv) if conv else ()
    divisions += [division for term in terms for division in _of_shapes(term)]
    of_shapes = len(divisions)
    for term in terms:
        if isinstance(term.rule, Elementwise) and holds_sizes(term.shape, term.element):
            _add_numbers(term, term.rule.function, walk, divisions, differences)
    multiplies = any(isinstance(term.rule, Reshape) for term in terms)
    held = (
        _held(outcome, step, terms, conv) if step.fault and step.fault.code != "assertion" else ()
    )
    return Arithmetic(divisions, of_shapes, differences, conv, multiplies, held)


def _of_window(conv: Conv) -> Iterator[tuple[int, int]]:
    """An adaptive pool gives what it is asked for, and a transposed op only multiplies."""
    layout = conv.input_layout
    if conv.input is None or len(conv.input) != layout.rank:
        return
    if conv.direction == "forward" and not conv.requested:
        for size, window in zip(layout.spatial_sizes(conv.input), conv.windows):
            if size is not None and window.stride and window.stride > 1:
                padded = (
                    size * (window.input_dilation or 1) + (window.low or 0) + (window.high or 0)
                )
                yield padded, window.stride
    if conv.group_source == "channels" and conv.filter and conv.filter_layout:
        channels, each = layout.size(conv.input, "C"), conv.filter_layout.size(conv.filter, "I")
        yield from [(channels, each)] if channels and each else []


def _of_shapes(term: Term) -> Iterator[tuple[int, int]]:
    rule, shape = term.rule, (term.inputs[0].shape if term.inputs else None) or ()
    if isinstance(rule, Slice):
        for size, cut in zip(shape, rule.cuts):
            if size is not None and cut is not None and abs(cut.step) > 1:
                cells = taken(size, cut)
                yield abs(cells.stop - cells.start), abs(cut.step)
    elif isinstance(rule, Resize) and rule.sizes is None:
        scales = zip(shape, rule.numerators, rule.denominators)
        yield from ((size * up, down) for size, up, down in scales if size is not None and down)
    elif isinstance(rule, Reshape) and REST in rule.sizes:
        carried = {
            size.axis % len(shape) for size in rule.sizes if isinstance(size, SizeOf) and shape
        }
        total = product(size for axis, size in enumerate(shape) if axis not in carried)
        part = product(size for size in rule.sizes if size != REST and not isinstance(size, SizeOf))
        yield from [(total, part)] if total is not None and part else []


def _add_numbers(
    term: Term,
    function: str,
    walk: Walk,
    divisions: list[tuple[float, float]],
    differences: list[float],
) -> None:
    takes_floats = is_float(term.inputs[0].element)
    is_test = function in _OF_SIGNS or (function == "convert" and term.element == "i1")
    rounds = takes_floats and (
        function in ("floor", "ceil") or (function == "convert" and not is_float(term.element))
    )
    divides = function in _DIVISIONS and not (takes_floats and function == "div")
    masks = function in ("and", "or", "xor") and term.element != "i1"
    if not (is_test or rounds or divides or masks or function in _COMPARISONS):
        return
    first, second, *_ = [fold(part, walk.numbers_of) or [None] for part in term.inputs] * 2
    for _, left, right in zip(range(max(len(first), len(second))), cycle(first), cycle(second)):
        if left is None or not isfinite(left):
            continue
        if is_test or rounds or divides:
            differences.append(left)  # Some round toward zero.
        if is_test:
            continue
        if rounds:
            divisions.append((left, 1))
        elif right is None or not isfinite(right):
            continue
        elif masks:
            mask, other = sorted((int(left), int(right)), key=abs)
            divisions.append((other, 1 << abs(mask).bit_length()))
        elif divides:
            divisions += [(left, right)] if right else []
        else:
            differences.append(left - right)


def _held(outcome: Outcome, step: Step, terms: Sequence[Term], conv: Conv | None) -> list[float]:
    node = outcome.node
    types = (*node.operand_types, *node.result_types) if node else ()
    shapes: list[Shape | None] = [own.shape for own in (*types, *terms)]
    shapes += [part.shape for term in terms for part in term.inputs]
    shapes += [cast("Shape | None", fact.numbers) for fact in _with_items(step.operands)]
    for rule in (term.rule for term in terms):
        if isinstance(rule, Reshape):
            shapes.append(tuple(size for size in rule.sizes if isinstance(size, int)))
    if node and node.verdict and conv:
        shapes += [node.verdict.inferred, conv.result]
        if conv.filter and conv.filter_layout and len(conv.filter) == conv.filter_layout.rank:
            shapes.append((conv.groups, conv.filter_layout.size(conv.filter, "I")))
    lists = [[size for size in shape if size is not None] for shape in shapes if shape]
    return [size for sizes in lists for size in (*sizes, abs(prod(sizes)))]


def _with_items(facts: Sequence[Fact]) -> Iterator[Fact]:
    return (one for fact in facts for one in (fact, *fact.items))
