"""How a command speaks on stderr, and how it ends."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Self, TextIO

from convir._errors import ConvirError, ShapeError
from convir.diagnostics.escaping import printable

# xDSL takes a dozen frames for each level of nested IR.
_RECURSION_LIMIT = 4000

OK, FAULT, UNUSABLE = 0, 1, 2
# What a shell shows for a command that the signal killed.
INTERRUPTED, _CLOSED_PIPE = 130, 141

_DELAY = 0.5
_INTERVAL = 0.2
_CLEAR_LINE = "\r\x1b[K"


def allow_deep_ir() -> None:
    """Only for a command's own process."""
    sys.setrecursionlimit(_RECURSION_LIMIT)


def interrupt_once() -> None:
    """`timeout` and `make` pass on a Ctrl-C that came already, which would break the clean-up."""
    import signal

    quiet_until = 0.0

    def interrupt(*signal_and_frame: object) -> None:
        nonlocal quiet_until
        if time.monotonic() > quiet_until:
            quiet_until = time.monotonic() + 1
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)


def run_guarded(command: Callable[[], int], program: str = "convir") -> int:
    """Runs a command, and turns whatever may go wrong into a short message and an exit status."""
    _prepare_streams()
    try:
        try:
            return command()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _CLOSED_PIPE
    except ConvirError as error:
        complain(error, program)
        return FAULT if isinstance(error, ShapeError) else UNUSABLE
    except MemoryError:
        complain("out of memory", program)
    except OSError as error:
        _discard_output()
        complain(
            f"{error.filename or 'cannot write the output'}: {error.strerror or error}", program
        )
    except Exception as error:
        from convir._bugs import bug_report

        complain(bug_report(error), program)
    return UNUSABLE


def complain(error: ConvirError | str, program: str = "convir") -> None:
    """Starts `FILE:LINE:COLUMN: error: ` if the error has a line, else `convir: error: `."""
    if isinstance(error, ConvirError) and error.is_report:
        text = error.message
    elif isinstance(error, ConvirError) and error.place and error.place.line is not None:
        text = f"{error.place}: error: {error.message}"
    else:
        text = f"{program}: error: {error}"
    if isinstance(error, ConvirError) and error.advice:
        text += f"\n{program}: note: {error.advice}"
    with suppress(OSError):
        print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr)


def print_notes(notes: Iterable[str], program: str = "convir") -> None:
    for note in notes:
        print(f"{program}: note: {printable(note)}", file=sys.stderr)


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Progress:
    """Shows `status` and the time so far, on a terminal only, and leaves nothing behind.

    A timer's signal draws it, since a thread would make it unsafe to fork.
    """

    def __init__(self, status: str = "") -> None:
        self.status = status
        self._enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._shown = False
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        if self._enabled and sys.platform != "win32":
            import signal

            signal.signal(signal.SIGALRM, self._draw)
            signal.setitimer(signal.ITIMER_REAL, _DELAY, _INTERVAL)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._enabled and sys.platform != "win32":
            import signal

            signal.setitimer(signal.ITIMER_REAL, 0)
        if self._shown:
            self._write("")

    def _draw(self, *signal_and_frame: object) -> None:
        if not self.status:
            return
        self._shown = True
        self._write(f"{time.monotonic() - self._started:4.1f} s  {printable(self.status)}")

    def _write(self, line: str) -> None:
        with suppress(OSError):
            descriptor = sys.stderr.fileno()
            width = os.get_terminal_size(descriptor).columns or 80
            os.write(descriptor, (_CLEAR_LINE + (line and f"{line[: width - 1]}\r")).encode())


def _prepare_streams() -> None:
    """A stream may be closed, or in an encoding that lacks a character of the input."""
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")


def _discard_output() -> None:
    """Python flushes once more as it exits, and would report the same error again."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
