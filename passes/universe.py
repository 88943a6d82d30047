"""The dialect and the passes for xDSL's plugin entry point. Each is imported when it is named."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from xdsl.universe import Universe


def _deferred(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(f"convir.{module}"), name)


UNIVERSE = Universe(
    all_dialects={"convir": _deferred("dialect.registry", "CONVIR")},
    all_passes={
        "verify-shapes": _deferred("passes.verify_shapes", "VerifyShapesPass"),
        "infer-shapes": _deferred("passes.infer_shapes", "InferShapesPass"),
        "fuse-epilogue": _deferred("passes.fuse_epilogue", "FuseEpiloguePass"),
        "lower-to-loops": _deferred("passes.lower_to_loops", "LowerToLoopsPass"),
    },
)
