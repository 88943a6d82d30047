"""The rows of the ops whose terms say only their types."""

import re
from collections.abc import Mapping

from convir._errors import UnsupportedError
from convir.frontends.common.layers import matmul, per_channel
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import filled
from convir.frontends.common.table import Row, like_input, of_one_element
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.axes import position
from convir.shapes.ops.selection import Slice, cut
from convir.shapes.ops.shaping import KEEP, Broadcast
from convir.shapes.ops.terms import Term

_ALIKE = Elementwise(broadcasts=False)


def real_part(element: str | None) -> str | None:
    is_complex = element and element.startswith("complex<")
    return element[len("complex<") : -1].strip() if element and is_complex else element


def as_complex(term: Term) -> Term:
    return term._replace(element=term.element and f"complex<{term.element}>")


def body_elements(node: Node) -> list[str | None]:
    """What the body gives for each result."""
    body = node.body
    types = body[-1].operand_types if body and body[-1].name.endswith(".return") else ()
    if len(types) != len(node.results):
        types = node.result_types
    return [type_.element for type_ in types]


def constant_like(node: Node) -> Term:
    return like_input(node)._replace(element=None)


def top_k(node: Node) -> list[Term]:
    rule = Slice.along({-1: cut(0, node.integer("k"))}, node.rank())
    values = node.input().then(rule._replace(clamps=False))
    return [values, values._replace(element="i32")]


def _part(node: Node) -> Term:
    return like_input(node)._replace(element=real_part(node.input().element))


def _complex(node: Node) -> Term:
    return as_complex(node.input(0).then(_ALIKE, node.input(1)))


def _iota(node: Node) -> Term:
    shape = ranked(node.result_type().shape)
    position(node.integer("iota_dimension"), len(shape), "iota_dimension")
    return filled(shape)


def _rng(node: Node) -> Term:
    return filled(node.sizes(2), node.input().element)


def _broadcast(node: Node) -> Term:
    return node.input().then(Broadcast((*node.integers("broadcast_sizes"), *[KEEP] * node.rank())))


def _bits(element: str | None) -> int:
    if not (found := re.fullmatch(r"(?:u?i|b?f)([1-9][0-9]?)(E\w+)?", element or "")):
        raise UnsupportedError("convir does not know how wide its elements are")
    return int(found[1])


def _bitcast(node: Node) -> Term:
    """A last axis holds the parts of the wider element."""
    old, new = _bits(node.operand_type().element), _bits(node.result_type().element)
    shape = node.shape()
    if old == new:
        return like_input(node)._replace(element=None)
    if old > new:
        rule = Broadcast((*[KEEP] * len(shape), old // new), tuple(range(len(shape))))
        return node.input().then(rule)._replace(element=None)
    if not shape or shape[-1] not in (None, new // old):
        message = f"cannot join the last axis of {show_shape(shape)} into {new} bits"
        raise RuleError("operand-shape", message)
    return node.input().then(Reduce("other", (-1,)))._replace(element=None)


def _dot(node: Node) -> Term:
    """Its result may have any element."""
    if not {node.rank(0), node.rank(1)} <= {1, 2}:
        raise UnsupportedError("it needs vectors or matrices")
    return matmul(*node.inputs())._replace(element=None)


def _batch_norm(node: Node) -> list[Term]:
    """In training, or its gradient: two results have a value for each feature."""
    axis = node.axis("feature_index")
    data = per_channel(node, axis)
    others = tuple(at for at in range(node.rank()) if at != axis)
    return [data, *[data.then(Reduce("other", others))] * 2]


def _each_operand(node: Node) -> list[Term]:
    return [term.then(Elementwise("identity")) for term in node.inputs()]


def _sort(node: Node) -> list[Term]:
    joint = node.input().then(_ALIKE, *node.inputs(1))
    return [joint._replace(element=term.element) for term in node.inputs()]


def _updated(node: Node) -> list[Term]:
    """Each result is one of the first operands, in the element of the body."""
    pairs = zip(_each_operand(node), body_elements(node))
    return [term._replace(element=element) for term, element in pairs]


def _map(node: Node) -> list[Term]:
    joint = node.input().then(_ALIKE, *node.inputs(1))
    return [joint._replace(element=element) for element in body_elements(node)]


def _while(node: Node) -> list[Term]:
    """Each result has an operand's type, in which a size left open may change with each turn."""
    terms: list[Term] = []
    for term, declared in zip(node.inputs(), node.result_types):
        stated, first = declared.shape, term.shape
        if stated is not None and first is not None and len(stated) == len(first):
            first = tuple(None if own is None else size for own, size in zip(stated, first))
        terms.append(Term(None if stated is None else first, term.element))
    return terms


ROWS: Mapping[str, Row] = {
    **dict.fromkeys(("imag", "real"), Row(_part, (1,), None)),
    "all_reduce": Row(_updated, values=None),
    "scatter": Row(_updated, values="lookups.scatter"),
    "batch_norm_grad": of_one_element(Row(_batch_norm, (5,), "norms.gradient")),
    "batch_norm_training": of_one_element(Row(_batch_norm, (3,), "norms.training")),
    "bitcast_convert": Row(_bitcast, (1,), "formulas.bitcast"),
    "broadcast": Row(_broadcast, (1,)),
    "complex": of_one_element(Row(_complex, (2,), None)),
    "dot": Row(_dot, (2,), "products.dot"),
    "iota": Row(_iota, (0,), "lookups.iota"),
    "map": Row(_map, values=None),
    "optimization_barrier": Row(_each_operand),
    "rng": Row(_rng, (3,), None),
    "sort": Row(_sort, values="lookups.sort"),
    "while": Row(_while, values="loops.unrolled"),
}
