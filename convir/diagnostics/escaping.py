"""Makes text from the input safe to print. Every renderer passes all of it through here."""

from __future__ import annotations

_LONGEST = 600


def printable(text: str) -> str:
    """One short line, with nothing that a terminal or a CI runner would obey."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST * 2 // 3]}…{text[-_LONGEST // 3 :]}"
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    # GitHub obeys `::command` at the start of a line and `##[command]` anywhere; Azure, `##vso[`.
    if text.lstrip().startswith("::"):
        text = text.replace("::", r"\x3a:", 1)
    return text.replace("##[", r"##\x5b").replace("##vso[", r"##vso\x5b")
