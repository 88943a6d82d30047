import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.graphs import module_of
from support.own_process import run_python
from support.schedule_cases import Layer, build_case

import convir
from convir.dialect import builders as build
from convir.native import cache, objects
from convir.native.jit import Compiler
from convir.native.target import host_cpu
from convir.native.thread_pool import shared_pool
from convir.tools.run import compile as driver
from convir.tools.run.options import Options


@pytest.fixture
def compiled(monkeypatch):
    """Compiles and checks a layer; gives how many kernels LLVM had to compile."""
    module, inputs, expected = build_case(Layer((3, 3), 4, 8, (1, 1), epilogue=False))
    shared_pool()
    parsed, parse = [], Compiler._module
    monkeypatch.setattr(Compiler, "_module", lambda *given: parsed.append(1) or parse(*given))

    def compile_and_check(**options):
        parsed.clear()
        np.testing.assert_array_equal(convir.compile(module, **options)(*inputs), expected)
        return len(parsed)

    return compile_and_check


def test_objects_are_kept_by_target_and_version(compiled, monkeypatch, cache_folder):
    assert compiled() == 2
    assert compiled() == 0
    assert compiled(target="sse2") == 2
    monkeypatch.setattr("convir.native.jit.code_digest", lambda: "another")
    assert compiled() == 2
    assert not list(cache_folder.glob("*.part"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:-200] + bytes([own[-200] ^ 1]) + own[-199:],
        lambda own, other: other,
    ],
    ids=["empty", "cut", "flipped", "swapped"],
)
def test_damage_costs_one_recompile(compiled, cache_folder, damage):
    compiled()
    files = {path: path.read_bytes() for path in cache_folder.iterdir()}
    for (path, own), other in zip(files.items(), [*files.values()][1:] + [*files.values()][:1]):
        path.write_bytes(damage(own, other))
    assert compiled() == 2
    assert compiled() == 0


