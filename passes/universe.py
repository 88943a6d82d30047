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
        "fold-constants": _deferred("driver.simplify", "FoldConstantsPass"),
        "fold-batch-norm": _deferred("passes.graph.fold_batch_norm", "FoldBatchNormPass"),
        "fold-pad": _deferred("passes.graph.fold_pad", "FoldPadPass"),
        "matmul-as-conv": _deferred("passes.graph.matmul_as_conv", "MatmulAsConvPass"),
        "channels-last": _deferred("passes.graph.channels_last", "ChannelsLastPass"),
        "fuse-epilogue": _deferred("passes.fuse_epilogue", "FuseEpiloguePass"),
        "lower-to-loops": _deferred("passes.lower_to_loops", "LowerToLoopsPass"),
        "schedule": _deferred("passes.schedule.schedule_pass", "SchedulePass"),
    },
)
