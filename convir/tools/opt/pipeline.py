"""Runs passes on a source for `convir-opt`, with every fault as a located diagnostic."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.transforms import get_all_passes

from convir._errors import ConvirError, Place, UnsupportedError
from convir.checking.module import Rules
from convir.checking.pass_context import PassContext
from convir.diagnostics.records import UNREADABLE, every_diagnostic
from convir.dialect.structure import is_own
from convir.dialect.text.context import with_dialects
from convir.dialect.text.parser import BeyondXdslError, parse_module
from convir.dialect.text.printer import print_ir
from convir.passes.verify_shapes import FaultyModuleError
from convir.readers.live.module import LiveOp
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module
from convir.tools.opt.outcome import Outcome
from convir.tools.opt.pass_table import PASSES, PassSpec

_STRUCTURAL = ("invalid-ir", "type-mismatch", UNREADABLE)


def run_pipeline(source: Module, specs: Sequence[PassSpec], rules: Rules, generic: bool) -> Outcome:
    passes, notes = [*map(_instantiate, specs)], list[str]()
    # No pass can work on broken IR, whatever the user allows.
    rules = rules._replace(allow=set(rules.allow) - set(_STRUCTURAL))
    context = with_dialects(PassContext(rules=rules, note=notes.append))
    module = _load(source, specs, generic, context)
    if not (specs and specs[0].name in PASSES):  # Each of convir's own verifies.
        report = context.check(module, rules)
        if any(found.code in _STRUCTURAL for found in every_diagnostic(report)):
            return Outcome(report)
    try:
        for spec, pass_ in zip(specs, passes):
            if spec.foreign_input == "imported" and _needs_import(module, context):
                _apply(PASSES["import-convs"].load()(), context, module)
            _apply(pass_, context, module)
    except FaultyModuleError:
        return Outcome(context.report)
    output = print_ir(module, generic) if context.unimported is None else None
    return Outcome(context.report, output, tuple(notes))


def _instantiate(spec: PassSpec) -> ModulePass:
    available = get_all_passes() | {name: entry.load for name, entry in PASSES.items()}
    if spec.name not in available:
        raise ConvirError(f"there is no pass {spec.name!a}; convir's are {', '.join(PASSES)}")
    try:
        return PassPipeline.parse_spec(available, spec.name + spec.options).passes[0]
    except ConvirError:
        raise
    except Exception as error:
        raise ConvirError(f"cannot set up the pass '{spec.name}': {_brief(error)}") from None


def _load(
    source: Module, specs: Sequence[PassSpec], generic: bool, context: PassContext
) -> ModuleOp:
    """xDSL parses the source, unless it is foreign and will only be checked or imported."""
    text = context.text = source if isinstance(source, TextModule) else None
    first = next((spec for spec in specs if spec.foreign_input != "checked"), PassSpec(""))
    imports = first.foreign_input == "imported"
    is_refused = first.foreign_input == "refused" and not (text and text.has_op("convir."))
    if is_refused or (text is None and not imports):
        raise UnsupportedError(
            f"'{first.name}' works on convir ops, and it has none; "
            "use --import-convs first, or `convir fix --trust attributes` to retype it",
            place=Place(source.file),
        )
    needs_xdsl = not imports and (first.name or generic)
    if text is None or text.outline.faults or not (needs_xdsl or all(map(is_own, text.op_names))):
        context.unimported = source
        return ModuleOp([])
    try:
        context.parsed = parse_module(text)
    except BeyondXdslError as error:
        message = f"{error.message}; use --import-convs first"
        raise UnsupportedError(message, place=error.place) from None
    return context.parsed.module


def _needs_import(module: ModuleOp, context: PassContext) -> bool:
    """Loops that are lowered already have no tensors left to import."""
    foreign = (op for op in module.walk() if not is_own(LiveOp(op).name))
    results = (result for op in foreign for result in op.results)
    return context.unimported is not None or any("tensor" in one.type.name for one in results)


def _apply(pass_: ModulePass, context: PassContext, module: ModuleOp) -> None:
    try:
        pass_.apply(context, module)
    except (ConvirError, MemoryError):
        raise
    except Exception as error:
        if pass_.name in PASSES:
            raise
        raise UnsupportedError(f"xDSL's pass '{pass_.name}' failed: {_brief(error)}") from None
    context.parsed = None


def _brief(error: Exception) -> str:
    return " ".join(str(error.args[0] if error.args else type(error).__name__)[:200].split())
