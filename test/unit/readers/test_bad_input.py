import random
import re

import pytest
from support.mlir_text import CASES, conv, function
from support.reading import exercise

import convir
from convir._errors import ReadError
from convir.checking.source import read_source
from convir.readers.errors import LimitError

SAMPLES = [
    *sorted(CASES.glob("reports/*.mlir")),
    *sorted(CASES.glob("founding/[mt]*.mlir")),
    *sorted((CASES.parent / "lit/check/Inputs").iterdir()),
]
PIECES = [
    *(bytes([byte]) for byte in b'()[]{}<>"\\,:=%#!@^?*-x01\n\0\xff'),
    *(b"->", b"//", b"{-#", b"0x", b"1.5", b"none", b"9" * 19, b"9" * 30, b"dense<", b"loc("),
]


def mutant(data, rng):
    tokens = re.findall(rb"[A-Za-z_]+|\d+|.", data, re.S)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice([b"", rng.choice(PIECES), rng.choice(tokens), tokens[at] * 2])
    return b"".join(tokens)


@pytest.mark.slow
def test_every_mutant_ends_in_a_report_or_a_convir_error():
    rng = random.Random(0)
    sources = [path.read_bytes() for path in SAMPLES]
    reported = [exercise(mutant(data, rng)) for data in sources for _ in range(12)]
    assert 0.5 < sum(reported) / len(reported) < 1


def test_a_file_that_is_cut_off_anywhere_is_refused():
    whole = 'module attributes {a.b = "c"} {\n' + function(conv()) + "}"
    for text in (whole, function(conv()).strip(), conv().strip()):
        for length in range(len(text)):
            with pytest.raises(convir.ReadError):
                convir.check(text[:length])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "holds no operation"),
        ("// only a comment\n#alias = 1", "holds no operation"),
        ("Dear reader, see tosa.conv2d.", "1:1: expected an operation"),
        ("\x7fELF\0\0\1", "binary file"),
        ("model.mlir", r"pathlib\.Path\('model.mlir'\)"),
        (
            function('  %a = "a.b"() {s = "open} : () -> i8\n', conv()),
            "2:21: a string is not closed",
        ),
        (function("  %a = a.b [1, 2 : i8\n", conv()), r"2:12: '\[' is not closed"),
        (function("  %a = a.b 1) : i8\n", conv()), r"2:13: '\)' closes nothing"),
        (function(conv()) + '{-# dialect_resources: { builtin: { w: "0x00', "cut off"),
    ],
)
def test_unreadable_text(text, reason):
    with pytest.raises(convir.ReadError, match=reason):
        convir.check(text)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("(tensor<1x3x8x8xf32>, ", "("),
        ("1x3x8x8x", "1x3xx8x"),
        ('"NOTSET"', ""),
        (" : (", " ("),
        ("-> tensor<1x4x6x6xf32>", "-> !undefined"),
    ],
)
def test_a_malformed_op_hides_no_other(right, wrong):
    report = convir.check(function(conv().replace(right, wrong), conv(), conv(size=5)))
    codes = [[found.code for found in op.diagnostics] for op in report.ops]
    assert codes == [["malformed-op"], [], ["result-shape"]]


def nested_regions(depth):
    return '"a.b"() ({\n' * depth + conv() + "}) : () -> ()\n" * depth


def nested_lists(depth):
    """The dictionary around them is one level."""
    return conv().replace('"NOTSET"', '"NOTSET", a.b = ' + "[" * (depth - 1) + "]" * (depth - 1))


@pytest.mark.parametrize("nested", [nested_regions, nested_lists])
def test_nesting_has_a_limit(nested):
    assert convir.check(nested(1000)).summary["ok"] == 1
    with pytest.raises(LimitError, match="limit of 1,000"):
        convir.check(nested(1001))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (conv(size="1" * 20), "19 digits"),
        (conv(size="1" * 5000), "19 digits"),
        (conv().replace('auto_pad = "NOTSET"', f"group = {'1' * 20}"), "19 digits"),
        (conv("%y:99999999"), "100,000 results"),
        ("!a = !a\n" + conv().replace("tensor<4x3x3x3xf32>", "!a"), "limit of 1,000"),
        ("#a = [#a]\n" + conv().replace('auto_pad = "NOTSET"', "pads = #a"), "limit of 1,000"),
        (
            "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
            + conv().replace('auto_pad = "NOTSET"', "pads = #a60"),
            "aliases",
        ),
    ],
    ids=range(7),
)
def test_other_limits(text, reason):
    with pytest.raises(LimitError, match=reason):
        convir.check(text)


def test_a_last_declaration_may_name_its_parameters():
    declaration = "func.func private @f(%p: tensor<*xi32>)"
    assert [op.name for op in read_source(declaration + "\n").walk()] == ["func.func"]
    with pytest.raises(ReadError, match="cut off"):
        read_source(declaration)
