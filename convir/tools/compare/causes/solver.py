"""Solves for the one or two mistakes in a layer that give a device's values.

Each family of mistakes is fitted to a sample of the values. If none fits alone, the few that come
nearest are each taken for granted, and the families are fitted on top of them. Whatever fits, and
rests on enough values, is put in the place of the ops and judged on all values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.dialect.ops.base import TensorOp
from convir.tools.compare.causes import result_mistakes, sum_mistakes, tap_mistakes, window_mistakes
from convir.tools.compare.causes.fitting import target_of
from convir.tools.compare.causes.guess import Evidence, Family, Guess, Mistake
from convir.tools.compare.causes.rebuilding import rebuilt
from convir.tools.compare.causes.scene import Scene
from convir.tools.compare.causes.variants import Compute
from convir.tools.compare.difference import distance, rms
from convir.tools.compare.precision import finite
from convir.tools.compare.subgraph import Subgraph

_OF_THE_LAYER: tuple[Family, ...] = (
    window_mistakes.padding_constant,
    tap_mistakes.lost_taps,
    tap_mistakes.fitted_taps,
    sum_mistakes.dropped_channels,
    sum_mistakes.narrow_sums,
)
_OF_THE_RESULT: tuple[Family, ...] = (sum_mistakes.saturations, result_mistakes.unwritten)
_AFTER_EACH_STAGE = (
    result_mistakes.activations,
    result_mistakes.offsets,
    result_mistakes.scales,
    result_mistakes.channel_orders,
)

_SAMPLED_VALUES, _SAMPLED_PRODUCTS, _LEAST_ROWS, _MOST_ROWS = 1 << 14, 1 << 25, 32, 512
_MOST_STAGES, _FIRSTS, _MOST_CONFIRMATIONS, _REFITS = 8, 12, 8, 3
# The work for the first few mistakes of a pair grows with the layer. Others get what is spare.
_LEAST_WORK, _MOST_WORK, _WORK_PER_PRODUCT, _SPARE_WORK = 1e9, 4e9, 40, 3e8
GAIN = 6
"""A mistake must divide the error of the values that it mends by this."""
_MENDED = 8
# A mistake must tell this many bits of the device's values, beyond those of its own numbers.
_LEAST_BITS, _VALUES_PER_NUMBER = 8, 1.5


class Solver:
    def __init__(self, subgraph: Subgraph, scene: Scene, actual: Array) -> None:
        self._subgraph, self.scene = subgraph, scene
        golden, is_whole = subgraph.golden, not element_of(subgraph.target).is_float
        agreement = subgraph.agreement(golden, actual)
        self._share = min(agreement.tolerance / (agreement.size or 1), 2**-7)
        own = golden.error.tolerance() if golden.error else np.zeros(actual.shape)
        allowed = np.maximum(finite(own), agreement.tolerance)
        values = self._actual = actual.astype(np.float64)
        allowed = np.floor(allowed) if is_whole else allowed + self._share * np.abs(finite(values))
        self._spare = is_whole and any(not own.is_whole or own.wrapping for own in scene.stages)
        self._grain = 1.0 if not (finite(values) % 1).any() else 0.0
        wrong = (distance(golden.values, actual) > allowed).ravel()[scene.places]
        first = scene.stages[0]
        start = subgraph.values[first.value].ravel()[first.places].astype(np.float64)
        rows = _sampled_rows(scene, np.asarray(wrong.any(1)))
        values, allowed = (own.ravel()[scene.places] for own in (values, allowed))
        self.evidence = Evidence(scene, start, values, allowed, rows)
        self._start = subgraph.known.get(first.value)
        self._confirmations = 0
        self._variants: list[Guess] = []
        self._akin: list[Mistake] = []
        self.tried = 0

    def note(self, variant: Mistake, *akin: Mistake) -> bool:
        """Whether a variant may fit alone. If it does not, it may still be one of two mistakes."""
        self._variants.append(guess := self.evidence.right.plus(variant))
        self._akin += akin
        return self._is_near(guess)

    def fits_in_order(self, order: Array, mistakes: Sequence[Mistake]) -> bool:
        """Whether a variant may fit that also moves the result: `order` has each value's source."""
        guess, places = Guess(self.evidence, mistakes), np.empty(order.size, int)
        places[order.ravel()] = np.arange(order.size)
        actual = self._actual.ravel()[places[self.scene.places[self.evidence.rows]]]
        allowed = self.evidence.allowed.max() + self._spare + self._share * np.abs(finite(actual))
        return bool((distance(guess.values, actual) <= allowed).all())

    def solve(self, confirm: Callable[[Mapping[TensorOp, Compute]], bool]) -> Guess | None:
        right, head = self.evidence.right, self.scene.head
        if not right.wrong.any():
            return None
        listed = list(window_mistakes.listed(head)) if head else []
        listed += sum_mistakes.narrow_factors(self.scene)
        listed = list(filter(self._changes_something, map(right.plus, [*self._akin, *listed])))
        singles = [*listed, *self._fitted(right)]
        if found := self._confirmed(singles, confirm):
            return found
        listed += filter(self._changes_something, self._variants)
        if found := self._confirmed(list(_crossed(listed)), confirm):
            return found
        pairs: list[Guess] = []
        products = len(self.scene.places) * (head.layer.filter.size if head else 1)
        budget = self.evidence.work + min(
            max(_WORK_PER_PRODUCT * products, _LEAST_WORK), _MOST_WORK
        )
        firsts = _likeliest([*listed, *filter(self._changes_something, singles)])
        for number, first in enumerate(firsts):
            if self.evidence.work > (budget if number < _FIRSTS else _SPARE_WORK):
                break
            seconds = [own.mistakes[0] for own in listed if first.admits(own.mistakes[0])]
            options = [*map(first.plus, seconds), *self._fitted(first)]
            near = list(filter(self._is_near, options))
            if not near and options:
                near = [*filter(self._is_near, [self._refitted(min(options, key=_misfit))])]
            plain = [own for own in near if all(part.numbers <= 1 for part in own.mistakes)]
            if found := self._confirmed(plain, confirm):
                return found
            pairs += [own for own in near if own not in plain]
            self.tried += len(options)
        return self._confirmed(pairs, confirm)

    def _changes_something(self, guess: Guess) -> bool:
        return bool((distance(guess.values, self.evidence.right.values) > 0).any())

    def _fitted(self, guess: Guess) -> Iterator[Guess]:
        count = len(self.scene.stages)
        stages = [
            at for at in range(self._start is not None, count) if not 1 < at < count - _MOST_STAGES
        ]
        families = [
            *(_OF_THE_LAYER if self.scene.head else ()),
            *(_OF_THE_RESULT if stages else ()),
        ]
        families += [partial(_at_each, stages[::-1], family) for family in _AFTER_EACH_STAGE]
        for family in families:
            for own in filter(guess.admits, family(guess)):
                if not (self._start and any(at == 0 for at, _ in own.steps)):
                    yield guess.plus(own._replace(refit=family))

    def _refitted(self, guess: Guess, rounds: int = _REFITS) -> Guess:
        """Each mistake in turn is fitted anew, now that the other is known."""
        for _ in range(rounds):
            before = guess
            for own in before.mistakes:
                rest, ids = guess.without(own), [cause.id for cause in own.causes]
                others = filter(rest.admits, own.refit(rest) if own.refit else ())
                others = [
                    new._replace(refit=own.refit) for new in others if new.causes[-1].id in ids
                ]
                options = [*map(rest.plus, others), guess]
                near = list(filter(self._is_near, options))
                guess = _in_order(near)[0] if near else min(options, key=_misfit)
            if rounds == 1 or self._is_near(guess) or guess.misfit > 0.9 * before.misfit:
                break
        return guess

    def _is_near(self, guess: Guess) -> bool:
        """The sample is worked out in doubles, so an integer may round the other way."""
        if (guess.errors > guess.evidence.allowed + self._spare).any():
            return False
        return _mends(guess, guess.evidence.right)

    def _is_borne_out(self, guess: Guess) -> bool:
        """Whether each mistake accounts for more values than chance and its free numbers could."""
        evidence = guess.evidence
        is_telling = target_of(evidence.right.after(window_mistakes.SUM)).weights > 0
        parts = [(guess.without(own), [own]) for own in guess.mistakes]
        for rest, mistakes in [*parts, (evidence.right, guess.mistakes)]:
            if not _mends(guess, rest):
                return False
            mended, numbers = rest.wrong & ~guess.wrong, sum(own.numbers for own in mistakes)
            width = 4 * rms(finite(guess.errors)) + evidence.allowed[mended] / 4
            bits = np.log2(1 + 2 * rest.errors[mended] / np.maximum(width, self._grain)).clip(1, 12)
            if all(own.causes[0].id != "unwritten" for own in mistakes):
                bits = np.where(is_telling[mended], bits, np.minimum(bits, 2))
                # To touch just the wrong values is evidence too.
                bits += np.log2(mended.size / len(bits))
            elif len(bits) < 2:
                return False
            spent = _VALUES_PER_NUMBER * numbers * max(bits.mean(), 3)
            if bits.sum() - spent < _LEAST_BITS * min(0.5 + 2 * numbers, 1):
                return False
        return True

    def _confirmed(
        self, guesses: Sequence[Guess], confirm: Callable[[Mapping[TensorOp, Compute]], bool]
    ) -> Guess | None:
        self.tried += len(guesses)
        for guess in _in_order(list(filter(self._is_near, guesses))):
            for attempt in self._attempts(guess):
                if self._confirmations < _MOST_CONFIRMATIONS and self._is_borne_out(attempt):
                    self._confirmations += 1
                    if confirm(rebuilt(attempt, self._start, self._share)):
                        return attempt
        return None

    def _attempts(self, guess: Guess) -> Iterator[Guess]:
        """A sample may miss the few values that decide a number, as where a ReLU is shut."""
        yield guess
        is_fitted = any(own.refit and own.numbers >= 0.5 for own in guess.mistakes)
        if is_fitted and self._confirmations <= 2 and self.evidence.everything is not self.evidence:
            self._confirmations += 1
            whole = Guess(self.evidence.everything, guess.mistakes)
            yield self._refitted(whole, 1)


