"""The same made-up values for both programs' elided weights, and how far they can be trusted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import Place, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.ops.elementwise import AddOp, DivOp, MulOp, NegOp, SubOp
from convir.dialect.ops.scaling import BatchNormOp
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.diff.arrangement import Sizes, squeezed
from convir.tools.diff.judging import Gap
from convir.tools.diff.signature import places_in
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph

# A pass may have folded these into weights, which the text then does not show.
_Foldable = AddOp | SubOp | MulOp | DivOp | NegOp | BatchNormOp
# No change of the weights makes up for these.
_BEYOND_WEIGHTS = ("padding-", "dilation", "average-divisor", "activation")

DOUBT = (
    "it differs, but the weights are elided, and other weights may make up for that; "
    "give the programs with their weights"
)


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

    def holder(self, at: int) -> SSAValue | Sizes:
        """The constant that has these weights, or their shape if importing has changed them."""
        array, given = self.weights[at], self.graph.given
        same = (own for own in given if given[own].shape == array.shape)
        return next((own for own in same if np.array_equal(given[own], array)), array.shape)


def matched_weights(ours: Seeded, theirs: Seeded) -> list[Array]:
    """For the second program, the first one's. Those of one kind correspond in order of use."""
    spare: dict[object, list[int]] = {}
    for at, array in enumerate(ours.weights):
        spare.setdefault(_kind(array), []).append(at)
    kinds = [Counter(map(_kind, side.weights)) for side in (ours, theirs)]
    if kinds[0] != kinds[1]:
        odd = next(
            own
            for own in (*ours.weights, *theirs.weights)
            if kinds[0][_kind(own)] != kinds[1][_kind(own)]
        )
        has = counted(kinds[1][_kind(odd)], "elided constant")
        raise UnsupportedError(
            f"cannot match the elided weights of the two programs: this one has {has} like "
            f"{show_shape(odd.shape)} {odd.dtype}, but {ours.graph.file} has "
            f"{kinds[0][_kind(odd)]}; print both with their weights",
            place=Place(theirs.graph.file),
        )
    matched: list[Array] = []
    for at, array in enumerate(theirs.weights):
        source = spare[_kind(array)].pop(0)
        places = places_in(ours.graph, ours.holder(source), theirs.graph, theirs.holder(at))
        matched.append(np.asarray(ours.weights[source].ravel()[places], array.dtype))
    return matched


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
