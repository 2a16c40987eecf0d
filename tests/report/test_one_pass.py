"""`starling enrich --report`: the page from the alerts as they pass."""

import gzip
import io
import signal
import subprocess

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from browser import ask
from locations import PROGRAM
from mock_kafka import MockKafka
from packets import container, maybe, read_tar, record_type
from pages import data
from waiting import wait_for

QUICK = ["--no-classify", "--device", "cpu"]


def test_from_a_pipe_it_is_the_page_that_report_makes(starling, night, tmp_path):
    flags = ["--top", 20, "--site", "keck"]
    with night.open("rb") as pipe:
        arguments = ["-", *QUICK, "-o", "a.sqlite", "--report", "a.html", *flags]
        starling("enrich", *arguments, stdin=pipe, cwd=tmp_path)
    starling("report", "a.sqlite", night, "-o", "b.html", *flags, cwd=tmp_path)
    one_pass, two = data(tmp_path / "a.html"), data(tmp_path / "b.html")
    assert all(all(candidate["pictures"]["stamps"]) for candidate in one_pass["candidates"])
    assert len(one_pass["candidates"]) == 20
    for key in ("alerts", "fitted", "sky", "reasons", "site"):
        assert one_pass[key] == two[key]
    for a, b in zip(one_pass["candidates"], two["candidates"], strict=True):
        assert a["pictures"] == b["pictures"]
        assert a["alert"].items() <= b["alert"].items()


def test_a_streams_page_is_kept_up_to_date(night, tmp_path):
    page, packets = tmp_path / "live.html", read_tar(night)
    with MockKafka() as kafka:
        kafka.command("topic alerts 1")
        kafka.produce("alerts", packets[:3])
        command = [PROGRAM, "enrich", kafka.url("alerts"), "--group", "g", *QUICK]
        with subprocess.Popen([*command, "-o", tmp_path / "a.jsonl", "--report", page]) as run:
            try:
                wait_for(lambda: page.exists() and data(page)["alerts"] == 3, "the first page")
                kafka.produce("alerts", packets[3:5])
                wait_for(lambda: data(page)["alerts"] == 5, "the second page")
            finally:
                run.send_signal(signal.SIGTERM)
    assert run.returncode == 0
    assert all(all(candidate["pictures"]["stamps"]) for candidate in data(page)["candidates"])


def test_an_unfinished_run_says_so_and_replaces_no_page(starling, night, tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes(gzip.compress(night.read_bytes()[:900_000], 1)[:-9000])
    flags = [*QUICK, "--no-fit", "-o", "-", "--report", "a.html"]
    starling("enrich", "cut.tar.gz", *flags, code=3, cwd=tmp_path)
    assert "alerts are missing" in data(tmp_path / "a.html")["note"]
    starling("enrich", night, *flags, cwd=tmp_path)
    assert (
        "stays as it was" in starling("enrich", "cut.tar.gz", *flags, code=3, cwd=tmp_path).stderr
    )
    assert data(tmp_path / "a.html")["alerts"] == 120


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--report", "mine.html"], 2, "choose another name"),
        (["--report", "a.csv"], 2, "a file of its own"),
        (["--report", "no/a.html"], 1, "no/a.html"),
        (["--site", "palomar"], 2, "need --report"),
    ],
)
def test_a_page_that_cannot_be_written_is_refused_first(
    starling, night, tmp_path, flags, code, words
):
    (tmp_path / "mine.html").write_text("mine")
    done = starling("enrich", night, *QUICK, "-o", "a.csv", *flags, code=code, cwd=tmp_path)
    assert words in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.html"]


def rubin_packet(candid, stamp):
    source = {"diaSourceId": candid, "diaObjectId": candid + 2, "midpointMjdTai": 61100.2}
    source |= {"band": "z", "ra": 150.0, "dec": -20.0, "psfFlux": 9e3, "psfFluxErr": 300.0}
    kinds = {int: "long", float: "double", str: "string"}
    schema = record_type(
        "lsst.alert",
        diaSourceId="long",
        diaSource=record_type("diaSource", **{k: kinds[type(v)] for k, v in source.items()}),
        cutoutScience=maybe("bytes"),
    )
    return container([{"diaSourceId": candid, "diaSource": source, "cutoutScience": stamp}], schema)


def test_rubins_stamps_have_their_compass_and_its_ids_stay_exact(starling, tmp_path):
    wcs = WCS(naxis=2)
    wcs.wcs.crpix, wcs.wcs.crval = (41, 60), (150, -20)
    wcs.wcs.pc = np.array([[-0.6, 0.8], [0.8, 0.6]]) * 0.2 / 3600
    stamp = io.BytesIO()
    pixels = np.random.default_rng(1).normal(size=(102, 102)).astype("f4")
    fits.PrimaryHDU(pixels, wcs.to_header()).writeto(stamp)
    candid = 2**57 + 1
    (tmp_path / "a.avro").write_bytes(rubin_packet(candid, stamp.getvalue()))
    (tmp_path / "b.avro").write_bytes(rubin_packet(candid + 8, stamp.getvalue()[:9000]))
    starling("enrich", "a.avro", "b.avro", "-o", "a.sqlite", "--report", "a.html", cwd=tmp_path)

    whole, cut = (candidate["pictures"] for candidate in data(tmp_path / "a.html")["candidates"])
    assert cut["stamps"] == ["", "", ""]
    frame = whole["frame"]
    assert (frame["x"], frame["y"], frame["arcsec"]) == (40.5, 102 - 59.5, 0.2)
    for name, place in (("north", (150, -19.999)), ("east", (150.001, -20))):
        right, up = wcs.wcs_world2pix([place], 1)[0] - wcs.wcs.crpix
        assert frame[name] == pytest.approx(np.degrees(np.arctan2(right, up)), abs=0.01)
    script = """press("s"); return [names()[0], all("img")[0].naturalWidth, texts(".stamp text"),
        all("tbody a")[5].href, downloaded("export-csv").split("\\n")[1]]"""
    name, width, guides, link, row = ask(tmp_path / "a.html", script)
    assert (name, width, guides) == (str(candid + 2), 102, ["N", "E", "5\u2033"])
    assert link == f"https://lsst.fink-portal.org/{candid + 2}"
    assert row.startswith(f"{candid},{candid + 2},")
    text = starling("explain", candid + 2, "a.sqlite", cwd=tmp_path).stdout
    assert f"candid {candid}\n" in text and "102 x 102 pixels" in text