def _at_each(
    stages: Sequence[int], family: Callable[[int, Guess], Iterable[Mistake]], guess: Guess
) -> Iterator[Mistake]:
    return (own for at in stages for own in family(at, guess))


def _mends(guess: Guess, other: Guess) -> bool:
    """Whether it takes most of the error from the other's wrong values, and leaves few wrong."""
    before, after = (own.errors[other.wrong].sum() for own in (other, guess))
    return GAIN * after <= before and _MENDED * guess.wrong.sum() < other.wrong.sum()


def _misfit(guess: Guess) -> float:
    return guess.misfit


def _in_order(guesses: Sequence[Guess]) -> list[Guess]:
    """The simplest first, unless another is far nearer."""
    errors = [rms(finite(guess.errors)) + 1e-6 * guess.evidence.size for guess in guesses]
    ranks = [(error > 2 * min(errors), guess.cost) for error, guess in zip(errors, guesses)]
    return [guesses[at] for at in sorted(range(len(guesses)), key=ranks.__getitem__)]


def _crossed(guesses: Sequence[Guess]) -> Iterator[Guess]:
    """The best pairs of another filter and other cells, of which neither need come near alone."""
    filters = [own for own in guesses if "filter" in own.mistakes[0].layer]
    windows = [own for own in guesses if {"axes", "input"} & own.mistakes[0].layer.keys()]
    if not filters or not windows:
        return
    right, layer = filters[0].evidence.right, filters[0].layer
    rows, width = right.evidence.rows[:_LEAST_ROWS], min(len(layer.filter) // layer.groups, 4)
    target = target_of(right.after(window_mistakes.SUM)[:, : len(rows), :width])
    weights = [
        own.layer.filter[:width].reshape(width, -1) - own.layer.filter_zero[:width, None]
        for own in filters
    ]
    cells = (own.layer.patches(rows, own.layer.window.offsets)[0] for own in windows)
    sums = np.stack([own.reshape(len(rows), -1) for own in cells]) @ np.concatenate(weights).T
    sums = sums.reshape(len(windows), len(rows), -1, width).swapaxes(1, 2)
    errors = np.abs((sums - target.middle) * target.weights).sum((2, 3))
    for at in map(int, np.argsort(errors, None, kind="stable")[:_MOST_CONFIRMATIONS]):
        yield windows[at // len(filters)].plus(filters[at % len(filters)].mistakes[0])


def _likeliest(guesses: Sequence[Guess]) -> Iterator[Guess]:
    """Those that come nearest by any of three measures, and of which few are of one kind."""
    # Of those that give the same values, the simplest stands for all.
    by_cost = sorted(guesses, key=lambda guess: -guess.cost)
    guesses = list({(guess.misfit, *guess.changed): guess for guess in by_cost}.values())
    likeness = {guess: _likeness(guess) for guess in guesses}
    orders = (
        sorted(guesses, key=lambda guess: guess.misfit * (1 + guess.cost / guess.errors.size * 4)),
        sorted(guesses, key=lambda guess: -likeness[guess][0]),
        sorted(guesses, key=lambda guess: -likeness[guess][1]),
    )
    kinds: dict[Guess, str] = {}
    for guess in chain.from_iterable(zip(*orders)):
        kind = guess.mistakes[0].causes[0].id
        if sum(own == kind for own in kinds.values()) < 3:
            kinds.setdefault(guess, kind)
    firsts = {kind: guess for guess, kind in reversed(kinds.items())}
    ranked = [*islice(kinds, 3), *(guess for guess in kinds if guess in firsts.values()), *kinds]
    return iter(dict.fromkeys(ranked))


def _likeness(guess: Guess) -> tuple[float, float]:
    """The channels' mean correlation with the device's own, and with whichever is most alike."""
    device, ours = (finite(own) for own in (guess.evidence.actual[:, :64], guess.values))
    device, ours = (own - own.mean(0) for own in (device, ours))
    device, ours = (finite(own / np.linalg.norm(own, axis=0)) for own in (device, ours))
    products = np.abs(device.T @ ours)
    return float(products.diagonal().mean()), float(products.max(1).mean())


def _sampled_rows(scene: Scene, is_wrong: Array) -> Array:
    """Wrong rows, rows on the border, and any others, in turn."""
    is_held = np.asarray((scene.places >= 0).all(1))
    products = scene.head.layer.filter.size if scene.head else 1
    count = min(_SAMPLED_VALUES // scene.shape[-1], _SAMPLED_PRODUCTS // products, _MOST_ROWS)
    count = max(count, _LEAST_ROWS)
    on_border = np.ones(scene.shape[:-1], bool)
    on_border[(slice(None), *(slice(1, -1) for _ in scene.shape[2:]))] = False
    random, keys = np.random.default_rng(0), np.full(len(is_held), np.inf)
    for pool, step in ((is_wrong, 1), (on_border.ravel(), 2), (is_held, 1)):
        rows = random.permutation(np.flatnonzero(pool & is_held))
        keys[rows] = np.minimum(keys[rows], step * np.arange(len(rows)))
    return np.argsort(keys, kind="stable")[: min(count, is_held.sum())]
