"""IR inside other text gives what the clean IR gives, at its own place in the file."""

import difflib
import gzip
import html
import json
import re
import textwrap

import pytest
from support.mlir_text import CASES, conv, function

import convir
from convir.checking.source import read_source
from convir.cli.main import main

RIGHT, WRONG = function(conv()), function(conv(size=5))
STAMP = "2026-01-05T10:11:{n:02}.1234567Z "
PREFIXES = {
    "actions": STAMP,
    "gh": "build (3.11)\tRun tests\t" + STAMP,
    "pytest": "E       ",
    "lit": "# | ",
    "ctest": "17: ",
    "glog": "I0105 10:11:{n:02}.123456 {n}41 compile.cc:{n}] ",
    "docker": "#12 {n}.52 ",
    "compose": "web-1  | ",
    "loguru": "2026-01-05 10:11:{n:02}.412 | INFO     | forge.compile:run:{n} - ",
    "quote": "> > ",
    "indented": "    ",
    "diff": "+",
    "gutter": "{n:4} | ",
    "stacked": STAMP + "#8 {n}.1 3: E   # | ",
}
FRAMES = {
    "fence": "I called torch.nn.Conv2d and tosa.conv2d failed (twice:\n```mlir\n{}```\nIt's 50%\n",
    "prose after": "{}\nThen tosa.conv2d failed, and so did onnx.Conv\n",
    "prose before": "torch.nn.Conv2d gives this\n\n{}",
    "python": 'import torch\nnet = torch.nn.Conv2d(3, 4, 3)\nasm = """{}"""\ntosa.conv2d(asm)\n',
    "c++": 'const char *ir = R"mlir(\n{})mlir";\nonnx.Conv(ir);\n',
    "other fences": "```py\ntf.nn.conv2d({{\n```\n~~~\n{}~~~\n```\n%0 = nn.conv2d(%x, %w);\n```",
    "html": "<details><summary>IR</summary><pre>{}</pre></details>\n",
}
SAMPLES = sorted(CASES.glob("reports/*.mlir"))[::6]


def prefixed(text, prefix):
    return "".join(prefix.format(n=n) + line for n, line in enumerate(text.splitlines(True), 8))


def verdicts(report):
    return [(op.op, op.status, op.inferred, [d.code for d in op.diagnostics]) for op in report.ops]


def assert_same(pasted, clean):
    report, expected = convir.check(pasted), convir.check(clean)
    assert verdicts(report) == verdicts(expected)
    assert [d.message for d in report.diagnostics] == [d.message for d in expected.diagnostics]
    assert (report.dumps, report.first_bad_pass) == (expected.dumps, expected.first_bad_pass)
    for op in report.ops:
        line = pasted.splitlines()[op.line - 1].encode()
        assert re.match(
            rb'(torch.operator )?\\?"?' + op.op.encode(), line[op.column - 1 :].lstrip()
        )


def statuses(text):
    report = convir.check(text)
    return [op.status for op in report.ops] + [found.code for found in report.diagnostics]


@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
def test_behind_a_prefix(prefix):
    log = (CASES.parent / "lit/check/Inputs/pipeline.log").read_text()
    for clean in (WRONG, log, *(path.read_text() for path in SAMPLES)):
        assert_same(prefixed(f"Running tosa.conv2d tests\n{clean}1 test failed\n", prefix), clean)


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_in_a_frame(frame):
    for clean in (WRONG, *(path.read_text() for path in SAMPLES)):
        assert_same(frame.format(clean), clean)
    assert_same(prefixed(frame.format(WRONG), "> "), WRONG)


def test_ir_in_any_layout_is_kept_whole():
    clean = (CASES.parent / "lit/check/Inputs/syntax.mlir").read_text()
    report = convir.check(prefixed(clean, STAMP))
    assert (report.other_ops, report.diagnostics) == (convir.check(clean).other_ops, [])


def test_with_a_prefix_on_the_first_line_alone():
    for clean in (WRONG, *(f"module {{\n{path.read_text()}}}\n" for path in SAMPLES)):
        pasted = f"I0105 10:11:12.1 41 a.cc:7] Module: {clean}"
        assert_same(pasted, clean)
        assert convir.check(pasted).other_ops == convir.check(clean).other_ops


def test_in_filechecks_dump_of_its_input():
    numbered = prefixed(WRONG, "# |  {n:3}: ").splitlines(True)
    numbered.insert(2, "# | check:5'0   ^~~~~~ error: no match found\n")
    assert statuses("".join(numbered)) == ["error"]


