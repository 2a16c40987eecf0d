"""The two-band Villar model and its objectives as BOOM defines them, in NumPy and float64.

Its search is differential evolution, so it shares no method with starling's.
"""

import math

import numpy as np

NAMES = ("A", "beta", "gamma", "t_0", "tau_rise", "tau_fall", "extra_sigma")
IS_LOG = np.array([name not in ("beta", "t_0") for name in NAMES])
IS_FLUX = np.array([name in ("A", "extra_sigma") for name in NAMES])
# The searched values: seven for r, then the offsets that give g.
LOW, HIGH, MEAN, SPREAD = np.array(
    [
        (-0.2, 0.15, -0.009, 0.1),
        (-0.01, 0.03, 0.009, 0.01),
        (0.8, 2.0, 1.327, 0.4),
        (-50, 30, -12, 15),
        (-0.3, 1.0, 0.36, 0.35),
        (0.8, 2.2, 1.454, 0.4),
        (-2.5, -0.3, -1.033, 0.5),
        (-0.3, 0.2, -0.015, 0.08),
        (-0.02, 0.02, -0.001, 0.008),
        (-0.8, 0.5, -0.095, 0.25),
        (-5, 3, -1.181, 1.5),
        (-1.0, 0.5, -0.195, 0.35),
        (-0.8, 0.3, -0.323, 0.25),
        (-0.6, 0.6, -0.025, 0.3),
    ]
).T


def parameters(searched):
    """Each band's seven parameters along the first axis, ready to broadcast over points."""
    r = searched[..., :7]
    return {
        band: np.moveaxis(np.where(IS_LOG, 10**values, values), -1, 0)[..., np.newaxis]
        for band, values in (("r", r), ("g", r + searched[..., 7:]))
    }


def searched_values(fit):
    """From the `villar_fit` of a result."""
    stored = np.array([[fit[f"{name}_ZTF_{band}"] for name in NAMES] for band in "rg"])
    stored[:, IS_FLUX] /= fit["peak_flux"]
    stored[:, IS_LOG] = np.log10(stored[:, IS_LOG])
    return np.concatenate([stored[0], stored[1] - stored[0]])


def model(phase, a, beta, gamma, t_0, tau_rise, tau_fall, _):
    t = np.maximum(phase - t_0, -50 * tau_rise)
    fall = np.exp(-np.maximum(t - gamma, 0) / tau_fall)
    return a * (1 - beta * np.minimum(t, gamma)) * fall / (1 + np.exp(-t / tau_rise))


def violation(searched):
    """How far the values lie outside the bounds and constraints; 0 inside."""
    total = (np.maximum(LOW - searched, searched - HIGH).clip(0) / (HIGH - LOW)).sum(-1)
    for _, beta, gamma, _, rise, fall, _ in parameters(searched).values():
        for limited in (beta * (gamma + fall), np.exp(-gamma / rise) * (fall / rise - 1)):
            total = total + (limited[..., 0] - 1).clip(0)
    return total


def merged(points, reference_jd):
    """Phase, flux and error of one band's points, each 0.04 d run as one, within the window."""
    runs = []
    for point in sorted(points):
        flux = 10 ** ((23.9 - point.mag) / 2.5)
        row = (point.jd - reference_jd, flux, (flux * point.err * math.log(10) / 2.5) ** -2)
        if not runs or row[0] - runs[-1][0][0] >= 0.04:
            runs.append([])
        runs[-1].append(row)
    rows = [
        (*np.average(run[:, :2], 0, run[:, 2]), run[:, 2].sum() ** -0.5)
        for run in map(np.array, runs)
    ]
    return np.array([row for row in rows if -50 <= row[0] <= 100]).reshape(-1, 3).T


class Curve:
    def __init__(self, points, reference_jd=None):
        red = [point for point in points if point.band == "r"] or points
        self.reference_jd = reference_jd or min(red, key=lambda p: (p.mag, -p.jd)).jd
        self.bands = {
            b: merged([p for p in points if p.band == b], self.reference_jd) for b in "rg"
        }
        self.counts = {band: rows.shape[1] for band, rows in self.bands.items()}
        self.can_be_fitted = min(self.counts.values()) >= 3
        self.peak_flux = max(rows[1].max(initial=0) for rows in self.bands.values())

    def terms(self, searched):
        """For each band: its chi-square, its summed log variance and its number of points."""
        for band, values in parameters(searched).items():
            phase, (flux, error) = self.bands[band][0], self.bands[band][1:] / self.peak_flux
            variance = error**2 + values[-1] ** 2
            chi2 = ((flux - model(phase, *values)) ** 2 / variance).sum(-1)
            yield chi2, np.log(variance).sum(-1), len(phase)

    def cost(self, searched, objective):
        total = sum(self.counts.values())
        return 0.5 * (((searched - MEAN) / SPREAD) ** 2).sum(-1) + sum(
            0.5 * (total * chi2 / count if objective == "boom" else chi2 + log_variance)
            for chi2, log_variance, count in self.terms(searched)
        )

    def reduced_chi2(self, searched):
        chi2 = sum(terms[0] for terms in self.terms(searched))
        return chi2 / max(sum(self.counts.values()) - 14, 1)

    def lowest_cost(self, objective, islands=3, size=40, steps=900):
        random = np.random.default_rng(1)
        island = np.arange(islands)[:, np.newaxis]

        def judged(values):
            outside = violation(values)
            return np.where(outside > 0, 1e12 * (1 + outside), self.cost(values, objective))

        members = random.normal(MEAN, SPREAD, (islands, size, 14)).clip(LOW, HIGH)
        costs = judged(members)
        for _ in range(steps):
            good = members[island, costs.argsort()[:, random.integers(size // 4, size=size)]]
            one, other = (members[:, random.permutation(size)] for _ in range(2))
            step = random.uniform(0.4, 0.9, (islands, size, 1)) * (good - members + one - other)
            trials = (members + step * (random.random(step.shape) < 0.9)).clip(LOW, HIGH)
            trial_costs = judged(trials)
            better = trial_costs < costs
            members[better], costs[better] = trials[better], trial_costs[better]
        return costs.min()
