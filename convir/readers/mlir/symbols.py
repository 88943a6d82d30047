"""Finds what a call or a load of a global names, by MLIR's scoping, for any reader.

A name is looked up in the nearest symbol table alone, and never in one around that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from convir.readers.errors import MalformedError
from convir.readers.mlir.dialects import Dialects
from convir.readers.protocol import Attribute, Op, is_function

_Table = dict[str, list[Op]]


class Symbols:
    """`top` is the ops that have no parent. `part_of` counts the `// -----` lines before an op."""

    def __init__(
        self, top: Iterable[Op], dialects: Dialects, part_of: Callable[[Op], int] = lambda op: 0
    ) -> None:
        self.dialects, self.part_of = dialects, part_of
        self._tables: dict[Op | None, _Table] = {None: _by_name(top)}

    def is_callable(self, op: Op) -> bool:
        return op.name in self.dialects(op.name).functions and bool(op.body)

    def reference(self, user: Op) -> Attribute:
        """The `name` or `outer::name` in a call or in a load of a global."""
        syntax = self.dialects(user.name)
        name = syntax.loads.get(user.name) or syntax.callees.get(user.name, "callee")
        return user.attributes.get(name, "")

    def named_by(self, user: Op) -> list[Op]:
        """The definitions of its `reference`. In valid IR there is exactly one."""
        if not isinstance(reference := self.reference(user), str):
            return []
        owner = _table_around(user)
        found = self._within(owner, reference)
        if owner is None and len(found) > 1:
            # Only then does it matter whether `// -----` parts a file or is a mere comment.
            return [op for op in found if self.part_of(op) == self.part_of(user)]
        return found

    def held(self) -> Iterator[Op]:
        """The ops that it knows by their identity, which a reader must not make anew."""
        for owner, table in self._tables.items():
            yield from (owner,) if owner else ()
            yield from (op for namesakes in table.values() for op in namesakes)

    def _within(self, owner: Op | None, reference: str) -> list[Op]:
        found: list[Op] = []
        pending = [(owner, reference)]
        while pending:
            owner, reference = pending.pop()
            if owner is not None and owner not in self._tables:
                self._tables[owner] = _by_name(owner.body)
            table = self._tables[owner]
            found += table.get(reference, ())  # A quoted name may hold `::` itself.
            outer, _, inner = reference.partition("::")
            pending += [(op, inner) for op in table.get(outer, ()) if inner]
        return found


def _table_around(op: Op) -> Op | None:
    """Whatever holds a function is a symbol table, also in a dialect that convir does not know."""
    while op.parent and not (is_function(op.name) or op.parent.name.endswith("module")):
        op = op.parent
    return op.parent


def _by_name(ops: Iterable[Op]) -> _Table:
    table: _Table = {}
    for op in ops:
        with suppress(MalformedError):
            if not op.results and isinstance(name := op.attributes.get("sym_name"), str):
                table.setdefault(name, []).append(op)
    return table
