"""The documents that BOOM's ingest makes of a ZTF packet."""

import base64
import ctypes
import json
import struct
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fastavro
import numpy as np
from bson import Int64

Document = dict[str, Any]
f32 = np.float32
# BOOM calls the C library's, and NumPy's own differs in the last bit on some processors.
log10f = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)(("log10f", ctypes.CDLL("libm.so.6")))

STAMPS = ("cutoutScience", "cutoutTemplate", "cutoutDifference")
BANDS = {1: "g", 2: "r", 3: "i"}
CANDIDATE_FIELDS = """
    jd fid pid diffmaglim programpi programid candid isdiffpos nid rcid field ra dec magpsf sigmapsf
    chipsf magap sigmagap distnr magnr sigmagnr chinr sharpnr sky fwhm classtar mindtoedge seeratio
    aimage bimage elong nneg nbad rb ssdistnr ssmagnr ssnamenr ranr decnr sgmag1 srmag1 simag1
    szmag1 sgscore1 distpsnr1 ndethist ncovhist jdstarthist scorr sgmag2 srmag2 simag2 szmag2
    sgscore2 distpsnr2 sgmag3 srmag3 simag3 szmag3 sgscore3 distpsnr3 nmtchps dsnrms ssnrms dsdiff
    magzpsci magzpsciunc magzpscirms zpmed exptime drb clrcoeff clrcounc neargaia maggaia
    neargaiabright maggaiabright psfFlux psfFluxErr snr_psf apFlux apFluxErr snr_ap band
""".split()  # noqa: SIM905


@dataclass
class Stored:
    """One alert's three documents. Any of them can be set to None."""

    candid: int
    alert: Any
    aux: Any
    cutouts: Any

    def s3_body(self) -> bytes:
        stamps = {name: base64.b64encode(self.cutouts[name]).decode() for name in STAMPS}
        return json.dumps({"candid": self.candid, **stamps}, separators=(",", ":")).encode()

    def cache_entry(self) -> bytes:
        stamps = [self.cutouts[name] for name in STAMPS]
        return b"".join(struct.pack("<Q", len(stamp)) + stamp for stamp in stamps)

    def renumbered(self, candid: int, object_id: str) -> "Stored":
        """A copy that shares what lies below the candidate."""
        number = Int64(candid)
        candidate = self.alert["candidate"] | {"candid": number}
        return Stored(
            candid,
            self.alert | {"_id": number, "objectId": object_id, "candidate": candidate},
            self.aux | {"_id": object_id},
            self.cutouts and self.cutouts | {"_id": number},
        )


def candids(alerts: Iterable[Stored]) -> list[int]:
    return sorted(one.candid for one in alerts)


def read_packets(path: Path) -> Iterator[Any]:
    """Of an Avro file, a tar archive, or a folder of these."""
    if path.is_dir():
        for entry in sorted(path.iterdir()):
            yield from read_packets(entry)
    elif path.suffix == ".avro":
        with path.open("rb") as stream:
            yield from fastavro.reader(stream)
    else:
        with tarfile.open(path) as archive:
            for member in archive:
                if content := archive.extractfile(member):
                    yield from fastavro.reader(content)


def _fluxes(mag: float, error: float, positive: bool, names: tuple[str, str, str]) -> Document:
    with np.errstate(all="ignore"):
        flux = f32(10) ** (f32(-0.4) * (f32(mag) - f32(23.9)))
        sigma = f32(error) / f32(1.0857362) * flux
        values = (flux if positive else -flux) * f32(1e9), sigma * f32(1e9), flux / sigma
    return {name: float(value) for name, value in zip(names, values, strict=True)}


def _point(raw: Document) -> Document:
    return {key: value for key, value in raw.items() if value is not None} | {
        "band": BANDS[raw["fid"]]
    }


