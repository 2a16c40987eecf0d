"""Small ZTF packets with chosen values, written by fastavro, an independent Avro implementation."""

import io
import tarfile

import fastavro

FIRST_JD = 2460000.5


def record_type(name, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": key, "type": kind} for key, kind in fields.items()],
    }


def maybe(kind):
    return ["null", kind]


def maybe_array(items):
    return maybe({"type": "array", "items": items})


POINT = {
    "jd": "double",
    "fid": "int",
    "programid": "int",
    "magpsf": maybe("float"),
    "sigmapsf": maybe("float"),
    "diffmaglim": maybe("float"),
    "isdiffpos": maybe("string"),
}
FORCED = {
    "jd": "double",
    "fid": "int",
    "programid": "int",
    "forcediffimflux": maybe("float"),
    "forcediffimfluxunc": maybe("float"),
    "magzpsci": maybe("float"),
    "procstatus": maybe("string"),
}
SCHEMA = record_type(
    "ztf.alert",
    objectId="string",
    candid="long",
    candidate=record_type(
        "candidate", **POINT, ra="double", dec="double", ssnamenr=maybe("string")
    ),
    prv_candidates=maybe_array(record_type("prv_candidate", **POINT)),
    fp_hists=maybe_array(record_type("fp_hist", **FORCED)),
)


def point(day, mag, fid=1, err=0.05, **others):
    values = {"jd": FIRST_JD + day, "fid": fid, "magpsf": mag, "sigmapsf": err}
    return values | {"programid": 1, "diffmaglim": 20.5, "isdiffpos": "t"} | others


def alert(candid, points, object_id="ZTF99aaaaaaa", forced=None):
    """The last of `points` is the alert's own. It has no stamps."""
    return {
        "objectId": object_id,
        "candid": candid,
        "candidate": {"ra": 150.0, "dec": 2.0} | points[-1],
        "prv_candidates": points[:-1] or None,
        "fp_hists": forced,
    }


def container(records, schema=SCHEMA, **options):
    stream = io.BytesIO()
    fastavro.writer(stream, schema, records, **options)
    return stream.getvalue()


def packet(candid):
    """One alert, of an object of its own."""
    return container([alert(candid, [point(0, 20), point(1, 19)], f"ZTF99o{candid}")])


def write_tar(path, members, mode="w", **options):
    """`members` maps names to bytes."""
    with tarfile.open(path, mode, **options) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path


def read_tar(path):
    with tarfile.open(path) as archive:
        return [archive.extractfile(member).read() for member in archive if member.isfile()]
