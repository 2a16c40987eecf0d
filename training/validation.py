"""Tables and a plot of how forecasts of unseen objects fared."""

from pathlib import Path
from types import ModuleType

import numpy as np
from curves import Curve, Floats
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Row = dict[str, str]

CUTS = ("n2", "n3", "n5", "n8", "any", "whole")
YEAR_2024_JD = 2460310.5
SCORES = {
    "Peak time: error, days": ("peak_jd", "median_error", ".2f"),
    "Peak time: coverage": ("peak_jd", "coverage", ".0%"),
    "Peak magnitude: error": ("peak_mag", "median_error", ".3f"),
    "Peak magnitude: pinball": ("peak_mag", "pinball", ".3f"),
    "Peak magnitude: coverage": ("peak_mag", "coverage", ".0%"),
    "In 3 days: pinball": ("mag_3d", "pinball", ".3f"),
    "In 3 days: coverage": ("mag_3d", "coverage", ".0%"),
    "In 7 days: pinball": ("mag_7d", "pinball", ".3f"),
    "In 7 days: coverage": ("mag_7d", "coverage", ".0%"),
    "`p_bright`: Brier": ("bright", "brier", ".3f"),
    "`p_bright`: calibration error": ("bright", "calibration_error", ".3f"),
    "Type: log-loss": ("type", "log_loss", ".3f"),
    "Type: accuracy": ("type", "accuracy", ".3f"),
    "Type: macro-F1": ("type", "macro_f1", ".2f"),
    "Type: calibration error": ("type", "calibration_error", ".3f"),
}


def pair(curves: list[Curve], results: dict[str, Row], cut: str) -> tuple[list[Row], list[Row]]:
    having = [curve for curve in curves if cut in curve.truths]
    return [results.get(f"{c.name}@{cut}", {}) for c in having], [c.truths[cut] for c in having]


def print_scores(
    judge: ModuleType, title: str, curves: list[Curve], results: dict[str, Row]
) -> None:
    scores = [judge.score_cut(*pair(curves, results, cut), weighted=True) for cut in CUTS]
    print(
        f"\n{title}: {len(curves)} objects\n\n| | {' | '.join(CUTS)} |\n|{'---|' * (len(CUTS) + 1)}"
    )
    for label, (target, metric, style) in SCORES.items():
        cells = [format(s[target][metric], style) if target in s else "" for s in scores]
        print(f"| {label} | {' | '.join(cells)} |")
    print(f"\nTypes of whole curves: {scores[-1]['type']}")


def plot_reliability(
    axes: Axes, label: str, chance: Floats, happened: Floats, weight: Floats
) -> None:
    bins = np.minimum(chance * 10, 9).astype(int)
    shown = np.bincount(bins) >= 30
    total = np.bincount(bins, weight)[shown]
    given, seen = (
        np.bincount(bins, weight * values)[shown] / total for values in (chance, happened)
    )
    axes.plot(given, seen, "o-", markersize=3, linewidth=1, label=label)


def plot_calibration(
    judge: ModuleType, curves: list[Curve], results: dict[str, Row], path: Path
) -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    of_bright, of_type = figure.subplots(1, 2, sharey=True)
    for cut, label in {"n2": "2 detections", "n5": "5 detections", "whole": "whole curve"}.items():
        rows, truths = pair(curves, results, cut)
        chance, peak = judge.column(rows, "p_bright"), judge.column(truths, "peak_mag")
        classes = np.array([truth["class"] for truth in truths])
        still_faint = judge.column(truths, "brightest_so_far") > judge.BRIGHT
        use = np.isfinite(chance + peak) & still_faint & (classes != "other")
        if cut != "whole":
            weight = judge.stream_weight(peak[use])
            plot_reliability(of_bright, label, chance[use], peak[use] < judge.BRIGHT, weight)
        use = np.isfinite(chance) & (classes != "")
        chances = np.concatenate([judge.column(rows, f"p_{name}")[use] for name in judge.CLASSES])
        happened = np.concatenate([classes[use] == name for name in judge.CLASSES])
        plot_reliability(of_type, label, chances, happened, np.ones(len(chances)))
    of_bright.set(xlabel="p_bright, while still fainter than 18.5", ylabel="Share that came true")
    of_type.set(xlabel="Chance of each type")
    for axes in (of_bright, of_type):
        axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, zorder=0)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def has_five_in_each_band(curve: Curve) -> bool:
    return bool(np.bincount(curve.rows["band"][curve.detections()], minlength=2).min() >= 5)


def report(judge: ModuleType, curves: list[Curve], results: dict[str, Row], plot: Path) -> None:
    print(f"Answered {len(results)} of {sum(len(curve.truths) for curve in curves)} cuts")
    samples = {
        "All": curves,
        "Found from 2024 on": [curve for curve in curves if curve.start_jd >= YEAR_2024_JD],
        "Supernovae with 5 detections in each band": [
            curve for curve in curves if curve.is_supernova() and has_five_in_each_band(curve)
        ],
    }
    for title, sample in samples.items():
        print_scores(judge, title, sample, results)
    plot_calibration(judge, curves, results, plot)
