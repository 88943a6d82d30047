"""Small pieces of MLIR for the tests of the reader and of `convir check`."""

import json
from pathlib import Path

CASES = Path(__file__).parent.parent / "cases"
MANIFEST = json.loads((CASES / "manifest.json").read_text())


def conv(name="%y", size=6, op="onnx.Conv", suffix=""):
    """A 3x3 convolution of an 8x8 image, which is right if `size` is 6."""
    types = f"(tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x{size}x6xf32>"
    return f'  {name} = "{op}"(%x, %w) {{auto_pad = "NOTSET"}} : {types}{suffix}\n'


def function(*ops, name="main"):
    arguments = "%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>"
    return f"func.func @{name}({arguments}) {{\n{''.join(ops)}  return\n}}\n"


def dump(title, ir):
    return f"// -----// IR Dump {title} //----- //\n{ir}\n"
