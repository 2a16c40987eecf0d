"""The library's results as DataFrames."""

import ctypes
from collections.abc import Callable
from itertools import count, takewhile
from typing import Any

import numpy as np
import pandas as pd

from starling._errors import InputWarning, warn_caller
from starling._library import Column, call, lib, text

_BOOL, _INTEGER, _NUMBER, _TEXT = range(4)
_FAULTS_IN_A_WARNING = 5

# The unit and description of each column that has been seen. In `attrs` they would be copied by
# every operation on a frame, and lost by some.
meanings: dict[str, tuple[str, str]] = {}


def _copy(pointer: Any, rows: int, dtype: type) -> Any:
    return np.ctypeslib.as_array(pointer, (rows,)).astype(dtype) if rows else np.empty(0, dtype)


def _values(column: Column, rows: int) -> Any:
    if column.type == _NUMBER:
        return _copy(column.numbers, rows, np.float64)
    if column.type == _TEXT:
        texts = column.texts[:rows] if rows else []
        return pd.array([raw and raw.decode() for raw in texts], dtype="string")
    values = _copy(column.integers, rows, bool if column.type == _BOOL else np.int64)
    if not column.nullable:
        return values
    masked = pd.arrays.BooleanArray if column.type == _BOOL else pd.arrays.IntegerArray
    return masked(values, _copy(column.nulls, rows, bool))


def _frame(results: ctypes.c_void_p, quiet: bool) -> pd.DataFrame:
    rows = lib.starling_results_rows(results)
    pointers = takewhile(bool, (lib.starling_results_column(results, i) for i in count()))
    columns = {text(pointer.contents.name): pointer.contents for pointer in pointers}
    meanings.update({name: (text(c.unit), text(c.description)) for name, c in columns.items()})
    frame = pd.DataFrame({name: _values(column, rows) for name, column in columns.items()})
    messages = takewhile(bool, (lib.starling_results_fault(results, i) for i in count()))
    faults = frame.attrs["faults"] = [text(message) for message in messages]
    if (total := lib.starling_results_fault_count(results)) and not quiet:
        shown = faults[:_FAULTS_IN_A_WARNING]
        more = [f"and {total - len(shown)} more"] if total > len(shown) else []
        warn_caller("left out: " + "; ".join(shown + more), InputWarning)
    return frame


def collect(
    function: Callable[..., int],
    *arguments: object,
    engine: ctypes.c_void_p | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Calls a function whose last arguments are its results and its error."""
    results = ctypes.c_void_p()
    try:
        call(function, *arguments, ctypes.byref(results), engine=engine)
        return _frame(results, quiet)
    finally:
        lib.starling_results_free(results)
