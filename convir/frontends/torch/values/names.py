"""What the functions that serve several ops ask of one."""

from __future__ import annotations

from convir._errors import UnsupportedError
from convir.dialect.elements import Element
from convir.frontends.common.node import Node
from convir.frontends.common.values.arrays import element_named


def stem(op: Node) -> str:
    """Its name without the namespace, the overload and the mark of an op in place."""
    return op.name.split(".")[2].removesuffix("_")


def result_element(op: Node, at: int = 0, default: str | None = None) -> str:
    """The declared one, or else that of its row."""
    name = op.result_type(at).element or op.terms[at].element or default
    if name is None:
        raise UnsupportedError("its result's element type is not declared")
    return name


def result_storage(op: Node, at: int = 0, default: str | None = None) -> Element:
    return element_named(result_element(op, at, default))
