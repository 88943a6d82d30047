"""A stored program gives what a fresh one would, or is not used."""

import gzip
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from support.onnx_models import Graph

import convir
from convir import _code
from convir.cli.main import main
from convir.native import cache
from convir.native.target import TARGETS, host_cpu
from convir.tools.run import cached, fingerprint
from convir.tools.run import compile as driver
from convir.tools.run.program import Program

X = np.arange(6, dtype=np.float32).reshape(2, 3)
T = "tensor<2x3xf32>"


def adding(number, type_=T):
    return f"""func.func @main(%x: {type_}, %unused: {type_}) -> {type_} {{
  %c = stablehlo.constant dense<{number}.0> : {type_}
  %sum = stablehlo.add %x, %c : {type_}
  %r = stablehlo.add %sum, %unused : {type_}
  return %r : {type_}
}}
func.func private @other(%x: {type_}, %y: {type_}) -> {type_} {{
  return %x : {type_}
}}
"""


POOL = """func.func @main(%x: tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32> {
  %r = "acme.pool"(%x) {size = [2, 2]} : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32>
  return %r : tensor<1x1x1x1xf32>
}"""


def description(kind, table=""):
    return (
        (f"[{table[:-1]}]\n" if table else "")
        + f'version = 1\n[{table}ops."acme.pool"]\nkind = "{kind}_pool"\noperands = ["input"]\n'
        + 'layout = "NHWC"\nattributes = { kernel = "size" }\n'
    )


def rewrite(path, content):
    """Leaves the size and the time as they were."""
    before = path.stat()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("add.mlir").write_text(adding(1))
    np.savez("in.npz", input0=X, input1=0 * X)
    return tmp_path / "cache" / "convir"


@pytest.fixture(autouse=True)
def work(monkeypatch):
    """What was read or compiled afresh."""
    done, read, build = [], Program.__init__, driver.build
    monkeypatch.setattr(Program, "__init__", lambda *given: done.append("read") or read(*given))
    monkeypatch.setattr(driver, "build", lambda *given: done.append("build") or build(*given))
    return done


@pytest.fixture
def run(work, capsys):
    def run_command(*words, hit, inputs="in.npz"):
        work.clear()
        status = main(["run", *words, *["--inputs", inputs] * bool(inputs), "-o", "out.npz"])
        assert status == 0, capsys.readouterr().err
        assert (not work) == hit
        with np.load("out.npz") as arrays:
            return arrays["output0"]

    return run_command


def scaling(weights, **saved):
    graph = Graph()
    result = graph.Conv(graph.input(1, 1, 2, 3, declared=("n", 1, 2, 3)), weights)
    onnx.save(graph.model(result), "net.onnx", **saved)
    np.savez("in.npz", input0=X[None, None])


def test_a_second_process_imports_neither_xdsl_nor_onnx(run):
    scaling(np.float32([[[[2]]]]))
    run("net.onnx", hit=False)
    convir.compile(Path("add.mlir"))
    np.save("x.npy", -X[None, None])
    script = """import sys, pathlib, convir
convir.compile(pathlib.Path("add.mlir"))
from convir.cli.main import main
assert main(["run", "net.onnx", "--inputs", "x.npy", "-o", "out.npz", "--threads", "2"]) == 0
print([name for name in sys.modules if name.startswith(("xdsl", "onnx", "google", "ml_dtypes"))])"""
    assert python(script) == "[]\n"
    np.testing.assert_array_equal(np.load("out.npz")["output0"], -2 * X[None, None])


def python(script, package=Path(convir.__file__).parent):
    environment = {**os.environ, "PYTHONPATH": str(package.parent)}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=environment, text=True, timeout=120)


ASSUMING = """
func.func @main(%x: tensor<1x4x4x1xf32> {onnx.name = "image"}) -> tensor<1x2x2x1xf32> {
  %w = stablehlo.constant dense_resource<__elided__> : tensor<1x1x1x1xf32>
  %b = stablehlo.constant dense<0.0> : tensor<1xf32>
  %r = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
    window = {stride = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32>
  %e = "tfl.depthwise_conv_2d"(%x, %w, %b) {depth_multiplier = 2 : i32, padding = "VALID",
    stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32,
    dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
    : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  return %r : tensor<1x2x2x1xf32>
}"""


def test_a_hit_says_what_a_miss_says(work, capsys, folder):
    Path("net.mlir").write_text(ASSUMING)
    image = np.ones((1, 4, 4, 1), np.float32)
    np.savez("named.npz", image=image)
    np.savez("twice.npz", image=image, input0=image)
    np.savez("doubles.npz", image=np.float64(image))
    np.savez("stranger.npz", other=image)
    np.save("small.npy", image[:, 1:])
    image.tofile("raw.bin")
    files = ["named.npz", "twice.npz", "doubles.npz", "stranger.npz", "small.npy", "raw.bin", "no"]
    commands = [*(["--inputs", file] for file in files), ["-o", "net.mlir"], []]

    def said(words):
        return main(["run", "net.mlir", *words]), *capsys.readouterr()

    fresh = [shutil.rmtree(folder, ignore_errors=True) or said(words) for words in commands]
    assert [status for status, _, _ in fresh] == [0, 0, 1, 1, 1, 0, 2, 2, 0]
    assert "warning" in fresh[0][2] and "seeded values" in fresh[0][2]
    work.clear()
    assert [said(words) for words in commands] == fresh
    assert not work


