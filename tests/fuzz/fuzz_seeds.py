"""Small, valid inputs for each fuzz target. As a script, writes them to FOLDER/TARGET/."""

import base64
import gzip
import io
import json
import struct
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import fastavro
import packets
import rubin_packets
from astropy.table import Table
from locations import PROGRAM, ROOT, SHARED

STAMPS = ["cutoutScience", "cutoutTemplate", "cutoutDifference"]


@cache
def simulated():
    """A few simulated packets, and their results in each text format."""
    with tempfile.TemporaryDirectory() as name:
        night, results = (
            Path(name, "night.tar"),
            [Path(name, f"r.{end}") for end in ("csv", "jsonl", "ecsv", "vot")],
        )
        options = {"check": True, "capture_output": True}
        subprocess.run([PROGRAM, "simulate", "--alerts", "3", "-o", night], **options)
        for file in results:
            enrich = [PROGRAM, "enrich", night, "--no-classify", "--device", "cpu", "-o", file]
            subprocess.run(enrich, **options)
        return packets.read_tar(night), [file.read_bytes() for file in results]


def without_docs(schema):
    if isinstance(schema, dict):
        return {key: without_docs(value) for key, value in schema.items() if key != "doc"}
    return [without_docs(item) for item in schema] if isinstance(schema, list) else schema


def first_alert():
    reader = fastavro.reader(io.BytesIO(simulated()[0][0]))
    return without_docs(json.loads(reader.metadata["avro.schema"])), next(reader)


def small_stamp():
    cards = {"SIMPLE": "T", "BITPIX": -32, "NAXIS": 2, "NAXIS1": 3, "NAXIS2": 2}
    header = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
    return header.ljust(2880).encode() + struct.pack(">6f", 1, -2, 3e38, 0, float("nan"), 1e-40)


def fits():
    return [small_stamp(), gzip.decompress(first_alert()[1]["cutoutScience"]["stampData"])]


def alert():
    points = [packets.point(3 * i, 18 + abs(i - 3) / 4, fid=1 + i % 2) for i in range(8)]
    forced = {"jd": packets.FIRST_JD - 1, "fid": 1, "programid": 1, "procstatus": "0"}
    forced |= {"forcediffimflux": 90.0, "forcediffimfluxunc": 9.0, "magzpsci": 26.0}
    rubins = rubin_packets.alert(1, [rubin_packets.point(i, 900.0 * (i + 2)) for i in range(5)])
    return [
        packets.container([packets.alert(1, points, forced=[forced])], sync_marker=bytes(16)),
        packets.container([rubins], rubin_packets.SCHEMA, sync_marker=bytes(16)),
        *framed(),
    ]


@cache
def framed():
    """Simulated Rubin packets without their stamps, plain and gzipped."""
    with tempfile.TemporaryDirectory() as name:
        night = Path(name, "night.tar")
        flags = ["--survey", "rubin", "--alerts", "30", "--schemas", name, "-o", night]
        subprocess.run([PROGRAM, "simulate", *flags], check=True, capture_output=True)
        kind = json.loads(next(Path(name).glob("*.json")).read_text())
        whole = packets.read_tar(night)
    records = [fastavro.schemaless_reader(io.BytesIO(one[5:]), kind) for one in whole]
    record = next(one for one in records if 0 < len(one["prvDiaSources"] or []) < 20)
    packet = whole[0][:5] + rubin_packets.bare(record | dict.fromkeys(STAMPS), kind)
    return [packet, gzip.compress(packet, mtime=0)]


def avro():
    schema, record = first_alert()
    for name in STAMPS:
        record[name]["stampData"] = gzip.compress(small_stamp(), mtime=0)
    for name in ("prv_candidates", "fp_hists"):
        record[name] = (record[name] or [])[:2]
    two = [packets.alert(candid, [packets.point(0, 19)]) for candid in (1, 2)]
    blocks = [
        packets.container(two, codec=codec, sync_interval=1, sync_marker=bytes(16))
        for codec in ("null", "deflate", "snappy")
    ]
    return [packets.container([record], schema, sync_marker=bytes(16)), *blocks, *alert()]


def schema():
    every_type = packets.record_type(
        "a.node",
        next=["null", "a.node"],
        colour={"type": "enum", "name": "colour", "namespace": "b", "symbols": ["g", "r"]},
        key={"type": "fixed", "name": "key", "size": 2},
        others={"type": "map", "values": ["boolean", "bytes", "b.colour", "key"]},
        nothing={"type": "array", "items": "null"},
        time={"type": "long", "logicalType": "timestamp-millis"},
    )
    leaf = {"next": None, "colour": "r", "key": b"ab", "others": {"x": True}}
    leaf |= {"nothing": [None], "time": 1}
    point = packets.alert(1, [packets.point(0, 20), packets.point(1, 19)])
    for kind, value in [(every_type, leaf | {"next": leaf}), (packets.SCHEMA, point)]:
        data = io.BytesIO()
        fastavro.schemaless_writer(data, kind, value)
        yield json.dumps(kind).encode() + b"\0" + data.getvalue()
        yield json.dumps(kind).encode() + b"\0" + data.getvalue() * 50


