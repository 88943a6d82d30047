"""The dialect, as xDSL loads it."""

from xdsl.ir import Dialect

from convir.dialect import convolution, elementwise, fused
from convir.dialect.attributes import PaddingAttr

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
    ],
    [PaddingAttr],
)
