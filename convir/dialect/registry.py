"""The dialect, as xDSL loads it."""

from xdsl.ir import Dialect

from convir.dialect import convolution, elementwise, fused
from convir.dialect.attributes import PaddingAttr
from convir.dialect.layers import (
    arithmetic,
    functions,
    pooling,
    reduction,
    resize,
    scaling,
    selection,
    shaping,
)

CONVIR = Dialect(
    "convir",
    [
        convolution.Conv2DOp,
        convolution.Conv2DTransposeOp,
        convolution.ConvOp,
        elementwise.AddOp,
        elementwise.MulOp,
        elementwise.ReluOp,
        elementwise.ClampOp,
        elementwise.CastOp,
        fused.FusedOp,
        fused.YieldOp,
        *arithmetic.OPS,
        *functions.OPS,
        *pooling.OPS,
        *reduction.OPS,
        *resize.OPS,
        *scaling.OPS,
        *selection.OPS,
        *shaping.OPS,
    ],
    [PaddingAttr],
)