@pytest.mark.parametrize("name", ["add.mlir", "add.mlir.gz"])
def test_an_edit_of_the_same_size_and_time_misses(run, name):
    def saved(number):
        text = adding(number).encode()
        return gzip.compress(text, 0) if name.endswith("gz") else text

    Path(name).write_bytes(saved(1))
    for hit in (False, True):
        np.testing.assert_array_equal(run(name, hit=hit), X + 1)
    rewrite(Path(name), saved(2))
    np.testing.assert_array_equal(run(name, hit=False), X + 2)


def test_external_weights_count(run, capsys):
    apart = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    scaling(np.float32([[[[2]]]]), **apart)
    for hit in (False, True):
        np.testing.assert_array_equal(run("net.onnx", hit=hit)[0, 0], 2 * X)
    assert main(["run", "net.onnx", "--inputs", "in.npz", "-o", "w.bin"]) == 2
    assert "would be lost" in capsys.readouterr().err
    rewrite(Path("w.bin"), np.float32(3).tobytes())
    for hit in (False, True):
        np.testing.assert_array_equal(run("net.onnx", hit=hit)[0, 0], 3 * X)
    os.remove("w.bin")
    assert main(["run", "net.onnx", "--inputs", "in.npz"]) == 2
    assert "there is no such file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "table", "flags"),
    [("ops.toml", "", ["--ops", "ops.toml"]), ("pyproject.toml", "tool.convir.", [])],
)
def test_descriptions_count(run, file, table, flags):
    Path("pool.mlir").write_text(POOL)
    np.savez("in.npz", input0=np.float32([1, 2, 3, 6]).reshape(1, 2, 2, 1))
    Path(file).write_text(description("max", table))
    assert [run("pool.mlir", *flags, hit=hit).item() for hit in (False, True)] == [6, 6]
    rewrite(Path(file), description("avg", table))
    assert run("pool.mlir", *flags, hit=False).item() == 3
    os.remove(file)
    assert main(["run", "pool.mlir", *flags]) == 2


def test_each_part_and_allowed_code_is_a_program_of_its_own(run):
    np.savez("in.npz", input0=X, input1=X)
    cases = [
        ([], 2 * X + 1),
        (["--until", "%sum"], X + 1),
        (["--function", "other"], X),
        (["--allow", "empty-tensor"], 2 * X + 1),
    ]
    for hit in (False, True):
        for flags, expected in cases:
            np.testing.assert_array_equal(run("add.mlir", *flags, hit=hit), expected)
    np.save("x.npy", X)
    only = run("add.mlir", "--until", "%sum", hit=True, inputs="x.npy")
    np.testing.assert_array_equal(only, X + 1)
    for flags in (["--engine", "interpreter"], ["--all"]):
        np.testing.assert_array_equal(run("add.mlir", *flags, hit=False), 2 * X + 1)


def test_each_set_of_dynamic_sizes_is_stored(run):
    scaling(np.float32([[[[2]]]]))
    for hit in (False, True):
        for batch in (1, 3):
            np.save("x.npy", x := np.tile(X, (batch, 1, 1, 1)))
            np.testing.assert_array_equal(run("net.onnx", hit=hit, inputs="x.npy"), 2 * x)
        seeded = run("net.onnx", hit=hit, inputs=None)
        np.testing.assert_array_equal(seeded, 2 * np.load("out.npz")["input0"])


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("code_digest", "edited"),
        ("host_cpu", host_cpu()._replace(name="another")),
        ("host_cpu", host_cpu()._replace(features=host_cpu().features | {"another"})),
        ("find_target", TARGETS["sse2"]._replace(l2_bytes=1)),
        ("memory_limit", 1 << 30),
    ],
)
def test_another_convir_or_machine_misses(run, monkeypatch, name, other):
    run("add.mlir", hit=False)
    monkeypatch.setattr(fingerprint, name, lambda *_: other)
    run("add.mlir", hit=False)


def test_another_llvmlite_misses(run, monkeypatch, tmp_path):
    (origin := tmp_path / "site" / "llvmlite" / "__init__.py").parent.mkdir(parents=True)
    origin.touch()
    (version := tmp_path / "site" / "llvmlite-1.dist-info").mkdir()
    monkeypatch.setattr(sys.modules["llvmlite"].__spec__, "origin", str(origin))
    # While this process has an older one loaded, it stores nothing.
    for _ in range(2):
        run("add.mlir", hit=False)
    monkeypatch.setattr(_code, "_IMPORTED_AT", float("inf"))
    for hit in (False, True):
        run("add.mlir", hit=hit)
    version.rename(version.with_name("llvmlite-2.dist-info"))
    run("add.mlir", hit=False)


