"""The terms of layers that several dialects have, each of which takes more than one rule."""

from collections.abc import Sequence

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, ranked
from convir.shapes.findings import RuleError
from convir.shapes.ops.arithmetic import Elementwise, Loops, Matmul
from convir.shapes.ops.axes import position
from convir.shapes.ops.shaping import Reshape, Transpose
from convir.shapes.ops.terms import Number, Term, scalar


def is_float(element: str | None) -> bool:
    return (element or "").startswith(("f", "bf"))


def cast(term: Term, element: str | None) -> Term:
    """As in C. With no element, the term stays."""
    is_needed = element not in (None, term.element)
    return term.then(Elementwise("convert"), element=element) if is_needed else term


def number_as(number: Number, element: str | None) -> Term:
    """An integer element takes it as a cast would."""
    if is_float(element):
        return scalar(number, element)
    return cast(scalar(number, "f64" if isinstance(number, float) else "i64"), element)


def scaled(term: Term, factor: float) -> Term:
    return term if factor == 1 else term.then(Elementwise("mul"), number_as(factor, term.element))


def swapped(term: Term, first: int, second: int) -> Term:
    """With these two axes exchanged."""
    order = list(range(len(ranked(term.shape))))
    first, second = position(first, len(order)), position(second, len(order))
    order[first], order[second] = second, first
    return term.then(Transpose(tuple(order)))


def on_axis(parameter: Term, axis: int, data: Term) -> Term:
    """A vector, shaped to broadcast along one axis of the data. Any other tensor stays."""
    if parameter.shape is None or len(parameter.shape) != 1 or not data.shape:
        return parameter
    after = len(data.shape) - 1 - position(axis, len(data.shape))
    return parameter.then(Reshape.unsqueezing(1, range(1, 1 + after))) if after else parameter


def per_channel(node: Node, axis: int, stop: int | None = None) -> Term:
    """The shape of an op whose tensors after the first have a value for each index of an axis."""
    data = node.input()
    parameters = node.tensors()[1:stop] if data.shape else ()  # A scalar stays one.
    return data.then(Elementwise(), *(on_axis(parameter, axis, data) for parameter in parameters))


def matmul(left: Term, right: Term) -> Term:
    """As NumPy's: a vector is a row on the left and a column on the right, and integers wrap."""
    is_row, is_column = (len(term.shape or ()) == 1 for term in (left, right))
    if is_row:
        left = left.then(Reshape.unsqueezing(1, [0]))
    if is_column:
        right = right.then(Reshape.unsqueezing(1, [1]))
    element = left.element
    is_widened = element in ("i8", "ui8", "i16", "ui16", "ui32")
    product = left.then(Matmul(), right, element="i32" if is_widened else None)
    if product.shape and (added := [-2] * is_row + [-1] * is_column):
        product = product.then(Reshape.squeezing(product.shape, added))
    return cast(product, element)


def summed_products(equation: str, terms: Sequence[Term]) -> Term:
    """An einsum. `...` stands for the last of the loops below 0."""
    given, arrow, result = equation.replace(" ", "").partition("->")
    parts = given.replace("...", ".").split(",")
    if len(parts) != len(terms):
        raise UnsupportedError("its equation needs a term for each operand")

    def loops(letters: str, spare: int) -> tuple[int, ...]:
        return tuple(n for c in letters for n in (range(-spare, 0) if c == "." else [ord(c)]))

    spares = [
        len(ranked(own.shape)) - len(part) + 1 if "." in part else 0
        for own, part in zip(terms, parts)
    ]
    if not arrow:
        result = "." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    inputs, output = (
        tuple(map(loops, parts, spares)),
        loops(result.replace("...", "."), max(spares)),
    )
    if len(set(output)) != len(output) or not set(output) <= {n for own in inputs for n in own}:
        raise UnsupportedError("its result has a letter twice, or one that no operand has")
    try:
        return terms[0].then(Loops(inputs, output), *terms[1:])
    except RuleError:
        raise UnsupportedError("convir needs one size for each of its letters") from None
