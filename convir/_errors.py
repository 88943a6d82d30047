"""The errors that convir raises on purpose. Anything else is a bug in convir."""


class ConvirError(Exception):
    """The base of every error that convir raises."""


class ReadError(ConvirError):
    """A file cannot be read or written, is malformed, or passes a limit."""


class ShapeError(ConvirError):
    """The program has a fault, or the arrays given to it do not fit."""


class UnsupportedError(ConvirError):
    """The program may be right, but convir cannot run it."""
