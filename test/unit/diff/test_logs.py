"""`convir.diff` on pass logs in which it is known which pass changes the values."""

import subprocess
from textwrap import indent

import numpy as np
import pytest
from support.mlir_text import CASES
from support.upstream_tools import MLIR_OPT, needs_mlir

import convir
from convir.tools.diff.log_runner import StageRunner

T = "tensor<4xf32>"
UNKNOWN = f'%t = "acme.step"(%x) : ({T}) -> {T}'
COPIED = f"%t = tensor.cast %x : {T} to {T}"


def function(name="main", factor=2.0, version=0, step=COPIED, visibility=""):
    """It multiplies by the factor. The version changes only its text."""
    return f"""func.func {visibility} @{name}(%x: {T}) -> {T} {{
  %c{version} = arith.constant dense<{factor}> : {T}
  {step}
  %y = arith.mulf %t, %c{version} : {T}
  return %y : {T}
}}"""


def caller(version=0, callee="f"):
    return function(version=version, step=f"%t = func.call @{callee}(%x) : ({T}) -> {T}")


def callee(factor=3.0, version=0):
    return function("f", factor, version, visibility="private")


def module(*parts, name=""):
    return "\n".join([f"module {name} {{", *(indent(part, "  ") for part in parts), "}"])


def log(*dumps):
    """Each is a header's words and the IR. A header of one word is that of an after-dump."""
    return "".join(
        f"// -----// IR Dump {'' if ' ' in title else 'After '}{title} (flag) //----- //\n{ir}\n\n"
        for title, ir in dumps
    )


def numbered(programs):
    return log(*((f"P{at}", ir) for at, ir in enumerate(programs)))


def line_of(text, words, after=""):
    return text[: text.index(words, text.index(after))].count("\n") + 1


@pytest.fixture
def tried(monkeypatch):
    """The dumps that were imported, each by its pass."""
    passes, refusal = [], StageRunner.refusal

    def spy(self, stage):
        passes.append(stage.dumps[0].pass_name)
        return refusal(self, stage)

    monkeypatch.setattr(StageRunner, "refusal", spy)
    return passes


@pytest.mark.parametrize(
    ("bad", "cannot_run"),
    [(1, ()), (999, ()), (137, range(300, 1000)), (905, range(10, 900))],
)
def test_a_thousand_dumps_take_about_a_dozen_tries(tried, bad, cannot_run):
    result = convir.diff(
        numbered(
            function("main", 2.0 + (at >= bad), at, UNKNOWN if at in cannot_run else COPIED)
            for at in range(1000)
        )
    )
    assert (result.match, result.first_bad_pass) == (False, f"P{bad}")
    assert [own["pass"] for own in result.skipped] == [f"P{at}" for at in cannot_run]
    assert len(tried) <= 14


def test_equal_dumps_run_once_however_they_are_printed(tried):
    plain, aliased = function(), "!t = tensor<4xf32>\n" + module(function().replace(T, "!t"))
    result = convir.diff(numbered([plain, aliased, function(version=1), plain, aliased]))
    assert result.match and tried == ["P0", "P2"]


def test_a_change_among_dumps_that_cannot_run_names_their_passes():
    lost = [function(version=at, step=UNKNOWN) for at in range(3)]
    result = convir.diff(numbered([function(), *lost, function(factor=3.0), function(factor=3.0)]))
    assert (result.match, result.first_bad_pass) == (False, None)
    assert result.suspect_passes == ("P1", "P2", "P3", "P4")
    assert "one of the passes from P1 to P4 changes the values" in str(result)
    assert all("acme.step" in own["reason"] for own in result.skipped)


def test_an_unknown_op_that_has_become_dead_does_not_widen_the_range():
    dead = f"{UNKNOWN.replace('%t', '%dead')}\n  {COPIED}"
    dumps = [function(), function(step=dead), function("main", 3.0, 0, dead)]
    result = convir.diff(numbered([*dumps, function(step=UNKNOWN)]))
    assert result.first_bad_pass == "P2"
    assert [own["pass"] for own in result.skipped] == ["P3"]


def test_agreement_reaches_only_as_far_as_the_dumps_run():
    result = convir.diff(numbered([function(), function(version=1), function(step=UNKNOWN)]))
    assert result.match and result.first_bad_pass is None
    assert str(result).endswith("to the dump after P1 (line 9)")
    assert "nothing is known of the program's last 1 dump, from the dump after P2" in str(result)
    assert "before the pass P0, so it has no baseline" in str(result)


@pytest.mark.parametrize(
    "programs", [[function()], [function(), function(step=UNKNOWN)], [function(step=UNKNOWN)] * 2]
)
def test_without_two_dumps_that_run_nothing_is_said_to_match(programs):
    result = convir.diff(numbered(programs))
    assert result.match is None and "no two" in repr(result)
    with pytest.raises(convir.UnsupportedError, match="no two of them could be compared"):
        result.raise_for_errors()


