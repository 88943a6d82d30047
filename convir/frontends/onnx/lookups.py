"""The shapes of the ops that look values up, most of which stand in the heads of detectors."""

from contextlib import suppress

from convir._errors import UnsupportedError
from convir.frontends.common import lookups
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node
from convir.frontends.common.sizes import size_in
from convir.frontends.onnx.opsets import moved
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.ops.arithmetic import Elementwise, Loops
from convir.shapes.ops.terms import Term


def top_k(node: Node) -> list[Term]:
    count = node.integer("k") if moved(node, "k", 1, 10) == "k" else size_in(node, 1)
    return lookups.largest(node.input(), node.integer("axis", default=-1), count, "i64")


def gather_elements(node: Node) -> Term:
    node.axis("axis", default=0)
    if node.rank(1) != node.rank():
        message = f"cannot index {show_shape(node.shape())} by {show_shape(node.shape(1))}"
        raise RuleError("rank", message, "their ranks differ")
    return node.input(1).then(Elementwise())._replace(element=node.input().element)


def gather_nd(node: Node) -> Term:
    batch_rank = node.integer("batch_dims", default=0)
    return lookups.gathered_slices(node.input(), node.input(1), batch_rank)


def one_hot(node: Node) -> Term:
    axis = node.integer("axis", default=-1)
    depth = size_in(node, 1)
    if is_float(node.input(1).element):
        with suppress(UnsupportedError, OverflowError, ValueError):
            depth = int(node.number(1))
    return lookups.one_hot(node.input(), axis, depth, node.input(2).element)


def grid_sample(node: Node) -> Term:
    spatial = range(2, node.rank())
    loops = (0, 1, *[None] * len(spatial)), (0, *spatial, None)
    return node.input().then(Loops(loops, (0, 1, *spatial)), node.input(1))


def affine_grid(node: Node) -> Term:
    sizes = node.sizes(1)
    if len(sizes) not in (4, 5):
        raise UnsupportedError("it needs the size of 2-D or 3-D images")
    return Term((sizes[0], *sizes[2:], len(sizes) - 2), node.input().element)


def roi_align(node: Node) -> Term:
    pooled = node.input().then(Loops(((None, 1, None, None), (0, None)), (0, 1)), node.input(1))
    sizes = (node.integer(f"output_{name}", default=1) for name in ("height", "width"))
    return Term(pooled.shape and (*pooled.shape, *sizes), pooled.element)


def non_zero(node: Node) -> Term:
    """Implementations differ on a scalar."""
    return Term((len(node.input().shape or ()) or None, None), "i64")


def non_max_suppression(node: Node) -> Term:
    return Term((None, 3), "i64")
