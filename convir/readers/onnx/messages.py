"""ONNX's protobuf classes, without the rest of the onnx package.

Importing that takes longer than checking most models. Protobuf keeps one class for each message,
so these are the package's own, whichever is loaded first. Raises ImportError without onnx.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["protos"]


def _generated() -> ModuleType:
    package = None if "onnx" in sys.modules else find_spec("onnx")
    folders = package and package.submodule_search_locations
    spec = PathFinder.find_spec("onnx.onnx_ml_pb2", folders) if folders else None
    if spec is None or spec.loader is None:
        return import_module("onnx")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


if TYPE_CHECKING:
    import onnx as protos
else:
    protos = _generated()
