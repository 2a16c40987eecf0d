"""Histories, matches, decoded packets, astropy tables, covariances and plots, from Python."""

import io

import fastavro
import numpy as np
import pandas as pd
import pytest
import starling
from astropy import units
from astropy.table import Table
from matplotlib.figure import Figure
from packets import FIRST_JD, alert, container, point, read_tar, write_tar

MAGS = [20.2, 19.9, 19.2, 19.0, 18.5, 18.5, 18.3, 18.4, 18.5, 18.5, 18.9, 18.7, 19.4, 19.0]
LIMIT = point(-3, None, err=None, isdiffpos=None)
POINTS = [LIMIT, *(point(2 * day, mag, fid=1 + day % 2) for day, mag in enumerate(MAGS))]
EARLY, LATE = alert(2**62 + 1, POINTS[:10]), alert(2**62 + 2, POINTS[8:])


@pytest.fixture(scope="module")
def engine():
    with starling.Engine(device="cpu", classify=False) as opened:
        yield opened


def test_decoded_packets_give_what_their_bytes_give(night, generated_models):
    packets = read_tar(night)[:6]
    decoded = [next(fastavro.reader(io.BytesIO(packet))) for packet in packets]
    with pytest.warns(starling.UntrainedWarning):
        engine = starling.Engine(models=generated_models, device="cpu")
    with engine:
        wanted = engine.enrich(packets)
        assert wanted["btsbot"].notna().all()
        pd.testing.assert_frame_equal(engine.enrich(decoded), wanted, check_exact=True)
        pd.testing.assert_frame_equal(engine.enrich(decoded[0]), wanted[:1], check_exact=True)
        with pytest.warns(starling.InputWarning):
            assert len(engine.enrich([decoded[0], {"candidate": {"jd": "soon"}}])) == 1


def test_a_history_is_the_commands_and_gives_light_curves(command, engine, tmp_path):
    history = tmp_path / "h.sqlite"
    (tmp_path / "early.avro").write_bytes(container([EARLY]))
    command("enrich", tmp_path / "early.avro", "--no-classify", "--history", history, "-o", "-")
    late = engine.enrich(container([LATE]), history=history)
    whole = engine.enrich(container([alert(LATE["candid"], POINTS)]))
    assert late["fit_cost"][0] == whole["fit_cost"][0]

    members = {"a.avro": container([EARLY]), "b.avro": container([LATE])}
    archive = write_tar(tmp_path / "a.tar.gz", members, "w:gz")
    wanted = starling.light_curves(history, limits=True)
    np.testing.assert_allclose(wanted["mag"][1:], MAGS, atol=1e-5)
    assert (wanted["limit"][0], wanted["jd"][0]) == (pytest.approx(20.5), FIRST_JD - 3)
    for source in (archive, list(members.values()), [tmp_path / "early.avro", members["b.avro"]]):
        pd.testing.assert_frame_equal(starling.light_curves(source, limits=True), wanted)
    assert len(starling.light_curves(EARLY)) == 9
    assert engine.fit(archive)["fit_cost"][0] == whole["fit_cost"][0]


@pytest.mark.parametrize("ending", ["fits", "vot"])
def test_matched_results_as_an_astropy_table(engine, tmp_path, ending):
    (tmp_path / "c.csv").write_text("ra,dec,name,id\n150,2.001,SN \u03b1,9007199254740993\n")
    lone = alert(7, [point(0, 20, ra=10.0)], "ZTF99b")
    match = {"near": tmp_path / "c.csv", "far": (tmp_path / "c.csv", 0.1 * units.arcmin)}
    alerts = engine.enrich(container([EARLY, lone]), match=match)
    assert alerts["near_sep"].isna().all()
    assert alerts["far_sep"][0] == pytest.approx(3.6)

    path = tmp_path / f"a.{ending}"
    alerts.to_table().write(path, format="votable" if ending == "vot" else None)
    back = Table.read(path)
    assert back.colnames == list(alerts)
    assert (back["candid"][0], back["far_id"][0]) == (EARLY["candid"], 2**53 + 1)
    assert [str(back[name].unit) for name in ("ra", "mag", "fit_a_r", "far_sep")] == [
        *("deg", "mag", "uJy", "arcsec")
    ]
    for name in ("fit_n_points_r", "fit_poor_fit", "fit_a_r", "far_id"):
        assert list(back[name].mask) == [False, True]
        assert back[name][0] == alerts[name][0]
    assert back["far_name"][0] == "SN \\u03b1"
    assert starling.to_table(alerts[["mag"]])["mag"].description


