"""Small Rubin packets with chosen values, in a schema of the tests' own."""

import io
import json
import math

import fastavro
from packets import maybe, maybe_array, record_type

SCHEMA_ID = 1234
FIRST_MJD = 61100.0
FIRST_ID = 170_000_000_000_000_001  # no float64 holds it
POINT = {
    "midpointMjdTai": "double",
    "band": maybe("string"),
    "psfFlux": maybe("float"),
    "psfFluxErr": maybe("float"),
}
SOURCE = record_type(
    "diaSource",
    diaSourceId="long",
    diaObjectId=maybe("long"),
    ssObjectId=maybe("long"),
    ra=maybe("double"),
    dec=maybe("double"),
    **POINT,
    reliability=maybe("float"),
    apFlux=maybe("float"),
)
SCHEMA = record_type(
    "alert",
    diaSource=SOURCE,
    prvDiaSources=maybe_array(record_type("earlier", **POINT)),
    prvDiaForcedSources=maybe_array(record_type("forced", **POINT)),
    ssSource=maybe(record_type("ssSource", designation=maybe("string"), ephVmag=maybe("float"))),
)


def jd_of(day):
    return FIRST_MJD + day - 37 / 86400 + 2400000.5


def mag_of(nanojansky):
    return 31.4 - 2.5 * math.log10(nanojansky)


def point(day, flux, band="r", err=200.0):
    return {"midpointMjdTai": FIRST_MJD + day, "band": band, "psfFlux": flux, "psfFluxErr": err}


def alert(number, points=None, forced=None, **own):
    """The last of `points` is the alert's own."""
    *earlier, last = points or [point(0, 5000.0)]
    ids = {"diaSourceId": FIRST_ID + number, "diaObjectId": FIRST_ID + 1000 + number}
    source = ids | {"ra": 150.0, "dec": 2.0, "reliability": 0.75} | last | own
    return {"diaSource": source, "prvDiaSources": earlier, "prvDiaForcedSources": forced}


def bare(record, schema=SCHEMA):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, schema, record)
    return stream.getvalue()


def framed(record, schema_id=SCHEMA_ID, schema=SCHEMA):
    return b"\0" + schema_id.to_bytes(4, "big") + bare(record, schema)


def write_schema(folder):
    folder.mkdir(exist_ok=True)
    (folder / f"{SCHEMA_ID}.json").write_text(json.dumps(SCHEMA))
    return folder


def assert_booms_properties(found, expected, where):
    """Within the tolerances of float32 magnitudes made from fluxes."""
    for key, value in expected.items():
        ours, here = found.get(key), (*where, key)
        if isinstance(value, dict):
            assert_booms_properties(ours, value, here)
        elif isinstance(value, float):
            allowed = 1e-9 if key.endswith("jd") else 2e-6 + 2e-7 * abs(value)
            if key in ("rate", "rate_error"):
                allowed = 1e-3 * expected["rate_error"] + 1e-6 * abs(value)
            elif "chi2" in key:
                allowed = 1e-4 * max(value, 1)
            assert ours is not None and abs(ours - value) <= allowed, (here, ours, value)
        else:
            assert ours == value or (value is None and math.isnan(ours)), (here, ours, value)
