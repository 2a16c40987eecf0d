"""The documents that BOOM's ingest makes of a Rubin packet."""

import math

import numpy as np
from bson import Int64
from ingest import Stored, f32


def _point(raw, forced=False):
    point = {"ra": 150.0, "dec": 2.0} | {
        key: value for key, value in raw.items() if value is not None
    }
    flux, error = f32(raw["psfFlux"]), f32(raw["psfFluxErr"])
    leap_seconds = 37 if raw["midpointMjdTai"] > 57754 else 36
    point["jd"] = raw["midpointMjdTai"] - leap_seconds / 86400 + 2400000.5
    point["diffmaglim"] = float(f32(31.4) - f32(2.5) * f32(math.log10(f32(5) * error)))
    if not forced or abs(flux) / error > 3:
        point["magpsf"] = float(f32(31.4) - f32(2.5) * f32(math.log10(abs(flux))))
        point["sigmapsf"] = float(f32(2.5) / f32(np.log(10)) * (error / abs(flux)))
        point |= {"snr_psf": float(abs(flux) / error), "isdiffpos": bool(flux > 0)}
    return point


def _merged(points):
    first_at = {point["jd"]: point for point in reversed(points)}
    return [first_at[jd] for jd in sorted(first_at)]


def ingest_lsst(packet, object_id=None):
    own = {"visit": Int64(1), "detector": 1, "magap": 22.0, "sigmagap": 0.125}
    own |= _point(packet["diaSource"])
    asteroid = own.get("ssObjectId") or None
    own["objectId"] = object_id or str(own.get("diaObjectId") or f"sso{asteroid}")
    place = {"type": "Point", "coordinates": [own["ra"] - 180, own["dec"]]}
    common = {"coordinates": {"radec_geojson": place}, "created_at": 1.0, "updated_at": 1.0}
    alert = {"_id": Int64(own["diaSourceId"]), "objectId": own["objectId"], "candidate": own}
    alert |= {"ssObjectId": asteroid and str(asteroid), "ss_source": packet.get("ssSource")}
    aux = {
        "_id": own["objectId"],
        "prv_candidates": _merged([*map(_point, packet["prvDiaSources"] or []), own]),
        "fp_hists": _merged([_point(raw, True) for raw in packet["prvDiaForcedSources"] or []]),
        "cross_matches": {"LSPSC": []},
        "aliases": {"ZTF": [], "DECAM": []},
    }
    return Stored(own["diaSourceId"], alert | common, aux | common, None)
