"""Whatever writes a file meets a fault with a clear error, and leaves what was there whole.

`enrich -o` has tests of its own, with the result formats.
"""

import contextlib
import fcntl
import os
import shutil
import signal
import sqlite3
import subprocess
import tarfile
import termios
import time
from pathlib import Path

import long_inputs
import pytest
from hardships import obey_permissions, room_for
from locations import PROGRAM
from packets import write_tar
from waiting import wait_for

QUICK = "--no-classify --no-fit --device cpu"
# What each writes within the working folder, and how.
WRITERS = {
    "fits.csv": "fit {inputs}/curves.csv --device cpu -o fits.csv",
    "fits.jsonl": "fit {inputs}/curves.csv --device cpu -o fits.jsonl",
    "fits.sqlite": "fit {inputs}/curves.csv --device cpu -o fits.sqlite",
    "SN0.svg": "fit {inputs}/curves.csv --device cpu -o - --plot .",
    "page.html": "report {inputs}/night.sqlite -o page.html",
    "night.tar": "simulate --alerts 2 -o night.tar",
    "history.db": f"enrich {{inputs}}/a.avro {QUICK} -o - --history history.db",
    "trace.csv": f"enrich {{inputs}}/a.avro {QUICK} -o - --trace trace.csv",
    "acai_h.d1_dnn_20201130.onnx": "models generate .",
}
every_writer = pytest.mark.parametrize("name", WRITERS)


@pytest.fixture(scope="module")
def inputs(starling, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "curves.csv").write_text(long_inputs.table(20))
    (folder / "a.avro").write_bytes(long_inputs.night(20, alerts=2))
    starling("enrich", "a.avro", *QUICK.split(), "-o", "night.sqlite", cwd=folder)
    return folder


@pytest.fixture
def run(starling, inputs, tmp_path):
    def in_folder(command, **options):
        words = [word.format(inputs=inputs) for word in command.split()]
        return starling(*words, cwd=tmp_path, **options)

    return in_folder


def database_header(path):
    start = path.read_bytes()[:100]
    return start if start.startswith(b"SQLite") else b""


def contents(folder):
    """SQLite's companions of a database may stay, and its header counts each opening."""
    paths = [path for path in folder.iterdir() if not path.name.endswith(("-wal", "-shm"))]
    return {path.name: path.read_bytes().removeprefix(database_header(path)) for path in paths}


@every_writer
def test_a_full_disk_and_a_read_only_folder(run, tmp_path, name):
    run(WRITERS[name])
    before = contents(tmp_path)
    assert before[name]
    tmp_path.chmod(0o555)
    said = run(WRITERS[name], code=1, preexec_fn=obey_permissions).stderr
    tmp_path.chmod(0o755)
    assert name in said and ("Permission denied" in said or "read-only" in said)
    assert contents(tmp_path) == before

    assert f"{name}: File too large" in run(WRITERS[name], code=1, preexec_fn=room_for(64)).stderr
    if name in ("fits.csv", "fits.jsonl"):
        assert (tmp_path / name).read_bytes() == before[name]
        assert "fitted 1 of 1" in run(WRITERS[name] + " --resume").stderr
    assert contents(tmp_path) == before


@every_writer
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_strangers_file_is_spared_under_any_name(run, tmp_path, name, link):
    (tmp_path / "thesis").write_text("Chapter 1\n")
    link(tmp_path / "thesis", tmp_path / name)
    done = run(WRITERS[name], code=None)
    assert done.returncode in (1, 2) and name in done.stderr
    assert contents(tmp_path) == dict.fromkeys(["thesis", name], b"Chapter 1\n")


