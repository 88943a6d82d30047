"""Times `convir check` beside `mlir-opt`, as whole-process CPU time, and measures its memory.

mlir-opt parses and verifies, and is told not to print the weights.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import convir

CONVIR = [str(Path(sys.executable).with_name("convir")), "check"]
ELIDE = ["--mlir-elide-elementsattrs-if-larger=8", "--mlir-elide-resource-strings-if-larger=8"]
EXPORTED = Path(__file__).parent.parent / "test/cases/models/resnet18_dynhw_linalg.mlir"
MB = 1e6


class Network:
    """ResNets in TOSA, written a line at a time so that this process stays small."""

    def __init__(self, weights: str) -> None:
        self.weights = weights
        self.values = 0
        self.resources: list[int] = []

    def file(self, functions: int, width: int = 64) -> Iterator[str]:
        yield "module {\n"
        for index in range(functions):
            yield from self.function(f"net{index}", width)
        yield "}\n"
        if self.resources:
            yield "{-#\n  dialect_resources: {\n    builtin: {\n"
            for index, count in enumerate(self.resources):
                data = os.urandom(4 * count).hex()
                yield f'{"," * bool(index)}\n      w{index}: "0x04000000{data}"'
            yield "\n    }\n  }\n#-}\n"

    def function(self, name: str, width: int) -> Iterator[str]:
        lines: list[str] = []
        x = self.conv(lines, ("%x", 224, 3), width, 7, 2)
        for stage in range(4):
            for block in range(2):
                stride = 2 if stage and not block else 1
                y = self.relu(lines, self.conv(lines, x, width << stage, 3, stride))
                y = self.conv(lines, y, width << stage, 3, 1)
                if stride == 2:
                    x = self.conv(lines, x, width << stage, 1, 2)
                added = self.op(lines, "tosa.add", [x[0], y[0]], "", [image(y)] * 2, image(y))
                x = self.relu(lines, (added, *y[1:]))
        yield f"  func.func @{name}(%x: tensor<1x224x224x3xf32>) -> {image(x)} {{\n"
        yield from lines
        yield f"    return {x[0]} : {image(x)}\n  }}\n"

    def conv(self, lines: list[str], x: tuple, outputs: int, kernel: int, stride: int) -> tuple:
        _, size, channels = x
        if kernel < stride:  # TOSA wants the stride to divide exactly.
            kernel = stride
        low = (kernel - stride + 1) // 2
        high = kernel - stride - low
        shapes = [(outputs, kernel, kernel, channels), (outputs,), (1,)]
        (w, w_type), (b, b_type), (zero, zero_type) = (self.constant(lines, s) for s in shapes)
        attributes = (
            f"{{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: {low}, {high}, "
            f"{low}, {high}>, stride = array<i64: {stride}, {stride}>}}"
        )
        result = ("", size // stride, outputs)
        types = [image(x), w_type, b_type, zero_type, zero_type]
        name = self.op(
            lines, "tosa.conv2d", [x[0], w, b, zero, zero], attributes, types, image(result)
        )
        return name, *result[1:]

    def relu(self, lines: list[str], x: tuple) -> tuple:
        limits = "{max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32}"
        return self.op(lines, "tosa.clamp", [x[0]], limits, [image(x)], image(x)), *x[1:]

    def constant(self, lines: list[str], shape: tuple) -> tuple[str, str]:
        type_ = f"tensor<{'x'.join(map(str, shape))}xf32>"
        count = shape[0] * shape[1] * shape[2] * shape[3] if len(shape) == 4 else 0
        if not count:
            data = "dense<0.000000e+00>"
        elif self.weights == "hex":
            data = f'dense<"0x{os.urandom(4 * count).hex()}">'
        elif self.weights == "decimal":
            data = ", ".join(["-1.2345678e-02"] * shape[3])
            for size in shape[2::-1]:
                data = ", ".join([f"[{data}]"] * size)
            data = f"dense<[{data}]>"
        elif self.weights == "resources":
            data = f"dense_resource<w{len(self.resources)}>"
            self.resources.append(count)
        else:
            data = "dense_resource<__elided__>"
        return self.op(
            lines, '"tosa.const"()', [], f"<{{values = {data} : {type_}}}>", [], type_
        ), type_

    def op(
        self, lines: list[str], name: str, operands: list, attributes: str, types: list, result: str
    ) -> str:
        self.values += 1
        signature = f"({', '.join(types)}) -> {result}"
        lines.append(
            f"    %{self.values} = {name} {', '.join(operands)} {attributes} : {signature}\n"
        )
        return f"%{self.values}"


def image(x: tuple) -> str:
    return f"tensor<1x{x[1]}x{x[1]}x{x[2]}xf32>"


def own_ops(weights: str) -> Iterator[str]:
    """As many weights as the TOSA files have, in a chain of `convir` ops."""
    network, x = Network(weights), image(("", 8, 512))
    layouts = '{layout = "NHWC", filter_layout = "OHWI", padding = "SAME"}'
    lines, value = [f"func.func @main(%x: {x}) -> {x} {{\n"], "%x"
    for _ in range(3 if weights == "decimal" else 6):
        w, w_type = network.constant(lines, (512, 3, 3, 512))
        value = network.op(lines, "convir.conv2d", [value, w], layouts, [x, w_type], x)
    for line in lines:
        yield line.replace('"tosa.const"()  <{values', '"arith.constant"() <{value')
    yield f"return {value} : {x}\n}}\n"
    yield from network.file(0)


def pass_log(headers: bool) -> Iterator[str]:
    """1,000 dumps of 6 kB, no two alike."""
    network = Network("elided")
    for index in range(1000):
        lines: list[str] = []
        x = ("%x", 32, 8)
        for _ in range(7):
            x = network.relu(lines, network.conv(lines, x, 8, 3, 1))
        if headers:
            yield f"// -----// IR Dump After Pass{index} (pass-{index}) //----- //\n"
        yield f"func.func @{'main' if headers else f'f{index}'}(%x: {image(x)}) -> {image(x)} {{\n"
        yield from lines
        yield f"    return {x[0]} : {image(x)}\n}}\n\n"


def copies(count: int) -> Iterator[str]:
    before, opening, rest = EXPORTED.read_text().partition("module {\n")
    function, closing, after = rest.partition("\n}\n")
    yield before + opening
    yield "\n".join(function.replace("@main", f"@net{index}") for index in range(count))
    yield closing + after


def equal_ops(height: int) -> Iterator[str]:
    """They are right with a height of 6."""
    x, w, y = "tensor<1x3x8x8xf32>", "tensor<4x3x3x3xf32>", f"tensor<1x4x{height}x6xf32>"
    yield f"func.func @main(%x: {x}, %w: {w}) {{\n"
    yield from (f'  %{n} = "onnx.Conv"(%x, %w) : ({x}, {w}) -> {y}\n' for n in range(3000))
    yield "  return\n}\n"


INPUTS = {
    "ResNet-18, TOSA": lambda: Network("elided").file(1),
    "ResNet-18, linalg": lambda: [EXPORTED.read_text()],
    "40 of them": lambda: copies(40),
    "3,000 right ops": lambda: equal_ops(6),
    "3,000 equal faults": lambda: equal_ops(5),
    "hex weights": lambda: Network("hex").file(1, width=68),
    "resource weights": lambda: Network("resources").file(1, width=68),
    "decimal weights": lambda: Network("decimal").file(1, width=48),
    **{f"{kind} in convir": partial(own_ops, kind) for kind in ("hex", "resources", "decimal")},
    "10,000 ops": lambda: Network("elided").file(95),
    "100,000 ops": lambda: Network("elided").file(950),
    "log of 1,000 dumps": lambda: pass_log(headers=True),
    "its IR as one file": lambda: pass_log(headers=False),
}


PAIRS = (
    ("100,000 ops", "10,000 ops"),
    ("log of 1,000 dumps", "its IR as one file"),
    ("3,000 equal faults", "3,000 right ops"),
)


class Cost(NamedTuple):
    seconds: float
    peak: float


def cost_of(command: list[str], expected: int) -> Cost:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected:
        sys.exit(f"{' '.join(command)} ended with {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the inputs whose names hold one of these")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--write", nargs=2, metavar=("NAME", "FILE"), help="only write an input")
    arguments = parser.parse_args()
    if arguments.write:
        name, path = arguments.write
        with open(path, "w") as file:
            file.writelines(INPUTS[name]())
        return
    # As pip does when it installs. An editable install may have no byte code yet.
    compileall.compile_dir(Path(convir.__file__).parent, quiet=1)
    mlir_opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt") or sys.exit("no mlir-opt")
    print(
        f"{'input':20} {'MB':>6} {'convir ms':>10} {'mlir-opt ms':>12} {'ratio':>6} {'peak MB':>8}"
    )
    seconds: dict[str, float] = {}
    for name in INPUTS:
        if arguments.names and not any(part in name for part in arguments.names):
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "input.mlir")
            # A child inherits this process's peak memory, so another one writes the file.
            subprocess.run([sys.executable, __file__, "--write", name, path], check=True)
            commands = [[*CONVIR, "--strict", path]]
            if not name.startswith(("log", "3,000")) and not name.endswith("convir"):
                commands.append([mlir_opt, *ELIDE, path])
            status = int(name.endswith("faults"))
            rounds = [[cost_of(one, status) for one in commands] for _ in range(arguments.rounds)]
            size = os.path.getsize(path)
        ours, *peer = (statistics.median(cost.seconds for cost in costs) for costs in zip(*rounds))
        seconds[name] = ours
        theirs = f"{peer[0] * 1e3:12.0f} {peer[0] / ours:6.2f}" if peer else " " * 19
        peak = max(costs[0].peak for costs in rounds)
        print(
            f"{name:20} {size / MB:6.1f} {ours * 1e3:10.0f} {theirs} {peak / MB:8.0f}", flush=True
        )
    for more, less in PAIRS:
        if more in seconds and less in seconds:
            print(f"{more} over {less}: {seconds[more] / seconds[less]:.2f} times the time")


if __name__ == "__main__":
    main()
