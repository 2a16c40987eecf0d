"""`starling fit` on tables as services write them and as people save them."""

import csv
import json
import math
import random
import sqlite3
from xml.etree import ElementTree

import pytest

HEADER = ["object_id", "mjd", "band", "mag", "mag_err"]


def supernova(name="SN a"):
    rows = []
    for night in range(0, 60, 5):
        for band, fall in (("g", 18), ("r", 30)):
            flux = 400 * math.exp(-max(night - 25, 0) / fall) / (1 + math.exp((8 - night) / 3))
            mjd = 60000 + night + (0.25 if band == "g" else 0.375)
            rows.append([name, mjd, band, round(23.9 - 2.5 * math.log10(flux), 3), 0.062])
    return rows


def joined(rows, header=HEADER, between=",", end="\n", cell=str):
    return "".join(between.join(map(cell, row)) + end for row in [header, *rows])


def changed(**functions):
    return [
        [functions.get(name, str)(value) for name, value in zip(HEADER, row, strict=True)]
        for row in supernova()
    ]


def as_fluxes(zero_point, *more):
    fluxes = [(row, 10 ** (0.4 * (zero_point - row[3]))) for row in supernova()]
    return [[*row[:3], f, f * row[4] * math.log(10) / 2.5, *more] for row, f in fluxes]


@pytest.fixture
def fit(starling, tmp_path):
    """Gives the JSON rows, and what was said on standard error."""

    def run(text, *flags, code=0):
        path = tmp_path / "SN a.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        done = starling("fit", path, "--device", "cpu", "-o", "-", *flags, code=code)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return run


@pytest.fixture(scope="module")
def clean(starling):
    done = starling("fit", "-", "--device", "cpu", "-o", "-", input=joined(supernova()))
    row = json.loads(done.stdout)
    assert {"object_id", "villar_fit", "reasons"} <= set(row) and "candid" not in row
    assert row["villar_fit"]["tau_fall_ZTF_r"] == pytest.approx(30, rel=0.1)
    return row


