"""One invented supernova in each layout and format. All must give the fit of the plain table."""

import gzip
import json
import math

import pandas as pd
import pytest
from astropy import units
from astropy.table import Table

BAND_NUMBER = {"g": 1, "r": 2}


def points():
    """(MJD, band, magnitude, error), which peak near 17.5."""
    for night in range(0, 60, 4):
        for band, fall in (("g", 18), ("r", 30)):
            flux = 400 * math.exp(-max(night - 25, 0) / fall) / (1 + math.exp((8 - night) / 3))
            yield 60000.25 + night, band, round(23.9 - 2.5 * math.log10(flux), 3), 0.05


def flux(mag, zero_point=23.9):
    return 10 ** (0.4 * (zero_point - mag))


def fluxes(mag, err, zero_point=23.9):
    return flux(mag, zero_point), flux(mag, zero_point) * err * math.log(10) / 2.5


def text(header, row, *more, between=","):
    lines = [between.join(map(str, row(*one))) for one in points()]
    return "\n".join([header, *lines, *more]) + "\n"


def plain(*more, header="", cells=()):
    return text("mjd,band,mag,mag_err" + header, lambda *one: (*one, *cells), *more)


def snana(head, zero_point=27.5, bands="gr"):
    def row(t, b, m, e):
        return "OBS:", t, bands["gr".index(b)], "NULL", *fluxes(m, e, zero_point)

    return text(f"{head}\nVARLIST: MJD FLT FIELD FLUXCAL FLUXCALERR", row, "END:", between=" ")


def atlas(t, b, m, e):
    return t, m, e, *fluxes(m, e), b, 0, 1.0, 5000, 5000, 2.5, 2.2, -0.4, 19.5, 20.5


def detections():
    return [
        {"jd": t + 2400000.5, "fid": BAND_NUMBER[b], "magpsf": m, "sigmapsf": e, "candid": 1}
        for t, b, m, e in points()
    ]


