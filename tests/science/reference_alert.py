"""A ZTF packet's properties and network inputs, in plain Python and float64.

It follows BOOM's definitions and the networks' training code, and shares nothing with src/.
"""

import gzip
import io
import math
from typing import NamedTuple

import numpy as np
from astropy.io import fits

BANDS = {1: "g", 2: "r", 3: "i"}
SIDE = 63
ACAI_FEATURES = """drb diffmaglim ra dec magpsf sigmapsf chipsf fwhm sky chinr sharpnr sgscore1
    distpsnr1 sgscore2 distpsnr2 sgscore3 distpsnr3 ndethist ncovhist scorr nmtchps clrcoeff
    clrcounc neargaia neargaiabright"""
BTSBOT_FEATURES = """sgscore1 distpsnr1 sgscore2 distpsnr2 fwhm magpsf sigmapsf chipsf ra dec
    diffmaglim ndethist nmtchps age days_since_peak days_to_peak peakmag drb ncovhist nnondet chinr
    sharpnr scorr sky maxmag"""


class Point(NamedTuple):
    jd: float
    band: str
    mag: float
    err: float
    positive: bool = True


def single(value):
    return float(np.float32(value))


def in_order(points, key):
    """By time, with the first of those that share a key."""
    firsts = {}
    for point in points:
        firsts.setdefault(key(point), point)
    return sorted(firsts.values(), key=lambda point: point.jd)


def detections(packet):
    candidate = packet["candidate"]
    points = [
        Point(p["jd"], BANDS[p["fid"]], p["magpsf"], p["sigmapsf"], p["isdiffpos"] in ("t", "1"))
        for p in [*(packet["prv_candidates"] or []), candidate]
        if p["magpsf"] is not None and p["jd"] <= candidate["jd"]
    ]
    return in_order(points, lambda point: point.jd)


def light_curve(packet):
    """The detections, and forced points above 3 sigma where there is none."""
    points = detections(packet)
    for p in packet.get("fp_hists") or []:
        flux, error = p["forcediffimflux"], p["forcediffimfluxunc"]
        if p["procstatus"] != "0" or {flux, error, p["magzpsci"]} & {None, -99999}:
            continue
        if abs(flux) / error > 3 and p["jd"] <= packet["candidate"]["jd"]:
            mag = single(p["magzpsci"] - 2.5 * math.log10(abs(flux)))
            err = single(2.5 / math.log(10) * error / abs(flux))
            points.append(Point(p["jd"], BANDS[p["fid"]], mag, err, flux > 0))
    return in_order(points, lambda point: (point.jd, point.band))


def straight_line(points):
    low, high = (extreme(points, key=lambda point: point.mag) for extreme in (min, max))
    span = points[-1].jd - points[0].jd
    if span <= 0.01 or low.mag + low.err >= high.mag - high.err:
        return None
    x, y, err = np.array([(p.jd - points[0].jd, p.mag, p.err) for p in points]).T
    line, covariance = np.polyfit(x, y, 1, w=1 / err, cov="unscaled")
    chi2, dof = float((((y - np.polyval(line, x)) / err) ** 2).sum()), len(points) - 2
    return {
        "rate": line[0],
        "rate_error": math.sqrt(covariance[0, 0]),
        "chi2": chi2 if dof else 0.0,
        "dof": dof,
        "red_chi2": chi2 / dof if dof else None,
        "nb_data": len(points),
        "dt": span,
    }


def band_record(points):
    if not points:
        return None
    peak = min(points, key=lambda point: point.mag)
    at = points.index(peak)
    return {
        "peak_jd": peak.jd,
        "peak_mag": peak.mag,
        "peak_mag_err": peak.err,
        "dt": points[-1].jd - points[0].jd,
        "rising": straight_line(points[: at + 1]),
        "fading": straight_line(points[at:]),
    }


def flags(candidate):
    c = {
        name: value if value is not None else 0 if name.startswith("sgscore") else math.inf
        for name, value in candidate.items()
    }
    score, distance = c["sgscore1"], c["distpsnr1"]
    red = c["srmag1"] > 0 and any(0 < c[x] < c["srmag1"] - 3 for x in ("szmag1", "simag1"))
    return {
        "rock": 0 <= c["ssdistnr"] < 12 and c["ssmagnr"] >= 0,
        "star": (score > single(0.76) and 0 <= distance <= 2)
        or (score > single(0.2) and 0 <= distance <= 1 and red),
        "near_brightstar": (0 <= c["neargaiabright"] <= 20 and 0 < c["maggaiabright"] <= 12)
        or any(
            c[f"sgscore{n}"] > single(0.49) and c[f"distpsnr{n}"] <= 20 and 0 < c[f"srmag{n}"] <= 15
            for n in (1, 2, 3)
        )
        or (score == 0.5 and distance < 0.5 and min(c[f"s{b}mag1"] for b in "gri") < 17),
    }


def solar_system(candidate):
    named = (candidate["ssnamenr"] or "null").lower() != "null"
    distance, mag = (candidate[name] for name in ("ssdistnr", "ssmagnr"))
    return {
        "is_sso": named,
        "designation": candidate["ssnamenr"] if named else None,
        "separation_arcsec": distance if distance is not None and distance >= 0 else None,
        "predicted_mag": mag if mag is not None and mag >= 0 else None,
        "source": "ipac" if named else None,
    }


def detection_history(points, now):
    positive, negative = ([p.jd for p in points if p.positive == sign] for sign in (True, False))
    return {
        "n_det": len(points),
        "n_pos": len(positive),
        "n_neg": len(negative),
        "first_neg_jd": min(negative, default=None),
        "last_neg_jd": max(negative, default=None),
        "n_pos_30d": sum(jd >= now - 30 for jd in positive),
        "n_neg_30d": sum(jd >= now - 30 for jd in negative),
    }


def properties(packet):
    candidate, curve = packet["candidate"], light_curve(packet)
    return flags(candidate) | {
        "stationary": curve[-1].jd - curve[0].jd > 0.01,
        "photstats": {b: band_record([p for p in curve if p.band == b]) for b in BANDS.values()},
        "sso": solar_system(candidate),
        "detection_history": detection_history(detections(packet), candidate["jd"]),
        "activity": {"aperture_excess": candidate["magpsf"] - candidate["magap"]},
    }


def features(packet, names):
    candidate, points = packet["candidate"], detections(packet)
    peak = min(points, key=lambda point: point.mag)
    start = min(candidate["jdstarthist"], points[0].jd)
    values = candidate | {
        "age": candidate["jd"] - start,
        "days_since_peak": candidate["jd"] - peak.jd,
        "days_to_peak": peak.jd - start,
        "peakmag": peak.mag,
        "maxmag": max(point.mag for point in points),
        "nnondet": candidate["ncovhist"] - candidate["ndethist"],
    }
    return np.array([values[name] for name in names.split()], np.float32)


def stamps(packet):
    for kind in ("Science", "Template", "Difference"):
        data = gzip.decompress(packet[f"cutout{kind}"]["stampData"])
        yield np.nan_to_num(fits.getdata(io.BytesIO(data))).astype(float)


def image(packet, centred):
    """Channels, rows, columns; each plane has a norm of 1."""
    planes = np.zeros((3, SIDE, SIDE))
    for plane, stamp in zip(planes, stamps(packet), strict=True):
        top, left = (math.ceil((SIDE - size) / 2) * centred for size in stamp.shape)
        plane[top:, left:][: stamp.shape[0], : stamp.shape[1]] = stamp / np.linalg.norm(stamp)
    return planes
