"""The whole program as it stands at each dump of a pass log.

A dump of a module replaces all that was known, and a dump of one function only that function. A
log may also show other modules, as when IREE compiles one to fold constants.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from convir._errors import ReadError
from convir.frontends.registry import find_syntax
from convir.readers.pass_log import Dump, output_index
from convir.tools.diff.log_symbols import RESOURCE, Symbol, SymbolReader, assembled, resources

_OUTPUT = "the compiler's output"


class Sheet(NamedTuple):
    """What one dump holds."""

    dump: Dump
    symbols: tuple[Symbol, ...] = ()
    flaw: str | None = None
    """Why its text is of no use."""

    @property
    def is_module(self) -> bool:
        return any(symbol.inner is not None for symbol in self.symbols)

    def walk(self) -> Iterator[Symbol]:
        return (inner for symbol in self.symbols for inner in symbol.walk())

    def home_of(self, function: str, but: Collection[str] = ()) -> Symbol | None:
        """The outermost module with this function."""
        holders = list(self.symbols)
        for holder in (own for own in holders if own.name not in but):  # The list grows meanwhile.
            if any(own.name == function and own.is_function for own in holder.inner or ()):
                return holder
            holders += holder.inner or ()
        return None


@dataclass(eq=False)
class Stage:
    """A run of dumps at which the entry function, and all that it needs, are the same."""

    dumps: list[Dump]
    entry: str
    symbols: tuple[Symbol, ...]
    """As the first of those dumps has them."""
    changed: list[Symbol]
    """What differs from the stage before."""
    previous: Dump | None
    """The last dump that showed any of that as it was."""
    flaw: str | None
    latest: tuple[Symbol, ...] = ()
    """As the last of its dumps has them."""

    @cached_property
    def key(self) -> object:
        return _key(self.symbols), self.flaw

    @cached_property
    def op_names(self) -> frozenset[str]:
        every = (inner.facts.op_names for own in self.symbols for inner in own.walk())
        return frozenset[str]().union(*every)

    @property
    def lacks_weights(self) -> bool:
        uses = {
            name for own in self.symbols for name in own.facts.uses if name.startswith(RESOURCE)
        }
        return bool(uses - {own.name for own in self.symbols} - {f"{RESOURCE}__elided__"})

    @property
    def maker(self) -> Dump | None:
        """The dump of the pass that made it. None if that pass has none."""
        if (first := self.dumps[0]).is_after:
            return None if first.pass_name == _OUTPUT else first
        last = self.previous
        return None if last is None or last.is_after else last


def read_sheets(dumps: Sequence[Dump], progress: Callable[[str], None]) -> list[Sheet]:
    reader, sheets = SymbolReader(), list[Sheet]()
    for count, dump in enumerate(dumps, 1):
        progress(f"reading dump {count} of {len(dumps)}")
        try:
            module = dump.read(find_syntax)
            if module is None or not module.outline.names:
                sheets.append(Sheet(dump, flaw="it holds no operation"))
                continue
            found, weights = reader.symbols(dump, module), tuple(resources(dump, module))
        except ReadError as error:
            sheets.append(Sheet(dump, flaw=f"it cannot be read: {error.message}"))
            continue
        output = found.pop(output_index(module), None)
        flaw = "it is cut off" if module.outline.is_cut_off else None
        sheets.append(Sheet(dump, (*found.values(), *weights), None if output else flaw))
        if output and not flaw:
            line, _ = module.text.line_and_column(output.span[0])
            name = _OUTPUT if dump.is_after else dump.pass_name
            after = dump._replace(line=line, pass_name=name, is_after=True)
            sheets.append(Sheet(after, (output, *weights)))
    return sheets


def entries(sheets: Sequence[Sheet]) -> list[str]:
    """The functions that the log starts with, and that no other calls. `main` comes first."""
    known = list(_first_versions(sheets, None).values())
    inner = (own for symbol in known for own in symbol.walk())
    functions = [own for own in known if own.is_function] or [
        own for own in inner if own.is_function
    ]
    called = {name for own in functions for name in own.facts.uses}
    roots = [own for own in functions if own.name == "main" or own.name not in called]
    public = [own for own in roots if own.facts.is_public or own.name == "main"] or roots
    return sorted(dict.fromkeys(own.name for own in public), key=lambda name: name != "main")


def _first_versions(sheets: Sequence[Sheet], entry: str | None) -> dict[str, Symbol]:
    """Up to the first module. A function may go through many passes before its callee's first."""
    known: dict[str, Symbol] = {}
    for sheet in (sheet for sheet in sheets if not sheet.flaw):
        shown = sheet.symbols
        if sheet.is_module:
            homes = filter(None, map(sheet.home_of, [entry] if entry else [*known, "main"]))
            home = next(homes, None if entry else shown[0])
            shown = (home and home.inner) or ()
        known |= {own.name: own for own in shown if own.name not in known}
        if sheet.is_module and shown:
            break
    return known


