"""The passes by name. Reading this table imports none of them, and no xDSL."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from xdsl.passes import ModulePass


class PassEntry(NamedTuple):
    home: str
    """Its file in `passes/`, and its class."""
    summary: str
    foreign_input: Literal["checked", "refused", "imported"] = "imported"
    """What `convir-opt` does for it with an input that has no convir ops. A pass that only checks
    changes nothing, so xDSL need not hold the input."""

    def load(self) -> type[ModulePass]:
        module, _, name = self.home.rpartition(".")
        return getattr(import_module(f"convir.passes.{module}"), name)


PASSES: Mapping[str, PassEntry] = {
    "verify-shapes": PassEntry(
        "verify_shapes.VerifyShapesPass",
        "check every convolution and pool, and every convir op",
        foreign_input="checked",
    ),
    "infer-shapes": PassEntry(
        "infer_shapes.InferShapesPass",
        "give convir ops, their users and the signature the shapes that they compute",
        foreign_input="refused",
    ),
    "import-convs": PassEntry(
        "import_convs.ImportConvsPass", "convert the entry function to convir ops"
    ),
    "fold-quantization": PassEntry(
        "fold_quantization.FoldQuantizationPass",
        "keep quantised graphs in integers, with exact sums",
    ),
    "fold-constants": PassEntry(
        "fold_constants.FoldConstantsPass", "compute the ops whose operands are all constant"
    ),
    "fold-batch-norm": PassEntry(
        "fold_batch_norm.FoldBatchNormPass",
        "fold a batch normalisation into the filter before it",
    ),
    "fold-pad": PassEntry("fold_pad.FoldPadPass", "turn a pad into the padding of the op after it"),
    "fold-moves": PassEntry(
        "fold_moves.FoldMovesPass", "fold flips and splits, and move activations before shuffles"
    ),
    "expand-softmax": PassEntry(
        "expand_softmax.ExpandSoftmaxPass", "spell a softmax as reductions and elementwise ops"
    ),
    "split-pools": PassEntry(
        "split_pools.SplitPoolsPass", "take a large window's extreme from those of smaller ones"
    ),
    "floor-gates": PassEntry(
        "floor_gates.FloorGatesPass", "keep SiLUs and gates between layers from becoming subnormal"
    ),
    "fold-gate": PassEntry(
        "fold_gate.FoldGatePass", "move a scale of channels into the 1x1 filter after it"
    ),
    "matmul-as-conv": PassEntry(
        "matmul_as_conv.MatmulAsConvPass",
        "turn a product of matrices into a 1x1 convolution",
    ),
    "channels-last": PassEntry("channels_last.ChannelsLastPass", "keep a network's data in NHWC"),
    "fuse-epilogue": PassEntry(
        "fuse_epilogue.FuseEpiloguePass",
        "fuse elementwise ops onto the convolution before them",
    ),
    "lower-to-loops": PassEntry(
        "lower_to_loops.LowerToLoopsPass",
        "lower to loop nests in func, scf, memref, arith and math",
    ),
    "schedule": PassEntry(
        "schedule.SchedulePass",
        "lower to the native engine's tiled vector loops",
    ),
}


class PassSpec(NamedTuple):
    """One pass of a pipeline, as the user wrote it."""

    name: str
    options: str = ""
    """With their braces."""

    @property
    def foreign_input(self) -> str | None:
        """None for a pass of xDSL's own."""
        return PASSES[self.name].foreign_input if self.name in PASSES else None
