"""Where packets are kept: folders and archives, with whatever else people keep in them."""

import gzip
import os
import subprocess
import tarfile
import zipfile

import pytest
from packets import packet, write_tar


def members(candids):
    return {f"night/{candid}.avro": packet(candid) for candid in candids}


def test_folders_are_read_in_order_and_clutter_is_no_fault(read, tmp_path):
    (tmp_path / "b/deep").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    for name, data in {
        "c.AVRO": packet(4),
        "b/deep/no extension": packet(2),
        "b/z.avro.gz": gzip.compress(packet(3)),
        "a.avro": packet(1),
        "README.md": b"# Notes",
        "_SUCCESS": b"",
        "._a.avro": b"\0\5\26\7",
        ".git/x.avro": packet(9),
    }.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    (tmp_path / "latest.log").symlink_to("gone")
    os.mkfifo(tmp_path / "pipe")
    done = read(tmp_path, timeout=60)
    assert done.candids == [1, 2, 3, 4]
    assert "README.md: passed over" in done.log


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize("style", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_bad_member_is_named_and_the_rest_are_read(read, tmp_path, mode, style):
    inside = members([1]) | {
        "MD5SUMS": b"none",
        "night/._2.avro": b"\0\5\26\7",
        "night/bad.avro": b"<html>",
        "night/empty.avro": b"",
        "inner.tar.gz": gzip.compress(b"x"),
        "nuit étoilée/2.avro": packet(2),
    }
    done = read(write_tar(tmp_path / "night.tar", inside, mode, format=style), code=3)
    assert done.candids == [1, 2]
    assert "night.tar: night/bad.avro: not an Avro container" in done.log
    assert "night.tar: night/empty.avro: it is empty" in done.log
    assert "night.tar: inner.tar.gz: an archive within an archive" in done.log
    assert "._2" not in done.log


def test_several_archives_are_read_at_once_and_a_repeat_counts_once(read, tmp_path):
    for i in range(5):
        write_tar(tmp_path / f"{i}.tar.gz", members(range(40 * i, 40 * i + 50)), "w:gz")
    (tmp_path / "loose.avro").write_bytes(packet(210))
    assert sorted(read(tmp_path, "--threads", 3).candids) == list(range(211))


def test_joined_archives_are_read_to_the_end(read, tmp_path):
    parts = [write_tar(tmp_path / "part", members([i]), "w:gz").read_bytes() for i in (1, 2)]
    (tmp_path / "joined.tar.gz").write_bytes(b"".join(parts))
    assert read(tmp_path / "joined.tar.gz").candids == [1, 2]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_archive_that_was_cut_off_gives_what_it_has(read, night, tmp_path, pack):
    whole = pack(night.read_bytes()[:2_000_000])
    (tmp_path / "cut.tar").write_bytes(whole[: len(whole) // 2])
    done = read(tmp_path / "cut.tar", code=3)
    assert len(done.rows) > 5 and done.rows == read(night).rows[: len(done.rows)]
    assert "cut.tar: " in done.log and "cannot be read beyond byte" in done.log


@pytest.mark.parametrize("style", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_damaged_header_costs_only_its_member(read, tmp_path, style):
    path = write_tar(tmp_path / "a.tar", members(range(1, 7)), "w", format=style)
    with tarfile.open(path) as archive:
        damaged = [member.offset for member in archive][2::3]
    data = bytearray(path.read_bytes())
    for offset in damaged:
        data[offset] ^= 1
    path.write_bytes(data)
    done = read(path, code=3)
    assert done.candids == [1, 2, 4, 5]
    assert all(f"a.tar: a damaged header at byte {at} " in done.log for at in damaged)


def test_an_archive_that_fails_its_checksum_is_reported(read, tmp_path):
    data = bytearray(write_tar(tmp_path / "a.tar.gz", members([1]), "w:gz").read_bytes())
    data[-8] ^= 1
    (tmp_path / "a.tar.gz").write_bytes(data)
    assert "a.tar.gz: cannot be read" in read(tmp_path, code=3).log


def test_an_archive_can_come_through_a_pipe(read, night):
    with subprocess.Popen(["cat", night], stdout=subprocess.PIPE) as cat:
        assert read("-", stdin=cat.stdout).rows == read(night).rows


def test_what_cannot_be_opened_is_named_and_the_run_goes_on(read, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("named, so it is tried")
    (tmp_path / "in/a.avro").symlink_to("gone")
    (tmp_path / "in/b.avro").write_bytes(packet(1))
    with zipfile.ZipFile(tmp_path / "in/c.zip", "w") as archive:
        archive.writestr("2.avro", packet(2))
    done = read("missing", "empty", "notes.txt", "in", code=3, cwd=tmp_path)
    assert done.candids == [1]
    for line in (
        "missing: No such file",
        "empty: the folder holds no Avro files",
        "notes.txt: not an Avro container",
        "in/a.avro: No such file",
        "in/c.zip: not a tar archive",
    ):
        assert line in done.log


def test_a_run_with_nothing_to_read_fails_before_it_writes(starling, tmp_path):
    done = starling("enrich", "missing.tar", "--no-classify", code=1, cwd=tmp_path)
    assert "missing.tar: No such file" in done.stderr and not list(tmp_path.iterdir())


def test_a_file_over_the_limit_is_refused_unread(read, tmp_path):
    with open(tmp_path / "huge.avro", "wb") as sparse:
        sparse.write(packet(1))
        sparse.truncate(2 << 30)
    assert "huge.avro: larger than the limit of 1024 MiB" in read(tmp_path, code=3).log
