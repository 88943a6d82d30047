"""Visits every op of a text, and judges only those that are new. Real networks repeat.

An op repeats another if their texts are equal but for names and locations, their operands have the
same types, and whatever else the rules looked at in judging the first is the same too. The reader's
`Trail` tells what that was, so no rule needs to declare it.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from typing import NamedTuple, TypeAlias, cast

from convir.checking.inference import Inference, Known, Rules, Step, as_written, may_hold_sizes
from convir.diagnostics.records import MALFORMED, Records, count_others
from convir.readers.errors import MalformedError
from convir.readers.mlir.definitions import ALIAS_USE, Definitions
from convir.readers.mlir.module import TextModule, TextOp, TextValue
from convir.readers.mlir.outline import TOP
from convir.readers.protocol import Op, Value, is_function

_split_at_names = re.compile(rb"(%[\w$.-]++)").split
_LOCATION = rb' loc\((?:"[^"\n]*+"|[^()"\n]|\((?:"[^"\n]*+"|[^()"\n])*+\))*+\)'
_RESOURCE = b"dense_resource<"

_LONGEST_TEXT = 4096
"""A longer op is judged each time, and the ops inside it are taken one by one."""
_MOST_LOOKED_AT = 64
_MOST_TRAILS = 8
# What is decoded for an op takes a few kilobytes, so a large file is checked in batches.
_OPS_KEPT = 1024
_MOST_TEXTS = 1 << 12
_MOST_REMEMBERED = 1 << 15

_Source: TypeAlias = tuple[int, int, int, int, "Sequence[_Source]"]
"""What a name stands for: a number for its types, one for all that is known of it, and one for that
as far as sizes may follow from it. Then its op's index, and the operands of that op."""

_Trail: TypeAlias = tuple[bool, tuple[tuple[int, int], ...]]
"""Whether an op's surroundings were looked at, and which earlier ops. Each of those is named by the
place of its user in this list, which the op itself heads, and its place among the operands."""

_FREE: _Source = (0, 0, 0, -1, ())
_TYPES, _SIZES = itemgetter(0), itemgetter(2)


class _Shape(NamedTuple):
    """What follows from an op's text without its names."""

    number: int
    groups: Sequence[int]
    """How many results each name before its `=` has."""
    size: int
    """How many ops it is, with those inside it."""
    aliases: Sequence[bytes]
    has_resource: bool


_Parts: TypeAlias = tuple[_Shape, list[bytes], list[bytes], int, bytes]
"""Of an op's text: its shape, all its names, those that it uses, a number for the shape together
with which of the names inside it are the same, and what names a constant's data."""


class _Entry(NamedTuple):
    """What was found of an op and of those inside it."""

    number: int
    results: Sequence[tuple[Known, ...]]
    types: Sequence[int]
    may_hold_sizes: bool
    notable: Sequence[tuple[int, Step]]
    checked: int
    unknown: Sequence[tuple[str, int]]


class _Scope(dict[bytes, _Source]):
    def __init__(self, number: int, outer: "_Scope | None" = None) -> None:
        self.number, self.outer = number, outer

    def __missing__(self, name: bytes) -> _Source:
        scope = self.outer
        while scope is not None and name not in scope:
            scope = scope.outer
        found = self[name] = _FREE if scope is None else scope[name]
        return found


class TextInference(Inference):
    """It keeps types by the index of their op, since a repeated op is never taken apart."""

    def __init__(self, module: TextModule, rules: Rules) -> None:
        super().__init__(module, rules)
        self.text = module
        self.results: list[tuple[Known, ...]] = [()] * len(module.outline.names)

    def known_of(self, value: Value) -> Known | None:
        assert isinstance(value, TextValue)
        if value.definer is None:
            return value.type and as_written(value.type)
        results = self.results[value.definer.index]
        if value.number < len(results):
            return results[value.number]
        self.text.trail.producers.add(value.definer.index)  # Its type is read from its text.
        return None

    def identity(self, subject: Op | Value) -> Hashable:
        if isinstance(subject, TextValue):
            return subject.region, subject.definer and subject.definer.index, subject.name
        return cast("TextOp", subject).index

    def remember(self, op: Op, results: Sequence[Known]) -> None:
        self.results[cast("TextOp", op).index] = tuple(results)


