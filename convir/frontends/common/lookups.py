"""The shapes of the ops that pick or place values by indices. The terms do not say their values."""

from convir._errors import UnboundSizes
from convir.frontends.common.node import ranked
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Size
from convir.shapes.ops.arithmetic import Loops
from convir.shapes.ops.axes import position, require_at_least
from convir.shapes.ops.selection import Slice, cut
from convir.shapes.ops.shaping import KEEP, Broadcast, Reshape
from convir.shapes.ops.terms import Term


def gathered_slices(data: Term, indices: Term, batch_rank: int = 0) -> Term:
    """The indices' last axis has a number for each of the data's first axes after its batch."""
    shape, places = ranked(data.shape), ranked(indices.shape)
    if places and places[-1] is None:
        raise UnboundSizes
    taken = batch_rank + (places[-1] or 0) if places else -1
    if not 0 <= taken <= len(shape):
        message = f"cannot index {show_shape(shape)} by {show_shape(places)}"
        raise RuleError("operand-shape", message)
    outer = tuple(range(len(places) - 1))
    inner = tuple(range(len(places), len(places) + len(shape) - taken))
    return data.then(Loops(((*[None] * taken, *inner), (*outer, None)), outer + inner), indices)


def one_hot(indices: Term, axis: int, depth: Size, element: str | None) -> Term:
    rank = len(ranked(indices.shape)) + 1
    require_at_least("depth", [depth], 0)
    sizes = tuple(depth if at == position(axis, rank) else KEEP for at in range(rank))
    spread = indices.then(Reshape.unsqueezing(rank - 1, [axis])).then(Broadcast(sizes))
    return spread._replace(element=element)


def largest(data: Term, axis: int, count: Size, index_element: str | None) -> list[Term]:
    """So many values along an axis, and their indices."""
    rule = Slice.along({axis: None if count is None else cut(0, count)}, len(ranked(data.shape)))
    values = data.then(rule._replace(clamps=False))
    return [values, values._replace(element=index_element)]