def test_in_a_string_of_one_line():
    assert statuses(json.dumps({"ir": WRONG, "op": "tosa.conv2d"})) == ["error"]
    issue = f"See:\n```mlir\n{WRONG}```\n".replace("\n", "\r\n")
    assert statuses(json.dumps({"body": issue})) == ["error"]
    assert statuses(f"E   AssertionError: assert {WRONG!r} == ''") == ["error"]


def test_inline_in_a_sentence():
    text = f"Both `{conv().strip()}` and {conv(size=5).strip()} make tosa.conv2d crash.\n"
    assert statuses(text) == ["ok", "error"]


def test_a_line_of_another_thread_parts_nothing():
    head, _, tail = WRONG.partition("\n")
    assert_same(f"Output:\n{head}\n[3/9] Building conv.cpp.o\n{tail}", WRONG)


@pytest.mark.parametrize(
    "text",
    [
        "I called torch.nn.Conv2d and tosa.conv2d failed",
        "tosa.conv2d failed: 3 of 4\n",
        "net.mlir:3:8: error: 'tosa.conv2d' op expects a stride: got (0)\n",
        "```\n// CHECK: " + conv() + "```\n",
    ],
)
def test_prose_is_no_op(text):
    with pytest.raises(convir.ReadError):
        convir.check(text)


def message(line, source, current):
    return (
        f"net.mlir:{line}:8: error: 'onnx.Conv' op is wrong\n{source}       ^\n"
        f"net.mlir:{line}:8: note: see current operation: {current.lstrip()}"
    )


def test_an_op_that_is_quoted_again_counts_once():
    op = conv(size=5)
    unnamed = re.sub(r"%\w+", "<<UNKNOWN SSA VALUE>>", op)
    assert statuses(message(2, op, unnamed)) == ["error"]
    assert statuses(message(2, op, op) * 2) == ["error"]
    assert statuses(message(2, op[:40] + "\n", op)) == ["error"]
    assert statuses(f'See `%y = "onnx.Conv"(...)` in\n{WRONG}') == ["error"]
    issue = f"```\n{message(2, op, op)}```\nfrom\n```\n{WRONG}```\n> ```\n{prefixed(WRONG, '> ')}"
    assert [one.line for one in convir.check(issue).ops] == [10]


def test_equal_ops_count_each():
    assert statuses(message(2, conv(), conv()) + message(9, conv(), conv())) == ["ok", "ok"]
    assert statuses(f"```\n{function(conv('%a'), conv())}```") == ["ok", "ok"]


def test_an_excerpt_is_from_the_file():
    text = "note: see current operation: " + conv(size=5).replace("%x", "<<UNKNOWN SSA VALUE>>")
    assert '"onnx.Conv"(<<UNKNOWN SSA VALUE>>, %w)' in str(convir.check(text))


def test_snippets_share_no_names():
    other = '%x = "a.b"() : () -> tensor<7xf32>\n'
    assert statuses(f"```\n{other}{conv()}```\n") == ["error"]
    for between in ("```\n```\n", "And in another model:\n"):
        assert statuses(f"```\n{other}{between}{conv()}```\n") == ["ok"]
    cut = "func.func @f(%x: tensor<7xf32>) {\n"
    assert statuses(f"{STAMP}{cut}And in another model:\n{conv()}```") == ["ok", "partly-read"]


@pytest.mark.parametrize("dots", ["...", "…", "  [...]", "... (200 more lines) ...", "<snip>"])
@pytest.mark.parametrize("frame", ["{}", "```\n{}```\n"])
def test_left_out_lines_raise_no_alarm(dots, frame):
    start = f"func.func @f(%x: tensor<7xf32>) -> i8 {{\n  %c = a.b : i8\n{dots}\n"
    for op, status in ((conv(), "ok"), (conv(size=5), "error")):
        text = f"{start}{op}  return %y : tensor<1x4x6x6xf32>\n}}\n"
        assert statuses(frame.format(text)) == [status]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('auto_pad = "NOTSET"', "..."),
        ('auto_pad = "NOTSET"', '\n...\nauto_pad = "NOTSET"\n'),
        ("tensor<4x3x3x3xf32>) ->", "...) ->"),
        ("-> tensor<1x4x5x6xf32>", "-> !alias"),
        ("-> tensor<1x4x5x6xf32>", "-> <<NULL TYPE>>"),
        ("1x4x5x6", "1x4x{h}x{w}"),
    ],
)
def test_an_abridged_op_is_unchecked(old, new):
    assert old in conv(size=5)
    assert statuses(f"```\n{conv(size=5).replace(old, new)}```\n") == ["unchecked"]


