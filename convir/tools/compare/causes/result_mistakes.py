"""Mistakes after the sum. Most are tried after each stage on the way to the device's value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from math import inf

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.ops.base import TensorOp
from convir.tools.compare.causes.fitting import (
    factor,
    outside,
    runs_of,
    shortest,
    show_indices,
    show_some,
    target_of,
)
from convir.tools.compare.causes.guess import (
    ACTIVATION,
    OFFSET,
    ORDER,
    SCALE,
    UNWRITTEN,
    Guess,
    Key,
    Mistake,
    mistake,
)
from convir.tools.compare.causes.pointwise import erf, kind_of, sigmoid
from convir.tools.compare.causes.scene import Scene
from convir.tools.compare.causes.tail import (
    IDENTITY,
    Step,
    affine,
    clamp,
    clamp_name,
    curve,
    opened,
)
from convir.tools.compare.difference import distance
from convir.tools.compare.precision import finite

_CURVES: dict[str, Callable[[Array], Array]] = {
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "SiLU": lambda x: x * sigmoid(x),
    "GELU": lambda x: x * (1 + erf(x * 0.5**0.5)) / 2,
    "GELU by tanh": lambda x: x * sigmoid((8 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)),
    "hard swish": lambda x: x * (x / 6 + 0.5).clip(0, 1),
    "hard sigmoid": lambda x: (x / 6 + 0.5).clip(0, 1),
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "absolute value": np.abs,
}
# A clamp to a range that is this wide, and the same on both sides, is a format's.
_LEAST_LIMIT = 127
_EVERYWHERE = np.sinh(np.linspace(-20, 20, 401))


def _place(scene: Scene, at: int) -> str:
    if at + 1 == len(scene.stages):
        return ""
    if scene.stages[at + 1].activation:
        return f", before its {scene.stages[at + 1].activation}"
    op = scene.stages[at].value.owner
    if op is scene.op or not isinstance(op, TensorOp):
        return ", before its bias" if at == 0 and scene.bias is not None else ", in its sum"
    return f", after its {scene.stages[at].activation or kind_of(op)}"


def _each_channel(values: Array, usual: float) -> tuple[str, str, int]:
    """The numbers that are not the usual one, their channels, and how many of them differ."""
    channels = np.flatnonzero(values != usual)
    numbers = values.ravel()[channels]
    where = "every channel" if len(channels) == values.size else show_indices("channel", channels)
    if len(set(numbers)) == 1:
        return f"{numbers[0]:.6g}", where, 1 if values.ndim == 0 else len(channels)
    where = show_indices("channel", channels)
    return show_some(f"{number:.6g}" for number in numbers), where, len(channels)


def offsets(at: int, guess: Guess) -> Iterator[Mistake]:
    scene, key = guess.scene, (at, OFFSET)
    if scene.bias is not None and at == 0:
        yield mistake("channel-offset", "adds the bias twice", 0.1, {key: affine(1, scene.bias)})
        return
    values, is_whole = guess.before(key), scene.stages[at].is_whole
    bounds = affine(1, 0, is_whole).backward(guess.after(key), guess.evidence.rows)
    for shared in (True, False):
        shift, slack = factor(values, np.ones(values.shape), bounds, shared)
        if (shift := np.rint(shift) if is_whole else shift).any():
            numbers, where, count = _each_channel(shift, 0)
            step = affine(1, shift, slack=0 if is_whole else slack)
            words = f"adds {numbers} to {where}{_place(scene, at)}"
            yield mistake("channel-offset", words, count, {key: step})


def scales(at: int, guess: Guess) -> Iterator[Mistake]:
    scene, key = guess.scene, (at, SCALE)
    values, is_whole = guess.before(key), scene.stages[at].is_whole
    bounds = affine(1, 0, is_whole).backward(guess.after(key), guess.evidence.rows)
    # Where a requantisation follows, the scale is its own, and nothing is rounded before it.
    spare = float(is_whole and any(stage.wrapping for stage in scene.stages[at + 1 :]))
    bounds = bounds + np.array([-spare, spare])[:, None, None] / 2
    for shared, centred in ((True, False), (False, False), (True, True), (False, True))[
        : 2 if guess.mistakes else 4
    ]:
        growth, slack = factor(values, values, bounds, shared, centred)
        if (1 + growth != 1).any() and (1 + growth).any():
            numbers, where, count = _each_channel(1 + growth, 1)
            step = affine(1 + growth, 0, is_whole, finite((slack + spare) / abs(1 + growth)))
            words = f"multiplies {where} by {numbers}{_place(scene, at)}"
            scale = mistake("channel-scale", words, count, {key: step})
            if not centred:
                yield scale
            else:
                yield from (scale.joined(own) for own in offsets(at, guess.plus(scale)))


def channel_orders(at: int, guess: Guess) -> Iterator[Mistake]:
    stages, head = guess.scene.stages, guess.scene.head
    if guess.scene.shape[-1] == 1:
        return
    if at + 1 == len(stages) or not stages[at + 1].is_uniform:
        yield from _orders((at, ORDER), np.ones(guess.scene.shape[-1]), guess)
    if (
        head
        and head.scales
        and head.filter_scales is not None
        and stages[at].value is stages[0].value
    ):
        # The device may move its integer sums, before it gives each channel its scale.
        yield from _orders((at, ORDER), np.asarray(head.scales[1]), guess)


def _orders(key: Key, scales: Array, guess: Guess) -> Iterator[Mistake]:
    values, target = finite(guess.before(key)) / scales, target_of(guess.after(key) / scales)
    guess.evidence.work += values.size * values.shape[1] / 2 + 60 * values.shape[1] ** 2
    weights, middle = np.square(target.weights).T, target.middle.T
    squares, sums = weights @ np.square(values), weights @ values
    products = (weights * middle) @ values
    gaps = squares - 2 * products + (weights * np.square(middle)).sum(1)[:, None]
    # The correlation also sees through a wrong scale and offset.
    total = weights.sum(1)[:, None]
    shared = products - sums * (weights * middle).sum(1)[:, None] / total
    own = np.square(target.centred(target.middle) * target.weights).sum(0)[:, None]
    likeness = finite(shared / np.sqrt((squares - np.square(sums) / total) * own))
    for costs in (np.where(total > 0, gaps / (np.abs(gaps).max() or 1), 2), 1 - likeness):
        picks = _assigned(costs - 1e-12 * np.eye(len(costs)))
        if len(moved := np.flatnonzero(picks != np.arange(len(picks)))):
            yield mistake(
                "channel-order",
                _show_order(picks, moved),
                len(moved) / 4,
                {key: reordered(picks, scales / scales[picks])},
            )


def reordered(picks: Array, factors: Array | float = 1.0) -> Step:
    back = np.argsort(picks)
    return Step(lambda y, _: y[:, picks] * factors, lambda b, _: (b / factors)[..., back])


def _assigned(costs: Array) -> Array:
    """A column for each row, of which the rows that fit best choose first."""
    picks, taken = np.zeros(len(costs), int), np.zeros(len(costs))
    for row in np.argsort(costs.min(1), kind="stable"):
        picks[row] = (costs[row] + taken).argmin()
        taken[picks[row]] = inf
    return picks


def _show_order(picks: Array, moved: Array) -> str:
    places = np.arange(len(picks))
    if len(moved) == 2:
        return f"swaps output channels {moved[0]} and {moved[1]}"
    if (picks == places[::-1]).all():
        return "gives the output channels in reverse order"
    if (picks == np.roll(places, -picks[0])).all():
        return f"rotates the output channels, so that channel {picks[0]} comes first"
    given, where = (show_some(map(str, own)) for own in (picks[moved], moved))
    return f"gives output channels {given} in the places of {where} ({len(moved)} are moved)"


@cache
def _curves() -> dict[str, Step]:
    steps = {name: curve(lambda x, _, f=f: f(x), 16) for name, f in _CURVES.items()}
    return {"ReLU": clamp(0, inf), "ReLU6": clamp(0, 6), **steps}


def activations(at: int, guess: Guess) -> Iterator[Mistake]:
    """In the place of the stage's own, or else after it."""
    stages = guess.scene.stages
    own, key = stages[at].activation, (at, 0 if stages[at].activation else ACTIVATION)
    if not own and at + 1 < len(stages) and stages[at + 1].activation:
        return
    values, bounds, rows = guess.before(key), guess.after(key), guess.evidence.rows
    guess.evidence.work += 4e5 + 400 * values.size
    if own:
        yield mistake("activation", f"leaves out the {own}", 0, {key: IDENTITY})

    def applied(name: str, step: Step, numbers: float) -> Mistake:
        words = f"applies {'an' if name[0] in 'aE' else 'a'} {name}"
        words += (
            f" in place of the {own}"
            if own
            else f" that the program lacks{_place(guess.scene, at)}"
        )
        return mistake("activation", words, numbers, {key: step})

    known = {name: step for name, step in _curves().items() if name != own}
    known = {name: known[name] for name in known if "ReLU" in name or not stages[at].is_whole}
    best = min(
        known,
        key=lambda name: (
            not _can_give(known[name], bounds),
            outside(known[name].forward(values, rows), bounds),
        ),
    )
    yield applied(best, known[best], 0.1)
    if not stages[at].is_whole:
        slope = float(factor(np.maximum(values, 0), np.minimum(values, 0), bounds, True).value)
        if slope not in (0, 1):
            leaky = curve(lambda x, _: np.where(x < 0, x * slope, x), np.abs(finite(values)).max())
            yield applied(f"leaky ReLU with a slope of {slope:.6g}", leaky, 1)
    low, high = bounds.reshape(2, -1)
    least, most = _floor(values, low, high), 0 - _floor(-values, -high, -low)
    if least < most and (numbers := int(np.isfinite([least, most]).sum())):
        found = applied(clamp_name(least, most), clamp(least, most), numbers)
        if most >= _LEAST_LIMIT and -least - most in (0, 1):
            words = f"saturates at {least:.6g} and {most:.6g}{_place(guess.scene, at)}"
            found = mistake("saturation", words, numbers, found.steps)
        yield found


