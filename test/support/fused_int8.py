"""The founding int8 graph in NumPy: convolution, scale, residual, bias, ReLU, requantisation."""

import numpy as np
from support import oracle


def fused_int8(width):
    """The inputs of `founding/fused_int8x{width}.mlir`, and its right result."""
    random = np.random.default_rng(width)
    x = random.integers(-128, 128, (1, 64, 14, 14), np.int8)
    w = random.integers(-128, 128, (96, 64, 3, 3), np.int8)
    residual = random.integers(-128, 128, (1, 96, 14, 14), np.int8)
    scale = random.uniform(1e-4, 1e-3, (1, 96, 1, 1)).astype(np.float32)
    bias = random.uniform(-9, 9, (1, 96, 1, 1)).astype(np.float32)

    total = oracle.convolve(oracle.widened(x), oracle.widened(w), (1, 1), (1, 1), [(1, 1)] * 2)
    real = total.astype(np.float32) * scale + residual.astype(np.float32) + bias
    y = oracle.cast(np.maximum(real, 0), np.int8)

    data, weights = ("NCHW", "OIHW") if width == 1 else (f"NCHW{width}c", f"OIHW{width}i")
    x, scale, residual, bias, y = (
        oracle.laid_out(array, data, "NC") for array in (x, scale, residual, bias, y)
    )
    return [x, oracle.laid_out(w, weights, "OI"), scale, residual, bias], y
