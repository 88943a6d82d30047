"""A check steps over weights. The parser that decodes them all says what it must find."""

import tracemalloc

import pytest

import convir
from convir.checking.source import read_source
from convir.dialect.text import weights
from convir.dialect.text.parser import parse_module

HEX = "0000803F" * 8192
ROW = f"[{', '.join(['-1.5e+00'] * 64)}]"
LIST = f"[{', '.join([ROW] * 128)}]"
W = "tensor<128x64xf32>"
SOUND = {
    "hex": (f'dense<"0x{HEX}">', ""),
    "list": (f"dense<{LIST}>", ""),
    "resource": ("dense_resource<w>", HEX),
}
BROKEN = {
    "short hex": (f'dense<"0x{HEX[8:]}">', ""),
    "no hex": (f'dense<"0x{HEX[:999]}G{HEX[1000:]}">', ""),
    "short list": (f"dense<{LIST.replace('-1.5e+00, ', '', 1)}>", ""),
    "flat list": (f"dense<{LIST.replace('], [', ', ')}>", ""),
    "a word in a list": (f"dense<{LIST.replace('-1.5e+00', 'one', 1)}>", ""),
    "short resource": ("dense_resource<w>", HEX[8:]),
    "no hex in a resource": ("dense_resource<w>", f"{HEX[:999]}G{HEX[1000:]}"),
}


@pytest.fixture(autouse=True)
def no_list_is_decoded(monkeypatch):
    monkeypatch.setattr(weights, "_DECODED_BYTES", 0)


def program(data, resource, result=W, type_=W):
    constant = f"%w = arith.constant {data} : {type_} %r = convir.relu %w : ({type_}) -> {result}"
    section = f'{{-# dialect_resources: {{builtin: {{w: "0x04000000{resource}"}}}} #-}}\n'
    return f"// café\nfunc.func @f() {{\n{constant}\nreturn\n}}\n" + section * bool(resource)


@pytest.mark.parametrize("name", SOUND)
def test_a_fault_after_weights_has_its_place(name):
    assert convir.check(program(*SOUND[name])).ok
    text = program(*SOUND[name], result="tensor<128x65xf32>")
    (found,) = convir.check(text).diagnostics
    column = text.splitlines()[2].index("convir.relu") + 1
    assert (found.code, *found.position[:2]) == ("result-shape", 3, column)


@pytest.mark.parametrize("name", BROKEN)
def test_broken_weights_are_still_refused(name):
    text = program(*BROKEN[name])
    with pytest.raises(convir.ReadError) as decoding:
        parse_module(read_source(text))
    with pytest.raises(convir.ReadError) as checking:
        convir.check(text)
    assert str(checking.value) == str(decoding.value)


@pytest.mark.parametrize("name", SOUND)
def test_weights_are_not_held_in_memory(name, tmp_path):
    data, resource = (part.replace(HEX, HEX * 64) for part in SOUND[name])
    type_, path = "tensor<8192x64xf32>", tmp_path / "large.mlir"
    data = data.replace(LIST, f"[{', '.join([ROW] * 8192)}]")
    path.write_text(program(data, resource, type_, type_), encoding="utf-8")
    convir.check(program(*SOUND[name]))  # Imports what a check needs.
    tracemalloc.start()
    try:
        assert convir.check(path).ok
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
