"""torch-mlir's `torch.aten` ops."""

from __future__ import annotations

from collections.abc import Mapping

from convir.importers.context import Importer
from convir.importers.torch import layers, windows

IMPORTERS: Mapping[str, Importer] = {**windows.IMPORTERS, **layers.IMPORTERS}
