"""Runs `convir fix` on a text, through the command's own entry point."""

import contextlib
import io
import tempfile
from pathlib import Path

from convir.cli.main import main


class RefusedError(Exception):
    pass


def fixed(text, trust, *options):
    """The file after `--write`. Raises RefusedError with the message, if it is left as it was."""
    data = text if isinstance(text, bytes) else text.encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        path.write_bytes(data)
        with contextlib.redirect_stderr(io.StringIO()) as messages:
            status = main(["fix", str(path), "--trust", trust, "--write", *options])
        after = path.read_bytes()
    if status:
        assert (status, after) == (1, data), messages.getvalue()
        raise RefusedError(messages.getvalue())
    return after if isinstance(text, bytes) else after.decode()
