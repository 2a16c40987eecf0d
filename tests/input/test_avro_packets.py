"""What is inside a packet: codecs, schemas, history rules, damage and other surveys."""

import copy
import csv
import io
import json
import zlib

import fastavro
import pytest
from hardships import capped
from long_inputs import encode
from packets import (
    FIRST_JD,
    SCHEMA,
    alert,
    container,
    maybe,
    packet,
    point,
    read_tar,
    record_type,
    write_tar,
)

SYNC = bytes(range(100, 116))


@pytest.fixture
def read_bytes(read, tmp_path):
    def run(data, **options):
        (tmp_path / "packet.avro").write_bytes(data)
        return read(tmp_path / "packet.avro", **options)

    return run


@pytest.fixture(scope="module")
def simulated(night):
    """The schema and records of twelve whole packets."""
    readers = [fastavro.reader(io.BytesIO(data)) for data in read_tar(night)[:12]]
    return json.loads(readers[0].metadata["avro.schema"]), [next(reader) for reader in readers]


def by_hand(schema_text, count, block, codec="null"):
    """A container that fastavro would refuse to write."""
    metadata = {"avro.schema": schema_text.encode(), "avro.codec": codec.encode()}
    header = b"Obj\x01" + encode({"type": "map", "values": "bytes"}, metadata) + SYNC
    return header + encode("long", count) + encode("bytes", block) + SYNC


def with_field(kind):
    """The schema's text, with one more field at its end."""
    return json.dumps(SCHEMA | {"fields": [*SCHEMA["fields"], {"name": "extra", "type": kind}]})


PLAIN_RECORD = encode(SCHEMA, alert(1, [point(0, 19)]))


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_many_records_in_many_blocks_read_as_single_packets_do(
    read, read_bytes, night, simulated, codec
):
    schema, records = simulated
    data = container(records, schema, codec=codec, sync_interval=100_000)
    assert read_bytes(data).rows == read(night).rows[:12]


def rewritten_by_a_broker(kind):
    """Fields and unions reversed, numbers widened and everything optional."""
    if isinstance(kind, list):
        return [rewritten_by_a_broker(branch) for branch in reversed(kind)]
    if not isinstance(kind, dict):
        return {"float": "double", "int": "long"}.get(kind, kind)
    if kind["type"] == "array":
        return {"type": "array", "items": [rewritten_by_a_broker(kind["items"]), "null"]}
    fields = []
    for field in kind["fields"] if "cutout" in str(kind["fields"]) else kind["fields"][::-1]:
        inner = rewritten_by_a_broker(field["type"])
        fields.append(
            {"name": field["name"], "type": inner if isinstance(inner, list) else [inner, "null"]}
        )
    return kind | {"fields": fields}


def test_fields_are_found_by_name_in_each_packet_s_own_schema(read, night, simulated, tmp_path):
    schema, records = simulated
    extras = {
        "scores": ({"type": "map", "values": maybe("double")}, {"a": 1.0, "b": None}),
        "kind": ({"type": "enum", "name": "kind", "symbols": ["x", "y"]}, "y"),
        "hash": ({"type": "fixed", "name": "hash", "size": 3}, b"abc"),
        "seen": ({"type": "long", "logicalType": "timestamp-micros"}, 1700000000000000),
        "any": (["int", "string", "boolean", "null"], True),
        "chain": (record_type("link", next=maybe("link")), {"next": {"next": None}}),
        "nothing": ("null", None),
    }
    broker = rewritten_by_a_broker(schema)
    broker["fields"] = [{"name": name, "type": kind} for name, (kind, _) in extras.items()] + [
        field for field in broker["fields"] if field["name"] != "candid"
    ]
    values = {name: value for name, (_, value) in extras.items()}
    members = {
        f"{i}.avro": container([record | values], broker if i % 2 else schema)
        for i, record in enumerate(records)
    }
    assert read(write_tar(tmp_path / "mixed.tar", members)).rows == read(night).rows[:12]


