"""What Rubin's alerts are given."""

import json
import tarfile

import fastavro
import pytest
from packets import FIRST_JD, container
from packets import alert as ztf_alert
from packets import point as ztf_point
from rubin_packets import (
    FIRST_ID,
    SCHEMA,
    alert,
    assert_booms_properties,
    jd_of,
    mag_of,
    point,
)


def test_real_packets_have_the_references_values(read, shared):
    folder = shared / "rubin" / "alerts"
    expected = [json.loads(line) for line in (folder / "expected.jsonl").open()]
    compared = 0
    for name in dict.fromkeys(row["file"] for row in expected):
        done = read(folder / name, "--boom", "2026-08", "--no-fit", schemas=folder / "schemas")
        for ours, theirs in zip(done.rows, (r for r in expected if r["file"] == name), strict=True):
            for key in ("file", "index", "n_points", "in_footprint", "babamul_topic"):
                theirs = {k: v for k, v in theirs.items() if k != key}
            theirs["properties"] |= {"star": None, "near_brightstar": None}
            assert_booms_properties(ours, theirs, (name,))
            compared += 1
    assert compared == 192


def test_a_negative_outlier_is_a_peak_only_for_augusts_boom(read, tmp_path):
    curve = [point(day, 4000.0 + 100 * day) for day in range(8)]
    path = tmp_path / "one.avro"
    path.write_bytes(container([alert(0, curve, forced=[point(3.5, -40000.0)])], SCHEMA))
    (now,), (pinned,) = read(path).rows, read(path, "--boom", "2026-08").rows
    assert now["properties"]["photstats"]["r"]["peak_mag"] == pytest.approx(mag_of(4700))
    assert pinned["properties"]["photstats"]["r"]["peak_mag"] == pytest.approx(mag_of(40000))
    assert now["summary"]["r"]["peak_mag"] == pytest.approx(mag_of(4700), abs=0.05)
    assert now["forecast"] is None or now["forecast"]["p_bright"] is None
    assert any(reason.startswith("outside_training") for reason in now["reasons"])


@pytest.mark.parametrize(("arcsec", "joined"), [(1.8, True), (2.2, False)])
def test_a_history_joins_the_surveys_within_two_arcseconds(read, tmp_path, arcsec, joined):
    day = jd_of(0) - FIRST_JD
    files = [
        container([ztf_alert(1, [ztf_point(day - 2, 19.5, 2)])]),
        container([alert(0, [point(0, 1e5)], dec=2 + arcsec / 3600)], SCHEMA),
        container([ztf_alert(2, [ztf_point(day + 1, 19.2, 2)])]),
    ]
    rows = []
    for content in files:
        (tmp_path / "one.avro").write_bytes(content)
        rows += read(tmp_path / "one.avro", "--no-classify", "--history", tmp_path / "h").rows
    names = [None, "ZTF99aaaaaaa", str(FIRST_ID + 1000)] if joined else [None] * 3
    assert [row["counterpart_id"] for row in rows] == names
    both = rows[2]["properties"]["multisurvey_photstats"]["r"]
    assert both["peak_mag"] == pytest.approx(mag_of(1e5) if joined else 19.2)
    assert rows[1]["age"] == pytest.approx(2 if joined else 0)


def test_a_simulated_night(starling, read, tmp_path):
    night, again = tmp_path / "night.tar", tmp_path / "again.tar"
    flags = ["simulate", "--survey", "rubin", "--alerts", 300]
    starling(*flags, "-o", night, "--schemas", tmp_path / "own")
    starling(*flags, "-o", again, "--threads", 1)
    assert night.read_bytes() == again.read_bytes()
    (schema,) = (json.loads(path.read_text()) for path in (tmp_path / "own").iterdir())
    rows = read(night, "--report", tmp_path / "page.html").rows
    with tarfile.open(night) as archive:
        for member, row in zip(archive, rows, strict=True):
            stream = archive.extractfile(member)
            stream.read(5)
            record = fastavro.schemaless_reader(stream, schema)
            assert row["candid"] == record["diaSource"]["diaSourceId"] and not stream.read()
            assert row["flux_njy"] == record["diaSource"]["psfFlux"]
            count = len(record["prvDiaSources"] or []) + 1
            assert row["properties"]["detection_history"]["n_det"] == count
    assert any(row["villar_fit"]["reduced_chi2"] for row in rows)
    assert any(row["properties"]["rock"] for row in rows)
    explained = starling("explain", rows[0]["candid"], night, "--device", "cpu").stdout
    assert rows[0]["object_id"] in explained