@pytest.mark.parametrize("comment", ["// ...", "// ... more layers", "// (40 lines omitted)"])
def test_a_comment_may_stand_for_what_is_left_out(comment):
    text = f"func.func @f() -> tensor<9xf32> {{\n{conv()}{comment}\nreturn %y : tensor<9xf32>\n}}\n"
    assert statuses(f"```\n{text}```\n") == ["ok"]
    assert statuses(text) == ["ok", "type-mismatch"]
    in_attributes = conv(size=3).replace(" : (", f" {{group = 1,\n{comment}\nfoo = 1}} : (")
    assert statuses(f"```\n{in_attributes}```\n") == ["unchecked"]


def test_a_stale_definition_excuses_no_fault():
    stale = '%x = "acme.foo"() : () -> tensor<?x?x?x?xf32>\n'
    assert statuses(f"```\n{stale}...\n{conv(size=5)}```\n") == ["error"]


@pytest.mark.parametrize("prefix", ["", "net.mlir:12:  "])
def test_the_lines_that_grep_finds_are_not_one_function(prefix):
    other = prefix + '%x = "acme.foo"() : () -> tensor<3xf32>\n'
    assert statuses(other + prefix + conv()) == ["error"]
    assert statuses(other * 2 + prefix + conv()) == ["ok"]


def test_a_garbled_op_is_not_taken_for_a_repeat():
    garbled = conv(size=5).replace("->", "-")
    assert statuses(f"```\n{conv()}```\nAnd:\n{garbled}") == ["ok", "unchecked"]


@pytest.mark.parametrize("suffix", [" loc(...)", " ..."])
def test_dots_after_an_op_hide_no_fault(suffix):
    assert statuses(f"```\n{conv(size=5, suffix=suffix)}```\n") == ["error"]


def test_a_snippet_that_is_cut_off_is_never_right_or_wrong_in_silence():
    for length in range(RIGHT.index("onnx.Conv") + 12, len(RIGHT.rstrip())):
        try:
            found = statuses(f"```\n{RIGHT[:length]}\n```\n")
        except convir.ReadError:
            continue
        assert found == ["ok", "partly-read"], RIGHT[:length]


def test_ir_that_cannot_be_read_is_named():
    rest = "Conv(%x, %w) : (tensor<1x3x8x8xf32>) -> tensor<1x4xf32>\n"
    assert statuses(f"```\n{RIGHT}```\n```\n{rest}```\n") == ["ok", "partly-read"]
    with pytest.raises(convir.ReadError, match=r"2:1: this looks like IR"):
        convir.check(f"```\n{rest}```\n")


def test_a_damaged_file_is_not_taken_in_part(tmp_path):
    whole = f"module {{\n{RIGHT}}}\n"
    path = tmp_path / "a.mlir"
    cuts = [whole[length:] for length in range(1, whole.rindex("}\n}"), 7)]
    cuts += [f"a.py:1:1: warning: old\n{whole[:-2]}", whole.replace("{auto", "{{auto")]
    for text in (
        *cuts,
        whole + "func.fu",
        whole[:-2] + "Killed by signal\n",
        f"Note:\n{whole[:-2]}",
    ):
        path.write_text(text)
        with pytest.raises(convir.ReadError):
            convir.check(path)


def test_a_log_has_the_fault_of_a_message_alone():
    log = f"// -----// IR Dump Before A (a) //----- //\n{RIGHT}"
    assert statuses(log + message(2, conv(), conv())) == ["ok"]
    assert statuses(log + message(2, conv(), conv(size=5))) == ["ok", "error"]
    assert statuses(f"```\n{WRONG}```\n```\n{log}```\n") == ["error", "ok"]


@pytest.mark.parametrize("prefix", ["", "    ", "E   "])
def test_ir_after_the_dumps_is_checked_too(prefix):
    log = f"// -----// IR Dump After A (a) //----- //\n{RIGHT}And I wrote this one:\n"
    assert statuses(log + prefixed(WRONG, prefix)) == ["ok", "error"]
    assert statuses(log + prefixed(RIGHT, prefix)) == ["ok"]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", " \u200b"])
def test_other_spaces(space):
    assert str(convir.check(WRONG.replace(" ", space))) == str(convir.check(WRONG))


def test_gzip(tmp_path):
    path = tmp_path / "a.mlir.gz"
    path.write_bytes(packed := gzip.compress(WRONG.encode()))
    assert verdicts(convir.check(path)) == verdicts(convir.check(WRONG))
    path.write_bytes(packed[:-9])
    with pytest.raises(convir.ReadError, match="cannot unpack it"):
        convir.check(path)


