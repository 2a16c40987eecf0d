"""Decoded packets, encoded again as Avro for the library's reader, which finds fields by name."""

import itertools
import json
import numbers
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

_SYNC = bytes(16)
# The kinds of value, in the order of their branches in the union that every field has.
_NULL, _BOOLEAN, _LONG, _DOUBLE, _STRING, _BYTES, _NESTED = range(7)
_SCALARS = ["null", "boolean", "long", "double", "string", "bytes"]


def _long(value: int) -> bytes:
    rest, out = (value << 1) ^ (value >> 63), bytearray()
    while rest > 0x7F:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


def _sized(raw: bytes) -> bytes:
    return _long(len(raw)) + raw


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _scalar(value: Any) -> bytes:
    """Any other kind of value, such as a date that a broker has added, is null."""
    if isinstance(value, float | np.floating):
        return _long(_DOUBLE) + struct.pack("<d", value)
    if isinstance(value, bool | np.bool_):
        return _long(_BOOLEAN) + bytes([bool(value)])
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return _long(_LONG) + _long(int(value))
    if isinstance(value, str):
        return _long(_STRING) + _sized(value.encode(errors="replace"))
    if isinstance(value, bytes | bytearray | memoryview):
        return _long(_BYTES) + _sized(bytes(value))
    return _long(_NULL)


def _record(
    records: list[Mapping[str, Any]], names: Iterator[int]
) -> tuple[dict[str, Any], list[bytes]]:
    """One schema for all the records, and the bytes of each."""
    fields, columns = [], []
    for key in dict.fromkeys(key for record in records for key in record):
        union, cells = _union([record.get(key) for record in records], names)
        fields.append({"name": str(key), "type": union})
        columns.append(cells)
    encoded = [b"".join(cells[i] for cells in columns) for i in range(len(records))]
    return {"type": "record", "name": f"decoded{next(names)}", "fields": fields}, encoded


def _union(values: list[Any], names: Iterator[int]) -> tuple[list[Any], list[bytes]]:
    union: list[Any] = list(_SCALARS)
    cells = [_scalar(value) for value in values]
    if places := [i for i, value in enumerate(values) if isinstance(value, Mapping)]:
        schema, encoded = _record([values[i] for i in places], names)
        union.append(schema)
        for i, raw in zip(places, encoded, strict=True):
            cells[i] = _long(_NESTED) + raw
    elif places := [i for i, value in enumerate(values) if _is_list(value)]:
        items, encoded = _union([item for i in places for item in values[i]], names)
        union.append({"type": "array", "items": items})
        remaining = iter(encoded)
        for i in places:
            count = len(values[i])
            block = _long(count) + b"".join(itertools.islice(remaining, count)) if count else b""
            cells[i] = _long(_NESTED) + block + _long(0)
    return union, cells


def is_decoded_packet(value: object) -> bool:
    return isinstance(value, Mapping | pd.Series) and any(
        isinstance(value.get(key), Mapping) for key in ("candidate", "diaSource")
    )


def container(packet: Mapping[str, Any]) -> bytes:
    """An Avro file of one record, whose schema follows from its values."""
    schema, (record,) = _record([dict(packet)], itertools.count())
    header = _long(1) + _sized(b"avro.schema") + _sized(json.dumps(schema).encode()) + _long(0)
    return b"Obj\x01" + header + _SYNC + _long(1) + _sized(record) + _SYNC
