import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.schedule_cases import Layer, build_case

import convir
from convir.native import cache
from convir.native.jit import Compiler
from convir.native.thread_pool import shared_pool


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
    for name, objects in [("MOST_BYTES", LIMIT), ("KEPT_BYTES", 48), ("BYTES_BETWEEN_COUNTS", 4)]:
        monkeypatch.setattr(cache, f"_{name}", objects * 4096)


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
