"""Tables of photometry, handed to the library's own reader."""

import contextlib
import ctypes
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from starling._alerts import describe, is_packet
from starling._library import TableColumn, call, encode, encode_path, lib, strings
from starling._results import collect
from starling._tables import as_numbers, as_series, columns_of

Roles = Mapping[str, str | float]
_Columns = list[tuple[str, Any]]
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


def _state_units(columns: _Columns, roles: dict[str, str]) -> _Columns:
    """The library takes a flux's unit from its column's name, so astropy's goes there."""
    stated = []
    for name, column in columns:
        unit = getattr(column, "unit", None)
        if hasattr(unit, "is_equivalent") and unit.is_equivalent("uJy"):  # type: ignore[union-attr]
            plain, name = name, f"{name} (uJy)"
            scale = unit.to("uJy")  # type: ignore[union-attr]
            column = pd.Series(as_numbers(as_series(plain, column)) * scale)
            roles.update({role: name for role, chosen in roles.items() if chosen == plain})
        stated.append((name, column))
    return stated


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


def _add_table(curves: ctypes.c_void_p, object_id: str, columns: _Columns) -> None:
    described = (TableColumn * len(columns))()
    alive, lengths = [], {}
    for target, (name, column) in zip(described, columns, strict=True):
        target.name = encode(name)
        if lib.starling_curves_reads_column(curves, target.name):
            series = as_series(name, column)
            lengths[name] = len(series)
            alive.append(_fill(target, series))
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns differ in length: {lengths}")
    rows = max(lengths.values(), default=0)
    call(lib.starling_curves_add_table, curves, encode(object_id), described, len(columns), rows)


@contextlib.contextmanager
def read_curves(
    photometry: Any, columns: Roles | None, encoding: str | None
) -> Iterator[ctypes.c_void_p]:
    roles = {role: str(name) for role, name in (columns or {}).items()}
    sources = [
        source if _is_path(source) or is_packet(source) else _state_units(columns_of(source), roles)
        for source in _sources(photometry)
    ]
    curves = ctypes.c_void_p()
    try:
        chosen = ",".join(f"{role}={name}" for role, name in roles.items())
        call(lib.starling_curves_new, encode(chosen), ctypes.byref(curves))
        for position, source in enumerate(sources):
            if isinstance(source, list):
                _add_table(curves, str(position), source)
            elif _is_path(source):
                named = encode(encoding) if encoding else None
                call(lib.starling_curves_add_file, curves, encode_path(source), named)
        if packets := [source for source in sources if is_packet(source)]:
            call(lib.starling_curves_add_alerts, curves, ctypes.byref(describe(packets)))
        yield curves
    finally:
        lib.starling_curves_free(curves)


def light_curves(
    photometry: Any,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    limits: bool = False,
) -> pd.DataFrame:
    """The points of tables, alerts, archives or histories, as `fit` understands them.

    The result has object_id, jd, band, and flux and flux_err in microjansky. With `limits` it also
    has the upper limits and faint forced fluxes, each flux's sign, and mag, mag_err and limit.
    """
    with read_curves(photometry, columns, encoding) as curves:
        if limits:
            return collect(lib.starling_curves_photometry, curves, None)
        return collect(lib.starling_curves_points, curves)