def test_more_schemas_than_the_cache_holds(read, tmp_path):
    members = {
        f"{i}.avro": container([alert(i, [point(0, 19)])], SCHEMA | {"doc": str(i % 20)})
        for i in range(60)
    }
    assert read(write_tar(tmp_path / "many.tar", members)).candids == list(range(60))


def test_history_follows_the_ingest_rules(read_bytes):
    forced = {"fid": 2, "programid": 1, "magzpsci": 25.0, "forcediffimfluxunc": 10.0}
    record = alert(
        1,
        [
            point(5, 18.0),
            point(2, 19.0, isdiffpos="0"),  # out of order, and negative
            point(5, 12.0),  # a repeated time: the first is kept
            point(3, 11.0, fid=7),
            point(4, None, sigmapsf=None, isdiffpos=None),  # a limit
            point(4.5, 10.0, sigmapsf=None),  # neither a limit nor a detection
            point(9, 19.5, ssnamenr="NULL"),
        ],
        forced=[
            forced | {"jd": FIRST_JD + 1, "forcediffimflux": 100.0, "procstatus": "0"},
            forced | {"jd": FIRST_JD + 2, "forcediffimflux": 9000.0, "procstatus": "56"},
            forced | {"jd": FIRST_JD + 3, "forcediffimflux": 20.0, "procstatus": "0"},
            forced | {"jd": FIRST_JD + 4, "forcediffimflux": -99999.0, "procstatus": "0"},
        ],
    )
    properties = read_bytes(container([record])).rows[0]["properties"]
    g, r = properties["photstats"]["g"], properties["photstats"]["r"]
    assert (g["peak_mag"], g["peak_jd"], g["dt"]) == (18.0, FIRST_JD + 5, 7.0)
    assert (r["peak_mag"], r["dt"]) == (20.0, 0.0)
    assert [properties["detection_history"][key] for key in ("n_det", "n_neg")] == [3, 1]
    assert not properties["sso"]["is_sso"]


def test_a_bad_record_costs_only_itself(read_bytes):
    records = [alert(i, [point(0, 19)]) for i in range(1, 6)]
    records[1]["candidate"]["fid"] = 4
    records[2]["objectId"] = "ZTF" + "x" * 100
    records[3]["candidate"]["jd"] = float("nan")
    done = read_bytes(container(records), code=3)
    assert done.candids == [1, 5]
    assert "packet.avro: record 2: candid 2: the candidate's fid is 4" in done.log
    assert "candid 3: objectId is longer than the limit of 63 bytes" in done.log
    assert "candid 4: the candidate has no finite jd" in done.log


@pytest.mark.parametrize(
    ("codec", "at", "cause"),
    [("null", 1, "damaged Avro block"), ("snappy", 8, "checksum"), ("deflate", 2, "deflate")],
)
def test_a_damaged_block_costs_only_itself(read_bytes, codec, at, cause):
    records = [alert(i, [point(0, 19)]) for i in (1, 2, 3)]
    parts = container(records, codec=codec, sync_interval=1, sync_marker=SYNC).split(SYNC)
    parts[2] = parts[2][:at] + b"\x7e" + parts[2][at + 1 :]
    done = read_bytes(SYNC.join(parts), code=3)
    assert done.candids == [1, 3] and cause in done.log


def test_bad_stamps_cost_only_the_scores(enrich, generated_models, simulated, tmp_path):
    schema, records = simulated
    records = copy.deepcopy(records[:3])
    records[1]["cutoutTemplate"] = None
    records[2]["cutoutScience"]["stampData"] = records[2]["cutoutScience"]["stampData"][:-9]
    (tmp_path / "a.avro").write_bytes(container(records, schema))
    rows = enrich(tmp_path / "a.avro", "--models", generated_models, "--no-fit")
    scores = [(row["classifications"] or {}).get("acai_h") for row in rows]
    assert 0 <= scores[0] <= 1 and scores[1:] == [None, None]
    assert "missing_stamp: no template stamp" in rows[1]["reasons"]
    assert any(reason.startswith("bad_stamp: science stamp") for reason in rows[2]["reasons"])
    assert all(row["properties"]["detection_history"]["n_det"] > 0 for row in rows)


