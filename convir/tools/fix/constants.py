"""Gives an op another constant operand, and leaves the constant's other users what they have."""

from __future__ import annotations

import re
from typing import cast

from convir.checking.edits import Change
from convir.frontends.common.spelling import ConstantOps, Items, Setting
from convir.frontends.registry import spelling_of
from convir.readers.mlir.module import TextOp, TextValue
from convir.readers.protocol import Opaque
from convir.shapes.ops.folding import Numbers
from convir.tools.fix.patch import Patch, Refusal
from convir.tools.fix.spelling import set_attribute


class Constants:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._user_counts: dict[TextValue, int] = {}
        self._made: dict[tuple[int, str], tuple[int, str]] = {}
        """By region and value: the op that a new constant stands before, and its name."""

    def apply(self, op: TextOp, change: Change) -> None:
        if change.operand is not None:
            self._set_operand(op, change.operand, change.name, change.value)
        else:
            holder = change.owner if isinstance(change.owner, TextOp) else op
            set_attribute(self._patch, holder, change.name, change.value)

    def set_scalars(self, op: TextOp, operand: int, numbers: Numbers) -> None:
        self._set_operand(op, operand, "sizes", cast("tuple[int, ...]", tuple(numbers)))

    def _set_operand(self, op: TextOp, operand: int, name: str, new: Setting | None) -> None:
        value = op.operands[operand]
        producer = value.producer
        if producer is None or new is None or isinstance(new, Opaque | Items):
            raise Refusal(op, f"does not get its '{name}' from a constant")
        ops = spelling_of(producer).constant_ops
        if ops and producer.name == ops.list_op and isinstance(new, tuple):
            replacement = self._list(ops, op, producer, name, new)
        elif ops and producer.name in ops.scalar_ops.values():
            replacement = self._scalar(ops, op, new[0] if isinstance(new, tuple) else new)
        else:
            replacement = self._tensor(op, value, producer, name, new)
        if replacement:
            self._patch.replace(op, op.operand_spans[operand], replacement)

    def _serves_only(self, value: TextValue, op: TextOp) -> bool:
        if value not in self._user_counts:
            self._user_counts[value] = len(value.users)
        return self._user_counts[value] == op.operands.count(value) == 1

    def _tensor(
        self, op: TextOp, value: TextValue, producer: TextOp, name: str, new: Setting
    ) -> str | None:
        attribute = constant_attribute(producer)
        if attribute is None:
            raise Refusal(op, f"gets its '{name}' from '{producer.name}', which holds no data")
        if self._serves_only(value, op):
            set_attribute(self._patch, producer, attribute, new)
            return None
        copy = Patch(self._patch.text)
        set_attribute(copy, producer, attribute, new)
        return insert_copy(self._patch, producer, copy, name)

    def _list(
        self, ops: ConstantOps, op: TextOp, producer: TextOp, name: str, numbers: tuple[int, ...]
    ) -> str | None:
        olds = producer.operands if len(numbers) == len(producer.operands) else ()
        # An item that is computed from sizes follows them.
        kept = {at: item.name for at, item in enumerate(olds) if item.constant is None}
        if self._serves_only(producer.results[0], op) and olds:
            for item, span, number in zip(olds, producer.operand_spans, numbers):
                if item.constant not in (None, number):
                    self._patch.replace(producer, span, self._scalar(ops, producer, number))
            return None
        items = [kept.get(at) or self._scalar(ops, op, n) for at, n in enumerate(numbers)]
        made = self._patch.fresh_name(name)
        self._patch.insert_before(op, f"{made} = {ops.list_text(items, _is_generic(op))}")
        return made

    def _scalar(self, ops: ConstantOps, user: TextOp, scalar: int | str) -> str:
        """A constant that is defined before the user, made anew only if the block has none."""
        module = user.module
        for index in module.outline.indices_in(user.region):
            if index >= user.index:
                break
            if module.outline.names[index] == ops.scalar_ops[type(scalar)]:
                result = module.op(index).results[0]
                if result.constant == scalar:
                    return result.name
        stem = f"int{scalar}" if type(scalar) is int else str(scalar).lower()
        before, name = self._made.get((user.region, stem), (user.index + 1, ""))
        if before <= user.index:
            return name
        name = self._patch.fresh_name(stem)
        self._patch.insert_before(user, f"{name} = {ops.scalar_text(scalar, _is_generic(user))}")
        self._made[user.region, stem] = user.index, name
        return name


def is_made_of_scalars(value: TextValue) -> bool:
    """It is a dialect's own integer or list of them, which is replaced and never edited."""
    producer = value.producer
    ops = producer and spelling_of(producer).constant_ops
    return bool(producer and ops and producer.name in (ops.list_op, ops.scalar_ops[int]))


def constant_attribute(producer: TextOp) -> str | None:
    """The name of the attribute in which a constant op holds its data."""
    data = producer.results[0].constant if producer.results else None
    names = filter(producer.attribute_span, producer.attributes if data is not None else ())
    return next((name for name in names if producer.attributes[name] is data), None)


def insert_copy(patch: Patch, op: TextOp, changes: Patch, stem: str) -> str:
    """Puts a changed copy of an op with one result before it, and returns that result's name."""
    head = patch.text.string(op.start, op.name_start)
    if not re.fullmatch(r"%[\w$.-]+\s*=\s*", head):
        raise Refusal(op, "has other users too, and cannot be copied")
    name = patch.fresh_name(stem)
    patch.insert_before(op, f"{name} = ".encode() + changes.apply((op.name_start, op.span[1])))
    return name


def _is_generic(op: TextOp) -> bool:
    return op.module.text.data[op.name_start] == ord('"')
