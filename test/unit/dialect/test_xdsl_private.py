"""One file uses xDSL's private names, and they still mean what it takes them to."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from xdsl.builder import Builder, ImplicitBuilder
from xdsl.dialects import arith
from xdsl.ir import Block
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint
from xdsl.utils.mlir_lexer import MLIRLexer

import convir
from convir.dialect.xdsl_private import without_implicit_builder

PACKAGE = Path(convir.__file__).parent


def one():
    return arith.ConstantOp.from_int_and_width(1, 32)


def test_an_implicit_builder_is_set_aside_and_comes_back():
    with ImplicitBuilder(callers := Block()):
        with without_implicit_builder():
            inserted = Builder(InsertPoint.at_end(own := Block())).insert(one())
        taken = one()
    assert (list(own.ops), list(callers.ops)) == ([inserted], [taken])


def test_another_thread_keeps_its_implicit_builder():
    aside = without_implicit_builder()
    with ImplicitBuilder(block := Block()), ThreadPoolExecutor(1) as other:
        other.submit(aside.__enter__).result()
        taken = one()
        other.submit(aside.__exit__, None, None, None).result()
    assert list(block.ops) == [taken]


def test_no_other_file_imports_a_private_name():
    importing = {
        path.name
        for path in (*PACKAGE.rglob("*.py"), *PACKAGE.glob("passes/*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("xdsl")
        if any(alias.name.startswith("_") for alias in node.names)
    }
    assert importing == {"xdsl_private.py"}


def test_the_parser_and_printer_use_only_public_methods():
    source = "".join(path.read_text() for path in PACKAGE.glob("dialect/text/*.py"))
    ours = set(re.findall(r"(?:\.|def |\n    )(_[a-z]\w*)", source))
    theirs = {*dir(Parser(None, "")), *dir(MLIRLexer), *dir(Printer())}
    assert ours and not ours & theirs
