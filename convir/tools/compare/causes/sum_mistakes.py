"""Mistakes in how a convolution adds its products up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import TypeAlias

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.elements import F32, element_of
from convir.dialect.ops.convolution import ConvolutionOp
from convir.tools.compare.causes.fitting import runs_of, show_indices, solved, target_of
from convir.tools.compare.causes.guess import ACTIVATION, Guess, Mistake, mistake
from convir.tools.compare.causes.pointwise import wrapped
from convir.tools.compare.causes.rounding_variants import TO_FEWER_BITS
from convir.tools.compare.causes.scene import Scene
from convir.tools.compare.causes.tail import affine, wrap
from convir.tools.compare.causes.window_mistakes import SUM
from convir.tools.compare.precision import finite

_Summing: TypeAlias = Callable[[Array, Array], Array]

_MOST_CHANNELS = 4096


def dropped_channels(guess: Guess) -> Iterator[Mistake]:
    layer, evidence = guess.layer, guess.evidence
    groups, depth = layer.groups, layer.filter.shape[1]
    if layer.kind != "conv" or not groups * depth > 1 or depth > _MOST_CHANNELS:
        return
    width, taps = len(layer.filter) // groups, layer.taps
    count = max(-(-(3 * depth + 1000) // width), 8)
    rows, target = evidence.rows[:count], target_of(guess.after(SUM)[:, :count])
    width = min(width, -(-(3 * depth + 1000) // len(rows)))
    columns = np.arange(len(layer.filter)).reshape(groups, -1)[:, :width].ravel()
    target = target._replace(middle=target.middle[:, columns], weights=target.weights[:, columns])
    weights = layer.weights()[:, :width][..., taps.numbers] * taps.weights
    terms = layer.patches(rows, taps.offsets).swapaxes(1, 2) @ weights.transpose(0, 2, 3, 1)
    terms = finite(terms.transpose(1, 2, 0, 3).reshape(depth, len(rows), -1))
    evidence.spend(layer)
    evidence.work += terms.size * (40 + depth / 20) + depth**3 / 20
    lost = (terms.sum(0) - target.middle)[None]
    low, high = guess.after(SUM)
    is_idle = ((low <= 0) & (high >= 0)).all(0).reshape(groups, -1).all(1)
    if groups > 1 and (is_idle := is_idle & guess.wrong.any(0).reshape(groups, -1).any(1)).any():
        yield without_channels(np.repeat(is_idle, depth))
    seen: list[list[bool]] = []
    for centred in (False, True)[: 1 + (depth > 1 and len(rows) > 3)]:
        both = np.concatenate([terms, lost])
        both = (target.centred(both) if centred else both) * target.weights
        both = both.reshape(depth + 1, len(rows), groups, -1).transpose(2, 0, 1, 3)
        both = both.reshape(groups, depth + 1, -1)
        for dropped in _droppings(both[:, :-1], both[:, -1], bool(centred) or depth < 256):
            if dropped.any() and not dropped.all() and dropped.tolist() not in seen:
                seen.append(dropped.tolist())
                yield without_channels(dropped)


def without_channels(dropped: Array) -> Mistake:
    channels = np.flatnonzero(dropped)
    words = f"leaves {show_indices('input channel', channels)} out of the sum"
    return mistake("channels-dropped", words, 0.3 + 0.1 * len(runs_of(channels)), kept=~dropped)


def _droppings(terms: Array, lost: Array, solves: bool) -> Iterator[Array]:
    """Masks of the channels whose terms, by group, channel and value, may add up to `lost`.

    Few values do not decide a weight for each channel, so the best ends of a group are tried too.
    """
    groups, depth = map(int, terms.shape[:2])
    if solves:
        weights = solved(terms, lost)
        yield (weights > 0.5).ravel()
        # Under a wrong scale of the output channels, those that are kept have another weight.
        yield (weights > (1 + np.quantile(weights, 0.1)) / 2).ravel()
    firsts, places = terms.cumsum(1), np.arange(depth)
    shapes = (firsts, np.less_equal), (firsts[:, -1:] - firsts + terms, np.greater_equal)
    for sums, compare in (*shapes, (terms, np.equal)):
        gains = np.square(lost).sum(1)[:, None] - np.square(sums - lost[:, None]).sum(2)
        yield np.tile(compare(places, gains.sum(0).argmax()), groups)
        group, at = divmod(int(gains.argmax()), depth)
        yield np.outer(np.arange(groups) == group, compare(places, at)).ravel()


def narrow_factors(scene: Scene) -> Iterator[Mistake]:
    if not (
        scene.head and isinstance(scene.op, ConvolutionOp) and element_of(scene.op.input) == F32
    ):
        return
    for name, rounding in TO_FEWER_BITS.items():
        words = f"rounds its operands to {name} before it multiplies them"
        yield mistake("rounding", words, summing=(way := partial(_narrowed, rounding)))
        if scene.bias is not None:
            steps = {(1, 0): affine(1, rounding(scene.bias))}
            yield mistake(
                "rounding", f"rounds its operands and its bias to {name}", 0.2, steps, summing=way
            )


def _narrowed(rounding: Callable[[Array], Array], cells: Array, weights: Array) -> Array:
    cells, weights = (rounding(own).reshape(*own.shape[:2], -1) for own in (cells, weights))
    return cells @ weights.swapaxes(1, 2)


def saturations(guess: Guess) -> Iterator[Mistake]:
    for at, stage in enumerate(guess.scene.stages):
        if stage.wrapping:
            words = "wraps its result around where it should saturate"
            yield mistake("saturation", words, steps={(at, 0): stage.wrapping})
        elif at and stage.is_whole and np.abs(guess.before(key := (at, ACTIVATION))).max() >= 2**15:
            words = "wraps its sum to 16 bits"
            yield mistake("saturation", words, 0.2, {key: wrap(-(2**15), 2**15 - 1)})


def narrow_sums(guess: Guess) -> Iterator[Mistake]:
    """Some take a step for each product, so only the one that is best on a few rows is given."""
    if guess.layer.kind in ("max", "min") or guess.layer.moved:
        return
    options = [mistake("saturation", words, 0.2, summing=way) for words, way in _ways(guess)]
    if not options:
        return
    evidence, layer = guess.evidence, guess.layer
    worst = np.argsort(-guess.wrong.sum(1), kind="stable")[: max(512 // len(layer.filter), 2)]
    few = Guess(evidence.on(evidence.rows[worst]), guess.mistakes)
    best = min(options, key=lambda own: few.plus(own).misfit)
    evidence.work += len(options) * (5e3 * layer.filter[0].size + 20 * layer.filter.size)
    if few.plus(best).misfit < few.misfit:
        evidence.spend(layer, 30)
        yield best


def _ways(guess: Guess) -> Iterator[tuple[str, _Summing]]:
    layer, bias, head = guess.layer, guess.scene.bias, guess.scene.head
    assert head is not None
    is_whole, (step, steps) = guess.scene.stages[0].is_whole or head.scales, head.scales or (1, 1)
    unit = np.broadcast_to(step * steps, len(layer.filter))
    factor = 1 / (unit * layer.share(guess.evidence.rows))
    starts = [0] if bias is None else [0, bias / unit]
    seen = np.abs(finite(guess.after(SUM)) * factor).min(0).max()
    largest = np.abs(finite(guess.before(SUM)) * factor).max()
    seen, largest = seen - np.abs(starts[-1]).max(), largest + np.abs(starts[-1]).max()
    depth, taps = layer.filter.shape[1], layer.filter[0, 0].size
    # The usual widths, and the least that holds the device's sums.
    widths = sorted({8, 16, int(np.clip(np.ceil(np.log2(max(seen, 1))) + 1, 8, 32))})
    ranges = {f"{bits} bits": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in widths}
    parts = {("tap", False): depth, ("input channel", True): taps} if min(depth, taps) > 1 else {}
    parts |= {("product", own): 1 for own in (False, min(depth, taps) > 1)}
    for name, (least, most) in (ranges if is_whole else {"f16": (-65504, 65504)}).items():
        saturated = partial(np.clip, a_min=least, a_max=most)
        ways = {("saturates", "", False, depth * taps): saturated} if largest > most else {}
        if ways and is_whole:
            ways["wraps", "", False, depth * taps] = partial(wrapped, least=least, most=most)
        if name in ("16 bits", "f16") or most < 4 * seen:
            ways |= {
                ("saturates", f" after each {a}", b, n): saturated for (a, b), n in parts.items()
            }
        for ((verb, when, by_channel, size), limit), start in product(ways.items(), starts):
            if seen < 1.1 * most < 4 * largest:
                way = partial(_running, limit, size, by_channel, start)
                yield f"{verb} its sum to {name}{when}", partial(_in_steps, step, steps, way)
    zero = head.stored_zero[1] if head.stored_zero else 0
    product_ = (np.abs(layer.input).max() / step + 256) * np.abs(layer.filter).max() / np.min(steps)
    if is_whole and layer.kind == "conv" and product_ >= 2**14:
        orders = {(False, False), (min(depth, taps) > 1, False), (False, depth % 2 == 1)}
        for shift, order in product(sorted({0, zero, zero + 128}), sorted(orders)):
            words = "saturates the sum of each two products to 16 bits, as x86's vpmaddubsw does"
            yield words, partial(_in_steps, step, steps, partial(_in_pairs, shift, *order))


def _in_steps(
    step: float, steps: Array | float, way: _Summing, cells: Array, weights: Array
) -> Array:
    """On the stored integers, of which the cells and each channel's weights are multiples."""
    if step == 1 and np.all(steps == 1):
        return way(cells, weights)
    steps = np.broadcast_to(steps, weights.shape[0] * weights.shape[1]).reshape(len(weights), 1, -1)
    whole = np.rint(weights / steps.swapaxes(1, 2)[..., None])
    return way(np.rint(cells / step), whole) * (step * steps)


