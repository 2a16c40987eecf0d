"""DataFrames as astropy tables that FITS and VOTable can hold."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from starling._engine import enrich
from starling._results import meanings

if TYPE_CHECKING:
    from astropy.table import Table

# Both formats know days and magnitudes, but no kinds of them. The description says which.
_STANDARD_UNITS = {"JD": "d", "day": "d", "AB mag": "mag", "mag/day": "mag/d", "1/day": "1/d"}


def _filled(series: "pd.Series[Any]") -> tuple[Any, Any]:
    """The values as a plain array, and what stands in it for a missing one."""
    if pd.api.types.is_bool_dtype(series):
        if not isinstance(series.dtype, pd.BooleanDtype):
            return series.to_numpy(), None
        return series.to_numpy(np.int16, na_value=-1), -1  # astropy writes no null flag to FITS
    if pd.api.types.is_integer_dtype(series):
        null = np.iinfo(np.int64).min
        return series.to_numpy(np.int64, na_value=null), null
    if pd.api.types.is_float_dtype(series):
        return series.to_numpy(np.float64, na_value=np.nan), np.nan
    # Both formats take only ASCII as text.
    cells = ["" if pd.isna(cell) is True else str(cell) for cell in series]
    return np.array([cell.encode("ascii", "backslashreplace").decode() for cell in cells], str), ""


def to_table(frame: pd.DataFrame) -> "Table":
    """Results as an astropy table with units, descriptions and masks, for FITS and VOTable."""
    from astropy import units
    from astropy.table import Column, MaskedColumn, Table

    if "candid" not in meanings:  # the frame may have been read from a file
        enrich([], device="cpu", classify=False, fields="all")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, series in frame.items():
        unit, description = meanings.get(str(name), ("", ""))
        about = {
            "name": str(name),
            "unit": units.Unit(_STANDARD_UNITS.get(unit, unit), parse_strict="silent")
            if unit
            else None,
            "description": description or None,
        }
        values, null = _filled(series)
        missing = series.isna().to_numpy()
        columns.append(
            MaskedColumn(values, mask=missing, fill_value=null, **about)
            if missing.any()
            else Column(values, **about)
        )
    return Table(columns)


# A subclass could have the method too, but results would then no longer equal plain frames, nor
# unpickle without starling.
@pd.api.extensions.register_dataframe_accessor("to_table")
class _ToTable:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def __call__(self) -> "Table":
        return to_table(self._frame)