def table():
    texts = [
        'oid,mjd,fid,magpsf,sigmapsf,isdiffpos\n"a,1",60000.5,1,19.2,0.1,t\nb,60001,2,,nan,-1\n',
        "\ufeffsep=;\r\nJD;Filter;Mag;MagErr\r\n2.460.000,5;ztfg;19,2;0,1\r\n2460001,5;r;>20;\r\n",
        "# comment\nindex, jd, filter, forcediffimflux, forcediffimfluxunc, zpdiff, procstatus\n"
        "#\n 0 2460000.5 ZTF_g 100.0 10.0 26.1 0\n 1 2460001.5 ZTF_r null null 26.1 56\n",
        "|  mjd | filtercode |  mag | magerr |\n|double|    char    |double| double |\n"
        " 60000.5    zg         19.2    0.1\n",
        "id\ttime\tband\tflux\tflux_err\tzp\nx\t60000.5\tg\t1e2\t10\t23.9\n",
        "SNID: 1\nZP_FLUXCAL: 31.4\nVARLIST: MJD FLT FLUXCAL FLUXCALERR\nOBS: 60000 g 90 9\nEND:\n",
        '{"candidates": [{"jd": 2460000.5, "fid": 1, "magpsf": 19, "sigmapsf": 1}]}',
        "MJD,g,e_g,r,e_r\n60000,19,0.1,,\n",
    ]
    columns = {"mjd": [60000.5], "band": ["g"], "flux": [0.1], "flux_err": [0.01]}
    saved = in_each_format(Table(columns, units={"flux": "mJy"}))
    return [*(text.encode() for text in texts), *saved]


def in_each_format(rows):
    with tempfile.TemporaryDirectory() as name:
        for form in ("fits", "votable", "ascii.ecsv", "ascii.mrt", "ascii.fixed_width_two_line"):
            rows.write(Path(name, form), format=form)
            yield Path(name, form).read_bytes()


def catalogue():
    rows = Table({"ra": [10.0, 359.9], "dec": [5.0, -90.0], "name": ["a", "b"], "n": [1, 2]})
    text = b'2026-03-01\n"name","RAJ2000","DEJ2000"\n"a","00:40:00.0","+05 00 00"\n'
    return [text, gzip.compress(text, mtime=0), *in_each_format(rows)]


def history():
    points = [struct.pack("<dff4B", 2460000.5 + i, 19, 0.1, i, 0, 0, 1) for i in range(2)]
    return [b"".join(points) + bytes([len(points)])]


def results():
    return simulated()[1]


def onnx():
    return [file.read_bytes() for file in sorted((ROOT / "tests/models/exports").iterdir())]


def s3():
    stamps = [b"\xff\xff\xff", b"four", b"fives"]
    body = {name: base64.b64encode(s).decode() for name, s in zip(STAMPS, stamps, strict=True)}
    unusual = {"more": [{"a": '"\u00e9'}, 1.5, True], **body, STAMPS[1]: None, "candid": 1}
    return [
        json.dumps({"candid": 1} | body, separators=(",", ":")).encode(),
        json.dumps(unusual, indent=1).replace("/", "\\/").encode(),
        b"".join(struct.pack("<Q", len(stamp)) + stamp for stamp in stamps),
    ]


def config():
    yaml = """\
server: &server {host: localhost, port: 27017, password: "p@ss"}
database:
  <<: *server
  replica_set: null
cutouts_storage:
  type: s3
  endpoint_url: http://127.0.0.1:9000
  cache: {host: 'localhost', ttl_seconds: 30}
babamul: {enabled: true}
gpu:
  device_ids: [0, 1]
workers: {ztf: {enrichment: {batch_size: 750}}}
"""
    dotenv = """\
# comment
export BOOM_REDIS__PORT=${PORT}
SECRET='a b' # more
BOOM_REDIS__HOST=${HOST:-${PORT+$$x}}${PORT:?why}
BOOM_DATABASE__PASSWORD="$SECRET\\n$EMPTY"
"""
    return [yaml.encode(), f"{yaml}\0{dotenv}".encode()]


def stamp():
    return [first_alert()[1][name]["stampData"] for name in STAMPS]


def gzip_streams():
    packet = simulated()[0][0]
    members = [
        gzip.compress(packet[at : at + 9000], at // 9000, mtime=0) for at in (0, 9000, 54000)
    ]
    return [bytes([size]) + data for size in (40, 91) for data in (*members, b"".join(members))]


SEEDS = {
    make.__name__: make
    for make in (avro, schema, alert, fits, table, history, results, onnx, s3, config)
}
SEEDS |= {"stamp": stamp, "catalogue": catalogue, "gzip": gzip_streams}


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (folder / f"seed-{number}").write_bytes(seed)


def copy_real_seeds(corpus):
    """Small real files, where the real data is at hand."""
    patterns = {
        "alert": ["cases/*.avro", "rubin/alerts/*/*.avro", "rubin/alerts/*/*.avro.gz"],
        "table": ["cases/[0-3]*.*[!o]", "curves/layouts/*"],
    }
    for target, globs in patterns.items():
        for path in (path for pattern in globs for path in SHARED.glob(pattern)):
            if path.stat().st_size <= 65536:
                (corpus / target / f"real-{path.name}").write_bytes(path.read_bytes())
    for number, path in enumerate(sorted(SHARED.glob("alerts/ztf/*/*.avro"))[:12]):
        record = next(fastavro.reader(io.BytesIO(path.read_bytes())))
        cutout = (record.get(STAMPS[number % 3]) or {}).get("stampData", b"")
        (corpus / "stamp" / f"real-{number}").write_bytes(cutout)
        stream = gzip.compress(path.read_bytes()[20000:70000], 1 + number % 9)
        (corpus / "gzip" / f"real-{number}").write_bytes(bytes([20 * number]) + stream)


if __name__ == "__main__":
    for target in SEEDS:
        write_seeds(target, Path(sys.argv[1], target))
    copy_real_seeds(Path(sys.argv[1]))
