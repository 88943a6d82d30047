"""Mistakes, and how well some of them together give a sample of the device's values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from convir.dialect.constants import Array
from convir.shapes.findings import Cause
from convir.tools.compare.causes.layer import Layer
from convir.tools.compare.causes.scene import Scene
from convir.tools.compare.causes.tail import Step, opened
from convir.tools.compare.difference import distance, rms
from convir.tools.compare.precision import finite

Key: TypeAlias = tuple[int, int]
"""A stage, and a slot: 0 for the stage's own step, and more for one that follows it."""
SCALE, OFFSET, ACTIVATION, ORDER, UNWRITTEN = range(1, 6)

Family: TypeAlias = Callable[["Guess"], Iterable["Mistake"]]
"""Gives the mistakes of one kind that may come on top of a guess. Few of them need to fit."""


class Mistake(NamedTuple):
    causes: tuple[Cause, ...]
    layer: Mapping[str, Any] = {}
    """The fields that it changes."""
    steps: Mapping[Key, Step] = {}
    numbers: float = 0.0
    """How many were fitted. A choice among few counts as part of one."""
    refit: Family | None = None

    def joined(self, other: Mistake) -> Mistake:
        layer, steps = {**self.layer, **other.layer}, {**self.steps, **other.steps}
        return Mistake(self.causes + other.causes, layer, steps, self.numbers + other.numbers)


def mistake(
    id: str, words: str, numbers: float = 0.1, steps: Mapping[Key, Step] = {}, **layer: Any
) -> Mistake:
    return Mistake((Cause(id, f"the device {words}"),), layer, steps, numbers)


class Evidence:
    """Some rows of the device's array, each value with its tolerance."""

    def __init__(self, scene: Scene, start: Array, actual: Array, allowed: Array, rows: Array):
        self.scene, self.rows = scene, rows
        self._whole = start, actual, allowed
        self.actual, self.allowed = actual[rows], allowed[rows]
        self.size = rms(finite(self.actual) - np.median(finite(self.actual))) or 1.0
        bounds = np.stack([self.actual - self.allowed, self.actual + self.allowed])
        self._bounds: dict[object, tuple[Array, object]] = {}
        self._last = opened(bounds, ~np.isfinite(self.actual))
        self._sums: dict[object, tuple[Array, object]] = {(): (start[rows], None)}
        if scene.head:
            self._sums.clear()
        self.work = 0.0
        """In nanoseconds, roughly."""
        self.right = Guess(self, ())

    def on(self, rows: Array) -> Evidence:
        return Evidence(self.scene, *self._whole, rows)

    @cached_property
    def everything(self) -> Evidence:
        rows = np.flatnonzero((self.scene.places >= 0).all(1))
        return self if len(rows) == len(self.rows) else self.on(rows)

    def sums(self, guess: Guess) -> Array:
        changes = [own.layer for own in guess.mistakes if own.layer]
        if (key := tuple(sorted(map(id, changes)))) not in self._sums:
            self._sums[key] = self.sums_of(guess.layer), changes
        return self._sums[key][0]

    def sums_of(self, layer: Layer) -> Array:
        self.spend(layer)
        return layer.sums(self.rows)

    def spend(self, layer: Layer, times: float = 1) -> None:
        cells = layer.filter[0].size * layer.groups
        each_row = layer.filter.size / 8 + 8 * cells
        self.work += times * (1e5 + len(self.rows) * each_row + 4 * layer.filter.size)

    def bounds(self, steps: Sequence[Step]) -> Array:
        """Of what these last steps turn into the device's values."""
        if not steps:
            return self._last
        if (key := tuple(map(id, steps))) not in self._bounds:
            self.work += 2e5 + 300 * self.actual.size
            self._bounds[key] = steps[0].backward(self.bounds(steps[1:]), self.rows), steps
        return self._bounds[key][0]


class Guess:
    """A device that makes these mistakes."""

    def __init__(self, evidence: Evidence, mistakes: Sequence[Mistake]) -> None:
        self.evidence, self.mistakes, self.scene = evidence, tuple(mistakes), evidence.scene
        self.changed = {key: step for own in mistakes for key, step in own.steps.items()}
        own = {(at, 0): stage.step for at, stage in enumerate(self.scene.stages)}
        self.steps = dict(sorted((own | self.changed).items()))
        self._values: list[Array] = []

    @cached_property
    def layer(self) -> Layer:
        assert self.scene.head is not None
        changes = {name: new for own in self.mistakes for name, new in own.layer.items()}
        return self.scene.head.layer._replace(**changes)

    @property
    def cost(self) -> float:
        """How much it takes to say."""
        return sum(len(own.causes) + own.numbers for own in self.mistakes)

    def admits(self, other: Mistake) -> bool:
        fields = {name for own in self.mistakes for name in own.layer}
        return fields.isdisjoint(other.layer) and self.changed.keys().isdisjoint(other.steps)

    def plus(self, other: Mistake) -> Guess:
        return Guess(self.evidence, (*self.mistakes, other))

    def without(self, other: Mistake) -> Guess:
        return Guess(self.evidence, [own for own in self.mistakes if own is not other])

    def before(self, key: Key) -> Array:
        """The values that a step at this key gets."""
        count, values = sum(own < key for own in self.steps), self._values
        values += [] if values else [self.evidence.sums(self)]
        for step in list(self.steps.values())[len(values) - 1 : count]:
            values.append(step.forward(values[-1], self.evidence.rows))
        return values[count]

    def after(self, key: Key) -> Array:
        """The bounds of the values that a step at this key must give."""
        return self.evidence.bounds([step for own, step in self.steps.items() if own > key])

    @property
    def values(self) -> Array:
        return self.before((len(self.scene.stages), 0))

    @cached_property
    def errors(self) -> Array:
        self.evidence.work += 1e5 + 20 * self.evidence.actual.size
        return distance(self.values, self.evidence.actual)

    @cached_property
    def wrong(self) -> Array:
        return self.errors > self.evidence.allowed

    @cached_property
    def misfit(self) -> float:
        """From 0 to 1. The root favours a guess that gets many values just right."""
        return float(np.sqrt(np.minimum(self.errors / self.evidence.size, 1)).mean())
