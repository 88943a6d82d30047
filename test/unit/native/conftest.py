import re

import pytest
from support.emulated import CORES, Emulator
from support.guarded import EMULATORS

from convir.native.llvm.translate import translate


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Every test compiles from nothing, and leaves the user's cache alone."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "convir"


@pytest.fixture(autouse=True)
def _only_vectors_whose_length_is_a_power_of_two(monkeypatch):
    """Holds for every kernel that a test here compiles. LLVM can abort on others."""

    def checked(*arguments, **keywords):
        translation = translate(*arguments, **keywords)
        lengths = set(map(int, re.findall(r"<(\d+) x ", translation.text)))
        assert all(length.bit_count() == 1 for length in lengths), lengths
        return translation

    monkeypatch.setattr("convir.native.objects.translate", checked)


@pytest.fixture(autouse=True, scope="session")
def emulators(request, tmp_path_factory):
    if request.config.getoption("qemu"):
        EMULATORS.update({name: Emulator(tmp_path_factory.mktemp(name), name) for name in CORES})
    yield EMULATORS
    for emulator in EMULATORS.values():
        emulator.close()


@pytest.fixture(params=CORES)
def arm(request, emulators):
    """The name of a target whose guarded runs are really Arm code."""
    if not emulators:
        pytest.skip("`make test-neon` runs it")
    return request.param