def test_times_may_be_mjds(engine):
    row = engine.enrich(container([EARLY]))
    by_jd = starling.model_magnitude(row, FIRST_JD + 12, "g")
    assert by_jd == pytest.approx(18.3, abs=0.15)
    assert starling.model_magnitude(row, FIRST_JD + 12 - 2400000.5, "g") == by_jd
    assert starling.model_magnitude(row.to_table()[0], FIRST_JD + 12, "g") == by_jd


@pytest.mark.parametrize("objective", ["likelihood", "boom"])
def test_the_covariance_has_the_fits_errors(objective):
    packets = [container([EARLY]), container([LATE])]
    row = starling.enrich(packets[0], device="cpu", classify=False, objective=objective).iloc[0]
    covariance = starling.fit_covariance(row, packets, objective=objective)
    assert np.linalg.eigvalsh(covariance).min() > 0
    for name in covariance.index.drop(["fit_extra_sigma_r", "fit_extra_sigma_g"]):
        assert np.sqrt(covariance.loc[name, name]) == pytest.approx(row[f"{name}_err"], rel=1e-3)
    with pytest.raises(starling.InputError, match="not the points"):
        starling.fit_covariance(row, container([alert(1, POINTS[:3])]))


def test_a_plot_in_magnitudes_has_limits_bands_and_residuals(engine):
    packet = container([EARLY])
    row = engine.enrich(packet)
    ax = starling.plot_fit(row, packet, ax=Figure().subplots(), y="mag", residuals=True)
    assert ax.yaxis_inverted()
    g_points = ax.containers[0].lines[0].get_ydata().astype(float)
    np.testing.assert_allclose(g_points, MAGS[:9:2], atol=1e-5)
    assert any(np.allclose(drawn.get_offsets()[0, 1], 20.5) for drawn in ax.collections)
    (below,) = ax.child_axes
    residuals = np.array(below.containers[0].lines[0].get_ydata(), float)
    assert len(residuals) == 5 and np.abs(residuals).max() < 20
    day = ax.lines[0].get_xdata()[ax.lines[0].get_ydata().argmin()]
    band, peak = ax.collections[0].get_paths()[0], ax.lines[0].get_ydata().min()
    assert band.contains_point((day, peak + 0.01)) and not band.contains_point((day, peak + 0.5))


def test_only_ztfs_alerts_need_models():
    rubin = {"diaSourceId": 2**57 + 1, "diaObjectId": 2**57 + 3, "midpointMjdTai": 61100.2}
    rubin |= {"band": "z", "ra": 150.0, "dec": -20.0, "psfFlux": 9e3, "psfFluxErr": 300.0}
    earlier = rubin | {"diaSourceId": 5, "midpointMjdTai": 61098.2, "psfFlux": -9e4}
    packet = {"diaSourceId": 2**57 + 1, "diaSource": rubin, "prvDiaSources": [earlier]}
    row = starling.enrich(packet, device="cpu").iloc[0]
    assert (row["survey"], row["object_id"]) == ("rubin", str(2**57 + 3))
    assert row["z_peak_mag"] == pytest.approx(21.514, abs=1e-3)
    pinned = starling.enrich(packet, device="cpu", boom="2026-08")
    assert pinned["z_peak_mag"][0] == pytest.approx(19.014, abs=1e-3)
    assert list(starling.light_curves(packet, limits=True)["flux"]) == pytest.approx([-90, 9])
    with pytest.raises(starling.UnavailableError, match="models fetch"):
        starling.enrich(EARLY, device="cpu")
    with pytest.raises(starling.UnavailableError, match="models fetch"):
        starling.Engine(device="cpu")


def test_a_tables_unit_is_read_and_its_repeats_are_warned_of():
    rows = [(60000 + day, band, 0.1 + day / 50, 0.005) for day in range(5) for band in "gr"]
    names = ["mjd", "band", "flux", "flux_err"]
    table = Table(rows=rows * 2, names=names, units=[None, None, "mJy", "mJy"])
    with pytest.warns(starling.InputWarning, match="10 rows left out: repeats"):
        points = starling.light_curves(table)
    assert "16.4" in points.attrs["account"]
    assert len(points) == 10 and points["flux"].min() == pytest.approx(100)
