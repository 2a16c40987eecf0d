"""What a scanner does on the page: save, reject, export, and see what is up tonight."""

import csv
import io
import re

import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import AltAz, EarthLocation, SkyCoord, get_body, get_sun
from astropy.time import Time
from astropy.utils import iers
from browser import ask
from pages import save


@pytest.fixture(scope="module")
def rows(enrich, night):
    rows = enrich(night, "--no-classify", "--no-fit")
    return list({row["object_id"]: row for row in rows}.values())


def test_verdicts_and_filters_outlast_a_reload_and_exports_stay_text(starling, rows, tmp_path):
    row = next(r for r in rows if not (r["properties"]["rock"] or r["properties"]["star"]))
    names = ['=cmd|"x",\n#y', "second", "third", "fourth"]
    places = [(359.9999999, -0.5), (10.0, 89.9), (20.0, 0.0), (15.25, -30.2501)]
    match = {"tns_sep": 0.5, "tns_name": "<b>2025a", "tns_type": "@Ia", "tns_objid": 2**62 + 1}
    made = [
        row
        | {"candid": 2**62 + i, "object_id": name, "ra": ra, "dec": dec}
        | (match if i == 0 else dict.fromkeys(match))
        for i, (name, (ra, dec)) in enumerate(zip(names, places, strict=True))
    ]
    page = tmp_path / "a.html"
    starling("report", save(made, tmp_path / "a.jsonl"), "-o", page)
    first = ask(
        page,
        """press("srsu"); all("tbody button[data-verdict=saved]")[3].click();
        const got = [all("tbody tr").map((row) => row.dataset.verdict), texts(".match")];
        set("match", "no type in tns"); got.push(names());
        set("match", "any"); set("verdict", "saved"); set("sort", "right ascension");
        return got""",
    )
    assert first == [["saved", "rejected", "", "saved"], ["tns at 0.5″: <b>2025a @Ia"], names[1:]]

    listed, tally, table, targets = ask(
        page,
        """return [names(), texts("#tally")[0],
                   downloaded("export-csv"), downloaded("export-targets")]""",
    )
    assert (listed, tally) == ([names[3], names[0]], "2 saved, 1 rejected")
    saved = list(csv.DictReader(io.StringIO(table)))
    assert [(int(s["candid"]), s["object_id"], float(s["dec"])) for s in saved] == [
        (2**62, "'" + names[0], -0.5),
        (2**62 + 3, "fourth", -30.2501),
    ]
    assert (saved[0]["tns_type"], int(saved[0]["tns_objid"])) == ("'@Ia", 2**62 + 1)
    assert [line.split(" # ")[0] for line in targets.splitlines()] == [
        "fourth          01 01 00.00 -30 15 00.4 2000.0",
        "_cmd__x____y    00 00 00.00 -00 30 00.0 2000.0",
    ]


@pytest.mark.parametrize(
    ("site", "latitude", "longitude", "date"),
    [
        ("Palomar", 33.356, -116.865, "2025-03-16"),
        ("31.27 S, 149.06 E", -31.27, 149.06, "2024-07-27"),
    ],
)
def test_hours_and_the_moon_are_astropys(starling, rows, tmp_path, site, latitude, longitude, date):
    draw = np.random.default_rng(1)
    sky = SkyCoord(
        draw.uniform(0, 360, 60), np.degrees(np.arcsin(draw.uniform(-1, 1, 60))), unit="deg"
    )
    made = [
        rows[0] | {"candid": i, "object_id": f"o{i}", "ra": place.ra.deg, "dec": place.dec.deg}
        for i, place in enumerate(sky)
    ]
    starling("report", save(made, tmp_path / "a.jsonl"), "--site", site, "-o", tmp_path / "a.html")
    table, shown, long_up = ask(
        tmp_path / "a.html",
        f"""set("rock", false); set("star", false); set("date", "{date}"); press("s".repeat(60));
        const got = [downloaded("export-csv"), texts(".tonight")[0]];
        set("hours", 3); return [...got, names()]""",
    )
    got = list(csv.DictReader(io.StringIO(table)))
    hours, moon = (
        np.array([float(row[key]) for row in got]) for key in ("hours_up", "moon_distance")
    )
    assert re.fullmatch(r"\d+\.\d h up, Moon \d+°", shown)
    assert 5 < len(long_up) == (hours >= 3).sum()

    place = EarthLocation.from_geodetic(longitude, latitude)
    midnight = Time(date) + (1 - longitude / 360) * u.day
    times = midnight + np.arange(-480, 480, 2) * u.min
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        frame = AltAz(obstime=times, location=place)
        dark = get_sun(times).transform_to(frame).alt.deg < -18
        airmass = sky[:, None].transform_to(frame).secz.value
        the_moon = get_body("moon", midnight, place)
        distances = the_moon.separation(sky, origin_mismatch="ignore").deg
    wanted = (dark & (airmass > 0) & (airmass < 2)).sum(axis=1) / 30
    assert np.abs(hours - wanted).max() < 5 / 60
    assert np.abs(moon - distances).max() < 1


@pytest.mark.parametrize("site", ["palomr", "95,10", "33,", "-33S,10", "nan,1", ""])
def test_a_wrong_site_is_refused_with_the_names(starling, site):
    assert "palomar" in starling("report", "none.jsonl", "--site", site, code=2).stderr