def test_a_folder_gives_whatever_holds_ir(tmp_path, capsys):
    fenced = FRAMES["fence"].format(WRONG)
    for name in ("a.md", "b.txt", "c.log"):
        (tmp_path / name).write_text(fenced)
        (tmp_path / f"no-{name}").write_text("tosa.conv2d is 50% slower {sic}\n")
    (tmp_path / "d.gz").write_bytes(gzip.compress(fenced.encode()))
    (tmp_path / "e.log.gz").write_bytes(gzip.compress(fenced.encode())[:-9])
    assert main(["check", str(tmp_path)]) == 2
    assert capsys.readouterr().out.endswith("4 convolutions: 4 wrong; 1 unreadable file\n")


def test_one_program_is_read_and_two_are_refused():
    issue = f"```\n{message(2, conv(), conv())}```\n{textwrap.indent(RIGHT, '    ')}Again:\n{RIGHT}"
    assert [op.position.line for op in read_source(issue).walk()][:2] == [7, 8]
    with pytest.raises(convir.UnsupportedError, match="2 programs, on lines 2, "):
        read_source(f"```\n{RIGHT}```\n```\n{WRONG}```\n")
    with pytest.raises(convir.UnsupportedError, match="a whole function is needed"):
        read_source(message(2, conv(), conv()))


def test_fix_shows_a_diff_and_writes_nothing(tmp_path, capsys):
    path = tmp_path / "issue.md"
    path.write_text(text := FRAMES["fence"].format(WRONG))
    assert main(["fix", "--trust", "attributes", "--write", str(path)]) == 2
    assert "only plain IR is edited" in capsys.readouterr().err
    assert main(["fix", "--trust", "attributes", str(path)]) == 0
    assert f"+{conv()}" in capsys.readouterr().out
    assert path.read_text() == text


def test_extract_counts_as_the_report_does(tmp_path):
    path = tmp_path / "issue.md"
    path.write_text(message(2, conv(), conv()) + prefixed(message(5, *[conv(size=5)] * 2), "E  "))
    assert main(["extract", str(path), "--op", "1", "-o", str(tmp_path)]) == 0
    assert [op.declared for op in convir.check(tmp_path / "op.mlir").ops] == [(1, 4, 5, 6)]


def test_spelt_out_brackets():
    assert statuses(f"<pre>{html.escape(WRONG)}</pre>\n") == ["error"]
    line = json.dumps({"log": WRONG}).replace("<", "\\u003c").replace(">", "\\u003e")
    assert statuses(line + "\n") == ["error"]


@pytest.mark.parametrize("is_one_line", [True, False])
def test_the_sides_of_a_diff_are_not_mixed(is_one_line):
    def side(size):
        x, w, y = (f"tensor<{own}xf32>" for own in (size + 2, 3, size))
        op = ["%0 = linalg.conv_1d", f"ins(%x, %w : {x}, {w})", f"outs(%y : {y}) -> {y}"]
        return [
            f"func.func @f(%x: {x}, %w: {w}, %y: {y}) -> {y} {{",
            *(f"  {line}" for line in ([" ".join(op)] if is_one_line else op)),
            f"  return %0 : {y}",
            "}",
        ]

    whole = f"```\n{RIGHT}```\n"
    found = statuses(whole + "\n".join(difflib.unified_diff(side(4), side(6), lineterm="")))
    assert set(found) <= {"ok", "unchecked", "partly-read"}
    assert found.count("ok") == (3 if is_one_line else 1)


def test_a_folder_gives_logs_without_a_suffix(tmp_path, capsys):
    for name in ("job", "ci.log.1", "net.ir", "test.py"):
        (tmp_path / name).write_text(prefixed(WRONG, STAMP))
    (tmp_path / "script").write_text(f"#!/bin/sh\n{WRONG}")
    (tmp_path / "program").write_text(f"\0\n{WRONG}")
    assert main(["check", str(tmp_path)]) == 1
    assert capsys.readouterr().out.endswith("3 convolutions: 3 wrong\n")


def test_an_op_that_the_lite_converter_lists_is_not_skipped_in_silence():
    details = "Details:\n\ttf.Conv2D(tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> (tensor<*xf32>)\n"
    assert statuses(f"{details}```\n{RIGHT}```\n") == ["ok", "partly-read"]


def test_a_stray_line_in_a_log_that_starts_with_ir(tmp_path):
    path = tmp_path / "build.log"
    path.write_text("""func.func @f(%x: tensor<6xf32>, %w: tensor<3xf32>, %y: tensor<4xf32>) {
      %0 = linalg.conv_1d
    [12/99] Building CXX object foo.o
        ins(%x, %w : tensor<6xf32>, tensor<3xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
      return
    }""")
    assert statuses(path) == ["ok"]
