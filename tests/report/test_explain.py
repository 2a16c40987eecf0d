"""`starling explain` tells what `enrich` did."""

import json
import re
import shutil
import tarfile

import fastavro
import pytest
from packets import alert, container, point


@pytest.fixture(scope="module")
def star(night):
    """The schema, and the packet of a variable star with a long history."""
    with tarfile.open(night) as archive:
        for entry in archive:
            reader = fastavro.reader(archive.extractfile(entry))
            packet = next(reader)
            if packet["candidate"]["ndethist"] > 100 and len(packet["prv_candidates"]) > 20:
                return reader.writer_schema, packet
    raise AssertionError("the night has no variable star")


def save(path, schema, packet):
    with path.open("wb") as file:
        fastavro.writer(file, schema, [packet])
    return path


def test_it_agrees_with_enrich(starling, enrich, star, night, generated_models, tmp_path):
    schema, packet = star
    (row,) = enrich(save(tmp_path / "a.avro", schema, packet), "--models", generated_models)
    text = starling(
        "explain", row["candid"], night, "--models", generated_models, "--device", "cpu"
    ).stdout
    kept, total = map(int, re.search(r"Points: (\d+) of (\d+) kept", text).groups())
    assert total == 1 + len(packet["prv_candidates"]) + len(packet["fp_hists"])
    assert len(re.findall(" dropped: ", text)) == total - kept > 0
    for model, score in row["classifications"].items():
        assert re.search(rf"{model} +{score:.6f} .*the scores mean nothing", text)
    assert len(re.findall(rf"ndethist +{packet['candidate']['ndethist']}\s", text)) == 2
    assert re.search(r"star +true: sgscore1 > 0.76", text)
    assert re.search(r"rock +false", text)
    assert f"{row['villar_fit']['tau_fall_ZTF_r']:.2f} +/-" in text


def test_it_says_what_is_missing_and_prints_no_control_codes(
    starling, star, generated_models, tmp_path
):
    schema, packet = star
    changes = {"objectId": "ZTF\x1b[2J", "cutoutScience": None, "fp_hists": None}
    changes |= {"prv_candidates": None, "candidate": packet["candidate"] | {"drb": None}}
    path = save(tmp_path / "a.avro", schema, packet | changes)
    text = starling("explain", packet["candid"], path, "--models", generated_models).stdout
    assert text.startswith("ZTF?[2J, candid")
    for pattern in ("science +missing", "missing_feature: .*drb", "acai_h +none", "too_few_points"):
        assert re.search(pattern, text)


def test_a_model_file_name_stays_text(starling, star, generated_models, tmp_path):
    schema, packet = star
    own = shutil.copy(generated_models / "btsbot-v1.0.1.onnx", tmp_path / "own\x1b[2J.onnx")
    flags = ["--models", generated_models, "--model", f"own={own}", "--device", "cpu"]
    done = starling("explain", packet["candid"], save(tmp_path / "a.avro", schema, packet), *flags)
    assert " own?[2J.onnx (" in done.stdout


def test_a_wrong_candid_is_named(starling, night):
    done = starling("explain", 12, night, "--no-classify", code=1)
    assert "none of the 120 alerts read has candid 12" in done.stderr
    assert "is not a candid" in starling("explain", "2.69e18", night, code=2).stderr


def test_a_history_adds_earlier_points_here_and_in_the_report(starling, enrich, tmp_path):
    def run(*arguments, **options):
        return starling(*arguments, cwd=tmp_path, **options)

    for days in (0, 200):
        run("simulate", "--alerts", 12, "--night", days, "-o", f"{days}.tar")
        flags = ["--no-classify", "--history", "h.sqlite"]
        rows = enrich(f"{days}.tar", *flags, cwd=tmp_path)
    before = (tmp_path / "h.sqlite").read_bytes()
    row = max(rows, key=lambda row: row["properties"]["detection_history"]["n_det"])
    assert (
        f"{row['villar_fit']['cost']:.3f}"
        in run("explain", row["candid"], "200.tar", *flags).stdout
    )
    (tmp_path / "r.jsonl").write_text(json.dumps(row) + "\n")
    for more, drawn in (([], False), (flags[1:], True)):
        run("report", "r.jsonl", "200.tar", *more)
        assert bool(re.search(r"\d+ earlier", (tmp_path / "starling.html").read_text())) == drawn
    assert (tmp_path / "h.sqlite").read_bytes() == before
    assert "not a history" in run("report", "r.jsonl", "200.tar", "--history", "no", code=2).stderr


def test_a_name_gives_the_newest_alert_and_results_stand_for_their_run(
    starling, generated_models, tmp_path
):
    def run(*arguments, **options):
        return starling(*arguments, cwd=tmp_path, **options)

    mags = [20, 19.5, 19, 18.6, 18.4, 18.3, 18.4, 18.6]
    points = [point(2 * day, mag, fid=1 + day % 2) for day, mag in enumerate(mags)]
    (tmp_path / "1.avro").write_bytes(container([alert(5, points[:6])]))
    (tmp_path / "2.avro").write_bytes(container([alert(4, points[5:]), alert(6, points[4:7])]))
    flags = ["--models", generated_models, "--device", "cpu", "--objective", "boom"]
    flags += ["--history", "h.sqlite"]
    run("enrich", "1.avro", "2.avro", *flags, "-o", "r.sqlite")
    text = run("explain", "ztf99aaaaaaa", "1.avro", "2.avro", *flags).stdout
    assert text.startswith("ZTF99aaaaaaa, candid 4\n")
    assert "Points: 8 of 8 kept" in text and "(boom objective)" in text
    for which in ("ZTF99aaaaaaa", 4):
        assert run("explain", which, "r.sqlite", "--device", "cpu").stdout == text

    assert "is of the object ZTF99b" in run("explain", "ZTF99b", "r.sqlite", code=1).stderr
    for name in ("1.avro", "2.avro"):
        (tmp_path / name).rename(tmp_path / f"moved{name}")
    assert "name the alerts after it" in run("explain", 4, "r.sqlite", code=1).stderr
    assert run("explain", 4, "r.sqlite", "moved2.avro", "--device", "cpu").stdout == text


def test_help_for_a_command(starling):
    assert starling("help", "explain").stdout == starling("explain", "--help").stdout
    assert "did you mean 'explain'?" in starling("help", "explian", code=2).stderr
