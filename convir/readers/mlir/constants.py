"""Which ops are constants, and where each keeps its value."""

from __future__ import annotations

from collections.abc import Callable

from convir.readers.protocol import Attribute, Op

_CONSTANT_OPS = frozenset(
    {"tfl.pseudo_const", "tfl.pseudo_qconst", "tosa.const_shape", "tf.HostConst"}
    | {"torch.tensor.literal", "torch.vtensor.literal"}
)
_VALUE_NAMES = ("value", "values", "value_ints", "value_int", "value_floats", "value_float")
_GLOBAL_LOADS = {"memref.get_global": "name", "util.global.load": "global"}


def constant_of(op: Op, find_global: Callable[[str], Op | None]) -> Attribute | None:
    name = op.name
    if name in _GLOBAL_LOADS:
        symbol = op.attributes.get(_GLOBAL_LOADS[name])
        return _initial_value(find_global(symbol)) if isinstance(symbol, str) else None
    is_constant = name.rpartition(".")[2].lower() in ("const", "constant")
    if not (is_constant or name in _CONSTANT_OPS or name.startswith("torch.constant.")):
        return None
    attributes = op.attributes
    return next((attributes[key] for key in _VALUE_NAMES if key in attributes), None)


def _initial_value(definition: Op | None) -> Attribute | None:
    if definition is None:
        return None
    attributes = definition.attributes
    if definition.name == "memref.global" and "constant" not in attributes:
        return None
    return None if "is_mutable" in attributes else attributes.get("initial_value")