def _parts(cells: Array, weights: Array, by_channel: bool, size: int) -> Iterator[Array]:
    """The sums of each few products, of which those of one channel or of one tap come together."""
    cells, weights = (own if by_channel else own.swapaxes(2, 3) for own in (cells, weights))
    cells = cells.reshape(*cells.shape[:2], -1)
    weights = np.ascontiguousarray(weights.reshape(*weights.shape[:2], -1).swapaxes(1, 2))
    for at in range(0, cells.shape[-1], size):
        yield cells[..., at : at + size] @ weights[:, at : at + size]


def _running(
    limit: Callable[[Array], Array],
    size: int,
    by_channel: bool,
    bias: Array | float,
    cells: Array,
    weights: Array,
) -> Array:
    total = start = np.reshape(np.rint(bias), (len(cells), 1, -1) if np.ndim(bias) else 1)
    for part in _parts(cells, weights, by_channel, size):
        total = limit(total + part)
    return total - start


def _in_pairs(shift: int, by_channel: bool, padded: bool, cells: Array, weights: Array) -> Array:
    """The device multiplies the stored inputs, or unsigned ones, and takes `shift` off later."""
    margins = [(0, 0), (0, 0), (0, int(padded)), (0, 0)]
    parts = _parts(np.pad(cells + shift, margins), np.pad(weights, margins), by_channel, 2)
    return sum(
        (part.clip(-(2**15), 2**15 - 1) for part in parts), -shift * weights.sum((2, 3))[:, None]
    )
