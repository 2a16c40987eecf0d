"""`starling explain` tells what `enrich` did."""

import json
import re
import shutil
import tarfile

import fastavro
import pytest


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
