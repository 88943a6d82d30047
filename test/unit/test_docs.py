"""Runs the examples of the README and the manual.

A page's `python` blocks run in order, in one namespace. A `console` block's commands must print
what follows them, where `…` stands for anything. A block after `<!-- file: NAME -->` is saved under
that name, and every other `mlir` block must pass the check. Links and source paths must exist.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.forked_commands import search_path

import convir

ROOT = Path(__file__).parents[2]
# The page of codes is generated from examples that have their own test.
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/**/*.md")} - {ROOT / "docs/diagnostics.md"})]
SOURCES = ("convir", "passes", "test", "bench", "examples", "docs", ".ci")
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def pattern_for(expected):
    lines = (
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in expected.splitlines()
    )
    return "".join(lines)


@pytest.fixture(scope="module")
def path():
    return search_path(os.environ)


def run_console(block, path):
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


@pytest.mark.slow
@each_page
def test_examples(page, path, tmp_path, monkeypatch):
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
            run_console(block, path)
        elif language == "mlir":
            convir.check(block).raise_for_errors()


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    def exists(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not exists(link)] == []


def named_paths(text):
    """The words that end as a Python file or a folder does, or start in a folder of the source."""
    for word in re.findall(r"(?<![\w/~$.%-])\.?\w[\w./-]*", text):
        word = word.rstrip(".")
        if word.endswith((".py", "/")) or word.startswith(tuple(f"{top}/" for top in SOURCES)):
            yield word


def test_named_source_paths_exist():
    """A path may leave out its first folders, and `NAME` stands for any name."""
    tree = [ROOT / top for top in SOURCES]
    tree += [path for top in tree for path in top.rglob("*") if "__pycache__" not in path.parts]
    listing = "".join(f"/{path.relative_to(ROOT).as_posix()}\n" for path in tree)
    named = {
        (page.name, path)
        for page in PAGES
        for path in named_paths(page.read_text(encoding="utf-8"))
    }
    assert ("architecture.md", "convir/shapes/") in named

    def exists(path):
        pattern = re.escape(path.rstrip("/")).replace("NAME", r"[\w-]+")
        return re.search(f"/{pattern}$", listing, re.M)

    assert {(page, path) for page, path in named if not exists(path)} == set()