def _can_give(step: Step, bounds: Array) -> bool:
    """Under another mistake the values may be far from any curve, but they keep to its range."""
    reached = step.forward(_EVERYWHERE, _EVERYWHERE)
    return reached.min() - 0.01 <= bounds[1].min() and bounds[0].max() <= reached.max() + 0.01


def _floor(values: Array, low: Array, high: Array) -> float:
    """The least that the device has, if the right values go further down."""
    least = high.argmin()
    if low.min() == -inf or not values.min() < low[least]:
        return -inf
    return float(shortest((low[least] + high[least]) / 2, low[least], high[least]))


def unwritten(guess: Guess) -> Iterator[Mistake]:
    """A block that holds one value: in the device's array, or as zeros before the later stages."""
    scene, evidence, last = guess.scene, guess.evidence, len(guess.scene.stages) - 1
    # Zeros for just the negative values are a ReLU's, or those of a maximum that starts from 0.
    is_cut = distance(np.maximum(guess.values, 0), evidence.actual) <= evidence.allowed
    if not guess.wrong.any() or is_cut.all():
        return
    options = [(last, commonest(evidence.actual[guess.wrong]))]
    options += [(at, 0.0) for at in range(last) if not scene.stages[at + 1].activation]
    for at, value in options:
        everywhere = _filled(scene, (at, UNWRITTEN), value, np.ones(scene.shape, bool), "", 0)
        if not guess.admits(everywhere):
            continue
        is_alone = not (guess.plus(everywhere).wrong & guess.wrong).any()
        if not is_alone and (guess.mistakes or at < last):
            continue
        whole = Guess(evidence.everything, guess.mistakes)
        evidence.work += 200 * whole.evidence.actual.size
        alike, wrong = np.ones(scene.places.shape, bool), np.zeros(scene.places.shape, bool)
        alike[whole.evidence.rows] = ~whole.plus(everywhere).wrong
        wrong[whole.evidence.rows] = whole.wrong
        for marks in [alike if alike.all() else wrong] if is_alone else _standing_out(scene, alike):
            blocks = _blocks(scene, marks) if marks.any() else ()
            for block in islice((own for own in blocks if alike.ravel()[own[0].ravel()].all()), 1):
                yield _filled(scene, (at, UNWRITTEN), value, *block)