class Repeats:
    """One serves all the dumps of a pass log."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._fresh = count(1)
        self._numbers: dict[Hashable, int] = {}
        self._shapes: dict[bytes, _Shape] = {}
        self._texts: dict[bytes, _Parts] = {}
        """The dumps of a pass log repeat most ops word for word."""
        self._entries: dict[Hashable, dict[_Trail, dict[Hashable, _Entry]]] = {}
        self._absent: set[tuple[str, ...]] = set()

    def steps(self, inference: TextInference, tally: Records) -> Iterator[tuple[int, Step]]:
        """Those with a verdict or a finding, by their op's index. It counts the others."""
        module = inference.text
        if any(map(module.has_op, self._absent)):
            self._entries.clear()
        outline, data = module.outline, module.text.data
        starts, limits, regions = outline.starts, outline.limits, outline.regions
        numbers, fresh, results = self._numbers, self._fresh, inference.results
        region, scope = TOP, _Scope(next(fresh))
        scopes = {region: scope}
        part_at = module.definitions.part_at
        index = last_on_top = decoded = checked = 0
        while index < len(starts):
            if regions[index] != region:
                region = regions[index]
                scope = self._enter(module, scopes, region)
            if region == TOP:
                if scope and part_at(starts[index]) != part_at(starts[last_on_top]):
                    scope.clear()
                last_on_top = index
            entry = None
            if limits[index] - starts[index] <= _LONGEST_TEXT:
                text = data[starts[index] : limits[index]]
                parts = self._texts.get(text) or self._taken_apart(module, index, text)
                shape, names, used, pattern, resource = parts
                operands = list(map(scope.__getitem__, used))
                key: tuple[Hashable, ...] = (pattern, *map(_TYPES, operands))
                if shape.aliases or shape.has_resource:
                    key += _meanings(shape, module.definitions, starts[index])
                for trail, entries in self._entries.get(key, {}).items():
                    seen = _seen(trail, operands, scope) if any(trail) else ()
                    if entry := entries.get(seen):
                        break
            else:
                shape, key, resource, operands = None, (), b"", []
                names = [name for name, _ in module.scopes.result_groups(index)]
            if entry is None:
                entry = self._judge(inference, index, shape, key, operands, scope)
                decoded += len(entry.results)
            size = len(entry.results)
            results[index : index + size] = entry.results
            if entry.types:
                whole = (entry.number, resource, *map(_SIZES, operands))
                number = numbers.setdefault(whole, next(fresh))
                for name, types in zip(names, entry.types):
                    sizes = number if entry.may_hold_sizes else types
                    scope[name] = (types, number, sizes, index, operands)
                    number = next(fresh)
            checked += entry.checked
            if entry.unknown:
                count_others(tally, 0, entry.unknown)
            for offset, step in entry.notable:
                yield index + offset, step
                decoded += 1
            if decoded > _OPS_KEPT:
                decoded = 0
                self._forget(inference, index)
            index += size
        count_others(tally, checked)
        self._absent |= module.trail.absent

    def _enter(self, module: TextModule, scopes: dict[int, _Scope], region: int) -> _Scope:
        """`scopes` holds the regions that are open, outermost first."""
        outline = module.outline
        owner = None if region in scopes else outline.region_owners[region]
        innermost = region if owner is None else outline.regions[owner]
        while next(reversed(scopes)) != innermost:
            scopes.popitem()
        if owner is not None:
            outer = None if is_function(outline.names[owner]) else scopes[innermost]
            scope = scopes[region] = _Scope(next(self._fresh), outer)
            for name, value in module.arguments_of(region).items():
                types = self._number(_legible_type(value))
                scope[name.encode()] = (types, types, types, -1, ())
        return scopes[region]

    def _taken_apart(self, module: TextModule, index: int, whole: bytes) -> _Parts:
        outline, resource, text = module.outline, b"", whole
        if b" loc(" in text:
            text = re.sub(_LOCATION, b"", text)
        pieces = _split_at_names(text)
        text = b"%".join(pieces[::2])
        if len(pieces) == 3 and _RESOURCE in text:
            before, _, resource = text.partition(_RESOURCE)
            text = before + _RESOURCE + resource[resource.find(b">") :]
        elif is_function(outline.names[index]):
            text = re.sub(rb"@[\w$.-]++", b"@", text, count=1)
        if text not in self._shapes:
            self._shapes[text] = _Shape(
                next(self._fresh),
                _group_sizes(module, index),
                bisect_left(outline.starts, outline.limits[index], index + 1) - index,
                tuple(dict.fromkeys(ALIAS_USE.findall(text))),
                _RESOURCE in text,
            )
        shape, names = self._shapes[text], pieces[1::2]
        used = names[len(shape.groups) :]
        pattern = self._number((shape.number, *map(used.index, used if shape.size > 1 else ())))
        parts = shape, names, used, pattern, resource
        if len(self._texts) == _MOST_TEXTS:
            self._texts.clear()
        self._texts[whole] = parts
        return parts

    def _judge(
        self,
        inference: TextInference,
        index: int,
        shape: _Shape | None,
        key: Hashable,
        operands: Sequence[_Source],
        scope: _Scope,
    ) -> _Entry:
        module, trail = inference.text, inference.text.trail
        trail.producers, trail.children, trail.is_wide = set(), set(), False
        ops = [module.op(at) for at in range(index, index + (shape.size if shape else 1))]
        steps = list(map(inference.visit, ops))
        results, types = list(steps[0].results), list[int]()
        for size in shape.groups if shape else _group_sizes(module, index):
            types.append(self._number(tuple(results[:size])))
            del results[:size]
        entry = _Entry(
            next(self._fresh),
            [step.results for step in steps],
            types,
            any(may_hold_sizes(own) for known in steps[0].results for own in known[1:3]),
            [(at, step) for at, step in enumerate(steps) if step.verdict or step.findings],
            sum(step.is_checked is True for step in steps),
            [(op.name, 1) for op, step in zip(ops, steps) if step.is_checked is False],
        )
        if shape is None or trail.is_wide or any(map(_is_particular, steps)):
            return entry
        looked_at = _looked_at(trail.producers - {op.index for op in ops}, operands)
        trails = self._entries.setdefault(key, {})
        if looked_at is not None and len(trails) < _MOST_TRAILS:
            own = any(at <= index for at in trail.children), looked_at
            trails.setdefault(own, {})[_seen(own, operands, scope)] = entry
        return entry

    def _number(self, value: Hashable) -> int:
        return self._numbers.setdefault(value, next(self._fresh))

    def _forget(self, inference: TextInference, reached: int) -> None:
        inference.text.forget_ops(reached)
        inference.start_afresh()
        if len(self._numbers) + len(self._shapes) > _MOST_REMEMBERED:
            for table in (self._numbers, self._shapes, self._entries):
                table.clear()