@pytest.mark.parametrize(
    "command",
    [
        "report night.sqlite -o ./night.sqlite",
        "report night.sqlite -o -",
        "fit history.db -o ./history.db",
        f"enrich a.avro {QUICK} -o - --trace ./a.avro",
        f"enrich a.avro {QUICK} -o - --history ./a.avro",
        f"enrich a.avro {QUICK} -o - --history night.sqlite",
        f"enrich a.avro {QUICK} -o ./history.db --history history.db",
    ],
)
def test_an_output_in_the_wrong_place_changes_nothing(run, inputs, tmp_path, command):
    (tmp_path / "a.avro").write_bytes((inputs / "a.avro").read_bytes())
    run(f"enrich a.avro {QUICK} -o night.sqlite --history history.db")
    before = contents(tmp_path)
    assert run(command, code=None).returncode in (1, 2)
    assert contents(tmp_path) == before


def unread_bytes(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), "little")


def test_a_history_is_read_from_a_read_only_folder(run, tmp_path):
    run(WRITERS["history.db"])
    before = contents(tmp_path)
    tmp_path.chmod(0o555)
    fitted = run("fit history.db --device cpu -o -", preexec_fn=obey_permissions)
    run(f"explain 1 {{inputs}}/a.avro {QUICK} --history history.db", preexec_fn=obey_permissions)
    tmp_path.chmod(0o755)
    assert "(40 points)" in fitted.stderr and contents(tmp_path) == before


def test_a_history_that_changes_where_it_cannot_be_locked_is_not_trusted(run, inputs, tmp_path):
    run(WRITERS["history.db"])
    tmp_path.chmod(0o555)
    command = [PROGRAM, "explain", "1", "-", *QUICK.split(), "--history", tmp_path / "history.db"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=obey_permissions, **pipes) as process:
        process.stdin.write(tarfile.TarInfo("padding").tobuf())
        process.stdin.flush()
        wait_for(lambda: unread_bytes(process.stdin) == 0, "the first read")
        os.utime(tmp_path / "history.db", (1, 1))
        rest = write_tar(inputs / "a.tar", {"a.avro": (inputs / "a.avro").read_bytes()})
        said = process.communicate(rest.read_bytes())[1]
    tmp_path.chmod(0o755)
    assert process.returncode == 1 and b"was changed while it was read" in said


def test_the_trace_does_not_replace_the_results(run):
    said = run(f"enrich {{inputs}}/a.avro {QUICK} -o a.csv --trace ./a.csv", code=2).stderr
    assert "--trace needs a file of its own" in said


def test_a_replaced_file_keeps_its_link_and_mode_and_a_protected_one_stays(run, tmp_path):
    page, link = tmp_path / "served.html", tmp_path / "page.html"
    page.touch(0o640)
    link.symlink_to(page)
    run(WRITERS["page.html"])
    assert link.is_symlink() and page.stat().st_size and page.stat().st_mode & 0o777 == 0o640
    page.chmod(0o440)
    said = run(WRITERS["page.html"], code=1, preexec_fn=obey_permissions).stderr
    assert "page.html: Permission denied" in said


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_run_that_fails_elsewhere_keeps_the_earlier_results_and_trace(run, tmp_path, name):
    command = f"enrich {{inputs}}/a.avro {QUICK} -o {name} --trace trace.csv --history history.db"
    run(command)
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db")) as history, history:
        history.execute("DELETE FROM objects")
        history.execute(
            "CREATE TRIGGER t BEFORE INSERT ON objects BEGIN SELECT raise(FAIL, 'no'); END"
        )
    before = contents(tmp_path)
    assert "history.db: no" in run(command, code=1).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["fits.csv", "fits.jsonl", "fits.sqlite"])
def test_a_table_with_no_readable_row_keeps_the_earlier_fits(run, tmp_path, name):
    run(WRITERS[name])
    (tmp_path / "bad.txt").write_text("object_id,mjd,band,mag,mag_err\nSN0,60000,g,19,0\n")
    shutil.copy(tmp_path / name, tmp_path / "before")
    run(f"fit bad.txt --device cpu -o {name}", code=3)
    assert "fields are identical" in (said := run(f"compare before {name}").stdout)
    assert "All " in said and not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize("name", ["fits.csv", "fits.jsonl", "fits.sqlite"])
