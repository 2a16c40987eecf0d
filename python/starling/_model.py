"""A fit's model curve, and the covariance of its parameters."""

import ctypes
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from starling._curves import Bands, Roles, read_curves
from starling._errors import ArgumentError
from starling._library import OBJECTIVES, VillarModel, call, choice, encode, lib
from starling._results import collect

Band = Literal["g", "r"]
Objective = Literal["likelihood", "boom"]
Doubles = npt.NDArray[np.float64]
MJD_ZERO = 2400000.5

_LARGEST_MJD = 1e6
_SHAPE = ("a", "beta", "gamma", "t_0", "tau_rise", "tau_fall")
_PARAMETERS = [f"fit_{name}_{band}" for band in "rg" for name in (*_SHAPE, "extra_sigma")]


def one_row(fit: Any) -> dict[str, Any]:
    """Its values by column, with NaN for each that is missing."""
    if isinstance(fit, pd.DataFrame):
        if len(fit) != 1:
            raise ValueError(f"expected one row of results, not {len(fit)}")
        fit = fit.iloc[0]
    if hasattr(fit, "_asdict"):
        fit = fit._asdict()
    names = (fit.dtype.names or ()) if isinstance(fit, np.void) else fit.keys()
    cells = {name: fit[name] for name in names}
    return {
        name: np.nan if cell is np.ma.masked or pd.isna(cell) is True else cell
        for name, cell in cells.items()
    }


def _julian_dates(time: Any) -> Doubles:
    times = np.array(getattr(time, "jd", time), np.float64, order="C")
    times[times < _LARGEST_MJD] += MJD_ZERO
    return times


def _evaluate(fit: Any, jd: npt.ArrayLike, band: Band) -> tuple[Doubles, Doubles]:
    if band not in ("g", "r"):
        raise ValueError(f"band must be 'g' or 'r', not {band!r}")
    row = one_row(fit)
    names = [*(f"fit_{name}_{band}" for name in _SHAPE), "fit_reference_jd"]
    model = VillarModel(*(float(row[name]) for name in names))
    times = _julian_dates(jd)
    flux, mag = np.empty_like(times), np.empty_like(times)
    lib.starling_villar_curve(
        ctypes.byref(model), times.ctypes, times.size, flux.ctypes, mag.ctypes
    )
    return flux, mag


def model_flux(fit: Any, jd: npt.ArrayLike, band: Band) -> Doubles:
    """The model of one row of results, in microjansky; NaN if it has no fit.

    Times are Julian Dates, MJDs or an astropy Time.
    """
    return _evaluate(fit, jd, band)[0]


def model_magnitude(fit: Any, jd: npt.ArrayLike, band: Band) -> Doubles:
    """The same in AB magnitudes; NaN where the flux is not positive."""
    return _evaluate(fit, jd, band)[1]


def covariance_in(
    curves: ctypes.c_void_p, object_id: str, row: dict[str, Any], objective: Objective
) -> pd.DataFrame:
    parameters = np.array([row[name] for name in _PARAMETERS], np.float64)
    matrix = np.empty((len(parameters), len(parameters)))
    call(
        lib.starling_villar_covariance,
        curves,
        encode(object_id),
        row.get("jd", np.inf),
        choice("objective", objective, OBJECTIVES),
        parameters.ctypes,
        row["fit_reference_jd"],
        matrix.ctypes,
    )
    return pd.DataFrame(matrix, _PARAMETERS, _PARAMETERS)


def flux_error(row: dict[str, Any], covariance: pd.DataFrame, jd: Doubles, band: Band) -> Doubles:
    """The 1-sigma error of the model, to first order."""
    names = [f"fit_{name}_{band}" for name in _SHAPE]
    matrix = covariance.loc[names, names].to_numpy()
    shape = {name: row[name] for name in (*names, "fit_reference_jd")}
    slopes = []
    for name, step in zip(names, 0.01 * np.sqrt(matrix.diagonal()), strict=True):
        above, below = (model_flux(shape | {name: row[name] + s}, jd, band) for s in (step, -step))
        slopes.append((above - below) / (2 * step))
    return np.asarray(np.sqrt(np.einsum("at,ab,bt->t", slopes, matrix, slopes)))


def fit_covariance(
    fit: Any,
    photometry: Any,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    bands: Bands | None = None,
    keep_flagged: bool = False,
    objective: Objective = "likelihood",
) -> pd.DataFrame:
    """The covariance of one row's 14 parameters, labelled by their columns.

    `photometry` and `objective` are those that were fitted. For an alert's row, points after the
    alert are left out.
    """
    row = one_row(fit)
    if pd.isna(row["fit_reference_jd"]):
        raise ArgumentError(f"{row['object_id']} has no fit: {row['reasons']}")
    with read_curves(photometry, columns, encoding, bands, keep_flagged) as curves:
        return covariance_in(curves, points_of(curves, row)[0], row, objective)


def points_of(curves: ctypes.c_void_p, row: dict[str, Any]) -> tuple[str, pd.DataFrame]:
    """The id and the points of a row's object. A table without ids is the object "0"."""
    for name in (str(row["object_id"]), "0"):
        points = collect(lib.starling_curves_photometry, curves, encode(name), quiet=name == "0")
        if len(points):
            return name, points
    return str(row["object_id"]), points