def test_a_fault_that_a_later_pass_undoes_is_found():
    result = convir.diff(numbered(function(factor=2.0 + (at == 2), version=at) for at in range(5)))
    assert result.first_bad_pass == "P2"
    assert "agrees with the first again" in str(result)


def test_a_long_log_says_that_it_may_miss_such_a_fault_unless_all_dumps_run():
    text = numbered(function(factor=2.0 + (at == 1), version=at) for at in range(30))
    assert "18 of the programs between not run" in str(convir.diff(text))
    assert convir.diff(text, run_all=True).first_bad_pass == "P1"


def test_a_change_in_a_callee_counts_and_has_its_place_in_the_log():
    text = log(
        ("A", caller()),
        ("B", caller(1)),
        ("A", callee()),
        ("C", caller(2)),
        ("B", callee(4.0)),
        ("C", callee(4.0, 1)),
    )
    result = convir.diff(text)
    assert result.first_bad_pass == "B" and not result.skipped
    assert result.divergences[0].line == line_of(text, "arith.mulf", after="private")
    assert f":{line_of(text, 'arith.mulf', after='dense<4.0>')}:" in str(result)


def test_a_function_takes_globals_and_weights_from_a_dump_of_the_module():
    buffer = "memref<4xf32>"
    load = (
        f"%g = memref.get_global @g : {buffer}\n  %v = bufferization.to_tensor %g : {buffer} to {T}"
    )
    step = f"{load}\n  %t = arith.addf %x, %v : {T}"

    def whole(numbers):
        blob = np.float32(numbers).tobytes().hex()
        weights = f'{{-#\n dialect_resources: {{ builtin: {{ w: "0x04000000{blob}" }} }}\n#-}}'
        own = f'memref.global "private" constant @g : {buffer} = dense_resource<w>'
        return f"{module(own, function(step=step))}\n{weights}"

    dumps = [whole([1, 2, 3, 4]), function(step=step, version=1), whole([1, 2, 3, 4])]
    assert convir.diff(numbered(dumps)).match
    assert convir.diff(numbered([*dumps, whole([1, 2, 4, 3])])).first_bad_pass == "P3"


def test_each_dump_keeps_its_own_aliases():
    def aliased(ir, number):
        return f"#n = dense<{number}> : {T}\n" + ir.replace(f"dense<{number}> : {T}", "#n")

    dumps = [module(caller(), callee()), aliased(callee(3.0, 1), 3.0), aliased(caller(1), 2.0)]
    result = convir.diff(numbered(dumps))
    assert result.match and not result.skipped


@pytest.mark.parametrize(
    "dumps",
    [
        [("Before A", function()), ("Before B", function()), ("Before C", function(factor=3.0))],
        [("Before B", function()), ("B", function(factor=3.0)), ("Before C", function(factor=3.0))],
        [
            ("Before B", callee()),
            ("Before B", caller()),
            ("Before C", caller()),
            ("Before D", module(caller(), callee(4.0))),
        ],
        [("A", function()), ("After B Failed", function(factor=3.0))],
    ],
)
def test_the_pass_is_known_from_dumps_before_it_and_after_it(dumps):
    assert convir.diff(log(*dumps)).first_bad_pass == "B"


def test_the_compilers_output_stands_for_a_dump_after_the_last_pass():
    text = log(("Before A", function()), ("Before B", function(version=1)))
    assert "the last pass, B, has no dump after it" in str(convir.diff(text))
    assert convir.diff(text + module(function(factor=3.0))).first_bad_pass == "B"


def test_a_pass_without_a_dump_is_not_mistaken_for_its_neighbours():
    result = convir.diff(log(("A", function()), ("Before B", function(factor=3.0))))
    assert (result.match, result.first_bad_pass) == (False, None)
    assert "a pass without a dump changes the values" in str(result)


def test_a_shape_error_is_blamed_on_its_pass():
    wrong = function(step=f"%t = tensor.collapse_shape %x [[0]] : {T} into tensor<5xf32>")
    result = convir.diff(numbered([function(), function(step=UNKNOWN), wrong]))
    assert (result.match, result.first_bad_pass) == (False, "P2")
    assert "the pass P2 makes a shape error" in str(result)
    assert "the input already has a shape error" in str(convir.diff(numbered([wrong] * 2)))


def test_other_modules_and_unused_functions_are_no_part_of_the_program():
    other = [module(function("fold"), callee(5.0)), function("fold", 7.0), function("fold", 8.0)]
    ours = module(caller(), callee(), function("spare", visibility="private"))
    result = convir.diff(numbered([ours, *other, function("spare", 9.0), caller(1)]))
    assert result.match and "leaving aside 4 dumps" in str(result)


