"""The tables that people hold, as named columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd


def columns_of(table: Any) -> list[tuple[str, Any]]:
    """Of a DataFrame, astropy table, mapping, structured or plain array, or list of rows."""
    if hasattr(table, "colnames"):
        return [(name, table[name]) for name in table.colnames]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    if isinstance(table, Mapping):
        return [(str(name), column) for name, column in table.items()]
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if isinstance(table, list | np.ndarray):
        table = pd.DataFrame(table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"expected a table, not {type(table).__name__}")
    levels = [(level, name) for level, name in enumerate(table.index.names) if name is not None]
    index = [
        (str(name), table.index.get_level_values(i)) for i, name in levels if name not in table
    ]
    return index + [(str(name), column) for name, column in table.items()]


def as_series(name: str, column: Any) -> "pd.Series[Any]":
    """Masked cells become missing, and times become Julian Dates."""
    if isinstance(column, pd.Series | pd.Index):
        series = pd.Series(column)
    else:
        column = getattr(column, "jd", column)  # an astropy Time
        values = np.asarray(getattr(column, "unmasked", column))
        if values.ndim != 1:
            raise ValueError(f"the column {name} must have one dimension, not {values.ndim}")
        series = pd.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
        if np.any(mask := getattr(column, "mask", False)):
            series = series.astype(object).mask(np.asarray(mask), None)
    if pd.api.types.is_datetime64_any_dtype(series):
        return pd.Series(pd.DatetimeIndex(pd.to_datetime(series, utc=True)).to_julian_date())
    return series


def as_numbers(series: "pd.Series[Any]") -> npt.NDArray[np.float64]:
    return np.ascontiguousarray(series.to_numpy(np.float64, na_value=np.nan))