def stages_of(sheets: Sequence[Sheet], entry: str) -> list[Stage]:
    """Dumps that show no part of the program belong to no stage."""
    weights = (own for sheet in reversed(sheets) for own in sheet.symbols)
    state = _State(entry, {own.name: own for own in weights if own.facts.kind == RESOURCE})
    state.symbols = _first_versions(sheets, entry)
    order = {sheet.dump: at for at, sheet in enumerate(sheets)}
    last_shown = {
        own.name: at for at, sheet in enumerate(sheets) for own in sheet.walk() if own.is_function
    }
    stages: list[Stage] = []
    old: dict[str, Symbol] = {}
    is_over = False
    for at, sheet in enumerate(sheets):
        # Where the first pass comes again, another input may start, as with --split-input-file.
        is_restart = sheet.dump.pass_name == sheets[0].dump.pass_name
        if at > last_shown.get(state.entry, 0) and sheet.is_module and not (is_restart or is_over):
            state.follow_renaming(sheet)
        is_over |= is_restart and at > last_shown.get(state.entry, 0)
        taken, symbols = state.take(sheet), state.needed()
        new = {inner.name: inner for own in symbols for inner in own.walk()}
        flaw = sheet.flaw or state.doubt_about(symbols)
        if not (new.keys() & taken or (sheet.flaw and not sheet.symbols)):
            if not (sheet.is_module and at > last_shown.get(state.entry, 0)):
                continue
            flaw = f"it has no function @{state.entry}"
        if stages and stages[-1].key == (_key(symbols), flaw):
            stages[-1].dumps.append(sheet.dump)
        else:
            changed = [own for own in new.values() if _digest(old, own) != own.facts.digest]
            replaced = (old[own.name].dump for own in changed if own.name in old)
            previous = max(replaced, key=lambda dump: order.get(dump, 0), default=None)
            stages.append(Stage([sheet.dump], state.entry, symbols, changed, previous, flaw))
        stages[-1].latest = symbols
        old = new
    return stages


class _State:
    def __init__(self, entry: str, weights: dict[str, Symbol]) -> None:
        self.entry, self._weights = entry, weights
        self.symbols: dict[str, Symbol] = {}
        self._doubts: dict[str, str] = {}
        """Why the present text of a symbol is not known."""
        self._outsiders: set[str] = set()
        """The names that other modules have."""
        self._siblings: set[str] = set()
        """Those that the last dump of our module showed beside it."""

    def take(self, sheet: Sheet) -> set[str]:
        """Gives the names of the program's symbols that the dump shows."""
        self._weights |= {own.name: own for own in sheet.symbols if own.facts.kind == RESOURCE}
        symbols = [own for own in sheet.symbols if own.facts.kind != RESOURCE]
        home = sheet.home_of(self.entry, self._siblings)
        if sheet.flaw:
            names = {self.entry} if home else {own.name for own in symbols}
            self._doubts |= dict.fromkeys(names, f"its dump of line {sheet.dump.line} is cut off")
            return names
        if home is None:
            return {name for symbol in symbols for name in self._take_part(symbol)}
        self.symbols, self._doubts = {own.name: own for own in home.inner or ()}, {}
        inside = set(map(id, home.walk()))
        others = (own for own in sheet.walk() if id(own) not in inside and own.is_named)
        self._siblings = {own.name for own in others if all(at is not home for at in own.walk())}
        self._outsiders = set(self._siblings)
        return set(self.symbols)

    def doubt_about(self, symbols: Sequence[Symbol]) -> str | None:
        name = next((own.name for own in symbols if own.name in self._doubts), None)
        return name and f"@{name} is not known: {self._doubts[name]}"

    def _take_part(self, symbol: Symbol) -> Iterator[str]:
        """A module without the entry function is another one, unless it lies within ours."""
        if symbol.inner is not None and not (symbol.is_named and self._places(symbol)):
            functions = [own for own in symbol.walk() if own.is_function]
            if functions and all(any(at.inner for at, _ in self._places(own)) for own in functions):
                yield from (name for own in functions for name in self._take_part(own))
            else:
                self._outsiders |= {own.name for own in symbol.walk() if own.is_named}
            return
        places = self._places(symbol)
        if symbol.name in self._outsiders or len(places) > 1:
            if symbol.is_function and all(own.facts != symbol.facts for _, own in places):
                reason = f"the dump of line {symbol.dump.line} may show another of that name"
                self._doubts |= {outer.name: reason for outer, _ in places}
                yield from (outer.name for outer, _ in places)
            return
        outer, old = places[0] if places else (symbol, symbol)
        self.symbols[outer.name] = outer.with_inner(old, symbol)
        self._doubts.pop(symbol.name, None)
        yield symbol.name

    def _places(self, symbol: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Its namesakes, each after the outermost symbol around it."""
        return [
            (outer, own)
            for outer in self.symbols.values()
            if outer.inner or outer.name == symbol.name
            for own in outer.walk()
            if own.name == symbol.name and own.is_function == symbol.is_function
        ]

    def follow_renaming(self, sheet: Sheet) -> None:
        """For a module after the last dump of the entry function."""
        names, old = entries([sheet]), self.symbols.get(self.entry)
        if len(names) == 1 and old and names[0] not in self.symbols:
            new = next(own for own in sheet.walk() if own.name == names[0] and own.is_function)
            if _signature(old) == _signature(new) is not None:
                self.entry = new.name

    def needed(self) -> tuple[Symbol, ...]:
        """The entry function first."""
        storing = [own for own in self.symbols.values() if own.facts.stores]
        names, found = [self.entry], dict[str, Symbol]()
        for name in names:  # The list grows as it is walked.
            if name not in found and (own := self.symbols.get(name) or self._weights.get(name)):
                found[name] = own
                names += sorted({use for inner in own.walk() for use in inner.facts.uses})
                names += (other.name for other in storing if name in other.facts.stores)
        return tuple(found.values())


def _signature(function: Symbol) -> object:
    try:
        return assembled([function], function.dump.file).op(1).signature
    except ReadError:
        return None


def _key(symbols: Sequence[Symbol]) -> bytes:
    return b"".join(inner.facts.digest for own in symbols for inner in own.walk())


def _digest(symbols: Mapping[str, Symbol], namesake: Symbol) -> bytes | None:
    return symbols[namesake.name].facts.digest if namesake.name in symbols else None