def nested_arrays(depth):
    return "int" if depth == 0 else {"type": "array", "items": nested_arrays(depth - 1)}


def deflate_bomb():
    packer = zlib.compressobj(1, wbits=-15)
    return (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)) * 257


REFUSALS = {
    "it is empty": b"",
    "looks like a web page": b"<html>404</html>",
    "bad Avro header: the data ends early": packet(1)[:200],
    "damaged Avro block: the data ends early": packet(1)[:-20],
    "no records": container([]),
    'codec is "bzip2"': container([alert(1, [point(0, 19)])], codec="bzip2"),
    "the schema is not JSON": by_hand("{", 1, b"0"),
    '"missing" is not defined': by_hand(with_field("missing"), 1, PLAIN_RECORD),
    "types nest deeper than the limit of 64": by_hand(with_field(nested_arrays(70)), 1, b"0"),
    "values nest deeper than the limit of 64": by_hand(
        with_field(record_type("loop", again="loop")), 1, PLAIN_RECORD
    ),
    "schema is larger than the limit of 4 MiB": by_hand(" " * (5 << 20), 1, b"0"),
    "block is larger than the limit of 256 MiB": by_hand(
        json.dumps(SCHEMA), 1, deflate_bomb(), "deflate"
    ),
    "it ends before its block": by_hand(json.dumps(SCHEMA), 1, PLAIN_RECORD + b"0"),
    "another survey's: its schema is winter.alert and its object WNTR24a": container(
        [alert(1, [point(0, 19)], "WNTR24a")], SCHEMA | {"name": "winter.alert"}
    ),
    "another survey's: its schema lsst.alert has no midpointMjdTai": container(
        [{"diaSourceId": 1}], record_type("lsst.alert", diaSourceId="long")
    ),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_an_unreadable_file_is_named_with_its_cause(read, tmp_path, cause):
    (tmp_path / "a.avro").write_bytes(REFUSALS[cause])
    (tmp_path / "b.avro").write_bytes(packet(2))
    done = read(tmp_path, code=3, timeout=60, preexec_fn=capped(mebibytes=768))
    assert done.candids == [2]
    assert any("a.avro: " in line and cause in line for line in done.log.splitlines()), done.log


def test_a_default_may_hold_a_zero_byte(read_bytes):
    schema = with_field("bytes").replace('"extra",', r'"extra", "default": "\u0000",')
    assert read_bytes(by_hand(schema, 1, PLAIN_RECORD + b"\0")).candids == [1]


def test_a_huge_count_of_empty_values_takes_no_time(read_bytes):
    schema = with_field({"type": "array", "items": record_type("void", a="null")})
    data = by_hand(schema, 1, PLAIN_RECORD + encode("long", 1 << 62) + b"\0")
    assert read_bytes(data, preexec_fn=capped(mebibytes=768)).candids == [1]


def test_real_packets_agree_with_their_index(read, shared):
    with open(shared / "alerts/index.csv") as index:
        listed = [row for row in csv.DictReader(index) if row["file"].startswith("ztf/")]
    rows = {row["candid"]: row for row in read(shared / "alerts/ztf").rows}
    assert len(rows) == 202
    for want in listed:
        got = rows[int(want["candid"])]
        assert (got["object_id"], got["jd"]) == (want["objectId"], float(want["jd"]))
        assert got["band"] == " gri"[int(want["fid"])]
    repacked = read(shared / "alerts/deflate_multiblock.avro").rows
    assert len(repacked) == 5 and all(row == rows[row["candid"]] for row in repacked)


def test_real_damaged_files_and_other_surveys_are_refused(read, shared):
    schemas = ("--schemas", shared / "rubin/alerts/schemas")
    done = read(shared / "alerts/damaged", shared / "alerts/other-surveys", *schemas, code=3)
    lines = [line for line in done.log.splitlines() if ".avro: " in line]
    assert [row["survey"] for row in done.rows] == ["rubin"] and len(lines) == 4
    assert all(("another survey" in line) == ("other-surveys" in line) for line in lines)
