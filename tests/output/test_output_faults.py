"""Faults give a clear error and leave earlier results whole."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess

import pytest
from hardships import obey_permissions, room_for
from locations import PROGRAM
from result_files import FORMATS, query, rows_of
from waiting import wait_for

QUICK = ("--no-classify", "--no-fit", "--device", "cpu")
every_format = pytest.mark.parametrize("extension", FORMATS)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("notes.sqlite", b"my thesis"),
        ("notes.sqlite", b"x"),
        ("notes.csv", b"candid,object_id,comment\n1,a,good\n"),
        ("notes.jsonl", b'{"candid":1,"comment":"good"}\n'),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_another_file_is_not_overwritten(write, tmp_path, name, contents, flags):
    (tmp_path / name).write_bytes(contents)
    assert "not a starling result file" in write(tmp_path / name, *flags, code=1).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [contents]


def test_another_database_is_not_changed(write, tmp_path):
    path = tmp_path / "mine.db"
    query(path, "CREATE TABLE alerts (candid)")
    before = path.read_bytes()
    assert "not a starling result file" in write(path, code=1).stderr
    assert path.read_bytes() == before


def test_an_input_is_not_overwritten_under_another_name(write, night, tmp_path):
    (tmp_path / "link.csv").symlink_to(night)
    assert "is an input" in write(tmp_path / "link.csv", code=2).stderr


def test_an_unknown_extension_is_refused(write, tmp_path):
    assert "one of .sqlite, " in write(tmp_path / "night.xlsx", code=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_name_is_not_taken_for_a_sqlite_uri(write, tmp_path):
    write("file:a?mode=memory.sqlite", cwd=tmp_path)
    assert len(rows_of(tmp_path / "file:a?mode=memory.sqlite")) == 120


@every_format
def test_running_out_of_room_keeps_earlier_results(write, first_release, extension):
    path = first_release / f"night.{extension}"
    before, room = rows_of(path), 40_000 if extension != "sqlite" else path.stat().st_size
    done = write(path, code=1, preexec_fn=room_for(room))
    assert f"{path}: File too large" in done.stderr
    after = {row["candid"]: row for row in rows_of(path)}
    if extension == "sqlite":  # what was flushed in time has replaced its earlier row
        flushed = {row["candid"] for row in query(path, "SELECT candid FROM alerts WHERE run = 2")}
        assert len(flushed) < 120
        before = [row for row in before if row["candid"] not in flushed]
        after = {candid: row for candid, row in after.items() if candid not in flushed}
    assert list(after.values()) == before
    write(path, "--resume")
    assert len(rows_of(path)) >= 120 and not list(first_release.glob("*.partial"))


def test_a_full_disk_is_named(write, tmp_path):
    (tmp_path / "full.jsonl").symlink_to("/dev/full")
    assert "No space left" in write(tmp_path / "full.jsonl", code=1).stderr


@every_format
def test_a_read_only_folder(starling, write, first_release, extension):
    path = first_release / f"night.{extension}"
    before = path.read_bytes()
    first_release.chmod(0o555)
    try:
        for target in (path, path.with_stem("new")):
            assert "Permission denied" in write(target, code=1, preexec_fn=obey_permissions).stderr
        starling("compare", path, path, preexec_fn=obey_permissions)
    finally:
        first_release.chmod(0o755)
    assert path.read_bytes() == before


def test_a_closed_pipe(night):
    reader, writer = os.pipe()
    os.close(reader)
    command = [PROGRAM, "enrich", night, *QUICK, "-o", "-"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(writer)
    assert done.returncode == 1 and "standard output: Broken pipe" in done.stderr


def test_a_locked_database(write, first_release):
    path = first_release / "night.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "locked by another program" in write(path, code=1).stderr
    assert len(rows_of(path)) == 16


def has_rows(path):
    with contextlib.suppress(sqlite3.OperationalError, ValueError, TypeError):
        return path.exists() and rows_of(path)


@every_format
def test_resume_finishes_a_killed_run(write, night, tmp_path, extension):
    path, whole = tmp_path / f"killed.{extension}", tmp_path / f"whole.{extension}"
    archive = night.read_bytes()
    command = [PROGRAM, "enrich", "-", *QUICK, "-o", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        try:
            run.stdin.write(archive[: len(archive) // 2])
            run.stdin.flush()
            wait_for(lambda: has_rows(path), "a flushed row", 60)
            if extension != "sqlite":
                assert "locked by another program" in write(path, code=1).stderr
        finally:
            run.kill()
    assert 0 < len(rows_of(path)) < 120
    if extension != "sqlite":
        os.truncate(path, path.stat().st_size - 20)  # as if the kill had come within a write
    write(path, "--resume")
    write(whole)
    assert rows_of(path) == rows_of(whole)


@pytest.mark.parametrize(("extension", "stop"), [("csv", signal.SIGINT), ("jsonl", signal.SIGKILL)])
def test_a_stopped_run_replaces_nothing_until_it_is_resumed(
    write, night, first_release, extension, stop
):
    path, whole = first_release / f"night.{extension}", first_release / f"whole.{extension}"
    draft = first_release / f"night.{extension}.partial"
    before, archive = path.read_bytes(), night.read_bytes()
    command = [PROGRAM, "enrich", "-", *QUICK, "-o", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        try:
            run.stdin.write(archive[: len(archive) // 2])
            run.stdin.flush()
            wait_for(lambda: draft.exists() and draft.read_bytes().count(b"\n") > 1, "a row", 60)
        finally:
            run.send_signal(stop)
        said = run.stderr.read().decode()
    assert path.read_bytes() == before
    if stop == signal.SIGINT:
        assert draft.name in said and 0 < len(rows_of(shutil.copy(draft, whole))) < 120
    assert "already done" in write(path, "--resume").stderr
    write(whole)
    assert path.read_bytes() == whole.read_bytes() and not draft.exists()


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_unreadable_input_replaces_nothing(write, first_release, tmp_path, extension):
    before = {path: path.read_bytes() for path in first_release.iterdir()}
    (tmp_path / "junk.avro").write_text("junk")
    said = write(first_release / f"night.{extension}", source=tmp_path / "junk.avro", code=3).stderr
    assert f"night.{extension} is as it was" in said and " into " not in said
    assert {path: path.read_bytes() for path in first_release.iterdir()} == before


def test_a_strangers_file_under_the_drafts_name_is_spared(write, first_release):
    mine = first_release / "night.csv.partial"
    mine.write_text("my thesis")
    said = write(first_release / "night.csv", code=1).stderr
    assert "partial is not a starling result file" in said and mine.read_text() == "my thesis"
