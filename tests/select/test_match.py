"""Cross-matching with a catalogue, against astropy."""

import json

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table
from packets import alert, container, point

RADIUS = 30  # arcsec
QUICK = ("--no-classify", "--no-fit", "--device", "cpu")


def scattered(random, count):
    """Crowds at both poles, across 0 h and at one ordinary place."""
    centres = SkyCoord([0, 0, 0, 200], [90, -90, 10, -0.01], unit="deg")[
        random.integers(4, size=count)
    ]
    angle, distance = random.uniform(0, 2 * np.pi, count), random.uniform(0, 0.002, count)
    return centres.directional_offset_by(angle, distance)


@pytest.fixture(scope="module")
def sky(starling, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("sky"), np.random.default_rng(1)
    alerts, sources = scattered(random, 300), scattered(random, 600)
    records = [
        alert(i + 1, [point(0, 19, ra=place.ra.deg, dec=place.dec.deg)], f"ZTF99o{i}")
        for i, place in enumerate(alerts)
    ]
    (folder / "alerts.avro").write_bytes(container(records))
    starling("enrich", folder / "alerts.avro", *QUICK, "-o", folder / "results.csv")
    return folder, alerts, sources


@pytest.mark.parametrize("form", ["csv", "sexagesimal.csv", "fits", "ecsv", "vot", "parquet"])
def test_the_nearest_row_is_astropys(starling, sky, form):
    folder, alerts, sources = sky
    table = Table({"id": 2**60 + np.arange(600), "RA": sources.ra.deg, "Dec": sources.dec.deg})
    if "sexagesimal" in form:
        table["RA"] = sources.ra.to_string("hour", sep=":", precision=6)
        table["Dec"] = sources.dec.to_string(sep=":", precision=5, alwayssign=True)
    path = folder / f"catalogue.{form}"
    if form == "parquet":
        table.to_pandas().to_parquet(path)
    else:
        table.write(path, format="votable" if form == "vot" else None)
    match = ["--match", f"cat={path}:{RADIUS}", "-o", "-"]
    later = starling("select", folder / "results.csv", *match).stdout.splitlines()
    during = starling("enrich", folder / "alerts.avro", *QUICK, *match).stdout.splitlines()

    gaps = alerts[:, None].separation(sources[None, :]).arcsec
    assert 50 < (gaps.min(axis=1) < RADIUS).sum() < 290
    for lines in (later, during):
        for row, gap in zip(map(json.loads, lines), gaps, strict=True):
            if gap.min() < RADIUS:
                assert row["cat_id"] == 2**60 + gap.argmin()
                assert row["cat_sep"] == pytest.approx(gap.min(), abs=1e-3)
            else:
                assert row["cat_sep"] is row["cat_id"] is None


def test_tns_file_and_its_bad_rows(starling, sky, tmp_path):
    folder, alerts, _ = sky
    ra, dec = alerts[7].ra.deg, alerts[7].dec.deg
    lines = ["2026-03-01 00:00:00 - 23:59:59", '"objid","name","ra","declination","type"']
    lines += [f'"1","2026abc","{ra}","{dec}","SN Ia; --"', '"2","2026abd","10","95",""']
    (tmp_path / "tns.csv").write_text("\n".join(lines))
    cut = ["--match", f"tns={tmp_path}/tns.csv", "--where", "tns_type LIKE 'SN%'", "-o", "-"]
    done = starling("select", folder / "results.csv", *cut, code=3)
    (row,) = map(json.loads, done.stdout.splitlines())
    assert (row["candid"], row["tns_name"], row["tns_type"]) == (8, "2026abc", "SN Ia; --")
    assert "95" in done.stderr