# Each is the file's text, and words that the account must hold.
TEXTS = {
    "SNANA's zero point": (snana("SNID: 1\nZP_FLUXCAL: 31.4", 31.4), "31.4"),
    "SNANA": (snana("SNID: 1"), "27.5"),
    "YSE's bands": (snana("SURVEY: YSE\nSNID: 1", bands="XY"), "'X'"),
    "UL": (plain("60030,r,15.0,-1,True", header=",UL", cells=["False"]), "1 with an upper limit"),
    "l_mag": (plain("60030,r,15.0,,>", header=",l_mag", cells=[""]), "1 with an upper limit"),
    "Vega": (plain("60030,R,15.0,0.05,Vega", header=",System", cells=["AB"]), "Vega"),
    "R beside r": (plain("60030,R,15.0,0.05"), "'R'"),
    "repeats": (plain(*plain().splitlines()[1:]), "30 rows left out: repeats"),
    "R's NA": (plain("60030,r,NA,NA"), "1 row left out"),
    "Fink": (
        text(
            "d:tag,i:jd,i:fid,i:magpsf,i:sigmapsf,i:diffmaglim",
            lambda t, b, m, e: ("valid", t + 2400000.5, BAND_NUMBER[b], m, e, 20.5),
            "badquality,2460030.1,2,15.0,0.05,20.5",
            "upperlim,2459990.1,2,,,20.5",
        ),
        "badquality",
    ),
    "a flux beside the image's zero point": (
        text("mjd,band,mag,mag_err,magzpsci,flux,flux_err", lambda *p: (*p, 26.2, *fluxes(*p[2:]))),
        "mag=mag",
    ),
    "Lasair": (
        text(
            "MJD,filter,unforced_mag,unforced_mag_error,unforced_mag_status",
            lambda *one: (*one, "positive"),
            "59990,g,20.5,,limit",
        ),
        "Lasair",
    ),
    "the Bright Transient Survey": (
        text(
            "jd,passband,fnu_microJy,fnu_microJy_unc,zpdiff",
            lambda t, b, m, e: (t + 2400000.5, f"ZTF_{b}", *fluxes(m, e), 26.3),
        ),
        "23.9",
    ),
    "Rubin": (
        text(
            "midpointMjdTai,band,psfFlux,psfFluxErr",
            lambda t, b, m, e: (t + 37 / 86400, b, *fluxes(m, e, 31.4)),
        ),
        "TAI",
    ),
    "ATLAS": (
        text(
            "###MJD m dm uJy duJy F err chi/N x y maj min apfit mag5sig Sky",
            atlas,
            "60030 15 0.05 3630 100 r 1 1.0 5000 5000 2.5 2.2 -0.4 19.5 20.5",
            between=" ",
        ),
        "err not 0",
    ),
    "fpbot": (
        text(
            "obsmjd,filter,ampl,ampl.err,magzp",
            lambda t, b, m, e: (t, f"ZTF_{b}", *fluxes(m, e, 26.0), 26.0),
        ),
        "fpbot",
    ),
    "ALeRCE's forced photometry": (
        text(
            "mjd,fid,mag,e_mag,isdiffpos,procstatus",
            lambda t, b, m, e: (t, BAND_NUMBER[b], m, e, 1, 0),
            "60030,2,100,100,1,0",
        ),
        "1 row left out",
    ),
    "the GROWTH marshal": (
        text(
            "# date,jdobs,filter,absmag,magpsf,sigmamagpsf,limmag,instrument",
            lambda t, b, m, e: ('"2023 Mar 01"', t + 2400000.5, b, -18, m, e, 20.5, "P48+ZTF"),
            '"2023 Jan 01",2459990.1,r,99.0,99.0,99.0,20.1,P48+ZTF',
        ),
        "GROWTH",
    ),
    "redback": (
        text(
            "time,band,magnitude,e_magnitude,flux_density(mjy),flux_density_error",
            lambda t, b, m, e: (t, f"ztf{b}", m, e, *fluxes(m, e, 16.4)),
        ),
        "redback",
    ),
    "sncosmo": (
        text(
            "@z 0.03\ntime band flux fluxerr zp zpsys",
            lambda t, b, m, e: (t, f"sdss::{b}", *fluxes(m, e, 25), 25.0, "ab"),
            between=" ",
        ),
        "zero point",
    ),
    "a column for each band": (
        "MJD,g,e_g,r,e_r\n"
        + "".join(f"{t},{m},{e}," if b == "g" else f"{m},{e}\n" for t, b, m, e in points()),
        "each band",
    ),
    "Lasair's JSON": (json.dumps({"objectId": "a", "candidates": detections()}), "JSON"),
    "ALeRCE's JSON": (
        json.dumps(
            {
                "detections": [
                    {"mjd": t, "fid": BAND_NUMBER[b], "mag": m, "e_mag": e, "isdiffpos": 1}
                    for t, b, m, e in points()
                ],
                "non_detections": [{"mjd": 59990, "fid": 1, "diffmaglim": 20.5}],
            }
        ),
        "1 with an upper limit",
    ),
    "Fink's JSON": (
        json.dumps([{f"i:{key}": value for key, value in row.items()} for row in detections()]),
        "JSON",
    ),
    "the Open Supernova Catalog": (
        json.dumps(
            {
                "SN": {
                    "name": "SN",
                    "photometry": [
                        {"time": str(t), "band": b, "magnitude": str(m), "e_magnitude": str(e)}
                        | {"u_time": "MJD", "source": "1"}
                        for t, b, m, e in points()
                    ],
                }
            }
        ),
        "Open Supernova",
    ),
}


@pytest.fixture
def fit(starling, tmp_path):
    """Gives each object's fit, and what was said."""

    def run(content, *flags, code=0):
        path = content if hasattr(content, "exists") else tmp_path / "table"
        if path is not content:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        done = starling("fit", path, "--device", "cpu", "-o", "-", *flags, code=code)
        return [json.loads(line)["villar_fit"] for line in done.stdout.splitlines()], done.stderr

    return run


@pytest.fixture
def check(fit):
    """Asserts that a table gives the plain one's fit, and gives what was said."""
    (clean,), _ = fit(plain())
    assert clean["peak_mag_ZTF_r"] == pytest.approx(17.4, abs=0.15)

    def run(content, *flags):
        (found,), said = fit(content, *flags)
        for key, allowed in {"peak_mag_ZTF_r": 0.003, "peak_mag_ZTF_g_err": 0.002}.items():
            assert found[key] == pytest.approx(clean[key], abs=allowed), said
        for key in ("n_points_ZTF_r", "n_points_ZTF_g", "reference_jd"):
            assert found[key] == pytest.approx(clean[key], abs=1e-6), said
        return said

    return run


