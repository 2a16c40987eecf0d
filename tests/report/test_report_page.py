"""`starling report`: the data in the page, and the page in a browser."""

import base64
import gzip
import io
import random
import re
import shutil
import tarfile

import fastavro
import matplotlib.image
import numpy as np
import pytest
from astropy.io import fits
from browser import ask
from pages import data, save

MODELS = ["acai_h", "acai_n", "acai_v", "acai_o", "acai_b", "btsbot"]


def first_packet(night):
    with tarfile.open(night) as archive:
        reader = fastavro.reader(archive.extractfile(archive.next()))
        return reader.writer_schema, next(reader)


@pytest.fixture(scope="module")
def rows(enrich, night):
    """The night's results, with scores drawn at random in place of the networks'."""
    rows, draw = enrich(night, "--no-classify"), random.Random(1)
    for row in rows:
        row["classifications"] = {model: draw.randrange(1, 4096, 2) / 4096 for model in MODELS}
        row["reasons"] = [reason for reason in row["reasons"] if "not_asked" not in reason]
    return rows


@pytest.fixture(scope="module")
def page(starling, rows, night, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    starling("report", save(rows, folder / "night.jsonl"), night, "-o", folder / "night.html")
    return folder / "night.html"


def rank(row):
    """As the page words it."""
    scores, flags = row["classifications"], row["properties"]
    acai = max(scores["acai_h"], scores["acai_n"], scores["acai_o"] * flags["stationary"])
    transient = (acai + scores["btsbot"]) / 2 * row["isdiffpos"]
    chance = (row["forecast"] or {}).get("p_bright")
    bright = 0.25 + 0.75 * (row["mag"] < 18.5 if chance is None else chance)
    merit = transient * bright / (1 + (row["age"] / 10) ** 2)
    known = flags["rock"] or flags["star"]
    return 2 if known else int(transient <= 0.5), -merit, row["mag"]


def newest_by_rank(rows):
    newest = {row["object_id"]: row for row in sorted(rows, key=lambda row: row["jd"])}
    return sorted(newest.values(), key=rank)


@pytest.fixture(scope="module")
def ranked(rows):
    return newest_by_rank(rows)


def test_counts_histograms_and_sky_cover_every_alert(page, rows):
    night = data(page)
    assert night["alerts"] == night["scored"] == np.sum(night["sky"]) == len(rows)
    assert night["rocks"] == sum(row["properties"]["rock"] for row in rows) > 0
    assert 0 < night["reasons"]["too_few_points"] <= len(rows) - night["fitted"]
    for model in MODELS:
        scores = [row["classifications"][model] for row in rows]
        assert night["histograms"][model] == list(np.histogram(scores, 20, (0, 1))[0])
    places = [(np.sin(np.radians(row["dec"])), row["ra"]) for row in rows]
    assert (
        np.histogramdd(np.array(places), (90, 180), [(-1, 1), (0, 360)])[0] == night["sky"]
    ).all()


@pytest.mark.parametrize("top", [1, 7, 500])
def test_the_best_objects_are_listed_once_each(starling, page, ranked, tmp_path, top):
    starling("report", page.with_suffix(".jsonl"), "--top", top, "-o", tmp_path / "top.html")
    listed = [int(candidate["candid"]) for candidate in data(tmp_path / "top.html")["candidates"]]
    assert listed == [row["candid"] for row in ranked[:top]]


def test_an_object_is_its_newest_alert_in_whatever_order_they_come(starling, rows, tmp_path):
    draw, many = random.Random(2), []
    for candid in range(2400):
        row = draw.choice(rows) | {"candid": candid, "object_id": f"o{candid // 3}"}
        scores = {model: draw.randrange(1, 4096) / 4096 for model in MODELS}
        flags = {"stationary": True, "rock": False, "star": False, "near_brightstar": False}
        row |= {"jd": 2460000 + draw.random(), "classifications": scores, "villar_fit": None}
        row |= {"properties": flags, "isdiffpos": True}
        many.append(row)
    draw.shuffle(many)
    starling("report", save(many, tmp_path / "a.jsonl"), "--top", 30, "-o", tmp_path / "a.html")
    listed = [int(candidate["candid"]) for candidate in data(tmp_path / "a.html")["candidates"]]
    assert listed == [row["candid"] for row in newest_by_rank(many)[:30]]


def test_a_stamp_keeps_the_order_of_its_pixels(page, night):
    candidate = data(page)["candidates"][0]
    with tarfile.open(night) as archive:
        packet = next(fastavro.reader(archive.extractfile(candidate["candid"] + ".avro")))
    for url, name in zip(
        candidate["pictures"]["stamps"], ["Science", "Template", "Difference"], strict=True
    ):
        greys = matplotlib.image.imread(io.BytesIO(base64.b64decode(url.split(",")[1])))
        pixels = fits.getdata(io.BytesIO(gzip.decompress(packet["cutout" + name]["stampData"])))
        assert (np.diff(greys.ravel()[np.argsort(pixels.ravel())]) >= 0).all()
        assert np.ptp(greys) > 0.6


def test_pictures_come_from_recorded_inputs_and_the_page_says_if_those_are_gone(
    starling, night, tmp_path
):
    def report(*paths):
        starling("report", "night.sqlite", *paths, "--top", 5, cwd=tmp_path)
        found = data(tmp_path / "starling.html")
        return sum("pictures" in candidate for candidate in found["candidates"]), found["note"]

    shutil.copy(night, tmp_path / "copy.tar")
    starling("enrich", "copy.tar", "--no-classify", "--no-fit", "-o", "night.sqlite", cwd=tmp_path)
    assert report() == (5, "")
    (tmp_path / "copy.tar").unlink()
    pictures, note = report()
    assert pictures == 0
    assert "the input copy.tar is gone" in note
    shown = ask(tmp_path / "starling.html", "return [texts('.notice'), all('tbody tr').length]")
    assert shown == [[note], 5]
    assert report(night) == (5, "")


def test_nothing_but_a_report_is_replaced(starling, page, tmp_path):
    results = page.with_suffix(".jsonl")
    (tmp_path / "mine.html").write_text("<!DOCTYPE html>\nmine")
    for target in (tmp_path / "mine.html", results):
        before = target.read_bytes()
        assert "choose another name" in starling("report", results, "-o", target, code=2).stderr
        assert target.read_bytes() == before


def test_the_table_sorts_and_filters(page, ranked):
    got = ask(
        page,
        """const got = { images: all("img").map((image) => image.naturalWidth) };
        got.first = texts("tbody tr:first-child")[0];
        got.links = all("tbody tr:first-child a").map((link) => link.href);
        got.unknown = names();
        set("rock", false); set("star", false); got.all = names();
        set("sort", "btsbot score"); got.btsbot = names();
        all("[data-sort=magnitude]")[0].click(); got.bright = names();
        all("[data-sort=magnitude]")[0].click(); got.faint = names();
        set("sort", "rank"); set("reverse", false);
        set("score", "acai_v"); set("least", 0.7); set("fit", "fitted"); got.filtered = names();
        got.marks = all("#sky circle").length;
        got.models = all("tbody .model:not(.ahead)").length;
        got.cells = texts("tbody .now, tbody .outlook").join();
        all("#sky circle")[0].dispatchEvent(new Event("click"));
        got.picked = document.activeElement.querySelector(".name .copy").textContent;
        got.fetched = performance.getEntriesByType("resource").length;
        return got;""",
    )

    def fitted(row):
        return (row["villar_fit"] or {}).get("peak_flux")

    def names(keep=bool, key=lambda _: 0):
        return [row["object_id"] for row in sorted(filter(keep, ranked), key=key)]

    assert len(got["images"]) > 30
    assert min(got["images"]) > 40
    name, place = ranked[0]["object_id"], f"{ranked[0]['ra']:.6f}"
    assert name in got["first"]
    for link, host in zip(got["links"], ["wis-tns", "legacysurvey", "ned", "simbad"], strict=False):
        assert re.match(f"https://[^/]*{host}.*={place}", link)
    assert got["links"][4:] == [
        f"https://fritz.science/source/{name}",
        f"https://alerce.online/object/{name}",
        f"https://ztf.fink-portal.org/{name}",
        f"https://lasair-ztf.lsst.ac.uk/objects/{name}/",
    ]
    assert got["unknown"] == names(
        lambda row: not any(map(row["properties"].get, ["rock", "star"]))
    )
    assert got["all"] == names()
    assert got["btsbot"] == names(key=lambda row: -row["classifications"]["btsbot"])
    assert got["bright"] == got["faint"][::-1] == names(key=lambda row: row["mag"])
    wanted = names(lambda row: row["classifications"]["acai_v"] >= 0.7 and fitted(row))
    assert got["filtered"] == wanted
    assert got["marks"] == got["models"] / 2 == len(wanted) > 3
    assert not re.search("undefined|NaN|\u2013", got["cells"])
    assert got["picked"] == wanted[0]
    assert got["fetched"] == 0


def test_a_model_may_have_the_name_of_a_sort(starling, rows, ranked, tmp_path):
    def own(row):
        return {"rank": row["ra"] / 512, "magnitude": row["drb"], "__proto__": 0.5}

    more = [row | {"classifications": row["classifications"] | own(row)} for row in rows]
    starling("report", save(more, tmp_path / "a.jsonl"), "-o", tmp_path / "a.html")
    first, by_score = ask(
        tmp_path / "a.html",
        """set("rock", false); set("star", false); const first = names();
        set("score", "magnitude"); all("[data-sort=score]")[0].click(); return [first, names()]""",
    )
    assert first == [row["object_id"] for row in ranked]
    assert by_score == [row["object_id"] for row in sorted(ranked, key=lambda row: -row["drb"])]


def test_a_narrow_page_does_not_scroll_sideways(page):
    script = """document.getElementById("overview").open = true;
        document.getElementById("controls").open = true; names();
        return document.documentElement.scrollWidth - document.documentElement.clientWidth"""
    assert ask(page, script, width=500) == 0


def test_text_stays_text_and_untrained_scores_are_flagged(
    starling, night, generated_models, tmp_path
):
    name = "</script><img src=x onerror=alert(1)>&amp;'\"<!--"
    schema, packet = first_packet(night)
    with (tmp_path / "a.avro").open("wb") as file:
        damaged = {"cutoutTemplate": None, "candid": 7, "objectId": "ZTF99b"}
        damaged["candidate"] = packet["candidate"] | {"candid": 7}
        fastavro.writer(file, schema, [packet | {"objectId": name}, packet | damaged])
    results = tmp_path / "<b>.sqlite"
    starling("enrich", tmp_path / "a.avro", "--models", generated_models, "-o", results)
    assert "mean nothing" in starling("report", results, "-o", tmp_path / "a.html").stderr
    got = ask(
        tmp_path / "a.html",
        """set("rock", false); set("star", false);
        const parts = ["#source", ".notice", "tbody"].map((part) => texts(part)[0]);
        return [names(), all("img").length, ...parts]""",
    )
    assert (sorted(got[0]), got[1]) == ([name, "ZTF99b"], 5)
    assert "<b>.sqlite" in got[2]
    assert "the scores mean nothing" in got[3]
    assert "no stamp" in got[4]


def test_results_without_rows_give_an_empty_page(starling, night, tmp_path):
    with (tmp_path / "none.avro").open("wb") as file:
        fastavro.writer(file, first_packet(night)[0], [])
    starling("enrich", "none.avro", "--no-classify", "-o", "none.sqlite", cwd=tmp_path, code=3)
    starling("report", "none.sqlite", cwd=tmp_path)
    assert ask(tmp_path / "starling.html", "return [document.title, names()]") == ["No alerts", []]