def _standing_out(scene: Scene, alike: Array) -> Iterator[Array]:
    """Beside another mistake: all such values, whole rows or channels, or a last corner."""
    yield alike
    yield from (alike & alike.all(axis, keepdims=True) for axis in (0, 1))
    corners, volumes = np.flip(alike.reshape(scene.shape)), np.ones((), int)
    for axis, size in enumerate(scene.shape):
        corners = np.logical_and.accumulate(corners, axis)
        volumes = np.multiply.outer(volumes, np.arange(1, size + 1))
    marks = np.zeros(scene.shape, bool)
    largest = np.unravel_index((corners * volumes).argmax(), scene.shape)
    marks[tuple(slice(-1 - at, None) for at in largest)] = True
    yield alike & marks.reshape(alike.shape)


def commonest(values: Array) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _blocks(scene: Scene, marks: Array) -> Iterator[tuple[Array, str, float]]:
    """The regular sets that hold all marked values, the simplest first."""
    rank = len(scene.shape) - 2
    nouns = ("plane", "row", "column")[-rank:] if 1 < rank <= 3 else ("position",) * rank
    views = [(scene.shape, ("image", *nouns, "channel")), (marks.shape, ("pixel", "channel"))]
    for is_solid in (True, False):
        for shape, names in views:
            mask, parts, runs = np.ones(shape, bool), list[str](), 0
            for axis, (size, name) in enumerate(zip(shape, names)):
                lines = np.moveaxis(marks.reshape(shape), axis, 0).reshape(size, -1)
                marked = np.flatnonzero(lines.any(1))
                hit: Array = np.arange(int(marked[0]), int(marked[-1]) + 1) if is_solid else marked
                np.moveaxis(mask, axis, 0)[np.setdiff1d(np.arange(size), hit)] = False
                if len(hit) < size:
                    parts.append(show_indices(name, hit))
                    runs += 1 if len(set(np.diff(hit))) == 1 else len(runs_of(hit))
            yield mask, ", ".join(parts) or "all of its result", 0.25 * runs
        if is_solid:
            first, last = scene.places[marks].min(), scene.places[marks].max()
            mask = (first <= scene.places) & (scene.places <= last)
            yield mask, f"values {first} to {last} of the flat result", 0.5


def _filled(
    scene: Scene, key: Key, value: float, mask: Array, words: str, numbers: float
) -> Mistake:
    mask = mask.reshape(scene.places.shape)
    step = Step(
        lambda y, rows: np.where(mask[rows], value, y), lambda b, rows: opened(b, mask[rows])
    )
    is_odd = bool(value and numbers) or key[0] + 1 < len(scene.stages)
    words = f"leaves {words} at {value:.6g}{_place(scene, key[0])}"
    return mistake(
        "unwritten",
        words,
        numbers + 0.5 * is_odd,
        {key: step},
    )
