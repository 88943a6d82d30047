"""Compiles for CPUs that the host need not be, and reads the assembly."""

import re

import numpy as np
import pytest
from support import schedule_cases as cases
from support.guarded import plan_of
from support.own_process import run_python
from support.schedule_cases import OTHER_FLOATS, Layer, build_case

from convir import UnsupportedError
from convir.native.jit import Compiler, Linker
from convir.native.llvm.translate import translate
from convir.native.target import TARGETS, Cpu, find_target, host_cpu
from convir.native.thread_pool_source import pool_source
from convir.shapes.conv import Window

BYTES = (np.int8, np.int8, np.int32)
LAYERS = {
    "direct": Layer((14, 28), 64, 64, (3, 3)),
    "stem": Layer((32, 64), 3, 64, (7, 7), (Window(2, 1, 3, 3),) * 2),
    "depthwise": Layer((14, 28), 1, 1, (3, 3), groups=64),
    "winograd": Layer((28, 28), 64, 64, (3, 3)),
    "int8": Layer((14, 28), 64, 64, (3, 3), dtypes=BYTES),
    "uint8": Layer((14, 28), 64, 64, (3, 3), dtypes=(np.uint8, np.uint8, np.int32)),
    "depthwise int8": Layer((14, 28), 1, 1, (3, 3), groups=64, dtypes=BYTES),
    "narrow int8": Layer((14, 28), 64, 4, (3, 3), dtypes=BYTES),
}
MODELS = {"avx512": "skylake-avx512", "avx512-vnni": "znver5", "avx2-vnni": "alderlake"}


def cpu_of(name):
    target = TARGETS[name]
    triple = f"{target.architecture}-unknown-linux-gnu"
    return Cpu(triple, MODELS.get(name, ""), frozenset(target.features))


def assemblies(layer, target, winograd=False):
    cpu = cpu_of(target)
    launches = plan_of(build_case(layer)[0], target, winograd).launches
    return [
        Compiler(cpu).assembly(translate(each.kernel, cpu).text, optimise=False)
        for each in launches
    ]


def innermost_loops(assembly):
    """The blocks that jump to their own label."""
    blocks = re.findall(r"^(\.LBB\w+):(.*?)(?=^\.L)", assembly, re.MULTILINE | re.DOTALL)
    return [body[: body.index(f"{label}\n")] for label, body in blocks if f"{label}\n" in body]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "layer", "instruction"),
    [
        *(
            (target, layer, instruction)
            for target, instruction in [
                ("avx2", r"vfmadd\d+ps.*ymm"),
                ("avx512", r"vfmadd\d+ps.*zmm"),
                ("neon", r"fmla\s+v\d+\.4s"),
            ]
            for layer in ("direct", "stem", "depthwise", "winograd")
        ),
        ("avx2", "int8", "vpmaddwd.*ymm"),
        ("avx512", "int8", "vpmaddwd.*zmm"),
        ("avx2-vnni", "int8", r"\{vex\}\s+vpdpbusd.*ymm"),
        ("avx512-vnni", "int8", "vpdpbusd.*zmm"),
        ("avx512-vnni", "narrow int8", "vpdpbusd.*xmm"),
        ("avx512-vnni", "uint8", "vpdpwssd.*zmm"),
        ("avx2-vnni", "uint8", "vpdpwssd.*ymm"),
        ("avx2-vnni", "depthwise int8", "vpdpwssd.*ymm"),
        ("neon-dot", "int8", "sdot"),
    ],
)
def test_hot_loops_stay_in_registers(target, layer, instruction):
    assembly = assemblies(LAYERS[layer], target, winograd=layer == "winograd")[-1]
    loops = [loop for loop in innermost_loops(assembly) if re.search(instruction, loop)]
    # Winograd's transforms store their results, and have more values than any CPU has registers.
    if layer == "winograd":
        loops = [loop for loop in loops if not re.search(r"vmov[ua]ps\s+%|\bst[rp]\s+q", loop)]
    assert loops
    for loop in loops:
        assert not re.search(r"[xyz]mm.*\(%rsp|\(%rsp.*[xyz]mm|\bq\d+.*\[sp", loop), loop
        assert "pmaddubsw" not in loop
        assert "vnni" not in target or "pmaddwd" not in loop


