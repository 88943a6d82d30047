"""TOSA's ops, before and after version 1.0."""

from collections.abc import Mapping

from convir.importers.context import Importer
from convir.importers.tosa import arithmetic, movement, products, rescale

IMPORTERS: Mapping[str, Importer] = {
    f"tosa.{name}": importer
    for module in (arithmetic, movement, products, rescale)
    for name, importer in module.IMPORTERS.items()
}
