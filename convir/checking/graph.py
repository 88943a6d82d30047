"""Visits every op of a module that is no text: an ONNX model, or one that xDSL holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from convir.checking.inference import Inference, Known, Rules, Step
from convir.frontends.registry import module_for
from convir.readers.protocol import Attribute, Module, Op, Type, Value


class Inferred(NamedTuple):
    inference: Inference
    steps: Mapping[Op, Step]
    """In source order."""

    @property
    def types(self) -> dict[Value, Type]:
        """Of the ops' results: as declared, with what that leaves open inferred."""
        return {value: known.declared for value, known in self.inference.known.items()}

    def typed(self, op: Op) -> Op:
        """With its inferred types: the computed ones, if it fits those."""
        inference, verdict = self.inference, self.steps[op].verdict
        # The computed type of its own result would hide its own fault.
        is_faulty = verdict and any(found.severity == "error" for found in verdict.findings)
        fits = inference.has_doubts and not (is_faulty or inference.computed.infer(op).errors)
        return (inference.computed if fits else inference.declared).on(op)


def infer(module: Module, rules: Rules) -> Inferred:
    """A producer may be known to declare by other rules than it means. If the declared shapes are
    right by those, which a table's `as_declared` gives, they are set aside."""
    ops = list(module.walk())
    if rules.input_shapes:
        from convir.checking.binding.check import BoundInference

        return _visit(ops, BoundInference(module, rules))
    found = _visit(ops, Inference(module, rules))
    if not (found.inference.has_doubts and module.is_partly_typed):
        return found
    doubting = Inference(module, rules)
    doubting.declared.attributes = doubting.computed.attributes = changes = _as_declared(ops)
    if not changes or _visit(ops, doubting).inference.has_doubts:
        return found
    afresh = Inference(module, rules)
    for op in ops:
        open_types = [(own, own._replace(shape=None)) for own in op.result_types]
        afresh.remember(op, [Known(own, unranked, unranked) for own, unranked in open_types])
    return _visit(ops, afresh)


def _visit(ops: list[Op], inference: Inference) -> Inferred:
    steps = {op: inference.visit(op) for op in _bodies_first(ops)}
    return Inferred(inference, {op: steps[op] for op in ops})


def _as_declared(ops: list[Op]) -> dict[tuple[Op, str], Attribute | None]:
    tables = ((op, module_for(op.name, "table")) for op in ops)
    return {
        (op, name): new
        for op, table in tables
        if table and hasattr(table, "as_declared")
        for name, new in table.as_declared(op).items()
    }


def _bodies_first(ops: list[Op]) -> Iterator[Op]:
    """From source order, in which an op comes before its body."""
    around: list[Op] = []
    for op in ops:
        while around and around[-1] != op.parent:
            yield around.pop()
        around.append(op)
    yield from reversed(around)
