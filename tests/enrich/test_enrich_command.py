"""`enrich` as a person runs it, on simulated alerts and untrained networks."""

import contextlib
import csv
import json
import os
import pty
import random
import re
import signal
import sqlite3
import subprocess
import tarfile

import pytest
from locations import PROGRAM
from waiting import wait_for

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
PROPERTIES_ONLY = ("--no-classify", "--no-fit", "--device", "cpu")


def stored_candids(path):
    with sqlite3.connect(path) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return [candid for (candid,) in database.execute("SELECT candid FROM alerts")]


@pytest.fixture(scope="module")
def full_run(starling, night, generated_models):
    return starling("enrich", night, "--models", generated_models, "--device", "cpu", "-o", "-")


def test_every_alert_gets_scores_and_the_summary_counts_them(full_run):
    rows = [json.loads(line) for line in full_run.stdout.splitlines()]
    assert len({row["candid"] for row in rows}) == 120
    assert all(0 <= score <= 1 for row in rows for score in row["classifications"].values())
    fitted = sum(row["villar_fit"]["cost"] is not None for row in rows)
    assert 0 < fitted < 120
    summary = " ".join(full_run.stderr.split())
    for words in ("enriched 120 alerts", "alerts/s", f"{fitted} with a Villar fit"):
        assert words in summary
    unfitted = re.findall(r"(\d+) (?:too_few_points|no_detection)", summary)
    assert sum(map(int, unfitted)) == 120 - fitted
    assert "the scores mean nothing" in summary
    assert all("mean nothing" in row["warning"] for row in rows)


def test_results_do_not_depend_on_threads_batches_or_pacing(
    starling, full_run, night, generated_models
):
    options = ("--threads", 3, "--batch-size", 1, "--no-pacer", "--device", "cpu", "-o", "-")
    environment = os.environ | {"STARLING_MODELS": str(generated_models)}
    assert starling("enrich", night, *options, env=environment).stdout == full_run.stdout


def test_results_do_not_depend_on_the_order_of_alerts(
    enrich, full_run, night, generated_models, tmp_path
):
    rows = [json.loads(line) for line in full_run.stdout.splitlines()]
    rows = random.Random(1).sample(rows, 24)
    with tarfile.open(night) as whole, tarfile.open(tmp_path / "some.tar", "w") as some:
        for row in rows:
            member = whole.getmember(f"{row['candid']}.avro")
            some.addfile(member, whole.extractfile(member))
    assert enrich(tmp_path / "some.tar", "--models", generated_models) == rows


def test_what_is_switched_off_is_null_and_says_so(enrich, night):
    for row in enrich(night, "--no-classify", "--no-fit", "--no-forecast"):
        assert set(row["forecast"].values()) == {None}
        assert set(row["classifications"].values()) == {None}
        assert set(row["villar_fit"].values()) == {None}
        assert [reason.split(":")[0] for reason in row["reasons"]] == ["not_asked"] * 3


def test_a_repeated_candid_is_enriched_once(enrich, night):
    assert len(enrich(night, night, "--no-classify", "--no-fit")) == 120


def test_the_default_output_is_sqlite(starling, night, tmp_path):
    starling("enrich", night, *PROPERTIES_ONLY, cwd=tmp_path)
    assert len(stored_candids(tmp_path / "starling.sqlite")) == 120


def test_a_missing_gpu_is_an_error_before_any_work(starling, night, tmp_path):
    output = tmp_path / "night.sqlite"
    options = ("--device", "cuda", "-o", output)
    done = starling("enrich", night, *options, env=os.environ | NO_GPU, code=1)
    assert "cannot use device cuda: " in done.stderr
    assert not output.exists()


def test_auto_names_its_device_in_one_line(starling, night):
    options = ("--no-classify", "--no-fit", "-o", "-")
    done = starling("enrich", night, *options, env=os.environ | NO_GPU)
    (line,) = (line for line in done.stderr.splitlines() if "device:" in line)
    assert "cpu" in line and "no GPU can be used" in line


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((), "name the alerts"),
        (("--thread", "2"), "did you mean --threads?"),
        (("-models", "x"), "did you mean --models?"),
        (("--threads", "two"), "whole number from 1"),
        (("--objective=chi2",), "takes likelihood|boom"),
        (("--no-fit=yes",), "takes no value"),
        (("--models", "--no-fit"), "needs a value"),
        (("--device", "gpu"), "auto, cpu, cuda"),
        (("--device", "cuda:0,"), "auto, cpu, cuda"),
    ],
)
def test_usage_errors_exit_with_2(starling, night, arguments, complaint):
    inputs = [night] if arguments else []
    assert complaint in starling("enrich", *inputs, *arguments, "-o", "-", code=2).stderr


