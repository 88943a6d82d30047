"""The terms with which dynamic exports of several dialects compute, use and assert their sizes."""

from collections.abc import Sequence

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, ranked
from convir.readers.overlay import source_value
from convir.readers.protocol import is_function
from convir.shapes.findings import Finding, RuleError, show_shape
from convir.shapes.layout import Shape, Size
from convir.shapes.ops.axes import require_at_least
from convir.shapes.ops.selection import Concat
from convir.shapes.ops.shaping import REST, Broadcast, Reshape, SizeOf, Transpose
from convir.shapes.ops.terms import Term, scalar, vector

_LONGEST_REASON = 200


def size_in(node: Node, at: int) -> Size:
    """The integer in an operand, if it is known before the program runs."""
    node.operand_type(at)
    try:
        return node.integer(at)
    except UnsupportedError:
        node.variable = node.operands[at]
        return None


def filled(sizes: Shape, element: str | None = None) -> Term:
    """A tensor of these sizes, whose values convir does not say."""
    require_at_least("shape", sizes, 0)
    return scalar(None, element).then(Broadcast(sizes, ()))


def stacked(parts: Sequence[Term], axis: int = 0) -> Term:
    if not parts:
        return vector([])
    rows = [part.then(Reshape.unsqueezing(len(ranked(part.shape)), [axis])) for part in parts]
    return rows[0].then(Concat(axis), *rows[1:])


def unflattened(term: Term, axis: int, sizes: Sequence[Size]) -> Term:
    """With one axis cut into several, of which one may be REST."""
    kept = [SizeOf(at) for at in range(len(ranked(term.shape)))]
    return term.then(Reshape((*kept[:axis], *sizes, *kept[axis + 1 :])))


def regrouped(term: Term, groups: Sequence[Sequence[int]]) -> Term:
    """Each group of axes, wherever they stand, becomes one."""
    order = [axis for group in groups for axis in group]
    moved = term.then(Transpose(tuple(order)))
    places = [[order.index(axis) for axis in group] for group in groups]
    return moved.then(Reshape.merging(ranked(moved.shape), places))


def in_blocks(term: Term, blocks: Sequence[int], first: int) -> Term:
    """Each axis from `first` on becomes two: the blocks, and the cells of one."""
    if min(blocks, default=1) < 1 or first + len(blocks) > len(ranked(term.shape)):
        raise UnsupportedError("it needs positive block sizes, and an axis for each")
    for at, block in enumerate(blocks):
        term = unflattened(term, first + 2 * at, (REST, block))
    return term


def require_reflectable(shape: Shape, low: Shape, high: Shape, repeats_edge: bool = False) -> None:
    """NumPy mirrors again and again, but the frameworks only once."""
    for axis, (size, *amounts) in enumerate(zip(shape, low, high)):
        if size and (amount := max(own or 0 for own in amounts)) >= size + repeats_edge:
            message = f"cannot mirror {amount} cells of axis {axis} of {show_shape(shape)}"
            raise RuleError("operand-shape", message)


def always_runs(node: Node) -> bool:
    parent = node.parent
    return parent is not None and is_function(parent.name) and not parent.has_branches


def assertion(node: Node, reason: object) -> list[Term]:
    """The program's own. One in a branch may never run, and a literal `false` is meant to stop."""
    if always_runs(node) and node.has(0) and source_value(node.operands[0]).constant is None:
        holds = node.known.numbers_of(node.operands[0])
        if holds is None or None in holds:
            node.variable = node.operands[0]
        elif list(holds) == [0]:
            said = (f"it says {reason[:_LONGEST_REASON]!a}",) if isinstance(reason, str) else ()
            node.findings.append(Finding("assertion", "fails for these sizes", said))
    return []
