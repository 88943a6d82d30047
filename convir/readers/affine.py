"""Decodes `affine_map<(loops)[symbols] -> (indices)>`."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from convir.readers.protocol import Attribute, Opaque

_TOKEN = r"[A-Za-z_][\w$.]*|0x[0-9A-Fa-f]+|[0-9]+|->|\S"
_DIVISIONS = ("mod", "floordiv", "ceildiv")
# No real map is this long, and the numbers of a hostile one must stay small.
_LONGEST, _LONGEST_COMPUTED = 4096, 400


Expression: TypeAlias = "int | str | tuple[str, Expression, Expression]"
"""A number, a name, or an operator with its two sides."""


class Index(NamedTuple):
    """The sum of a constant and of each loop times its factor."""

    factors: Mapping[int, int] = {}
    """By the loop's place in the map. None of them is 0."""
    constant: int = 0
    is_linear: bool = True
    """Otherwise it divides or has a symbol, and `factors` only tells which loops it uses."""

    @property
    def loop(self) -> int | None:
        """The loop, if the index is no more than that."""
        is_plain = self.is_linear and not self.constant and list(self.factors.values()) == [1]
        return next(iter(self.factors)) if is_plain else None


class Expressions(NamedTuple):
    names: list[str]
    """The loops, and then the symbols."""
    loop_count: int
    results: list[Expression]


class AffineMap(NamedTuple):
    loop_count: int
    indices: tuple[Index, ...]


def affine_maps(attribute: Attribute | None) -> list[AffineMap] | None:
    """None unless the attribute is a list of maps that can all be read."""
    if not isinstance(attribute, list):
        return None
    texts = (m.body for m in attribute if isinstance(m, Opaque) and m.name == "affine_map")
    maps = [found for text in texts if len(text) <= _LONGEST and (found := _parsed(text))]
    return maps if len(maps) == len(attribute) else None


def affine_expressions(attribute: Attribute | None) -> Expressions | None:
    """The map as it is written, if it can be read."""
    if not isinstance(attribute, Opaque) or attribute.name != "affine_map":
        return None
    try:
        return _Parser(attribute.body).map() if len(attribute.body) <= _LONGEST_COMPUTED else None
    except (ValueError, LookupError, RecursionError):
        return None


def with_indices(written: Opaque, indices: Sequence[Index]) -> Opaque:
    """A map that can be read, with these linear indices and its own names for the loops."""
    head = " ".join(written.body.partition("->")[0].split())
    names = re.findall(r"[\w$.]+", head)
    sums = (
        [names[loop] + f" * {by}" * (by != 1) for loop, by in index.factors.items()]
        + [str(index.constant)] * bool(index.constant or not index.factors)
        for index in indices
    )
    return written._replace(body=f"{head} -> ({', '.join(map(' + '.join, sums))})")


@lru_cache(maxsize=256)
def _parsed(text: str) -> AffineMap | None:
    try:
        names, count, results = _Parser(text).map()
        loops = {name: Index({at: 1}) for at, name in enumerate(names[:count])}
        return AffineMap(count, tuple(_index(result, loops) for result in results))
    except (ValueError, LookupError, RecursionError):
        return None


def _index(expression: Expression, loops: Mapping[str, Index]) -> Index:
    if isinstance(expression, int):
        return Index(constant=expression)
    if isinstance(expression, str):
        return loops.get(expression, Index(is_linear=False))
    operator, left, right = expression[0], *(_index(side, loops) for side in expression[1:])
    if operator in ("+", "-"):
        return _added(left, _scaled(right, -1 if operator == "-" else 1))
    if operator == "*" and right.is_linear and not right.factors:
        return _scaled(left, right.constant)
    if operator == "*" and left.is_linear and not left.factors:
        return _scaled(right, left.constant)
    return _other(left, right)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = ["", *reversed(re.findall(_TOKEN, text))]
        self._names: list[str] = []

    def map(self) -> Expressions:
        loops = self._declared("(", ")")
        self._names = loops + (self._declared("[", "]") if self._tokens[-1] == "[" else [])
        if len(set(self._names)) != len(self._names):
            raise ValueError("a name is declared twice")
        self._expect("->", "(")
        results: list[Expression] = []
        while self._goes_on(results, ")"):
            results.append(self._sum())
        self._expect("")
        return Expressions(self._names, len(loops), results)

    def _declared(self, opener: str, closer: str) -> list[str]:
        self._expect(opener)
        names: list[str] = []
        while self._goes_on(names, closer):
            names.append(self._tokens.pop())
        return names

    def _goes_on(self, items: Sequence[Expression], closer: str) -> bool:
        if self._accept(closer):
            return False
        if items:
            self._expect(",")
        return True

    def _sum(self) -> Expression:
        total = self._product()
        while sign := self._accept("+", "-"):
            total = sign, total, self._product()
        return total

    def _product(self) -> Expression:
        left = self._operand()
        while operator := self._accept("*", *_DIVISIONS):
            left = operator, left, self._operand()
        return left

    def _operand(self) -> Expression:
        token = self._tokens.pop()
        if token == "-":
            return "*", self._operand(), -1
        if token == "(":
            inner = self._sum()
            self._expect(")")
            return inner
        if token[:1].isdigit():
            return int(token, 16 if "x" in token else 10)
        if token not in self._names:
            raise LookupError(token)
        return token

    def _accept(self, *tokens: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in tokens else None

    def _expect(self, *tokens: str) -> None:
        for token in tokens:
            if self._tokens.pop() != token:
                raise ValueError(f"expected {token}")


def _other(left: Index, right: Index) -> Index:
    return Index(dict.fromkeys((*left.factors, *right.factors), 1), is_linear=False)


def _scaled(index: Index, by: int) -> Index:
    if not index.is_linear:
        return index
    return Index({loop: n * by for loop, n in index.factors.items() if by}, index.constant * by)


def _added(left: Index, right: Index) -> Index:
    if not (left.is_linear and right.is_linear):
        return _other(left, right)
    loops = {**left.factors, **right.factors}
    sums = {loop: left.factors.get(loop, 0) + right.factors.get(loop, 0) for loop in loops}
    return Index({loop: n for loop, n in sums.items() if n}, left.constant + right.constant)