def test_a_cache_that_cannot_be_written(compiled, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert compiled() == 2
    assert compiled() == 2


OBJECT = bytes(4000)
LIMIT = 64
"""In such objects."""


@pytest.fixture
def small_cache(monkeypatch):
    for name, count in [("MOST_BYTES", LIMIT), ("KEPT_BYTES", 48), ("BYTES_BETWEEN_COUNTS", 4)]:
        monkeypatch.setattr(cache, f"_{name}", count * 4096)


def test_what_was_used_least_recently_goes_first(small_cache, cache_folder, monkeypatch):
    keys = [cache.key_of(str(number)) for number in range(LIMIT + 1)]
    for age, key in enumerate(keys[:-1]):
        cache.store(key, OBJECT)
        os.utime(cache_folder / key, (1000 + age,) * 2)
    for name in ("notes.txt", "tmp_left_by_a_crash.part"):
        (cache_folder / name).write_text("x")
        os.utime(cache_folder / name, (0, 0))
    assert cache.load(keys[0]) == OBJECT
    monkeypatch.setattr(cache, "_BYTES_BETWEEN_COUNTS", 1)
    cache.store(keys[-1], OBJECT)
    assert set(os.listdir(cache_folder)) == {"notes.txt", keys[0], *keys[-47:]}


def test_several_writers_keep_to_the_limit_and_seldom_count(small_cache, cache_folder, monkeypatch):
    counts, trim = [], cache._trim
    monkeypatch.setattr(cache, "_trim", lambda *given: counts.append(1) or trim(*given))

    def store_and_load(number):
        key, content = cache.key_of(str(number)), OBJECT + bytes(number % 9)
        cache.store(key, content)
        return cache.load(key) in (content, None)

    with ThreadPoolExecutor(4) as writers:
        assert all(writers.map(store_and_load, range(600)))
    assert 0 < len(os.listdir(cache_folder)) < 2 * LIMIT
    assert len(counts) < 200


def test_a_hit_writes_no_kernel(compiled, monkeypatch):
    compiled()
    monkeypatch.delattr(objects, "translate")
    assert compiled() == 0


def test_another_library_or_cpu_misses(compiled, monkeypatch):
    compiled()
    monkeypatch.setattr("convir.native.jit._LLVMLITE_VERSION", "0.0")
    assert compiled() == 2
    monkeypatch.setattr(objects, "_writers", objects._writers.__wrapped__)
    monkeypatch.setattr(objects, "installation", lambda _: "another xDSL")
    assert compiled() == 2
    cpu = host_cpu()
    for other in (cpu._replace(name=""), cpu._replace(features=cpu.features - {"cx16", "crc"})):
        monkeypatch.setattr("convir.native.jit.host_cpu", lambda other=other: other)
        assert compiled() == 2


def test_kernels_written_after_an_edit_serve_no_other_process(compiled, monkeypatch):
    with monkeypatch.context() as edited:
        edited.setattr(objects, "_writers", objects._writers.__wrapped__)
        edited.setattr(objects, "is_unedited", lambda *_: False)
        compiled()
    assert compiled() == 2


@pytest.mark.parametrize("once", [False, True])
def test_ops_that_barely_differ_have_their_own_kernels(once):
    x, y = np.float32([-1, 2, 7] * 8), np.float32([3] * 24)
    tiny = float(np.nextafter(np.float32(6), 7))
    for body, expected in [
        (lambda x, y: build.clamp(x, 0.0, 6.0), x.clip(0, 6)),
        (lambda x, y: build.clamp(x, -0.0, 6.0), np.where(x < 0, np.float32(-0.0), x.clip(0, 6))),
        (lambda x, y: build.clamp(x, 0.0, tiny), x.clip(0, tiny)),
        (lambda x, y: build.sub(x, y), x - y),
        (lambda x, y: build.sub(y, x), y - x),
        (lambda x, y: build.sub(x, x), x - x),
        (lambda x, y: build.cast(x, "i8"), x.astype(np.int8)),
        (lambda x, y: build.cast(x, "ui8"), x.clip(0).astype(np.uint8)),
    ]:
        result = np.empty_like(expected)
        driver.build(module_of(body, [x, y]), Options(once=once)).run([x, y], [result])
        assert result.tobytes() == expected.tobytes()


_MANY_KERNELS = """
    import os, signal, sys, threading, time
    import numpy as np
    from support.graphs import module_of
    from convir.dialect import builders as build
    from convir.native import objects
    from convir.tools.run import compile as driver

    objects.usable_cpus = lambda: 2
    parent, translate, forks = os.getpid(), objects.translate, []
    os.register_at_fork(before=lambda: forks.append(1))

    def has_children():
        try:
            return bool(os.waitpid(-1, os.WNOHANG))
        except ChildProcessError:
            return False

    def check(first, in_parent=int, in_child=int):
        def watched(*given, **named):
            (in_parent if os.getpid() == parent else in_child)()
            return translate(*given, **named)

        objects.translate = watched
        arrays = [np.arange(3 * size).reshape(3, size) for size in range(first, first + 8)]
        module = module_of(lambda *values: [build.transpose(v, (1, 0)) for v in values], arrays)
        results = [np.empty(each.T.shape, each.dtype) for each in arrays]
        driver.build(module, driver.Options()).run(arrays, results)
        np.testing.assert_equal(results, [each.T for each in arrays])
        assert not has_children()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks only there")
def test_kernels_are_compiled_side_by_side_and_no_process_is_left(cache_folder):
    run_python(
        _MANY_KERNELS,
        f"""
        own = []
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

        def wait_for_the_child():
            own.append(1)
            while len(os.listdir({str(cache_folder)!r})) < 8:
                time.sleep(0.01)

        os.makedirs({str(cache_folder)!r})
        check(10, wait_for_the_child)
        assert len(own) == len(forks) == 1
        check(20, in_child=lambda: time.sleep(1000))
        check(30, in_child=lambda: 1 / 0)
        try:
            check(40, lambda: signal.raise_signal(signal.SIGINT), lambda: time.sleep(1000))
        except KeyboardInterrupt:
            assert len(forks) == 4 and not has_children()
        else:
            sys.exit("Ctrl-C was lost")
        threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
        check(40)
        assert len(forks) == 4
        """,
    )
