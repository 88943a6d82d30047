"""Reads a gradient op as its forward op, by that one's own reader.

The gradient that the op takes stands for the forward op's result. So the forward op's rules,
causes and edits all serve the gradient, which needs no more than a `Backward`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from convir.frontends.common.fields import Field, ModeField
from convir.frontends.common.node import Node
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    wrong_operand_count,
    wrong_result_count,
)
from convir.frontends.common.table import Row
from convir.readers.protocol import Op, Type
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, show_shape
from convir.shapes.gradients import Gradient, Result, Tensor, hold
from convir.shapes.layout import Shape, agree
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term
from convir.shapes.rules import judge

_LIKE_RESULT = ("gradient", "source", "pooled input", "forward result", "indices")
"""The names of operands that have the forward result's shape. The first is held against it."""
_LIKE_INPUT = "input gradient"
_PLAIN_ELEMENT = re.compile(r"u?i[0-9]+|b?f[0-9]\w*")


class Backward(NamedTuple):
    forward: str
    reader: WindowReader
    """The forward op's."""
    forward_operands: Sequence[str]
    operands: Sequence[str]
    """With the forward op's names for its operands, and the names above for the further tensors."""
    gives: Sequence[Tensor | None] = ("input",)
    """Whose gradient each result is."""
    lacks: Sequence[str] = ()
    """The forward op's attributes that this one does not have."""
    has_one_element: bool = True


class _Forward:
    """The op with the name, operands and result of its forward op."""

    arguments = body = ()

    def __init__(self, op: Op, backward: Backward, types: Mapping[str, Type], result: Type) -> None:
        self._op, self.name, self.result_types = op, backward.forward, [result]
        values, names = dict(zip(backward.operands, op.operands)), backward.forward_operands
        self.operand_types = [types.get(name, Type("none")) for name in names]
        self.operands = [values.get(name, op.operands[0]) for name in names]
        own = op.attributes.items()
        self.attributes = {name: value for name, value in own if name not in backward.lacks}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._op, name)


def gradient_row(
    backward: Backward, values: str | None, read: Callable[[Backward, Op], Reading] | None = None
) -> Row:
    """`values` is a function of the dialect's `values.gradients`. `read` adds further rules."""
    window = WindowReader(backward.reader.kind, partial(read or read_gradient, backward))
    return Row(_terms, values=values and f"gradients.{values}", window=window)


def _terms(node: Node) -> list[Term]:
    gradient = node.verdict and node.verdict.reading.gradient
    if not gradient:
        return []
    data, terms = gradient.operands.get("input", gradient.like_result[0]), list[Term]()
    for (of, _, shape), declared in zip(gradient.results, node.result_types):
        element = declared.element or node.operand_type(data).element
        at = gradient.operands.get(of or "")
        own = Term() if at is None or of == "bias" else node.input(at)
        term = Term(shape) if own.shape is None else own.then(Elementwise())
        terms.append(term._replace(element=element) if of else Term())
    return terms


def wrong_counts(op: Op, backward: Backward) -> Reading | None:
    wrong = wrong_operand_count(op, len(backward.operands))
    return wrong or wrong_result_count(op, len(backward.gives))


def read_gradient(
    backward: Backward, op: Op, shapes: Mapping[str, Shape | None] | None = None
) -> Reading:
    """`shapes` has those of the forward op's tensors that the op only names, by their sizes."""
    if wrong := wrong_counts(op, backward):
        return wrong
    places = {name: at for at, name in enumerate(backward.operands)}
    own = dict(zip(backward.operands, op.operand_types))
    for name in ("input", "filter", _LIKE_INPUT, *_LIKE_RESULT):
        if name in own and own[name].kind == "none":
            return Reading(None, (Finding("operand-count", f"has no {name}, but needs one"),))
    held, *alike = [name for name in _LIKE_RESULT if name in own]
    types = own | {
        name: Type("tensor", shape, own[held].element) for name, shape in (shapes or {}).items()
    }
    forward = _Forward(op, backward, types, Type("tensor", own[held].shape))
    reading = backward.reader.read(cast(Op, forward))

    def place(at: int) -> int | None:
        return places.get(backward.forward_operands[at])

    fields: list[Field | ModeField] = [
        field if field.operand is None else field._replace(operand=place(field.operand))
        for field in reading.fields
        if field.name not in backward.lacks
    ]
    roles: dict[Role, int] = {
        role: found for role, at in reading.operands.items() if (found := place(at)) is not None
    }
    reading = reading._replace(fields=tuple(fields), operands=roles)
    if reading.conv is None:
        return reading
    findings = list(reading.findings)
    tensors = {name: type_ for name, type_ in own.items() if type_.kind == "tensor"}
    declared = tuple(Result(of, type_.shape) for of, type_ in zip(backward.gives, op.result_types))
    passes = sum(of != "bias" for of in backward.gives if of)
    conv, results = hold(
        reading.conv._replace(result_operand=held, passes=passes),
        declared,
        {name: type_.shape for name, type_ in tensors.items()},
        findings,
    )
    for name in alike:
        _check_like_result(name, own[name].shape, conv, findings)
    shape = own[_LIKE_INPUT].shape if _LIKE_INPUT in own else None
    if shape is not None and conv.input is not None and not agree(shape, conv.input):
        findings.append(_unlike(_LIKE_INPUT, shape, "input", conv.input))
    if backward.has_one_element and all(one.code != "element-type" for one in findings):
        names = ("input", "filter", _LIKE_INPUT, *_LIKE_RESULT[:-1])
        typed = [(name, tensors[name]) for name in names if name in tensors]
        typed += (("result", type_) for of, type_ in zip(backward.gives, op.result_types) if of)
        _check_elements(typed, findings)
    gradient = Gradient(results, places, tuple(places[name] for name in (held, *alike)))
    return reading._replace(conv=conv, findings=tuple(findings), gradient=gradient)


def _check_like_result(name: str, shape: Shape | None, conv: Conv, findings: list[Finding]) -> None:
    """An operand that fits the forward op is right, even if the one that is held is not."""
    if shape is None or (conv.result and None not in conv.result and agree(shape, conv.result)):
        return
    needed = judge(conv).inferred
    if needed is not None and conv.result is not None and agree(needed, conv.result):
        needed = tuple(size if own is None else own for size, own in zip(needed, conv.result))
    if needed is not None and not agree(shape, needed):
        findings.append(_unlike(name, shape, "forward op's result", needed))


def _unlike(name: str, shape: Shape, other: str, needed: Shape) -> Finding:
    message = f"has {show_shape(shape)} as its {name}, but its {other} is {show_shape(needed)}"
    return Finding("operand-shape", message)


def _check_elements(typed: Sequence[tuple[str, Type]], findings: list[Finding]) -> None:
    plain = [
        (name, type_.element)
        for name, type_ in typed
        if not type_.quantization and _PLAIN_ELEMENT.fullmatch(type_.element or "")
    ]
    for name, element in plain:
        if element != plain[0][1]:
            message = f"has {element} in its {name} and {plain[0][1]} in its {plain[0][0]}"
            findings.append(Finding("element-type", f"{message}, but needs one type"))
            return