def _meanings(shape: _Shape, definitions: Definitions, at: int) -> tuple[Hashable, ...]:
    """Of its aliases and resources."""
    found = tuple([definitions.meaning(alias, at) for alias in shape.aliases])
    return (*found, definitions.resources_at(at)) if shape.has_resource else found


def _seen(trail: _Trail, operands: Sequence[_Source], scope: _Scope) -> Hashable:
    """What the rules would find along a trail from this op."""
    is_local, looked_at = trail
    seen = [scope.number] if is_local else []
    users = [operands]
    for user, at in looked_at:
        if at >= len(users[user]):
            return None
        source = users[user][at]
        seen.append(source[1])
        users.append(source[4])
    return tuple(seen)


def _looked_at(
    producers: set[int], operands: Sequence[_Source]
) -> tuple[tuple[int, int], ...] | None:
    """The way from an op's operands to each of these ops. None if there is none, or a long one."""
    users, found, missed = [operands], list[tuple[int, int]](), set(producers)
    for user, own in enumerate(users):  # The list grows as it is walked.
        for at, source in enumerate(own):
            if source[3] in producers:
                found.append((user, at))
                users.append(source[4])
                missed.discard(source[3])
        if len(found) > _MOST_LOOKED_AT:
            return None
    return None if missed else tuple(found)


def _is_particular(step: Step) -> bool:
    """Its words may name a value, or a place in the text."""
    verdict = step.verdict
    findings = verdict.findings if verdict else step.findings
    words = [finding.message for finding in findings] + [(verdict and verdict.unchecked) or ""]
    is_placed = any(finding.code == MALFORMED for finding in findings)
    return step.is_particular or is_placed or "%" in "".join(words)


def _group_sizes(module: TextModule, index: int) -> list[int]:
    return [1 if size is None else size for _, size in module.scopes.result_groups(index)]


def _legible_type(value: TextValue) -> Hashable:
    try:
        return value.type
    except MalformedError:
        return None
