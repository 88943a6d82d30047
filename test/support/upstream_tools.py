"""MLIR's own verifier and runner as oracles, on many functions in one process."""

import bisect
import itertools
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import convir

MLIR_OPT = shutil.which("mlir-opt-22")
IREE_OPT = shutil.which("iree-opt", path=Path(sys.executable).parent)
needs_mlir = pytest.mark.skipif(MLIR_OPT is None, reason="needs mlir-opt-22")
needs_iree = pytest.mark.skipif(IREE_OPT is None, reason="needs iree-opt")

ENGINES = ("interpreter", "native")
_TO_LLVM = (
    "builtin.module("
    "func.func(tosa-optional-decompositions,tosa-to-linalg-named,tosa-to-linalg),"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor,canonicalize,"
    "convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-math-to-libm,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)"
)
_SIGNATURE = re.compile(r"@main\((.*?)\) -> (tensor<(.*)x(\w+)>) \{")


def refusals(tool, texts):
    """The verifier's first error on each text, or None."""
    starts = list(itertools.accumulate((text.count("\n") + 2 for text in texts), initial=0))
    run = subprocess.run(
        [tool, "--split-input-file", "--mlir-disable-threading", "-o", "-"],
        input="\n// -----\n".join(texts),
        text=True,
        capture_output=True,
        timeout=120,
    )
    assert run.returncode in (0, 1), run.stderr[-2000:]
    errors = [None] * len(texts)
    for line, message in re.findall(r"<stdin>:(\d+)(?: offset :\d+)?:\d+: error: (.*)", run.stderr):
        at = bisect.bisect(starts, int(line)) - 1
        errors[at] = errors[at] or message
    assert run.stdout.count("func.func") == errors.count(None)
    return errors


def reprinted(tool, texts, *passes):
    """The texts in the tool's custom syntax."""
    command = [tool, "--split-input-file", *passes]
    return _output(command, "\n// -----\n".join(texts)).split("// -----")


def signature(text):
    """The types of the arguments of a text's `@main`."""
    return re.findall(r"tensor<[^>]*>", _SIGNATURE.search(text)[1])


def random_arguments(types, seed):
    """Integers span their type. Floats are small integers, so that sums are exact."""
    random = np.random.default_rng(seed)
    arrays = []
    for type_ in types:
        *sizes, element = type_.removeprefix("tensor<").removesuffix(">").split("x")
        shape, bits = tuple(map(int, sizes)), int(element.lstrip("uif"))
        if element.startswith("f"):
            arrays.append(random.integers(-4, 5, shape).astype(f"float{bits}"))
        elif element.startswith("u"):
            arrays.append(random.integers(0, 1 << bits, shape).astype(f"uint{bits}"))
        else:
            half = 1 << (bits - 1)
            arrays.append(
                random.integers(-half, half, shape).astype(f"int{bits if bits != 48 else 64}")
            )
    return arrays


def mlir_results(texts, arguments):
    """What mlir-runner computes for each text's `@main`, as f64 or i64."""
    functions, calls, results = [], [], []
    for number, (text, arrays) in enumerate(zip(texts, arguments)):
        _, result, sizes, element = _SIGNATURE.search(text).groups()
        results.append((len(sizes.split("x")), element))
        functions.append(text.replace("@main", f"private @case{number}"))
        functions.append(_printer(number, signature(text), arrays, result, *results[-1]))
        calls.append(f"call @print{number}() : () -> ()")
    module = "\n".join([*functions, "func.func @main() {", *calls, "return }"])
    tools = Path(MLIR_OPT).resolve().parent
    libraries = ",".join(map(str, tools.parent.glob("lib/libmlir_*runner_utils.so.*")))
    lowered = _output([MLIR_OPT, f"--pass-pipeline={_TO_LLVM}"], module)
    runner = [tools / "mlir-runner", "--entry-point-result=void", f"--shared-libs={libraries}"]
    numbers, arrays = np.array(_output(runner, lowered).split(), dtype=np.int64), []
    for rank, element in results:
        shape, cells, numbers = np.split(numbers, [rank, rank + math.prod(numbers[:rank])])
        arrays.append((cells.view(np.float64) if "f" in element else cells).reshape(shape))
    return arrays