def test_a_function_that_may_be_of_another_module_blames_no_pass():
    both = module(module(caller(), callee(), name="@a"), module(callee(5.0), name="@b"))
    result = convir.diff(numbered([both, caller(1), callee(5.0), both]))
    assert result.match and [own["pass"] for own in result.skipped] == ["P2"]


def test_each_public_function_is_followed():
    text = log(
        *((name, function(own, 2.0 + (name + own == "Bg"))) for name in "AB" for own in "fg")
    )
    assert convir.diff(text).first_bad_pass == "B"
    assert convir.diff(text, function="f").match
    with pytest.raises(convir.UnsupportedError, match="no function is named 'h'"):
        convir.diff(text, function="h")


def test_one_function_that_agrees_does_not_vouch_for_another():
    dumps = [module(function("f", 2.0, at), function("g", 2.0, at, UNKNOWN)) for at in range(2)]
    assert convir.diff(numbered(dumps)).match is None


def test_a_renamed_function_is_followed():
    dumps = [function("forward"), module(function()), function(factor=3.0)]
    assert convir.diff(numbered(dumps)).first_bad_pass == "P2"


def test_another_input_in_the_same_log_is_not_taken_for_a_change():
    def inputs(second):
        programs = module(function("f")), module(function(second, 3.0))
        return log(*((name, ir) for ir in programs for name in "AB"))

    assert convir.diff(inputs("g")).match is not False
    assert "may be that of several inputs" in str(convir.diff(inputs("f")))


def test_after_a_change_of_the_signature_the_search_starts_anew():
    wider = [function(factor=own).replace("(%x:", f"(%more: {T}, %x:") for own in (2.0, 3.0)]
    result = convir.diff(numbered([function(), function(version=1), *wider]))
    assert result.first_bad_pass == "P3"
    assert "P2 (line 17) cannot be compared with the dumps before it" in str(result)


def test_a_difference_that_elided_weights_may_explain_is_neither_a_fault_nor_a_match():
    dumps = [function(), function(version=1), function(step=f"%t = arith.negf %x : {T}")]
    result = convir.diff(numbered(dumps).replace("dense<2.0>", "dense_resource<__elided__>"))
    assert result.match is None and "but for 1 of the passes" in str(result)


def test_the_baseline_is_the_first_dump_for_which_inputs_can_be_made():
    open_ = function(step=f"%t = tensor.cast %x : tensor<*xf32> to {T}")
    dumps = [open_.replace(f"(%x: {T}", "(%x: tensor<*xf32>"), function(), function(factor=3.0)]
    assert convir.diff(numbered(dumps)).first_bad_pass == "P2"
    assert not convir.diff(numbered(dumps), input_shapes={"input0": (4,)}).skipped


@pytest.mark.parametrize("prefix", ["[build] ", "2024-05-01T10:00:00.0000000Z "])
def test_a_log_may_have_a_prefix_on_each_line(prefix):
    text = numbered([module(caller(), callee()), callee(version=1), callee(4.0)])
    result = convir.diff(indent(f"compiling\n{text}done\n", prefix).replace("\n", "\r\n"))
    assert result.first_bad_pass == "P2"
    assert result.divergences[0].line == line_of(text, "arith.mulf", after="P1") + 1


def test_a_log_that_is_cut_off_is_judged_up_to_there():
    result = convir.diff(numbered([function(), function(version=1), function(factor=3.0)])[:-40])
    assert result.match and [own["reason"] for own in result.skipped] == ["it is cut off"]


def test_given_inputs_are_used():
    text = numbered([function(), function(factor=3.0)])
    assert convir.diff(text, inputs=[np.zeros(4, np.float32)]).match
    with pytest.raises(convir.ShapeError, match="input0"):
        convir.diff(text, inputs=[np.zeros(5, np.float32)])


def test_a_single_program_is_no_log():
    with pytest.raises(convir.UnsupportedError, match="it is no pass log"):
        convir.diff(function())


@needs_mlir
def test_a_folder_of_real_dumps_names_the_files(tmp_path):
    passes = "builtin.module(func.func(cse,tosa-to-linalg-named),symbol-dce)"
    flags = ["--mlir-print-ir-after-all", f"--mlir-print-ir-tree-dir={tmp_path}"]
    command = [MLIR_OPT, CASES / "trials/before.mlir", f"--pass-pipeline={passes}", *flags]
    subprocess.run(command, check=True, capture_output=True)
    assert convir.diff(tmp_path).match
    (last,) = tmp_path.rglob("*symbol-dce.mlir")
    sides = "low[0, 0, 0, 0] high[0, 1, 1, 0]", "low[0, 1, 1, 0] high[0, 0, 0, 0]"
    last.write_text(last.read_text().replace(*sides))
    result = convir.diff(tmp_path)
    assert result.first_bad_pass.startswith("SymbolDCE") and result.causes[0].id == "padding-side"
    assert result.divergences[0].file.endswith("tosa-to-linalg-named.mlir")