def _detection(raw: Document) -> Document:
    point = _point(raw)
    positive = point["isdiffpos"] = raw["isdiffpos"].lower() in ("t", "true", "1")
    point |= _fluxes(raw["magpsf"], raw["sigmapsf"], positive, ("psfFlux", "psfFluxErr", "snr_psf"))
    if "magap" in point and "sigmagap" in point:
        point |= _fluxes(raw["magap"], raw["sigmagap"], positive, ("apFlux", "apFluxErr", "snr_ap"))
    if point.get("ssnamenr", "").lower() in ("", "null"):
        point.pop("ssnamenr", None)
    return point


def _non_detection(raw: Document) -> Document:
    with np.errstate(all="ignore"):
        limit = f32(10) ** ((f32(23.9) - f32(raw["diffmaglim"])) / f32(2.5)) / f32(5) * f32(1e9)
    return _point(raw) | {"psfFluxErr": float(limit)}


def _forced(raw: Document) -> Document | None:
    point = _point(raw)
    for name in ("forcediffimflux", "forcediffimfluxunc"):
        if name in point and (point[name] == -99999 or np.isnan(point[name])):
            del point[name]
    if "forcediffimfluxunc" not in point or "magzpsci" not in point:
        return None
    scale = 1e9 * 10 ** ((float(f32(23.9)) - point["magzpsci"]) / 2.5)
    point["psfFluxErr"] = float(f32(scale * point["forcediffimfluxunc"]))
    if "forcediffimflux" in point:
        point["psfFlux"] = float(f32(scale * point["forcediffimflux"]))
        size, sigma = f32(abs(point["forcediffimflux"])), f32(point["forcediffimfluxunc"])
        if size / sigma > 3:
            point["magpsf"] = float(f32(point["magzpsci"]) - f32(2.5) * f32(log10f(size)))
            point["sigmapsf"] = float(f32(2.5) / f32(np.log(10)) * (sigma / size))
            point |= {"snr_psf": float(size / sigma), "isdiffpos": point["forcediffimflux"] > 0}
    return point


def _merged(points: list[Document]) -> list[Document]:
    first_at = {point["jd"]: point for point in reversed(points)}
    return [first_at[jd] for jd in sorted(first_at) if np.isfinite(jd)]


def ingest(packet: Document, object_id: str | None = None) -> Stored:
    """Gives the object this packet's history alone."""
    own = _detection(packet["candidate"])
    own |= {name: Int64(own[name]) for name in ("pid", "candid")}
    candid, object_id = own["candid"], object_id or packet["objectId"]
    detections, limits = [], []
    for raw in packet.get("prv_candidates") or []:
        given = sum(raw.get(name) is not None for name in ("magpsf", "sigmapsf", "isdiffpos"))
        if raw["fid"] in BANDS and given == 3:
            detections.append(_detection(raw))
        elif raw["fid"] in BANDS and given == 0 and raw.get("diffmaglim") is not None:
            limits.append(_non_detection(raw))
    forced = [_forced(raw) for raw in packet.get("fp_hists") or [] if raw["fid"] in BANDS]

    place = {"type": "Point", "coordinates": [own["ra"] - 180, own["dec"]]}
    common = {"coordinates": {"radec_geojson": place}, "created_at": 1.0, "updated_at": 1.0}
    candidate = {name: own[name] for name in CANDIDATE_FIELDS if name in own}
    stamps = {name: (packet.get(name) or {}).get("stampData") for name in STAMPS}
    return Stored(
        int(candid),
        {"_id": candid, "objectId": object_id, "candidate": candidate, **common},
        {
            "_id": object_id,
            "prv_candidates": _merged([*detections, own]),
            "prv_nondetections": _merged(limits),
            "fp_hists": _merged([point for point in forced if point]),
            "cross_matches": {},
            "aliases": {"LSST": [], "DECAM": []},
            **common,
        },
        {"_id": candid, **stamps} if all(stamps.values()) else None,
    )
