"""Chooses the function of a module that is run."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from convir._errors import Place, UnsupportedError
from convir.readers.errors import MalformedError
from convir.readers.mlir.dialects import no_dialects
from convir.readers.mlir.symbols import Symbols
from convir.readers.protocol import Attribute, Module, Op, Type, Value
from convir.shapes.findings import counted

_MOST_LISTED = 3
# As in onnx.name, tf._user_specified_name, tf_saved_model.index_path and jax.result_info.
_NAMING = ("name", "index_path", "arg_info", "result_info")


class EntryFunction(NamedTuple):
    function: Op
    notes: tuple[str, ...]
    """Which other function might have been meant."""


def symbols_of(module: Module) -> Symbols:
    """A format that has no dialects has no table of its own either."""
    own: Symbols | None = getattr(module, "symbols", None)
    return own or Symbols((op for op in module.walk() if op.parent is None), no_dialects)


def held_type(argument: Value, module: Module) -> Type | None:
    """Its own, or that of the tensor which its function or a callee takes out of this handle."""
    if argument.type is None or argument.type.kind != "other":
        return argument.type
    symbols, pending = symbols_of(module), [argument]
    for value in pending:  # The list grows as it is walked.
        for user in value.users:
            if opener := symbols.dialects(user.name).openers.get(user.name):
                if user.operands[0] == value and user.results:
                    return opener(user)
            elif user.name.endswith(".call"):
                pairs = (
                    pair
                    for own in symbols.named_by(user)
                    for pair in zip(user.operands, own.arguments)
                )
                pending += (
                    inner for outer, inner in pairs if outer == value and inner not in pending
                )
    return argument.type


def find_entry(module: Module, symbols: Symbols, name: str | None = None) -> EntryFunction:
    """The outermost function of this name. Without one: that of an `onnx.EntryPoint`, else the
    outermost `@main`, else the outermost public function that no op calls.

    Raises UnsupportedError unless there is exactly one. No `// -----` part outranks another.
    """
    ops, place = list(module.walk()), Place(module.file)
    defined = list(filter(symbols.is_callable, ops))
    offered = [op for op in defined if _name(op) == "main" or _is_public(op)]
    wrapped = {f"{_name(op)}$async" for op in offered}  # IREE adds such a twin to a function.
    offered = [op for op in offered if _name(op) not in wrapped]
    marked = [op.attributes.get("func") for op in ops if op.name == "onnx.EntryPoint"]
    if name is None:
        mains = [op for op in defined if _name(op) in marked]
        mains = mains or [op for op in offered if _name(op) == "main"]
    else:
        wanted = "::" + name.replace("::@", "::").removeprefix("@").strip('"')
        offered = mains = [op for op in defined if _path(op).endswith(wanted)]
        if not mains:
            others = f"; it has {_listed(defined)}" if defined else ""
            hint = nearest(wanted[2:], list(map(_name, defined))) or others
            raise UnsupportedError(f"no function is named {name[:80]!a}{hint}", place=place)
    least: dict[int, int] = {}
    for op in sorted(mains or offered, key=_depth):
        least.setdefault(symbols.part_of(op), _depth(op))
    chosen = [op for op in mains or offered if _depth(op) == least[symbols.part_of(op)]]
    if len(chosen) > 1 and not mains:
        called = {own for op in ops if "callee" in op.attributes for own in symbols.named_by(op)}
        chosen = [op for op in chosen if op not in called] or chosen
    if len(chosen) != 1:
        found = f"there is no @main, and {counted(len(offered), 'public function')}"
        names = set(map(_name, chosen))
        if mains:
            found = f"{len(chosen)} functions are named {_shown_name(chosen[0])}"
            found = found if len(names) == 1 else f"there are {len(chosen)} entry points"
        which = f" ({_listed(chosen)}); put the one to run in a file of its own" if chosen else ""
        error = UnsupportedError(f"no entry function: {found}{which}", place=place)
        if len(set(map(_path, chosen or defined))) > bool(chosen):
            example = "NAME" if len(names) != 1 else "MODULE::NAME"
            error.advice = f"`convir run --function {example}` chooses one"
        raise error
    (entry,) = chosen
    home = entry.parent, symbols.part_of(entry)
    rivals = [op for op in offered if (op.parent, symbols.part_of(op)) != home]
    rivals = [op for op in rivals if not _is_dispatched(op)]
    note = f"the entry function is {_listed(chosen)}, and not {_listed(rivals)}"
    return EntryFunction(entry, (note,) if rivals else ())


def signature_names(function: Op) -> tuple[list[list[str]], list[list[str]]]:
    """The names of each argument and of each result: those in attributes, and its value's."""
    returned = function.body[-1].operands if function.body else ()
    return (
        _names(function, function.arguments, "input", "arg_attrs"),
        _names(function, returned, "output", "res_attrs"),
    )


def _names(function: Op, values: Sequence[Value], side: str, key: str) -> list[list[str]]:
    lists: list[Sequence[Attribute]] = []
    with suppress(MalformedError):  # Nothing else reads these attributes.
        attributes = function.attributes
        if isinstance(entry := attributes.get("tf.entry_function"), dict):
            lists.append(str(entry.get(f"{side}s", "")).split(","))
        lists += (
            own for name in (f"{side}_names", key) if isinstance(own := attributes.get(name), list)
        )
    lists = [own for own in lists if len(own) == len(values)]
    return [
        [*(name for own in lists for name in _strings(own[at])), value.name]
        for at, value in enumerate(values)
    ]


def _strings(attribute: Attribute) -> list[str]:
    if isinstance(attribute, dict):
        attribute = [own for key, own in attribute.items() if key.endswith(_NAMING)]
    if isinstance(attribute, list):
        return [name for item in attribute for name in _strings(item)]
    return [attribute] if isinstance(attribute, str) and attribute else []


def nearest(name: str, names: Sequence[str]) -> str:
    """The end of a message about a name that is not among these."""
    from difflib import get_close_matches

    close = get_close_matches(name[:200], names, n=1)
    return f"; did you mean {close[0][:80]!a}?" if close else ""


def _name(function: Op) -> str:
    return str(function.attributes.get("sym_name"))


def _path(op: Op | None) -> str:
    """With the names of the modules around it."""
    names: list[str] = []
    while op is not None:
        names, op = [_name(op), *names], op.parent
    return "::" + "::".join(names)


def _is_dispatched(function: Op) -> bool:
    holder = function.parent and function.parent.parent
    return holder is not None and holder.name.endswith(".executable")


def _is_public(function: Op) -> bool:
    return function.attributes.get("sym_visibility", "public") == "public"


def _depth(op: Op) -> int:
    depth = 0
    while op.parent is not None:
        op, depth = op.parent, depth + 1
    return depth


def _listed(functions: Sequence[Op]) -> str:
    return ", ".join([*map(_shown, functions[:_MOST_LISTED]), "..."][: len(functions)])


def _shown_name(function: Op) -> str:
    return "@" + ascii(_name(function)[:60])[1:-1]


def _shown(function: Op) -> str:
    name = _shown_name(function)
    if (line := function.position.line) is not None:
        return f"{name} of line {line}"
    return f"{name} at depth {_depth(function)}"
