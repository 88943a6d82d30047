"""Reads `--only`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from convir._errors import UnsupportedError
from convir.frontends.common.writing.writer import Allows
from convir.shapes.findings import show_choices
from convir.tools.sweep.plans.features import FEATURES

_SHORT = {
    **{f"{rank}d": ("rank", (rank,)) for rank in (1, 2, 3)},
    "pool": ("op", ("max-pool", "avg-pool")),
    "static": ("dynamic", ("none",)),
    "valid": ("flaw", ("none",)),
    "invalid": ("flaw", FEATURES["flaw"].values[1:]),
}


def word_for(value: object) -> str:
    return str(value) if not isinstance(value, bool) else "yes" if value else "no"


def narrowed(only: str | Iterable[str]) -> Allows:
    """From words such as `op=conv,transposed`, `rank=2`, `f32` and `dilation`."""
    allowed: dict[str, list[object]] = {}
    for text in [only] if isinstance(only, str) else only:
        name = None
        text = re.sub(r"\s*([=,])\s*", r"\1", text.lower().replace("_", "-"))
        # Only a comma continues a list, since `valid` and `batch` are also values.
        for comma, word in re.findall(r"(,?)([^\s,;]+)", text):
            if "=" in word:
                name, _, word = word.partition("=")
            elif name and not (comma and _values(name, word)):
                name = None
            own, values = (name, _required(name, word)) if name else _alone(word)
            allowed.setdefault(own, []).extend(values)
    return allowed


def _values(name: str, word: str) -> list[object]:
    return [
        value for value in FEATURES[name].values if word in (word_for(value), str(value).lower())
    ]


def _required(name: str, word: str) -> list[object]:
    if name not in FEATURES:
        raise UnsupportedError(f"{name!r} is no feature; there are {', '.join(FEATURES)}")
    if not (values := _values(name, word)):
        choices = show_choices(map(word_for, FEATURES[name].values))
        raise UnsupportedError(f"the feature {name!r} may be {choices}, not {word!r}")
    return values


def _alone(word: str) -> tuple[str, Iterable[object]]:
    """A feature's name stands for its presence, and a value for the one feature that has it."""
    if word in _SHORT:
        return _SHORT[word]
    if feature := FEATURES.get(word):
        return word, feature.values[feature.has_plain or feature.values[0] is False :]
    names = [name for name in FEATURES if _values(name, word)]
    if len(names) > 1:
        raise UnsupportedError(f"several features may be {word!r}; write it as {names[0]}={word}")
    name = names[0] if names else word
    return name, _required(name, word)
