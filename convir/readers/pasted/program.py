"""Chooses the one program in other text, for the commands that need a whole one."""

from __future__ import annotations

from convir._errors import Place, UnsupportedError
from convir.readers.mlir.dialects import Dialects
from convir.readers.pasted.snippets import Pasted, Snippet
from convir.readers.protocol import is_function
from convir.readers.text import Text

_MOST_LISTED = 5


def sole_program(pasted: Pasted, dialects: Dialects) -> Text:
    """The one snippet with a whole function. It may be repeated, and messages may quote it."""
    whole: dict[bytes, Snippet] = {}
    for snippet in pasted.everything:
        outline = pasted.read(snippet, dialects).outline
        if not (snippet.is_abridged or outline.is_cut_off) and any(map(is_function, outline.names)):
            whole.setdefault(b"".join(pasted.text.data[slice(*snippet.span)].split()), snippet)
    found = [one for one in whole.values() if one.quoted_by is None] or [*whole.values()]
    if len(found) == 1:
        return pasted.alone(found[0])
    reason = (
        "the IR in this text is abridged, cut off or single ops, and a whole function is needed"
    )
    if found:
        starts = [str(pasted.text.line_and_column(one.span[0])[0]) for one in found]
        listed = ", ".join([*starts[:_MOST_LISTED], "..."][: len(starts)])
        reason = (
            f"this text holds {len(found)} programs, on lines {listed}; "
            "put the one to use in a file of its own"
        )
    raise UnsupportedError(reason, place=Place(pasted.text.name))
