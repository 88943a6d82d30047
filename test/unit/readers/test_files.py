import os

import pytest
from support.mlir_text import conv, function

import convir
from convir.frontends.registry import find_syntax
from convir.readers.files import atomic_output, write_atomically
from convir.readers.source import open_source

FAULTY = "// café\n" + function(conv(size=5))

SAVED_AS = {
    "bom": FAULTY.encode("utf-8-sig"),
    "crlf": FAULTY.replace("\n", "\r\n").encode(),
    "cr": FAULTY.replace("\n", "\r").encode(),
    "powershell": FAULTY.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + FAULTY).encode("utf-16-be"),
    "utf-16 without a mark": FAULTY.encode("utf-16-le"),
    "utf-16-be without a mark": FAULTY.encode("utf-16-be"),
    "utf-32": FAULTY.encode("utf-32"),
    "utf-32-be": ("\ufeff" + FAULTY).encode("utf-32-be"),
    "latin-1": FAULTY.encode("latin-1"),
    "any bytes in a comment": FAULTY.encode().replace(b"caf", b'\0\xff"{\x1b'),
    "colour": FAULTY.replace("  %y", "\x1b[1;32m  %y\x1b[0m").encode(),
    "large": FAULTY.encode() + b"// padding\n" * 100_000,
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_how_a_file_was_saved_changes_nothing(name, tmp_path):
    path = tmp_path / "modèle 1.mlir"
    path.write_bytes(SAVED_AS[name])
    assert str(convir.check(path)) == str(convir.check(FAULTY)).replace("<string>", str(path))


@pytest.mark.parametrize("name", sorted(SAVED_AS.keys() - {"cr", "colour", "large"}))
def test_text_encodes_back_to_its_file(name, tmp_path):
    path = tmp_path / "a.mlir"
    path.write_bytes(SAVED_AS[name])
    text = open_source(path, find_syntax)
    assert text.encode(text.data) == SAVED_AS[name]


@pytest.mark.parametrize(
    "data", [b"\x1c\0\0\0ET12\x14\0 \0", b"\0\0\x80?" * 9, b"@\0\0\0\0\0\0\0{"], ids=ascii
)
def test_a_binary_file_is_not_taken_for_wide_text(data, tmp_path):
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(convir.ReadError, match="binary file"):
        convir.check(tmp_path / "model")


def test_lines_are_counted_past_long_weights():
    weights = f'  %w = arith.constant dense<"0x{"00" * 9000}"> : tensor<9000xi8>'
    report = convir.check(function(weights + "\n", weights, conv(size=5)))
    assert (report.ops[0].line, report.ops[0].column) == (3, len(weights) + 8)
    assert "0000000" not in str(report)


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), path.read_text()) == (["out"], "old")


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.write_text("old")
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"data")
    assert os.read(reader, 9) == b"data"
    os.close(reader)


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_an_unwritable_output_is_named(name, tmp_path):
    with pytest.raises(convir.ReadError, match="cannot write it"):
        write_atomically(tmp_path / name, "new")
