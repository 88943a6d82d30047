"""Solves for which tap of the filter meets which cell of the window."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from convir.dialect.constants import Array
from convir.shapes.findings import Cause
from convir.tools.compare.causes.fitting import show_some, solved, target_of
from convir.tools.compare.causes.guess import Guess, Mistake, mistake
from convir.tools.compare.causes.layer import Layer, Taps, by_group
from convir.tools.compare.causes.window_mistakes import SUM, axis_name, dilated_by, moved, shifted
from convir.tools.compare.precision import finite

_Terms = dict[tuple[int, tuple[int, ...]], float]
"""The weight of each tap at each offset."""

_ROUNDS = 5
_MOST_TAPS, _MOST_LISTED = 256, 27
_MOST_CELLS = 1 << 21


def lost_taps(guess: Guess) -> Iterator[Mistake]:
    """Each tap and each line of taps, for a pool, or where the values are too few for a fit."""
    layer = guess.layer
    window, kernel = layer.window, [axis.kernel for axis in layer.axes]
    count = len(window.numbers)
    if count == 1 or (layer.kind == "conv" and guess.evidence.actual.size > 12 * count):
        return
    places = np.unravel_index(window.numbers, kernel)
    lines = [
        own == at for own, size in zip(places, kernel) if 1 < size < count for at in (0, size - 1)
    ]
    ones = window.numbers if count <= _MOST_LISTED else (0, count - 1)
    for lost in [*lines, *(window.numbers == tap for tap in ones)]:
        taps = Taps(*(own[~lost] for own in window))
        words = f"leaves out {_show_taps(layer, window.numbers[lost])}"
        yield mistake("window-taps", words, 0.3, moved=taps)
        if layer.divisor:
            yield mistake("window-taps", words, 0.3, moved=taps, recounts=True)
    steps = np.eye(len(kernel), dtype=int)
    for line, move in product(lines, [*steps, *-steps]):
        if layer.kind != "conv" and np.ptp(window.offsets[line] @ move) == 0:
            taps = window._replace(offsets=window.offsets + line[:, None] * move)
            words = show_some(words for words, _ in _irregular(layer, taps))
            yield mistake("window-taps", words, 0.4, moved=taps)


def reweighted(layer: Layer, weights: Array) -> Iterator[Mistake]:
    """With each tap in its place, so many times."""
    pairs = zip(layer.window.offsets.tolist(), weights.tolist())
    return _named(layer, {(tap, tuple(at)): n for tap, (at, n) in enumerate(pairs) if n})


def fitted_taps(guess: Guess) -> Iterator[Mistake]:
    layer = guess.layer
    if layer.kind in ("max", "min") or len(layer.window.numbers) > _MOST_TAPS:
        return
    found = _pursued(guess)
    large = [
        weight for weight in found.values() if abs(weight) > 0.3 * max(map(abs, found.values()))
    ]
    # A wrong scale of the channels, which is another mistake, moves all weights alike.
    gains = [1.0, float(np.median(large))] if large else []
    whole = [
        {term: float(n) for term, w in found.items() if (n := round(w / (gain or 1)))}
        for gain in gains
    ]
    for terms in whole[:1] if whole[:1] == whole[1:] else whole:
        yield from _named(layer, terms)


def _pursued(guess: Guess) -> _Terms:
    """There are too many terms to fit all, so each round adds those that the rest of the device's
    values leans to, and drops those that got no weight."""
    layer, evidence = guess.layer, guess.evidence
    reach = 3 if len(layer.axes) < 3 else 2 if len(layer.axes) == 3 else 0
    reach *= layer.kind == "conv"
    spans = [range(-reach, axis.extent + reach) for axis in layer.axes]
    offsets = np.array(list(product(*spans)))
    count = _MOST_CELLS // (len(offsets) * layer.input.shape[-1])
    if not count:
        return {}
    rows, target = evidence.rows[:count], target_of(guess.after(SUM)[:, :count])
    cells, weights = finite(layer.patches(rows, offsets)), layer.weights()
    cells *= np.reshape(layer.share(rows), (-1, 1, 1))
    norms = np.einsum("goit,goit->tgi", weights, weights).reshape(weights.shape[-1], -1)
    norms = np.sqrt(norms @ np.einsum("gpiu,gpiu->giu", cells, cells).reshape(-1, len(offsets)))
    known = np.count_nonzero(target.weights)
    # With values to spare, an offset of each channel may be another mistake's.
    is_ample = known > 4 * (len(norms) + len(layer.filter))
    own = np.ravel_multi_index(tuple(layer.window.offsets.T + reach), tuple(map(len, spans)))
    usual = np.zeros(norms.shape)
    usual[layer.window.numbers, own] = 1
    is_active, found, error = usual > 0, usual, np.inf
    for _ in range(_ROUNDS):
        taps, at = np.nonzero(is_active)
        evidence.spend(layer, 3 + 3 * len(taps) / len(norms))
        evidence.work += target.middle.size * len(taps) * (20 + len(taps) / 8) + 8 * cells.size
        terms = np.moveaxis(cells, 3, 0)[at] @ weights.transpose(3, 0, 2, 1)[taps]
        terms = terms.transpose(0, 2, 1, 3).reshape(len(taps), len(rows), -1)
        both = np.concatenate([terms, target.middle[None]])
        both = (target.centred(both) if is_ample else both) * target.weights
        terms, wanted = both[:-1].reshape(len(taps), -1), both[-1].ravel()
        fitted = usual[taps, at] + solved(terms, wanted - usual[taps, at] @ terms)
        rest = wanted - fitted @ terms
        if not (new := float(rest @ rest)) < 0.9 * error:
            break
        found, error = np.zeros(norms.shape), new
        found[taps, at] = fitted
        if error < 1e-8 * (wanted @ wanted) or not reach:
            break
        rest = by_group(rest.reshape(target.middle.shape) * target.weights, layer.groups)
        back = (rest @ weights.reshape(*weights.shape[:2], -1)).reshape(-1, len(norms))
        leaning = finite(np.abs(back.T @ cells.reshape(len(back), -1)) / norms) * ~is_active
        is_active = np.abs(found) > 0.2 * min(np.abs(found).max(), 1)
        order = np.argsort(-leaning, None)[
            : min(2 * len(norms), max(known // 2 - is_active.sum(), 1))
        ]
        is_active.flat[order] = True
    return {
        (int(t), tuple(map(int, offsets[u]))): float(found[t, u])
        for t, u in zip(*np.nonzero(found))
    }


def _named(layer: Layer, terms: _Terms) -> Iterator[Mistake]:
    """As the regular window that has the most of these terms, and then with what is left over."""
    # Other weights are a wrong scale, or chance.
    if not terms or min(terms.values()) != 1 or max(terms.values()) > len(layer.window.numbers):
        return
    axes, rank = layer.axes, len(layer.axes)
    taps, offsets = np.array([tap for tap, _ in terms]), np.array([at for _, at in terms])
    places = np.unravel_index(taps, [axis.kernel for axis in axes])
    changed, shifts = list(axes), [0] * rank
    for at, (axis, place, offset) in enumerate(zip(axes, places, offsets.T)):
        votes: Counter[tuple[bool, int, int]] = Counter()
        others = range(1, axis.dilation + 4) if axis.kernel > 1 else ()
        for flipped, dilation in product(
            {axis.reversed, axis.kernel > 1 and not axis.reversed}, {axis.dilation, *others}
        ):
            starts = offset - dilation * (axis.kernel - 1 - place if flipped else place)
            votes.update((flipped, dilation, int(start)) for start in starts)
        usual = axis.reversed, axis.dilation, 0
        flipped, dilation, start = max(
            votes,
            key=lambda own: (
                votes[own] + 0.1 * len(taps) * (own == usual),
                own[2] == 0,
                own[1] == usual[1],
            ),
        )
        changed[at] = moved(axis, axis.low - start)._replace(reversed=flipped, dilation=dilation)
        shifts[at], offsets[:, at] = -start, offset - start
    causes: list[Cause] = []
    if flips := [at for at in range(rank) if changed[at].reversed != axes[at].reversed]:
        along = show_some(axis_name(layer, at) for at in flips)
        causes.append(Cause("filter-flipped", f"the device flips the filter along its {along}"))
    growth = [(new.extent - old.extent) // 2 for old, new in zip(axes, changed)]
    if any(new.dilation != old.dilation for old, new in zip(axes, changed)):
        causes.append(dilated_by(axes, changed))
    if any(shifts) and shifts != growth:
        causes.append(shifted(layer, shifts))
    fields = {"axes": tuple(changed)} if causes else {}
    if causes:
        yield Mistake(tuple(causes), fields, numbers=0.3)
    used = Taps(taps, offsets, np.array(list(terms.values()), np.float64))
    if parts := list(_irregular(layer._replace(**fields), used)):
        words = show_some(words for words, _ in parts)
        causes.append(Cause("window-taps", f"the device {words}"))
        count = sum(count for _, count in parts)
        yield Mistake(tuple(causes), fields | {"moved": used}, numbers=0.3 + 0.3 * count)


def _irregular(layer: Layer, used: Taps) -> Iterator[tuple[str, int]]:
    """The words for each way in which the taps differ from the window's, and how many do so."""
    window = layer.window
    if len(lost := np.setdiff1d(window.numbers, used.numbers)):
        yield f"leaves out {_show_taps(layer, lost)}", len(lost)
    moves = used.offsets - window.offsets[used.numbers]
    stays = used.numbers[~moves.any(1)]
    kinds: dict[str, list[int]] = {}
    for tap, move, weight in zip(used.numbers, moves, used.weights):
        times = {1: "", 2: " twice"}.get(weight, f" {weight:g} times")
        if move.any():
            also = "also " * (tap in stays)
            kinds.setdefault(f"{also}reads {{}}{times} at an offset of {move.tolist()}", []).append(
                tap
            )
        elif times:
            kinds.setdefault(f"counts {{}}{times}", []).append(tap)
    for words, taps in kinds.items():
        yield words.format(_show_taps(layer, np.array(taps))), len(taps)


def _show_taps(layer: Layer, taps: Array) -> str:
    kernel = [axis.kernel for axis in layer.axes]
    places = np.unravel_index(taps, kernel)
    for axis, own in enumerate(places):
        if len(taps) > 1 and len(set(own)) == 1 and len(taps) * kernel[axis] == np.prod(kernel):
            return f"the {len(taps)} taps at {axis_name(layer, axis)} {own[0]}"
    shown = show_some(str(place) for place in np.stack(places, 1).tolist())
    return f"tap {shown}" if len(taps) == 1 else f"{len(taps)} taps, {shown}"
