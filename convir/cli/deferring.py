"""Lets a command's own process compile a dataclass's method only when it is first called.

Importing xDSL defines 300 dataclasses. Compiling their 1,400 methods is a fifth of all that a run
imports, and it calls few of them. A host program's `dataclasses` is never touched.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any, cast


def defer_dataclass_methods() -> None:
    """Python 3.13 has no such function, and compiles a class's methods together."""
    names = cast("dict[str, Any]", vars(dataclasses))
    if create := names.get("_create_fn"):
        names["_create_fn"] = partial(_deferred, create)


def _deferred(create: Callable[..., Any], name: str, *source: Any, **scope: Any) -> Any:
    method = None

    def stand_in(instance: object, /, *arguments: Any, **keywords: Any) -> Any:
        nonlocal method
        method = method or create(name, *source, **scope)
        for owner in type(instance).__mro__:
            if vars(owner).get(name) is stand_in:
                setattr(owner, name, method)
        return method(instance, *arguments, **keywords)

    stand_in.__name__ = name
    return stand_in
