"""The terms of the ops that compute with sizes: comparisons, affine maps and the shape dialect."""

from collections.abc import Sequence
from functools import reduce

from convir._errors import UnsupportedError
from convir.frontends.builtin.lists import DYNAMIC
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import assertion, size_in, stacked
from convir.readers.affine import Expression, affine_expressions
from convir.readers.overlay import source_value
from convir.shapes.findings import RuleError
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.selection import Gather
from convir.shapes.ops.shaping import Reshape
from convir.shapes.ops.terms import Term, scalar, vector

# In the order of their numbers in generic syntax.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_AFFINE = {"+": "add", "-": "sub", "*": "mul", "floordiv": "floor_div", "ceildiv": "ceil_div"}


def unsigned(function: str, node: Node, element: str | None = None) -> Term:
    """On numbers that are not negative, it is its signed namesake."""
    first, *others = node.inputs()
    found = [node.known.numbers_of(value) or [None] for value in node.operands]
    is_plain = all(number is not None and number >= 0 for own in found for number in own)
    rule = Elementwise(function if is_plain else "", broadcasts=False)
    return first.then(rule, *others, element=element)


def require_divisor(node: Node) -> None:
    divisor = source_value(node.operands[1])
    is_size = divisor.constant is None and not is_float(node.input(1).element)
    if is_size and 0 in (node.known.numbers_of(divisor) or ()):
        raise RuleError("operand-shape", "divides by a size of 0")


def widened(node: Node) -> Term:
    element = node.result_type().element
    return unsigned("convert" if element else "", node, element)


def compare_integers(node: Node) -> Term:
    given = node.attributes.get("predicate", node.attributes.get("pred"))
    if isinstance(given, int) and 0 <= given < len(INTEGER_PREDICATES):
        given = INTEGER_PREDICATES[given]
    first, second = node.inputs()
    # A true `i1` is -1 to a signed op, and may show as the ui8 that holds it.
    is_plain = given in INTEGER_PREDICATES and first.element not in ("i1", "ui8")
    predicate = str(given) if is_plain else ""
    if predicate.startswith("u"):
        return unsigned(predicate[1:], node, "i1")
    return first.then(Elementwise(predicate[-2:], broadcasts=False), second, element="i1")


def assert_(node: Node) -> list[Term]:
    return assertion(node, node.attributes.get("msg"))


def affine(function: str, node: Node) -> Term:
    """`function` chooses among the results of the map."""
    found = affine_expressions(node.attributes.get("map"))
    if found is None or len(found.names) != len(node.operands) or not found.results:
        raise UnsupportedError("it needs an affine map with a name for each operand")
    operands = dict(zip(found.names, node.inputs()))

    def term(expression: Expression) -> Term:
        if isinstance(expression, tuple):
            name, left, right = expression
            return term(left).then(Elementwise(_AFFINE.get(name, name)), term(right))
        return operands[expression] if isinstance(expression, str) else scalar(expression, "index")

    first, *others = (scalar(0, "index").then(Elementwise("add"), term(e)) for e in found.results)
    return reduce(lambda total, other: total.then(Elementwise(function), other), others, first)


def _basis(node: Node, count: int) -> list[Term]:
    """The sizes of all but the first of `count` indices. The dynamic ones are the last operands."""
    sizes = node.integers("static_basis")
    if len(sizes) not in (count - 1, count) or not count:
        raise UnsupportedError("it needs a size for each index")
    places = iter(range(len(node.operands) - sizes.count(DYNAMIC), len(node.operands)))
    terms = [node.input(next(places)) if n == DYNAMIC else scalar(n, "index") for n in sizes]
    return terms[len(terms) + 1 - count :]


def delinearized(node: Node) -> list[Term]:
    rest, indices = node.input().then(Elementwise("add"), scalar(0, "index")), list[Term]()
    for size in reversed(_basis(node, len(node.results))):
        indices.append(rest.then(Elementwise("mod"), size))
        rest = rest.then(Elementwise("floor_div"), size)
    return [rest, *reversed(indices)]


def linearized(node: Node) -> Term:
    count = len(node.operands) - node.integers("static_basis").count(DYNAMIC)
    flat = node.input().then(Elementwise("add"), scalar(0, "index"))
    for at, size in enumerate(_basis(node, count), 1):
        flat = flat.then(Elementwise("mul"), size).then(Elementwise("add"), node.input(at))
    return flat


def from_elements(node: Node) -> Term:
    shape, parts = ranked(node.result_type().shape), node.inputs()
    if any(part.shape != () for part in parts):
        raise UnsupportedError("it needs scalars")
    return stacked(parts).then(Reshape(shape), element=node.result_type().element)


def from_extents(node: Node) -> Term:
    return vector([size_in(node, at) for at in range(len(node.operands))], "index")


def constant_shape(node: Node) -> Term:
    return vector(node.integers("shape"), "index")


def extent(node: Node) -> Term:
    return node.input().then(Gather(0), scalar(node.integer(1)))


def element_count(node: Node) -> Term:
    return node.input().then(Reduce("product", (0,)))


def rank(node: Node) -> Term:
    return scalar(node.rank(), "index")


def broadcast_shapes(node: Node) -> Term:
    """Of the shapes that its operands hold."""
    if "error" in node.attributes and node.result_type().kind != "tensor":
        raise UnsupportedError("it may give an error as its value")
    first, *others = _held_shapes(node)
    return vector(ranked(first.then(Elementwise(), *others).shape), "index")


def require_broadcastable(node: Node) -> Term:
    first, *others = _held_shapes(node)
    first.then(Elementwise(), *others)
    return Term()


def _held_shapes(node: Node) -> Sequence[Term]:
    return [Term(node.sizes(at)) for at in range(len(node.operands) or 1)]