@pytest.mark.parametrize("target", ["sse2", "avx512", "neon"])
@pytest.mark.parametrize("dtypes", OTHER_FLOATS[:2], ids=["f16", "bf16"])
def test_halves_need_no_runtime_library(target, dtypes):
    for assembly in assemblies(Layer((3, 3), 5, 9, (1, 1), dtypes=dtypes), target):
        assert set(re.findall(r"\t(?:callq|bl)\t(\S+)", assembly)) <= {"body"}


@pytest.mark.parametrize(
    ("layer", "tile"),
    [
        (Layer((56, 56), 64, 64, (3, 3)), "6 pixels x 4 vectors of 16"),
        (Layer((28, 28), 128, 32, (3, 3)), "7 pixels x 2 vectors of 16"),
        (Layer((28, 28), 128, 128, (3, 3)), "7 patches x 2 vectors of 16"),
        (Layer((14, 14), 256, 256, (3, 3)), "8 patches x 2 vectors of 16"),
    ],
)
def test_avx512_tiles_fill_the_registers(layer, tile):
    plan = plan_of(build_case(layer)[0], "avx512", winograd="patches" in tile)
    assert plan.launches[-1].kernel.describe().endswith(tile)


@pytest.mark.slow
@pytest.mark.parametrize("family", cases.FAMILIES)
def test_llvm_gets_only_vectors_whose_length_is_a_power_of_two(family):
    lengths = set()
    for seed, target in enumerate(TARGETS):
        layer = cases.random_layer(family, cases.FLOATS + OTHER_FLOATS + [BYTES], seed)
        plan = plan_of(build_case(layer)[0], target, winograd=True)
        for launch in (*plan.setup, *plan.launches):
            text = translate(launch.kernel, cpu_of(target)).text
            lengths.update(map(int, re.findall(r"<(\d+) x ", text)))
    assert lengths and lengths <= {1, 2, 4, 8, 16, 32, 64}


def test_three_channels_compile_for_avx512():
    """A phase without taps stores the bias over and over, and LLVM aborted in merging those stores.
    In haste, it aborted in narrowing the loads of a last vector of sums."""
    run_python("""
        from support.guarded import plan_of
        from support.schedule_cases import Layer, Window, build_case
        from convir.native.target import TARGETS, Cpu
        from convir.native.jit import Compiler
        from convir.native.llvm.translate import translate

        layer = Layer((9,), 2, 3, (1,), (Window(stride=2),), transposed=True, epilogue=False)
        layer.layout, layer.filter_layout = "NCW", "OIW"
        cpu = Cpu("x86_64-unknown-linux-gnu", "", frozenset(TARGETS["avx512"].features))
        for launch in plan_of(build_case(layer)[0], "avx512").launches:
            Compiler(cpu).assembly(translate(launch.kernel, cpu).text, optimise=False)

        layer = Layer((9,), 3, 19, (3,), (Window(stride=3),), groups=3, epilogue=False)
        layer.layout, layer.filter_layout = "NCW", "OIW"
        kernel = plan_of(build_case(layer)[0], "avx512").launches[-1].kernel
        Compiler(cpu).hastily_compiled(translate(kernel, cpu).text)
    """)


def test_the_pool_compiles_for_aarch64():
    cpu = cpu_of("neon")
    assert "isb" in Compiler(cpu).assembly(pool_source(cpu), optimise=False)


def test_an_object_with_an_unresolved_symbol_is_refused():
    text = "declare void @absent()\ndefine void @kernel() {\n call void @absent()\n ret void\n}"
    with pytest.raises(UnsupportedError, match="cannot link"):
        Linker().link(Compiler(host_cpu()).object(text, optimise=False), "kernel")


def test_the_host_gets_the_best_target_that_it_has():
    implemented = [name for name, target in TARGETS.items() if host_cpu().implements(target)]
    assert find_target(None).name == implemented[0]
    with pytest.raises(UnsupportedError, match="choose from host, avx512-vnni"):
        find_target("avx3")
