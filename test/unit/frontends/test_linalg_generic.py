"""Convolutions and pools as `linalg.generic`, against mlir-opt, mlir-runner and the named ops."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import upstream_ops as ops
from support.fixing import RefusedError, fixed
from support.loop_nests import loop_nest
from support.upstream_tools import MLIR_OPT, assert_same_as_mlir, needs_mlir, refusals, reprinted

import convir
from convir.cli.main import main

CASES = Path(__file__).parents[2] / "cases"
GENERALIZE, FOLD = "--linalg-generalize-named-ops", "--linalg-fold-unit-extent-dims"
PRODUCT = "%p = arith.mulf %a, %b : f32\n%s = arith.addf %c, %p : f32"


def nests(seed, count):
    random = Random(seed)
    return [loop_nest(random, random.choice(["conv", "conv", "pool"])) for _ in range(count)]


def verdicts(text):
    return [
        (op.kind, op.status, op.inferred, [found.code for found in op.diagnostics])
        for op in convir.check(text).ops
    ]


def generic(maps, shapes, body=PRODUCT, before="", input_="%x"):
    """Over the loops that `maps` names. Those that the result lacks are reductions."""
    indices = [own.strip() for own in maps.split("|")]
    loops = sorted({letter for letter in maps if letter.isalpha()})
    written = ", ".join(f"affine_map<({', '.join(loops)}) -> ({own})>" for own in indices)
    kinds = ", ".join('"parallel"' if loop in indices[-1] else '"reduction"' for loop in loops)
    *earlier, x, w, y = (f"tensor<{shape}xf32>" for shape in shapes.split())
    return f"""func.func @main(%x: {[*earlier, x][0]}, %w: {w}, %y: {y}) -> {y} {{
      {before}
      %r = linalg.generic {{indexing_maps = [{written}], iterator_types = [{kinds}]}}
        ins({input_}, %w : {x}, {w}) outs(%y : {y}) {{
      ^bb0(%a: f32, %b: f32, %c: f32):
        {body}
        linalg.yield %s : f32
      }} -> {y}
      return %r : {y}
    }}"""


@needs_mlir
def test_a_generalised_op_gets_the_verdict_of_the_named_one():
    random = Random(0)
    right = [ops.linalg_op(random, name, ("i8", "i8", "i32")) for name in ops.LINALG_OPS.split()]
    changed = [ops.mutated(random, op) for op in right * 2]
    changed += [ops.with_unknown_sizes(random, op) for op in changed[: len(right)]]
    texts = [str(op) for op in right + changed if all(map(all, op.numbers.values()))]
    texts = [text for text, error in zip(texts, refusals(MLIR_OPT, texts)) if not error]
    statuses = set()
    for text, general in zip(texts, reprinted(MLIR_OPT, texts, GENERALIZE)):
        (op,) = convir.check(general).ops
        assert op.op == "linalg.generic"
        if "filter gradient" not in str(op.notes):
            assert verdicts(general) == verdicts(text), text
            statuses.add(op.status)
    assert statuses >= {"ok", "partial", "error"}


@needs_mlir
def test_loops_in_any_order_are_read_and_run():
    right = nests(1, 40)
    for nest in right:
        assert [verdict[:2] for verdict in verdicts(str(nest))] == [(nest.kind, "ok")], nest
    assert_same_as_mlir(list(map(str, right)), native_every=14)


@needs_mlir
def test_a_wrong_size_is_an_error_where_mlir_says_so():
    random, wrong = Random(2), nests(2, 120)
    for nest in wrong:
        shape = random.choice([operand.shape for operand in nest.operands if operand.shape])
        shape[random.randrange(len(shape))] += random.choice([1, 2, 5])
    texts = list(map(str, wrong))
    for text, error in zip(texts, refusals(MLIR_OPT, texts)):
        codes = {code for verdict in verdicts(text) for code in verdict[3]}
        assert bool(codes - {"result-too-small"}) == bool(error), text


@needs_mlir
@pytest.mark.parametrize("passes", [[], [FOLD, "--linalg-fuse-elementwise-ops"]], ids=len)
def test_a_generalised_network_gives_the_values_of_pytorch(passes):
    path = CASES / "models" / "encdec_linalg_generic.mlir"
    (text,) = reprinted(MLIR_OPT, [path.read_text()], GENERALIZE, *passes)
    assert {op.status for op in convir.check(text).ops} == {"ok"}
    data = np.load(path.with_suffix(".npz"))
    actual = convir.compile(text, "interpreter")(data["input0"])
    np.testing.assert_allclose(actual, data["output0"], atol=1e-4)


@pytest.mark.parametrize(
    ("maps", "shapes", "body"),
    [
        ("i, k | k, j | i, j", "4x5 5x6 4x6", PRODUCT),
        ("i * 3, k | k, j | i, j", "8x5 5x6 2x6", PRODUCT),
        ("i * 2 + m, k | k, j | i, m, j", "9x5 5x6 4x2x6", PRODUCT),
        ("i, g * 4 + k | g, k, j | i, j", "4x8 2x4x6 4x6", PRODUCT),
        ("i, g * 4 + k | g, k, j | i, g, j", "4x8 2x4x6 4x2x6", PRODUCT),
        ("i * 2, k | k | i", "9x5 5 2", "%s = arith.addf %c, %a : f32"),
        ("p + k | k | p, k", "9 3 2x3", "%s = arith.negf %a : f32"),
    ],
    ids=["matmul", "some rows", "split rows", "split sum", "heads", "reduction", "gather"],
)
def test_what_slides_no_window_is_not_counted(maps, shapes, body):
    report = convir.check(generic(maps, shapes, body))
    assert (report.ok, report.ops) == (True, [])


@pytest.mark.parametrize(
    ("maps", "shapes", "body", "reason"),
    [
        ("p + k + 1 | k | p", "10 3 7", PRODUCT, "an offset"),
        ("p - k + 2 | k | p", "9 3 7", PRODUCT, "a negative step"),
        ("p + k | p, k | p", "9 7x3 7", PRODUCT, "changes with the position"),
        ("p + k | k | p", "9 3 7", PRODUCT.replace("mulf", "subf"), "does not multiply"),
        ("p + k | k | p, n", "9 3 7x2", PRODUCT, "indexes neither"),
    ],
    ids=range(5),
)
@needs_mlir
def test_a_window_that_cannot_be_read_is_unchecked_and_still_runs(maps, shapes, body, reason):
    text = generic(maps, shapes, body)
    (op,) = convir.check(text).ops
    assert op.status == "unchecked"
    assert reason in op.reason
    assert_same_as_mlir([text])


@pytest.mark.parametrize(
    "body",
    [
        PRODUCT.replace("addf", "maximumf"),
        PRODUCT.replace("%c, %p", "%p, %p"),
        PRODUCT.replace("%c, %p", "%c, %q").replace("%s =", "%q = math.tanh %p : f32\n%s ="),
        PRODUCT.replace("%c, %p", "%c, %q").replace("%s =", "%q = arith.mulf %p, %c : f32\n%s ="),
    ],
    ids=range(4),
)
@needs_mlir
def test_a_body_that_sums_no_products_is_checked_and_runs(body):
    text = generic("p + k | k | p", "9 3 7", body)
    assert verdicts(text) == [("conv", "ok", (7,), [])]
    assert_same_as_mlir([text], 1e-5)


@needs_mlir
def test_rarer_forms_give_the_values_of_mlir():
    forms = [
        ("g * 2 + c, p + k | g, f, c, k | g, f, p", "6x7 3x4x2x3 3x4x5", PRODUCT),
        ("c, p * 2, q * 2 | f, c | f, p, q", "3x8x5 4x3 4x4x3", PRODUCT),
        ("p + k * 3 | k | p", "11 3 3", "%s = math.fma %b, %a, %c : f32"),
        ("c, k * 2 | f, c, k | f", "3x6 4x3x3 4", PRODUCT),
    ]
    assert_same_as_mlir([generic(*form) for form in forms], native_every=4)


@pytest.mark.parametrize(("size", "codes"), [(8, "result-shape"), (9, ""), (11, ""), (12, "small")])
def test_a_filter_gradient_may_leave_less_than_its_dilation_unread(size, codes):
    ((*_, found),) = verdicts(generic("p + k * 3 | k | p", f"{size} 3 3"))
    assert [codes in code for code in found] == [True] * bool(codes)


def test_on_memrefs_it_writes_its_destination_unless_it_reads_it():
    text = generic("p + k | k | p", "4 1 4").replace("tensor", "memref").replace("%r = ", "")
    text = text.replace("-> memref<4xf32>", "").replace("%r : memref<4xf32>", "")
    x, w, y = np.arange(4, dtype="f4"), np.float32([3]), np.ones(4, "f4")
    np.testing.assert_array_equal(convir.compile(text, "interpreter")(x, w, y), 3 * x + 1)
    with pytest.raises(convir.UnsupportedError, match="has yet to read"):
        convir.compile(text.replace("outs(%y", "outs(%x"), "interpreter")


def padded(amount):
    """The filter comes first, and the batch is dropped after the pad."""
    size = 8 + 2 * amount
    before = f"""%zero = arith.constant 0.0 : f32
      %wide = tensor.pad %x low[0, {amount}, 0] high[0, {amount}, 0] {{
      ^bb0(%i: index, %j: index, %k: index):
        tensor.yield %zero : f32
      }} : tensor<1x8x2xf32> to tensor<1x{size}x2xf32>
      %flat = tensor.collapse_shape %wide [[0, 1], [2]]
        : tensor<1x{size}x2xf32> into tensor<{size}x2xf32>"""
    x, w = f"tensor<{size}x2xf32>", "tensor<5x2x3xf32>"
    text = generic("k, c, f | p + k, c | p, f", f"1x8x2 {size}x2 5x2x3 8x3", PRODUCT, before)
    return text.replace(f"ins(%x, %w : {x}, {w})", f"ins(%w, %flat : {w}, {x})")


def test_the_pad_in_front_is_named_and_fixed():
    (op,) = convir.check(padded(1)).ops
    assert "(8 + left 1 + right 1 - kernel 5)" in str(convir.check(padded(1)))
    assert op.inferred == (6, 3)
    assert fixed(padded(1), "shape") == padded(2)


def test_extract_takes_the_pad_along(tmp_path):
    (tmp_path / "model.mlir").write_text(padded(2))
    assert main(["extract", str(tmp_path / "model.mlir"), "--op", "0", "-o", str(tmp_path)]) == 0
    arrays = np.load(tmp_path / "io.npz")
    w, x = arrays["input0"], np.pad(arrays["input1"][0], ((2, 2), (0, 0)))
    expected = arrays["input2"] + sum(x[k : k + 8] @ w[k] for k in range(5))
    np.testing.assert_allclose(arrays["output0"], expected, atol=1e-5)


@pytest.mark.parametrize("shared", ["map", "list", "trait", "all"])
def test_fix_leaves_an_alias_to_the_ops_that_share_it(shared):
    right = generic("p + k | k | p", "17 3 15")
    text = right + "\n" + right.replace("@main", "@wrong").replace("15", "8")
    aliases = ""
    for name, start, end in [("map", "affine", ">,"), ("list", "[", "]"), ("trait", "{ind", "}")]:
        if shared in (name, "all"):
            first = text.index(start)
            part = text[first : text.index(end, first) + 1]
            aliases, text = f"{aliases}#{name} = {part}\n", text.replace(part, f"#{name}")
    after = fixed(aliases + text, "shape")
    assert after.startswith(aliases + text[: text.index("@wrong")])
    assert after.count("p * 2 + k") == 1
    assert [verdict[1:3] for verdict in verdicts(after)] == [("ok", (15,)), ("ok", (8,))]


def test_fix_reorders_a_map():
    wrong = generic("p + k, c | f, k, c | p, f", "9x4 3x4x5 7x5")
    assert fixed(wrong, "shape") == wrong.replace("(f, k, c)", "(k, c, f)")
    with pytest.raises(RefusedError, match="channels"):
        fixed(wrong, "attributes")


def test_fix_retypes_the_result():
    right = generic("p * 2 + k | k | p", "17 3 8")
    assert fixed(right.replace("8x", "9x"), "attributes") == right
