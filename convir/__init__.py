"""A verifier and compiler for convolutions in MLIR.

Names are imported on first use, so that checking shapes never loads xDSL or NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from convir import _code as _code  # It notes when convir was imported.
from convir._errors import ConvirError, ReadError, ShapeError, UnsupportedError
from convir._version import VERSION

if TYPE_CHECKING:
    from convir.checking.source import check
    from convir.diagnostics.report import Report
    from convir.shapes.query import (
        Padding,
        conv2d_shape,
        conv2d_transpose_shape,
        conv_shape,
        conv_transpose_shape,
        pool_shape,
    )
    from convir.tools.compare.api import compare
    from convir.tools.compare.result import ComparisonResult
    from convir.tools.diff.programs import diff
    from convir.tools.run.api import Kernel, compile
    from convir.tools.sweep.plans.cases import Case, cases
    from convir.tools.sweep.sweeping import SweepResult, sweep

__version__ = VERSION

__all__ = [
    "Case",
    "ComparisonResult",
    "ConvirError",
    "Kernel",
    "Padding",
    "ReadError",
    "Report",
    "ShapeError",
    "SweepResult",
    "UnsupportedError",
    "cases",
    "check",
    "compare",
    "compile",
    "conv2d_shape",
    "conv2d_transpose_shape",
    "conv_shape",
    "conv_transpose_shape",
    "diff",
    "pool_shape",
    "sweep",
]

_HOMES = {
    "Case": "convir.tools.sweep.plans.cases",
    "ComparisonResult": "convir.tools.compare.result",
    "Kernel": "convir.tools.run.api",
    "Padding": "convir.shapes.query",
    "Report": "convir.diagnostics.report",
    "SweepResult": "convir.tools.sweep.sweeping",
    "cases": "convir.tools.sweep.plans.cases",
    "check": "convir.checking.source",
    "compare": "convir.tools.compare.api",
    "compile": "convir.tools.run.api",
    "conv2d_shape": "convir.shapes.query",
    "conv2d_transpose_shape": "convir.shapes.query",
    "conv_shape": "convir.shapes.query",
    "conv_transpose_shape": "convir.shapes.query",
    "diff": "convir.tools.diff.programs",
    "pool_shape": "convir.shapes.query",
    "sweep": "convir.tools.sweep.sweeping",
}

if not TYPE_CHECKING:  # A checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'convir' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