def test_the_digest_of_the_code_follows_every_edit(tmp_path):
    package = tmp_path / "copy" / "convir"
    (package / "passes").mkdir(parents=True)
    for name in ("__init__.py", "_code.py", "_errors.py", "_version.py"):
        shutil.copy(Path(convir.__file__).with_name(name), package)
    (edited := package / "passes" / "__init__.py").write_text("A = 1")

    def digest():
        return python("import convir; print(convir._code.code_digest())", package)

    first = digest()
    rewrite(edited, "A = 2")
    assert digest() != first
    rewrite(edited, "A = 1")
    assert digest() == first


def test_a_file_that_changes_while_it_compiles_is_not_stored(run, monkeypatch, folder):
    padding = "\n" * (1 << 20)  # A file of this size is mapped.
    Path("add.mlir").write_text(adding(1) + padding)
    read = Program.__init__

    def edit_and_read(*given):
        with open("add.mlir", "r+") as file:
            file.write(adding(2))
        read(*given)

    with monkeypatch.context() as patched:
        patched.setattr(Program, "__init__", edit_and_read)
        run("add.mlir", hit=False)
    rewrite(Path("add.mlir"), adding(1) + padding)
    np.testing.assert_array_equal(run("add.mlir", hit=False), X + 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda own: b"",
        lambda own: own[:-64],
        lambda own: own + bytes(64),
        lambda own: own[:64] + b"\xff" + own[65:],
        lambda own: own.replace(np.float32(2.5).tobytes(), np.float32(3).tobytes()),
    ],
    ids=["empty", "cut", "longer", "size", "weight"],
)
def test_damage_costs_one_recompile(run, folder, damage):
    scaling(np.float32([[[[2.5]]]]))
    run("net.onnx", hit=False)
    (entry,) = (folder / "programs").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    for hit in (False, True):
        np.testing.assert_array_equal(run("net.onnx", hit=hit)[0, 0], 2.5 * X)


def test_an_entry_under_anothers_name_is_not_used():
    first, second = cache.key_of("1"), cache.key_of("2")
    cache.store_parts(first, [b"", b"abc"])
    assert [part.tobytes() for part in cache.load_parts(first)] == [b"", b"abc"]
    shutil.copy(f"cache/convir/programs/{first}", f"cache/convir/programs/{second}")
    assert cache.load_parts(second) is None


def test_a_write_that_fails_half_way_leaves_nothing(folder):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        cache.store_parts(cache.key_of("large"), [bytes(100_000)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not os.listdir(folder / "programs")


def test_a_cache_that_cannot_be_written(run, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("add.mlir"))
    for _ in range(2):
        np.testing.assert_array_equal(run("add.mlir", hit=False), X + 1)


def test_several_writers_keep_programs_whole_and_within_their_limit(folder, monkeypatch):
    for name, blocks in [("MOST_BYTES", 4), ("KEPT_BYTES", 3), ("BYTES_BETWEEN_COUNTS", 0.25)]:
        monkeypatch.setattr(cache, f"_{name}", int(blocks * 4096))

    def store_and_load(number):
        key, content = cache.key_of(str(number // 4)), bytes([number // 4]) * 20_000
        cache.store_parts(key, [content])
        parts = cache.load_parts(key)
        return parts is None or parts[0].tobytes() == content

    with ThreadPoolExecutor(4) as writers:
        assert all(writers.map(store_and_load, range(200)))
    cache.store_parts(cache.key_of("last"), [bytes(20_000)])
    cache.store_parts(too_large := cache.key_of("large"), [bytes(33 * 4096)])
    assert 0 < len(names := os.listdir(folder / "programs")) <= 12 and too_large not in names


def test_threads_count_for_compile_but_not_for_a_single_run(run, work, monkeypatch):
    monkeypatch.setattr(cached, "usable_cpus", lambda: 2)
    run("add.mlir", "--threads", "1", hit=False)
    run("add.mlir", "--threads", "2", hit=True)
    for threads, builds in [(1, 1), (2, 1), (3, 0), (1, 0)]:
        work.clear()
        np.testing.assert_array_equal(convir.compile(adding(1), threads=threads)(X, X), 2 * X + 1)
        assert work.count("build") == builds


def test_compile_uses_the_cache_for_text_and_paths(work):
    text = adding(1, "tensor<2x3xbf16>")
    options = [{}, {"winograd": False}, {"target": "sse2"}]
    for builds in (4, 0):
        work.clear()
        for given in options:
            kernel = convir.compile(text, **given)
            np.testing.assert_array_equal(kernel(*[X.astype(bfloat16)] * 2), 2 * X + 1)
        np.testing.assert_array_equal(convir.compile(Path("add.mlir"))(X, X), 2 * X + 1)
        assert work.count("build") == builds
    assert not work
    with pytest.raises(convir.ShapeError, match="input 0 has the dtype float32"):
        kernel(X, X)
    for fixed in (X, -X):
        kernel = convir.compile(Path("add.mlir"), constants={1: fixed})
        np.testing.assert_array_equal(kernel(X), X + 1 + fixed)
