"""Tables of photometry, handed to the library's own reader."""

import contextlib
import ctypes
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starling._alerts import describe, is_packet
from starling._errors import InputWarning, warn_caller
from starling._library import TableColumn, call, encode, encode_path, lib, strings, text
from starling._results import collect
from starling._tables import as_numbers, as_series, columns_of

Roles = Mapping[str, str | float]
Bands = Mapping[str, str | None]
_LARGEST_EXACT_FLOAT = 2**53


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_row(item: object) -> bool:
    if is_packet(item):
        return False
    if isinstance(item, Mapping):
        return all(np.ndim(cell) == 0 for cell in item.values())
    return isinstance(item, list | tuple)


def _sources(photometry: Any) -> list[Any]:
    several = isinstance(photometry, list | tuple) and not (photometry and _is_row(photometry[0]))
    return list(photometry) if several else [photometry]


def _is_nested(source: object) -> bool:
    """Of a broker's answer, in which the rows are lists of mappings at some depth."""
    if not isinstance(source, Mapping):
        return False
    return any(
        _is_nested(member)
        or (isinstance(member, list) and bool(member) and isinstance(member[0], Mapping))
        for member in source.values()
    )


def _unit_of(column: Any) -> str:
    """astropy knows more units of flux density than the library, and gives their size."""
    unit: Any = getattr(column, "unit", None)
    if not hasattr(unit, "is_equivalent"):
        return ""
    is_flux = not hasattr(unit, "function_unit") and unit.is_equivalent("uJy")
    return f"{unit.to('uJy'):.17e} uJy" if is_flux else str(unit)


def _keys_of(table: Any) -> list[bytes]:
    header = getattr(table, "meta", None) if hasattr(table, "colnames") else None
    pairs = [
        (str(key), str(value))
        for key, value in (header or {}).items()
        if isinstance(value, str | int | float | np.number)
    ]
    return [encode(part) for pair in pairs if "\0" not in "".join(pair) for part in pair]


def _fill(described: TableColumn, series: "pd.Series[Any]") -> object:
    """Points `described` at the cells, and returns the array that must stay alive."""
    long_ids = pd.api.types.is_integer_dtype(series) and (series.abs() > _LARGEST_EXACT_FLOAT).any()
    if pd.api.types.is_numeric_dtype(series) and not long_ids:
        numbers = as_numbers(series)
        described.numbers = numbers.ctypes.data
        return numbers
    positions, distinct = pd.factorize(series)
    codes = positions.astype(np.int32)
    described.codes = codes.ctypes.data
    cells = [cell if isinstance(cell, bytes) else encode(str(cell)) for cell in distinct]
    described.texts = strings([cell.strip() for cell in cells])
    return codes


def _add_table(curves: ctypes.c_void_p, object_id: str, table: Any) -> None:
    columns = columns_of(table)
    described = (TableColumn * len(columns))()
    alive, lengths = [], {}
    for target, (name, column) in zip(described, columns, strict=True):
        target.name = encode(name)
        if lib.starling_curves_reads_column(curves, target.name):
            # The library refuses a column of arrays or lists only if it needs it.
            with contextlib.suppress(ValueError, TypeError):
                series = as_series(name, column)
                alive.append(_fill(target, series))
                lengths[name] = len(series)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns differ in length: {lengths}")
    size = (len(columns), max(lengths.values(), default=0))
    units = strings([encode(_unit_of(column)) for _, column in columns])
    keys = _keys_of(table)
    header = (units, (ctypes.c_char_p * (len(keys) + 1))(*keys))
    call(
        lib.starling_curves_add_described_table,
        curves,
        encode(object_id),
        described,
        *size,
        *header,
    )


def _add_nested(curves: ctypes.c_void_p, object_id: str, answer: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{object_id}.json")
        path.write_text(json.dumps(answer, default=str))
        call(lib.starling_curves_add_file, curves, encode_path(path), None)


def _pairs(chosen: Mapping[Any, Any] | None) -> bytes:
    pairs = (f"{key}={'' if value is None else value}" for key, value in (chosen or {}).items())
    return encode(",".join(pairs))


def _account(curves: ctypes.c_void_p) -> tuple[list[str], list[str]]:
    lines, warnings = ctypes.c_char_p(), ctypes.c_char_p()
    call(lib.starling_curves_account, curves, ctypes.byref(lines), ctypes.byref(warnings))
    return text(lines.value or b"").splitlines(), text(warnings.value or b"").splitlines()


def with_account(frame: pd.DataFrame, curves: ctypes.c_void_p) -> pd.DataFrame:
    """Adds `attrs["account"]`: how the tables were understood, in the command's words."""
    lines, warnings = _account(curves)
    frame.attrs["account"] = "\n".join(lines + [f"warning: {line}" for line in warnings])
    return frame


@contextlib.contextmanager
def read_curves(
    photometry: Any,
    columns: Roles | None,
    encoding: str | None,
    bands: Bands | None,
    keep_flagged: bool,
) -> Iterator[ctypes.c_void_p]:
    sources = _sources(photometry)
    curves = ctypes.c_void_p()
    try:
        call(lib.starling_curves_new, _pairs(columns), ctypes.byref(curves))
        call(lib.starling_curves_name_bands, curves, _pairs(bands))
        lib.starling_curves_keep_flagged(curves, bool(keep_flagged))
        for position, source in enumerate(sources):
            if _is_path(source):
                named = encode(encoding) if encoding else None
                call(lib.starling_curves_add_file, curves, encode_path(source), named)
            elif not is_packet(source):
                (_add_nested if _is_nested(source) else _add_table)(curves, str(position), source)
        if packets := [source for source in sources if is_packet(source)]:
            call(lib.starling_curves_add_alerts, curves, ctypes.byref(describe(packets)))
        for warning in _account(curves)[1]:
            warn_caller(warning, InputWarning)
        yield curves
    finally:
        lib.starling_curves_free(curves)


def light_curves(
    photometry: Any,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    bands: Bands | None = None,
    keep_flagged: bool = False,
    limits: bool = False,
) -> pd.DataFrame:
    """The points of tables, alerts, archives or histories, as `fit` understands them.

    The result has object_id, jd, band, and flux and flux_err in microjansky. With `limits` it also
    has a table's bands other than g and r, the upper limits and faint forced fluxes, each flux's
    sign, and mag, mag_err and limit. `attrs["account"]` says how the tables were understood.
    """
    with read_curves(photometry, columns, encoding, bands, keep_flagged) as curves:
        if limits:
            return with_account(collect(lib.starling_curves_photometry, curves, None), curves)
        return with_account(collect(lib.starling_curves_points, curves), curves)
