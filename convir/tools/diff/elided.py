"""The same made-up values for both programs' elided weights, and how far they can be trusted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import Place, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, CastOp, DivOp, MulOp, NegOp, PowOp, SqrtOp, SubOp
from convir.dialect.ops.scaling import BatchNormOp
from convir.dialect.ops.shaping import BroadcastOp
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.diff.arrangement import Sizes, squeezed
from convir.tools.diff.judging import Gap
from convir.tools.diff.signature import places_in
from convir.tools.diff.trace import Move
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph

# A pass may have folded these into weights, which the text then does not show.
_Foldable = AddOp | SubOp | MulOp | DivOp | NegOp | BatchNormOp
# No change of the weights makes up for these.
_BEYOND_WEIGHTS = ("padding-", "dilation", "average-divisor", "activation")

DOUBT = (
    "it differs, but convir cannot match elided weights for certain, and the true ones may make "
    "up for that; print both programs with their weights"
)


class Unmatched(UnsupportedError):
    """The elided weights of a program have no counterparts in the reference."""


class Seeded(NamedTuple):
    graph: Graph
    weights: Sequence[Array]
    """In the order of their first use."""

    @staticmethod
    def of(program: Program, shapes: Sequence[Sizes], given: Sequence[Array] = ()) -> Seeded:
        weights: list[Array] = []

        def stand_in(array: Array) -> Array:
            weights.append(given[len(weights)] if given else array)
            return weights[-1]

        blanks = [np.broadcast_to(np.zeros(()), shape) for shape in shapes]
        return Seeded(Graph(program, blanks, stand_in), weights)

    def with_written(self, kinds: Container[object]) -> Seeded:
        """Also the constants of these kinds that have their values. A splat is never elided."""
        given = self.graph.given
        used = dict.fromkeys(own for op in self.graph.ops for own in op.operands if own in given)
        arrays = (given[own] for own in used if own not in self.graph.inputs)
        written = (own for own in arrays if _kind(own) in kinds and (own != own.flat[:1]).any())
        return self._replace(weights=[*self.weights, *written])

    def holder(self, at: int) -> SSAValue | Sizes:
        """The constant that has these weights, or their shape if importing has reordered them."""
        array, given = self.weights[at], self.graph.given
        same = (own for own in given if given[own].size == array.size)
        return next(
            (own for own in same if np.array_equal(given[own].ravel(), array.ravel())), array.shape
        )


def matched_weights(ours: Seeded, theirs: Seeded) -> list[Array]:
    """For the second program, the first one's. Those of one kind correspond in order of use."""
    ours = ours.with_written({*map(_kind, theirs.weights)} - {*map(_kind, ours.weights)})
    kinds = [list(map(_kind, side.weights)) for side in (ours, theirs)]
    for odd in (*ours.weights, *theirs.weights):
        has, other = (own.count(_kind(odd)) for own in kinds)
        if has != other:
            raise Unmatched(
                f"cannot match the elided weights of the two programs: this one has "
                f"{counted(other, 'elided constant')} like {show_shape(odd.shape)} {odd.dtype}, "
                f"but {ours.graph.file} has {has}; print both with their weights",
                place=Place(theirs.graph.file),
            )
    holders = [list(map(side.holder, range(len(side.weights)))) for side in (ours, theirs)]
    # Lowerings read the four vectors of a batch norm in different orders.
    used = [[*zip(own, map(_use, values))] for own, values in zip(kinds, holders)]
    unclear = {kind for kind, _ in Counter(used[0]) - Counter(used[1])}
    spare, wanted = ([(kind, kind in unclear or use) for kind, use in own] for own in used)
    matched: list[Array] = []
    free = list(range(len(spare)))
    for kind, holder, array in zip(wanted, holders[1], theirs.weights):
        free.remove(source := next(at for at in free if spare[at] == kind))
        places = places_in(ours.graph, holders[0][source], theirs.graph, holder)
        matched.append(
            np.asarray(ours.weights[source].ravel()[places.reshape(array.shape)], array.dtype)
        )
    return matched


def _use(value: SSAValue | Sizes) -> str | None:
    """What a vector is to a norm."""
    if not isinstance(value, SSAValue) or (use := value.first_use) is None:
        return None
    op = use.operation
    if isinstance(op, BatchNormOp):
        return (None, "scale", "shift", "mean", "variance")[use.index]
    if isinstance(op, Move | BroadcastOp | CastOp):
        return _use(op.result)
    if isinstance(op, AddOp):
        is_rooted = any(isinstance(own.operation, SqrtOp | PowOp) for own in op.result.uses)
        return "variance" if is_rooted else "shift"
    if isinstance(op, ConvolutionOp):
        return "shift" if use.index == 2 else None
    return "scale" if isinstance(op, MulOp) else "mean" if isinstance(op, SubOp) else None


def _kind(array: Array) -> object:
    """What a change of layout leaves alone."""
    return tuple(sorted(squeezed(array.shape))), array.dtype.kind in "iub"


def may_be_the_weights(gap: Gap, causes: Sequence[Cause]) -> bool:
    """Whether the programs might agree there with their true weights."""
    if gap.pair.arrange is None:
        return False
    if causes and all(cause.id.startswith(_BEYOND_WEIGHTS) for cause in causes):
        return False
    before, after, *_ = gap.sides
    varying = before.varying | after.varying
    seeded = before.graph.seeded() | after.graph.seeded()
    return any(
        (isinstance(op, _Foldable) and sum(own in varying for own in op.operands) < 2)
        or not seeded.isdisjoint((*op.operands, op.result))
        for op in (*gap.ops, *gap.other_ops)
    )
