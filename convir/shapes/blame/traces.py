"""A size with its history, so that it can be computed again as if one op had done otherwise."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import count
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from convir.shapes.layout import Shape

Amount: TypeAlias = int | Fraction
"""A size is a fraction once an op before it is taken not to round."""
Formula: TypeAlias = Callable[[Amount], Amount | None]
"""From the parent's amount, or from each one's if there are several. None if they allow none."""

_serials = count()


class Slip(NamedTuple):
    """What an op may have got wrong, on one axis."""

    kind: Literal["remainder", "rounding", "padding", "amount", "stride", "added stride"]
    cost: float
    """How unlikely it is: 1 where the op plainly strays from a whole scale, 3 for a bare chance."""
    meant: Formula | None
    """None if any size may have been meant."""
    story: str
    """The op's arithmetic."""


class Trace:
    def __init__(
        self,
        amount: Amount,
        parents: Sequence[Trace] = (),
        formula: Formula | None = None,
        owner: Hashable = None,
        slips: Callable[[], Iterable[Slip]] = tuple,
    ) -> None:
        self.amount, self.parents, self.owner, self.slips = amount, parents, owner, slips
        self.formula: Formula = formula or constant(amount)
        self.serial = next(_serials)
        """Parents have lower ones."""
        self.name: str | None = parents[0].name if len(parents) == 1 else None
        """Such as "heights"."""
        self.is_frozen: bool = all(parent.is_frozen for parent in parents)
        """No input has a say in it. Exporters write such sizes to fit what they meet."""
        self.is_assumed = False
        """Its op has no rule, so the formula is a guess."""
        self.scale: Amount = 1
        self.excess: Amount = 0
        """What it has over its parent's size times `scale`."""
        self.settles = False
        """It takes off its parent's excess, as a convolution does after a pad."""
        self.is_prefix = False
        """It only cuts cells off its parent's end."""

    @property
    def factors(self) -> Sequence[Trace]:
        return self.parents if self.formula is _multiply else (self,)


Traces: TypeAlias = Sequence[Trace | None]
"""For each axis of a tensor, or each number in it. None is one that is not known."""


def given(size: int) -> Trace:
    """An input's."""
    trace = Trace(size)
    trace.is_frozen = False
    return trace


def joined(traces: Sequence[Trace]) -> Trace:
    """Equal sizes that an op needs to stay equal."""
    live = [trace for trace in dict.fromkeys(traces) if not trace.is_frozen] or traces[:1]
    if len(live) == 1:
        return live[0]
    trace = Trace(live[0].amount, live, _common)
    trace.name = next((one.name for one in live if one.name), None)
    return trace


def product(traces: Iterable[Trace]) -> Trace:
    factors = [factor for trace in traces for factor in trace.factors if not _is_unit(factor)]
    if len(factors) == 1:
        return factors[0]
    trace = Trace(prod(factor.amount for factor in factors), factors, _multiply)
    live = [factor for factor in factors if not factor.is_frozen]
    trace.name = live[0].name if len(live) == 1 else None
    return trace


def regrouped(traces: Traces, shape: Shape) -> Traces:
    """The axes after a reshape. One that was merged comes back if it is split off again.

    Unknown sizes, such as a dynamic batch, are taken to cancel out.
    """
    found = [None if size is None else Trace(size) for size in shape]
    sizes = [1 if size is None else size for size in shape]
    rest = [one for trace in traces if trace for one in trace.factors if one.amount != 1][::-1]
    sources: list[Trace] = []
    group: list[int] = []
    have = need = 1
    for at in (at for at, size in enumerate(sizes) if size != 1):
        group.append(at)
        need *= sizes[at]
        while rest and have < need:
            sources.append(rest.pop())
            have *= sources[-1].amount
        if have == need > 0:
            # Of the parts of a split axis, the small ones are taken for constants.
            largest = max(group, key=sizes.__getitem__)
            found[largest] = _part(product(sources), need // sizes[largest])
            sources, group, have, need = [], [], 1, 1
    return found


def constant(amount: Amount) -> Formula:
    def formula(*given: Amount) -> Amount:
        return amount

    return formula


def adjusted(formula: Formula, by: Amount = 0, rounding: Formula | None = None) -> Formula:
    """Rounds, and then adds."""

    def changed(given: Amount) -> Amount | None:
        amount = formula(given)
        amount = rounding(amount) if rounding and amount is not None else amount
        return None if amount is None else amount + by

    return changed


def times(scale: Amount) -> Formula:
    return lambda given: given * scale


def total(*amounts: Amount) -> Amount:
    return sum(amounts)


def show(amount: Amount) -> str:
    return str(amount) if amount.denominator == 1 else f"{float(amount):.3f}".rstrip("0")


def rounds(exact: Amount, amount: Amount, source: str = "") -> str:
    return f"rounds {source}{show(exact)} {'down' if amount < exact else 'up'} to {amount}"


def _part(whole: Trace, parts: int) -> Trace:
    if parts == 1:
        return whole
    return Trace(whole.amount // parts, (whole,), lambda size: Fraction(size, parts))


def _is_unit(trace: Trace) -> bool:
    return trace.amount == 1 and not trace.parents


def _common(*amounts: Amount) -> Amount | None:
    return amounts[0] if len(set(amounts)) == 1 else None


def _multiply(*amounts: Amount) -> Amount:
    return prod(amounts)
