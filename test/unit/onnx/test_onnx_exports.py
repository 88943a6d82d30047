"""The blocks of well-known CNNs, through PyTorch's exporters, against PyTorch itself."""

import pytest
from support.onnx_models import assert_close

import convir

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional


class Mobile(nn.Module):
    """MobileNetV2 and V3, and EfficientNet with its padding that depends on the input's size."""

    def __init__(self):
        super().__init__()
        self.expand = nn.Sequential(nn.Conv2d(3, 8, 1), nn.BatchNorm2d(8), nn.ReLU6())
        self.depthwise = nn.Sequential(nn.Conv2d(8, 8, 3, 2, groups=8), nn.Hardswish())
        self.excite = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 2, 1), nn.SiLU(), nn.Conv2d(2, 8, 1)
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(8, 5), nn.Softmax(1))

    def forward(self, x):
        height, width = x.shape[2] % 2, x.shape[3] % 2
        x = self.depthwise(functional.pad(self.expand(x), (width, 1, height, 1)))
        x = x * functional.hardsigmoid(self.excite(x))
        return self.head(x.mean((2, 3), keepdim=True).squeeze(3))


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect"), nn.InstanceNorm2d(4), nn.PReLU(4)
        )
        self.up = nn.Sequential(nn.MaxPool2d(2), nn.ConvTranspose2d(4, 4, 2, 2), nn.LeakyReLU())
        self.last = nn.Sequential(nn.Conv2d(12, 4, 1), nn.PixelShuffle(2), nn.Upsample(None, 2))

    def forward(self, x):
        skip = self.down(x)
        up = self.up(skip)
        rows, columns = skip.shape[2] - up.shape[2], skip.shape[3] - up.shape[3]
        padded = functional.pad(up, (columns // 2, columns - columns // 2, 0, rows))
        resized = functional.interpolate(up, skip.shape[2:], mode="bilinear", align_corners=True)
        return self.last(torch.cat([skip, padded, resized], 1)).tanh()


class Dense(nn.Module):
    """DenseNet, SqueezeNet's pool, and ShuffleNet."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.MaxPool2d(3, 2, ceil_mode=True))
        self.layer = nn.Sequential(nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 4, 3, padding=1))
        self.last = nn.Sequential(nn.Conv2d(8, 3, 1), nn.AvgPool2d(2, 2, 1, ceil_mode=True))

    def forward(self, x):
        kept, changed = self.stem(x).chunk(2, 1)
        x = torch.cat([kept, self.layer(changed)], 1)
        batch, channels, height, width = x.shape
        x = x.view(batch, 2, channels // 2, height, width).transpose(1, 2)
        return self.last(x.reshape(batch, channels, height, width)).view(batch, -1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("dynamo", "opset", "dynamic"), [(False, 11, True), (False, 17, False), (True, 20, True)]
)
@pytest.mark.parametrize("network", [Mobile, UNet, Dense])
def test_an_export_checks_and_runs(network, dynamo, opset, dynamic, tmp_path):
    torch.manual_seed(0)
    module, image, path = network().eval(), torch.randn(2, 3, 13, 14), tmp_path / "model.onnx"
    sizes = {}
    if dynamo:
        pytest.importorskip("onnxscript")
        sizes = {"dynamic_shapes": [dict.fromkeys((0, 2, 3), torch.export.Dim.AUTO)]}
    elif dynamic:
        sizes = {"dynamic_axes": {"x": {0: "batch", 2: "height", 3: "width"}}}
    torch.onnx.export(
        module, (image,), path, input_names=["x"], dynamo=dynamo, opset_version=opset, **sizes
    )
    report = convir.check(path, strict=not dynamic)
    assert report.ok, report
    if dynamic:
        image = torch.randn(3, 3, 17, 11)
    found = convir.compile(path, "interpreter")(image.numpy())
    assert_close(found, [module(image).detach().numpy()], 1e-4)
