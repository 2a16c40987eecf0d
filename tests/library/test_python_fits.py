"""Fitting the tables that people hold, and the model curve."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
import starling
from astropy.table import MaskedColumn, QTable, Table
from astropy.time import Time
from matplotlib.figure import Figure


def villar(t, a, beta, gamma, t_0, tau_rise, tau_fall):
    t = t - t_0
    plateau = (1 - beta * np.minimum(t, gamma)) * np.exp(-np.maximum(t - gamma, 0) / tau_fall)
    return a * plateau / (1 + np.exp(-t / tau_rise))


DAYS = np.arange(-15.0, 60, 2.5)
FLUX = villar(DAYS, 400, 0.008, 20, -10, 2.5, 25)
CURVE = pd.DataFrame(
    {
        "object_id": "SN α",  # noqa: RUF001
        "mjd": 60000 + DAYS,
        "band": np.resize(["g", "r"], len(DAYS)),
        "mag": 23.9 - 2.5 * np.log10(FLUX),
        "mag_err": 0.03,
    }
)


@pytest.fixture(scope="module")
def engine():
    with starling.Engine(device="cpu", classify=False) as opened:
        yield opened


def as_astropy_fluxes(curve):
    flux = (FLUX * u.uJy).to(u.mJy)
    return QTable(
        {
            "object_id": np.char.encode(curve["object_id"].to_numpy(str)),
            "time": Time(curve["mjd"], format="mjd"),
            "band": curve["band"].to_numpy(str),
            "flux": flux,
            "flux_err": (flux * 0.03 * np.log(10) / 2.5).to(u.nJy),
        }
    )


def with_a_masked_row(curve):
    table = Table.from_pandas(pd.concat([curve, curve[:1].assign(mag=5.0)]))
    table["mag"] = MaskedColumn(table["mag"].astype(">f8"), mask=table["mag"] == 5)
    return table


FORMS = {
    "indexed": lambda curve: curve.set_index(["object_id", "mjd"]),
    "nullable and categorical": lambda curve: curve.convert_dtypes().astype({"band": "category"}),
    "numbers as text": lambda curve: curve.astype(str),
    "unused columns": lambda curve: curve.assign(stamp=[[1, 2]] * len(curve)),
    "ZTF's filter numbers": lambda curve: curve.assign(band=curve["band"].map({"g": 1, "r": 2})),
    "dates": lambda curve: curve.assign(
        mjd=pd.to_datetime(curve["mjd"], unit="D", origin="1858-11-17")
    ),
    "structured array": lambda curve: curve.to_records(index=False),
    "mapping of arrays": lambda curve: {name: np.array(curve[name]) for name in curve},
    "list of rows": lambda curve: curve.to_dict("records"),
    "list of tables": lambda curve: [curve[:7], curve[7:]],
    "astropy": Table.from_pandas,
    "astropy with a mask": with_a_masked_row,
    "astropy with units": as_astropy_fluxes,
}


@pytest.mark.filterwarnings("error::starling.InputWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_points(form):
    points = starling.light_curves(FORMS[form](CURVE))
    assert points[["object_id", "band"]].values.tolist() == (
        CURVE[["object_id", "band"]].values.tolist()
    )
    np.testing.assert_allclose(points["jd"], 2460000.5 + DAYS, rtol=0, atol=1e-8)
    np.testing.assert_allclose(points["flux"], FLUX, rtol=1e-12)
    np.testing.assert_allclose(points["flux_err"], FLUX * 0.03 * np.log(10) / 2.5, rtol=1e-12)


def test_columns_can_be_named():
    array = np.column_stack([60000 + DAYS, np.resize([1, 2], len(DAYS)), FLUX, FLUX / 30])
    roles = {"time": 0, "band": 1, "flux": 2, "flux_err": 3, "zp": 23.9}
    np.testing.assert_allclose(starling.light_curves(array, columns=roles)["flux"], FLUX)
    table = as_astropy_fluxes(CURVE)
    table.rename_column("flux", "signal")
    np.testing.assert_allclose(
        starling.light_curves(table, columns={"flux": "signal"})["flux"], FLUX
    )


def points_drawn(axes):
    return sum(
        len(bars[0].get_xdata()) for bars in axes.containers if "forecast" not in bars.get_label()
    )


@pytest.mark.parametrize(("saved", "named"), [("utf-16", None), ("cp1253", "cp1253")])
def test_a_file_in_another_encoding(tmp_path, saved, named):
    path = tmp_path / "curve.txt"
    CURVE.to_csv(path, sep="\t", index=False, encoding=saved)
    points = starling.light_curves(path, encoding=named)
    pd.testing.assert_frame_equal(points, starling.light_curves(CURVE))
    fit = starling.fit(path, encoding=named, device="cpu")
    axes = starling.plot_fit(fit, path, encoding=named, ax=Figure().subplots())
    assert points_drawn(axes) == len(CURVE)


def test_long_ids_stay_apart():
    ids = 2**62 + np.arange(len(CURVE)) % 2
    found = starling.light_curves(CURVE.assign(object_id=ids))["object_id"]
    assert set(found) == set(map(str, ids))


def test_fits_are_the_commands(command, engine, tmp_path):
    table = pd.concat([CURVE, CURVE[:3].assign(object_id="sparse")])
    table.to_csv(tmp_path / "curves.csv", index=False)
    command("fit", tmp_path / "curves.csv", "--device", "cpu", "-o", tmp_path / "fits.csv")
    stored = pd.read_csv(tmp_path / "fits.csv", float_precision="round_trip")
    for fits in (starling.fit(table, device="cpu"), engine.fit(tmp_path / "curves.csv")):
        pd.testing.assert_frame_equal(fits, stored.astype(fits.dtypes), check_exact=True)
    assert fits["fit_cost"].isna().tolist() == [False, True]
    assert fits["reasons"][1].startswith("too_few_points")
    assert np.isnan(starling.model_flux(fits.iloc[1], 2460000.5, "r"))
    assert engine.fit(table[:0]).empty


def test_faults_are_named(engine):
    with pytest.warns(starling.InputWarning, match="row 0: mag_err"):
        engine.fit(CURVE[:3].assign(mag_err=[0, 0.1, 0.1]))
    with pytest.raises(starling.InputError, match="band"):
        engine.fit(CURVE.drop(columns="band"))
    with pytest.raises(ValueError, match="differ in length"):
        engine.fit({**CURVE, "mag": [19.0]})
    with pytest.raises(TypeError, match="expected a table"):
        engine.fit(3)


def test_the_model_curve_and_its_plot(engine):
    fit = engine.fit(CURVE)
    row, jd = fit.iloc[0], 2460000.5 + DAYS
    names = ("a", "beta", "gamma", "t_0", "tau_rise", "tau_fall")
    wanted = villar(jd - row["fit_reference_jd"], *(row[f"fit_{name}_g"] for name in names))
    np.testing.assert_allclose(starling.model_flux(fit, jd, "g"), wanted, rtol=1e-9)
    magnitudes = starling.model_magnitude(next(fit.itertuples()), jd, "r")
    np.testing.assert_allclose(magnitudes[1::2], CURVE["mag"][1::2], atol=0.05)

    others = CURVE.assign(object_id="other")
    axes = starling.plot_fit(row, [CURVE, others], ax=Figure().subplots())
    assert points_drawn(axes) == len(CURVE)
    curve = axes.lines[0]
    assert curve.get_ydata().max() == pytest.approx(FLUX.max(), rel=0.05)
