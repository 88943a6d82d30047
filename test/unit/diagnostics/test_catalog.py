"""The catalogue is complete, its examples are true, and the docs' page is current."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pytest

import convir
from convir.cli.main import main
from convir.diagnostics.catalog import CAUSES, CODES
from convir.diagnostics.messages import messages_of
from convir.diagnostics.records import MALFORMED, PARTLY_READ, UNCHECKED, UNREADABLE

ROOT = Path(__file__).parents[3]
ENTRIES = [*CODES.items(), *CAUSES.items()]


def first_arguments(*classes):
    """Every string that the source passes first to one of these."""
    found = set()
    for path in (*ROOT.glob("convir/**/*.py"), *ROOT.glob("passes/**/*.py")):
        text = path.read_text()
        if not any(f"{name}(" in text for name in classes):
            continue
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in classes:
                constants = (inner for first in node.args[:1] for inner in ast.walk(first))
                found |= {c.value for c in constants if isinstance(getattr(c, "value", 0), str)}
    return {name for name in found if re.fullmatch("[a-z-]+", name)}


def test_every_code_in_the_source_is_catalogued():
    used = first_arguments("Finding", "Diagnostic") | {
        MALFORMED,
        PARTLY_READ,
        UNCHECKED,
        UNREADABLE,
    }
    assert used | {"values-differ"} == CODES.keys()


def test_every_cause_in_the_source_is_catalogued():
    used = first_arguments("Variant", "Cause")
    assert used <= CAUSES.keys()
    assert {name for name, entry in CAUSES.items() if not entry.device} <= used


@pytest.mark.parametrize("code", [code for code, entry in CODES.items() if not entry.device])
def test_an_example_gives_its_code(code):
    if code == UNREADABLE:
        with pytest.raises(convir.ReadError):
            convir.check(CODES[code].example)
    else:
        assert messages_of(convir.check(CODES[code].example))[0].code == code


@pytest.mark.parametrize("cause", [cause for cause, entry in CAUSES.items() if not entry.device])
def test_an_example_gives_its_cause_first(cause):
    (op,) = convir.check(CAUSES[cause].example).ops
    assert op.diagnostics[0].causes[0].id == cause


@pytest.mark.parametrize(
    ("name", "entry"), [item for item in ENTRIES if item[1].device], ids=lambda x: str(x)[:16]
)
def test_compare_names_what_only_values_show(name, entry, tmp_path, capsys):
    rng = np.random.default_rng(0)
    shapes = re.findall(r"%\w+: tensor<(\S*)xf32>", entry.example)
    inputs = [rng.normal(size=[*map(int, s.split("x"))]).astype("f4") for s in shapes]
    taken = len(re.findall(r"%\w+: ", entry.device))
    output = convir.compile(entry.device, engine="interpreter")(*inputs[:taken])
    arrays, program = tmp_path / "io.npz", tmp_path / "op.mlir"
    np.savez(arrays, output0=output, **{f"input{at}": x for at, x in enumerate(inputs)})
    program.write_text(entry.example)
    command = ["compare", str(program), "--inputs", str(arrays), "--actual", str(arrays)]
    assert main(command) == 1
    assert f"[{name}]" in capsys.readouterr().out
    if name in CAUSES:
        main([*command, "--format", "json"])
        assert json.loads(capsys.readouterr().out)["causes"][0]["id"] == name


def test_the_docs_page_is_current(capsys):
    assert main(["explain", "--markdown"]) == 0
    page = (ROOT / "docs/diagnostics.md").read_text(encoding="utf-8")
    assert page == capsys.readouterr().out, "run: convir explain --markdown > docs/diagnostics.md"
