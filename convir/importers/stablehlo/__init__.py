"""The ops of StableHLO, and of MHLO under the same names."""

from collections.abc import Mapping

from convir.importers.context import Importer
from convir.importers.stablehlo import arithmetic, movement, products

IMPORTERS: Mapping[str, Importer] = {
    f"{dialect}.{name}": importer
    for dialect in ("stablehlo", "mhlo")
    for module in (arithmetic, movement, products)
    for name, importer in module.IMPORTERS.items()
}
