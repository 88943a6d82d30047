"""From LLVM text to a function in this process. All use of llvmlite's compiler is here."""

from __future__ import annotations

import os
import re
import weakref
from functools import cached_property
from itertools import count
from threading import RLock
from typing import Any, cast

import llvmlite
import llvmlite.binding

from convir._code import code_digest
from convir._errors import UnsupportedError
from convir.native import cache
from convir.native.target import Cpu, Target, host_cpu

# llvmlite has no type annotations.
_llvm = cast(Any, llvmlite.binding)
_LLVMLITE_VERSION = str(cast(Any, llvmlite).__version__)
_USUAL_LEVEL = 2

COMPILING = RLock()
"""Held while native code is made, which llvmlite's own lock serialises in any case."""

if hasattr(os, "register_at_fork"):
    # A child would wait for ever for that lock, if another thread was in LLVM.
    os.register_at_fork(
        before=COMPILING.acquire,
        after_in_parent=COMPILING.release,
        after_in_child=COMPILING.release,
    )


def cpu_for(target: Target | None) -> Cpu:
    """The host, cut down to a forced target's instructions if it has them all."""
    host = host_cpu()
    if target is None or not host.implements(target):
        return host
    return Cpu(host.triple, "", frozenset(target.features))


class Compiler:
    """Compiles for one CPU, which need not be the host's."""

    def __init__(self, cpu: Cpu) -> None:
        self.cpu = cpu
        # A CPU's name implies features that a hypervisor may have turned off, so it only tunes.
        features = sorted(cpu.features)
        if cpu.features & {"avx512vnni", "avxvnni"}:
            # Or LLVM splits a dot product of words in two, for a latency that tiles hide anyway.
            features.append("fast-dpwssd")
        self._features = ",".join(f"+{feature}" for feature in features)
        self._machine = _target_machine(cpu.triple, self._features)

    @cached_property
    def _hasty_machine(self) -> Any:
        """Elsewhere than on x86 the lowest level means another selector of instructions."""
        level = 0 if self.cpu.triple.startswith("x86_64") else _USUAL_LEVEL
        return _target_machine(self.cpu.triple, self._features, level)

    def key(self, *source: str) -> str:
        """In the cache, of what this compiler makes of a source."""
        cpu = self.cpu.triple, self.cpu.name, self._features
        return cache.key_of(code_digest(), _LLVMLITE_VERSION, *cpu, *source)

    def object(self, text: str, *, optimise: bool) -> bytes:
        """As `compiled`, but kept in the cache."""
        content = cache.load(key := self.key(str(optimise), text))
        if content is None:
            cache.store(key, content := self.compiled(text, optimise=optimise))
        return content

    def compiled(self, text: str, *, optimise: bool) -> bytes:
        """`optimise` runs LLVM's IR passes, which only scalar loops need."""
        return bytes(self._machine.emit_object(self._module(text, optimise)))

    def hastily_compiled(self, text: str) -> bytes:
        """In a third of the time, to code that gives the same values several times as slowly."""
        # At this level LLVM can abort in narrowing a load to the lanes that are used.
        text = re.sub(r"= load (?!volatile)", "= load volatile ", text)
        return bytes(self._hasty_machine.emit_object(self._module(text, optimise=False)))

    def assembly(self, text: str, *, optimise: bool) -> str:
        return str(self._machine.emit_assembly(self._module(text, optimise)))

    def _module(self, text: str, optimise: bool) -> Any:
        if self.cpu.name:
            text = text.replace("#0 = {", f'#0 = {{ "tune-cpu"="{self.cpu.name}"')
        # A context of its own, because LLVM's global one keeps every constant for ever.
        module = _llvm.parse_assembly(text, _llvm.create_context())
        module.triple, module.data_layout = self.cpu.triple, str(self._machine.target_data)
        module.verify()
        if optimise:
            options = _llvm.create_pipeline_tuning_options(speed_level=2)
            options.loop_vectorization = True
            options.loop_unrolling = False
            builder = _llvm.create_pass_builder(self._machine, options)
            builder.getModulePassManager().run(module, builder)
        return module


class Linker:
    """Holds objects in memory for as long as it lives."""

    def __init__(self) -> None:
        machine = _target_machine(host_cpu().triple, "")
        self._jit = _llvm.create_lljit_compiler(machine, suppress_errors=True)
        self._libraries: list[Any] = []
        self._numbers = count()
        self.origins: dict[int, tuple[bytes, str]] = {}
        """The object and the symbol at each address, from which a stored program links again."""
        weakref.finalize(self, _close, self._libraries, self._jit).atexit = False

    def link(self, content: bytes, *symbols: str) -> list[int]:
        """The symbols' addresses. An object that calls what this process lacks is refused."""
        builder = _llvm.JITLibraryBuilder().add_object_img(content).add_current_process()
        for symbol in symbols:
            builder.export_symbol(symbol)
        try:
            library = builder.link(self._jit, f"library{next(self._numbers)}")
        except RuntimeError as error:
            raise UnsupportedError(
                f"the native engine cannot link its code on this machine ({error}); "
                "the interpreter can run the program"
            ) from None
        self._libraries.append(library)
        addresses = [int(library[symbol]) for symbol in symbols]
        self.origins |= {at: (content, symbol) for at, symbol in zip(addresses, symbols)}
        return addresses

    def keep_forever(self) -> None:
        """For code that other threads may be in while the interpreter exits."""
        for holder in (*self._libraries, self._jit):
            holder.detach()


def _close(libraries: list[Any], jit: Any) -> None:
    """Freeing code enters LLVM too, so a fork must wait for it."""
    with COMPILING:
        for holder in (*libraries, jit):
            holder.close()


def _target_machine(triple: str, features: str, level: int = _USUAL_LEVEL) -> Any:
    _llvm.initialize_all_targets()
    _llvm.initialize_all_asmprinters()
    target = _llvm.Target.from_triple(triple)
    return target.create_target_machine(
        features=features, opt=level, reloc="pic", codemodel="small", jit=True
    )
