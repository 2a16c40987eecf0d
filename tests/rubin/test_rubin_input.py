"""Rubin's alerts in each form that they come in, and what a fault costs."""

import copy
import gzip
import io
import json
import math
import subprocess

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hardships import capped
from locations import PROGRAM
from mock_kafka import MockKafka
from packets import container, packet, read_tar, write_tar
from rubin_packets import (
    FIRST_ID,
    SCHEMA,
    SCHEMA_ID,
    alert,
    bare,
    framed,
    jd_of,
    mag_of,
    point,
)
from waiting import wait_for

CURVE = [point(0, 2000.0, "g"), point(1, 3000.0, "u"), point(2, 4000.0, "y"), point(3, 5000.0)]
ALERTS = [alert(i, CURVE, forced=[point(-1, 50.0), point(1.5, 3500.0)]) for i in range(3)]


def write_framed(folder, records=ALERTS):
    folder.mkdir()
    for i, record in enumerate(records):
        (folder / f"{i:03}.avro").write_bytes(
            record if isinstance(record, bytes) else framed(record)
        )
    return folder


def test_every_form_gives_the_same_rows(read, tmp_path):
    rows = read(write_framed(tmp_path / "framed")).rows
    assert [row["candid"] for row in rows] == [FIRST_ID, FIRST_ID + 1, FIRST_ID + 2]
    first = rows[0]
    assert (first["survey"], first["object_id"]) == ("rubin", str(FIRST_ID + 1000))
    assert (first["jd"], first["mag"]) == pytest.approx((jd_of(3), mag_of(5000)), abs=2e-6)
    assert (first["reliability"], first["flux_njy"], first["snr"]) == (0.75, 5000, 25)
    assert first["properties"]["photstats"]["u"]["peak_mag"] == pytest.approx(mag_of(3000))
    assert first["properties"]["star"] is None and first["drb"] is None
    assert set(first["classifications"].values()) == {None}
    assert any(reason.startswith("other_survey") for reason in first["reasons"])

    zipped = {f"v2/{i}.avro.gz": gzip.compress(framed(one)) for i, one in enumerate(ALERTS)}
    write_tar(tmp_path / "archive.tar.gz", zipped, "w:gz")
    (tmp_path / "container").write_bytes(container(ALERTS, SCHEMA, codec="deflate"))
    later = copy.deepcopy(SCHEMA)
    later["fields"][0]["type"]["fields"].insert(0, {"name": "new", "type": "string", "default": ""})
    (tmp_path / "later.avro").write_bytes(container(ALERTS, later))
    pq.write_table(pa.Table.from_pylist(ALERTS), tmp_path / "transfer.parquet")
    for name in ("archive.tar.gz", "container", "later.avro", "transfer.parquet"):
        assert read(tmp_path / name).rows == rows, name

    with MockKafka() as kafka:
        kafka.produce("rubin", [framed(one) for one in ALERTS])
        kafka.produce("fink", [bare(one) for one in ALERTS], key=json.dumps(SCHEMA))
        for topic in ("rubin", "fink"):
            assert read(kafka.url(topic), "--group", "g", "--until-end").rows == rows, topic


def test_a_transfer_of_many_files(read, tmp_path):
    (tmp_path / "transfer").mkdir()
    for part in range(6):
        rows = pa.Table.from_pylist([alert(3 * part + i, CURVE) for i in range(3)])
        pq.write_table(rows, tmp_path / "transfer" / f"part-{part}.parquet")
    found = read(tmp_path / "transfer", "--threads", 4).rows
    assert sorted(row["candid"] for row in found) == list(range(FIRST_ID, FIRST_ID + 18))