def _printer(number, types, arrays, result, rank, element):
    """It prints the result's sizes, and then its cells."""
    names, lines = [f"%a{at}" for at in range(len(types))], []
    for name, array, type_ in zip(names, arrays, types):
        sizes = "".join(f"{size}x" for size in array.shape)
        static = re.sub(r"<(?:[0-9?]+x)*", f"<{sizes}", type_, count=1)
        lines.append(f"{name}_ = arith.constant dense<{array.tolist()}> : {static}")
        lines.append(f"{name} = tensor.cast {name}_ : {static} to {type_}")
    lines.append(f"%y = call @case{number}({', '.join(names)}) : ({', '.join(types)}) -> {result}")
    for axis in range(rank):
        lines.append(f"%axis{axis} = arith.constant {axis} : index")
        lines.append(f"%size{axis} = tensor.dim %y, %axis{axis} : {result}")
        lines.append(f"vector.print %size{axis} : index")
    lines += [f"affine.for %i{axis} = 0 to %size{axis} {{" for axis in range(rank)]
    indices = ", ".join(f"%i{axis}" for axis in range(rank))
    if "f" in element:
        widen = "arith.bitcast" if element == "f64" else "arith.extf"
        bits = f"%wide = {widen} %cell : {element} to f64\n%bits = arith.bitcast %wide : f64 to i64"
    else:
        widen = "arith.bitcast" if element == "i64" else "arith.extsi"
        bits = f"%bits = {widen} %cell : {element} to i64"
    lines += [f"%cell = tensor.extract %y[{indices}] : {result}", bits, "vector.print %bits : i64"]
    return "\n".join([f"func.func private @print{number}() {{", *lines, "}" * rank, "return }"])


def _output(command, text):
    run = subprocess.run(command, input=text, text=True, capture_output=True, timeout=120)
    assert run.returncode == 0, run.stderr[:2000]
    return run.stdout


def assert_engines_give(expected, text, arguments, tolerance=0, engines=ENGINES):
    for engine in engines:
        actual = convir.compile(text, engine)(*arguments)
        assert actual.shape == np.shape(expected), text
        if tolerance:
            np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=text)
        else:
            np.testing.assert_array_equal(actual, expected, f"{engine}: {text}")


def assert_same_as_mlir(texts, tolerance=0, native_every=1):
    """Compiling costs more than interpreting, so the native engine may take only some texts."""
    arguments = [random_arguments(signature(text), seed) for seed, text in enumerate(texts)]
    for at, expected in enumerate(mlir_results(texts, arguments)):
        engines = ENGINES[:1] if at % native_every else ENGINES
        assert_engines_give(expected, texts[at], arguments[at], tolerance, engines)


def assert_network_matches(path, engine):
    """Integers exactly, and floats within 1e-4 of the largest value that the framework gave."""
    data = np.load(path.with_suffix(".npz"))
    results = convir.compile(path, engine)(data["input0"])
    for at, actual in enumerate(results if isinstance(results, tuple) else [results]):
        expected = data[f"output{at}"]
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        tolerance = 1e-4 * np.abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def function(arguments, *steps):
    """A `@main` of generic ops, each given as `name(operands) {attributes} -> type`.

    An operand is an argument `%x0`, an earlier step `%0`, or a constant such as `[1, 2] : 2xi8`,
    and `;` separates them. Tensor types go without their `tensor<>`.
    """
    types = {f"%x{at}": f"tensor<{type_}>" for at, type_ in enumerate(arguments.split())}
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in types.items())
    lines = []
    for at, step in enumerate(steps):
        name, operands, attributes, result = re.fullmatch(
            r"(\S+?)\((.*?)\) (.*)-> (.*)", step
        ).groups()
        names = []
        for operand in filter(None, map(str.strip, operands.split(";"))):
            if operand not in types:
                values, type_ = operand.split(" : ")
                operand, data = f"%c{len(types)}", f"tensor<{type_}>"
                is_shape = type_.endswith("xindex")
                types[operand] = f"!tosa.shape<{type_.partition('x')[0]}>" if is_shape else data
                kind = "tosa.const_shape" if is_shape else "tosa.const"
                constant = f'"{kind}"() {{values = dense<{values}> : {data}}}'
                lines.append(f"{operand} = {constant} : () -> {types[operand]}")
            names.append(operand)
        types[f"%{at}"] = result = result if result[0] == "!" else f"tensor<{result}>"
        typed = ", ".join(types[name] for name in names)
        lines.append(f'%{at} = "{name}"({", ".join(names)}) {attributes}: ({typed}) -> {result}')
    body = "\n  ".join([*lines, f"return %{len(steps) - 1} : {result}"])
    return f"func.func @main({parameters}) -> {result} {{\n  {body}\n}}"
