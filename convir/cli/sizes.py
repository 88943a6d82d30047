"""`convir sizes`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from convir.checking.source import read_source
from convir.cli.options import ALLOW, INPUT_SHAPE, OPS, rules_of
from convir.cli.shell import FAULT, OK, Progress
from convir.readers.files import load_file
from convir.tools.sizes.answer import answer
from convir.tools.sizes.render import render_json, render_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR text, an .onnx or .tflite file, or -")
    parser.add_argument("--input-shape", **INPUT_SHAPE)
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument("--ops", **OPS)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def main(arguments: Namespace) -> int:
    rules = rules_of(arguments.ops, arguments.allow, arguments.input_shape)
    with Progress("trying sizes"):
        found = answer(read_source(load_file(arguments.file)), rules)
    print((render_json if arguments.format == "json" else render_text)(found))
    return OK if found.failure is None else FAULT
