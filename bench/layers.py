"""The benchmark's layers, their data and their expected values.

Float layers compute relu(conv + bias). The int8 layer computes
saturate(round(relu(conv * scale + RESIDUAL_SCALE * residual + bias))).
"""

from dataclasses import dataclass

import numpy as np

RESIDUAL_SCALE = 0.5


@dataclass(frozen=True)
class Layer:
    name: str
    size: int  # input height and width
    cin: int
    cout: int
    kernel: int
    stride: int = 1
    pad: tuple[int, int] = (0, 0)  # (top and left, bottom and right)
    groups: int = 1
    transposed: bool = False
    int8: bool = False
    dilation: int = 1
    batch: int = 1

    @property
    def extent(self):
        return (self.kernel - 1) * self.dilation + 1

    @property
    def out_size(self):
        if self.transposed:
            return (self.size - 1) * self.stride + self.extent - sum(self.pad)
        return (self.size + sum(self.pad) - self.extent) // self.stride + 1

    @property
    def flops(self):
        """Two per multiply-add of the direct algorithm, padding included."""
        pixels = self.batch * (self.size if self.transposed else self.out_size) ** 2
        return 2 * pixels * self.kernel**2 * self.cin * self.cout // self.groups


COMMON = [
    Layer("mbn_stem", 224, 3, 32, 3, 2, (0, 1)),
    Layer("rn_stem", 224, 3, 64, 7, 2, (3, 3)),
    Layer("3x3_56", 56, 64, 64, 3, 1, (1, 1)),
    Layer("3x3_28", 28, 128, 128, 3, 1, (1, 1)),
    Layer("3x3_14", 14, 256, 256, 3, 1, (1, 1)),
    Layer("3x3_7", 7, 512, 512, 3, 1, (1, 1)),
    Layer("1x1_56", 56, 64, 256, 1),
    Layer("1x1_14", 14, 1024, 256, 1),
    Layer("dw_112", 112, 32, 32, 3, 1, (1, 1), groups=32),
    Layer("dw_14", 14, 512, 512, 3, 1, (1, 1), groups=512),
    Layer("deconv", 32, 256, 128, 4, 2, (1, 1), transposed=True),
    Layer("i8_3x3_28", 28, 128, 128, 3, 1, (1, 1), int8=True),
]

IRREGULAR = [
    Layer("stem_odd", 149, 3, 24, 3, 2),
    Layer("3x3_tails", 35, 52, 100, 3, 1, (1, 1)),
    Layer("3x3_s2", 57, 96, 136, 3, 2, (1, 1)),
    Layer("5x5_27", 27, 48, 72, 5, 1, (2, 2)),
    Layer("1x1_tails", 19, 250, 90, 1),
    Layer("1x1_s2", 28, 256, 512, 1, 2),
    Layer("dilated", 33, 96, 96, 3, 1, (2, 2), dilation=2),
    Layer("groups_4", 28, 96, 192, 3, 1, (1, 1), groups=4),
    Layer("groups_32", 28, 128, 128, 3, 1, (1, 1), groups=32),
    Layer("dw_5x5", 19, 240, 240, 5, 1, (2, 2), groups=240),
    Layer("dw_s2", 75, 100, 100, 3, 2, (1, 1), groups=100),
    Layer("deconv_3x3", 23, 96, 40, 3, 2, (1, 1), transposed=True),
    Layer("i8_1x1_17", 17, 384, 192, 1, int8=True),
]


def make_data(layer, seed=0):
    """x is NHWC; w is OIHW (IOHW when transposed)."""
    rng = np.random.default_rng(seed)
    k, o = layer.kernel, layer.out_size
    x_shape = (layer.batch, layer.size, layer.size, layer.cin)
    w_shape = (layer.cout, layer.cin // layer.groups, k, k)
    if layer.transposed:
        w_shape = (layer.cin, layer.cout, k, k)
    bias = rng.standard_normal(layer.cout, dtype=np.float32)
    if layer.int8:
        return {
            "x": rng.integers(-128, 128, x_shape, dtype=np.int8),
            "w": rng.integers(-127, 128, w_shape, dtype=np.int8),
            "bias": bias,
            "scale": rng.uniform(1e-4, 3e-4, layer.cout).astype(np.float32),
            "residual": rng.integers(-128, 128, (layer.batch, o, o, layer.cout), dtype=np.int8),
        }
    fan_in = k * k * layer.cin // layer.groups
    return {
        "x": rng.standard_normal(x_shape, dtype=np.float32),
        "w": rng.standard_normal(w_shape, dtype=np.float32) / np.float32(fan_in**0.5),
        "bias": bias,
    }


def reference(layer, data):
    """The expected NHWC result, computed by torch in float64."""
    import torch
    import torch.nn.functional as F

    x = torch.from_numpy(data["x"]).permute(0, 3, 1, 2).double()
    w = torch.from_numpy(data["w"]).double()
    if layer.transposed:
        y = F.conv_transpose2d(x, w, None, layer.stride, layer.pad[0])
    else:
        y = F.conv2d(
            F.pad(x, layer.pad * 2), w, None, layer.stride, 0, layer.dilation, layer.groups
        )
    y = y.permute(0, 2, 3, 1).numpy()
    if layer.int8:
        y = y * data["scale"] + RESIDUAL_SCALE * data["residual"] + data["bias"]
        return np.clip(np.rint(y), 0, 127)
    return np.maximum(y + data["bias"], 0)
