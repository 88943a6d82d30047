"""How long a run will take, roughly, and the note for one that takes minutes."""

from __future__ import annotations

from convir.diagnostics.logged import log_note
from convir.tools.run.kernel import Executable
from convir.tools.run.options import Options

_CYCLES_A_SECOND = 3e9
_UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60))


def native_seconds(cycles: float) -> float:
    return cycles / _CYCLES_A_SECOND


def duration_notes(seconds: float) -> tuple[str, ...]:
    for unit, length in _UNITS:
        if seconds >= 1.5 * length:
            count = float(f"{seconds / length:.1g}")
            return (f"by a rough estimate, the run will take {count:,.0f} {unit}",)
    return ()


def announce(seconds: float) -> None:
    for note in duration_notes(seconds):
        log_note(note)


def with_duration(executable: Executable, options: Options) -> Executable:
    if options.announce:
        announce(executable.seconds)
        return executable
    return executable._replace(notes=(*executable.notes, *duration_notes(executable.seconds)))
