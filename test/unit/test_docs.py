"""Runs the examples of the README and the manual.

A page's `python` blocks run in order, in one namespace. A `console` block's commands must print
what follows them, where `…` stands for anything. A block after `<!-- file: NAME -->` is saved under
that name, and every other `mlir` block must pass the check.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import convir

ROOT = Path(__file__).parents[2]
# The page of codes is generated from examples that have their own test.
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/*.md")} - {ROOT / "docs/diagnostics.md"})]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def pattern_for(expected):
    lines = (
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in expected.splitlines()
    )
    return "".join(lines)


def run_console(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        output = subprocess.run(
            command,
            shell=True,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PATH": path},
        ).stdout
        assert re.fullmatch(pattern_for(expected) + r"\s*", output), f"$ {command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    for folder in ("examples", "test/cases"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for file, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, namespace)
        elif language == "console":
            run_console(block)
        elif language == "mlir":
            convir.check(block).raise_for_errors()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
