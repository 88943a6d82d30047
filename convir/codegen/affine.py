"""Indices as sums of multiples of loop variables, so that constant offsets stay constant."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import gcd
from typing import TypeAlias

from xdsl.ir import SSAValue

from convir.shapes.arithmetic import round_up as round_up


class Affine:
    """Arithmetic on it writes no ops; `Code.value` does."""

    __slots__ = ("constant", "terms")

    def __init__(self, terms: Mapping[SSAValue, int], constant: int = 0) -> None:
        self.terms = terms
        self.constant = constant

    def __add__(self, other: Index) -> Index:
        if isinstance(other, int):
            return Affine(self.terms, self.constant + other)
        terms = dict(self.terms)
        for value, factor in other.terms.items():
            terms[value] = terms.get(value, 0) + factor
        return affine(terms, self.constant + other.constant)

    def __mul__(self, factor: int) -> Index:
        terms = {value: own * factor for value, own in self.terms.items()}
        return affine(terms, self.constant * factor)

    def __neg__(self) -> Index:
        return self * -1

    def __sub__(self, other: Index) -> Index:
        return self + -other

    def __rsub__(self, other: int) -> Index:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


Index: TypeAlias = int | Affine


def affine(terms: Mapping[SSAValue, int], constant: int) -> Index:
    kept = {value: factor for value, factor in terms.items() if factor}
    return Affine(kept, constant) if kept else constant


def offset(indices: Iterable[Index], strides: Iterable[int]) -> Index:
    total: Index = 0
    for index, stride in zip(indices, strides):
        total = total + index * stride
    return total


def residue(index: Index, modulus: int) -> tuple[int, int]:
    """The index's remainder by the greatest divisor of `modulus` that makes it constant, and
    that divisor."""
    if isinstance(index, int):
        return index % modulus, modulus
    known = gcd(modulus, *index.terms.values())
    return index.constant % known, known


def dense_strides(sizes: Iterable[int], innermost: int = 1) -> list[int]:
    """Those of a row-major array whose last axis has the stride `innermost`."""
    strides: list[int] = []
    for size in reversed(list(sizes)):
        strides.insert(0, innermost)
        innermost *= size
    return strides
