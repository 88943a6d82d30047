"""Notes that cannot wait for a result."""

import logging


def log_note(note: str) -> None:
    """It reaches stderr, unless the host has set up logging."""
    logging.getLogger("convir").warning("convir: note: %s", note)
