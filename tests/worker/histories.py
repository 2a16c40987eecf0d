"""Hand-made photometry for stored alerts, and a way to compare nested results."""

import math


def leaves(value, path=""):
    """Each value by its dotted path, with NaN as None."""
    if isinstance(value, dict):
        return {p: v for key in value for p, v in leaves(value[key], f"{path}.{key}").items()}
    return {path: None if isinstance(value, float) and math.isnan(value) else value}


def leaves_of_ztf(group):
    """Of a group in `enrich`'s row, less the values that only Rubin's asteroids have."""
    rubins = {f".sso.{name}" for name in ("sky_motion", "phase_angle", "helio_dist", "topo_dist")}
    return {path: v for path, v in leaves(group).items() if v is not None or path not in rubins}


def detection(jd, mag, band="g", programid=1):
    point = {"jd": jd, "band": band, "programid": programid, "diffmaglim": 20.5, "ra": 1.0}
    return point | {
        "dec": 2.0,
        "magpsf": mag,
        "sigmapsf": 0.1,
        "snr_psf": 10.9,
        "psfFlux": 1e10,
        "psfFluxErr": 1e9,
    }


def with_history(alert, *points):
    """Each point is (days before the alert, magnitude, ...)."""
    jd = alert.alert["candidate"]["jd"]
    alert.aux["prv_candidates"] = [detection(jd - ago, *rest) for ago, *rest in points]
    alert.aux["fp_hists"] = []
    return alert
