"""However an archive was compressed, it gives the rows of the plain one, in their order."""

import gzip
import itertools
import struct
import tarfile
import zlib

import pytest


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def flushed(data, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    """As pigz writes: one member, with an empty stored block after each piece."""
    packer = zlib.compressobj(level, wbits=31, strategy=strategy)
    parts = [packer.compress(p) + packer.flush(zlib.Z_SYNC_FLUSH) for p in pieces(data, 1 << 17)]
    return b"".join(parts) + packer.flush()


def bgzipped(data):
    members = []
    for piece in [*pieces(data, 0xFF00), b""]:
        member = gzip.compress(piece, 1)[10:]
        extra = struct.pack("<H2sHH", 6, b"BC", 2, len(member) + 17)
        members.append(b"\x1f\x8b\x08\x04" + bytes(6) + extra + member)
    return b"".join(members)


FORMS = {
    "level 1": lambda data: gzip.compress(data, 1),
    "level 9": lambda data: gzip.compress(data, 9),
    "stored": lambda data: gzip.compress(data, 0),
    "fixed": lambda data: flushed(data, strategy=zlib.Z_FIXED),
    "pigz": flushed,
    "bgzip": bgzipped,
    "cat": lambda data: b"".join(map(gzip.compress, pieces(data, 1_500_007), itertools.repeat(1))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_plain_rows(read, night, tmp_path, form):
    path = tmp_path / "night.tar.gz"
    path.write_bytes(FORMS[form](night.read_bytes()))
    expected = read(night).rows
    assert len(expected) == 120
    assert read(path, "--threads", 3).rows == expected
    assert read("-", input=path.read_bytes().decode("latin-1"), encoding="latin-1").rows == expected


def cut_between_members(night, members):
    with tarfile.open(night) as archive:
        return night.read_bytes()[: archive.getmembers()[members].offset]


def test_a_plain_tar_without_its_end_is_reported(read, night, tmp_path):
    (tmp_path / "cut.tar").write_bytes(cut_between_members(night, 50))
    done = read(tmp_path / "cut.tar", code=3)
    assert len(done.rows) == 50 and "cut.tar: the tar has no end mark" in done.log


def test_a_whole_gzip_needs_no_end_of_the_tar(read, night, tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(cut_between_members(night, 50), 1))
    assert len(read(tmp_path / "a.tar.gz").rows) == 50


@pytest.mark.parametrize("name", ["night.csv", "night.jsonl"])
@pytest.mark.parametrize("gzipped", [False, True])
def test_a_cut_archive_replaces_no_complete_results(starling, night, tmp_path, name, gzipped):
    arguments = ["--no-classify", "--no-fit", "--device", "cpu", "-o", tmp_path / name]
    starling("enrich", night, *arguments)
    complete = (tmp_path / name).read_bytes()
    cut = gzip.compress(night.read_bytes(), 1)[:2_000_000]
    (tmp_path / "cut.tar").write_bytes(cut if gzipped else cut_between_members(night, 50))
    done = starling("enrich", tmp_path / "cut.tar", *arguments, code=3)
    assert (tmp_path / name).read_bytes() == complete
    assert f"{name}.partial" in done.stderr
