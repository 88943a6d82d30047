import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import convir
from convir.frontends.common.table import PLAIN
from convir.frontends.registry import FOLDERS, find_values, rows_of

EXAMPLE = Path(__file__).parents[3] / "examples/mobilenet_stem.mlir"


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_row_is_whole(folder):
    for name, row in rows_of(folder).items():
        assert name.partition(".")[0] in FOLDERS[folder]
        assert row.read or row.window or row.role, f"{name} has no shape rule"
        if row.values not in (None, PLAIN):
            assert callable(find_values(name, row))


def test_a_dialect_goes_with_its_folder_and_its_row(tmp_path):
    package = shutil.copytree(Path(convir.__file__).parent, tmp_path / "convir")
    shutil.rmtree(package / "frontends/tosa")
    registry = package / "frontends/registry.py"
    registry.write_text(registry.read_text().replace('"tosa": ("tosa",),', ""))

    def output(*arguments):
        command = [sys.executable, "-m", "convir", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "1 unchecked" in output(
        "check", EXAMPLE.parents[1] / "test/cases/reports/tosa_pad_order.bad.mlir"
    )
    assert "output0: 1x112x112x32" in output("run", EXAMPLE, "--engine", "interpreter")
