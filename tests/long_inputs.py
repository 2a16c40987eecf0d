"""Histories and tables of any size, all of one supernova that spans 100 days."""

import io
import math

import fastavro
from packets import SCHEMA, alert, container, point


def readings(count):
    """(day, fid, magnitude), in no order of time. `count` must not be a multiple of 7919."""
    for index in range(count):
        step = index * 7919 % count
        day = 100 * step / count
        flux = 400 * math.exp(-max(day - 25, 0) / 30) / (1 + math.exp((8 - day) / 3))
        yield day, 1 + step % 2, 23.9 - 2.5 * math.log10(flux)


def table(points, objects=1):
    """The objects' rows are interleaved."""
    rows = (
        f"SN{number},{60000 + day:.6f},{fid},{mag:.3f},0.05\n"
        for day, fid, mag in readings(points)
        for number in range(objects)
    )
    return "object_id,mjd,fid,mag,mag_err\n" + "".join(rows)


def history(points):
    """The points of an alert, with its own last."""
    return [point(day, mag, fid) for day, fid, mag in readings(points - 1)] + [point(100, 20)]


def night(points, alerts=1):
    """A container of alerts, each of its own object."""
    shared = history(points)
    return container(alert(i + 1, shared, f"ZTF99o{i}") for i in range(alerts))


def encode(kind, value):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, kind, value)
    return stream.getvalue()


def alert_with_one_point_repeated(count):
    """Made from bytes, since fastavro would take many seconds."""
    types = {field["name"]: field["type"] for field in SCHEMA["fields"]}
    own = encode(SCHEMA, alert(1, [point(1, 19)]))[:-2]
    earlier = encode(types["prv_candidates"][1]["items"], point(0, 19))
    record = own + b"\x02" + encode("long", count) + earlier * count + b"\0\0"
    header = container([])
    return header + encode("long", 1) + encode("bytes", record) + header[-16:]
