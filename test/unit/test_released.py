"""What a release offered keeps working, and what users stored with it opens whole.

Each folder of `cases/released` has a line in `surface.txt` for each name, argument, flag, code and
JSON key of its release, and in `stored/` programs with the values that they gave.
"""

import inspect
import io
import json
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path

import numpy as np
import pytest

import convir
from convir import builders
from convir.cli import main, opt

CASES = Path(__file__).parents[1] / "cases"
RELEASES = sorted(CASES.glob("released/*"))
STEM = CASES / "founding/mobilenet_stem.bad.mlir"


def printed(command, *arguments):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        {"convir": main, "convir-opt": opt}[command].main([*map(str, arguments)])
    return output.getvalue()


def python_names():
    for module in (convir, builders):
        for name in module.__all__:
            label, value = f"{module.__name__}.{name}", getattr(module, name)
            yield label
            if not (inspect.isfunction(value) or value is convir.Padding):
                continue
            for at, argument in enumerate(inspect.signature(value).parameters.values()):
                yield f"{label}({argument.name})"
                if argument.kind is argument.POSITIONAL_OR_KEYWORD:
                    yield f"{label}({argument.name} at {at})"
                if argument.default is not argument.empty:
                    yield f"{label}({argument.name} = {argument.default!r})"


def attributes():
    report = convir.check(STEM)
    kernel = convir.compile(STEM.with_name("mobilenet_stem.ok.mlir"), "interpreter")
    op = report.ops[0]
    objects = {"report": report, "op": op, "diagnostic": op.diagnostics[0], "kernel": kernel}
    return (f"{label}.{name}" for label, value in objects.items() for name in dir(value))


def flags_and_codes():
    commands = ("check", "explain", "fix", "extract", "run", "compare")
    for command in ("convir-opt", *(f"convir {name}" for name in commands)):
        for flag in re.findall(r"(?:^  |, )(--?[\w-]+)", printed(*command.split(), "-h"), re.M):
            yield f"{command} {flag}"
    for code in re.findall(r"^  ([a-z-]+)  ", printed("convir", "explain"), re.M):
        yield f"code {code}"


def paths_in(value, path):
    yield path
    if isinstance(value, dict):
        for key, item in value.items():
            yield from paths_in(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item, path)


def json_keys():
    program = RELEASES[0] / "stored/fused_int8x4.mlir"
    runs = {"check": [STEM], "compare": [program, "--actual", program.with_suffix(".npz")]}
    for command, arguments in runs.items():
        document = json.loads(printed("convir", command, "--format=json", *arguments))
        yield from paths_in(document, command)


def test_all_that_was_offered_still_is():
    offered = {*python_names(), *attributes(), *flags_and_codes(), *json_keys()}
    for release in RELEASES:
        assert set((release / "surface.txt").read_text().splitlines()) - offered == set()


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize(
    "program",
    sorted(CASES.glob("released/*/stored/*.mlir")),
    ids=lambda path: f"{path.parents[1].name}-{path.stem}",
)
def test_a_stored_program_gives_its_values(program, engine):
    arrays, described = np.load(program.with_suffix(".npz")), program.with_suffix(".toml")

    def numbered(role):
        return [arrays[f"{role}{at}"] for at in range(sum(n.startswith(role) for n in arrays))]

    kernel = convir.compile(program, engine, ops=described if described.exists() else None)
    outputs = kernel(*numbered("input"))
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    for ours, stored in zip(outputs, numbered("output"), strict=True):
        slack = 1e-4 * np.abs(stored).max() if stored.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours, stored, rtol=0, atol=slack, strict=True)


def test_properties_may_be_spelt_as_the_first_release_took_them():
    x, w, y = "tensor<1x3x3x1xf32>", "tensor<1x1x1x1xf32>", "tensor<1x2x2x1xf32>"
    text = f"""func.func @main(%x: {x}, %w: {w}) -> tensor<1x1xf32> {{
      %y = convir.conv2d %x, %w {{layout = "NHWC", filter_layout = "HWIO", strides = [2, 2],
        dilations = dense<1> : tensor<2xi32>, groups = array<i32: 1>}} : ({x}, {w}) -> {y}
      %r = convir.reshape %y {{shape = [1, -1]}} : ({y}) -> tensor<1x4xf32>
      %s = "convir.reduce"(%r) {{kind = "sum", axes = 1, keep_axes = 1}}
        : (tensor<1x4xf32>) -> tensor<1x1xf32>
      return %s : tensor<1x1xf32>
    }}"""
    image = np.arange(9, dtype=np.float32).reshape(1, 3, 3, 1)
    total = convir.compile(text, "interpreter")(image, np.ones((1, 1, 1, 1), np.float32))
    assert total.tolist() == [[0 + 2 + 6 + 8]]