def in_millijansky():
    rows = [(t, b, *fluxes(m, e, 16.4)) for t, b, m, e in points()]
    names = ["mjd", "band", "flux", "flux_err"]
    return Table(rows=rows, names=names, units=[None, None, units.mJy, units.mJy])


@pytest.mark.parametrize("kind", TEXTS)
def test_a_layout_needs_no_flags(check, kind):
    content, words = TEXTS[kind]
    assert words in check(content)


@pytest.mark.parametrize("form", ["ascii.ecsv", "fits", "ascii.mrt", "votable"])
def test_a_header_gives_the_unit(check, tmp_path, form):
    in_millijansky().write(tmp_path / "saved", format=form)
    assert "16.4" in check(tmp_path / "saved")
    check(gzip.compress((tmp_path / "saved").read_bytes()))


def test_parquet_and_aligned_text(check, tmp_path):
    frame = pd.DataFrame(points(), columns=["mjd", "band", "mag", "mag_err"]).assign(by="Site One")
    frame.to_parquet(tmp_path / "saved")
    assert "Parquet" in check(tmp_path / "saved")
    for form in ("ascii.fixed_width", "ascii.fixed_width_two_line"):
        Table.from_pandas(frame).write(tmp_path / "saved", format=form, overwrite=True)
        check(tmp_path / "saved")


def test_bands_and_columns_can_be_named(check, fit):
    check(plain().replace(",g,", ",blue,").replace(",r,", ",red,"), "--bands", "blue=g,red=r")
    headless = plain().split("\n", 1)[1]
    check(headless, "--columns", "time=1,band=2,mag=3,mag_err=4")
    assert "--columns" in fit(headless, code=1)[1]


def test_flagged_rows_can_be_kept(fit):
    content = TEXTS["Fink"][0].replace("15.0,", "17.6,")
    assert [fit(content, *flags)[0][0]["n_points_ZTF_r"] for flags in ([], ["--keep-flagged"])] == [
        15,
        16,
    ]


def test_snanas_separator_ends_an_object(fit, tmp_path):
    rows = [(t, b, *fluxes(m, e, 27.5)) for t, b, m, e in points()]
    dimmer = [(t + 20, b, f / 2, e / 2) for t, b, f, e in rows]
    names = ["MJD", "BAND", "FLUXCAL", "FLUXCALERR"]
    Table(rows=[*rows, (-777, "-", -777, -777), *dimmer], names=names).write(tmp_path / "a.fits")
    (first, second), _ = fit(tmp_path / "a.fits")
    assert second["reference_jd"] - first["reference_jd"] == 20
    assert second["peak_flux"] == pytest.approx(first["peak_flux"] / 2)


def test_advice_names_the_true_cause(fit):
    counts = text("mjd,band,counts,noise", lambda t, b, m, e: (t, b, *fluxes(m, e, 25)))
    said = fit(counts, code=1)[1]
    assert "flux=" in said and "UTF-16" not in said
    for content, form in ((b"Obj\x01\x04" + bytes(99), "Avro"), (b"PAR1" + bytes(99), "Parquet")):
        said = fit(content, code=1)[1]
        assert form in said and "--encoding" not in said


@pytest.mark.parametrize(
    ("name", "reference_jd", "mag"),
    [
        ("01-noise-sets-window-SN2018lqo.csv", 2458354.7065, 19.67),
        ("02-bad-epoch-sets-window.csv", 2459775.8872, 18.39),
        ("03-noise-sets-amplitude.csv", 2460001.8, 17.50),
        ("11-UL-column-SN2018don.txt", 2458295.7437, 18.56),
        ("21-fpbot-ZTF19aapreis.csv", 2458607.9853, 17.9),
        ("22-bts-fnu-ZTF20aayhacx.csv", 2458986.9507, 18.1),
    ],
)
def test_real_files(fit, shared, name, reference_jd, mag):
    (found,), _ = fit(shared / "cases" / name)
    assert found["reference_jd"] == pytest.approx(reference_jd, abs=1e-4)
    assert found["peak_mag_ZTF_r"] == pytest.approx(mag, abs=0.05)