def has_rows(path):
    with (
        contextlib.suppress(sqlite3.OperationalError),
        sqlite3.connect(f"file:{path}?mode=ro", uri=True) as database,
    ):
        return database.execute("SELECT count(*) FROM alerts").fetchone()[0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_valid_output_that_resume_completes(starling, night, tmp_path, stop):
    output = tmp_path / "night.sqlite"
    packets = night.read_bytes()
    command = [PROGRAM, "enrich", "-", *PROPERTIES_ONLY, "-o", output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdin.write(packets[: len(packets) // 2])
        run.stdin.flush()
        wait_for(lambda: has_rows(output), "a row", 60, pause=0.005)
        run.send_signal(stop)
        run.wait(20)
    assert run.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    kept = len(stored_candids(output))
    assert 0 < kept < 120

    done = starling("enrich", night, *PROPERTIES_ONLY, "--resume", "-o", output)
    assert f"enriched {120 - kept} alerts" in done.stderr
    assert len(set(stored_candids(output))) == len(stored_candids(output)) == 120


def test_a_long_run_shows_a_progress_bar_on_a_terminal(night):
    terminal, its_end = pty.openpty()
    command = [PROGRAM, "enrich", night, *PROPERTIES_ONLY, "-o", "-"]
    # Nothing reads the results at first, so the run lasts until the bar has been seen.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end) as run:
        os.close(its_end)
        shown = b""
        while b"a second" not in shown:
            shown += os.read(terminal, 4096)
        assert len(run.stdout.readlines()) == 120
    os.close(terminal)
    assert b"[#" in shown and b"%" in shown


def test_the_trace_has_the_interval_and_its_terms(starling, night, tmp_path):
    trace = tmp_path / "trace.csv"
    options = ("--no-classify", "--device", "cpu", "--batch-size", 2, "--trace", trace)
    starling("enrich", night, *options, "-o", "-")
    table = csv.DictReader(trace.read_text().splitlines())
    rows = [{key: float(value) for key, value in row.items()} for row in table]
    assert len(rows) >= 60 and rows[0]["bootstrapping"]
    for row in rows:
        terms = row["feed_forward_ms"] + row["proportional_ms"] + row["integral_ms"]
        assert row["interval_ms"] == pytest.approx(0 if row["bootstrapping"] else terms, abs=3e-3)

    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    done = starling("enrich", night, *PROPERTIES_ONLY, "--trace", notes, "-o", "-", code=None)
    assert done.returncode in (1, 2) and notes.read_text() == "mine"


def test_bench_reports_each_stage_and_cleans_up(starling, night, tmp_path):
    options = ("--no-classify", "--device", "cpu", "--seconds", 0.05)
    text = starling("bench", night, *options, env=os.environ | {"TMPDIR": str(tmp_path)}).stdout
    for label in ("read", "decode", "score and fit", "write SQLite", "paced", "unpaced"):
        (line,) = (line for line in text.splitlines() if line.startswith(label))
        assert float(line.removeprefix(label).split()[0]) > 0
    assert "Bottleneck:" in text and "Peak memory:" in text
    assert not list(tmp_path.iterdir())


def test_two_logical_gpus_give_what_one_gives(gpu, enrich, night, generated_models):
    options = (night, "--models", generated_models)
    one = enrich(*options, device="cuda")
    assert enrich(*options, "--batch-size", 7, device="cuda:0,0") == one
    for on_gpu, on_cpu in zip(one, enrich(*options), strict=True):
        for name, score in on_cpu["classifications"].items():
            limit = 1e-3 if name == "btsbot" else 1e-4
            assert abs(on_gpu["classifications"][name] - score) <= limit
        assert on_gpu["properties"] == on_cpu["properties"]


def test_too_little_gpu_memory_is_refused_at_start(gpu, starling, night, generated_models):
    options = ("--models", generated_models, "--device", "cuda", "--gpu-margin", 1 << 23)
    done = starling("enrich", night, *options, "-o", "-", code=1)
    assert "free" in done.stderr and not done.stdout


def test_a_gpu_that_cannot_load_the_kernels_is_passed_over(gpu, starling, night):
    """These variables leave the driver no code to run, as one too old for the card's PTX has."""
    environment = os.environ | {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    environment["CUDA_CACHE_DISABLE"] = "1"
    arguments = ("enrich", night, "--no-classify", "-o", "-")
    assert "no GPU can be used" in starling(*arguments, env=environment).stderr
    done = starling(*arguments, "--device", "cuda", env=environment, code=1)
    assert "cannot start CUDA" in done.stderr and not done.stdout