def test_a_transfer_of_ztfs_alerts(read, night, generated_models, tmp_path):
    packets = read_tar(night)[:8]
    records = [next(fastavro.reader(io.BytesIO(one))) for one in packets]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "ztf.parquet")
    write_tar(tmp_path / "ztf.tar", {f"{i}.avro": one for i, one in enumerate(packets)})
    ours, wanted = (
        read(tmp_path / f"ztf.{end}", "--models", generated_models).rows
        for end in ("parquet", "tar")
    )
    assert ours == wanted and any(row["classifications"]["btsbot"] for row in ours)


def test_the_surveys_mix_in_one_archive(read, generated_models, tmp_path):
    members = {"a.avro": framed(ALERTS[0]), "b.avro": packet(7), "c.avro": framed(ALERTS[1])}
    archive = write_tar(tmp_path / "both.tar", members)
    rows = read(archive, "--models", generated_models).rows
    assert [row["survey"] for row in rows] == ["rubin", "ztf", "rubin"]
    assert "models fetch" in read(archive, code=1).log


def test_a_fault_costs_only_what_it_must(read, tmp_path):
    holed = [point(0, math.nan), point(1, 900.0, None), point(2, 2000.0), point(3, 5000.0)]
    records = [
        alert(0, holed, reliability=math.nan, apFlux=math.nan) | {"ssSource": {}},
        alert(1, psfFlux=math.nan),
        alert(2, diaObjectId=0),
        framed(alert(3))[:-9],
        framed(alert(4), 1235),
        framed(alert(5), 1235),
        alert(6, diaObjectId=0, ssObjectId=77) | {"ssSource": {"designation": "2025 AB"}},
    ]
    done = read(write_framed(tmp_path / "packets", records), code=3)
    first, asteroid = done.rows
    assert first["reliability"] is None and first["properties"]["detection_history"]["n_det"] == 2
    assert any("2" in reason and "point" in reason for reason in first["reasons"])
    assert not first["properties"]["rock"] and asteroid["properties"]["rock"]
    assert asteroid["object_id"] == "sso77"
    assert asteroid["properties"]["sso"]["designation"] == "2025 AB"
    for cause in ("psfFlux nan", "neither a diaObjectId", "003.avro", "--schemas"):
        assert cause in done.log
    assert done.log.count("schema 1235") == 1


def test_a_registry_is_asked_once_and_its_answer_is_kept(read, registry, tmp_path):
    registry.route = f"/base/subjects/alert-packet/versions/{SCHEMA_ID}"
    folder = write_framed(tmp_path / "packets")
    assert len(read(folder, schemas=registry.url).rows) == 3
    assert registry.asked == [f"/base/schemas/ids/{SCHEMA_ID}", registry.route]
    registry.answer = (500, b"")
    assert len(read(folder, schemas=registry.url).rows) == 3 and len(registry.asked) == 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [((503, b""), "HTTP 503"), ((200, b"<html>"), "no schema"), ((200, bytes(1 << 26)), "limit")],
    ids=["down", "no schema", "huge"],
)
def test_a_registry_that_fails_is_named_once(read, registry, tmp_path, answer, cause):
    registry.answer = answer
    folder = write_framed(tmp_path / "packets")
    done = read(folder, "--threads", 2, schemas=registry.url, code=None, preexec_fn=capped(512))
    assert not done.rows and done.log.count(cause) == 1 and "--schemas" in done.log


def test_from_kafka_an_outage_of_the_registry_loses_nothing(registry, tmp_path):
    registry.answer = (503, b"")
    with MockKafka() as kafka:
        kafka.produce("rubin", [framed(one) for one in ALERTS])
        flags = ["--schemas", registry.url, "--group", "g", "--until-end", "-o", "-"]
        command = [PROGRAM, "enrich", kafka.url("rubin"), "--device", "cpu", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            wait_for(lambda: len(registry.asked) >= 2, "a second attempt")
            assert kafka.committed("g", "rubin")[0] == 0
            registry.answer = None
            assert len(run.communicate(timeout=60)[0].splitlines()) == 3 and run.returncode == 0
        assert kafka.committed("g", "rubin")[0] == 3
