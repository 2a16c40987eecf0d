"""A fit's model curve, and its plot."""

import ctypes
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from starling._curves import Roles, light_curves
from starling._library import VillarModel, lib

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Band = Literal["g", "r"]
Doubles = npt.NDArray[np.float64]
_STYLES: dict[Band, tuple[str, str]] = {"g": ("#009e73", "o"), "r": ("#d55e00", "s")}
_PLOTTED_DAYS = (-50, 100)


def _one_row(fit: Any) -> Any:
    if isinstance(fit, pd.DataFrame):
        if len(fit) != 1:
            raise ValueError(f"expected one row of results, not {len(fit)}")
        fit = fit.iloc[0]
    return fit._asdict() if hasattr(fit, "_asdict") else fit


def _evaluate(fit: Any, jd: npt.ArrayLike, band: Band) -> tuple[Doubles, Doubles]:
    if band not in _STYLES:
        raise ValueError(f"band must be 'g' or 'r', not {band!r}")
    row = _one_row(fit)
    names = [f"fit_{field[0]}_{band}" for field in VillarModel._fields_[:-1]]
    cells = [row[name] for name in (*names, "fit_reference_jd")]
    model = VillarModel(*(np.nan if pd.isna(cell) else float(cell) for cell in cells))
    times = np.array(getattr(jd, "jd", jd), np.float64, order="C")
    flux, mag = np.empty_like(times), np.empty_like(times)
    lib.starling_villar_curve(
        ctypes.byref(model), times.ctypes, times.size, flux.ctypes, mag.ctypes
    )
    return flux, mag


def model_flux(fit: Any, jd: npt.ArrayLike, band: Band) -> Doubles:
    """The model of one row of results at Julian Dates, in microjansky; NaN if it has no fit."""
    return _evaluate(fit, jd, band)[0]


def model_magnitude(fit: Any, jd: npt.ArrayLike, band: Band) -> Doubles:
    """The same in AB magnitudes; NaN where the flux is not positive."""
    return _evaluate(fit, jd, band)[1]


def plot_fit(
    fit: Any,
    photometry: Any = None,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots one row's model with matplotlib, over that object's points in `photometry`."""
    row = _one_row(fit)
    name, reference = row["object_id"], row["fit_reference_jd"]
    if pd.isna(reference):
        raise ValueError(f"{name} has no fit: {row['reasons']}")
    points = (
        None if photometry is None else light_curves(photometry, columns=columns, encoding=encoding)
    )
    if points is not None and not (points["object_id"] == "0").all():  # "0": it has no ids
        points = points[points["object_id"] == name]
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]

    days = np.linspace(*_PLOTTED_DAYS, 601)
    for band, (colour, marker) in _STYLES.items():
        ax.plot(days, model_flux(row, reference + days, band), color=colour, label=band)
        if points is not None:
            shown = (points["jd"] - reference).between(*_PLOTTED_DAYS)
            own = points[shown & (points["band"] == band)]
            values = (own["jd"] - reference, own["flux"], own["flux_err"])
            ax.errorbar(*values, fmt=marker, color=colour, markersize=4)
    ax.set(xlabel=f"Days from JD {reference:.2f}", ylabel="Flux (µJy)", xlim=_PLOTTED_DAYS)
    ax.set_title(str(name), parse_math=False)
    ax.legend()
    return ax
