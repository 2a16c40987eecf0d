"""The simulated night, as other programs read it."""

import gzip
import io
import math
import tarfile

import fastavro
import numpy as np
import pytest
from astropy.io import fits


def packets(path):
    with tarfile.open(path) as archive:
        return [next(fastavro.reader(archive.extractfile(entry))) for entry in archive]


@pytest.fixture(scope="module")
def alerts(night):
    return packets(night)


def test_alerts_are_distinct_and_say_that_they_are_simulated(alerts):
    assert len({alert["candid"] for alert in alerts}) == len(alerts) == 120
    assert 90 <= len({alert["objectId"] for alert in alerts}) < 120
    for alert in alerts:
        assert "simulate" in alert["publisher"]
        assert alert["candid"] == alert["candidate"]["candid"]
        assert None not in alert["candidate"].values()


def test_histories_hold_limits_detections_and_matching_forced_photometry(alerts):
    limits = detections = 0
    for alert in alerts:
        history = zip(alert["prv_candidates"] or [], alert["fp_hists"] or [], strict=True)
        for point, forced in history:
            assert 0 < alert["candidate"]["jd"] - point["jd"] <= 30
            if point["magpsf"] is None:
                limits += 1
            else:
                detections += 1
                mag = forced["magzpsci"] - 2.5 * math.log10(abs(forced["forcediffimflux"]))
                assert mag == pytest.approx(point["magpsf"], abs=1e-4)
    assert min(limits, detections) > 500


def test_stamps_are_valid_fits_and_a_few_lie_at_an_edge(alerts):
    shapes = []
    for alert in alerts:
        with fits.open(io.BytesIO(gzip.decompress(alert["cutoutDifference"]["stampData"]))) as file:
            file.verify("exception")
            pixels = file[0].data
            assert pixels[30:33, 30:33].max() > 2 * np.median(abs(pixels))
            shapes.append(pixels.shape)
    assert 0 < sum(shape != (63, 63) for shape in shapes) < 10


def test_the_bytes_depend_on_the_seed_and_not_on_threads_or_compression(starling, night, tmp_path):
    starling("simulate", "--alerts", 120, "--threads", 5, "-o", tmp_path / "same.tar.gz")
    assert gzip.decompress((tmp_path / "same.tar.gz").read_bytes()) == night.read_bytes()
    starling("simulate", "--alerts", 20, "--seed", 2, "-o", tmp_path / "other.tgz")
    other = {alert["objectId"] for alert in packets(tmp_path / "other.tgz")}
    assert other.isdisjoint(alert["objectId"] for alert in packets(night))


def test_a_later_night_remembers_the_first(starling, alerts, tmp_path):
    starling("simulate", "--alerts", 12, "--night", 9, "-o", tmp_path / "later.tar")
    pairs = zip(alerts, packets(tmp_path / "later.tar"), strict=False)
    seen_again = [
        (first, later) for first, later in pairs if first["objectId"] == later["objectId"]
    ]
    assert len(seen_again) >= 3
    for first, later in seen_again:
        assert first["candidate"]["jd"] in [point["jd"] for point in later["prv_candidates"]]


def test_the_schema_has_the_fields_and_types_of_a_real_one(shared, night):
    def shape(schema):
        if isinstance(schema, list):
            return [shape(branch) for branch in schema]
        if not isinstance(schema, dict):
            return schema
        if schema["type"] == "array":
            return {"items": shape(schema["items"])}
        return [(field["name"], shape(field["type"])) for field in schema["fields"]]

    real = next((shared / "alerts/ztf/pittgoogle-client").glob("*v4_02.avro"))
    with real.open("rb") as file, tarfile.open(night) as archive:
        ours = fastavro.reader(archive.extractfile(archive.next())).writer_schema
        assert shape(ours) == shape(fastavro.reader(file).writer_schema)


def test_only_its_own_archive_is_replaced(starling, tmp_path):
    ours, theirs = tmp_path / "ours.tar.gz", tmp_path / "theirs.tar"
    for count in (2, 3):
        starling("simulate", "--alerts", count, "-o", ours)
    assert len(packets(ours)) == 3
    with tarfile.open(theirs, "w") as archive:
        archive.add(ours, "night.tar.gz")
    before = theirs.read_bytes()
    assert "choose another name" in starling("simulate", "-o", theirs, code=2).stderr
    assert theirs.read_bytes() == before
    assert "must end in" in starling("simulate", "-o", tmp_path / "night.zip", code=2).stderr
    assert "No such file" in starling("simulate", "-o", tmp_path / "no/night.tar", code=1).stderr
    assert sorted(tmp_path.iterdir()) == [ours, theirs]
