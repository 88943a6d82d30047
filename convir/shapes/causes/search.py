"""Tries every cause on an op, keeps the variants that make it right, and ranks them.

A variant's cost says how unlikely the slip is; the evidence says how unlikely it is that a size
which is wrong for no reason is hit by chance. A variant is kept where the evidence pays for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from math import log2, prod

from convir.shapes.causes import operands, padding, transposed, window
from convir.shapes.causes.variant import Side, Suspect, Variant
from convir.shapes.conv import Conv
from convir.shapes.rules import Judgement, judge

_Variants = Callable[[Suspect], Iterator[Variant]]

# Between equal costs, the earlier cause wins.
_SIZE_CAUSES: tuple[_Variants, ...] = (
    padding.padding_order,
    transposed.output_shape,
    transposed.output_padding,
    transposed.transposed_padding,
    window.dilation,
    window.stride,
    padding.padding_mode,
    padding.padding_amount,
    window.rounding,
    window.axis_order,
)
_CHANNEL_CAUSES: tuple[_Variants, ...] = (
    operands.filter_layout,
    operands.data_layout,
    operands.groups,
    operands.batch_groups,
    transposed.transposed_as_forward,
)
_CHANNEL_CODES = frozenset({"channels", "groups", "batch"})

_MOST_AXES = 8
"""The number of variants grows with the rank, and no producer has more."""
_BENEFIT_OF_DOUBT = 1
_FAR_BEHIND = 3
"""A variant that costs this much more than the best one only fits by coincidence."""
_WRONG_BIAS = 2
_REMAINDER = 1


@lru_cache(maxsize=256)
def search(
    conv: Conv, padding_order: tuple[Side, ...] | None = None, has_batch_groups: bool = False
) -> tuple[Variant, ...]:
    """The variants that are valid and give the declared type, the likeliest first.

    The bias plays no part, except as evidence: `search_bias` explains that.
    """
    bare = conv._replace(bias=None)
    judgement = judge(bare)
    codes = {finding.code for finding in judgement.findings}
    if not _can_vary(bare, codes):
        return ()
    op = Suspect(bare, padding_order, has_batch_groups)
    if not codes:
        causes: tuple[_Variants, ...] = (padding.padding_conflict,)
    elif codes & _CHANNEL_CODES:
        causes = _CHANNEL_CAUSES
    else:
        causes = (*_SIZE_CAUSES, *_CHANNEL_CAUSES)
    budget = _evidence(op, judgement) + _BENEFIT_OF_DOUBT
    verdicts = {bare: False}
    found: list[Variant] = []
    variants = [variant for cause in causes for variant in cause(op)]
    if conv.rounding == "exact" and "stride-remainder" not in codes:
        variants += map(_rounded_down, tuple(variants))
    for variant in variants:
        if variant.cost > budget:
            continue
        if variant.conv not in verdicts:
            verdicts[variant.conv] = _explains(variant.conv, judgement)
        if verdicts[variant.conv]:
            found.append(_with_bias(variant, conv))
    found.sort(key=lambda variant: variant.cost)
    return tuple(variant for variant in found if variant.cost < found[0].cost + _FAR_BEHIND)


def search_bias(conv: Conv) -> tuple[Variant, ...]:
    """The variants in which the bias fits."""
    codes = {finding.code for finding in judge(conv).findings}
    if "bias-shape" not in codes or codes & _CHANNEL_CODES or not _can_vary(conv, codes):
        return ()
    return tuple(operands.bias_layout(Suspect(conv)))


def _rounded_down(variant: Variant) -> Variant:
    """A producer's size formula rounds down, even where the dialect allows no remainder."""
    conv = variant.conv._replace(rounding="floor")
    return variant._replace(cost=variant.cost + _REMAINDER, conv=conv)


def _can_vary(conv: Conv, codes: set[str]) -> bool:
    if len(conv.windows) > _MOST_AXES or codes & {"rank", "vector-width"}:
        return False
    steps = [n for w in conv.windows for n in (w.stride, w.dilation, w.input_dilation)]
    return all(number is None or number > 0 for number in (*steps, *conv.kernel_sizes))


def _evidence(op: Suspect, judgement: Judgement) -> float:
    """In bits. A size that is far off, and each further wrong axis, is harder to hit by chance."""
    conv = op.conv
    bits = sum(
        4 if finding.code in _CHANNEL_CODES else 2
        for finding in judgement.findings
        if not finding.code.startswith("result-")
    )
    if judgement.inferred is None and conv.rounding == "exact":
        judgement = judge(conv._replace(rounding="floor"))
    if judgement.inferred is None or conv.result is None:
        return bits + 2 * sum(size is not None for size in op.declared)
    for declared, inferred in zip(conv.result, judgement.inferred):
        if declared is not None and inferred is not None and declared != inferred:
            bits += 2 + log2(abs(declared - inferred))
    return bits


def _explains(variant: Conv, original: Judgement) -> bool:
    """An unknown size agrees with anything, so a variant may not hide behind one."""
    judgement = judge(variant)
    if judgement.findings or judgement.inferred is None:
        return False
    if original.channels.compared and not judgement.channels.compared:
        return False
    return _confirmed(variant, judgement) >= _confirmed(variant, original)


def _confirmed(conv: Conv, judgement: Judgement) -> int:
    return sum(None not in pair for pair in zip(conv.result or (), judgement.inferred or ()))


def _with_bias(variant: Variant, original: Conv) -> Variant:
    """Puts the bias back. It speaks against an edit that leaves it with the wrong length."""
    bias = original.bias
    if bias is None:
        return variant
    length, channels = prod(size or 1 for size in bias), judge(variant.conv).channels.result
    wrong = variant.writable and None not in bias and length not in (1, channels or length)
    cost = variant.cost + _WRONG_BIAS * wrong
    return variant._replace(cost=cost, conv=variant.conv._replace(bias=bias))