CLEAN = joined(supernova())
SAME = {
    "tabs": joined(supernova(), between="\t"),
    "decimal commas": joined(supernova(), between=";").replace(".", ","),
    "quoted decimal commas": joined(supernova(), cell=lambda v: f'"{v}"'.replace(".", ",")),
    "grouped thousands": joined(changed(mjd=lambda mjd: f'"{mjd + 2400000.5:,}"')),
    "BOM and CRLF": "\ufeff" + joined(supernova(), end="\r\n"),
    "a pasted id": CLEAN.replace("SN a", "SN\u00a0a", 1),
    "CR": joined(supernova(), end="\r"),
    "no last newline": CLEAN.rstrip(),
    "aligned": joined(changed(object_id=lambda v: f'"{v}"'), between=" ", cell="{:>12}".format),
    "names with units": joined(
        supernova(), ["Object ID", "MJD (d)", "Filter", "Mag [AB]", "e_mag"]
    ),
    "titles": "sep=,\nTime, band and mag of 1 supernova,,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "commented header": "# made by savetxt\n# " + CLEAN + "# end\n",
    "a row of units": CLEAN.replace("\n", "\n,d,,mag,mag\n", 1),
    "joined files": joined(supernova()[:9]) + "\ufeff" + joined(supernova()[9:]),
    "Markdown": joined([["---"] * 5, *supernova()], between=" | ", end=" |\n| ")[:-2].join(
        ["| ", ""]
    ),
    "no id": joined([row[1:] for row in supernova()], HEADER[1:]),
    "ids of rows": joined(
        [[i, *row[1:]] for i, row in enumerate(supernova())], ["id", *HEADER[1:]]
    ),
    "any order": joined(random.Random(1).sample(supernova(), 24)),
    "notes": joined([[*row, '"a, ""b""\nc"'] for row in supernova()], [*HEADER, "note"]),
    "fid": joined(changed(band={"g": 1, "r": 2}.get)),
    **{
        f"bands as {form}": joined(changed(band=form.format))
        for form in ("z{}", "ZTF_{}", "ztf{}", "sdss{}", "{}'", "{}p", "{}-ZTF")
    },
    "capital bands": joined(changed(band=str.upper)),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_as_people_save_it_gives_the_clean_result(fit, clean, form):
    assert fit(SAME[form])[0] == [clean]


@pytest.mark.parametrize(
    "rows",
    [
        "SN a,59990,g,,\nSN a,59991,r,>20.5,\nSN a,59992,r,99.0,99.0\n",
        "SN a,60020,i,17.5,0.1\nSN a,60020,uvw1,15,0.1\nSN a,60020,3,17.4,0.1\n",
    ],
)
def test_limits_and_other_bands_reach_the_forecast_but_not_the_fit(fit, clean, rows):
    (row,), _ = fit(CLEAN + rows)
    assert row["villar_fit"] == clean["villar_fit"] and row["forecast"] != clean["forecast"]


@pytest.mark.parametrize(
    ("names", "rows", "flags"),
    [
        (["flux", "fluxerr", "zp"], as_fluxes(26, 26), []),
        (["flux_uJy", "flux_err"], as_fluxes(23.9), []),
        (["Flux (mJy)", "Flux error (mJy)"], as_fluxes(16.4), []),
        (["flux_nanoJy", "flux_err"], as_fluxes(31.4), []),
        (["flux", "err"], as_fluxes(25), ["--columns", "zp=25"]),
        (
            ["c", "n", "z"],
            as_fluxes(25, 25),
            ["--columns", "flux=c, flux_err=N", "--columns", "zp=z"],
        ),
    ],
)
def test_fluxes_give_the_fit_that_magnitudes_give(fit, clean, names, rows, flags):
    got = fit(joined(rows, [*HEADER[:3], *names]), *flags)[0][0]["villar_fit"]
    assert got["peak_flux"] == pytest.approx(clean["villar_fit"]["peak_flux"], rel=1e-9)
    assert got["cost"] == pytest.approx(clean["villar_fit"]["cost"], abs=0.01)


def test_low_and_negative_fluxes_count(fit):
    rows = [*as_fluxes(23.9), ["SN a", 59985, "r", -4, 5], ["SN a", 59987, "r", 0, 5]]
    got = fit(joined(rows, [*HEADER[:3], "uJy", "duJy"]))[0][0]["villar_fit"]
    assert (got["n_points_ZTF_r"], got["negative_flux"]) == (14, False)


def test_negative_subtractions_are_flagged(fit):
    table = joined([[*row, -1] for row in supernova()], [*HEADER, "isdiffpos"])
    assert fit(table, "--objective", "boom")[0][0]["villar_fit"]["negative_flux"]
    assert fit(table)[0][0]["reasons"][0].startswith("no_detection")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html>\n<title>Sign in</title>\n", "is a web page"),
        ('<!DOCTYPE HTML PUBLIC "-//IETF//DTD HTML 2.0//EN">\n', "is a web page"),
        ("60000.1,g,19.0,0.1\n", "found no header"),
        ("when,band,mag,mag_err\n", "--columns time=NAME (the columns are: when, band"),
        ("mjd,band,mag\n", "no mag_err column"),
        ("mjd,band,mag,magpsf,mag_err\n", "both 'mag' and 'magpsf'"),
        ("mjd,band,mag,mag,mag_err\n", "two columns are named 'mag'"),
        ("mjd,band,flux,flux_err\n", "no zero point"),
        ("mjd,band,mag,flux,err\n", "could be the error of"),
        ("oid,mjd,filtercode,mag,magerr,ra,dec\n1,6e4,zg,19,.1,9,2\n2,6e4,zr,19,.1,9,3\n", "apart"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(fit, text, cause):
    assert cause in fit(text, code=1)[1]


ACCENTED = joined(supernova("SN é") + supernova("SN è"), between="\t", end="\r\n")


@pytest.mark.parametrize("encoding", ["UTF-16LE", "CP1252"])
def test_a_table_in_a_named_encoding(fit, clean, encoding):
    rows, _ = fit(ACCENTED.encode(encoding), "--encoding", encoding)
    assert rows == [clean | {"object_id": name} for name in ("SN é", "SN è")]
    rows, said = fit(ACCENTED.encode(encoding), code=None)
    assert rows == [] and f"--encoding {encoding}" in said


@pytest.mark.parametrize(
    ("encoding", "flags"), [("UTF-16LE", ()), ("UTF-16BE", ()), ("UTF-8", ("--encoding", "CP1252"))]
)
def test_a_byte_order_mark_names_the_encoding(fit, clean, encoding, flags):
    rows, _ = fit(f"\ufeff{ACCENTED}".encode(encoding), *flags)
    assert rows == [clean | {"object_id": name} for name in ("SN é", "SN è")]


def test_a_micro_sign_is_never_passed_over(fit, clean):
    text = joined(as_fluxes(23.9), [*HEADER[:3], "Flux (µJy)", "Flux error (µJy)"])
    for saved in (text.encode("cp1252"), text.upper()):
        got = fit(saved)[0][0]["villar_fit"]
        assert got["peak_flux"] == pytest.approx(clean["villar_fit"]["peak_flux"], rel=1e-9)
    for lost in "?\ufffdæ":
        assert "no zero point" in fit(text.replace("µ", lost), code=1)[1]


def test_a_wrong_encoding_is_named(fit):
    assert "'Klingon' is not an encoding" in fit(CLEAN, "--encoding", "Klingon", code=2)[1]
    assert "is not UTF-16 text at byte 2" in fit(b"abc", "--encoding", "UTF-16", code=1)[1]


@pytest.mark.parametrize("label", ["Total", "SN a", ""])
def test_a_row_of_totals_is_neither_a_point_nor_an_object(fit, clean, label):
    rows, said = fit(CLEAN + f"{label},60027.8,,19.2,0.062\n", code=3)
    assert rows == [clean] and "line 26: band is empty" in said


def test_mistakes_in_columns_are_named(fit):
    assert "'colour=x' is not ROLE=NAME" in fit(CLEAN, "--columns", "colour=x", code=2)[1]
    assert "no column is named 'when'" in fit(CLEAN, "--columns", "time=when", code=1)[1]


def test_bad_rows_are_named_by_line_and_cost_nothing_else(fit, clean):
    bad = {
        "SN a,60001,g,19,0": "an error must be positive",
        "SN a,60001,g,nan,0.1": "mag is 'nan', not a number",
        "SN a,60001,g,19,": "mag_err is empty",
        "SN a,1234.5,g,19,0.1": "neither a JD nor an MJD",
        "SN a,60001,g,1900,0.1": "no apparent magnitude",
        "SN a,60001,g,19,1,0,1": "has 7 cells",
        'SN a,60001,g,"19,0.1': "not a number",
        "#REF!,60001,,19,0.1": "band is empty",
        "x" * 64 + ",60001,g,19,0.1": "limit of 63 bytes",
        "x" * 2**21: "limit of 1048576 bytes",
    }
    rows, said = fit(CLEAN + "\n".join(bad), code=3)
    assert rows == [clean]
    for line, cause in enumerate(bad.values(), 26):
        assert any(f"line {line}: " in told and cause in told for told in said.splitlines()), cause


def test_a_comma_that_could_be_either_mark_is_not_guessed(fit):
    _, said = fit('mjd,band,flux_ujy,fluxerr\n60000,g,"1,234",5\n', code=3)
    assert "line 2: flux_ujy is '1,234', whose comma could mark" in said


def test_too_little_to_fit_is_an_outcome(fit):
    assert fit(joined([]))[0] == []
    rows, _ = fit(joined(supernova("one")[:1] + supernova("many")))
    assert [row["object_id"] for row in rows] == ["one", "many"]
    assert rows[0]["reasons"][0].startswith("too_few_points")
    assert rows[1]["reasons"] == []


def test_objects_join_across_files_but_equal_file_names_do_not(starling, clean, tmp_path):
    (tmp_path / "other").mkdir()
    files = {"g.csv": joined(supernova()[::2]), "r.csv": joined(supernova()[1::2])}
    files |= {"lc.csv": SAME["no id"], "other/lc.csv": SAME["no id"], "notes.txt": "Dear all"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    paths = [*files, "other/../g.csv", "absent"]
    done = starling("fit", *paths, "--device", "cpu", "-o", "-", code=3, cwd=tmp_path)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["object_id"] for row in rows] == ["SN a", "lc", "lc-3"]
    assert all(row["villar_fit"] == clean["villar_fit"] for row in rows)
    assert "notes.txt: found no header" in done.stderr
    assert "absent: No such file" in done.stderr


def test_results_go_to_each_format_but_never_over_the_input(starling, clean, tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    for name, code in (("out.csv", 0), ("out.sqlite", 0), ("in.csv", 2)):
        starling("fit", "in.csv", "--device", "cpu", "-o", name, cwd=tmp_path, code=code)
    assert (tmp_path / "in.csv").read_text() == CLEAN
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    database = sqlite3.connect(tmp_path / "out.sqlite")
    (stored,) = database.execute("SELECT fit_a_r FROM fits").fetchone()
    database.close()
    assert float(row["fit_a_r"]) == stored == clean["villar_fit"]["A_ZTF_r"]


def test_plots_have_safe_names_and_text_stays_text(fit, tmp_path):
    names = {"../up": "%2E.%2Fup", "<b>&\x01": "%3Cb%3E%26%01", "-rf": "%2Drf", "SN_1+2": "SN_1+2"}
    rows = [row for name in names for row in supernova(name)] + supernova("few")[:2]
    folder = tmp_path / "new" / "plots"
    for _ in range(2):
        fit(joined(rows), "--plot", folder)
    assert {path.stem for path in folder.iterdir()} == {*names.values(), "few"}
    for name, stem in names.items():
        svg = ElementTree.parse(folder / f"{stem}.svg")
        assert svg.find(".//*[@class='title']").text == name.replace("\x01", " ")
        assert len(svg.findall(".//*[@class='model']")) == 2
        for marks in ("dots", "bars"):  # two bands, each with its residuals
            paths = svg.findall(f".//*[@class='{marks}']")
            counts = [path.get("d").count("M") for path in paths]
            assert [count for count in counts if count > 1] == [12] * 4  # the rest are the legend
    assert "the fit needs 3 points" in (folder / "few.svg").read_text()


def test_a_plot_does_not_replace_a_stranger(fit, tmp_path):
    (tmp_path / "mine.svg").write_text("<svg/>")
    rows, said = fit(joined(supernova("mine") + supernova("next")), "--plot", tmp_path, code=1)
    assert "mine.svg exists" in said
    assert len(rows) == 2
    assert (tmp_path / "mine.svg").read_text() == "<svg/>"


@pytest.mark.parametrize(
    ("name", "points", "time", "flux"),
    [
        ("alerce_api_ZTF22abvdwik.csv", 19, "mjd", "magpsf"),
        ("antares_bts_ZTF17aaazdba.csv", 112, "ant_mjd", "ant_mag"),
        ("irsa_data_release_1005.csv", 70, "mjd", "mag"),
        ("skyportal_flux_ZTF21aaqjmps.csv", 69, "mjd", "flux"),
        ("skyportal_mag_16fil.csv", 56, "mjd", "mag"),
        ("ztf_forced_service_ZTF21aaqwjlz.txt", 43, "jd", "forcediffimflux"),
    ],
)
def test_each_service_needs_no_flags(starling, shared, name, points, time, flux):
    path = shared / "curves/layouts" / name
    done = starling("fit", path, "--device", "cpu", "-o", "-")
    assert f"1 of 1 light curves ({points} points)" in done.stderr
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    if time == "jd":
        lines = [",".join(line.replace(",", "").split()) for line in lines]

    def microjansky(row):
        if "mag" in flux:
            return 10 ** (0.4 * (23.9 - float(row[flux])))
        return float(row[flux] or 0) * 10 ** (0.4 * (23.9 - float(row.get("zp") or row["zpdiff"])))

    red = [row for row in csv.DictReader(lines) if {"R", "zr", "ztfr", "ZTF_r"} & {*row.values()}]
    red = red or [row for row in csv.DictReader(lines) if row["fid"] == "2"]
    peak = max(red, key=microjansky)
    got = json.loads(done.stdout)["villar_fit"]
    jd = float(peak[time]) + (0 if time == "jd" else 2400000.5)
    assert got["reference_jd"] == pytest.approx(jd, abs=1e-6)
    assert got["peak_flux"] == pytest.approx(microjansky(peak), rel=0.25)
