"""One object's points, fit and forecast, drawn with matplotlib."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from starling._curves import Bands, Roles, read_curves
from starling._errors import InputError, InputWarning, warn_caller
from starling._library import choice
from starling._model import (
    Band,
    Doubles,
    Objective,
    covariance_in,
    flux_error,
    model_flux,
    one_row,
    points_of,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {
    **{"u": "#3b82f6", "g": "#009e73", "r": "#d55e00", "i": "#b58900"},
    **{"z": "#b45bcf", "y": "#8d6e63", "c": "#0aa5c2", "o": "#f08c00"},
}
_FITTED_BANDS: tuple[Band, ...] = ("g", "r")
_FITTED_DAYS = (-50, 100)
_ZERO_POINT = 23.9  # of the microjansky


def _magnitudes(flux: Any) -> Any:
    return _ZERO_POINT - 2.5 * np.log10(np.maximum(flux, 1e-6))


def _fluxes(mag: Any) -> Any:
    return 10 ** (0.4 * (_ZERO_POINT - np.asarray(mag, np.float64)))


def _style(band: str) -> dict[str, Any]:
    return {"fmt": "s" if band == "r" else "o", "color": _COLOURS.get(band, "grey"), "ms": 4}


class _Plot:
    def __init__(self, ax: "Axes", row: dict[str, Any], origin: float, in_mags: bool) -> None:
        self.ax, self.row, self.origin, self.in_mags = ax, row, origin, in_mags
        self.shown: list[float] = []  # the heights that must be in view

    def height(self, flux: Any) -> Any:
        return _magnitudes(flux) if self.in_mags else flux

    def model(self, days: Doubles, covariance: pd.DataFrame | None) -> None:
        for band in _FITTED_BANDS:
            flux = model_flux(self.row, self.origin + days, band)
            self.ax.plot(days, self.height(flux), color=_COLOURS[band], label=band)
            self.shown.append(self.height(flux.max()))
            if covariance is not None:
                error = flux_error(self.row, covariance, self.origin + days, band)
                edges = self.height(flux - error), self.height(flux + error)
                self.ax.fill_between(days, *edges, color=_COLOURS[band], alpha=0.15, linewidth=0)

    def points(self, points: pd.DataFrame, labelled: tuple[str, ...]) -> None:
        value, error = ("mag", "mag_err") if self.in_mags else ("flux", "flux_err")
        for band in sorted(set(points["band"])):
            own = points[points["band"] == band]
            seen = own[own[value].notna()]
            if len(seen):
                label = None if band in labelled else band
                self.ax.errorbar(seen["day"], seen[value], seen[error], label=label, **_style(band))
                self.shown += list(seen[value])
            limits = own[own[value].isna() & own["limit"].notna()]
            if len(limits):
                depths = self.height(_fluxes(limits["limit"]))
                look = {"facecolors": "none", "edgecolors": _style(band)["color"], "alpha": 0.6}
                self.ax.scatter(limits["day"], depths, 20, marker="v", **look)
                self.shown.append(float(np.median(depths)))

    def forecast(self) -> None:
        def quantiles(name: str) -> Doubles:
            return np.array([self.row[f"forecast_{name}_p{q}"] for q in (16, 50, 84)], np.float64)

        ahead = self.row["forecast_from_jd"] - self.origin + np.array([3, 7])
        week = self.height(_fluxes([quantiles("mag_3d"), quantiles("mag_7d")]))
        look: dict[str, Any] = {"facecolor": "none", "edgecolor": _COLOURS["r"], "hatch": "////"}
        self.ax.fill_between(ahead, week[:, 0], week[:, 2], label="forecast of r", **look)
        days = quantiles("peak_jd") - self.origin
        peak = self.height(_fluxes(quantiles("peak_mag")))
        across, up = (np.diff(np.sort(values))[:, None] for values in (days, peak))
        self.ax.errorbar(days[1], peak[1], up, across, "kD", ms=5, lw=1, label="forecast peak")
        self.shown += [*week.ravel(), *peak]

    def residuals(self, points: pd.DataFrame) -> "Axes":
        """Hangs a panel below the axes."""
        box = self.ax.inset_axes((0, -0.34, 1, 0.3), sharex=self.ax)
        box.axhline(0, color="grey", linewidth=0.8)
        for band in _FITTED_BANDS:
            own = points[(points["band"] == band) & points["flux"].notna()]
            misfit = own["flux"] - model_flux(self.row, own["jd"], band)
            box.errorbar(own["day"], misfit, own["flux_err"], **_style(band))
        box.set_ylabel("Residual (µJy)")
        self.ax.tick_params(labelbottom=False)
        return box

    def label_heights(self) -> None:
        ax, shown = self.ax, self.shown if self.in_mags else [0, *self.shown]
        low, high = min(shown), max(shown)
        margin = max(0.08 * (high - low), 0.2 if self.in_mags else 1e-6)
        if self.in_mags:
            ax.set(ylim=(high + margin, low - margin), ylabel="Magnitude (AB)")
            return
        ax.set(ylim=(low - margin, high + margin), ylabel="Flux (µJy)")
        mags = np.ceil(2 * _magnitudes(high + margin)) / 2 + np.array([0, 0.5, 1, 1.5, 2.5])
        beside = ax.secondary_yaxis("right")
        beside.set_yticks(_fluxes(mags), [f"{mag:g}" for mag in mags])
        beside.set_ylabel("Magnitude (AB)")


def plot_fit(
    fit: Any,
    photometry: Any = None,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    bands: Bands | None = None,
    keep_flagged: bool = False,
    ax: "Axes | None" = None,
    y: Literal["flux", "mag"] = "flux",
    residuals: bool | None = None,
    objective: Objective = "likelihood",
) -> "Axes":
    """Plots one row's fit and forecast, with that object's points and limits in `photometry`.

    `photometry` is whatever `light_curves` takes; with it the fit gets a 1-sigma band, for which
    `objective` is the one that was fitted. Residuals go below the axes, by default only if those
    are made here.
    """
    in_mags = choice("y", y, ("flux", "mag")) == 1
    row = one_row(fit)
    name = row["object_id"]
    has_fit, has_forecast = (
        pd.notna(row.get(f"{n}_jd")) for n in ("fit_reference", "forecast_from")
    )
    if not has_fit and not has_forecast:
        raise ValueError(f"{name} has no fit: {row['reasons']}")
    origin = row["fit_reference_jd" if has_fit else "forecast_first_jd"]

    points, covariance, span = None, None, _FITTED_DAYS
    if photometry is not None:
        with read_curves(photometry, columns, encoding, bands, keep_flagged) as curves:
            known_as, points = points_of(curves, row)
            try:
                covariance = covariance_in(curves, known_as, row, objective) if has_fit else None
            except InputError as cause:
                warn_caller(f"the fit is drawn with no error band, as {cause}", InputWarning)
        points = points.assign(day=points["jd"] - origin)
        points = points[points["day"].between(*_FITTED_DAYS)]
    if points is not None and len(points):
        span = (points["day"].min() - 3, points["day"].max() + 10)
    if has_forecast and row["forecast_from_jd"] - origin < span[1]:
        span = (span[0], max(span[1], min(row["forecast_peak_jd_p84"] - origin + 2, span[1] + 30)))
    else:
        has_forecast = has_forecast and not has_fit  # it is of a later episode than the fit

    if residuals is None:
        residuals = ax is None
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    plot = _Plot(ax, row, origin, in_mags)
    if has_fit:
        plot.model(np.linspace(*_FITTED_DAYS, 601), covariance)
    if points is not None:
        plot.points(points, _FITTED_BANDS if has_fit else ())
    if has_forecast:
        plot.forecast()
    plot.label_heights()
    lowest = plot.residuals(points) if residuals and has_fit and points is not None else ax
    lowest.set(xlabel=f"Days from JD {origin:.2f}", xlim=span)
    ax.set_title(str(name), parse_math=False)
    ax.legend(fontsize="small")
    return ax