def test_resume_finishes_the_fits_and_their_plots(run, tmp_path, name):
    for count in (2, 3):
        (tmp_path / f"{count}.txt").write_text(long_inputs.table(20, objects=count))
    run(f"fit 2.txt --device cpu -o {name} --plot plots")
    (tmp_path / "plots" / "SN1.svg").unlink()
    said = run(f"fit 3.txt --device cpu -o {name} --plot plots --resume").stderr
    assert "fitted 2 of 3" in said and "already done: 1" in said
    assert len(list((tmp_path / "plots").iterdir())) == 3
    run(f"fit 3.txt --device cpu -o whole-{name}")
    if name.endswith("sqlite"):
        assert "3 objects in both" in run(f"compare {name} whole-{name}").stdout
    else:
        assert (tmp_path / name).read_text() == (tmp_path / f"whole-{name}").read_text()
        said = run(f"enrich {{inputs}}/a.avro {QUICK} -o {name} --resume", code=1).stderr
        assert "alerts cannot be added to it" in said


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_fit_keeps_the_earlier_fits_until_it_is_resumed(run, tmp_path, stop):
    run(WRITERS["fits.csv"])
    fits, draft = tmp_path / "fits.csv", tmp_path / "fits.csv.partial"
    before = fits.read_text()
    (tmp_path / "many.txt").write_text(long_inputs.table(8, objects=5000))
    (tmp_path / "few.txt").write_text(long_inputs.table(8, objects=2).replace("SN1", "last"))
    command = [PROGRAM, "fit", "many.txt", "--device", "cpu", "--threads", "1", "-o", fits]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            wait_for(lambda: draft.exists() and "\nSN127," in draft.read_text(), "a flushed row")
        finally:
            process.send_signal(stop)
    assert process.returncode in (130, -9) and fits.read_text() == before
    rows = draft.read_text().count("\n")
    run("fit few.txt --device cpu -o fits.csv --resume")
    assert rows < 5000 and fits.read_text().count("\n") == rows + 1 and not draft.exists()


def test_resume_finishes_a_run_whose_history_filled_the_disk(run, tmp_path):
    (tmp_path / "long.avro").write_bytes(long_inputs.night(200, alerts=20))
    command = f"enrich long.avro {QUICK} --history {{0}}.db -o {{0}}.csv --resume"
    said = run(command.format("cut"), code=1, preexec_fn=room_for(40_000)).stderr
    assert "cut.db: File too large" in said
    fits = []
    for name in ("cut", "whole"):
        run(command.format(name))
        fits.append(run(f"fit {name}.db --device cpu -o -").stdout)
    rows = [sorted((tmp_path / name).read_text().splitlines()) for name in ("cut.csv", "whole.csv")]
    assert rows[0] == rows[1] and len(rows[0]) == 21 and fits[0] == fits[1]


@pytest.mark.parametrize(
    "command",
    [
        "fit curves.csv --device cpu -o -",
        "explain 1 a.avro --no-classify --device cpu",
        "compare night.sqlite night.sqlite",
        "fields",
    ],
)
def test_a_closed_pipe(inputs, command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        done = subprocess.run(
            [PROGRAM, *command.split()], cwd=inputs, stdout=pipe, stderr=subprocess.PIPE, timeout=60
        )
    assert done.returncode == 1 and b"standard output: Broken pipe" in done.stderr


def bytes_written(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split("wchar:")[1].split()[0])


def has_nameless_files(folder):
    with contextlib.suppress(OSError):
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
        return True
    return False


def test_a_kill_in_mid_write_leaves_the_earlier_file_and_no_draft(run, tmp_path):
    run(WRITERS["night.tar"])
    before = contents(tmp_path)
    command = [PROGRAM, "simulate", "--alerts", "20000", "--threads", "1", "-o", "night.tar"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            while process.poll() is None and bytes_written(process) < 100_000:
                time.sleep(0.01)
        finally:
            process.kill()
    after = contents(tmp_path)
    assert process.returncode == -9 and after["night.tar"] == before["night.tar"]
    assert after == before or not has_nameless_files(tmp_path)
